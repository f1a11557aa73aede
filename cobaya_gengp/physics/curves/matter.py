"""Curves whose GP sets the density of dark energy, beside matter, curvature and radiation."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp import shapes
from cobaya_gengp.gp.kernels import Ranges
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology import early, friedmann, growth
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.expansion import HUBBLE_CONSTANT, MATTER, THEORIES
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import (
    Chart,
    Curve,
    Evaluator,
    GridEvaluator,
    Process,
    Realisation,
)
from cobaya_gengp.physics.curves.grid import Grid, Reading
from cobaya_gengp.physics.curves.means import Mean
from cobaya_gengp.physics.curves.parametric import theory_parameters
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors

Z_CONSTANT = 10.0  # a wall on early dark energy instead would trap the search for the best curve
_Z_PIVOT = 0.5  # where the data fix the density best


class MatterCurve(Curve):
    """A subclass needs `name` and `density`, and then has distances and the early universe.

    The GP has zero mean and lives in x = z / (1+z). Past Z_CONSTANT its density is constant.
    """

    has_matter = has_radiation = True
    ranges: Ranges = {shapes.AMPLITUDE: (-0.7, 0.3), shapes.LENGTH: (-1, 0), shapes.NU: (0, 1)}

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        super().__init__(spec, probes)
        self.is_early |= spec.radiation  # for likelihoods that are not among the probes
        if self.kernel.scatter_names:
            raise InputError("white is scatter of measurements of H, so it goes with curve: H")

    def density(self, values: Values, z: Array, process: Process, order: int) -> list[Any]:
        """The Taylor coefficients about `z` of f = rho_de(z) / rho_de(0), up to `order`."""
        raise NotImplementedError

    def whole_density(self, values: Values, z: Array, process: Process, order: int) -> list[Any]:
        """The series of `density`, times that of the theory that the GP lies about."""
        series = self.density(values, z, process, order)
        if not self.mean.theory:
            return series
        of_theory = self.mean.theory.solved(self.mean.own_values(values)).density_series(z, order)
        return friedmann.product_series(series, of_theory)

    def parameters(self) -> list[Parameter]:
        return [
            *self.kernel.hyperparameters(0.3, 0.3, 0.3, self.ranges),
            *theory_parameters(self.mean.theory or THEORIES["lcdm"], self.is_early),
            *self.optional,
        ]

    def coordinate(self, z: Array) -> Array:
        return z / (1 + z)

    def hubble(self, values: Values, z: Array, process: Process, order: int) -> list[Array]:
        series = self.whole_density(values, z, process, order)
        return friedmann.hubble_derivatives(friedmann.with_radiation(values), z, series)

    def is_physical(self, values: Values) -> Any:
        return np.ravel(values["H0"] > 0) if np.ndim(values["H0"]) else values["H0"] > 0

    def evaluator(self, z: Array, distances: bool = True) -> Evaluator:
        return MatterEvaluator(self, z, distances)

    def density_at(self, values: Values, realisation: Realisation, z: float) -> Array:
        """f at the pivot or at the end, as a column."""
        process = Process(Realisation(realisation.origin, realisation.averages), self._readings[z])
        return self.whole_density(values, np.full(1, z), process, 0)[0]

    def density_past_end(self, values: Values, realisation: Realisation) -> Callable[[Array], Any]:
        """f(z) past Z_CONSTANT, where only the theory that the GP lies about still changes it."""
        last = self.density_at(values, realisation, Z_CONSTANT)
        if not self.mean.theory:
            return lambda _: last
        solved = self.mean.theory.solved(self.mean.own_values(values))
        factor = last / solved.density_series(np.full(1, Z_CONSTANT), 0)[0]
        return lambda z: factor * solved.density_series(z, 0)[0]

    def growth_of(self, values: Values, realisation: Realisation) -> growth.Growth:
        def hubble() -> Array:
            process = Process(
                Realisation(realisation.origin, realisation.averages), self._growth_reading
            )
            return self.hubble(values, growth.NODES, process, 0)[0]

        return growth.Growth(values, hubble)

    def _mean(self) -> Mean:
        if (given := Mean(self.spec.mean or "zero")).name not in ("zero", "lcdm"):
            raise InputError(
                f"with curve: {self.name} the GP lies about w = -1; remove mean: {given.name}"
                + ", or use curve: w" * bool(given.theory)
            )
        return Mean("zero")

    @cached_property
    def chart(self) -> Chart:
        return _DensityChart(self)

    @cached_property
    def grid(self) -> Grid:
        x = np.linspace(0, self.coordinate(np.array(Z_CONSTANT)), self.cells.count + 1)
        return Grid(np.append(x[:-1] / (1 - x[:-1]), Z_CONSTANT), self.coordinate, holds_on=True)

    @cached_property
    def _readings(self) -> dict[float, Reading]:
        return {z: self.grid.reading(np.full(1, z)) for z in (_Z_PIVOT, Z_CONSTANT)}

    @cached_property
    def _growth_reading(self) -> Reading:
        return self.grid.reading(growth.NODES)


class _DensityChart(Chart):
    """Physical densities take the place of H0 and omegam."""

    def __init__(self, curve: MatterCurve) -> None:
        self._curve = curve

    def pivots(self, priors: Priors) -> dict[str, tuple[float, float]]:
        """The logarithms of the physical densities of dark energy, at the pivot, and of matter.

        In H0 and omegam, distances and theta_* are thin curved ridges.
        """
        replaced = [priors.by_name[name] for name in ("H0", "omegam")]
        shared = {param.name for probe in self._curve.probes for param in probe.shared_parameters}
        if shared <= {growth.SIGMA8.name}:  # neither BAO nor the CMB
            return {}
        if any(prior.is_fixed or prior.distribution for prior in replaced):
            return {}
        return {"H0": (np.log(0.33), 0.7), "omegam": (np.log(0.143), 0.7)}

    def from_pivots(
        self, values: Values, realisation: Realisation
    ) -> tuple[dict[str, Array], Array]:
        # A theory may depend on H0 and omegam, which are not known yet. Any ratio is a valid chart.
        usual = {**values, "H0": HUBBLE_CONSTANT.in_mocks, "omegam": MATTER.in_mocks}
        ratio = self._curve.density_at(usual, realisation, _Z_PIVOT)
        dark, matter = np.exp(values["H0"]) / ratio, np.exp(values["omegam"])
        h2 = (dark + matter) / (1 - values["omk"])
        jacobian = 50 * dark * matter / (h2**1.5 * (1 - values["omk"]))
        return {"H0": 100 * np.sqrt(h2), "omegam": matter / h2}, np.log(jacobian)


class MatterEvaluator(GridEvaluator):
    """The evaluator of a MatterCurve. It adds the early universe if the values hold ombh2."""

    curve: MatterCurve

    def __init__(self, curve: Curve, z: Array, distances: bool) -> None:
        super().__init__(curve, z, distances)
        self._to_end = curve.grid.reading(np.full(1, Z_CONSTANT)).distance.T
        self._past = z > Z_CONSTANT

    def histories(
        self, values: Values, realisation: Realisation, order: int = 0
    ) -> ExpansionHistory:
        values = friedmann.with_radiation(values)
        is_complete = self.trusts_values and self.curve.derived.keys() <= values.keys()
        with np.errstate(all="ignore"):
            derivatives = self.curve.hubble(values, self.z, Process(realisation, self._here), order)
            lacks_early = "ombh2" in values and not (is_complete and "thetastar" in values)
            comoving = None
            if self.distances or lacks_early:
                inverse = 1 / self.along(values, realisation)
                past = self.curve.density_past_end(values, realisation)
            if self.distances:
                comoving = inverse @ self._here.distance.T
                if self._past.any():
                    comoving[..., self._past] += self._beyond(values, past)
            if lacks_early:
                values |= early.early_universe(values, past, Z_CONSTANT, inverse @ self._to_end)
        structure = self.curve.growth_of(values, realisation)
        if not is_complete:
            values |= growth.derived(values, structure, self.curve.has_lensing)
        return ExpansionHistory(self.z, derivatives, values, comoving, structure)

    def _beyond(self, values: Values, density: Callable[[Array], Any]) -> Array:
        """The comoving distance from the end of the grid."""

        def hubble(z: Array) -> Array:
            return friedmann.hubble_derivatives(values, z, [density(z)])[0]

        comoving = ComovingDistance(np.append(Z_CONSTANT, self.z[self._past]))(hubble)
        return comoving[..., 1:] - comoving[..., :1]
