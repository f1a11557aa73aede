"""What every model has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.conditioning import Conditioned
from cobaya_gengp.gp.sites import SamePoints, Sites
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.curves import curve_of
from cobaya_gengp.physics.derived_priors import with_priors_as_data
from cobaya_gengp.physics.observables import Observables
from cobaya_gengp.physics.optical_depth import with_optical_depth
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.supernovae import with_magnitude_prior
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.models.unknowns import Unknowns

# ln L, then the mean and the standard deviation of H(0).
Evaluation = tuple[float, float, float]
REJECTED: Evaluation = (-np.inf, 0.0, 1.0)

# A prior variance that is this many times too large for the errors to survive is rejected.
HOPELESS_ROUNDING = 10.0

_BATCH_NUMBERS = 500_000  # matrix elements worked on at once: few enough to stay in cache


def all_rejected(count: int) -> Array:
    """The three rows of a batch, for its sound points to fill in."""
    return np.tile(np.array(REJECTED)[:, None], count)


def batches(count: int, numbers_each: int) -> Iterator[slice]:
    size = max(_BATCH_NUMBERS // max(numbers_each, 1), 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def rows_of(values: Values, rows: Any) -> dict[str, Array]:
    return {name: column[rows] for name, column in values.items()}


def each(values: Values) -> Iterator[dict[str, float]]:
    """A batch, one point at a time. The wide columns, which hold GPs, are left out."""
    scalars = {name: column for name, column in values.items() if column.shape[1] == 1}
    for row in np.hstack(list(scalars.values())).tolist():
        yield dict(zip(scalars, row, strict=True))


def _require_distinct(parameters: list[Parameter]) -> None:
    """Raise InputError if a theory's parameter has the name of one of the kernel or of the data."""
    names = [name for param in parameters for name in param.forms]
    for param in parameters:
        if param.role is Role.DARK_ENERGY and names.count(param.name) > 1:
            raise InputError(
                f"{param.name} is also a parameter of the kernel or of the data; call the theory's "
                f"{param.name}_de"
            )


