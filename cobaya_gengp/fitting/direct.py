"""Direct fits: the marginalised or the optimised reconstruction, with no chain."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import load_data
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.fitting import large_data
from cobaya_gengp.fitting.correction import correct
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.inference import optimise
from cobaya_gengp.inference.marginalise import WORST_ERROR, Marginal, marginalise
from cobaya_gengp.models import build_model
from cobaya_gengp.models.base import Model, each
from cobaya_gengp.results.diagnostics import annotate, quantile_error
from cobaya_gengp.results.ensemble import Ensemble
from cobaya_gengp.results.reconstruction import Reconstruction
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.specification import DEFAULT_CELLS, Specification

_CHEAP_SITES = 100  # beyond this an evaluation takes milliseconds, and we aim lower
_MOST_EXACT_SITES = 1000  # an exact integration then takes minutes, and grows as the cube


def fit(
    data: Any = "cc32",
    kernel: str | Kernel = "matern",
    mean: str = "zero",
    priors: Mapping[str, Any] | None = None,
    *,
    curve: str = "H",
    optimize: bool = False,
    seed: int = 0,
    tolerance: float | None = None,
    cells: int = DEFAULT_CELLS,
) -> Reconstruction:
    """Fit a GP to `data`; the options are those of the likelihood `cobaya_gengp.GP`.

    Every hyperparameter is marginalised, unless `optimize` asks for the plug-in fit. `tolerance`
    is the integration error aimed at, in ln Z and in standard deviations of H0: by default 0.002;
    0.005 with a mean function; 0.01 for BAO, supernovae and large tables.
    Above 0.02 the fit raises AccuracyError.
    """
    if tolerance is not None and not 0 < tolerance <= WORST_ERROR:
        raise InputError(f"tolerance must lie in (0, {WORST_ERROR}], not {tolerance!r}")
    model = build_model(Specification(load_data(data), kernel, mean, priors, cells, curve))
    return optimized_fit(model, seed) if optimize else marginalized_fit(model, seed, tolerance)


def marginalized_fit(model: Model, seed: int = 0, tolerance: float | None = None) -> Reconstruction:
    with one_thread():
        ensemble, found = (_integrate_linear if model.is_linear else _integrate)(
            model, seed, tolerance
        )
    rng = np.random.default_rng(seed)
    H0 = found.rows[1] + found.rows[2] * rng.standard_normal(len(ensemble))
    result = from_samples(ensemble, H0, seed)
    if result.ensemble is ensemble:
        spread = np.sqrt(np.cov(H0, aweights=ensemble.weights)) if len(H0) > 1 else 0.0
        error = float(found.quantile_error * spread)
    else:
        if not model.is_approximate:  # thinning in the order of H0 adds it almost no noise
            in_order = ensemble.take(np.argsort(found.rows[1]))
            thinned = in_order.thinned(large_data.affordable_samples(ensemble.model))
            result = replace(result, ensemble=thinned)
        error = quantile_error(result.ensemble, False)
    result = replace(
        result.finding(converged=True, evaluations=found.evaluations, H0_monte_carlo_error=error),
        log_evidence=found.log_evidence + result.diagnostics.get("log_evidence_shift", 0.0),
        log_evidence_error=found.log_evidence_error,
        best=model.spec,
    )
    return _finished(result)


def from_samples(ensemble: Ensemble, H0: Array | None, seed: int) -> Reconstruction:
    """From samples of a model's own likelihood: corrected if that is approximate, else thinned."""
    model = ensemble.model
    if not model.is_approximate:
        result = _result(ensemble, H0, "marginalized", seed)
        return replace(result, ensemble=ensemble.thinned(large_data.affordable_samples(model)))
    correction = correct(ensemble, seed)
    result = _result(
        correction.ensemble, correction.ensemble.values["H0"][:, 0], "marginalized", seed
    )
    return result.finding(
        importance_efficiency=correction.efficiency,
        resolution_error=correction.resolution_error,
        log_evidence_shift=correction.log_evidence_shift,
        arbitrary_scale=model.is_anchored,
    ).noting(
        laplace=f"Laplace's approximation has an importance-sampling efficiency of "
        f"{correction.efficiency:.1%} here; the numbers are corrected to the exact posterior."
    )


def _result(ensemble: Ensemble, H0: Array | None, method: str, seed: int) -> Reconstruction:
    model = ensemble.model
    samples = Samples.of(model.priors, ensemble.values, ensemble.weights)
    if model.has_H0 and H0 is not None:
        samples = samples.with_H0(H0, ensemble.values.get("rdrag"))
    priors = model.priors.describe()
    return Reconstruction(ensemble, samples, method, model.datasets, priors=priors, seed=seed)


