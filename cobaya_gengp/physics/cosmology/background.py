"""What a probe may ask of an expansion history."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.distances import transverse_distance
from cobaya_gengp.physics.cosmology.growth import Growth


@dataclass(slots=True)
class Background:
    """A batch of expansion histories, tabulated at the redshifts that one probe declared.

    `z` are the probe's nodes, at which it predicts. They begin `tabulated`, and are the default
    of each method. Results have the shape (..., len(z)), where the leading axes are the batch's.
    `background[name]` is a cosmological value, such as H0, rdrag or thetastar: a float, or a
    column (..., 1). A curve with matter also gives its `growth`, at any redshift.
    """

    z: Array
    tabulated: Array
    values: Values
    hubble_table: Array | None
    comoving_table: Array | None = None
    transverse_table: Array | None = None
    fsigma8_table: Array | None = None  # from another theory, in place of `growth`
    growth: Growth | None = None
    whole: Any = None  # the ExpansionHistory that it was cut from, for quantities that need more

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def hubble(self, z: Array | None = None) -> Array:
        """H, in km/s/Mpc."""
        return self._read(self.hubble_table, z, "needs_hubble")

    def comoving(self, z: Array | None = None) -> Array:
        """The radial comoving distance chi = integral of c dz / H, in Mpc."""
        return self._read(self.comoving_table, z, "needs_distance")

    def transverse(self, z: Array | None = None) -> Array:
        """D_M, in Mpc."""
        return self._read(self.transverse_table, z, "needs_distance")

    def transverse_between(self, near: Array, far: Array) -> Array:
        """D_M of `far` as seen from `near`, in Mpc: that of chi(far) - chi(near)."""
        comoving = self.comoving(far) - self.comoving(near)
        return transverse_distance(comoving, self["H0"], self.values.get("omk", 0.0))

    def fsigma8(self, z: Array | None = None) -> Array:
        """The growth rate times the amplitude of clustering."""
        if self.growth is None:
            return self._read(self.fsigma8_table, z, "needs_growth")
        return self.growth.fsigma8(self.z if z is None else z, self["sigma8"])

    def _read(self, table: Array | None, z: Array | None, declaration: str) -> Array:
        if table is None:
            raise InputError(f"a probe asked for more than its `{declaration}` declares")
        if z is None or z is self.z:
            return table[..., : len(self.z)]
        order = np.argsort(self.tabulated, kind="stable")
        index = order[np.searchsorted(self.tabulated, z, sorter=order).clip(max=len(order) - 1)]
        if (missing := np.asarray(z)[self.tabulated[index] != z]).size:
            raise InputError(f"a probe asked for z = {missing[0]:g}, which its `other_z` lacks")
        return table[..., index]
