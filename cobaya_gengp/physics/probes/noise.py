"""Noise that has parameters: an intrinsic scatter, and the Gaussian that guides the samplers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.matrices import Covariance
from cobaya_gengp.numerics.linalg import solve_lower
from cobaya_gengp.numerics.tabulated_density import TabulatedDensity
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.priors import Priors

SCATTER = "scatter"

# What is known of a matrix lives as long as the matrix, which never changes.
_IS_DIAGONAL: WeakKeyDictionary[Covariance, bool] = WeakKeyDictionary()
_PRINCIPAL_AXES: WeakKeyDictionary[Covariance, tuple[Array, Array | None]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Guide:
    """Where the posterior of one data set lies. It changes the speed of a fit, never its result.

    `parameters` are values of the data set's own, and `predicted` is a prediction at its nodes.
    `densities` say where the parameters of its noise lie, as quantiles of their priors, and
    `typical` are their quartiles. `working` are values and errors whose Gaussian follows a
    likelihood of its own near that prediction.
    """

    parameters: Mapping[str, float] = field(default_factory=dict)
    predicted: Array | None = None
    densities: Mapping[str, TabulatedDensity] = field(default_factory=dict)
    typical: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    working: tuple[Array, Array] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class GuidedDataset(Dataset):
    """A data set with its `guide`. Only solvers see one: results hold the plain data."""

    guide: Guide = field(default_factory=Guide)


def with_guide(data: Dataset, guide: Guide) -> Dataset:
    return GuidedDataset(**{f.name: getattr(data, f.name) for f in fields(Dataset)}, guide=guide)


def parameter_with_prior(name: str, latex: str, prior: Any, role: Role) -> Parameter:
    """Declare a parameter of which only the prior is known. Mocks take the prior's median."""
    (parsed,) = Priors([Parameter(name, latex, 0.0, (0, 1), role=role)], {name: prior}).all
    lower, median, upper = parsed.from_unit(np.array([0.25, 0.5, 0.75])).tolist()
    default = parsed.describe() if parsed.distribution else (parsed.low, parsed.high)
    default = median if parsed.is_fixed else default
    return Parameter(name, latex, default, (lower, upper), role=role, fiducial=median)


def is_diagonal(data: Dataset) -> bool:
    """Whether its rows are independent."""
    if data.covariance not in _IS_DIAGONAL:
        _IS_DIAGONAL[data.covariance] = np.count_nonzero(data.cov) == len(data)
    return _IS_DIAGONAL[data.covariance]


def whitened(data: Dataset, columns: Array) -> Array:
    """L^-1 times `columns` (rows, any), for the Cholesky factor L of the covariance."""
    return (
        columns / data.errors[:, None] if is_diagonal(data) else solve_lower(data.factor, columns)
    )


def _principal_axes(data: Dataset) -> tuple[Array, Array | None]:
    """The eigenvalues of the covariance, and its eigenvectors; None for those if it is diagonal."""
    if data.covariance not in _PRINCIPAL_AXES:
        found = (data.errors**2, None) if is_diagonal(data) else np.linalg.eigh(data.cov)
        _PRINCIPAL_AXES[data.covariance] = found[0], found[1]
    return _PRINCIPAL_AXES[data.covariance]


class ScatteredNoise:
    """Normal noise of covariance C + s^2 I, for any scatter s.

    Along the eigenvectors of C the rows are independent, with the variances v = lambda + s^2, so

        ln L = -sum(r^2 / v + ln(2 pi v)) / 2

    An offset of all the rows, such as the supernovae's magnitude, is integrated out if it has an
    `offset_error`: that of its normal prior, or infinity for a flat prior of unit density.
    """

    def __init__(self, data: Dataset, offset_error: float | None = None) -> None:
        self._variances, self._axes = _principal_axes(data)
        self._offset_error, self._ones = offset_error, self.rotated(np.ones(len(data)))

    def rotated(self, rows: Array) -> Array:
        """The components of `rows` along the eigenvectors."""
        return rows if self._axes is None else rows @ self._axes

    def log_likelihood(self, rotated: Array, scatter: Any) -> Array:
        """ln L with all constants, of residuals that have been `rotated`."""
        variances = self._variances + np.square(scatter)
        weighted = rotated / variances
        chi2 = np.vecdot(weighted, rotated) + np.log(2 * np.pi * variances).sum(axis=-1)
        if (error := self._offset_error) is not None:
            precision = (1 / variances) @ self._ones**2 + error**-2
            chi2 = chi2 - (weighted @ self._ones) ** 2 / precision
            chi2 = chi2 + np.log(precision * (error**2 if error < np.inf else 1 / (2 * np.pi)))
        return -chi2 / 2
