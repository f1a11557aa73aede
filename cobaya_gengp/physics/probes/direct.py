"""Measurements of the curve itself, or of its shape."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.probes.base import Reduced
from cobaya_gengp.physics.probes.smooth import SmoothProbe


class _Rate(SmoothProbe):
    needs_distance = False

    def reduce_for_smooth_curve(self, grid: Array) -> Reduced:
        is_ours = self.is_pointwise or self.is_scale_free  # another `predict` may not be smooth
        nodes = self._few_nodes(np.append(0, grid)) if is_ours else self.data.z
        return self.reduce(grid) if len(nodes) == len(self.data) else self._reduced_to(nodes)


class HubbleRate(_Rate):
    kind = "hubble"
    is_direct = is_pointwise = sets_scale = True

    def predict(self, background: Background, parameters: Values) -> Array:
        return background.hubble()


class ExpansionRate(_Rate):
    """E = H / H0."""

    kind = "expansion"
    is_scale_free = True

    def predict(self, background: Background, parameters: Values) -> Array:
        return background.hubble() / background["H0"]


class PlainValues(HubbleRate):
    """Any y at any x."""

    kind = "xy"
    is_cosmological = False
