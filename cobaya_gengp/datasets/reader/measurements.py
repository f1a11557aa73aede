"""A user's table, and its matrix, as a checked Dataset."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError
from .. import checks, plausibility, selection, velocities
from ..dataset import Dataset
from ..extra_columns import OWNERS, extra_columns
from ..matrices import Covariance
from ..tracers import tracers_at
from . import bao, evidence, forecast, names, numerals, relative, unused
from .covariance import total_errors, with_matrix
from .matrix import read_matrix
from .roles import assign_roles, cannot_tell, error_roles, parse_columns
from .table import Columns, Table, read_table

_EMPTY = "the cell is empty"


@dataclass
class _Reading:
    """A table whose columns have their roles, on its way to a Dataset."""

    table: Table
    named: Columns  # the roles that the user gave
    roles: dict[str, int]
    kind: str
    labels: Any  # the quantity of each row
    is_forecast: bool
    options: dict[str, Any]

    @property
    def is_measured(self) -> bool:
        """Only measurements are checked for plausibility: noise can make a mock's H negative."""
        return not (self.table.is_mock or self.is_forecast)

    def place(self, row: int, role: str) -> str:
        """A cell in words, for a message."""
        roles = self.roles
        first_error = next((roles[r] for r in names.ERROR_ROLES if r in roles), roles["value"])
        return self.table.place(row, roles.get(role, first_error))

    def among(self, kept: Array) -> checks.Place:
        """`place`, for the rows that are kept."""
        return lambda row, role: self.place(kept[row], role)


def read_dataset(source: Any, cov: Any, options: dict[str, Any]) -> Dataset:
    """Read a path or a table in memory, with a matrix as a path, an array or None.

    `options` are the keys of a `data` entry, described in docs/your-own-data.md.
    """
    named = parse_columns(options.get("columns", {}))
    table = read_table(source, named)
    if cov is None and any(map(options.get, checks.MATRIX_FLAGS)):
        raise InputError(f"{table.name}: {', '.join(checks.MATRIX_FLAGS)} need a matrix in `cov`")
    if not options.keys() & {"z_min", "z_max", "drop"}:
        table.check_rows()
    table, named, is_forecast = _in_rows(table, named, cov is not None, options)
    roles = assign_roles(table, named)
    rows_given, uncut = len(table.rows), _uncut_rows(table, roles, options)
    table = table.take(uncut)
    is_declared = "D_M" in named or "unit" in options or options.get("kind") in ("distance", "xy")
    if "D_M" in roles and not is_declared:
        evidence.check_bare_dm(table, roles["D_M"])
    is_anonymous = "value" in roles and "quantity" not in roles
    stated_kind, labels = _meaning(table, roles, options.get("kind"))
    table = table.with_unit(roles["value"], options.get("unit"))
    if stated_kind == "sn":
        evidence.check_supernovae(table, roles, named, "z_min" in options)
    owners = OWNERS | {"z_helio": "mu"}
    roles = {r: index for r, index in roles.items() if r not in owners or owners[r] in labels}
    matrix, flags = read_matrix(cov, rows_given, options)
    if {"error", "error_percent"} <= roles.keys():
        raise cannot_tell(table, "it has both `error` and `error_percent`")
    # An inverse is the whole error.
    if not (isinstance(named, list) or flags.get("inverse") or "error_percent" in roles):
        roles |= error_roles(table, roles)
    if not isinstance(named, list):
        unused.check_unused(table, roles, labels, named)
    reading = _Reading(table, named, roles, stated_kind or "hubble", labels, is_forecast, options)

    numbers, scale, kept = _values(reading, cov is not None, stated_kind is None)
    cov_name = cov.name if isinstance(cov, Path) else "cov"
    covariance = _covariance(reading, numbers, scale, matrix, uncut, cov_name, flags)
    files = tuple(file for file in (source, cov) if isinstance(file, Path))
    data = _dataset(reading, numbers, scale, kept, covariance, files)
    if is_anonymous and data.kind == "growth" and reading.is_measured:
        evidence.check_is_growth(table, data.z, data.values, data.errors)
    return data


