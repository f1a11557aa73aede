"""Tables of a planned survey: redshifts and errors, with no measured values."""

from dataclasses import replace
from typing import Any

from ...errors import InputError
from .. import checks, selection
from . import names, numerals, relative
from .roles import cannot_tell
from .table import Columns, Table

HEADER = ["quantity", "z", "value", "error", checks.RELATIVE_ERROR, "z_source"]
_QUANTITIES = (*names.BAO_ROLES, *(role for role in names.VALUE_ROLES if role != "value"))


def with_placeholders(table: Table, columns: Columns, options: dict[str, Any]) -> Table | None:
    """A row for each planned measurement, or None if the table may hold measured values.

    Every value is 1, so an error in per cent becomes a fraction; `relative_error` repeats it.
    """
    header = _header(table, columns)
    redshifts = names.find("z", header) or names.find("x", header)
    labels, sources = names.find("quantity", header), names.find("z_source", header)
    errors = {i: found for i, name in enumerate(header) if (found := _error_column(name))}
    others = set(range(len(header))) - {*redshifts, *labels, *sources, *errors}
    if len(redshifts) != 1 or not errors or any(names.is_value(header[i]) for i in others):
        return None
    if _may_hold_values(table, header, others, errors):
        return None
    quantities = [quantity for quantity, _ in errors.values()]
    if len(set(quantities)) < len(errors) or ("" in quantities and len(errors) > 1):
        raise cannot_tell(table, "it has no values, and several errors of one quantity")
    default = "" if labels or all(quantities) else _declared_quantity(options, table)
    is_bao = options.get("kind") == "bao" or not set(quantities).isdisjoint(names.BAO_ROLES)
    if len(errors) > 1 and not is_bao and not set(quantities) <= {*checks.ROW_LABELS["distance"]}:
        raise InputError(
            f"{table.name}: {' and '.join(quantities)} need a table each; or set `kind: bao`, if a "
            "galaxy survey measures them with the sound horizon as its ruler"
        )
    stated = {table.units.get(index) for index in errors}
    if len(stated) > 1:
        raise InputError(f"{table.name}: the errors of a forecast need one unit")
    if str(common := stated.pop()) == "%":
        errors = {index: (quantity, 0.01) for index, (quantity, _) in errors.items()}
    is_absolute = common is not None and not any(unit for _, unit in errors.values())

    places = redshifts[0], labels, sources
    rows, lines = _planned_rows(table, errors, places, default, is_bao)
    checks.check_row_count(len(rows), table.name)
    units = dict.fromkeys(map(HEADER.index, ("value", "error")), common) if is_absolute else {}
    return replace(table, header=HEADER, rows=rows, lines=lines, units=units)


def _may_hold_values(
    table: Table, header: list[str], others: set[int], errors: dict[int, Any]
) -> bool:
    """Whether a column of numbers has a name that we don't know: the values, or more errors."""
    for index in sorted(others):
        if header[index] != "skip" and any(map(numerals.parts, table.column(index))):
            if not any(unit for _, unit in errors.values()):
                return True
            problem = f"it looks like a forecast, but for column {table.label(index)}"
            raise cannot_tell(table, f"{problem}; remove that, or skip it")
    return False


def _planned_rows(
    table: Table,
    errors: dict[int, Any],
    places: tuple[int, list[int], list[int]],
    default: str,
    is_bao: bool,
) -> tuple[list[list[str]], list[int]]:
    """A row under HEADER for each error, and its line. `places` are the z, labels and sources."""
    redshift, labels, sources = places
    rows, lines = [], []
    point = "," if any("," in cell for cell in table.column(redshift)) else "."
    for row, line in enumerate(table.line_numbers):
        for index, (quantity, unit) in errors.items():
            cell = table.cell(row, index)
            if len(errors) > 1 and numerals.is_blank(cell):
                continue
            label = table.cell(row, labels[0]) if labels else quantity or default
            error, fraction = _error(cell, unit, table.place(row, index))
            if is_bao:  # H r_d and D_H / r_d have the same relative error.
                label = "DH" if fraction and names.quantity(label) == "H" else label
                label = names.bao_quantity(f"{label}/rd") or label
            if fraction and names.quantity(label) == "mu":  # of the distance
                error, fraction = str(relative.MAGNITUDES * fraction), 0.0
            if error != cell:  # It was worked out, and must be spelt as the table's numbers are.
                error = error.replace(".", point)
            source = table.cell(row, sources[0]) if sources else ""
            rows.append([label, table.cell(row, redshift), "1", error, str(fraction), source])
            lines.append(line)
    return rows, lines


def _header(table: Table, columns: Columns) -> list[str]:
    """The columns' names, or the roles that the user gave them."""
    header = table.header or []
    if isinstance(columns, list):
        return columns + ["skip"] * (table.width - len(columns))
    if not columns.keys().isdisjoint(names.VALUE_ROLES):
        return []
    roles = {name: role for role, name in columns.items()}
    return [roles.get(name, name) for name in header]


def _error_column(name: str) -> tuple[str, float] | None:
    """The quantity ("" if none) of which this names the error, and its unit: 0 for absolute."""
    stem, unit = relative.named_unit(name)
    if names.find_error("error", [stem], "value"):
        return "", unit
    # The distances come first: "DM_err" is in Mpc, and "DM_rd_err" is BAO.
    owners = (q for q in reversed(_QUANTITIES) if names.find_error("error", [stem], q))
    quantity = next(owners, None)
    return None if quantity is None else (quantity, unit)


def _error(cell: str, unit: float, place: str) -> tuple[str, float]:
    """The error's cell, and the error as a fraction of the value, or 0 if it is absolute."""
    if cell.endswith("%"):
        cell, unit = cell.rstrip("\\% "), 0.01
    if (parts := numerals.parts(cell)) is None or len(parts) > 1:
        return cell, 0.0  # The reader will refuse it, unless a cut removes its row.
    fraction = unit * numerals.to_float(parts["value"])
    if unit == 1 and fraction >= 1:
        raise InputError(f"{place}: {cell} is no fraction; if it is in per cent, put % in its name")
    return (str(fraction) if unit else cell), fraction


def _declared_quantity(options: dict[str, Any], table: Table) -> str:
    """What `quantities` or `kind` says that errors with no name of their own belong to."""
    kind, wanted = options.get("kind"), selection.listed(options.get("quantities", ()))
    if len(wanted) == 1:
        return wanted[0]
    if kind is None or kind in ("bao", "distance"):
        raise InputError(
            f"{table.name}: it has redshifts and errors, but no values; for a forecast, name the "
            "quantity in the errors' column, as in sigma_H or D_L_error_percent, or with "
            "`quantities`"
        )
    checks.check_kind(kind)
    return checks.ROW_LABELS[kind][0]
