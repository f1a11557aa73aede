"""A model's own likelihood, integrated over all its free parameters."""

import math
from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.marginalise import Marginal, marginalise
from cobaya_gengp.numerics.mixture import spatial_order
from cobaya_gengp.solvers import large_data
from cobaya_gengp.solvers.best import thoroughness
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.profile import Profile, needs_profile
from cobaya_gengp.solvers.solution import Solution

_MOST_EXACT_SITES = 1000  # an exact integration then takes minutes, and grows as the cube


def integrated_solution(model: Model, seed: int, tolerance: float) -> Solution:
    """Integrate by adaptive importance sampling, and draw an H0 for each sample."""
    ensemble, marginal = integrate(model, seed, tolerance)
    normals, thinned = np.random.default_rng(seed).standard_normal(len(ensemble)), None
    if len(ensemble) > (most := ensemble.model.affordable_samples(stratified=True)):
        # Thinning along H0's mean and error, and then the rest, adds almost no noise.
        order = spatial_order(np.hstack([marginal.rows[1:].T, marginal.unit]), marginal.weights)
        thinned = ensemble.take(order).thinned(most)
    errors = marginal.log_evidence_error, marginal.quantile_error
    H0 = marginal.rows[1] + marginal.rows[2] * normals
    return Solution(ensemble, marginal.log_evidence, *errors, marginal.evaluations, H0, thinned)


def integrate(exact: Model, seed: int, tolerance: float | None) -> tuple[Ensemble, Marginal]:
    """A large table is compressed, ever more finely until the exact model agrees."""
    model = large_data.coarsest_safe_compression(exact)
    while model:
        ensemble, marginal = _integrate(model, seed, tolerance)
        adequate = large_data.adequate_compression(
            exact, ensemble, len(exact.sites) > _MOST_EXACT_SITES
        )
        if adequate and len(adequate.model.sites) <= len(model.sites):
            evidence = marginal.log_evidence + adequate.log_likelihood_shift
            error = math.hypot(marginal.log_evidence_error, adequate.shift_error)
            return ensemble, replace(marginal, log_evidence=evidence, log_evidence_error=error)
        model = adequate.model if adequate else None
    if exact.is_linear and len(exact.sites) > _MOST_EXACT_SITES:
        raise AccuracyError(
            f"{len(exact.sites) - 1} points are too many for a direct fit if the curve may be very "
            "rough or periodic, or the data scatter beyond their errors: bin them to fewer than "
            f"{_MOST_EXACT_SITES}, exclude small l_f and nu with priors, or run cobaya_gengp.GP "
            "with mcmc"
        )
    return _integrate(exact, seed, tolerance)


def _integrate(model: Model, seed: int, tolerance: float | None) -> tuple[Ensemble, Marginal]:
    priors = model.priors
    is_cheap, is_intricate = model.is_cheap, needs_profile(model)
    from_unit = (Profile(model) if is_intricate else model).from_unit
    population = 1024 if is_cheap or len(priors.free) > 4 else 512
    with progress("marginalising", unit=" evaluations") as bar:

        def evaluate(unit: Array) -> Array:
            points, log_weight = from_unit(unit)
            parts = []
            for part in np.array_split(points, len(points) // 2048 + 1 if is_cheap else 16):
                if len(part):
                    parts.append(model.evaluate_points(part))
                    bar.update(len(part))
            rows = np.hstack(parts)
            rows[0] += log_weight
            return rows

        marginal = marginalise(
            evaluate,
            len(priors.free),
            tolerance=tolerance or model.tolerance,
            budget=400_000 if is_cheap else 100_000,
            population=population * (4 if is_intricate else thoroughness(model)),
            seed=seed,
        )
    values = model.curve.completed(priors.columns(from_unit(marginal.unit)[0]))
    return Ensemble(model, values, marginal.weights), marginal
