"""A batch of functions of redshift as piecewise Chebyshev series in N = ln(1+z), to integrate them.

All the functions are sampled on the same few panels. Where those resolve a function, its integrals
are one matrix product (Clenshaw & Curtis 1960). Where the last coefficients show that they do not,
as at a step, that function's panel is split until they do (Pachon, Platte & Trefethen 2010).
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from cobaya_gengp.arrays import Array

# The members `rows` of a batch at z, as (rows, n). With rows a slice, z is (n,); else (rows, n).
Function = Callable[[Any, Array], Array]
ALL = slice(None)

EDGES = (0.0, 0.35, 0.75, 1.25, 2.0, 3.0, 4.0, 7.1, 10.5)  # in N; past them everything is NaN
TOLERANCE = 1e-8  # of one panel's integral, at z = 0

_DEGREE = 10
# Lobatto's points, moved just inside: no step can hide near an edge, and one at an edge is unseen.
_NODES = -np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE) * (1 - 1e-6)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE)).T
_TO_TAIL = _TO_SERIES[:, -2:].copy()
_SPLIT = 4
_NARROWEST = 1e-10  # a function that is still not resolved has a pole, and is NaN from there on
_NARROWEST_AT_NAN = 1e-4
_MOST_PANELS = 512  # of one function at one depth
_KEY_SCALE = 2**38  # N as an integer; all of EDGES lie below 16


@dataclass(frozen=True)
class Pieces:
    """Chebyshev series (degree, pieces), sorted by the member that owns them and then by start."""

    owner: Array
    start: Array
    width: Array
    series: Array

    @classmethod
    def joined(cls, parts: Iterable["Pieces"]) -> "Pieces":
        columns = zip(*((p.owner, p.start, p.width, p.series) for p in parts), strict=True)
        owner, start, width, series = (np.concatenate(column, axis=-1) for column in columns)
        order = np.argsort(_keys(owner, start), kind="stable")
        return cls(owner[order], start[order], width[order], series[:, order])

    def at(self, members: Array, z: Array) -> Array:
        """The values of these members at z, which is (n,) or (members, n)."""
        log = np.log1p(z)
        log = np.where((log >= 0) & (log <= EDGES[-1]), log, np.nan)
        wanted = _keys(members[:, None], np.nan_to_num(log))
        piece = np.searchsorted(self._sorted_keys, wanted, side="right") - 1
        x = 2 * (log - self.start[piece]) / self.width[piece] - 1
        twice, last, before = 2 * x, self.series[-1][piece], 0.0
        for terms in self.series[-2:0:-1]:  # Clenshaw's recurrence
            last, before = terms[piece] + twice * last - before, last
        return self.series[0][piece] + x * last - before

    def derivative(self) -> "Pieces":
        """With respect to N."""
        return replace(self, series=chebyshev.chebder(self.series) * (2 / self.width))

    def integral(self) -> "Pieces":
        """Over N, from each member's first piece."""
        series = chebyshev.chebint(self.series, lbnd=-1) * (self.width / 2)
        place = np.arange(len(self.owner)) - np.searchsorted(self.owner, self.owner)
        totals = np.zeros((self.owner[-1] + 1, place.max() + 2))
        totals[self.owner, place + 1] = series.sum(axis=0)
        series[0] += np.cumsum(totals, axis=1)[self.owner, place]
        return replace(self, series=series)

    @cached_property
    def _sorted_keys(self) -> Array:
        return _keys(self.owner, self.start)


