"""Distances in Mpc, from H(z) in km/s/Mpc, as defined by Hogg (1999), astro-ph/9905116."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial import legendre

from cobaya_gengp.arrays import Array

C_KM_S = 299792.458

_NODES = 32
_TOLERANCE = 1e-10
_MAX_BISECTIONS = 45
_PANEL_NODES, _PANEL_WEIGHTS = legendre.leggauss(8)


def transverse_distance(chi: Any, H0: Any, omk: Any) -> Array:
    """D_M = chi sinh(a) / a, with a = sqrt(|omk|) H0 chi / c, or sin for a closed universe.

    `chi` is the radial comoving distance. All three arguments broadcast.
    """
    if not (omk.any() if isinstance(omk, np.ndarray) else omk):
        return np.asarray(chi)
    angle = np.sqrt(np.abs(omk)) * H0 * chi / C_KM_S
    with np.errstate(invalid="ignore", over="ignore"):
        stretch = np.where(np.greater(omk, 0), np.sinh(angle), np.sin(angle)) / angle
        return chi * np.where(angle == 0, 1.0, stretch)


class ComovingDistance:
    """The integral of c / H from 0 to fixed redshifts, to better than 1e-7.

    `ComovingDistance(z)(hubble)` takes a function from redshifts, of shape (n,), to H, of shape
    (n,) or (samples, n). One Legendre series in ln(1+z) usually fits the integrand, and then all
    the distances are one matrix product. When its last coefficients show that it does not, as
    when H nearly vanishes or nearly has a pole, adaptive Gauss-Legendre quadrature takes over.
    """

    def __init__(self, z: Any) -> None:
        self.z = np.atleast_1d(np.asarray(z, dtype=float))
        self._ends = np.log1p(self.z)
        span = self._ends.max(initial=0.0) or 1.0
        nodes, _ = legendre.leggauss(_NODES)
        self._z = np.expm1(self._ends.max(initial=0.0) * (nodes + 1) / 2)
        to_series = np.linalg.inv(legendre.legvander(nodes, _NODES - 1))
        self._to_tail = to_series[-3:].T.copy()
        # Each polynomial's mean over [0, end]: antiderivatives would cancel at tiny z.
        points, weights = legendre.leggauss(_NODES // 2)
        inside = np.outer(self._ends / span, points + 1) - 1
        means = weights / 2 @ legendre.legvander(inside, _NODES - 1)
        self._to_distances = (self._ends[:, None] * means @ to_series).T.copy()
        self._numerator = C_KM_S * (1 + self._z)

    def __call__(self, hubble: Callable[[Array], Array]) -> Array:
        integrand = self._numerator / hubble(self._z)
        tail = np.abs(integrand @ self._to_tail).max(axis=-1)
        if not (tail > _TOLERANCE * integrand.min(axis=-1)).any():
            return integrand @ self._to_distances
        return self._bisect(hubble)

    def _bisect(self, hubble: Callable[[Array], Array]) -> Array:
        edges = np.union1d(self._ends, np.linspace(0, self._ends.max(initial=0.0), 17))
        if len(edges) == 1:
            return 0 * hubble(self._ends)
        start, width, owner = edges[:-1], np.diff(edges), np.arange(len(edges) - 1)
        whole = _panel_integrals(hubble, start, width)
        allowed = _TOLERANCE * np.abs(whole)
        steps = np.zeros((len(edges), *whole.shape[1:]))
        for remaining in reversed(range(_MAX_BISECTIONS)):
            start = np.column_stack([start, start + width / 2]).ravel()
            width, owner = np.repeat(width / 2, 2), np.repeat(owner, 2)
            halves = _panel_integrals(hubble, start, width)
            wrong = np.abs(halves[::2] + halves[1::2] - whole) > allowed[owner[::2]]
            again = np.repeat(wrong.reshape(len(wrong), -1).any(axis=1), 2) & (remaining > 0)
            np.add.at(steps, owner[~again] + 1, halves[~again])
            if not again.any():
                break
            start, width, owner, whole = start[again], width[again], owner[again], halves[again]
        return np.cumsum(steps, axis=0)[np.searchsorted(edges, self._ends)].T


def _panel_integrals(hubble: Callable[[Array], Array], start: Array, width: Array) -> Array:
    """Gauss's rule on panels in ln(1+z); the panels run along the first axis of the result."""
    z = np.expm1(start[:, None] + width[:, None] * (_PANEL_NODES + 1) / 2).ravel()
    integrand = C_KM_S * (1 + z) / hubble(z)
    by_panel = integrand.reshape(*integrand.shape[:-1], len(start), len(_PANEL_NODES))
    return (by_panel @ _PANEL_WEIGHTS * width / 2).T


def volume_distance(z: Any, transverse: Array, hubble: Array) -> Array:
    """D_V = (z D_M^2 D_H)^(1/3)."""
    return np.cbrt(z * transverse**2 * C_KM_S / hubble)


def distance_modulus(distance: Array) -> Array:
    return 5 * np.log10(distance) + 25
