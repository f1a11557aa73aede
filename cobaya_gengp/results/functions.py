"""A user's function of the cosmology, in place of the name of a quantity."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology.quantities import Quantity
from cobaya_gengp.physics.cosmology.questions import Cosmology, called

# From `cosmo` and redshifts, to an array (batch, redshifts).
Function = Callable[[Any, Array], Any]

_RESCALING = 1.1
# The power of the scale of H that each goes as: quantities by their unit, and parameters.
_POWERS = {"km/s/Mpc": 1, "Mpc": -1, "Gyr": -1, "H0": 1, "rdrag": -1}


def name_of(function: Function) -> str:
    """What messages and figures call it."""
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else "the function"


@dataclass(frozen=True)
class UserQuantity:
    """A `function` at the redshifts `z`. It needs these `quantities`, at the redshifts `asked`."""

    function: Function
    z: Array
    quantities: Mapping[str, Quantity]
    asked: Array

    @classmethod
    def of(cls, function: Function, z: Array, named: Callable[[str], Quantity]) -> "UserQuantity":
        """Call it once on placeholders, to learn what it asks. `named` looks a quantity up."""
        quantities, asked = {}, [z]

        def quantity(name: str, at: Array) -> Array:
            quantities[name] = named(name)
            asked.append(at)
            return 1.0 + np.tile(at, (2, 1))

        cosmo = Cosmology(quantity, lambda name: np.ones((2, 1)))
        called(function, name_of(function), cosmo, z.copy())
        return cls(function, z, quantities or {"H": named("H")}, np.unique(np.concatenate(asked)))

    def evaluate(
        self, curves: Mapping[str, Array], values: Mapping[str, Array], scale: float = 1.0
    ) -> Array:
        """Its value (curves, z) on draws at `asked`, as it would be with H times `scale`."""
        count, what = len(values["H0"]), name_of(self.function)
        known = {"omk": np.zeros((count, 1))} | {k: x for k, x in values.items() if x.shape[1] == 1}

        def quantity(name: str, at: Array) -> Array:
            if name not in self.quantities or not np.isin(at, self.asked).all():
                raise InputError(f"it must ask the same each time, but did not for {name}")
            wanted = self.quantities[name]
            drawn = curves[wanted.name][:, np.searchsorted(self.asked, at)]
            if wanted.scale_free:
                return drawn
            if wanted.unit == "mag":
                return drawn - 5 * np.log10(scale)
            return drawn * scale ** _POWERS.get(wanted.unit, 0)

        def parameter(name: str) -> Array:
            if name not in known:
                raise unknown("parameter", name, known)
            return known[name] * scale ** _POWERS.get(name, 0)

        found = called(self.function, what, Cosmology(quantity, parameter), self.z.copy())
        if found.shape not in ((count, len(self.z)), (count, 1)):
            raise InputError(
                f"{what} returned the shape {found.shape} for a batch of {count} curves; "
                f"it must be ({count}, {len(self.z)}), with the redshifts along the last axis"
            )
        if np.isnan(found).all():
            raise InputError(f"{what} gives NaN on every curve, at all these redshifts")
        return np.where(np.isfinite(found), found, np.nan) + np.zeros(len(self.z))

    def require_scale_free(
        self, curves: Mapping[str, Array], values: Mapping[str, Array], rdrag_power: int
    ) -> None:
        """Raise InputError if it depends on the scale of H, for a result that lacks that scale."""
        before, after = (self.evaluate(curves, values, scale) for scale in (1.0, _RESCALING))
        tiny = 1e-9 * np.nanmax(np.abs(before))
        if not np.allclose(after / _RESCALING**rdrag_power, before, 1e-6, tiny, equal_nan=True):
            instead = ', or cosmo("rdrag"),' * ("rdrag" in values)
            raise InputError(
                f"these data do not measure {name_of(self.function)}, as nothing fixes the scale "
                f'of H; let cosmo("H0"){instead} cancel that scale'
            )
