"""A comparison as text and LaTeX."""

from collections.abc import Iterator

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.shapes import STEM_LATEX
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.report.comparison.records import (
    baselines,
    change_from_main,
    cpl_test,
    largest_shift,
    limits_of,
)
from cobaya_gengp.report.table import (
    EMPTY,
    Cell,
    Table,
    interval,
    joined,
    number,
    percent,
    plus_minus,
    symbol,
    words,
)
from cobaya_gengp.report.text import CHI2, EVIDENCE, METHOD_TITLES, parameter_value
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.studies.comparison import Comparison, Row, TheoryRow
from cobaya_gengp.studies.quoted import Name

_MODEL = (words("Kernel"), words("Mean"))
_EXCLUDED = symbol("P(nu<1)", r"P(\nu<1)")
_EVIDENCE = (words("Fit"), words("Occam"), EVIDENCE)  # ln Z = fit - Occam penalty
_BAYES_FACTOR, _SIGNIFICANCE = symbol("ln B", r"\ln B"), words("Sigmas")
_DELTA_CHI2 = symbol("Delta chi2", r"\Delta\chi^2")


def text(comparison: Comparison) -> str:
    """The notes come first, and the average last."""
    data = ", ".join(f"{data.name} ({len(data)} rows)" for data in comparison.datasets)
    parts = [f"Data: {data}. Intervals hold 68.3%."]
    parts.append("\n".join(f"Note: {note}" for note in notes(comparison)))
    parts += [table.text() for table in _tables(comparison)]
    return "\n\n".join(filter(None, parts))


def latex(comparison: Comparison) -> str:
    return "\n".join(table.latex() for table in _tables(comparison))


def notes(comparison: Comparison) -> list[str]:
    """Each once, with the fits that it concerns. The best of the bad fits speaks for them all."""
    bad = [row for row in comparison.rows if row.misfit]
    misfit = min(bad, key=lambda row: row.chi2 or 0).misfit if bad else None
    concerned: dict[str, list[Row]] = {misfit: bad} if misfit else {}
    failed = [r for r in (*comparison.error_floor, *comparison.prior_sensitivity) if not r.result]
    for row in (*comparison.rows, *failed):
        for note in (note for note in row.notes if note != row.misfit):
            concerned.setdefault(note, []).append(row)
    found = [_naming(comparison, rows) + note for note, rows in concerned.items()]
    found[bool(bad) : bool(bad)] = comparison.notes
    found += [*_prior_note(comparison), *_crossing_notes(comparison)]
    return [*found, *_jackknife_notes(comparison), *_theory_notes(comparison)]


def _theory_notes(comparison: Comparison) -> Iterator[str]:
    """Those that no GP has too, each with the theories that it concerns."""
    concerned: dict[str, list[str]] = {}
    for row in comparison.theories:
        for note in row.notes:
            concerned.setdefault(note, []).append(row.model.label)
    said = {note for row in comparison.rows for note in row.notes}
    return (f"{', '.join(names)}: {note}" for note, names in concerned.items() if note not in said)


def _crossing_notes(comparison: Comparison) -> Iterator[str]:
    rows = comparison.crossing
    for reason in dict.fromkeys(row.reason for row in rows if row.reason):
        yield f"A test against quintessence has no significance: {reason}."
    if varied := [row.test for row in rows if row.variant_of_quintessence and row.test]:
        yield f"For a crossing of w = -1, under other priors on quintessence {_ranges(varied)}."


def _ranges(tests: list[Significance]) -> str:
    factors = [test.log_bayes_factor for test in tests]
    said = f"ln B runs from {min(factors):.1f} to {max(factors):.1f}"
    if sigmas := [test.sigma for test in tests if test.sigma is not None]:
        said += f", and the significance from {min(sigmas):.1f} to {max(sigmas):.1f} sigma"
    return said


