"""The linear-Gaussian problem, which fits, tensions, significances and calibrations all solve.

    unknowns   u ~ N(m, K)            the prior
    data       y = J u + noise        noise ~ N(0, N); N = I for whitened data

With S = J K J^T + N = L L^T and the whitened residual r = L^-1 (y - J m),

    evidence      ln Z = -r^T r / 2 - ln |L|
    conditional   u | y ~ N(m + K J^T L^-T r,  K - K J^T S^-1 J K)

That is Algorithm 2.1 of Rasmussen & Williams (2006), with J between the GP and the data. Every
array may have a leading axis, for a batch of problems. Densities leave out (2 pi)^(-n/2), which
belongs to the normalisation of each data set.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.linalg import cholesky, invert_lower, solve_lower

_FEW, _WELL_CONDITIONED = 24, 1e8  # dimensions, and a variance at which an inverse keeps its digits


@dataclass(frozen=True)
class Gaussian:
    """N(mean, covariance), with the shapes ([batch,] n) and ([batch,] n, n)."""

    mean: Array
    covariance: Array

    @cached_property
    def factor(self) -> Array:
        """The lower Cholesky factor L of the covariance."""
        return cholesky(self.covariance)

    @cached_property
    def whitener(self) -> Array:
        """L^-1."""
        return invert_lower(self.factor)

    @property
    def log_volume(self) -> Any:
        """ln |L|."""
        return np.log(np.diagonal(self.factor, axis1=-2, axis2=-1)).sum(axis=-1)

    def whitened(self, point: Array) -> Array:
        """L^-1 (point - mean): independent unit normals, if `point` is a draw."""
        offset, shape = point - self.mean, self.covariance.shape[:-1]
        return solve_lower(
            self.factor, offset if offset.shape == shape else offset + np.zeros(shape)
        )

    def log_density(self, point: Array) -> Any:
        """ln of the density of one point, under each member of the batch."""
        white = self.whitened(point)
        return -0.5 * np.vecdot(white, white) - self.log_volume

    def log_densities(self, points: Array) -> Array:
        """ln of the density of many `points` (count, n) under each member: (batch, count)."""
        count, size = points.shape
        if size <= _FEW and not self.mean.any() and self.covariance.max() < _WELL_CONDITIONED:
            # The members share the products x_i x_j, so all their chi2 are one matrix product.
            i, j = np.triu_indices(size)
            forms = (self.whitener.mT @ self.whitener)[:, i, j] * np.where(i == j, -0.5, -1)
            return forms @ (points[:, i] * points[:, j]).T - self.log_volume[:, None]
        white = (self.whitener.reshape(-1, size) @ points.T).reshape(-1, size, count)
        white -= np.matvec(self.whitener, self.mean)[..., None]
        return -0.5 * np.einsum("bnc,bnc->bc", white, white) - self.log_volume[:, None]

    def deviations(self, count: int, rng: np.random.Generator) -> Array:
        """Draws less the mean: ([batch,] count, n)."""
        *batch, size, _ = self.covariance.shape
        return rng.standard_normal((*batch, count, size)) @ self.factor.mT

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """([batch,] count, n)."""
        return self.mean[..., None, :] + self.deviations(count, rng)


class LinearData(NamedTuple):
    """y ([batch,] data) and J ([batch,] data, unknowns). No `noise` means N = I."""

    observed: Array
    jacobian: Array
    noise: Array | None = None


PriorT = TypeVar("PriorT", bound=Gaussian)


class LinearGaussian(Generic[PriorT]):
    """A Gaussian `prior` of some unknowns, given linear data. The module has the equations."""

    def __init__(self, prior: PriorT, data: LinearData) -> None:
        self.prior, self.data = prior, data
        self.observed, self.jacobian = data.observed, data.jacobian
        self.cross = self.jacobian @ prior.covariance  # J K: of the data with the unknowns
        covariance = self.cross @ self.jacobian.mT
        if data.noise is None:
            np.einsum("...ii->...i", covariance)[...] += 1
        else:
            covariance += data.noise
        # N(J m, S): the distribution of the data before they are seen. Its draws are mocks.
        self.predictive = Gaussian(np.matvec(self.jacobian, prior.mean), covariance)

    @property
    def factor(self) -> Array:
        """L."""
        return self.predictive.factor

    @cached_property
    def white(self) -> Array:
        """r."""
        return self.predictive.whitened(self.observed)

    @property
    def log_evidence(self) -> Any:
        """ln of the prior's average of exp(`log_likelihood`)."""
        return -0.5 * np.vecdot(self.white, self.white) - self.predictive.log_volume

    @cached_property
    def gain(self) -> Array:
        """L^-1 J K: the covariance of r with the unknowns, ([batch,] data, unknowns)."""
        return solve_lower(self.factor, self.cross)

    @cached_property
    def mean(self) -> Array:
        """The mean of the unknowns, given the data."""
        weights = solve_lower(self.factor, self.white, transposed=True)
        return self.prior.mean + np.vecmat(weights, self.cross)

    @property
    def covariance(self) -> Array:
        """The mean of the unknowns, given the data."""
        return self.prior.covariance - self.gain.mT @ self.gain

    def solve(self, columns: Array) -> Array:
        """S^-1 times `columns` ([batch,] data[, any])."""
        return solve_lower(self.factor, solve_lower(self.factor, columns), transposed=True)

    def log_likelihood(self, unknowns: Array) -> Any:
        """-chi2/2 of whitened data, for one vector or for (batch, draws, unknowns)."""
        observed = self.observed if unknowns.ndim == 1 else self.observed[:, None]
        residual = observed - unknowns @ self.jacobian.mT
        return -0.5 * np.vecdot(residual, residual)

    def tempered(self, beta: float) -> "LinearGaussian[PriorT]":
        """Return the same problem with its likelihood raised to the power `beta`."""
        data = LinearData(self.observed * beta**0.5, self.jacobian * beta**0.5, self.data.noise)
        return self if beta == 1 else LinearGaussian(self.prior, data)

    def mocks(self, unknowns: Array, rng: np.random.Generator) -> Array:
        """J u + noise, for `unknowns` ([batch,] count, unknowns)."""
        exact = unknowns @ self.jacobian.mT
        noise = rng.standard_normal(exact.shape)
        return exact + (noise if self.data.noise is None else noise @ cholesky(self.data.noise).T)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Draws of the unknowns given the data, for a batch: (batch, count, unknowns).

        By Matheron's rule: take a draw u' of the prior and its mock y', and return
        u' + K J^T S^-1 (y - y'). The posterior's covariance, which may be singular, is not needed.
        """
        deviations = self.prior.deviations(count, rng)
        pull = self.solve(self.mocks(deviations, rng).mT)
        return self.mean[:, None] + deviations - pull.mT @ self.cross
