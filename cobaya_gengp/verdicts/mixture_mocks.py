"""The p-value of the Bayes factor between any two models, from mocks.

Each model is a weighted sample of what its prior predicts for the whitened data (see
`prior_predictions`). With unit noise its evidence for data y is that of a mixture of normals,

    Z(y) = sum_k w_k N(y; s_k, I + C_k)

where C_k is the covariance of a GP that the data see linearly, and otherwise zero. So ln B on
thousands of mocks is one matrix product. The real data go through the same formula as the mocks.

A null with parameters of its own has many p-values. We take the chance of a larger B under its
posterior (Meng 1994, Ann. Stat. 22, 1142) and under any further truths that it holds, and quote the
largest. All come from one set of mocks, by importance sampling from a defensive mixture (Hesterberg
1995, Technometrics 37, 185) of those truths, the model, and the way from the null to the data.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.numerics.linear_gaussian import Gaussian
from cobaya_gengp.numerics.mixture import resample
from cobaya_gengp.verdicts.null_mocks import PValue, log_mean, signal_modes

_MOCKS = 12_000
_PROPOSED = 192  # the members of a mixture that mocks are drawn from
_SHIFT_WEIGHT = 5.0
_SAME = 0.01  # a difference of ln B that is none
_CHUNK = 100_000  # densities worked on at once: few enough to stay in cache


@dataclass(frozen=True)
class Mixture:
    """Normals with these `means` (members, rows), weighted by exp(`log_weights`).

    Each has unit noise and, if there is a `basis` (rows, modes), a further variance in its span:
    one of the `signals` (members, modes, modes).
    """

    means: Array
    log_weights: Array
    basis: Array | None = None
    signals: Array | None = None

    @classmethod
    def at(cls, points: Array) -> Self:
        """Equally likely truths."""
        return cls(points, np.zeros(len(points)))

    def second_moment(self, centre: Array) -> Array:
        """Columns whose span holds its members' predictions about `centre`, each to its scale.

        A shift changes ln B at first order, and a variance only at second, so shifts count more.
        """
        columns = _SHIFT_WEIGHT * (self.means - centre).T / math.sqrt(len(self.means))
        if self.basis is None or self.signals is None:
            return columns
        sizes, modes = np.linalg.eigh(self.signals.mean(axis=0))
        return np.hstack([columns, self.basis @ modes * np.sqrt(sizes.clip(0))])

    def projected(self, centre: Array, modes: Array) -> "Mixture":
        """The mixture of (y - centre) @ modes, for orthonormal `modes`."""
        means = (self.means - centre) @ modes
        if self.basis is None:
            return Mixture(means, self.log_weights)
        overlap = modes.T @ self.basis
        signals = overlap @ self.signals @ overlap.T
        return Mixture(means, self.log_weights, np.eye(modes.shape[1]), signals)

    # The rest is for a `projected` mixture, whose basis is the identity.

    @cached_property
    def _normals(self) -> Gaussian:
        assert self.signals is not None
        return Gaussian(self.means, np.eye(self.means.shape[1]) + self.signals)

    @cached_property
    def _coefficients(self) -> Array:
        """Each member's ln density as a polynomial in y, in the order of `_terms`."""
        if self.signals is None:
            return np.column_stack([-np.vecdot(self.means, self.means) / 2, self.means])
        precision = self._normals.whitener.mT @ self._normals.whitener
        linear = np.matvec(precision, self.means)
        constant = -np.vecdot(linear, self.means) / 2 - self._normals.log_volume
        i, j = np.triu_indices(self.means.shape[1])
        quadratic = (np.eye(len(linear.T)) - precision)[:, i, j] * np.where(i == j, 0.5, 1)
        return np.column_stack([constant, linear, quadratic])

    def _terms(self, points: Array) -> Array:
        i, j = np.triu_indices(0 if self.signals is None else points.shape[1])
        return np.column_stack([np.ones(len(points)), points, points[:, i] * points[:, j]])

    def _log_terms(self, points: Array) -> Array:
        """ln of weight times density, over that of a unit normal at zero: (points, members)."""
        terms = self._terms(points) @ self._coefficients.T
        terms += self.log_weights - self._log_total
        return terms

    @cached_property
    def _log_total(self) -> float:
        return float(logsumexp(self.log_weights))

    def log_density(self, points: Array) -> Array:
        """ln of its density over that of a unit normal at zero."""
        parts = []
        for chunk in np.array_split(points, len(points) * len(self.means) // _CHUNK + 1):
            terms = self._log_terms(chunk)
            top = terms.max(axis=1, keepdims=True, initial=-np.inf)
            terms -= top
            parts.append(top[:, 0] + np.log(np.exp(terms, dtype=np.float32).sum(axis=1)))
        return np.concatenate(parts)

    def given(self, observed: Array) -> "Mixture":
        """The distribution of a second data set from the same truth as the `observed` one."""
        log_weights = self._log_terms(observed[None])[0]
        if self.signals is None:
            return Mixture(self.means, log_weights)
        gain = np.linalg.solve(self._normals.covariance, self.signals)  # (I + C)^-1 C
        means = self.means + np.matvec(gain, observed - self.means)
        return Mixture(means, log_weights, self.basis, (gain + gain.mT) / 2)

    def thinned(self, most: int, evenly: bool = False) -> "Mixture":
        """Some of its members, picked by their weights or `evenly`."""
        weights = np.ones(len(self.means)) if evenly else softmax(self.log_weights)
        rows, repeats = picked(weights, most)
        signals = None if self.signals is None else self.signals[rows]
        return Mixture(self.means[rows], np.log(repeats), self.basis, signals)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Mocks: (count, modes)."""
        rows = resample(softmax(self.log_weights), count, 1 - rng.random())
        noise = rng.standard_normal((count, self.means.shape[1]))
        if self.signals is not None:
            noise = np.matvec(self._normals.factor[rows], noise)
        return self.means[rows] + noise

    def variance_at(self, observed: Array) -> float:
        """The Monte Carlo variance of `log_density` there, which its finite sample causes."""
        if not np.ptp(self.means, axis=0).any():  # kernels alone, which are evenly spread
            return 0.0
        shares = softmax(self.given(observed).log_weights)
        return float(shares @ shares - 1 / len(shares))


def picked(weights: Array, count: int) -> tuple[Array, Array]:
    """The rows that resampling picks, and how often each.

    They are taken in order of weight. In the order of a Sobol sequence, every fourth point lies in
    the same quarter of a range, and an even stride would keep only that.
    """
    shuffled = np.random.default_rng(0).permutation(len(weights))  # for equal weights
    order = shuffled[np.argsort(weights[shuffled], kind="stable")]
    return np.unique(order[resample(weights[order], count)], return_counts=True)


class MockTest:
    """A `model` against a `null`, which also holds the `truths` (any, rows).

    `centre` is near the null's best fit. One test serves any data that lie about there.
    """

    def __init__(self, model: Mixture, null: Mixture, truths: Array, centre: Array) -> None:
        parts = [model.second_moment(centre), null.second_moment(centre), (truths - centre).T]
        self._centre, self._modes = centre, signal_modes(np.hstack(parts))
        self.model, self.null = (each.projected(centre, self._modes) for each in (model, null))
        self._truths = [Mixture.at(self.reduced(truth[None])) for truth in truths]

    def reduced(self, data: Array) -> Array:
        """The coordinates of whitened data in the few directions in which the models differ."""
        return (data - self._centre) @ self._modes

    def log_factor(self, reduced: Array) -> Array:
        """ln B, up to a constant, for a batch of `reduced` data."""
        return self.model.log_density(reduced) - self.null.log_density(reduced)

    def p_values(self, data: Array, seed: int, count: int = _MOCKS) -> list[PValue]:
        """The p-value under the null's posterior, and then under each further truth."""
        observed, rng = self.reduced(data), np.random.default_rng(seed)
        truths = [self.null.given(observed).thinned(_PROPOSED), *self._truths]
        starts = np.array([softmax(truth.log_weights) @ truth.means for truth in truths])
        # Signals beyond anything that the model expects are reached along these lines.
        steps = np.linspace(0.25, 1, 16)[:, None, None]
        lines = Mixture.at((starts + steps * (observed - starts)).reshape(-1, len(observed)))
        sources = [*truths, lines, self.model.thinned(_PROPOSED, evenly=True)]
        mocks = np.vstack([source.draw(count // len(sources), rng) for source in sources])
        log_factors = self.log_factor(np.vstack([observed, mocks]))
        densities = np.array([source.log_density(mocks) for source in sources])
        log_weights = densities[: len(truths)] - logsumexp(densities, axis=0, b=1 / len(sources))
        blur = math.sqrt(max(self.model.variance_at(observed) + self.null.variance_at(observed), 0))
        return [_p_value(each, log_factors[1:] - log_factors[0], blur) for each in log_weights]


def _p_value(log_weights: Array, excess: Array, blur: float) -> PValue:
    """The chance that ln B exceeds the data's, from the mocks' `excess`, whose error is `blur`.

    Where ln B varies by no more than that, as between two spellings of one theory, it is 1.
    """
    if softmax(log_weights) @ excess**2 < max(2 * blur, _SAME) ** 2:
        return PValue(0.0, 0.0, len(excess))
    (log_p, error), (lower, _) = (_log_share(log_weights, excess >= x) for x in (0, -blur))
    return PValue(log_p, math.hypot(error, lower - log_p), len(excess))


def _log_share(log_weights: Array, is_beyond: Array) -> tuple[float, float]:
    """ln of the weighted share of these mocks, and its error. A large one is 1 less the rest."""
    if is_beyond.all():
        return 0.0, 0.0
    if not is_beyond.any():
        raise AccuracyError("no mock comes near these data; check them for a wrong row")
    log_p, error = log_mean(np.where(is_beyond, log_weights, -np.inf))
    if log_p < math.log(0.5):
        return log_p, error
    log_rest, error = log_mean(np.where(is_beyond, -np.inf, log_weights))
    rest = min(math.exp(log_rest), 0.5)
    return math.log1p(-rest), error * rest / (1 - rest)
