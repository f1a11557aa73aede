"""The transition and the crossing of w = -1, against closed forms."""

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles

EARLY = ["desi_dr2", "planck_early"]


def test_lcdm_turns_where_dark_energy_is_half_of_matter_and_never_crosses():
    result = gengp.fit("desi_dr2", theory="lcdm")
    omegam = result.samples.interval("omegam")[::-1]
    assert result.transition.z == pytest.approx(np.cbrt(2 * (1 - omegam) / omegam) - 1, abs=2e-3)
    assert result.transition.share_several == 0 and result.crossing is None


def test_a_universe_that_never_accelerates_has_no_transition():
    result = gengp.fit("cc32", theory="lcdm", priors={"omegam": 0.8})
    assert result.transition.share_without == 1 and np.isnan(result.transition.z).all()


@pytest.mark.parametrize(("w", "wa"), [(-0.7, -1.0), (-1.3, 0.8)])
def test_cpl_crosses_where_its_formula_says(w, wa):
    truth = {"H0": 67, "omegam": 0.31, "w": w, "wa": wa}
    mocks = gengp.mock(["desi_dr2", "union3"], "cpl", truth, noise=False, scale_errors=0.2)
    result = gengp.fit(mocks, theory="cpl")
    columns, crossing = result.samples.columns, result.crossing
    x = -(1 + columns["w"]) / columns["wa"]
    expected = weighted_quantiles(x / (1 - x), result.samples.weights, ONE_SIGMA)
    assert crossing.z == pytest.approx(expected, abs=0.05 * np.ptp(expected))
    assert crossing.is_phantom_earlier == (wa < 0) and crossing.share_several == 0
    assert crossing.probability > 0.99 > crossing.prior_probability


@pytest.mark.slow
def test_the_main_crossing_is_that_of_the_plotted_curve(packages_path):
    """Many of these curves also cross at a lower redshift, so their first crossing is not it."""
    result = gengp.fit([*EARLY, "pantheonplus"], curve="w")
    z = np.linspace(0.3, 1, 71)
    plotted = z[(result.quantiles("w", z, 0.5)[0] < -1).argmax()]
    assert result.crossing.z[1] == pytest.approx(plotted, abs=0.05)
    assert result.crossing.is_phantom_earlier and 0.3 < result.crossing.share_several < 0.7


def test_a_gp_on_h_has_no_crossing_and_plain_data_no_transition():
    assert gengp.fit("cc32", "se", optimize=True).crossing is None
    plain = gengp.Dataset.from_arrays([0, 1, 2, 3, 4], [1, 3, 2, 4, 3], [1] * 5, kind="xy")
    with pytest.raises(gengp.InputError, match="no expansion history"):
        _ = gengp.fit(plain, optimize=True).transition
