"""A user's table, and its matrix, as a checked Dataset."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError
from .. import checks
from ..dataset import Dataset
from ..matrices import Covariance
from . import names, numerals
from .covariance import total_errors, with_matrix
from .roles import Columns, assign_roles, how_to_name, parse_columns
from .table import Table, read_table

_KIND_OF_ROLE = {"H": "hubble", "mu": "sn", "y": "xy"}
_HIGHEST_REDSHIFT = 20


def read_dataset(
    path: Path,
    cov: Path | None = None,
    *,
    kind: str | None = None,
    columns: Any = None,
    correlation: bool | None = None,
    add_errors: bool | None = None,
    asymmetric: str | None = None,
) -> Dataset:
    """The arguments are the keys of a `data` entry, described in docs/your-own-data.md."""
    named: Columns = {} if columns is None else parse_columns(columns)
    table = read_table(path, [n.lower() for n in named.values()] if isinstance(named, dict) else [])
    roles = assign_roles(table, named)
    value_role = next(role for role in names.VALUE_ROLES if role in roles)
    roles["value"] = roles.pop(value_role)
    stated_kind = _stated_kind(table, roles, value_role, kind)
    kind = stated_kind or "hubble"
    if kind != "sn":
        roles.pop("z_helio", None)
    elif not named:
        _check_standardised(table, roles["value"])

    def place(row: int, role: str) -> str:
        first_error = next((roles[r] for r in names.ERROR_ROLES if r in roles), roles["value"])
        return table.place(row, roles.get(role, first_error))

    numbers = _numbers(table, roles)
    for role in ("z", "z_helio", "value"):
        if role in numbers:
            checks.check_column(numbers[role], role, kind, place)
    z, values = numbers["z"], numbers["value"]
    if asymmetric is None and "error_plus" in named:
        asymmetric = "mean"
    errors = total_errors(numbers, asymmetric, table.name, place)

    if cov is not None:
        matrix = with_matrix(
            cov, len(z), errors, place, correlation=correlation, add_errors=add_errors
        )
    elif correlation or add_errors:
        raise InputError(f"{table.name}: `correlation` and `add_errors` need a matrix in `cov`")
    elif errors is None:
        raise InputError(
            f"{table.name}: no errors were given; add a column of them, give its role as in "
            f"{how_to_name('z,H,error')}, or give a covariance with `cov` or `--cov`"
        )
    else:
        checks.check_column(errors, "error", kind, place)
        matrix = np.diag(errors**2)

    quantities = None
    if kind == "bao":
        quantities, scale = _bao_quantities(table.column(roles["quantity"]), z, place)
        values, matrix = values * scale, matrix * np.outer(scale, scale)
    if kind != "xy":
        _check_plausible(z, values, np.sqrt(np.diag(matrix)), stated_kind, table.name, place)
    if kind in ("hubble", "bao") and cov is None:
        _check_distinct(np.column_stack([z, values, np.diag(matrix)]), place)
    data = Dataset.from_arrays(
        z, values, None, Covariance(matrix), kind, table.name, quantities, numbers.get("z_helio")
    )
    if kind == "xy" and table.header:
        x, y = (table.header[roles[role]] for role in ("z", "value"))
        data = replace(data, axis_labels=(x or "x", y or "y"))
    return replace(data, files=(path,) if cov is None else (path, cov))


def _stated_kind(table: Table, roles: dict[str, int], value_role: str, kind: Any) -> str | None:
    """The kind that the user declares or the columns imply; None if nothing says."""
    implied = _KIND_OF_ROLE.get(value_role)
    if "quantity" in roles and implied in (None, "xy") and kind in (None, "bao"):
        implied = "bao"
    if kind is None:
        return implied
    checks.check_kind(kind)
    if kind == "bao" and "quantity" not in roles:
        raise InputError(
            f"{table.name}: a BAO table needs a quantity column "
            f"({', '.join(checks.ROW_LABELS['bao'])})"
        )
    if implied not in (None, "xy", kind) and kind != "xy":
        raise InputError(
            f"{table.name}: column {table.label(roles['value'])} holds {implied} data, "
            f"but `kind` is {kind}"
        )
    return kind


def _numbers(table: Table, roles: dict[str, int]) -> dict[str, Array]:
    """The columns as floats, by role; errors written inside the value's cell become columns."""
    written: dict[str, list[str]] = {}
    for role, index in roles.items():
        if role == "quantity":
            continue
        column = []
        for row, cell in enumerate(table.column(index)):
            parts = numerals.parts(cell)
            if parts is None or (role != "value" and len(parts) > 1):
                problem = f"{cell!r} is not a number" if cell else "the cell is empty"
                raise InputError(f"{table.place(row, index)}: {problem}")
            column.append(parts)
        written[role] = [parts["value"] for parts in column]
        if any(len(parts) > 1 for parts in column):
            if roles.keys() & set(names.ERROR_ROLES):
                raise InputError(
                    f"{table.name}: errors are both inside column {table.label(index)} and in a "
                    "column of their own; keep one, or skip the other with `columns`"
                )
            written |= _errors_in_cells(column, table, index)
    numerals.has_decimal_commas(" ".join(map(" ".join, written.values())), table.name)
    return {
        role: np.array([numerals.to_float(n) for n in column]) for role, column in written.items()
    }


