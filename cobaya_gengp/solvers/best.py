"""A model's best parameters: the maximum of the likelihood with the GP integrated out."""

from functools import singledispatch

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics import optimise
from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.parameters import Role
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers import large_data
from cobaya_gengp.solvers.fast.sampler import surrogate_of
from cobaya_gengp.solvers.fast.sifted import SiftedSurrogate
from cobaya_gengp.solvers.models.base import Model, each
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.parametric import ParametricModel

_POLISHED_STARTS = 3
_MOST_SITES_FOR_MANY_STARTS = 100


@singledispatch
def best_point(model: Model, seed: int = 0) -> Array:
    """The free parameters, in their sampled form, at the highest of many local maxima.

    That is type-II maximum likelihood (Rasmussen & Williams 2006, section 5.4.1).
    """
    priors = model.priors
    projected = large_data.coarsest_safe_compression(model, fewest_nodes=96) or model
    count = 32 * thoroughness(model) if len(projected.sites) < _MOST_SITES_FOR_MANY_STARTS else 8
    point = _search(projected.log_likelihood, priors, model, count, seed)
    if projected is not model:
        at_best = next(each(priors.columns(point[None])))
        if abs(model.evaluate(at_best)[0] - projected.evaluate(at_best)[0]) > 1e-3:
            point, _ = optimise.climb(model.log_likelihood, priors, point)
    return point


@best_point.register
def _from_surrogate(model: JointModel, seed: int = 0) -> Array:
    """The surrogate finds the hyperparameters, and Gauss-Newton the other parameters."""
    if surrogate := surrogate_of(model):
        unknowns = surrogate.unknowns
        if isinstance(surrogate, SiftedSurrogate):
            outer = surrogate.best(seed)
        else:
            outer = _search(surrogate.log_likelihood, surrogate.priors, model, 16, seed)
        values = surrogate.priors.columns(outer[None])
        fit, _ = model.gauss_newton(unknowns.prior(values), unknowns, start=surrogate.start(values))
        point = model.priors.sampled(unknowns.values(values, fit.mean))
        if not model.curve.is_direct:  # only its kernel is held at the best values
            return point
        point, height = optimise.climb(model.log_likelihood, model.priors, point, 40)
        if np.isfinite(height):
            return point
    return best_point.dispatch(Model)(model, seed)


@best_point.register
def _by_least_squares(model: ParametricModel, seed: int = 0) -> Array:
    """Start by least squares: the CMB's valley is too narrow for a method that sees only ln L."""
    from scipy.optimize import least_squares

    priors = model.priors
    starts = optimise.starting_points(model.log_likelihood, priors, 16, seed)
    starts = starts[np.argsort(-optimise.height(model.log_likelihood, priors, starts))]
    shaped = [i for i, prior in enumerate(priors.free) if prior.distribution]

    bounds = np.transpose([prior.bounds for prior in priors.free])
    scale = np.array([np.ptp(prior.typical) for prior in priors.free])

    # The residuals know nothing of the noise's parameters, and with no row each it would crawl.
    noise = [i for i, prior in enumerate(priors.free) if prior.parameter.role is Role.NOISE]

    def residuals(points: Array) -> Array:
        misfit = model.observables.residual(priors.columns(points), np.empty(0))
        scores = [priors.free[i].score(points[:, [i]]) for i in shaped]
        scores += [(points[:, [i]] - np.mean(priors.free[i].typical)) / scale[i] for i in noise]
        return np.nan_to_num(np.hstack([misfit, *scores]), nan=1e6)

    def slopes(point: Array) -> Array:
        inwards = np.where(bounds[1] - point < point - bounds[0], -1, 1)
        return jacobian(residuals, point, 1e-7 * inwards * scale)[1]

    if priors.free:
        polished = [
            least_squares(lambda x: residuals(x[None])[0], x, slopes, bounds, x_scale=scale).x
            for x in starts[:_POLISHED_STARTS]
        ]
        starts = np.vstack([*polished, starts[:1]])
    return optimise.maximise(model.log_likelihood, priors, starts, are_near=True)[0]


def thoroughness(model: Model) -> int:
    """A period gives the likelihood many narrow maxima, which take a denser search."""
    return 4 if model.kernel.is_periodic else 1


def _search(
    log_likelihood: optimise.LogLikelihood, priors: Priors, model: Model, count: int, seed: int
) -> Array:
    """Multi-start ascent, then a scan over each weak term of the kernel."""
    starts = optimise.starting_points(log_likelihood, priors, count, seed)
    point, _ = optimise.maximise(log_likelihood, priors, progress("optimising", starts))
    # Beside a mean function every term is weak; without one, the first carries the trend.
    for term in model.kernel.terms[int(model.mean.name == "zero") :]:
        if term.arguments:
            names = term.amplitude, term.arguments[0]
            starts = optimise.rescan_term(log_likelihood, priors, point, *names)
            point, _ = optimise.maximise(log_likelihood, priors, [point, *starts])
    return point
