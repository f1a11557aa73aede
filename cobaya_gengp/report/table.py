"""A table that is described once, and written for a terminal, a page and LaTeX."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.formats import latex_escape, latex_table, text_table

_MOST_DECIMALS = 6


@dataclass(frozen=True)
class Cell:
    text: str
    latex: str


EMPTY = Cell("", "")


@dataclass
class Table:
    """Columns that are empty in every row are left out."""

    title: str
    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    text_columns: int = 1

    def text(self) -> str:
        return f"{self.title}\n" + text_table(self.texts())

    def texts(self) -> list[list[str]]:
        """The header, then the rows."""
        return [[cell.text or "-" for cell in row] for row in self._filled()]

    def latex(self) -> str:
        header, *rows = ([cell.latex or "--" for cell in row] for row in self._filled())
        return f"% {latex_escape(self.title)}\n" + latex_table(header, rows, self.text_columns)

    def _filled(self) -> list[tuple[Cell, ...]]:
        columns = zip(self.header, *self.rows, strict=True)
        kept = [column for column in columns if any(cell.text for cell in column[1:])]
        return list(zip(*kept, strict=True))


def words(text: str) -> Cell:
    return Cell(text, latex_escape(text))


def symbol(text: str, latex: str) -> Cell:
    return Cell(text, f"${latex}$")


def number(value: float | None, style: str = ".2f") -> Cell:
    return EMPTY if value is None else symbol(f"{value:{style}}", _latex(f"{value:{style}}"))


def percent(share: float | None) -> Cell:
    return EMPTY if share is None else words(f"{share:.1%}")


def plus_minus(value: float, error: float, style: str = ".2f") -> Cell:
    return symbol(f"{value:{style}} +- {error:{style}}", rf"{value:{style}} \pm {error:{style}}")


def interval(quantiles: Array | Mapping[str, Any] | None) -> Cell:
    """Format (lower, median, upper), or a record: three digits of the error, or two in LaTeX."""
    if quantiles is None:
        return EMPTY
    if isinstance(quantiles, Mapping):
        ends = (quantiles[key] for key in ("lower", "median", "upper"))
        quantiles = np.array([quantiles["median"] if end is None else end for end in ends])
    median, (down, up) = quantiles[1], np.diff(quantiles)
    if not up + down > 1e-9 * abs(median):
        return number(median, ".5g")
    return Cell(_rounded(median, up, down, 3).text, _rounded(median, up, down, 2).latex)


def _rounded(median: float, up: float, down: float, digits: int) -> Cell:
    """Write a value with its errors, to so many digits of the smaller one."""
    decimals = digits - 1 - math.floor(math.log10(min(up, down) or max(up, down)))
    styles = [f".{max(decimals, 0)}f"] * 3
    if abs(decimals) > _MOST_DECIMALS:
        shown = max(math.floor(math.log10(abs(median) or up + down)) + decimals, 0)
        styles = [f".{shown}e", *[f".{digits - 1}e"] * 2]
    middle, above, below = map(format, (median, up, down), styles)
    if above == below:
        return symbol(f"{middle} +- {above}", rf"{_latex(middle)} \pm {_latex(above)}")
    latex = f"{{{_latex(middle)}}}^{{+{_latex(above)}}}_{{-{_latex(below)}}}"
    return symbol(f"{middle} +{above} -{below}", latex)


def joined(cells: Sequence[Cell]) -> Cell:
    return Cell(", ".join(cell.text for cell in cells), ", ".join(cell.latex for cell in cells))


def _latex(written: str) -> str:
    mantissa, _, exponent = written.partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa
