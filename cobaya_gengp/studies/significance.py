"""Whether dark energy departs from a cosmological constant: the Bayes factor, calibrated on mocks.

Linearised about the best LCDM, with its parameters projected out, LCDM data are unit normals, and
ln B is an average over the kernel's prior of one quadratic form each. The real data are put through
the same formula as the mocks, so that its small error does not bias the p-value.
"""

import json
import math
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.special import chdtrc, ndtri

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import one_thread
from cobaya_gengp.fitting.direct import marginalized_fit
from cobaya_gengp.inference.proposal import sobol_points
from cobaya_gengp.models import build_model, with_data
from cobaya_gengp.models.base import Model, each
from cobaya_gengp.results.reconstruction import Reconstruction
from cobaya_gengp.results.significance import Baseline, Significance
from cobaya_gengp.specification import Specification

__all__ = ["Baseline", "Significance", "against_lcdm"]

_KERNEL_SAMPLES = 256
_MOCKS_AT_ONCE, _MOST_MOCKS = 10_000, 300_000
_ENOUGH_EXCEED = 100  # mocks; sigma is then good to about 0.03
_MOST_MODES, _NEGLIGIBLE_MODES = 24, 0.02  # the latter in ln B
_KEPT_BASELINES = 16

_baselines: dict[str, tuple[Baseline, float]] = {}


def against_lcdm(result: Reconstruction, seed: int = 0) -> Significance:
    spec = _specification(result)
    model = build_model(spec)
    direct = result if result.log_evidence is not None else marginalized_fit(model, seed)
    assert direct.log_evidence is not None and direct.log_evidence_error is not None
    lcdm, lcdm_error = _baseline(model, "lcdm", seed)
    cpl = None
    with suppress(AccuracyError):
        cpl, _ = _baseline(model, "cpl", seed)
    if model.curve.has_process:
        chi2 = result.chi2
        with one_thread():
            p, p_error, is_bound, mocks = _from_mocks(model, lcdm.values, seed)
    else:  # the limit of those mocks, for a model that adds parameters to LCDM
        chi2 = _baseline(model, spec.curve, seed)[0].chi2
        added = len(set(model.priors.names) - set(lcdm.values))
        p, p_error, is_bound, mocks = float(chdtrc(added, max(lcdm.chi2 - chi2, 0))), 0.0, False, 0
    sigma = abs(float(ndtri(p / 2)))
    return Significance(
        direct.log_evidence - lcdm.log_evidence,
        math.hypot(direct.log_evidence_error, lcdm_error),
        chi2 - lcdm.chi2,
        p,
        p_error,
        sigma,
        p_error and p_error * math.sqrt(math.pi / 2) * math.exp(sigma**2 / 2),
        is_bound,
        mocks,
        lcdm,
        cpl,
    )


def _specification(result: Reconstruction) -> Specification:
    model = result.model
    if model.spec.curve not in ("w", "wcdm", "cpl"):
        raise InputError("against_lcdm needs a model that holds LCDM: curve w, wcdm or cpl")
    if result.method != "marginalized":
        raise InputError("against_lcdm needs the marginalised fit, not the optimised one")
    if isinstance(result.best, Specification):
        return result.best
    if result.other_likelihoods or result.log_evidence is None or not model.datasets:
        raise InputError(
            "against_lcdm needs to fit LCDM and mocks to the same data and priors, which it "
            "cannot rebuild from this run"
        )
    return with_data(model.spec.changed(z_max=None), result.datasets)


def _baseline(model: Model, theory: str, seed: int) -> tuple[Baseline, float]:
    """With the model's own data, priors and radiation; and the error of its evidence."""
    spec = model.spec.changed(
        curve=theory, radiation=model.spec.radiation or model.curve.has_process
    )
    spec = with_data(spec, model.datasets)
    key = json.dumps(
        [[data.checksum for data in spec.datasets], theory, spec.priors, spec.radiation, seed]
    )
    if key not in _baselines:
        found = marginalized_fit(build_model(spec), seed, 0.01 if theory == "lcdm" else 0.02)
        best = found.optimized
        assert best and found.log_evidence is not None and found.log_fit is not None
        baseline = Baseline(
            next(each(best.ensemble.values)), best.chi2, found.log_evidence, found.log_fit
        )
        if len(_baselines) >= _KEPT_BASELINES:
            del _baselines[next(iter(_baselines))]
        _baselines[key] = baseline, found.log_evidence_error or 0.0
    return _baselines[key]


