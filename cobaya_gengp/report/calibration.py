"""A calibration as text, CSV, JSON and a figure."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from cobaya_gengp.report.formats import csv_text
from cobaya_gengp.report.table import Table, number, plus_minus, words
from cobaya_gengp.report.text import METHOD_TITLES
from cobaya_gengp.studies.calibration import NOMINAL_68, NOMINAL_95, Calibration, Coverage

_SHOWN_EVERY = 4  # redshifts, in the terminal


def text(found: Calibration) -> str:
    axis = "z" if found.model.is_cosmological else "x"
    names = (axis, "Bias", "Scatter", "Quoted error", "In 68.3% band", "In 95.4% band")
    parts = [f"{found.model.label}: {found.mocks} mocks of {_data(found)} from {found.truth}."]
    for method, record in found.methods.items():
        rows = [
            [
                number(found.z[i]),
                plus_minus(record.bias[i], record.bias_error[i]),
                number(record.scatter[i]),
                number(record.quoted_error[i]),
                plus_minus(100 * record.coverage_68[i], 100 * record.coverage_68_error[i], ".1f"),
                plus_minus(100 * record.coverage_95[i], 100 * record.coverage_95_error[i], ".1f"),
            ]
            for i in range(0, len(found.z), _SHOWN_EVERY)
        ]
        parts.append(Table(METHOD_TITLES[method], list(map(words, names)), rows).text())
    return "\n\n".join([*parts, "\n".join(f"Note: {note}" for note in found.notes)])


def summary(found: Calibration) -> dict[str, Any]:
    return {
        "data": [data.name for data in found.model.datasets],
        "kernel": found.model.kernel.expression,
        "mean": found.model.mean.name,
        "priors": found.model.priors.describe(),
        "truth": found.truth,
        "mocks": found.mocks,
        "seed": found.seed,
        "z": found.z,
        **{method: asdict(record) for method, record in found.methods.items()},
        "diagnostics": found.diagnostics,
        "notes": found.notes,
    }


def files(found: Calibration) -> dict[str, bytes | str]:
    header = ["method", "z", *(column.name for column in fields(Coverage))]
    rows = [
        [method, *row]
        for method, record in found.methods.items()
        for row in np.transpose([found.z, *asdict(record).values()])
    ]
    return {"calibrate.csv": csv_text(header, rows), **_figure(found)}


def _data(found: Calibration) -> str:
    return " + ".join(data.name for data in found.model.datasets)


def _figure(found: Calibration) -> dict[str, bytes]:
    from matplotlib.figure import Figure

    from cobaya_gengp.report.style import COLOURS, HUBBLE_UNIT, WIDTH, paper_style, plain, save

    styles = {"optimized": (COLOURS[1], "--"), "marginalized": (COLOURS[0], "-")}
    is_hubble = found.model.is_cosmological
    with paper_style():
        figure = Figure(figsize=(WIDTH, 6.2), layout="constrained")
        panels = figure.subplots(3, sharex=True)
        for method, record in found.methods.items():
            colour, dash = styles[method]
            curves = (
                (100 * record.coverage_68, 100 * record.coverage_68_error),
                (100 * record.coverage_95, 100 * record.coverage_95_error),
                (record.bias, record.bias_error),
            )
            for axes, (value, error) in zip(panels, curves, strict=True):
                axes.plot(found.z, value, dash, color=colour, label=METHOD_TITLES[method])
                axes.fill_between(found.z, value - error, value + error, fc=colour, alpha=0.25)
        for axes, ideal in zip(panels, (100 * NOMINAL_68, 100 * NOMINAL_95, 0), strict=True):
            axes.axhline(ideal, color="black", lw=0.8, ls=":", label="Ideal")
        panels[0].set_ylabel("In the 68.3% band [%]")
        panels[1].set_ylabel("In the 95.4% band [%]")
        panels[2].set_ylabel(f"Bias {HUBBLE_UNIT}" if is_hubble else "Bias")
        panels[2].set(xlabel="$z$" if is_hubble else "$x$", xlim=found.z[[0, -1]])
        title = f"{found.model.label}: {found.mocks} mocks of {_data(found)}"
        panels[0].set_title(f"{plain(title)}\nTruth: {plain(found.truth)}", wrap=True)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
        figure.align_ylabels()
        return save(figure, "calibrate")
