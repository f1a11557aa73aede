"""Where LCDM lies in a model, and whether the model leaves it at first order.

Wilks' theorem needs the null strictly inside the priors, and each added parameter to change the
expansion at first order, in a way of its own. That fails for the slope of a potential, which acts
as its square, and for the redshift of a transition, which LCDM does not have. All this is measured
on the model's H(z).
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.priors import Prior
from cobaya_gengp.results.significance import LCDM
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.verdicts.normal_priors import normal_of
from cobaya_gengp.verdicts.prior_predictions import half_width

_Z = np.expm1(np.linspace(0.01, np.log(10), 100))
_STEP = 1e-4  # of a prior's width
# Slopes that differ by this share are not those of one tangent. Below the last share of the
# largest, a singular value is an error of the finite differences.
_BENT, _SINGULAR = 0.02, 1e-3


def holds_lcdm(model: Model) -> bool:
    """Whether the model declares LCDM as its null."""
    return model.curve.null == LCDM


def added_priors(model: Model) -> list[Prior]:
    """The priors of the parameters that a model has beyond LCDM, apart from its kernel's."""
    return [prior for prior in model.priors.all if prior.parameter.role is Role.DARK_ENERGY]


def reaches_lcdm(model: Model) -> bool:
    """Whether it holds LCDM, and its priors allow that, if only at an edge."""
    named = (prior for prior in added_priors(model) if prior.parameter.null is not None)
    return holds_lcdm(model) and all(p.low <= _null_of(p) <= p.high for p in named)


def null_values(priors: Iterable[Prior]) -> dict[str, float]:
    """The values that these parameters declare for the null. One that has none is idle there."""
    params = (prior.parameter for prior in priors)
    return {param.name: param.null for param in params if param.null is not None}


def why_not_nested(priors: Iterable[Prior], adds_process: bool, at_edge: bool = False) -> str:
    """The reason why the null is not strictly inside these priors, or `at_edge`; empty if it is."""
    priors = list(priors)
    for prior in (prior for prior in priors if prior.parameter.null is not None):
        value = _null_of(prior)
        centre, _ = normal_of(prior.describe()) or (value, None)
        if centre != value:
            return f"the normal prior of {prior.name} is not centred on {value:g}"
        is_at_edge = value in (prior.low, prior.high) and (at_edge or prior.is_fixed)
        if not (prior.low < value < prior.high or is_at_edge):
            return f"{prior.name} = {value:g} is not strictly inside its prior"
    is_larger = adds_process or not all(prior.is_fixed for prior in priors)
    return "" if is_larger else "these priors add no free parameter"


def require_true_null(model: Model, lcdm: Values) -> None:
    """Raise InputError unless the model, at its null with its GP at zero, expands as `lcdm`."""
    found, is_late = _hubble(model, _at_null(model, lcdm)), _Z < 2
    if not np.allclose(found[:, is_late], THEORIES[LCDM].hubble(lcdm, _Z[is_late]), rtol=1e-4):
        raise InputError(f"{model.label} declares LCDM as its null, but is not LCDM there")


def obeys_wilks(model: Model, lcdm: Values) -> bool:
    """Whether the gain in chi2 over `lcdm`, one point of that, has the distribution of a chi2."""
    free = [prior for prior in added_priors(model) if not prior.is_fixed]
    is_idle = any(prior.parameter.null is None for prior in free)
    if len(model.sites) or is_idle or why_not_nested(added_priors(model), False):
        return False
    at_null = _at_null(model, lcdm)
    centre, slopes = _hubble(model, at_null), []
    for prior in free:
        name, step = prior.parameter.name, _STEP * half_width(prior)
        up, down = (
            (_hubble(model, at_null | {name: at_null[name] + size}) / centre - 1)[0] / size
            for size in (step, -step / 2)
        )
        if not _is_one_tangent(up, down):
            return False
        slopes.append((up + 2 * down) / np.linalg.norm(up + 2 * down))
    sizes = np.linalg.svd(slopes, compute_uv=False)
    return bool(sizes[-1] > _SINGULAR * sizes[0])


def has_linear_process(model: Model, values: Values) -> bool:
    """Whether the model has a GP whose small changes reach H at first order, at one point."""
    if not len(model.sites) or model.curve.is_direct:
        return bool(len(model.sites))
    shape = _STEP * np.linspace(1, 2, len(model.sites))
    centre, up, down = (_hubble(model, values, size * shape)[0] for size in (0, 1, -0.5))
    return _is_one_tangent(up - centre, 2 * (centre - down))


def _is_one_tangent(up: Array, down: Array) -> bool:
    return bool(np.linalg.norm(up - down) < _BENT * np.linalg.norm(up))


def _null_of(prior: Prior) -> float:
    """Its value in the null, in its sampled form."""
    with np.errstate(divide="ignore"):
        return float(prior.sampled(prior.parameter.null))


def _at_null(model: Model, lcdm: Values) -> dict[str, Any]:
    """One point of the model where it is `lcdm`. What is idle there takes a typical value."""
    typical = {p.parameter.name: p.natural(np.mean(p.typical)) for p in model.priors.all}
    own: Mapping[str, float] = typical | null_values(added_priors(model))
    return {name: np.full((1, 1), value) for name, value in own.items()} | dict(lcdm)


def _hubble(model: Model, values: Values, process: Any = 0.0) -> Array:
    """H of one point, with this change of the GP from its mean."""
    at_sites = process + np.zeros((1, len(model.sites)))
    if at_sites.size:
        at_sites += model.mean.at_sites(values, model.sites)
    realisation = Realisation(at_sites[:, :1], at_sites)
    return model.curve.evaluator(_Z, distances=False).histories(values, realisation).derivatives[0]
