"""What measurements must satisfy, whether they come from a file or from arrays."""

from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Array
from ..errors import InputError, unknown

ROW_LABELS = {
    "hubble": ("H",),
    "bao": ("DH_over_rs", "DM_over_rs", "DV_over_rs"),
    "sn": ("mu",),
    "xy": ("y",),
}
MAX_ROWS = 10_000

# Names a cell for a message, from its row index and its column's role.
Place = Callable[[int, str], str]

# Asymmetry, relative to sigma_i sigma_j, that printing three significant digits can cause.
_ASYMMETRY = 2e-3
# Tables often print errors to two digits beside a matrix that has more.
_ERROR_ROUNDING = 0.05


def check_kind(kind: object) -> None:
    if not isinstance(kind, str) or kind not in ROW_LABELS:
        raise unknown("kind of data", kind, ROW_LABELS)


def check_row_count(count: int, name: str) -> None:
    if count == 0:
        raise InputError(f"{name}: there are no rows of data")
    if count > MAX_ROWS:
        raise InputError(f"{name}: {count:,} rows are more than the limit of {MAX_ROWS:,}")


def require(good: Array, numbers: Array, role: str, place: Place, rule: str) -> None:
    """Stop at the first row that is not `good`."""
    if not good.all():
        row = int(np.argmin(good))
        raise InputError(f"{place(row, role)}: {rule}, not {numbers[row]:g}")


def check_column(numbers: Array, role: str, kind: str, place: Place) -> None:
    require(np.isfinite(numbers), numbers, role, place, "a finite number is needed")
    if role == "error":
        require(numbers > 0, numbers, role, place, "an error must be positive")
    elif role in ("z", "z_helio") and kind != "xy":
        require(numbers >= 0, numbers, role, place, "a redshift must be zero or more")
        if kind != "hubble":
            require(numbers > 0, numbers, role, place, "a distance needs a redshift above zero")


def check_quantities(quantities: Sequence[str], kind: str, place: Place) -> None:
    for row, quantity in enumerate(quantities):
        if quantity not in ROW_LABELS[kind]:
            problem = unknown("quantity", quantity, ROW_LABELS[kind])
            raise InputError(f"{place(row, 'quantity')}: {problem}")


def symmetric(matrix: Array, rows: int, name: str) -> Array:
    """`matrix` with the asymmetry of printed rounding averaged away."""
    if matrix.shape != (rows, rows):
        shape = " x ".join(map(str, matrix.shape)) or "one number"
        raise InputError(f"{name}: the matrix is {shape}, but {rows} rows need {rows} x {rows}")
    if not np.isfinite(matrix).all():
        i, j = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"{name}, row {i + 1}, column {j + 1}: a finite number is needed")
    scale = np.sqrt(np.abs(np.diag(matrix)))
    lopsided = np.abs(matrix - matrix.T) > _ASYMMETRY * np.outer(scale, scale)
    if lopsided.any():
        i, j = np.argwhere(lopsided)[0]
        raise InputError(
            f"{name}: the matrix is not symmetric: row {i + 1}, column {j + 1} is "
            f"{matrix[i, j]:g}, but row {j + 1}, column {i + 1} is {matrix[j, i]:g}"
        )
    return (matrix + matrix.T) / 2


def check_positive_definite(cov: Array, name: str) -> None:
    from scipy.linalg.lapack import dpotrf  # Unlike NumPy, it tells which row fails.

    factor, row = dpotrf(cov, lower=True)
    if row == 0:
        # Rounding can let an exactly singular matrix through with a pivot near zero.
        singular = np.diag(factor) ** 2 < 1e-13 * np.diag(cov)
        row = int(np.argmax(singular)) + 1 if singular.any() else 0
    if row:
        raise InputError(f"{name}: the covariance is not positive definite, first at row {row}")


def disagreeing_row(cov: Array, errors: Array) -> int | None:
    """The first row whose error is not, within rounding, the root of the diagonal."""
    close = np.isclose(np.sqrt(np.abs(np.diag(cov))), errors, rtol=_ERROR_ROUNDING, atol=0)
    return None if close.all() else int(np.argmin(close))
