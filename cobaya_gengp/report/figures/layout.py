"""Margins and legends, measured once: matplotlib's own layout takes as long as all the drawing."""

import re
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import ScaledTranslation

from cobaya_gengp.report.style import DPI, WIDTH

Key = tuple[Any, str]  # of a legend: a handle and its label

# In inches.
_BELOW, _EDGE, _GAP, _LABEL, _TICK_LABELS, _TITLE = 0.52, 0.18, 0.08, 0.28, 0.25, 0.16


def grid(heights: Sequence[float], columns: int = 1) -> tuple[Figure, list[Axes]]:
    """Rows of these heights in inches, which share their x axis."""
    figure = Figure(figsize=(WIDTH, sum(heights)), dpi=DPI)
    FigureCanvasAgg(figure)  # so that text is measured once, for this and for the PNG
    found = figure.subplots(
        len(heights), columns, sharex=True, height_ratios=heights, squeeze=False
    )
    return figure, list(found.ravel())


def finish(
    figure: Figure,
    keys: Sequence[Key],
    title: str | None = None,
    inside: bool = False,
    right: float = 0.0,
) -> None:
    """Adds the legend above the axes; or `inside` the first, at top left, if it is small enough.

    `right` is the room for a second y axis, in inches.
    """
    all_axes = figure.axes
    rows, columns = all_axes[0].get_gridspec().get_geometry()  # type: ignore[union-attr]
    height, above = figure.get_figheight(), 0.12
    if not (inside and _legend_inside(all_axes[0], keys, title)):
        above += _legend_above(figure, keys, title).get_window_extent().height / figure.dpi
    has_note = [bool(axes.get_title("right")) or _has_offset(axes) for axes in all_axes]
    above += _TITLE * any(has_note[:columns])
    gap = _GAP + _TITLE * any(has_note[columns:])
    ticks = max(_tick_width(axes) for axes in all_axes) / figure.dpi + 0.12
    for place, axes in enumerate(all_axes):
        shift = ScaledTranslation(-ticks, 0, figure.dpi_scale_trans)
        axes.yaxis.set_label_coords(0, 0.5, axes.transAxes + shift)
        below = ScaledTranslation(0, -_TICK_LABELS, figure.dpi_scale_trans)
        axes.xaxis.set_label_coords(0.5, 0, axes.transAxes + below)
        is_lowest = place + columns >= len(all_axes)
        axes.tick_params(labelbottom=is_lowest)
        axes.set_xlabel(axes.get_xlabel() * is_lowest)
        axes.set_title("", y=1)  # saves a search for its place
    total, left = height + _BELOW + above + gap * (rows - 1), ticks + _LABEL
    figure.set_figheight(total)
    figure.subplots_adjust(
        left / WIDTH,
        _BELOW / total,
        1 - (_EDGE + right) / WIDTH,
        1 - above / total,
        wspace=(left + _GAP) / ((WIDTH - _EDGE + _GAP) / columns - left - _GAP),
        hspace=gap * rows / height,
    )


def _tick_width(axes: Axes) -> float:
    return max((label.get_window_extent().width for label in axes.get_yticklabels()), default=0)


def _has_offset(axes: Axes) -> bool:
    """Whether a power of ten stands above the y axis."""
    axes.get_yticklabels()
    return bool(axes.yaxis.get_major_formatter().get_offset())


def _legend_inside(axes: Axes, keys: Sequence[Key], title: str | None) -> bool:
    """Try a legend inside the axes, where rising curves leave room for only so much."""
    options: dict[str, Any] = {"loc": "upper left", "alignment": "left", "labelspacing": 0.3}
    legend = axes.legend(*zip(*keys, strict=True), title=title, **options)
    if len(keys) > 8 or legend.get_window_extent().width > 0.48 * axes.figure.bbox.width:
        legend.remove()
        return False
    low, high = axes.get_ylim()
    axes.set_ylim(low, high + 0.1 * (high - low) * max(len(keys) - 6, 0))
    return True


def _legend_above(figure: Figure, keys: Sequence[Key], title: str | None) -> Legend:
    """Put a legend above the figure, in as few rows as fit."""
    handles, labels = [key[0] for key in keys], [_wrapped(key[1]) for key in keys]
    options: dict[str, Any] = {"loc": "upper center", "borderaxespad": 0.3, "columnspacing": 1.4}
    for columns in dict.fromkeys(-(-len(keys) // rows) for rows in range(1, len(keys) + 1)):
        legend = figure.legend(
            handles, labels, ncols=columns, title=title and _wrapped(title), **options
        )
        if columns == 1 or legend.get_window_extent().width < 0.97 * figure.bbox.width:
            break
        legend.remove()
    return legend


def _wrapped(text: str) -> str:
    """Break a label only where data sets are joined, so never within mathematics."""
    first, *others = re.split(r"(?<=, )|(?= \+ )", text)
    lines = [first]
    for part in others:
        if len(lines[-1] + part) > 90:
            lines.append("")
        lines[-1] += part
    return "\n".join(lines)
