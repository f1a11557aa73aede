"""A model that all mocks share: given its hyperparameters, data are linear in Gaussian unknowns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.linalg import cholesky, invert_lower
from cobaya_gengp.gp.sites import PointPairs
from cobaya_gengp.models.base import Model, batches, each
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


class Given(NamedTuple):
    """For a batch of `values`: the unknowns' prior; the data's mean, and what whitens them."""

    values: Values
    mean: Array
    covariance: Array
    predicted: Array
    whitener: Array


class SharedModel:
    """For measurements of the curve itself. The unknowns are the curve there, and at its origin.

    `priors` are those of the parameters that are sampled. No `truth` means the GP's own prior.
    """

    origin = -1  # among the unknowns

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
        measured = exact + rng.standard_normal((count, len(rows))) @ cholesky(self.noise).T
        return Mocks(measured, lambda i: self.model.with_values(measured[i]), count, curves)

    def parameters(self, unknowns: Array) -> dict[str, Array]:
        """The cosmological parameters, as columns, for rows of unknowns."""
        return {}

    def prior(self, values: Values) -> tuple[Array, Array]:
        """The mean and the covariance of the unknowns."""
        model, rows = self.model, np.arange(len(self.noise))
        covariance = model.kernel.matrix(self._pairs, values)
        covariance[:, rows, rows] += model.kernel.scatter(values)
        return model.mean.at_sites(values, model.sites), covariance

    def observe(self, values: Values, unknowns: Array) -> Array:
        """From (batch, any, unknowns) to (batch, any, data)."""
        return unknowns[..., :-1]

    def conditioned(self, points: Array, numbers_each: int = 0) -> Iterator[tuple[slice, Given]]:
        """One factorisation for each point, in its sampled form."""
        for batch in batches(len(points), max(numbers_each, len(self.about) ** 2)):
            values = self.priors.columns(points[batch])
            mean, covariance = self.prior(values)
            mean = mean + np.zeros(covariance.shape[:2])
            total = self.observe(values, self.observe(values, covariance).mT) + self.noise
            predicted = self.observe(values, mean[:, None])[:, 0]
            yield batch, Given(values, mean, covariance, predicted, invert_lower(cholesky(total)))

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
