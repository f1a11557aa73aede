"""BLAS threads in the sampling process, which a user should not have to set."""

from functools import cache

import scipy.linalg  # noqa: F401  (SciPy has its own BLAS, which can be limited only once loaded)
from cobaya import mpi
from threadpoolctl import threadpool_limits


@cache
def limit_blas_under_mpi() -> None:
    """BLAS threads that compete with other ranks can slow a Cholesky hundreds of times."""
    if mpi.more_than_one_process():
        threadpool_limits(1, user_api="blas")
