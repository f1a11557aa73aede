"""Absolute distances in Mpc, as from sirens, masers, clusters and lenses."""

from functools import cached_property

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.probes.base import Reduced
from cobaya_gengp.physics.probes.lens_nodes import LensNodes, lens_nodes
from cobaya_gengp.physics.probes.smooth import SmoothProbe

# Each is D_M times this power of 1 + z. The time-delay distance has the further factor
# D_M(source) / D_M(lens to source) (Suyu et al. 2010, arXiv:0910.2773).
_POWERS = {"D_L": 1, "D_M": 0, "D_A": -1, "D_dt": 0}
_FEW_LENSES = 64


class Distances(SmoothProbe):
    """Distances, predicted as D_M / z: that is smooth, so a few nodes serve any number of rows.

    With lenses the nodes are rows: all of a small sample, and a chosen few of a large one.
    """

    kind = "distance"
    is_pointwise = ignores_hubble = sets_scale = True

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self._sources = data.extra.get("z_source", np.zeros(len(data)))
        self._has_lenses = bool(self._sources.any())
        self.is_pointwise &= not self._has_lenses

    @property
    def other_z(self) -> Array:
        sources = self._node_sources
        # The farthest source sets how far a curve must reach, whether or not it is chosen.
        left_out = self._sources.max(keepdims=True) if self._chosen else []
        return np.append(sources[sources > 0], left_out)

    def predict(self, background: Background, parameters: Values) -> Array:
        predicted = background.transverse() / background.z
        if self._has_lenses:
            sources, is_lens = self._node_sources, self._node_sources > 0
            between = background.transverse_between(background.z[is_lens], sources[is_lens])
            predicted[..., is_lens] *= background.transverse(sources[is_lens]) / between
        return predicted

    def nodes(self, grid: Array) -> Array:
        if self._chosen:
            return self.data.z[self._chosen.rows]
        return self._few_nodes(grid) if self.is_pointwise else self.data.z

    def drifts_at(self, nodes: Array) -> Array:
        return np.ones(len(nodes), dtype=bool)

    def reduce(self, grid: Array) -> Reduced:
        return self._reduced_to(self.nodes(grid))

    def _interpolation(self, z: Array) -> Array:
        return self._chosen.weights if self._chosen else super()._interpolation(z)

    @cached_property
    def _node_sources(self) -> Array:
        """The source of each node of a table with lenses; 0 for a node that is no lens."""
        return self._sources[self._chosen.rows] if self._chosen else self._sources

    @cached_property
    def _chosen(self) -> LensNodes | None:
        """The rows that stand for a large sample of lenses. Another `predict` keeps them all."""
        data = self.data
        if not (self._has_lenses and self.ignores_hubble and len(data) > _FEW_LENSES):
            return None
        is_stepped = (data.z < data.drift_z) & (data.drift == "step")
        chosen = lens_nodes(data.z, self._sources, is_stepped, bool(self.drift))
        return chosen if len(chosen.rows) < len(data) else None

    @cached_property
    def _factors(self) -> Array:
        z = self.data.z
        return z * (1 + z) ** np.array([_POWERS[quantity] for quantity in self.data.quantities])
