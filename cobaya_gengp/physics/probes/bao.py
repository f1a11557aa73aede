"""Baryon acoustic oscillations: distances over the sound horizon, and any growth rates beside."""

from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.cosmology.growth import SIGMA8
from cobaya_gengp.physics.probes.base import Probe
from cobaya_gengp.physics.probes.growth import growth_rates

SOUND_HORIZON = Parameter(
    "rdrag", r"r_\mathrm{d}", (100.0, 200.0), (142, 150), role=Role.COSMOLOGY, fiducial=147.0
)

# Each quantity is D_M^a D_H^b z^c / r_d^d.
_POWERS = {
    "DM_over_rs": (1, 0, 0, 1),
    "DH_over_rs": (0, 1, 0, 1),
    "DV_over_rs": (2 / 3, 1 / 3, 1 / 3, 1),
    "F_AP": (1, -1, 0, 0),
    "f_sigma8": (0, 0, 0, 0),
}


class BAO(Probe):
    kind = "bao"
    figure = "bao"
    is_pointwise = True

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._powers = np.array([_POWERS[label] for label in data.quantities], dtype=float).T
        self.is_scale_free = not self._powers[3].any()
        self.shared_parameters = () if self.is_scale_free else (SOUND_HORIZON,)
        self._is_growth = np.array(data.quantities) == "f_sigma8"
        if self._is_growth.any():
            self.needs_growth, self.is_pointwise = True, False
            self.shared_parameters += (SIGMA8,)

    def predict(self, background: Background, parameters: Values) -> Array:
        rdrag = 1.0 if self.is_scale_free else background["rdrag"]
        ratios = self.ratios(background.z, background.hubble(), background.transverse(), rdrag)
        if not self.needs_growth:
            return ratios
        rates = growth_rates(background, self.data.extra.get("fiducial_H_DA"))
        return np.where(self._is_growth, rates, ratios)

    def ratios(self, z: Array, hubble: Array, transverse: Array, rdrag: Any) -> Array:
        a, b, c, d = self._powers
        return transverse**a * (C_KM_S / hubble) ** b * (z**c / rdrag**d)

    def needs_hubble(self, z: Array) -> Array:
        return self._powers[1] != 0

    def as_hubble(self, rdrag: Any) -> tuple[Array, Array, Array] | None:
        """The redshifts, values and errors of H, from the rows that give it at this r_d."""
        data, radial = self.data, np.array(self.data.quantities) == "DH_over_rs"
        if rdrag is None or not radial.any():
            return None
        hubble = C_KM_S / (data.values * rdrag)
        return data.z[radial], hubble[radial], (hubble * data.errors / data.values)[radial]
