"""How often the bands hold the truth, on mocks of the user's own data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import erf, ndtr

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import load_data
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.fitting.best import best_point
from cobaya_gengp.fitting.direct import marginalized_fit
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.inference.marginalise import MOST_PARAMETERS, WORST_ERROR
from cobaya_gengp.inference.optimise import height
from cobaya_gengp.models.linear import LinearModel
from cobaya_gengp.probes import probe_of
from cobaya_gengp.specification import Specification
from cobaya_gengp.studies.maxima import maxima
from cobaya_gengp.studies.mocks import PRIOR, Mocks, make_mocks
from cobaya_gengp.studies.shared_fits import Estimates, Posterior, estimates
from cobaya_gengp.studies.shared_samples import shared_samples

NOMINAL_68, NOMINAL_95 = erf(np.array([1, 2]) / np.sqrt(2))
FEWEST_MOCKS, MOST_MOCKS = 20, 20_000

_REDSHIFTS = 21
_CHECKED_MAXIMA = 8
_MISSED_PEAK = 0.02  # in ln L
_WORST_MASS_ERROR = 0.15  # three times the most that 100 effective samples can scatter


@dataclass
class Coverage:
    """One method's record at each redshift. Each `_error` is the scatter of a finite set of mocks.

    `bias` is the average of the posterior mean less the truth, and `scatter` its standard
    deviation over the mocks. `quoted_error` is the median of the posterior's standard deviation.
    """

    bias: Array
    bias_error: Array
    scatter: Array
    quoted_error: Array
    coverage_68: Array
    coverage_68_error: Array
    coverage_95: Array
    coverage_95_error: Array

    @classmethod
    def of(cls, found: Estimates, truth: Array) -> "Coverage":
        miss, count = found.mean - truth, len(truth)
        scatter, shares = miss.std(axis=0, ddof=1), []
        for nominal in (NOMINAL_68, NOMINAL_95):
            inside = (np.abs(found.below_truth - 0.5) < nominal / 2).sum(axis=0)
            centre = (inside + 0.5) / (count + 1)  # Wilson's: the error is not 0 at 0% or 100%
            shares += [inside / count, np.sqrt(centre * (1 - centre) / count)]
        quoted = np.median(found.deviation, axis=0)
        return cls(miss.mean(axis=0), scatter / np.sqrt(count), scatter, quoted, *shares)


@dataclass
class Calibration:
    """`methods` holds the "optimized" and the "marginalized" record, at the redshifts `z`."""

    model: LinearModel
    truth: str
    mocks: int
    seed: int
    z: Array
    methods: dict[str, Coverage]
    diagnostics: dict[str, Any]
    notes: list[str]


def calibrate(
    data: Any = "cc32",
    kernel: str | Kernel = "matern",
    mean: str | None = None,
    priors: Mapping[str, Any] | None = None,
    *,
    truth: str = "lcdm",
    parameters: Mapping[str, float] | None = None,
    mocks: int = 2000,
    seed: int = 0,
) -> Calibration:
    """Fit `mocks` copies of `data` that have its redshifts and covariance and a known truth.

    `truth` is lcdm, wcdm, cpl or pade, whose `parameters` default to LCDM with H0 = 70 and
    omegam = 0.3; or "prior", for a new curve from the GP's own prior in each mock.
    """
    if not isinstance(mocks, int | np.integer) or not FEWEST_MOCKS <= mocks <= MOST_MOCKS:
        raise InputError(f"mocks must be a whole number from {FEWEST_MOCKS} to {MOST_MOCKS}")
    model = _model(data, kernel, mean, priors)
    z = np.linspace(model.origin, model.z_max, _REDSHIFTS)
    rng = np.random.default_rng(seed)
    with one_thread():
        made = make_mocks(model, z, mocks, truth, parameters or {}, rng)
        shared = shared_samples(model, made.measured, rng)
        marginalized = estimates(model, made, z, shared.points, shared.posteriors)
        mass_error = _check_integration(model, made, z, marginalized, shared.effective, seed)
        points, shortfalls = _checked_maxima(model, made, shared.points[shared.leaders], seed)
        own = [Posterior(np.array([row]), np.ones(1)) for row in range(mocks)]
        optimized = estimates(model, made, z, points, own)
    methods = {
        "optimized": Coverage.of(optimized, made.truth),
        "marginalized": Coverage.of(marginalized, made.truth),
    }
    diagnostics = {
        "shared_samples": len(shared.points),
        "least_effective_samples": float(shared.effective.min()),
        "median_effective_samples": float(np.median(shared.effective)),
        "mass_error_against_fit": mass_error,
        "log_likelihood_shortfall_against_fit": float(shortfalls.max()),
    }
    notes = _notes(model, truth, shortfalls)
    return Calibration(model, made.label, mocks, seed, z, methods, diagnostics, notes)


def _model(
    data: Any, kernel: str | Kernel, mean: str | None, priors: Mapping[str, Any] | None
) -> LinearModel:
    datasets = load_data(data)
    if others := [data.name for data in datasets if not probe_of(data).is_direct]:
        raise InputError(
            f"calibrate takes measurements of H(z), not BAO or supernova distances "
            f"({', '.join(others)}); desi_dr2_hubble holds DESI's H(z)"
        )
    model = LinearModel(Specification(datasets, kernel, mean, priors))
    if len(model.priors.free) > MOST_PARAMETERS:
        raise AccuracyError(
            f"{len(model.priors.free)} free parameters are too many for calibrate, which takes "
            f"{MOST_PARAMETERS}: fix some in the priors"
        )
    return model


def _check_integration(
    model: LinearModel, mocks: Mocks, z: Array, found: Estimates, effective: Array, seed: int
) -> float:
    """The largest difference from a fit of its own, for the first and the worst sampled mock."""
    worst = 0.0
    for i in {0, int(effective.argmin())}:
        ensemble = marginalized_fit(
            model.with_values(mocks.measured[i]), seed, WORST_ERROR
        ).ensemble
        mean, deviation = ensemble.pointwise(z)
        below = ndtr((mocks.truth[i] - mean) / np.maximum(deviation, 1e-100))
        direct = np.average(below, axis=0, weights=ensemble.weights)
        worst = max(worst, float(np.abs(direct - found.below_truth[i]).max()))
    if not worst < _WORST_MASS_ERROR:
        raise AccuracyError(
            f"the shared samples misplace {worst:.0%} of a mock's posterior, against a fit of "
            "its own: narrow or fix some priors"
        )
    return worst


def _checked_maxima(
    model: LinearModel, mocks: Mocks, leaders: Array, seed: int
) -> tuple[Array, Array]:
    """Each mock's maximum, and for the first few, how much higher that of `fit` is.

    If the quick search misses more than one of those, every mock gets the slow one of `fit`.
    """
    points, scores = maxima(model, mocks.measured, leaders)
    shortfalls = np.zeros(_CHECKED_MAXIMA)
    for i, measured in enumerate(progress("checking the maxima", mocks.measured)):
        if i == _CHECKED_MAXIMA and (shortfalls > _MISSED_PEAK).sum() <= 1:
            return points, shortfalls
        mock = model.with_values(measured)
        point = best_point(mock, seed)
        if (gain := height(mock.log_likelihood, mock.priors, point[None])[0] - scores[i]) > 0:
            points[i], shortfalls[i : i + 1] = point, gain
    return points, np.zeros(_CHECKED_MAXIMA)


def _notes(model: LinearModel, truth: str, shortfalls: Array) -> list[str]:
    notes = [
        "Mocks from the prior test the computation: the marginalised coverage should be nominal. "
        "They say nothing of whether that prior suits the real curve."
        if truth == PRIOR
        else "The coverage holds for this truth, and for errors that are right as given."
    ]
    if model.mean.expansion:
        notes.append("Optimised bands leave out the uncertainty of the mean function.")
    if missed := int((shortfalls > _MISSED_PEAK).sum()):
        notes.append(
            f"The likelihood has several maxima: in {missed} of {len(shortfalls)} mocks checked, "
            f"`fit` found a higher one (by up to {shortfalls.max():.2f} in ln L), so the "
            "optimised figures are approximate."
        )
    return notes
