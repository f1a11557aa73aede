"""Factorisations that survive the corners of wide priors, straight from LAPACK for speed.

`cholesky`, `solve_lower` and `invert_lower` also take a batch along a first axis.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpstrf, dtrtri, dtrtrs

from cobaya_gengp.arrays import Array


def cholesky(matrix: Array) -> Array:
    """The lower factor L, with L L^T = a matrix that is positive definite but for rounding.

    A huge sigma_f can round the data's variance away. The least jitter that restores it is then
    added to the diagonal, which is of the size of the error already in the matrix.
    """
    if matrix.ndim > 2:  # each factor is in Fortran's order, which LAPACK need not copy
        return np.array([cholesky(one).T for one in matrix]).mT
    factor, failed = dpotrf(matrix.T, 1)
    if not failed:
        return factor
    for power in range(-15, -2):
        factor, failed = dpotrf((matrix + np.diag(matrix.diagonal() * 10.0**power)).T, 1)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("the covariance matrix is far from positive definite")


def cholesky_in_place(matrix: Array) -> Array | None:
    """Factorise with no copy, leaving rubbish above the diagonal. None if that fails."""
    factor, failed = dpotrf(matrix.T, 1, 0, 1)
    return None if failed else factor


def solve_lower(factor: Array, right: Array, transposed: bool = False) -> Array:
    if factor.ndim > 2:
        return np.array(
            [solve_lower(*pair, transposed) for pair in zip(factor, right, strict=True)]
        )
    return dtrtrs(factor, right, 1, transposed)[0] if len(factor) else right


def invert_lower(factor: Array) -> Array:
    if factor.ndim > 2:
        return np.array([invert_lower(one) for one in factor])
    return dtrtri(factor, 1)[0] if len(factor) else factor


def square_root(covariance: Array, prior_variance: Array) -> Array:
    """R, of as few columns as possible, with R R^T = a posterior covariance that may be singular.

    By Cholesky's method with complete pivoting (LAPACK's dpstrf). The covariance is a difference
    from the prior's, which therefore sets its rounding error.
    """
    variance = np.maximum(covariance.diagonal(), 1e-6 * prior_variance)
    scale = np.sqrt(np.where(variance > 0, variance, 1.0))
    factor, pivots, rank, _ = dpstrf(covariance / np.outer(scale, scale), tol=1e-9, lower=1)
    root = np.empty((len(scale), rank))
    root[pivots - 1] = np.tril(factor[:, :rank])
    return root * scale[:, None]


def small_roots(covariance: Array) -> Array:
    """Lower factors of many tiny, perhaps singular matrices, which lie along the first two axes."""
    root = np.zeros_like(covariance)
    for j in range(len(covariance)):
        left = covariance[j:, j] - (root[j:, :j] * root[j, :j]).sum(axis=1)
        root[j, j] = pivot = np.sqrt(np.maximum(left[0], 0))
        for i in range(j + 1, len(covariance)):  # rounding must not make a correlation exceed 1
            room = np.sqrt(np.maximum(covariance[i, i] - (root[i, :j] ** 2).sum(axis=0), 0))
            root[i, j] = np.clip(left[i - j] / np.where(pivot > 0, pivot, np.inf), -room, room)
    return root
