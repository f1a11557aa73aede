"""The default model. Expected values are from independent quadrature and importance sampling."""

# ruff: noqa: E501

import logging

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM, Flatw0waCDM
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from cobaya_gengp import AccuracyError, Dataset, InputError, fit, load_data
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.studies.mocks import predicted_data

LCDM = FlatLambdaCDM(70, 0.3)


def assert_interval(found, median, up, down, within=0.05):
    expected = [median - down, median, median + up]
    assert np.ravel(found) == pytest.approx(expected, abs=within * (up + down) / 2)


@pytest.fixture(scope="module")
def cubic():
    return fit()


def test_the_cubic_on_the_chronometers(cubic):
    rows = [(71.19, 7.31, 7.62), (127.03, 7.39, 6.82), (187.1, 34.7, 35.0)]
    for found, expected in zip(cubic.quantiles("H", [0, 1, 2]).T, rows, strict=True):
        assert_interval(found, *expected)
    assert cubic.log_evidence == pytest.approx(-139.571, abs=0.03)
    assert cubic.samples.fitted == ["log10_sigma_f", "log10_l_f", "log10_nu"]
    assert cubic.notes == []


def test_the_lcdm_mean_keeps_the_gp_on():
    result = fit(mean="lcdm")
    assert_interval(result.H0, 69.36, 4.45, 4.33)
    assert result.log_evidence == pytest.approx(-132.83, abs=0.03)
    assert result.notes == []


def test_the_cubic_is_four_integrated_coefficients():
    (data,) = load_data("cc32")
    design = np.vander(data.z, 4, increasing=True) * [200, 200, 100, 50]
    cov = 100 * np.exp(-((data.z - data.z[:, None]) ** 2) / 2) + design @ design.T + data.cov
    found = build_model(Specification([data], "se")).evaluate({"sigma_f": 10.0, "l_f": 1.0})
    assert found[0] == pytest.approx(multivariate_normal(cov=cov).logpdf(data.values))


# H0, rdrag, H0 rdrag / 100, H(1) rdrag / 100 and q(0).
JOINT = {
    "cubic": [(67.28, 3.24, 3.2), (143.8, 5, 4.7), (96.78, 3.28, 3.25), (178.27, 1.36, 1.45), (-0.25, 0.25, 0.23)],
    "cubic union3": [(67.95, 2.43, 2.42), (143.9, 5, 4.7), (97.79, 1.27, 1.28), (178.17, 1.3, 1.33), (-0.31, 0.11, 0.1)],
}  # fmt: skip


@pytest.mark.parametrize("case", JOINT)
def test_the_cubic_with_distances(case):
    mean, *supernovae = case.split()
    result = fit(["cc32", "desi_dr2", *supernovae], mean=mean)
    found = [result.samples.interval(name) for name in ("H0", "rdrag", "hrdrag")]
    found += [result.quantiles("H", 1, rdrag_power=1) / 100, result.quantiles("q", 0)]
    for interval, expected in zip(found[:4], JOINT[case], strict=False):
        assert_interval(interval, *expected)
    median, up, down = JOINT[case][4]  # printed to two decimals, which add 0.005 to each
    expected = [median - down, median, median + up]
    assert found[4][:, 0] == pytest.approx(expected, abs=0.05 * up + 0.005)


def nearby_supernovae():
    z = np.linspace(0.01, 0.1, 100)
    return Dataset.from_arrays(z, LCDM.distmod(z).value, 0.15, kind="sn")


def nearby_chronometers():
    (data,) = load_data({"name": "cc32", "z_max": 0.3})
    return data.with_values(LCDM.H(data.z).value)


@pytest.mark.parametrize("data", [nearby_supernovae, nearby_chronometers])
def test_weak_data_give_a_wide_q0_that_holds_the_truth(data):
    lower, _, upper = fit(data()).quantiles("q", 0.0)[:, 0]
    assert lower < -0.55 < upper and upper - lower > 2 * 0.35


@pytest.mark.parametrize(
    ("names", "curve"),
    [
        ("cc32", "H"),
        ("cc32 desi_dr2 union3", "H"),
        ("desi_dr2 union3 planck_early", "w"),
    ],
)
def test_the_bands_of_a_noise_free_lcdm_mock_hold_the_truth(names, curve):
    truth = build_model(Specification(load_data(names.split()), curve="lcdm"))
    values = {"H0": 70.0, "omegam": 0.3, "omk": 0.0, "rdrag": 147.0, "ombh2": 0.0223}
    result = fit(predicted_data(truth.observables, values, np.empty(0)), curve=curve)
    z = np.linspace(0, 1.965, 9)
    matter = LCDM.Om(z)
    expected = {"H": LCDM.H(z).value, "q": 1.5 * matter - 1, "j": 1, "w": -1, "f_de": 1}
    for name, value in expected.items():
        options = {"omegam": 0.3} if curve == "H" else {}
        lower, _, upper = result.quantiles(name, z, **options)
        is_quoted = np.isfinite(lower)
        assert ((lower <= value + 1e-9) & (value - 1e-9 <= upper))[is_quoted].all(), name
        # Chronometers alone leave the sign of the density open past z = 0.3, and so w.
        assert is_quoted[: 2 if name == "w" and names == "cc32" else None].all(), name


