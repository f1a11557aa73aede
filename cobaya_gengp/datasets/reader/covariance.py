"""The covariance of a table, from its error columns and its matrix."""

from pathlib import Path

import numpy as np

from ...arrays import Array
from ...errors import InputError, unknown
from .. import checks
from .matrix import read_matrix

_ASYMMETRIC_RULES = ("mean", "larger")


def total_errors(
    numbers: dict[str, Array], asymmetric: str | None, name: str, place: checks.Place
) -> Array | None:
    """One error for each row, from whichever error columns there are."""
    if asymmetric is not None and asymmetric not in _ASYMMETRIC_RULES:
        raise unknown("`asymmetric` rule", asymmetric, _ASYMMETRIC_RULES)
    given = sorted(role for role in numbers if role.startswith("error"))
    for role in given:
        column = numbers[role]
        checks.require(np.isfinite(column), column, role, place, "a finite number is needed")
        if role != "error_minus":
            checks.require(column >= 0, column, role, place, "an error must be positive")
    if given in ([], ["error"]):
        return numbers.get("error")
    if given == ["error_stat", "error_sys"]:
        return np.hypot(numbers["error_stat"], numbers["error_sys"])
    if given != ["error_minus", "error_plus"]:
        raise InputError(
            f"{name}: it has {' and '.join(given)}; with `columns` in YAML or `--columns`, give "
            "the role error, or error_stat and error_sys, or error_plus and error_minus"
        )
    if asymmetric is None:
        raise InputError(
            f"{name}: the errors are asymmetric, but the likelihood is Gaussian; "
            "set `asymmetric: mean` or `asymmetric: larger` to say which to use"
        )
    plus, minus = numbers["error_plus"], np.abs(numbers["error_minus"])
    if np.all((minus < numbers["value"]) & (numbers["value"] < plus)):
        raise InputError(f"{name}: the asymmetric errors look like the ends of intervals")
    for role, side in (("error_plus", plus), ("error_minus", minus)):
        checks.require(side > 0, side, role, place, "an error must be positive")
    return (plus + minus) / 2 if asymmetric == "mean" else np.maximum(plus, minus)


def with_matrix(
    path: Path,
    rows: int,
    errors: Array | None,
    place: checks.Place,
    *,
    correlation: bool | None,
    add_errors: bool | None,
) -> Array:
    """The covariance that a matrix file and the error column mean together."""
    matrix = read_matrix(path, rows)
    unit_diagonal = np.allclose(np.diag(matrix), 1, rtol=0, atol=1e-3)
    if errors is None and (correlation or add_errors):
        key = "correlation" if correlation else "add_errors"
        raise InputError(f"{path.name}: `{key}: true` needs a column of errors in the table")
    if correlation:
        if add_errors or not unit_diagonal:
            raise InputError(
                f"{path.name}: `correlation: true` needs ones on the diagonal and no `add_errors`"
            )
        assert errors is not None
        checks.check_column(errors, "error", "", place)
        matrix = matrix * np.outer(errors, errors)
    elif errors is None or not errors.any():  # Cobaya's Union3 table has a column of zeros.
        if unit_diagonal and correlation is None:
            raise InputError(
                f"{path.name}: this looks like a correlation matrix, which needs a column of "
                "errors; if it is the covariance, set `correlation: false`"
            )
    elif add_errors:
        if unit_diagonal and correlation is None:
            raise InputError(
                f"{path.name}: this looks like a correlation matrix, not a term to add"
            )
        matrix = matrix + np.diag(errors**2)
    elif add_errors is None and (row := checks.disagreeing_row(matrix, errors)) is not None:
        advice = (
            "this looks like a correlation matrix: if so, set `correlation: true`"
            if unit_diagonal
            else "set `add_errors: true` if the matrix holds only systematics, so that the squared "
            "errors add to it, or `add_errors: false` if it is the whole covariance"
        )
        raise InputError(
            f"{path.name}: the diagonal disagrees with the error column ({matrix[row, row]:g} "
            f"against {errors[row]:g}^2 in {place(row, 'error')}); {advice}"
        )
    return matrix
