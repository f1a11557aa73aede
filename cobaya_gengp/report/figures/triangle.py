"""GetDist's triangle plot of the sampled parameters and H0."""

from dataclasses import replace
from typing import Any

import numpy as np
from getdist import plots
from matplotlib import pyplot
from matplotlib.mathtext import MathTextParser

from cobaya_gengp.inference.mixture import effective_size
from cobaya_gengp.report.figures.parts import Drawn
from cobaya_gengp.report.style import COLOURS, WIDTH
from cobaya_gengp.report.summary import quoted_parameters
from cobaya_gengp.results.reconstruction import Reconstruction

FEWEST_SAMPLES = 100


def triangle_figure(result: Reconstruction) -> Drawn | None:
    """None if there are too few samples, or no parameter varies."""
    samples = result.samples
    wanted = [*samples.fitted, "H0" if result.measures_scale else "hrdrag"]
    caption = "The posterior of the parameters, with 68% and 95% contours."
    if result.diagnostics.get("switched_off_share", 0) > 0.5 and {"H0", "H0_hyper"} <= {*wanted}:
        wanted.remove("H0_hyper")  # the pair lies on a line, which has no contours
        caption += " H0_hyper is left out: it is nearly equal to H0."
    names = [n for n in quoted_parameters(result) if n in wanted and np.ptp(samples.columns[n]) > 0]
    if not names or effective_size(samples.weights) < FEWEST_SAMPLES:
        return None
    shown = replace(
        samples,
        columns={name: samples.columns[name] for name in names},
        latex={name: _drawable(samples.latex[name], name) for name in names},
    ).to_getdist()
    if "Rminus1" in result.diagnostics:
        shown.sampler = "mcmc"  # so that the smoothing allows for the autocorrelation
    _limit_smoothing(shown)
    width = float(np.clip(1.7 * len(names), 3.4, max(WIDTH, 1.2 * len(names))))
    plotter = plots.get_subplot_plotter(width_inch=width, scaling=False)
    plotter.settings.axes_fontsize, plotter.settings.axes_labelsize = 10, 12
    plotter.triangle_plot(shown, names, filled=True, contour_colors=COLOURS[:1])
    for axes in plotter.fig.axes:
        axes.minorticks_off()
    pyplot.close(plotter.fig)  # GetDist registers it with pyplot; it can still be saved
    return Drawn(plotter.fig, caption)


def _limit_smoothing(samples: Any) -> None:
    """Caps GetDist's smoothing of contours at Scott's rule.

    Where one parameter is flat it smooths both so much that a 68% contour can hold 98%.
    """
    automatic = samples.getAutoBandwidth2D

    def limited(bins: Any, x: Any, y: Any, *args: Any, **kwargs: Any) -> tuple[float, float, float]:
        along_x, along_y, correlation = automatic(bins, x, y, *args, **kwargs)
        most = min(x.N_eff_kde, y.N_eff_kde) ** (-1 / 6)  # in standard deviations
        return min(along_x, most * x.err), min(along_y, most * y.err), correlation

    samples.getAutoBandwidth2D = limited


def _drawable(latex: str, name: str) -> str:
    """A user's label may be LaTeX that matplotlib cannot typeset; then the name stands in."""
    try:
        MathTextParser("path").parse(f"${latex}$")
    except ValueError:
        return r"\mathrm{" + name.replace("_", r"\_") + "}"
    return latex
