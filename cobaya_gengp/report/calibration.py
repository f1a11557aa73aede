"""A calibration as text, CSV, JSON and a figure."""

import math
import textwrap
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from cobaya_gengp.physics.cosmology.expansion import CURVATURE, THEORIES
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.report.formats import csv_text
from cobaya_gengp.report.table import EMPTY, Table, number, plus_minus, words
from cobaya_gengp.report.text import METHOD_TITLES
from cobaya_gengp.studies.calibration import NOMINAL_68, NOMINAL_95, Calibration, Coverage

_SHOWN = 6  # redshifts, in the terminal
_NEARLY_ALL = 0.9
_TITLE_WIDTH, _TERMS_A_LINE = 95, 6


def text(found: Calibration) -> str:
    every = max((len(found.z) - 1) // (_SHOWN - 1), 1)
    parts, shown = [f"{_title(found)} from {found.truth}."], range(0, len(found.z), every)
    for method in found.methods:
        parts.append(_curve_table(found, method, shown).text())
        if found.derived:
            parts.append(_derived_table(found, method, shown).text())
    return "\n\n".join([*parts, "\n".join(f"Note: {note}" for note in found.notes)])


def summary(found: Calibration) -> dict[str, Any]:
    def records(methods: dict[str, Coverage]) -> dict[str, Any]:
        return {method: asdict(record) for method, record in methods.items()}

    return {
        "data": [data.name for data in found.model.datasets],
        "curve": found.model.spec.curve,
        "kernel": found.model.kernel.expression,
        "mean": found.model.mean.name,
        "priors": found.model.spec.priors,
        "truth": found.truth,
        "mocks": found.mocks,
        "seed": found.seed,
        "z": found.z,
        "quantity": found.scale.key,
        **records(found.methods),
        "derived": {name: records(methods) for name, methods in found.derived.items()},
        "diagnostics": found.diagnostics,
        "notes": found.notes,
    }


def files(found: Calibration) -> dict[str, bytes | str]:
    def rows(methods: dict[str, Coverage]) -> list[list[Any]]:
        return [
            [method, *row]
            for method, record in methods.items()
            for row in zip(found.z, *asdict(record).values(), strict=True)
        ]

    header = ["method", "z", *(column.name for column in fields(Coverage))]
    tables = {"calibrate.csv": csv_text(header, rows(found.methods))}
    if derived := [[name, *row] for name, own in found.derived.items() for row in rows(own)]:
        tables["calibrate_derived.csv"] = csv_text(["quantity", *header], derived)
    return {**tables, **_figure(found)}


def _title(found: Calibration) -> str:
    data = " + ".join(data.name for data in found.model.datasets)
    return f"{found.model.label}: {found.mocks} mocks of {data}"


def _axis(found: Calibration) -> str:
    return "z" if found.model.is_cosmological else "x"


def _curve_table(found: Calibration, method: str, shown: range) -> Table:
    record = found.methods[method]
    size = np.fmin.reduce(record.quoted_error)
    decimals = 2 - math.floor(math.log10(size)) if size > 0 else 2
    style = f".{decimals}f" if 0 <= decimals <= 6 else ".2e"
    rows = [
        [
            number(found.z[i]),
            plus_minus(record.bias[i], record.bias_error[i], style),
            number(record.scatter[i], style),
            number(record.quoted_error[i], style),
            plus_minus(100 * record.coverage_68[i], 100 * record.coverage_68_error[i], ".1f"),
            plus_minus(100 * record.coverage_95[i], 100 * record.coverage_95_error[i], ".1f"),
        ]
        for i in shown
        if np.isfinite(record.bias[i])
    ]
    names = (_axis(found), "Bias", "Scatter", "Quoted error", "In 68.3% band", "In 95.4% band")
    return Table(f"{METHOD_TITLES[method]}: {found.scale.key}", list(map(words, names)), rows)


def _derived_table(found: Calibration, method: str, shown: range) -> Table:
    rows = [[number(found.z[i])] for i in shown]
    for methods in found.derived.values():
        for row, i in zip(rows, shown, strict=True):
            inner, outer = (100 * x[i] for x in _shares(methods[method]))
            share = methods[method].counted[i] / found.mocks
            of_some = f" (of the {share:.0%} with a band)" * bool(share < _NEARLY_ALL)
            row.append(words(f"{inner:.0f}, {outer:.0f}{of_some}") if np.isfinite(inner) else EMPTY)
    title = f"{METHOD_TITLES[method]}: per cent in the 68.3% and the 95.4% band"
    return Table(title, list(map(words, ["z", *found.derived])), rows)


def _shares(record: Coverage) -> tuple[Any, Any]:
    return record.coverage_68, record.coverage_95


def _figure(found: Calibration) -> dict[str, bytes]:
    """A row for each quantity: its coverage, and its bias in units of the error that is quoted."""
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    from cobaya_gengp.report.style import COLOURS, WIDTH, paper_style, save

    colours = {"optimized": COLOURS[1], "marginalized": COLOURS[0]}
    rows = list(zip(_row_labels(found), (found.methods, *found.derived.values()), strict=True))
    marker = "o" if len(found.z) < _SHOWN * 2 else None
    with paper_style():
        figure = Figure(figsize=(WIDTH, 2 + 1.3 * len(rows)), layout="constrained")
        panels = figure.subplots(len(rows), 2, sharex=True, sharey="col", squeeze=False)
        for (left, right), (label, methods) in zip(panels, rows, strict=True):
            for method, record in methods.items():
                colour, quoted = colours[method], record.quoted_error
                for axes, dash, value, error in (
                    (left, "-", 100 * record.coverage_68, 100 * record.coverage_68_error),
                    (left, "--", 100 * record.coverage_95, 100 * record.coverage_95_error),
                    (right, "-", record.bias / quoted, record.bias_error / quoted),
                ):
                    axes.plot(found.z, value, color=colour, ls=dash, marker=marker, ms=3)
                    axes.fill_between(found.z, value - error, value + error, fc=colour, alpha=0.25)
            for axes, ideal in ((left, 100 * NOMINAL_68), (left, 100 * NOMINAL_95), (right, 0)):
                axes.axhline(ideal, color="black", lw=0.8, ls=":")
            left.set_ylabel(label)
        panels[0, 0].set_title("Coverage [%] of the 68.3% (solid)\nand the 95.4% band (dashed)")
        panels[0, 1].set_title("Bias / quoted error")
        for axes in panels[-1]:
            axes.set_xlabel(f"${_axis(found)}$")
        figure.suptitle(_figure_title(found), size=11)
        keys: list[Any] = [
            *(Line2D([], [], color=colours[m], label=METHOD_TITLES[m]) for m in found.methods),
            Patch(color="0.8", lw=0, label="Monte Carlo error"),
            Line2D([], [], color="black", lw=0.8, ls=":", label="Ideal"),
        ]
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
        return save(figure, "calibrate")


def _row_labels(found: Calibration) -> list[str]:
    from cobaya_gengp.report.style import plain

    labels = [found.scale.latex.partition(" =")[0]]
    labels += [f"{QUANTITIES[name].latex}(z)" for name in found.derived if name in QUANTITIES]
    drifting = [data for data in found.model.datasets if data.drift]
    owners = [
        "".join(f"\n{plain(line)}" for line in textwrap.wrap(data.label, 14)) for data in drifting
    ]
    return [f"${latex}$" for latex in labels] + [rf"$\Delta m(z)${owner}" for owner in owners]


def _figure_title(found: Calibration) -> str:
    """The data by their labels, and the true parameters by their symbols."""
    from cobaya_gengp.report.style import plain

    data = ", ".join(data.label for data in found.model.datasets)
    model, _, parameters = found.truth.rpartition(" with ")
    lines = textwrap.wrap(f"{found.model.label}: {found.mocks} mocks of {data}", _TITLE_WIDTH)
    lines = list(map(plain, lines))
    forms, terms = found.model.priors.forms, [f"Truth: {plain(model or parameters)}"]
    for name, value in (term.split(" = ") for term in parameters.split(", ") if model):
        latex = forms[name].latex if name in forms else _symbol(name)
        terms.append(f"${latex} = {value}$" if latex else f"{plain(name)} = {value}")
    lines += [", ".join(terms[i : i + _TERMS_A_LINE]) for i in range(0, len(terms), _TERMS_A_LINE)]
    return "\n".join(lines)


def _symbol(name: str) -> str | None:
    """The label of a true parameter that the fitted model lacks."""
    known = (CURVATURE, *(param for theory in THEORIES.values() for param in theory.declared()))
    return next((param.latex for param in known if param.name == name), None)
