"""A model's best parameters."""

import numpy as np
from scipy.special import ndtri

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.fitting import large_data
from cobaya_gengp.fitting.joint import coarse_model
from cobaya_gengp.inference import optimise
from cobaya_gengp.inference.priors import Priors
from cobaya_gengp.models.base import Model, each

CHEAP_SITES = 100  # beyond this an evaluation takes milliseconds, and we aim lower
_POLISHED_STARTS = 3


def best_point(model: Model, seed: int = 0) -> Array:
    """The free parameters, in their sampled form, at the highest of many local maxima."""
    priors = model.priors
    if not model.curve.has_process:
        return _least_squares(model, seed)
    if coarse := coarse_model(model):
        outer = _search(coarse.log_likelihood, coarse.priors, model, 16, seed)
        values = coarse.priors.columns(outer[None])
        prior = coarse.unknowns.extended(coarse.model.curve_prior(values))
        fit, _ = coarse.model.gauss_newton(prior, coarse.unknowns, start=coarse.start(values))
        point = priors.sampled(coarse.unknowns.values(values, fit.mean))
        if not model.curve.is_direct:  # only its kernel is held at the best values
            return point
        found, height = optimise.climb(model.log_likelihood, priors, point, 40)
        if np.isfinite(height):
            return found
    rough = large_data.coarsest_safe_compression(model, fewest_nodes=96) or model
    count = 32 * thoroughness(model) if len(rough.sites) < CHEAP_SITES else 8
    point = _search(rough.log_likelihood, priors, model, count, seed)
    if rough is not model:
        at_best = next(each(priors.columns(point[None])))
        if abs(model.evaluate(at_best)[0] - rough.evaluate(at_best)[0]) > 1e-3:
            point, _ = optimise.climb(model.log_likelihood, priors, point)
    return point


def thoroughness(model: Model) -> int:
    """A period gives the likelihood many narrow maxima, which take a denser search."""
    return 4 if model.kernel.is_periodic else 1


def _search(
    log_likelihood: optimise.LogLikelihood, priors: Priors, model: Model, count: int, seed: int
) -> Array:
    starts = optimise.starting_points(log_likelihood, priors, count, seed)
    point, _ = optimise.maximise(log_likelihood, priors, progress("optimising", starts))
    # Beside a mean function every term is weak; without one, the first carries the trend.
    for term in model.kernel.terms[int(model.mean.name == "zero") :]:
        if term.arguments:
            names = term.amplitude, term.arguments[0]
            starts = optimise.rescan_term(log_likelihood, priors, point, *names)
            point, _ = optimise.maximise(log_likelihood, priors, [point, *starts])
    return point


def _least_squares(model: Model, seed: int) -> Array:
    """With the CMB the valley is too narrow for a method that sees only ln L."""
    from scipy.optimize import least_squares

    priors = model.priors
    starts = optimise.starting_points(model.log_likelihood, priors, 16, seed)
    starts = starts[np.argsort(-optimise.height(model.log_likelihood, priors, starts))]
    shaped = [i for i, prior in enumerate(priors.free) if prior.distribution]

    def residuals(point: Array) -> Array:
        misfit = model.observables.residual(priors.columns(point[None]), np.empty(0))[0]
        scores = [ndtri(priors.free[i].cdf(point[i])) for i in shaped]
        return np.nan_to_num(np.append(misfit, scores), nan=1e6)

    if priors.free:
        bounds = priors.from_unit(np.outer([1e-9, 1 - 1e-9], np.ones(len(priors.free))))
        scale = [np.ptp(prior.typical) for prior in priors.free]
        polished = [
            least_squares(residuals, x, bounds=bounds, x_scale=scale).x
            for x in starts[:_POLISHED_STARTS]
        ]
        starts = np.vstack([*polished, starts[:1]])
    return optimise.maximise(model.log_likelihood, priors, starts, are_near=True)[0]
