"""The Gen GP paper's Tables 1, 2, 4 and 5, and its central claim."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

import cobaya_gengp as gengp
from cobaya_gengp.api.reconstruction import Reconstruction
from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.mixture import TWO_SIGMA, weighted_quantiles
from cobaya_gengp.results.fits import plug_in
from papers import published
from papers.markdown import interval, table
from papers.parametric import parametric_fit

KERNELS, MEANS = ("matern32", "matern"), ("zero", "lcdm")
# The paper's LCDM-mean results are closer to the flat ranges than to its own Table 3.
PRIORS = {
    "Table 3": {"log10_sigma_f": [-5, 5], "log10_l_f": [-5, 5], "log10_nu": [-2, 1]},
    "flat": {"sigma_f": [0, 200], "l_f": [0, 10], "nu": [0.5, 7]},
}

_HIGH_Z = np.linspace(1, 1.965, 9)


@dataclass
class Case:
    marginalized: Reconstruction
    optimized: Reconstruction


Cases = dict[tuple[str, str, str], Case]  # by priors, kernel and mean


def fit_cases() -> Cases:
    cases = {}
    for priors, kernel, mean in progress("Gen GP paper", list(product(PRIORS, KERNELS, MEANS))):
        own = dict(list(PRIORS[priors].items())[: 3 if kernel == "matern" else 2])
        result = gengp.fit("cc32", kernel, mean, own)
        cases[priors, kernel, mean] = Case(result, result.optimized)
    return cases


def tables(cases: Cases) -> list[str]:
    return [_table_1(), _table_2(), _table_4(cases), _table_5(cases), _claim(cases)]


def disagreement(plugged: Array, marginal: Array) -> tuple[float, float, float]:
    """Between two sets of TWO_SIGMA quantiles, averaged over redshift.

    The shift of the median in marginalised standard deviations, the ratio of the 68% widths, and
    the distance between the edges of the 95% bands in km/s/Mpc.
    """
    width = marginal[3] - marginal[1]
    shift = np.abs(plugged[2] - marginal[2]) / (width / 2)
    edges = np.abs(plugged - marginal)[[0, 4]]
    return shift.mean(), ((plugged[3] - plugged[1]) / width).mean(), edges.mean()


def _table_1() -> str:
    rows = []
    for row in gengp.compare("cc32", list(published.TABLE_1), "zero", methods="optimized").rows:
        amplitudes, lengths = (
            ", ".join(f"{x[1]:.2f}" for name, x in row.params.items() if name.startswith(stem))
            for stem in ("sigma_f", "l_f")
        )
        ours = (interval(row.level), amplitudes, lengths, f"{row.chi2 / row.dof:.3f}")
        pairs = zip(ours, published.TABLE_1[row.model.kernel.expression], strict=True)
        rows.append([row.model.kernel.label, *(cell for pair in pairs for cell in pair)])
    header = ["Kernel", "H0", "Paper", "σ_f", "Paper", "l_f", "Paper", "χ²/dof", "Paper"]
    return table("Table 1: optimised, zero mean", header, rows)


def _table_2() -> str:
    rows = []
    for name, (H0, reduced) in published.TABLE_2.items():
        fit = parametric_fit(name)
        ours = f"{fit.H0_mean:.2f} ± {fit.H0_deviation:.2f}"
        rows.append([fit.label, ours, H0, f"{fit.least_chi2 / fit.dof:.3f}", reduced])
    return table("Table 2: parametric models", ["Model", "H0", "Paper", "χ²/dof", "Paper"], rows)


def _table_4(cases: Cases) -> str:
    names, rows = ("sigma_f", "l_f", "nu", "H0_hyper", "omegam_hyper"), []
    for mean in MEANS:
        for priors in PRIORS:
            result = cases[priors, "matern", mean].marginalized
            rows.append([result.model.mean.label, priors, *(_of(result, name) for name in names)])
        rows.append([rows[-1][0], "**paper**", *published.TABLE_4[mean]])
    header = ["Mean", "Priors", "σ_f", "l_f", "ν", "H0_hyper", "omegam_hyper"]
    return table("Table 4: the Gen GP's hyperparameters", header, rows)


def _table_5(cases: Cases) -> str:
    rows = []
    for kernel, mean in product(KERNELS, MEANS):
        for priors in PRIORS:
            result = cases[priors, kernel, mean].marginalized
            ensemble = result.ensemble
            centre, error = weighted_quantiles(
                np.hstack(ensemble.pointwise(np.zeros(1))), ensemble.weights, 0.5
            )[0]
            ours = interval(result.H0), _of(result, "H0_hyper"), f"{result.chi2 / result.dof:.3f}"
            rows.append([result.label, priors, *ours, f"{centre:.2f} ± {error:.2f}"])
        rows.append([rows[-1][0], "**paper**", *published.TABLE_5[kernel, mean], ""])
    header = ["Model", "Priors", "H0", "H0_hyper", "χ²/dof", "Median sample's H0"]
    return table("Table 5: marginalised H0", header, rows)


def _claim(cases: Cases) -> str:
    rows = []
    for mean, priors in product(MEANS[::-1], PRIORS):
        by_kernel = [dict(_disagreements(cases[priors, kernel, mean])) for kernel in KERNELS]
        for point in by_kernel[0]:
            pairs = zip(*(found[point] for found in by_kernel), strict=True)
            cells = [f"{standard:.2f}, {general:.2f}" for standard, general in pairs]
            label = cases[priors, "matern", mean].optimized.model.mean.label
            rows.append([label, priors, point, *cells])
    header = ["Mean", "Priors", "Plugged in", "Shift [σ]", "Width ratio", "95% edges [km/s/Mpc]"]
    return table("Plug-in against marginalised at z > 1: Matérn 3/2, Gen GP", header, rows)


def _disagreements(case: Case) -> Iterator[tuple[str, tuple[float, float, float]]]:
    """At the maximum, and at the posterior medians, which may also be taken as a best fit."""
    result = case.marginalized
    marginal = result.quantiles("H", _HIGH_Z, TWO_SIGMA)
    medians = np.array([result.samples.interval(name)[1] for name in result.model.priors.names])
    for name, plugged in (("maximum", case.optimized), ("medians", plug_in(result.model, medians))):
        yield name, disagreement(plugged.quantiles("H", _HIGH_Z, TWO_SIGMA), marginal)


def _of(result: Reconstruction, name: str) -> str:
    return interval(result.samples.interval(name)) if name in result.samples.columns else ""
