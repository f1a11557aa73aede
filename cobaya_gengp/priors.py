"""The prior of each parameter, and the form in which it is sampled."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, ndtri_exp

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.parameters import Normal, Parameter

_TAIL = 0.1  # stretches a score of 7 to one of 41


@dataclass(frozen=True)
class Prior:
    """The prior of one parameter, or of its log10; fixed if `low == high`."""

    parameter: Parameter
    in_log10: bool
    low: float
    high: float
    distribution: Any = None  # a frozen scipy.stats distribution; None for a flat prior

    @property
    def name(self) -> str:
        return f"log10_{self.parameter.name}" if self.in_log10 else self.parameter.name

    @property
    def latex(self) -> str:
        return (r"\log_{10}" if self.in_log10 else "") + self.parameter.latex

    @property
    def is_fixed(self) -> bool:
        return self.low == self.high

    @property
    def typical(self) -> tuple[float, float]:
        """The starting range in the sampled form, moved inside the prior if it lies outside."""
        start, stop = self.parameter.typical
        if self.in_log10:
            start, stop = math.log10(start), math.log10(stop)
        low, high = self.from_unit(np.array([0.01, 0.99]))
        start, stop = max(start, low), min(stop, high)
        if start >= stop:
            start, stop = self.from_unit(np.array([0.25, 0.75]))
        return float(start), float(stop)

    @property
    def bounds(self) -> Array:
        """The range of a search. The data may pull a normal prior any number of widths."""
        inner = self.from_unit(np.array([1e-9, 1 - 1e-9]))
        if self.parameter.logarithmic:  # its tails must stay within its limits
            return inner
        ends = np.array([self.low, self.high])
        return ends + np.array([1e-9, -1e-9]) * np.ptp(inner) if self.distribution else inner

    def score(self, sampled: Any) -> Any:
        """The unit normal with the same tail as this value has, however far out it lies."""
        below, above = self.distribution.logcdf(sampled), self.distribution.logsf(sampled)
        return np.where(below < above, ndtri_exp(below), -ndtri_exp(above))

    def from_unit(self, unit: Array) -> Array:
        if self.distribution:
            return self.distribution.ppf(unit)
        return self.low + unit * (self.high - self.low)

    def cdf(self, sampled: Array) -> Array:
        if self.distribution:
            return self.distribution.cdf(sampled)
        if self.is_fixed:
            return (sampled > self.low) * 1.0
        return np.clip((sampled - self.low) / (self.high - self.low), 0, 1)

    def log_density(self, sampled: Array) -> Array:
        if self.distribution:
            return self.distribution.logpdf(sampled)
        is_inside = (self.low <= sampled) & (sampled <= self.high)
        return np.where(is_inside, -math.log(self.high - self.low), -np.inf)

    def natural(self, sampled: Any) -> Any:
        """The parameter's own value, from its sampled form."""
        if self.distribution and self.parameter.logarithmic:  # its tails have no end
            value = 10.0**sampled if self.in_log10 else sampled
            return np.clip(value, *self.parameter.limits)
        if self.in_log10:
            return 10.0**sampled
        if self.parameter.logarithmic:
            return sampled + (sampled == 0) * self.parameter.limits[0]
        return sampled

    def sampled(self, natural: Any) -> Any:
        """The sampled form, from the parameter's own value."""
        return np.log10(natural) if self.in_log10 else natural

    def describe(self) -> Any:
        """The prior as `priors` and Cobaya's `prior` accept it."""
        if self.distribution:
            return {"dist": self.distribution.dist.name, **self.distribution.kwds}
        return self.low if self.is_fixed else {"min": self.low, "max": self.high}


