"""Any y(x): a GP with no cosmology, whose defaults follow the range and scatter of the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.polynomial import Polynomial

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp import shapes
from cobaya_gengp.gp.kernels import Ranges
from cobaya_gengp.gp.trend import Trend
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.curves.hubble import HubbleCurve
from cobaya_gengp.physics.curves.means import Mean
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.specification import Specification

_TREND_WIDTH = 3.0  # of each coefficient, in units of the scatter of y
_MOST_ROUNDING = 0.01  # of the smallest variance of the posterior
_LEAST_WIDTH = 1e3  # of a trend about a fitted cubic, in errors: too wide to count the data twice
_MOST_DECADES = 6  # of the span over the shortest length


class _CubicMean(Mean):
    """The cubic that is integrated out lies about this one, and not about a constant."""

    def __init__(self, centre: Polynomial) -> None:
        super().__init__("cubic")
        self._centre, self.is_zero = centre, False

    def at(self, values: Values, z: Array, order: int = 0) -> Array:
        return self._centre.deriv(order)(z)


class PlainCurve(HubbleCurve):
    name = "y"
    is_cosmological = False

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        x, y, errors = (
            np.concatenate([getattr(probe.data, name) for probe in probes])
            for name in ("z", "values", "errors")
        )
        self.origin = float(x.min())  # x = 0 is arbitrary, and may be far away
        self._span, self._centre = float(np.ptp(x)) or 2.0, Polynomial([y.mean()])
        steps = np.diff(np.unique(x))
        self._spacing = float(np.median(steps)) if len(steps) else self._span
        self._noise = float(np.median(errors))
        self._scatter = max(float(y.std()), self._noise)
        self._width = _TREND_WIDTH * self._scatter
        finest = min(probe.data.factor.diagonal().min() for probe in probes)
        rounding = 4 * self._width**2 * len(x) * np.finfo(float).eps / finest**2
        if rounding > _MOST_ROUNDING and spec.mean in (None, "cubic"):
            # So wide a trend would swamp the errors, so most of it is taken out beforehand.
            self._centre = Polynomial.fit(x, y, min(len(steps), 3), w=1 / errors)
            self._scatter = max(float((y - self._centre(x)).std()), self._noise)
            self._width = max(_TREND_WIDTH * self._scatter, _LEAST_WIDTH * self._noise)
        super().__init__(spec, probes)
        if self.mean.expansion:
            raise InputError("plain (x, y) data take the zero mean or the cubic one")

    def parameters(self) -> list[Parameter]:
        units = {"sigma_f": self._scatter, "l_f": self._span, "period": self._span}
        ranges = self._ranges().values()
        return [
            replace(own, unit=units.get(own.stem, 1.0)) if own.default in ranges else own
            for own in super().parameters()
        ]

    def _mean(self) -> Mean:
        mean = super()._mean()
        return _CubicMean(self._centre) if mean.has_trend else mean

    def _trend(self) -> Trend:
        half = self._span / 2
        return Trend((self._width,) * 4, self.origin + half, half)

    def _ranges(self) -> Ranges:
        if not self.mean.has_trend:
            return {}
        scatter, noise, span = map(float, np.log10([self._scatter, self._noise, self._span]))
        shortest = float(np.clip(np.log10(self._spacing), span - _MOST_DECADES, span - 2))
        return {
            shapes.AMPLITUDE: (min(scatter - 1.5, noise), scatter + 1),
            shapes.SCATTER: (noise - 2, scatter + 1),
            shapes.LENGTH: (shortest, span + 0.5),
            shapes.PERIOD: (span - 2, span),
            shapes.NU: (0, 1),
        }

    def _sizes(self) -> tuple[float, float, float]:
        signal, noise, _ = super()._sizes()
        return self._scatter / 3 if self.mean.has_trend else signal, noise, self._span
