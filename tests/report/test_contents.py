"""What a report shows of drifts, distances, growth, limits and disagreements."""

import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from matplotlib.figure import Figure

from cobaya_gengp import Dataset, fit
from cobaya_gengp.report import bands, overlay, sections, single, terminal, text
from cobaya_gengp.report.drifts import drift_bands
from cobaya_gengp.report.figures import probes
from cobaya_gengp.report.figures.drift import drift_figure
from cobaya_gengp.report.figures.panel import Points
from cobaya_gengp.report.references import PLANCK_LCDM
from cobaya_gengp.report.summary import summarise
from cobaya_gengp.report.summary import tested as with_tests

UNIVERSE, HELD = FlatLambdaCDM(70, 0.3), {"H0": 70, "omegam": 0.3}
Z = np.geomspace(0.02, 1.2, 30)


def columns(table):
    rows = list(csv.DictReader(io.StringIO(table)))
    return {name: np.array([float(row[name] or "nan") for row in rows]) for name in rows[0]}


@pytest.fixture(scope="module")
def stepped():
    """Noise-free supernovae from astropy, fainter by 0.08 mag below z = 0.1."""
    data = Dataset.from_arrays(Z, UNIVERSE.distmod(Z).value + 0.08 * (Z < 0.1), 0.02, kind="sn")
    return fit(replace(data, drift="step"), theory="lcdm", priors=HELD)


def test_a_drift_has_its_band_and_its_test(stepped):
    summary, files = single.render(stepped, single.Options())
    assert {"drift.png", "against_no_drift.tex"} <= set(files)
    assert set(files) <= set(single.possible_names(single.Options()))
    band, near = columns(files["drift.csv"]), np.sum(Z < 0.1)
    # The step is the difference of two means, shrunk by its prior of 0.1 mag.
    variance = 0.02**2 * (1 / near + 1 / (len(Z) - near))
    expected = 0.08 * 0.1**2 / (0.1**2 + variance) * (band["z"] < 0.1)
    assert band["data_drift_median"] == pytest.approx(expected, abs=5e-4)
    assert band["data_eta_median"] == pytest.approx(10 ** (expected / 5), abs=3e-4)
    assert summary["against_no_drift"]["data"]["sigma"] == pytest.approx(
        0.08 / variance**0.5, rel=0.01
    )
    assert "data, step at z = 0.1" in terminal.terminal_text(summary)


def test_the_band_of_drifting_data_passes_through_them(stepped):
    (shown,) = probes.shown_in(stepped, "supernovae", [], 0)
    panel, (points,) = shown.measured, shown.measured.points
    band = np.interp(np.log(points.z), np.log(panel.z), panel.levels[2])
    assert band == pytest.approx(points.values, abs=0.003)


def test_lenses_are_drawn_in_megaparsecs():
    z, source = np.array([0.3, 0.5, 0.7]), np.array([0.7, 1.7, 1.4])

    def time_delay(universe):  # flat, so comoving distances subtract
        near, far = (universe.comoving_distance(at).value for at in (z, source))
        return near * far / (far - near)

    rows = Dataset.from_arrays(z, time_delay(UNIVERSE), 100.0, kind="distance", quantities="D_M")
    lenses = replace(rows, quantities=("D_dt",) * 3, extra={"z_source": source})
    result = fit(lenses, theory="lcdm", priors=HELD, optimize=True)
    (shown,) = probes.shown_in(result, "distances", [PLANCK_LCDM], 0)
    assert shown.measured.levels[2] == pytest.approx(lenses.values, rel=1e-5)
    planck = time_delay(FlatLambdaCDM(67.36, 0.3153))
    assert shown.residuals.references[0][1] == pytest.approx(
        100 * (planck / lenses.values - 1), abs=0.01
    )


def test_growth_is_reported_with_its_data():
    result = fit("gold2018", theory="lcdm", priors=HELD)
    summary, files = single.render(result, single.Options())
    table, sigma8 = columns(files["derived.csv"]), summary["params"]["sigma8"]["median"]
    assert "growth.png" in files and summary["params"]["S8"]["median"] == pytest.approx(sigma8)
    # Linder's (2005) growth index of 0.55 is good to 1%.
    assert table["f_median"] == pytest.approx(UNIVERSE.Om(table["z"]) ** 0.55, rel=0.01)
    product = sigma8 * table["f_median"] * table["D_median"]
    assert table["fsigma8_median"] == pytest.approx(product, rel=1e-3)


