"""The growth rate f sigma8, from redshift-space distortions and peculiar velocities."""

from functools import cached_property

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.gp.interpolation import interpolation_matrix
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.cosmology.growth import SIGMA8
from cobaya_gengp.physics.probes.base import Reduced
from cobaya_gengp.physics.probes.smooth import SmoothProbe


class GrowthRate(SmoothProbe):
    """Rows with no fiducial cosmology are one smooth function of z, and the others a second.

    A large table has a block of nodes for each. The second is predicted for a fiducial H D_A of
    c z / (1+z), and each row's factor turns that into its own.
    """

    kind = "growth"
    needs_growth = is_scale_free = True
    shared_parameters = (SIGMA8,)

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._is_corrected = data.extra.get("fiducial_H_DA", np.zeros(len(data))) > 0
        self._blocks = np.unique(self._is_corrected)

    def predict(self, background: Background, parameters: Values) -> Array:
        if not self._is_corrected.any():
            return background.fsigma8()
        z, is_corrected = background.z, self._is_corrected
        if not np.array_equal(z, self.data.z):
            is_corrected = np.repeat(self._blocks, len(z) // len(self._blocks))
        return growth_rates(background, _common_fiducial(z) * is_corrected)

    def nodes(self, grid: Array) -> Array:
        """Give each block as many nodes as the grid has, evenly spaced in ln(1+z)."""
        blocks = [self.data.z[self._is_corrected == block] for block in self._blocks]
        is_ours = self.is_scale_free  # another `predict` may not be smooth
        if not is_ours or len(self.data) <= len(grid) * len(blocks):
            return self.data.z
        return np.concatenate([_spanning(z, len(grid)) for z in blocks])

    def reduce(self, grid: Array) -> Reduced:
        return self._reduced_to(self.nodes(grid))

    def _interpolation(self, z: Array) -> Array:
        parts = [
            interpolation_matrix(nodes, self.data.z, min(len(nodes), 4))
            * (self._is_corrected == block)[:, None]
            for block, nodes in zip(self._blocks, np.split(z, len(self._blocks)), strict=True)
        ]
        return np.hstack(parts)

    @cached_property
    def _factors(self) -> Array:
        factors, rows = np.ones(len(self.data)), self._is_corrected
        if rows.any():
            own = self.data.extra["fiducial_H_DA"][rows]
            factors[rows] = own / _common_fiducial(self.data.z[rows])
        return factors


def growth_rates(background: Background, fiducial: Array | None) -> Array:
    """f sigma8 at each node, as a survey with this fiducial H D_A would quote it; 0 means none.

    A survey turns angles and redshifts into distances with a fiducial cosmology. The model is
    multiplied by (H D_A)_fiducial / (H D_A), the approximate Alcock-Paczynski correction in the
    form of arXiv:2006.01762.
    """
    rates = background.fsigma8()
    if fiducial is None:
        return rates
    product = background.hubble() * background.transverse() / (1 + background.z)
    return rates * np.where(fiducial > 0, fiducial, 1.0) / np.where(fiducial > 0, product, 1.0)


def _common_fiducial(z: Array) -> Array:
    return C_KM_S * z / (1 + z)


def _spanning(z: Array, count: int) -> Array:
    """Nodes from the first to the last of the sorted `z`, which are distinct even if those meet."""
    last = z[-1] or 0.01
    first = min(z[0], 0.9 * last)
    return np.minimum(np.expm1(np.linspace(np.log1p(first), np.log1p(last), count)), last)