def _jackknife_notes(comparison: Comparison) -> Iterator[str]:
    studies = [(row, row.without) for row in comparison.rows if row.without]
    for row, study in studies:
        model = f" ({label(comparison, row)})" * (len(studies) > 1)
        for omission in study.omissions:
            yield from (f"Without {omission.label}{model}: {note}" for note in omission.notes)
        tests = [
            (part.against_lcdm.sigma, part.label)
            for part in study.omissions
            if part.against_lcdm and part.against_lcdm.sigma is not None
        ]
        if tests:
            (least, weakest), (most, strongest) = min(tests), max(tests)
            yield (
                f"With one part left out{model}, the significance runs from {least:.1f} sigma "
                f"(without {weakest}) to {most:.1f} sigma (without {strongest})."
            )


def _prior_note(comparison: Comparison) -> Iterator[str]:
    rows = comparison.prior_sensitivity
    moved = [(row, shift) for row in rows if (shift := largest_shift(comparison, row))]
    if not moved:
        return
    row, (largest, z) = max(moved, key=lambda pair: abs(pair[1][0]))
    ratios = [change_from_main(comparison, row)[1] or 0.0 for row, _ in moved]
    yield (
        f"Under other priors {comparison.scale.key}(z) moves by up to {abs(largest):.2f} sigma, at "
        f"z = {z:.2f} ({label(comparison, row)}; {row.variant}). The error of "
        f"{comparison.quoted.level.text} is {min(ratios):.2f} to {max(ratios):.2f} times as large."
    )
    if tests := [row.against_lcdm for row in comparison.prior_sensitivity if row.against_lcdm]:
        yield f"Under them {_ranges(tests)}."


def _naming(comparison: Comparison, rows: list[Row]) -> str:
    if not rows[-1].variant and len(rows) == len(comparison.rows):
        return ""
    parts = []
    for method, title in METHOD_TITLES.items():
        own = [row for row in rows if row.method == method]
        names = [label(comparison, r) + (f" ({r.variant})" if r.variant else "") for r in own]
        if names == [label(comparison, r) for r in comparison.rows if r.method == method]:
            names = ["Every kernel"] * bool(names)
        parts += [f"{', '.join(names)} ({title.lower()})"] * bool(names)
    return "; ".join(parts) + ": "


def label(comparison: Comparison, row: Row) -> str:
    """The mean is named only if there are several."""
    several = len({other.model.mean.name for other in comparison.rows}) > 1
    return row.model.label if several else row.model.kernel.label


def mean_label(row: Row) -> str:
    mean = row.model.mean
    return mean.label if row.model.curve.is_direct or mean.theory else ""


def _tables(comparison: Comparison) -> Iterator[Table]:
    for method, title in METHOD_TITLES.items():
        if rows := [row for row in comparison.rows if row.method == method]:
            yield _fit_table(comparison, title, rows)
            if any(row.params for row in rows):
                yield _parameter_table(f"{title} parameters", rows)
    if rows := [row for row in comparison.rows if row.against_lcdm]:
        yield _significance_table(comparison, rows)
    if comparison.crossing:
        yield _crossing_table(comparison)
    yield from _check_tables(comparison)
    for title, rows in (
        ("With the error floor", comparison.error_floor),
        ("Under other priors", comparison.prior_sensitivity),
    ):
        if rows:
            yield _variant_table(comparison, title, rows)
    if comparison.averages:
        yield _average_table(comparison)
    if comparison.theories:
        yield theory_table(comparison)


def _check_tables(comparison: Comparison) -> Iterator[Table]:
    """The tables that leave data out."""
    if rows := [row for row in comparison.rows if row.tensions]:
        yield _tension_table(comparison, rows)
    if rows := [row for row in comparison.rows if row.jackknife is not None]:
        yield _jackknife_table(comparison, rows)
    if rows := [row for row in comparison.rows if row.without]:
        yield _omission_table(comparison, rows)


