"""Telling a text table's header and rows from its titles, units and notes."""

import re
from collections import Counter
from collections.abc import Collection

from ...errors import InputError
from . import names
from .numerals import count_numbers, parts, starts_as_number
from .records import Record

_PROSE = {"and", "at", "of", "the", "from", "with", "vs", "versus", "against"}
_SUMMARY = re.compile(r"(grand |sub)?total:?|sum:?|mean:?|average:?", re.I)


def header_and_rows(
    records: list[Record],
    lines: list[str],
    separator: str,
    columns: list[str] | dict[str, str],
    name: str,
) -> tuple[list[str] | None, list[Record], dict[int, str]]:
    """The header, the rows, and what is wrong with any row's length, by its index.

    The user's own names mark a header, and roles by position outrank one that does not fit.
    """
    wanted = [name.lower() for name in columns.values()] if isinstance(columns, dict) else []
    if isinstance(columns, list) and records and _is_numbered_heading(records[0].cells):
        records = records[1:]
    start = _first_row(records, wanted)
    rows = [record for record in records[start:] if any(map(starts_as_number, record.cells))]
    if not rows:
        raise InputError(f"{name}: there are no rows of data")
    width = Counter(len(_trimmed(row.cells)) for row in rows).most_common(1)[0][0]

    header = _plain_header(records[:start], lines, separator, width, wanted)
    if header is None:
        header = _comment_header(lines[: rows[0].line - 1], rows[0].cells, width, wanted)
    if header is None and start and len(records[start - 1].cells) >= width:
        above = records[start - 1].cells
        header = above if sum(map(bool, above)) > 1 else None
    _check_one_table(records[start:], rows, header, name)

    if separator == "\t":
        header, rows = _without_padding(header, rows)
    faults = _width_faults(header, rows, name)
    if isinstance(columns, list) and header:
        without_header = _width_faults(None, rows, name)
        fits = len(columns) <= len(header) and len(header) in {len(row.cells) for row in rows}
        if not fits or faults.keys() - without_header.keys():
            return None, rows, without_header
    return header, rows, faults


def _check_one_table(
    records: list[Record], rows: list[Record], header: list[str] | None, name: str
) -> None:
    """Refuse a second header among the `records`, and a total or a mean among the `rows`."""
    for record in records:
        if _is_header(record.cells, ()) and record.cells != header:
            raise InputError(f"{name}, line {record.line}: a second table starts; keep only one")
    for line, cells in rows:
        if _SUMMARY.fullmatch(cells[0]):
            raise InputError(
                f"{name}, line {line}: a {cells[0]!r} row is no measurement; remove it"
            )


def _first_row(records: list[Record], wanted: Collection[str]) -> int:
    def is_row(cells: list[str]) -> bool:
        return starts_as_number(next(filter(None, cells))) or count_numbers(cells) > 1

    # A title can hold numbers too, but then a header follows it.
    for index, (_, cells) in enumerate(records[:50]):
        if _is_header(cells, wanted):
            below = range(index + 1, len(records))
            numeric = (i for i in below if any(map(starts_as_number, records[i].cells)))
            return next(numeric, len(records))
        if 2 * count_numbers(cells) > sum(map(bool, cells)) > 1:
            break
    return next((i for i, record in enumerate(records) if is_row(record.cells)), len(records))


def _is_numbered_heading(cells: list[str]) -> bool:
    """Whether a line begins as a row does but has no measurement, as "1:z 2:H 3:error"."""
    has_words = sum(bool(re.search(r"[A-Za-z]", cell)) and not parts(cell) for cell in cells)
    has_decimals = any(re.search(r"\d[.,]\d", cell) for cell in cells)
    return starts_as_number(cells[0]) and has_words >= max(len(cells) - 1, 1) and not has_decimals


def _is_header(cells: list[str], wanted: Collection[str]) -> bool:
    if count_numbers(cells) or _PROSE.intersection(cells):
        return False
    return any(cell.lower() in wanted for cell in cells) or (
        any(map(names.is_abscissa, cells)) and sum(map(bool, cells)) > 1
    )


def _splits(line: str) -> list[list[str]]:
    """The ways to split a header, which often has another separator than its rows."""
    line = re.sub(r"^[^,;\t]*:\s", "", line.strip(" "))
    splits = [re.split(separator, line) for separator in (",", ";", r"\t+", r"[|&]", r"\s{2,}")]
    splits.append(re.findall(r"\[([^\]]*)\]", line))
    splits.append(re.findall(r'"[^"]*"|\S+(?:\s+(?:\([^)]*\)|\[[^\]]*\]))*', line))
    if "±" in line:  # It was joined to its neighbours, but may head a column, or be no name at all.
        splits += [line.replace("±", " ± ").split(), line.replace("±", " ").split()]
    return [[cell.strip().strip('"') for cell in split] for split in splits]


