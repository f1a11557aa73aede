"""Data that measure distances, with the band that the posterior predicts, and their residuals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import CALIBRATOR
from cobaya_gengp.gp.interpolation import interpolation_matrix
from cobaya_gengp.numerics.mixture import TWO_SIGMA, sample_quantiles
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.probes import Probe, probe_of
from cobaya_gengp.report.drifts import with_steps
from cobaya_gengp.report.figures import layout, parts
from cobaya_gengp.report.figures.layout import Key
from cobaya_gengp.report.figures.measurements import measurement_panels
from cobaya_gengp.report.figures.panel import Panel, Points, band_keys, binning_caption, draw
from cobaya_gengp.report.figures.parts import MARKERS, Drawn
from cobaya_gengp.report.references import Reference, references_of
from cobaya_gengp.report.style import COLOURS, HUBBLE_UNIT, plain
from cobaya_gengp.results import drawing
from cobaya_gengp.results.posterior import Posterior

_CURVES, _REDSHIFTS, _BINS = 4000, 40, 20
# By quantity: its symbol, a factor that brings it near the others, and the symbol of the product.
_BAO: dict[str, tuple[str, Callable[[Array], Array], str]] = {
    "DM_over_rs": (r"D_\mathrm{M}", lambda z: z**-0.5, r"D_\mathrm{M} / (r_\mathrm{d} \sqrt{z})"),
    "DH_over_rs": (r"D_\mathrm{H}", np.sqrt, r"\sqrt{z}\, D_\mathrm{H} / r_\mathrm{d}"),
    "DV_over_rs": (r"D_\mathrm{V}", lambda z: z**-0.5, r"D_\mathrm{V} / (r_\mathrm{d} \sqrt{z})"),
    "F_AP": (r"F_\mathrm{AP}", lambda z: 10 / z, r"10\, F_\mathrm{AP} / z"),
}
_SYMBOLS = {
    "H": f"$H(z)$ {HUBBLE_UNIT}",
    "E": "$E(z)$",
    "f_sigma8": r"$f\sigma_8(z)$",
    "D_dt": r"$D_{\Delta t}$ [Mpc]",
    **{f"D_{letter}": rf"$D_\mathrm{{{letter}}}$ [Mpc]" for letter in "LAM"},
}
_STEMS = {"distance": "distances", "expansion": "expansion", "growth": "growth"}  # by kind
# Of a panel that several quantities share.
SHARED_LABELS = {"bao": "Scaled distance", "distances": "Distance [Mpc]"}


@dataclass(frozen=True)
class Shown:
    """One `quantity` of a probe: as measured, less the posterior mean, and perhaps less LCDM."""

    quantity: str
    measured: Panel
    residuals: Panel
    less_lcdm: Panel | None = None


@dataclass(frozen=True)
class _Rows:
    """The rows of one quantity in one data set, and their posterior mean."""

    data: Dataset
    predicted: Array


def stem_of(probe: Probe, quantity: str | None = None) -> str | None:
    """The name of the figure that shows its rows of this quantity; None if that is the curve's."""
    return "growth" if quantity == "f_sigma8" else _STEMS.get(probe.kind, probe.figure)


