"""What a parameter declares about itself. Solvers and verdicts read this, and never its name."""

import math
from dataclasses import KW_ONLY, dataclass
from enum import Enum

# A flat prior may start at 0, where a length scale or a smoothness is undefined.
_SMALLEST_POSITIVE = 1e-12


class Role(Enum):
    """Where a parameter enters the model."""

    COSMOLOGY = "the universe, apart from its dark energy: H0, omegam, r_d, ..."
    DARK_ENERGY = "the density of dark energy, as w does"
    NUISANCE = "the prediction of one data set, as a calibration does"
    NOISE = "the likelihood of one data set, as an intrinsic scatter does"
    KERNEL = "the covariance of a GP"
    MEAN = "the mean function of a GP"


@dataclass(frozen=True)
class Normal:
    """A normal default prior."""

    loc: float
    scale: float


@dataclass(frozen=True)
class Parameter:
    """A parameter, with its role and its default prior: a flat range, a `Normal`, or one value.

    `typical` brackets, in the parameter's own units, where samplers and optimisers start.
    A `logarithmic` parameter is positive, and its default range is that of its log10.
    `null` is its value in the null model: LCDM for dark energy, and no drift for a drift.
    """

    name: str
    latex: str
    default: tuple[float, float] | Normal | float
    typical: tuple[float, float]
    logarithmic: bool = False
    largest: float = math.inf
    _: KW_ONLY
    role: Role
    null: float | None = None
    floor: float | None = None  # a physical lower limit, against which its posterior may pile up
    stem: str = ""  # its name without the number of its term in a kernel, for priors and tables
    unit: float = 1.0  # that of `largest`, and of the smallest value allowed
    fiducial: float | None = None  # its value in mocks; by default `null`, or else a typical one

    @property
    def is_hyperparameter(self) -> bool:
        """Whether it shapes the prior of a GP, and so reaches the data only through that GP."""
        return self.role in (Role.KERNEL, Role.MEAN)

    @property
    def limits(self) -> tuple[float, float]:
        """The smallest and the largest value that a logarithmic parameter may take."""
        return _SMALLEST_POSITIVE * self.unit, self.largest * self.unit

    @property
    def in_mocks(self) -> float:
        """Its value in a mock, unless another is given."""
        choices = self.fiducial, self.null, sum(self.typical) / 2
        return next(value for value in choices if value is not None)

    @property
    def forms(self) -> list[str]:
        """The names under which it can be given a prior."""
        return [self.name, f"log10_{self.name}"] if self.logarithmic else [self.name]
