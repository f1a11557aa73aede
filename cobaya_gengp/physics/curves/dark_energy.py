"""The GP is 1 + w, from which the conservation of energy gives the density of dark energy."""

from math import comb, factorial
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.physics.cosmology import friedmann
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, ExpansionHistory
from cobaya_gengp.physics.curves.base import Process
from cobaya_gengp.physics.curves.matter import Z_CONSTANT, MatterCurve


class DarkEnergyCurve(MatterCurve):
    """ln f = 3 times the integral of g d ln(1+z), where g = 1 + w."""

    name = "w"
    null = "lcdm"
    smoother_by = 1

    def density(self, values: Values, z: Array, process: Process, order: int) -> list[Any]:
        density = np.exp(3 * process.integral())
        return friedmann.exponential_series(density, _log_slope(z, process, order))

    def process_in(self, universe: ExpansionHistory) -> Array:
        has_dark_energy = abs(friedmann.dark_share(universe.values)) > 1e-3
        return np.where(has_dark_energy, 1 + QUANTITIES["w"].evaluate(universe), np.nan)


def _log_slope(z: Array, process: Process, order: int) -> list[Any]:
    """The series in z of (ln f)' = 3 g(x) / (1+z), which is zero where the density is constant."""
    a = np.where(z <= Z_CONSTANT, 1 / (1 + z), 0.0)
    # About z, a step d moves x by a^2 d / (1 + a d), whose m-th power times 1 / (1+z) is known.
    return [
        3
        * sum(
            process.at(m) / factorial(m) * comb(k, m) * (-1) ** (k - m) * a ** (k + m + 1)
            for m in range(k + 1)
        )
        for k in range(order)
    ]