def shown_in(
    result: Posterior,
    figure: str,
    references: Sequence[Reference],
    seed: int,
    only: Dataset | None = None,
) -> list[Shown]:
    """The data that this figure shows, or `only` one set of them.

    Sets share a band, unless they drift: each band then includes the drift of its own set.
    """
    if figure == "measurements":
        return [
            Shown(probe.data.name, *measurement_panels(result, probe, predicted))
            for probe, predicted in zip(result.probes, result.predictions, strict=True)
            if probe.figure == figure and only in (None, probe.data)
        ]
    groups: dict[tuple[str, str | None], list[_Rows]] = {}
    for probe, predicted in zip(result.probes, result.predictions, strict=True):
        for quantity in sorted(set(probe.data.quantities) - {CALIBRATOR}):
            stem = stem_of(probe, quantity)
            if stem == figure and only in (None, probe.data):
                rows = np.equal(probe.data.quantities, quantity)
                key = quantity, probe.data.name if probe.drift and stem != "growth" else None
                groups.setdefault(key, []).append(_Rows(probe.data.subset(rows), predicted[rows]))
    if not groups:
        return []

    def histories(z: Array) -> list[ExpansionHistory]:
        """The posterior's, then each reference's."""
        curves = drawing.draw(
            result.ensemble, z, 0, True, _CURVES, np.random.default_rng(seed), whole=False
        )
        return [curves, *(reference.histories(z) for reference in references)]

    datasets = [rows.data for group in groups.values() for rows in group]
    at = np.concatenate([data.z for data in datasets])
    z = with_steps(np.geomspace(0.8 * at.min() or at.max() / 100, at.max(), _REDSHIFTS), datasets)
    on_grid, shown = histories(z), []
    for group in groups.values():
        if len(probe_of(group[0].data).other_z):
            shown.append(_row_by_row(histories, references, group))
        else:
            predictions = [_predicted(group[0].data, curves) for curves in on_grid]
            shown.append(_PANELS.get(figure, _any)(z, predictions, references, group))
    return shown


def probe_figure(result: Posterior, stem: str, seed: int) -> Drawn | None:
    """Every quantity in the top panel, above one panel for the residuals of each."""
    if not (shown := shown_in(result, stem, references_of(result), seed)):
        return None
    less_lcdm = [own.less_lcdm for own in shown if own.less_lcdm]
    count = len(shown) + len(less_lcdm)
    figure, (top, *below) = layout.grid([2.6, *[{1: 2.0, 2: 1.45}.get(count, 1.15)] * count])
    sets = dict.fromkeys(points.label for own in shown for points in own.measured.points)
    ylabels = [own.measured.ylabel for own in shown]
    keys: list[Key] = []
    for own, axes, colour, marker in zip(shown, below, cycle(COLOURS[::2]), cycle(MARKERS)):
        shape = marker if len(shown) > 1 else None
        measured, label = own.measured, own.measured.ylabel
        if shape or stem == "supernovae":  # there they would lie on the band, or crowd it
            measured = replace(measured, references=())
        if ylabels.count(label) > 1:
            names = ", ".join(points.label for points in measured.points)
            label = names if len(set(ylabels)) == 1 else f"{label}, {names}"
        band, *points = draw(top, measured, label, colour, marker=shape)
        others = draw(axes, own.residuals.binned(), colour=colour, marker=shape)[1:]
        keys += [((*np.ravel(band[0]), points[0][0]), band[1])] if shape else band_keys([band])
    colours = (c for own, c in zip(shown, cycle(COLOURS[::2])) if own.less_lcdm)
    for panel, axes, colour in zip(less_lcdm, below[len(shown) :], colours, strict=True):
        draw(axes, panel, colour=colour)
    title = plain(result.label)
    if len(shown) > 1:
        others = others[: len(own.residuals.references)]
    if len(set(ylabels)) > 1:
        top.set_ylabel(SHARED_LABELS.get(stem, "Value"))
        title = ", ".join(sets)
    caption, binning = FIGURES[stem], binning_caption([own.residuals for own in shown])
    if less_lcdm:
        caption += f" At the bottom, all is less the {less_lcdm[0].references[0][0].label}."
    drifting = [p.data.label for p in result.probes if p.drift and stem_of(p) == stem]
    if drifting:
        title += "; with drift"
        caption += f" Bands and fitted curves include the drift of {', '.join(drifting)}."
    layout.finish(figure, [*keys, *others], title, inside=len(shown) == 1 and stem == "supernovae")
    return Drawn(
        figure,
        "The data, with the reconstruction's 68% and 95% intervals. Below, the same and the "
        f"parametric curves, less the posterior mean{binning}. {caption.strip()}".strip(),
    )


