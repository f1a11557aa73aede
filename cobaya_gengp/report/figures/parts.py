"""Pieces that several figures share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.style import WIDTH

PLANCK_LINE: dict[str, Any] = {"color": "black", "linestyle": (0, (1, 1.4)), "linewidth": 1.5}
PLANCK_LABEL = r"Planck $\Lambda$CDM"
MARKERS = "osD^v<>"
MANY_POINTS = 150


class Drawn(NamedTuple):
    figure: Figure
    caption: str


def with_residuals() -> tuple[Figure, Axes, Axes]:
    figure = Figure(figsize=(WIDTH, 5.6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2.3, 1))
    figure.align_ylabels()
    return figure, top, bottom


def shade(axes: Axes, z: Array, levels: Array, colour: str) -> list[Any]:
    """Draws the 95% and 68% bands and the median; gives their keys, the median's first."""
    alpha = 0.2
    for row in (0, 1):
        axes.fill_between(z, levels[row], levels[4 - row], color=colour, alpha=alpha, linewidth=0)
    (line,) = axes.plot(z, levels[2], color=colour, linewidth=1.6)
    return [
        line,
        *(Patch(color=colour, alpha=a, linewidth=0) for a in (alpha * (2 - alpha), alpha)),
    ]


def points(axes: Axes, z: Array, values: Array, errors: Array, **style: Any) -> Any:
    """Measurements with error bars, fainter when they are many."""
    usual: dict[str, Any] = {"color": "0.2", "marker": "o", "markersize": 3.2}
    usual |= {"elinewidth": 0.7, "zorder": 3}
    if len(z) > MANY_POINTS:
        usual |= {"markersize": 1.2, "elinewidth": 0.3, "alpha": 0.35, "zorder": 0.5}
    return axes.errorbar(z, values, errors, linestyle="none", **(usual | style))


def fit_view(axes: Axes, shown: Sequence[Array], least_span: float = 0.0) -> None:
    """Sets the vertical range to hold just these values."""
    values = np.concatenate([np.ravel(part) for part in shown])
    low, high = values[np.isfinite(values)].min(), values[np.isfinite(values)].max()
    margin = max(0.06 * (high - low), (least_span - high + low) / 2) or 1.0
    axes.set_ylim(low - margin, high + margin)


def stamp_unconverged(figure: Figure) -> None:
    style: dict[str, Any] = {"color": "#B00020", "alpha": 0.55, "weight": "bold", "rotation": 20}
    size = 5 * figure.get_figwidth()
    figure.text(0.5, 0.55, "NOT CONVERGED", ha="center", va="center", size=size, **style)
