"""A curve with no GP: there is nothing to integrate out."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.parameters import Role
from cobaya_gengp.solvers.acoustic import along_acoustic_ridge
from cobaya_gengp.solvers.models.base import Evaluation, Model, all_rejected, batches, rows_of

# Thin ridges of the posterior run into the edges of dark energy's priors, and into a floor. The
# sampler stretches the faces of its cube to infinity, which would bend such a ridge so sharply that
# its end is never found. So the cube reaches past these edges by this share, with no weight there.
_MARGIN = 0.2


class ParametricModel(Model):
    is_cheap = True

    @property
    def tolerance(self) -> float:  # type: ignore[override]
        return 0.005 if all(probe.is_direct for probe in self.probes) else 0.01

    def evaluate(self, values: Values) -> Evaluation:
        return tuple(self.evaluate_batch({k: np.full((1, 1), v) for k, v in values.items()})[:, 0])

    def from_unit(self, unit: Array) -> tuple[Array, Array]:
        """BAO fix H0 r_d, which is a thin curved ridge unless it takes the place of r_d."""
        points, log_weight = super().from_unit(unit)
        names = self.priors.names
        for i, prior in enumerate(self.priors.free):
            meets_edge = (
                prior.parameter.role is Role.DARK_ENERGY or prior.parameter.floor is not None
            )
            if meets_edge and not prior.distribution:
                wider = (1 + 2 * _MARGIN) * unit[:, i] - _MARGIN
                inside = wider.clip(0, 1)
                points[:, i] = prior.from_unit(inside)
                log_weight += np.where(wider == inside, np.log1p(2 * _MARGIN), -np.inf)
        if {"H0", "rdrag"} <= set(names):
            i, j = names.index("H0"), names.index("rdrag")
            H0, rdrag = self.priors.free[i], self.priors.free[j]
            if not (H0.distribution or rdrag.distribution) and 0 < 1.3 * rdrag.low < rdrag.high:
                low, high = np.log([max(H0.low, 1.0) * rdrag.low, H0.high * rdrag.high])
                product = np.exp(low + unit[:, j] * (high - low))
                points[:, j] = product / np.maximum(points[:, i], 1.0)
                log_weight += rdrag.log_density(points[:, j]) + np.log(points[:, j] * (high - low))
        points, log_ratio = along_acoustic_ridge(self.curve, self.priors, unit, points)
        return points, log_weight + log_ratio

    def evaluate_batch(self, values: Values) -> Array:
        result = all_rejected(len(values["H0"]))
        physical = np.flatnonzero(self.curve.is_physical(values) & (values["H0"][:, 0] > 0))
        for batch in batches(len(physical), 500):
            part = rows_of(values, physical[batch])
            log_like = self.observables.log_likelihood_of(
                self.observables.histories(part, np.empty(0))
            )
            result[:, physical[batch]] = log_like, part["H0"][:, 0], np.zeros(len(log_like))
        return result