FIGURES = {
    "bao": "Points at one redshift are correlated.",
    "supernovae": "The magnitude is free: each curve is shifted to the points' weighted mean, and "
    "the error bars allow for that. A large sample has none above, and is binned below.",
    "distances": "A lens has bars in place of a band, and crosses for the parametric curves.",
    "expansion": "",
    "growth": "The points are as published; their residuals allow for a fiducial cosmology.",
    "residuals": "",
    "measurements": "Each row has bars in place of a band. Errors include any fitted scatter.",
}


def _predicted(like: Dataset, curves: ExpansionHistory) -> Array:
    """What such rows would hold at the curves' redshifts, with their drift."""
    z, count = curves.z, len(curves.z)
    rows = {
        "values": np.ones(count),
        "cov": np.eye(count),
        "quantities": like.quantities[:1] * count,
    }
    blank = replace(like, z=z.copy(), z_helio=z.copy(), extra={}, priors={}, drift=None, **rows)  # type: ignore[arg-type]
    # The drift is added last: supernovae would hold a step in a node of its own, off this grid.
    steady, probe = probe_of(blank), probe_of(like)
    curves = _with_own_values(curves, probe)
    with np.errstate(all="ignore"):
        predicted = steady.rows(z, steady.predict_in(curves, z))
    if not probe.drift:
        return predicted
    magnitudes = probe.drift.magnitudes(z, probe.own.values(curves.values))
    if like.kind == "sn":
        return predicted + magnitudes
    return predicted * 10 ** (magnitudes * steady.drifts_at(z) / 5)


def _with_own_values(curves: ExpansionHistory, probe: Probe) -> ExpansionHistory:
    """A reference curve may have no values of the data's own parameters."""
    return replace(curves, values={**probe.own.fiducial(), **curves.values})


def _row_by_row(
    histories: Callable[[Array], list[ExpansionHistory]],
    references: Sequence[Reference],
    group: list[_Rows],
) -> Shown:
    """Rows that depend on more than their own redshift have an interval only where they lie."""
    by_set = []
    for rows in group:
        probe = probe_of(rows.data)
        z = probe.nodes(rows.data.z)
        batches = (_with_own_values(curves, probe) for curves in histories(probe.redshifts(z)))
        by_set.append([probe.rows(z, probe.predict_in(curves, z)) for curves in batches])
    z = np.concatenate([rows.data.z for rows in group])
    order = np.argsort(z)
    predictions = [np.concatenate(own, axis=-1)[..., order] for own in zip(*by_set, strict=True)]
    shown = _in_per_cent(z[order], predictions, references, group)
    panels = (replace(panel, is_discrete=True) for panel in (shown.measured, shown.residuals))
    return Shown(shown.quantity, *panels)


def _any(
    z: Array, predictions: list[Array], references: Sequence[Reference], group: list[_Rows]
) -> Shown:
    drawn, *curves = predictions
    quantity, mean = group[0].data.quantities[0], np.nanmean(drawn, axis=0)
    points = [Points.of(rows.data) for rows in group]
    lines = list(zip(references, curves, strict=True))
    ylabel = _SYMBOLS.get(quantity, plain(quantity))
    measured = Panel(
        z, sample_quantiles(drawn, TWO_SIGMA), ylabel, lines, points, fills_width=False
    )
    left = [p._replace(values=p.values - r.predicted) for p, r in zip(points, group, strict=True)]
    return Shown(quantity, measured, replace(measured.less(mean, "Residual"), points=left))


def _in_per_cent(
    z: Array, predictions: list[Array], references: Sequence[Reference], group: list[_Rows]
) -> Shown:
    """Show residuals in per cent, as distances span too much for differences to share a panel."""
    shown = _any(z, predictions, references, group)
    factors = [100 / rows.predicted for rows in group], 100 / np.nanmean(predictions[0], axis=0)
    name = shown.measured.ylabel.removesuffix(" [Mpc]")
    if shown.quantity in _BAO:
        name = f"${_BAO[shown.quantity][0]}$"
    ylabel = rf"$\Delta${name}$\,/\,${name} ".replace("$$", " ") + plain("[%]")
    return replace(shown, residuals=_times(shown.residuals, *factors, ylabel))


def _bao(
    z: Array, predictions: list[Array], references: Sequence[Reference], group: list[_Rows]
) -> Shown:
    shown = _in_per_cent(z, predictions, references, group)
    _, factor, scaled = _BAO[shown.quantity]
    at_points = [factor(rows.data.z) for rows in group]
    return replace(shown, measured=_times(shown.measured, at_points, factor(z), f"${scaled}$"))


def _times(panel: Panel, at_points: list[Array], factor: Array, ylabel: str) -> Panel:
    pairs = zip(panel.points, at_points, strict=True)
    return replace(
        panel,
        levels=panel.levels * factor,
        ylabel=ylabel,
        references=[(reference, curve * factor) for reference, curve in panel.references],
        points=[p._replace(values=p.values * own, errors=p.errors * own) for p, own in pairs],
    )


def _supernovae(
    z: Array, predictions: list[Array], references: Sequence[Reference], group: list[_Rows]
) -> Shown:
    """Every curve is shifted to the weighted mean of the first sample.

    With correlated errors the best-fitting magnitude can leave nearly all points on one side.
    """
    first = group[0].data
    to_mean = _weights(first) @ interpolation_matrix(np.log(z), np.log(first.z), 2)
    level = _weights(first) @ first.values
    shifted = [curves + (level - curves @ to_mean)[..., None] for curves in predictions]
    found, mean = _any(z, shifted, references, group), np.nanmean(shifted[0], axis=0)
    points, residuals = [], []
    for rows, own in zip(group, found.measured.points, strict=True):
        # Each sample has its own zero point.
        offset = _weights(rows.data) @ (own.values - np.interp(np.log(own.z), np.log(z), mean))
        errors = own.errors * (len(own.z) <= parts.MANY_POINTS)
        points.append(own._replace(values=own.values - offset, errors=errors))
        residuals.append(_centred(rows, own.label))
    ylabel = r"$\mu$ + constant [mag]"
    measured = replace(found.measured, points=points, ylabel=ylabel, is_logarithmic=True)
    less_mean = replace(
        found.residuals, points=residuals, ylabel=r"$\Delta\mu$ [mag]", is_logarithmic=True
    )
    if not references:
        return Shown(found.quantity, measured, less_mean)
    _, lcdm = less_mean.references[0]
    moved = (
        replace(rows, predicted=rows.predicted + np.interp(np.log(rows.data.z), np.log(z), lcdm))
        for rows in group
    )
    less_lcdm = replace(
        less_mean.less(lcdm, r"$\mu - \mu_{\Lambda\mathrm{CDM}}$"),
        points=[_centred(rows, own.label) for rows, own in zip(moved, points, strict=True)],
    )
    return Shown(found.quantity, measured, less_mean, less_lcdm)


def _weights(data: Dataset) -> Array:
    return data.errors**-2 / np.sum(data.errors**-2)


def _centred(rows: _Rows, label: str) -> Points:
    """The residuals less their weighted mean, in bins if they are many, with their full errors."""
    data, weights = rows.data, _weights(rows.data)
    place = np.arange(len(data))
    if len(data) > parts.MANY_POINTS:
        # Half of the bins follow the points' density, and half the logarithm of z.
        rank = place / len(data) + np.log(data.z / data.z[0]) / (np.ptp(np.log(data.z)) or 1)
        place, label = (rank * _BINS / 2).astype(int), f"{label}, binned"
    averages = (place == np.unique(place)[:, None]) * weights
    averages /= averages.sum(axis=1, keepdims=True)
    operator = averages - weights
    errors = np.sqrt(np.maximum(np.vecdot(operator @ data.cov, operator), 0))
    return Points(label, averages @ data.z, operator @ (data.values - rows.predicted), errors)


_PANELS = {"bao": _bao, "distances": _in_per_cent, "supernovae": _supernovae}