class Model(ABC):
    """A specification with its solver, which integrates the GP at `sites` out.

    `spec` holds every prior, also those that the one given left to the defaults.
    """

    is_linear = False  # whether the data measure the GP itself, at the sites
    tolerance = 0.01  # the integration error aimed at, in ln Z and in standard deviations of H0
    is_cheap = False  # whether an evaluation takes well under a millisecond

    def __init__(self, spec: Specification) -> None:
        spec = with_optical_depth(with_priors_as_data(spec))
        self.datasets = with_magnitude_prior(spec.datasets, spec.priors)
        integrated = {name: prior for data in self.datasets for name, prior in data.priors.items()}
        self.probes = [probe_of(data) for data in self.datasets]
        self.curve = curve = curve_of(spec, self.probes)
        self.kernel, self.mean, self.z_max = curve.kernel, curve.mean, curve.z_max
        self.label, self.is_cosmological = curve.label, curve.is_cosmological
        # Whether the scale of H is made up, because no data depend on it.
        self.is_anchored = bool(self.probes) and all(p.is_scale_free for p in self.probes)
        self.is_anchored &= curve.is_direct and curve.has_process
        shared = [p for probe in self.probes for p in probe.shared_parameters]
        shared = [param for param in shared if param.name not in curve.derived]
        nuisance = [param for probe in self.probes for param in probe.own.parameters]
        if len({param.name for param in nuisance}) < len(nuisance):
            raise InputError("data sets with parameters of their own need different names")
        own = curve.parameters()
        _require_distinct([*own, *shared, *nuisance])
        chosen = spec.priors
        if integrated and chosen:
            chosen = {name: prior for name, prior in chosen.items() if name not in integrated}
        self.priors = Priors([*own, *shared, *nuisance], chosen, self.kernel.ordered)
        priors = self.priors.describe() | integrated
        self.spec = spec.changed(datasets=self.datasets, mean=self.mean.specified, priors=priors)

    @property
    def is_current(self) -> bool:
        """Whether its curve, theory and probes are still those that their names stand for."""
        parts = [self.curve, self.mean.theory, *self.probes]
        probes = [probe_of(data) for data in self.datasets]
        curve = curve_of(self.spec, probes)
        return list(map(type, parts)) == list(map(type, [curve, curve.mean.theory, *probes]))

    @property
    def has_H0(self) -> bool:
        return self.is_cosmological and not self.is_anchored

    @cached_property
    def observables(self) -> Observables:
        return Observables(self.curve, self.probes)

    @cached_property
    def sites(self) -> Sites:
        return self.observables.sites

    @property
    def uncertain(self) -> str | None:
        """The derived parameter that the GP leaves uncertain, for a chain to draw."""
        if self.curve.is_direct:
            return "H0" if self.has_H0 else None
        return "thetastar" if "thetastar" in self.curve.derived else None

    @cached_property
    def unknowns(self) -> Unknowns:
        """The GPs alone."""
        return Unknowns(self.observables, self.priors)

    def unknowns_about(self, values: Values) -> Unknowns:
        """The GPs and the free physical parameters, for a study that is linear about `values`."""
        return Unknowns(self.observables, self.priors, self.priors.physical, values)

    def node_counts(self) -> list[int]:
        """The sizes of the projections of its data that are worth trying."""
        return []

    def affordable_samples(self, stratified: bool = False) -> int:
        """How many samples a result keeps; each costs a factorisation for every band."""
        fewest, most = (1000, 4000) if stratified and self.is_linear else (2000, 40_000)
        return int(np.clip(1e10 / max(len(self.sites), 1) ** 3, fewest, most))

    @abstractmethod
    def evaluate(self, values: Values) -> Evaluation:
        """ln L, and H0 with its error, at one point; REJECTED where the model is unphysical."""

    def condition(self, values: Values, known: Array | None = None) -> Conditioned:
        """The GP given the data, for a batch of columns; and given H(0), if `known` holds that."""
        raise NotImplementedError

    @cached_property
    def largest_variance(self) -> float:
        """The prior variance at which rounding may match the smallest variance of the posterior."""
        if not (self.curve.is_direct and self.curve.has_process and self.probes):
            return np.inf
        finest = min(
            p.data.factor.diagonal().min() if p.is_direct else 70 * p.fractional_errors.min()
            for p in self.probes
        )
        terms = sum(map(len, self.datasets)) if self.is_linear else 500  # else the nugget's
        return float(finest**2 / terms / np.finfo(float).eps)

    def is_sound(self, values: Values) -> Array:
        """Which points of a batch are physical, and not lost to rounding."""
        return self.curve.is_physical(values) & (self.rounding(values) < HOPELESS_ROUNDING)

    def rounding(self, values: Values) -> Array:
        """The prior's variance over `largest_variance`, for a batch."""
        return self.kernel.matrix(self._ends, values).max(axis=(1, 2)) / self.largest_variance

    @cached_property
    def _ends(self) -> SamePoints:
        return SamePoints(self.curve.coordinate(np.array([self.curve.origin, self.z_max])))

    def from_unit(self, unit: Array) -> tuple[Array, Array]:
        """Points for those of the unit cube, and ln of the prior over their density."""
        return self.priors.spread_from_unit(unit)

    def plugged_in(self, values: Values) -> dict[str, Array]:
        """A batch, with all that predictions need besides the curve's GP."""
        return self.curve.completed(values)

    def prior_covariance(self, values: Values) -> Array:
        """The prior covariance of the GP at the sites, for a batch of columns."""
        return self.unknowns.curve.prior(values)[0].covariance

    @abstractmethod
    def evaluate_batch(self, values: Values) -> Array:
        """`evaluate` as three rows, for a batch of columns."""

    def evaluate_points(self, points: Array) -> Array:
        """`evaluate_batch` at points (samples, free parameters) in their sampled form."""
        return self.evaluate_batch(self.priors.columns(points))

    def log_likelihood(self, points: Array) -> Array:
        """The first row of `evaluate_points`."""
        return self.evaluate_points(points)[0]
