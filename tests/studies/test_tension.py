import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.stats import binom, chi2, kstest, norm

import cobaya_gengp as gengp
from cobaya_gengp.verdicts.tension import tensions

FIXED = {"sigma_f": 100, "l_f": 1.5}
QUICK = {"sigma_f": 10, "l_f": 1.5}
PROBES = ["cc32", "desi_dr2", "union3"]
LCDM = {"H0": 68.0, "omegam": 0.31, "rdrag": 147.0}


def left_out(data, kernel="se", **options):
    result = gengp.fit(data, kernel, **options)
    return tensions(result.model, result.ensemble)


def two_sets(z, values, errors, count):
    parts = {"a": slice(count), "b": slice(count, None)}
    return [
        gengp.Dataset.from_arrays(z[rows], values[rows], errors[rows], name=name)
        for name, rows in parts.items()
    ]


def total_covariance(z, errors):
    return 100**2 * np.exp(-((z[:, None] - z) ** 2) / (2 * 1.5**2)) + np.diag(errors**2)


def lcdm_mock(seed=None):
    return gengp.mock(PROBES, "lcdm", LCDM, noise=seed is not None, seed=seed or 0)


def test_a_fixed_kernel_against_gaussian_conditionals():
    z, errors = np.array([0.1, 0.5, 0.9, 1.4, 0.2, 0.6, 1.0, 1.9]), np.linspace(2, 6, 8)
    values = 70 + 55 * z + errors * np.array([0.5, -1, 3, 1, -1, 0.3, -0.8, 0])
    found, _ = left_out(two_sets(z, values, errors, 4), mean="zero", priors=FIXED)

    total, own, others = total_covariance(z, errors), slice(4), slice(4, None)
    gain = np.linalg.solve(total[others, others], total[others, own]).T
    ratios, modes = eigh(total[own, own], total[own, own] - gain @ total[others, own])
    amplitudes = ((values[own] - gain @ values[others]) @ modes)[ratios > 2]
    curve = chi2.sf(amplitudes @ amplitudes, len(amplitudes))
    inverse = np.linalg.inv(total)
    pull = (inverse @ values / np.sqrt(inverse.diagonal()))[2]
    point = 1 - (1 - 2 * norm.sf(pull)) ** 4
    assert (found.z, found.modes) == (0.9, pytest.approx(len(amplitudes)))
    assert (found.curve_p_value, found.pull) == pytest.approx((curve, pull))
    assert found.p_value == pytest.approx(1 - (1 - min(curve, point)) ** 2)


def test_a_point_is_predicted_with_the_hyperparameters_of_the_others(quadrature):
    """With it, the fit turns to short lengths, under which it would not stand out."""
    z, errors = np.array([0.1, 0.7, 1.3, 0.2, 0.4, 1.0, 1.6, 1.9]), np.full(8, 3.0)
    values = 70 + 55 * z + 16 * (z == 0.7)
    found, _ = left_out(two_sets(z, values, errors, 3), mean="zero", priors=quadrature.PRIORS)
    kept = z != 0.7
    grid = quadrature("se", z[kept], values[kept], 9 * np.eye(7), target=0.7)
    tail = grid.weights @ norm.sf(values[1], grid.means, np.hypot(grid.deviations, 3))
    assert found.z == 0.7 and found.pull == pytest.approx(norm.isf(tail), abs=0.1)


def test_p_values_are_uniform_on_draws_from_the_prior():
    rng = np.random.default_rng(0)
    z, errors = np.array([0.1, 0.6, 1.2, 0.3, 0.8, 1.5]), np.full(6, 4.0)
    draws = rng.multivariate_normal(np.zeros(6), total_covariance(z, errors), 60)
    fit = gengp.fit(two_sets(z, np.full(6, 100.0), errors, 3), "se", "zero", FIXED)
    found = [tensions(fit.model.with_values(draw), fit.ensemble)[0] for draw in draws]
    assert kstest([one.curve_p_value for one in found], "uniform").pvalue > 0.01


@pytest.mark.parametrize("row", [3, 8])
def test_a_bao_point_shifted_by_five_sigma_is_flagged_and_named(row):
    clocks, bao, supernovae = lcdm_mock()
    shifted = bao.with_values(bao.values - 5 * bao.errors * (np.arange(len(bao)) == row))
    found = left_out([clocks, shifted, supernovae], "matern32")
    assert [one.is_flagged for one in found] == [False, True, False]
    assert (found[1].z, found[1].quantity) == (bao.z[row], bao.quantities[row])
    assert found[1].pull < -3.5


def test_what_only_the_left_out_set_knows_is_no_tension_until_a_prior_tells_it():
    clocks, bao, supernovae = gengp.load_data(PROBES)
    before = left_out([clocks, bao, supernovae], priors=QUICK)
    rescaled = gengp.Dataset.from_arrays(
        bao.z, 0.8 * bao.values, cov=0.64 * bao.cov, kind="bao", quantities=bao.quantities
    )
    data = [clocks, rescaled, supernovae.with_values(supernovae.values + 3)]
    for old, new in zip(before, left_out(data, priors=QUICK), strict=True):
        assert new.p_value == pytest.approx(old.p_value, abs=0.03)
    known = QUICK | {"rdrag": {"dist": "norm", "loc": 147.46, "scale": 0.28}}
    assert [one.is_flagged for one in left_out(data, priors=known)] == [True, True, False]


def test_data_without_a_scale_are_still_predicted_under_the_zero_mean():
    """Their linearised likelihood alone would send the amplitude of the GP to zero."""
    assert all(one.modes > 1 for one in left_out(PROBES, mean="zero"))


def test_the_modes_are_the_shapes_of_the_cubic_not_the_wiggles_of_the_fit():
    for seed in (0, 1):
        _, bao, supernovae = left_out(PROBES, "matern52", seed=seed, tolerance=0.02)
        assert (bao.modes, supernovae.modes) == pytest.approx((3, 3), abs=0.3)


def test_data_that_the_others_cannot_predict_get_no_p_value():
    far = two_sets(np.array([0.1, 0.2, 1.8, 1.9]), np.array([70.0, 80, 170, 180]), np.ones(4), 2)
    found = left_out(far, mean="zero", priors={"sigma_f": 100, "l_f": 0.2})
    assert [(one.p_value, one.is_flagged) for one in found] == [(None, False)] * 2
    bao, _, baryons = left_out(["desi_dr2", "union3", "bbn"], curve="w", priors={"l_f": 0.3})
    assert baryons.p_value is None and bao.p_value > 0.05


@pytest.mark.slow
def test_the_hubble_tension(packages_path):
    """SH0ES has 73.0 +- 1.0, and DESI with the CMB 68.3 +- 0.3 in LCDM."""
    found = left_out(["desi_dr2", "pantheonplus_shoes", "planck_early"], curve="w")
    assert 4 < norm.isf(found[1].curve_p_value / 2) < 6


@pytest.mark.slow
def test_mocks_of_one_cosmology_are_seldom_in_tension():
    found = [[one.p_value for one in left_out(lcdm_mock(i), tolerance=0.02)] for i in range(60)]
    for level in (0.01, 0.05, 0.3):
        assert (np.less(found, level).sum(axis=0) <= binom.isf(0.003, 60, level)).all()
