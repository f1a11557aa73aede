"""Text files split into records of cells."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...errors import InputError
from . import numerals

# A spreadsheet writes a failed formula as #N/A or #REF!: that row is not a comment.
COMMENT = re.compile(r'\s*(?:"?#(?!N/A|[A-Z/0]+[!?])|%|//|```)')


class Record(NamedTuple):
    line: int
    cells: list[str]


def read_text(path: Path) -> str:
    # Accents in another encoding cannot alter a number, so they need not stop the reading.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(
            f"{path.name}: this is not UTF-8 text (UTF-16, or a workbook?); save it as CSV UTF-8"
        )
    return text


def separator_of(lines: list[str]) -> str:
    """The separator that yields the most numbers; a space stands for any white space."""
    sample = [line[:2000] for line in lines[:200] if not COMMENT.match(line)]

    def words(line: str) -> list[str]:
        # Between tabs, "Survey 2" is one cell of text: its number must not favour spaces.
        fields = [f for f in line.split("\t") if "\t" not in line or numerals.starts_as_number(f)]
        return " ".join(fields).split()

    def numbers(separator: str) -> int:
        split = (words(line) if separator == " " else line.split(separator) for line in sample)
        rows = ([cell.strip().strip('"') for cell in row[:40]] for row in split if len(row) > 1)
        return sum(map(numerals.count_numbers, rows))

    best = max((";", "\t", "|", "&", ",", " "), key=numbers)
    return best if numbers(best) else " "


def delimited(lines: list[str], separator: str, name: str) -> list[Record]:
    """The records of the lines that are neither comments nor empty."""
    end_comment = r"\s#.*" if separator == " " else rf' +#[^"{separator}]*$'
    body = ["" if COMMENT.match(line) else re.sub(end_comment, "", line) for line in lines]
    if separator == " ":
        body = [" ".join(line.split()) for line in body]
    try:
        frame = pd.read_csv(
            io.StringIO("\n".join(body)),
            sep=separator,
            names=range(sum(sorted(line.count(separator) for line in body)[-2:]) + 1),
            dtype=object,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            engine="python",  # It alone tells an absent cell from an empty one.
        )
    except pd.errors.ParserError as error:
        raise InputError(f"{name}: quotation marks do not pair up ({error})") from None
    records, line = [], 1
    for row in frame.to_numpy().tolist():
        row = [cell for cell in row if isinstance(cell, str)]
        continued = [part for cell in row for part in cell.split("\n")[1:]]
        if any(numerals.count_numbers(part.split(separator)) > 1 for part in continued):
            raise InputError(f"{name}, line {line}: a quotation mark swallows the next row")
        if any(cell.strip() for cell in row):
            records.append(Record(line, [cell.strip() for cell in row]))
        line += 1 + len(continued)
    return records
