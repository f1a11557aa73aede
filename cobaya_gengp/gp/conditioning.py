"""A zero-mean GP given linear observations: its mean and covariance anywhere, at any order.

With W the whitener of the observations, r their whitened values, and K_* the prior covariance of
the observed sites with the targets,

    gain = W K_*,    mean = gain^T r,    covariance = K_** - gain^T gain

That is Algorithm 2.1 of Rasmussen & Williams (2006). A derivative of the GP is a GP whose kernel
is differentiated (their section 9.4), so it is one more target.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.gp.sites import Pairs, SamePoints, Sites, pair
from cobaya_gengp.numerics.linalg import (
    cholesky,
    invert_lower,
    small_roots,
    solve_lower,
    square_root,
)


@dataclass(frozen=True)
class Conditioned:
    """The observations in whitened form, for each of a batch of hyperparameter `values`.

    `whitener` (batch, observations, sites) maps the curve at the sites to independent unit
    normals under the prior and the noise; `residual` (samples, observations) is their value.
    Each of the batch serves `counts` consecutive samples: by default one.
    """

    values: Values
    whitener: Array
    residual: Array
    counts: Array | None = None

    @classmethod
    def on_values(cls, values: Values, covariance: Array, known: Array, counts: Array) -> Self:
        """Given the curve itself at the sites, whose prior has this `covariance`."""
        whitener = invert_lower(cholesky(covariance))
        blank = cls(values, whitener, known, counts)
        return replace(blank, residual=blank.apply(known, whitener.swapaxes(1, 2)))

    def repeated(self, counts: Array) -> Self:
        return replace(self, residual=np.repeat(self.residual, counts, axis=0), counts=counts)

    @cached_property
    def owner(self) -> Array:
        return np.repeat(np.arange(len(self.whitener)), 1 if self.counts is None else self.counts)

    def spread(self, of_batch: Any) -> Any:
        """Repeat one row for each of the batch into one row for each sample."""
        return of_batch[self.owner] if np.ndim(of_batch) else of_batch

    def apply(self, vectors: Array, matrices: Array) -> Array:
        """Each sample's row of `vectors` times its owner's matrix."""
        if self.counts is None or len(vectors) == len(matrices):
            return (vectors[:, None] @ matrices)[:, 0]
        parts = np.split(vectors, np.cumsum(self.counts)[:-1])
        return np.concatenate([part @ matrix for part, matrix in zip(parts, matrices, strict=True)])


class Predictor:
    """Predicts blocks of (sites, derivative order) from observations at `observed`."""

    def __init__(self, kernel: Kernel, observed: Sites, blocks: Sequence[tuple[Sites, int]]):
        self._kernel, self._observed, self._blocks = kernel, observed, blocks
        self._pairs: dict[tuple[Sites, Sites], Pairs] = {}
        self._same = {sites: SamePoints(sites.positions) for sites, _ in blocks}

    def gain(self, given: Conditioned) -> Array:
        """The covariance of each whitened observation with each target."""
        return given.whitener @ self._cross(self._observed, given.values)

    def prior_variance(self, values: Values) -> Array:
        """The variance of the prior at each point of the blocks."""
        parts = [
            self._kernel.matrix(self._same[sites], values, (order, order))[..., 0]
            for sites, order in self._blocks
        ]
        return np.concatenate(parts, axis=-1)

    def mean(self, given: Conditioned) -> Array:
        """(samples, targets). With no gain to form, it is far cheaper than `pointwise`."""
        weights = given.apply(given.residual, given.whitener)
        return given.apply(weights, self._cross(self._observed, given.values))

    def pointwise(self, given: Conditioned) -> tuple[Array, Array]:
        """The mean and the standard deviation, each (samples, targets), for blocks of points."""
        gain = self.gain(given)
        variance = self.prior_variance(given.values) - np.einsum("sot,sot->st", gain, gain)
        return given.apply(given.residual, gain), given.spread(np.sqrt(np.maximum(variance, 0)))

    def joint(self, given: Conditioned) -> tuple[Array, Array, Array]:
        """The mean (samples, targets), then the batch's posterior and prior covariance."""
        gain, prior = self.gain(given), self._prior(given.values)
        return given.apply(given.residual, gain), prior - gain.swapaxes(1, 2) @ gain, prior

    def draw(
        self, given: Conditioned, normals: Array, whole: bool, frame: Sites | None, first: Array
    ) -> tuple[Any, list[Array]]:
        """The curve at `frame`, from the normals `first`; then each block, given that too.

        The blocks are orders at one set of points. Unless `whole`, the points are not correlated
        as they should be: they share one column of `normals` for each block.
        """
        values, residual, at_frame = given.values, given.residual, np.zeros(1)
        gain = self.gain(given) if self._blocks else np.empty((*given.whitener.shape[:2], 0))
        if frame is not None:
            frame_gain = given.whitener @ self._matrix(self._observed, frame, values)
            roots = self._frame_roots(frame, values, frame_gain)
            at_frame = given.apply(residual, frame_gain) + given.apply(first, roots.swapaxes(1, 2))
            if self._blocks:
                left = self._cross(frame, values) - frame_gain.swapaxes(1, 2) @ gain
                more = solve_lower(roots, left)
                gain, residual = np.concatenate([gain, more], 1), np.hstack([residual, first])
        if not self._blocks:
            return at_frame, []
        noise = self._whole_noise if whole else self._pointwise_noise
        at_targets = given.apply(residual, gain) + noise(given, gain, normals)
        return at_frame, np.split(at_targets, len(self._blocks), axis=1)

    def _frame_roots(self, frame: Sites, values: Values, gain: Array) -> Array:
        """Factors of the posterior, with just enough added to outweigh the error of its terms."""
        pairs = self._pair(frame, frame)
        covariance = self._kernel.own_matrix(pairs, values)
        of_cells = 4e-9 * np.ptp(covariance, axis=(1, 2))[:, None]
        if self._kernel.trend:
            covariance += (trend := self._kernel.trend.matrix(pairs, (0, 0)))
            of_cells = of_cells + 1e-9 * trend.diagonal()[len(frame.points) :]
        diagonal, points = np.einsum("sii->si", covariance), len(frame.points)
        added = 1e-14 * diagonal + 1e-300
        added[:, points:] = 100 * added[:, points:] + of_cells
        covariance -= gain.swapaxes(1, 2) @ gain
        diagonal[...] = np.maximum(diagonal, 0) + added
        return cholesky(covariance)

    def _whole_noise(self, given: Conditioned, gain: Array, normals: Array) -> Array:
        """Draws of the posterior less its mean, correlated across all the targets."""
        prior = self._prior(given.values)
        # Always as many normals, so that rounding in one rank cannot shift later draws.
        roots = np.zeros_like(prior)
        for root, of_sample, part in zip(roots, prior, gain, strict=True):
            factor = square_root(of_sample - part.T @ part, of_sample.diagonal())
            root[: factor.shape[1]] = factor.T
        return given.apply(normals, roots)

    def _pointwise_noise(self, given: Conditioned, gain: Array, normals: Array) -> Array:
        """The same, correlated only between the derivatives at one point."""
        count, same = len(self._blocks), self._same[self._blocks[0][0]]
        gains = np.split(gain, count, axis=2)
        covariance = np.zeros((count, count, len(gain), gains[0].shape[2]))
        for j, i in combinations_with_replacement(range(count), 2):
            orders = self._blocks[i][1], self._blocks[j][1]
            covariance[i, j] = self._kernel.matrix(same, given.values, orders)[..., 0]
            covariance[i, j] -= np.einsum("sot,sot->st", gains[i], gains[j])
        roots = small_roots(covariance).transpose(2, 1, 0, 3).reshape(len(gain), count, -1)
        return given.apply(normals, roots)

    def _prior(self, values: Values) -> Array:
        rows: list[list[Array]] = []
        for i, (first, first_order) in enumerate(self._blocks):
            rows.append([rows[j][i].swapaxes(1, 2) for j in range(i)])
            for second, second_order in self._blocks[i:]:
                rows[i].append(self._matrix(first, second, values, (first_order, second_order)))
        return np.block(rows)

    def _cross(self, first: Sites, values: Values) -> Array:
        parts = [self._matrix(first, sites, values, (0, order)) for sites, order in self._blocks]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def _matrix(self, a: Sites, b: Sites, values: Values, orders: Any = (0, 0)) -> Array:
        return self._kernel.matrix(self._pair(a, b), values, orders)

    def _pair(self, a: Sites, b: Sites) -> Pairs:
        if (a, b) not in self._pairs:
            self._pairs[a, b] = pair(a, b)
        return self._pairs[a, b]
