"""What every curve has: a GP, and the map from it and some parameters to H and distances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology import early, growth
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.cells import Cells
from cobaya_gengp.physics.curves.grid import Grid, Reading
from cobaya_gengp.physics.curves.means import Mean
from cobaya_gengp.physics.curves.optional import optional_parameters
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.registry import register
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors

CURVES: dict[str, type["Curve"]] = {}


@dataclass(frozen=True)
class Realisation:
    """A batch of GP curves: at z = 0, averaged over cells, and at an evaluator's redshifts.

    `drawn` holds derivatives with respect to the curve's coordinate, from order 0 up.
    `unresolved` is the variance within each cell that the averages say nothing about.
    """

    origin: Array
    averages: Array
    drawn: Sequence[Array] = ()
    unresolved: Any = 0.0


@dataclass(frozen=True)
class Process:
    """The GP at some redshifts, as `Curve.hubble` sees it."""

    realisation: Realisation
    reading: Reading

    def at(self, order: int = 0) -> Array:
        """A derivative of the GP. Only order 0 is there if none of H was asked for."""
        if self.realisation.drawn:
            return self.realisation.drawn[order]
        return self.realisation.averages @ self.reading.value.T

    def change(self) -> Array:
        """The change of the GP since z = 0, from the spline through its averages."""
        return self.realisation.averages @ self.reading.change.T

    def integral(self) -> Array:
        """The integral of the GP over ln(1+z), from z = 0."""
        return self.realisation.averages @ self.reading.integral.T


class Curve:
    """What a GP stands for. A subclass needs `name`, `hubble`, and the `parameters` it reads."""

    name: ClassVar[str] = ""
    # The theory that it becomes where its GP is zero and its parameters take their `null` values.
    # Without one it gets no significance. No subclass inherits it.
    null: str | None = None
    is_cosmological = True
    is_direct = False  # H, or y, is the mean function plus the GP
    has_process = True
    has_matter = False  # it tells matter from dark energy, and so can give r_d and theta_*
    has_radiation = False
    smoother_by = 0  # H has this many more derivatives than the GP
    origin = 0.0
    # If the data are far from linear in its GP: the curve whose GP is its own, `transformed`.
    linear_in: ClassVar[str | None] = None

    def __init_subclass__(cls) -> None:
        if "null" not in vars(cls):
            cls.null = None
        if "name" in vars(cls):
            register(CURVES, cls.name, cls)

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        self.spec, self.probes = spec, probes
        self.is_early = any(probe.is_early for probe in probes)
        if self.is_early and not self.has_matter:
            raise InputError(
                f"the CMB and BBN need the early universe, which curve: {self.name} does not have; "
                "use curve: w, or leave them out and put a normal prior on rdrag, as in "
                "--prior rdrag=147.46+-0.28, which in a file is "
                "priors: {rdrag: {dist: norm, loc: 147.46, scale: 0.28}}"
            )
        if not self.has_matter and (rates := [p.data.name for p in probes if p.needs_growth]):
            raise InputError(f"{rates[0]} holds growth rates, but {why_no_growth(self)}")
        self.optional = optional_parameters(spec.priors, probes) if self.has_matter else []
        self.is_early |= growth.AMPLITUDE in self.optional
        self.has_lensing = growth.AMPLITUDE in self.optional or any(
            "ln_lensing" in probe.derived_needs for probe in probes
        )
        self.kernel, self.mean = self._kernel(), self._mean()
        ends = (float(probe.redshifts(probe.data.z).max()) for probe in probes)
        self.z_max = spec.z_max or max(ends, default=0.0)

    @property
    def label(self) -> str:
        return f"{self.kernel.label} on {self.name}(z)"

    @property
    def is_field(self) -> bool:
        """Whether its dark energy is a canonical scalar field, whose w cannot cross -1."""
        return not self.has_process and bool(self.mean.theory and self.mean.theory.is_field)

    def hubble(self, values: Values, z: Array, process: Process, order: int) -> list[Array]:
        """H and its derivatives up to `order`; NaN where the universe does not expand."""
        raise NotImplementedError

    def parameters(self) -> list[Parameter]:
        """Its parameters with their default priors: the kernel's, then the curve's own."""
        return self.kernel.hyperparameters()

    @property
    def derived(self) -> Mapping[str, str]:
        """The names and labels of values that its histories hold, and that are not sampled."""
        of_growth = growth.derived_labels([p.name for p in self.optional], self.has_lensing)
        return (early.DERIVED if self.is_early else {}) | of_growth

    def completed(self, values: Values) -> dict[str, Any]:
        """Return `values`, with all that follows from the parameters alone."""
        return dict(values)

    def process_in(self, universe: ExpansionHistory) -> Array:
        """The GP that gives these histories, which hold H and H'; NaN where none does."""
        return np.full(len(universe.z), np.nan)

    def transformed(self, values: Values, averages: Array) -> Array:
        """The cell averages of the GP of the curve `linear_in`, from those of its own."""
        return averages

    def as_linear(self, values: Values, realisation: Realisation, z: Array) -> Realisation:
        """The same curves as realisations of that GP, with as many derivatives at `z`."""
        return realisation

    def transformed_moments(self, values: Values, covariance: Array) -> tuple[Array, Array]:
        """The prior mean and covariance of `transformed`, for a zero-mean GP of this covariance."""
        return np.zeros(covariance.shape[:-1]), covariance

    def coordinate(self, z: Array) -> Array:
        """The kernel's input x(z)."""
        return z

    def is_physical(self, values: Values) -> Any:
        return self.mean.is_physical(values, self.z_max)

    def unresolved(
        self, values: Values, evaluator: "Evaluator", covariance: Array | None = None
    ) -> Any:
        """`Realisation.unresolved`, from the kernel's `covariance` between cells, if given."""
        return 0.0

    def evaluator(self, z: Array, distances: bool = True) -> "Evaluator":
        return GridEvaluator(self, z, distances)

    @cached_property
    def chart(self) -> "Chart":
        """The coordinates in which solvers move its GP and its parameters."""
        return Chart()

    @cached_property
    def cells(self) -> Cells:
        """Redshifts that resolve the distances of the data."""
        return Cells.spanning(max(self.z_max, 1e-3), self.spec.cells)

    @cached_property
    def grid(self) -> Grid:
        """The cells over which the GP is averaged. They reach a little past the data."""
        z = np.expm1(np.linspace(0, np.log1p(1.1 * self.z_max + 0.1), self.cells.count + 1))
        return Grid(z, self.coordinate)

    @property
    def edges(self) -> Array | None:
        return self.grid.edges

    def _kernel(self) -> Kernel:
        return Kernel(self.spec.kernel)

    def _mean(self) -> Mean:
        return Mean("zero")


