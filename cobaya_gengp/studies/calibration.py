"""How often the bands hold the truth, on mocks of the user's own data.

A band of probability p covers a mock if the posterior's mass below the truth lies within p / 2 of
one half. With mocks from the prior that mass is uniform, which is simulation-based calibration
(Talts et al. 2018, arXiv:1804.06788); with a fixed truth it gives the frequentist coverage.
"""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import erf

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import one_thread
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.numerics.marginalise import MOST_PARAMETERS
from cobaya_gengp.numerics.mixture import ONE_SIGMA, sample_quantiles
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.limits import gives, require_process
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.scale import Scale
from cobaya_gengp.solvers.models import OPTIONAL, build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.studies.maxima import MISSED_PEAK, checked_maxima
from cobaya_gengp.studies.mocks import Truth
from cobaya_gengp.studies.own_fits import checked_targets
from cobaya_gengp.studies.shared_curves import SharedCurves, under_model
from cobaya_gengp.studies.shared_fits import Estimates, estimates
from cobaya_gengp.studies.shared_model import Mocks, SharedModel
from cobaya_gengp.studies.shared_samples import KEPT, shared_samples
from cobaya_gengp.studies.tangent import TangentModel
from cobaya_gengp.studies.targets import Targets

PRIOR = "prior"
NOMINAL_68, NOMINAL_95 = erf(np.array([1, 2]) / np.sqrt(2))
FEWEST_MOCKS, MOST_MOCKS = 20, 20_000

_REDSHIFTS, _MOST_REDSHIFTS = 21, 50


@dataclass
class Coverage:
    """One method's record of one quantity, with one entry for each redshift.

    For all but a GP's own H or y, which alone surely have moments, a median stands for each mean
    and half a 68.3% interval for each standard deviation.

    Attributes
    ----------
    bias : ndarray
        The average of the posterior mean less the truth, in the quantity's units.
    scatter : ndarray
        The standard deviation of that difference over the mocks.
    quoted_error : ndarray
        The median of the posterior's standard deviation.
    coverage_68, coverage_95 : ndarray
        The share of the mocks whose 68.3% or 95.4% band holds the truth.
    bias_error, coverage_68_error, coverage_95_error : ndarray
        The scatter that a finite set of mocks leaves in those.
    counted : ndarray
        The mocks for which a fit would show a band. Only they enter; with under 20, all is NaN.
    """

    bias: Array
    bias_error: Array
    scatter: Array
    quoted_error: Array
    coverage_68: Array
    coverage_68_error: Array
    coverage_95: Array
    coverage_95_error: Array
    counted: Array

    @classmethod
    def of(cls, estimates: Estimates, has_moments: bool) -> Coverage:
        counted = np.isfinite(estimates.below_truth).sum(axis=0)
        count, shares = np.where(counted >= FEWEST_MOCKS, counted, np.nan), []
        for nominal in (NOMINAL_68, NOMINAL_95):
            inside = (np.abs(estimates.below_truth - 0.5) < nominal / 2).sum(axis=0)
            centre = (inside + 0.5) / (count + 1)  # Wilson's: the error is not 0 at 0% or 100%
            shares += [inside / count, np.sqrt(centre * (1 - centre) / count)]
        miss, error = (np.where(np.isnan(count), np.nan, x) for x in estimates[:2])
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of only NaN
            bias, scatter = np.nanmean(miss, axis=0), np.nanstd(miss, axis=0, ddof=1)
            quoted = np.nanmedian(error, axis=0)
        factor = 1.0
        if not has_moments:
            lower, bias, upper = sample_quantiles(miss, ONE_SIGMA)
            scatter, factor = (upper - lower) / 2, np.sqrt(np.pi / 2)
        return cls(bias, factor * scatter / np.sqrt(count), scatter, quoted, *shares, counted)  # type: ignore[call-arg]


@dataclass
class Calibration:
    """What `calibrate` returns.

    Attributes
    ----------
    model : Model
        That which was fitted to each mock.
    truth : str
        The true cosmology, in words.
    mocks, seed : int
        How many mocks were fitted, and the seed of their noise.
    z : ndarray
        The redshifts of every record.
    methods : dict of Coverage
        The "marginalized" and any "optimized" record of the curve that a fit would quote.
    scale : Scale
        Its `key` says which curve that is: "H", "H_rdrag" or "E".
    derived : dict of dict of Coverage
        The same for "q", "j", "w" and "f_de", as far as the kernel and the truth have them, with
        "V" in place of "j" for quintessence; and for a "drift" in mag, which is "NAME_drift" if
        several data sets have one.
    diagnostics : dict
        How well the samples that the mocks share reproduce fits of their own.
    notes : list of str
        What belongs beside these figures.
    """

    model: Model
    truth: str
    mocks: int
    seed: int
    z: Array
    methods: dict[str, Coverage]
    diagnostics: dict[str, Any]
    notes: list[str]
    scale: Scale
    derived: dict[str, dict[str, Coverage]]


