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
from . import bao, evidence, names, numerals
from .covariance import total_errors, with_matrix
from .matrix import read_matrix
from .roles import assign_roles, cannot_tell, error_roles, parse_columns
from .table import Columns, Table, read_table

_KIND_OF_ROLE = {"H": "hubble", "mu": "sn", "y": "xy"}
_EMPTY = "the cell is empty"


def read_dataset(path: Path, cov: Path | None, options: dict[str, Any]) -> Dataset:
    """`options` are the keys of a `data` entry, described in docs/your-own-data.md."""
    flags = {key: options[key] for key in checks.MATRIX_FLAGS if key in options}
    if cov is None and any(flags.values()):
        raise InputError(f"{path.name}: {', '.join(checks.MATRIX_FLAGS)} need a matrix in `cov`")
    named, wanted = parse_columns(options.get("columns", {})), options.get("quantities", ())
    table, named = _in_rows(read_table(path, named), named, cov is not None)
    with path.open("rb") as file:
        is_mock = file.peek().startswith(checks.MOCK_HEADING.encode())
    roles = assign_roles(table, named)
    stated_kind = _stated_kind(table, roles, options.get("kind"))
    kind = stated_kind or "hubble"
    if kind == "sn":
        evidence.check_supernovae(table, roles, named, "z_min" in options)
    else:
        roles.pop("z_helio", None)
    matrix, is_packed = (None, False) if cov is None else read_matrix(cov, len(table.rows))
    flags = {"inverse": True} | flags if is_packed else flags
    if not (isinstance(named, list) or flags.get("inverse")):  # An inverse is the whole error.
        roles |= error_roles(table, roles)

    def place(row: int, role: str) -> str:
        first_error = next((roles[r] for r in names.ERROR_ROLES if r in roles), roles["value"])
        return table.place(row, roles.get(role, first_error))

    numbers = _numbers(table, roles)
    scale = np.full(len(table.rows), table.convert(numbers, roles, kind))
    for role in ("z", "z_helio", "value"):
        checks.check_column(numbers.get(role, numbers["z"]), role, kind, place)
    z, values, kept = numbers["z"], numbers["value"], np.arange(len(scale))
    labels = table.column(roles["quantity"]) if "quantity" in roles and kind != "xy" else []
    if kind == "bao":
        quantities, scale, kept = bao.labelled(labels, z, values, wanted, bool(cov), place)
        labels = quantities[kept].tolist()
    values = values * scale
    if stated_kind is None:
        evidence.check_is_hubble(table, roles, z, values)
    if kind != "xy" and not is_mock:  # Noise can make a mock's H negative.
        is_absolute = np.equal(labels if kind == "sn" and labels else "", checks.CALIBRATOR)
        shown = np.where(is_absolute, -values, values)
        evidence.check_values(z, shown, kind, "H" in named or "kind" in options, place)

    asymmetric = options.get("asymmetric", "mean" if "error_plus" in named else None)
    errors = total_errors(numbers, asymmetric, table.name, place)
    if cov is not None and matrix is not None:
        covariance = with_matrix(matrix, cov.name, errors, place, flags)
        if np.any(scale != 1):
            covariance.matrix[:] *= np.outer(scale, scale)
        if "inverse" not in flags and (errors is None or not errors.any() or "add_errors" in flags):
            evidence.check_not_inverse(covariance.matrix, values, kind, cov.name)
    elif errors is None:
        raise cannot_tell(table, "no errors were given, in a column or as a matrix in `cov`")
    else:
        checks.check_column(errors, "error", kind, place)
        if kind in ("hubble", "bao"):
            _check_distinct(np.column_stack([z, values, errors]), place)
        covariance = Covariance(np.diag((errors * scale) ** 2))
    if len(kept) < len(z):
        z, values, covariance = z[kept], values[kept], covariance.take(kept)
    helio = numbers.get("z_helio")
    data = Dataset.from_arrays(z, values, None, covariance, kind, table.name, labels or None, helio)
    if kind == "xy" and table.header:
        x, y = (table.header[roles[role]] for role in ("z", "value"))
        data = replace(data, axis_labels=(x or "x", y or "y"))
    data = replace(data, family=checks.MOCK) if is_mock else data
    return replace(data, files=(path,) if cov is None else (path, cov))


def _in_rows(table: Table, named: Columns, has_matrix: bool) -> tuple[Table, Columns]:
    """With a row for each measurement."""
    if isinstance(named, list) and len(named) > table.width:
        raise cannot_tell(table, f"there are {len(named)} roles for {table.width} columns")
    if isinstance(named, list) and set(named) & set(names.BAO_ROLES):
        table, named = replace(table, header=named), {}  # Each may have an `error` of its own.
    is_wide = not named and names.is_wide(table.header or [])
    return bao.stacked(table, has_matrix) if is_wide else table, named


def _stated_kind(table: Table, roles: dict[str, int], kind: Any) -> str | None:
    """The kind that is declared or implied, if any. The role of the values becomes `value`."""
    value_role = next(role for role in names.VALUE_ROLES if role in roles)
    roles["value"] = roles.pop(value_role)
    implied = _KIND_OF_ROLE.get(value_role)
    if "quantity" in roles:
        labels = set(table.column(roles["quantity"]))
        implied = next((k for k, own in checks.ROW_LABELS.items() if labels <= {*own}), "bao")
    checks.check_kind("hubble" if kind is None else kind)
    if kind == "bao" != implied:
        raise cannot_tell(table, "a BAO table needs a quantity column, or a quantity in its header")
    if kind not in (None, "xy") and implied not in (None, "xy", kind):
        raise cannot_tell(table, f"it holds {implied} data, but `kind` is {kind}")
    return kind or implied


def _numbers(table: Table, roles: dict[str, int]) -> dict[str, Array]:
    """The columns as floats, by role; errors written inside the value's cell become columns."""
    written: dict[str, list[str]] = {}
    for role in (role for role in roles if role != "quantity"):
        column = [numerals.parts(cell) or {} for cell in table.column(roles[role])]
        has_errors = role == "value" and any(len(parts) > 1 for parts in column)
        for row, (cell, parts) in enumerate(zip(table.column(roles[role]), column, strict=True)):
            if not parts or (len(parts) > 1) != has_errors:
                problem = f"{cell!r} is not a number{' with an error' * has_errors}"
                raise InputError(f"{table.place(row, roles[role])}: {problem if cell else _EMPTY}")
        written[role] = [parts["value"] for parts in column]
        if has_errors and roles.keys() & set(names.ERROR_ROLES):
            raise cannot_tell(table, "errors are both inside the values' cells and in a column")
        if has_errors and all("error" in parts for parts in column):
            written["error"] = [parts["error"] for parts in column]
        elif has_errors:
            for side in ("plus", "minus"):
                written[f"error_{side}"] = [parts.get(side) or parts["error"] for parts in column]
    numerals.has_decimal_commas(" ".join(map(" ".join, written.values())), table.name)
    return {role: np.array(list(map(numerals.to_float, cells))) for role, cells in written.items()}


def _check_distinct(rows: Array, place: checks.Place) -> None:
    first: dict[tuple[float, ...], int] = {}
    for row, numbers in enumerate(map(tuple, rows)):
        if first.setdefault(numbers, row) != row:
            raise InputError(f"{place(row, 'value')}: it repeats row {first[numbers] + 1} exactly")
