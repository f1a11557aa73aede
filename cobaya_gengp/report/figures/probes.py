"""BAO and supernova data, with their residuals from the posterior mean."""

import numpy as np
from matplotlib.ticker import FormatStrFormatter

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.inference.mixture import TWO_SIGMA, weighted_quantiles
from cobaya_gengp.report.figures import parts
from cobaya_gengp.report.figures.parts import MARKERS, Drawn
from cobaya_gengp.report.style import COLOURS, plain
from cobaya_gengp.results.reconstruction import Reconstruction

# The quantity, the power of z that flattens it, and its label.
_BAO = {
    "DM_over_rs": ("D_M", -0.5, r"$D_\mathrm{M} / (r_\mathrm{d} \sqrt{z})$"),
    "DV_over_rs": ("D_V", -0.5, r"$D_\mathrm{V} / (r_\mathrm{d} \sqrt{z})$"),
    "DH_over_rs": ("D_H", 0.5, r"$z D_\mathrm{H} / (r_\mathrm{d} \sqrt{z})$"),
}
_BAO_CURVES = 2000


def _shown_in(result: Reconstruction, figure: str) -> list[tuple[Dataset, Array]]:
    """Data sets with their predictions."""
    pairs = zip(result.probes, result.predictions, strict=True)
    return [(probe.data, predicted) for probe, predicted in pairs if probe.figure == figure]


def bao_figure(result: Reconstruction, seed: int) -> Drawn:
    figure, top, bottom = parts.with_residuals()
    sets, predictions = zip(*_shown_in(result, "bao"), strict=True)
    at, values, errors, labels = (
        np.concatenate([getattr(data, name) for data in sets])
        for name in ("z", "values", "errors", "quantities")
    )
    pulls = (values - np.concatenate(predictions)) / errors
    z = np.linspace(np.sqrt(at.min() / 3), np.sqrt(1.05 * at.max()), 40) ** 2
    names = [quantity for quantity, _, _ in _BAO.values()]
    drawn = result.joint_draws(names, z, _BAO_CURVES, seed, rdrag_power=-1)
    keys = {}
    for i, (label, (quantity, power, text)) in enumerate(_BAO.items()):
        if not (rows := labels == label).any():
            continue
        levels = weighted_quantiles(drawn[quantity], np.ones(_BAO_CURVES), TWO_SIGMA)
        line, inner, _ = parts.shade(top, z, levels * z**power, COLOURS[i])
        style = {"color": COLOURS[i], "marker": MARKERS[i], "markersize": 4.5, "elinewidth": 1}
        style |= {"markeredgecolor": "black", "markeredgewidth": 0.5}
        scale = at[rows] ** power
        marks = parts.points(top, at[rows], values[rows] * scale, errors[rows] * scale, **style)
        keys[text] = (inner, line, marks[0])
        aside = (i - 1) * 0.004 * z[-1]  # so that bars at one redshift stay apart
        parts.points(bottom, at[rows] + aside, pulls[rows], np.ones(rows.sum()), **style)
    title = plain(" + ".join(data.name for data in sets))
    top.legend(keys.values(), keys, title=title, alignment="left")
    top.set_ylabel(r"Distance$\,/\,(r_\mathrm{d} \sqrt{z})$")
    bottom.axhline(0, color="0.4", linewidth=0.7)
    reach = max(np.abs(pulls).max() + 1.3, 3)
    bottom.set(xlim=(0, z[-1]), ylim=(-reach, reach), xlabel="$z$", ylabel=r"Residual$\,/\,\sigma$")
    return Drawn(
        figure,
        "BAO distances with the reconstruction's 68% and 95% intervals. Below, the data less the "
        "posterior mean, over their errors, set slightly apart in z. Points at one redshift are "
        "correlated.",
    )


def supernova_figure(result: Reconstruction, seed: int) -> Drawn:
    figure, top, bottom = parts.with_residuals()
    keys = []
    for i, (data, predicted) in enumerate(_shown_in(result, "supernovae")):
        style = {"color": "0.2" if i == 0 else COLOURS[i % 7], "marker": MARKERS[i % 7]}
        predicted, errors = _centred(data, predicted)
        keys.append((parts.points(top, data.z, data.values, errors, **style), plain(data.name)))
        parts.points(bottom, data.z, data.values - predicted, errors, **style)
        (line,) = top.plot(data.z, predicted, color=COLOURS[0])
    top.legend(*zip((line, plain(result.label)), *keys, strict=True), loc="upper left")
    top.set_ylabel(r"$\mu$ [mag]")
    bottom.axhline(0, color=COLOURS[0])
    bottom.set(xscale="log", xlabel="$z$", ylabel="Residual [mag]")
    bottom.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    return Drawn(
        figure,
        "Supernovae with the posterior mean. Below, the data less that curve. The magnitude is "
        "free: here it makes the residuals' weighted mean zero, and the error bars allow for that.",
    )


def residual_figure(result: Reconstruction, seed: int) -> Drawn:
    figure, top, bottom = parts.with_residuals()
    for data, predicted in _shown_in(result, "residuals"):
        parts.points(top, data.z, data.values, data.errors, label=plain(data.name))
        top.plot(data.z, predicted)
        parts.points(bottom, data.z, data.values - predicted, data.errors)
    top.legend()
    bottom.set(xlabel="$z$", ylabel="Residual")
    return Drawn(figure, "Data with the posterior mean. Below, the data less that mean.")


FIGURES = {"bao": bao_figure, "supernovae": supernova_figure, "residuals": residual_figure}


def _centred(data: Dataset, predicted: Array) -> tuple[Array, Array]:
    """The curve shifted into the midst of the points, and the errors of those residuals.

    With correlated errors the best-fitting magnitude can leave nearly all points on one side.
    """
    weights = data.errors**-2 / np.sum(data.errors**-2)
    shared = data.cov @ weights
    variances = data.errors**2 - 2 * shared + weights @ shared
    return predicted + weights @ (data.values - predicted), np.sqrt(np.maximum(variances, 0))
