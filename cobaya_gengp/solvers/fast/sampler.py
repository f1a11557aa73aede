"""The fast path: collapsed importance sampling (Owen 2013, Monte Carlo, chapter 9).

With the unknowns u (the GPs and the physical parameters) and the hyperparameters theta,

    Z = integral of p(theta) L_s(theta) < L(u) p(u | theta) / (q(u | theta) L_s(theta)) > d theta

1. L_s, the likelihood of a low-resolution `Surrogate` with u integrated out, explores theta.
2. At some hundreds of those samples the data are linearised afresh, which gives the Gaussian q.
3. Draws of q are weighted by the exact likelihood L, so that nothing approximate remains.

Uneven weights show that the data are not linear. The draws are then made again, in `slices` of
Omega_m if that is loose, and half of them from wider Gaussians (a defensive mixture: Hesterberg
1995, Technometrics 37, 185). If the weights are still uneven, the fast path gives no result.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.marginalise import WORST_ERROR, Marginal, marginalise
from cobaya_gengp.numerics.mixture import (
    ONE_SIGMA,
    balancing_weights,
    resample,
    spatial_order,
    weighted_quantiles,
)
from cobaya_gengp.solvers.fast.correction import Correction, HyperparameterSamples, weigh_curves
from cobaya_gengp.solvers.fast.shifted import ShiftedSurrogate, floored
from cobaya_gengp.solvers.fast.sifted import SiftedSurrogate, sifted_solution
from cobaya_gengp.solvers.fast.slices import SLICED, SlicedSurrogate, sliced
from cobaya_gengp.solvers.fast.surrogate import Surrogate
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.unknowns import Unknowns
from cobaya_gengp.solvers.solution import Solution

# Far more than the number of curves, these set the noise in the long tails of a band.
_SAMPLES_PER_PARAMETER, _MOST_FIRST_SAMPLES = 256, 768
_CURVES, _MOST_CURVES = 20_000, 400_000
_MOST_SAMPLES, _MOST_EVALUATIONS = 4096, 100_000
_FEWEST_EFFECTIVE = WORST_ERROR**-2
_SPOT_CHECKS, _MOST_COARSENESS = 48, 0.2  # the scatter of ln L
_SCAN = 256  # points of the prior, of which the best is the one to linearise about
_OTHER_STARTS = 8
# Efficiency is the effective share of the draws. Below the first, the posterior has tails that
# linear draws would miss, and hide that they do. Below the second, so would the defensive ones.
_NEARLY_LINEAR, _LEAST_DEFENDED = 0.6, 0.05
_DEFENSIVE = (1.0, 1.0, 0.4, 0.1)  # powers of the linear likelihood
_LOOSE = 0.025  # the 68% width of Omega_m


class _Round(NamedTuple):
    """One attempt, with the `explored` samples of the hyperparameters behind it."""

    explored: Marginal
    correction: Correction
    curves: int


def surrogate_of(model: JointModel) -> Surrogate | SiftedSurrogate | None:
    """Linearise about the best of some hyperparameters. None if no best curve is found."""
    if model.curve.linear_in:
        return SiftedSurrogate.of(model)
    unknowns = Unknowns(
        model.observables, model.priors, model.curve.chart.nearly_linear(model.priors)
    )
    priors = model.priors.fixing(unknowns.names)
    kind = ShiftedSurrogate if floored(priors) else Surrogate

    def about(point: Array) -> Surrogate | None:
        values = priors.columns(point[None])
        if not np.all(model.curve.is_physical(values)):
            return None
        reference, converged = model.gauss_newton(unknowns.prior(values), unknowns)
        return kind(model, unknowns, reference) if converged.all() else None

    typical = np.array([np.mean(prior.typical) for prior in priors.free])
    if not priors.free:
        return about(typical)
    points = priors.from_unit(np.random.default_rng(0).random((_SCAN, len(priors.free))))
    # Under a wide prior the most probable curve may run off, and a narrower one still has it.
    first = next(filter(None, map(about, [typical, *points[:_OTHER_STARTS]])), None)
    if first is None:
        return None
    return (
        about(points[(first.log_likelihood(points) + priors.log_order(points)).argmax()]) or first
    )


def fast_solution(
    surrogate: Surrogate | SiftedSurrogate, seed: int, tolerance: float, effort: float = 1.0
) -> Solution | None:
    """Sample with a share `effort` of the usual budgets. None if the result cannot be trusted."""
    if isinstance(surrogate, SiftedSurrogate):
        return sifted_solution(surrogate, seed, tolerance, effort)
    rounds = _rounds(surrogate, seed, tolerance, effort)
    first = next(rounds, None)
    if first and effort == 1 and (slices := _in_slices(surrogate, first.correction)):
        rounds = _rounds(slices, seed, tolerance, effort)
    if not (last := [first, *rounds][-1]):
        return None
    explored, exact, curves = last
    error = math.hypot(explored.log_evidence_error, exact.evidence_error)
    is_even = exact.efficiency > (_LEAST_DEFENDED if exact.is_defensive else _NEARLY_LINEAR)
    if not (is_even and exact.effective >= _FEWEST_EFFECTIVE and error <= 1.5 * WORST_ERROR):
        return None
    log_evidence, evaluations = (
        explored.log_evidence + exact.log_evidence_shift,
        explored.evaluations + curves,
    )
    return Solution(
        exact.ensemble,
        log_evidence,
        error,
        exact.quantile_error,
        evaluations,
        diagnostics={"sampler": "fast", **exact.diagnostics},
    )


def _in_slices(surrogate: Surrogate, first: Correction) -> SlicedSurrogate | None:
    """Slice the surrogate, if the first draws show non-linear data and a loose Omega_m."""
    if first.efficiency > _NEARLY_LINEAR or SLICED not in surrogate.unknowns.names:
        return None
    # The root of the weights keeps one heavy draw from setting the width.
    samples, weights = first.ensemble.values[SLICED][:, 0], np.sqrt(first.ensemble.weights)
    lower, median, upper = weighted_quantiles(samples, weights, ONE_SIGMA)
    return sliced(surrogate, median, (upper - lower) / 2) if upper - lower > _LOOSE else None


def _rounds(
    surrogate: Surrogate | SlicedSurrogate, seed: int, tolerance: float, effort: float
) -> Iterator[_Round]:
    """Yield ever more draws, until their errors are within the tolerance or cannot become so."""
    try:
        surrogate, explored = _resolved(surrogate, seed, tolerance, int(effort * _MOST_EVALUATIONS))
    except AccuracyError:
        return
    rng, dimension = np.random.default_rng(seed), explored.unit.shape[1]
    # A loose tolerance starts with less; the loop adds what it then lacks.
    share = min(surrogate.model.tolerance / tolerance, 1.0) ** 1.5
    count = int(share * min(_SAMPLES_PER_PARAMETER * dimension, _MOST_FIRST_SAMPLES)) or 1
    curves, most_curves = int(share * _CURVES), int(effort * _MOST_CURVES)
    betas: tuple[float, ...] = (1.0,)
    while True:
        samples = replace(_picked(surrogate, explored, count), betas=betas)
        exact = weigh_curves(surrogate.model, samples, curves // count, rng)
        if exact is None:
            return
        yield _Round(explored, exact, curves)
        # H0's quantiles scatter by 1.5 / sqrt(effective) however well the samples lie.
        wanted = max(0.6 / tolerance**2, _FEWEST_EFFECTIVE)
        # They scatter more if one sample of the hyperparameters stands out, as the replicates show.
        aim = 1.5 * tolerance if exact.is_defensive else tolerance
        scatter = max(exact.evidence_error / aim, exact.quantile_error / (5 * tolerance))
        excess = max(scatter, wanted / exact.effective)
        if exact.is_defensive or exact.efficiency > _NEARLY_LINEAR:
            if excess <= 1 or curves >= most_curves or exact.efficiency < _LEAST_DEFENDED:
                return
            growth = np.clip(1.3 * excess, 2, 8)
        else:  # the errors of these draws say little about those of the defensive ones
            betas, growth = _DEFENSIVE, np.clip(1.3 * excess, 2, 4)
        curves = min(int(curves * growth), most_curves)
        if dimension and scatter > 1:
            count = min(2 * count, _MOST_SAMPLES)


def _resolved(
    surrogate: Surrogate | SlicedSurrogate, seed: int, tolerance: float, budget: int
) -> tuple[Surrogate | SlicedSurrogate, Marginal]:
    """Explore the hyperparameters; and again with all the cells, if the curve proves rough."""
    explored, fine = _explore(surrogate, seed, tolerance, budget), surrogate.refined()
    some = resample(explored.weights, _SPOT_CHECKS)
    finer = fine.log_likelihood(surrogate.priors.from_unit(explored.unit[some]))
    if np.std(finer - explored.rows[0, some]) < _MOST_COARSENESS:
        return surrogate, explored
    return fine, _explore(fine, seed, tolerance, budget)


def _picked(
    surrogate: Surrogate | SlicedSurrogate, explored: Marginal, count: int
) -> HyperparameterSamples:
    """Pick `count` of the explored samples, spread evenly over their posterior."""
    order = spatial_order(explored.unit, explored.weights)
    rows = order[resample(explored.weights[order], count)]
    values = surrogate.priors.columns(surrogate.priors.from_unit(explored.unit[rows]))
    return HyperparameterSamples(
        surrogate.unknowns,
        values,
        explored.rows[0, rows],
        surrogate.start(values),
        weights=balancing_weights(explored.unit[rows], explored.unit, explored.weights),
    )


def _explore(
    surrogate: Surrogate | SlicedSurrogate, seed: int, tolerance: float, budget: int
) -> Marginal:
    priors = surrogate.priors

    bar = progress("hyperparameters", unit=" evaluations")

    def evaluate(unit: Array) -> Array:
        bar.update(len(unit))
        points = priors.from_unit(unit)
        log_like = surrogate.log_likelihood(points) + priors.log_order(points)
        return np.array([log_like, np.zeros(len(unit)), np.ones(len(unit))])

    population = 256 if len(priors.free) < 4 else 512
    with bar:
        marginal = marginalise(
            evaluate,
            len(priors.free),
            tolerance=tolerance,
            budget=budget,
            population=population,
            seed=seed,
        )
    return replace(marginal, rows=marginal.rows - priors.log_order_weight)
