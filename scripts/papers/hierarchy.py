"""The derivative-hierarchy paper's studies: optimised, zero-mean fits of five kernels."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure

import cobaya_gengp as gengp
from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.optimise import climb
from cobaya_gengp.report.style import HUBBLE_UNIT, paper_style, save
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.studies.comparison import Row
from papers.markdown import interval, table

KERNELS = ("matern32", "matern52", "matern72", "matern92", "se")  # from rough to smooth
FIGURE = "hierarchy"
STARTS = ((50, 1), (100, 0.5), (200, 2))  # the paper's, read as (sigma_f, l_f)

Studies = dict[str, list[Row]]  # by data, one row for each kernel


def run_studies() -> Studies:
    main = gengp.compare("cc32", KERNELS, "zero", methods="optimized", jackknife=True)
    (cc32,), (favale,) = main.datasets, gengp.load_data("cc32_favale")
    others = {
        "cc32 + DESI": ["cc32", "desi_dr2_hubble"],
        "cc32, floor of 5": cc32.with_error_floor(5),
        "Favale": favale,
        "Favale, diagonal": gengp.Dataset.from_arrays(favale.z, favale.values, favale.errors),
    }
    fits = {
        name: gengp.compare(data, KERNELS, "zero", methods="optimized")
        for name, data in others.items()
    }
    return {"cc32": main.rows, **{name: found.rows for name, found in fits.items()}}


def tables(studies: Studies) -> list[str]:
    return [_by_kernel(studies), _trends(studies), _robustness(studies)]


def broken_orderings(rows: list[Row]) -> Array:
    """The points without which H0 no longer falls from each kernel to the next."""
    medians = np.array([row.jackknife[1] for row in rows])
    return np.flatnonzero((np.diff(medians, axis=0) >= 0).any(axis=0))


def restart_shortfall(row: Row) -> float:
    """How far below the best ln L the worst of the paper's starting points ends."""
    model = row.model
    ends = [climb(model.log_likelihood, model.priors, np.log10(s)) for s in STARTS]
    return row.log_likelihood - min(height for _, height in ends)


def _by_kernel(studies: Studies) -> str:
    rows = [
        [
            name,
            row.model.kernel.label,
            interval(row.level),
            interval(row.slope),
            *(
                f"{x:.3f}"
                for x in (row.correlation, row.chi2, row.log_likelihood, row.leave_one_out)
            ),
        ]
        for name in list(studies)[:3]
        for row in studies[name]
    ]
    header = ["Data", "Kernel", "H0", "H'(0)", "Correlation", "χ²", "ln L", "LOO"]
    return table("The kernel hierarchy", header, rows)


def _trends(studies: Studies) -> str:
    lines = []
    for name, rows in studies.items():
        series = np.array([(row.level[1], row.slope[1], row.chi2) for row in rows]).T
        spreads = np.ptp([(row.log_likelihood, row.leave_one_out) for row in rows], axis=0)
        lines.append([name, *map(_trend, series), *(f"{x:.2f}" for x in spreads)])
    header = ["Data", "H0", "H'(0)", "χ²", "Spread of ln L", "Spread of LOO"]
    return table("Trends from Matérn 3/2 to SE", header, lines)


def _trend(values: Array) -> str:
    steps = ["rises" if step > 0 else "falls" for step in np.diff(values)]
    return steps[0] if len(set(steps)) == 1 else ", ".join(steps)


def _robustness(studies: Studies) -> str:
    rows, lines = studies["cc32"], []
    for row, floored in zip(rows, studies["cc32, floor of 5"], strict=True):
        changes = (floored.params[name][1] / row.params[name][1] - 1 for name in ("sigma_f", "l_f"))
        lines.append(
            [
                row.model.kernel.label,
                f"{abs(restart_shortfall(row)):.6f}",
                f"{row.jackknife[1].min():.2f} to {row.jackknife[1].max():.2f}",
                f"{floored.level[1] - row.level[1]:+.2f}",
                *(f"{change:+.0%}" for change in changes),
            ]
        )
    header = ["Kernel", "Restarts: ln L lost", "Jackknife H0", "Floor: H0", "σ_f", "l_f"]
    z = rows[0].model.datasets[0].z
    broken = z[broken_orderings(rows)]
    places = ", ".join(f"{point:g}" for point in broken)
    verdict = f"{len(broken)} of the {len(z)} jackknife samples break the fall of H0: z = {places}."
    return f"{table('Restarts, jackknife and error floor', header, lines)}\n\n{verdict}"


def figure(studies: Studies) -> dict[str, bytes]:
    """H0 and H'(0) over the plane of the hyperparameters."""
    lengths, amplitudes = np.geomspace(0.5, 20, 48), np.geomspace(40, 700, 48)
    points = np.log10(list(product(amplitudes, lengths)))
    quantities = (("$H_0$", np.arange(64, 72.1, 0.5)), (r"$H^\prime(0)$", np.arange(15, 66, 2.5)))
    with paper_style():
        whole = Figure(figsize=(9.5, 5), layout="constrained")
        grid = whole.subplots(2, len(KERNELS), sharex=True, sharey=True)
        for order, (panels, (name, levels)) in enumerate(zip(grid, quantities, strict=True)):
            for axes, row in zip(panels, studies["cc32"], strict=True):
                plane = Ensemble(row.model, row.model.priors.columns(points), np.ones(len(points)))
                value = plane.pointwise(np.zeros(1), order)[0].reshape(len(amplitudes), -1)
                drop = row.log_likelihood - row.model.log_likelihood(points)
                filled = axes.contourf(lengths, amplitudes, value, levels, extend="both")
                contours = (lengths, amplitudes, drop.reshape(value.shape), [1.15])
                axes.contour(*contours, colors="white", linewidths=1)
                axes.plot(row.params["l_f"][1], row.params["sigma_f"][1], "w*", mec="k", ms=9)
                axes.set(xscale="log", yscale="log", title="" if order else row.model.kernel.label)
                axes.set_xticks([1, 3, 10], ["1", "3", "10"])
                axes.set_yticks([50, 100, 200, 500], ["50", "100", "200", "500"])
                axes.tick_params(which="minor", labelleft=False, labelbottom=False)
            whole.colorbar(
                filled, ax=panels, label=f"{name} {HUBBLE_UNIT}", pad=0.01, ticks=levels[::4]
            )
            panels[0].set_ylabel(r"$\sigma_f$")
        for axes in grid[-1]:
            axes.set_xlabel("$l_f$")
        whole.suptitle(r"Star: the optimum. White line: $\Delta \ln L = -1.15$", fontsize=11)
        return save(whole, FIGURE)
