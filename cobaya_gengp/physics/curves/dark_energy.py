"""The GP is 1 + w, from which the conservation of energy gives the density of dark energy."""

from collections.abc import Sequence
from math import comb, factorial
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology import friedmann
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, ExpansionHistory
from cobaya_gengp.physics.curves.base import Process
from cobaya_gengp.physics.curves.matter import Z_CONSTANT, MatterCurve
from cobaya_gengp.physics.curves.means import Mean
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.specification import Specification


class DarkEnergyCurve(MatterCurve):
    """ln f = 3 times the integral of g d ln(1+z), where g = 1 + w.

    With a theory as its mean, g is w less the theory's, and f is the theory's times this.
    """

    name = "w"
    null: str | None = "lcdm"
    smoother_by = 1

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        super().__init__(spec, probes)
        if self.mean.theory and not self.mean.theory.null:
            self.null = None

    @property
    def label(self) -> str:
        return super().label + (f" about {self.mean.label}" if self.mean.theory else "")

    def density(self, values: Values, z: Array, process: Process, order: int) -> list[Any]:
        density = np.exp(3 * process.integral())
        return friedmann.exponential_series(density, _log_slope(z, process, order))

    def process_in(self, universe: ExpansionHistory) -> Array:
        has_dark_energy = abs(friedmann.dark_share(universe.values)) > 1e-3
        process = 1 + QUANTITIES["w"].evaluate(universe)
        if theory := self.mean.theory:  # with the universe's values, or else those of mocks
            values = {p.name: p.in_mocks for p in theory.own_parameters} | dict(universe.values)
            density, slope = theory.solved(values).density_series(universe.z, 1)
            process = process - (1 + universe.z) * slope / (3 * density)
        return np.where(has_dark_energy, process, np.nan)

    def _mean(self) -> Mean:
        theory = Mean(self.spec.mean or "zero").theory
        if not theory or theory is THEORIES["lcdm"]:
            return super()._mean()
        if theory.why_no_growth or theory.has_jumps:
            what = "an interaction" if theory.why_no_growth else "a density that jumps"
            raise InputError(
                f"{theory.name} has {what}, so a GP cannot be added to its w; fit each alone, and "
                "compare the two"
            )
        return Mean.about(theory)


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
