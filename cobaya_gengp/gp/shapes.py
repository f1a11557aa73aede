"""The named kernels, of Rasmussen & Williams (2006), section 4.2.

A new one is a correlation function and a line in SHAPES. Results have the shape (..., lags).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import eval_hermitenorm, poch

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.lags import Lags
from cobaya_gengp.gp.matern import LARGEST_NU, matern
from cobaya_gengp.parameters import Parameter, Role

# `typical` is in units of the signal for an amplitude, and of the range of x for a length.
AMPLITUDE = Parameter("sigma_f", r"\sigma_f", (-5, 5), (0.5, 2), True, 1e12, role=Role.KERNEL)
SCATTER = replace(AMPLITUDE, typical=(1 / 3, 2))  # that of `white`, in units of the errors
LENGTH = Parameter("l_f", "l_f", (-5, 5), (0.5, 3), True, 1e12, role=Role.KERNEL)
NU = Parameter("nu", r"\nu", (-2, 1), (1.2, 6), True, LARGEST_NU, role=Role.KERNEL)
ALPHA = Parameter("alpha", r"\alpha", (-2, 2), (0.3, 10), True, 1e12, role=Role.KERNEL)
PERIOD = Parameter("period", "p", (-1, 1), (0.05, 1), True, 1e12, role=Role.KERNEL)
# The periodic kernel's l_f is a pure number: the width of a peak relative to the period.
PEAK_WIDTH = replace(LENGTH, default=(-1, 2), typical=(0.5, 5))


@dataclass(frozen=True)
class Shape:
    """A kernel of unit amplitude.

    `correlation(lags, order, *hyperparameters)` is its `order`-th derivative with respect to r.
    The curve has an m-th derivative if `smoothness` > m; None means that nu is the smoothness.
    """

    label: str
    hyperparameters: tuple[Parameter, ...]
    correlation: Callable[..., Array] | None
    smoothness: float | None = math.inf


def squared_exponential(lags: Lags, order: int, length: Any) -> Array:
    """exp(-r^2 / 2 l^2)"""
    x = lags.r / length
    gaussian = np.exp(-0.5 * x * x)
    return gaussian * eval_hermitenorm(order, x) / (-length) ** order if order else gaussian


def half_integer_matern(degree: int, lags: Lags, order: int, length: Any) -> Array:
    """P(u) exp(-u) with u = sqrt(2 nu) r / l, for nu = degree + 1/2."""
    rate = math.sqrt(2 * degree + 1) / length
    u = lags.r * rate
    result = np.zeros_like(u)
    for coefficient in _matern_polynomial(degree, order):
        result = result * u + coefficient
    return result * np.exp(-u) * rate**order


@cache
def _matern_polynomial(degree: int, order: int) -> tuple[float, ...]:
    f = math.factorial
    whole = Polynomial([f(2 * degree - i) * math.comb(degree, i) * 2**i for i in range(degree + 1)])
    for _ in range(order):
        whole = whole.deriv() - whole
    return tuple(float(term) / f(2 * degree) for term in whole.coef[::-1])


def rational_quadratic(lags: Lags, order: int, length: Any, alpha: Any) -> Array:
    """(1 + r^2 / (2 alpha l^2))^-alpha"""
    x = lags.r / length
    log_base = np.log1p(x * x / (2 * alpha))
    result = np.zeros_like(x)
    for pairs in range(order // 2 + 1):  # the chain rule for a function of x^2 / 2
        n = order - pairs
        ways = math.perm(order, 2 * pairs) / (math.factorial(pairs) * 2**pairs)
        outer = poch(alpha, n) / (-alpha) ** n * np.exp(-(alpha + n) * log_base)
        result += ways * x ** (order - 2 * pairs) * outer
    return result / length**order


def cauchy(lags: Lags, order: int, length: Any) -> Array:
    """1 / (1 + r^2 / l^2)"""
    return rational_quadratic(lags, order, length / math.sqrt(2), 1.0)


def periodic(lags: Lags, order: int, width: Any, period: Any) -> Array:
    """exp(-2 sin^2(pi r / p) / l^2)"""
    frequency = 2 * np.pi / period
    phase = frequency * lags.r
    derivatives = [np.exp(-2 * (np.sin(phase / 2) / width) ** 2)]
    exponent = [
        frequency**n * np.cos(phase + n * np.pi / 2) / width**2 for n in range(1, order + 1)
    ]
    for n in range(order):
        derivatives.append(
            sum(math.comb(n, k) * exponent[k] * derivatives[n - k] for k in range(n + 1))
        )
    return derivatives[order]


def linear(left: Array, right: Array, orders: tuple[int, int], length: Any) -> Array:
    """1 + x x' / l^2: straight lines. Not stationary, so it takes the points themselves."""
    first, second = (
        [x, np.ones_like(x), np.zeros_like(x)][min(order, 2)]
        for x, order in zip((left, right), orders, strict=True)
    )
    return (orders == (0, 0)) + first * second / np.asarray(length)[..., None] ** 2


SHAPES = {
    "matern": Shape("Gen GP", (LENGTH, NU), matern, None),
    **{
        f"matern{2 * degree + 1}2": Shape(
            f"Matérn {2 * degree + 1}/2",
            (LENGTH,),
            partial(half_integer_matern, degree),
            degree + 0.5,
        )
        for degree in range(5)
    },
    "se": Shape("SE", (LENGTH,), squared_exponential),
    "rq": Shape("RQ", (LENGTH, ALPHA), rational_quadratic),
    "cauchy": Shape("Cauchy", (LENGTH,), cauchy),
    "periodic": Shape("Periodic", (PEAK_WIDTH, PERIOD), periodic),
    "linear": Shape("Linear", (LENGTH,), None),
    "white": Shape("White", (), None),
}
STEM_LATEX = {param.name: param.latex for param in (AMPLITUDE, LENGTH, NU, ALPHA, PERIOD)}