def calibrate(
    data: Any = "cc32",
    kernel: str | Kernel = "matern",
    mean: str | None = None,
    priors: Mapping[str, Any] | None = None,
    *,
    curve: str = "H",
    truth: Any = "lcdm",
    parameters: Mapping[str, float] | None = None,
    mocks: int = 2000,
    z: ArrayLike | None = None,
    optimize: bool = True,
    seed: int = 0,
) -> Calibration:
    """Fit many mocks of `data`, and count how often the bands hold the truth.

    Parameters
    ----------
    data : str, path, Dataset, dict, or a list of them
        As for `mock`: real data, or a survey's redshifts and errors.
    kernel, mean, priors, curve
        The model, as for `fit`.
    truth : str, path or table
        As for `mock`; or "prior", for a new curve from the GP's own prior in each mock.
    parameters : dict, optional
        Of the truth, as for `mock`.
    mocks : int
        From 20 to 20,000. With 2,000, a coverage of 68% is good to one point.
    z : array_like, optional
        Up to 50 redshifts; by default 21 that span the data.
    optimize : bool
        Also make optimised fits, which take most of the time. They are made only of measurements
        of the curve itself.
    seed : int
        Of all random numbers.

    Returns
    -------
    Calibration
        With the bias, the scatter and the coverage of each quantity at each redshift.

    Examples
    --------
    >>> study = gengp.calibrate("cc32", "se", mocks=100, z=[0.5], optimize=False)
    >>> bool(study.methods["marginalized"].coverage_95[0] > 0.85)
    True
    """
    if not isinstance(mocks, int | np.integer) or not FEWEST_MOCKS <= mocks <= MOST_MOCKS:
        raise InputError(f"mocks must be a whole number from {FEWEST_MOCKS} to {MOST_MOCKS}")
    datasets = _with_values(load_data(data, forecasts=True), truth, parameters)
    model = build_model(Specification(datasets, kernel, mean, priors, curve=curve))
    z, rng = _redshifts(model, z), np.random.default_rng(seed)
    with one_thread():
        shared = _shared(model, truth, parameters)
        made = shared.mocks(mocks, z, rng)
        if model.curve.linear_in:
            found = _by_shared_curves(model, shared, made, mocks, z, rng)
        else:
            found = _by_shared_samples(shared, made, mocks, z, rng, seed if optimize else None)
    targets, by_method, diagnostics, shortfalls = found
    records = {
        name: {
            method: Coverage.of(estimated[name], targets.is_gaussian(name))
            for method, estimated in by_method.items()
        }
        for name in targets.names
    }
    of_curve, label = records.pop(targets.names[0]), getattr(shared.truth, "label", "the GP prior")
    notes = _notes(shared, records, mocks, shortfalls)
    return Calibration(
        model, label, mocks, seed, z, of_curve, diagnostics, notes, targets.scale, records
    )


class _Found(NamedTuple):
    """The estimates of each target by method, and what each checked maximum lacks in ln L."""

    targets: Targets
    by_method: dict[str, dict[str, Estimates]]
    diagnostics: dict[str, Any]
    shortfalls: Array


def _by_shared_samples(
    shared: SharedModel,
    made: Mocks,
    count: int,
    z: Array,
    rng: np.random.Generator,
    seed_of_maxima: int | None,
) -> _Found:
    """Fit `count` mocks of a GP, and optimise them too if there is a seed for that."""
    samples, everyone = shared_samples(shared, made.measured, rng), np.arange(count)
    targets, mass_error = checked_targets(shared, made, samples, z, rng)
    diagnostics = _diagnostics(len(samples.points), samples.effective, mass_error)
    methods, shortfalls = {"marginalized": (samples.points, samples.picks[:count])}, np.zeros(1)
    if seed_of_maxima is not None and shared.has_maxima:
        leaders = samples.points[samples.leaders]
        best, shortfalls = checked_maxima(shared, made.measured, leaders, seed_of_maxima)
        methods = {"optimized": (best, np.repeat(everyone[:, None], KEPT, axis=1))} | methods
        diagnostics["log_likelihood_shortfall_against_fit"] = float(shortfalls.max())
    by_method = {
        method: estimates(targets, made.measured, everyone, *posteriors, rng)
        for method, posteriors in methods.items()
    }
    return _Found(targets, by_method, diagnostics, shortfalls)


def _by_shared_curves(
    model: Model, shared: SharedModel, made: Mocks, count: int, z: Array, rng: np.random.Generator
) -> _Found:
    """Fit `count` mocks of a curve whose prior is not Gaussian."""
    curves = SharedCurves(model, shared, made.measured, z, rng)
    targets, mass_error = checked_targets(shared, under_model(made, model), curves, z, rng)
    by_method = {"marginalized": curves.estimates(targets, np.arange(count), KEPT, rng)}
    diagnostics = _diagnostics(curves.count, curves.effective, mass_error)
    return _Found(targets, by_method, diagnostics, np.zeros(1))


