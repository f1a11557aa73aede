"""The input of a chain, as the arguments of a direct fit of the same posterior."""

import os
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

from cobaya.likelihoods.base_classes.H0 import H0 as StockH0
from cobaya.log import LoggedError
from cobaya.parameterization import expand_info_param

from cobaya_gengp.datasets.installed import add_packages_path
from cobaya_gengp.datasets.spec import entries_of
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.theories import as_specified, is_definition, theory_of
from cobaya_gengp.physics.probes import early_data
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.components.base import check_option_names
from cobaya_gengp.plugin.components.gaussian import GaussianLikelihood
from cobaya_gengp.plugin.components.gp import GP
from cobaya_gengp.plugin.components.gp_background import GPBackground, GPPrior
from cobaya_gengp.plugin.components.parametric import Parametric
from cobaya_gengp.plugin.loading.input_file import read_input
from cobaya_gengp.plugin.loading.run_data import class_of, hubble_row
from cobaya_gengp.plugin.runs.checks import check_run
from cobaya_gengp.plugin.runs.data_cache import load_once
from cobaya_gengp.plugin.runs.declarations import is_auxiliary
from cobaya_gengp.plugin.runs.entries import full_options, is_ours
from cobaya_gengp.plugin.runs.overrides import move_to_run
from cobaya_gengp.plugin.runs.stock_data import equivalent_name
from cobaya_gengp.plugin.runs.upgrade import upgraded
from cobaya_gengp.solvers.models import build_model

_GP_OPTIONS = ("curve", "kernel", "mean", "cells")
# The top-level keys that say where and how a chain runs, and nothing of its posterior.
_OF_THE_RUN = frozenset(
    ("sampler", "output", "packages_path", "debug", "debug_file", "resume", "force", "test")
    + ("timing", "stop_at_error", "version")
)


class _Component(NamedTuple):
    name: str
    cls: Any
    options: dict[str, Any]


