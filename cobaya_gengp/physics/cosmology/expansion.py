"""Parametric dark-energy densities f(z). Parameter values are floats, or columns (samples, 1)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology import early, friedmann
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.growth import NODES, Growth
from cobaya_gengp.physics.registry import register

THEORIES: dict[str, "ExpansionModel"] = {}

# Their typical ranges suit data that measure H to TYPICAL_PRECISION.
TYPICAL_PRECISION = 0.05
HUBBLE_CONSTANT = Parameter(
    "H0", "H_0", (20.0, 100.0), (65.5, 72.5), role=Role.COSMOLOGY, fiducial=70.0
)
MATTER = Parameter(
    "omegam", r"\Omega_\mathrm{m}", (0.01, 0.99), (0.25, 0.35), role=Role.COSMOLOGY, fiducial=0.3
)
CURVATURE = Parameter("omk", r"\Omega_k", 0.0, (-0.03, 0.03), role=Role.COSMOLOGY)
W0 = Parameter("w", "w_0", (-3.0, 1.0), (-1.25, -0.75), role=Role.DARK_ENERGY, null=-1.0)
WA = Parameter("wa", "w_a", (-3.0, 2.0), (-0.75, 0.75), role=Role.DARK_ENERGY, null=0.0)

# Flat LCDM of Planck 2018 (TT,TE,EE+lowE+lensing).
PLANCK = {"H0": 67.36, "omegam": 0.3153}

# What H(z) may depend on, besides a theory's `parameters`.
STANDARD = ("omk", "omegar", "mnu")

SEARCH_GRID = np.linspace(0, 1, 65)
_SEARCH_ZOOMS = 5


class ExpansionModel(ABC):
    """A theory of dark energy: its density, its parameters and its null model, in one object.

    A subclass with a `name` enters THEORIES, and can then be fitted, mocked and saved. `null` names
    the theory that it becomes when its `own_parameters` take their `null` values; with none, it
    gets no significance. `mean_priors` replace the default priors where it is a GP's mean function.
    """

    name: str
    label: str
    own_parameters: tuple[Parameter, ...] = ()
    null: str | None = None
    is_field = False  # its dark energy is a canonical scalar field
    has_function = False  # part of it is a user's Python function, which no file can hold
    is_saved = False  # it has lost that function, and knows only the samples of a saved fit
    has_jumps = False  # H(z) has steps
    is_sharp = False  # H(z) has features that a spline through a few redshifts would miss
    why_no_growth = ""  # a sentence, if its matter does not cluster as the growth equation says
    mean_priors: Mapping[str, tuple[float, float]] = {"H0": (50.0, 90.0), "omegam": (0.1, 0.5)}

    def __init_subclass__(cls) -> None:
        if "null" not in vars(cls):  # another density need not have its parent's
            cls.null = None
        if "name" in vars(cls):
            register(THEORIES, cls.name, cls())

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of all that H(z) depends on in flat space."""
        return (HUBBLE_CONSTANT.name, MATTER.name, *(p.name for p in self.own_parameters))

    def declared(self, precision: float = TYPICAL_PRECISION) -> list[Parameter]:
        """Declare its parameters, with typical ranges for data with this fractional error on H."""
        shrink = min(precision / TYPICAL_PRECISION, 1.0)
        found = []
        for param in (HUBBLE_CONSTANT, MATTER, *self.own_parameters):
            low, high = param.typical
            middle, reach = (low + high) / 2, shrink * (high - low) / 2
            found.append(replace(param, typical=(middle - reach, middle + reach)))
        return found

    @abstractmethod
    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        """The Taylor coefficients of f about z, up to `order`; f(0) = 1."""

    def solved(self, values: Values) -> "Expansion":
        """Its expansion for these values, for a caller that wants several things of it."""
        return Expansion(self, values)

    def hubble(self, values: Values, z: Any, order: int = 0) -> Array:
        """The `order`-th derivative of H with respect to z; NaN where H^2 is not positive."""
        z = np.asarray(z, dtype=float)
        with np.errstate(all="ignore"):
            density = self._density_series(values, z, order)
            return friedmann.hubble_derivatives(values, z, density)[-1]

    def early_universe(self, values: Values) -> dict[str, Any]:
        return self.solved(values).early_universe()

    def growth(self, values: Values) -> Growth:
        return self.solved(values).growth()

    def is_physical(self, values: Values, z_max: float) -> Any:
        """Whether H^2 is positive and finite on all of [0, z_max]: a bool, or one per sample."""
        matter, curvature = values["omegam"], values.get("omk", 0.0)
        dark = friedmann.dark_share(values)
        # Then no term of H^2 / (1+z)^2 = (matter z + matter + curvature) + ... is negative.
        surely = (matter >= 0) & (matter + curvature >= 0) & (dark >= 0)
        surely = surely & self._has_positive_density(values, z_max)
        names = [name for name in (*self.parameters, *STANDARD) if name in values]
        if not any(isinstance(values[name], np.ndarray) and values[name].ndim for name in names):
            if surely:
                return True
            columns = {name: np.full((1, 1), values[name]) for name in names}
            return bool(self._has_no_pole(values, z_max) and self._search(columns, z_max)[0])

        surely, regular, *arrays = np.broadcast_arrays(
            surely, self._has_no_pole(values, z_max), *(values[name] for name in names)
        )
        physical = surely[:, 0].copy()
        doubtful = ~physical & regular[:, 0]
        columns = {name: array[doubtful] for name, array in zip(names, arrays, strict=True)}
        physical[doubtful] = self._search(columns, z_max)
        return physical

    def _has_positive_density(self, values: Values, z_max: float) -> Any:
        return True

    def _has_no_pole(self, values: Values, z_max: float) -> Any:
        return True

    def _smooth_square(self, values: Values, z: Array) -> Array:
        """A function with the sign of H^2 and no narrow features."""
        return friedmann.square_series(values, z, self._density_series(values, z, 0))[0]

    def _search(self, columns: Values, z_max: float) -> Array:
        """Looks for H^2 <= 0 on a grid, and zooms in wherever it could hide between nodes."""
        positive = np.ones(len(columns["omegam"]), dtype=bool)
        sample = np.arange(len(positive))
        z = np.tile(np.expm1(np.log1p(z_max) * SEARCH_GRID), (len(sample), 1))
        for _ in range(_SEARCH_ZOOMS):
            with np.errstate(all="ignore"):
                square = self._smooth_square({k: v[sample] for k, v in columns.items()}, z)
                left, middle, right = square[:, :-2], square[:, 1:-1], square[:, 2:]
                # A parabola dips below its nodes by at most 1/8 of their second difference.
                close = np.minimum(np.minimum(left, middle), right) < left - 2 * middle + right
            positive[sample[~(square > 0).all(axis=1)]] = False
            row, node = np.nonzero(close & positive[sample, None])
            if not len(row):
                break
            low, high = z[row, node, None], z[row, node + 2, None]
            sample, z = sample[row], low + (high - low) * SEARCH_GRID
        return positive


