"""Measurements of the curve itself."""

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.probes.base import Probe


class HubbleRate(Probe):
    kind = "hubble"
    is_direct = sets_scale = True
    needs_distance = False
    figure = None

    def predict(self, z: Array, hubble: Array, transverse: Array, values: Values) -> Array:
        return hubble


class PlainValues(HubbleRate):
    """Any y at any x."""

    kind = "xy"
    is_cosmological = False
