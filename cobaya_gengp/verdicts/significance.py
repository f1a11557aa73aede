"""Whether the data need a model's added freedom: dark energy beyond LCDM, or a drift.

The null is the model without that freedom, as the model itself declares it. Each test gives

    the Bayes factor    ln B = ln Z(model) - ln Z(null)
    a p-value           the chance, if the null is true, of so strong a preference for the model

For a theory the p-value follows from Wilks' theorem (1938, Ann. Math. Stat. 9, 60): the gain in
chi2 of the best fit has a chi2 distribution, with one degree of freedom for each added parameter.
For a GP or a drift it is counted on mocks (see `null_mocks`). Either needs the null to lie strictly
inside the model.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import log_ndtr, logsumexp, ndtri_exp

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import AccuracyError, InputError, unknown
from cobaya_gengp.execution import one_thread
from cobaya_gengp.numerics.linear_gaussian import Gaussian
from cobaya_gengp.numerics.mixture import ONE_SIGMA
from cobaya_gengp.numerics.proposal import sobol_points
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Prior
from cobaya_gengp.results.fits import marginalized_fit, optimized_fit, optimized_of
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.significance import LCDM, NO_DRIFT, Baseline, Significance
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.solvers.models.base import Model, rows_of
from cobaya_gengp.solvers.models.unknowns import CURVE, PARAMETERS, Unknowns
from cobaya_gengp.verdicts.linearised import linearised
from cobaya_gengp.verdicts.normal_priors import normal_of, parameter_chi2
from cobaya_gengp.verdicts.null_mocks import Edge, PValue, p_value_under_null

_KERNEL_SAMPLES, _NULL_SAMPLES = 256, 32
_NOT_GAUSSIAN = "mocks need Gaussian noise, and {} has a likelihood of its own"
_NEAR_EDGE, _FAR_EDGE = 2.5, 5.0  # from the mean of a posterior, in its standard deviations


class _Fitted(NamedTuple):
    """What a test needs of another fit.

    `samples` are a few from its posterior, and `best` those among which its best fit lies.
    """

    baseline: Baseline
    log_evidence_error: float
    log_peak: float
    samples: Values
    best: Ensemble


# Fits of nulls, by their data and options. Whoever makes many tests at once may share one.
NullFits = dict[str, _Fitted]


def holds_lcdm(model: Model) -> bool:
    """Whether the model declares LCDM as its null."""
    return model.curve.null == LCDM


def against_lcdm(
    result: Posterior, seed: int = 0, with_cpl: bool = True, fits: NullFits | None = None
) -> Significance:
    """Test a result against LCDM, with any drifts in both. CPL's fit is the dearest part."""
    if result.significance:
        return result.significance
    if not holds_lcdm(result.model):
        raise InputError("against_lcdm needs a model that holds LCDM: curve w, f_de, wcdm or cpl")
    model, direct = _with_evidence(result, seed, "against_lcdm")
    lcdm, cpl = _fitted(_as_theory(model, LCDM), seed, fits=fits), None
    added = _null_values(p for p in model.priors.all if p.parameter.role is Role.DARK_ENERGY)
    _require_true_null(model, added, lcdm)
    if with_cpl:
        with suppress(AccuracyError):
            cpl = _fitted(_as_theory(model, "cpl"), seed, 0.02, fits).baseline
    if len(model.sites):
        reason = _why_no_mocks(model) or "the curve has parameters besides its GP" * bool(added)
        with one_thread():
            p_value = reason or _p_value_of_curve(model, lcdm, seed)
        return replace(_significance(direct, lcdm, p_value, LCDM, seed), cpl=cpl)
    gain = 2 * (_log_peak(_best(direct, seed)) - lcdm.log_peak)
    free = len(added.keys() & set(model.priors.physical))
    p_value = _why_not_nested(model, added) or _wilks(gain, free)
    return replace(_significance(direct, lcdm, p_value, LCDM, seed), delta_chi2=-gain, cpl=cpl)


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
    model, direct = _with_evidence(result, seed, "against_no_drift")
    steady = tuple(replace(d, drift=None) if d.name in names else d for d in model.datasets)
    null = _fitted(with_data(model.spec, steady), seed)
    of_drifts = [p for p in model.priors.all if p.parameter.name not in null.samples]
    added = _null_values(p for p in of_drifts if not p.parameter.is_hyperparameter)
    dropped = [name for name in model.priors.physical if name in added]
    processes = [gp.name for gp in model.unknowns.processes if gp.name not in null.samples]
    reason = _why_not_nested(model, added, bool(processes)) or _why_no_mocks(model)
    with one_thread():
        p_value = reason or _p_value_of_drifts(direct, null, dropped, processes, seed)
    return _significance(direct, null, p_value, NO_DRIFT, seed)


