"""A file of any supported format as named columns of cells."""

import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ..checks import MAX_ROWS, check_row_count
from . import latex, numerals, records
from .layout import header_and_rows


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str] | None
    rows: list[list[str]]
    lines: list[int] | None = None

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


def read_table(path: Path, wanted: Collection[str] = ()) -> Table:
    """`wanted` holds column names that the user gave, in lower case."""
    if re.search(r"\.(fits?|fts)(\.gz)?$", path.name, re.I):
        return _from_astropy(path, "fits")
    text = records.read_text(path)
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
    header, rows = header_and_rows(found, lines, separator, wanted, path.name)
    check_row_count(len(rows), path.name)
    return Table(path.name, header, [row.cells for row in rows], [row.line for row in rows])


def _from_astropy(path: Path, form: str) -> Table:
    from astropy import table, units

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", units.UnitsWarning)
            source = table.Table.read(path, format=form)
    except (OSError, ValueError, TypeError, KeyError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path.name}: it cannot be read as {form}: {cause}") from None
    check_row_count(len(source), path.name)
    hubble_unit = units.km / units.s / units.Mpc
    header, columns = [], []
    for name, column in source.columns.items():
        unit = getattr(column, "unit", None)
        header.append(f"{name} [%]" if unit == units.percent else name)
        if unit is not None and unit != hubble_unit and unit.is_equivalent(hubble_unit):
            column = column * unit.to(hubble_unit)
        columns.append([str(cell).strip() for cell in column])
    return Table(path.name, header, [list(row) for row in zip(*columns, strict=True)])
