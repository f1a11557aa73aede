"""A batch of functions of redshift as piecewise Chebyshev series in N = ln(1+z), to integrate them.

All the functions are sampled on the same few panels. Where those resolve a function, its integrals
are one matrix product (Clenshaw & Curtis 1960). Where the last coefficients show that they do not,
that function's panel is split until they do: at a step if it has one, which bisection finds, and
else in the middle (Pachon, Platte & Trefethen 2010, IMA J. Numer. Anal. 30, 898).
"""

from collections.abc import Callable, Iterable, Sequence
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
_BISECTIONS = 34
_NARROWEST = 1e-10  # a function that is still not resolved has a pole, and is NaN from there on
_NARROWEST_AT_NAN = 1e-4
_MOST_PANELS = 256  # of one function at one depth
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
    """A `Function` with `count` members, which is sampled only as far back as it is asked for.

    If it is made from other such functions, its `sources`, it is split at their steps first.
    """

    def __init__(
        self,
        function: Function,
        count: int,
        edges: tuple[float, ...] = EDGES,
        tolerance: float = TOLERANCE,
        sources: Sequence["Piecewise"] = (),
    ) -> None:
        self._function, self._members, self._sources = function, np.arange(count), sources
        self._all_edges, self._tolerance = edges, tolerance
        self._edges: tuple[float, ...] = ()
        self._pieces: Pieces | None = None
        self._antiderivative: Pieces | None = None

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
        self._pieces = self._pieces or self._resolved()
        return self._pieces

    def steps(self, z_max: float) -> tuple[Array, Array]:
        """The member and the N of each step up to this redshift, but for those at the `edges`."""
        self.pieces(z_max)
        return self._steps

    def _resolved(self) -> Pieces:
        owner, panel = np.indices(self._is_rough.shape).reshape(2, -1)
        start, width = np.array(self._edges)[panel], np.diff(self._edges)[panel]
        at_nodes, again = self._at_nodes.reshape(-1, _NODES.size), self._is_rough.ravel()
        parts, steps = [], [(owner[:0], start[:0])]
        while True:
            crowded = np.bincount(owner, again)[owner] > _MOST_PANELS
            hopeless = again & (crowded | (width < _NARROWEST))
            again = again & ~hopeless
            series = np.where(hopeless[:, None], np.nan, at_nodes)[~again] @ _TO_SERIES
            parts.append(Pieces(owner[~again], start[~again], width[~again], series.T))
            if not again.any():
                break
            owner, start, width = owner[again], start[again], width[again]
            cut = self._step_within(owner, start, width, at_nodes[again])
            steps.append((owner[np.isfinite(cut)], cut[np.isfinite(cut)]))
            cut = np.where(np.isfinite(cut), cut, start + width / 2)
            width = np.append(cut - start, start + width - cut)
            owner, start = np.tile(owner, 2), np.append(start, cut)
            at_nodes = self._function(owner, _redshifts(start, width))
            again = self._needs_splitting(at_nodes, start, width)
        self._steps = _joined(steps)
        return Pieces.joined(parts)

    def _step_within(self, owner: Array, start: Array, width: Array, at_nodes: Array) -> Array:
        """The N of a step in each panel; NaN where none is seen."""
        found = np.full(len(owner), np.nan)
        if self._sources:
            members, log = _joined(
                [s.steps(np.expm1(self._edges[-1] - 0.01)) for s in self._sources]
            )
            first = np.searchsorted(_keys(members, log), _keys(owner, start + 1e-9))
            members, log = np.append(members, -1)[first], np.append(log, 0.0)[first]
            return np.where((members == owner) & (log < start + width - 1e-9), log, found)
        changes = np.abs(np.diff(at_nodes))
        (rows,) = np.nonzero(changes.max(axis=1) > changes.sum(axis=1) / 3)
        if not rows.size:
            return found
        node = changes[rows].argmax(axis=1)
        low, high = (start[rows] + width[rows] * (_NODES[node + k] + 1) / 2 for k in (0, 1))
        below, above, size = at_nodes[rows, node], at_nodes[rows, node + 1], changes[rows, node]
        for turn in range(_BISECTIONS):
            middle = (low + high) / 2
            value = self._function(owner[rows], np.expm1(middle)[:, None])[:, 0]
            is_lower = np.abs(value - below) > np.abs(above - value)
            high, above = np.where(is_lower, middle, high), np.where(is_lower, value, above)
            low, below = np.where(is_lower, low, middle), np.where(is_lower, below, value)
            # The change of a smooth function dwindles, and that across a pole grows.
            is_step = np.abs(np.log(np.abs(above - below) / size)) < 2
            if turn > 2 and not is_step.any():
                break
        found[rows[is_step]] = high[is_step]
        return found

    def _reach(self, z_max: float) -> None:
        edges = self._all_edges
        edges = edges[: max(int(np.searchsorted(edges, np.log1p(z_max))), 1) + 1]
        if len(edges) > len(self._edges):
            start, width = np.array(edges[:-1]), np.diff(edges)
            z = _redshifts(start, width)
            self._at_nodes = self._function(ALL, z.ravel()).reshape(-1, *z.shape)
            self._is_rough = self._needs_splitting(self._at_nodes, start, width)
            self._edges = edges
            self._pieces = self._antiderivative = None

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


def _joined(steps: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    owner, log = map(np.concatenate, zip(*steps, strict=True))
    order = np.argsort(_keys(owner, log))
    return owner[order], log[order]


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
