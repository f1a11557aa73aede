"""Curves of a prior that is not Gaussian, sifted by linear data.

The data may be far from linear in a GP g, and yet nearly linear in a function u(g) of it, as
quintessence is in u = 1 + w. With the other unknowns r, whose prior is N(m, K), they then read

    y = J_u u + J_r r + unit noise

and r integrates out: y ~ N(J_u u + J_r m, I + J_r K J_r^T). What remains is a quadratic form in u,
which weighs a curve of the prior in under a microsecond. The mean weight is the evidence.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import logsumexp, ndtri, softmax

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.linalg import cholesky, solve_lower
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData, LinearGaussian
from cobaya_gengp.physics.curves.base import Curve
from cobaya_gengp.solvers.models.base import rows_of
from cobaya_gengp.solvers.models.unknowns import Linearised, UnknownsPrior


class Sieve:
    """A batch of priors of the unknowns [g | r], and `data` that are linear in [u | r].

    The Jacobian is the same for the whole batch, and the observed values may differ.
    """

    def __init__(self, curve: Curve, prior: UnknownsPrior, data: LinearData) -> None:
        self.curve, self.values, self.size = curve, prior.values, curve.cells.count
        own, others = slice(self.size), slice(self.size, None)
        count = len(prior.covariance)
        self.factors = cholesky(prior.covariance[:, own, own])
        mean = np.broadcast_to(prior.mean, prior.covariance.shape[:-1])
        of_others = Gaussian(mean[:, others], prior.covariance[:, others, others])
        self.others = LinearGaussian(of_others, LinearData(data.observed, data.jacobian[:, others]))
        self.by_curve = data.jacobian[:, own]
        slopes = np.broadcast_to(self.by_curve, (count, *self.by_curve.shape))
        self._slopes = solve_lower(self.others.factor, slopes)
        self._log_volumes = self.others.predictive.log_volume

    @classmethod
    def of_one(cls, curve: Curve, problem: Linearised) -> "Sieve":
        """The sieve of one prior and its data, as a batch of one."""
        prior = problem.prior
        values = {name: np.full((1, 1), value) for name, value in prior.values.items()}
        batch = UnknownsPrior(prior.mean[None], prior.covariance[None], values, prior.unresolved)
        return cls(curve, batch, LinearData(problem.observed[None], problem.jacobian))

    def __len__(self) -> int:
        return len(self.factors)

    def log_likelihood(self, member: int, transformed: Array) -> Array:
        """ln L of each u, with r integrated out. It leaves out the data's constant."""
        slopes, white = self._slopes[member], self.others.white[member]
        residual = transformed @ slopes.T.astype(transformed.dtype)
        residual -= white.astype(transformed.dtype)
        chi2 = np.einsum("ij,ij->i", residual, residual)
        return -0.5 * chi2.astype(float) - self._log_volumes[member]

    def sifted(self, normals: Array) -> Iterator[tuple[Array, Array]]:
        """u and ln L for each member in turn, from unit `normals` and in their precision."""
        for member, factor in enumerate(self.factors):
            process = normals @ factor.T.astype(normals.dtype)
            transformed = self.curve.transformed(rows_of(self.values, member), process)
            yield transformed, self.log_likelihood(member, transformed)

    def averages(self, normals: Array) -> tuple[Array, Array]:
        """ln of the evidence, and the posterior mean of u, for each member."""
        log_likes, means = [], []
        for transformed, log_like in self.sifted(normals):
            log_likes.append(log_like)
            means.append(weights_of(log_like).astype(transformed.dtype) @ transformed)
        return logsumexp(log_likes, axis=1) - np.log(len(normals)), np.array(means, dtype=float)


def holding(prior: UnknownsPrior, curves: Array) -> UnknownsPrior:
    """The same prior, but with the curve of each member known to be one of `curves`."""
    size, covariance = curves.shape[-1], prior.covariance.copy()
    mean = prior.mean + np.zeros(covariance.shape[:-1])
    mean[..., :size], covariance[..., :size, :size] = curves, 0.0
    return replace(prior, mean=mean, covariance=covariance)


def weights_of(log_like: Array) -> Array:
    """Normalised weights. None is so small as to be subnormal, which would be slow."""
    return softmax(np.maximum(log_like - log_like.max(), -50))


def frozen_normals(key: list[int], shape: tuple[int, ...]) -> Array:
    """Unit normals for stored chains. NumPy promises the same raw bits, but not normals."""
    whole = np.random.PCG64(key).random_raw(shape) >> np.uint64(12)
    return ndtri((whole + 0.5) / 2**52)


@cache
def fixed_normals(count: int, size: int) -> Array:
    """The same `count` sets of normals at every call, which make an evidence a smooth function."""
    normals = frozen_normals([count, size], (count, size)).astype(np.float32)
    normals.flags.writeable = False
    return normals
