"""Direct fits: the marginalised or the optimised reconstruction, with no chain."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.cosmology.expansion import MODELS
from cobaya_gengp.datasets import load_data
from cobaya_gengp.errors import LOST_PRECISION, AccuracyError, InputError, unknown
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.fitting import large_data
from cobaya_gengp.fitting.best import CHEAP_SITES, best_point, thoroughness
from cobaya_gengp.fitting.correction import Correction, correct, resolution_error
from cobaya_gengp.fitting.joint import JointFit, joint_fit
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.inference.marginalise import WORST_ERROR, Marginal, marginalise
from cobaya_gengp.inference.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.models import build_model
from cobaya_gengp.models.base import Model
from cobaya_gengp.models.joint import JointModel
from cobaya_gengp.results.diagnostics import annotate, quantile_error
from cobaya_gengp.results.ensemble import Ensemble
from cobaya_gengp.results.reconstruction import Reconstruction
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.specification import DEFAULT_CELLS, Specification

_MOST_EXACT_SITES = 1000  # an exact integration then takes minutes, and grows as the cube


def fit(
    data: Any = "cc32",
    kernel: str | Kernel = "matern",
    mean: str | None = None,
    priors: Mapping[str, Any] | None = None,
    *,
    curve: str = "H",
    theory: str | None = None,
    optimize: bool = False,
    seed: int = 0,
    tolerance: float | None = None,
    cells: int = DEFAULT_CELLS,
) -> Reconstruction:
    """Fit a GP to `data`, with the options of `cobaya_gengp.GP`; or else a parametric `theory`.

    Every parameter is marginalised, unless `optimize` asks for the plug-in fit. `tolerance` is the
    integration error aimed at, in ln Z and in standard deviations of H0: by default 0.002; 0.005
    with a parametric mean; 0.01 for other probes and for large tables.
    """
    if theory is not None and theory not in MODELS:
        raise unknown("theory", theory, MODELS)
    if theory and (kernel, mean, curve) != ("matern", None, "H"):
        raise InputError(f"the theory {theory} has no GP, so it takes no kernel, mean or curve")
    if tolerance is not None and not 0 < tolerance <= WORST_ERROR:
        raise InputError(f"tolerance must lie in (0, {WORST_ERROR}], not {tolerance!r}")
    model = build_model(
        Specification(load_data(data), kernel, mean, priors, cells, theory or curve)
    )
    return optimized_fit(model, seed) if optimize else marginalized_fit(model, seed, tolerance)


def marginalized_fit(model: Model, seed: int = 0, tolerance: float | None = None) -> Reconstruction:
    _require_some_precision(model)
    with one_thread():
        if isinstance(model, JointModel) and (quick := joint_fit(model, seed, tolerance or 0.01)):
            return _finished(_from_joint_fit(quick, seed))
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
    return _corrected(correct(ensemble, seed), seed)


def _from_joint_fit(found: JointFit, seed: int) -> Reconstruction:
    result, exact = _corrected(found.correction, seed), found.correction.ensemble
    error = (
        found.correction.quantile_error
        * np.ptp(weighted_quantiles(exact.values["H0"], exact.weights, ONE_SIGMA))
        / 2
    )
    result = result.finding(
        converged=True, evaluations=found.evaluations, H0_monte_carlo_error=error
    )
    evidence = {"log_evidence": found.log_evidence, "log_evidence_error": found.log_evidence_error}
    return replace(result, best=result.model.spec, **evidence)  # type: ignore[arg-type]


def _corrected(correction: Correction, seed: int) -> Reconstruction:
    result = _result(
        correction.ensemble, correction.ensemble.values["H0"][:, 0], "marginalized", seed
    )
    return result.finding(
        importance_efficiency=correction.efficiency,
        resolution_error=resolution_error(correction.ensemble),
        log_evidence_shift=correction.log_evidence_shift,
        effective_samples=correction.effective,
        arbitrary_scale=correction.ensemble.model.is_anchored,
    )


def _result(ensemble: Ensemble, H0: Array | None, method: str, seed: int) -> Reconstruction:
    model = ensemble.model
    samples = Samples.of(model.priors, ensemble.values, ensemble.weights)
    for name, latex in model.curve.derived.items():
        samples = samples.with_column(name, ensemble.values[name][:, 0], latex)
    if model.has_H0 and H0 is not None:
        samples = samples.with_H0(H0, ensemble.values.get("rdrag"))
    priors = model.priors.describe()
    return Reconstruction(ensemble, samples, method, model.datasets, priors=priors, seed=seed)


def optimized_fit(model: Model, seed: int = 0) -> Reconstruction:
    """The plug-in fit: the GP at the best hyperparameters, as if those were known."""
    _require_some_precision(model)
    with one_thread():
        point = best_point(model, seed)
    if model.curve.is_direct:
        return plug_in(model, point, seed)
    # Held as well, H0 and omegam would leave the curve hardly any freedom.
    held = {
        n: x
        for n, x in zip(model.priors.names, point.tolist(), strict=True)
        if model.priors.forms[n].name in model.kernel.names
    }
    found = marginalized_fit(
        build_model(model.spec.changed(priors=model.priors.describe() | held)), seed
    )
    samples = Samples.of(model.priors, found.ensemble.values, found.ensemble.weights)
    samples = replace(
        samples,
        columns=samples.columns | found.samples.columns,
        latex=samples.latex | found.samples.latex,
    )
    changes: dict[str, Any] = {"log_evidence": None, "log_evidence_error": None, "best": None}
    found = replace(
        found,
        samples=samples,
        method="optimized",
        log_likelihood=found.log_evidence,
        priors=model.priors.describe(),
        **changes,
    )
    return _with_plug_in_note(found, model.kernel.names if held else [])


def plug_in(model: Model, point: Array, seed: int = 0) -> Reconstruction:
    """The GP at one point of the free parameters, in their sampled form."""
    ensemble = Ensemble(model, model.completed(model.priors.columns(point[None])), np.ones(1))
    log_like, H0, _ = model.evaluate_points(point[None])
    result = replace(_result(ensemble, H0, "optimized", seed), log_likelihood=float(log_like[0]))
    if model.is_approximate:
        efficiency = correct(ensemble, seed, curves=300).efficiency
        result = result.finding(importance_efficiency=efficiency, arbitrary_scale=model.is_anchored)
    held = [prior.hyperparameter.name for prior in model.priors.free]
    return _finished(_with_plug_in_note(result, held))


def _with_plug_in_note(result: Reconstruction, held: list[str]) -> Reconstruction:
    note = f"Optimised: the errors leave out the uncertainty of {', '.join(held)}."
    if not result.model.curve.has_process:
        note = "This is the best fit: one curve, with no error."
    return result.noting(plug_in=note) if held else result


def _require_some_precision(model: Model) -> None:
    """Otherwise every point is rejected, and the message would not say why."""
    if model.curve.has_process:
        unit = np.random.default_rng(0).random((64, len(model.priors.free)))
        if model.rounding(model.priors.columns(model.priors.from_unit(unit))).min() > 1:
            raise AccuracyError(LOST_PRECISION)


def _finished(result: Reconstruction) -> Reconstruction:
    if result.has_arbitrary_scale:  # they would depend on the made-up scale
        result = replace(result, log_evidence=None, log_evidence_error=None, log_likelihood=None)
    return annotate(result)


def _integrate(model: Model, seed: int, tolerance: float | None) -> tuple[Ensemble, Marginal]:
    priors = model.priors
    is_cheap = not model.is_approximate and len(model.sites) < CHEAP_SITES
    usual = (
        0.01
        if not (is_cheap and all(p.is_direct for p in model.probes))
        else 0.005
        if model.mean.expansion
        else 0.002
    )
    with progress("marginalising", unit=" evaluations") as bar:

        def evaluate(unit: Array) -> Array:
            points, log_weight = model.from_unit(unit)
            parts = []
            for part in np.array_split(points, len(points) // 2048 + 1 if is_cheap else 16):
                if len(part):
                    parts.append(model.evaluate_points(part))
                    bar.update(len(part))
            rows = np.hstack(parts)
            rows[0] += log_weight
            return rows

        found = marginalise(
            evaluate,
            len(priors.free),
            tolerance=tolerance or usual,
            budget=400_000 if is_cheap else 100_000,
            population=(1024 if is_cheap or len(priors.free) > 4 else 512) * thoroughness(model),
            seed=seed,
        )
    return Ensemble(
        model, model.completed(priors.columns(model.from_unit(found.unit)[0])), found.weights
    ), found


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
