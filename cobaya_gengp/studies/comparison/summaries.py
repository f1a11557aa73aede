"""The numbers of each row of a comparison, and of the average over the kernels."""

from __future__ import annotations

import numpy as np
from scipy.special import softmax

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.studies import leave_one_out as omission
from cobaya_gengp.studies.comparison.records import Average, Row
from cobaya_gengp.studies.quoted import Mixture, Quoted, band, level, slope, upper_limits
from cobaya_gengp.verdicts import tension
from cobaya_gengp.verdicts.significance import NullFits, against_lcdm, holds_lcdm


def summarise(row: Row, quoted: Quoted, fits: NullFits) -> list[Mixture | None]:
    """Fills in what every row has, and gives the posteriors of its level and slope."""
    if not (result := row.result):
        return []
    of_level, of_slope = level(result, quoted), slope(result, quoted)
    row.level = of_level.quantiles()[:, 0]
    if of_slope:
        row.slope = of_slope.quantiles()[:, 0]
        row.slope_excluded_mass = result.excluded_mass(quoted.slope_order)
    names = [prior.parameter.name for prior in row.model.priors.free]
    row.params = {name: result.samples.interval(name) for name in names}
    row.upper_limits = upper_limits(result, names)
    row.chi2, row.dof, row.log_likelihood = result.chi2, result.dof, result.log_likelihood
    row.log_evidence, row.log_evidence_error = result.log_evidence, result.log_evidence_error
    row.log_fit, row.occam_penalty = result.log_fit, result.occam_penalty
    row.notes += [note for topic, note in result.notes_by_topic.items() if topic != "plug_in"]
    row.misfit = result.notes_by_topic.get("misfit")
    if row.method == "marginalized" and holds_lcdm(row.model):
        try:
            row.against_lcdm = against_lcdm(result, result.seed, fits=fits)
        except (AccuracyError, InputError) as error:
            row.notes.append(f"Not tested against ΛCDM: {error}.")
    return [of_level, of_slope]


def describe(
    row: Row, quoted: Quoted, z: Array, jackknife: bool, fits: NullFits
) -> list[Mixture | None]:
    """Fills in a main row, and gives the posteriors of its level, slope and band."""
    mixtures = summarise(row, quoted, fits)
    if not (result := row.result):
        return []
    of_band = band(result, quoted, z)
    row.band = of_band.quantiles()
    if row.method == "optimized" and row.slope is not None and not quoted.drawn:
        covariance = result.ensemble.moments(np.zeros(1), [0, 1])[1]
        spread = np.sqrt(covariance.diagonal().prod())
        row.correlation = float(covariance[0, 1] / spread) if spread > 0 else None
    if row.method == "marginalized" and len(row.model.datasets) > 1:
        if tension.is_testable(row.model):
            row.tensions = tension.tensions(row.model, result.ensemble, result.seed)
        else:
            row.notes.append(
                f"Data sets are left out only up to {tension.MOST_VALUES} rows in all."
            )
    if row.model.is_linear:
        try:
            row.leave_one_out = float(omission.leave_one_out(result).sum())
            row.jackknife = omission.jackknife(result) if jackknife else None
        except AccuracyError as error:
            row.notes.append(f"With a point left out, {error}.")
    return [*mixtures, of_band]


def averages_of(rows: list[Row], mixtures: list[list[Mixture | None]]) -> list[Average]:
    averages = []
    for mean in dict.fromkeys(row.model.mean.name for row in rows):
        members = [
            (row, posteriors)
            for row, posteriors in zip(rows, mixtures, strict=True)
            if row.model.mean.name == mean and row.log_evidence is not None
        ]
        if len(members) < 2:
            continue
        shares = softmax([row.log_evidence for row, _ in members]).tolist()
        pooled = []
        for column in zip(*(posteriors for _, posteriors in members), strict=True):
            parts = [(part, share) for part, share in zip(column, shares, strict=True) if part]
            pooled.append(Mixture.pooled(parts) if any(share for _, share in parts) else None)
        of_level, of_slope, of_band = pooled
        assert of_level and of_band
        for (row, _), share in zip(members, shares, strict=True):
            row.weight = share
        averages.append(
            Average(
                mean,
                {row.model.kernel.expression: row.weight or 0.0 for row, _ in members},
                of_level.quantiles()[:, 0],
                of_slope.quantiles()[:, 0] if of_slope else None,
                max(1 - float(of_slope.weights.sum()), 0.0) if of_slope else 1.0,
                of_band.quantiles(),
            )
        )
    return averages
