"""What a guide takes of an entry of `data`. It has no parameters and no functions of its own."""

from collections.abc import Mapping
from typing import Any

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.scatter import parse_scatter
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.probes.noise import SCATTER, parameter_with_prior


def for_guide(entry: Any) -> list[Any]:
    """The entry without its drift, and with a free scatter at its prior's median; or nothing.

    The likelihood keeps both. A Measurement is left out, as a stored chain could not rebuild it.
    """
    options = dict(entry) if isinstance(entry, Mapping) else {}
    source = options.get("data", entry)
    source = source.as_dataset() if hasattr(type(source), "as_dataset") else source
    if isinstance(source, Dataset) and (source.definition or source.scatter):
        return []
    if options.get(SCATTER) is not None:
        prior = parse_scatter(options[SCATTER], "guide")
        options[SCATTER] = parameter_with_prior(SCATTER, "", prior, Role.NOISE).in_mocks
    options.pop("drift", None)
    return [options or entry]
