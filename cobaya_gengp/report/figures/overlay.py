"""Several results in one figure: each one's median and 68% band."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

from matplotlib.axes import Axes

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.bands import Bands
from cobaya_gengp.report.figures import layout
from cobaya_gengp.report.figures.derived import DARK_ENERGY, mark_zero, quantity_panel
from cobaya_gengp.report.figures.hubble import HEIGHTS, main_panel, zero_of
from cobaya_gengp.report.figures.layout import Key
from cobaya_gengp.report.figures.panel import Panel, draw
from cobaya_gengp.report.figures.parts import Drawn
from cobaya_gengp.report.references import ANY_LCDM, Reference, references_of
from cobaya_gengp.report.style import COLOURS, plain
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.scale import PLAIN, SOUND_HORIZON

_DASHES = ("solid", (0, (5, 1.5)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1.5)))


class Legend(NamedTuple):
    """What all the runs have in common, and what sets each apart."""

    title: str
    labels: Sequence[str]


def overlay_figure(results: Sequence[Posterior], legend: Legend, bands: Sequence[Bands]) -> Drawn:
    figure, (top, bottom) = layout.grid(HEIGHTS)
    scale = bands[0].scale
    references = _fitted_lcdm(results)
    # BAO points would move with each run's r_d, so H shows none.
    panels = [
        main_panel(result, own, references, with_bao=scale == SOUND_HORIZON)
        for result, own in zip(results, bands, strict=True)
    ]
    distinct = {p.z.tobytes() + p.values.tobytes(): p for panel in panels for p in panel.points}
    panels[-1] = replace(panels[-1], points=list(distinct.values()))
    zero, ylabel, below = zero_of(panels[0], scale)
    labels = legend.labels
    keys = _draw_all(top, dict(enumerate(panels)), labels)
    _draw_all(bottom, {i: panel.less(zero, ylabel) for i, panel in enumerate(panels)}, labels)
    is_repeated = plain(legend.title) == ", ".join(points.label for points in distinct.values())
    layout.finish(
        figure, keys, None if is_repeated else plain(legend.title) or None, inside=scale != PLAIN
    )
    if not references:
        below += " of the first"
        bottom.set_ylabel("Less the first median", size=10)
    return Drawn(figure, f"Each run's median and 68% interval. Below, the same less {below}.")


def quantity_overlay(
    results: Sequence[Posterior],
    legend: Legend,
    name: str,
    z: Array,
    levels: Mapping[int, Array],
) -> Drawn:
    """`levels` are by the place of each run that has the quantity."""
    figure, (axes,) = layout.grid([3.3])
    references = [ANY_LCDM] if name in DARK_ENERGY else _fitted_lcdm(results)
    panels = {i: quantity_panel(results[i], name, z, own, references) for i, own in levels.items()}
    keys = _draw_all(axes, panels, legend.labels)
    mark_zero(axes, name)
    layout.finish(figure, keys, plain(legend.title) or None)
    return Drawn(figure, f"Each run's median and 68% interval of {name}(z).")


def _fitted_lcdm(results: Sequence[Posterior]) -> list[Reference]:
    """The first run's fitted LCDM. Planck's, with no band, would look like a tension."""
    for result in results:
        if result.significance:
            lcdm = references_of(result)[0]
            if any(other.data_key != result.data_key for other in results):
                data = ", ".join(own.label for own in result.datasets)
                lcdm = replace(lcdm, label=f"{lcdm.label} to {data}")
            return [lcdm]
    return []


def _draw_all(axes: Axes, panels: Mapping[int, Panel], labels: Sequence[str]) -> list[Key]:
    """A run has one look in every figure. The last panel brings the references and the points."""
    keys = []
    for (i, label), colour, dashes in zip(enumerate(labels), cycle(COLOURS), cycle(_DASHES)):
        if i in panels:
            panel = panels[i] if i == max(panels) else replace(panels[i], references=(), points=())
            keys += draw(axes, panel, plain(label), colour, dashes=dashes)
    return keys
