"""Notes on where a result leans on its priors, and their absence where it does not."""

import numpy as np
import pytest

import cobaya_gengp as gengp

EARLY = ["desi_dr2", "planck_early"]


@pytest.fixture(scope="module")
def seasons():
    """A sine, seen in three short seasons that lie far apart."""
    x = (np.arange(20) / 2 + np.array([[0], [1000], [2000]])).ravel()
    y = np.sin(1.5 * x) + 0.1 * np.random.default_rng(0).standard_normal(len(x))
    return gengp.Dataset.from_arrays(x, y, np.full(len(x), 0.1), kind="xy")


def test_the_default_prior_reaches_the_spacing_of_seasonal_data(seasons):
    result = gengp.fit(seasons)
    lower, median, upper = result.quantiles("y", 500)[:, 0]
    assert 1 < result.samples.interval("l_f")[1] < 2.5 and not result.notes
    assert abs(median) < 0.5 and 1 < (upper - lower) / 2 < 2


def test_a_tight_pile_up_at_an_edge_is_named(seasons):
    result = gengp.fit(seasons, priors={"log10_l_f": [1.3, 3.8]})
    assert "log10_l_f at 1.3" in result.notes_by_topic["edge"]


def test_a_steep_line_with_tiny_errors_is_fitted():
    x = np.linspace(0.1, 1, 10)
    result = gengp.fit(gengp.Dataset.from_arrays(x, -40_000 * x, np.full(10, 1e-3), kind="xy"))
    assert result.quantiles("y", 0.55) == pytest.approx(-22_000, abs=1e-3)
    assert result.quantiles("dy", 0.55) == pytest.approx(-40_000, abs=0.02)
    assert not result.notes


def test_a_parameter_at_its_edge_is_named_but_not_a_mass_at_zero():
    result = gengp.fit(EARLY, theory="wcdm", priors={"w": [-0.9, 0]})
    assert "(w at -0.9)" in result.notes_by_topic["edge"]
    result = gengp.fit(["desi_dr2", "planck2018"], theory="lcdm", priors={"mnu": [0, 1]})
    assert "edge" not in result.notes_by_topic


@pytest.mark.parametrize(
    ("others", "drift", "model", "is_the_prior_s"),
    [
        ([], "power", {"kernel": "se", "curve": "w"}, True),
        pytest.param([], "gp", {"curve": "w"}, True, marks=pytest.mark.slow),
        (["desi_dr2"], "power", {"kernel": "se"}, False),
        (EARLY, "gp", {"theory": "lcdm"}, False),
        (EARLY, "step", {"theory": "lcdm"}, False),
    ],
)
def test_a_drift_that_nothing_else_constrains_is_the_prior_s(others, drift, model, is_the_prior_s):
    result = gengp.fit([*others, {"name": "union3", "drift": drift}], tolerance=0.02, **model)
    assert ("drift" in result.notes_by_topic) == is_the_prior_s
