"""JSON, CSV, LaTeX and terminal tables, in which users' text stays text."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a row's \\ these two would be read as its options
        "*": "{*}",
        "Λ": r"$\Lambda$",
        "α": r"$\alpha$",
        "ν": r"$\nu$",
        "×": r"$\times$",
    }
)


def json_text(value: Any) -> str:
    """Strict JSON: NumPy values become plain ones, and NaN and infinities null."""
    return json.dumps(_plain_value(value), indent=2, allow_nan=False)


def csv_text(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Write CSV. None and NaN are empty; text that a spreadsheet would run gets a quote."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_csv_cell(cell) for cell in row] for row in (header, *rows))
    return text.getvalue()


def latex_escape(text: str) -> str:
    return with_symbols(printable(text).translate(_LATEX))


def with_symbols(escaped: str) -> str:
    """The one name of a model that reads badly unless it is set as mathematics."""
    return re.sub(r"(?<= on )f\\?_de\(z\)", r"$f_\\mathrm{DE}(z)$", escaped)


def latex_table(header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    """A `tabular` that needs no package. The cells are LaTeX: pass text through `latex_escape`."""
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    layout = "l" * text_columns + "c" * (len(header) - text_columns)
    lines = [rf"\begin{{tabular}}{{{layout}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    # Without more room, the errors of neighbouring rows touch.
    return "\n".join([r"{\renewcommand{\arraystretch}{1.4}%", *lines, r"\end{tabular}}", ""])


def text_table(rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns for a terminal."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def printable(text: str) -> str:
    """Put text on one line, without control characters or the stray bytes of a file name."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


def _csv_cell(cell: Any) -> Any:
    cell = _plain_value(cell)
    if isinstance(cell, str):
        cell = printable(cell)
        return "'" * cell.lstrip().startswith(("=", "+", "-", "@")) + cell
    return f"{cell:.8g}" if isinstance(cell, float) else cell


def _plain_value(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain_value(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain_value(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
