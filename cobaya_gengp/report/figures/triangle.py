"""The triangle plot of the parameters, drawn by GetDist."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from getdist import MCSamples, plots
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import FixedLocator

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import effective_size, weighted_quantiles
from cobaya_gengp.parameters import Role
from cobaya_gengp.report.figures.parts import Drawn
from cobaya_gengp.report.style import COLOURS, WIDTH
from cobaya_gengp.report.summary import quoted_parameters
from cobaya_gengp.results.modes import w_of_samples
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.samples import Samples

_FEWEST_SAMPLES = 100
_FEW_PARAMETERS = 4
_FLAT = 0.35  # the least density, over the greatest
_NARROW = 0.3  # the width of a peak, over the standard deviation
_THIN = 0.98  # the correlation of a ridge that 128 bins only just resolve
_UNITS = {"H0": "km/s/Mpc", "rdrag": "Mpc", "hrdrag": "Mpc", "mnu": "eV"}
_PIVOT = "w@pivot"  # which no parameter can be called
_MARGIN, _EDGE = 0.85, 0.12  # inches


def triangle_figure(result: Posterior) -> Drawn | None:
    """Draw the triangle plot; None if there are too few samples, or no parameter varies."""
    samples, at_pivot = _with_pivot(result)
    clustering = "S8" if at_pivot else "sigma8"
    wanted = [*samples.fitted, "H0" if result.measures_scale else "hrdrag", clustering]
    names = [n for n in quoted_parameters(result) if n in wanted and _varies(samples, n)] + at_pivot
    if not names or effective_size(samples.weights) < _FEWEST_SAMPLES:
        return None
    caption = "The posterior of the parameters, by GetDist. The contours hold 68% and 95% of it."
    for reason, minor in _minor_parameters(result, names).items():
        kept = [name for name in names if name not in minor]
        if kept and len(names) > max(len(kept), _FEW_PARAMETERS):
            caption += f" Left out {reason}: {', '.join(n for n in names if n in minor)}."
            names = kept
    return Drawn(_draw(samples, names), caption)


def _with_pivot(result: Posterior) -> tuple[Samples, list[str]]:
    """The samples, with w at the pivot if the result has one; and the name of that column.

    A chain has curves for only some of its samples, and those then stand for all.
    """
    samples, ensemble, modes = result.samples, result.ensemble, result.modes
    if not modes or modes.pivot_z is None:
        return samples, []
    if len(samples.weights) != len(ensemble):
        values = {name: column[:, 0] for name, column in ensemble.values.items()}
        own = Samples.of(result.model.priors, ensemble.values, ensemble.weights)
        columns = values | own.with_H0(values["H0"], ensemble.values.get("rdrag")).columns
        if not samples.columns.keys() <= columns.keys():
            return samples, []
        samples = replace(samples, columns=columns, weights=ensemble.weights)
    w = w_of_samples(ensemble, np.array([modes.pivot_z]))[:, 0]
    return samples.with_column(_PIVOT, w, f"w({modes.pivot_z:g})"), [_PIVOT]


def _minor_parameters(result: Posterior, names: list[str]) -> dict[str, list[str]]:
    """The parameters that a crowded figure does without, by the reason."""
    priors, of_curve = result.model.priors.free, result.model.kernel.names
    of_kernels = {p.name: p.parameter.name for p in priors if p.parameter.role is Role.KERNEL}
    is_switched_off = result.diagnostics.get("switched_off_share", 0) > 0.5 and "H0" in names
    return {
        "as parameters of the early universe": ["ombh2", "ln_amplitude"],
        "as nearly equal to H0": ["H0_hyper"] * is_switched_off,
        "as hyperparameters of a drift": [n for n in of_kernels if of_kernels[n] not in of_curve],
        "as hyperparameters of the curve": list(of_kernels) * (_PIVOT in names),
        "as nearly flat": [n for n in names if n in of_kernels and _is_flat(result.samples, [n])],
    }


def _draw(samples: Samples, names: list[str]) -> Figure:
    columns = np.column_stack([samples.columns[name] for name in names])
    chain = MCSamples(
        samples=columns,
        weights=samples.weights,
        names=names,
        labels=[_label(name, samples.latex.get(name, "")) for name in names],
        ranges={name: samples.ranges[name] for name in names if name in samples.ranges},
        sampler="uncorrelated",
        settings=_smoothing(columns, samples.weights),
    )
    width = float(np.clip(1.6 * len(names), 3.4, max(WIDTH, 1.15 * len(names))))
    plotter = plots.get_subplot_plotter(width_inch=width, scaling=False)
    settings = plotter.settings
    settings.axes_fontsize, settings.axes_labelsize, settings.linewidth = 10, 12, 1.4
    settings.tight_layout = settings.line_labels = False  # that layout takes as long as the rest
    plotter.triangle_plot(chain, names, filled=True, contour_colors=[COLOURS[0]])
    for (column, x), (row, y) in combinations(enumerate(names), 2):
        if _is_flat(samples, [x, y]):
            _mark_flat(plotter.subplots[row, column])
    for axis in [a.xaxis for a in plotter.subplots[-1]] + [
        a.yaxis for a in plotter.subplots[1:, 0]
    ]:
        axis.set_major_locator(FixedLocator(axis.get_ticklocs()))  # or each panel seeks them again
    figure = plotter.fig
    pyplot.close(figure)
    low, high = _MARGIN / width, 1 - _EDGE / width
    figure.subplots_adjust(low, low, high, high)
    figure.align_labels()
    return figure


def _smoothing(columns: Array, weights: Array) -> dict[str, Any]:
    """GetDist's settings: Scott's rule, for the parameter with the fewest distinct values.

    Its automatic width takes each row for a new sample. But many curves share one value of a
    hyperparameter, and each such value would become an island. Only a peak that is far narrower
    than the standard deviation, on which Scott's rule rests, needs the automatic width.
    """
    deciles = weighted_quantiles(columns, weights, np.linspace(0.1, 0.9, 9))
    peaks = (deciles[2:] - deciles[:-2]).min(axis=0) / 0.507  # 1 for a unit normal
    covariance = np.atleast_2d(np.cov(columns.T, aweights=weights))
    deviations = np.sqrt(covariance.diagonal())
    if (peaks < _NARROW * deviations).any():
        return {}
    count = min(
        effective_size(np.bincount(np.unique(column, return_inverse=True)[1], weights))
        for column in columns.T
    )
    scale = float(np.clip(1.3 * count ** (-1 / 6), 0.3, 0.5))  # in standard deviations
    settings = {"smooth_scale_1D": scale, "smooth_scale_2D": scale, "fine_bins_2D": 128}
    correlations = np.triu(covariance / np.outer(deviations, deviations), 1)
    if np.abs(correlations).max() < _THIN:  # above this setting, GetDist takes far more bins
        settings["max_corr_2D"] = 0.86
    return settings


def _varies(samples: Samples, name: str) -> bool:
    """Whether a parameter varies by more than rounding, and in more than a stray sample."""
    low, high = weighted_quantiles(samples.columns[name], samples.weights, [0.01, 0.99])
    return bool(high - low > 1e-12 * abs(high))


def _is_flat(samples: Samples, names: list[str]) -> bool:
    """Whether their joint posterior fills the ranges of their priors nearly evenly."""
    if not all(name in samples.ranges for name in names):
        return False
    columns, ranges = [samples.columns[n] for n in names], [samples.ranges[n] for n in names]
    masses, _ = np.histogramdd(columns, 3, ranges, weights=samples.weights)
    return bool(masses.min() > _FLAT * masses.max())


def _mark_flat(axes: Axes) -> None:
    """Contours of a level density would follow its noise."""
    for contours in list(axes.collections):
        contours.remove()
    axes.text(0.5, 0.5, "nearly flat", size=10, ha="center", va="center", transform=axes.transAxes)


def _label(name: str, latex: str) -> str:
    """A user's label may be LaTeX that matplotlib cannot typeset; then the name stands in."""
    try:
        MathTextParser("path").parse(f"${latex}$")
    except ValueError:
        latex = ""
    latex = latex or r"\mathrm{" + name.replace("_", r"\_") + "}"
    return latex + (rf"\ [\mathrm{{{_UNITS[name]}}}]" if name in _UNITS else "")
