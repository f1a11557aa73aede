"""The compressed CMB and nucleosynthesis: Gaussian measurements of early-universe parameters."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import MOCK
from cobaya_gengp.datasets.early import FITTED
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.early import BARYONS
from cobaya_gengp.physics.probes.base import Probe

_MOST_OUTSIDE = 0.025  # the share of a posterior that may lie where a compression does not hold


class EarlyUniverse(Probe):
    kind = "early"
    is_early = is_pointwise = True
    needs_distance = False
    shared_parameters: tuple[Parameter, ...] = (BARYONS,)
    figure = None
    remedy = "add BAO or narrow that prior, or use CAMB with the likelihoods of the spectra"

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.sets_scale = "thetastar" in data.quantities
        self.derived_needs = ("omch2", *["thetastar"] * self.sets_scale)

    def predict(self, background: Background, parameters: Values) -> Array:
        return self._measured(background.values)

    def _measured(self, values: Values) -> Array:
        total = values["ombh2"] + values["omch2"]  # NaN where the early universe is not known
        known = {**values, "ombch2": total, "ombh2": total - values["omch2"]}
        columns = (np.atleast_1d(known[name]) for name in self.data.quantities)
        return np.concatenate(np.broadcast_arrays(*columns), axis=-1)

    @property
    def valid_ranges(self) -> dict[str, tuple[float, float]]:
        """The ranges in which the compression holds. Heavy neutrinos slow before recombination."""
        return {"mnu": FITTED["mnu"]} if self.sets_scale else {}

    def require_valid(self, values: Values, weights: Array) -> None:
        """An AccuracyError if these samples lie where the compression does not hold."""
        if self.data.family == MOCK:  # it was made with the very formulas that fit it
            return
        for name, (low, high) in self.valid_ranges.items():
            column = np.broadcast_to(values.get(name, low), (len(weights), 1))[:, 0]
            outside = np.average((column < low) | (column > high), weights=weights)
            if outside > _MOST_OUTSIDE:
                raise AccuracyError(
                    f"{self.data.name} stands for the CMB only while {name} lies in [{low:g}, "
                    f"{high:g}], and {outside:.0%} of this posterior lies outside; {self.remedy}"
                )

    def needs_hubble(self, z: Array) -> Array:
        return np.zeros(len(z), dtype=bool)
