"""The linear-Gaussian posterior of some unknowns: for one prior, or for a batch of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.linalg import cholesky, solve_lower
from cobaya_gengp.models.observables import Misfit


@dataclass(frozen=True)
class CurvePrior:
    """The Gaussian prior of the unknowns, at the hyperparameter `values`."""

    values: Values
    mean: Array
    covariance: Array
    unresolved: Any


@dataclass(frozen=True)
class Linearised:
    """The data as `observed = jacobian @ unknowns + unit noise`, and the posterior that follows."""

    prior: CurvePrior
    jacobian: Array
    observed: Array
    cross: Array  # jacobian @ prior.covariance
    factor: Array  # of the covariance of `observed`
    white: Array

    @cached_property
    def gain(self) -> Array:
        return solve_lower(self.factor, self.cross)

    @cached_property
    def mean(self) -> Array:
        weights = solve_lower(self.factor, self.white, transposed=True)
        return self.prior.mean + np.vecmat(weights, self.cross)

    @property
    def covariance(self) -> Array:
        return self.prior.covariance - self.gain.mT @ self.gain

    @property
    def log_evidence(self) -> Any:
        """ln of the prior's average of exp(`log_likelihood`)."""
        pivots = np.diagonal(self.factor, axis1=-2, axis2=-1)
        return -0.5 * np.vecdot(self.white, self.white) - np.log(pivots).sum(axis=-1)

    def log_likelihood(self, unknowns: Array) -> Any:
        """Of one vector; or, for a batch, of (batch, draws, unknowns)."""
        observed = self.observed if unknowns.ndim == 1 else self.observed[:, None]
        residual = observed - unknowns @ self.jacobian.mT
        return -0.5 * np.vecdot(residual, residual)

    def tempered(self, beta: float) -> "Linearised":
        """With the likelihood raised to `beta`."""
        misfit = Misfit(self.observed * beta**0.5, self.jacobian * beta**0.5)
        return self if beta == 1 else linearise(self.prior, misfit, np.zeros(self.cross.shape[-1]))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """For a batch: (batch, count, unknowns), as draws from the prior that the data pull in."""
        batch, data, size = self.cross.shape
        free = rng.standard_normal((batch, count, size)) @ cholesky(self.prior.covariance).mT
        mock = free @ self.jacobian.mT + rng.standard_normal((batch, count, data))
        pull = solve_lower(self.factor, solve_lower(self.factor, mock.mT), transposed=True)
        return self.mean[:, None] + free - pull.mT @ self.cross


def linearise(prior: CurvePrior, misfit: Misfit, about: Array) -> Linearised:
    observed = misfit.residual + np.matvec(misfit.jacobian, about)
    cross = misfit.jacobian @ prior.covariance
    covariance = cross @ misfit.jacobian.mT
    np.einsum("...ii->...i", covariance)[...] += 1
    factor = cholesky(covariance)
    white = solve_lower(factor, observed - np.matvec(misfit.jacobian, prior.mean))
    return Linearised(prior, misfit.jacobian, observed, cross, factor, white)
