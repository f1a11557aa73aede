"""A user's own H(z) or w(z), as the truth of mocks.

Either table gives the density of dark energy, f(z), through a cubic spline. Distances, growth and
the early universe then follow from the Friedmann equation, as they do for any other model.

Past the table's end, which only the CMB and growth depend on, f (or ln f, for a table of w) goes
on as a straight line in the scale factor. That keeps w continuous, and the density bounded.
"""

import os
from abc import abstractmethod
from math import factorial
from pathlib import Path
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets.reader import names
from cobaya_gengp.datasets.reader.table import read_table
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology import friedmann
from cobaya_gengp.physics.cosmology.expansion import ExpansionModel

_FEWEST_ROWS = 4  # for a cubic
_FIRST_REDSHIFT = 0.011  # a table may start this late, and is then extrapolated to z = 0
_HUBBLE_CONSTANTS = (20.0, 200.0)  # km/s/Mpc
_LARGEST_W = 10.0
_POINTS_PER_ROW = 16  # for the integral of w


class TabulatedModel(ExpansionModel):
    """A theory from a table. It has LCDM's parameters, and the table may have `settled` some."""

    settled: dict[str, float] = {}

    def __init__(self, z: Array, label: str) -> None:
        self.name, self.z_max, self.label = "table", float(z[-1]), label

    @abstractmethod
    def _series_within(self, values: Values, z: Array, order: int) -> list[Any]:
        """The Taylor coefficients of f, or of ln f, at redshifts that the table covers."""

    def _continued_series(self, values: Values, z: Array, order: int) -> list[Any]:
        within = self._series_within(values, np.minimum(z, self.z_max), max(order, 1))
        # There S = S(end) + S'(end) (a_end - a) / a_end^2, and a has the coefficients -(-a)^(k+1).
        a, a_end = 1 / (1 + z), 1 / (1 + self.z_max)
        slope = within[1] / a_end**2
        beyond = [within[0] + slope * (a_end - a)]
        beyond += [slope * (-a) ** (k + 1) for k in range(1, order + 1)]
        return [np.where(z <= self.z_max, within[k], beyond[k]) for k in range(order + 1)]

    def _has_positive_density(self, values: Values, z_max: float) -> Any:
        return False  # not for certain, so that H^2 is looked at


class TabulatedHubble(TabulatedModel):
    """f is what the Friedmann equation leaves of H^2, given omegam."""

    def __init__(self, z: Array, hubble: Array, source: str) -> None:
        from scipy.interpolate import CubicSpline

        super().__init__(z, f"H(z) of {source}")
        low, high = _HUBBLE_CONSTANTS
        if not low <= hubble[0] <= high or hubble.min() <= 0:
            raise InputError(
                f"{source}: H must be positive and in km/s/Mpc, but it starts at {hubble[0]:g} and "
                f"is {hubble.min():g} at its lowest; multiply a table of E(z) by H0"
            )
        self._square = CubicSpline(z, hubble**2)  # exact for matter and curvature
        self.settled = {"H0": float(np.sqrt(self._square(0.0)))}

    def _series_within(self, values: Values, z: Array, order: int) -> list[Any]:
        others, dark = friedmann.others_series(values, z, order), friedmann.dark_share(values)
        return [
            (self._square(z, k) / factorial(k) / self._square(0.0) - other) / dark
            for k, other in enumerate(others)
        ]

    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        return self._continued_series(values, z, order)


class TabulatedEquationOfState(TabulatedModel):
    """ln f is the integral of 3 (1 + w) / (1 + z), by the conservation of energy."""

    def __init__(self, z: Array, w: Array, source: str) -> None:
        from scipy.interpolate import CubicSpline

        super().__init__(z, f"w(z) of {source}")
        if np.abs(w).max() > _LARGEST_W:
            raise InputError(
                f"{source}: w reaches {w[np.abs(w).argmax()]:g}. If the density passes through "
                "zero there, give H(z) instead"
            )
        rows = np.linspace(0, len(z) - 1, _POINTS_PER_ROW * len(z))
        fine = np.interp(rows, range(len(z)), [0, *z[1:]])
        slope = 3 * (1 + CubicSpline(np.log1p(z), w)(np.log1p(fine))) / (1 + fine)
        self._log_density = CubicSpline(fine, slope).antiderivative()

    def _series_within(self, values: Values, z: Array, order: int) -> list[Any]:
        return [self._log_density(z, k) / factorial(k) for k in range(order + 1)]

    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        log_density, *terms = self._continued_series(values, z, order)
        slope = [k * term for k, term in enumerate(terms, 1)]
        return friedmann.exponential_series(np.exp(log_density), slope)


def tabulated(table: Any) -> TabulatedModel:
    """Read a file, or anything with the columns "z" and either "H" or "w"."""
    is_file = isinstance(table, str | os.PathLike)
    source = Path(table).name if is_file else "the table of the truth"
    try:
        columns = _columns_of_file(Path(table).expanduser()) if is_file else dict(table)
    except OSError as error:
        raise InputError(f"cannot read {table}: {error.strerror}") from None
    except (TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError("a truth is a name, a file, or a table like {'z': z, 'H': H}") from None
    header = [str(name) for name in columns]
    places = {role: names.find(role, header) for role in ("z", "H")}
    places["w"] = names.matching("w|wz|wde", header)
    if len(places["z"]) != 1 or len(places["H"] + places["w"]) != 1:
        raise InputError(
            f"{source} needs a column z and one of H or w, but has {header or 'no header'}"
        )
    chosen = [list(columns.values())[i] for i in places["z"] + places["H"] + places["w"]]
    z, values = _checked(chosen, source)
    return (TabulatedHubble if places["H"] else TabulatedEquationOfState)(z, values, source)


def _columns_of_file(path: Path) -> dict[str, list[str]]:
    table = read_table(path, {})
    return {name: table.column(i) for i, name in enumerate(table.header or [])}


def _checked(columns: list[Any], source: str) -> tuple[Array, Array]:
    """The redshifts and the values, in order of redshift."""
    try:
        z, values = numbers = np.array(columns, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{source}: its two columns must be numbers, equally many") from None
    if numbers.ndim != 2 or not np.isfinite(numbers).all() or len(z) < _FEWEST_ROWS:
        raise InputError(f"{source} needs {_FEWEST_ROWS} rows or more, all of finite numbers")
    z, values = numbers[:, z.argsort()]
    if not 0 <= z[0] <= _FIRST_REDSHIFT:
        raise InputError(f"{source} must start at z = 0, where distances do, and not at {z[0]:g}")
    if not np.diff(z).all():
        raise InputError(f"{source} has z = {z[np.diff(z).argmin()]:g} twice")
    return z, values
