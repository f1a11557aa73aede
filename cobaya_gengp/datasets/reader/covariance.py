"""The covariance of a table, from its error columns and its matrix."""

import numpy as np

from ...arrays import Array
from ...errors import InputError, unknown
from .. import checks
from ..matrices import Covariance, inverted

_ASYMMETRIC_RULES = ("mean", "larger")
_LOOKS_UNIT = "and this looks like a correlation matrix (if not, `correlation: false`)"
LOOKS_INVERSE = "so this looks like an inverse; if so, set `inverse: true`, else `inverse: false`"


def total_errors(
    numbers: dict[str, Array], asymmetric: str | None, name: str, place: checks.Place
) -> Array | None:
    """One error for each row, from whichever error columns there are."""
    if asymmetric not in (None, *_ASYMMETRIC_RULES):
        raise unknown("`asymmetric` rule", asymmetric, _ASYMMETRIC_RULES)
    given = sorted(role for role in numbers if role.startswith("error"))
    for role in given:
        column = np.abs(numbers[role]) if role == "error_minus" else numbers[role]
        checks.require(np.isfinite(column), column, role, place, "a finite number is needed")
        is_positive = column > 0 if role in ("error_plus", "error_minus") else column >= 0
        checks.require(is_positive, column, role, place, "an error must be positive")
    if given in ([], ["error"]):
        return numbers.get("error")
    if given == ["error_stat", "error_sys"]:
        return np.hypot(numbers["error_stat"], numbers["error_sys"])
    if given != ["error_minus", "error_plus"]:
        raise InputError(
            f"{name}: it has {' and '.join(given)}; with `columns`, give the role error, or "
            "error_stat and error_sys, or error_plus and error_minus"
        )
    plus, minus = numbers["error_plus"], np.abs(numbers["error_minus"])
    if _are_ends(numbers["error_minus"], numbers["value"], plus):
        raise InputError(
            f"{name}: the asymmetric errors look like the ends of intervals; give the distance "
            "of each end from its value"
        )
    if asymmetric is None:
        raise InputError(
            f"{name}: the errors are asymmetric, but the likelihood is Gaussian; "
            "set `asymmetric: mean` or `asymmetric: larger` to say which to use, if they are of "
            "68% intervals"
        )
    return (plus + minus) / 2 if asymmetric == "mean" else np.maximum(plus, minus)


def _are_ends(lower: Array, values: Array, upper: Array) -> bool:
    """Whether most rows lie between the two. Rounding, or one bad row, must not hide that."""
    return bool(np.mean((lower >= 0) & (lower <= values) & (values <= upper)) > 0.5)


def with_matrix(
    matrix: Array,
    rows: Array,
    name: str,
    errors: Array | None,
    place: checks.Place,
    flags: dict[str, bool],
) -> Covariance:
    """What some `rows` of a matrix, which is overwritten, mean beside their column of errors."""
    declared = [key for key, flag in flags.items() if flag]
    if len(declared) > 1:
        raise InputError(f"{name}: the matrix cannot be read with both {' and '.join(declared)}")
    whole = inverted(matrix, name) if declared == ["inverse"] else Covariance(matrix)
    covariance = whole if len(rows) == len(matrix) else whole.take(rows)
    if declared == ["inverse"]:
        return covariance
    matrix = covariance.matrix
    diagonal = matrix.diagonal().copy()
    is_unit = np.allclose(diagonal, 1, rtol=0, atol=1e-3)
    looks_unit = is_unit and "correlation" not in flags
    if errors is None or not errors.any():  # Cobaya's Union3 table has a column of zeros.
        if looks_unit:
            raise InputError(f"{name}: there is no column of errors, {_LOOKS_UNIT} that needs one")
        if declared and (errors is None or "correlation" in declared):
            raise InputError(f"{name}: `{declared[0]}: true` needs a column of errors")
    elif declared == ["correlation"]:
        if not is_unit:
            raise InputError(f"{name}: a correlation matrix needs ones on the diagonal")
        checks.check_column(errors, "error", "", place)
        matrix *= np.outer(errors, errors)
    elif (row := checks.disagreeing_row(matrix, errors)) is not None:
        _explain_diagonal(diagonal, errors, row, name, place, flags, looks_unit)
    if flags.get("add_errors") and errors is not None:
        np.fill_diagonal(matrix, diagonal + errors**2)
    return covariance


def _explain_diagonal(
    diagonal: Array,
    errors: Array,
    row: int,
    name: str,
    place: checks.Place,
    flags: dict[str, bool],
    looks_unit: bool,
) -> None:
    """Refuse a diagonal that disagrees with the errors in this row, unless the flags say why."""
    at = f"{diagonal[row]:g} against {errors[row]:g}^2 in {place(row, 'error')}"
    problem = f"{name}: the diagonal disagrees with the errors ({at})"
    if looks_unit:
        raise InputError(f"{problem}, {_LOOKS_UNIT}; if so, set `correlation: true`")
    if "inverse" not in flags and np.median(abs(diagonal * errors**2 - 1)) < 0.5:
        raise InputError(f"{problem}, but is near one over their squares, {LOOKS_INVERSE}")
    if "add_errors" not in flags:
        raise InputError(
            f"{problem}; set `add_errors: true` if the matrix holds only systematics, or "
            "`add_errors: false` if it is the whole covariance"
        )
