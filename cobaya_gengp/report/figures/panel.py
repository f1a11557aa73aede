"""What one pair of axes shows, and the one way to draw it: for reports, and on users' own axes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any, NamedTuple, Self

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullLocator

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.report.figures import parts
from cobaya_gengp.report.figures.layout import Key
from cobaya_gengp.report.references import Reference
from cobaya_gengp.report.style import COLOURS, plain

PRIOR = "Prior, 68%"

_ALPHA, _REFERENCE_ALPHA = 0.2, 0.13
_BINS = 20
_FEW_POINTS = 15  # whose error bars the view holds whole
_WIDENING = 0.6  # of the view at most, to show the 95% band and the prior's
_ROUNDING = 1e-9
_REFERENCE_STYLES: dict[str, dict[str, Any]] = {
    "lcdm": {"linestyle": parts.PLANCK_LINE["linestyle"]},
    "cpl": {"linestyle": (0, (5, 1.5)), "color": COLOURS[1]},
}
_PRIOR_STYLE: dict[str, Any] = {"color": "0.5", "linestyle": (0, (6, 2, 1, 2)), "linewidth": 0.9}


class Points(NamedTuple):
    label: str
    z: Array
    values: Array
    errors: Array
    are_independent: bool = False

    @classmethod
    def of(cls, data: Dataset) -> Self:
        is_diagonal = bool(np.count_nonzero(data.cov) == len(data))
        return cls(plain(data.label), data.z, data.values, data.errors, is_diagonal)

    def binned(self) -> Self:
        """Replace many residuals by their weighted means, in bins of equally many."""
        if len(self.z) <= parts.MANY_POINTS or not self.are_independent:
            return self
        place, weights = np.arange(len(self.z)) * _BINS // len(self.z), self.errors**-2
        total = np.bincount(place, weights)
        z, values = (np.bincount(place, weights * x) / total for x in (self.z, self.values))
        return self._replace(z=z, values=values, errors=total**-0.5)


@dataclass(frozen=True)
class Panel:
    """`levels` has shape (TWO_SIGMA, z). The view follows them only within `widest`."""

    z: Array
    levels: Array
    ylabel: str
    references: Sequence[tuple[Reference, Array]] = ()
    points: Sequence[Points] = ()
    xlabel: str = "$z$"
    is_logarithmic: bool = False  # in z
    widest: tuple[float, float] = (-np.inf, np.inf)
    least_view: float = 0.0  # its height
    has_poles: bool = False  # near which the view does not follow them at all
    fills_width: bool = True
    is_discrete: bool = False  # the levels hold only at each z, and are drawn as bars
    prior: Array | None = None  # its 68% interval, (2, z); NaN if it is unknown
    reference_error: Array | None = None  # the standard deviation of the first reference

    def binned(self) -> Self:
        return replace(self, points=[points.binned() for points in self.points])

    def less(self, zero: Array, ylabel: str) -> Self:
        return replace(
            self,
            levels=self.levels - zero,
            ylabel=ylabel,
            references=[(reference, curve - zero) for reference, curve in self.references],
            points=[
                p._replace(values=p.values - np.interp(p.z, self.z, zero)) for p in self.points
            ],
        )


def draw(
    axes: Axes,
    panel: Panel,
    label: str | None = None,
    colour: Any = None,
    *,
    dashes: Any = None,
    marker: str | None = None,
    band_95: bool = True,
) -> list[Key]:
    """Gives the keys of the band, then of the references and the points.

    With `dashes`, the band is one of several: only its 68% interval, with edges. With a `marker`,
    the points take the band's colour. Limits that the user has set stay, as does their style.
    """
    z, levels, before = panel.z, panel.levels, axes.dataLim.frozen()
    (line,) = axes.plot(z, levels[2], color=colour, linestyle=dashes, label=label, zorder=2.1)
    colour = line.get_color()
    band_95 = band_95 and not dashes
    for row in (0, 1) if band_95 else (1,):
        edges = z, levels[row], levels[4 - row]
        if panel.is_discrete:
            axes.vlines(*edges, color=colour, linewidth=7, alpha=_ALPHA)
            line.set(linestyle="none", marker="_", markersize=7, markeredgewidth=1.4)
        else:
            axes.fill_between(*edges, color=colour, linewidth=0, alpha=_ALPHA)
    if dashes:
        axes.plot(z, levels[[1, 3]].T, color=colour, linewidth=0.5, alpha=0.7)
    inner = Patch(color=to_rgba(colour, _ALPHA * (2 - _ALPHA) if band_95 else _ALPHA), linewidth=0)
    keys: list[Key] = [(line if is_line(levels) else (inner, line), label or "")]

    keys = _draw_beside(axes, panel, keys, colour, marker)
    axes.set(xlabel=panel.xlabel, ylabel=panel.ylabel)
    if panel.is_logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.xaxis.set_minor_locator(NullLocator())
    if panel.fills_width and not any(
        np.isin(z[[0, -1]], points.z).any() for points in panel.points
    ):
        line.sticky_edges.x[:] = z[[0, -1]]
    axes.dataLim.set_points(before.get_points())
    axes.update_datalim(np.column_stack([z[[0, -1]], _view(panel, _WIDENING * band_95)]))
    axes.autoscale_view()
    return keys


def _draw_beside(
    axes: Axes, panel: Panel, keys: list[Key], colour: Any, marker: str | None
) -> list[Key]:
    """Draw the prior, the references and the points, and return `keys` with theirs."""
    z, ink = panel.z, matplotlib.rcParams["text.color"]
    taken = axes.get_legend_handles_labels()[1]
    if panel.prior is not None and np.isfinite(panel.prior).any():
        keys.append((axes.plot(z, panel.prior.T, **_PRIOR_STYLE)[0], PRIOR))
    for reference, curve in panel.references:
        style = {"color": ink, "zorder": 2.2} | _REFERENCE_STYLES[reference.theory]
        if panel.is_discrete:
            style |= {"linestyle": "none", "marker": "x", "markersize": 4}
        keys.append((axes.plot(z, curve, **style)[0], plain(reference.label)))
    for points, shape in zip(panel.points, cycle(parts.MARKERS)):
        style = {"color": colour if marker else ink, "marker": marker or shape, "markersize": 3.6}
        style |= {"markerfacecolor": axes.get_facecolor()} if shape != "o" else {}
        if len(points.z) > parts.MANY_POINTS:
            del style["markersize"]
        keys.append(
            (parts.points(axes, points.z, points.values, points.errors, **style), points.label)
        )
    for handle, text in keys[1:]:
        handle.set_label("_repeated" if text in taken else text)
    if (ends := _reference_band(panel)) is not None:
        name, grey = plain(panel.references[0][0].label), to_rgba(ink, _REFERENCE_ALPHA)
        if name not in taken:
            axes.fill_between(z, *ends, color=grey, linewidth=0, zorder=0.9)
        patch = Patch(color=grey, linewidth=0)
        keys = [((patch, key) if text == name else key, text) for key, text in keys]
    return keys


def band_keys(keys: Sequence[Key], title: str = "Median") -> list[Key]:
    """The keys that `draw` gave, with the band's two intervals named."""
    (handle, _), *others = keys
    if not isinstance(handle, tuple):
        return [(handle, title), *others]
    outer = Patch(color=handle[1].get_color(), alpha=_ALPHA, linewidth=0)
    return [(handle, f"{title}, 68%"), (outer, "95%"), *others]


