"""What every probe has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import ROW_LABELS
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.numerics.linalg import invert_lower
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.probes.drift import DRIFTS
from cobaya_gengp.physics.probes.noise import (
    SCATTER,
    Guide,
    ScatteredNoise,
    parameter_with_prior,
    whitened,
)
from cobaya_gengp.physics.probes.nuisance import NuisanceProcess, OwnParameters
from cobaya_gengp.physics.registry import register

PROBES: dict[str, type["Probe"]] = {}

# Claims about `predict`, on which solvers take shortcuts.
_SHORTCUTS = ("is_direct", "is_pointwise", "ignores_hubble", "is_scale_free", "sets_scale")
# A factor on distances cancels in the one, and is no part of the other.
_NEVER_DRIFT = ("F_AP", "f_sigma8")


@dataclass(frozen=True)
class Reduced:
    """ln L = log_constant - |observed - whitener @ predicted|^2 / 2, for predictions at `z`."""

    z: Array
    whitener: Array
    observed: Array
    log_constant: float


class Probe(ABC):
    """One data set, with what predicts it. A subclass needs `kind` and `predict`.

    Its `parameters` and `processes` are the data set's own: a fit calls them NAME_name, and
    `predict` and `log_likelihood` by their plain names.
    `shared_parameters`, such as r_d, are the universe's.
    """

    kind: ClassVar[str]
    parameters: tuple[Parameter, ...] = ()
    processes: tuple[NuisanceProcess, ...] = ()
    shared_parameters: tuple[Parameter, ...] = ()

    # What `predict` asks of the background.
    needs_distance = True
    needs_growth = False
    is_early = False  # it needs the early universe
    derived_needs: tuple[str, ...] = ()  # values that a curve or a theory computes for it

    # A subclass with another `predict` inherits none of these five, and must claim them again.
    is_direct = False  # its rows are values of H, or of y
    is_pointwise = False  # each prediction follows from H and D_M at its own node, and not from H0
    ignores_hubble = False  # it reads distances alone
    is_scale_free = False  # it is unchanged when H is multiplied by a constant
    sets_scale = False  # it measures H in km/s/Mpc, with no free calibration

    is_cosmological = True
    is_computable = True  # a user's function is not, once it has been saved and read back
    free_offsets = 0  # parameters that it integrates out itself

    def __init_subclass__(cls) -> None:
        for shortcut in _SHORTCUTS:
            claimant: Any = next(base for base in cls.__mro__ if shortcut in vars(base))
            if any(getattr(claimant, n, None) is not getattr(cls, n) for n in ("predict", "rows")):
                setattr(cls, shortcut, False)
        if "chi2" in vars(cls):  # nothing would call it
            raise TypeError(f"{cls.__name__} must give its `log_likelihood`, and not a chi2")
        if "kind" in vars(cls):
            register(PROBES, cls.kind, cls)
            ROW_LABELS.setdefault(cls.kind, (cls.kind,))

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.drift = DRIFTS[data.drift](data) if data.drift else None
        if self.drift:
            self.parameters += self.drift.parameters
            self.processes += self.drift.processes
        self.guide: Guide = getattr(data, "guide", Guide())
        if data.scatter:
            self.parameters += (self._scatter_parameter(),)
        # In the coordinate that a guide gives it, a scatter no longer piles up against zero.
        self.parameters = tuple(
            replace(p, typical=typical, floor=None)
            if (typical := self.guide.typical.get(p.name))
            else p
            for p in self.parameters
        )
        # Whatever its noise, its rows are then values of the curve.
        self.shows_curve = self.is_direct and not self.drift
        if self.drift or not self.is_gaussian:
            self.is_direct = False

    def _scatter_parameter(self) -> Parameter:
        if any(param.name == SCATTER for param in self.parameters):
            raise InputError(f"{self.data.name} has a parameter scatter already; give it one prior")
        param = parameter_with_prior(SCATTER, r"\sigma_\mathrm{int}", self.data.scatter, Role.NOISE)
        return replace(param, floor=0.0)

    def require_given(self, curve: Any) -> None:  # noqa: B027
        """Raise InputError if it asks for what this curve lacks, beyond what it declares."""

    @abstractmethod
    def predict(self, background: Background, parameters: Values) -> Array:
        """The model at the nodes `background.z`, along the last axis."""

    def nodes(self, grid: Array) -> Array:
        """The redshifts of its predictions. Very many rows may be interpolated from `grid`."""
        return self.data.z

    @property
    def other_z(self) -> Array:
        """Redshifts besides its nodes that `predict` asks about, as of lensed sources."""
        return np.empty(0)

    def redshifts(self, nodes: Array) -> Array:
        """Every redshift at which its background is tabulated."""
        return np.concatenate([nodes, self.other_z])

    def needs_hubble(self, z: Array) -> Array:
        """Which predictions of a pointwise probe depend on H."""
        return np.ones(len(z), dtype=bool)

    def predict_in(self, histories: ExpansionHistory, nodes: Array, start: int = 0) -> Array:
        """`predict`, for histories that hold its `redshifts` from the column `start` on."""
        background = histories.background(nodes, start, len(nodes) + len(self.other_z))
        parameters = self.own.values(histories.values)
        predicted = self.predict(background, parameters)
        return self.drifted(predicted, nodes, parameters) if self.drift else predicted

    def drifted(self, predicted: Array, nodes: Array, parameters: Values) -> Array:
        """Return the predictions with its `drift` applied."""
        assert self.drift
        magnitudes = self.drift.magnitudes(nodes, parameters) * self.drifts_at(nodes)
        return predicted * 10 ** (magnitudes / 5)

    def drifts_at(self, nodes: Array) -> Array:
        """Which of its predictions a drift changes."""
        return ~np.isin(self.data.quantities, _NEVER_DRIFT)

    @cached_property
    def own(self) -> OwnParameters:
        """Its parameters and processes, under the names by which a fit knows them."""
        return OwnParameters(self.data.identifier, self.parameters, self.processes)

    def rows(self, z: Array, predicted: Array) -> Array:
        """The model of each row, from the predictions at the nodes `z`."""
        return predicted

    def fitted_rows(self, z: Array, predicted: Array) -> Array:
        """`rows`, with its free offsets at their best."""
        return self.rows(z, predicted)

    def reduce(self, grid: Array) -> Reduced:
        whitener = invert_lower(self.data.factor)
        return Reduced(self.data.z, whitener, whitener @ self.data.values, self.log_normalisation)

    def reduce_for_smooth_curve(self, grid: Array) -> Reduced:
        """`reduce`, where H is a smooth function and not itself a GP, which may be rough."""
        return self.reduce(grid)

    @property
    def figure(self) -> str | None:
        """The report's figure of it; None puts it on the curve's."""
        return None if self.shows_curve else "residuals"

    @property
    def log_normalisation(self) -> float:
        """What turns -chi2/2 into ln L."""
        return self.data.log_normalisation

    @property
    def fractional_errors(self) -> Array:
        """Roughly the fractional error on H of each row."""
        with np.errstate(divide="ignore"):
            return self.data.errors / np.abs(self.data.values)

    def log_likelihood(self, rows: Array, parameters: Values) -> Array:
        """ln L with all constants, for the model's `rows` along the last axis.

        By default it is normal, with the data's covariance and any scatter. Where a subclass gives
        another, the data's values and errors only guide the samplers.
        """
        if self.data.scatter:
            residuals = self._noise.rotated(self.data.values - rows)
            return self._noise.log_likelihood(residuals, parameters[SCATTER])
        residuals = (self.data.values - rows).reshape(-1, len(self.data))
        white = whitened(self.data, residuals.T).T
        return self.log_normalisation - np.vecdot(white, white).reshape(rows.shape[:-1]) / 2

    def likelihood_at(self, z: Array) -> Callable[[Array, Values], Array]:
        """Return ln L as a function of the predictions at the nodes `z`, and of its parameters."""
        if self.has_own_likelihood or not self.data.scatter:
            return lambda predicted, own: self.log_likelihood(self.rows(z, predicted), own)
        # The rows are linear in the predictions, so n rows need no product with an n by n matrix.
        noise, base = self._noise, self.rows(z, np.zeros(len(z)))
        observed = noise.rotated(self.data.values - base)
        design = noise.rotated(self.rows(z, np.eye(len(z))) - base)
        return lambda predicted, own: noise.log_likelihood(
            observed - predicted @ design, own[SCATTER]
        )

    @cached_property
    def _noise(self) -> ScatteredNoise:
        offset_error = self.data.priors.get("Mb", {}).get("scale", np.inf)
        return ScatteredNoise(self.data, offset_error if self.free_offsets else None)

    @property
    def has_own_likelihood(self) -> bool:
        """Whether its noise is anything but normal."""
        return type(self).log_likelihood is not Probe.log_likelihood

    @property
    def is_gaussian(self) -> bool:
        """Whether its noise is normal and has no parameters."""
        return not (self.has_own_likelihood or self.data.scatter)

    @property
    def is_reduced_exactly(self) -> bool:
        """Whether `reduce` gives its likelihood, and not only a guide to it."""
        return self.is_gaussian

    def with_noise_of(self, parameters: Values) -> Dataset:
        """Return its data, with a free scatter held at this value and counted among the errors."""
        if not self.data.scatter:
            return self.data
        return replace(self.data, scatter=None).with_error_floor(abs(float(parameters[SCATTER])))

    def stand_in(self, parameters: Values) -> Dataset:
        """Return data with normal noise that stand for its own, at these values of its parameters.

        A likelihood that belongs to its `kind` cannot be left behind, and so stays.
        """
        return self.with_noise_of(parameters)

    def reduced(self, grid: Array, is_smooth: bool) -> Reduced:
        """Reduce its data or, where that is not exact, the Gaussian that its `guide` describes."""
        data = self.data
        if self.guide.working:
            values, errors = self.guide.working
            data = replace(
                self.stand_in(self.guiding_values), values=values, cov=np.diag(errors**2)
            )
        elif data.scatter:
            data = self.with_noise_of(self.guiding_values)
        probe = self if data is self.data else type(self)(data)
        return probe.reduce_for_smooth_curve(grid) if is_smooth else probe.reduce(grid)

    @property
    def guiding_values(self) -> dict[str, float]:
        """The values of its parameters in its `guide`, or else typical ones."""
        return {param.name: param.in_mocks for param in self.parameters} | {**self.guide.parameters}


def chi2_of(probe: Probe, rows: Array, parameters: Values) -> float:
    """The deviance: twice the fall of ln L from a perfect fit. For normal noise it is chi2."""
    perfect, found = probe.log_likelihood(np.array([probe.data.values, rows]), parameters)
    return float(2 * (perfect - found))


def probe_of(data: Dataset) -> Probe:
    if data.kind not in PROBES:
        raise unknown("kind of data", data.kind, PROBES)
    return PROBES[data.kind](data)


def early_data(datasets: Iterable[Dataset]) -> list[Dataset]:
    """The data sets that only a model with the early universe can predict."""
    return [data for data in datasets if probe_of(data).is_early]


def direct_data(probes: Iterable[Probe]) -> list[Dataset]:
    """The measurements of H, or of y, themselves."""
    return [probe.data for probe in probes if probe.shows_curve]