def _values(
    reading: _Reading, has_matrix: bool, is_guessed: bool
) -> tuple[dict[str, Array], Array, Array]:
    """The checked numbers by role, the factor on each row's value, and the rows to keep."""
    table, roles, kind, options = reading.table, reading.roles, reading.kind, reading.options
    numbers = _numbers(table, roles)
    scale = np.full(len(table.rows), table.convert(numbers, roles, kind))
    numbers = relative.made_absolute(numbers, table, roles, kind)
    for role in ("z", "z_helio", "value"):
        checks.check_column(numbers.get(role, numbers["z"]), role, kind, reading.place)
    z, kept = numbers["z"], np.arange(len(scale))
    if kind == "bao":
        wanted = selection.listed(options.get("quantities", ()))
        reading.labels, scale, kept = bao.labelled(
            reading.labels, z, numbers["value"], wanted, has_matrix, reading.place
        )
    values = numbers["value"] * scale
    if is_guessed:
        evidence.check_is_hubble(table, roles, z, values)
    if reading.is_measured:
        if kind == "distance":
            evidence.check_is_distance(table, roles)
        is_declared, place = "H" in reading.named or "kind" in options, reading.among(kept)
        plausibility.check_ranges(z[kept], values[kept], kind, reading.labels, is_declared, place)
    return numbers, scale, kept


def _covariance(
    reading: _Reading,
    numbers: dict[str, Array],
    scale: Array,
    matrix: Array | None,
    uncut: Array,
    cov_name: str,
    flags: dict[str, bool],
) -> Covariance:
    """The covariance of all the rows, from the errors and any matrix."""
    table, kind, place, values = (
        reading.table,
        reading.kind,
        reading.place,
        numbers["value"] * scale,
    )
    asymmetric = reading.options.get(
        "asymmetric", "mean" if "error_plus" in reading.named else None
    )
    errors = total_errors(numbers, asymmetric, table.name, place)
    if matrix is not None:
        covariance = with_matrix(matrix, uncut, cov_name, errors, place, flags)
        if np.any(scale != 1):
            covariance.matrix[:] *= np.outer(scale, scale)
        is_unconfirmed = errors is None or not errors.any() or "add_errors" in flags
        if "inverse" not in flags and is_unconfirmed and not reading.is_forecast:
            evidence.check_not_inverse(covariance.matrix, values, kind, cov_name)
        return covariance
    if errors is None:
        raise cannot_tell(table, "no errors were given, in a column or as a matrix in `cov`")
    checks.check_column(errors, "error", kind, place)
    if kind not in ("sn", "xy") and not reading.is_forecast:
        _check_distinct(np.column_stack([numbers["z"], values, errors]), place)
    return bao.correlated(errors * scale, numbers.get("rho"), place)


def _dataset(
    reading: _Reading,
    numbers: dict[str, Array],
    scale: Array,
    kept: Array,
    covariance: Covariance,
    files: tuple[Path, ...],
) -> Dataset:
    """The rows that are kept, with their extra columns, as a sorted Dataset."""
    table, labels, place = reading.table, reading.labels, reading.among(kept)
    z, values = numbers["z"], numbers["value"] * scale
    if len(kept) < len(z):
        z, values, covariance = z[kept], values[kept], covariance.take(kept)
    given = {role: numbers[role][kept] for role in OWNERS if role in numbers}
    extra = extra_columns(given, z, labels, table.name, place)
    if reading.is_measured:
        errors = np.sqrt(np.abs(covariance.matrix.diagonal()))
        plausibility.check_sizes(z, values, errors, labels, extra.get("z_source"), place)
        if "velocity" not in reading.options:
            velocities.check_hubble_flow(z, errors, labels, place)
    if reading.is_forecast:
        fractions = table.column(forecast.HEADER.index(checks.RELATIVE_ERROR))
        extra[checks.RELATIVE_ERROR] = np.array(fractions, dtype=float)[kept]
    data = Dataset(
        table.name,
        reading.kind,
        z,
        values,
        covariance.matrix,
        tuple(labels),
        numbers.get("z_helio", z),
        family=None if reading.is_measured else checks.MOCK,
        files=files,
        covariance=covariance,
        extra=extra,
        unit_factor=table.unit_factor(reading.roles["value"], reading.kind),
    )
    if reading.kind == "xy" and table.header:
        x, y = (table.header[reading.roles[role]] for role in ("z", "value"))
        data = replace(data, axis_labels=(x or "x", y or "y"))
    return data.sorted()


