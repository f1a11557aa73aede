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
_HOPELESS = 0.9


class EarlyUniverse(Probe):
    kind = "early"
    is_early = is_pointwise = True
    needs_distance = False
    shared_parameters: tuple[Parameter, ...] = (BARYONS,)
    figure = None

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

    def require_valid(self, values: Values, weights: Array, has_bao: bool = True) -> None:
        """An AccuracyError if these samples lie where the compression does not hold."""
        for name, (low, high) in self.valid_ranges.items():
            if name in values:
                outside = np.broadcast_to(self._is_outside(name, values), (len(weights), 1))
                limit = f"{name} lies in [{low:g}, {high:g}]"
                self._require_rare(outside[:, 0], weights, limit, self._remedies(name), has_bao)

    def _is_outside(self, name: str, values: Values) -> Array:
        low, high = self.valid_ranges[name]
        return np.logical_or(values[name] < low, values[name] > high)

    def _remedies(self, name: str) -> list[str]:
        return [f"keep {name} within that range"]

    def _require_rare(
        self, outside: Array, weights: Array | None, limit: str, remedies: list[str], has_bao: bool
    ) -> None:
        """Refuse a posterior of which too much is `outside` a limit."""
        share = np.average(outside, weights=weights)
        # A mock was made with the very formulas that fit it.
        if share <= _MOST_OUTSIDE or self.data.family == MOCK:
            return
        # More data cannot help where the priors leave no way back.
        remedies = ["add BAO"] * (not has_bao and bool(share < _HOPELESS)) + remedies
        raise AccuracyError(
            f"{self.data.name} stands for the CMB only while {limit}, and {share:.0%} of this "
            f"posterior lies outside; {', or '.join(remedies)}"
        )

    def needs_hubble(self, z: Array) -> Array:
        return np.zeros(len(z), dtype=bool)
