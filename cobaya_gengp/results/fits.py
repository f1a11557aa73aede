"""Direct fits: the marginalised or the optimised posterior of a model, with no chain."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import LOST_PRECISION, AccuracyError, InputError
from cobaya_gengp.execution import one_thread
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.physics.curves.limits import require_late_data, require_shape, require_valid
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.diagnostics import annotate
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.solvers.best import best_point
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.fast.correction import Correction, correct, resolution_error
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.routes import solve
from cobaya_gengp.solvers.tuning import is_exact, tuned


def marginalized_fit(
    model: Model, seed: int = 0, tolerance: float | None = None, sampler: str = "auto"
) -> Posterior:
    """Fit with every parameter integrated out; `tolerance` is by default the model's."""
    _require_a_chance(model)
    found = solve(model, seed, tolerance or model.tolerance, sampler)
    ensemble = found.ensemble
    H0 = ensemble.values["H0"][:, 0] if found.H0 is None else found.H0
    result = _result(ensemble, H0, "marginalized", seed)
    width = np.ptp(weighted_quantiles(H0, ensemble.weights, ONE_SIGMA)) / 2
    if isinstance(model, JointModel):
        result = result.with_diagnostics(arbitrary_scale=model.is_anchored)
    result = replace(
        result,
        ensemble=found.thinned or ensemble,
        log_evidence=found.log_evidence,
        log_evidence_error=found.log_evidence_error,
        best=model.spec,
    ).with_diagnostics(
        **found.diagnostics,
        evaluations=found.evaluations,
        H0_monte_carlo_error=np.nan if model.is_anchored else float(found.quantile_error * width),
        converged=True,
    )
    return _finished(result)


def from_samples(
    ensemble: Ensemble,
    H0: Array | None,
    seed: int,
    corrected: Callable[[Ensemble, int], Correction | None] = correct,
) -> Posterior | None:
    """Make a result of a chain's samples; None if their likelihood was too approximate."""
    if not isinstance(ensemble.model, JointModel):
        result = _result(ensemble, H0, "marginalized", seed)
        return replace(result, ensemble=ensemble.thinned(ensemble.model.affordable_samples()))
    # A chain's likelihood followed its scatter, and the draws of `correct` would not.
    if not (is_exact(ensemble.model) and (correction := corrected(ensemble, seed))):
        return None
    exact = correction.ensemble
    return _result(exact, exact.values["H0"][:, 0], "marginalized", seed).with_diagnostics(
        **correction.diagnostics,
        resolution_error=resolution_error(exact),
        arbitrary_scale=exact.model.is_anchored,
    )


def _result(ensemble: Ensemble, H0: Array | None, method: str, seed: int) -> Posterior:
    model = ensemble.model
    samples = Samples.of(model.priors, ensemble.values, ensemble.weights)
    for name, latex in model.curve.derived.items():
        samples = samples.with_column(name, ensemble.values[name][:, 0], latex)
    if model.has_H0 and H0 is not None:
        samples = samples.with_H0(H0, ensemble.values.get("rdrag"))
    priors = model.priors.describe()
    return Posterior(ensemble, samples, method, model.datasets, priors=priors, seed=seed)


def optimized_of(result: Posterior) -> Posterior | None:
    """The plug-in fit of the same model; None if it has likelihoods that we cannot evaluate."""
    if not isinstance(result.best, Specification):
        return result if result.method == "optimized" else result.best
    if not result.plug_in:
        best = optimized_fit(
            build_model(result.best), result.seed if type(result.seed) is int else 0
        )
        result.plug_in.append(best)
    if result.plug_in[0].scale != result.scale:  # one sample cannot tell if the scale is measured
        result.plug_in[0] = replace(result.plug_in[0], scale=result.scale)
    return result.plug_in[0]


def optimized_fit(model: Model, seed: int = 0) -> Posterior:
    """The plug-in fit: the GP at the best hyperparameters, as if those were known."""
    _require_a_chance(model)
    with one_thread():
        point = best_point(tuned(model), seed)
    # Laplace's approximation, which a plug-in GP is, knows only the Gaussian guide.
    can_plug_in = is_exact(model) or not model.unknowns.size
    if model.curve.is_direct and can_plug_in and (result := plug_in(model, point, seed)):
        return result
    # Only the kernel is held: H0 and omegam too would leave a curve of w hardly any freedom.
    priors = model.priors
    best = dict(zip(priors.names, point.tolist(), strict=True))
    held = {name: x for name, x in best.items() if priors.forms[name].name in model.kernel.names}
    rest = marginalized_fit(build_model(model.spec.changed(priors=priors.describe() | held)), seed)
    samples = Samples.of(priors, rest.ensemble.values, rest.ensemble.weights)
    columns, latex = samples.columns | rest.samples.columns, samples.latex | rest.samples.latex
    result = replace(
        rest,
        samples=replace(samples, columns=columns, latex=latex),
        method="optimized",
        priors=priors.describe(),
        log_likelihood=rest.log_evidence,
        log_evidence=None,
        log_evidence_error=None,
        best=None,
    )
    return _with_plug_in_note(result, model.kernel.names if held else [])


def plug_in(model: Model, point: Array, seed: int = 0) -> Posterior | None:
    """The GP at one point of the free parameters; None if it is far from Gaussian there."""
    ensemble = Ensemble(model, model.plugged_in(model.priors.columns(point[None])), np.ones(1))
    log_like, H0, _ = model.evaluate_points(point[None])
    result = replace(_result(ensemble, H0, "optimized", seed), log_likelihood=float(log_like[0]))
    if isinstance(model, JointModel):
        if not (correction := correct(ensemble, seed, curves=300)):
            return None
        result = result.with_diagnostics(
            importance_efficiency=correction.efficiency, arbitrary_scale=model.is_anchored
        )
    held = [prior.parameter.name for prior in model.priors.free]
    return _finished(_with_plug_in_note(result, held))


def _with_plug_in_note(result: Posterior, held: list[str]) -> Posterior:
    note = f"Optimised: the errors leave out the uncertainty of {', '.join(held)}."
    if not result.model.curve.has_process:
        note = "This is the best fit: one curve, with no error."
    return result.with_notes(plug_in=note) if held else result


def _require_a_chance(model: Model) -> None:
    """Refuse at once what would fail slowly, with a message that would not say why."""
    for probe in (probe for probe in model.probes if not probe.is_computable):
        raise InputError(
            f"{probe.data.name} was read from a file, which holds no functions; "
            "to fit it again, give the Measurement itself"
        )
    require_late_data(model.curve)
    require_shape(model.curve)
    unit = np.random.default_rng(0).random((64, len(model.priors.free)))
    if model.rounding(model.priors.columns(model.priors.from_unit(unit))).min() > 1:
        raise AccuracyError(LOST_PRECISION)


def _finished(result: Posterior) -> Posterior:
    require_valid(result.model.curve, result.ensemble.values, result.ensemble.weights)
    if result.has_arbitrary_scale:  # they would depend on the made-up scale
        result = replace(result, log_evidence=None, log_evidence_error=None, log_likelihood=None)
    return annotate(result)
