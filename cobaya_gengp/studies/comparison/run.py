"""The course of a comparison: fit every model, describe and average them, and make notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from cobaya_gengp.datasets import load_data
from cobaya_gengp.errors import AccuracyError, InputError, unknown
from cobaya_gengp.execution import progress
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.physics.cosmology.theories import is_definition, theory_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.fits import marginalized_fit, optimized_fit
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.studies.comparison.crossing import crossing_rows
from cobaya_gengp.studies.comparison.models import (
    models_of,
    with_floor,
    with_other_priors,
    with_priors,
)
from cobaya_gengp.studies.comparison.records import Average, Comparison, Row, TheoryRow
from cobaya_gengp.studies.comparison.summaries import averages_of, describe, summarise
from cobaya_gengp.studies.comparison.theories import (
    fit_theories,
    listed_theories,
    own_names,
    theory_rows,
)
from cobaya_gengp.studies.jackknife import jackknife as jackknife_of_parts
from cobaya_gengp.studies.parts import parts_of
from cobaya_gengp.studies.quoted import band, quoted_of
from cobaya_gengp.verdicts import tension
from cobaya_gengp.verdicts.significance import NullFits

KERNELS = ("matern32", "matern52", "matern72", "matern92", "se", "dse", "matern")
METHODS = {"optimized": optimized_fit, "marginalized": marginalized_fit}

_REDSHIFTS = 50


def compare(
    data: Any,
    kernels: Sequence[str | Kernel] | str,
    means: Sequence[str] | str | None,
    priors: Mapping[str, Any] | None,
    *,
    curve: str,
    methods: Sequence[str] | str,
    jackknife: bool,
    error_floor: float | None,
    prior_sensitivity: bool,
    seed: int,
    theories: Any = None,
) -> Comparison:
    """Run a comparison. `gengp.compare` describes the arguments, and has their defaults."""
    datasets, methods = tuple(load_data(data)), list(dict.fromkeys(_listed(methods, "method")))
    for method in set(methods) - METHODS.keys():
        raise unknown("method", method, METHODS)
    kernels = _listed(kernels, "kernel")
    specs = [
        Specification(datasets, kernel, _mean_of(mean, priors), curve=curve)
        for mean in ([None] if means is None else _listed(means, "mean"))
        for kernel in kernels
    ]
    listed = {} if theories is None else listed_theories(_listed(theories, "theory"), priors)
    specs = with_priors(specs, priors, own_names(listed))
    models = models_of(specs)
    of_theories, left_out = theory_rows(listed, models[0], priors)
    by_parts = jackknife and _is_cut_into_parts(models[0], methods)
    if (prior_sensitivity or listed) and "marginalized" not in methods:
        study = "a comparison with theories" if listed else "the prior-sensitivity study"
        raise InputError(f"{study} needs the marginalised fits")
    rows = [Row(model, method) for method in methods for model in models]
    floored = [] if error_floor is None else with_floor(rows, error_floor)
    varied = with_other_priors(models) if prior_sensitivity else []

    results = _fit_all(rows, [*floored, *varied], seed)
    fits: NullFits = {}
    quoted, z = quoted_of(results), np.linspace(0, models[0].z_max or 1, _REDSHIFTS)
    mixtures = [describe(row, quoted, z, jackknife, fits) for row in progress("describing", rows)]
    for row in progress("describing", [*floored, *varied]):
        summarise(row, quoted, fits)
    for row in (row for row in varied if row.result):
        row.band = band(row.result, quoted, z).quantiles()  # type: ignore[arg-type]
    for row, spec in zip(rows, specs * len(methods), strict=True):
        if by_parts and row.result and row.method == "marginalized":
            known = {quoted: (row.level, row.slope)}
            row.without = jackknife_of_parts(spec, row.result, known, row.against_lcdm, fits)
    averages = averages_of(rows, mixtures)
    _say_tension_once(rows)
    notes = _notes(rows, averages) + left_out
    found = Comparison(models[0].datasets, quoted, z, seed, rows, averages, floored, varied, notes)
    _test_other_models(found, of_theories, fits)
    return found


def _test_other_models(found: Comparison, theories: list[TheoryRow], fits: NullFits) -> None:
    """Hold the GP of largest evidence against quintessence, and against the theories."""
    marginalised = [row for row in found.rows if row.result and row.method == "marginalized"]
    found.gp = gp = max(marginalised, key=lambda row: row.log_evidence or 0.0, default=None)
    if gp:
        found.crossing = crossing_rows(found.rows, found.prior_sensitivity, gp, fits)
        fit_theories(theories, gp, found.quoted, found.z, fits)
        found.theories = theories
    elif theories:
        cause = found.rows[-1].notes[0]
        raise AccuracyError(f"there is no GP to compare the theories with. {cause}")


def _mean_of(given: Any, priors: Any) -> Any:
    return theory_of(given, priors) if is_definition(given) else given


def _is_cut_into_parts(model: Model, methods: list[str]) -> bool:
    """Whether the jackknife leaves out parts. A lone table of H loses one point at a time."""
    if model.is_linear and (len(model.datasets) == 1 or "marginalized" not in methods):
        return False
    if "marginalized" not in methods:
        raise InputError("the jackknife of these data needs the marginalised fits")
    if len(parts_of(model.datasets)) < 2:
        raise InputError("these data cannot be cut into parts for a jackknife")
    return True


def _fit_all(rows: list[Row], variants: list[Row], seed: int) -> list[Posterior]:
    """Give each row its result, or a note. Return the results of the main `rows`."""
    for row in progress("comparing", [*rows, *variants]):
        try:
            row.result = METHODS[row.method](row.model, seed)
        except AccuracyError as error:
            row.notes.append(f"Not fitted: {error}.")
    results = [row.result for row in rows if row.result]
    if not results:
        raise AccuracyError(f"no fit succeeded. {rows[0].notes[0]}")
    return results


def _say_tension_once(rows: list[Row]) -> None:
    """Drop each row's own note of a tension, if the comparison has one for all."""
    if any(test.is_flagged for row in rows for test in row.tensions):
        for row in (row for row in rows if row.result):
            repeated = row.result.notes_by_topic.get("tension")  # type: ignore[union-attr]
            row.notes = [note for note in row.notes if note != repeated]


