"""A kernel: named shapes with amplitudes, added and multiplied."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.gp import shapes
from cobaya_gengp.gp.expression import parse
from cobaya_gengp.gp.lags import Lags
from cobaya_gengp.gp.shapes import SHAPES, Shape
from cobaya_gengp.gp.sites import Pairs, PointPairs
from cobaya_gengp.gp.trend import Trend
from cobaya_gengp.parameters import Parameter

# Default ranges of log10, by the hyperparameters of `shapes`.
Ranges = Mapping[Parameter, tuple[float, float]]


@dataclass(frozen=True)
class Term:
    """One named kernel in an expression, with the names of its own hyperparameters."""

    name: str
    shape: Shape
    suffix: str
    amplitude: str
    arguments: tuple[str, ...]


class Kernel:
    """A covariance function, from an expression such as "matern" or "se + periodic".

    Kernels can also be added and multiplied, with each other and with expressions.

    Parameters
    ----------
    expression : str or Kernel
        Names of kernels, joined by + and * and grouped by parentheses. With several terms, the
        hyperparameters are numbered: sigma_f_1, l_f_1, sigma_f_2 and so on.

    Examples
    --------
    >>> gengp.Kernel("se") * "periodic" + "white"
    Kernel('se * periodic + white')
    >>> gengp.Kernel("matern").names
    ['sigma_f', 'l_f', 'nu']
    """

    trend: Trend | None = None  # of a mean function that is integrated out

    def __init__(self, expression: str | Kernel) -> None:
        text = expression.expression if isinstance(expression, Kernel) else expression
        self._parsed = parsed = parse(text)
        self.expression: str = " ".join(text.lower().split())
        self.terms = []
        for index, name in enumerate(parsed.names):
            suffix = f"_{index + 1}" if len(parsed.names) > 1 else ""
            arguments = tuple(param.name + suffix for param in SHAPES[name].hyperparameters)
            self.terms.append(Term(name, SHAPES[name], suffix, f"sigma_f{suffix}", arguments))
        self.names = [name for term in self.terms for name in (term.amplitude, *term.arguments)]
        self.ordered = [(f"l_f_{i + 1}", f"l_f_{j + 1}") for i, j in parsed.ordered]
        self.scatter_names = [term.amplitude for term in self.terms if term.name == "white"]
        products = ([self.terms[i] for i in product] for product in parsed.products)
        self._products = [
            ([t for t in terms if t.shape.correlation], [t for t in terms if t.name == "linear"])
            for terms in products
            if terms[0].name != "white"
        ]

    def __repr__(self) -> str:
        return f"Kernel({self.expression!r})"

    def __add__(self, other: str | Kernel) -> Kernel:
        return Kernel(f"{self.expression} + {Kernel(other).expression}")

    def __mul__(self, other: str | Kernel) -> Kernel:
        factors = (self.expression, Kernel(other).expression)
        return Kernel(" * ".join(f"({text})" if "+" in text else text for text in factors))

    @property
    def label(self) -> str:
        if self.expression == "dse":
            return "DSE"
        return self.terms[0].shape.label if len(self.terms) == 1 else self.expression

    @property
    def has_curve(self) -> bool:
        return bool(self._products)

    @property
    def is_periodic(self) -> bool:
        return any(term.name == "periodic" for term in self.terms)

    def with_trend(self, trend: Trend) -> Kernel:
        kernel = copy.copy(self)
        kernel.trend = trend
        return kernel

    def hyperparameters(
        self,
        signal: float = 1.0,
        noise: float = 1.0,
        span: float = 1.0,
        ranges: Ranges | None = None,
    ) -> list[Parameter]:
        """Table 3's priors, but for `ranges`. The data's scales only set where searches start."""
        parameters = []
        for index, term in enumerate(self.terms):
            leads = index == 0 and term.name != "white"
            amplitude = shapes.SCATTER if term.name == "white" else shapes.AMPLITUDE
            for param in (amplitude, *term.shape.hyperparameters):
                low, high = param.typical
                if param is amplitude:
                    low, high = (low * signal, high * signal) if leads else (noise / 3, noise * 2)
                elif param is shapes.LENGTH:
                    low, high = (low * span, high * span) if leads else (span / 20, span / 2)
                elif param is shapes.PERIOD:
                    low, high = low * span, high * span
                is_unit = param is amplitude and index in self._parsed.unit_amplitude
                named = replace(
                    param,
                    name=param.name + term.suffix,
                    latex=_numbered(param.latex, term.suffix),
                    default=1.0 if is_unit else (ranges or {}).get(param, param.default),
                    typical=(low, high),
                    stem=param.name,
                )
                parameters.append(named)
        return parameters

    def smoothness(self, values: Values) -> Any:
        """The curve has an m-th derivative where this exceeds m."""
        result: Any = math.inf
        for term in self.terms:
            fixed = term.shape.smoothness
            result = np.minimum(result, values[f"nu{term.suffix}"] if fixed is None else fixed)
        return result

    def require_derivative(self, order: int) -> None:
        """Raise unless the curve has this derivative, at least for some nu."""
        for term in self.terms:
            if (term.shape.smoothness or math.inf) <= order:
                able = [
                    name if shape.smoothness else f"{name} (where nu > {order})"
                    for name, shape in SHAPES.items()
                    if (shape.smoothness or math.inf) > order and name != "white"
                ]
                raise InputError(
                    f"curves of the kernel {term.name} have no derivative of order {order}; "
                    f"these have: {', '.join(able)}, dse"
                )

    def scatter(self, values: Values) -> Any:
        """The variance that `white` terms add to each measurement. It is no part of the curve."""
        return sum(values[name] ** 2 for name in self.scatter_names)

    def matrix(self, pairs: Pairs, values: Values, orders: tuple[int, int] = (0, 0)) -> Array:
        """The covariance of the curve's derivatives of two orders, in a new array."""
        total = self.own_matrix(pairs, values, orders)
        if self.trend:
            total += self.trend.matrix(pairs, orders)
        return total

    def own_matrix(self, pairs: Pairs, values: Values, orders: tuple[int, int] = (0, 0)) -> Array:
        """The covariance matrix without the trend."""
        total = None
        for stationary, lines in self._products:
            part = _product(pairs, values, orders, stationary, lines)
            total = part if total is None else np.add(total, part, out=total)
        if total is None:
            batch = np.shape(self.scatter(values))[:-1]
            return np.zeros(batch + np.broadcast_shapes(pairs.left.shape, pairs.right.shape))
        return total

    def __call__(
        self, x1: ArrayLike, x2: ArrayLike, orders: tuple[int, int] = (0, 0), **values: float
    ) -> Array:
        """The covariance of the curve, or of its derivatives, between two lists of points.

        Parameters
        ----------
        x1, x2 : float or array_like
            The points, such as redshifts.
        orders : (int, int)
            Of the derivatives at `x1` and at `x2`.
        **values : float
            The hyperparameters by name: `sigma_f` in the unit of the curve, `l_f` in that of x.

        Returns
        -------
        ndarray
            Of shape (len(x1), len(x2)).

        Examples
        --------
        >>> gengp.Kernel("se")(0.0, [0.0, 1.0], sigma_f=2, l_f=1).round(3)  # 4 exp(-r^2 / 2)
        array([[4.   , 2.426]])
        """
        params = self.hyperparameters()
        given: dict[str, Any] = {h.name: h.default for h in params if isinstance(h.default, float)}
        given |= {name: float(value) for name, value in values.items()}
        names = [param.name for param in params]
        for name in given.keys() - set(names):
            raise unknown("hyperparameter", name, names)
        if missing := [name for name in names if name not in given]:
            raise InputError(f"the kernel {self.expression} also needs {', '.join(missing)}")
        for param in params:
            if not 0 < given[param.name] <= param.largest:
                raise InputError(f"{param.name} must lie in (0, {param.largest:g}]")
        self.require_derivative(max(orders))
        if self.smoothness(given) <= max(orders):
            raise InputError(f"a derivative of order {max(orders)} needs nu > {max(orders)}")
        first, second = (np.atleast_1d(np.asarray(x, dtype=float)) for x in (x1, x2))
        return self.matrix(PointPairs(first, second), given, orders)


