"""A file of any supported format as named columns of cells."""

import re
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...arrays import Array
from ...errors import InputError
from ..checks import MAX_ROWS, check_row_count
from . import latex, numerals, records
from .layout import header_and_rows
from .names import ERROR_ROLES

# Roles by position, or a header name for each role.
Columns = list[str] | dict[str, str]


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str] | None
    rows: list[list[str]]
    lines: list[int] | None = None
    units: dict[int, Any] = field(default_factory=dict)  # astropy's, by column

    @property
    def width(self) -> int:
        return len(self.header) if self.header else max(map(len, self.rows))

    def column(self, index: int) -> list[str]:
        return [row[index] if index < len(row) else "" for row in self.rows]

    def label(self, index: int) -> str:
        named = self.header and self.header[index]
        return repr(named) if named else str(index + 1)

    def place(self, row: int, index: int) -> str:
        line = f" (line {self.lines[row]})" if self.lines else ""
        return f"{self.name}, row {row + 1}{line}, column {self.label(index)}"

    def convert(self, numbers: dict[str, Array], roles: dict[str, int], kind: str) -> float:
        """Put the errors in the values' unit, which is the matrix's too; the factor to ours."""
        ours = {"hubble": "km / (s Mpc)", "sn": "mag", "bao": ""}.get(kind)
        unit = self.units.get(roles["value"])
        for role in roles.keys() & ERROR_ROLES:
            numbers[role] *= (factor := self._factor(roles[role], unit or ours or ""))
            if factor != 1 and unit is None:
                raise InputError(f"{self.name}: the errors have a unit, but the values have none")
        if ours is not None and self._factor(roles["z"], "") != 1:
            raise InputError(f"{self.name}: a redshift can have no unit")
        return 1.0 if ours is None else self._factor(roles["value"], ours)

    def _factor(self, index: int, target: Any) -> float:
        try:
            return float(self.units[index].to(target)) if index in self.units else 1.0
        except (TypeError, ValueError):
            raise InputError(
                f"{self.name}: the unit of column {self.label(index)}, {self.units[index]}, "
                f"cannot be converted to {target or 'a pure number'}"
            ) from None


def read_table(path: Path, columns: Columns) -> Table:
    if re.search(r"\.(fits?|fts)(\.gz)?$", path.name, re.I):
        return _from_astropy(path, "fits")
    text = "".join(records.pieces_of(path))
    if text.startswith("# %ECSV"):
        return _from_astropy(path, "ascii.ecsv")
    lines = text.split("\n")
    if len(lines) > 2 * MAX_ROWS:  # Spare a huge file the parsing.
        rows_seen = sum(bool(re.search(r"\d", x)) and not records.COMMENT.match(x) for x in lines)
        if rows_seen > 2 * MAX_ROWS:
            raise InputError(f"{path.name}: it has more than the limit of {MAX_ROWS:,} rows")
    text = numerals.tidy(text)
    lines = text.split("\n")
    if latex.BEGIN.search(text) or re.search(r"&.*\\\\\s*$", text, re.M):
        separator, found = "&", latex.latex_records(text, path.name)
    else:
        separator = records.separator_of(lines)
        found = records.delimited(lines, separator, path.name)
    header, rows = header_and_rows(found, lines, separator, columns, path.name)
    check_row_count(len(rows), path.name)
    return Table(path.name, header, [row.cells for row in rows], [row.line for row in rows])


def _from_astropy(path: Path, form: str) -> Table:
    from astropy import table, units

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", units.UnitsWarning)
            source = table.Table.read(path, format=form)
    except (OSError, ValueError, TypeError, KeyError) as error:
        if type(error) is ValueError and form == "fits":  # It is sound, but has no table.
            raise InputError(
                f"{path.name}: it holds an image and no table; Union3 and Union3.1, which are "
                "released so, are built in as union3 and union3.1"
            ) from None
        cause = " ".join(str(error).split())
        raise InputError(f"{path.name}: it cannot be read as {form}: {cause}") from None
    check_row_count(len(source), path.name)
    found = {}
    for index, column in enumerate(source.itercols()):
        unit = getattr(column, "unit", None)
        if str(unit).lower() not in ("none", "", "redshift"):
            found[index] = getattr(
                unit, "function_unit", units.Unit(str(unit), parse_strict="silent")
            )
    rows = [[str(cell).strip() for cell in row] for row in zip(*source.itercols(), strict=True)]
    return Table(path.name, source.colnames, rows, units=found)
