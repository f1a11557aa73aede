"""A probe's view of a Cobaya theory: what it requests, and the background made of the answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from cobaya.theory import Provider

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.growth import SIGMA8
from cobaya_gengp.physics.curves.cells import Cells
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.specification import DEFAULT_CELLS


@dataclass(slots=True)
class _ServedBackground(Background):
    """The theory gives distances between redshifts itself, as it need not reveal its curvature."""

    provider: Any = None

    def transverse_between(self, near: Array, far: Array) -> Array:
        pairs = np.column_stack([near, far])
        return (1 + far) * self.provider.get_angular_diameter_distance_2(pairs)


class ServedProbe:
    """One data set beside a theory. Its `requirements` are in Cobaya's form."""

    def __init__(self, probe: Probe) -> None:
        self.probe, data = probe, probe.data
        self._reduced = probe.reduce(Cells.spanning(max(data.z[-1], 1e-3), DEFAULT_CELLS).edges[1:])
        # Of many rows only a few combinations depend on the model. This is the chi2 of the others.
        self._leftover = 2 * (probe.log_normalisation - self._reduced.log_constant)
        self._z = probe.redshifts(self._reduced.z)
        self._needs_H0 = not (probe.is_pointwise or probe.ignores_hubble)
        # They get no default prior: that would silently replace the value that CAMB computes.
        shared = [param.name for param in probe.shared_parameters if param is not SIGMA8]
        self.parameters = [*shared, *probe.derived_needs]
        self.requirements: dict[str, Any] = dict.fromkeys(self.parameters)
        is_late = data.z.any() or not self.parameters  # The rows of the CMB and BBN have no z.
        if is_late and not probe.ignores_hubble:
            self.requirements["Hubble"] = {"z": np.append(self._z, [0.0] * self._needs_H0)}
        if probe.needs_distance:
            self.requirements["angular_diameter_distance"] = {"z": self._z}
        if probe.needs_growth:
            self.requirements["fsigma8"] = {"z": self._z}
        if len(probe.other_z):
            pairs = np.column_stack([data.z, data.extra["z_source"]])
            self.requirements["angular_diameter_distance_2"] = {"z_pairs": pairs[pairs[:, 1] > 0]}

    def chi2(self, provider: Provider, values: Values) -> float:
        """-2 ln L, less its constant. `values` hold its `parameters`, and the probe's own."""
        probe, part, z = self.probe, self._reduced, self._z
        background = _ServedBackground(part.z, z, values, None, provider=provider)
        if "Hubble" in self.requirements:
            background.hubble_table = provider.get_Hubble(z, units="km/s/Mpc")
            if self._needs_H0:
                background.values = {**values, "H0": provider.get_Hubble([0.0]).item()}
        if probe.needs_distance:
            background.transverse_table = (1 + z) * provider.get_angular_diameter_distance(z)
        if probe.needs_growth:
            background.fsigma8_table = provider.get_fsigma8(z)
        own = probe.own.values(values)
        predicted = probe.predict(background, own)
        if probe.drift:
            predicted = probe.drifted(predicted, part.z, own)
        if not probe.is_gaussian:
            log_like = probe.log_likelihood(probe.rows(part.z, predicted), own)
            return 2 * (probe.log_normalisation - log_like.item())
        white = part.observed - part.whitener @ predicted
        return float(white @ white) + self._leftover
