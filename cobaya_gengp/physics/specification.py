"""Everything that defines a model, as one value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.physics.cosmology.expansion import ExpansionModel
from cobaya_gengp.physics.cosmology.theory import Theory

DEFAULT_CELLS = 64


@dataclass(frozen=True, eq=False)
class Specification:
    """The fields are the options of `cobaya_gengp.GP`. `curve` may also be a parametric theory.

    A theory, there or as the `mean`, is a registered name or else the object itself.
    No `mean` is the curve's default. `z_max` is the end of the curve, by default that of
    the data. A parametric theory has `radiation` if that is set, or if the data need it.
    """

    datasets: Sequence[Dataset]
    kernel: str | Kernel = "matern"
    mean: str | ExpansionModel | None = None
    priors: Mapping[str, Any] | None = None
    cells: int = DEFAULT_CELLS
    curve: str | ExpansionModel = "H"
    z_max: float | None = None
    radiation: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "datasets", tuple(self.datasets))

    @classmethod
    def from_options(cls, datasets: Sequence[Dataset], options: Mapping[str, Any]) -> Self:
        """Build one from a component's options, or from `options`. Other keys are ignored."""
        return cls(
            datasets, **{f.name: options[f.name] for f in fields(cls)[1:] if f.name in options}
        )

    def options(self) -> dict[str, Any]:
        """All but the data, as plain values."""
        found = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        found |= {key: x.record() for key, x in found.items() if isinstance(x, Theory)}
        return found | {"kernel": Kernel(self.kernel).expression}

    @property
    def curve_name(self) -> str:
        """The name of the curve, or of the theory."""
        return self.curve if isinstance(self.curve, str) else self.curve.name

    def changed(self, **changes: Any) -> Self:
        return replace(self, **changes)
