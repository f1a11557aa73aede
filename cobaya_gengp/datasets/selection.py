"""The keys of a `data` entry that leave rows out: z_min, z_max, quantities and drop."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError, unknown
from . import checks
from .dataset import Dataset
from .tracers import DESI_TRACERS, tracer_names

KEYS = ("z_min", "z_max", "quantities", "drop")


def listed(given: Any) -> list[str]:
    """The items of a list, or of text such as "LRG2, 0.51" or "[LRG2, 0.51]"."""
    is_list = isinstance(given, list | tuple | set | np.ndarray)
    items = given if is_list else str(given).strip("[] ").split(",")
    return [text for item in items if (text := str(item).strip())]


def number(options: Mapping[str, Any], key: str) -> float:
    try:
        return float(options[key])
    except (TypeError, ValueError):
        raise InputError(f"data key `{key}` must be a number, not {options[key]!r}") from None


def is_outside(z: Array, options: Mapping[str, Any]) -> Array:
    """Which redshifts z_min and z_max leave out. One that is NaN is not known to be outside."""
    limits = {"z_min": -np.inf, "z_max": np.inf, **options}
    return (z < number(limits, "z_min")) | (z > number(limits, "z_max"))


def is_dropped(z: Array, drop: Any, name: str, tracers: tuple[str, ...] | None) -> Array:
    """Which rows `drop` names. Each of its items must name some."""
    dropped = np.zeros(len(z), dtype=bool)
    for item in listed(drop):
        dropped |= _at_redshift(z, item, name) if _is_number(item) else _of(item, name, tracers)
    return dropped


def nothing_left(name: str, z: Array, options: Mapping[str, Any]) -> InputError:
    cuts = ", ".join(f"{key}: {options[key]}" for key in KEYS if key in options)
    return InputError(f"{name}: no rows are left by {cuts}; z runs from {z.min():g} to {z.max():g}")


def selected(data: Dataset, options: Mapping[str, Any]) -> Dataset:
    """The rows that the entry keeps. Redshift cuts leave a set with no redshifts alone."""
    keep = np.ones(len(data), dtype=bool)
    if data.kind not in checks.WITHOUT_REDSHIFTS:
        keep = ~is_outside(data.z, options)
        keep |= keep.any() & np.equal(data.quantities, checks.CALIBRATOR)  # Their z plays no part.
        keep &= ~is_dropped(data.z, options.get("drop", ()), data.name, tracer_names(data))
    elif "drop" in options:
        raise InputError(f"{data.name} has no redshifts or tracers to `drop`")
    if "quantities" in options:
        # The reader has turned D_A / r_d into D_M / r_d.
        wanted = [q.replace("DA_over_rs", "DM_over_rs") for q in listed(options["quantities"])]
        for quantity in wanted:
            if quantity not in data.quantities:
                raise unknown(f"{data.name} quantity", quantity, sorted(set(data.quantities)))
        keep &= np.isin(data.quantities, wanted)
    if not keep.any():
        raise nothing_left(data.name, data.z, options)
    data = data if keep.all() else data.subset(keep)
    is_growth = data.kind == "bao" and set(data.quantities) == {checks.GROWTH}
    return replace(data, kind="growth") if is_growth else data


def _is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False


def _at_redshift(z: Array, text: str, name: str) -> Array:
    """The rows at this redshift, or else at the only one that rounds to it, as 0.934 to 0.93."""
    gaps = np.nan_to_num(np.abs(z - float(text)), nan=np.inf)
    half_digit = 0.5 * 10.0 ** -max(2, len(text.partition(".")[2]))
    for tolerance in (1e-9, half_digit + 1e-9):
        if len(np.unique(z[gaps <= tolerance])) == 1:
            return gaps <= tolerance
    nearest = ", ".join(map(str, list(dict.fromkeys(z[np.argsort(gaps)].tolist()))[:3]))
    raise InputError(f"{name}: `drop` finds no one redshift at {text}; the nearest are {nearest}")


def _of(tracer: str, name: str, tracers: tuple[str, ...] | None) -> Array:
    if tracers is None:
        raise InputError(
            f"{name}: `drop` needs redshifts, not {tracer!r}; only DESI's BAO have the tracers "
            f"{', '.join(DESI_TRACERS)}"
        )
    rows = np.array([known.lower() == tracer.lower().replace("α", "a") for known in tracers])
    if not rows.any():
        raise unknown(f"{name} tracer", tracer, dict.fromkeys(tracers))
    return rows
