"""A comparison's figures."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.shapes import STEM_LATEX
from cobaya_gengp.numerics.mixture import TWO_SIGMA
from cobaya_gengp.physics.probes import direct_data
from cobaya_gengp.report.comparison.records import given_priors, parts_stem
from cobaya_gengp.report.comparison.tables import label, mean_label
from cobaya_gengp.report.style import COLOURS, WIDTH, paper_style, plain, save
from cobaya_gengp.report.text import METHOD_TITLES
from cobaya_gengp.results.scale import Scale
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.studies.comparison import Comparison, Row
from cobaya_gengp.studies.quoted import Name, Quoted, band

_MARKS = {
    "optimized": {"color": COLOURS[1], "marker": "s", "markerfacecolor": "white"},
    "marginalized": {"color": COLOURS[0], "marker": "o"},
}
_LCDM: dict[str, Any] = {"color": "0.4", "lw": 0.8, "ls": "--", "label": r"$\Lambda$CDM"}
_TEST_TITLES = (r"$\ln B$ against $\Lambda$CDM", r"Significance $[\sigma]$")
_AS_GIVEN = "as given"
_OFFSETS = {"optimized": -0.15, "marginalized": 0.15}


def figures(comparison: Comparison) -> dict[str, bytes]:
    with paper_style():
        files = save(_intervals(comparison), "compare") | save(_bands(comparison), "compare_bands")
        if any(row.jackknife is not None for row in comparison.rows):
            files |= save(_jackknife(comparison), "jackknife")
        if any(row.without for row in comparison.rows):
            files |= save(_omissions(comparison), parts_stem(comparison))
        if comparison.prior_sensitivity:
            files |= save(_sensitivity(comparison), "prior_sensitivity")
            files |= save(_sensitivity_bands(comparison), "prior_sensitivity_bands")
        if comparison.theories:
            files |= save(_theories(comparison), "theories")
    return files


def _theories(comparison: Comparison) -> Figure:
    """Each theory's median over the GP's band. H is shown less the GP's median."""
    gp, z, of_lcdm = comparison.gp, comparison.z, comparison.quoted.of_lcdm
    assert gp and gp.result
    levels = band(gp.result, comparison.quoted, z).quantiles(TWO_SIGMA)
    zero = levels[2] if of_lcdm is None else 0.0
    levels = levels - zero
    figure = Figure(figsize=(WIDTH, 4.6), layout="constrained")
    axes = figure.subplots()
    for ends, colour, share in ((levels[::4], "0.92", 95), (levels[1::2], "0.8", 68)):
        axes.fill_between(z, *ends, color=colour, lw=0, label=plain(f"{gp.model.label}, {share}%"))
    axes.autoscale_view()
    axes.set(xlabel="$z$", xlim=(0, z[-1]), ylim=axes.get_ylim())  # a theory's w may have a pole
    styles = cycle({"color": c, "ls": dash} for dash in ("-", "-.", ":") for c in COLOURS[:-1])
    for row in comparison.theories:
        style = (
            _LCDM | {"color": "k", "zorder": 3} if row is comparison.theories[0] else next(styles)
        )
        if row.band is not None:
            line: dict[str, Any] = {"lw": 1.2, "label": plain(row.model.label)} | style
            axes.plot(z, row.band[1] - zero, **line)
    latex = r"\Delta " * (of_lcdm is None) + comparison.scale.latex
    axes.set_ylabel(_axis_label(comparison.scale, Name("", "", latex)))
    _legend(figure, 4)
    return figure


def _intervals(comparison: Comparison) -> Figure:
    means = {row.model.mean.name: row.model.mean for row in comparison.rows}
    entries: dict[str, dict[str, Sequence[Array | None]]] = {}
    for name, mean in means.items():
        for row in comparison.rows:
            if row.model.mean.name == name:
                entries.setdefault(label(comparison, row), {})[row.method] = _quoted(row)
        for average in comparison.averages:
            if average.mean == name:
                title = "Average" + (f", {mean.label} mean" if len(means) > 1 else "")
                entries[title] = {"marginalized": (average.level, average.slope)}
    figure = Figure(figsize=(WIDTH, 1.3 + 0.32 * len(entries)), layout="constrained")
    panels = _panels(figure, comparison, list(map(plain, entries)))
    for place, methods in enumerate(entries.values()):
        for method, found in methods.items():
            offset = _OFFSETS[method] * (len(methods) > 1)
            for axes, shown in zip(panels, found, strict=False):
                _bar(axes, place + offset, shown, METHOD_TITLES[method], **_MARKS[method])
    _legend(figure, 3)
    return figure