def _fit_table(comparison: Comparison, title: str, rows: list[Row]) -> Table:
    header = [
        *_MODEL,
        _heading(comparison.quoted.level),
        _heading(comparison.quoted.slope),
        _EXCLUDED,
        words("corr"),
        CHI2,
        symbol("ln L", r"\ln L"),
        *_EVIDENCE,
        words("LOO"),
        words("Weight"),
    ]
    cells = [
        [
            *_model_cells(row),
            interval(row.level) if row.result else words("failed"),
            interval(row.slope),
            percent(row.slope_excluded_mass or None),
            number(row.correlation),
            number(_reduced_chi2(row), ".3f"),
            number(row.log_likelihood, ".3f"),
            *_evidence_cells(row.log_fit, row.log_evidence),
            number(row.leave_one_out),
            percent(row.weight),
        ]
        for row in rows
    ]
    return _of_models(title, header, cells)


def _parameter_table(title: str, rows: list[Row]) -> Table:
    """The terms of a sum share the columns of their kind, in the order written."""
    headings: dict[str, Cell] = {}
    stems = {}
    for row in rows:
        for prior in row.model.priors.free:
            param = prior.parameter
            is_of_kernel = param.name in row.model.kernel.names
            stems[param.name] = stem = param.stem if is_of_kernel else param.name
            headings.setdefault(stem, symbol(stem, STEM_LATEX.get(stem, param.latex)))
    cells = [
        _model_cells(row)
        + [
            joined(
                [
                    _value(name, row.params, row.upper_limits)
                    for name in row.params
                    if stems[name] == stem
                ]
            )
            for stem in headings
        ]
        for row in rows
    ]
    return _of_models(title, [*_MODEL, *headings.values()], cells)


def _significance_table(comparison: Comparison, rows: list[Row]) -> Table:
    header = [words("Model"), *_EVIDENCE, _BAYES_FACTOR, _DELTA_CHI2]
    theories = baselines(comparison)
    lcdm, of_cpl = theories["lcdm"], cpl_test(comparison)
    cells = [
        [
            words(THEORIES[name].label),
            *_evidence_cells(found.log_fit, found.log_evidence),
            number(found.log_evidence - lcdm.log_evidence),
            number(found.chi2 - lcdm.chi2),
            *(_p_cells(of_cpl) if name == "cpl" and of_cpl else [EMPTY] * 2),
        ]
        for name, found in theories.items()
    ]
    cells += [
        [
            words(label(comparison, row)),
            *_evidence_cells(row.log_fit, row.log_evidence),
            number(test.log_bayes_factor),
            number(test.delta_chi2),
            *_p_cells(test),
        ]
        for row in rows
        if (test := row.against_lcdm)
    ]
    return Table("Against ΛCDM", [*header, symbol("p", "p"), _SIGNIFICANCE], cells)


def _p_cells(test: Significance) -> list[Cell]:
    return [number(test.p_value, ".2g"), _sigma(test)]


def _crossing_table(comparison: Comparison) -> Table:
    cells = [
        [
            *map(words, (row.label, row.variant_of_w, row.variant_of_quintessence)),
            number(row.test.log_bayes_factor) if row.test else words("failed"),
            *(_p_cells(row.test) if row.test else [EMPTY] * 2),
        ]
        for row in comparison.crossing
    ]
    header = [*map(words, ("Model", "Change for w", "Change for quintessence"))]
    header += [_BAYES_FACTOR, symbol("p", "p"), _SIGNIFICANCE]
    return _of_models("Must w cross -1? A GP on w against quintessence", header, cells, 3)


def theory_table(comparison: Comparison) -> Table:
    """Each theory against LCDM, and the GP against each. Its last row is the GP's own."""
    gp, lcdm = comparison.gp, comparison.theories[0]
    assert gp
    cells = [
        [
            words(row.model.label),
            _own_parameters(row),
            *_against_lcdm_cells(row.against_lcdm, row.delta_aic),
            *(_verdict_cells(row.gp_against) if row.gp_against else [EMPTY] * 2),
        ]
        for row in comparison.theories
    ]
    of_gp = _against_lcdm_cells(lcdm.gp_against)
    cells.append([words(gp.model.label), EMPTY, *of_gp, EMPTY, EMPTY])
    header = [words("Model"), words("Parameters"), _DELTA_CHI2]
    header += [symbol("Delta AIC", r"\Delta\mathrm{AIC}"), _BAYES_FACTOR, _SIGNIFICANCE]
    header += [symbol("GP's ln B", r"\ln B_\mathrm{GP}"), words("GP's sigmas")]
    return _of_models("Each theory against ΛCDM, and the GP against each", header, cells)