class Expansion:
    """A theory at one point of its parameters, or at a batch of them."""

    def __init__(self, model: ExpansionModel, values: Values) -> None:
        self.model, self.values = model, values

    def density_series(self, z: Any, order: int) -> list[Any]:
        """The Taylor coefficients of f about z."""
        return self.model._density_series(self.values, z, order)

    def matter_series(self, z: Any, order: int) -> list[Any] | None:
        """The Taylor coefficients of what an interaction adds to omegam (1+z)^3; None with none."""
        return None

    def hubble(self, z: Any, order: int = 0) -> Array:
        return self.model.hubble(self.values, z, order)

    def comoving(self, distance: ComovingDistance) -> Array:
        """The radial comoving distance in Mpc, at the redshifts of `distance`."""
        return distance(self.hubble)

    def early_components(self) -> tuple[Values, Callable[[Array], Any]]:
        """Values whose omegam is that of the early universe, and the f(z) that goes with them."""
        return self.values, lambda z: self.density_series(z, 0)[0]

    def early_universe(self) -> dict[str, Any]:
        return early.early_universe(*self.early_components())

    def growth(self) -> Growth:
        return Growth(self.values, lambda: self.hubble(NODES))


class _Lambda(ExpansionModel):
    """f = 1."""

    name = "lcdm"
    label = "ΛCDM"

    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        return [1.0] + [0.0] * order


