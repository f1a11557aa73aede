"""Any y(x): a GP with no cosmology, whose defaults follow the range and scatter of the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cobaya_gengp.curves.hubble import HubbleCurve
from cobaya_gengp.curves.means import Mean
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp import shapes
from cobaya_gengp.gp.kernels import Ranges
from cobaya_gengp.gp.trend import Trend
from cobaya_gengp.inference.priors import Hyperparameter
from cobaya_gengp.probes import Probe
from cobaya_gengp.specification import Specification

_TREND_WIDTH = 3.0  # of each coefficient, in units of the scatter of y


class PlainCurve(HubbleCurve):
    name = "y"
    is_cosmological = False

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        x, y, errors = (
            np.concatenate([getattr(probe.data, name) for probe in probes])
            for name in ("z", "values", "errors")
        )
        self.origin = float(x.min())  # x = 0 is arbitrary, and may be far away
        self._span, self._level = float(np.ptp(x)) or 2.0, float(y.mean())
        self._noise = float(np.median(errors))
        self._scatter = max(float(y.std()), self._noise)
        super().__init__(spec, probes)
        if self.mean.expansion:
            raise InputError("plain (x, y) data take the zero mean or the cubic one")

    def parameters(self) -> list[Hyperparameter]:
        units = {"sigma_f": self._scatter, "l_f": self._span, "period": self._span}
        ranges = self._ranges().values()
        return [
            replace(own, unit=units.get(own.stem, 1.0)) if own.default in ranges else own
            for own in super().parameters()
        ]

    def _mean(self) -> Mean:
        mean = super()._mean()
        return Mean(mean.name, level=self._level) if mean.has_trend else mean

    def _trend(self) -> Trend:
        half = self._span / 2
        return Trend((_TREND_WIDTH * self._scatter,) * 4, self.origin + half, half)

    def _ranges(self) -> Ranges:
        if not self.mean.has_trend:
            return {}
        scatter, noise, span = map(float, np.log10([self._scatter, self._noise, self._span]))
        return {
            shapes.AMPLITUDE: (min(scatter - 1.5, noise), scatter + 1),
            shapes.SCATTER: (noise - 2, scatter + 1),
            shapes.LENGTH: (span - 2, span + 0.5),
            shapes.PERIOD: (span - 2, span),
            shapes.NU: (0, 1),
        }

    def _sizes(self) -> tuple[float, float, float]:
        signal, noise, _ = super()._sizes()
        return self._scatter / 3 if self.mean.has_trend else signal, noise, self._span
