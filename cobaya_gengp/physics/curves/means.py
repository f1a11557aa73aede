"""The GP's mean function: zero, a cubic that is integrated out, or a flat parametric H(z)."""

from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import unknown
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.expansion import THEORIES, ExpansionModel
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.cosmology.theories import as_specified, is_definition, theory_of


class Mean:
    """A mean function, whose parameters end in `suffix`. A theory has none, and has curvature.

    The cubic is a term of the covariance, so here it is only the constant `level`.
    """

    def __init__(
        self, given: Any, suffix: str = "_hyper", level: float = 0.0, radiation: bool = False
    ) -> None:
        self._has_radiation = radiation
        name, self._level = str(given).strip().lower(), level
        self.expansion = theory_of(given) if is_definition(given) else THEORIES.get(name)
        if not (self.expansion or name in ("cubic", "zero")):
            raise unknown("mean", given, ["cubic", "zero", *THEORIES])
        self.theory = self.expansion  # the one that the model holds, if it holds any
        self.name = self.expansion.name if self.expansion else name
        self.has_trend = self.name == "cubic"
        self.is_zero = not (self.expansion or level)
        self.label = self.expansion.label if self.expansion else self.name
        parameters = self.expansion.parameters if self.expansion else ()
        self._names = [(name, name + suffix) for name in parameters]
        self._names += [] if suffix else [("omk", "omk")]

    @classmethod
    def about(cls, theory: ExpansionModel) -> "Mean":
        """The mean of a GP that adds to a theory's w: zero, under that theory's name."""
        mean = cls("zero")
        mean.theory, mean.name, mean.label = theory, theory.name, theory.label
        return mean

    @property
    def specified(self) -> str | ExpansionModel:
        """What stands for it in a Specification."""
        return as_specified(self.theory) if self.theory else self.name

    def hyperparameters(self, precision: float) -> list[Parameter]:
        """Its parameters. The data's fractional error on H, `precision`, only sets starts."""
        if not self.expansion:
            return []
        own_names, ranges = dict(self._names), self.expansion.mean_priors
        return [
            replace(
                param,
                name=own_names[param.name],
                latex=_raised(param.latex),
                default=ranges.get(param.name, param.default),
                role=Role.MEAN,
            )
            for param in self.expansion.declared(precision)
        ]

    def at(self, values: Values, z: Array, order: int = 0) -> Any:
        """The `order`-th derivative of the mean; NaN where its H^2 is not positive."""
        if not self.expansion:
            return np.full(len(z), 0.0 if order else self._level)
        return self.expansion.hubble(self.own_values(values), z, order)

    def at_sites(self, values: Values, sites: Sites) -> Array:
        if not self.expansion:
            return self.at(values, sites.positions)
        return sites.of(lambda z: self.at(values, z))

    def is_physical(self, values: Values, z_max: float) -> Any:
        return (
            self.expansion.is_physical(self.own_values(values), z_max) if self.expansion else True
        )

    def is_defined(self, values: Values, z: Array) -> Array:
        """Whether each sample is physical all the way to each redshift: shape (samples, z)."""
        samples = len(next(iter(values.values())))
        defined = np.ones((samples, len(z)), dtype=bool)
        failing = np.flatnonzero(~(self.is_physical(values, z.max()) & defined[:, 0]))
        if len(failing):
            part = {name: column[failing] for name, column in values.items()}
            defined[failing] = np.transpose([self.is_physical(part, end) for end in z])
        return defined

    def own_values(self, values: Values) -> Values:
        """The values that its `theory` reads, under that theory's names for them."""
        if not self.expansion:
            return with_radiation(values)
        own = {name: values[own_name] for name, own_name in self._names}
        own |= {"mnu": values["mnu"]} if "mnu" in values else {}
        return with_radiation(own) if self._has_radiation else own


def _raised(latex: str) -> str:
    return (f"{{{latex}}}" if "^" in latex else latex) + r"^\mathrm{hyper}"
