"""The general sampler, for any model: it needs only the exact ln L and the prior.

Independent replicates of sequential Monte Carlo (`numerics.smc`) go from the prior to the
posterior, each with its own samples of the hyperparameters. Their scatter is the error. Before
them, a pilot run finds where those samples are best spent, and a rehearsal plans the steps.

A start at the linearised posterior would be quicker. But that can be far too narrow, and every
replicate then misses the same tails, with no sign of trouble.
"""

from collections.abc import Callable
from typing import cast

import numpy as np
from scipy.special import logsumexp, softmax

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.linalg import cholesky, invert_lower, solve_lower
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData
from cobaya_gengp.numerics.marginalise import REPLICATES, replicate_errors, tempered_proposal
from cobaya_gengp.numerics.proposal import Proposal, Stream, log_normal, to_unit
from cobaya_gengp.numerics.smc import GaussianFamily, Run
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model, batches, rows_of
from cobaya_gengp.solvers.models.unknowns import PARAMETERS, Unknowns
from cobaya_gengp.solvers.solution import MOST_KEPT, Solution

# In ln Z, and in standard deviations of H0's quantiles. Its cost grows as the inverse square of the
# error, so it aims no finer than the first; past the second it gives no result.
FINEST_ERROR, WORST_ERROR = 0.03, 0.15
_CHAINS = 384
_MEMBERS = 64  # samples of the hyperparameters in one run, roughly
_MOST_EVALUATIONS = 3_000_000  # or three times as many, while the error is near the worst


def general_solution(model: Model, seed: int, tolerance: float) -> Solution:
    """Sample the posterior, adding replicates until they agree to within the tolerance."""
    rng, aim = np.random.default_rng(seed), max(tolerance, FINEST_ERROR)
    unknowns = Unknowns(model.observables, model.priors, model.priors.physical)
    with progress("general sampler", unit=" evaluations") as bar:
        spent: list[int] = []

        def tally(count: int) -> None:
            spent.append(count)
            bar.update(count)

        proposal = _pilot(model, unknowns, tally, rng)

        def new_run() -> Run:
            target = _Posterior.sampled(model, unknowns, proposal, tally, rng)
            return Run(target, _CHAINS, None, rng)

        plan, runs = new_run().rehearse(), []
        while True:
            for _ in range(REPLICATES):
                runs.append(new_run())
                runs[-1].follow(plan)
            ensemble, log_evidence, errors = _pooled(runs, rng)
            budget = _MOST_EVALUATIONS * (1 if max(errors) <= WORST_ERROR / 2 else 3)
            if max(errors[0], errors[1] / 2) <= aim or sum(spent) > budget:
                break
    if not max(errors) <= WORST_ERROR:
        raise AccuracyError(
            f"the sampler still has an error of {max(errors):.2g} after {sum(spent):,} "
            "evaluations; narrow the priors, or add data that fix the shape of the curve"
        )
    # The quantiles of n independent samples have an error of 1.5 / sqrt(n).
    effective = min((1.5 / max(errors[1], 1e-3)) ** 2, len(ensemble))
    diagnostics = {"sampler": "general", "effective_samples": float(effective)}
    return Solution(ensemble, log_evidence, *errors, sum(spent), diagnostics=diagnostics)


