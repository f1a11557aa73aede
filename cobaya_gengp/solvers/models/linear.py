"""Data that measure the curve itself, so that it marginalises exactly."""

import copy
import math
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.conditioning import Conditioned
from cobaya_gengp.gp.sites import PointPairs, Sites
from cobaya_gengp.numerics.linalg import cholesky, cholesky_in_place, invert_lower, solve_lower
from cobaya_gengp.physics.observables import Observables
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models.base import (
    HOPELESS_ROUNDING,
    REJECTED,
    Evaluation,
    Model,
    all_rejected,
    batches,
    rows_of,
)

_CHEAP_SITES = 100  # beyond this an evaluation takes milliseconds, and we aim lower
_NODES = (48, 96, 192, 384)
_FEWEST_TO_PROJECT = 150


class LinearModel(Model):
    """GP regression: Algorithm 2.1 of Rasmussen & Williams (2006), equation 2.30.

        ln L = -y^T (K+C)^-1 y / 2 - ln|2 pi (K+C)| / 2,    y = H - mean

    This is the fast path of the chronometer likelihood, so it does without `LinearGaussian`.
    z = 0 is appended as a last point, with a made-up variance that keeps its pivot positive. One
    Cholesky factor then gives ln L from its leading block, and H(0) from its last row.
    """

    is_linear = True

    def __init__(self, spec: Specification) -> None:
        if not spec.datasets:
            raise InputError("a GP needs at least one data set")
        super().__init__(spec)
        z = np.concatenate([data.z for data in self.datasets])
        self.origin = self.curve.origin
        self.sites = Sites(np.append(z, self.origin))
        self._observed = np.append(np.concatenate([data.values for data in self.datasets]), 0.0)
        self._padding = float(min(data.errors.min() for data in self.datasets) ** 2)
        self._constant = -len(z) / 2 * math.log(2 * math.pi)
        self._farthest = int(np.abs(z).argmax()) * (len(z) + 2)  # its variance, in the flat matrix
        errors = np.concatenate([data.errors for data in self.datasets])
        self._hopeless = HOPELESS_ROUNDING * self.largest_variance + errors.max() ** 2

    @property
    def is_cheap(self) -> bool:  # type: ignore[override]
        return len(self.sites) < _CHEAP_SITES

    @property
    def tolerance(self) -> float:  # type: ignore[override]
        return 0.01 if not self.is_cheap else 0.005 if self.mean.expansion else 0.002

    @cached_property
    def observables(self) -> Observables:
        return Observables(self.curve, self.probes, cells=False)

    def node_counts(self) -> list[int]:
        """Scatter and short periods lie in what a projection discards."""
        size, distinct = len(self.sites), len(np.unique(self.sites.points[:-1]))
        if size <= _FEWEST_TO_PROJECT or self.kernel.scatter_names or self.kernel.is_periodic:
            return []
        return sorted({min(n, distinct) for n in _NODES if 2 * min(n, distinct) < size})

    @cached_property
    def _noise(self) -> Array:
        return block_diag(*(data.cov for data in self.datasets), self._padding)

    @cached_property
    def _pairs(self) -> PointPairs:
        return PointPairs(self.sites.points, self.sites.points)

    def with_values(self, measured: Array) -> Self:
        """The model of a mock: the same rows with other values. It shares the kernel's tables."""
        mock = copy.copy(self)
        parts = np.split(measured, np.cumsum([len(data) for data in self.datasets])[:-1])
        mock.datasets = tuple(map(Dataset.with_values, self.datasets, parts))
        mock.spec = self.spec.changed(datasets=mock.datasets)
        mock.probes = [probe_of(data) for data in mock.datasets]
        mock._observed = np.append(measured, 0.0)
        mock._noise, mock._pairs = self._noise, self._pairs
        return mock

    @cached_property
    def _is_measured(self) -> Array:
        return np.append(np.ones(len(self._observed) - 1), 0.0)

    def evaluate(self, values: Values) -> Evaluation:
        if self.mean.is_zero:
            residual = self._observed
        elif self.mean.is_physical(values, self.z_max):
            residual = self._residual(values)
        else:
            return REJECTED
        matrix = self._covariance(values)
        if matrix.item(self._farthest) > self._hopeless:
            return REJECTED
        factor = cholesky_in_place(matrix)
        if factor is None:
            factor = cholesky(self._covariance(values))
        white = solve_lower(factor, residual)
        last, pivot = white.item(-1), factor.item(-1, -1)
        white[-1] = 0.0
        # Sums as dot methods, and plain floats: at this size NumPy's dispatch outweighs the work.
        half_log_det = float(np.log(factor.diagonal()).dot(self._is_measured))
        log_like = self._constant - 0.5 * float(white.dot(white)) - half_log_det
        return log_like, -last * pivot, math.sqrt(max(pivot * pivot - self._padding, 0.0))

    def evaluate_batch(self, values: Values) -> Array:
        is_sound = self.is_sound(values)
        result, physical = all_rejected(len(is_sound)), np.flatnonzero(is_sound)
        for batch in batches(len(physical), len(self.sites) ** 2):
            part = rows_of(values, physical[batch])
            matrices = self._covariance(part)
            residuals = np.broadcast_to(self._residual(part), matrices.shape[:2])
            white, pivots = np.empty((2, *residuals.shape))
            for i, (matrix, residual) in enumerate(zip(matrices, residuals, strict=True)):
                factor = cholesky(matrix)
                white[i], pivots[i] = solve_lower(factor, residual), factor.diagonal()
            result[:, physical[batch]] = (
                self._constant - (0.5 * white**2 + np.log(pivots))[:, :-1].sum(axis=1),
                -white[:, -1] * pivots[:, -1],
                np.sqrt(np.maximum(pivots[:, -1] ** 2 - self._padding, 0)),
            )
        return result

    def condition(self, values: Values, known: Array | None = None) -> Conditioned:
        matrices = self._covariance(values)
        residual = self._residual(values) + np.zeros(matrices.shape[:2])
        for matrix in matrices:
            factor = cholesky(matrix)
            if known is not None:
                variance = factor[-1, -1] ** 2 - self._padding
                factor[-1, -1] = np.sqrt(max(variance, 1e-14 * matrix[-1, -1]))
            matrix[...] = invert_lower(factor)
        if known is None:
            matrices = matrices[:, :-1]
        else:
            residual[:, -1:] += known
        return Conditioned(values, self._from_sites(matrices), np.matvec(matrices, residual))

    def _covariance(self, values: Values) -> Array:
        matrix = self.kernel.matrix(self._pairs, values)
        if self.kernel.scatter_names:
            measured = np.arange(len(self.sites) - 1)
            matrix[..., measured, measured] += self.kernel.scatter(values)
        matrix += self._noise
        return matrix

    def _residual(self, values: Values) -> Array:
        return self._observed - self.mean.at(values, self.sites.points)

    def _from_sites(self, whitener: Array) -> Array:
        """The whitener of the observations, as a map from the curve at the sites."""
        return whitener
