from dataclasses import replace

import numpy as np
import pytest
from cobaya import run
from scipy.stats import chi2, kstest, norm

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.verdicts.significance import against_lcdm, against_no_drift

EARLY = ["desi_dr2", "planck_early"]
LCDM = {"H0": 68.3, "omegam": 0.301, "ombh2": 0.0224}


def normal(loc, scale):
    return {"dist": "norm", "loc": loc, "scale": scale}


def lcdm_test(data, **options):
    return against_lcdm(gengp.fit(data, **options), with_cpl=False)


def drifting(data, drift):
    *others, last = gengp.load_data(data)
    return [*others, replace(last, drift=drift)]


def assert_same(one, other):
    assert one.delta_chi2 == pytest.approx(other.delta_chi2, abs=0.15)
    assert one.log_bayes_factor == pytest.approx(other.log_bayes_factor, abs=0.1)
    assert one.sigma == pytest.approx(other.sigma, abs=0.03)


@pytest.mark.parametrize(
    "model",
    [
        {"theory": "wcdm"},
        pytest.param({"theory": "cpl"}, marks=pytest.mark.slow),
        pytest.param({"curve": "w"}, marks=pytest.mark.slow),
        {"curve": "f_de"},
    ],
    ids=str,
)
def test_a_normal_prior_counts_as_the_same_row_does(model):
    row = gengp.Dataset.from_arrays([0.0], [73.04], [1.04], name="shoes")
    as_prior = lcdm_test(EARLY, priors={"H0": normal(73.04, 1.04)}, **model)
    assert_same(as_prior, lcdm_test([*EARLY, row], **model))
    assert as_prior.delta_chi2 < -10


