"""A file of any supported format, or a table in memory, as named columns of cells."""

import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...arrays import Array
from ...errors import InputError
from .. import units
from ..checks import IN_MEMORY, MAX_ROWS, MOCK_HEADING, check_row_count
from . import latex, numerals, records
from .layout import header_and_rows
from .names import ERROR_ROLES

# Roles by position, or a header name for each role.
Columns = list[str] | dict[str, str]
# SNANA begins its header with VARNAMES:, and each row with a tag.
_COMMENTED_VARNAMES = re.compile(r"^[ \t]*#+[ \t]*(?=VARNAMES:)", re.M)
_TAGGED_ROW = re.compile(r"^[ \t]*(?:SN|ROW|GAL):", re.M)


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str] | None
    rows: list[list[str]]
    lines: list[int] | None = None
    units: dict[int, Any] = field(default_factory=dict)  # astropy's, by column
    faults: dict[int, str] = field(default_factory=dict)  # by row; a cut may yet remove the row
    row_numbers: list[int] | None = None  # before any cut
    is_mock: bool = False

    @property
    def line_numbers(self) -> Sequence[int]:
        return self.lines or range(1, len(self.rows) + 1)

    def check_rows(self, ignored: Collection[int] = ()) -> None:
        for row, fault in self.faults.items():
            if row not in ignored:
                raise InputError(fault)

    def take(self, rows: Array) -> "Table":
        return replace(
            self,
            rows=[self.rows[row] for row in rows],
            lines=self.lines and [self.lines[row] for row in rows],
            row_numbers=[row + 1 for row in rows],
            faults={},
        )

    def cell(self, row: int, index: int) -> str:
        return self.rows[row][index] if index < len(self.rows[row]) else ""

    @property
    def width(self) -> int:
        return len(self.header) if self.header else max(map(len, self.rows))

    def column(self, index: int) -> list[str]:
        return [self.cell(row, index) for row in range(len(self.rows))]

    def label(self, index: int) -> str:
        named = self.header and self.header[index]
        return repr(named) if named else str(index + 1)

    def place(self, row: int, index: int) -> str:
        line = f" (line {self.lines[row]})" if self.lines else ""
        number = self.row_numbers[row] if self.row_numbers else row + 1
        return f"{self.name}, row {number}{line}, column {self.label(index)}"

    def with_unit(self, index: int, key: Any) -> "Table":
        """Give one column the unit that the key `unit` names, if there is one."""
        unit = units.agreed(self.units.get(index), key, self.name)
        return self if unit is None else replace(self, units=self.units | {index: unit})

    def convert(self, numbers: dict[str, Array], roles: dict[str, int], kind: str) -> float:
        """Put the errors in the values' unit, which is the matrix's too; the factor to ours."""
        ours = units.UNITS.get(kind)
        unit = self.units.get(roles["value"])
        for role in roles.keys() & ERROR_ROLES:
            numbers[role] *= (factor := self._factor(roles[role], unit or ours or ""))
            if factor != 1 and unit is None:
                raise InputError(
                    f"{self.name}: the errors have a unit, but the values have none; give theirs "
                    "in `unit`"
                )
        if ours is not None and self._factor(roles["z"], "") != 1:
            raise InputError(f"{self.name}: a redshift can have no unit")
        return self.unit_factor(roles["value"], kind)

    def unit_factor(self, index: int, kind: str) -> float:
        """What turns a column's numbers into the unit in which this kind of data is held."""
        return self._factor(index, units.UNITS.get(kind))

    def _factor(self, index: int, target: Any) -> float:
        what = f"{self.name}: the unit of column {self.label(index)}"
        return units.factor(self.units.get(index), target, what)


def read_table(source: Any, columns: Columns) -> Table:
    """Read a path, a pandas DataFrame or an astropy Table."""
    table = _from_file(source, columns) if isinstance(source, Path) else _from_memory(source)
    if not table.rows:
        check_row_count(0, table.name)
    return replace(table, units=_length_units(table.header or []) | table.units)


