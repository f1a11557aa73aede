"""The fast path for a curve whose data are linear in a function u(g) of its GP, and not in g.

It is importance sampling from the prior of g, with rejection control (Liu, Chen & Wong 1998, JASA
93, 1022), so that only the promising curves cost an exact likelihood:

1. Samples of the hyperparameters follow a proposal that is fitted to the `Sieve`'s evidence.
2. Each draws curves from its prior. One is kept with a chance that rises with its linear ln L.
3. For each curve that is kept, the other unknowns r are drawn about their most probable values.
4. The weight is L(g, r) p(r) p(theta) / (q(r | g) q(theta) chance), with the exact likelihood L.

So the linear data decide only the efficiency.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.linalg import cholesky, invert_lower
from cobaya_gengp.numerics.linear_gaussian import LinearData
from cobaya_gengp.numerics.marginalise import (
    REPLICATES,
    WORST_ERROR,
    replicate_errors,
    tempered_proposal,
)
from cobaya_gengp.numerics.mixture import effective_size, resample
from cobaya_gengp.numerics.proposal import Proposal, Stream, log_normal, sobol_points, to_unit
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import batches, rows_of
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.sieve import Sieve, fixed_normals, holding, weights_of
from cobaya_gengp.solvers.models.transformed import CURVES, linearised_at
from cobaya_gengp.solvers.models.unknowns import Unknowns
from cobaya_gengp.solvers.solution import MOST_KEPT, Solution

_PILOT_SAMPLES, _PILOT_CURVES, _RELINEARISATIONS = 64, 256, 2
_SAMPLES = 64  # of the hyperparameters, in one replicate
_CURVES_EACH, _MOST_EACH = 1024, 16_384  # for each of those
_KEPT, _MOST_ROUNDS = 16_000, 4  # curves that a round weighs exactly
_SIFTING_POWER = 0.7  # of the linear likelihood, so that its errors do not make heavy weights
_CHORD_STEPS = 2
_FREEDOM = 16  # of the Student's t from which r is drawn, whose tails keep the weights bounded
_LEAST_EFFICIENCY = 0.05
_MOST_ERROR = 0.06  # of ln Z, after the last round: the general sampler would hardly do better
_SEARCHES, _SEARCH_POINTS = 3, 64  # for the best hyperparameters
_EXCLUDED = 1e4  # in errors: the residual that stands for a value at which nothing is predicted


class SiftedSurrogate:
    """The data, as linear in u and in the `unknowns`' other blocks about one reference.

    The `unknowns` are those of the model's `linear_form`, and so hold u. `priors` are those of the
    parameters that are not among them.
    """

    def __init__(self, model: JointModel, unknowns: Unknowns, values: Values, about: Array) -> None:
        self.model, self.unknowns, self.priors = (
            model,
            unknowns,
            model.priors.fixing(unknowns.names),
        )
        self._values, self._about = values, about
        self.jacobian = unknowns.linearise(values, about).jacobian[0]
        # Only these combinations of the data depend on the unknowns.
        self.basis, self._slopes = np.linalg.qr(self.jacobian)

    @classmethod
    def of(cls, model: JointModel) -> "SiftedSurrogate | None":
        """Linearise about the posterior mean of u. None if no curve near it predicts the data."""
        linear = model.linear_form
        names = linear.curve.chart.nearly_linear(model.priors)
        unknowns = Unknowns(linear.observables, model.priors, names)
        priors = model.priors.fixing(names)
        values = priors.columns(np.array([[np.mean(prior.typical) for prior in priors.free]]))
        points = priors.from_unit(sobol_points(len(priors.free), _PILOT_SAMPLES, 0))
        points = points[np.isfinite(priors.log_order(points))]
        surrogate = cls._at(model, unknowns, values, np.zeros(len(model.sites)))
        for _ in range(_RELINEARISATIONS):
            if surrogate:
                log_evidences, means = surrogate.averages(priors.columns(points))
                weights = softmax(log_evidences)
                values = priors.columns((weights @ points)[None])
                surrogate = cls._at(model, unknowns, values, weights @ means) or surrogate
        return surrogate

    @classmethod
    def _at(
        cls, model: JointModel, unknowns: Unknowns, values: Values, curve: Array
    ) -> "SiftedSurrogate | None":
        """Linearise about this u, and the other unknowns that suit it best."""
        prior, start = unknowns.prior(values), unknowns.start(values) + np.zeros((1, 1))
        start[:, : len(curve)] = curve
        held = holding(prior, curve)
        fit, converged = model.linear_form.gauss_newton(held, unknowns, start=start)
        return cls(model, unknowns, values, fit.mean) if converged.all() else None

    def most_probable(self) -> ExpansionHistory:
        """The reference's curve, as a batch of one."""
        values = self.unknowns.values(self._values, self._about)
        return self.unknowns.observables.histories(values, self.unknowns.at_sites(self._about))

    def start(self, values: Values) -> Array:
        """The reference's unknowns, for each sample."""
        return np.tile(self._about, (len(next(iter(values.values()))), 1))

    def sieve(self, values: Values) -> tuple[Sieve, Array]:
        """The sieve of a batch, and ln L of the combinations of the data that it leaves out.

        Each sample has its own residuals at the reference, which hold what its mnu does.
        """
        residual = np.nan_to_num(self.unknowns.residual(values, self.start(values)), nan=_EXCLUDED)
        seen = residual @ self.basis
        data = LinearData(seen + self._about @ self._slopes.T, self._slopes)
        left_out = (np.vecdot(seen, seen) - np.vecdot(residual, residual)) / 2
        return Sieve(self.model.curve, self.unknowns.prior(values), data), left_out

    def averages(self, values: Values, curves: int = _PILOT_CURVES) -> tuple[Array, Array]:
        """Rough values of ln L and of the posterior mean of u, for each sample."""
        normals, parts = fixed_normals(curves, len(self.model.sites)), []
        for rows in batches(len(next(iter(values.values()))), self.unknowns.size**2):
            sieve, left_out = self.sieve(rows_of(values, rows))
            log_evidences, means = sieve.averages(normals)
            parts.append((log_evidences + left_out + self.model.observables.log_constant, means))
        log_likes, means = map(np.concatenate, zip(*parts, strict=True))
        return log_likes, means

    def log_likelihood(self, points: Array, curves: int = _PILOT_CURVES) -> Array:
        """A rough ln L at points (samples, free parameters) in their sampled form."""
        return self.averages(self.priors.columns(points), curves)[0]

    def best(self, seed: int) -> Array:
        """The point of the highest ln L, by searches of ever smaller boxes about the best so far.

        An average in single precision is too rough for the differences that a gradient takes.
        """
        priors = self.priors
        centre = np.full(len(priors.free), 0.5)
        for search in range(_SEARCHES if priors.free else 0):
            offsets = sobol_points(len(centre), _SEARCH_POINTS, seed + search) - 0.5
            unit = np.vstack([centre, centre + offsets / 2**search]).clip(1e-9, 1 - 1e-9)
            points = priors.from_unit(unit)
            heights = self.log_likelihood(points, CURVES // 2) + priors.log_order(points)
            centre = unit[heights.argmax()]
        return priors.from_unit(centre[None])[0]


class Weighed(NamedTuple):
    """Curves with ln of their exact weights, whose sum is the evidence."""

    values: dict[str, Array]
    curves: Array
    log_weights: Array


def sifted_solution(
    surrogate: SiftedSurrogate, seed: int, tolerance: float, effort: float = 1.0
) -> Solution | None:
    """Add rounds until their errors are within the tolerance. None if they cannot be trusted."""
    rng, priors, model = np.random.default_rng(seed), surrogate.priors, surrogate.model
    try:
        proposal = _proposal(surrogate, rng)
    except AccuracyError:
        return None
    share = min(model.tolerance / tolerance, 1.0) ** 1.5
    each, wanted = _CURVES_EACH, max(0.6 / tolerance**2, WORST_ERROR**-2)
    streams = [proposal and Stream(proposal, rng) for _ in range(REPLICATES)]
    kept, rounds, sizes = max(int(share * _KEPT), 2000) // REPLICATES, [], []
    while True:
        parts = [
            _replicate(surrogate, *_sampled(priors, proposal, stream), each, kept, rng)
            for stream in progress("exact curves", streams)
        ]
        rounds.append(parts)
        sizes.append(each)
        found = _pooled(model, rounds, sizes)
        if found is None:
            return None
        effective = found.diagnostics["effective_samples"]
        excess = max(found.log_evidence_error / (1.5 * tolerance), wanted / effective)
        if excess <= 1 or len(rounds) >= effort * _MOST_ROUNDS:
            break
        each = int(min(each * np.clip(excess, 1, 4), _MOST_EACH))
    is_even = found.diagnostics["importance_efficiency"] > _LEAST_EFFICIENCY
    is_sound = is_even and effective >= WORST_ERROR**-2 and found.log_evidence_error <= _MOST_ERROR
    return found if is_sound else None


def weigh_at(
    model: JointModel, values: Values, count: int, rng: np.random.Generator
) -> tuple[dict[str, Array], Array, Array] | None:
    """Exact curves at one sample of a chain: their values, their GP and ln of their weights.

    The chain followed the sieve's average over fixed normals. These curves come from new ones, so
    the weights also undo that average's noise. None if the sample predicts nothing.
    """
    if (fit := linearised_at(model, values)) is None:
        return None
    sieve = Sieve.of_one(model.curve, fit)
    (followed,), _ = sieve.averages(fixed_normals(CURVES, sieve.size))
    sieve.factors *= rng.choice([-1.0, 1.0], sieve.size)
    normals = fixed_normals(CURVES, sieve.size)[:, rng.permutation(sieve.size)]
    ((_, log_likes),) = sieve.sifted(normals)
    weights = weights_of(log_likes)
    rows = resample(weights, count, 1 - rng.random())
    curves, members = normals[rows] @ sieve.factors[0].T, np.zeros(count, dtype=int)
    found, log_exact = _exact(model.linear_form.unknowns, fit.jacobian, sieve, members, curves, rng)
    log_exact -= np.log(CURVES * weights[rows]) + followed + model.observables.log_constant
    return found, curves, log_exact


def _proposal(surrogate: SiftedSurrogate, rng: np.random.Generator) -> Proposal | None:
    """Where to sample the hyperparameters; None if none is free."""
    priors = surrogate.priors
    if not (dimension := len(priors.free)):
        return None
    if all(prior.parameter.is_hyperparameter for prior in priors.free):
        return Proposal.around_prior(dimension, _SAMPLES)  # the data hardly narrow those

    def evaluate(unit: Array) -> Array:
        points = priors.from_unit(unit)
        return (surrogate.log_likelihood(points) + priors.log_order(points))[None]

    fitted = tempered_proposal(evaluate, dimension, _SAMPLES, rng)
    return fitted.joined(Proposal.around_prior(dimension, _SAMPLES // 8))


def _sampled(
    priors: Priors, proposal: Proposal | None, stream: Stream | None
) -> tuple[Values, Array]:
    """The next samples of the hyperparameters, and ln of their weights in the prior."""
    points, log_weights = np.empty((_SAMPLES, 0)), np.zeros(_SAMPLES)
    if proposal and stream:
        normals = stream.take(1)
        points = priors.from_unit(to_unit(normals))
        log_weights = log_normal(normals) - proposal.log_density(normals)
    log_weights = log_weights + priors.log_order(points) - np.log(len(points))
    is_possible = np.isfinite(log_weights)
    return priors.columns(points[is_possible]), log_weights[is_possible]


def _replicate(
    surrogate: SiftedSurrogate,
    outer: Values,
    log_weights: Array,
    each: int,
    kept: int,
    rng: np.random.Generator,
) -> Weighed:
    """Sift `each` curves at every sample, and weigh about `kept` of them all exactly."""
    sieve, left_out = surrogate.sieve(outer)
    members, curves, log_chances = _kept(sieve, log_weights + left_out, each, kept, rng)
    values, log_exact = _exact(surrogate.unknowns, surrogate.jacobian, sieve, members, curves, rng)
    return Weighed(values, curves, log_exact + log_weights[members] - log_chances - np.log(each))


def _kept(
    sieve: Sieve, log_weights: Array, each: int, count: int, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The member and the GP of about `count` curves, and ln of the chance that each was kept."""
    normals = rng.standard_normal((each, sieve.size), dtype=np.float32)
    # Signs of their own make different curves of the normals that the members share.
    sieve.factors *= rng.choice([-1.0, 1.0], (len(sieve), 1, sieve.size))
    log_likes = np.array([log_like for _, log_like in sieve.sifted(normals)])
    merits = _SIFTING_POWER * log_likes + log_weights[:, None]
    shares = np.exp(np.maximum(merits - merits.max(), -50))
    scale = count / shares.sum()
    for _ in range(3):  # no chance exceeds 1, and the others make up for that
        scale *= min(count / np.minimum(scale * shares, 1).sum(), 10)
    chances = np.minimum(scale * shares, 1)
    members, rows = np.nonzero(rng.random(chances.shape) < chances)
    curves = np.empty((len(rows), sieve.size))
    for member in np.unique(members):
        curves[members == member] = normals[rows[members == member]] @ sieve.factors[member].T
    return members, curves, np.log(chances[members, rows])


def _exact(
    unknowns: Unknowns,
    jacobian: Array,
    sieve: Sieve,
    members: Array,
    curves: Array,
    rng: np.random.Generator,
) -> tuple[dict[str, Array], Array]:
    """Draw r for each curve. Return all its values, and ln of L(g, r) p(r) / q(r | g).

    With r = m + L x for unit normals x, and A = J_r L, the linear posterior of x has the precision
    C C^T = I + A^T A. Its centre is refined by the chord method: Gauss-Newton with A held fixed.
    """
    prior = sieve.others.prior
    size = prior.covariance.shape[-1]
    slopes = sieve.others.jacobian @ prior.factor
    roots = invert_lower(cholesky(np.eye(size) + slopes.mT @ slopes))  # C^-1
    log_volumes = np.log(np.einsum("kii->ki", roots)).sum(axis=1)
    by_others = jacobian[:, sieve.size :]

    def weighed(member: Array, process: Array) -> tuple[Values, Array]:
        outer, root = rows_of(sieve.values, member), roots[member]
        factor, mean = prior.factor[member], prior.mean[member]
        transformed = sieve.curve.transformed(outer, process)

        def point(x: Array) -> Array:
            return np.hstack([transformed, mean + np.matvec(factor, x)])

        def step(pull: Array, x: Array) -> Array:
            return x + np.vecmat(np.matvec(root, np.vecmat(pull, factor) - x), root)

        others = sieve.others
        linear = others.observed[member] - transformed @ sieve.by_curve.T - mean @ others.jacobian.T
        x = step(linear @ others.jacobian, np.zeros((len(member), size)))
        for _ in range(_CHORD_STEPS if size else 0):
            pull = unknowns.residual(outer, point(x)) @ by_others
            x = np.where(np.isfinite(pull).all(axis=1, keepdims=True), step(pull, x), x)
        deviates, log_density = _student(len(member), size, rng)
        x += np.vecmat(deviates, root)
        drawn = point(x)
        histories = unknowns.observables.histories(unknowns.values(outer, drawn), transformed)
        log_weights = unknowns.observables.log_likelihood_of(histories)
        log_weights += unknowns.log_prior_ratio(outer, drawn) - np.vecdot(x, x) / 2
        return histories.values, log_weights - log_density + log_volumes[member]

    each = max(size**2, 8 * sieve.size, len(by_others))
    with np.errstate(all="ignore"):
        parts = [weighed(members[rows], curves[rows]) for rows in batches(len(members), each)]
    values = {name: np.concatenate([part[name] for part, _ in parts]) for name in parts[0][0]}
    return values, np.concatenate([log_weights for _, log_weights in parts])


def _student(count: int, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draws of a multivariate Student's t, and ln of their density times (2 pi)^(size / 2)."""
    nu = _FREEDOM + 4 * size
    deviates = rng.standard_normal((count, size)) / np.sqrt(rng.chisquare(nu, (count, 1)) / nu)
    level = gammaln((nu + size) / 2) - gammaln(nu / 2) - size / 2 * math.log(nu / 2)
    return deviates, level - (nu + size) / 2 * np.log1p(np.vecdot(deviates, deviates) / nu)


def _pooled(model: JointModel, rounds: list[list[Weighed]], sizes: list[int]) -> Solution | None:
    """Join the rounds, each in proportion to the curves it sifted. None if none is possible."""
    parts = [part for replicated in rounds for part in replicated]
    counts = [len(part.curves) for part in parts]
    values = {name: np.concatenate([p.values[name] for p in parts]) for name in parts[0].values}
    curves = np.concatenate([part.curves for part in parts])
    shares = np.repeat(sizes, REPLICATES) / (REPLICATES * sum(sizes))
    log_weights = np.concatenate([p.log_weights for p in parts]) + np.log(shares).repeat(counts)
    replicates = np.repeat(np.arange(len(parts)) % REPLICATES, counts)
    if not np.isfinite(log_evidence := float(logsumexp(log_weights))):
        return None
    weights = np.exp(log_weights - log_evidence)
    kept = np.flatnonzero(weights > 1e-12 * weights.max())
    H0, effective = values["H0"][kept, 0], float(effective_size(weights))
    errors = replicate_errors(H0, np.zeros(len(kept)), weights[kept], replicates[kept])
    diagnostics = {
        "sampler": "fast",
        "importance_efficiency": effective / len(weights),
        "effective_samples": effective,
    }
    ensemble = Ensemble(model, values, weights, curves).take(kept).thinned(MOST_KEPT)
    return Solution(ensemble, log_evidence, *errors, len(weights), diagnostics=diagnostics)
