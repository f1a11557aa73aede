"""A curve of w in the forms that a Boltzmann code takes."""

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.curves.grid import Grid

_NODES_PER_CELL = 8
_NODES_BEYOND = 16  # over which a spline's ringing at the step to w = -1 dies away
_MATTER_OVER_DARK = 0.45  # today; it only weights a fit
_LARGEST_EARLY_W = -0.1


class EquationOfState:
    """Tables of w from the cell averages of 1 + w, at scale factors `a` that end at 1."""

    def __init__(self, grid: Grid) -> None:
        count, end = _NODES_PER_CELL * (len(grid.z) - 1), np.log1p(grid.z[-1])
        # The step lies midway between two nodes, so that a spline keeps the integral across it.
        log = np.arange(count + _NODES_BEYOND)[::-1] * end / (count - 0.5)
        self.a, reading, inside = np.exp(-log), grid.reading(np.expm1(log)), log < end
        self._to_table = reading.value * inside[:, None]

        # The integrals over ln(1+z) of 1 and of 1 - a, weighted by dark energy's share.
        weights = (inside / (1 + _MATTER_OVER_DARK / self.a**3))[:, None]
        terms = np.column_stack([log, log + self.a - 1])
        self._to_linear = np.linalg.pinv(weights * terms) @ (weights * reading.integral)

    def table(self, curve: Array) -> Array:
        return self._to_table @ curve - 1

    def nearest_linear(self, curve: Array) -> tuple[float, float]:
        """The w and wa whose density is closest, among those that let matter dominate early on."""
        offset, wa = self._to_linear @ curve
        return offset - 1, min(wa, _LARGEST_EARLY_W + 1 - offset)