def _own_parameters(row: TheoryRow) -> Cell:
    if not row.result:
        return words("failed")
    cells = []
    for name, quantiles in row.params.items():
        value, latex = interval(quantiles), row.model.priors.by_name[name].parameter.latex
        cells.append(symbol(f"{name} = {value.text}", f"{latex} = {value.latex.strip('$')}"))
    return joined(cells)


def _against_lcdm_cells(test: Significance | None, delta_aic: float | None = None) -> list[Cell]:
    if test is None:
        return [EMPTY] * 4
    return [number(test.delta_chi2, "z.1f"), number(delta_aic, "z.1f"), *_verdict_cells(test)]


def _verdict_cells(test: Significance) -> list[Cell]:
    return [number(test.log_bayes_factor, "z.1f"), number(test.sigma, ".1f")]


def _tension_table(comparison: Comparison, rows: list[Row]) -> Table:
    names = ("Left out", "Model", "p", "Modes", "p of the curve", "Worst point", "Pull", "Its p")
    cells = [
        [
            words(found.data.name),
            words(label(comparison, row)),
            number(found.p_value, ".2g"),
            number(found.modes, ".1f"),
            number(found.curve_p_value, ".2g"),
            words(found.place),
            number(found.pull, "+.1f"),
            number(found.point_p_value, ".2g"),
        ]
        for own in zip(*(row.tensions for row in rows), strict=True)
        for row, found in zip(rows, own, strict=True)
    ]
    return Table("Each data set, as the others predict it", list(map(words, names)), cells, 2)


def _jackknife_table(comparison: Comparison, rows: list[Row]) -> Table:
    names = ("Method", "Lowest", "Highest", "Largest shift", "without z")
    z, cells = np.concatenate([data.z for data in comparison.datasets]), []
    for row in rows:
        assert row.jackknife is not None and row.level is not None
        medians = row.jackknife[1]
        most = np.abs(medians - row.level[1]).argmax()
        cells.append(
            [
                *_model_cells(row),
                words(METHOD_TITLES[row.method].lower()),
                number(medians.min()),
                number(medians.max()),
                number(medians[most] - row.level[1], "+.2f"),
                number(z[most], "g"),
            ]
        )
    return Table("H0 with each point left out", [*_MODEL, *map(words, names)], cells, 3)


def _omission_table(comparison: Comparison, rows: list[Row]) -> Table:
    names, cells = _omission_names(rows), []
    for row in rows:
        assert row.without
        for omission in (row.without.whole, *row.without.omissions):
            part, test = omission.part, omission.against_lcdm
            absent = words("unmeasured" if omission.is_fitted else "failed")
            values = {
                key: _value(key, omission.intervals, omission.upper_limits)
                for key in omission.intervals
            }
            cells.append(
                [
                    words(label(comparison, row) * (len(rows) > 1)),
                    words(omission.label if part else "nothing"),
                    number(int(part.rows.sum()) if part else 0, "d"),
                    *(values.get(name.key, absent) for name in names),
                    *(_test_cells(test) if test else [EMPTY] * 3),
                ]
            )
    header = [*map(words, ("Model", "Left out", "Rows")), *map(_heading, names)]
    header += [_BAYES_FACTOR, _DELTA_CHI2, _SIGNIFICANCE]
    return _of_models("With each part of the data left out", header, cells)


