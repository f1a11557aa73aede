"""The Friedmann equation.

    H^2 / H0^2 = omegam (1+z)^3 + omk (1+z)^2 + (1 - omegam - omk) f(z)

A series is a list of Taylor coefficients about each z. Parameter values are floats, or columns.
"""

from collections.abc import Sequence
from math import comb, factorial
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values


def others_series(values: Values, z: Any, order: int) -> list[Any]:
    """What all but dark energy adds to H^2 / H0^2."""
    x, matter, curvature = 1 + z, values["omegam"], values.get("omk", 0.0)
    return [(matter * x + curvature) * x * x] + [
        matter * comb(3, k) * x ** (3 - k) + curvature * comb(2, k) * x ** (2 - k)
        for k in range(1, order + 1)
    ]


def dark_share(values: Values) -> Any:
    """Today's density of dark energy, over the critical one."""
    return 1 - values["omegam"] - values.get("omk", 0.0)


def square_series(values: Values, z: Array, density: Sequence[Any]) -> list[Any]:
    """H^2 / H0^2, from the series of f."""
    others, dark = others_series(values, z, len(density) - 1), dark_share(values)
    return [other + dark * term for other, term in zip(others, density, strict=True)]


def hubble_derivatives(values: Values, z: Array, density: Sequence[Any]) -> list[Array]:
    """H, H', ... as far as the series of f goes; NaN where H^2 is not positive."""
    square = square_series(values, z, density)
    root = [np.sqrt(np.where(square[0] > 0, square[0], np.nan))]
    for k in range(1, len(square)):
        root.append((square[k] - sum(root[i] * root[k - i] for i in range(1, k))) / (2 * root[0]))
    return [values["H0"] * factorial(k) * term for k, term in enumerate(root)]


def exponential_series(value: Any, slope: Sequence[Any]) -> list[Any]:
    """The series of f, from f and the series of (ln f)'."""
    series = [value]
    for k in range(len(slope)):
        series.append(sum(slope[i] * series[k - i] for i in range(k + 1)) / (k + 1))
    return series
