"""Measurements given as arrays get the checks that those in a file do."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import InputError
from . import checks, plausibility, units, velocities
from .extra_columns import OWNERS, extra_columns
from .matrices import Covariance, symmetrise


class ArrayInput:
    """The arguments of `Dataset.from_arrays`, whose messages name rows in the order given."""

    def __init__(self, name: str, kind: str | None, z: ArrayLike, unit: Any) -> None:
        """`unit` is that of the values, and so of any errors that state none; or None."""
        self._name, self._is_declared = name, kind is not None
        self._kind = "hubble" if kind is None else kind
        checks.check_kind(self._kind)
        self._unit, self._target = unit, units.UNITS.get(self._kind, unit)
        self._rows = floats(z, f"{name}, z").size
        checks.check_row_count(self._rows, name)
        self._z = self._column(z, "z")

    def fields(
        self,
        values: ArrayLike,
        errors: ArrayLike | None,
        cov: ArrayLike | Covariance | None,
        quantities: Sequence[str] | str | None,
        z_helio: ArrayLike | None,
        extra: Mapping[str, ArrayLike | None],
    ) -> dict[str, Any]:
        """The fields of a Dataset, checked but not yet sorted."""
        fields = {
            "kind": self._kind,
            "z": self._z,
            "values": self._column(values, "value"),
            "z_helio": self._z if z_helio is None else self._column(z_helio, "z_helio"),
            "quantities": (labels := self._labels(quantities)),
            "covariance": (covariance := self._covariance(errors, cov)),
            "unit_factor": self._factor(None, "value"),
        }
        return fields | {"cov": covariance.matrix, "extra": self._extra(extra, labels)}

    def check_plausible(
        self,
        values: Array,
        cov: Array,
        labels: Sequence[str],
        extra: Mapping[str, Array],
        has_velocity: bool,
    ) -> None:
        """Refuse values that seem to be of another quantity, or in other units."""
        z, place, errors = self._z, self._place, np.sqrt(np.abs(cov.diagonal()))
        if self._kind == "hubble":
            values = self._as_hubble(values, errors)
        try:
            plausibility.check_ranges(z, values, self._kind, labels, self._is_declared, place)
            plausibility.check_sizes(z, values, errors, labels, extra.get("z_source"), place)
            if not has_velocity:
                velocities.check_hubble_flow(z, errors, labels, place)
        except InputError as error:
            raise InputError(f"{error}; check_values=False takes them as they are") from None

    def _as_hubble(self, values: Array, errors: Array) -> Array:
        """Arrays are often noisy mocks, so an H that noise has made tiny or negative is let be."""
        usual = plausibility.usual_hubble(self._z)
        denoised = plausibility.without_noise(values, errors, usual)
        if not (self._is_declared or plausibility.is_near_hubble(self._z, denoised)):
            raise InputError(
                f"{self._name}: these values are no H(z) in km/s/Mpc; say what they are with "
                "kind= (hubble, sn, bao, distance, expansion, growth or xy)"
            )
        return np.where(values < usual / 3, denoised, values) if np.median(values) > 10 else values

    def _place(self, row: int, role: str) -> str:
        return f"{self._name}, row {row + 1}, {role}"

    def _factor(self, given: Any, role: str) -> float:
        """What turns an argument's numbers into our units, from its own or those of the values."""
        unit, what = units.unit_of(given), f"{self._name}: the unit of {role}"
        if role not in ("value", "error", "cov"):
            target = "km/s" if role == "fiducial_H_DA" else None if self._kind == "xy" else ""
            return units.factor(unit, target, what)
        power = 2 if role == "cov" else 1
        if unit is None:
            return units.factor(self._unit, self._target, what) ** power
        return units.factor(unit ** (1 / power), self._target, what) ** power

    def _column(self, given: ArrayLike, role: str) -> Array:
        numbers = floats(given, f"{self._name}, {role}") * self._factor(given, role)
        if role in ("error", *OWNERS) and numbers.ndim == 0:
            numbers = np.full(self._rows, numbers)
        if numbers.shape != (self._rows,):
            raise InputError(f"{self._name}: {role} has shape {numbers.shape}, not ({self._rows},)")
        checks.check_column(numbers, role, self._kind, self._place)
        return numbers

    def _labels(self, quantities: Sequence[str] | str | None) -> tuple[str, ...]:
        known = checks.ROW_LABELS[self._kind]
        if quantities is None and self._kind not in ("bao", "distance"):
            quantities = known[0]
        if isinstance(quantities, str):
            quantities = [quantities] * self._rows
        if quantities is None or len(quantities) != self._rows:
            raise InputError(
                f"{self._name}: each of the {self._rows} rows needs a quantity ({', '.join(known)})"
            )
        labels = tuple(map(str, quantities))
        checks.check_quantities(labels, self._kind, self._place)
        return labels

    def _covariance(
        self, errors: ArrayLike | None, cov: ArrayLike | Covariance | None
    ) -> Covariance:
        if cov is None:
            if errors is None:
                raise InputError(f"{self._name}: no errors were given; pass errors or cov")
            return Covariance(np.diag(self._column(errors, "error") ** 2))
        if not isinstance(cov, Covariance):
            matrix = floats(cov, f"{self._name}, cov")
            matrix *= self._factor(cov, "cov")
            cov = Covariance(symmetrise(matrix, self._rows, self._name))
        if errors is not None:
            row = checks.disagreeing_row(cov.matrix, self._column(errors, "error"))
            if row is not None:
                raise InputError(f"{self._place(row, 'error')}: it disagrees with the covariance")
        return cov

    def _extra(
        self, extra: Mapping[str, ArrayLike | None], labels: Sequence[str]
    ) -> dict[str, Array]:
        given = {role: self._column(x, role) for role, x in extra.items() if x is not None}
        for role in given:
            if OWNERS[role] not in labels:
                raise InputError(
                    f"{self._name}: {role} belongs to rows of {OWNERS[role]}, and it has none"
                )
        return extra_columns(given, self._z, labels, self._name, self._place)


def floats(given: Any, what: str) -> Array:
    if np.ma.is_masked(given):
        raise InputError(f"{what}: some entries are masked")
    try:
        return np.array(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what}: numbers are needed ({error})") from None
