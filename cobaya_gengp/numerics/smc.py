"""Tempered sequential Monte Carlo (Del Moral, Doucet & Jasra 2006, JRSS B 68, 411).

A particle is a vector of unknowns u, and the index k of one of some Gaussians p_k(u), which stand
for samples of the hyperparameters. The true prior is p_k(u) R_k(u), and the likelihood is L(u).
The population follows

    pi(k, u) ~ p_k(u) R_k(u)^s L(u)^t

as first s, and then t, rises from 0 to 1. The prior comes first because particles move freely only
while t is small. Each step reweights and resamples the particles, and moves them by short Markov
chains. All the states of those chains are the next population ("waste-free" SMC: Dau & Chopin 2022,
JRSS B 84, 114). The product of the steps' mean weights is the evidence.

A move is a preconditioned Crank-Nicolson step (Cotter et al. 2013, Stat. Sci. 28, 424), or a change
of k. Both leave a Gaussian approximation of pi unchanged, so only the ratio to that decides. A
poor approximation slows the chains, and does not change what they sample.

A run that tunes its steps on its own particles loses their tails, and its evidence is biased. So
one run is a rehearsal that makes a plan, and the runs that count only follow it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import logsumexp, softmax

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.numerics.linalg import cholesky, invert_lower, solve_lower
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData
from cobaya_gengp.numerics.mixture import effective_size, resample

_KEPT_SHARE = 0.5  # of the effective sample size, by each rise of s or t
_ACCEPTANCE = 0.35  # the size of the steps is tuned towards this
_FEWEST_POSSIBLE, _MOST_FIRST_DRAWS = 50, 100  # particles with L > 0; populations drawn for those
_MOST_STEPS = 200
_CROSSINGS, _SHORTEST, _LONGEST = 4, 12, 128  # see `Step.length`


class Target(Protocol):
    """What is sampled. `members` index the batch of `priors`, one for each row of `unknowns`."""

    priors: Gaussian
    log_weights: Array  # roughly ln R of each member, which only steers the changes of k

    def log_factors(self, members: Array, unknowns: Array) -> Array:
        """ln R and the exact ln L, as two columns; -inf where they are zero."""

    def approximation(self, members: Array, unknowns: Array, power: float) -> LinearData:
        """Linear data, with unit noise, whose likelihood is like L^power near these particles."""


@dataclass
class Step:
    """One step of a plan: s and t, the `Target.approximation` there, and the moves' tuning."""

    powers: Array
    approximation: LinearData
    angle: float  # of a typical Crank-Nicolson step; at pi / 2 it draws the unknowns afresh
    switching: float  # the share of the moves that change k

    @property
    def length(self) -> int:
        """The length of its chains: a random walk crosses the posterior in 1 / angle^2 moves."""
        return int(np.clip(_CROSSINGS / self.angle**2, _SHORTEST, _LONGEST))


class Particles(NamedTuple):
    """Equally weighted particles, with their `Target.log_factors`."""

    members: Array
    unknowns: Array
    factors: Array

    def take(self, rows: Array) -> "Particles":
        return Particles(*(column[rows] for column in self))


class GaussianFamily:
    """Each of a batch of `priors` times the likelihood of the same linear `data`.

    With the prior N(m, L L^T), A = J L and C C^T = I + A^T A, the unknowns are
    u = mean + L C^-T x for unit normals x. Unlike a factor of the posterior's covariance, this one
    stays exact when the prior is nearly singular.
    """

    def __init__(self, priors: Gaussian, data: LinearData) -> None:
        self._priors, self._data = priors, data
        slopes = data.jacobian @ priors.factor
        residual = data.observed - priors.mean @ data.jacobian.T
        self._precision_root = cholesky(np.eye(slopes.shape[-1]) + slopes.mT @ slopes)
        inverse = invert_lower(self._precision_root)
        shift = np.vecmat(np.matvec(inverse, np.vecmat(residual, slopes)), inverse)
        self._mean = priors.mean + np.matvec(priors.factor, shift)
        self._root = priors.factor @ inverse.mT
        log_volume = np.log(np.einsum("kii->ki", self._precision_root)).sum(axis=1)
        at_mean = self.log_likelihood(self._mean) - np.vecdot(shift, shift) / 2
        self.log_evidences = at_mean - log_volume

    def log_likelihood(self, unknowns: Array) -> Array:
        """-chi2/2 of the linear data."""
        residual = self._data.observed - unknowns @ self._data.jacobian.T
        return -np.vecdot(residual, residual) / 2

    def log_ratio(self, members: Array, unknowns: Array) -> Array:
        """ln of each particle's density in this family over that under its prior."""
        return self.log_likelihood(unknowns) - self.log_evidences[members]

    def unknowns(self, members: Array, normals: Array) -> Array:
        """u, from x."""
        unknowns = self._mean[members]
        for k, rows in _groups(members):
            unknowns[rows] += normals[rows] @ self._root[k].T
        return unknowns

    def normals(self, members: Array, unknowns: Array) -> Array:
        """x, from u."""
        normals = unknowns - self._mean[members]
        for k, rows in _groups(members):
            white = solve_lower(self._priors.factor[k], normals[rows].T)
            normals[rows] = white.T @ self._precision_root[k]
        return normals


