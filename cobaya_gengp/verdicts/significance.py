"""Whether the data prefer one model to another, the null: to LCDM, to no drift, or to any other.

Each test gives

    the Bayes factor    ln B = ln Z(model) - ln Z(null)
    a p-value           the chance, if the null is true, of so strong a preference for the model

The p-value comes by the simplest way that is valid (see `nesting`):

    a theory that leaves LCDM at first order      Wilks' theorem (1938, Ann. Math. Stat. 9, 60)
    a GP or a drift that leaves its null so       mocks of the linearised data (`null_mocks`)
    any other pair                                mocks of both priors' predictions (`any_two`)
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_ndtr, logsumexp, ndtri_exp

from cobaya_gengp.arrays import Values
from cobaya_gengp.errors import AccuracyError, InputError, unknown
from cobaya_gengp.execution import one_thread
from cobaya_gengp.numerics.linear_gaussian import Gaussian
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.fits import marginalized_fit
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.significance import LCDM, NO_DRIFT, POSTERIOR, Significance
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.solvers.models.base import Model, rows_of
from cobaya_gengp.solvers.models.unknowns import CURVE, PARAMETERS, Unknowns
from cobaya_gengp.verdicts import nesting
from cobaya_gengp.verdicts.any_two import Pair, pressed_edge, require_same_data
from cobaya_gengp.verdicts.linearised import linearised
from cobaya_gengp.verdicts.nesting import holds_lcdm
from cobaya_gengp.verdicts.null_fits import (
    FINE,
    Fitted,
    NullFits,
    drifts_of,
    fitted,
    other_model,
    with_normal_noise,
)
from cobaya_gengp.verdicts.null_mocks import Edge, PValue, p_value_under_null
from cobaya_gengp.verdicts.prior_predictions import half_width, prior_samples

__all__ = ["NullFits", "against", "against_lcdm", "against_no_drift", "holds_lcdm"]


def against(
    result: Posterior, other: Any, seed: int = 0, fits: NullFits | None = None
) -> Significance:
    """Test a result against another fit, or against the theory or the curve `other`."""
    fits = {} if fits is None else fits
    if isinstance(other, str) and other in result.tests:
        return result.tests[other]
    if other == LCDM and result.significance and not result.significance.reason:
        return result.significance
    model = _with_evidence(result, seed, "against")
    if isinstance(other, Posterior):
        null = _with_evidence(other, seed, "against")
        require_same_data(model, null)
    else:
        null = fitted(other_model(model.model, other), seed, fits)
        _require_evidence(null.fit, "against")
    if _is_its_lcdm(model.model, null.model) and not _why_no_lcdm(model.model):
        return _against_lcdm(model, null, seed)
    lcdm = None
    if nesting.reaches_lcdm(null.model):
        lcdm = fitted(other_model(null.model, LCDM), seed, fits)
    return _against_any(model, null, lcdm, seed)


def against_lcdm(
    result: Posterior, seed: int = 0, with_cpl: bool = True, fits: NullFits | None = None
) -> Significance:
    """Test a result against LCDM, with any drifts in both. CPL's fit is the dearest part."""
    if result.significance:
        return result.significance
    if not holds_lcdm(result.model):
        raise InputError(
            "against_lcdm needs a model that holds LCDM, such as curve w, cpl, or a theory with "
            'the key lcdm; for any other, use against("lcdm")'
        )
    model = _with_evidence(result, seed, "against_lcdm")
    lcdm = fitted(other_model(model.model, LCDM), seed, fits)
    test = _against_lcdm(model, lcdm, seed)
    if with_cpl:
        with suppress(AccuracyError):
            cpl = fitted(other_model(model.model, "cpl"), seed, fits)
            test = replace(test, cpl=cpl.baseline, cpl_test=_against_lcdm(cpl, lcdm, seed))
    return test


def against_no_drift(result: Posterior, seed: int = 0, data: str | None = None) -> Significance:
    """Test the drift of the data set named `data`, or by default all the drifts together."""
    names = [dataset.name for dataset in result.datasets if dataset.drift]
    if not names:
        raise InputError("against_no_drift needs a data set with a drift: step, power or gp")
    if data is not None and data not in names:
        raise unknown("data set with a drift", data, names)
    names = names if data is None else [data]
    if len(names) == 1 and names[0] in result.drift_significance:
        return result.drift_significance[names[0]]
    drifting = _with_evidence(result, seed, "against_no_drift")
    model = drifting.model
    steady = tuple(replace(d, drift=None) if d.name in names else d for d in model.datasets)
    null = fitted(with_data(model.spec, steady), seed, tolerance=FINE)
    of_drifts = [p for p in model.priors.all if p.parameter.name not in null.samples]
    added = [prior for prior in of_drifts if not prior.parameter.is_hyperparameter]
    dropped = [prior.parameter.name for prior in added if not prior.is_fixed]
    processes = [gp.name for gp in model.unknowns.processes if gp.name not in null.samples]
    reason = nesting.why_not_nested(added, bool(processes))
    if not reason and len(model.sites) and not nesting.has_linear_process(model, _one(drifting)):
        return replace(_against_any(drifting, null, None, seed), against=NO_DRIFT)
    (_, normal), not_normal = with_normal_noise(null, drifting)
    with one_thread():
        p_value = reason or not_normal or _p_value_of_drifts(normal, null, dropped, processes, seed)
    return replace(_significance(drifting, null, p_value), against=NO_DRIFT)