def _merit(header: list[str], width: int, wanted: Collection[str]) -> tuple[bool, int, int]:
    asked_for = sum(name.lower() in wanted for name in header)
    return len(_trimmed(header)) == width, asked_for, sum(map(names.known, header))


def _best(splits: list[list[str]], width: int, wanted: Collection[str]) -> list[str] | None:
    return max(
        (split for split in splits if _is_header(split, wanted)),
        key=lambda split: _merit(split, width, wanted),
        default=None,
    )


def _plain_header(
    above: list[Record], lines: list[str], separator: str, width: int, wanted: Collection[str]
) -> list[str] | None:
    """Pick the most telling of the rows that could be the header, as over a row of units."""
    headers = []
    for index in reversed(range(len(above))):
        line, cells = above[index]
        resplit = separator == " " or len(cells) == 1
        header = _best([cells, *(_splits(lines[line - 1]) if resplit else [])], width, wanted)
        if header is None:
            continue
        for _, units in above[index + 1 :]:
            if len(units) == len(header):
                header = [
                    f"{column} [{unit}]" if re.search("%|mmag|yr|pc", unit) else column
                    for column, unit in zip(header, units, strict=True)
                ]
        headers.append(header)
    return max(headers, key=lambda header: _merit(header, width, wanted), default=None)


def _comment_header(
    above: list[str], first_row: list[str], width: int, wanted: Collection[str]
) -> list[str] | None:
    for line in reversed(above):
        header = _best(_splits(re.sub(r'^\s*"?[#%/]+\s*', "", line)), width, wanted)
        surplus = len(header or ()) - width
        # Words before the redshift's name are a tag if the rows begin with no name or count.
        if header and surplus > 0 and re.fullmatch(r"\d*[.,]\d+(e.*)?", first_row[0], re.I):
            is_tag = names.is_abscissa(header[surplus]) or header[surplus].lower() in wanted
            if is_tag and not any(map(names.known, header[:surplus])):
                header = header[surplus:]
        if header is None or any(map(names.known, header[width:])):
            continue
        if len(header) == width or sum(map(names.known, header)) > 1:
            return header[:width]  # Cobaya's supernova tables name one column too many.
    return None


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell), default=0)]


def _without_padding(
    header: list[str] | None, rows: list[Record]
) -> tuple[list[str] | None, list[Record]]:
    """Drop the repeated tabs that line columns up, unless they may be empty cells."""
    packed = [Record(line, list(filter(None, cells))) for line, cells in rows]
    packed_header = header and list(filter(None, header))
    widths = {len(cells) for _, cells in packed} | {len(packed_header or packed[0].cells)}
    return (packed_header, packed) if len(widths) == 1 else (header, rows)


def _end_of_numbers(cells: list[str]) -> int:
    """Where the first run of numbers ends; free text may follow it."""
    numeric = [parts(cell) is not None for cell in cells] + [True, False]
    return min(numeric.index(False, numeric.index(True)), len(cells))


def _width_faults(header: list[str] | None, rows: list[Record], name: str) -> dict[int, str]:
    """The rows with a missing or extra cell, which would shift numbers into the wrong column."""
    widths = Counter(len(row.cells) for row in rows)
    width = len(_trimmed(header)) if header else widths.most_common(1)[0][0]
    if set(widths) == {width}:
        return {}
    faults = {}
    model = next((row for row in rows if len(row.cells) == width), rows[0])
    end = _end_of_numbers(model.cells)
    for number, (line, cells) in enumerate(rows, 1):
        surplus = cells[width if header else min(widths) :]
        if count_numbers(cell for cell in surplus if re.search(r"[.,]\d", cell)) > 1:
            faults[number - 1] = (
                f"{name}, row {number} (line {line}): it is too long; are two joined?"
            )
            continue
        if len(_trimmed(cells)) <= width <= len(cells):
            continue
        in_step = _end_of_numbers(cells) == end <= width
        if in_step and len(cells) > width:
            in_step = not header or parts(cells[width - 1]) is None
        elif in_step:
            in_step = max(widths) >= width
        if not in_step:
            faults[number - 1] = (
                f"{name}, row {number} (line {line}): it has {len(cells)} cells, but "
                f"{'the header has' if header else 'most rows have'} {width}"
            )
    return faults
