"""Systematics that change with redshift: a data set's rows are fainter by m(z) magnitudes.

For supernovae that is added to the distance modulus. Any other model is multiplied by
eta = 10^(m/5), which for luminosity distances is the parameter of distance duality.
"""

from abc import ABC, abstractmethod

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.gp import shapes
from cobaya_gengp.gp.interpolation import interpolation_matrix
from cobaya_gengp.gp.kernels import Kernel, Ranges
from cobaya_gengp.parameters import Normal, Parameter, Role
from cobaya_gengp.physics.probes.nuisance import NuisanceProcess

_RANGES: Ranges = {shapes.AMPLITUDE: (-1.7, -0.5), shapes.LENGTH: (-1, 0), shapes.NU: (0, 1)}
# Saved fits hold the GP at its knots, so these two are frozen. The knots lie a third of the
# shortest default length apart.
_KNOTS, _LEAST_REACH = 25, 4.0


class Drift(ABC):
    """A drift of one data set. Its `parameters` and `processes` join those of the probe."""

    parameters: tuple[Parameter, ...]
    processes: tuple[NuisanceProcess, ...] = ()
    is_smooth = True  # so that it may be interpolated between redshifts

    def __init__(self, data: Dataset) -> None:
        self.data = data

    @abstractmethod
    def magnitudes(self, z: Array, parameters: Values) -> Array:
        """m(z), of shape (..., len(z)), from the probe's own values."""


class Step(Drift):
    """Rows below one redshift are fainter by a constant, as if calibrated apart."""

    parameters = (
        Parameter(
            "step", r"\Delta m", Normal(0.0, 0.1), (-0.03, 0.03), role=Role.NUISANCE, null=0.0
        ),
    )
    is_smooth = False

    def magnitudes(self, z: Array, parameters: Values) -> Array:
        return parameters["step"] * (z < self.data.drift_z)


class PowerLaw(Drift):
    """eta = (1+z)^epsilon."""

    parameters = (
        Parameter(
            "epsilon", r"\epsilon", Normal(0.0, 0.1), (-0.03, 0.03), role=Role.NUISANCE, null=0.0
        ),
    )

    def magnitudes(self, z: Array, parameters: Values) -> Array:
        return 5 * parameters["epsilon"] * np.log10(1 + z)


class ProcessDrift(Drift):
    """m = g(x) - g(0), for a Gen GP g in x = z / (1+z). It is NaN past z = 4 and the data."""

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        kernel, self._reach = Kernel("matern"), max(_LEAST_REACH, 1.1 * float(data.z.max()))
        self._knots = np.linspace(0, self._reach / (1 + self._reach), _KNOTS)
        self.parameters = tuple(kernel.hyperparameters(0.05, 0.05, 0.3, _RANGES))
        self.processes = (NuisanceProcess("drift", kernel, self._knots),)
        self._at_nodes: tuple[Array, Array] = np.empty(0), np.empty((_KNOTS, 0))

    def magnitudes(self, z: Array, parameters: Values) -> Array:
        if not np.array_equal(z, self._at_nodes[0]):  # a fit asks for the same ones again and again
            matrix = interpolation_matrix(self._knots, z / (1 + z))
            matrix[:, 0] -= 1
            self._at_nodes = z, np.where(z <= self._reach, matrix.T, np.nan)
        return parameters["drift"] @ self._at_nodes[1]


DRIFTS: dict[str, type[Drift]] = {"step": Step, "power": PowerLaw, "gp": ProcessDrift}
