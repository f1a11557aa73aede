"""Each data set left out in turn: how well the others predict it.

This is a cross-validatory posterior predictive check (Marshall & Spiegelhalter 2003, Stat. Med. 22,
1649). The data are linearised about the fit to all of them. At given hyperparameters they are then
jointly Gaussian, so with the left-out set last, the Cholesky factor of their covariance whitens

    r = L_bb^-1 (y_b - E[y_b | y_others])

which is a vector of unit normals if the set agrees with the rest. Some hundreds of hyperparameter
samples are reweighted to the posterior of the other data alone. Where the data press a parameter
against the edge of its prior, the tests are also made with it held there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, log_ndtr, logsumexp, ndtr, ndtri_exp, softmax

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.execution import one_thread
from cobaya_gengp.numerics.linalg import cholesky, solve_lower
from cobaya_gengp.numerics.linear_gaussian import LinearGaussian
from cobaya_gengp.numerics.mixture import resample
from cobaya_gengp.numerics.proposal import sobol_points
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model, batches, rows_of
from cobaya_gengp.solvers.models.unknowns import PARAMETERS, Unknowns
from cobaya_gengp.verdicts.linearised import LinearisedFit, held_at_edges, linearised
from cobaya_gengp.verdicts.normal_priors import normal_of
from cobaya_gengp.verdicts.transformed import with_known_curves, with_prior_curves

FLAGGED = 0.01  # a smaller p-value is a tension
MOST_VALUES = 400  # rows of all the data, with a supernova sample as at most one for each cell

_SAMPLES = 256  # from the prior, and as many from the posterior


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
        """The worst row in words. A large supernova sample is tested near a redshift instead."""
        return place_of(self.quantity, self.z)

    @property
    def is_flagged(self) -> bool:
        return self.p_value is not None and self.p_value < FLAGGED


def place_of(quantity: str | None, z: float | None) -> str:
    """A row in words; with no `quantity`, the trend of the rows near `z`."""
    return "" if z is None else (quantity or "trend") + (f" at z = {z:.4g}" if z else "")


class _Prediction(NamedTuple):
    """The prediction of one data set, by sample. The last two have a column for each node."""

    log_all: Array
    log_others: Array
    chi2: Array
    modes: Array
    pulls: Array
    log_without: Array


def is_testable(model: Model) -> bool:
    """Whether the data are Gaussian, and few enough to be left out in turn."""
    if not all(probe.is_gaussian for probe in model.probes):
        return False
    cells = model.curve.cells.edges[1:]
    return sum(len(probe.nodes(cells)) for probe in model.probes) <= MOST_VALUES


def tensions(model: Model, posterior: Ensemble, seed: int = 0) -> list[Tension]:
    """Test each data set of a model against the others, from its fit."""
    return cross_validate(model, posterior, seed)[0]


def cross_validate(
    model: Model, posterior: Ensemble, seed: int = 0, samples: int = _SAMPLES
) -> tuple[list[Tension], dict[str, float | None]]:
    """`tensions`, and how many standard deviations each calibration lies above its prediction.

    A calibration is the normal prior of a parameter, under that parameter's name, or what fixes
    the magnitude of a supernova sample, under the sample's. It has None if the rest cannot tell.
    """
    if model.curve.linear_in:  # its curves count among the hyperparameters, so it takes more
        posterior, samples = with_known_curves(posterior), 4 * samples
    with one_thread():
        linear = linearised(model, posterior)
        drawn = _hyperparameters(model, linear.unknowns, posterior, seed, samples)
        tests, pulls = _left_out(model, linear, *drawn)
        if held := held_at_edges(linear, posterior.spot_checks(1).values):
            # Each version misses a part of a tension that lies across the edge, and adds none.
            held_tests, held_pulls = _left_out(model, held, *drawn)
            pairs = zip(tests, held_tests, strict=True)
            tests = [
                min(pair, key=lambda test: 2 if test.p_value is None else test.p_value)
                for pair in pairs
            ]
            pulls = {
                n: max(x, held_pulls[n], key=lambda pull: abs(pull or 0)) for n, x in pulls.items()
            }
    return tests, pulls


def _left_out(
    model: Model, linear: LinearisedFit, values: Values, from_prior: Array
) -> tuple[list[Tension], dict[str, float | None]]:
    """The results of `cross_validate` for one linear problem, at these hyperparameters."""
    observables = model.observables
    sets = [
        (probe.data, part, np.arange(at.start, at.stop))
        for probe, part, at in zip(
            observables.probes, observables.reduced, observables.rows, strict=True
        )
        if probe in model.probes
    ]
    parts: list[list[_Prediction]] = []
    freed: list[tuple[Array, ...]] = []
    names, shifts = _calibrations(model, linear)
    for rows in batches(len(from_prior), max(linear.data.jacobian.shape) ** 2):
        prior = linear.unknowns.prior(rows_of(values, rows))
        predictive = LinearGaussian(prior, linear.data).predictive
        covariance = predictive.covariance
        residual = linear.data.observed - predictive.mean + np.zeros(covariance.shape[:2])
        parts.append(
            [
                _predict(linear, residual, covariance, left_out, p.whitener)
                for _, p, left_out in sets
            ]
        )
        if names:
            freed.append(_set_free(linear, residual, predictive.factor, shifts))
    wholes = [_Prediction(*_joined(batched)) for batched in zip(*parts, strict=True)]
    log_weights = _log_prior_weights(wholes[0].log_all, from_prior)
    by_data = {
        data: _tested(data, part.z, whole, log_weights)
        for (data, part, _), whole in zip(sets, wholes, strict=True)
    }
    calibrations: dict[str, float | None] = {}
    if names:
        wanted, log_gain, is_known = _joined(freed)
        weights = softmax((log_weights + wholes[0].log_all)[:, None] + log_gain, axis=0)
        pulls, known = _mixed_pulls(-wanted, weights), (weights * is_known).sum(axis=0)
        for name, pull, share in zip(names, pulls.tolist(), known, strict=True):
            calibrations[name] = pull if share > 0.5 else None
    return [by_data[data] for data in model.datasets], calibrations


def _joined(batched: Sequence[tuple[Array, ...]]) -> list[Array]:
    return [np.concatenate(parts) for parts in zip(*batched, strict=True)]


def _hyperparameters(
    model: Model, unknowns: Unknowns, posterior: Ensemble, seed: int, samples: int
) -> tuple[Values, Array]:
    """Samples, and which are the prior's. A bad point can drive the posterior's to rough curves."""
    priors = model.priors
    if len(priors.free) == len(unknowns.names) and not model.curve.linear_in:  # one is exact
        return posterior.spot_checks(1).values, np.zeros(1, dtype=bool)
    points = priors.from_unit(sobol_points(len(priors.free), samples, seed))
    drawn = priors.columns(points)
    is_sound = np.isfinite(priors.log_order(points)) & (model.rounding(drawn) < 1e-2)
    drawn = rows_of(drawn, is_sound & model.curve.is_physical(drawn))
    drawn = with_prior_curves(model, drawn, seed)
    fitted = rows_of(posterior.values, resample(posterior.weights, samples))
    values = {name: np.concatenate([fitted[name], drawn[name]]) for name in drawn}
    return values, np.arange(len(next(iter(values.values())))) >= samples


def _log_prior_weights(log_like: Array, from_prior: Array) -> Array:
    """ln of the weights that turn both kinds of sample into the prior.

    The evidence that joins the two is from bridge sampling (Meng & Wong 1996, Stat. Sin. 6, 831).
    """
    if not from_prior.any():
        return -log_like
    log_evidence = np.median(log_like[~from_prior])
    of_prior, of_posterior = np.log([from_prior.sum(), (~from_prior).sum()])
    for _ in range(100):
        log_weights = -np.logaddexp(of_prior, of_posterior + log_like - log_evidence)
        total = np.logaddexp.reduce([log_weights + log_like, log_weights], axis=1)
        log_evidence = total[0] - total[1]
    return log_weights


def _calibrations(model: Model, linear: LinearisedFit) -> tuple[list[str], Array]:
    """The names of the calibrations, and as columns what an error in each does to the data."""
    unknowns, observables, slopes = linear.unknowns, model.observables, linear.data.jacobian
    by_parameter = slopes[:, unknowns.spans[PARAMETERS]].T
    shifts = {
        prior.name: column
        for prior, column in zip(unknowns.parameters.priors, by_parameter, strict=True)
        if normal_of(prior.describe())
    }
    for probe, part, at in zip(
        observables.probes, observables.reduced, observables.rows, strict=True
    ):
        if probe.free_offsets and not probe.is_scale_free:
            # An error in the magnitude moves every node but the last, if that holds a step.
            has_step = bool(probe.drift and not probe.drift.is_smooth)
            shifts[probe.data.name] = np.zeros(len(slopes))
            shifts[probe.data.name][at] = part.whitener[:, : len(part.z) - has_step].sum(axis=1)
    return list(shifts), np.reshape(list(shifts.values()), (-1, len(slopes))).T


def _set_free(
    linear: LinearisedFit, residual: Array, factor: Array, shifts: Array
) -> tuple[Array, Array, Array]:
    """The pull on a free amplitude of each column of `shifts`, for each sample.

    Also what ln Z gains, and whether it is known: not mostly from the range of a flat prior.
    """
    offsets = _whitened(factor, shifts)
    pulls, log_gain = _pulls(solve_lower(factor, residual), offsets)
    by_flat = _whitened(factor, linear.by_flat).mT @ offsets if linear.by_flat.size else 0 * offsets
    is_known = np.square(by_flat).sum(axis=1) < np.square(offsets).sum(axis=1) / 2
    return pulls, log_gain, is_known


def _whitened(lower: Array, columns: Array) -> Array:
    return solve_lower(lower, np.broadcast_to(columns, (len(lower), *columns.shape[-2:])))


def _pulls(error: Array, offsets: Array) -> tuple[Array, Array]:
    """The best amplitude of each column over its error, and what ln Z gains by leaving it free."""
    precision = np.maximum(np.linalg.norm(offsets, axis=1), 1e-150)
    pulls = np.vecmat(error, offsets) / precision
    return pulls, pulls**2 / 2 - np.log(precision)


def _mixed_pulls(pulls: Array, weights: Array) -> Array:
    """The normal deviate whose tail is the weighted mean of the samples' tails, by column."""
    with np.errstate(divide="ignore"):  # logsumexp's own weights overflow where they are tiny
        log_weights = np.log(weights)
    above, below = (logsumexp(log_ndtr(sign * pulls) + log_weights, 0) for sign in (-1, 1))
    return np.copysign(ndtri_exp(np.minimum(above, below)), below - above)