def _against_lcdm(model: Fitted, lcdm: Fitted, seed: int) -> Significance:
    """Test a model that declares LCDM as its null."""
    of_model, best = model.model, lcdm.baseline.columns()
    nesting.require_true_null(of_model, best)
    if reason := _why_no_lcdm(of_model):
        return _significance(model, lcdm, reason)
    free = sum(not prior.is_fixed for prior in nesting.added_priors(of_model))
    if nesting.obeys_wilks(of_model, best):
        return _significance(model, lcdm, _wilks(2 * (model.log_peak - lcdm.log_peak), free))
    if free or not nesting.has_linear_process(of_model, _one(model)):
        return _against_any(model, lcdm, None, seed)
    (normal, _), reason = with_normal_noise(model, lcdm)
    with one_thread():
        p_value = reason or _p_value_of_curve(normal.model, lcdm, seed)
    return _significance(model, lcdm, p_value)


def _against_any(model: Fitted, null: Fitted, lcdm: Fitted | None, seed: int) -> Significance:
    """Test on mocks of the null's posterior, and of `lcdm` if the null holds that."""
    normal, reason = with_normal_noise(model, null)
    with one_thread():
        pair = Pair(normal[0], normal[1], lcdm, seed)
        if reason := reason or pair.reason:
            return _significance(model, null, reason)
        test, observed = pair.test()
        p_values = dict(zip((POSTERIOR, LCDM), test.p_values(observed, seed), strict=False))
    largest = max(p_values.values(), key=lambda p_value: p_value.log_p)
    sigmas = {truth: _sigma(p_value) for truth, p_value in p_values.items()}
    return replace(_significance(model, null, largest), sigma_by_truth=sigmas)


def _why_no_lcdm(model: Model) -> str:
    """The reason why the model's priors do not make it an extension of LCDM; empty if they do."""
    return nesting.why_not_nested(nesting.added_priors(model), bool(len(model.sites)), True)


def _is_its_lcdm(model: Model, null: Model) -> bool:
    """Whether `null` is the LCDM that the model holds, with the same priors and the same drifts."""
    if null.spec.curve != LCDM or not holds_lcdm(model):
        return False
    own = build_model(other_model(model, LCDM))
    is_alike = own.spec.priors == null.spec.priors and drifts_of(own) == drifts_of(null)
    return is_alike and own.curve.has_radiation == null.curve.has_radiation


def _one(model: Fitted) -> Values:
    return rows_of(model.samples, slice(1))


def _require_evidence(result: Posterior, test: str) -> None:
    if result.method != "marginalized":
        raise InputError(f"{test} needs the marginalised fit, not the optimised one")
    if result.has_arbitrary_scale:
        raise InputError(
            f"{test} needs an evidence, and a GP on H has none without data that depend on the "
            "scale of H. Add such data, or use curve w"
        )


def _with_evidence(result: Posterior, seed: int, test: str) -> Fitted:
    """Return the model with all its data, and the result or, for a chain, a direct fit of it."""
    _require_evidence(result, test)
    has_evidence = result.log_evidence is not None and bool(result.model.datasets)
    has_evidence &= result.model.is_current  # else it is fitted again, as its null will be
    if isinstance(result.best, Specification):
        model = build_model(result.best)
        return Fitted(model, result if has_evidence else marginalized_fit(model, seed), seed)
    # A theory's chain has data in its model only if that is the whole run. It is fitted again,
    # because its best row is not the best fit.
    is_theory = bool(result.model.datasets) and not len(result.model.sites)
    if result.other_likelihoods or not (has_evidence or is_theory):
        raise InputError(
            f"{test} needs to fit the simpler model and mocks to the same data and priors, which "
            "it cannot rebuild from this run"
        )
    model = build_model(with_data(result.model.spec.changed(z_max=None), result.datasets))
    return Fitted(model, marginalized_fit(model, seed) if is_theory else result, seed)


