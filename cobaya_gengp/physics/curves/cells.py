"""Distances from the averages of H over cells in redshift.

Averages, unlike values on a grid, integrate a rough or short kernel correctly at any cell size.
"""

from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.interpolation import interpolation_matrix
from cobaya_gengp.physics.cosmology.distances import C_KM_S

_OUTER_WIDTH = 0.05  # in ln(1+z), of the cells past the data

# A curve that varies by more than this share of itself within a cell may cross zero there.
_ROUGHEST = 0.2


class Cells:
    def __init__(self, edges: Array) -> None:
        self.edges, self.count = edges, (count := len(edges) - 1)
        self.widths = np.diff(self.edges)
        centres = self.edges[:-1] + self.widths / 2
        # Gives the scatter within each cell that the slope between its neighbours accounts for.
        slope: Any = np.gradient(np.eye(count), centres, axis=0)
        self._slope = slope * self.widths[:, None] / 12**0.5

    @classmethod
    def spanning(cls, z_max: float, count: int) -> "Cells":
        """Finer at low z, where nearby supernovae need them."""
        index = np.linspace(0, 1, count + 1)
        return cls(z_max * index * (0.15 + 0.85 * index))

    def doublings(self, z: Any) -> Any:
        """How often 1 + z must double from the last edge to reach each redshift."""
        return np.ceil(np.log2(np.maximum((1 + z) / (1 + self.edges[-1]), 1)) - 1e-12)

    def reaching(self, z: float) -> "Cells":
        """Return these cells, and as many more as `doublings` take to reach `z`."""
        more = int(np.ceil(self.doublings(z) * np.log(2) / _OUTER_WIDTH))
        outer = (1 + self.edges[-1]) * np.exp(_OUTER_WIDTH * np.arange(1, more + 1)) - 1
        return Cells(np.append(self.edges, outer)) if more else self

    def distance_matrix(self, z: Array) -> Array:
        """Maps `inverse_hubble` to the radial comoving distance at `z`."""
        at_edges = C_KM_S * np.tri(self.count + 1, self.count, -1) * self.widths
        return interpolation_matrix(self.edges, z) @ at_edges

    def unresolved_variance(self, covariance: Array, point_variance: Array) -> Array:
        """The prior's variance within each cell that the averages say nothing about."""
        from_slope = ((self._slope @ covariance) * self._slope).sum(axis=-1)
        within = point_variance - np.diagonal(covariance, axis1=-2, axis2=-1)
        return np.maximum(within - from_slope, 0)

    def inverse_hubble(self, averages: Array, unresolved: Any) -> Array:
        """The average of 1/H over each cell, to second order; NaN where H may reach zero."""
        with np.errstate(divide="ignore", invalid="ignore"):
            inverse = 1 / averages
            spread = ((averages @ self._slope.T) ** 2 + unresolved) * inverse * inverse
        return np.where((averages > 0) & (spread < _ROUGHEST**2), inverse * (1 + spread), np.nan)

    def comoving(self, matrix: Array, averages: Array, unresolved: Any) -> Array:
        """Distances through `distance_matrix`; NaN only for those that reach an undefined cell."""
        inverse = self.inverse_hubble(averages, unresolved)
        undefined = np.isnan(inverse)
        if not undefined.any():
            return inverse @ matrix.T
        distances = np.where(undefined, 0, inverse) @ matrix.T
        return np.where(undefined @ (matrix != 0).T, np.nan, distances)
