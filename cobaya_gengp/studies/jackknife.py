"""Which data drive a result: the whole fit and its significance again, without each part."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.mixture import ONE_SIGMA
from cobaya_gengp.parameters import Normal
from cobaya_gengp.physics.probes.cmb import OPTICAL_DEPTH
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Prior
from cobaya_gengp.results.fits import marginalized_fit
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.studies.parts import Part, parts_of
from cobaya_gengp.studies.quoted import Name, Quoted, intervals_of, quoted_of, upper_limits
from cobaya_gengp.verdicts.significance import NullFits, against_lcdm, holds_lcdm

# Beside the quoted quantities and the data sets' own parameters, where they are free.
_PARAMETERS = ("H0", "omegam", "omk", "sigma8", "mnu", "gamma", "tau")
# An interval that is still this share of the prior's is no measurement.
_PRIOR_WIDTH = 0.75
_TOLERANCE = 0.014  # half the effort of a default fit; an interval's ends are good to 0.03 sigma
_DRAWS = 8000  # a median is then good to 0.015 sigma


@dataclass
class Omission:
    """The marginalised fit without one part of the data.

    Attributes
    ----------
    part : Part or None
        What is left out, with its `label`, its `data` and a mask of its `rows`. None for the fit
        to all the data.
    intervals : dict
        By key, such as "w0" or "omegam", the 15.87% quantile, the median and the 84.13% quantile.
        What the remaining data do not measure is absent.
    upper_limits : dict
        The 95% limit on `mnu` in eV, if that is free and measured.
    against_lcdm : Significance or None
        For a GP on w or f_de.
    notes : list of str
        Why the fit or its significance failed, if it did, or that the fit is bad.
    is_fitted : bool
        Whether the remaining data could be fitted at all.
    """

    part: Part | None
    intervals: dict[str, Array] = field(default_factory=dict)
    upper_limits: dict[str, float] = field(default_factory=dict)
    against_lcdm: Significance | None = None
    notes: list[str] = field(default_factory=list)
    is_fitted: bool = True

    @property
    def label(self) -> str:
        return self.part.label if self.part else "All data"


@dataclass
class Jackknife:
    """One model, fitted without each tracer, each slice of supernovae and each other data set.

    Attributes
    ----------
    whole : Omission
        The fit to all the data, in the same form.
    omissions : list of Omission
        One for each part, in the order of the data.
    quoted : list of Quoted
        The pair of numbers that the whole fit quotes; then those of any fits that have lost the
        scale of H, such as H0 r_d.
    parameters : list of Name
        The cosmological parameters, and those of the data sets.
    """

    whole: Omission
    omissions: list[Omission]
    quoted: list[Quoted]
    parameters: list[Name]

    @property
    def names(self) -> list[Name]:
        """All its quantities: each has the `key` of its intervals, its `text` and its `latex`."""
        pairs = ((quoted.level, quoted.slope) for quoted in self.quoted)
        return [name for pair in pairs for name in pair] + self.parameters


def jackknife(
    spec: Specification,
    result: Posterior,
    known: Mapping[Quoted, Sequence[Array | None]],
    test: Significance | None,
    null_fits: NullFits | None = None,
) -> Jackknife:
    """Refit a `result` without each part, given its `test` against LCDM and `known` intervals.

    `spec` has only the priors that the user gave, so that defaults follow the data left.
    """
    datasets = result.model.datasets
    whole, omissions = Omission(None, against_lcdm=test), []
    fits = [(whole, result)]
    for part in progress("jackknife", parts_of(datasets)):
        omissions.append(omission := Omission(part))
        try:
            model = build_model(with_data(spec, part.removed_from(datasets)))
            fits.append((omission, refit := marginalized_fit(model, result.seed, _TOLERANCE)))
        except (AccuracyError, InputError) as error:
            omission.is_fitted = False
            omission.notes.append(f"Not fitted: {error}.")
            continue
        try:
            if holds_lcdm(model):
                omission.against_lcdm = against_lcdm(refit, result.seed, False, null_fits)
        except (AccuracyError, InputError) as error:
            omission.notes.append(f"Not tested against ΛCDM: {error}.")
    # If some rows lose the scale, every row also gives what those still measure.
    shown = list(dict.fromkeys(quoted_of([fit]) for _, fit in fits))
    parameters = _parameters([fit for _, fit in fits])
    of_prior = _prior_intervals(result, shown[0])
    for omission, fit in fits:
        for quoted in (quoted for quoted in shown if quoted.is_measured_by(fit)):
            is_known = fit is result and quoted in known
            intervals = known[quoted] if is_known else intervals_of(fit, quoted, _DRAWS)
            omission.intervals |= _measured(fit, quoted, intervals, of_prior)
        omission.intervals |= _parameter_intervals(fit, parameters)
        omission.upper_limits = upper_limits(fit, omission.intervals)
        # Part of data that fit well does too, and the test is dear.
        if "misfit" in result.notes_by_topic and "misfit" in fit.notes_by_topic:
            omission.notes.append(fit.notes_by_topic["misfit"])
    return Jackknife(whole, omissions, shown, parameters)


def _parameters(fits: Sequence[Posterior]) -> list[Name]:
    """Those that are free in the first fit, which is the whole one; and tau, if any frees it."""
    model = fits[0].model
    nuisance = [param.name for probe in model.probes for param in probe.own.parameters]
    free = {name: model.priors.forms[name] for name in model.priors.physical}
    if any(OPTICAL_DEPTH.name in fit.model.priors.physical for fit in fits):
        free.setdefault(OPTICAL_DEPTH.name, OPTICAL_DEPTH)
    params = (free[name] for name in (*_PARAMETERS, *nuisance) if name in free)
    return [Name(param.name, param.name, param.latex) for param in params]


def _prior_intervals(result: Posterior, quoted: Quoted) -> dict[str, Array]:
    """The prior's intervals of dark energy's two numbers, which are the same for any data."""
    if quoted.of_lcdm is None:
        return {}
    band = result.prior_quantiles(quoted.scale.quantity, [z for _, z in quoted.drawn])
    return dict(zip((quoted.level.key, quoted.slope.key), band.T, strict=True))


def _measured(
    fit: Posterior, quoted: Quoted, intervals: Sequence[Array | None], of_prior: dict[str, Array]
) -> dict[str, Array]:
    """The intervals that the data constrain: the CMB bounds w past the last row, but not H."""
    redshifts = [z for _, z in quoted.drawn] or [0.0, 0.0]
    return {
        name.key: interval
        for name, z, interval in zip(
            (quoted.level, quoted.slope), redshifts, intervals, strict=True
        )
        if interval is not None
        and (_is_narrower(interval, of_prior[name.key]) if of_prior else z <= fit.model.z_max)
    }


def _parameter_intervals(fit: Posterior, names: Sequence[Name]) -> dict[str, Array]:
    intervals, priors = {}, fit.model.priors.by_name
    for key in (name.key for name in names if name.key not in fit.unmeasured):
        if prior := priors.get(key):
            interval = fit.samples.interval(key)
            if _is_narrower(interval, _unmeasured_interval(prior)):
                intervals[key] = interval
        elif key == OPTICAL_DEPTH.name and key in fit.samples.columns:  # by its low-l EE
            intervals[key] = fit.samples.interval(key)
    return intervals


def _unmeasured_interval(prior: Prior) -> Array:
    """The 68% interval of a parameter that nothing measures.

    A normal prior that the user gave is itself a measurement, which data need not improve on. It is
    judged against the parameter's default range, or against its typical one if it has none.
    """
    own, param = prior.natural(prior.from_unit(np.array(ONE_SIGMA))), prior.parameter
    if not prior.distribution or isinstance(param.default, Normal) or param.logarithmic:
        return own
    is_range = isinstance(param.default, tuple)
    usual = np.interp(ONE_SIGMA, [0, 1], param.default) if is_range else np.array(param.typical)
    return max(own, usual, key=np.ptp)


def _is_narrower(posterior: Array, prior: Array) -> bool:
    return bool(np.ptp(posterior) < _PRIOR_WIDTH * np.ptp(prior))
