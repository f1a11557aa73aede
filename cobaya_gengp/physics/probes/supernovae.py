"""Supernovae: distance moduli, plus one magnitude with a normal prior or one of 1 per mag."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import CALIBRATOR
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.interpolation import compress, interpolation_matrix, nodes_for
from cobaya_gengp.numerics.linalg import solve_lower
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import C_KM_S, distance_modulus
from cobaya_gengp.physics.probes.base import Probe, Reduced
from cobaya_gengp.priors import Priors

_USUAL_MAGNITUDE = -19.3


class Supernovae(Probe):
    """The modulus of D_M / z is smooth, so a few nodes serve any number of rows.

    A calibrator's row measures the magnitude alone, and so sets the scale. So does a prior on Mb.
    """

    kind = "sn"
    is_pointwise = True
    free_offsets = 1
    figure = "supernovae"

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._in_flow = np.not_equal(data.quantities, CALIBRATOR)
        # A step cannot be interpolated, so one more node holds its height.
        self._has_step = bool(self.drift and not self.drift.is_smooth)
        if not self._in_flow.any():
            raise InputError(f"{data.name}: calibrators alone say nothing about the expansion")
        self.is_scale_free = bool(self._in_flow.all()) and "Mb" not in data.priors
        self.sets_scale = (
            not self._in_flow.all() or data.priors.get("Mb", {}).get("scale", 1) < 0.15
        )
        prior = data.priors.get("Mb", {"loc": _USUAL_MAGNITUDE * self.is_apparent, "scale": np.inf})
        self._centre, self._prior_weight = prior["loc"], 1 / prior["scale"]

    @cached_property
    def is_apparent(self) -> bool:
        """Whether its values are apparent magnitudes, which lie some 19 below distance moduli."""
        roughly = self._from_redshift + distance_modulus(C_KM_S / 70 / (1 + self.data.z) ** 0.4)
        offsets = (self.data.values - roughly)[self._in_flow]
        return bool(abs(np.median(offsets) - _USUAL_MAGNITUDE) < 2)

    @property
    def magnitude_error(self) -> float:
        """The error of the magnitude, for a given curve."""
        return float(1 / np.linalg.norm(self._white_ones))

    @property
    def data_share(self) -> float:
        """How far the best magnitude follows a shift of all the distance moduli."""
        white = solve_lower(self.data.factor, self._in_flow * 1.0)
        return float(self._white_ones[:-1] @ white * self.magnitude_error**2)

    def best_magnitude(self, z: Array, predicted: Array) -> Array:
        """The best magnitude for each curve, from its predictions at the nodes `z`."""
        offset = (self.data.values - self._from_redshift - self._centre) @ self._weights
        return self._centre + offset - predicted @ (self._weights @ self._design(z))

    def predict(self, background: Background, parameters: Values) -> Array:
        return distance_modulus(background.transverse() / background.z)

    def nodes(self, grid: Array) -> Array:
        nodes = nodes_for(self.data.z[self._in_flow], grid)
        return np.append(nodes, nodes[0]) if self._has_step else nodes

    def drifted(self, predicted: Array, nodes: Array, parameters: Values) -> Array:
        assert self.drift
        if self._has_step:
            return np.where(np.arange(len(nodes)) < len(nodes) - 1, predicted, parameters["step"])
        return predicted + self.drift.magnitudes(nodes, parameters)

    def needs_hubble(self, z: Array) -> Array:
        return np.zeros(len(z), dtype=bool)

    def rows(self, z: Array, predicted: Array) -> Array:
        return predicted @ self._design(z).T + self._from_redshift + self._centre

    def fitted_rows(self, z: Array, predicted: Array) -> Array:
        return self.rows(z, predicted) - self._centre + self.best_magnitude(z, predicted)

    def reduce(self, grid: Array) -> Reduced:
        """The magnitude is projected out."""
        z = self.nodes(grid)
        observed = self.data.values - self._from_redshift - self._centre
        whitened = solve_lower(self.data.factor, np.column_stack([self._design(z), observed]))
        whitened = np.vstack([whitened, np.zeros(len(z) + 1)])  # the prior's row
        ones = self._white_ones * self.magnitude_error
        whitened -= np.outer(ones, ones @ whitened)
        operator, reduced, leftover = compress(whitened[:, :-1], whitened[:, -1])
        return Reduced(z, operator, reduced, self.log_normalisation - leftover / 2)

    @property
    def log_normalisation(self) -> float:
        density = self._prior_weight or math.sqrt(2 * math.pi)
        return self.data.log_normalisation + math.log(density * self.magnitude_error)

    @property
    def fractional_errors(self) -> Array:
        return self.data.errors * math.log(10) / 5

    def _design(self, z: Array) -> Array:
        """The matrix from the nodes to the rows. Calibrators have no distance, and do not drift."""
        z = z[:-1] if self._has_step else z
        design = interpolation_matrix(z, self.data.z, min(len(z), 4))
        if self._has_step:
            design = np.column_stack([design, self.data.z < self.data.drift_z])
        return design * self._in_flow[:, None]

    @cached_property
    def _from_redshift(self) -> Array:
        return 5 * np.log10(self.data.z * (1 + self.data.z_helio)) * self._in_flow

    @cached_property
    def _white_ones(self) -> Array:
        """How the whitened rows, and last that of the prior, depend on the magnitude."""
        return np.append(solve_lower(self.data.factor, np.ones(len(self.data))), self._prior_weight)

    @cached_property
    def _weights(self) -> Array:
        return solve_lower(self.data.factor, self._white_ones[:-1], True) * self.magnitude_error**2


def has_apparent_magnitudes(probe: Probe) -> bool:
    """Whether a probe holds apparent magnitudes, and so can give an absolute one."""
    return isinstance(probe, Supernovae) and probe.is_apparent


def with_magnitude_prior(datasets: Sequence[Dataset], priors: Any) -> tuple[Dataset, ...]:
    """The sample of apparent magnitudes takes the prior on Mb, if there is one."""
    if not (isinstance(priors, Mapping) and "Mb" in priors):
        return tuple(datasets)
    (prior,) = Priors(
        [Parameter("Mb", "", 0.0, (-20, -19), role=Role.NUISANCE)], {"Mb": priors["Mb"]}
    ).all
    normal = prior.distribution
    if not (normal and normal.dist.name == "norm" and abs(normal.mean() - _USUAL_MAGNITUDE) < 3):
        raise InputError(
            "the prior of Mb must be normal, as {dist: norm, loc: -19.25, scale: 0.03}"
        )
    found = [data for data in datasets if data.kind == "sn" and Supernovae(data).is_apparent]
    if len(found) != 1:
        raise InputError(
            "a prior on Mb needs one sample of apparent magnitudes, such as pantheonplus; "
            "distance moduli, such as union3 and des_dovekie, have no Mb"
        )
    own = {"Mb": {"dist": "norm", "loc": float(normal.mean()), "scale": float(normal.std())}}
    return tuple(replace(d, priors=own) if d in found and d.priors != own else d for d in datasets)