def _predict(
    linear: LinearisedFit, residual: Array, covariance: Array, left_out: Array, shifts: Array
) -> _Prediction:
    """`left_out` are the set's rows. A column of `shifts` is what one node's offset does there."""
    order = np.append(
        np.roll(np.delete(np.arange(residual.shape[1]), left_out), linear.assumed), left_out
    )
    others, last = slice(-len(left_out)), slice(-len(left_out), None)
    factor = cholesky(covariance[:, order[:, None], order])

    white = solve_lower(factor, residual[:, order])
    terms = -(white**2) / 2 - np.log(np.einsum("sii->si", factor))
    log_all, error, root = terms.sum(axis=1), white[:, last], factor[:, last, last]

    # A mode is predicted if the others at least halve its variance, unless most of what is left
    # is the range of a parameter that they do not know, such as r_d.
    explained = _whitened(root, factor[:, last, linear.assumed : -len(left_out)])
    if linear.by_flat.size:
        flat = _whitened(factor, linear.by_flat[order])[:, last]
        unknown = _directions(flat, 0.5)
        explained = explained - unknown @ (unknown.mT @ explained)
    modes = _directions(explained, 1.0)
    chi2, count = np.square(np.vecmat(error, modes)).sum(axis=1), modes.any(axis=1).sum(axis=1)

    pulls, log_gain = _pulls(error, _whitened(root, shifts))
    log_without = log_all[:, None] + log_gain
    return _Prediction(log_all, terms[:, others].sum(axis=1), chi2, count, pulls, log_without)