def test_the_jerk_of_a_desi_like_universe_is_inside_the_95_percent_band():
    truth = build_model(Specification(load_data(["cc32", "desi_dr2", "union3"]), curve="cpl"))
    values = {"H0": 66.0, "omegam": 0.327, "omk": 0.0, "w": -0.667, "wa": -1.09, "rdrag": 147.0}
    result = fit(predicted_data(truth.observables, values, np.empty(0)))
    lower, upper = result.quantiles("j", 0.0, [0.02275, 0.97725])[:, 0]
    dark = Flatw0waCDM(66, 0.327, w0=-0.667, wa=-1.09).Ode0
    assert lower < 1 + 4.5 * dark * (-0.667 * 0.333 - 1.09 / 3) < upper


@pytest.fixture(scope="module")
def plain():
    rng = np.random.default_rng(0)
    x = np.sort(rng.uniform(0, 10, 25))
    y, grid = 2 + x / 3 + np.sin(x) + 0.2 * rng.normal(size=25), np.linspace(0, 10, 7)
    result = fit(Dataset.from_arrays(x, y, 0.2, kind="xy"))
    return x, y, grid, result.quantiles("y", grid), result.quantiles("dy", grid)


def test_plain_data_are_recovered(plain):
    *_, grid, (lower, median, upper), _ = plain
    assert (np.abs(median - 2 - grid / 3 - np.sin(grid)) < 1.5 * (upper - lower)).all()
    assert np.median(upper - lower) < 0.3


@settings(max_examples=5)
@given(st.floats(-18, 12), st.floats(-18, 12), st.booleans())
def test_plain_data_give_the_same_bands_in_any_units(plain, log_x, log_y, is_julian):
    x, y, grid, bands, slopes = plain
    a, b = (1.0 if is_julian else 10**log_x), 10**log_y
    shift = 2_460_000.5 * is_julian
    result = fit(Dataset.from_arrays(a * x + shift, b * y, 0.2 * b, kind="xy"))
    for name, expected, unit in (("y", bands, b), ("dy", slopes, b / a)):
        found = result.quantiles(name, a * grid + shift) / unit
        assert (np.abs(found - expected) < 0.05 * np.ptp(expected, axis=0) / 2).all()


@pytest.mark.parametrize(("a", "b"), [(1e-18, 1e12), (1e12, 1e-18)])
def test_the_extreme_units_too(plain, a, b):
    x, y, grid, bands, _ = plain
    found = fit(Dataset.from_arrays(a * x, b * y, 0.2 * b, kind="xy")).quantiles("y", a * grid) / b
    assert (np.abs(found - bands) < 0.05 * np.ptp(bands, axis=0) / 2).all()


@pytest.mark.parametrize("optimize", [False, True])
def test_a_prior_that_rounding_would_swamp_is_refused(optimize):
    with pytest.raises(AccuracyError, match="rounding would swamp"):
        fit("cc32", "se", "zero", {"sigma_f": 1e9, "l_f": 1e7}, optimize=optimize)
    close = Dataset.from_arrays([0.1, 0.100000001, 0.5, 0.500000001], np.full(4, 70.0), 1e-3)
    with pytest.raises(AccuracyError, match="rounding would swamp"):
        fit(close, "se", "zero", {"sigma_f": 1e5, "l_f": 1e5}, optimize=optimize)


@pytest.mark.parametrize("optimize", [False, True])
def test_a_line_cannot_beat_least_squares_and_its_misfit_comes_first(optimize):
    z = np.linspace(0.1, 2, 20)
    H = LCDM.H(z).value
    (_, H0), (chi2,), *_ = np.polyfit(z, H, 1, w=100 / H, full=True)
    data = Dataset.from_arrays(z, H, H / 100)
    result = fit(data, "linear", "zero", optimize=optimize)
    assert (result.log_likelihood or result.log_evidence) < data.log_normalisation - chi2 / 2
    assert result.H0[1] == pytest.approx(H0, abs=0.02) and np.ptp(result.H0) > 0.8
    assert result.notes[0].startswith(f"BAD FIT: chi2 = {chi2:.4g}")


@pytest.mark.parametrize("name", ["H", "q", "Om", "D_M"])
def test_a_value_does_not_depend_on_the_other_redshifts(cubic, name):
    result = cubic.optimized if name == "D_M" else cubic  # its far cells are slow
    alone = result.quantiles(name, [0.1])[:, 0]
    assert result.quantiles(name, [0, 0.1, 1, 1090])[:, 1] == pytest.approx(alone, rel=1e-9)


def test_whole_curves_to_the_cmb_keep_their_near_distances(cubic):
    near = np.median(cubic.optimized.draws("D_M", [0.1, 1090], 600)[:, 0])
    assert near == pytest.approx(cubic.optimized.quantiles("D_M", 0.1)[1, 0], abs=5)


def test_far_past_the_data_there_is_a_warning_and_no_number(cubic, caplog):
    with caplog.at_level(logging.WARNING, "gengp"):
        assert np.isnan(cubic.optimized.quantiles("D_M", [1090])).all()
    assert "past them, the result is extrapolated" in caplog.text


def test_huge_requests_are_refused(cubic):
    with pytest.raises(InputError, match="limit of 100,000"):
        cubic.quantiles("H", np.zeros(10**7))
    with pytest.raises(InputError, match="draws are too many"):
        cubic.draws("H", [0.0], n=10**9)


def test_distances_run_on_smoothly_past_the_data():
    result = fit(["cc32", "desi_dr2_lya_fs", "union3"])
    drawn = result.joint_draws(["D_M", "D_H"], [2.3, 2.35, 2.4], 300)
    slope = (drawn["D_M"][:, 2] - drawn["D_M"][:, 0]) / 0.1
    assert slope == pytest.approx(drawn["D_H"][:, 1], rel=0.01)
