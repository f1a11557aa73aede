"""The main curve with its data, above its difference from LCDM."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.limits import is_gaussian_in
from cobaya_gengp.physics.probes.bao import BAO
from cobaya_gengp.report.bands import Bands
from cobaya_gengp.report.figures import layout
from cobaya_gengp.report.figures.layout import Key
from cobaya_gengp.report.figures.panel import (
    Panel,
    Points,
    band_keys,
    binning_caption,
    draw,
    is_line,
)
from cobaya_gengp.report.figures.parts import Drawn
from cobaya_gengp.report.references import Reference, references_of
from cobaya_gengp.report.style import COLOURS, plain
from cobaya_gengp.report.text import METHOD_TITLES, best_title
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.scale import ABSOLUTE, PLAIN, RELATIVE, SOUND_HORIZON, Scale

HEIGHTS = (3.4, 1.5)
_DIFFERENCES = {
    ABSOLUTE: r"$H - H_{\Lambda\mathrm{CDM}}$",
    SOUND_HORIZON: r"$\Delta(H\,r_\mathrm{d})$",
    RELATIVE: r"$E - E_{\Lambda\mathrm{CDM}}$",
}
_MEAN_COLOUR = "#C0399F"


def main_panel(
    result: Posterior, bands: Bands, references: Sequence[Reference], with_bao: bool = True
) -> Panel:
    scale, z = bands.scale, bands.z
    xlabel, ylabel = "$z$", f"${scale.latex}$" + f" $[{scale.unit}]$" * bool(scale.unit)
    if scale == PLAIN:
        xlabel, ylabel = map(plain, result.datasets[0].axis_labels)
    curves = [(own, own.at(scale.quantity, z, scale.rdrag_power)) for own in references]
    error = references[0].error(scale.quantity, z, scale.rdrag_power) if references else None
    points = list(_measured(result, scale, with_bao))
    return Panel(z, bands.main, ylabel, curves, points, xlabel, reference_error=error)


def zero_of(panel: Panel, scale: Scale) -> tuple[Array, str, str]:
    """What a lower panel subtracts, that panel's label, and the same for a caption."""
    if not panel.references:
        return panel.levels[2], "Residual", "the median"
    reference, curve = panel.references[0]
    return curve, _DIFFERENCES[scale], f"the {reference.label}"


def error_caption(references: Sequence[Reference]) -> str:
    return "".join(f" Grey is the 68% band of {own.label}." for own in references if own.shifts)


def hubble_figure(result: Posterior, bands: Bands) -> Drawn:
    figure, (top, bottom) = layout.grid(HEIGHTS)
    panel = main_panel(result, bands, references := references_of(result))
    zero, ylabel, below = zero_of(panel, bands.scale)
    keys = band_keys(draw(top, panel, colour=COLOURS[0]), METHOD_TITLES[result.method])
    residuals = panel.less(zero, ylabel)
    # Means over bins would hide the structure that plain data may have on any scale.
    draw(bottom, residuals if bands.scale == PLAIN else residuals.binned(), colour=COLOURS[0])
    if bands.scale != PLAIN:
        below += binning_caption([residuals])
    after_band = len(keys) - len(panel.references) - len(panel.points)
    keys[after_band:after_band] = _comparisons(top, result, bands, 0.0)
    _comparisons(bottom, result, bands, zero)
    layout.finish(figure, keys, plain(result.label), inside=bands.scale != PLAIN)
    return Drawn(
        figure,
        "The reconstruction: its median, and its 68% and 95% intervals at each point. Error bars "
        f"are the roots of the covariance's diagonal. Below, the same less {below}."
        + error_caption(references),
    )


def _comparisons(axes: Axes, result: Posterior, bands: Bands, zero: Any) -> list[Key]:
    """The optimised fit and the mean function. Neither moves the view."""
    z, keys = bands.z, []
    axes.set_ylim(axes.get_ylim())
    if bands.optimized is not None and is_gaussian_in(result.model.curve, QUANTITIES["H"]):
        name = best_title(result.model.kernel.expression, result.diagnostics).capitalize()
        limits: dict[str, Any] = {
            f"{name}, 68%": ([1, 3], (0, (5, 1.5))),
            f"{name}, 95%": ([0, 4], (0, (5, 1.5, 1, 1.5))),
        }
        if is_line(bands.optimized):
            limits = {name: ([2], (0, (2.5, 1.5)))}
        colour = COLOURS[2 if is_line(bands.optimized) else 1]
        for label, (rows, dashes) in limits.items():
            edges = (bands.optimized - zero)[rows].T
            line = axes.plot(z, edges, color=colour, linestyle=dashes, linewidth=1, zorder=2.15)[0]
            keys.append((line, label))
    if bands.mean_function is not None:
        rows = [2] if is_line(bands.mean_function) else [1, 3]
        edges = (bands.mean_function - zero)[rows].T
        line = axes.plot(z, edges, color=_MEAN_COLOUR, linewidth=0.8, zorder=1.5)[0]
        keys.append((line, "Mean function" + ", 68%" * (len(rows) - 1)))
    return keys


def _measured(result: Posterior, scale: Scale, with_bao: bool) -> Iterator[Points]:
    """The data that measure this curve at one redshift."""
    ensemble, rdrag = result.ensemble, None
    if with_bao and "rdrag" in ensemble.values:
        rdrag = np.average(ensemble.values["rdrag"][:, 0], weights=ensemble.weights)
    for probe in result.probes:
        label = plain(probe.data.label)
        if probe.is_direct and scale in (ABSOLUTE, PLAIN):
            yield Points.of(probe.data)
        elif probe.drift or not isinstance(probe, BAO):  # a drift has a figure of its own
            continue
        elif scale != RELATIVE and (found := probe.as_hubble(1.0 if scale.rdrag_power else rdrag)):
            at = "" if scale.rdrag_power else rf" at $r_\mathrm{{d}}$ = {rdrag:.1f} Mpc"
            yield Points(rf"{label}, $D_\mathrm{{H}}${at}", *found)
