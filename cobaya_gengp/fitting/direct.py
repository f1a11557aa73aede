"""Direct fits: the marginalised or the optimised reconstruction, with no chain."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.cosmology.expansion import MODELS
from cobaya_gengp.datasets import load_data
from cobaya_gengp.errors import LOST_PRECISION, AccuracyError, InputError, unknown
from cobaya_gengp.execution import one_thread
from cobaya_gengp.fitting import large_data
from cobaya_gengp.fitting.best import best_point
from cobaya_gengp.fitting.correction import Correction, correct, resolution_error
from cobaya_gengp.fitting.integration import integrate
from cobaya_gengp.fitting.joint import JointFit, joint_fit
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.inference.marginalise import WORST_ERROR
from cobaya_gengp.inference.mixture import spatial_order
from cobaya_gengp.models import build_model
from cobaya_gengp.models.base import Model
from cobaya_gengp.results.diagnostics import annotate, quantile_error
from cobaya_gengp.results.ensemble import Ensemble
from cobaya_gengp.results.reconstruction import Reconstruction
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.specification import DEFAULT_CELLS, Specification

_STRATIFIED = 4000  # such samples give bands as well as the whole integration does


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
        if quick := joint_fit(model, seed, tolerance or 0.01):
            return _from_joint_fit(quick, seed)
        ensemble, found = integrate(model, seed, tolerance)
    rng = np.random.default_rng(seed)
    H0 = found.rows[1] + found.rows[2] * rng.standard_normal(len(ensemble))
    result = from_samples(ensemble, H0, seed)
    if model.is_approximate:
        error = quantile_error(result.ensemble, False)
    else:  # thinning along H0's mean and error, and then the rest, adds almost no noise
        in_order = ensemble.take(
            spatial_order(np.hstack([found.rows[1:].T, found.unit]), found.weights)
        )
        most = large_data.affordable_samples(
            ensemble.model, _STRATIFIED if model.is_linear else None
        )
        if len(ensemble) > most:  # else it keeps the order of the samples
            result = replace(result, ensemble=in_order.thinned(most))
        spread = np.sqrt(np.cov(H0, aweights=ensemble.weights)) if len(H0) > 1 else 0.0
        error = float(found.quantile_error * spread)
    shift = result.diagnostics.get("log_evidence_shift", 0.0)
    return _integrated(
        result,
        model,
        found.log_evidence + shift,
        found.log_evidence_error,
        evaluations=found.evaluations,
        H0_monte_carlo_error=error,
    )


def from_samples(ensemble: Ensemble, H0: Array | None, seed: int) -> Reconstruction:
    """From samples of a model's own likelihood: corrected if that is approximate, else thinned."""
    model = ensemble.model
    if not model.is_approximate:
        result = _result(ensemble, H0, "marginalized", seed)
        return replace(result, ensemble=ensemble.thinned(large_data.affordable_samples(model)))
    return _corrected(correct(ensemble, seed), seed)


def _from_joint_fit(found: JointFit, seed: int) -> Reconstruction:
    result = _corrected(found.correction, seed)
    error = (
        found.correction.quantile_error * np.ptp(result.H0) / 2 if result.model.has_H0 else np.nan
    )
    return _integrated(
        result,
        result.model,
        found.log_evidence,
        found.log_evidence_error,
        evaluations=found.evaluations,
        H0_monte_carlo_error=float(error),
    )


def _integrated(
    result: Reconstruction, model: Model, evidence: float, error: float, **found: Any
) -> Reconstruction:
    result = replace(result, log_evidence=evidence, log_evidence_error=error, best=model.spec)
    return _finished(result.finding(converged=True, **found))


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
