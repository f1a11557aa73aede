"""The GP is the density of dark energy itself, which may then be negative."""

from math import comb, factorial
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp import shapes
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, ExpansionHistory
from cobaya_gengp.physics.curves.base import Process
from cobaya_gengp.physics.curves.matter import Z_CONSTANT, MatterCurve


class DensityCurve(MatterCurve):
    """f = 1 + g(x) - g(0)."""

    name = "f_de"
    null = "lcdm"
    ranges = {shapes.AMPLITUDE: (0, 1), shapes.LENGTH: (-1, 0), shapes.NU: (0, 1)}

    def density(self, values: Values, z: Array, process: Process, order: int) -> list[Any]:
        a = np.where(z <= Z_CONSTANT, 1 / (1 + z), 0.0)
        # About z, a step d moves x by a^2 d / (1 + a d), whose m-th power has this term in d^k.
        return [1 + process.change()] + [
            sum(
                process.at(m) / factorial(m) * comb(k - 1, m - 1) * (-1) ** (k - m) * a ** (k + m)
                for m in range(1, k + 1)
            )
            for k in range(1, order + 1)
        ]

    def process_in(self, universe: ExpansionHistory) -> Array:
        return QUANTITIES["f_de"].evaluate(universe) - 1
