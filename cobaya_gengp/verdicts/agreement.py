"""Whether each data set, and each normal prior, agrees with the rest of a fit.

The sharp test leaves each one out and predicts it from the others (see `tension`). Beside it stand
tests of the residuals from the posterior mean: a set's own chi2, its worst row, and its trend. They
err towards agreement, because the fit has already moved towards the data, but they need no model of
the data and serve any number of rows. So they check what cannot be left out: a lone data set, very
large tables, single supernovae, and the chains of other likelihoods.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import chdtrc

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import CALIBRATOR
from cobaya_gengp.numerics.linalg import solve_lower
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics import derived_priors
from cobaya_gengp.physics.probes import Probe, chi2_of
from cobaya_gengp.results.agreement import Agreement
from cobaya_gengp.results.stand_in import gaussian_stand_in
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.verdicts import tension
from cobaya_gengp.verdicts.normal_priors import magnitude_pull, normal_of, pull_from_samples
from cobaya_gengp.verdicts.tension import FLAGGED, Tension, least_of, place_of, two_sided

if TYPE_CHECKING:
    from cobaya_gengp.results.posterior import Posterior

_SAMPLES = 64  # of the hyperparameters: from their prior, and as many from their posterior
_TREND_TERMS = 4  # of a polynomial in the rank of the redshift
_NOTICEABLE = 2.0  # a prior so many widths from the posterior is tested, whatever else is known
_SMALLEST_PRINTED = 1e-99


def agreement(result: Posterior) -> list[Agreement]:
    """Test each data set, calibration, normal prior and outside likelihood of a result."""
    if not result.datasets:
        return _of_outside_likelihoods(result)
    normals = _normal_priors(result)
    model, stand_ins = _with_gaussian_noise(result)
    left_out, pulls = _cross_validated(result, model, bool(normals))
    fitted = list(zip(result.probes, result.predictions, strict=True))
    has_scatter = bool(result.model.kernel.scatter_names)
    records = [
        _of_data(stand_ins.get(p.data.name, p), rows, own, left_out.get(p.data.name), has_scatter)
        for (p, rows), own in zip(fitted, result.own_means, strict=True)
    ]
    for probe, rows in fitted:
        records += _of_magnitude(probe.data, rows, pulls)
    records += [_of_prior(result, name, *normal, pulls) for name, normal in normals.items()]
    tests = sum(record.p_value is not None for record in records)
    return [
        replace(record, is_flagged=record.p_value is not None and record.p_value * tests < FLAGGED)
        for record in records
    ] + _of_outside_likelihoods(result)


def tension_note(records: list[Agreement]) -> str:
    """Names what is flagged, the worst first; empty if nothing is."""
    flagged = [record for record in records if record.is_flagged]
    if not flagged:
        return ""
    # Far out, p-values underflow to 0.
    worst, *others = sorted(flagged, key=lambda record: (record.p_value, -abs(record.pull or 0)))
    rest = "the rest of the fit" if len(records) > 1 else "the model"
    note = f"TENSION: {_subject(worst)} disagrees with {rest} ({_chance(worst)})."
    if worst.place:
        note += f" {worst_row(worst)}"
    elif worst.kind == "likelihood":  # what it measures is not known, and so neither is the side
        note += f" It lies {worst.pull:.1f} sigma off."
    elif worst.pull:
        side = "high" if worst.pull > 0 else "low"
        sets_H0 = worst.kind == "calibrators" or worst.name == "Mb"
        note += f" It lies {abs(worst.pull):.1f} sigma too {side}"
        note += f", and so asks for a {side}er H0 than the rest." if sets_H0 else "."
    if others:
        note += f" Also flagged: {', '.join(f'{_subject(r)} ({_chance(r)})' for r in others)}."
    return note + " The errors of this fit do not allow for that."


def worst_row(record: Agreement) -> str:
    return f"The worst row, {record.place}, is {record.pull:+.1f} sigma off."


def _subject(record: Agreement) -> str:
    if record.kind == "calibrators":
        return f"the magnitude from the calibrators of {record.name.removesuffix('_calibrators')}"
    return f"the prior on {record.name}" if record.kind == "prior" else record.name


def _chance(record: Agreement) -> str:
    p = record.p_value or 0.0
    return f"p = {p:.1g}" if p > _SMALLEST_PRINTED else f"p < {_SMALLEST_PRINTED:g}"


def _normal_priors(result: Posterior) -> dict[str, tuple[float, float]]:
    """The normal priors that are measurements: not a kernel's, nor that of Mb, which is data."""
    forms = result.model.priors.forms
    return {
        name: normal
        for name, prior in result.priors.items()
        if (normal := normal_of(prior)) and name in result.samples.columns
        if not (name in forms and forms[name].role is Role.KERNEL)
        if not any(name in data.priors for data in result.datasets)
    }


def _with_gaussian_noise(result: Posterior) -> tuple[Model, dict[str, Probe]]:
    """The model to test, and by name the probes that stand in for those with other noise.

    A free scatter is held at its mean. A likelihood that is far from normal has no stand-in.
    """
    model, reason = gaussian_stand_in(result)
    others = [probe for probe in result.model.probes if not probe.is_reduced_exactly]
    if reason and any(probe.has_own_likelihood for probe in others):
        return result.model, {}
    names = {probe.data.name for probe in others}
    return model, {probe.data.name: probe for probe in model.probes if probe.data.name in names}


