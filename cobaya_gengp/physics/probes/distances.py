"""Absolute distances in Mpc, as from sirens, masers, clusters and lenses."""

from functools import cached_property

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.probes.base import Reduced
from cobaya_gengp.physics.probes.smooth import SmoothProbe

# Each is D_M times this power of 1 + z. The time-delay distance has the further factor
# D_M(source) / D_M(lens to source) (Suyu et al. 2010, arXiv:0910.2773).
_POWERS = {"D_L": 1, "D_M": 0, "D_A": -1, "D_dt": 0}


class Distances(SmoothProbe):
    """Distances, predicted as D_M / z: that is smooth, so a few nodes serve any number of rows.

    With lenses, each row is its own node.
    """

    kind = "distance"
    is_pointwise = ignores_hubble = sets_scale = True

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._is_lens = np.equal(data.quantities, "D_dt")
        self.is_pointwise &= not self._is_lens.any()

    @property
    def other_z(self) -> Array:
        return self.data.extra["z_source"][self._is_lens] if self._is_lens.any() else np.empty(0)

    def predict(self, background: Background, parameters: Values) -> Array:
        predicted = background.transverse() / background.z
        if self._is_lens.any():
            between = background.transverse_between(background.z[self._is_lens], self.other_z)
            predicted[..., self._is_lens] *= background.transverse(self.other_z) / between
        return predicted

    def nodes(self, grid: Array) -> Array:
        return self._few_nodes(grid) if self.is_pointwise else self.data.z

    def drifts_at(self, nodes: Array) -> Array:
        return np.ones(len(nodes), dtype=bool)

    def reduce(self, grid: Array) -> Reduced:
        return self._reduced_to(self.nodes(grid))

    @cached_property
    def _factors(self) -> Array:
        z = self.data.z
        return z * (1 + z) ** np.array([_POWERS[quantity] for quantity in self.data.quantities])