def _from_mocks(model: Model, best: dict[str, float], seed: int) -> tuple[float, float, bool, int]:
    """The p-value, its error, whether it is a bound, and the number of mocks."""
    residual, jacobian = _projected(model, best)
    modes, log_bayes_factor = _statistic(model, jacobian, seed)
    observed, rng = log_bayes_factor(residual[None] @ modes)[0], np.random.default_rng(seed)
    exceed = mocks = 0
    while exceed < _ENOUGH_EXCEED and mocks < _MOST_MOCKS:
        normals = rng.standard_normal((_MOCKS_AT_ONCE, modes.shape[1]))
        exceed += int(np.count_nonzero(log_bayes_factor(normals) >= observed))
        mocks += _MOCKS_AT_ONCE
    if not exceed:
        return -math.log(0.05) / mocks, 0.0, True, mocks
    p = exceed / mocks
    return p, math.sqrt(p * (1 - p) / mocks), False, mocks


def _projected(model: Model, best: dict[str, float]) -> tuple[Array, Array]:
    """The residual and its derivative by the GP, less all that LCDM's parameters could absorb."""
    observables, flat = model.observables, np.zeros(len(model.sites))
    residual, jacobian = observables.misfit(best, flat)
    free = [prior for prior in model.priors.free if prior.name in best]
    # In units of each prior's width. A shaped prior is one more measurement.
    slopes, scores = np.zeros((len(residual) + len(free), len(free))), np.zeros(len(free))
    for i, prior in enumerate(free):
        low, centre, high = prior.from_unit(np.array([0.1587, 0.5, 0.8413]))
        step = 1e-6 * (high - low) / 2
        nudged = observables.residual(best | {prior.name: best[prior.name] + step}, flat)
        slopes[: len(residual), i] = (residual - nudged) / 1e-6
        if prior.distribution:
            slopes[len(residual) + i, i], scores[i] = (
                1.0,
                (centre - best[prior.name]) / (1e6 * step),
            )
    directions, sizes, _ = np.linalg.svd(slopes)
    left = directions[:, np.count_nonzero(sizes > 0.1) :]
    if not np.isfinite(residual.sum() + jacobian.sum()):
        raise AccuracyError("the best LCDM lies at the edge of the models that can be computed")
    return np.append(residual, scores) @ left, left[: len(residual)].T @ jacobian


def _statistic(model: Model, jacobian: Array, seed: int) -> tuple[Array, Callable[[Array], Array]]:
    """The directions of the data that the GP can fill, and ln B of amplitudes along them."""
    priors = model.priors.fixing(model.curve.integrated(model.priors))
    unit = sobol_points(len(priors.free), _KERNEL_SAMPLES if priors.free else 1, seed)
    points = priors.from_unit(unit)
    points = points[np.isfinite(priors.log_order(points))]
    signal = jacobian @ model.prior_covariance(priors.columns(points)) @ jacobian.T
    sizes, modes = np.linalg.eigh(signal.mean(axis=0))
    modes = modes[:, np.cumsum(sizes) > _NEGLIGIBLE_MODES][:, -_MOST_MODES:]
    if not modes.size:
        raise InputError("these data cannot tell any w(z) from LCDM")
    total = np.eye(modes.shape[1]) + modes.T @ signal @ modes
    i, j = np.triu_indices(modes.shape[1])
    forms = (np.eye(modes.shape[1]) - np.linalg.inv(total))[:, i, j] * np.where(i == j, 0.5, 1)
    levels = -0.5 * np.linalg.slogdet(total)[1]

    def log_bayes_factor(amplitudes: Array) -> Array:
        terms = (amplitudes[:, i] * amplitudes[:, j]) @ forms.T + levels
        top = terms.max(axis=1, keepdims=True)
        return top[:, 0] + np.log(np.exp(terms - top, out=terms).mean(axis=1))

    return modes, log_bayes_factor