def _cross_validated(
    result: Posterior, model: Model, has_priors: bool
) -> tuple[dict[str, Tension], dict[str, float | None]]:
    """Leave out each part in turn, if the model predicts all the data and they have parts."""
    # A chain's model may hold only the data that guided it.
    own, fitted = ([(d.checksum, d.drift) for d in x.datasets] for x in (result.model, result))
    is_whole = own == fitted and not result.other_likelihoods
    if not (is_whole and (has_priors or len(model.datasets) > 1) and tension.is_testable(model)):
        return {}, {}
    tests, pulls = tension.cross_validate(model, result.ensemble, samples=_SAMPLES)
    return {t.data.name: t for t in tests if t.p_value is not None and t.p_value >= 0}, pulls


def _of_data(
    probe: Probe, rows: Array, own: Values, left_out: Tension | None, has_scatter: bool
) -> Agreement:
    """Test one data set. Large residuals go untested if it has scatter beyond its errors."""
    data, chi2 = probe.data, chi2_of(probe, rows, own)
    has_scatter |= not probe.is_gaussian
    chances: list[float] = []
    worst: list[tuple[float, float, str | None, float]] = []  # p, pull, quantity and z
    if left_out:
        assert left_out.pull is not None and left_out.z is not None
        chances.append(left_out.curve_p_value or 0.0)
        worst.append((left_out.point_p_value or 0.0, left_out.pull, left_out.quantity, left_out.z))
    if not has_scatter and np.isfinite(chi2):
        chances.append(float(chdtrc(max(len(data) - probe.free_offsets, 1), chi2)))
        if not left_out:
            chances.append(_chance_of_trend(data, rows))
        if not (left_out and left_out.quantity):
            pulls = (data.values - rows) / data.errors
            i = np.abs(pulls).argmax()
            chance = least_of(two_sided(pulls[i]), len(data))
            worst.append((chance, float(pulls[i]), data.quantities[i], float(data.z[i])))
    measured = derived_priors.prior_name(data)
    name, kind = (measured, "prior") if measured else (data.name, "data")
    record = Agreement(name, data.label or data.name, kind, chi2, len(data))
    if not worst:
        return record
    chances += [row[0] for row in worst]
    _, pull, quantity, z = min(worst, key=lambda row: (row[0], -abs(row[1])))
    record = replace(record, is_cross_validated=left_out is not None, pull=pull)
    if len(data) == 1:  # all the tests are then the same one
        return replace(record, p_value=two_sided(pull))
    p_value = least_of(min(chances), len(chances))
    return replace(record, p_value=p_value, place=place_of(quantity, z), z=z)


def _chance_of_trend(data: Dataset, rows: Array) -> float:
    """The p-value of the chi2 that a smooth function of redshift would gain."""
    rank = 2 * np.searchsorted(np.sort(data.z), data.z) / len(data) - 1
    shapes = np.polynomial.legendre.legvander(rank, _TREND_TERMS - 1)
    white = solve_lower(data.factor, np.column_stack([shapes, data.values - rows]))
    amplitudes, _, terms, _ = np.linalg.lstsq(white[:, :-1], white[:, -1])
    return float(chdtrc(terms, np.square(white[:, :-1] @ amplitudes).sum()))


def _of_magnitude(
    data: Dataset, rows: Array, pulls: Mapping[str, float | None]
) -> Iterator[Agreement]:
    """A supernova sample's calibrators and its prior on Mb. With both, they are left out as one."""
    is_calibrator = np.equal(data.quantities, CALIBRATOR)
    if is_calibrator.any():
        residual, count = data.values - rows, int(is_calibrator.sum())
        columns = np.column_stack([np.ones(len(data)), is_calibrator, residual])
        ones, shift, white = solve_lower(data.factor, columns).T
        shift = shift - ones * (ones @ shift) / (ones @ ones)  # the magnitude is free
        own = residual[is_calibrator]
        chi2 = float(own @ np.linalg.solve(data.cov[np.ix_(is_calibrator, is_calibrator)], own))
        label = f"Calibrators of {data.label or data.name}"
        record = Agreement(f"{data.name}_calibrators", label, "calibrators", chi2, count)
        yield _with_pull(record, pulls, data.name, float(shift @ white / np.linalg.norm(shift)))
    if "Mb" in data.priors:
        pull = magnitude_pull(data, rows)
        record = Agreement("Mb", "Prior on Mb", "prior", pull**2, 1)
        yield _with_pull(record, {} if is_calibrator.any() else pulls, data.name, pull)


def _of_prior(
    result: Posterior, name: str, centre: float, width: float, pulls: Mapping[str, float | None]
) -> Agreement:
    """Test one normal prior."""
    column, weights = result.samples.columns[name], result.samples.weights
    offset, pull = pull_from_samples(column, weights, centre, width)
    return _with_pull(Agreement(name, f"Prior on {name}", "prior", offset**2, 1), pulls, name, pull)


def _of_outside_likelihoods(result: Posterior) -> list[Agreement]:
    """The records of a chain's other likelihoods, from the pulls that were found on loading it."""
    found = result.diagnostics.get("outside_likelihoods", {})
    return [
        Agreement(
            name, name, "likelihood", own["chi2"], 1, p, p * len(found) < FLAGGED, pull=own["pull"]
        )
        for name, own in found.items()
        for p in [two_sided(own["pull"])]
    ]


def _with_pull(
    record: Agreement, pulls: Mapping[str, float | None], key: str, from_residual: float
) -> Agreement:
    """Add the cross-validated pull, if one was sought. A large chi2 is never left untested."""
    pull = pulls.get(key, float(from_residual))
    if record.count == 1 and record.chi2 > max(_NOTICEABLE, abs(pull or 0)) ** 2:
        pull = float(np.copysign(record.chi2**0.5, from_residual))
    if pull is None or not np.isfinite(pull):
        return record
    return replace(record, p_value=two_sided(pull), pull=pull, is_cross_validated=key in pulls)
