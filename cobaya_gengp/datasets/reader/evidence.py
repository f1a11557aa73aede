"""What a table's header and matrix betray: an inverse, misnamed values, or raw supernovae."""

import re

import numpy as np

from ...arrays import Array
from ...errors import InputError
from .. import plausibility
from ..checks import LOWEST_REDSHIFT
from ..installed import SAMPLES
from . import names, numerals
from .covariance import LOOKS_INVERSE
from .roles import cannot_tell
from .table import Columns, Table


def check_not_inverse(matrix: Array, values: Array, kind: str, name: str) -> None:
    """Refuse a matrix that looks like an inverse, where no column of errors can confirm it."""
    error = np.sqrt(np.median(np.abs(matrix.diagonal())))
    fraction = error / (np.median(values) or 1)
    is_unlikely = {
        "sn": error > 1.5,
        "bao": fraction > 0.2,
        "hubble": fraction < 0.003,
        "distance": fraction < 0.003,
        "growth": fraction > 2,
        "expansion": fraction > 1,
    }
    if is_unlikely.get(kind):
        raise InputError(f"{name}: errors near {error:.3g} are unlikely, {LOOKS_INVERSE}")


def check_is_hubble(table: Table, roles: dict[str, int], z: Array, values: Array) -> None:
    """Values that nothing names must lie near any published H(z)."""
    if plausibility.is_near_hubble(z, values):
        return
    problem = "these unnamed values are no H(z) in km/s/Mpc"
    if plausibility.is_near_moduli(z, values):
        by_index = {index: role for role, index in roles.items()} | {roles["value"]: "mu"}
        layout = ", ".join(by_index.get(index, "skip") for index in range(max(by_index) + 1))
        raise InputError(f"{table.name}: {problem}; for supernovae, set `columns: [{layout}]`")
    raise cannot_tell(table, problem)


def check_is_growth(table: Table, z: Array, values: Array, errors: Array) -> None:
    """Values that nothing names as f sigma8 must not be those of f."""
    if plausibility.is_near_growth_rate(z, values, errors):
        raise InputError(
            f"{table.name}: these values look like the growth rate f, which is not f sigma8; if "
            "they are f sigma8, give their column the role f_sigma8 in `columns`"
        )


def check_is_distance(table: Table, roles: dict[str, int]) -> None:
    """Distances in units of 1/h come near enough to those in Mpc to pass for them."""
    name = table.header[roles["value"]] if table.header else ""
    if re.search(r"pc\W*/\W*h\b|\bh\W*(?:-\W*1|⁻¹)", name):
        raise InputError(
            f"{table.name}: {name!r} is in units of 1/h, but distances are needed in Mpc; if no "
            "scale was measured, give their moduli 5 log10(D_L) + 25 in a column `mu`"
        )


def check_bare_dm(table: Table, index: int) -> None:
    """Refuse a column DM with no unit. Its three meanings can all have the same sizes."""
    name = table.header[index] if table.header else ""
    if re.fullmatch(r"\W*dm\W*(?:z\W*)?", name, re.I) and index not in table.units:
        raise InputError(
            f"{table.name}: a bare {name!r} has three meanings; set `columns: {{mu: {name}}}` for "
            f"a distance modulus, or `columns: {{D_M: {name}}}` for a comoving distance in Mpc; "
            "a dispersion measure needs a gengp.Measurement"
        )


def check_supernovae(table: Table, roles: dict[str, int], named: Columns, is_cut: bool) -> None:
    """Refuse rows outside the Hubble flow, and raw light-curve fits such as JLA's."""

    def numbers(*columns: int) -> Array:
        cells = (cell.replace("True", "1") for index in columns for cell in table.column(index))
        return np.array([numerals.to_float(p["value"]) for p in map(numerals.parts, cells) if p])

    header = table.header or []
    if not is_cut and (count := np.count_nonzero(numbers(*names.matching("iscalibrator", header)))):
        raise InputError(
            f"{table.name}: {count} rows are Cepheid calibrators, and "
            f"{np.sum(numbers(roles['z']) < LOWEST_REDSHIFT)} lie below z = {LOWEST_REDSHIFT}, "
            f"where redshift gives no distance; name a built-in sample ({', '.join(SAMPLES)}), or "
            f"set `z_min: {LOWEST_REDSHIFT}` to fit the rest with no calibration"
        )
    is_raw = roles["value"] in names.matching("mb", header) and not {"mu", "value"} & set(named)
    if is_raw and numbers(*names.matching("x1", header)).any():
        raise InputError(
            f"{table.name}: x1 is not zero, so mb seems not to be corrected for stretch and "
            "colour; if it is, say so with `columns: {mu: mb}`"
        )