def _directions(columns: Array, least_variance: float) -> Array:
    """Orthonormal ones in which the columns give more than this variance; the rest are zero."""
    directions, deviations, _ = np.linalg.svd(columns, full_matrices=False)
    return directions * (deviations**2 > least_variance)[:, None]


def _tested(data: Dataset, z: Array, prediction: _Prediction, log_weights: Array) -> Tension:
    weights = softmax(log_weights + prediction.log_others)
    modes, is_predicted = float(weights @ prediction.modes), prediction.modes > 0
    if weights @ is_predicted < 0.5:
        return Tension(data, modes)
    chances = chdtrc(prediction.modes[is_predicted], prediction.chi2[is_predicted])
    curve = float(np.average(chances, weights=weights[is_predicted]))

    weights = softmax(log_weights[:, None] + prediction.log_without, axis=0)
    pulls = _mixed_pulls(prediction.pulls, weights)
    worst = np.abs(pulls).argmax()
    pull = float(pulls[worst])
    point = least_of(two_sided(pull), len(z))
    quantity = data.quantities[worst] if np.array_equal(z, data.z) else None
    both = least_of(min(curve, point), 2)
    return Tension(data, modes, both, curve, point, float(z[worst]), quantity, pull)


def least_of(p_value: float, tests: int) -> float:
    """Sidak's correction: the chance that the least of so many independent p-values is so small."""
    return float(-np.expm1(tests * np.log1p(-p_value))) if p_value < 1 else 1.0


def two_sided(pull: float) -> float:
    """The chance of a unit normal so far from zero."""
    return float(2 * ndtr(-abs(pull)))