def _in_rows(
    table: Table, named: Columns, has_matrix: bool, options: dict[str, Any]
) -> tuple[Table, Columns, bool]:
    """Give the table a row for each measurement, and say whether it is a forecast."""
    if isinstance(named, list) and len(named) > table.width:
        raise cannot_tell(table, f"there are {len(named)} roles for {table.width} columns")
    if planned := forecast.with_placeholders(table, named, options):
        table.check_rows()
        return planned, ["quantity", "z", "value", "error", "skip", "z_source"], True
    chosen = [*named, *selection.listed(options.get("quantities", ()))]
    if isinstance(named, list) and set(named) & set(names.BAO_ROLES):
        table, named = replace(table, header=named), {}  # Each may have an `error` of its own.
    if not named and names.is_wide(table.header or []):
        table = bao.stacked(table, has_matrix, chosen)
        return table, list(table.header or ()), False
    if "rho" in named:
        raise cannot_tell(table, "`rho` correlates two BAO columns of one row")
    return table, named, False


def _uncut_rows(table: Table, roles: dict[str, int], options: dict[str, Any]) -> Array:
    """The rows left by z_min, z_max and drop. Of the others, nothing but the redshift is read."""
    cells = (numerals.parts(cell) for cell in table.column(roles["z"]))
    z = np.array([numerals.to_float(parts["value"]) if parts else np.nan for parts in cells])
    for row in table.faults:  # A missing cell before the redshift would put another in its place.
        if any(map(numerals.parts, table.rows[row][: roles["z"]])):
            z[row] = np.nan
    is_cut, tracers = selection.is_outside(z, options), None
    if "quantity" in roles:
        labels = table.column(roles["quantity"])
        is_cut &= is_cut.all() | np.not_equal(labels, checks.CALIBRATOR)
        if "drop" in options and any(map(names.bao_quantity, labels)):
            tracers = tracers_at(z)
    is_cut |= selection.is_dropped(z, options.get("drop", ()), table.name, tracers)
    if is_cut.all():
        raise selection.nothing_left(table.name, z, options)
    table.check_rows(ignored=set(np.flatnonzero(is_cut)))
    checks.check_row_count(int(np.count_nonzero(~is_cut)), table.name)
    return np.flatnonzero(~is_cut)


def _meaning(table: Table, roles: dict[str, int], kind: Any) -> tuple[str | None, list[str]]:
    """The kind that is declared or implied, if any, and the quantity of each row.

    The role of the values becomes `value`.
    """
    value_role = next(role for role in names.VALUE_ROLES if role in roles)
    roles["value"] = roles.pop(value_role)
    labels = [value_role] * len(table.rows)
    if "quantity" in roles:
        written = table.column(roles["quantity"])
        spelt = {label: names.quantity(label) or label for label in set(written)}
        labels = [spelt[label] for label in written]
    # BAO tables may hold growth rates, and have the message for a label that is not known.
    kinds = [k for k, own in checks.ROW_LABELS.items() if k != "bao" and set(labels) <= {*own}]
    kinds = [] if set(labels) == {"value"} else kinds  # It says nothing, whatever kind may use it.
    implied = kinds[0] if kinds else "bao" if "quantity" in roles else None
    checks.check_kind("hubble" if kind is None else kind)
    if kind in ("bao", "distance") and implied in (None, "xy", "hubble"):
        what = "BAO" if kind == "bao" else kind
        raise cannot_tell(
            table, f"a {what} table needs a quantity column, or a quantity in its header"
        )
    if kind not in (None, "xy") and implied not in (None, "xy", kind):
        raise cannot_tell(table, f"it holds {implied} data, but `kind` is {kind}")
    if implied is None or kind not in (None, implied):
        labels = [checks.ROW_LABELS[kind or "hubble"][0]] * len(labels)
    return kind or implied, labels


def _numbers(table: Table, roles: dict[str, int]) -> dict[str, Array]:
    """The columns as floats, by role; errors written inside the value's cell become columns."""
    written: dict[str, list[str]] = {}
    for role in (role for role in roles if role != "quantity"):
        cells = table.column(roles[role])
        if role in OWNERS:  # Only some rows need one.
            cells = ["0" if numerals.is_blank(cell) else cell for cell in cells]
        column = [numerals.parts(cell) or {} for cell in cells]
        has_errors = role == "value" and any(len(parts) > 1 for parts in column)
        for row, (cell, parts) in enumerate(zip(cells, column, strict=True)):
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