def _length_units(header: list[str]) -> dict[int, Any]:
    """The lengths that a header states, if any is in Gpc."""
    stated = [re.search(r"(?:[(\[_/]|in )\s*([MG])pc[)\]]*$", name, re.I) for name in header]
    prefixes = {index: match[1].upper() for index, match in enumerate(stated) if match}
    if "G" not in prefixes.values():
        return {}
    return {index: units.parse_unit(f"{prefix}pc", "") for index, prefix in prefixes.items()}


def _from_memory(source: Any) -> Table:
    import pandas

    if isinstance(source, pandas.DataFrame):
        frame = source.reset_index(drop=not any(source.index.names), allow_duplicates=True)
        has_names = any(isinstance(name, str) for name in frame.columns)
        rows = [
            [numerals.tidy(str(cell).strip()) for cell in row] for row in frame.to_numpy(object)
        ]
        return Table(IN_MEMORY, list(map(str, frame.columns)) if has_names else None, rows)
    from astropy import table

    if not isinstance(source, table.Table):
        raise InputError(
            "data must be a built-in name, a path, a Dataset, a pandas DataFrame, an astropy "
            f"Table, {{path: ..., cov: ...}} or a list of these, not {type(source).__name__}"
        )
    return _cells_of(table.Table(source), IN_MEMORY)  # A QTable's quantities become columns.


def _from_file(path: Path, columns: Columns) -> Table:
    if re.search(r"\.(fits?|fts)(\.gz)?$", path.name, re.I):
        return _from_astropy(path, "fits")
    text = "".join(records.pieces_of(path))
    if text.startswith("# %ECSV"):
        return _from_astropy(path, "ascii.ecsv", text)
    if re.search("^Byte-by-byte Description", text, re.M | re.I):  # a journal's table
        return _from_astropy(path, "ascii.mrt", text.rstrip() + "\n")
    if _TAGGED_ROW.search(text) and not re.search(r"^\s*VARNAMES:", text, re.M):
        text = _COMMENTED_VARNAMES.sub("", text)
    lines = text.split("\n")
    if len(lines) > 2 * MAX_ROWS:  # Spare a huge file the parsing.
        rows_seen = sum(bool(re.search(r"\d", x)) and not records.COMMENT.match(x) for x in lines)
        if rows_seen > 2 * MAX_ROWS:
            raise InputError(f"{path.name}: it has more than the limit of {MAX_ROWS:,} rows")
    text = numerals.tidy(text)
    lines = text.split("\n")
    if latex.BEGIN.search(text) or re.search(r"&.*\\\\\s*$", text, re.M):
        separator, split = "&", latex.latex_records(text, path.name)
    else:
        separator = records.separator_of(lines)
        split = records.delimited(lines, separator, path.name)
    header, rows, faults = header_and_rows(split, lines, separator, columns, path.name)
    cells, is_mock = [row.cells for row in rows], text.startswith(MOCK_HEADING)
    return Table(path.name, header, cells, [r.line for r in rows], faults=faults, is_mock=is_mock)


def _from_astropy(path: Path, form: str, text: str | None = None) -> Table:
    from astropy import table
    from astropy.units import UnitsWarning

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UnitsWarning)
            source = table.Table.read(text or path, format=form)
    except (OSError, ValueError, TypeError, LookupError) as error:
        if type(error) is ValueError and form == "fits":  # It is sound, but has no table.
            raise InputError(
                f"{path.name}: it holds an image and no table; Union3 and Union3.1, which are "
                "released so, are built in as union3 and union3.1"
            ) from None
        cause = " ".join(str(error).split())
        raise InputError(f"{path.name}: it cannot be read as {form}: {cause}") from None
    return _cells_of(source, path.name)


def _cells_of(source: Any, name: str) -> Table:
    """Turn an astropy Table into cells of text."""
    stated = map(units.unit_of, source.itercols())
    column_units = {index: unit for index, unit in enumerate(stated) if unit is not None}
    rows = [[str(cell).strip() for cell in row] for row in zip(*source.itercols(), strict=True)]
    return Table(name, source.colnames, rows, units=column_units)
