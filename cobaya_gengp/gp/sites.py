"""Where a curve is looked at, and how a stationary kernel becomes a matrix between two places."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.lags import LagQuadrature, Lags

# The derivative of a given order of a stationary kernel, at the lags.
Profile = Callable[[Lags, int], Array]


@dataclass(frozen=True, eq=False)
class Sites:
    """The curve at `points`, followed by its averages over the cells between `edges`."""

    points: Array
    edges: Array | None = None

    @cached_property
    def positions(self) -> Array:
        if self.edges is None:
            return self.points
        return np.concatenate([self.points, (self.edges[1:] + self.edges[:-1]) / 2])

    @cached_property
    def reach(self) -> Array:
        half = np.empty(0) if self.edges is None else np.diff(self.edges) / 2
        return np.append(np.zeros(len(self.points)), half)

    def __len__(self) -> int:
        return len(self.positions)

    def of(self, function: Callable[[Array], Array]) -> Array:
        """A smooth function at the sites, (..., sites). Two-point Gauss averages each cell."""
        if self.edges is None:
            return function(self.points)
        centres, offset = self.positions[len(self.points) :], np.diff(self.edges) / (2 * np.sqrt(3))
        sampled = function(np.concatenate([self.points, centres - offset, centres + offset]))
        result = sampled[..., : len(self)]
        result[..., len(self.points) :] += sampled[..., len(self) :]
        result[..., len(self.points) :] /= 2
        return result


class Pairs(Protocol):
    """Two sets of sites, at positions that broadcast against each other."""

    left: Array
    right: Array
    reach: tuple[Any, Any]  # for each side, half the widths of its cells
    kept: dict[Any, Array]  # matrices that no hyperparameter changes

    def stationary(self, profile: Profile, orders: tuple[int, int]) -> Array:
        """The covariance of the derivatives of these orders, in a new array."""


def pair(first: Sites, second: Sites) -> Pairs:
    if first.edges is None and second.edges is None:
        return PointPairs(first.points, second.points)
    return CellPairs(first, second)


class PointPairs:
    """Every point of one set with every point of another; each distinct lag is evaluated once."""

    def __init__(self, first: Array, second: Array) -> None:
        self.left, self.right = first[:, None], second[None, :]
        self.reach: tuple[Any, Any] = 0.0, 0.0
        self.kept: dict[Any, Array] = {}
        if first is second:  # one triangle halves the time and memory of the sort
            upper = ~np.tri(len(first), k=-1, dtype=bool)
            r, index = np.unique(np.abs(self.left - self.right)[upper], return_inverse=True)
            self._index = np.empty(upper.shape, dtype=np.intp)
            self._index[upper] = self._index.T[upper] = index
        else:
            r, self._index = np.unique(np.abs(self.left - self.right), return_inverse=True)
        self.lags = Lags(r)

    def stationary(self, profile: Profile, orders: tuple[int, int]) -> Array:
        total = orders[0] + orders[1]
        return self.spread(profile(self.lags, total), orders)

    def spread(self, at_lags: Array, orders: tuple[int, int]) -> Array:
        """Spread values at the distinct lags to (..., first, second), with derivatives' signs."""
        matrix = at_lags.take(self._index, -1, None, "clip")
        if (orders[0] + orders[1]) % 2:
            matrix *= np.sign(self.left - self.right)
        if orders[1] % 2:
            matrix *= -1
        return matrix


class SamePoints:
    """Each point with itself, as a column: the variances."""

    def __init__(self, points: Array) -> None:
        self.left = self.right = points[:, None]
        self.reach: tuple[Any, Any] = 0.0, 0.0
        self.kept: dict[Any, Array] = {}
        self._zero = Lags(np.zeros(1))

    def stationary(self, profile: Profile, orders: tuple[int, int]) -> Array:
        at_zero = (-1) ** orders[1] * profile(self._zero, orders[0] + orders[1])
        return at_zero[..., None] * np.ones_like(self.left)


class CellPairs:
    """Sites with cells. The kernel is integrated over each cell, however short or rough it is.

    A cell's average is a difference of the curve's antiderivative, the "derivative" of order -1.
    So with k2 the second antiderivative of the kernel, the cells [a, b] and [c, d] have

        covariance = [k2(b - c) - k2(a - c) - k2(b - d) + k2(a - d)] / ((b - a) (d - c))

    Sites that have cells can only be asked for order 0.
    """

    def __init__(self, first: Sites, second: Sites) -> None:
        self.left, self.right = first.positions[:, None], second.positions[None, :]
        self.reach: tuple[Any, Any] = first.reach[:, None], second.reach[None, :]
        self.kept: dict[Any, Array] = {}
        rows, columns = _parts(first), _parts(second)
        self._symmetric = first is second
        self._blocks = [
            [(PointPairs(x, y), x_is_edges, y_is_edges) for y, y_is_edges in columns]
            for x, x_is_edges in rows
        ]
        self._quadrature = LagQuadrature(np.ptp(np.concatenate([x for x, _ in rows + columns])))
        self._known_weights: dict[tuple[PointPairs, int], Any] = {}

    def _weights(self, pairs: PointPairs, times: int) -> Any:
        if (pairs, times) not in self._known_weights:
            self._known_weights[pairs, times] = self._quadrature.weights(pairs.lags.r, times)
        return self._known_weights[pairs, times]

    def stationary(self, profile: Profile, orders: tuple[int, int]) -> Array:
        at_zero = terms = None
        if orders == (0, 0):
            at_nodes = profile(self._quadrature.nodes, 0)
            at_zero, terms = at_nodes[..., :1, None], self._quadrature.terms(at_nodes)

        def block(pairs: PointPairs, left_is_edges: bool, right_is_edges: bool) -> Array:
            lowered = (orders[0] - left_is_edges, orders[1] - right_is_edges)
            times = -sum(lowered)
            if times <= 0:
                matrix = pairs.stationary(profile, lowered)
            else:
                assert terms is not None
                matrix = pairs.spread((self._weights(pairs, times) @ terms.T).T, lowered)
            if left_is_edges:
                matrix = (matrix[..., 1:, :] - matrix[..., :-1, :]) / np.diff(pairs.left, axis=0)
            if right_is_edges:
                matrix = (matrix[..., 1:] - matrix[..., :-1]) / np.diff(pairs.right)
            return matrix if times <= 0 else matrix + at_zero

        blocks: list[list[Array]] = []
        for i, row in enumerate(self._blocks):
            blocks.append(
                [
                    blocks[j][i].swapaxes(-1, -2) if self._symmetric and j < i else block(*entry)
                    for j, entry in enumerate(row)
                ]
            )
        return np.concatenate([np.concatenate(row, axis=-1) for row in blocks], axis=-2)


def _parts(sites: Sites) -> list[tuple[Array, bool]]:
    parts = [(sites.points, False)] if len(sites.points) else []
    return parts if sites.edges is None else [*parts, (sites.edges, True)]