def optimized_fit(model: Model, seed: int = 0) -> Reconstruction:
    """The plug-in fit: the GP at the best hyperparameters, as if those were known."""
    with one_thread():
        point = best_point(model, seed)
    return plug_in(model, point, seed)


def best_point(model: Model, seed: int = 0) -> Array:
    """The free parameters, in their sampled form, at the highest of many local maxima."""
    rough = large_data.coarsest_safe_compression(model, fewest_nodes=96) or model
    count = 32 * _thoroughness(model) if len(rough.sites) < _CHEAP_SITES else 8
    starts = optimise.starting_points(rough.log_likelihood, model.priors, count, seed)
    point, _ = optimise.maximise(rough.log_likelihood, model.priors, progress("optimising", starts))
    # Beside a mean function every term is weak; without one, the first carries the trend.
    terms = model.kernel.terms if model.curve.has_process else []
    for term in (term for term in terms[0 if model.mean.expansion else 1 :] if term.arguments):
        names = term.amplitude, term.arguments[0]
        starts = optimise.rescan_term(rough.log_likelihood, model.priors, point, *names)
        point, _ = optimise.maximise(rough.log_likelihood, model.priors, [point, *starts])
    if rough is not model:
        values = next(each(model.priors.columns(point[None])))
        if abs(model.evaluate(values)[0] - rough.evaluate(values)[0]) > 1e-3:
            point, _ = optimise.climb(model.log_likelihood, model.priors, point)
    return point


def plug_in(model: Model, point: Array, seed: int = 0) -> Reconstruction:
    """The GP at one point of the free parameters, in their sampled form."""
    ensemble = Ensemble(model, model.priors.columns(point[None]), np.ones(1))
    log_like, H0, _ = model.evaluate_points(point[None])
    result = replace(_result(ensemble, H0, "optimized", seed), log_likelihood=float(log_like[0]))
    if model.is_approximate:
        efficiency = correct(ensemble, seed, curves=300).efficiency
        result = result.finding(importance_efficiency=efficiency, arbitrary_scale=model.is_anchored)
    if model.priors.free:
        held = ", ".join(prior.hyperparameter.name for prior in model.priors.free)
        result = result.noting(
            plug_in=f"Optimised: the errors leave out the uncertainty of {held}."
        )
    return _finished(result)


def _finished(result: Reconstruction) -> Reconstruction:
    if result.has_arbitrary_scale:  # they would depend on the made-up scale
        result = replace(result, log_evidence=None, log_evidence_error=None, log_likelihood=None)
    return annotate(result)


def _thoroughness(model: Model) -> int:
    """A period gives the likelihood many narrow maxima, which take a denser search."""
    return 4 if model.kernel.is_periodic else 1


def _integrate(model: Model, seed: int, tolerance: float | None) -> tuple[Ensemble, Marginal]:
    priors = model.priors
    is_cheap = not model.is_approximate and len(model.sites) < _CHEAP_SITES
    usual = 0.01 if not is_cheap else 0.005 if model.mean.expansion else 0.002
    with progress("marginalising", unit=" evaluations") as bar:

        def evaluate(unit: Array) -> Array:
            points = priors.from_unit(unit)
            parts = []
            for part in np.array_split(points, len(points) // 2048 + 1 if is_cheap else 16):
                if len(part):
                    parts.append(model.evaluate_points(part))
                    bar.update(len(part))
            rows = np.hstack(parts)
            rows[0] += priors.log_order(points)
            return rows

        found = marginalise(
            evaluate,
            len(priors.free),
            tolerance=tolerance or usual,
            budget=400_000 if is_cheap else 100_000,
            population=(1024 if is_cheap or len(priors.free) > 4 else 512) * _thoroughness(model),
            seed=seed,
        )
    return Ensemble(model, priors.columns(priors.from_unit(found.unit)), found.weights), found


def _integrate_linear(
    exact: Model, seed: int, tolerance: float | None
) -> tuple[Ensemble, Marginal]:
    """Integrates a compressed model, made finer until the exact one agrees with it."""
    model = large_data.coarsest_safe_compression(exact)
    while model:
        ensemble, found = _integrate(model, seed, tolerance)
        adequate = large_data.adequate_compression(exact, ensemble)
        if adequate and len(adequate.sites) <= len(model.sites):
            return ensemble, found
        model = adequate
    if len(exact.sites) > _MOST_EXACT_SITES:
        raise AccuracyError(
            f"{len(exact.sites) - 1} points are too many for a direct fit if the curve may be "
            "rough or periodic, or the data scatter beyond their errors: bin them to fewer than "
            f"{_MOST_EXACT_SITES}, exclude small l_f and nu with priors, or run cobaya_gengp.GP "
            "with mcmc"
        )
    return _integrate(exact, seed, tolerance)