def binning_caption(panels: Sequence[Panel]) -> str:
    """The end of a sentence that says how these residuals are binned."""
    binned = (p.label for panel in panels for p in panel.points if p.binned() is not p)
    return "".join(f", with {label} in bins" for label in dict.fromkeys(binned))


def is_line(levels: Array) -> bool:
    return bool(np.allclose(levels[0], levels[4], rtol=1e-4, atol=1e-9, equal_nan=True))


def _reference_band(panel: Panel) -> Array | None:
    error = panel.reference_error
    if error is None or not np.nanmax(error) > _ROUNDING:
        return None
    return panel.references[0][1] + np.array([-error, error])


def _view(panel: Panel, widening: float) -> Array:
    """The vertical limits, from the 68% band, the references and the data."""
    levels, shown = panel.levels, [curve for _, curve in panel.references]
    if panel.has_poles:
        width = levels[3] - levels[1]
        levels = levels[:, width <= 1.5 * np.nanmedian(width) + 1e-6]
    levels = np.clip(levels, *panel.widest)
    for points in panel.points:
        longest = np.median(points.errors) * (4 if len(points.z) <= _FEW_POINTS else 1)
        reach = np.minimum(points.errors, longest)
        shown += [points.values - reach, points.values + reach]
    if (ends := _reference_band(panel)) is not None:
        shown.extend(ends)
    if panel.prior is not None:  # only where it starts, as the rest may dwarf the result
        shown.append(panel.prior[:, 0])
    values = np.concatenate([levels[1], levels[3], *shown])
    low, high = np.nanmin(values), np.nanmax(values)
    if high - low < panel.least_view:
        return (low + high + panel.least_view * np.array([-1, 1])) / 2
    if high - low < 1e-6 * max(abs(low), abs(high)):  # a constant, but for rounding
        return np.array([low, high]) + 0.1 * abs(high) * np.array([-1, 1])
    wanted = [levels[0], levels[4], values, *([] if panel.prior is None else panel.prior)]
    outer = np.array([np.nanmin(np.concatenate(wanted)), np.nanmax(np.concatenate(wanted))])
    return np.clip(outer, low - widening * (high - low), high + widening * (high - low))