class _ConstantW(ExpansionModel):
    """f = (1+z)^(3 (1+w))."""

    name = "wcdm"
    label = "wCDM"
    own_parameters = (W0,)
    null = "lcdm"
    mean_priors = {**ExpansionModel.mean_priors, "w": (-2.0, 0.0)}

    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        series = [(1 + z) ** (3 * (1 + values["w"]))]
        for k in range(order):
            series.append(series[k] * (3 * (1 + values["w"]) - k) / ((k + 1) * (1 + z)))
        return series


class _LinearW(ExpansionModel):
    """CPL (Chevallier & Polarski 2001; Linder 2003): w(z) = w + wa z / (1+z).

    So f = (1+z)^(3 (1+w+wa)) exp(-3 wa z / (1+z)).
    """

    name = "cpl"
    label = "CPL"
    own_parameters = (W0, WA)
    null = "lcdm"
    mean_priors = {**_ConstantW.mean_priors, "wa": (-2.0, 2.0)}

    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        w, wa, a = values["w"], values["wa"], 1 / (1 + z)
        # The coefficients of (ln f)' = 3 a (1 + w + wa - wa a).
        slope = [3 * a * (-a) ** k * (1 + w + wa - (k + 1) * wa * a) for k in range(order)]
        density = np.exp(3 * (1 + w + wa) * np.log1p(z) - 3 * wa * (z * a))
        return friedmann.exponential_series(density, slope)


class _Pade(ExpansionModel):
    """f = (1 + P1 z + P2 z^2) / (1 + Q1 z + Q2 z^2)."""

    name = "pade"
    label = "Padé"
    # It has no `null`: LCDM is a whole plane of its parameters, where no test is valid.
    own_parameters = tuple(
        Parameter(
            f"{p}{n}", f"{p}_{n}", (-2.0, 2.0), (0.25, 0.75), role=Role.DARK_ENERGY, fiducial=0.0
        )
        for p in "PQ"
        for n in (1, 2)
    )

    def _density_series(self, values: Values, z: Array, order: int) -> list[Any]:
        p, q = (
            [_quadratic(a, b, z), a + 2 * b * z, b] + [0.0] * order
            for a, b in [(values["P1"], values["P2"]), (values["Q1"], values["Q2"])]
        )
        series: list[Any] = []
        for k in range(order + 1):
            series.append((p[k] - sum(series[i] * q[k - i] for i in range(k))) / q[0])
        return series

    def _has_no_pole(self, values: Values, z_max: float) -> Any:
        return _stays_positive(values["Q1"], values["Q2"], z_max)

    def _has_positive_density(self, values: Values, z_max: float) -> Any:
        return _stays_positive(values["P1"], values["P2"], z_max) & self._has_no_pole(values, z_max)

    def _smooth_square(self, values: Values, z: Array) -> Array:
        return super()._smooth_square(values, z) * _quadratic(values["Q1"], values["Q2"], z)


def _quadratic(a: Any, b: Any, z: Any) -> Any:
    return 1 + z * (a + b * z)


def _stays_positive(a: Any, b: Any, z_max: float) -> Any:
    """Whether 1 + a z + b z^2 > 0 on all of [0, z_max]."""
    harmless_vertex = (a >= 0) | (-a >= 2 * b * z_max) | (a * a < 4 * b)
    return (_quadratic(a, b, z_max) > 0) & harmless_vertex
