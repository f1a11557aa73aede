"""What every probe has."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import ROW_LABELS
from cobaya_gengp.errors import unknown
from cobaya_gengp.numerics.linalg import invert_lower, solve_lower
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.probes.drift import DRIFTS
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
        if self.drift or not self.is_gaussian:
            self.is_direct = False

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
        return None if self.is_direct else "residuals"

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

        By default it is normal, with the data's covariance. Where a subclass gives another, the
        data's values and errors only guide the samplers.
        """
        residuals = (self.data.values - rows).reshape(-1, len(self.data))
        white = solve_lower(self.data.factor, residuals.T)
        return self.log_normalisation - np.vecdot(white.T, white.T).reshape(rows.shape[:-1]) / 2

    @property
    def is_gaussian(self) -> bool:
        """Whether its noise is normal and has no parameters, so that `reduce` is exact."""
        return type(self).log_likelihood is Probe.log_likelihood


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
    return [probe.data for probe in probes if probe.is_direct]