def _null_values(priors: Iterable[Prior]) -> dict[str, float]:
    """The value that each of these parameters declares for the null model."""
    values = {}
    for param in (prior.parameter for prior in priors):
        if param.null is None:
            raise InputError(
                f"{param.name} declares no value in the null model, so there is no test"
            )
        values[param.name] = param.null
    return values


def _require_true_null(model: Model, added: Mapping[str, float], lcdm: _Fitted) -> None:
    """Raise InputError unless the model, with its GP at zero and these values, expands as LCDM."""
    values, z = lcdm.baseline.columns(), np.array([0.2, 0.7, 2.0])
    nothing = np.zeros((1, len(model.sites)))
    evaluator = model.curve.evaluator(z, distances=False)
    at_null = values | {name: np.full((1, 1), value) for name, value in added.items()}
    found = evaluator.histories(at_null, Realisation(nothing[:, :1], nothing)).derivatives[0]
    if not np.allclose(found, THEORIES[LCDM].hubble(values, z), rtol=1e-4):
        raise InputError(f"{model.label} declares LCDM as its null, but is not LCDM there")


def _why_no_mocks(model: Model) -> str:
    """The reason why linear-Gaussian mocks cannot stand for the data; empty if they can."""
    return next((_NOT_GAUSSIAN.format(p.data.name) for p in model.probes if not p.is_gaussian), "")


def _with_evidence(result: Posterior, seed: int, test: str) -> tuple[Model, Posterior]:
    """Return the model with all its data, and the result or, for a chain, a direct fit of it."""
    if result.method != "marginalized":
        raise InputError(f"{test} needs the marginalised fit, not the optimised one")
    if result.has_arbitrary_scale:
        raise InputError(
            f"{test} needs an evidence, and a GP on H has none without data that depend on the "
            "scale of H. Add such data, or use curve w"
        )
    has_evidence = result.log_evidence is not None and bool(result.model.datasets)
    has_evidence &= result.model.is_current  # else it is fitted again, as its null will be
    if isinstance(result.best, Specification):
        model = build_model(result.best)
        return model, result if has_evidence else marginalized_fit(model, seed)
    # A theory's chain has data in its model only if that is the whole run. It is fitted again,
    # because its best row is not the best fit.
    is_theory = bool(result.model.datasets) and not len(result.model.sites)
    if result.other_likelihoods or not (has_evidence or is_theory):
        raise InputError(
            f"{test} needs to fit the simpler model and mocks to the same data and priors, which "
            "it cannot rebuild from this run"
        )
    model = build_model(with_data(result.model.spec.changed(z_max=None), result.datasets))
    return model, marginalized_fit(model, seed) if is_theory else result


def _significance(
    direct: Posterior, null: _Fitted, p_value: PValue | str, against: str, seed: int
) -> Significance:
    """Gather a test's numbers. A text for `p_value` is the reason why there is none."""
    assert direct.log_evidence is not None
    test = Significance(
        direct.log_evidence - null.baseline.log_evidence,
        math.hypot(direct.log_evidence_error or 0.0, null.log_evidence_error),
        _chi2(direct, seed) - null.baseline.chi2,
        p_value=None,
        p_value_error=None,
        sigma=None,
        sigma_error=None,
        is_bound=False,
        mocks=0,
        null=null.baseline,
        against=against,
    )
    if isinstance(p_value, str):
        return replace(test, reason=p_value)
    p, sigma = math.exp(p_value.log_p), abs(float(ndtri_exp(p_value.log_p - math.log(2))))
    slope = math.sqrt(math.pi / 2) * math.exp(p_value.log_p + sigma**2 / 2)  # -d sigma / d ln p
    return replace(
        test,
        p_value=p,
        p_value_error=p * p_value.log_p_error,
        sigma=sigma,
        sigma_error=slope * p_value.log_p_error,
        mocks=p_value.mocks,
    )