def _panels(
    figure: Figure, comparison: Comparison, names: list[str], further: Sequence[Quoted] = ()
) -> Sequence[Axes]:
    """Side by side: the two quoted numbers, any `further` ones, and the test against LCDM."""
    quoted = comparison.quoted
    titles = [
        _axis_label(pair.scale, name)
        for pair in (quoted, *further)
        for name in (pair.level, pair.slope)
    ]
    is_tested = any(row.against_lcdm for row in comparison.rows)
    titles += _TEST_TITLES * is_tested
    panels = figure.subplots(1, len(titles), sharey=True)
    for axes, title in zip(panels, titles, strict=True):
        axes.set(xlabel=title, xmargin=0.1)
        ticks = 5 if title in _TEST_TITLES else 14 // len(titles) + 1  # their labels are short
        axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
        _name_rows(axes, names)
    if quoted.of_lcdm is not None:
        for axes, of_lcdm in zip(panels, (quoted.of_lcdm, quoted.of_lcdm, 0, 0), strict=False):
            axes.axvline(of_lcdm, **_LCDM)
    return panels


def _quoted(row: Row) -> list[Array | None]:
    return [row.level, row.slope, *_test_intervals(row.against_lcdm)]


def _test_intervals(test: Significance | None) -> list[Array | None]:
    """The intervals of ln B and of the significance, from their Monte Carlo errors."""
    if test is None:
        return []
    spread = np.array([-1, 0, 1])
    return [
        test.log_bayes_factor + spread * test.log_bayes_factor_error,
        None if test.sigma is None else test.sigma + spread * (test.sigma_error or 0.0),
    ]


def _omissions(comparison: Comparison) -> Figure:
    """Each fit without a part of the data, against the first model's fit to all of them."""
    rows, quoted = [row for row in comparison.rows if row.without], comparison.quoted
    studies = [row.without for row in rows if row.without]
    further = [pair for pair in studies[0].quoted if pair != quoted][:1]  # of fits with no scale
    names = [name for pair in (quoted, *further) for name in (pair.level, pair.slope)]
    labels = [
        "Nothing",
        *(omission.label.replace(": Lya", ": Lyα") for omission in studies[0].omissions),
    ]
    height = 1.3 + len(labels) * (0.19 + 0.05 * len(rows))
    figure = Figure(figsize=(1.25 * WIDTH, height), layout="constrained")
    panels = _panels(figure, comparison, list(map(plain, labels)), further)
    panels[0].set_ylabel("Left out")
    offsets = (np.arange(len(rows)) - (len(rows) - 1) / 2) * 0.7 / len(rows)
    for row, study, offset, colour in zip(rows, studies, offsets, cycle(COLOURS), strict=False):
        for place, omission in enumerate((study.whole, *study.omissions)):
            shown = [omission.intervals.get(name.key) for name in names]
            shown += _test_intervals(omission.against_lcdm)
            for axes, limits in zip(panels, shown, strict=False):
                name = plain(label(comparison, row))
                _bar(axes, place + offset, limits, name, color=colour, marker="o")
                if row is rows[0]:
                    _mark_omission(axes, place, limits, omission.is_fitted)
    _legend(figure, 4)
    return figure


def _mark_omission(axes: Axes, place: int, limits: Array | None, is_fitted: bool) -> None:
    """The fit to all the data runs down the panel, and a missing bar is explained."""
    if limits is None:
        style: dict[str, Any] = {"ha": "center", "va": "center", "size": "small", "color": "0.35"}
        style["bbox"] = {"fc": "white", "lw": 0, "pad": 1}
        reason = "unmeasured" if is_fitted else "failed"
        axes.text(0.5, place, reason, transform=axes.get_yaxis_transform(), **style)
    elif place == 0:
        axes.axvspan(limits[0], limits[2], color="0.9", lw=0, zorder=0, label="All data, 68%")
        axes.axvline(limits[1], color="0.65", lw=0.8, zorder=1)


def _bands(comparison: Comparison) -> Figure:
    """Each mean's curves, and below them their distance from a common one."""
    drawn = [row for row in comparison.rows if row.band is not None]
    method = drawn[-1].method if len({row.method for row in drawn}) == 1 else "marginalized"
    drawn = [row for row in drawn if row.method == method]
    means = {row.model.mean.name: mean_label(row) for row in drawn}
    averages = {average.mean: average.band for average in comparison.averages}
    styles, z = _line_styles(drawn), comparison.z
    lines = 2 if len(styles) > 1 else 1  # one kernel has no other to differ from
    figure = Figure(figsize=(max(WIDTH, 2.6 * len(means)), 1.8 + 1.8 * lines), layout="constrained")
    grid = figure.subplots(lines, len(means), sharex=True, sharey="row", squeeze=False)
    for (mean, title), column in zip(means.items(), grid.T, strict=True):
        own = [row for row in drawn if row.model.mean.name == mean]
        common = averages.get(mean, own[0].band)
        assert common is not None
        name = "Average" if mean in averages else own[0].model.kernel.label
        for axes, zero in zip(column, (0.0, common[1]), strict=False):
            limits = common[::2] - zero
            axes.fill_between(z, *limits, color="0.87", lw=0, label=plain(f"{name}, 68%"))
            for row in own:
                assert row.band is not None
                style = styles[row.model.kernel.label]
                axes.plot(z, row.band[1] - zero, label=plain(row.model.kernel.label), **style)
        _references(column[0], comparison)
        column[0].set_title(METHOD_TITLES[method] + f", {title} mean" * bool(title))
        column[-1].set(xlabel="$z$", xlim=(0, z[-1] * 1.01))
    for axes, latex in zip(
        grid[:, 0], (comparison.scale.latex, r"\mathrm{Residual}"), strict=False
    ):
        axes.set_ylabel(_axis_label(comparison.scale, Name("", "", latex)))
    _legend(figure, 4)
    return figure


