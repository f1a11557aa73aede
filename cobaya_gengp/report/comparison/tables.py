"""A comparison as text and LaTeX."""

from collections.abc import Iterator

import numpy as np

from cobaya_gengp.gp.shapes import STEM_LATEX
from cobaya_gengp.report.comparison.records import change_from_main
from cobaya_gengp.report.table import (
    EMPTY,
    Cell,
    Table,
    interval,
    joined,
    number,
    percent,
    symbol,
    words,
)
from cobaya_gengp.report.text import CHI2, EVIDENCE, METHOD_TITLES
from cobaya_gengp.studies.comparison import Comparison, Row
from cobaya_gengp.studies.quoted import Name

_MODEL = (words("Kernel"), words("Mean"))
_EXCLUDED = symbol("P(nu<1)", r"P(\nu<1)")


def text(comparison: Comparison) -> str:
    """The average comes last."""
    data = ", ".join(f"{data.name} ({len(data)} rows)" for data in comparison.datasets)
    parts = [f"Data: {data}. Intervals hold 68.3%.", *(s.text() for s in _tables(comparison))]
    parts.append("\n".join(f"Note: {note}" for note in notes(comparison)))
    parts += [table.text() for table in _average_table(comparison)]
    return "\n\n".join(filter(None, parts))


def latex(comparison: Comparison) -> str:
    return "\n".join(table.latex() for table in (*_tables(comparison), *_average_table(comparison)))


def notes(comparison: Comparison) -> list[str]:
    """Each once, with the fits that it concerns."""
    concerned: dict[tuple[str, str], list[str]] = {}
    failed = [r for r in (*comparison.error_floor, *comparison.prior_sensitivity) if not r.result]
    for row in (*comparison.rows, *failed):
        name = label(comparison, row) + (f" ({row.variant})" if row.variant else "")
        for note in row.notes:
            concerned.setdefault((row.method, note), []).append(name)
    each_method = len(comparison.rows) // len({row.method for row in comparison.rows})
    found = [
        note
        if len(names) == each_method
        else f"{'; '.join(names)} ({METHOD_TITLES[method].lower()}): {note}"
        for (method, note), names in concerned.items()
    ]
    return [*dict.fromkeys(found), *comparison.notes]


def label(comparison: Comparison, row: Row) -> str:
    """The mean is named only if there are several."""
    several = len({other.model.mean.name for other in comparison.rows}) > 1
    return row.model.label if several else row.model.kernel.label


def _tables(comparison: Comparison) -> Iterator[Table]:
    for method, title in METHOD_TITLES.items():
        if rows := [row for row in comparison.rows if row.method == method]:
            yield _fit_table(comparison, title, rows)
            if any(row.params for row in rows):
                yield _parameter_table(f"{title} hyperparameters", rows)
    if rows := [row for row in comparison.rows if row.jackknife is not None]:
        yield _jackknife_table(comparison, rows)
    for title, rows in (
        ("With the error floor", comparison.error_floor),
        ("Under other priors", comparison.prior_sensitivity),
    ):
        if rows:
            yield _variant_table(comparison, title, rows)


def _fit_table(comparison: Comparison, title: str, rows: list[Row]) -> Table:
    header = [
        *_MODEL,
        _heading(comparison.quoted.level),
        _heading(comparison.quoted.slope),
        _EXCLUDED,
        words("corr"),
        CHI2,
        symbol("ln L", r"\ln L"),
        EVIDENCE,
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
            number(row.log_evidence),
            number(row.leave_one_out),
            percent(row.weight),
        ]
        for row in rows
    ]
    return Table(title, header, cells, 2)


def _parameter_table(title: str, rows: list[Row]) -> Table:
    """The terms of a sum share the columns of their kind, in the order written."""
    headings: dict[str, Cell] = {}
    stems = {}
    for row in rows:
        for prior in row.model.priors.free:
            hyper = prior.hyperparameter
            stems[hyper.name] = stem = hyper.stem or hyper.name
            headings.setdefault(stem, symbol(stem, STEM_LATEX.get(stem, hyper.latex)))
    cells = [
        _model_cells(row)
        + [
            joined([interval(found) for name, found in row.params.items() if stems[name] == stem])
            for stem in headings
        ]
        for row in rows
    ]
    return Table(title, [*_MODEL, *headings.values()], cells, 2)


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


def _variant_table(comparison: Comparison, title: str, rows: list[Row]) -> Table:
    header = [
        *_MODEL,
        *map(words, ("Method", "Change")),
        _heading(comparison.quoted.level),
        *map(words, ("Shift", "Error ratio")),
        symbol("ln L", r"\ln L"),
        EVIDENCE,
    ]
    cells = []
    for row in rows:
        shift, ratio = change_from_main(comparison, row)
        cells.append(
            [
                *_model_cells(row),
                words(METHOD_TITLES[row.method].lower()),
                words(row.variant),
                interval(row.level) if row.result else words("failed"),
                number(shift, "+.2f"),
                number(ratio),
                number(row.log_likelihood, ".3f"),
                number(row.log_evidence),
            ]
        )
    return Table(title, header, cells, 4)


def _average_table(comparison: Comparison) -> Iterator[Table]:
    labels = {row.model.mean.name: row.model.mean.label for row in comparison.rows}
    scale = comparison.quoted
    header = [words("Mean"), _heading(scale.level), _heading(scale.slope), _EXCLUDED]
    cells = [
        [
            words(labels[average.mean]),
            interval(average.level),
            interval(average.slope),
            percent(average.slope_excluded_mass) if average.slope_excluded_mass > 1e-9 else EMPTY,
        ]
        for average in comparison.averages
    ]
    if cells:
        yield Table("Evidence-weighted average over the kernels", header, cells)


def _heading(name: Name) -> Cell:
    return symbol(name.text, name.latex)


def _model_cells(row: Row) -> list[Cell]:
    return [words(row.model.kernel.label), words(row.model.mean.label)]


def _reduced_chi2(row: Row) -> float | None:
    return row.chi2 / row.dof if row.chi2 is not None and row.dof and row.dof > 0 else None
