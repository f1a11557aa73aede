"""A normal prior on a derived parameter is one row of data."""

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy import stats

import cobaya_gengp as gengp

CMB = ["desi_dr2", "planck_act_lensing"]


def normal(loc, scale):
    return {"dist": "norm", "loc": loc, "scale": scale}


def moments(column, weights):
    return np.average(column, weights=weights), np.cov(column, aweights=weights) ** 0.5


@pytest.fixture(scope="module")
def without():
    return gengp.fit(CMB, theory="lcdm")


@pytest.mark.parametrize("name", ["S8", "sigma8", "rdrag", "omch2"])
def test_a_mild_prior_is_a_reweighting(without, name):
    column, weights = without.samples.columns[name], without.samples.weights
    mean, width = moments(column, weights)
    density = stats.norm.pdf(column, mean + width, width)
    result = gengp.fit(CMB, theory="lcdm", priors={name: normal(mean + width, width)})
    found = moments(result.samples.columns[name], result.samples.weights)
    assert found == pytest.approx(moments(column, weights * density), abs=0.04 * width)
    gain = np.log(np.average(density, weights=weights))
    assert result.log_evidence - without.log_evidence == pytest.approx(gain, abs=0.04)
    row = result.agreement[-1]
    assert (row.name, row.kind) == (name, "prior")
    assert row.pull == pytest.approx(0.5**0.5, abs=0.05)


def test_the_age_fixes_h0():
    age = FlatLambdaCDM(65, 0.3).age(0).value
    result = gengp.fit("union3", theory="lcdm", priors={"omegam": 0.3, "age": normal(age, 0.1)})
    assert result.H0 == pytest.approx(65 * age / (age + np.array([0.1, 0, -0.1])), abs=0.05)


@pytest.mark.slow
def test_weak_lensing_weakens_the_case_for_dark_energy():
    """The expected values were computed apart from the package, by importance sampling."""
    result = gengp.fit([*CMB, "union3"], curve="w", priors={"S8": normal(0.789, 0.012)})
    assert result.diagnostics["effective_samples"] > 10_000
    assert result.quantiles("w", 1.0)[:, 0] == pytest.approx([-1.26, -1.15, -1.07], abs=0.015)
    test = result.against_lcdm()
    assert test.log_bayes_factor == pytest.approx(0.60, abs=0.1)
    assert test.sigma == pytest.approx(2.7, abs=0.2)
    assert test.cpl.chi2 - test.lcdm.chi2 == pytest.approx(-11.4, abs=0.3)


def test_a_sampled_parameter_keeps_its_prior():
    result = gengp.fit("desi_dr2", theory="lcdm", priors={"rdrag": normal(147, 0.3)})
    assert [data.name for data in result.datasets] == ["desi_dr2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"theory": "lcdm", "priors": {"S8": [0.7, 0.9]}}, "only a normal prior on S8"),
        ({"theory": "lcdm", "priors": {"age": normal(13.6e9, 1e8)}}, "in other units"),
        ({"priors": {"S8": normal(0.8, 0.01)}}, "prior on S8, which needs the density of matter"),
    ],
)
def test_what_cannot_be_a_row_is_refused(options, message):
    with pytest.raises(gengp.InputError, match=message):
        gengp.fit("cc32", **options)