def _references(axes: Axes, comparison: Comparison) -> None:
    """What a band is to be held against: a cosmological constant, or the measurements of H."""
    if comparison.quoted.of_lcdm is not None:
        axes.axhline(comparison.quoted.of_lcdm, **_LCDM)
        return
    measured = direct_data(comparison.rows[0].model.probes)
    for data, marker in zip(measured, cycle(".s^v"), strict=False):
        style: dict[str, Any] = {"fmt": marker, "c": "0.4", "lw": 0.5, "ms": 3.5}
        axes.errorbar(data.z, data.values, data.errors, label=plain(data.label), **style)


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


def _variants(comparison: Comparison) -> tuple[dict[str, list[Row]], dict[str, dict[str, str]]]:
    """Group the rows by model, the main one first; and give each variant a style."""
    groups: dict[str, list[Row]] = {}
    for row in comparison.prior_sensitivity:
        groups.setdefault(label(comparison, row), [given_priors(comparison, row)]).append(row)
    names = dict.fromkeys(row.variant for row in comparison.prior_sensitivity)
    styles = (
        {"color": colour, "linestyle": dash, "marker": marker}
        for dash, marker in (("-", "o"), ("--", "s"), (":", "^"))
        for colour in COLOURS[:-1]
    )
    given = {"color": COLOURS[-1], "linestyle": "-", "marker": "D"}
    return groups, {"": given} | dict(zip(names, styles, strict=False))


def _variant_label(row: Row) -> str:
    words = (row.variant or _AS_GIVEN).split()
    latex = {prior.parameter.name: prior.parameter.latex for prior in row.model.priors.all}
    latex |= STEM_LATEX
    return " ".join(f"${latex[word]}$" if word in latex else word for word in words)


def _sensitivity(comparison: Comparison) -> Figure:
    """A line for each model, with its variants in colours; or for a lone model, each variant."""
    groups, styles = _variants(comparison)
    lines, is_lone = list(groups.values()), len(groups) == 1
    names = [_variant_label(row) for row in lines[0]] if is_lone else list(map(plain, groups))
    lines = [[row] for row in lines[0]] if is_lone else lines
    height = 1.5 + len(lines) * (0.22 if is_lone else 0.11 * len(styles))
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    panels = _panels(figure, comparison, names)
    for place, rows in enumerate(lines):
        offsets = np.zeros(1) if is_lone else np.linspace(-0.33, 0.33, len(rows))
        for offset, row in zip(offsets, rows, strict=True):
            name = "" if is_lone else _variant_label(row)
            for axes, shown in zip(panels, _quoted(row), strict=False):
                _bar(axes, place + offset, shown, name, **styles[row.variant])
    _legend(figure, 4)
    return figure


def _sensitivity_bands(comparison: Comparison) -> Figure:
    """Draw each model's medians under other priors, on its band under those given."""
    (groups, styles), z = _variants(comparison), comparison.z
    columns = min(len(groups), 2)
    lines = -(-len(groups) // columns)
    figure = Figure(figsize=(WIDTH, 1.8 + 1.9 * lines), layout="constrained")
    is_dark_energy, first = comparison.quoted.of_lcdm is not None, None
    for place, (title, rows) in enumerate(groups.items()):
        axes = figure.add_subplot(lines, columns, place + 1, sharey=first)
        first, given = first or axes, rows[0].band
        axes.set(title=plain(title), xlabel="$z$", xlim=(0, z[-1]))
        if given is None:
            continue
        zero = 0.0 if is_dark_energy else given[1]
        axes.fill_between(z, *(given[::2] - zero), color="0.87", lw=0, label=f"{_AS_GIVEN}, 68%")
        for row in rows:
            if row.band is not None:
                style: dict[str, Any] = styles[row.variant] | {"marker": ""}
                axes.plot(z, row.band[1] - zero, label=_variant_label(row), lw=1, **style)
        if is_dark_energy:
            _references(axes, comparison)
        if not place % columns:
            name = Name("", "", ("" if is_dark_energy else r"\Delta ") + comparison.scale.latex)
            axes.set_ylabel(_axis_label(comparison.scale, name))
    _legend(figure, 4)
    return figure


def _bar(axes: Axes, place: float, quantiles: Array | None, name: str, **style: Any) -> None:
    if quantiles is not None:
        style |= {"ms": 4, "linestyle": "none", "label": name}
        axes.errorbar(quantiles[1], place, xerr=np.diff(quantiles)[:, None], **style)


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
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
    if entries:
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)
