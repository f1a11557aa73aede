"""A model that all mocks share: given its hyperparameters, it is one `LinearGaussian` problem.

Only the observed values differ between mocks, so one factorisation serves them all.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.sites import PointPairs
from cobaya_gengp.numerics.linalg import cholesky
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData, LinearGaussian
from cobaya_gengp.solvers.models.base import Model, batches, each
from cobaya_gengp.solvers.models.unknowns import Linearised, UnknownsPrior
from cobaya_gengp.studies.mocks import Truth

_MOST_ATTEMPTS = 100


@dataclass
class Mocks:
    """One mock to a row. `model_of` gives any of the first `whole` as a model that `fit` takes.

    Mocks from the prior have their own `curves`, at the redshifts asked for. If the shared model
    is approximate, one more row is the mock with no noise, whose model is `noiseless`.
    """

    measured: Array
    model_of: Callable[[int], Model]
    whole: int
    curves: Array | None = None
    noiseless: Model | None = None


class SharedModel:
    """The shared model of direct measurements. Its unknowns are the curve there and at z = 0.

    `priors` are those of the parameters that are sampled. No `truth` means the GP's own prior.
    """

    origin = -1  # among the unknowns
    has_maxima = True  # whether each mock's optimised fit is affordable

    def __init__(self, model: Any, truth: Truth | None) -> None:
        self.model, self.truth, self.priors = model, truth, model.priors
        self.noise = block_diag(*(data.cov for data in model.datasets))
        self.about = np.zeros(len(model.sites))  # the unknowns about which all is linear
        self._pairs = PointPairs(model.sites.points, model.sites.points)

    def mocks(self, count: int, z: Array, rng: np.random.Generator) -> Mocks:
        rows, curves = self.model.sites.points[:-1], None
        if self.truth:
            exact = self.truth.histories(rows).derivatives[0]
        else:
            exact, curves = np.split(self._from_prior(rows, z, count, rng), [len(rows)], axis=1)
        measured = exact + Gaussian(0 * rows, self.noise).deviations(count, rng)
        return Mocks(measured, lambda i: self.model.with_values(measured[i]), count, curves)

    def parameters(self, unknowns: Array) -> dict[str, Array]:
        """The cosmological parameters, as columns, for rows of unknowns."""
        return {}

    def notes(self) -> list[str]:
        note = "Optimised bands leave out the uncertainty of the mean function."
        return [note] if self.model.mean.expansion else []

    def prior(self, values: Values) -> UnknownsPrior:
        model, rows = self.model, np.arange(len(self.noise))
        covariance = model.kernel.matrix(self._pairs, values)
        covariance[:, rows, rows] += model.kernel.scatter(values)
        mean = model.mean.at_sites(values, model.sites) + np.zeros(covariance.shape[:2])
        return UnknownsPrior(mean, covariance, values, 0.0)

    def data(self, values: Values) -> LinearData:
        """The mocks take the place of its observed values."""
        size = len(self.noise)
        return LinearData(np.zeros(size), np.eye(size, size + 1), self.noise)

    def conditioned(
        self, points: Array, numbers_each: int = 0
    ) -> Iterator[tuple[slice, Linearised]]:
        """One factorisation for each point, in its sampled form."""
        for batch in batches(len(points), max(numbers_each, len(self.about) ** 2)):
            values = self.priors.columns(points[batch])
            yield batch, LinearGaussian(self.prior(values), self.data(values))

    def is_allowed(self, points: Array) -> Array:
        """Which points are in order and have a physical mean function."""
        is_sound = self.model.is_sound(self.priors.columns(points))
        return np.isfinite(self.priors.log_order(points)) & is_sound

    def _from_prior(self, rows: Array, z: Array, count: int, rng: np.random.Generator) -> Array:
        """Each curve has its own hyperparameters; at the data it includes any `white` scatter."""
        kernel, x = self.model.kernel, np.concatenate([rows, z])
        pairs, curves = PointPairs(x, x), np.empty((count, len(x)))
        drawn = each(self.priors.columns(self._prior_points(count, rng)))
        for curve, values in zip(curves, drawn, strict=True):
            curve[:] = self.model.mean.at(values, x)
            if kernel.has_curve or kernel.trend:
                curve += cholesky(kernel.matrix(pairs, values)) @ rng.standard_normal(len(x))
            curve[: len(rows)] += np.sqrt(kernel.scatter(values)) * rng.standard_normal(len(rows))
        return curves

    def _prior_points(self, count: int, rng: np.random.Generator) -> Array:
        kept = np.empty((0, len(self.priors.free)))
        for _ in range(_MOST_ATTEMPTS):
            points = self.priors.from_unit(rng.random((count, kept.shape[1])))
            kept = np.concatenate([kept, points[self.is_allowed(points)]])
            if len(kept) >= count:
                return kept[:count]
        raise InputError("nearly all of the prior is unphysical, so no mocks can be drawn from it")
