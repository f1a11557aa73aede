"""The posterior and the evidence of a few parameters, by adaptive importance sampling.

    Z = mean of L(x) p(x) / q(x)    over draws x of the proposal q

1. Tempering: q is fitted to p L^beta, and beta rises to 1 as fast as the effective sample size
   allows, however sharp the posterior is (Del Moral, Doucet & Jasra 2006, JRSS B 68, 411).
2. Randomised quasi-Monte Carlo: independent scrambled Sobol sequences of the last q are extended
   until they agree, and their scatter is the error (Owen 2013, Monte Carlo, chapter 17).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.numerics.mixture import ONE_SIGMA, effective_size, mixture_quantiles
from cobaya_gengp.numerics.proposal import (
    Pool,
    Proposal,
    Stream,
    fit_proposal,
    log_normal,
    to_unit,
)

MOST_PARAMETERS = 10
WORST_ERROR = 0.02  # in ln Z, and in standard deviations of the watched quantity
REPLICATES = 8

# The last proposal fits this power of the likelihood. One fitted to the posterior itself starves
# the far ends of ridges, whose rare heavy weights make the measured error too small.
_FINAL_BETA = 0.6

_USE_A_SAMPLER = "run cobaya_gengp.GP with the mcmc or cobaya_gengp.Nautilus sampler instead"

# From points of the unit cube (samples, parameters), on which the prior is flat, to three rows:
# ln L, and the mean and standard deviation of one quantity whose quantiles must be accurate.
Evaluate = Callable[[Array], Array]


@dataclass
class Marginal:
    unit: Array
    rows: Array  # what `evaluate` gave at each point
    weights: Array
    log_evidence: float
    log_evidence_error: float
    quantile_error: float  # of the watched quantity, in its standard deviations
    evaluations: int


def marginalise(
    evaluate: Evaluate,
    dimension: int,
    *,
    tolerance: float,
    budget: int,
    population: int,
    seed: int,
) -> Marginal:
    """Refine until both errors are under `tolerance`, or `budget` evaluations are spent.

    An error above both `tolerance` and WORST_ERROR is never returned. `population` points explore
    each temperature: several separate modes need more.
    """
    if dimension > MOST_PARAMETERS:
        raise AccuracyError(
            f"{dimension} free parameters are too many for a direct fit, which takes "
            f"{MOST_PARAMETERS}: {_USE_A_SAMPLER}"
        )
    if dimension == 0:
        rows = evaluate(np.empty((1, 0)))
        if not np.isfinite(rows[0, 0]):
            raise AccuracyError("the likelihood is zero at the fixed parameter values")
        return Marginal(np.empty((1, 0)), rows, np.ones(1), float(rows[0, 0]), 0.0, 0.0, 1)
    rng = np.random.default_rng(seed)
    explorer = _Explorer(evaluate, dimension, population, rng)
    explorer.cool()
    for attempts_left in (2, 1, 0):
        proposal = explorer.propose(_FINAL_BETA, 512)
        result = _refine(explorer, proposal, tolerance, budget, give_up_early=attempts_left > 0)
        if result:
            break
    assert result
    error = max(result.log_evidence_error, result.quantile_error)
    if not error <= max(tolerance, WORST_ERROR) or effective_size(result.weights) < 500:
        raise AccuracyError(
            f"the direct fit still has an integration error of {error:.2g} after "
            f"{result.evaluations} evaluations: {_USE_A_SAMPLER}"
        )
    return result


def tempered_proposal(
    evaluate: Evaluate, dimension: int, size: int, rng: np.random.Generator
) -> Proposal:
    """A proposal of about `size` points that is somewhat wider than the posterior."""
    explorer = _Explorer(evaluate, dimension, 256, rng)
    explorer.cool()
    return explorer.propose(_FINAL_BETA, size)


class _Explorer:
    """Works where the prior is a unit normal, so that its edges are smooth tails."""

    def __init__(
        self, evaluate: Evaluate, dimension: int, population: int, rng: np.random.Generator
    ) -> None:
        self._evaluate, self._population, self.rng = evaluate, population, rng
        self.evaluations = 0
        self._pool, self._log_like = Pool.empty(dimension), np.empty(0)
        self._explore(Proposal.around_prior(dimension, 2 ** math.ceil(math.log2(2 * population))))

    def evaluate(self, points: Array) -> Array:
        self.evaluations += len(points)
        return self._evaluate(to_unit(points))

    def remember(self, proposal: Proposal, points: Array, log_like: Array) -> None:
        self._pool = self._pool.extended(proposal, points)
        self._log_like = np.concatenate([self._log_like, log_like])

    def cool(self) -> None:
        """Tempers the proposal from the prior, beta = 0, to the posterior."""
        wanted = self._population / 6
        if np.isfinite(self._log_like).sum() < 10:
            raise AccuracyError("the likelihood is zero over nearly all of the prior")
        for _ in range(60):
            _, (beta,) = self._pool.tempered(self._log_like[None], wanted)
            self._explore(self.propose(beta, self._population))
            if beta == 1:
                self._explore(self.propose(_FINAL_BETA, 2 * self._population))
                return
        raise AccuracyError(f"the direct fit did not locate the posterior: {_USE_A_SAMPLER}")

    def propose(self, beta: float, size: int) -> Proposal:
        return fit_proposal(
            self._pool.points, self._pool.weights(self._log_like, beta), size, self.rng
        )

    def _explore(self, proposal: Proposal) -> None:
        points = Stream(proposal, self.rng).take(1)
        self.remember(proposal, points, self.evaluate(points)[0])


def _refine(
    explorer: _Explorer, proposal: Proposal, tolerance: float, budget: int, give_up_early: bool
) -> Marginal | None:
    """Draw until the errors are small. None if the proposal is poor; the explorer learns."""
    streams = [Stream(proposal, explorer.rng) for _ in range(REPLICATES)]
    points = np.empty((0, proposal.centres.shape[1]))
    rows, log_weights, replicate = np.empty((3, 0)), np.empty(0), np.empty(0, dtype=int)
    rounds = 0
    while True:
        more = max(rounds, 1)  # doubling keeps the Sobol sequences balanced
        rounds += more
        new = np.concatenate([stream.take(more) for stream in streams])
        new_rows = explorer.evaluate(new)
        points, rows = np.concatenate([points, new]), np.concatenate([rows, new_rows], axis=1)
        log_weights = np.append(
            log_weights, new_rows[0] + log_normal(new) - proposal.log_density(new)
        )
        replicate = np.append(replicate, np.repeat(np.arange(REPLICATES), len(new) // REPLICATES))
        weights = np.exp(log_weights - log_weights.max())
        if give_up_early and rounds <= 8 and effective_size(weights) < 0.15 * len(weights):
            explorer.remember(proposal, points, rows[0])
            return None
        kept = weights > 1e-9
        evidence_error, quantile_error = replicate_errors(
            rows[1, kept], rows[2, kept], weights[kept], replicate[kept]
        )
        if (
            max(evidence_error, quantile_error) <= tolerance
            and effective_size(weights) >= min(20 / tolerance, 10_000)
        ) or explorer.evaluations + len(points) > budget:
            return Marginal(
                to_unit(points[kept]),
                rows[:, kept],
                weights[kept] / weights[kept].sum(),
                float(log_weights.max() + np.log(weights.mean())),
                evidence_error,
                quantile_error,
                explorer.evaluations,
            )


def replicate_errors(
    mean: Array, deviation: Array, weights: Array, replicate: Array, count: int = REPLICATES
) -> tuple[float, float]:
    """The standard errors of ln Z and of the watched quantiles, from the replicates' scatter."""
    totals = np.bincount(replicate, weights, count)
    if not totals.all():
        return math.inf, math.inf
    quantiles = mixture_quantiles(mean[:, None], deviation[:, None], weights, ONE_SIGMA)
    below = ndtr((quantiles - mean) / np.maximum(deviation, 1e-100))
    shares = [np.bincount(replicate, weights * row, count) / totals for row in below]
    normal_density = np.exp(-0.5 * np.array([1, 0, 1])) / np.sqrt(2 * np.pi)
    scatter = (np.std(shares, axis=1, ddof=1) / normal_density).max()
    root = np.sqrt(count)
    return float(totals.std(ddof=1) / totals.mean() / root), float(scatter / root)
