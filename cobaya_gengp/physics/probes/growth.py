"""The growth rate f sigma8, from redshift-space distortions and peculiar velocities."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.growth import SIGMA8
from cobaya_gengp.physics.probes.base import Probe


class GrowthRate(Probe):
    kind = "growth"
    needs_growth = is_scale_free = True
    shared_parameters = (SIGMA8,)

    def predict(self, background: Background, parameters: Values) -> Array:
        return growth_rates(background, self.data)


def growth_rates(background: Background, data: Dataset) -> Array:
    """f sigma8 at each row, as a survey would quote it.

    A survey turns angles and redshifts into distances with a fiducial cosmology. Where a row gives
    that, the model is multiplied by (H D_A)_fiducial / (H D_A), the approximate Alcock-Paczynski
    correction of Nesseris, Pantazis & Perivolaropoulos 2017 (arXiv:1703.10538).
    """
    rates = background.fsigma8()
    if (fiducial := data.extra.get("fiducial_H_DA")) is None:
        return rates
    product = background.hubble() * background.transverse() / (1 + background.z)
    return rates * np.where(fiducial > 0, fiducial, 1.0) / np.where(fiducial > 0, product, 1.0)
