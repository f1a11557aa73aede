"""Many rows of one smooth function of redshift, predicted at a few nodes and interpolated."""

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.interpolation import compress, interpolation_matrix, nodes_for
from cobaya_gengp.numerics.linalg import solve_lower
from cobaya_gengp.physics.probes.base import Probe, Reduced


class SmoothProbe(Probe):
    """Each row is its factor times the prediction at its redshift."""

    def rows(self, z: Array, predicted: Array) -> Array:
        if np.array_equal(z, self.data.z):
            return predicted * self._factors
        return predicted @ self._design(z).T

    @property
    def _factors(self) -> Array:
        return np.ones(len(self.data))

    def _few_nodes(self, grid: Array) -> Array:
        """Choose nodes from the grid. With a step in the drift, each row stays its own node."""
        is_smooth = not self.drift or self.drift.is_smooth
        return (
            nodes_for(self.data.z, grid)
            if is_smooth and len(self.data) > len(grid)
            else self.data.z
        )

    def _reduced_to(self, z: Array) -> Reduced:
        white = solve_lower(self.data.factor, np.column_stack([self._design(z), self.data.values]))
        if np.array_equal(z, self.data.z):
            return Reduced(z, white[:, :-1], white[:, -1], self.log_normalisation)
        operator, reduced, leftover = compress(white[:, :-1], white[:, -1])
        return Reduced(z, operator, reduced, self.log_normalisation - leftover / 2)

    def _design(self, z: Array) -> Array:
        """The matrix from the nodes to the rows."""
        if np.array_equal(z, self.data.z):
            return np.diag(self._factors)
        return self._factors[:, None] * self._interpolation(z)

    def _interpolation(self, z: Array) -> Array:
        """The matrix from the predictions at the nodes to those at the rows."""
        return interpolation_matrix(z, self.data.z, min(len(z), 4))