def fit_options(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The keyword arguments with which `fit` gives the posterior that a chain's input describes.

    Parameters
    ----------
    path : str or path
        A Cobaya input with one `GP`; or with `GPBackground` or a parametric theory, and
        likelihoods whose data we can read. None of its text is evaluated. Paths of tables count
        from the working directory, as they do under Cobaya.

    Returns
    -------
    dict
        `data`, a list of entries, and `priors`, with the `params` block folded in. Then either
        `theory`, or `curve`, `kernel`, `mean` and `cells`. `optimize` is there for `minimize`.

    Raises
    ------
    InputError
        It names whatever a direct fit would leave out.
    """
    info = read_input(Path(path))
    try:
        return _options_of(info)
    except (InputError, LoggedError) as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def _options_of(info: dict[str, Any]) -> dict[str, Any]:
    for key in sorted(info.keys() - _OF_THE_RUN - {"likelihood", "theory", "params", "prior"}):
        if info[key]:
            raise _left_out(f"the block `{key}`")
    add_packages_path(info.get("packages_path"))
    components = _components(info)
    curves = [c for c in components if issubclass(c.cls, GP | GPBackground | Parametric)]
    if len(curves) != 1:
        raise InputError(
            "a direct fit takes exactly one of cobaya_gengp's GP, GPBackground, DarkEnergy, LCDM, "
            "WCDM, CPL and Pade, but this input has "
            + (" and ".join(c.name for c in curves) or "none")
        )
    (curve,) = curves
    data = [entry for component in components for entry in _data_of(component, curve)]
    # Every class is known by now, so this imports nothing of the user's.
    check_run({kind: info.get(kind) for kind in ("likelihood", "theory")})

    datasets, options = load_once(data), curve.options
    for name in ("radiation", "early_universe"):
        if options.get(name) and not early_data(datasets):
            raise _left_out(f"`{name}: true`, as it has the early universe only with its data")
    priors = {**_block(options, "priors"), **_priors_in_params(info, options.get("prefix") or "")}
    if issubclass(curve.cls, Parametric):
        theory = as_specified(theory_of(curve.cls._theory_in(options), priors))
        model_options: dict[str, Any] = {"theory": theory}
        spec = Specification(datasets, priors=priors, curve=theory)
    else:
        model_options = {name: options[name] for name in _GP_OPTIONS}
        if is_definition(options["mean"]):
            model_options["mean"] = theory_of(options["mean"], priors)
        spec = Specification(datasets, priors=priors, **model_options)
    build_model(spec)  # It names any parameter that the fit does not have.
    is_minimum = "minimize" in _block(info, "sampler")
    return {
        "data": data,
        "priors": priors,
        **model_options,
        **({"optimize": True} if is_minimum else {}),
    }


def _components(info: dict[str, Any]) -> list[_Component]:
    """The input's components with their defaults. Their own `params` move to those of `info`."""
    components, own_priors = [], set()
    for kind in ("likelihood", "theory"):
        for name, given in _block(info, kind).items():
            if not isinstance(given, Mapping | None) or "external" in (given or {}):
                raise _left_out(f"the external {kind} {name}")
            if name == "one" and not given:
                continue
            cls = _readable_class(name, given, kind)
            given = dict(given or {})
            if is_ours(cls):
                given = upgraded(cls, given)
                check_option_names({**cls.get_defaults(), "data_checksums": None}, given)
                if given.get("version"):  # stored with a chain, where these are our own defaults
                    own_priors |= {*_block(given, "prior")}
                else:
                    move_to_run(given, info)
            components.append(_Component(name, cls, full_options(cls, given)))
    for name in _block(info, "prior").keys() - own_priors:
        raise _left_out(f"the prior {name}")
    return components


def _readable_class(name: str, given: Mapping[str, Any] | None, kind: str) -> Any:
    try:
        cls = class_of(name, given, kind)
    except TypeError:
        raise InputError(f"{name} is no {kind}; it belongs in another block") from None
    if issubclass(cls, GP | GPPrior | GaussianLikelihood | StockH0 | GPBackground | Parametric):
        return cls
    if cls is not object and kind == "likelihood" and equivalent_name(name, given):
        return cls
    raise _left_out(f"the {kind} {name}" + " with these options" * bool(given))


def _data_of(component: _Component, curve: _Component) -> list[Any]:
    """The entries of `data` that stand for one component."""
    name, cls, options = component
    if issubclass(cls, GPPrior | GPBackground | Parametric):
        return []
    if issubclass(cls, StockH0) and not curve.options.get("prefix"):
        return [hubble_row(name, options)]
    if issubclass(curve.cls, GP) and component is not curve:
        raise InputError(f"{name} does not see the curve of {curve.name}; add to that one's `data`")
    if is_ours(cls):
        cls._datasets_for(options)  # It refuses what it would refuse under Cobaya.
        return entries_of(options["data"])
    return [equivalent_name(name, options)]


def _priors_in_params(info: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    """Derived parameters, labels and starting points have no part in the posterior."""
    priors = {}
    for name, given in _block(info, "params").items():
        param = dict(expand_info_param(given))
        if not param.keys() & {"prior", "value"} or is_auxiliary(name, param):
            continue
        if "prior" not in param and not isinstance(param["value"], Real):
            raise _left_out(f"the function that gives the parameter {name}")
        if not name.startswith(prefix):
            raise _left_out(f"the parameter {name}")
        priors[name.removeprefix(prefix)] = param.get("prior", param.get("value"))
    return priors


def _block(options: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    block = options.get(name) or {}
    if isinstance(block, str) and name == "sampler":
        return {block: None}
    if not isinstance(block, Mapping):
        raise InputError(f"`{name}` must give its entries by name, not as {block!r}")
    return block


def _left_out(what: str) -> InputError:
    return InputError(f"a direct fit would leave out {what}; remove that, or use cobaya-run")
