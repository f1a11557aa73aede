"""The separations at which a stationary kernel is needed, with what can be precomputed on them."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre
from scipy import sparse

from cobaya_gengp.arrays import Array


class Lags:
    """Sorted, distinct, non-negative separations `r`."""

    def __init__(self, r: Array) -> None:
        self.r = r
        self.zeros = int(len(r) > 0 and r[0] == 0)
        self.tables: dict[Any, Any] = {}  # kept here by kernels, for as long as the lags live

    @cached_property
    def interpolation(self) -> "LogInterpolation":
        return LogInterpolation(self)


class LogInterpolation:
    """Piecewise Chebyshev interpolation in ln r, from a few hundred `nodes` to many lags.

    Mixtures of Gaussians are analytic for |Im ln r| < pi/4, so these pieces reach rounding error
    (Trefethen 2013, Approximation Theory and Approximation Practice, chapter 8).
    """

    WIDTH = 0.25
    TERMS = 15
    _MOST_STORED = 1_000_000  # lags; beyond this the basis would outweigh the matrices
    _CHUNK = 16_384  # stays in the processor's cache

    def __init__(self, lags: Lags) -> None:
        self._size, self._zeros = len(lags.r), lags.zeros
        position = np.log(lags.r[lags.zeros :]) / self.WIDTH
        piece = np.floor(position)
        starts = np.flatnonzero(np.diff(piece, prepend=-np.inf))
        unit_nodes = chebyshev.chebpts1(self.TERMS)
        nodes = np.exp((piece[starts, None] + (unit_nodes + 1) / 2) * self.WIDTH).ravel()
        self.nodes = Lags(np.concatenate([lags.r[: lags.zeros], nodes]))
        self._to_series = np.linalg.inv(chebyshev.chebvander(unit_nodes, self.TERMS - 1)).T
        self._to_powers = np.zeros_like(self._to_series)
        for degree, row in enumerate(np.eye(self.TERMS)):
            self._to_powers[degree, : degree + 1] = chebyshev.cheb2poly(row)
        local = 2 * (position - piece) - 1
        self._stored = self._size <= self._MOST_STORED
        self._chunks = []
        for index, (start, stop) in enumerate(zip(starts, [*starts[1:], len(local)], strict=True)):
            for first in range(start, stop, self._CHUNK):
                x = local[first : min(first + self._CHUNK, stop)]
                span = slice(first + lags.zeros, first + lags.zeros + len(x))
                self._chunks.append((index, span, self._basis(x) if self._stored else x))

    def _basis(self, x: Array) -> Array:
        return chebyshev.chebvander(x, self.TERMS - 1).T

    def __call__(self, at_nodes: Array) -> Array:
        batch = at_nodes.shape[:-1]
        pieces = at_nodes[..., self._zeros :].reshape(*batch, -1, self.TERMS)
        # Interpolating the change within a piece keeps a nearly constant kernel exact.
        level = pieces[..., :1]
        series = (pieces - level) @ self._to_series
        result = np.empty((*batch, self._size))
        result[..., : self._zeros] = at_nodes[..., : self._zeros]
        for index, span, held in self._chunks:
            if self._stored:
                change = series[..., index, :] @ held
            else:
                change = _horner(series[..., index, :] @ self._to_powers, held)
            np.add(change, level[..., index, :], out=result[..., span])
        return result


def _horner(coefficients: Array, x: Array) -> Array:
    """Evaluate a polynomial in place, several times faster than NumPy's `polyval`."""
    result = coefficients[..., -1:] * x
    for power in range(coefficients.shape[-1] - 2, 0, -1):
        result += coefficients[..., power, None]
        result *= x
    result += coefficients[..., :1]
    return result


class LagQuadrature:
    """Integrates a kernel from 0 to any lag up to `largest`, once or twice.

    By composite Gauss-Legendre quadrature on a graded mesh: the pieces shrink geometrically
    towards r = 0, so no length scale is too short for them.
    """

    TERMS = 10

    def __init__(self, largest: float) -> None:
        ends = np.concatenate([np.geomspace(2e-7, 4e-4, 11)[:-1], np.geomspace(4e-4, 1, 36)])
        self._ends = largest * np.concatenate([[0], ends])
        self._half = np.diff(self._ends) / 2
        unit_nodes, _ = legendre.leggauss(self.TERMS)
        nodes = self._ends[:-1, None] + self._half[:, None] * (unit_nodes + 1)
        self.nodes = Lags(np.concatenate([[0], nodes.ravel()]))
        series = np.linalg.inv(legendre.legvander(unit_nodes, self.TERMS - 1))
        self._integrated = {times: legendre.legint(series, times, lbnd=-1) for times in (1, 2)}
        self._whole = np.stack([legendre.legval(1, self._integrated[times]) for times in (1, 2)], 1)

    def terms(self, at_nodes: Array) -> Array:
        """What `weights` acts on: k - k(0) at the nodes, and its integrals up to each piece."""
        change = at_nodes[..., 1:] - at_nodes[..., :1]
        whole = change.reshape(*change.shape[:-1], -1, self.TERMS) @ self._whole
        gain = whole[..., 0] * self._half
        once = np.cumsum(gain, axis=-1) - gain
        gain = whole[..., 1] * self._half**2 + 2 * self._half * once
        return np.concatenate([change, once, np.cumsum(gain, axis=-1) - gain], axis=-1)

    def weights(self, r: Array, times: int) -> sparse.csr_array:
        """The matrix that turns `terms` into the integral of k - k(0) at the lags `r`."""
        pieces = len(self._half)
        piece = np.clip(np.searchsorted(self._ends, r, side="right") - 1, 0, pieces - 1)
        inside, half = r - self._ends[piece], self._half[piece]
        local = legendre.legval(inside / half - 1, self._integrated[times]) * half**times
        ones = np.ones_like(r)
        data = np.column_stack([local.T, *([ones, 0 * ones] if times == 1 else [inside, ones])])
        carried = pieces * self.TERMS + piece
        columns = np.column_stack(
            [piece[:, None] * self.TERMS + np.arange(self.TERMS), carried, carried + pieces]
        )
        rows = np.arange(len(r) + 1) * (self.TERMS + 2)
        shape = (len(r), pieces * (self.TERMS + 2))
        return sparse.csr_array((data.ravel(), columns.ravel(), rows), shape=shape)
