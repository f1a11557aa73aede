"""The Friedmann equation.

    H^2 / H0^2 = omegam (1+z)^3 + omk (1+z)^2 + (1 - omegam - omk) f(z)

Values with `omegar`, today's share of photons and massless neutrinos, add those and the massive
neutrino, which omegam then includes. With `mnu`, omegam has the rest mass of all three neutrinos,
and omegar the remainder of their energy.

A series is a list of Taylor coefficients about each z. Parameter values are floats, or columns.
"""

from collections.abc import Sequence
from math import comb, factorial
from typing import Any

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.physics.cosmology import radiation


def with_radiation(values: Values) -> dict[str, Any]:
    today = radiation.excess_series(values, 0.0, 0)[0] if "mnu" in values else radiation.MASSLESS
    return {**values, "omegar": today * (100 / values["H0"]) ** 2}


def others_series(values: Values, z: Any, order: int) -> list[Any]:
    """What all but dark energy adds to H^2 / H0^2."""
    x, matter, curvature = 1 + z, values["omegam"], values.get("omk", 0.0)
    series = [(matter * x + curvature) * x * x] + [
        matter * comb(3, k) * x ** (3 - k) + curvature * comb(2, k) * x ** (2 - k)
        for k in range(1, order + 1)
    ]
    if "omegar" not in values:
        return series
    share, excess = (100 / values["H0"]) ** 2, radiation.excess_series(values, z, order)
    return [term + share * more for term, more in zip(series, excess, strict=True)]


def dark_share(values: Values) -> Any:
    """Today's density of dark energy, over the critical one."""
    return 1 - values["omegam"] - values.get("omk", 0.0) - values.get("omegar", 0.0)


def square_series(values: Values, z: Array, density: Sequence[Any]) -> list[Any]:
    """H^2 / H0^2, from the series of f."""
    others, dark = others_series(values, z, len(density) - 1), dark_share(values)
    return [other + dark * term for other, term in zip(others, density, strict=True)]


def hubble_derivatives(
    values: Values, z: Array, density: Sequence[Any], matter: Sequence[Any] | None = None
) -> list[Array]:
    """H, H', ... as far as the series of f goes; NaN where H^2 is not positive.

    `matter` is the series of what an interaction adds to omegam (1+z)^3.
    """
    square = square_series(values, z, density)
    if matter:
        square = [term + more for term, more in zip(square, matter, strict=True)]
    root = radiation.root_series(square)
    return [values["H0"] * factorial(k) * term for k, term in enumerate(root)]


def exponential_series(value: Any, slope: Sequence[Any]) -> list[Any]:
    """The series of f, from f and the series of (ln f)', by the recurrence of f' = f (ln f)'."""
    series = [value]
    for k in range(len(slope)):
        series.append(sum(slope[i] * series[k - i] for i in range(k + 1)) / (k + 1))
    return series


def product_series(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    """The series of a product, as far as the first series goes."""
    return [sum(first[i] * second[k - i] for i in range(k + 1)) for k in range(len(first))]