def test_a_mass_that_piles_up_at_zero_gets_a_limit_and_no_interval():
    result = fit(["desi_dr2", "planck_early"], theory="lcdm", priors={"mnu": [0, 1]})
    summary, samples = summarise(result, 0, False), result.samples
    limit = summary["upper_limits_95"]["mnu"]
    assert np.average(samples.columns["mnu"] < limit, weights=samples.weights) == pytest.approx(
        0.95, abs=0.002
    )
    assert text.parameter_value("mnu", summary).text == f"< {limit:.3g} (95%)"


def test_a_disagreement_is_said_first_and_once():
    prior = {"H0": {"dist": "norm", "loc": 73.04, "scale": 1.04}}
    summary = summarise(fit(["desi_dr2", "planck_early"], theory="lcdm", priors=prior), 0, False)
    said = terminal.terminal_text(summary)
    assert said.startswith("TENSION") and said.count("TENSION") == 1
    assert any(
        "H0" in row[0] and row[-1] == "DISAGREES" for row in sections.agreement(summary).texts()
    )


@pytest.mark.parametrize(
    ("changes", "cells", "note"),
    [
        (
            {"sigma": 40.0, "sigma_error": 0.0, "p_value": 0.0},
            ["40.00 sigma", "< 1e-300"],
            "two-sided",
        ),
        (
            {"sigma": None, "sigma_error": None, "p_value": None, "reason": "why"},
            ["-", "-"],
            "ΛCDM: why.",
        ),
    ],
)
def test_a_significance_may_be_huge_or_absent(w_fit, changes, cells, note):
    summary = summarise(replace(w_fit, significance=replace(w_fit.significance, **changes)), 0)
    assert sections.against_lcdm(summary).texts()[1][5:] == cells
    assert any(note in sentence for sentence in summary["notes"])


def test_the_prior_can_be_added_and_the_outer_band_left_out(w_fit):
    axes = w_fit.plot(
        "w", Figure().subplots(), z=[0, 1], band_95=False, prior=True, references=False
    )
    assert len(axes.collections) == 1
    edges = np.array([line.get_ydata() for line in axes.lines[1:]])
    assert edges == pytest.approx(np.array([[-1.3, -1.3], [-0.7, -0.7]]), abs=0.01)  # -1 +- sigma_f


def test_an_overlay_has_what_a_report_has(w_fit):
    *shared, last = w_fit.datasets
    other = replace(w_fit, datasets=(*shared, replace(last, label="Pantheon+")), source="b")
    results = [w_fit, other]
    summary, files = overlay.render(results, [summarise(run, 0, False) for run in results], 0)
    assert "P(it crosses several times)" not in files["parameters.tex"]
    assert {"overlay_f_de.png", "overlay_Om.png"} <= set(files)
    for row in ("$w(0)$", "$q_0$", "$z(w = -1)$, if it crosses", "Against $\\Lambda$CDM"):
        assert f"\n{row} & " in files["parameters.tex"]
    assert "less the ΛCDM best fit" in files["report.html"]
    legend = overlay._legend(summary["runs"])
    assert legend.title.endswith("DESI DR2, Union3") and legend.labels[1] == "with Pantheon+"


def test_the_priors_band_is_smoothed_only_within_its_noise(w_fit):
    z = np.linspace(0, 2, 41)
    of_w, of_density = (bands.prior_band(w_fit, name, z) for name in ("w", "f_de"))
    assert of_w == pytest.approx(np.tile([[-1.3], [-0.7]], len(z)), abs=0.01)  # -1 +- sigma_f
    assert np.abs(np.diff(of_w, 2)).max() < 1e-3
    assert of_density == pytest.approx(w_fit.prior_quantiles("f_de", z)[::2])


def test_a_drifts_figure_gives_its_test_and_holds_its_bands(stepped):
    result = with_tests(stepped, 0)
    (band,) = drift_bands(result, np.linspace(0, 1.2, 25), 0)
    axes, test = drift_figure(result, [band]).figure.axes[0], result.drift_significance["data"]
    assert f"{test.log_bayes_factor:.2f}$ and ${test.sigma:.1f}" in axes.get_title("right")
    low, high = axes.get_ylim()
    assert low < band.prior.min() and high > band.levels.max()


def test_many_residuals_are_binned_unless_they_are_correlated():
    z = np.linspace(0.1, 2, 400)
    independent = Dataset.from_arrays(z, 70 + 50 * z, 5.0)
    binned = Points.of(independent).binned()
    assert binned.values == pytest.approx(70 + 50 * binned.z)
    assert binned.errors == pytest.approx(np.full(20, 5 / np.sqrt(400 / 20)))
    assert len(Points.of(replace(independent, cov=independent.cov + 1)).binned().z) == 400
