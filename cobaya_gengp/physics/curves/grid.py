"""Splines through the cell averages of a GP, as matrices."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology.distances import C_KM_S

_POINTS_PER_CELL = 4


@dataclass(frozen=True)
class Reading:
    """Matrices from the cell averages to the GP's `value` and its `integral` over ln(1+z).

    `change` is the value less that at z = 0. `distance` maps 1/H at the edges to the radial
    comoving distance.
    """

    value: Array
    change: Array
    integral: Array
    distance: Array


class Grid:
    """Cells between redshifts `z` that start at 0; `edges` are those in the GP's coordinate.

    Past them a reading is NaN or, if it `holds_on`, that at their end.
    """

    def __init__(
        self, z: Array, coordinate: Callable[[Array], Array], holds_on: bool = False
    ) -> None:
        from scipy.interpolate import CubicSpline  # slow to load, and most runs have no use for it

        self._beyond = z[-1] if holds_on else np.nan
        self.z, self.edges, self._coordinate = z, coordinate(z), coordinate
        count, log = len(z) - 1, np.log1p(z)
        antiderivative = np.tri(count + 1, count, -1) * np.diff(self.edges)
        self._value = CubicSpline(self.edges, antiderivative).derivative()
        fine = np.interp(np.linspace(0, count, _POINTS_PER_CELL * count + 1), range(count + 1), log)
        self._integral = CubicSpline(fine, self._value(coordinate(np.expm1(fine)))).antiderivative()
        self._distance = CubicSpline(log, np.diag(C_KM_S * (1 + z))).antiderivative()

    def reading(self, z: Array) -> Reading:
        z = np.where(z <= self.z[-1] * (1 + 1e-12), z, self._beyond)
        log, value = np.log1p(z), self._value(self._coordinate(z))
        return Reading(value, value - self._value(0.0), self._integral(log), self._distance(log))
