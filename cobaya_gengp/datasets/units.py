"""The unit in which each kind of data is held, and conversions to it by astropy."""

from typing import Any
from warnings import catch_warnings

from ..errors import InputError

# Any other kind, such as xy, keeps the unit in which it is given.
UNITS = {
    "hubble": "km / (s Mpc)",
    "sn": "mag",
    "distance": "Mpc",
    **dict.fromkeys(("bao", "growth", "expansion"), ""),
}


def parse_unit(given: Any, name: str) -> Any:
    """Return the astropy unit that the key `unit` names."""
    from astropy import units

    try:
        # astropy warns of two slashes, but reads km/s/Mpc as everyone means it.
        with catch_warnings(action="ignore", category=units.UnitsWarning):
            return units.Unit(str(given))
    except ValueError:
        raise InputError(
            f"{name}: `unit` must be spelt as astropy does, such as Gpc, mmag or km/s/Mpc; "
            f"not {given!r}"
        ) from None


def unit_of(column: Any) -> Any:
    """Return the unit of an astropy Quantity or Column, or None if it states none."""
    unit = getattr(column, "unit", None)
    if str(unit).lower() in ("none", "", "redshift"):
        return None
    from astropy import units

    return getattr(unit, "function_unit", units.Unit(str(unit), parse_strict="silent"))


def factor(unit: Any, target: Any, what: str) -> float:
    """Return what turns numbers in `unit` into numbers in `target`; 1 if either is None."""
    try:
        return 1.0 if unit is None or target is None else float(unit.to(target))
    except (TypeError, ValueError):
        raise InputError(
            f"{what}, {unit}, cannot be converted to {str(target) or 'a pure number'}"
        ) from None


def agreed(stated: Any, key: Any, name: str) -> Any:
    """Return the unit of the values, from that which they state and from the key `unit`."""
    if key is None:
        return stated
    unit = parse_unit(key, name)
    if stated is not None and stated != unit:
        raise InputError(f"{name}: the values are marked as {stated}, but `unit` is {unit}")
    return unit
