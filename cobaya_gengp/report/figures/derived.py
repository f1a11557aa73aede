"""Derived quantities against LCDM: kinematics in one figure, and dark energy in its own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.interpolate import PchipInterpolator

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.limits import gives
from cobaya_gengp.report.bands import log_spaced, prior_band, rounded
from cobaya_gengp.report.derived import OF_A_FIELD, Derived
from cobaya_gengp.report.figures import layout
from cobaya_gengp.report.figures.hubble import error_caption
from cobaya_gengp.report.figures.layout import Key
from cobaya_gengp.report.figures.panel import PRIOR, Panel, band_keys, draw
from cobaya_gengp.report.figures.parts import Drawn, title_of
from cobaya_gengp.report.references import Reference, references_of
from cobaya_gengp.report.style import COLOURS, HUBBLE_UNIT
from cobaya_gengp.results.modes import MEASURED_SHARE, Modes
from cobaya_gengp.results.named import DRIFT_NAMES
from cobaya_gengp.results.posterior import Posterior

DARK_ENERGY = {
    "w": "The equation of state of dark energy",
    "f_de": "The density of dark energy, over today's",
}
# The tails of these ratios are unbounded, and would flatten all else.
_WIDEST_VIEW = {"q": (-2, 2), "j": (-6, 8), "Om": (-0.4, 1), "w": (-3, 1), "f_de": (-4, 6)}
_LEAST_VIEW = {"j": 0.2}  # or radiation alone would look like a departure from 1
_PRIOR_POINTS = 16
_UNITS = {"": "", "km/s/Mpc": f" {HUBBLE_UNIT}"}


def quantity_panel(
    result: Posterior,
    name: str,
    z: Array,
    levels: Array,
    references: Sequence[Reference],
    data: str | None = None,
) -> Panel:
    quantity = result.quantity(name, data)
    ylabel = f"${quantity.latex}{'(z)' * (not {'/', '+'} & {*quantity.latex})}$"
    ylabel += _UNITS.get(quantity.unit, f" [{quantity.unit}]")
    curves = [(line, line.at(name, z)) for line in references if name not in DRIFT_NAMES]
    has_poles = bool(quantity.denominator) and result.model.spec.curve in ("H", "f_de")
    widest = _WIDEST_VIEW.get(name, (-np.inf, np.inf))
    return Panel(
        z,
        levels,
        ylabel,
        curves,
        widest=widest,
        least_view=_LEAST_VIEW.get(name, 0.0),
        has_poles=has_poles,
        reference_error=references[0].error(name, z) if curves else None,
    )


def derived_figure(result: Posterior, derived: Derived) -> Drawn:
    names = [name for name in derived.levels if name not in (*DARK_ENERGY, *OF_A_FIELD)]
    if "fsigma8" not in names:  # with no amplitude, no data bear on growth
        names = [name for name in names if not QUANTITIES[name].needs_growth]
    elif any(probe.needs_growth for probe in result.probes):
        names.remove("fsigma8")  # it is drawn with its data
    figure, all_axes = layout.grid([1.9] * -(-len(names) // 2), columns=2)
    for axes, name in zip(all_axes, names, strict=False):
        keys = _draw(axes, result, name, derived.z, derived.levels[name])
    for axes in all_axes[len(names) :]:
        axes.remove()
    layout.finish(figure, keys)
    return Drawn(
        figure,
        "Quantities derived from joint draws of the expansion history. Where a band leaves its "
        "panel, derived.csv has the rest." + error_caption(references_of(result)),
    )


def dark_energy_figure(result: Posterior, name: str, derived: Derived) -> Drawn:
    modes = result.modes if name == "w" and result.model.curve.smoother_by else None
    figure, (axes, *below) = layout.grid([3.3, 0.8] if modes else [3.3])
    title = title_of(result)
    if (omegam := derived.numbers["omegam"]) is not None:
        given = r" \pm ".join(f"{x:g}" for x in np.trim_zeros(np.ravel(omegam), "b")) or "0"
        title += rf"; $\Omega_\mathrm{{m}} = {given}$"
    caption = f"{DARK_ENERGY[name]}: its median, and 68% and 95% intervals at each z."
    levels = derived.levels[name]
    z, shown, prior = _with_prior(result, name, derived.z, levels)
    caption += " Where the band fills the prior's, the data add little." * (prior is not None)
    keys = _draw(axes, result, name, z, shown, prior)
    low, high = axes.get_ylim()
    if prior is not None and np.mean((prior < low) | (prior > high)) > 0.8:
        keys = [(key, text.replace(PRIOR, "Prior (mostly out of view)")) for key, text in keys]
    if (blank := np.isnan(levels[2])).any():
        style: dict[str, Any] = {
            "color": "0.93",
            "transform": axes.get_xaxis_transform(),
            "zorder": 0,
        }
        padded = np.convolve(blank, [1, 1, 1], "same") > 0  # the band ends at the neighbours
        keys.append((axes.fill_between(derived.z, 0, 1, where=padded, **style), "No band"))
        caption += " It has no band where the sign of the density is not known."
    if modes:
        keys += _draw_modes(axes, below[0], modes, z[-1])
        caption += (
            f" Below: where the data measure its {modes.count:.1f} modes. {MEASURED_SHARE:.0%} of "
            f"that lies at z < {modes.z_measured:.2g}. Further out a band, however narrow, comes "
            "mostly from the smoothness of the prior and from distances that sum over all z."
        )
    layout.finish(figure, keys, title)
    return Drawn(figure, caption)


def _with_prior(
    result: Posterior, name: str, z: Array, levels: Array
) -> tuple[Array, Array, Array | None]:
    """The redshifts and the levels to draw, and the prior's band there if it has one."""
    curve = result.model.curve
    has_poles = (name, curve.name) == ("w", "f_de")  # in the prior, everywhere
    if has_poles or not gives(curve, QUANTITIES[name]):
        return z, levels, None
    if not (result.ensemble.has_curves and np.isfinite(levels).all()):  # corners may then be real
        return z, levels, prior_band(result, name, z)
    few = log_spaced(z, _PRIOR_POINTS)  # the prior of a GP changes slowly
    fine, shown = rounded(z, levels)
    prior = prior_band(result, name, few)
    return (
        fine,
        shown,
        PchipInterpolator(few, prior.T)(fine).T if np.isfinite(prior).all() else None,
    )


