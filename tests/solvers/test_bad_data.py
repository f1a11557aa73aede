"""A fit that cannot succeed stops before the slow route, and names the true cause."""

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.solvers import routes

DESI, UNION3, CMB = gengp.load_data(["desi_dr2", "union3", "planck_early"])


@pytest.fixture(autouse=True)
def no_slow_route(monkeypatch):
    monkeypatch.setattr(
        routes, "general_solution", lambda *_: pytest.fail("it took the slow route")
    )


@pytest.mark.parametrize("curve", ["H", "w"])
def test_scatter_beyond_the_errors_is_named(curve):
    rng, z = np.random.default_rng(0), np.linspace(0.1, 5, 60)
    (exact,) = gengp.mock(
        gengp.Dataset.from_arrays(z, 44 + 5 * np.log10(z), 0.25, kind="sn", check_values=False),
        noise=False,
    )
    quasars = exact.with_values(exact.values + 1.3 * rng.standard_normal(60))
    with pytest.raises(gengp.AccuracyError, match=r"scatter is [45]\.\d times its errors"):
        gengp.fit(quasars, curve=curve)


def test_a_wild_row_is_named_and_the_advice_works():
    values = DESI.values + 40 * DESI.errors * (np.arange(len(DESI)) == 4)
    wild = DESI.with_values(values)
    with pytest.raises(gengp.AccuracyError, match=r"desi_dr2 .* z = 0.706 .* drop: \[0.706\]"):
        gengp.fit([wild, UNION3, CMB], curve="w")
    assert gengp.fit([wild.subset(wild.z != 0.706), UNION3, CMB], curve="w").chi2 < 40


def test_data_in_other_units_are_named_although_no_curve_is_found():
    with pytest.raises(gengp.AccuracyError, match="no smooth curve fits desi_dr2.*units"):
        gengp.fit([DESI.with_values(1.5 * DESI.values), UNION3, CMB], curve="w")


@pytest.mark.slow
def test_a_row_that_a_rough_curve_can_chase_is_named_too():
    shifted = DESI.with_values(DESI.values + 9 * DESI.errors * (np.arange(len(DESI)) == 5))
    with pytest.raises(gengp.AccuracyError, match=r"desi_dr2 .* drop: \[0.934\]"):
        gengp.fit([shifted, UNION3, CMB], curve="w")