def _diagnostics(samples: int, effective: Array, mass_error: float) -> dict[str, Any]:
    return {
        "shared_samples": samples,
        "least_effective_samples": float(effective.min()),
        "median_effective_samples": float(np.median(effective)),
        "mass_error_against_fit": mass_error,
    }


def _with_values(datasets: Sequence[Dataset], history: Any, given: Any) -> Sequence[Dataset]:
    """Forecasts take the truth's, which set their errors in per cent and the default priors."""
    if not any(data.is_forecast for data in datasets):
        return datasets
    if _is_prior(history):
        raise InputError("a table with no values needs a true cosmology, and not the truth 'prior'")
    pairs = zip(datasets, Truth(datasets, history, given).exact_data, strict=True)
    return [exact if data.is_forecast else data for data, exact in pairs]


def _is_prior(history: Any) -> bool:
    return isinstance(history, str) and history == PRIOR


def _redshifts(model: Model, given: Any) -> Array:
    low, high = model.curve.origin, model.z_max
    if model.is_cosmological and not high > low:
        raise InputError("calibrate needs data at some redshift above zero")
    try:
        z = np.array(np.linspace(low, high, _REDSHIFTS) if given is None else given, float, ndmin=1)
        if z.ndim == 1 and len(z) <= _MOST_REDSHIFTS and low <= z.min() and z.max() <= high:
            return np.unique(z)
    except (TypeError, ValueError):
        pass
    raise InputError(f"give up to {_MOST_REDSHIFTS} redshifts, from {low:g} to {high:g}")


def _shared(model: Model, history: Any, given: Mapping[str, float] | None) -> SharedModel:
    require_process(model.curve, "calibrate")
    for probe in (probe for probe in model.probes if not probe.is_reduced_exactly):
        raise InputError(f"calibrate needs Gaussian noise, which {probe.data.name} does not have")
    is_joint = isinstance(model, JointModel)
    if _is_prior(history):
        if given:
            raise InputError("mocks from the prior take no true parameters; set the priors instead")
        if is_joint:
            raise InputError("the truth 'prior' needs the curve H, and measurements of H alone")
        shared = SharedModel(model, None)
    elif not model.is_cosmological:
        raise InputError("plain (x, y) data have no true cosmology; use the truth 'prior'")
    else:
        defaults = _calibrations(model)
        truth = Truth(model.datasets, history, given, model.curve.has_radiation, defaults)
        joint = cast(JointModel, model)
        shared = TangentModel(joint.linear_form, truth) if is_joint else SharedModel(model, truth)
    if len(shared.priors.free) > MOST_PARAMETERS:
        raise AccuracyError(
            f"{len(shared.priors.free)} free parameters are too many for calibrate, which takes "
            f"{MOST_PARAMETERS}: fix some in the priors"
        )
    return shared


def _calibrations(model: Model) -> dict[str, float]:
    """The values at which the user's priors fix or centre the rulers, the candles and growth."""
    forms = model.priors.forms
    centres = {name: forms[name].in_mocks for name in OPTIONAL if name in forms}
    for name in ("rdrag", "ombh2", "Mb", "sigma8", "tau", *OPTIONAL):
        prior = (model.spec.priors or {}).get(name, {})
        if not isinstance(prior, Mapping):
            centres[name] = prior
        elif prior.get("dist") == "norm":
            centres[name] = prior.get("loc", 0.0)
    return centres


def _notes(
    shared: SharedModel, derived: dict[str, dict[str, Coverage]], mocks: int, shortfalls: Array
) -> list[str]:
    model = shared.model
    notes = [
        "The coverage holds for this truth, and for errors that are right as given."
        if shared.truth
        else "Mocks from the prior test the computation: the marginalised coverage should be "
        "nominal. They say nothing of whether that prior suits the real curve."
    ]
    if "f_de" in derived and not gives(model.curve, QUANTITIES["f_de"]):
        notes.append(
            "The bands of w and f_de are those for the true omegam, known exactly. As in a fit, "
            "w has none where the sign of f_de is in doubt."
        )
    slopes = (derived[name] for name in ("q", "j") if name in derived)
    if any(record.counted.max() < mocks for methods in slopes for record in methods.values()):
        notes.append("A mock whose nu is too small for a derivative is left out of what needs it.")
    for data in (data for data in model.datasets if data.drift):
        notes.append(f"The fits allow for a drift of {data.name}: {data.drift}.")
    notes += shared.notes()
    if missed := int((shortfalls > MISSED_PEAK).sum()):
        notes.append(
            f"The likelihood has several maxima: in {missed} of {len(shortfalls)} mocks checked, "
            f"`fit` found a higher one (by up to {shortfalls.max():.2f} in ln L), so the "
            "optimised figures are approximate."
        )
    return notes
