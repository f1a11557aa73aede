"""A comparison as CSV and JSON."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.formats import csv_text
from cobaya_gengp.results.significance import Baseline, Significance
from cobaya_gengp.studies.comparison import Average, Comparison, Row, TheoryRow

_LIMITS = ("lower", "median", "upper")


def csv_files(comparison: Comparison) -> dict[str, str]:
    records = [_record(comparison, row) for row in comparison.rows]
    records += [_average_record(comparison, average) for average in comparison.averages]
    tables = {"compare": records, "compare_bands": list(_band_records(comparison))}
    tables |= _studies(comparison)
    tables["prior_sensitivity_bands"] = [
        record
        for row in comparison.prior_sensitivity
        for record in _along(comparison, _names(row) | {"change": row.variant}, row.band)
    ]
    tables["theories_bands"] = [
        record
        for row in comparison.theories
        for record in _along(comparison, _theory_names(row), row.band)
    ]
    return {f"{name}.csv": _csv(rows) for name, rows in tables.items() if rows}


def summary(comparison: Comparison) -> dict[str, Any]:
    rows = [_record(comparison, row) | {"notes": row.notes} for row in comparison.rows]
    return {
        "data": [data.name for data in comparison.datasets],
        "curve": comparison.rows[0].model.spec.curve,
        "seed": comparison.seed,
        "rows": [
            record | {"priors": row.model.priors.describe()}
            for record, row in zip(rows, comparison.rows, strict=True)
        ],
        **_studies(comparison),
        "averages": [
            _average_record(comparison, average) | {"weights": average.weights}
            for average in comparison.averages
        ],
        "baselines": {name: asdict(found) for name, found in baselines(comparison).items()},
        "notes": comparison.notes,
    }


def baselines(comparison: Comparison) -> dict[str, Baseline]:
    """The parametric fits that the rows of a GP on w are tested against."""
    for row in comparison.rows:
        if test := row.against_lcdm:
            return {"lcdm": test.lcdm} | ({"cpl": test.cpl} if test.cpl else {})
    return {}


def cpl_test(comparison: Comparison) -> Significance | None:
    """The test of CPL against LCDM, which goes with `baselines`."""
    return next((row.against_lcdm.cpl_test for row in comparison.rows if row.against_lcdm), None)


def given_priors(comparison: Comparison, row: Row) -> Row:
    """The main row of which `row` is a variant."""
    return next(main for main in comparison.rows if _names(main) == _names(row))


def half_width(quantiles: Array) -> float:
    return float(quantiles[2] - quantiles[0]) / 2


def change_from_main(comparison: Comparison, row: Row) -> tuple[float | None, float | None]:
    """The shift of the median, and the ratio of the errors, against the main row."""
    before = given_priors(comparison, row).level
    if before is None or row.level is None:
        return None, None
    return float(row.level[1] - before[1]), half_width(row.level) / max(half_width(before), 1e-100)


def largest_shift(comparison: Comparison, row: Row) -> tuple[float, float] | None:
    """The largest shift of the curve's median, in errors of the main row; and its redshift."""
    before = given_priors(comparison, row).band
    if before is None or row.band is None:
        return None
    moved = row.band[1] - before[1]
    errors = np.where(moved > 0, before[2] - before[1], before[1] - before[0])
    # E and f_de are 1 at z = 0 by definition, and have no error there.
    shifts = np.divide(moved, errors, out=np.zeros_like(moved), where=errors > 1e-9)
    most = np.abs(shifts).argmax()
    return float(shifts[most]), float(comparison.z[most])


def parts_stem(comparison: Comparison) -> str:
    """The name of the jackknife over parts, which gives way to one over points."""
    has_points = any(row.jackknife is not None for row in comparison.rows)
    return "jackknife_sets" if has_points else "jackknife"


def _names(row: Row) -> dict[str, Any]:
    return {
        "kernel": row.model.kernel.expression,
        "mean": row.model.mean.name,
        "method": row.method,
    }


def limits_of(quantiles: Array | None) -> dict[str, Any] | None:
    return None if quantiles is None else dict(zip(_LIMITS, quantiles, strict=True))


def _record(comparison: Comparison, row: Row) -> dict[str, Any]:
    return _names(row) | {
        comparison.quoted.level.key: limits_of(row.level),
        comparison.quoted.slope.key: limits_of(row.slope),
        "slope_excluded_mass": row.slope_excluded_mass,
        "correlation": row.correlation,
        "chi2": row.chi2,
        "dof": row.dof,
        **_scores(row),
        "leave_one_out": row.leave_one_out,
        "weight": row.weight,
        "params": {name: limits_of(found) for name, found in row.params.items()},
        "upper_limits_95": row.upper_limits,
    }


def _average_record(comparison: Comparison, average: Average) -> dict[str, Any]:
    return {
        "kernel": "average",
        "mean": average.mean,
        "method": "marginalized",
        comparison.quoted.level.key: limits_of(average.level),
        comparison.quoted.slope.key: limits_of(average.slope),
        "slope_excluded_mass": average.slope_excluded_mass,
    }


