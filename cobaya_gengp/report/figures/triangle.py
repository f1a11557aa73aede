"""The triangle plot of the sampled parameters and H0."""

from itertools import combinations_with_replacement

import numpy as np
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import MaxNLocator

from cobaya_gengp.inference.mixture import effective_size
from cobaya_gengp.report.figures import densities
from cobaya_gengp.report.figures.parts import Drawn
from cobaya_gengp.report.style import COLOURS, WIDTH
from cobaya_gengp.report.summary import quoted_parameters
from cobaya_gengp.results.reconstruction import Reconstruction

FEWEST_SAMPLES = 100

_MARGIN, _EDGE = 0.85, 0.1  # inches
_FILLS = ("#C2DDEC", "#61A8CF")
_UNBOUNDED = (-np.inf, np.inf)


def triangle_figure(result: Reconstruction) -> Drawn | None:
    """None if there are too few samples, or no parameter varies."""
    samples, weights = result.samples, result.samples.weights
    wanted = [*samples.fitted, "H0" if result.measures_scale else "hrdrag"]
    caption = "The posterior of the parameters. The contours hold 68% and 95% of the samples."
    if result.diagnostics.get("switched_off_share", 0) > 0.5 and {"H0", "H0_hyper"} <= {*wanted}:
        wanted.remove("H0_hyper")  # the pair lies on a line, which has no contours
        caption += " H0_hyper is left out: it is nearly equal to H0."
    names = [n for n in quoted_parameters(result) if n in wanted and np.ptp(samples.columns[n]) > 0]
    if not names or effective_size(weights) < FEWEST_SAMPLES:
        return None
    is_chain = "Rminus1" in result.diagnostics
    binned = [
        densities.Axis.of(samples.columns[n], weights, samples.ranges.get(n, _UNBOUNDED), is_chain)
        for n in names
    ]
    labels = [f"${_drawable(samples.latex.get(name, ''), name)}$" for name in names]
    width = float(np.clip(1.7 * len(names), 3.4, max(WIDTH, 1.1 * len(names))))
    figure = Figure(figsize=(width, width))
    margin, side = _MARGIN / width, (width - _MARGIN - _EDGE) / width / len(names)
    for i, j in combinations_with_replacement(range(len(names)), 2):
        x, y = binned[i], binned[j]
        corner = margin + side * i, margin + side * (len(names) - 1 - j)
        axes = figure.add_axes((*corner, side, side), label=f"{names[i]} {names[j]}")
        axes.minorticks_off()
        axes.set(xlim=x.centres[[0, -1]], xticks=_ticks(x))
        if i == j:
            axes.plot(x.centres, densities.marginal(x, weights), color=COLOURS[0])
            axes.set(ylim=(0, 1.1), yticks=[])
        else:
            density, levels = densities.joint(x, y, weights)
            axes.contourf(x.centres, y.centres, density.T, [*levels, np.inf], colors=_FILLS)
            axes.contour(x.centres, y.centres, density.T, levels, colors=COLOURS[0], linewidths=0.7)
            axes.set(ylim=y.centres[[0, -1]], yticks=_ticks(y))
        is_bottom, is_left = j == len(names) - 1, i == 0 and j > 0
        axes.tick_params(labelsize=10, labelbottom=is_bottom, labelleft=is_left)
        axes.tick_params("x", labelrotation=45 * (len(names) > 4))
        axes.set(xlabel=labels[i] * is_bottom, ylabel=labels[j] * is_left)
        # Places that are given save matplotlib a search, and are aligned.
        away = -0.6 / (side * width)
        axes.xaxis.set_label_coords(0.5, away * (0.9 if len(names) > 4 else 0.5))
        axes.yaxis.set_label_coords(away, 0.5)
        axes.set_title("", y=1)
    return Drawn(figure, caption)


def _ticks(axis: densities.Axis) -> list[float]:
    """Clear of the ends, where the next panel's labels begin."""
    low, high = axis.centres[[12, -13]]
    found = MaxNLocator(3, steps=[1, 2, 2.5, 4, 5, 10], min_n_ticks=2).tick_values(low, high)
    return [tick for tick in found if low <= tick <= high]


def _drawable(latex: str, name: str) -> str:
    """A user's label may be LaTeX that matplotlib cannot typeset; then the name stands in."""
    try:
        MathTextParser("path").parse(f"${latex}$")
    except ValueError:
        latex = ""
    return latex or r"\mathrm{" + name.replace("_", r"\_") + "}"
