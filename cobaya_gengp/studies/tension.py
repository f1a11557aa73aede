"""Each data set left out in turn: how well the others predict it.

The data are linearised about the fit to all of them. For each of some hundreds of hyperparameter
samples every prediction is then Gaussian, and the samples are reweighted to what is left in.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtrc, logsumexp, ndtr, ndtri, softmax

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.execution import one_thread
from cobaya_gengp.gp.linalg import cholesky, solve_lower
from cobaya_gengp.gp.sites import PointPairs
from cobaya_gengp.inference.mixture import ONE_SIGMA, resample
from cobaya_gengp.inference.proposal import sobol_points
from cobaya_gengp.models.base import Model, batches, rows_of
from cobaya_gengp.results.ensemble import Ensemble

FLAGGED = 0.01  # a smaller p-value is a tension
MOST_VALUES = 400  # rows of all the data, with a supernova sample as at most one for each cell

_SAMPLES = 256  # from the prior, and as many from the posterior
_LOOSE_SCALE = 0.1  # a share of H
_STEP = 1e-6  # of finite differences


@dataclass(frozen=True)
class Tension:
    """`p_value` joins two tests. It is None, as they are, if the others cannot predict `data`.

    `curve_p_value` is from the chi2 of those `modes` of the data that the others predict.
    `point_p_value` is from the row that all other rows predict worst, allowing for their number:
    the `quantity` at `z`, which lies `pull` standard deviations above its prediction.
    """

    data: Dataset
    modes: float
    p_value: float | None = None
    curve_p_value: float | None = None
    point_p_value: float | None = None
    z: float | None = None
    quantity: str | None = None
    pull: float | None = None

    @property
    def place(self) -> str:
        """That row in words. A large supernova sample is tested near a redshift, not by row."""
        name, where = self.quantity or "trend", f" at z = {self.z:.4g}" if self.z else ""
        return "" if self.z is None else name + where

    @property
    def is_flagged(self) -> bool:
        return self.p_value is not None and self.p_value < FLAGGED


class _Linear(NamedTuple):
    """Whitened: observed = by_curve @ curve + by_prior @ normals + unit noise.

    Each of the normals stands for a parameter; `is_flat` if all that is known of it is a range.
    The last `assumed` rows are no data, but part of the prior.
    """

    observed: Array
    by_curve: Array
    by_prior: Array
    is_flat: Array
    assumed: int = 0


class _Prediction(NamedTuple):
    """Of one data set, for each sample. The last two have a column for each of its nodes."""

    log_all: Array
    log_others: Array
    chi2: Array
    modes: Array
    pulls: Array
    log_without: Array


def is_testable(model: Model) -> bool:
    cells = model.curve.cells.edges[1:]
    return sum(len(probe.nodes(cells)) for probe in model.probes) <= MOST_VALUES


def tensions(model: Model, posterior: Ensemble, seed: int = 0) -> list[Tension]:
    """For each data set of a model, from its marginalised fit."""
    observables = model.observables
    ends = np.cumsum([len(part.observed) for part in observables.reduced])
    values, from_prior = _hyperparameters(model, posterior, seed)
    sets = [
        (probe.data, part, np.arange(end - len(part.observed), end))
        for probe, part, end in zip(observables.probes, observables.reduced, ends, strict=True)
        if probe in model.probes
    ]
    parts: list[list[_Prediction]] = []
    with one_thread():
        linear = _linearised(model, posterior)
        for rows in batches(len(from_prior), max(linear.by_curve.shape) ** 2):
            residual, covariance = _prior_predictive(model, linear, rows_of(values, rows))
            parts.append(
                [_predict(linear, residual, covariance, own, p.whitener) for _, p, own in sets]
            )
    found = {}
    for (data, part, _), batched in zip(sets, zip(*parts, strict=True), strict=True):
        whole = _Prediction(*map(np.concatenate, zip(*batched, strict=True)))
        found[data] = _tested(data, part.z, whole, _log_prior_weights(whole.log_all, from_prior))
    return [found[data] for data in model.datasets]


def _hyperparameters(model: Model, posterior: Ensemble, seed: int) -> tuple[Values, Array]:
    """Samples, and which are the prior's. A bad point can drive the posterior's to rough curves."""
    priors = model.priors
    unit = sobol_points(max(len(priors.free), 1), _SAMPLES, seed)
    points = priors.from_unit(unit[:, : len(priors.free)])
    drawn = priors.columns(points)
    is_sound = np.isfinite(priors.log_order(points)) & (model.rounding(drawn) < 1e-2)
    drawn = rows_of(drawn, is_sound & model.curve.is_physical(drawn))
    fitted = rows_of(posterior.values, resample(posterior.weights, _SAMPLES))
    values = {name: np.concatenate([fitted[name], drawn[name]]) for name in drawn}
    return values, np.arange(len(next(iter(values.values())))) >= _SAMPLES


def _log_prior_weights(log_like: Array, from_prior: Array) -> Array:
    """Those that turn both kinds of sample into the prior, with the evidence from a bridge."""
    log_evidence = np.median(log_like[~from_prior])
    log_count = np.log(from_prior.sum()) if from_prior.any() else -np.inf
    for _ in range(100):
        log_weights = -np.logaddexp(log_count, np.log(_SAMPLES) + log_like - log_evidence)
        log_evidence = logsumexp(log_weights + log_like) - logsumexp(log_weights)
    return log_weights


def _linearised(model: Model, posterior: Ensemble) -> _Linear:
    observables = model.observables
    if model.is_linear:
        none = np.empty((len(observables.observed), 0))
        return _Linear(observables.observed, observables.whitener, none, np.empty(0, dtype=bool))
    some = posterior.spot_checks(2 * _SAMPLES)
    assert some.known is not None
    values = {name: some.values[name] for name in model.priors.by_hyperparameter}
    # About the sample that fits best, the measured values are nearest to linear.
    best = [np.nanargmin(np.square(observables.residual(values, some.known)).sum(axis=1))]
    values, curve = rows_of(values, best), some.known[best]
    residual, by_curve = (x[0] for x in observables.misfit(values, curve))
    observed, columns, is_flat = residual + by_curve @ curve[0], [], []
    for prior in model.priors.free:
        name = prior.hyperparameter.name
        if name in model.kernel.names or prior.hyperparameter.is_of_mean:
            continue
        value = values[name].item()
        step = _STEP * (abs(value) + 0.01)
        nudged = observables.residual(values | {name: values[name] + step}, curve)[0]
        slope = (residual - nudged) / step
        low, centre, high = prior.from_unit(np.array(ONE_SIGMA))
        if prior.distribution:
            observed = observed + slope * (value - centre)
        columns.append(slope * (high - low) / 2)
        is_flat.append(not prior.distribution)
    by_prior = np.reshape(columns, (-1, len(observed))).T
    found = _Linear(observed, by_curve, by_prior, np.array(is_flat, dtype=bool))
    return _with_loose_scale(found, curve[0]) if model.curve.is_direct else found


def _with_loose_scale(linear: _Linear, curve: Array) -> _Linear:
    """Once linearised, data that have no scale would be fitted best by H = 0.

    A wide prior on the scale would also turn the wiggles of `curve` into a mode. So one more row
    holds H near it. Its error is a flat parameter, which leaves the scale itself unknown.
    """
    return _Linear(
        np.append(linear.observed, 100.0),
        np.vstack([linear.by_curve, np.full(len(curve), 100 / curve.sum())]),
        block_diag(linear.by_prior, 100 * _LOOSE_SCALE),
        np.append(linear.is_flat, True),
        1,
    )


def _prior_predictive(model: Model, linear: _Linear, values: Values) -> tuple[Array, Array]:
    """For each sample, the data less their mean under the prior, and their covariance."""
    if model.is_linear:
        z = np.concatenate([data.z for data in model.datasets])
        mean, prior = model.mean.at(values, z), model.kernel.matrix(PointPairs(z, z), values)
        np.einsum("sii->si", prior)[...] += model.kernel.scatter(values)
    else:
        mean, prior = model.mean.at_sites(values, model.sites), model.prior_covariance(values)
    covariance = linear.by_curve @ prior @ linear.by_curve.T
    covariance += linear.by_prior @ linear.by_prior.T + np.eye(len(linear.observed))
    residual = linear.observed - mean @ linear.by_curve.T
    return np.broadcast_to(residual, covariance.shape[:2]), covariance


def _predict(
    linear: _Linear, residual: Array, covariance: Array, own: Array, shifts: Array
) -> _Prediction:
    """`own` are the left-out rows; each column of `shifts` is what one node's offset does there."""
    order = np.append(np.roll(np.delete(np.arange(residual.shape[1]), own), linear.assumed), own)
    others, last = slice(-len(own)), slice(-len(own), None)
    factor = cholesky(covariance[:, order[:, None], order])

    def whitened(lower: Array, columns: Array) -> Array:
        return solve_lower(lower, np.broadcast_to(columns, (len(lower), *columns.shape[-2:])))

    white = solve_lower(factor, residual[:, order])
    terms = -(white**2) / 2 - np.log(np.einsum("sii->si", factor))
    log_all, error, root = terms.sum(axis=1), white[:, last], factor[:, last, last]

    # A mode is predicted if the others at least halve its variance, unless most of what is left
    # is the range of a parameter that they do not know, such as r_d.
    explained = whitened(root, factor[:, last, linear.assumed : -len(own)])
    if linear.is_flat.any():
        flat = whitened(factor, linear.by_prior[order][:, linear.is_flat])[:, last]
        unknown = _directions(flat, 0.5)
        explained = explained - unknown @ (unknown.mT @ explained)
    modes = _directions(explained, 1.0)
    chi2, count = np.square(np.vecmat(error, modes)).sum(axis=1), modes.any(axis=1).sum(axis=1)

    offsets = whitened(root, shifts)
    precision = np.maximum(np.linalg.norm(offsets, axis=1), 1e-150)
    pulls = np.vecmat(error, offsets) / precision
    log_without = log_all[:, None] + pulls**2 / 2 - np.log(precision)
    return _Prediction(log_all, terms[:, others].sum(axis=1), chi2, count, pulls, log_without)


