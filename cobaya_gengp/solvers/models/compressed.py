"""A stand-in for a LinearModel with very many points, whose cost does not grow with them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.gp.interpolation import compress, interpolation_matrix
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.numerics.linalg import solve_lower
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.linear import LinearModel

_MOST_CONDITION = 1e4


def project(datasets: Sequence[Dataset], nodes: int) -> tuple[Array, Array, Array, float]:
    """A grid of at most `nodes` points, then `compress` of the data as a curve through them."""
    grid = z = np.unique(np.concatenate([data.z for data in datasets]))
    if len(z) > nodes:  # Half of the nodes follow the data's density, and half cover the gaps.
        rank = np.linspace(0, 0.5, len(z)) + 0.5 * (z - z[0]) / np.ptp(z)
        grid = np.interp(np.linspace(0, 1, nodes), rank, z)
    parts = []
    for data in datasets:
        design = interpolation_matrix(grid, data.z, min(len(grid), 4))
        parts.append(solve_lower(data.factor, np.column_stack([design, data.values])))
    whitened = np.concatenate(parts)
    return grid, *compress(whitened[:, :-1], whitened[:, -1])


class CompressedModel(LinearModel):
    """The curve at the data is interpolated from `nodes` points: H(z_i) = A H(nodes).

    An SVD of the whitened A reduces the data to at most that many numbers. That is exact for
    curves that are smooth between the nodes and wrong for others, so whoever uses it must compare
    it with the exact model on the posterior.
    """

    def __init__(self, exact: Model, nodes: int) -> None:
        super().__init__(exact.spec)
        grid, operator, reduced, leftover = project(self.datasets, nodes)
        self.sites = Sites(np.append(grid, self.origin))
        self._farthest, self._hopeless = 0, np.inf  # its matrix is not in the units of the curve
        self._operator = block_diag(operator, 1.0)
        self._observed = np.append(reduced, 0.0)
        self._noise = np.diag(np.append(np.ones(len(reduced)), self._padding))
        self._constant = sum(data.log_normalisation for data in self.datasets) - leftover / 2
        self._is_direct = len(reduced) == len(grid) and np.linalg.cond(operator) < _MOST_CONDITION
        if self._is_direct:  # the data then amount to one measurement at each node
            inverse = np.linalg.inv(self._operator)
            self._observed, self._noise = (
                inverse @ self._observed,
                inverse @ self._noise @ inverse.T,
            )
            self._constant -= np.linalg.slogdet(operator)[1]
            self._operator = np.eye(len(self.sites))

    def _covariance(self, values: Values) -> Array:
        at_sites = self.kernel.matrix(self._pairs, values)
        if self._is_direct:
            return np.add(at_sites, self._noise, out=at_sites)
        return self._operator @ at_sites @ self._operator.T + self._noise

    def _residual(self, values: Values) -> Any:
        return self._observed - self.mean.at(values, self.sites.points) @ self._operator.T

    def _from_sites(self, whitener: Array) -> Array:
        return whitener if self._is_direct else whitener @ self._operator