def _as_theory(model: Model, theory: str) -> Specification:
    """Specify a theory with the model's data, priors and radiation."""
    radiation = model.curve.has_radiation
    spec = Specification(model.datasets, curve=theory, priors=model.spec.priors)
    return with_data(spec.changed(radiation=radiation, z_max=model.spec.z_max), model.datasets)


def _fitted(
    spec: Specification, seed: int, tolerance: float = 0.01, fits: NullFits | None = None
) -> _Fitted:
    """Fit a null, unless `fits` has it already."""
    fits = {} if fits is None else fits
    data = [(data.checksum, data.name, data.drift, data.drift_z) for data in spec.datasets]
    key = json.dumps([data, spec.options(), seed, tolerance])
    if key not in fits:
        fit = marginalized_fit(build_model(spec), seed, tolerance)
        best = _best(fit, seed)
        assert fit.log_evidence is not None
        means = {
            name: np.average(column, 0, best.ensemble.weights).squeeze().tolist()
            for name, column in best.ensemble.values.items()
        }
        fits[key] = _Fitted(
            Baseline(means, _chi2(fit, seed), fit.log_evidence, fit.log_fit),
            fit.log_evidence_error or 0.0,
            _log_peak(best),
            fit.ensemble.spot_checks(_NULL_SAMPLES).values,
            best.ensemble.spot_checks(),
        )
    return fits[key]


def _best(fit: Posterior, seed: int) -> Posterior:
    """A theory's best fit. A GP stands for itself, by its posterior mean."""
    if fit.model.curve.has_process:
        return fit
    return optimized_of(fit) or optimized_fit(fit.model, seed)


def _chi2(fit: Posterior, seed: int) -> float:
    """The chi2 of data and normal priors. Beside a GP drift a theory gives its posterior mean's.

    Its best fit would choose the drift's hyperparameters, and with them almost any chi2.
    """
    quoted = fit if fit.model.unknowns.processes else _best(fit, seed)
    return quoted.chi2 + quoted.prior_chi2


def _log_peak(best: Posterior) -> float:
    """ln of likelihood times normal priors at a theory's best fit, with any GP drift integrated.

    With Gaussian noise and no such drift that is -chi2 / 2 and a constant.
    """
    is_plain = not (best.model.unknowns.processes or _why_no_mocks(best.model))
    if not is_plain and best.log_likelihood is not None:
        return best.log_likelihood - parameter_chi2(best.ensemble) / 2
    return -(best.chi2 + best.prior_chi2) / 2


def _why_not_nested(model: Model, in_null: Mapping[str, float], adds_process: bool = False) -> str:
    """The reason why the null, at these values, is not strictly inside; empty if it is."""
    priors = [model.priors.by_name[name] for name in in_null]
    for prior, value in zip(priors, in_null.values(), strict=True):
        centre, _ = normal_of(prior.describe()) or (value, None)
        if centre != value:
            return f"the normal prior of {prior.name} is not centred on {value:g}"
        if not (prior.low < value < prior.high or prior.low == value == prior.high):
            return f"{prior.name} = {value:g} is not strictly inside its prior"
    is_larger = adds_process or not all(prior.is_fixed for prior in priors)
    return "" if is_larger else "these priors add no free parameter"


def _wilks(gain: float, freedom: int) -> PValue:
    """The tail of chi2, in logarithms so as not to underflow (Abramowitz & Stegun, 26.4)."""
    half = max(gain, 1e-300) / 2
    powers = np.arange(freedom % 2 / 2, freedom / 2)
    terms = [power * math.log(half) - half - math.lgamma(power + 1) for power in powers]
    terms += [math.log(2) + float(log_ndtr(-math.sqrt(2 * half)))] * (freedom % 2)
    return PValue(min(float(logsumexp(terms)), 0.0))


