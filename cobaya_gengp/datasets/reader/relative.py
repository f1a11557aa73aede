"""Errors that are given as a fraction of the value, or in per cent."""

import re

import numpy as np

from ...arrays import Array
from . import names
from .table import Table

MAGNITUDES = 5 / np.log(10)  # of a distance modulus, for a unit relative error in the distance
PER_CENT = 0.01
_IN_PER_CENT = "(?:in)?(?:pct|percent(?:age)?)"
_RELATIVE = "relative|rel|fractional|frac"


def named_unit(name: str) -> tuple[str, float]:
    """An error column's plain name less its unit; and that unit: 0.01, 1, or 0 for absolute."""
    stem, is_per_cent = re.subn(_IN_PER_CENT, "", names.plain(name))
    stem, is_relative = re.subn(_RELATIVE, "", stem)
    ratio = re.fullmatch(r"(.+?(.+))(?:over)?\2", stem)  # as in sigma_H / H
    if ratio and re.search("/|over", name):
        stem, is_relative = ratio[1], True
    return stem, PER_CENT if is_per_cent else float(bool(is_relative))


def made_absolute(
    numbers: dict[str, Array], table: Table, roles: dict[str, int], kind: str
) -> dict[str, Array]:
    """Convert errors to the values' unit, if their role or their name says they are relative."""
    size = MAGNITUDES if kind == "sn" else np.abs(numbers["value"])
    numbers = dict(numbers)
    header = table.header or []
    for role in roles.keys() & names.ERROR_ROLES if header else ():
        stem, unit = named_unit(header[roles[role]])
        owner = names.plain(header[roles["value"]]) or "value"
        # "rel" is also part of other words, as in err_uncorrelated.
        if unit and any(names.find_error(form, [stem], owner) for form in names.ERROR_ROLES):
            numbers[role] = numbers[role] * unit * size
    if "error_percent" in numbers:
        numbers["error"] = numbers.pop("error_percent") * PER_CENT * size
    return numbers
