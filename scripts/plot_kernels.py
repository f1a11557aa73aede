"""Draws the figures of docs/kernels.md: curves from each prior, and a fit to (x, y) data."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtr

import cobaya_gengp as gengp

ROOT = Path(__file__).parents[1]
COLOURS = ("#0072B2", "#D55E00", "#009E73")

# Amplitudes and length scales that are not given are 1.
PANELS: list[tuple[str, dict[str, float]]] = [
    ("matern", {"nu": 0.2}),
    *((f"matern{twice}2", {}) for twice in (1, 3, 5, 7, 9)),
    ("se", {}),
    ("dse", {"sigma_f_2": 0.2, "l_f_2": 0.1}),
    ("rq", {"alpha": 0.2}),
    ("cauchy", {}),
    ("periodic", {"period": 1.5}),
    ("linear", {"l_f": 3}),
    ("se + white", {"sigma_f_2": 0.2}),
    ("linear + periodic", {"l_f_1": 2, "period_2": 1}),
    ("se * periodic", {"l_f_1": 2, "period_2": 1}),
    ("linear * matern32", {"l_f_1": 3, "l_f_2": 0.3}),
]


def prior_draws() -> Figure:
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    axes = figure.subplots(4, 4, sharex=True, sharey=True)
    x, rng = np.linspace(0, 5, 300), np.random.default_rng(3)
    normals = rng.standard_normal((len(x), len(COLOURS)))  # shared, so that panels compare
    for ax, (expression, chosen) in zip(axes.flat, PANELS, strict=True):
        kernel = gengp.Kernel(expression)
        values = {param.name: 1.0 for param in kernel.hyperparameters()} | chosen
        power, modes = np.linalg.eigh(kernel(x, x, (0, 0), **values))
        curves = (modes * np.sqrt(power.clip(0))) @ modes.T @ normals
        for curve, colour in zip(curves.T, COLOURS, strict=True):
            ax.plot(x, curve, color=colour, lw=1)
            if kernel.scatter_names:
                scattered = rng.normal(curve, np.sqrt(kernel.scatter(values)))
                ax.plot(x[::4], scattered[::4], ".", color=colour, ms=2)
        ax.set_title(expression, family="monospace", size=11)
        note = ", ".join(f"{name} = {value:g}" for name, value in chosen.items())
        ax.text(0.03, 0.96, note, transform=ax.transAxes, va="top", size=8)
        ax.set(xlim=(0, 5), ylim=(-4.5, 5))
    figure.supxlabel("x")
    figure.supylabel("f(x)")
    return figure


def plain_fit() -> Figure:
    result = gengp.fit(str(ROOT / "data/xy_example.csv"), kernel="se + periodic")
    print("period:", result.samples.interval("period_2"), "ln Z:", result.log_evidence)
    (data,) = result.datasets
    x = np.linspace(-5, 10, 200)
    bands = result.quantiles("y", x, ndtr([-2, -1, 0, 1, 2]))
    figure = Figure(figsize=(8, 3.5), layout="constrained")
    ax = figure.subplots()
    ax.fill_between(x, bands[0], bands[4], color=COLOURS[0], alpha=0.2, lw=0, label="95%")
    ax.fill_between(x, bands[1], bands[3], color=COLOURS[0], alpha=0.5, lw=0, label="68%")
    ax.plot(
        x,
        1 + x / 2 + 1.5 * np.sin(2 * np.pi * x / 2.5),
        "--",
        color=COLOURS[1],
        lw=1,
        label="truth",
    )
    ax.errorbar(data.z, data.values, data.errors, fmt="k.", ms=4, lw=0.7, label="mock data")
    ax.set(xlabel="x", ylabel="y", xlim=(-5, 10))
    ax.legend(frameon=False, loc="upper left", ncols=2)
    return figure


if __name__ == "__main__":
    folder = ROOT / "docs/figures"
    folder.mkdir(exist_ok=True)
    prior_draws().savefig(folder / "kernel_draws.png", dpi=80)
    plain_fit().savefig(folder / "xy_example.png", dpi=90)
