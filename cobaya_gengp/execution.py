"""How long computations run: on one BLAS thread, behind a progress bar."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

_LARGE_BLOCK = 31 << 20  # bytes: just under the most that glibc adapts to


def progress(label: str, items: Iterable[Any] | None = None, **options: Any) -> tqdm:
    """A bar on standard error: after 1 s on a terminal, and every half minute in a job's log."""
    delay, interval = (1, 0.1) if sys.stderr.isatty() else (30, 30)
    return tqdm(items, label, delay=delay, mininterval=interval, leave=False, **options)


def one_thread() -> AbstractContextManager[Any]:
    """Our matrices are small and many: BLAS threads only slow them."""
    return _controller().limit(limits=1, user_api="blas")


@cache
def _controller() -> ThreadpoolController:
    import numpy as np
    import scipy.linalg  # noqa: F401  # so that SciPy's BLAS is loaded, and found

    # glibc hands each large temporary array back to the system, to fault its pages in again for
    # the next, until it has once seen a larger block freed. That took a tenth of a fit's time.
    np.empty(_LARGE_BLOCK, np.uint8)
    return ThreadpoolController()