def _draw_modes(axes: Axes, below: Axes, modes: Modes, z_max: float) -> list[Key]:
    """Show where w is measured: veil the band past that, and mark the pivot."""
    keys: list[Key] = []
    density = np.maximum(modes.per_redshift, 0)
    below.fill_between(modes.z, density, color=COLOURS[0], alpha=0.36, linewidth=0)
    below.set(xlabel=axes.get_xlabel(), ylabel=r"Modes$\,/\,\Delta z$", xlim=(0, z_max), ylim=0)
    below.text(
        0.985,
        0.86,
        f"{modes.count:.1f} measured modes",
        ha="right",
        va="top",
        size=10,
        transform=below.transAxes,
    )
    if modes.z_measured < z_max:
        veil: dict[str, Any] = {"facecolor": (1, 1, 1, 0.5), "edgecolor": "0.8", "linewidth": 0}
        shaded = axes.axvspan(modes.z_measured, z_max, hatch="//", zorder=1.9, **veil)
        keys.append((shaded, "Barely measured"))
    if modes.pivot_z is not None and modes.pivot_w is not None:
        errors = np.diff(modes.pivot_w)[:, None]
        style: dict[str, Any] = {"color": "black", "marker": "o", "markersize": 3.5, "zorder": 4}
        pivot = axes.errorbar(modes.pivot_z, modes.pivot_w[1], errors, linestyle="none", **style)
        keys.append((pivot, "Pivot"))
    return keys


def mark_zero(axes: Axes, name: str) -> None:
    """Draw a line at zero where the sign means something. The view stays as it is."""
    low, high = axes.set_ylim(axes.get_ylim())
    if name in ("q", "f_de") and low < 0 < high:
        axes.axhline(0, color="0.5", linewidth=0.5, zorder=0)


def _draw(
    axes: Axes, result: Posterior, name: str, z: Array, levels: Array, prior: Array | None = None
) -> list[Key]:
    panel = replace(quantity_panel(result, name, z, levels, references_of(result)), prior=prior)
    keys = band_keys(draw(axes, panel, colour=COLOURS[0]))
    mark_zero(axes, name)
    if (mass := result.excluded_mass(QUANTITIES[name].order)) > 0:
        share = f"{mass:.0%}" if mass > 0.01 else "under 1%"
        nu = QUANTITIES[name].order - result.model.curve.smoother_by
        axes.set_title(rf"given $\nu > {nu}$ ({share} left out)", loc="right", size=9, pad=3)
    return keys
