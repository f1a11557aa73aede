"""A probe's view of a Cobaya theory: what it requests, and the background made of the answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from cobaya.theory import Provider

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.cosmology.growth import SIGMA8
from cobaya_gengp.physics.curves.cells import Cells
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.probes.measured import Measured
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
        self._exact = None if probe.is_reduced_exactly else probe.likelihood_at(self._reduced.z)
        # Of many rows only a few combinations depend on the model. This is the chi2 of the others.
        self._leftover = 2 * (probe.log_normalisation - self._reduced.log_constant)
        self._z = probe.redshifts(self._reduced.z)
        self._request()

    def _request(self) -> None:
        probe, data = self.probe, self.probe.data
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
        probe, part = self.probe, self._reduced
        own = probe.own.values(values)
        predicted = probe.predict(self._background(provider, values), own)
        if probe.drift:
            predicted = probe.drifted(predicted, part.z, own)
        if self._exact:
            return 2 * (probe.log_normalisation - self._exact(predicted, own).item())
        white = part.observed - part.whitener @ predicted
        return float(white @ white) + self._leftover

    def _background(self, provider: Provider, values: Values) -> Background:
        z = self._z
        background = _ServedBackground(self._reduced.z, z, values, None, provider=provider)
        if "Hubble" in self.requirements:
            background.hubble_table = provider.get_Hubble(z, units="km/s/Mpc")
            if self._needs_H0:
                background.values = {**values, "H0": provider.get_Hubble([0.0]).item()}
        if self.probe.needs_distance:
            background.transverse_table = (1 + z) * provider.get_angular_diameter_distance(z)
        if "fsigma8" in self.requirements:
            background.fsigma8_table = provider.get_fsigma8(z)
        return background


class _ServedMeasurement(ServedProbe):
    """A user's function, which may ask for parameters, H, distances and f sigma8."""

    probe: Measured

    def _request(self) -> None:
        probe, quantities = self.probe, self.probe.quantities.values()
        for quantity in quantities:
            needs_matter = (
                quantity.needs_omegam or quantity.needs_growth or quantity.needs_whole_expansion
            )
            if needs_matter and quantity.name != "fsigma8":
                raise InputError(
                    f"{probe.data.name}: predict asks for {quantity.name}, which Cobaya's theories "
                    "do not serve; use gengp.fit, or cobaya_gengp.GP"
                )
        asked = [question.name for question in probe.definition.questions if question.is_parameter]
        self.parameters = [name for name in asked if name not in ("H0", "omk")]
        self.requirements = dict.fromkeys(self.parameters)
        self.requirements["Hubble"], self._needs_H0 = {"z": np.append(self._z, 0.0)}, True
        if probe.needs_distance:
            self.requirements["angular_diameter_distance"] = {"z": self._z}
        if any(quantity.needs_growth for quantity in quantities):
            self.requirements["fsigma8"] = {"z": self._z}
        # Theories name their curvature in many ways, but all give distances between redshifts.
        self._pair = max(self._z.max(), 0.5) * np.array([0.5, 1.0])
        if "omk" in asked or any(quantity.name == "Om" for quantity in quantities):
            self.requirements["angular_diameter_distance"] = {"z": np.append(self._z, self._pair)}
            self.requirements["angular_diameter_distance_2"] = {"z_pairs": self._pair[None]}

    def _background(self, provider: Provider, values: Values) -> Background:
        background = super()._background(provider, values)
        if "angular_diameter_distance_2" in self.requirements:
            omk = _curvature(provider, self._pair) * (C_KM_S / background["H0"]) ** 2
            background.values = {**background.values, "omk": omk}
        return background


def served_probe(probe: Probe) -> ServedProbe:
    return (_ServedMeasurement if isinstance(probe, Measured) else ServedProbe)(probe)


def _curvature(provider: Provider, pair: Array) -> float:
    """omk H0^2 / c^2, by the distance sum rule (Rasanen, Bolejko & Finoguenov 2015, 1412.4976)."""
    near, far = ((1 + pair) * provider.get_angular_diameter_distance(pair)) ** 2
    between = ((1 + pair[1]) * provider.get_angular_diameter_distance_2(pair[None]).item()) ** 2
    return float(((near + far - between) ** 2 - 4 * near * far) / (4 * near * far * between))
