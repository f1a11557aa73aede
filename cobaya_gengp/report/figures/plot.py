"""`Reconstruction.plot`: one panel of a report, on the user's axes and in the user's style."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.numerics.mixture import TWO_SIGMA
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.report import bands
from cobaya_gengp.report.drifts import with_steps
from cobaya_gengp.report.figures import potential, probes
from cobaya_gengp.report.figures.derived import quantity_panel
from cobaya_gengp.report.figures.hubble import main_panel
from cobaya_gengp.report.figures.measurements import function_panel
from cobaya_gengp.report.figures.panel import Panel, draw
from cobaya_gengp.report.figures.parts import MARKERS
from cobaya_gengp.report.references import Reference, references_of
from cobaya_gengp.report.style import plain
from cobaya_gengp.report.summary import with_lcdm_test
from cobaya_gengp.results.functions import Function
from cobaya_gengp.results.named import DRIFT_NAMES, PLAIN_NAMES, cosmological_quantities
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.queries import Omegam

_OF_DATA = ("data", "residuals")


def plot(
    result: Posterior,
    name: str | Function,
    ax: Axes | None,
    *,
    z: ArrayLike | None,
    omegam: Omegam,
    data: str | None,
    color: Any,
    label: str | None,
    references: bool,
    band_95: bool,
    prior: bool,
    seed: int,
) -> Axes:
    """`Reconstruction.plot` describes the arguments."""
    if callable(name):
        panel = function_panel(result, name, _redshifts(result, "", z), omegam, data, prior, seed)
        return _alone(ax, panel, plain(result.label) if label is None else label, color, band_95)
    is_cosmological = result.model.is_cosmological
    names = (
        [*cosmological_quantities(), *DRIFT_NAMES, potential.NAME]
        if is_cosmological
        else PLAIN_NAMES
    )
    choices = [*names, *_OF_DATA]
    if name not in choices:
        raise unknown("plot", name, choices)
    if data is not None and name not in (*_OF_DATA, *DRIFT_NAMES):
        raise InputError(f"`data` picks the data of data, residuals, drift or eta, not of {name}")
    if name in _OF_DATA and (prior or not (z is None and omegam is None)):
        raise InputError(f"`z`, `omegam` and `prior` are for a quantity, not for a plot of {name}")
    has_lines = references and name not in DRIFT_NAMES
    lines = references_of(with_lcdm_test(result, seed)) if has_lines else []
    if name in _OF_DATA:
        panels = _of_data(result, name == "residuals", data, lines, seed)
    else:
        at = _redshifts(result, name, z)
        interval = bands.prior_band(result, name, at, data) if prior else None
        panels = [
            replace(_of_quantity(result, name, at, omegam, lines, seed, data), prior=interval)
        ]

    label = plain(result.label) if label is None else label
    if len(panels) == 1:
        return _alone(ax, panels[0], label, color, band_95)
    axes = ax or _new_axes()
    for panel, marker in zip(panels, cycle(MARKERS)):
        unnamed = [points._replace(label="_nolegend_") for points in panel.points]
        before = len(axes.lines)
        draw(
            axes,
            replace(panel, points=unnamed),
            panel.ylabel,
            color,
            marker=marker,
            band_95=band_95,
        )
        median, *others = axes.lines[before:]
        for line in others:  # so that each quantity's references can be told
            line.set_color(median.get_color())
    stem = probes.stem_of(_chosen(result, data)) or ""
    axes.set_ylabel(
        plain("Residual [%]") if name == "residuals" else probes.SHARED_LABELS.get(stem, "")
    )
    if ax is None:
        axes.legend()
    return axes


def _alone(ax: Axes | None, panel: Panel, label: str, color: Any, band_95: bool) -> Axes:
    axes = ax or _new_axes()
    draw(axes, panel, label, color, band_95=band_95)
    if ax is None:
        axes.legend()
    return axes


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots()[1]


def _redshifts(result: Posterior, name: str, z: ArrayLike | None) -> Array:
    if z is None:
        grid = bands.grid([result])
        if name in DRIFT_NAMES:
            return with_steps(grid, list(result.datasets))
        return grid[1:] if name in ("mu", "mu_plus_5logh", "Om") else grid  # limits at z = 0
    if len(given := np.unique(np.asarray(z, dtype=float))) < 2:
        raise InputError("a plot needs at least two redshifts in z")
    return given


def _of_quantity(
    result: Posterior,
    name: str,
    z: Array,
    omegam: Omegam,
    lines: list[Reference],
    seed: int,
    data: str | None = None,
) -> Panel:
    if name in ("H", "y"):  # as much of it as the result measures
        main = bands.quantiles(result, result.scale, z, seed)
        return main_panel(result, bands.Bands(result.scale, z, main), lines)
    if name == potential.NAME:
        return potential.potential_panel(potential.Paths.of(result, z[-1], seed), lines)
    levels = result.quantiles(name, z, TWO_SIGMA, omegam=omegam, data=data, seed=seed)
    if np.isnan(levels).all():
        raise InputError(f"{name} is undefined on most curves at all these redshifts")
    if result.model.is_cosmological:
        return quantity_panel(result, name, z, levels, lines, data)
    (x, y), order = map(plain, result.datasets[0].axis_labels), result.quantity(name).order
    return Panel(z, levels, f"Derivative {order} of {y}", xlabel=x)


def _of_data(
    result: Posterior, as_residuals: bool, data: str | None, lines: list[Reference], seed: int
) -> list[Panel]:
    probe = _chosen(result, data)
    if stem := probes.stem_of(probe, data):
        shown = probes.shown_in(result, stem, lines, seed, probe.data)
        shown = [own for own in shown if own.quantity == data] or shown
        return [own.residuals if as_residuals else own.measured for own in shown]
    name = "H" if result.model.is_cosmological else "y"
    panel = _of_quantity(result, name, bands.grid([result]), None, lines, seed)
    panel = replace(panel, points=[p for p in panel.points if p.values is probe.data.values])
    return [panel.less(panel.levels[2], f"Residual of {panel.ylabel}") if as_residuals else panel]


def _chosen(result: Posterior, data: str | None) -> Probe:
    """The first data set that can be drawn and has this name, or rows of this quantity."""
    drawable = [probe for probe in result.probes if probe.figure or probe.data.z.any()]
    if not drawable:
        raise InputError("this result has no data that can be drawn against redshift")
    names = [[probe.data.name, *probe.data.quantities] for probe in drawable]
    for probe, own in zip(drawable, names, strict=True):
        if data is None or data in own:
            return probe
    raise unknown("data", data, dict.fromkeys(name for own in names for name in own))