def _listed(given: Any, what: str) -> list[Any]:
    items = [given] if isinstance(given, str | Kernel) or is_definition(given) else list(given)
    if not items:
        raise InputError(f"compare needs at least one {what}")
    return items


def _notes(rows: list[Row], averages: list[Average]) -> list[str]:
    notes = list(_tension_notes([row.tensions for row in rows if row.tensions]))
    if any(row.method == "optimized" for row in rows):
        held = "the kernel's parameters"
        if rows[0].model.curve.is_direct:
            held = "every fitted parameter: the kernel's, a mean function's, the sound horizon"
        notes.append(f"Optimised errors leave out the uncertainty of {held}.")
    if rows[0].model.is_anchored:
        notes.append("Supernovae alone give no ln L or ln Z, and so no average over the kernels.")
    if averages and any(row.method == "marginalized" and not row.result for row in rows):
        notes.append("The average leaves out the kernels that could not be fitted.")
    return notes


def _tension_notes(by_model: list[list[tension.Tension]]) -> Iterator[str]:
    for of_one_set in zip(*by_model, strict=True):
        name = of_one_set[0].data.name
        if all(test.p_value is None for test in of_one_set):
            yield f"The other data cannot predict {name}, so nothing here tests it."
        elif flagged := [test for test in of_one_set if test.is_flagged]:
            worst = min(flagged, key=lambda test: test.p_value or 0)
            note = f"TENSION: the other data do not predict {name}: p = {worst.p_value:.1g}"
            if len(of_one_set) > 1:
                note += f" at worst, and below {tension.FLAGGED} "
                note += f"in {len(flagged)} of {len(of_one_set)} fits"
            if (worst.point_p_value or 0) < (worst.curve_p_value or 0):
                note += f". Its {worst.place} is {worst.pull:+.1f} sigma off"
            yield note + "."
