"""The proposal of importance sampling: a mixture of logistic blobs, fitted to weighted points.

It is refitted as points come in, as in population Monte Carlo (Cappe et al. 2008,
arXiv:0710.4242). Points have the shape (count, dimension), where the prior is a unit normal.
"""

from dataclasses import astuple, dataclass

import numpy as np
from scipy.special import logit, ndtr

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import effective_size, resample

# A logistic variable of this scale is a little wider than a unit normal. Its exponential tails
# outlast the normal prior's, so importance weights stay bounded.
_SCALE = 0.6


@dataclass
class Proposal:
    """x = centre + factor @ t, for independent logistic t; one row of each field for each blob.

    `counts` is the number of points that each blob gives to one round: powers of two.
    """

    centres: Array
    factors: Array
    counts: Array

    @classmethod
    def around_prior(cls, dimension: int, count: int) -> "Proposal":
        """One blob on the unit normal."""
        return cls(np.zeros((1, dimension)), np.eye(dimension)[None], np.array([count]))

    def joined(self, other: "Proposal") -> "Proposal":
        """The mixture of the blobs of both."""
        return Proposal(*map(np.concatenate, zip(astuple(self), astuple(other), strict=True)))

    def log_density(self, points: Array) -> Array:
        size = np.abs(_whitened(points, self.centres, self.factors * _SCALE))
        shape = -size.sum(axis=1) - 2 * np.log((1 + np.exp(-size)).prod(axis=1))
        level = np.log(self.counts / self.counts.sum()) - _log_volume(self.factors * _SCALE)
        return _log_sum(shape + level[:, None])


class Stream:
    """Scrambled Sobol points from a proposal. Each call continues the same sequences."""

    def __init__(self, proposal: Proposal, rng: np.random.Generator) -> None:
        from scipy.stats import qmc

        self._proposal = proposal
        self._engines = [qmc.Sobol(len(centre), rng=rng) for centre in proposal.centres]

    def take(self, rounds: int) -> Array:
        p = self._proposal
        return np.concatenate(
            [
                centre + _SCALE * logit(engine.random(count * rounds) + 2.0**-31) @ factor.T
                for engine, centre, factor, count in zip(
                    self._engines, p.centres, p.factors, p.counts, strict=True
                )
            ]
        )


@dataclass(frozen=True)
class Pool:
    """Points from several proposals q_k, weighted as if all were drawn from their mixture.

        weight = L(x)^beta p(x) / sum over k of n_k q_k(x)

    That is the balance heuristic of adaptive multiple importance sampling (Cornuet et al. 2012,
    arXiv:0907.1254). `log_density` is ln of that sum, and `sources` are the pairs (q_k, n_k).
    """

    points: Array
    log_density: Array
    sources: tuple[tuple[Proposal, int], ...] = ()

    @classmethod
    def empty(cls, dimension: int) -> "Pool":
        return cls(np.empty((0, dimension)), np.empty(0))

    def extended(self, proposal: Proposal, points: Array) -> "Pool":
        sources = (*self.sources, (proposal, len(points)))
        added = proposal.log_density(self.points) + np.log(len(points))
        newer = np.logaddexp.reduce([p.log_density(points) + np.log(n) for p, n in sources])
        log_density = np.concatenate([np.logaddexp(self.log_density, added), newer])
        return Pool(np.concatenate([self.points, points]), log_density, sources)

    def weights(self, log_like: Array, beta: Array | float = 1.0) -> Array:
        """Normalised weights for each row of `log_like` (posteriors, points) raised to `beta`."""
        result = beta * log_like + (log_normal(self.points) - self.log_density)
        result -= result.max(axis=-1, keepdims=True)
        np.exp(np.maximum(result, -300, out=result), out=result)  # subnormal numbers are slow
        return result / result.sum(axis=-1, keepdims=True)

    def tempered(self, log_like: Array, wanted: float) -> tuple[Array, Array]:
        """`weights`, flattened until each row has `wanted` effective points; and each beta."""
        weights, beta = self.weights(log_like), np.ones((len(log_like), 1))
        sharp = np.flatnonzero(effective_size(weights) < wanted)
        while len(sharp) and beta.min() > 1e-30:
            beta[sharp] *= 0.7
            weights[sharp] = self.weights(log_like[sharp], beta[sharp])
            sharp = sharp[effective_size(weights[sharp]) < wanted]
        return weights, beta[:, 0]


def sobol_points(dimension: int, count: int, seed: int) -> Array:
    """Scrambled, and moved off the faces of the unit cube."""
    from scipy.stats import qmc

    return qmc.Sobol(dimension, rng=seed).random(count) + 2.0**-31


def log_normal(points: Array) -> Array:
    return -0.5 * (points**2).sum(axis=1) - points.shape[1] / 2 * np.log(2 * np.pi)


def to_unit(normals: Array) -> Array:
    """Map unit normals to the inside of the unit cube."""
    return np.clip(ndtr(normals), 1e-12, 1 - 1e-12)


def fit_proposal(points: Array, weights: Array, size: int, rng: np.random.Generator) -> Proposal:
    """Expectation-maximisation of a Gaussian mixture (Bishop 2006, PRML, section 9.2.2).

    One broad blob is added, as a defence against missed tails. A round has about `size` points.
    """
    dimension = points.shape[1]
    support = effective_size(weights)
    blobs = int(np.clip(support / (15 * dimension), 1, 4 * dimension))
    chosen, repeats = np.unique(resample(weights, 2000), return_counts=True)
    points, weights = points[chosen], repeats / repeats.sum()
    centre = weights @ points
    overall = (points - centre).T * weights @ (points - centre) + 1e-14 * np.eye(dimension)
    centres = points[rng.choice(len(points), blobs, replace=False, p=weights)]
    factors = np.tile(np.linalg.cholesky(overall) / 2, (blobs, 1, 1))
    shares = np.full(blobs, 1 / blobs)
    for _ in range(25):
        score = -0.5 * (_whitened(points, centres, factors) ** 2).sum(axis=1)
        score += (np.log(shares) - _log_volume(factors))[:, None]
        member = np.exp(score - _log_sum(score)) * weights + 1e-300
        shares = member.sum(axis=1)
        centres = member @ points / shares[:, None]
        offsets = points - centres[:, None]
        spread = (offsets * member[..., None]).swapaxes(1, 2) @ offsets
        # Half a point's worth of the overall spread stops a blob from collapsing on one point.
        factors = np.linalg.cholesky(
            (spread + overall / (2 * support)) / (shares + 1 / (2 * support))[:, None, None]
        )
    return Proposal(
        np.vstack([centres, centre]),
        np.concatenate([factors, 1.5 * np.linalg.cholesky(overall)[None]]),
        2 ** np.round(np.log2(np.maximum(np.append(shares, 0.12) * size, 8))).astype(int),
    )


def _whitened(points: Array, centres: Array, factors: Array) -> Array:
    return np.linalg.inv(factors) @ (points.T - centres[..., None])


def _log_volume(factors: Array) -> Array:
    return np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)


def _log_sum(terms: Array) -> Array:
    top = terms.max(axis=0)
    return top + np.log(np.exp(terms - top).sum(axis=0))
