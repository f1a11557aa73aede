"""A surrogate in slices of Omega_m, for data that leave it loose.

The density of dark energy is (1 - Omega_m) f(z). Where neither factor is well measured, that
product bends the posterior into a funnel, which no one linearisation describes. At a fixed Omega_m
the data are nearly linear again. So Omega_m leaves the unknowns and is explored with the
hyperparameters. The data are linearised at some values of it, and ln L is interpolated.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.fast.surrogate import Surrogate
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.unknowns import Unknowns

SLICED = "omegam"
_SLICES = 25


@dataclass(frozen=True)
class SlicedSurrogate:
    """A `Surrogate` made of `slices`, each of which holds at one of the `nodes`."""

    model: JointModel
    unknowns: Unknowns
    priors: Priors
    nodes: Array
    slices: list[Surrogate]

    def refined(self) -> Self:
        return replace(self, slices=[one.refined() for one in self.slices])

    def start(self, values: Values) -> Array:
        starts = np.vstack([one.reference_unknowns for one in self.slices])
        return np.column_stack([np.interp(values[SLICED][:, 0], self.nodes, u) for u in starts.T])

    def log_likelihood(self, points: Array) -> Array:
        """Beyond the outer nodes it goes on falling, or else stays level."""
        at = self.priors.columns(points)[SLICED][:, 0]
        left = np.clip(np.searchsorted(self.nodes, at) - 1, 0, len(self.nodes) - 2)
        sides = np.empty((2, len(points)))
        for i, one in enumerate(self.slices):
            side, rows = np.nonzero([left == i, left + 1 == i])
            if rows.size:
                sides[side, rows] = one.log_likelihood(points[rows])
        share = (at - self.nodes[left]) / np.diff(self.nodes)[left]
        with np.errstate(invalid="ignore"):
            line = np.minimum(sides[0] + share * (sides[1] - sides[0]), sides.max(axis=0))
        return np.where(np.isnan(line), -np.inf, line)


def sliced(whole: Surrogate, centre: float, width: float) -> SlicedSurrogate | None:
    """The nodes span the prior, and lie closest within `width` of `centre`."""
    model = whole.model
    ends = model.priors.by_name[SLICED].from_unit(np.array([0.01, 0.99]))
    first, last = np.arcsinh((ends - centre) / width)
    spaced = centre + width * np.sinh(np.linspace(first, last, _SLICES))
    names = [name for name in whole.unknowns.names if name != SLICED]
    unknowns = Unknowns(model.observables, model.priors, names)
    slices: dict[float, Surrogate] = {}
    for node in spaced.tolist():
        prior = unknowns.prior({**whole.reference_values, SLICED: np.full((1, 1), node)})
        reference, converged = model.gauss_newton(prior, unknowns)
        if converged.all():
            slices[node] = type(whole)(model, unknowns, reference)
    if len(slices) < _SLICES // 2:
        return None
    priors = model.priors.fixing(names)
    return SlicedSurrogate(model, unknowns, priors, np.array(list(slices)), list(slices.values()))
