"""The Matérn correlation with free smoothness, without Bessel functions.

Matérn (Rasmussen & Williams 2006, equation 4.14) is a scale mixture of squared exponentials:

    k(r) = integral of exp(-r^2 / (2 l^2 s)) Gamma(s; shape nu, rate nu) ds

The trapezoid rule in t = ln(l^2 s), on nodes that depend on the lags alone, makes an evaluation
one product of a weight vector (nodes) with a stored table (nodes, lags). The rule converges
exponentially (Trefethen & Weideman 2014, SIAM Rev. 56, 385), batches over hyperparameters, and
differentiates term by term, into Hermite polynomials.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import eval_hermitenorm, gammaln, poch

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.lags import Lags

LARGEST_NU = 1000.0

_STEP = 0.18  # reaches rounding error up to _NU_AT_STEP; halved each time nu is four times that
_NU_AT_STEP = 10.0
_NEGLIGIBLE = 40.0  # e-folds
_DEAD = 14.0  # standard deviations, beyond which a Gaussian and its derivatives vanish
_SHORTEST_LAG = 1e-100
_MOST_TABULATED = 2500  # lags; more are interpolated


def matern(lags: Lags, order: int, length: Any, nu: Any) -> Array:
    """The `order`-th derivative of the correlation at the lags; it needs order < 2 nu."""
    if len(lags.r) == lags.zeros:
        return np.ones(np.shape(nu) or 1) * (_at_zero(order, length, nu) if order else 1.0)
    if len(lags.r) > _MOST_TABULATED and not lags.tables.get("is_interpolated_from"):
        interpolation = lags.interpolation
        interpolation.nodes.tables["is_interpolated_from"] = True
        return interpolation(matern(interpolation.nodes, order, length, nu))
    is_batch = isinstance(nu, np.ndarray)
    smoothest = nu.max() if is_batch else nu
    halvings = 0 if smoothest <= _NU_AT_STEP else math.ceil(math.log(smoothest / _NU_AT_STEP, 4))
    mixture = lags.tables.get((order, halvings))
    if mixture is None:
        mixture = lags.tables[order, halvings] = _Mixture(lags.r, order, _STEP / 2**halvings)
    result = mixture.batch(length, nu) if is_batch else mixture.single(length, nu)
    if lags.zeros and order:
        result[..., :1] = _at_zero(order, length, nu)
    elif lags.zeros:
        result.T[0] = 1.0
    return result


def _at_zero(order: int, length: Any, nu: Any) -> Any:
    """k^(2m)(0) = He_2m(0) (nu / l^2)^m Gamma(nu - m) / Gamma(nu); odd derivatives vanish."""
    if order % 2:
        return 0.0
    half = order // 2
    return eval_hermitenorm(order, 0.0) * (nu / length**2) ** half / poch(nu - half, half)


class _Mixture:
    """The table of one derivative at some lags. A node's weight is step * Gamma's density in t."""

    def __init__(self, r: Array, order: int, step: float) -> None:
        positive = np.maximum(r[r > 0], _SHORTEST_LAG) if r.any() else np.ones(1)
        self.order, self.step = order, step
        # Below the first node every Gaussian has died at every lag; above the last, none has moved.
        self.start = 2 * math.log(positive[0] / _DEAD)
        t = self.start + step * np.arange(
            (max(2 * math.log(positive[-1]), 0) + 64 - self.start) / step
        )
        self.exponent_terms = np.column_stack([np.ones_like(t), t, np.exp(t)])
        x = np.minimum(r * np.exp(-t / 2)[:, None], _DEAD)
        if order:  # The factor exp(-order t / 2) is in the weights, so that the table is bounded.
            self.table = eval_hermitenorm(order, -x) * np.exp(-(x**2) / 2)
        else:  # Summing k - 1 keeps it accurate when l is long, where sigma_f can be huge.
            self.table = np.expm1(-(x**2) / 2)

    def single(self, length: float, nu: float) -> Array:
        """The correlation at the lags for one length and one nu, of shape (lags,)."""
        first, last = self._span(length, length, nu)
        rate = nu / length**2
        constant = math.log(self.step) + nu * math.log(rate) - math.lgamma(nu)
        exponent = self.exponent_terms[first:last].dot((constant, nu - self.order / 2, -rate))
        weights = np.exp(exponent, exponent)
        result = weights.dot(self.table[first:last])
        if self.order:
            return result
        if first:
            result += 1.0
        elif (x := rate * math.exp(self.start)) > 1:
            result += weights.sum()
        else:
            result += 1 - math.exp(constant + nu * self.start) * self._tail(x, x, nu, math.expm1)
        return result

    def batch(self, length: Array, nu: Array) -> Array:
        """The correlation at the lags for columns of length and nu, of shape (samples, lags)."""
        first, last = self._span(length.min(), length.max(), nu.min())
        rate = nu / length**2
        constant = math.log(self.step) + nu * np.log(rate) - gammaln(nu)
        coefficients = np.hstack([constant, nu - self.order / 2, -rate])
        exponent = coefficients @ self.exponent_terms[first:last].T
        # The floor avoids subnormal numbers, which are very slow.
        weights = np.exp(np.maximum(exponent, -300.0, out=exponent), out=exponent)
        result = weights @ self.table[first:last]
        if not self.order:
            x = np.minimum(rate * math.exp(self.start), 1)
            below = np.exp(np.where(x < 1, constant + nu * self.start, 0))
            below *= self._tail(x, x.max(), nu, np.expm1)
            result += np.where(x < 1, 1 - below, weights.sum(axis=1, keepdims=True))
        return result

    def _span(self, shortest: float, longest: float, roughest: float) -> tuple[int, int]:
        """The nodes that have any weight."""
        below = _NEGLIGIBLE / (roughest - self.order / 2) + 1
        above = math.log(1 + _NEGLIGIBLE / roughest + math.sqrt(2 * _NEGLIGIBLE / roughest)) + 0.4
        first = int((2 * math.log(shortest) - below - self.start) / self.step)
        last = int((2 * math.log(longest) + above - self.start) / self.step) + 1
        return (first if first > 0 else 0), (last if last > 0 else 0)

    def _tail(self, x: Any, largest_x: float, nu: Any, expm1: Callable[[Any], Any]) -> Any:
        """The sum over k >= 1 of exp(-nu k h - x exp(-k h)), as a series in x <= 1.

        It gives the weight of all the nodes below the first, which a rough kernel has plenty of.
        """
        total, term, bound, power = 0.0, 1.0, 1.0, 0
        while bound > 1e-17:
            total = total + term / expm1((nu + power) * self.step)
            power += 1
            term, bound = term * -x / power, bound * largest_x / power
        return total
