"""Covariance and correlation matrices in files."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...arrays import Array
from ...errors import InputError
from ..matrices import symmetrise
from . import numerals, records


def read_matrix(path: Path, rows: int) -> Array:
    """A symmetric matrix from `.npy`, a square of text, or "N, then N^2 numbers"."""
    matrix = _from_npy(path) if path.suffix.lower() == ".npy" else _from_text(path, rows)
    if matrix.size == rows**2 and 1 in (matrix.ndim, *matrix.shape):
        matrix = matrix.reshape(rows, rows)
    return symmetrise(matrix, rows, path.name)


def _from_npy(path: Path) -> Array:
    try:
        with path.open("rb") as file:
            return np.lib.format.read_array(file).astype(float, casting="same_kind")
    except (ValueError, TypeError) as error:
        raise InputError(f"{path.name}: it is not a NumPy array of numbers ({error})") from None


def _from_text(path: Path, rows: int) -> Array:
    text = records.read_text(path).replace("\N{MINUS SIGN}", "-")
    lines = [
        line
        for line in text.split("\n")
        if line[:1] in "-0123456789" or not records.COMMENT.match(line)  # Spare millions a regex.
        if line.strip()
    ]
    separator = records.separator_of(lines)

    def is_numbers(line: str) -> bool:
        words = re.split(r'[\s,;|&"]+', line.strip(' \t,;|"'), maxsplit=20)[:20]
        return numerals.starts_as_number(words[0]) or 2 * numerals.count_numbers(words) > len(words)

    start = next((i for i, line in enumerate(lines) if is_numbers(line)), None)
    if start is None:
        raise InputError(f"{path.name}: there are no rows of numbers")
    first_line = lines[start].strip(" \t,;")
    lone = len(lines) > start + 1 and re.fullmatch(r"\d+\.?\d*(e[+-]?\d+)?", first_line, re.I)
    body = "\n".join(lines[start + bool(lone) :])
    commas = separator != "," and numerals.has_decimal_commas(body, path.name)
    try:
        frame = pd.read_csv(
            io.StringIO(body.replace(",", ".") if commas else body),
            sep=r"\s+" if separator.isspace() else separator,
            header=None,
            comment="#",
            skipinitialspace=True,
            dtype=object,
        )
    except pd.errors.ParserError as error:
        cause = str(error).strip().rpartition(": ")[2]
        raise InputError(f"{path.name}: the matrix's rows differ in length ({cause})") from None
    frame = frame.dropna(how="all").dropna(how="all", axis="columns")
    # Python's float is exact, unlike some versions of pandas' parser, and checksums rely on that.
    matrix = np.vectorize(_float_or_nan, otypes=[float])(frame.to_numpy())
    if not lone:
        return _without_labels(matrix)
    first = float(first_line)  # N, or the first entry of a matrix written as one column.
    if matrix.size + 1 == rows**2:
        return np.append(first, matrix)
    if not (matrix.size and first.is_integer() and matrix.size == first * first):
        raise InputError(
            f"{path.name}: the first line announces a {first:g} x {first:g} matrix, "
            f"but {matrix.size} numbers follow"
        )
    return matrix.reshape(int(first), int(first))


def _float_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _without_labels(matrix: Array) -> Array:
    """Drop the row and column numbers that pandas writes by default."""
    labels = np.arange(len(matrix) - 1)
    if len(labels) and np.array_equal(matrix[0, -len(labels) :], labels):
        indexed = np.isnan(matrix[0, 0]) and np.array_equal(matrix[1:, 0], labels)
        return matrix[1:, int(indexed) :]
    return matrix
