"""Exact samples of a joint model, by importance sampling (Owen 2013, Monte Carlo, chapter 9).

At each sample of the hyperparameters, unknowns u are drawn from the linearised posterior q(u), and
weighted by

    weight = L(u) p(u) / (q(u) L_sampled)

where L is the exact likelihood, p the true prior, and L_sampled the approximate likelihood that
the hyperparameters followed. The mean weight corrects the evidence.
"""

from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.numerics.linear_gaussian import LinearData
from cobaya_gengp.numerics.marginalise import REPLICATES, replicate_errors
from cobaya_gengp.numerics.mixture import effective_size, resample
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.fast.ridge import curved_directions, onto_ridge
from cobaya_gengp.solvers.fast.sifted import weigh_at
from cobaya_gengp.solvers.models.base import batches, rows_of
from cobaya_gengp.solvers.models.base import each as one_by_one
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.unknowns import Unknowns, UnknownsPrior
from cobaya_gengp.solvers.solution import MOST_KEPT

LEAST_EFFICIENCY = 0.5
MOST_RESOLUTION_ERROR = 0.1  # in ln L

_SAMPLES_OF_A_CHAIN, _CURVES_OF_A_CHAIN = 4000, 16_000
_CURVES_AT_ONCE = 4000
# Any linearisation is valid, and a near one efficient. The second is a fractional step.
_FEW_STEPS, _NEAR_ENOUGH = 2, 0.02


@dataclass(frozen=True)
class Correction:
    """Weighted curves, with the errors of ln Z's shift and of H0's quantiles in its deviations."""

    ensemble: Ensemble  # exact, each sample with its curve
    log_evidence_shift: float
    efficiency: float
    effective: float
    evidence_error: float
    quantile_error: float
    is_defensive: bool

    @property
    def diagnostics(self) -> dict[str, float]:
        """What a result reports of it."""
        return {
            "importance_efficiency": self.efficiency,
            "log_evidence_shift": self.log_evidence_shift,
            "effective_samples": self.effective,
        }


@dataclass(frozen=True)
class HyperparameterSamples:
    """Samples of the parameters that are not among the `unknowns`.

    By default they follow Laplace's likelihood; else `log_like` is that which they follow, and
    `start` guesses their unknowns. `H0` is the value that each curve must have, if it is known.
    The curves are drawn in equal numbers with the linear likelihood raised to each of `betas`.
    """

    unknowns: Unknowns
    values: Values
    log_like: Array | None = None
    start: Array | None = None
    H0: Array | None = None
    betas: tuple[float, ...] = (1.0,)
    weights: Array | None = None  # of mean 1; they undo the noise of picking so few


def correct(ensemble: Ensemble, seed: int, curves: int = _CURVES_OF_A_CHAIN) -> Correction | None:
    """Make samples of Laplace's posterior exact; None if their weights are too uneven for that.

    The `known` of the ensemble may hold each sample's H0.
    """
    model = cast(JointModel, ensemble.model)
    count = min(len(ensemble) ** 2, _SAMPLES_OF_A_CHAIN, -(-curves // 4))
    count //= 2 if model.curve.linear_in and count > 1 else 1  # its samples cost twice as much
    chosen = ensemble.take(resample(ensemble.weights, count))
    samples = HyperparameterSamples(model.unknowns, chosen.values, H0=chosen.known)
    correction = weigh_curves(model, samples, curves // count, np.random.default_rng(seed))
    return correction if correction and correction.efficiency >= LEAST_EFFICIENCY else None


def weigh_curves(
    model: JointModel, samples: HyperparameterSamples, each: int, rng: np.random.Generator
) -> Correction | None:
    """Draw and weigh `each` curves for every sample. None if not one of them is possible."""
    count, size = len(next(iter(samples.values.values()))), max(model.unknowns.size, 32)
    each -= each % len(samples.betas)
    with one_thread():
        if model.curve.linear_in:
            points = progress("exact curves", list(one_by_one(samples.values)))
            parts = [part for at in points if (part := weigh_at(model, at, each, rng))]
        else:
            spans = progress("exact curves", list(batches(count, size * max(size, each))))
            parts = [
                _weighed(model, samples, rows, piece, rng)
                for rows in spans
                for piece in _pieces(each, len(samples.betas), rows.stop - rows.start)
            ]
    if not parts:
        return None
    values = {name: np.concatenate([part[0][name] for part in parts]) for name in parts[0][0]}
    curves, log_weights = (np.concatenate([part[i] for part in parts]) for i in (1, 2))
    if (top := log_weights.max()) == -np.inf:
        return None
    weights = np.exp(log_weights - top)
    kept = np.flatnonzero(weights > 1e-12)
    replicate = kept // (each if count >= 4 * REPLICATES else 1) % REPLICATES
    errors = replicate_errors(values["H0"][kept, 0], np.zeros(len(kept)), weights[kept], replicate)
    if samples.weights is not None:
        weights *= np.repeat(samples.weights, each)
    known = curves if curves.size else None  # a theory has no GP
    exact = Ensemble(model, values, weights / weights.sum(), known).take(kept).thinned(MOST_KEPT)
    effective = float(effective_size(weights))
    shift = float(top + np.log(weights.mean()))
    return Correction(
        exact, shift, effective / len(weights), effective, *errors, len(samples.betas) > 1
    )


def _pieces(each: int, multiple: int, samples: int) -> list[int]:
    """How many curves to draw at a time. A lone sample may have more than stay in cache."""
    count = -(-each // _CURVES_AT_ONCE) if samples == 1 else 1
    return [multiple * len(part) for part in np.array_split(range(each // multiple), count)]


def resolution_error(exact: Ensemble, is_nearly_linear: bool = True) -> float:
    """The root-mean-square change of ln L over the posterior when the cells are doubled.

    That ln L is Laplace's. Unless the data are nearly linear, its search may fail for no fault of
    the cells, so only the samples at which both searches succeed count.
    """
    model = cast(JointModel, exact.model).linear_form
    finer = JointModel(model.spec.changed(cells=2 * model.spec.cells), any_cells=True)
    values = exact.spot_checks(12).values
    with one_thread(), np.errstate(invalid="ignore"):
        changes = _changes(model, finer, values)
    if not is_nearly_linear:
        changes = changes[np.isfinite(changes)] if np.isfinite(changes).any() else np.zeros(1)
    # A sample on the edge of the physical region may be rejected by one of the two.
    error = float(np.sqrt(np.mean(np.minimum(np.nan_to_num(changes**2, nan=0.0), 0.08))))
    if not error < MOST_RESOLUTION_ERROR:
        raise AccuracyError(
            f"doubling the cells moves ln L by {error:.2g} or more, so the curve is not resolved; "
            f"run again with cells: {2 * model.spec.cells}, or exclude small l_f and nu"
        )
    return error


def _changes(model: JointModel, finer: JointModel, values: Values) -> Array:
    """ln L with the finer cells, less that with the model's own."""
    if len(model.sites.points) or not len(model.sites):
        return finer.evaluate_batch(values)[0] - model.evaluate_batch(values)[0]
    # The GP is known by its cells alone, so the coarse curve is a start that saves most steps.
    coarse, is_found = model.gauss_newton(model.unknowns.prior(values))
    curves, others = np.split(coarse.mean, [len(model.sites)], axis=1)
    start = np.hstack([np.repeat(curves, 2, axis=1), others])
    fine, is_also_found = finer.gauss_newton(finer.unknowns.prior(values), start=start)
    constant = finer.observables.log_constant - model.observables.log_constant
    log_like = np.where(is_also_found, fine.log_evidence + constant, -np.inf)
    return log_like - np.where(is_found, coarse.log_evidence, -np.inf)


def _shared_linearisation(
    model: JointModel, unknowns: Unknowns, prior: UnknownsPrior, start: Array
) -> LinearData | None:
    """The data as linear about `start`, if one Jacobian serves a whole batch; or else None.

    It does if the samples start at one point and differ only in their kernels.
    """
    varied = {name for name, column in prior.values.items() if np.ptp(column, axis=0).any()}
    if np.ndim(prior.unresolved) or np.ptp(start, axis=0).any() or varied - {*model.kernel.names}:
        return None
    observed, slopes, _ = unknowns.linearise(rows_of(prior.values, slice(1)), start[:1])
    return LinearData(*(np.repeat(part, len(start), axis=0) for part in (observed, slopes)))


def _weighed(
    model: JointModel,
    samples: HyperparameterSamples,
    rows: slice,
    each: int,
    rng: np.random.Generator,
) -> tuple[dict[str, Array], Array, Array]:
    """The values, the GP at the sites and ln of the weight of each curve."""
    unknowns, observables = samples.unknowns, model.observables
    prior = unknowns.prior(rows_of(samples.values, rows))
    if samples.start is None:
        fit, _ = model.gauss_newton(prior, unknowns)
    else:
        start = samples.start[rows]
        shared = _shared_linearisation(model, unknowns, prior, start)
        fit, _ = model.gauss_newton(prior, unknowns, _FEW_STEPS, start, _NEAR_ENOUGH, shared)
    tempered = {beta: fit.tempered(beta) for beta in samples.betas}
    drawn = np.hstack([tempered[b].draw(each // len(samples.betas), rng) for b in samples.betas])
    if samples.H0 is not None:  # z = 0 is the first site
        with_H0 = prior.covariance[:, 0] - np.vecmat(fit.gain[..., 0], fit.gain)
        drawn += (samples.H0[rows, None] - drawn[..., :1]) * (with_H0 / with_H0[:, :1])[:, None]
    outer = {name: column[:, None] for name, column in prior.values.items()}
    unresolved = prior.unresolved[:, None] if np.ndim(prior.unresolved) else 0.0

    residual = partial(unknowns.residual, outer, unresolved=unresolved)

    # Over the prior, the density of the draws is the average of these: a defensive mixture.
    linear = fit.log_likelihood(drawn)
    densities = [b * linear - tempered[b].log_evidence[:, None] for b in samples.betas]
    log_weights = np.log(len(densities)) - np.logaddexp.reduce(densities)
    if samples.H0 is None and (directions := curved_directions(fit, residual, rng)).size:
        drawn, log_ratio = onto_ridge(fit, residual, drawn, directions)
        log_weights += log_ratio
    at_sites = unknowns.at_sites(drawn)
    histories = observables.histories(unknowns.values(outer, drawn), at_sites, unresolved)
    log_weights += observables.log_likelihood_of(histories) - observables.log_constant
    log_weights += unknowns.log_prior_ratio(outer, drawn)
    if samples.log_like is None:
        log_weights -= fit.log_evidence[:, None]
    else:
        log_weights += observables.log_constant - samples.log_like[rows, None]

    def by_draw(columns: Array) -> Array:
        shape = (*log_weights.shape, columns.shape[-1])
        return np.broadcast_to(columns, shape).reshape(log_weights.size, shape[-1])

    values = {name: by_draw(column) for name, column in histories.values.items()}
    return values, by_draw(at_sites), log_weights.ravel()
