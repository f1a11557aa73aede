"""A density on [0, 1] that is constant between the points of a table, as a proposal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from cobaya_gengp.arrays import Array

_POINTS, _MOST_ZOOMS = 65, 6
_NEGLIGIBLE = 12.0  # a fall in the logarithm of the density
_FLAT_SHARE = 0.02  # it bounds the weights (a defensive mixture: Hesterberg 1995)


@dataclass(frozen=True)
class TabulatedDensity:
    """`cumulative` is the probability below each of the `points`, which run from 0 to 1."""

    points: Array
    cumulative: Array

    @classmethod
    def following(cls, log_density: Callable[[Array], Array]) -> Self:
        """Tabulate a density of any normalisation, zooming in until its peak is resolved."""
        low, high, tried, found = 1e-9, 1 - 1e-9, [], []
        for _ in range(_MOST_ZOOMS):
            tried.append(grid := np.linspace(low, high, _POINTS))
            found.append(heights := np.nan_to_num(log_density(grid), nan=-1e300, neginf=-1e300))
            first, last = np.flatnonzero(heights >= heights.max() - _NEGLIGIBLE)[[0, -1]]
            if last - first > _POINTS // 2:
                break
            low, high = grid[max(first - 1, 0)], grid[min(last + 1, _POINTS - 1)]
        points, kept = np.unique(np.concatenate(tried), return_index=True)
        heights = np.concatenate(found)[kept]
        heights, points[[0, -1]] = np.exp(heights - heights.max()), (0.0, 1.0)
        cumulative = np.append(0, np.cumsum(np.diff(points) * (heights[1:] + heights[:-1])))
        return cls(points, (1 - _FLAT_SHARE) * cumulative / cumulative[-1] + _FLAT_SHARE * points)

    def quantile(self, probability: Array | float) -> Array:
        return np.asarray(np.interp(probability, self.cumulative, self.points))

    def log_density_at(self, probability: Array) -> Array:
        """ln of the density at the `quantile` of this probability."""
        cell = np.searchsorted(self.cumulative[1:-1], probability)
        return np.log(np.diff(self.cumulative)[cell] / np.diff(self.points)[cell])
