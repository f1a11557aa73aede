"""The places of the parts of a joined vector."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np


def spans_of(sizes: Iterable[int]) -> list[slice]:
    """Where parts of these sizes lie once they are joined."""
    return [slice(int(start), int(stop)) for start, stop in pairwise(np.cumsum([0, *sizes]))]