class NoKernel(Kernel):
    """The kernel of a parametric theory: it has no terms, so its matrices are zero."""

    def __init__(self) -> None:
        self.expression, self.terms, self._products = "", [], []
        self.names, self.ordered, self.scatter_names = [], [], []

    def scatter(self, values: Values) -> Any:
        return 0 * next(iter(values.values()))


def _numbered(latex: str, suffix: str) -> str:
    if not suffix:
        return latex
    base, _, subscript = latex.partition("_")
    return f"{base}_{{{subscript}{suffix[1:]}}}"


def _product(
    pairs: Pairs,
    values: Values,
    orders: tuple[int, int],
    stationary: Sequence[Term],
    lines: Sequence[Term],
) -> Array:
    """A product of terms, differentiated by Leibniz's rule. `lines` are not stationary."""
    if not lines:
        return pairs.stationary(partial(_profile, stationary, values), orders)
    line, *others = lines
    variance = np.asarray(values[line.amplitude])[..., None] ** 2

    def of_line(orders: tuple[int, int]) -> Array:
        return variance * shapes.linear(pairs.left, pairs.right, orders, values[line.arguments[0]])

    if not stationary and not others:
        return of_line(orders)
    first, second = orders
    return sum(  # type: ignore[return-value]  # Leibniz's rule; a line has one derivative
        math.comb(first, i)
        * math.comb(second, j)
        * of_line((i, j))
        * _product(pairs, values, (first - i, second - j), stationary, others)
        for i in range(min(first, 1) + 1)
        for j in range(min(second, 1) + 1)
    )


def _profile(terms: Sequence[Term], values: Values, lags: Lags, order: int) -> Array:
    """The `order`-th derivative of a product of stationary terms, at the lags."""
    if len(terms) > 1:
        return sum(  # type: ignore[return-value]  # Leibniz's rule
            math.comb(order, k)
            * _profile(terms[:1], values, lags, k)
            * _profile(terms[1:], values, lags, order - k)
            for k in range(order + 1)
        )
    term = terms[0]
    assert term.shape.correlation
    result = term.shape.correlation(lags, order, *[values[name] for name in term.arguments])
    result *= values[term.amplitude] ** 2
    return result
