"""What the data measure of w, and how a report says whether it crosses -1."""

import json

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.report import single, terminal
from cobaya_gengp.report.bands import rounded
from cobaya_gengp.report.figures import probes, triangle
from cobaya_gengp.report.references import PLANCK_LCDM
from cobaya_gengp.report.verdicts import verdicts

pytestmark = pytest.mark.usefixtures("fast_path_only")


def test_the_reference_modes(free):
    """From an independent implementation: 2.7 modes, and w = -0.918 +- 0.063 near z = 0.3."""
    modes = free.modes
    assert modes.count == pytest.approx(2.7, abs=0.1)
    assert modes.pivot_z == pytest.approx(0.3, abs=0.04)
    assert modes.pivot_w == pytest.approx([-0.981, -0.918, -0.855], abs=0.012)
    assert modes.pivot_w == pytest.approx(free.quantiles("w", modes.pivot_z)[:, 0], abs=0.004)
    assert modes.per_redshift @ np.diff(free.model.curve.grid.z) == pytest.approx(modes.count)
    assert 1 < modes.z_measured < 2


def test_the_count_is_what_the_posterior_has_lost_of_its_priors_variance(data):
    """For a linear problem, each mode's amplitude keeps the share 1 / (1 + s) of its variance."""
    fit = gengp.fit(data, curve="w", priors={"sigma_f": 0.2, "l_f": 0.3, "nu": 2})
    modes, ensemble = fit.modes, fit.ensemble
    ratios = modes.signal_to_noise
    assert modes.count == pytest.approx(np.sum(ratios / (1 + ratios)), abs=0.01)
    prior = fit.model.prior_covariance(ensemble.spot_checks(1).values)[0]
    amplitudes = ensemble.known @ np.linalg.solve(prior, modes.shapes.T)
    variances = np.cov(amplitudes.T, aweights=ensemble.weights).diagonal()
    assert variances[1:] == pytest.approx(1 / (1 + ratios[1:]), rel=0.08)


def test_only_a_gp_on_dark_energy_has_modes(field):
    assert gengp.fit("cc32", "se").modes is None
    assert gengp.fit("cc32", theory="wcdm").modes is None
    assert field.modes.pivot_z is None
    assert 0.5 < field.modes.count < 2


def test_a_report_of_w_opens_with_both_tests(free):
    summary, files = single.render(free, single.Options())
    text = terminal.terminal_text(summary)
    assert text.index("Does dark energy evolve?") < text.index("Must w cross") < text.index("ln Z")
    for shown in (text, files["report.html"].split("<details>")[0], files["parameters.tex"]):
        assert "P(" not in shown
        assert "quintessence" in shown
        assert "at the pivot" in shown
    kept = json.loads(files["summary.json"])
    assert kept["against_quintessence"]["sigma"] == pytest.approx(3.0, abs=0.2)
    assert kept["derived"]["w_crossing"]["probability"] > 0.99
    (cpl,) = (line for line in text.splitlines() if line.startswith("CPL"))
    assert "3.78 sigma" in cpl  # Wilks' theorem for a gain of 17.5 in chi2, with two parameters


@pytest.mark.slow
def test_a_report_of_a_field_has_its_potential(field):
    summary, files = single.render(field, single.Options())
    assert "potential.pdf" in files
    assert "V_median" in files["derived.csv"]
    assert "w_crossing" not in summary["derived"]
    assert any("never holds -1" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("sigma", "words"),
    [(0.3, "do not show"), (1.96, "hint"), (2.96, "short of proof"), (6, "Yes"), (None, "no sig")],
)
def test_the_words_follow_the_printed_number(sigma, words):
    test = {"sigma": sigma, "log_bayes_factor": 1.0}
    summary = {"against_lcdm": None, "against_quintessence": test, "converged": True}
    ((_, answer),) = verdicts(summary | {"disagreements": []})
    assert words in answer
    ((_, answer),) = verdicts(summary | {"disagreements": ["TENSION"]})
    assert answer.startswith("Heed the warning")


def test_the_triangle_has_the_pivot_and_s8(free):
    labels = [axes.get_xlabel() for axes in triangle.triangle_figure(free).figure.axes]
    assert {"$S_8$", f"$w({free.modes.pivot_z:g})$"} <= set(labels)


def test_supernovae_less_lcdm_do_not_depend_on_the_fit(free):
    (shown,) = probes.shown_in(free, "supernovae", [PLANCK_LCDM], 0)
    (supernovae,) = (data for data in free.datasets if data.kind == "sn")
    expected = supernovae.values - PLANCK_LCDM.at("mu", supernovae.z)
    expected -= np.average(expected, weights=supernovae.errors**-2)
    assert shown.less_lcdm.points[0].values == pytest.approx(expected, abs=1e-3)


def test_a_rounded_band_loses_its_noise_and_keeps_its_shape():
    def edges(z):
        return np.sin(8 * z / (1 + z)) / 4 + np.arange(5)[:, None] / 4

    z = np.linspace(0, 2.35, 48)
    fine, levels = rounded(z, edges(z) + np.random.default_rng(0).normal(0, 0.004, (5, 48)))
    assert levels == pytest.approx(edges(fine), abs=0.015)
    assert np.abs(np.diff(levels, 2)).max() < 0.002


def test_a_theory_can_be_drawn_over_the_potential(field):
    axes = field.plot("potential", references=False)
    phi, V = axes.lines[0].get_data()
    assert (phi[0], V[0]) == pytest.approx((0, field.quantiles("V", 0, 0.5).item()), abs=0.01)
    theory = gengp.fit("union3", theory="exp_potential", priors={"slope": 1, "omegam": 0.3})
    phi, V = theory.plot("potential", axes, references=False).lines[1].get_data()
    assert V / V[0] == pytest.approx(np.exp(phi), rel=1e-3)
