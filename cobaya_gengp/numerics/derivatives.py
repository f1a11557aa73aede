"""Derivatives by finite differences."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array

STEP = 1e-6  # near the root of the rounding error of a prediction, in units of its argument


def jacobian(
    function: Callable[[Array], Array], about: Array, steps: Any = STEP
) -> tuple[Array, Array]:
    """A function's value and its Jacobian, by forward differences in one call.

        J[i, j] = (f_i(x + h_j e_j) - f_i(x)) / h_j

    `about` is x, of shape (..., n), and `steps` broadcasts to it. `function` is given all n + 1
    points along a new first axis, and maps (n + 1, ..., n) to (n + 1, ..., m). The results have
    the shapes (..., m) and (..., m, n).
    """
    size = about.shape[-1]
    directions = np.eye(size + 1, size, -1).reshape(size + 1, *[1] * (about.ndim - 1), size)
    outputs = function(about + steps * directions)
    widths = steps[..., None, :] if np.ndim(steps) else steps
    return outputs[0], np.moveaxis(outputs[1:] - outputs[0], 0, -1) / widths
