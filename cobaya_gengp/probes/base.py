"""What every probe has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import ROW_LABELS
from cobaya_gengp.errors import unknown
from cobaya_gengp.gp.linalg import invert_lower, solve_lower
from cobaya_gengp.inference.priors import Hyperparameter

PROBES: dict[str, type["Probe"]] = {}


@dataclass(frozen=True)
class Reduced:
    """ln L = log_constant - |observed - whitener @ predicted|^2 / 2, for predictions at `z`."""

    z: Array
    whitener: Array
    observed: Array
    log_constant: float


class Probe(ABC):
    """One data set, with what predicts it. A subclass needs `kind` and `predict`."""

    kind: ClassVar[str]
    is_cosmological = True
    is_direct = False  # its rows are values of H, or of y
    is_scale_free = False  # it is unchanged when H is multiplied by a constant
    sets_scale = False  # it measures H in km/s/Mpc, with no free calibration
    is_early = False  # it measures the early universe
    needs_distance = True
    derived_needs: tuple[str, ...] = ()  # values that a curve or a theory computes for it
    parameters: tuple[Hyperparameter, ...] = ()
    free_offsets = 0  # parameters that it integrates out itself
    figure: str | None = "residuals"  # the report's figure of it; None puts it on the curve's

    def __init_subclass__(cls) -> None:
        PROBES[cls.kind] = cls
        ROW_LABELS.setdefault(cls.kind, (cls.kind,))

    def __init__(self, data: Dataset) -> None:
        self.data = data

    @abstractmethod
    def predict(self, z: Array, hubble: Array, transverse: Array, values: Values) -> Array:
        """At its `nodes` (the last axis), each from H and D_M at that node alone."""

    def nodes(self, grid: Array) -> Array:
        """The redshifts of its predictions. Very many rows may be interpolated from `grid`."""
        return self.data.z

    def needs_hubble(self, z: Array) -> Array:
        return np.ones(len(z), dtype=bool)

    def rows(self, z: Array, predicted: Array) -> Array:
        """The model of each row, from the predictions at the nodes `z`."""
        return predicted

    def fitted_rows(self, z: Array, predicted: Array) -> Array:
        """`rows`, with its free offsets at their best."""
        return self.rows(z, predicted)

    def reduce(self, grid: Array) -> Reduced:
        whitener = invert_lower(self.data.factor)
        return Reduced(self.data.z, whitener, whitener @ self.data.values, self.log_normalisation)

    @property
    def is_apparent(self) -> bool:
        """Whether it holds apparent magnitudes, and so can give an absolute one."""
        return False

    @property
    def log_normalisation(self) -> float:
        """What turns -chi2/2 into ln L."""
        return self.data.log_normalisation

    @property
    def fractional_errors(self) -> Array:
        """Roughly, of H."""
        with np.errstate(divide="ignore"):
            return self.data.errors / np.abs(self.data.values)

    def chi2(self, rows: Array) -> float:
        residual = solve_lower(self.data.factor, self.data.values - rows)
        return float(residual @ residual)

    def as_hubble(self, rdrag: Any) -> tuple[Array, Array, Array] | None:
        """The redshifts, values and errors of H, from rows that give it at this r_d."""
        return None


def probe_of(data: Dataset) -> Probe:
    if data.kind not in PROBES:
        raise unknown("kind of data", data.kind, PROBES)
    return PROBES[data.kind](data)