class _Posterior:
    """The `smc.Target` of a model, at some `points` of its hyperparameters with their weights."""

    def __init__(
        self,
        model: Model,
        unknowns: Unknowns,
        points: Array,
        log_weights: Array,
        tally: Callable[[int], None],
    ) -> None:
        self.model, self._unknowns, self._tally = model, unknowns, tally
        outer = model.priors.fixing(unknowns.names)
        log_weights = log_weights + outer.log_order(points)
        self.is_kept = np.isfinite(log_weights)
        if model.curve.has_process:
            self.is_kept &= model.is_sound(outer.columns(points))
        if not self.is_kept.any():
            raise AccuracyError("the likelihood is zero over nearly all of the prior")
        self.log_weights = log_weights[self.is_kept]
        self._prior = prior = unknowns.prior(outer.columns(points[self.is_kept]))
        shape = len(self.log_weights), unknowns.size
        covariance = np.broadcast_to(prior.covariance, (*shape, unknowns.size))
        self.priors = Gaussian(np.broadcast_to(prior.mean, shape), covariance)

    @classmethod
    def sampled(
        cls,
        model: Model,
        unknowns: Unknowns,
        proposal: Proposal | None,
        tally: Callable[[int], None],
        rng: np.random.Generator,
    ) -> "_Posterior":
        """The target at new samples of a proposal. With no proposal there is no hyperparameter."""
        if proposal is None:
            return cls(model, unknowns, np.empty((1, 0)), np.zeros(1), tally)
        normals = Stream(proposal, rng).take(1)
        log_weights = log_normal(normals) - proposal.log_density(normals) - np.log(len(normals))
        points = model.priors.fixing(unknowns.names).from_unit(to_unit(normals))
        return cls(model, unknowns, points, log_weights, tally)

    def log_factors(self, members: Array, unknowns: Array) -> Array:
        """ln of the true prior over the Gaussian that stands for it, and the exact ln L."""
        self._tally(len(members))
        outer, log_like = rows_of(self._prior.values, members), np.full(len(members), -np.inf)
        log_ratio = self.log_weights[members] + self._unknowns.log_prior_ratio(outer, unknowns)
        inside = np.flatnonzero(np.isfinite(log_ratio))
        if not self.model.curve.has_process:  # a theory's H^2 may dip below zero between the data
            values = self._unknowns.values(rows_of(outer, inside), unknowns[inside])
            inside = inside[self.model.curve.is_physical(values) & np.ones(len(inside), dtype=bool)]
        for batch in batches(len(inside), 500):
            histories = self.histories(members[inside[batch]], unknowns[inside[batch]])
            log_like[inside[batch]] = self.model.observables.log_likelihood_of(histories)
        return np.column_stack([log_ratio, log_like])

    def histories(self, members: Array, unknowns: Array) -> ExpansionHistory:
        """The expansion history of each particle."""
        outer, unresolved = self._given(members)
        values, at_sites = self._unknowns.values(outer, unknowns), self._unknowns.at_sites(unknowns)
        return self.model.observables.histories(values, at_sites, unresolved)

    def approximation(self, members: Array, unknowns: Array, power: float) -> LinearData:
        """Linearise the data about the particles' mean, and count what that misses as noise.

        Further rows keep each parameter near its present spread, since the linear data know
        nothing of the edges of priors, nor of the parameters of the noise.
        """
        slopes = self._slopes(members, unknowns)
        residuals = self.model.observables.residual_of(self.histories(members, unknowns))
        basis, slopes = np.linalg.qr(slopes)  # only these combinations depend on the unknowns
        observed = np.nan_to_num(residuals) @ basis + unknowns @ slopes.T
        noise = cholesky(np.eye(len(slopes)) / power + np.cov(observed.T, ddof=0))
        white = solve_lower(noise, np.column_stack([slopes, observed.mean(axis=0)]))
        picks = np.eye(unknowns.shape[1])[self._unknowns.spans[PARAMETERS]]
        if len(picks):
            spread = np.atleast_2d(np.cov(picks @ unknowns.T))
            spread += np.diag((1e-6 * self._unknowns.parameters.width) ** 2)
            rows = invert_lower(cholesky(4 * spread)) @ picks
            white = np.vstack([white, np.column_stack([rows, rows @ unknowns.mean(axis=0)])])
        return LinearData(white[:, -1], white[:, :-1])

    def _slopes(self, members: Array, unknowns: Array) -> Array:
        """The Jacobian at the mean or, if nothing is predicted there, at one of the particles."""
        outer, unresolved = self._given(members[len(members) // 2, None])
        for about in (unknowns.mean(axis=0), unknowns[len(members) // 2]):
            slopes = self._unknowns.linearise(outer, about[None], unresolved).jacobian[0]
            if np.isfinite(slopes).all():
                break
        return np.where(np.isfinite(slopes), slopes, 0.0)

    def _given(self, members: Array) -> tuple[Values, Array | float]:
        """The hyperparameters of each particle, and its `Realisation.unresolved`."""
        unresolved = self._prior.unresolved
        unresolved = unresolved[members] if np.ndim(unresolved) else unresolved
        return rows_of(self._prior.values, members), unresolved


def _pilot(
    model: Model, unknowns: Unknowns, tally: Callable[[int], None], rng: np.random.Generator
) -> Proposal | None:
    """Return a proposal for the hyperparameters; None if none is free."""
    outer = model.priors.fixing(unknowns.names)
    dimension = len(outer.free)
    if not dimension:
        return None
    of_prior = Proposal.around_prior(dimension, 2 * _MEMBERS)
    target = _Posterior.sampled(model, unknowns, of_prior, tally, rng)
    near = Run(target, _CHAINS // 2, None, rng).rehearse()[-1].approximation

    def log_evidences(unit: Array) -> Array:
        trial = _Posterior(model, unknowns, outer.from_unit(unit), np.zeros(len(unit)), tally)
        result = np.full((1, len(unit)), -np.inf)
        result[0, trial.is_kept] = GaussianFamily(trial.priors, near).log_evidences
        return result

    # The pilot's linear data only suggest where the hyperparameters lie, so the prior keeps a part.
    fitted = tempered_proposal(log_evidences, dimension, _MEMBERS, rng)
    return fitted.joined(Proposal.around_prior(dimension, _MEMBERS // 4))


def _pooled(
    runs: list[Run], rng: np.random.Generator
) -> tuple[Ensemble, float, tuple[float, float]]:
    """The samples of all runs, weighted by their evidences; ln Z; and `replicate_errors`."""
    model, parts, curves = cast(_Posterior, runs[0].target).model, [], []
    each = min(MOST_KEPT // len(runs), len(runs[0].particles.members))
    for run in runs:
        # Samples of one member stay together, so that bands need one factorisation for them.
        rows = rng.choice(len(run.particles.members), each, replace=False)
        members, unknowns, _ = run.particles.take(rows[np.argsort(run.particles.members[rows])])
        values = cast(_Posterior, run.target).histories(members, unknowns).values
        parts.append({name: x + np.zeros((each, 1)) for name, x in values.items()})
        curves.append(unknowns[:, : len(model.sites)])
    values = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    log_evidences = np.array([run.log_evidence for run in runs])
    weights = np.repeat(softmax(log_evidences), each) / each
    ensemble = Ensemble(
        model, values, weights, np.concatenate(curves) if len(model.sites) else None
    )
    H0, replicate = values["H0"][:, 0], np.repeat(np.arange(len(runs)), each)
    errors = replicate_errors(H0, np.zeros(len(H0)), weights, replicate, len(runs))
    return ensemble, float(logsumexp(log_evidences) - np.log(len(runs))), errors
