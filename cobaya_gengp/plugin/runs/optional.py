"""Which of the optional parameters a component has in a run: mnu, gamma, tau and the amplitudes.

A direct fit finds them in its data and its `priors`. Under Cobaya the data belong to other
components, and a prior may stand in the top-level `params` block.
"""

from collections.abc import Collection, Mapping, Sequence
from numbers import Real
from typing import Any, cast

from cobaya.likelihoods.base_classes.bao import BAO
from cobaya.parameterization import expand_info_param
from cobaya.theories.cosmo import BoltzmannBase

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.early import NEUTRINO_MASS
from cobaya_gengp.physics.cosmology.growth import AMPLITUDE, GAMMA, SIGMA8
from cobaya_gengp.physics.curves.optional import optional_parameters
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.cmb import OPTICAL_DEPTH
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.entries import (
    built_likelihood,
    component_class,
    full_options,
    is_ours,
)
from cobaya_gengp.plugin.runs.protection import resumed_run
from cobaya_gengp.plugin.runs.stock_data import overlapping_data
from cobaya_gengp.plugin.runs.upgrade import our_class

OPTIONAL = {param.name: param for param in (AMPLITUDE, SIGMA8, NEUTRINO_MASS, GAMMA)}
AMPLITUDES = frozenset((AMPLITUDE.name, SIGMA8.name))


def priors_for_gp(datasets: Sequence[Dataset], prefix: str) -> dict[str, Any]:
    """The priors that `params` adds to a GP on dark energy. Its data bring the amplitude."""
    has_growth = AMPLITUDES & _shared_parameters(datasets)
    names = [NEUTRINO_MASS.name, *[GAMMA.name] * bool(has_growth)]
    names += [OPTICAL_DEPTH.name] * any(data.kind == "cmb" for data in datasets)
    return _priors(names, (), prefix)


def priors_for_theory(has_early_universe: bool, chosen: Collection[str] = ()) -> dict[str, Any]:
    """The optional priors of a theory with matter, whose option `priors` names the `chosen`."""
    run = _run()
    block = run.get("theory") or {}
    theories = (component_class(name, given, "theory") for name, given in block.items())
    others = [cls for cls in theories if cls and not is_ours(cls)]
    if any(issubclass(cls, BoltzmannBase) or hasattr(cls, "get_fsigma8") for cls in others):
        return {}  # they are that code's
    needed = _needed_by_likelihoods(run)
    named = {*chosen, *needed, *_given(run, OPTIONAL, "")}
    amplitude = AMPLITUDE.name if has_early_universe and AMPLITUDE.name in named else SIGMA8.name
    # Without growth, a `gamma` in the run is someone else's: the slope of a lens, say.
    of_growth = [amplitude, GAMMA.name] if amplitude in named else []
    return _priors([*of_growth, NEUTRINO_MASS.name], needed, "")


def check_post_adds_no_mass(prefix: str = "") -> None:
    """Cobaya would store the new value beside a model that goes on without it."""
    name, stored = prefix + NEUTRINO_MASS.name, frames.post_parent()
    if stored and name in frames.current_post()["params"] and name not in stored["params"]:
        raise InputError(f"`post` cannot add {name} to a model that lacked it; start a new run")


def _run() -> dict[str, Any]:
    return frames.current_post() or frames.current_input()


def _priors(names: Sequence[str], needed: Collection[str], prefix: str) -> dict[str, Any]:
    """The priors of the `names` that are given or `needed`. A stored run keeps to its own."""
    given = _given(_run(), names, prefix)
    priors = {
        name: given.get(name, _default_range(name))
        for name in names
        if name in given or name in needed
    }
    optional_parameters(priors, ())  # It refuses what a direct fit would.
    if not (stored := frames.post_parent() or resumed_run()):
        return priors
    taken = {
        parameter.removeprefix(prefix)
        for kind in ("likelihood", "theory")
        for name, options in (stored.get(kind) or {}).items()
        if our_class(name, options, kind)
        for key in ("priors", "input_params")
        for parameter in options.get(key) or ()
    }
    return {name: prior for name, prior in priors.items() if name in taken}


def _given(run: Mapping[str, Any], names: Collection[str], prefix: str) -> dict[str, Any]:
    """The priors or values of `names` in `params`. A tied one keeps its default range."""
    given = {}
    for name in names:
        param = expand_info_param((run.get("params") or {}).get(prefix + name))
        if "prior" in param or isinstance(param.get("value"), Real):
            given[name] = param.get("prior", param.get("value"))
        elif "value" in param:
            given[name] = _default_range(name)
    return given


def _default_range(name: str) -> list[float]:
    """The default range of a parameter as a list, which is what a stored input holds."""
    return list(
        cast(tuple[float, float], (OPTIONAL | {OPTICAL_DEPTH.name: OPTICAL_DEPTH})[name].default)
    )


def _needed_by_likelihoods(run: Mapping[str, Any]) -> set[str]:
    """The amplitudes that our likelihoods of tables, and Cobaya's of BAO, take from a theory."""
    needed: set[str] = set()
    for name, given in (run.get("likelihood") or {}).items():
        cls = component_class(name, given)
        if is_ours(cls) and "prefix" not in full_options(cls, given):  # a GP needs no theory
            needed |= AMPLITUDES & _shared_parameters(overlapping_data(name, given))
        elif cls and issubclass(cls, BAO) and (bao := built_likelihood(cls, given, run)):
            needed |= {SIGMA8.name} if "fsigma8" in bao.get_requirements() else set()
    return needed


def _shared_parameters(datasets: Sequence[Dataset]) -> set[str]:
    return {param.name for data in datasets for param in probe_of(data).shared_parameters}
