"""Weighted samples of parameters, as users see them."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.inference.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.inference.priors import Priors


@dataclass(frozen=True)
class Samples:
    """`columns` holds the `fitted` parameters and those derived from them, H0 included.

    Auxiliary and fixed parameters are left out. `ranges` are the finite bounds of the priors.
    """

    columns: dict[str, Array]
    weights: Array
    fitted: list[str]
    latex: dict[str, str] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, priors: Priors, values: Values, weights: Array) -> "Samples":
        columns, latex, ranges = {}, {}, {}
        for prior in priors.free:
            hyper = prior.hyperparameter
            columns[hyper.name], latex[hyper.name] = values[hyper.name][:, 0], hyper.latex
            if prior.in_log10:
                columns[prior.name], latex[prior.name] = np.log10(columns[hyper.name]), prior.latex
            if np.isfinite([prior.low, prior.high]).all():
                ranges[prior.name] = (prior.low, prior.high)
                ranges[hyper.name] = (prior.natural(prior.low), prior.natural(prior.high))
        return cls(columns, weights, list(priors.names), latex, ranges)

    def with_column(self, name: str, column: Array, latex: str) -> "Samples":
        return replace(
            self, columns=self.columns | {name: column}, latex=self.latex | {name: latex}
        )

    def with_H0(self, H0: Array, rdrag: Array | None) -> "Samples":
        """`rdrag` is a column (samples, 1), if there is a sound horizon."""
        samples = self.with_column("H0", H0, "H_0")
        if rdrag is None:
            return samples
        return samples.with_column("hrdrag", H0 * rdrag[:, 0] / 100, r"h\,r_\mathrm{d}")

    def interval(self, name: str) -> Array:
        """The 15.87% quantile, the median and the 84.13% quantile."""
        return weighted_quantiles(self.columns[name], self.weights, ONE_SIGMA)

    def to_getdist(self, label: str | None = None) -> Any:
        from getdist import MCSamples

        return MCSamples(
            samples=np.column_stack(list(self.columns.values())),
            weights=self.weights,
            names=[name if name in self.fitted else f"{name}*" for name in self.columns],
            labels=[self.latex.get(name, name.replace("_", r"\_")) for name in self.columns],
            ranges=self.ranges,
            label=label,
            sampler="uncorrelated",
        )
