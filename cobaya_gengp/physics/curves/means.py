"""The GP's mean function: zero, a cubic that is integrated out, or a flat parametric H(z)."""

from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import unknown
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.friedmann import with_radiation


class Mean:
    """A mean function, whose parameters end in `suffix`. A theory has none, and has curvature.

    The cubic is a term of the covariance, so here it is only the constant `level`.
    """

    def __init__(
        self, name: str, suffix: str = "_hyper", level: float = 0.0, radiation: bool = False
    ) -> None:
        self._has_radiation = radiation
        self.name, self._level = str(name).strip().lower(), level
        self.has_trend = self.name == "cubic"
        self.is_zero = self.name not in THEORIES and not level
        if self.name not in (names := ["cubic", "zero", *THEORIES]):
            raise unknown("mean", name, names)
        self.expansion = THEORIES.get(self.name)
        self.label = self.expansion.label if self.expansion else self.name
        parameters = self.expansion.parameters if self.expansion else ()
        self._names = [(name, name + suffix) for name in parameters]
        self._names += [] if suffix else [("omk", "omk")]

    def hyperparameters(self, precision: float) -> list[Parameter]:
        """Its parameters. The data's fractional error on H, `precision`, only sets starts."""
        if not self.expansion:
            return []
        own_names, ranges = dict(self._names), self.expansion.mean_priors
        return [
            replace(
                param,
                name=own_names[param.name],
                latex=param.latex + r"^\mathrm{hyper}",
                default=ranges.get(param.name, param.default),
                role=Role.MEAN,
            )
            for param in self.expansion.declared(precision)
        ]

    def at(self, values: Values, z: Array, order: int = 0) -> Any:
        """The `order`-th derivative of the mean; NaN where its H^2 is not positive."""
        if not self.expansion:
            return np.full(len(z), 0.0 if order else self._level)
        return self.expansion.hubble(self._own(values), z, order)

    def at_sites(self, values: Values, sites: Sites) -> Array:
        if not self.expansion:
            return self.at(values, sites.positions)
        return sites.of(lambda z: self.at(values, z))

    def is_physical(self, values: Values, z_max: float) -> Any:
        return self.expansion.is_physical(self._own(values), z_max) if self.expansion else True

    def is_defined(self, values: Values, z: Array) -> Array:
        """Whether each sample is physical all the way to each redshift: shape (samples, z)."""
        samples = len(next(iter(values.values())))
        defined = np.ones((samples, len(z)), dtype=bool)
        failing = np.flatnonzero(~(self.is_physical(values, z.max()) & defined[:, 0]))
        if len(failing):
            part = {name: column[failing] for name, column in values.items()}
            defined[failing] = np.transpose([self.is_physical(part, end) for end in z])
        return defined

    def _own(self, values: Values) -> Values:
        own = {name: values[own_name] for name, own_name in self._names}
        own |= {"mnu": values["mnu"]} if "mnu" in values else {}
        return with_radiation(own) if self._has_radiation else own
