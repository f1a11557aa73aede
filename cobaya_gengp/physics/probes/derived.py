"""Measurements of one cosmological parameter, and what a model must have to give each."""

from collections.abc import Collection
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import ROW_LABELS
from cobaya_gengp.errors import InputError
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.dimensionless import cosmological_quantities
from cobaya_gengp.physics.cosmology.early import BARYONS
from cobaya_gengp.physics.cosmology.growth import SIGMA8
from cobaya_gengp.physics.cosmology.questions import quantity_in
from cobaya_gengp.physics.probes.bao import SOUND_HORIZON
from cobaya_gengp.physics.probes.base import Probe

# The parameters that data may ask for, with their values in an ordinary universe.
USUAL = {
    **{"H0": 70.0, "omk": 0.0, "omegam": 0.3, "rdrag": 147.0, "sigma8": 0.81, "S8": 0.81},
    **{"ombh2": 0.0222, "omch2": 0.12, "thetastar": 1.041},
}
OF_GROWTH = frozenset({"sigma8", "S8", "fsigma8"})
OF_EARLY_UNIVERSE = frozenset({"ombh2", "omch2", "thetastar"})
AGE = "age"


def parameters_behind(names: Collection[str]) -> tuple[Parameter, ...]:
    """The parameters that a model must have, sampled or derived, to give these quantities."""
    behind = {SOUND_HORIZON: {"rdrag"}, SIGMA8: OF_GROWTH, BARYONS: OF_EARLY_UNIVERSE}
    return tuple(param for param, needing in behind.items() if not needing.isdisjoint(names))


class DerivedValue(Probe):
    """One row at z = 0, whose quantity is S8, sigma8, rdrag, omch2, thetastar or the age in Gyr."""

    kind = "derived"
    needs_distance = False
    figure = None

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        if len(data) > 1 or data.z.any():
            raise InputError(f"{data.name}: give a measurement of {data.quantities[0]} as a prior")
        (self._name,) = data.quantities
        self.shared_parameters = parameters_behind([self._name])
        self.needs_growth = self._name in OF_GROWTH
        self.is_early = self._name in OF_EARLY_UNIVERSE
        self.sets_scale = self._name == AGE
        self.derived_needs = (self._name,) * self.is_early

    def predict(self, background: Background, parameters: Values) -> Array:
        if self._name == AGE:
            return quantity_in(background, cosmological_quantities()[AGE], background.z)
        return np.atleast_1d(background[self._name])

    def predict_in(self, histories: Any, nodes: Array, start: int = 0) -> Array:
        background = histories.background(nodes, start, 1)
        background.whole = histories
        return self.predict(background, {})


ROW_LABELS[DerivedValue.kind] = ("S8", "sigma8", "rdrag", "omch2", "thetastar", AGE)
