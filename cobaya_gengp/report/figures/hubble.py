"""The curve with its data, above its difference from Planck's LCDM: one result, or several."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.bands import Bands, planck_curve
from cobaya_gengp.report.figures import parts
from cobaya_gengp.report.figures.parts import PLANCK_LABEL, PLANCK_LINE, Drawn
from cobaya_gengp.report.style import COLOURS, plain
from cobaya_gengp.report.text import METHOD_TITLES
from cobaya_gengp.results.reconstruction import Reconstruction
from cobaya_gengp.results.scale import ABSOLUTE, PLAIN, RELATIVE, SOUND_HORIZON, Scale

Measured = tuple[str, Array, Array, Array]  # a label, redshifts, values and errors

_RESIDUAL_LABELS = {
    ABSOLUTE: r"$H - H_\mathrm{Planck}$",
    SOUND_HORIZON: "Difference from Planck",
    RELATIVE: r"$E - E_\mathrm{Planck}$",
    PLAIN: "$y$ − median",
}
_DASHES = ("solid", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1.5)))
_MEAN_COLOUR = "#C0399F"


def hubble_figure(result: Reconstruction, bands: Bands) -> Drawn:
    figure, top, bottom = parts.with_residuals()
    z, scale = bands.z, bands.scale
    reference = bands.main[2] if scale == PLAIN else planck_curve(scale, z)
    keys: dict[str, Any] = {}
    for axes, zero in ((top, 0.0), (bottom, reference)):
        keys = _draw_bands(axes, result, bands, zero)
    keys |= _finish(top, bottom, scale, z, reference, [bands.main], list(_measured(result, scale)))
    _legend(figure, top, scale, list(keys.items()), plain(result.label))
    below = "the median" if scale == PLAIN else "Planck's flat ΛCDM"
    return Drawn(
        figure,
        "The reconstruction: its median, and its 68% and 95% intervals at each point. Error bars "
        f"are the roots of the covariance's diagonal. Below, the same less {below}.",
    )


def overlay_figure(
    results: Sequence[Reconstruction], labels: Sequence[str], bands: Sequence[Bands]
) -> Drawn:
    figure, top, bottom = parts.with_residuals()
    z, scale = bands[0].z, bands[0].scale
    reference = bands[0].main[2] if scale == PLAIN else planck_curve(scale, z)
    keys = []
    for label, own, colour, dashes in zip(labels, bands, cycle(COLOURS), cycle(_DASHES)):
        for axes, zero in ((top, 0.0), (bottom, reference)):
            _, lower, median, upper, _ = own.main - zero
            band = axes.fill_between(z, lower, upper, color=colour, alpha=0.16, linewidth=0)
            axes.plot(z, lower, z, upper, color=colour, linewidth=0.5, alpha=0.7)
            (line,) = axes.plot(z, median, color=colour, linestyle=dashes)
        keys.append((plain(label), (band, line)))
    # Each set once. BAO points would move with each run's r_d, so H shows none.
    direct = {
        found[1].tobytes() + found[2].tobytes(): found
        for result in results
        for found in _measured(result, scale, with_bao=scale == SOUND_HORIZON)
    }
    shown = [own.main[1:4] for own in bands]
    keys += _finish(top, bottom, scale, z, reference, shown, list(direct.values())).items()
    _legend(figure, top, scale, keys, None)
    below = "the first run's median" if scale == PLAIN else "Planck's flat ΛCDM"
    return Drawn(figure, f"Each run's median and 68% interval. Below, the same less {below}.")


def _draw_bands(axes: Axes, result: Reconstruction, bands: Bands, zero: Any) -> dict[str, Any]:
    z, keys = bands.z, {}
    method = METHOD_TITLES[result.method]
    line, inner, outer = parts.shade(axes, z, bands.main - zero, COLOURS[0])
    if _is_line(bands.main):
        keys["Best fit"] = line
    else:
        keys |= {f"{method}, 68%": (inner, line), f"{method}, 95%": outer}
    if bands.optimized is not None:
        limits = {"Optimised, 68%": ([1, 3], _DASHES[1]), "Optimised, 95%": ([0, 4], _DASHES[2])}
        if _is_line(bands.optimized):
            is_gp = result.model.curve.has_process
            limits = {"Optimised" if is_gp else "Best sample": ([2], _DASHES[1])}
        for label, (rows, dashes) in limits.items():
            edges = (bands.optimized - zero)[rows].T
            keys[label] = axes.plot(z, edges, color=COLOURS[1], linestyle=dashes, linewidth=1)[0]
    if bands.mean_function is not None:
        _, lower, median, upper, _ = bands.mean_function - zero
        style: dict[str, Any] = {"color": _MEAN_COLOUR, "zorder": 0.8}
        if _is_line(bands.mean_function):
            keys["Mean function"] = axes.plot(z, median, linewidth=1, **style)[0]
        else:
            edge = axes.plot(z, lower, z, upper, linewidth=0.7, **style)[0]
            band = axes.fill_between(z, lower, upper, alpha=0.08, linewidth=0, **style)
            keys["Mean function, 68%"] = (band, edge)
    return keys


def _finish(
    top: Axes,
    bottom: Axes,
    scale: Scale,
    z: Array,
    reference: Array,
    levels: Sequence[Array],
    measured: Sequence[Measured],
) -> dict[str, Any]:
    """Adds the reference, the data and the axes' labels and ranges; gives the new keys."""
    keys: dict[str, Any] = {}
    if scale != PLAIN:
        (keys[PLANCK_LABEL],) = top.plot(z, reference, **PLANCK_LINE)
        bottom.axhline(0, **PLANCK_LINE)
    residuals = [part - reference for part in levels]
    for (label, at, values, errors), marker in zip(measured, cycle(parts.MARKERS)):
        style = {"marker": marker, "markerfacecolor": "0.2" if marker == "o" else "white"}
        residual = values - np.interp(at, z, reference)
        residuals += [residual - np.median(errors), residual + np.median(errors)]
        keys[label] = parts.points(top, at, values, errors, **style)
        parts.points(bottom, at, residual, errors, **style)
    parts.fit_view(bottom, [*residuals, np.zeros(1)])
    top.set_ylabel(f"${scale.latex}$" + f" $[{scale.unit}]$" * bool(scale.unit))
    margin = 0.01 * np.ptp(z) * any(at[0] <= z[0] for _, at, _, _ in measured)
    bottom.set(xlim=(z[0] - margin, z[-1]), ylabel=_RESIDUAL_LABELS[scale])
    bottom.set_xlabel("$x$" if scale == PLAIN else "$z$")
    return keys


