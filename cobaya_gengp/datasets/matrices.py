"""Covariance matrices, which may fill most of the memory: few copies, and one factorisation."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..errors import InputError

# Asymmetry, relative to sigma_i sigma_j, that printing three significant digits can cause.
_ASYMMETRY = 2e-3
_BLOCK = 256


@dataclass(frozen=True, eq=False)
class Covariance:
    """A matrix with its factor, shared by all the data sets that hold it.

    The last digits of an inverted matrix depend on the machine, so in checksums `digest`, that of
    the matrix as it was given, stands for it.
    """

    matrix: Array
    digest: str | None = None

    @cached_property
    def cholesky(self) -> tuple[Array, int | None]:
        """The lower factor, and the index of the row, if any, that is not positive definite."""
        from scipy.linalg.lapack import dpotrf  # Unlike NumPy, it tells which row fails.

        variances = self.matrix.diagonal()
        if np.all(variances > 0) and np.count_nonzero(self.matrix) == len(variances):
            return np.diag(np.sqrt(variances)).T, None
        factor, failed = dpotrf(self.matrix.T, lower=True)
        # Rounding can let an exactly singular matrix through with a pivot near zero.
        singular = (
            [failed - 1] if failed else np.flatnonzero(factor.diagonal() ** 2 < 1e-13 * variances)
        )
        return factor, next(map(int, singular), None)

    def take(self, rows: Array) -> "Covariance":
        return Covariance(self.matrix[np.ix_(rows, rows)], self.digest)

    def plus_diagonal(self, variances: Array) -> "Covariance":
        """Return this matrix with independent errors added."""
        matrix = self.matrix.copy()
        matrix[np.diag_indices_from(matrix)] += variances
        if self.digest is None:
            return Covariance(matrix)
        added = " ".join(f"{variance:.6e}" for variance in np.sort(variances))
        return Covariance(matrix, hashlib.sha256(f"{self.digest} {added}".encode()).hexdigest())


def symmetrise(matrix: Array, rows: int, name: str) -> Array:
    """Check `matrix`, and average the asymmetry of printed rounding away, in place."""
    if matrix.shape != (rows, rows):
        shape = " x ".join(map(str, matrix.shape)) or "one number"
        raise InputError(f"{name}: the matrix is {shape}, but {rows} rows need {rows} x {rows}")
    if not np.isfinite(matrix).all():
        i, j = np.argwhere(~np.isfinite(matrix))[0]
        raise InputError(f"{name}, row {i + 1}, column {j + 1}: a finite number is needed")
    scale = np.sqrt(np.abs(np.diag(matrix)))
    for start in range(0, rows, _BLOCK):
        block = slice(start, start + _BLOCK)
        upper, lower = matrix[block, start:], matrix[start:, block].T
        lopsided = np.abs(upper - lower) > _ASYMMETRY * np.outer(scale[block], scale[start:])
        if lopsided.any():
            i, j = np.argwhere(lopsided)[0] + start
            raise InputError(
                f"{name}: the matrix is not symmetric: row {i + 1}, column {j + 1} is "
                f"{matrix[i, j]:g}, but row {j + 1}, column {i + 1} is {matrix[j, i]:g}"
            )
        upper[:] = lower[:] = (upper + lower) / 2
    return matrix


def unpacked(packed: Mapping[str, Array]) -> Array:
    """The matrix in Cobaya's .npz, which holds its size and its upper triangle, row by row."""
    rows, triangle = int(packed["nsn"].item()), packed["cov"]
    if triangle.shape != (rows * (rows + 1) // 2,):
        raise ValueError(f"`cov` is not the triangle of {rows} rows")
    matrix = np.empty((rows, rows))
    for i, row in enumerate(np.split(triangle, np.cumsum(np.arange(rows, 1, -1)))):
        matrix[i, i:] = matrix[i:, i] = row
    return matrix


def inverted(inverse: Array, name: str) -> Covariance:
    """The covariance of a symmetric inverse, which it overwrites."""
    from scipy.linalg.lapack import dpotrf, dpotri

    digest = hashlib.sha256(np.ascontiguousarray(inverse, "<f8").data).hexdigest()
    factor, failed = dpotrf(inverse.T, lower=True, overwrite_a=True)
    if failed:
        raise InputError(f"{name}: the inverse is not positive definite, first at row {failed}")
    matrix = dpotri(factor, lower=True, overwrite_c=True)[0].T
    for i in range(len(matrix)):
        matrix[i:, i] = matrix[i, i:]
    return Covariance(matrix, digest)