def why_no_growth(curve: Curve) -> str:
    """The end of a message, for a curve that has no matter."""
    return (
        f"growth needs the density of matter, which curve: {curve.name} does not tell from dark "
        "energy; use curve: w, curve: f_de or a theory"
    )


class Chart:
    """Coordinates and a start that make the data nearly linear. They change speed, not results."""

    def pivots(self, priors: Priors) -> dict[str, tuple[float, float]]:
        """The centre and width of coordinates that the data fix better than some parameters."""
        return {}

    def from_pivots(
        self, values: Values, realisation: Realisation
    ) -> tuple[dict[str, Array], Array]:
        """The parameters whose coordinates `values` hold, and ln of the Jacobian determinant."""
        raise NotImplementedError

    def nearly_linear(self, priors: Priors) -> list[str]:
        """The free parameters that the fast path integrates out together with the GP.

        One with a floor, such as the neutrino mass, piles up there and is far from Gaussian.
        """
        return [name for name in priors.physical if priors.by_name[name].parameter.floor is None]

    def rescaling(self, values: Values, reference: Values) -> Any:
        """The factor on the GP that does to BAO what the change from `reference` does."""
        return 1.0

    def start(self, values: Values, sites: Sites) -> Array:
        """The GP at the sites, where the search for the most probable one begins."""
        return np.zeros(len(sites))

    def step_limit(self, at_sites: Array, sites: Sites) -> Array:
        """The change at each site over which the data stop being linear in it."""
        return np.ones_like(at_sites)


class Evaluator:
    """A curve at fixed redshifts. `edges` bound the cells whose averages it needs.

    One that `trusts_values` is only ever given the values of the very curves that it is to show,
    so it need not work out again those of `Curve.derived` that they hold.
    """

    edges: Array | None = None
    trusts_values = False

    def __init__(self, curve: Curve, z: Array, distances: bool) -> None:
        self.curve, self.z, self.distances = curve, z, distances

    def histories(
        self, values: Values, realisation: Realisation, order: int = 0
    ) -> ExpansionHistory:
        raise NotImplementedError

    @property
    def frame(self) -> Sites:
        """The sites on which all its redshifts depend."""
        return Sites(np.empty(0), self.edges)

    def realisation(self, at_frame: Array, drawn: list[Array], unresolved: Any) -> Realisation:
        """Join the GP at the `frame` and its derivatives at the evaluator's redshifts."""
        return Realisation(at_frame[:, :1], at_frame, drawn, unresolved)


class GridEvaluator(Evaluator):
    """The evaluator of any curve whose H is smooth across a cell."""

    def __init__(self, curve: Curve, z: Array, distances: bool) -> None:
        super().__init__(curve, z, distances)
        self.edges = curve.edges
        self._here, self._along = curve.grid.reading(z), curve.grid.reading(curve.grid.z)

    def histories(
        self, values: Values, realisation: Realisation, order: int = 0
    ) -> ExpansionHistory:
        curve = self.curve
        with np.errstate(all="ignore"):
            derivatives = curve.hubble(values, self.z, Process(realisation, self._here), order)
            along = self.along(values, realisation)
            values = {**values, "H0": along[..., :1]}
            comoving = (1 / along) @ self._here.distance.T if self.distances else None
        return ExpansionHistory(self.z, derivatives, values, comoving)

    def along(self, values: Values, realisation: Realisation) -> Array:
        """H at the edges of the cells."""
        smooth = Process(Realisation(realisation.origin, realisation.averages), self._along)
        return self.curve.hubble(values, self.curve.grid.z, smooth, 0)[0]
