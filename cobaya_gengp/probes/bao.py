"""Baryon acoustic oscillations: distances over the sound horizon."""

from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.cosmology.distances import C_KM_S
from cobaya_gengp.inference.priors import Hyperparameter
from cobaya_gengp.probes.base import Probe

SOUND_HORIZON = Hyperparameter("rdrag", r"r_\mathrm{d}", (100.0, 200.0), (142, 150))

# Each quantity is D_M^a D_H^b z^c / r_d^d.
_POWERS = {
    "DM_over_rs": (1, 0, 0, 1),
    "DH_over_rs": (0, 1, 0, 1),
    "DV_over_rs": (2 / 3, 1 / 3, 1 / 3, 1),
}


class BAO(Probe):
    kind = "bao"
    parameters = (SOUND_HORIZON,)
    figure = "bao"

    @cached_property
    def _powers(self) -> Array:
        return np.array([_POWERS[label] for label in self.data.quantities], dtype=float).T

    def predict(self, z: Array, hubble: Array, transverse: Array, values: Values) -> Array:
        a, b, c, d = self._powers
        return transverse**a * (C_KM_S / hubble) ** b * (z**c / values["rdrag"] ** d)

    def needs_hubble(self, z: Array) -> Array:
        return self._powers[1] != 0

    def as_hubble(self, rdrag: Any) -> tuple[Array, Array, Array] | None:
        data, radial = self.data, np.array(self.data.quantities) == "DH_over_rs"
        if rdrag is None or not radial.any():
            return None
        hubble = C_KM_S / (data.values * rdrag)
        return data.z[radial], hubble[radial], (hubble * data.errors / data.values)[radial]
