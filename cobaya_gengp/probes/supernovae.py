"""Supernovae: distance moduli, plus one magnitude with a flat prior of 1 per mag."""

import math
from functools import cached_property

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.cosmology.distances import distance_modulus
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import CALIBRATOR
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.interpolation import compress, interpolation_matrix
from cobaya_gengp.gp.linalg import solve_lower
from cobaya_gengp.probes.base import Probe, Reduced


class Supernovae(Probe):
    """The modulus of D_M / z is smooth, so a few nodes serve any number of rows.

    A calibrator's row measures the magnitude alone, and so sets the scale.
    """

    kind = "sn"
    free_offsets = 1
    figure = "supernovae"

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._in_flow = np.not_equal(data.quantities, CALIBRATOR)
        if not self._in_flow.any():
            raise InputError(f"{data.name}: calibrators alone say nothing about the expansion")
        self.is_scale_free = bool(self._in_flow.all())
        self.sets_scale = not self.is_scale_free

    def predict(self, z: Array, hubble: Array, transverse: Array, values: Values) -> Array:
        return distance_modulus(transverse / z)

    def nodes(self, grid: Array) -> Array:
        own = np.unique(self.data.z[self._in_flow])
        return own if len(own) <= len(grid) else grid

    def needs_hubble(self, z: Array) -> Array:
        return np.zeros(len(z), dtype=bool)

    def rows(self, z: Array, predicted: Array) -> Array:
        return predicted @ self._design(z).T + self._from_redshift

    def fitted_rows(self, z: Array, predicted: Array) -> Array:
        moduli, ones = self.rows(z, predicted), self._white_ones
        residual = solve_lower(self.data.factor, self.data.values - moduli)
        return moduli + ones @ residual / (ones @ ones)

    def reduce(self, grid: Array) -> Reduced:
        """The magnitude is projected out."""
        z = self.nodes(grid)
        observed = self.data.values - self._from_redshift
        columns = np.column_stack([self._design(z), observed - observed.mean()])
        whitened = solve_lower(self.data.factor, columns)
        ones = self._white_ones / np.linalg.norm(self._white_ones)
        whitened -= np.outer(ones, ones @ whitened)
        operator, reduced, leftover = compress(whitened[:, :-1], whitened[:, -1])
        return Reduced(z, operator, reduced, self.log_normalisation - leftover / 2)

    @property
    def log_normalisation(self) -> float:
        ones = self._white_ones
        return self.data.log_normalisation - 0.5 * math.log(ones @ ones / (2 * math.pi))

    @property
    def fractional_errors(self) -> Array:
        return self.data.errors * math.log(10) / 5

    def _design(self, z: Array) -> Array:
        return interpolation_matrix(z, self.data.z, min(len(z), 4)) * self._in_flow[:, None]

    @cached_property
    def _from_redshift(self) -> Array:
        return 5 * np.log10(self.data.z * (1 + self.data.z_helio)) * self._in_flow

    @cached_property
    def _white_ones(self) -> Array:
        return solve_lower(self.data.factor, np.ones(len(self.data)))
