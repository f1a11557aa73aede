"""Which class, and which options, an entry of a Cobaya input stands for.

An entry is a name in the `likelihood` or `theory` block, with the options written under it.
"""

from collections.abc import Mapping
from typing import Any

from cobaya.component import CobayaComponent, ComponentNotFoundError, get_component_class
from cobaya.log import LoggedError

# Options that Cobaya gives every component, and that say nothing about its data.
COBAYA_OPTIONS = frozenset(
    ("aliases", "class", "external", "input_params", "output_params", "package_install")
    + ("params", "prior", "provides", "python_path", "renames", "requires", "speed")
    + ("stop_at_error", "type", "version")
)

# The distances that Cobaya's likelihoods ask a theory for.
DISTANCE_PRODUCTS = (
    "angular_diameter_distance",
    "angular_diameter_distance_2",
    "comoving_radial_distance",
)
GROWTH_PRODUCTS = ("fsigma8", "sigma8_z")


def component_class(name: str, options: Any, kind: str = "likelihood") -> Any:
    """The class of an entry; None for a plain function, or a name that Cobaya cannot find."""
    given = _given(options)
    if external := given.get("external"):
        if isinstance(external, CobayaComponent):
            return type(external)
        return external if isinstance(external, type) else None
    try:
        return get_component_class(
            given.get("class") or name, kind, given.get("python_path"), not_found_level="debug"
        )
    except ComponentNotFoundError:
        return None


def full_options(cls: Any, options: Any) -> dict[str, Any]:
    """An entry's options over the defaults of its class."""
    given = _given(options)
    defaults = cls.get_defaults()
    if isinstance(instance := given.get("external"), CobayaComponent):
        return {name: getattr(instance, name, value) for name, value in defaults.items()}
    return {**defaults, **given}


def built_likelihood(cls: Any, options: Any, run: Mapping[str, Any]) -> Any:
    """An entry as an instance, to ask what it holds. None if its data are not installed."""
    if isinstance(instance := _given(options).get("external"), cls):
        return instance
    try:
        return cls(full_options(cls, options), packages_path=run.get("packages_path"))
    except LoggedError:  # That stops a run, but not a look at its defaults.
        return None


def is_ours(cls: Any) -> bool:
    return hasattr(cls, "_datasets_for")


def _given(options: Any) -> Mapping[str, Any]:
    return options if isinstance(options, Mapping) else {"external": options} if options else {}
