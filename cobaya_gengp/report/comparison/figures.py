"""A comparison's figures."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.comparison.records import given_priors
from cobaya_gengp.report.comparison.tables import label
from cobaya_gengp.report.style import COLOURS, WIDTH, paper_style, plain, save
from cobaya_gengp.report.text import METHOD_TITLES
from cobaya_gengp.results.scale import Scale
from cobaya_gengp.studies.comparison import Comparison, Row
from cobaya_gengp.studies.quoted import Name

_MARKS = {
    "optimized": {"color": COLOURS[1], "marker": "s", "markerfacecolor": "white"},
    "marginalized": {"color": COLOURS[0], "marker": "o"},
}
_OFFSETS = {"optimized": -0.15, "marginalized": 0.15}


def figures(comparison: Comparison) -> dict[str, bytes]:
    with paper_style():
        files = save(_intervals(comparison), "compare") | save(_bands(comparison), "compare_bands")
        if any(row.jackknife is not None for row in comparison.rows):
            files |= save(_jackknife(comparison), "jackknife")
        if comparison.prior_sensitivity:
            files |= save(_sensitivity(comparison), "prior_sensitivity")
    return files


def _intervals(comparison: Comparison) -> Figure:
    scale, means = comparison.scale, {r.model.mean.name: r.model.mean for r in comparison.rows}
    entries: dict[str, dict[str, Sequence[Array | None]]] = {}
    for name, mean in means.items():
        for row in comparison.rows:
            if row.model.mean.name == name:
                entries.setdefault(label(comparison, row), {})[row.method] = row.level, row.slope
        for average in comparison.averages:
            if average.mean == name:
                title = "Average" + (f", {mean.label} mean" if len(means) > 1 else "")
                entries[title] = {"marginalized": (average.level, average.slope)}
    figure = Figure(figsize=(WIDTH, 1.3 + 0.32 * len(entries)), layout="constrained")
    for column, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        for place, methods in enumerate(entries.values()):
            for method, found in methods.items():
                offset = _OFFSETS[method] * (len(methods) > 1)
                _bar(axes, place + offset, found[column], METHOD_TITLES[method], **_MARKS[method])
        axes.set_xlabel(
            _axis_label(scale, (comparison.quoted.level, comparison.quoted.slope)[column])
        )
        _name_rows(axes, list(entries))
    _legend(figure, 2)
    return figure


def _bands(comparison: Comparison) -> Figure:
    """Each mean's curves, and below them their distance from a common one."""
    drawn = [row for row in comparison.rows if row.band is not None]
    method = drawn[-1].method if len({row.method for row in drawn}) == 1 else "marginalized"
    drawn = [row for row in drawn if row.method == method]
    means = {row.model.mean.name: row.model.mean.label for row in drawn}
    averages = {average.mean: average.band for average in comparison.averages}
    styles, z = _line_styles(drawn), comparison.z
    figure = Figure(figsize=(max(WIDTH, 2.6 * len(means)), 5.4), layout="constrained")
    grid = figure.subplots(2, len(means), sharex=True, sharey="row", squeeze=False)
    for (mean, title), (top, bottom) in zip(means.items(), grid.T, strict=True):
        own = [row for row in drawn if row.model.mean.name == mean]
        common = averages.get(mean, own[0].band)
        assert common is not None
        name = "Average" if mean in averages else own[0].model.kernel.label
        for axes, zero in ((top, 0.0), (bottom, common[1])):
            limits = common[::2] - zero
            axes.fill_between(z, *limits, color="0.87", lw=0, label=plain(f"{name}, 68%"))
            for row in own:
                assert row.band is not None
                style = styles[row.model.kernel.label]
                axes.plot(z, row.band[1] - zero, label=plain(row.model.kernel.label), **style)
        for data in (probe.data for probe in own[0].model.probes if probe.is_direct):
            top.errorbar(data.z, data.values, data.errors, fmt=".", c="0.4", lw=0.5, ms=4)
        top.set_title(f"{METHOD_TITLES[method]}, {title} mean")
        bottom.set(xlabel="$z$", xlim=(0, z[-1] * 1.01))
    grid[0, 0].set_ylabel(_axis_label(comparison.scale, Name("", "", comparison.scale.latex)))
    grid[1, 0].set_ylabel(_axis_label(comparison.scale, Name("", "", r"\mathrm{Residual}")))
    _legend(figure, 4)
    return figure


def _jackknife(comparison: Comparison) -> Figure:
    rows = [row for row in comparison.rows if row.jackknife is not None]
    panels = list(dict.fromkeys((row.method, row.model.mean.label) for row in rows))
    z, styles = np.concatenate([data.z for data in comparison.datasets]), _line_styles(rows)
    figure = Figure(figsize=(WIDTH, 1.2 + 2 * len(panels)), layout="constrained")
    grid = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for row in rows:
        assert row.jackknife is not None and row.level is not None
        axes = grid[panels.index((row.method, row.model.mean.label))]
        style = styles[row.model.kernel.label] | {"linestyle": "none"}
        shift = row.jackknife[1] - row.level[1]
        axes.plot(z, shift, marker="o", ms=3, label=plain(row.model.kernel.label), **style)
    for axes, (method, mean) in zip(grid, panels, strict=True):
        axes.axhline(0, color="0.6", lw=0.6, zorder=0)
        shift_name = Name("", "", r"\Delta H_0")
        axes.set_ylabel(_axis_label(comparison.scale, shift_name))
        axes.set_title(f"{METHOD_TITLES[method]}, {mean} mean")
    grid[-1].set_xlabel("$z$ of the point left out")
    _legend(figure, 4)
    return figure


def _sensitivity(comparison: Comparison) -> Figure:
    groups: dict[str, list[Row]] = {}
    for row in comparison.prior_sensitivity:
        groups.setdefault(label(comparison, row), [given_priors(comparison, row)]).append(row)
    colours = dict(
        zip(
            dict.fromkeys(r.variant for g in groups.values() for r in g),
            COLOURS[::-1],
            strict=False,
        )
    )
    figure = Figure(figsize=(WIDTH, 1.5 + 0.65 * len(groups)), layout="constrained")
    axes = figure.subplots()
    for place, rows in enumerate(groups.values()):
        for offset, row in zip(np.linspace(-0.3, 0.3, len(rows)), rows, strict=True):
            name = row.variant or "as given"
            _bar(axes, place + offset, row.level, name, color=colours[row.variant], marker="o")
    axes.set_xlabel(_axis_label(comparison.scale, comparison.quoted.level))
    _name_rows(axes, list(groups))
    _legend(figure, 4)
    return figure


def _bar(axes: Axes, place: float, quantiles: Array | None, name: str, **style: object) -> None:
    if quantiles is not None:
        errors = np.diff(quantiles)[:, None]
        axes.errorbar(quantiles[1], place, xerr=errors, ms=4, ls="none", label=name, **style)  # type: ignore[arg-type]


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), map(plain, names))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(len(names) - 0.5, -0.5)


def _axis_label(scale: Scale, name: Name) -> str:
    return rf"${name.latex}\ [{scale.unit}]$" if scale.unit else f"${name.latex}$"


def _line_styles(rows: list[Row]) -> dict[str, dict[str, str]]:
    styles = cycle({"color": c, "linestyle": dash} for dash in ("-", "--", ":") for c in COLOURS)
    return dict(zip(dict.fromkeys(row.model.kernel.label for row in rows), styles, strict=False))


def _legend(figure: Figure, columns: int) -> None:
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)