def _omission_names(rows: list[Row]) -> list[Name]:
    """The quantities that the jackknife over parts measures in any of its fits."""
    studies = [row.without for row in rows if row.without]
    measured = {key for s in studies for fit in (s.whole, *s.omissions) for key in fit.intervals}
    return list(dict.fromkeys(n for study in studies for n in study.names if n.key in measured))


def _value(name: str, intervals: dict[str, Array], upper_limits: dict[str, float]) -> Cell:
    """An interval, or an upper limit as the report of one fit writes it."""
    if name not in upper_limits:
        return interval(intervals[name])
    numbers = {"params": {name: limits_of(intervals[name])}, "upper_limits_95": upper_limits}
    return parameter_value(name, numbers)


def _test_cells(test: Significance) -> list[Cell]:
    return [number(test.log_bayes_factor), number(test.delta_chi2), _sigma(test)]


def _variant_table(comparison: Comparison, title: str, rows: list[Row]) -> Table:
    header = [
        *_MODEL,
        *map(words, ("Method", "Change")),
        _heading(comparison.quoted.level),
        *map(words, ("Shift", "Error ratio")),
        _heading(comparison.quoted.slope),
        symbol("Largest shift/sigma", r"\max\Delta/\sigma"),
        symbol("at z", r"\mathrm{at}\ z"),
        _EXCLUDED,
        symbol("ln L", r"\ln L"),
        *_EVIDENCE,
        _BAYES_FACTOR,
        _SIGNIFICANCE,
    ]
    cells, methods = [], {row.method for row in rows}
    for row in rows:
        (shift, ratio), test = change_from_main(comparison, row), row.against_lcdm
        largest, where = largest_shift(comparison, row) or (None, None)
        cells.append(
            [
                *_model_cells(row),
                words(METHOD_TITLES[row.method].lower() if methods != {"marginalized"} else ""),
                words(row.variant),
                interval(row.level) if row.result else words("failed"),
                number(shift, "+.2f"),
                number(ratio),
                interval(row.slope),
                number(largest, "+.2f"),
                number(where),
                percent(row.slope_excluded_mass or None),
                number(row.log_likelihood, ".3f"),
                *_evidence_cells(row.log_fit, row.log_evidence),
                *([number(test.log_bayes_factor), _sigma(test)] if test else [EMPTY] * 2),
            ]
        )
    return _of_models(title, header, cells, 4)


def _average_table(comparison: Comparison) -> Table:
    labels = {row.model.mean.name: mean_label(row) for row in comparison.rows}
    quoted = comparison.quoted
    header = [words("Mean"), _heading(quoted.level), _heading(quoted.slope), _EXCLUDED]
    cells = [
        [
            words(labels[average.mean]),
            interval(average.level),
            interval(average.slope),
            percent(average.slope_excluded_mass) if average.slope_excluded_mass > 1e-9 else EMPTY,
        ]
        for average in comparison.averages
    ]
    title = "Evidence-weighted average over the kernels, at equal prior odds"
    return _of_models(title, header, cells, 1)


def _of_models(title: str, header: list[Cell], cells: list[list[Cell]], names: int = 2) -> Table:
    """Make a table of models. Any of the first `names` columns that is empty is left out."""
    filled = sum(any(row[column].text for row in cells) for column in range(names))
    return Table(title, header, cells, filled)


def _evidence_cells(fit: float | None, evidence: float | None) -> list[Cell]:
    penalty = None if fit is None or evidence is None else fit - evidence
    return [number(fit), number(penalty), number(evidence)]


def _sigma(test: Significance) -> Cell:
    """With its Monte Carlo error, unless it is by Wilks' theorem."""
    if test.sigma is None or not test.mocks:
        return number(test.sigma)
    return plus_minus(test.sigma, test.sigma_error or 0.0)


def _heading(name: Name) -> Cell:
    return symbol(name.text, name.latex)


def _model_cells(row: Row) -> list[Cell]:
    return [words(row.model.kernel.label), words(mean_label(row))]


def _reduced_chi2(row: Row) -> float | None:
    return row.chi2 / row.dof if row.chi2 is not None and row.dof and row.dof > 0 else None