@pytest.mark.parametrize(
    ("prior", "said"),
    [
        ("H0=73.04+-1.04", "3.18 sigma"),  # as for a row of H(0), whose Delta chi2 is -10.10
        ("w=-0.8", "no significance against ΛCDM: w = -1 is not strictly inside"),
    ],
)
def test_the_command_prints_the_verdict(prior, said, capsys):
    assert main(["fit", *EARLY, "--theory", "wcdm", "--prior", prior]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert said in printed and printed.startswith("TENSION")


def test_a_prior_on_the_magnitude_counts_as_a_calibrator_does():
    z = np.geomspace(0.02, 1, 30)
    errors, flow = np.full(30, 0.05), np.full(30, 40.0)
    (moduli,) = gengp.mock(gengp.Dataset.from_arrays(z, flow, errors, kind="sn"))
    sample = moduli.with_values(moduli.values - 19.4)
    with_row = gengp.Dataset.from_arrays(
        [0.001, *z],
        [-19.25, *sample.values],
        [0.03, *errors],
        kind="sn",
        quantities=[gengp.datasets.checks.CALIBRATOR, *sample.quantities],
    )
    as_prior = lcdm_test([*EARLY, sample], theory="wcdm", priors={"Mb": normal(-19.25, 0.03)})
    as_row = lcdm_test([*EARLY, with_row], theory="wcdm")
    assert_same(as_prior, as_row)
    assert as_prior.lcdm.chi2 == pytest.approx(as_row.lcdm.chi2, abs=0.01)


@pytest.mark.parametrize(
    ("theory", "priors"),
    [
        ("wcdm", {"w": -0.8}),
        ("wcdm", {"w": -1}),
        ("wcdm", {"w": [-0.9, 0]}),
        ("wcdm", {"w": normal(-0.8, 0.05)}),
        ("cpl", {"wa": -0.5}),
    ],
)
def test_no_significance_unless_the_priors_hold_lcdm(theory, priors):
    test = lcdm_test("desi_dr2", theory=theory, priors=priors)
    assert test.sigma is None and test.p_value is None and "prior" in test.reason
    assert np.isfinite([test.log_bayes_factor, test.delta_chi2]).all()
    assert Significance.from_record(test.to_record()) == test


def test_a_theory_s_chain_is_tested_with_its_own_priors(tmp_path):
    info = {
        "theory": {"cobaya_gengp.WCDM": None},
        "likelihood": {"cobaya_gengp.CC": None},
        "params": {"w": {"prior": {"min": -2, "max": 0}}},
        "sampler": {"mcmc": {"max_samples": 200, "seed": 0}},
    }
    run(info, output=str(tmp_path / "wcdm"), no_mpi=True)
    direct = lcdm_test("cc32", theory="wcdm", priors={"w": [-2, 0]})
    assert_same(against_lcdm(gengp.load_chain(tmp_path / "wcdm"), with_cpl=False), direct)


def test_a_parameter_fixed_at_its_value_in_lcdm_is_no_degree_of_freedom():
    test = lcdm_test("desi_dr2", theory="cpl", priors={"wa": 0})
    assert test.p_value == pytest.approx(chi2.sf(-test.delta_chi2, 1))
    assert_same(test, lcdm_test("desi_dr2", theory="wcdm"))


@pytest.mark.slow
def test_a_free_neutrino_mass_stays_positive_in_the_mocks():
    """A null that could make it negative would fit better than LCDM, and give 2.7 sigma."""
    data = ["desi_dr2", "union3", "planck_act_lensing"]
    test = lcdm_test(data, curve="w", priors={"mnu": [0, 1]}, tolerance=0.02)
    assert test.lcdm.values["mnu"] < 1e-3 and 2.85 < test.sigma < np.sqrt(-test.delta_chi2)


def test_lcdm_keeps_the_drift():
    plain, power, gp = (
        lcdm_test(drifting([*EARLY, "union3"], drift), theory="wcdm")
        for drift in (None, "power", "gp")
    )
    assert "union3_epsilon" in power.lcdm.values and "union3_epsilon" not in plain.lcdm.values
    assert gp.lcdm.columns()["union3_drift"].shape == (1, 25)
    assert power.lcdm.chi2 < plain.lcdm.chi2 - 3 and gp.delta_chi2 <= 0


@pytest.mark.parametrize(("drift", "name"), [("step", "union3_step"), ("power", "union3_epsilon")])
def test_a_drift_of_one_parameter_against_closed_forms(drift, name):
    """ln B is the Savage-Dickey ratio, and sigma the pull once the prior is taken out."""
    result = gengp.fit(drifting([*EARLY, "union3"], drift), theory="lcdm")
    low, mean, high = result.samples.interval(name)
    error, test = (high - low) / 2, against_no_drift(result)
    expected = norm.logpdf(0, 0, 0.1) - norm.logpdf(0, mean, error)
    assert test.log_bayes_factor == pytest.approx(expected, abs=0.15)
    assert test.delta_chi2 == pytest.approx(-((mean / error) ** 2), abs=0.3)
    assert test.sigma == pytest.approx(abs(mean) / error / np.sqrt(1 - error**2 / 0.01), abs=0.1)
    assert Significance.from_record(test.to_record()) == test and name not in test.null.values


def test_a_drift_that_another_parameter_mimics_is_not_significant():
    """On supernovae alone omegam follows it along a curve, far from where the null lies."""
    result = gengp.fit(drifting(["union3"], "power"), theory="lcdm")
    assert result.against_no_drift().sigma < 2
    assert all(record.p_value > 0.05 for record in result.agreement)


def test_one_of_two_drifts_is_tested_with_the_other_kept():
    clocks, bao, supernovae = gengp.load_data(["cc32", "desi_dr2", "union3"])
    data = [replace(clocks, drift="power"), bao, replace(supernovae, drift="gp")]
    result = gengp.fit(data, theory="lcdm")
    assert "union3_drift" in against_no_drift(result, data="cc32").null.values
    assert "cc32_epsilon" in against_no_drift(result, data="union3").null.values
    assert 0 < against_no_drift(result).p_value < 1
    with pytest.raises(gengp.InputError, match="data set with a drift"):
        against_no_drift(result, data="desi_dr2")


def test_a_fixed_drift_has_a_bayes_factor_but_no_significance():
    data = drifting(["desi_dr2", "union3"], "power")
    test = against_no_drift(gengp.fit(data, theory="lcdm", priors={"union3_epsilon": 0.2}))
    assert test.sigma is None and test.log_bayes_factor < 0 < test.delta_chi2


def test_what_cannot_be_tested_says_why():
    with pytest.raises(gengp.InputError, match="needs a data set with a drift"):
        against_no_drift(gengp.fit("desi_dr2", theory="lcdm"))
    with pytest.raises(gengp.InputError, match="needs an evidence"):
        against_no_drift(gengp.fit(drifting(["union3"], "power"), "se"))


@pytest.mark.parametrize(
    ("data", "drift", "options", "count"),
    [
        (["desi_dr2", "union3"], "power", {"theory": "lcdm"}, 12),
        pytest.param(["union3"], "power", {"theory": "lcdm"}, 60, marks=pytest.mark.slow),
        pytest.param(["desi_dr2", "union3"], "gp", {"theory": "lcdm"}, 40, marks=pytest.mark.slow),
        pytest.param(
            ["cc32", "desi_dr2", "union3"], "power", {"kernel": "se"}, 25, marks=pytest.mark.slow
        ),
    ],
)
def test_p_values_are_uniform_on_mocks_with_no_drift(data, drift, options, count):
    mocks = (drifting(gengp.mock(data, seed=seed), drift) for seed in range(count))
    p = [against_no_drift(gengp.fit(mock, tolerance=0.02, **options)).p_value for mock in mocks]
    assert kstest(p, "uniform").pvalue > 0.01


def test_p_values_against_lcdm_are_uniform_on_its_mocks():
    options = {"kernel": "se", "curve": "w", "cells": 16, "tolerance": 0.02}
    mocks = (gengp.mock(EARLY, "lcdm", LCDM, seed=seed) for seed in range(12))
    assert kstest([lcdm_test(mock, **options).p_value for mock in mocks], "uniform").pvalue > 0.01
