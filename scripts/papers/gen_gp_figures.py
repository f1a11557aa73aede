"""The Gen GP paper's Figures 1 to 3, after their captions, under both sets of priors."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cobaya_gengp.api.reconstruction import Reconstruction
from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import TWO_SIGMA, mixture_quantiles, weighted_quantiles
from cobaya_gengp.physics.cosmology.expansion import PLANCK, THEORIES
from cobaya_gengp.report.style import COLOURS, HUBBLE_UNIT, paper_style, save
from papers.gen_gp import KERNELS, Case, Cases

_SUFFIXES = {"Table 3": "", "flat": "_flat"}
STEMS = [f"figure{number}{suffix}" for number in (1, 2, 3) for suffix in _SUFFIXES.values()]

_Z = np.linspace(0, 2, 51)
_SAMPLES = 5000
_PANELS = {"zero mean": COLOURS[0], "ΛCDM mean": COLOURS[1], "its mean function alone": COLOURS[3]}


@dataclass
class _Curve:
    """TWO_SIGMA quantiles at _Z, and the chi2 of the marginalised posterior's mean."""

    marginalized: Array
    optimized: Array
    chi2: float


def figures(cases: Cases) -> dict[str, bytes]:
    files = {}
    for priors, suffix in _SUFFIXES.items():
        curves = {}
        for number, kernel in enumerate(KERNELS, 1):
            zero, lcdm = cases[priors, kernel, "zero"], cases[priors, kernel, "lcdm"]
            label = zero.optimized.model.kernel.label
            curves[label] = [_whole(zero), _whole(lcdm), _mean_function(lcdm)]
            with paper_style():
                figure = _bands(curves[label], f"{label}, {priors} priors", zero.optimized)
                files |= save(figure, f"figure{number}{suffix}")
        with paper_style():
            files |= save(_errors(curves, f"Marginalised, {priors} priors"), f"figure3{suffix}")
    return files


def _whole(case: Case) -> _Curve:
    ensemble = case.marginalized.ensemble.thinned(_SAMPLES)
    marginalized = mixture_quantiles(*ensemble.pointwise(_Z), ensemble.weights, TWO_SIGMA)
    return _Curve(
        marginalized, case.optimized.quantiles("H", _Z, TWO_SIGMA), case.marginalized.chi2
    )


def _mean_function(case: Case) -> _Curve:
    ensemble, (data,) = case.marginalized.ensemble, case.marginalized.datasets
    mean = ensemble.model.mean
    marginalized = weighted_quantiles(mean.at(ensemble.values, _Z), ensemble.weights, TWO_SIGMA)
    optimized = np.tile(mean.at(case.optimized.ensemble.values, _Z), (len(TWO_SIGMA), 1))
    residual = data.values - np.average(mean.at(ensemble.values, data.z), 0, ensemble.weights)
    return _Curve(marginalized, optimized, residual @ np.linalg.solve(data.cov, residual))


def _bands(curves: list[_Curve], title: str, result: Reconstruction) -> Figure:
    (data,), lcdm = result.datasets, THEORIES["lcdm"]
    figure = Figure(figsize=(9.5, 5.4), layout="constrained")
    grid = figure.subplots(2, 3, sharex=True, sharey="row", height_ratios=(3, 2))
    for curve, (name, colour), (top, bottom) in zip(curves, _PANELS.items(), grid.T, strict=True):
        for axes, share in ((top, 0), (bottom, 1)):
            planck = lcdm.hubble(PLANCK, _Z)
            _draw(axes, curve, colour, share * planck)
            axes.plot(_Z, (1 - share) * planck, ":", color="black", lw=1.2)
            values = data.values - share * lcdm.hubble(PLANCK, data.z)
            axes.errorbar(data.z, values, data.errors, fmt=".", c="0.45", lw=0.5, ms=3, zorder=1)
        if np.ptp(curve.optimized, axis=0).max() < 0.1:
            top.text(0.05, 0.9, "The optimised band has no width", transform=top.transAxes)
        top.set(title=name[0].upper() + name[1:], ylim=(25, 290))
        bottom.set(xlabel="$z$", xlim=(0, 2), ylim=(-85, 85), xticks=[0, 0.5, 1, 1.5])
    grid[0, 0].set_ylabel(f"$H(z)$ {HUBBLE_UNIT}")
    grid[1, 0].set_ylabel(r"$H - H_\mathrm{Planck}$")
    handles = [
        Patch(color="0.5", alpha=0.5, lw=0, label=r"Marginalised $1\sigma$, $2\sigma$"),
        Line2D([], [], color="0.3", ls="--", label=r"Optimised $1\sigma$"),
        Line2D([], [], color="0.3", ls="-.", label=r"Optimised $2\sigma$"),
        Line2D([], [], color="black", ls=":", label="Planck ΛCDM"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=4)
    figure.suptitle(title)
    return figure


def _draw(axes: Axes, curve: _Curve, colour: str, zero: Array) -> None:
    for edges, dash in (([1, 3], "--"), ([0, 4], "-.")):
        axes.fill_between(_Z, *curve.marginalized[edges] - zero, fc=colour, alpha=0.22)
        axes.plot(_Z, (curve.optimized[edges] - zero).T, dash, color=colour, lw=1.1)


def _errors(curves: dict[str, list[_Curve]], title: str) -> Figure:
    figure = Figure(figsize=(9.5, 3.9), layout="constrained")
    left, right = figure.subplots(1, 2)
    handles = []
    for (label, own), dash, offset in zip(curves.items(), ("--", "-"), (-0.2, 0.2), strict=True):
        for place, (curve, colour) in enumerate(zip(own, _PANELS.values(), strict=True)):
            left.plot(_Z, (curve.marginalized[3] - curve.marginalized[1]) / 2, dash, color=colour)
            bars = right.bar(place + offset, curve.chi2, 0.36, fc=(colour, 0.5), ec="0.2", ls=dash)
            right.bar_label(bars, fmt="%.2f")
        handles.append(Line2D([], [], color="0.2", ls=dash, label=label))
    handles += [Patch(color=colour, label=name) for name, colour in _PANELS.items()]
    left.set(xlabel="$z$", ylabel=rf"$\sigma_H$ {HUBBLE_UNIT}", xlim=(0, 2), ylim=(0, None))
    right.set(ylabel=r"$\chi^2$ of the posterior mean")
    right.set_xticks(range(3), ["zero mean", "ΛCDM mean", "mean function"])
    right.tick_params(axis="x", which="both", length=0)
    right.margins(y=0.12)
    figure.legend(handles=handles, loc="outside lower center", ncols=5)
    figure.suptitle(title)
    return figure
