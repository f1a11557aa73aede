"""A model whose data are nearly linear in a function u(g) of its GP, but not in g itself.

Laplace's approximation fails for it: quintessence is even in g, so its posterior has two peaks, or
one whose top is flat. The integral over g is therefore a Monte Carlo average, by a `Sieve`. Its
curves come from fixed normals, so that ln L is a smooth function of the parameters.
"""

import numpy as np
from scipy.special import logsumexp

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearGaussian
from cobaya_gengp.solvers.models.base import REJECTED, Evaluation, each
from cobaya_gengp.solvers.models.joint import CurvePosterior, JointModel
from cobaya_gengp.solvers.models.sieve import Sieve, fixed_normals, holding, weights_of
from cobaya_gengp.solvers.models.unknowns import Linearised, Unknowns, UnknownsPrior

CURVES = 4096  # in one average. ln L then scatters by about 0.2 beside BAO and the CMB
KNOWN_CURVE = "known_curve"  # the name of a wide column of values that holds u

_PILOT_CURVES, _LINEARISATIONS = 1024, 3
_NEAR_ENOUGH = 0.02  # a step in u


class TransformedModel(JointModel):
    """A joint model whose curve declares that it is `linear_in` another."""

    def evaluate(self, values: Values) -> Evaluation:
        found = self.curve_posterior(values)
        return REJECTED if found is None else (found.log_like, float(values["H0"]), 0.0)

    def evaluate_batch(self, values: Values) -> Array:
        return np.transpose([self.evaluate(point) for point in each(values)])

    def curve_posterior(self, values: Values) -> CurvePosterior | None:
        if (fit := linearised_at(self, values)) is None:
            return None
        sieve = Sieve.of_one(self.curve, fit)
        ((curves, log_likes),) = sieve.sifted(fixed_normals(CURVES, sieve.size))
        weights = weights_of(log_likes)
        curves, weights = curves[weights > 1e-8], weights[weights > 1e-8]
        mean = weights @ curves
        posterior = Gaussian(mean, (curves - mean).T * weights @ (curves - mean))
        log_like = logsumexp(log_likes) - np.log(CURVES) + self.observables.log_constant
        return CurvePosterior(float(log_like), posterior)

    def unknowns_about(self, values: Values) -> Unknowns:
        """The unknowns of a linear study, which hold u in place of the GP."""
        return TransformedUnknowns(self, values)


def linearised_at(model: JointModel, values: Values) -> Linearised | None:
    """The prior of g at one point, and the data as linear in u about its posterior mean there.

    None where nothing is predicted. The result's own mean and evidence have no meaning.
    """
    if not model.curve.is_physical(values):
        return None
    unknowns, found = model.linear_form.unknowns, None
    prior, about = unknowns.prior(values), np.zeros(unknowns.size)
    for remaining in reversed(range(_LINEARISATIONS)):
        data = unknowns.linearise(values, about)
        if not np.isfinite(data.observed).all():
            break
        found = LinearGaussian(prior, data)
        if not remaining:
            break
        sieve = Sieve.of_one(model.curve, found)
        (curve,) = sieve.averages(fixed_normals(_PILOT_CURVES, sieve.size))[1]
        before, about = about, LinearGaussian(holding(prior, curve), data).mean
        if np.abs(about - before).max() < _NEAR_ENOUGH:
            break
    return found


class TransformedUnknowns(Unknowns):
    """u, the data's GPs and the physical parameters, for a study that needs a Gaussian prior.

    That of u has its true mean and covariance, and so knows nothing of its bounds. A study in which
    those matter takes u as a hyperparameter, under the name KNOWN_CURVE.
    """

    def __init__(self, model: JointModel, about: Values) -> None:
        priors = model.priors
        super().__init__(model.linear_form.observables, priors, priors.physical, about)
        self._curve = model.curve

    def prior(self, outer: Values) -> UnknownsPrior:
        prior, own = super().prior(outer), slice(self.curve.size)
        if KNOWN_CURVE in outer:
            return holding(prior, outer[KNOWN_CURVE])
        mean, covariance = self._curve.transformed_moments(outer, prior.covariance[..., own, own])
        prior = holding(prior, mean)
        prior.covariance[..., own, own] = covariance
        return prior

    def packed(self, values: Values, at_sites: Array) -> Array:
        return super().packed(values, self._curve.transformed(values, at_sites))