def _directions(columns: Array, least_variance: float) -> Array:
    """Orthonormal ones in which the columns give more than this variance; the rest are zero."""
    directions, deviations, _ = np.linalg.svd(columns, full_matrices=False)
    return directions * (deviations**2 > least_variance)[:, None]


def _tested(data: Dataset, z: Array, found: _Prediction, log_weights: Array) -> Tension:
    weights = softmax(log_weights + found.log_others)
    modes, is_predicted = float(weights @ found.modes), found.modes > 0
    if weights @ is_predicted < 0.5:
        return Tension(data, modes)
    chances = chdtrc(found.modes[is_predicted], found.chi2[is_predicted])
    curve = float(np.average(chances, weights=weights[is_predicted]))

    weights = softmax(log_weights[:, None] + found.log_without, axis=0)
    above, below = ((weights * ndtr(sign * found.pulls)).sum(axis=0) for sign in (-1, 1))
    tails = np.maximum(np.minimum(above, below), 1e-300)
    worst = tails.argmin()
    point = _least_of(2 * tails[worst], len(z))
    pull = float(np.copysign(ndtri(tails[worst]), below[worst] - above[worst]))
    quantity = data.quantities[worst] if np.array_equal(z, data.z) else None
    both = _least_of(min(curve, point), 2)
    return Tension(data, modes, both, curve, point, float(z[worst]), quantity, pull)


def _least_of(p_value: float, tests: int) -> float:
    """The chance that the least of this many is so small, if they are independent."""
    return float(-np.expm1(tests * np.log1p(-p_value))) if p_value < 1 else 1.0