class Run:
    """A population that starts at s = t = 0, and moves by so many `chains`.

    With no `length`, each step chooses that of its chains.
    """

    def __init__(
        self, target: Target, chains: int, length: int | None, rng: np.random.Generator
    ) -> None:
        self.target, self._rng, self._powers = target, rng, np.zeros(2)
        self._chains, self._length = chains, length
        self.particles, self.log_evidence = self._first_draws(chains * (length or _SHORTEST))

    def rehearse(self) -> list[Step]:
        """Go to the posterior in steps that suit this population, and return them as a plan."""
        plan: list[Step] = []
        angle, switching = 0.7, 0.25 * (len(self.target.log_weights) > 1)
        while self._powers[1] < 1:
            if len(plan) == _MOST_STEPS:
                raise AccuracyError("the sampler did not reach the posterior; check the errors")
            powers, leg = self._powers.copy(), int(self._powers[0] == 1)
            rise = _largest_rise(self.particles.factors[:, leg], 1 - powers[leg])
            powers[leg] = 1.0 if rise == 1 - powers[leg] else powers[leg] + rise
            self._resample(powers)
            near = self.target.approximation(*self.particles[:2], max(powers[1], 1e-30))
            plan.append(step := Step(powers, near, angle, switching))
            self._move(step, tune=True)
            angle, switching = step.angle, step.switching
        return plan

    def follow(self, plan: Sequence[Step]) -> None:
        """Go to the posterior by a plan."""
        for step in plan:
            self._resample(step.powers)
            self._move(step, tune=False)

    def _first_draws(self, count: int) -> tuple[Particles, float]:
        """Draws at s = t = 0 that are possible, and ln of the mass of pi there."""
        (choices, size), parts = self.target.priors.mean.shape, []
        priors = GaussianFamily(self.target.priors, LinearData(np.zeros(0), np.zeros((0, size))))
        for rounds in range(1, _MOST_FIRST_DRAWS + 1):
            members = (np.arange(count) + self._rng.integers(choices)) % choices
            unknowns = priors.unknowns(members, self._rng.standard_normal((count, size)))
            drawn = Particles(members, unknowns, self.target.log_factors(members, unknowns))
            parts.append(drawn.take(np.flatnonzero(np.isfinite(drawn.factors).all(axis=1))))
            found = sum(len(part.members) for part in parts)
            if found >= max(count / rounds**2, _FEWEST_POSSIBLE):
                return _joined_particles(parts), float(np.log(choices * found / (count * rounds)))
        raise AccuracyError("the likelihood is zero over nearly all of the prior")

    def _resample(self, powers: Array) -> None:
        """Reweight to these s and t, and keep one particle to start each chain."""
        log_weights, self._powers = self.particles.factors @ (powers - self._powers), powers
        self.log_evidence += float(logsumexp(log_weights) - np.log(len(log_weights)))
        order = np.argsort(self.particles.members, kind="stable")  # keeps each member's share
        rows = resample(softmax(log_weights)[order], self._chains, 1 - self._rng.random())
        self.particles = self.particles.take(order[rows])

    def _move(self, step: Step, tune: bool) -> None:
        """Run the Metropolis-Hastings chains. All their new states become the population."""
        rng, count = self._rng, self._chains
        family = GaussianFamily(self.target.priors, step.approximation)
        guess = family.log_evidences + step.powers[0] * self.target.log_weights
        shares = 0.7 * softmax(guess) + 0.3 / len(guess)

        def excess(members: Array, unknowns: Array, factors: Array) -> Array:
            """ln of pi over the density that the proposals leave unchanged."""
            is_possible = np.isfinite(factors.sum(axis=1, keepdims=True))
            log_pi = np.where(is_possible, factors, 0) @ step.powers
            log_proposal = family.log_ratio(members, unknowns) + np.log(shares[members])
            return np.where(is_possible[:, 0], log_pi - log_proposal, -np.inf)

        state, states = self.particles, []
        normals, score = family.normals(*state[:2]), excess(*state)
        for _ in range(self._length or step.length):
            switches = rng.random(count) < step.switching
            members = np.where(switches, rng.choice(len(shares), count, p=shares), state.members)
            angle = np.minimum(step.angle * 3 ** rng.uniform(-1, 1, (count, 1)), np.pi / 2)
            angle[switches] = 0.0
            moved = np.cos(angle) * normals + np.sin(angle) * rng.standard_normal(normals.shape)
            unknowns = family.unknowns(members, moved)
            proposed = Particles(members, unknowns, self.target.log_factors(members, unknowns))
            new_score = excess(*proposed)
            accepted = new_score - score > -rng.standard_exponential(count)
            state = _joined_particles([state, proposed]).take(np.arange(count) + count * accepted)
            normals[accepted], score[accepted] = moved[accepted], new_score[accepted]
            states.append(state)
            if tune:
                _tune(step, accepted, switches)
        self.particles = _joined_particles(states)


def _tune(step: Step, accepted: Array, switches: Array) -> None:
    """Adapt the moves of a step to how many were accepted."""
    step.angle = min(step.angle * np.exp(2 * (accepted[~switches].mean() - _ACCEPTANCE)), 3.0)
    if switches.any():
        step.switching = float(np.clip(accepted[switches].mean(), 0.08, 0.3))


def _joined_particles(parts: Sequence[Particles]) -> Particles:
    return Particles(*map(np.concatenate, zip(*parts, strict=True)))


def _largest_rise(slopes: Array, most: float) -> float:
    """The largest rise of s or t, up to `most`, whose weights keep enough of the sample."""
    rise = most
    while effective_size(softmax(rise * slopes)) < _KEPT_SHARE * len(slopes):
        rise *= 0.8
    return rise


def _groups(members: Array) -> list[tuple[int, Array]]:
    """Each distinct member, with the rows at which it stands."""
    order = np.argsort(members, kind="stable")
    distinct, starts = np.unique(members[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts[1:]), strict=True))
