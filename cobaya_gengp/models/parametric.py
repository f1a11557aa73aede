"""A curve with no GP: there is nothing to integrate out."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.models.base import REJECTED, Evaluation, Model, batches, rows_of


class ParametricModel(Model):
    def evaluate(self, values: Values) -> Evaluation:
        return tuple(self._evaluate({k: np.full((1, 1), v) for k, v in values.items()})[:, 0])

    def evaluate_points(self, points: Array) -> Array:
        return self._evaluate(self.priors.columns(points))

    def _evaluate(self, values: Values) -> Array:
        result = np.tile(np.array(REJECTED)[:, None], len(values["H0"]))
        physical = np.flatnonzero(self.curve.is_physical(values) & (values["H0"][:, 0] > 0))
        for batch in batches(len(physical), 500):
            part = rows_of(values, physical[batch])
            log_like = self.observables.log_likelihood(part, np.empty(0))
            result[:, physical[batch]] = log_like, part["H0"][:, 0], np.zeros(len(log_like))
        return result