def _p_value_of_curve(model: Model, lcdm: _Fitted, seed: int) -> PValue:
    """Test the curve's GP on mocks, linearised about the best LCDM, where that GP is zero."""
    drawn = _prior_samples(model, seed)
    values = rows_of(drawn, slice(1)) | lcdm.baseline.columns()
    unknowns = model.unknowns_about(values)
    data = unknowns.linearise(values, unknowns.packed(values, np.zeros((1, len(model.sites)))))
    tested = np.arange(unknowns.size)[unknowns.spans[CURVE]]
    null, edge = _null_priors(model, unknowns, drawn, lcdm), _pressed_edge(unknowns, lcdm)
    return p_value_under_null(data, null, tested, model.prior_covariance(drawn), seed, edge)


def _p_value_of_drifts(
    direct: Posterior, null: _Fitted, parameters: Sequence[str], processes: Sequence[str], seed: int
) -> PValue:
    """Test these `parameters` and `processes` on mocks, linearised about the null's fit."""
    model = direct.model
    filler = rows_of(direct.ensemble.values, np.zeros(len(null.best), dtype=int))
    values = filler | {name: 0 * filler[name] for name in (*parameters, *processes)}
    shares_sites = np.array_equal(model.sites.positions, null.best.model.sites.positions)
    curves = null.best.known if shares_sites else None  # else they are solved for
    about = Ensemble(model, values | null.best.values, null.best.weights, curves)
    unknowns, data, *_ = linearised(model, about)
    drawn, indices = _prior_samples(model, seed), np.arange(unknowns.size)
    blocks = [block for block in unknowns.processes if block.name in processes]
    tested = np.concatenate(
        [
            indices[[unknowns.names.index(name) - len(unknowns.names) for name in parameters]],
            *(indices[unknowns.spans[block.name]] for block in blocks),
        ]
    )
    variances = np.diag([_width(model.priors.by_name[n]) ** 2 for n in parameters])
    kernels = zip(*(block.prior(drawn).covariance for block in blocks), strict=True)
    added = np.array([block_diag(variances, *parts) for parts in kernels] or [variances])
    priors, edge = _null_priors(model, unknowns, drawn, null), _pressed_edge(unknowns, null)
    return p_value_under_null(data, priors, tested, added, seed, edge)


def _pressed_edge(unknowns: Unknowns, null: _Fitted) -> Edge | None:
    """The edge of a flat prior that cuts most into the null's posterior, if the other is far."""
    edges, first = {}, unknowns.spans[PARAMETERS].start
    for column, prior in enumerate(unknowns.parameters.priors, first):
        if prior.distribution or prior.name not in null.samples:
            continue
        samples, best = null.samples[prior.name], null.baseline.values[prior.name]
        below, above = np.abs(samples.mean() - [prior.low, prior.high]) / samples.std()
        if min(below, above) < _NEAR_EDGE and max(below, above) > _FAR_EDGE:
            limit, inwards = (prior.low, 1) if below < above else (prior.high, -1)
            edges[min(below, above)] = Edge(column, best, limit, inwards)
    return edges[min(edges)] if edges else None


def _width(prior: Prior) -> float:
    """Half the prior's 68% range, as the width of a normal. Any width gives a valid p-value."""
    return float(np.ptp(prior.from_unit(np.array(ONE_SIGMA))) / 2)


def _prior_samples(model: Model, seed: int) -> dict[str, Array]:
    """Draw the hyperparameters from their priors, with the other parameters at typical values."""
    priors = model.priors.fixing(model.priors.physical)
    unit = sobol_points(len(priors.free), _KERNEL_SAMPLES if priors.free else 1, seed)
    points = priors.from_unit(unit)
    return priors.columns(points[np.isfinite(priors.log_order(points))])


def _null_priors(model: Model, unknowns: Unknowns, drawn: Values, null: _Fitted) -> Gaussian:
    """The unknowns' priors at the null's hyperparameters; `drawn` fills in those that it lacks."""
    free = {prior.parameter.name for prior in model.priors.free} - set(unknowns.names)
    kept: dict[str, Any] = {name: null.samples[name] for name in free & null.samples.keys()}
    count = max(map(len, kept.values()), default=1)
    return unknowns.prior(rows_of(drawn, np.zeros(count, dtype=int)) | kept)