class Priors:
    """The priors of a model: the defaults, with the user's `choices` by sampled name.

    `ordered` names pairs of hyperparameters of which the first must be the larger.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        choices: Mapping[str, Any] | None = None,
        ordered: Iterable[tuple[str, str]] = (),
    ) -> None:
        if not isinstance(choices, Mapping | None):
            raise InputError(f"priors must look like {{nu: [0.5, 7]}}, not {choices!r}")
        choices = choices or {}
        self.forms = forms = {name: param for param in parameters for name in param.forms}
        for name in choices.keys() - forms.keys():
            raise unknown("parameter in priors", name, forms)
        self.by_name = {param.name: _chosen(param, choices) for param in parameters}
        self.all = list(self.by_name.values())
        self.free = [prior for prior in self.all if not prior.is_fixed]
        self.names = [prior.name for prior in self.free]
        self.ordered = list(ordered)
        self.log_order_weight = sum(-math.log(self._ordered_share(*pair)) for pair in self.ordered)
        self._readers = [(p.parameter.name, p.name, p.low, p.natural) for p in self.all]

    @property
    def physical(self) -> list[str]:
        """The names of the free parameters that are no hyperparameters."""
        return [p.parameter.name for p in self.free if not p.parameter.is_hyperparameter]

    def fixing(self, names: Iterable[str]) -> "Priors":
        """Return these priors, with the named parameters held at typical values."""
        held = {(p := self.by_name[name]).name: np.mean(p.typical) for name in names}
        return Priors([p.parameter for p in self.all], self.describe() | held, self.ordered)

    def values(self, sampled: Values) -> dict[str, Any]:
        """Every parameter in its own units; those not in `sampled` are the fixed ones."""
        return {key: natural(sampled.get(name, low)) for key, name, low, natural in self._readers}

    def columns(self, points: Array) -> dict[str, Array]:
        """`values` as columns (samples, 1), for points of shape (samples, len(names))."""
        values = self.values(dict(zip(self.names, points.T[:, :, None], strict=True)))
        return {name: np.broadcast_to(value, (len(points), 1)) for name, value in values.items()}

    def sampled(self, values: Values) -> Array:
        """One point of the free parameters, from its `values`, moved inside the priors."""
        natural = [np.ravel(values[prior.parameter.name])[0] for prior in self.free]
        point = [p.sampled(x) for p, x in zip(self.free, natural, strict=True)]
        return np.clip(point, [p.low for p in self.free], [p.high for p in self.free])

    def from_unit(self, unit: Array) -> Array:
        points = np.empty_like(unit)
        for i, prior in enumerate(self.free):
            points[:, i] = prior.from_unit(unit[:, i])
        return points

    def spread_from_unit(self, unit: Array) -> tuple[Array, Array]:
        """Points for those of the unit cube, and ln of the prior over their density.

        In floating point the cube ends seven widths from the centre of a normal prior, but data in
        tension pull further. So those priors get longer tails, which the weights undo.
        """
        points, log_weights = self.from_unit(unit), np.zeros(len(unit))
        for i, prior in enumerate(self.free):
            if not prior.distribution or prior.parameter.logarithmic:
                continue
            lower, median, upper = prior.from_unit(ndtr([-1.0, 0.0, 1.0]))
            x, width = ndtri(unit[:, i]), (upper - lower) / 2
            spread = median + width * (x + _TAIL * x**3)
            log_jacobian = np.log(width * (1 + 3 * _TAIL * x**2) * np.sqrt(2 * np.pi)) + x**2 / 2
            log_weights += prior.log_density(spread) + log_jacobian
            points[:, i] = spread.clip(*prior.bounds)
        return points, log_weights + self.log_order(points)

    def log_order(self, points: Array) -> Array:
        """The factor that keeps pairs in order, normalised so that the prior integrates to 1."""
        values = self.columns(points)
        result = np.full(len(points), float(self.log_order_weight))
        for larger, smaller in self.ordered:
            result[(values[larger] <= values[smaller])[:, 0]] = -np.inf
        return result

    def log_shape(self, points: Array) -> Array:
        """The log prior density inside the bounds, up to a constant: 0 for flat priors."""
        result = self.log_order(points) - self.log_order_weight
        for prior, column in zip(self.free, points.T, strict=True):
            if prior.distribution:
                result += prior.distribution.logpdf(column)
        return result

    def describe(self) -> dict[str, Any]:
        return {prior.name: prior.describe() for prior in self.all}

    def _ordered_share(self, larger: str, smaller: str) -> float:
        first, second = self.by_name[larger], self.by_name[smaller]
        values = first.natural(first.from_unit((np.arange(100_000) + 0.5) / 100_000))
        share = float(second.cdf(np.log10(values) if second.in_log10 else values).mean())
        if share == 0:
            raise InputError(f"{larger} must be able to exceed {smaller}, but the priors forbid it")
        return round(share, 12)


def _chosen(param: Parameter, choices: Mapping[str, Any]) -> Prior:
    given = [name for name in param.forms if name in choices]
    if len(given) > 1:
        raise InputError(f"priors sets both {given[0]} and {given[1]}; keep one")
    if not given:
        in_log10 = param.logarithmic and isinstance(param.default, tuple)
        return _parse(Prior(param, in_log10, 0, 0), param.default)
    prior = _parse(Prior(param, given[0] != param.name, 0, 0), choices[given[0]])
    if param.logarithmic:
        lowest, highest = prior.from_unit(
            np.array([1e-4, 1 - 1e-4] if prior.distribution else [0, 1])
        )
        floor, ceiling = np.log10(param.limits) if prior.in_log10 else (0, param.limits[1])
        if lowest < floor or highest > ceiling:
            raise InputError(f"the prior of {prior.name} must lie within [{floor:g}, {ceiling:g}]")
    return prior


def _parse(prior: Prior, choice: Any) -> Prior:
    if isinstance(choice, Normal):
        choice = {"dist": "norm", "loc": choice.loc, "scale": choice.scale}
    try:
        if isinstance(choice, Mapping) and choice.get("dist", "uniform") != "uniform":
            return _with_distribution(prior, dict(choice))
        bounds = _flat_bounds(choice) if isinstance(choice, Mapping) else choice
        is_range = np.ndim(bounds) > 0
        low, high = map(_number, bounds if is_range else (bounds, bounds))
        if math.isfinite(low + high) and (low < high or not is_range):
            return replace(prior, low=low, high=high)
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise InputError(
        f"the prior of {prior.name} must be a number, [low, high] with low < high, or "
        f"{{dist: norm, loc: ..., scale: ...}}, not {choice!r}"
    )


def _number(given: Any) -> float:
    """YAML leaves 1e-3 as text, and turns `no` into False."""
    if isinstance(given, bool):
        raise TypeError
    return float(given)


def _flat_bounds(options: Mapping[str, Any]) -> tuple[float, float]:
    numbers = {key: _number(value) for key, value in options.items() if key != "dist"}
    if len(numbers) != 2:
        raise ValueError
    if "loc" in numbers:
        return numbers["loc"], numbers["loc"] + numbers["scale"]
    return numbers["min"], numbers["max"]


def _with_distribution(prior: Prior, options: dict[str, Any]) -> Prior:
    from scipy import stats

    family = getattr(stats, options.pop("dist"))
    if not isinstance(family, stats.rv_continuous):
        raise ValueError
    options = {key: _number(value) for key, value in options.items()}
    if "min" in options:  # Cobaya's reading: the range replaces loc and scale
        low, high = options.pop("min"), options.pop("max")
        if family.name == "truncnorm":
            centre, width = options.get("loc", 0), options.get("scale", 1)
            options.update(a=(low - centre) / width, b=(high - centre) / width)
        else:
            options.update(loc=low, scale=high - low)
    distribution = family(**options)
    low, high = map(float, distribution.support())
    if not low < high:
        raise ValueError
    return replace(prior, low=low, high=high, distribution=distribution)