def _significance(model: Fitted, null: Fitted, p_value: PValue | str) -> Significance:
    """Gather a test's numbers. A text for `p_value` is the reason why there is none."""
    assert model.fit.log_evidence is not None
    is_of_peaks = not (len(model.model.sites) or len(null.model.sites))
    is_of_peaks &= drifts_of(model.model) == drifts_of(null.model)
    test = Significance(
        model.fit.log_evidence - null.baseline.log_evidence,
        math.hypot(model.fit.log_evidence_error or 0.0, null.fit.log_evidence_error or 0.0),
        2 * (null.log_peak - model.log_peak) if is_of_peaks else model.chi2 - null.chi2,
        p_value=None,
        p_value_error=None,
        sigma=None,
        sigma_error=None,
        is_bound=False,
        mocks=0,
        null=null.baseline,
        against=null.model.spec.curve_name,
        null_label=null.model.label,
    )
    if isinstance(p_value, str):
        return replace(test, reason=p_value)
    p, sigma = math.exp(p_value.log_p), _sigma(p_value)
    slope = math.sqrt(math.pi / 2) * math.exp(p_value.log_p + sigma**2 / 2)  # -d sigma / d ln p
    return replace(
        test,
        p_value=p,
        p_value_error=p * p_value.log_p_error,
        sigma=sigma,
        sigma_error=slope * p_value.log_p_error,
        mocks=p_value.mocks,
    )


def _sigma(p_value: PValue) -> float:
    """The two-sided normal deviate."""
    return abs(float(ndtri_exp(p_value.log_p - math.log(2))))


def _wilks(gain: float, freedom: int) -> PValue:
    """The tail of chi2, in logarithms so as not to underflow (Abramowitz & Stegun, 26.4)."""
    half = max(gain, 1e-300) / 2
    powers = np.arange(freedom % 2 / 2, freedom / 2)
    terms = [power * math.log(half) - half - math.lgamma(power + 1) for power in powers]
    terms += [math.log(2) + float(log_ndtr(-math.sqrt(2 * half)))] * (freedom % 2)
    return PValue(min(float(logsumexp(terms)), 0.0))


def _p_value_of_curve(model: Model, lcdm: Fitted, seed: int) -> PValue:
    """Test the curve's GP on mocks, linearised about the best LCDM, where that GP is zero."""
    drawn = prior_samples(model, seed)
    values = rows_of(drawn, slice(1)) | lcdm.baseline.columns()
    unknowns = model.unknowns_about(values)
    data = unknowns.linearise(values, unknowns.packed(values, np.zeros((1, len(model.sites)))))
    tested = np.arange(unknowns.size)[unknowns.spans[CURVE]]
    null, edge = _null_priors(model, unknowns, drawn, lcdm), _pressed_edge(unknowns, lcdm)
    return p_value_under_null(data, null, tested, model.prior_covariance(drawn), seed, edge)


def _p_value_of_drifts(
    direct: Fitted, null: Fitted, parameters: Sequence[str], processes: Sequence[str], seed: int
) -> PValue:
    """Test these `parameters` and `processes` on mocks, linearised about the null's fit."""
    model, best = direct.model, null.best.ensemble.spot_checks()
    filler = rows_of(direct.fit.ensemble.values, np.zeros(len(best), dtype=int))
    values = filler | {name: 0 * filler[name] for name in (*parameters, *processes)}
    shares_sites = np.array_equal(model.sites.positions, best.model.sites.positions)
    curves = best.known if shares_sites else None  # else they are solved for
    about = Ensemble(model, values | best.values, best.weights, curves)
    unknowns, data, *_ = linearised(model, about)
    drawn, indices = prior_samples(model, seed), np.arange(unknowns.size)
    blocks = [block for block in unknowns.processes if block.name in processes]
    tested = np.concatenate(
        [
            indices[[unknowns.names.index(name) - len(unknowns.names) for name in parameters]],
            *(indices[unknowns.spans[block.name]] for block in blocks),
        ]
    )
    variances = np.diag([half_width(model.priors.by_name[n]) ** 2 for n in parameters])
    kernels = zip(*(block.prior(drawn).covariance for block in blocks), strict=True)
    added = np.array([block_diag(variances, *parts) for parts in kernels] or [variances])
    priors, edge = _null_priors(model, unknowns, drawn, null), _pressed_edge(unknowns, null)
    return p_value_under_null(data, priors, tested, added, seed, edge)


def _pressed_edge(unknowns: Unknowns, null: Fitted) -> Edge | None:
    """The edge of a flat prior that cuts most into the null's posterior, if the other is far."""
    edges, first = {}, unknowns.spans[PARAMETERS].start
    for column, prior in enumerate(unknowns.parameters.priors, first):
        if pressed := pressed_edge(prior, null.samples):
            distance, limit = pressed
            best, inwards = null.baseline.values[prior.name], 1 if limit == prior.low else -1
            edges[distance] = Edge(column, best, limit, inwards)
    return edges[min(edges)] if edges else None


def _null_priors(model: Model, unknowns: Unknowns, drawn: Values, null: Fitted) -> Gaussian:
    """The unknowns' priors at the null's hyperparameters; `drawn` fills in those that it lacks."""
    free = {prior.parameter.name for prior in model.priors.free} - set(unknowns.names)
    kept: dict[str, Any] = {name: null.samples[name] for name in free & null.samples.keys()}
    count = max(map(len, kept.values()), default=1)
    return unknowns.prior(rows_of(drawn, np.zeros(count, dtype=int)) | kept)
