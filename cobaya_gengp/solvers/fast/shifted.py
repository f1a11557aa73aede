"""The surrogate of a model with a parameter that piles up at a floor, as the neutrino mass does.

The likelihood then peaks below the floor, so Gaussian draws would mostly fall outside the prior.
Such a parameter is sampled with the hyperparameters, and not integrated out with the curve.
"""

import numpy as np

from cobaya_gengp.arrays import Values
from cobaya_gengp.numerics.linear_gaussian import Gaussian
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.fast.surrogate import Surrogate

_EXCLUDED = 1e6  # in errors: the shift that stands for a value at which nothing is predicted


def floored(priors: Priors) -> list[str]:
    """The names of the free parameters that have a floor."""
    return [prior.parameter.name for prior in priors.free if prior.parameter.floor is not None]


class ShiftedSurrogate(Surrogate):
    """A surrogate in which such parameters shift all predictions as they do the reference's."""

    def _predictive(self, values: Values) -> Gaussian:
        reference = self.reference_values
        varied = {name: np.vstack([reference[name], values[name]]) for name in floored(self.priors)}
        curves = np.tile(self.reference_unknowns, (len(next(iter(varied.values()))), 1))
        residuals = self.unknowns.residual({**reference, **varied}, curves)
        shifts = np.nan_to_num(residuals[0] - residuals[1:], nan=_EXCLUDED)
        at_reference = super()._predictive(values)
        return Gaussian(at_reference.mean + shifts, at_reference.covariance)