def _band_records(comparison: Comparison) -> Iterator[dict[str, Any]]:
    for row in comparison.rows:
        yield from _along(comparison, _names(row), row.band)
    for average in comparison.averages:
        names = {"kernel": "average", "mean": average.mean, "method": "marginalized"}
        yield from _along(comparison, names, average.band)


def _along(
    comparison: Comparison, names: dict[str, Any], band: Array | None
) -> Iterator[dict[str, Any]]:
    if band is not None:
        for z, quantiles in zip(comparison.z, band.T, strict=True):
            yield names | {"z": z, comparison.scale.key: limits_of(quantiles)}


def _studies(comparison: Comparison) -> dict[str, list[dict[str, Any]]]:
    points = [(data.name, z) for data in comparison.datasets for z in data.z]
    jackknife = [
        _names(row) | {"data": name, "z": z, "H0": limits_of(found)}
        for row in comparison.rows
        if row.jackknife is not None
        for (name, z), found in zip(points, row.jackknife.T, strict=True)
    ]
    return {
        "tension": [
            _names(row) | vars(found) | {"data": found.data.name}
            for row in comparison.rows
            for found in row.tensions
        ],
        "jackknife": jackknife,
        parts_stem(comparison): list(_omission_records(comparison)),
        "error_floor": [_variant_record(comparison, row) for row in comparison.error_floor],
        "prior_sensitivity": [_variant_record(comparison, r) for r in comparison.prior_sensitivity],
        "theories": [_theory_record(row) for row in comparison.theories],
        "crossing": [vars(row) | {"test": _test_record(row.test)} for row in comparison.crossing],
    }


def _theory_names(row: TheoryRow) -> dict[str, Any]:
    """Formulas given as text share one name, and differ in their labels."""
    return {"theory": row.model.spec.curve_name, "label": row.model.label}


def _theory_record(row: TheoryRow) -> dict[str, Any]:
    return {
        **_theory_names(row),
        "log_evidence": row.result and row.result.log_evidence,
        "delta_aic": row.delta_aic,
        "against_lcdm": _test_record(row.against_lcdm),
        "gp": _test_record(row.gp_against),
        "params": {name: limits_of(found) for name, found in row.params.items()},
        "note": " ".join(row.notes),
    }


def _omission_records(comparison: Comparison) -> Iterator[dict[str, Any]]:
    """The first of each model's has nothing left out."""
    for row in comparison.rows:
        if not (study := row.without):
            continue
        for omission in (study.whole, *study.omissions):
            part = omission.part
            yield _names(row) | {
                "data": part and part.data.name,
                "part": part and (part.name or "all"),
                "rows_left_out": int(part.rows.sum()) if part else 0,
                **{name.key: limits_of(omission.intervals.get(name.key)) for name in study.names},
                "upper_limits_95": omission.upper_limits,
                "against_lcdm": _test_record(omission.against_lcdm),
                "note": " ".join(omission.notes),
            }


def _variant_record(comparison: Comparison, row: Row) -> dict[str, Any]:
    shift, ratio = change_from_main(comparison, row)
    before = given_priors(comparison, row).model.priors.describe()
    largest, where = largest_shift(comparison, row) or (None, None)
    changed = [
        f"{name} U[{prior['min']:g}, {prior['max']:g}]"
        for name, prior in row.model.priors.describe().items()
        if before.get(name) != prior
    ]
    return _names(row) | {
        "change": row.variant,
        "changed_priors": "; ".join(changed),
        comparison.quoted.level.key: limits_of(row.level),
        comparison.quoted.slope.key: limits_of(row.slope),
        "slope_excluded_mass": row.slope_excluded_mass,
        "shift": shift,
        "error_ratio": ratio,
        "largest_shift_in_sigma": largest,
        "z_of_largest_shift": where,
        **_scores(row),
    }


def _scores(row: Row) -> dict[str, Any]:
    names = ("log_likelihood", "log_evidence", "log_evidence_error", "log_fit", "occam_penalty")
    scores = {name: getattr(row, name) for name in names}
    return scores | {"against_lcdm": _test_record(row.against_lcdm)}


def _test_record(test: Significance | None) -> dict[str, Any] | None:
    if test is None:
        return None
    of_others = ("lcdm", "null", "null_label", "cpl", "cpl_test")
    return {key: x for key, x in test.to_record().items() if key not in of_others}


def _csv(records: list[dict[str, Any]]) -> str:
    """An interval takes three columns; a column that no row fills is left out."""
    flat = [dict(_flattened(record)) for record in records]
    header = list(dict.fromkeys(key for record in flat for key in record))
    header = [key for key in header if any(record.get(key) not in (None, "") for record in flat)]
    return csv_text(header, ([record.get(key) for key in header] for record in flat))


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            is_plain = not prefix and key in ("params", "against_lcdm", "test")
            yield from _flattened(value, "" if is_plain else f"{prefix}{key}_")
        else:
            yield prefix + key, value
