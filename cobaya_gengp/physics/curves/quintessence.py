"""A GP whose w stays within [-1, 1], as that of a canonical scalar field must.

    w = -cos(2 theta),    theta = g(x) a^(n/2)

The field's kinetic energy is the share sin^2(theta) of its density, and its potential energy the
rest. Hubble friction holds a field still at early times, so that share grows as a^n. A field that
thaws while matter dominates has n = 3.
"""

from dataclasses import replace
from functools import cached_property
from math import factorial
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp import shapes
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology import friedmann
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import Evaluator, Process, Realisation
from cobaya_gengp.physics.curves.dark_energy import DarkEnergyCurve
from cobaya_gengp.physics.curves.matter import MatterCurve
from cobaya_gengp.physics.curves.means import Mean

THAWING = Parameter("n_thaw", r"n_\mathrm{thaw}", (0.0, 10.0), (2.0, 5.0), role=Role.KERNEL)


class QuintessenceCurve(MatterCurve):
    """Its GP is turned into 1 + w, and all else is then as for a GP on w."""

    name = "quintessence"
    null = "lcdm"
    linear_in = DarkEnergyCurve.name
    is_field = True
    smoother_by = 1
    ranges = {shapes.AMPLITUDE: (-1, 0), shapes.LENGTH: (-1, 0), shapes.NU: (0, 1)}

    @property
    def label(self) -> str:
        return f"{self.kernel.label} quintessence"

    def parameters(self) -> list[Parameter]:
        others, count = super().parameters(), len(self.kernel.hyperparameters())
        return [*others[:count], THAWING, *others[count:]]

    def transformed(self, values: Values, averages: Array) -> Array:
        """1 + w in each cell, by the midpoint rule. That is good to about 1e-4."""
        envelope = 2 * self._scale_factors ** (values[THAWING.name] / 2)
        return 1 - np.cos(averages * envelope.astype(averages.dtype))

    def transformed_moments(self, values: Values, covariance: Array) -> tuple[Array, Array]:
        """For normals x and y of zero mean, <cos x> = exp(-<x^2> / 2), and

        <cos x cos y> = <cos x> <cos y> cosh <x y>
        """
        envelope = 2 * self._scale_factors ** (values[THAWING.name] / 2)
        angles = covariance * envelope[..., None] * envelope[..., None, :]
        cosines = np.exp(-np.einsum("...ii->...i", angles) / 2)
        return 1 - cosines, cosines[..., None] * cosines[..., None, :] * (np.cosh(angles) - 1)

    def as_linear(self, values: Values, realisation: Realisation, z: Array) -> Realisation:
        averages = self.transformed(values, realisation.averages)
        drawn = _kinetic_derivatives(values[THAWING.name], 1 / (1 + z), realisation.drawn)
        return replace(realisation, origin=averages[..., :1], averages=averages, drawn=drawn)

    def density(self, values: Values, z: Array, process: Process, order: int) -> list[Any]:
        of_w = Process(self.as_linear(values, process.realisation, z), process.reading)
        return self.curve_of_w.density(values, z, of_w, order)

    def evaluator(self, z: Array, distances: bool = True) -> Evaluator:
        return _Evaluator(self, z, distances)

    @cached_property
    def curve_of_w(self) -> DarkEnergyCurve:
        return DarkEnergyCurve(self.spec.changed(curve=self.linear_in), self.probes)

    @cached_property
    def _scale_factors(self) -> Array:
        """a in the middle of each cell."""
        return 1 - (self.grid.edges[1:] + self.grid.edges[:-1]) / 2

    def _mean(self) -> Mean:
        if self.spec.mean not in (None, "zero"):
            raise InputError(
                "curve: quintessence takes no mean, which could carry it across w = -1; remove "
                "the mean, or use curve: w"
            )
        return Mean("zero")


class _Evaluator(Evaluator):
    """Turns each batch into 1 + w once, and hands it to the evaluator of a GP on w."""

    curve: QuintessenceCurve

    def __init__(self, curve: QuintessenceCurve, z: Array, distances: bool) -> None:
        super().__init__(curve, z, distances)
        self.edges, self._of_w = curve.edges, curve.curve_of_w.evaluator(z, distances)

    def histories(
        self, values: Values, realisation: Realisation, order: int = 0
    ) -> ExpansionHistory:
        self._of_w.trusts_values = self.trusts_values
        return self._of_w.histories(
            values, self.curve.as_linear(values, realisation, self.z), order
        )


def _kinetic_derivatives(power: Any, a: Array, of_process: Any) -> list[Array]:
    """The derivatives by x = 1 - a of 1 + w = 1 - Re exp(2 i theta), from those of g."""
    if not len(of_process):
        return []
    envelope = [a ** (power / 2)]
    for k in range(len(of_process) - 1):  # the binomial series
        envelope.append(-envelope[k] * (power / 2 - k) / ((k + 1) * a))
    theta = [
        sum(of_process[m] / factorial(m) * envelope[k - m] for m in range(k + 1))
        for k in range(len(envelope))
    ]
    value = 2 * np.sin(theta[0]) ** 2
    if len(theta) == 1:
        return [value]
    slope = [2j * k * term for k, term in enumerate(theta) if k]
    series = friedmann.exponential_series(np.exp(2j * theta[0]), slope)
    return [value, *(-factorial(k) * term.real for k, term in enumerate(series) if k)]