def _legend(
    figure: Figure, top: Axes, scale: Scale, keys: Sequence[tuple[str, Any]], title: str | None
) -> None:
    labels, handles = zip(*keys, strict=True)
    if scale == PLAIN or len(keys) > 8:  # H rises, and leaves room for only so much at top left
        figure.legend(
            handles, labels, loc="outside upper center", ncols=3 if title else 2, title=title
        )
    else:
        low, high = top.get_ylim()
        top.set_ylim(low, high + 0.1 * (high - low) * max(len(keys) - 6, 0))
        top.legend(
            handles, labels, loc="upper left", title=title, alignment="left", labelspacing=0.3
        )


def _measured(result: Reconstruction, scale: Scale, with_bao: bool = True) -> Iterator[Measured]:
    """The data that measure this curve at one redshift."""
    ensemble, rdrag = result.ensemble, None
    if with_bao and "rdrag" in ensemble.values:
        rdrag = np.average(ensemble.values["rdrag"][:, 0], weights=ensemble.weights)
    for probe in result.probes:
        label = plain(probe.data.name)
        if probe.is_direct and scale in (ABSOLUTE, PLAIN):
            yield label, probe.data.z, probe.data.values, probe.data.errors
        elif scale != RELATIVE and (found := probe.as_hubble(1.0 if scale.rdrag_power else rdrag)):
            at = "" if scale.rdrag_power else rf" at $r_\mathrm{{d}}$ = {rdrag:.1f} Mpc"
            yield rf"{label}, $D_\mathrm{{H}}${at}", *found


def _is_line(levels: Array) -> bool:
    return bool(np.allclose(levels[0], levels[4], rtol=1e-4, atol=0, equal_nan=True))