def _errors_in_cells(
    column: list[dict[str, str]], table: Table, index: int
) -> dict[str, list[str]]:
    for row, parts in enumerate(column):
        if len(parts) == 1:
            raise InputError(f"{table.place(row, index)}: unlike the others, it has no error")
    if all("error" in parts for parts in column):
        return {"error": [parts["error"] for parts in column]}
    return {
        f"error_{side}": [parts.get(side) or parts["error"] for parts in column]
        for side in ("plus", "minus")
    }


def _bao_quantities(labels: list[str], z: Array, place: checks.Place) -> tuple[list[str], Array]:
    """The quantities, and the factor on each row that turns D_A into D_M."""
    quantities = [names.bao_quantity(label) or label for label in labels]
    scale = np.where(np.array(quantities) == "DA_over_rs", 1 + z, 1)
    quantities = ["DM_over_rs" if q == "DA_over_rs" else q for q in quantities]
    checks.check_quantities(quantities, "bao", place)
    return quantities, scale


def _check_standardised(table: Table, value: int) -> None:
    """Refuse raw light-curve fits, as in JLA's table: their mb is no distance indicator yet."""
    header = [names.plain(name) for name in table.header or []]
    if "x1" in header and header[value] == "mb":
        stretches = filter(None, map(numerals.parts, table.column(header.index("x1"))))
        if any(numerals.to_float(stretch["value"]) for stretch in stretches):
            raise InputError(
                f"{table.name}: x1 is not zero, so mb seems not to be corrected for stretch and "
                "colour; if it is, say so with `columns: {mu: mb}`"
            )


def _check_plausible(
    z: Array, values: Array, errors: Array, kind: str | None, name: str, place: checks.Place
) -> None:
    """Catch swapped columns, other units and other quantities, which all parse without fault."""
    rule = f"a redshift must be below {_HIGHEST_REDSHIFT} (are the columns in another order?)"
    checks.require(z < _HIGHEST_REDSHIFT, z, "z", place, rule)
    typical = float(np.median(values))
    if kind is None and typical < 50:
        raise InputError(
            f"{name}: values near {typical:.3g} do not look like H(z) in km/s/Mpc; for distance "
            f"moduli use {how_to_name('z,mu,error')}, and likewise z,H,error or x,y,error"
        )
    if kind == "bao":
        rule = "a distance over the sound horizon must lie between 0 and 200"
        checks.require((values > 0) & (values < 200), values, "value", place, rule)
    elif kind == "sn":
        rule = "a magnitude or distance modulus must lie between 0 and 60"
        checks.require((values > 0) & (values < 60), values, "value", place, rule)
    else:
        checks.require(values > 0, values, "value", place, "H must be positive")
        if not 10 < typical < 1e4:
            raise InputError(f"{name}: values near {typical:.3g} are not H(z) in km/s/Mpc")
    if kind is None and np.all(errors > values):
        raise InputError(
            f"{name}: every error exceeds its value; give the columns' order, as in "
            f"{how_to_name('z,error,H')}"
        )


def _check_distinct(rows: Array, place: checks.Place) -> None:
    first: dict[tuple[float, ...], int] = {}
    for row, numbers in enumerate(map(tuple, rows)):
        if first.setdefault(numbers, row) != row:
            raise InputError(
                f"{place(row, 'value')}: it repeats row {first[numbers] + 1} exactly, "
                "so one measurement would count twice"
            )
