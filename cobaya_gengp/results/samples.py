"""Weighted samples of parameters, as users see them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.priors import Priors


@dataclass(frozen=True)
class Samples:
    """Weighted samples of a result's parameters. Auxiliary and fixed ones are left out.

    Attributes
    ----------
    columns : dict of str to ndarray
        The fitted parameters and those derived from them, such as H0 in km/s/Mpc. Those named in
        the result's `unmeasured` follow their priors.
    weights : ndarray
        One for each sample. They need not sum to 1.
    fitted : list of str
        The names of the free parameters, in the form in which they were sampled.
    latex : dict of str to str
        Labels for figures.
    ranges : dict of str to tuple
        The bounds of the priors, where they are finite.

    Examples
    --------
    >>> samples = gengp.fit("cc32", theory="lcdm").samples
    >>> samples.fitted
    ['H0', 'omegam']
    >>> round(np.average(samples.columns["omegam"], weights=samples.weights), 1).item()
    0.3
    """

    columns: dict[str, Array]
    weights: Array
    fitted: list[str]
    latex: dict[str, str] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def of(cls, priors: Priors, values: Values, weights: Array) -> Samples:
        columns, latex, ranges = {}, {}, {}
        for prior in priors.free:
            param = prior.parameter
            columns[param.name], latex[param.name] = values[param.name][:, 0], param.latex
            if prior.in_log10:
                columns[prior.name], latex[prior.name] = np.log10(columns[param.name]), prior.latex
            if np.isfinite([prior.low, prior.high]).all():
                ranges[prior.name] = (prior.low, prior.high)
                ranges[param.name] = (prior.natural(prior.low), prior.natural(prior.high))
        return cls(columns, weights, list(priors.names), latex, ranges)

    def with_column(self, name: str, column: Array, latex: str) -> Samples:
        return replace(
            self, columns=self.columns | {name: column}, latex=self.latex | {name: latex}
        )

    def with_H0(self, H0: Array, rdrag: Array | None) -> Samples:
        """`rdrag` is a column (samples, 1), if there is a sound horizon."""
        samples = self.with_column("H0", H0, "H_0")
        if rdrag is None:
            return samples
        return samples.with_column("hrdrag", H0 * rdrag[:, 0] / 100, r"h\,r_\mathrm{d}")

    def interval(self, name: str) -> Array:
        """The median of a parameter, and the ends of its central 68% interval.

        Parameters
        ----------
        name : str
            One of `columns`.

        Returns
        -------
        ndarray
            The 15.87%, 50% and 84.13% quantiles, in the parameter's unit.

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").samples.interval("omegam").round(1)
        array([0.3, 0.3, 0.4])
        """
        return weighted_quantiles(self._column(name), self.weights, ONE_SIGMA)

    def upper_limit(self, name: str, probability: float = 0.95) -> float:
        """The value below which a parameter lies with some probability, as is quoted for `mnu`.

        Parameters
        ----------
        name : str
            One of `columns`.
        probability : float
            The posterior mass below the limit.

        Returns
        -------
        float
            The one-tailed limit, in the parameter's unit.

        Examples
        --------
        >>> round(gengp.fit("cc32", theory="lcdm").samples.upper_limit("omegam"), 1)
        0.4
        """
        if not 0 < probability < 1:
            raise InputError(f"probability must lie between 0 and 1, not {probability!r}")
        column = self._column(name)
        if not np.ptp(column):
            raise InputError(f"{name} has one value here, and so no limit; marginalise over it")
        return weighted_quantiles(column, self.weights, probability).item()

    def _column(self, name: str) -> Array:
        if name not in self.columns:
            raise unknown("free parameter", name, self.columns)
        return self.columns[name]

    def to_getdist(self, label: str | None = None) -> Any:
        """The samples for GetDist, with their labels and ranges.

        Parameters
        ----------
        label : str, optional
            Their name in GetDist's legends.

        Returns
        -------
        getdist.MCSamples

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").samples.to_getdist("Chronometers").label
        'Chronometers'
        """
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