class Piecewise:
    """A `Function` with `count` members, which is sampled only as far back as it is asked for."""

    def __init__(
        self,
        function: Function,
        count: int,
        edges: tuple[float, ...] = EDGES,
        tolerance: float = TOLERANCE,
    ) -> None:
        self._function, self._members = function, np.arange(count)
        self._all_edges, self._tolerance = edges, tolerance
        self._edges: tuple[float, ...] = ()

    def integral(self, rows: Any, z: Array) -> Array:
        """The integral over N from z = 0, as a `Function`."""
        self._reach(z.max(initial=0.0))
        if not isinstance(rows, slice):
            return self._integral_by_pieces(rows, z)
        at_nodes = self._at_nodes.reshape(len(self._members), _NODES.size * len(self._edges[1:]))
        result = at_nodes @ _weights(self._edges, z.tobytes())
        if (rough := np.flatnonzero(self._is_rough.any(axis=1))).size:
            result[rough] = self._integral_by_pieces(rough, z)
        return result

    def pieces(self, z_max: float = np.inf) -> Pieces:
        """The series that resolve every member up to this redshift."""
        self._reach(z_max)
        owner, panel = np.indices(self._is_rough.shape).reshape(2, -1)
        start, width = np.array(self._edges)[panel], np.diff(self._edges)[panel]
        at_nodes, again = self._at_nodes.reshape(-1, _NODES.size), self._is_rough.ravel()
        parts = []
        while True:
            crowded = np.bincount(owner, again)[owner] * _SPLIT > _MOST_PANELS
            hopeless = again & (crowded | (width < _NARROWEST))
            again = again & ~hopeless
            series = np.where(hopeless[:, None], np.nan, at_nodes)[~again] @ _TO_SERIES
            parts.append(Pieces(owner[~again], start[~again], width[~again], series.T))
            if not again.any():
                return Pieces.joined(parts)
            start = (start[again, None] + width[again, None] * np.arange(_SPLIT) / _SPLIT).ravel()
            owner, width = np.repeat(owner[again], _SPLIT), np.repeat(width[again], _SPLIT) / _SPLIT
            at_nodes = self._function(owner, _redshifts(start, width))
            again = self._needs_splitting(at_nodes, start, width)

    def _reach(self, z_max: float) -> None:
        edges = self._all_edges
        edges = edges[: max(int(np.searchsorted(edges, np.log1p(z_max))), 1) + 1]
        if len(edges) > len(self._edges):
            start, width = np.array(edges[:-1]), np.diff(edges)
            z = _redshifts(start, width)
            self._at_nodes = self._function(ALL, z.ravel()).reshape(-1, *z.shape)
            self._is_rough = self._needs_splitting(self._at_nodes, start, width)
            self._edges = edges
            self._antiderivative: Pieces | None = None

    def _needs_splitting(self, at_nodes: Array, start: Array, width: Array) -> Array:
        tail = np.abs(at_nodes.reshape(-1, _NODES.size) @ _TO_TAIL)
        tail = (tail[:, 0] + tail[:, 1]).reshape(at_nodes.shape[:-1])
        # Dark energy matters less and less in the past.
        allowed = self._tolerance * np.exp(1.5 * start) / width + 1e-10 * np.abs(at_nodes[..., 0])
        is_finite = np.isfinite(tail)
        if is_finite.all():
            return tail > allowed
        is_border = (width > _NARROWEST_AT_NAN) & (np.isfinite(at_nodes).any(-1) | (width > 0.2))
        return np.where(is_finite, tail > allowed, is_border)

    def _integral_by_pieces(self, members: Array, z: Array) -> Array:
        self._antiderivative = self._antiderivative or self.pieces(0.0).integral()
        return np.where(z == 0, 0.0, self._antiderivative.at(members, z))


def steps_of(function: Function, count: int) -> list[Array]:
    """For each member, the values of N at which it jumps."""
    pieces = Piecewise(function, count, tolerance=1e-11).pieces(np.expm1(4.0))
    is_narrow = (pieces.width < 1e-7) & np.isfinite(pieces.series).all(axis=0)
    found = []
    for member in range(count):
        own = np.flatnonzero(is_narrow & (pieces.owner == member))
        groups = np.split(own, np.flatnonzero(np.diff(pieces.start[own]) > 1e-5) + 1)
        narrowest = [group[pieces.width[group].argmin()] for group in groups if group.size]
        found.append(pieces.start[narrowest] + 2 * pieces.width[narrowest])
    return found


def _keys(owner: Array, log: Array) -> Array:
    return owner * (16 * _KEY_SCALE) + (np.maximum(log, 0) * _KEY_SCALE).astype(np.int64)


def _redshifts(start: Array, width: Array) -> Array:
    return np.expm1(start[:, None] + width[:, None] * (_NODES + 1) / 2)


@lru_cache(maxsize=32)
def _weights(edges: tuple[float, ...], redshifts: bytes) -> Array:
    """The matrix from the values at the nodes of all panels to the integrals up to these z."""
    log, width = np.log1p(np.frombuffer(redshifts))[:, None], np.diff(edges)
    x = np.clip(2 * (log - edges[:-1]) / width - 1, -1, 1)
    basis = chebyshev.chebvander(x, _DEGREE + 1) - chebyshev.chebvander(-1.0, _DEGREE + 1)
    weights = basis @ chebyshev.chebint(_TO_SERIES.T) * width[:, None] / 2
    weights = weights.reshape(len(log), width.size * _NODES.size)
    return np.where((log >= 0) & (log <= edges[-1]), weights, np.nan).T.copy()
