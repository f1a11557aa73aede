"""Mock data with the redshifts and the covariance of real data, and the truth behind them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.cosmology.expansion import MODELS
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.gp.linalg import cholesky
from cobaya_gengp.gp.sites import PointPairs
from cobaya_gengp.models.base import HOPELESS_ROUNDING, Model, each
from cobaya_gengp.models.linear import LinearModel

PRIOR = "prior"
_FIDUCIAL = {"H0": 70.0, "omegam": 0.3, "omk": 0.0, "w": -1.0}  # any other parameter is 0
_MOST_ATTEMPTS = 100


@dataclass
class Mocks:
    """One mock to a row: its `measured` values, and the `truth` at the redshifts asked for."""

    measured: Array
    truth: Array
    label: str


def make_mocks(
    model: LinearModel,
    z: Array,
    count: int,
    truth: str,
    parameters: Mapping[str, float],
    rng: np.random.Generator,
) -> Mocks:
    """`truth` is "prior", or an expansion model whose `parameters` replace the fiducial ones."""
    if truth not in (*MODELS, PRIOR):
        raise unknown("truth", truth, [*MODELS, PRIOR])
    rows = len(model.sites) - 1
    everywhere = np.concatenate([model.sites.points[:rows], z])
    if truth == PRIOR:
        if parameters:
            raise InputError("mocks from the prior take no true parameters; set the priors instead")
        curves, label = _from_prior(model, everywhere, count, rng), "the GP prior"
    elif not model.is_cosmological:
        raise InputError("plain (x, y) data have no true cosmology; use the truth 'prior'")
    else:
        values, label = true_values(truth, parameters, float(everywhere.max()))
        curves = np.tile(MODELS[truth].hubble(values, everywhere), (count, 1))
    root = cholesky(block_diag(*(data.cov for data in model.datasets)))
    noise = rng.standard_normal((count, rows)) @ root.T
    return Mocks(curves[:, :rows] + noise, curves[:, rows:], label)


def true_values(
    name: str, given: Mapping[str, float], z_max: float
) -> tuple[dict[str, float], str]:
    """The parameters of an expansion model, by default the fiducial ones; and their description."""
    expansion = MODELS[name]
    values = {key: _FIDUCIAL.get(key, 0.0) for key in (*expansion.parameters, "omk")}
    for key, value in given.items():
        if key not in values:
            raise unknown(f"parameter of {name}", key, values)
        if not isinstance(value, int | float) or not np.isfinite(value):
            raise InputError(f"the true {key} must be a finite number, not {value!r}")
        values[key] = float(value)
    shown = ", ".join(f"{key} = {x:g}" for key, x in values.items() if key != "omk" or x)
    if values["H0"] <= 0 or not expansion.is_physical(values, z_max):
        raise InputError(f"{name} with {shown} does not expand all the way to z = {z_max:g}")
    return values, f"{expansion.label} with {shown}"


def mock_data(
    model: Model, values: Values, at_sites: Array, rng: np.random.Generator | None
) -> list[Dataset]:
    """The model's data as one curve would give them; with noise, unless `rng` is None."""
    observables, made = model.observables, {}
    predicted = observables.predict(observables.histories(values, at_sites))
    for probe, part, at in zip(
        observables.probes, observables.reduced, observables.spans, strict=True
    ):
        noise = probe.data.factor @ rng.standard_normal(len(probe.data)) if rng else 0.0
        made[probe.data] = probe.data.with_values(probe.rows(part.z, predicted[at]) + noise)
    return [made[data] for data in model.datasets]


def _from_prior(model: LinearModel, z: Array, count: int, rng: np.random.Generator) -> Array:
    """Each curve has its own hyperparameters; at the data it includes any `white` scatter."""
    pairs, rows = PointPairs(z, z), len(model.sites) - 1
    curves = np.empty((count, len(z)))
    drawn = each(model.priors.columns(_prior_points(model, count, rng)))
    for curve, values in zip(curves, drawn, strict=True):
        curve[:] = model.mean.at(values, z)
        if model.kernel.has_curve:
            curve += cholesky(model.kernel.matrix(pairs, values)) @ rng.standard_normal(len(z))
        curve[:rows] += np.sqrt(model.kernel.scatter(values)) * rng.standard_normal(rows)
    return curves


def _prior_points(model: LinearModel, count: int, rng: np.random.Generator) -> Array:
    kept = np.empty((0, len(model.priors.free)))
    for _ in range(_MOST_ATTEMPTS):
        points = model.priors.from_unit(rng.random((count, kept.shape[1])))
        kept = np.concatenate([kept, points[is_allowed(model, points)]])
        if len(kept) >= count:
            return kept[:count]
    raise InputError("nearly all of the prior is unphysical, so no mocks can be drawn from it")


def is_allowed(model: LinearModel, points: Array) -> Array:
    """Which points, in their sampled form, are in order and have a physical mean function."""
    values = model.priors.columns(points)
    physical = model.curve.is_physical(values) & (model.rounding(values) < HOPELESS_ROUNDING)
    return np.isfinite(model.priors.log_order(points)) & physical
