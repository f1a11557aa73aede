"""Direct fits. Expected values come from independent NumPy and SciPy optimisation and quadrature;
the optimised H0 and chi2 are also Table 1 of the Gen GP paper."""

import numpy as np
import pytest

from cobaya_gengp import AccuracyError, InputError, fit, load_data
from cobaya_gengp.studies.leave_one_out import leave_one_out

# H0 and its error, sigma_f, l_f, chi2, ln L, H'(0) and its error, their correlation, leave-one-out.
OPTIMISED = {
    "matern32": "69.353 6.335 140.01 4.290 12.597 -136.824 36.36 35.46 -0.728 -131.199",
    "matern52": "69.275 5.364 132.54 2.897 13.594 -136.868 34.55 24.65 -0.728 -131.341",
    "matern72": "68.870 5.079 133.20 2.610 14.022 -136.943 36.17 21.44 -0.701 -131.418",
    "matern92": "68.497 4.950 135.57 2.541 14.260 -136.983 38.32 19.84 -0.686 -131.452",
    "se": "67.182 4.684 148.81 2.533 14.937 -137.080 47.02 16.28 -0.649 -131.507",
}
# H0's 15.87% quantile, median and 84.13% quantile; ln Z; the tolerances of each.
MARGINALISED = {
    ("matern", "zero"): ([62.15, 67.76, 74.15], -143.184, 0.03, 0.01),
    ("matern32", "zero"): ([62.10, 68.24, 74.77], -142.170, 0.03, 0.01),
    ("matern72", "zero"): ([62.43, 67.46, 73.11], -142.162, 0.03, 0.01),
    ("se", "zero"): ([62.24, 67.04, 72.41], -142.188, 0.03, 0.01),
    ("matern", "lcdm"): ([64.85, 68.94, 73.03], -132.54, 0.1, 0.03),
}
TABLE_3 = {"log10_sigma_f": [-5, 5], "log10_l_f": [-5, 5], "log10_nu": [-2, 1]}


def assert_printed(found, printed):
    """To the printed digits, give or take 2 in the last."""
    for value, text in zip(found, printed.split(), strict=True):
        assert value == pytest.approx(float(text), abs=2 * 10.0 ** -len(text.partition(".")[2]))


def best(result, *names):
    return [result.samples.columns[name][0] for name in names]


def H0_and_error(result):
    return result.H0[1], np.ptp(result.H0) / 2


@pytest.mark.parametrize("kernel", OPTIMISED)
def test_the_optimised_table(kernel):
    result = fit("cc32", kernel, optimize=True, mean="zero")
    mean, covariance = result.moments(0, (0, 1))
    errors = np.sqrt(covariance.diagonal())
    found = [*H0_and_error(result), *best(result, "sigma_f", "l_f"), result.chi2]
    found += [result.log_likelihood, mean[1], errors[1], covariance[0, 1] / errors.prod()]
    found += [leave_one_out(result).sum()]
    assert_printed(found, OPTIMISED[kernel])
    assert result.dof == 30


def test_the_optimised_gen_gp():
    result = fit(optimize=True, mean="zero")
    found = [*H0_and_error(result), *best(result, "sigma_f", "l_f", "nu"), result.chi2]
    assert_printed(
        [*found, result.log_likelihood], "69.386 5.968 137.17 3.744 1.721 12.921 -136.808"
    )


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 20))]
)
def test_dse_reaches_the_best_of_its_maxima(seed):
    result = fit("cc32", "dse", optimize=True, seed=seed, mean="zero")
    found = [*H0_and_error(result), *best(result, "sigma_f_1", "sigma_f_2", "l_f_1", "l_f_2")]
    assert_printed([*found, result.log_likelihood], "67.24 6.43 145.0 9.95 2.83 0.348 -136.683")


@pytest.mark.parametrize(
    ("kernel", "with_desi", "with_floor"),
    [
        ("matern32", "68.265 -155.894", "68.602 -137.919"),
        ("matern52", "69.923 -154.952", "67.731 -137.909"),
        ("matern72", "70.797 -154.829", "66.937 -137.950"),
        ("matern92", "71.167 -154.807", "66.433 -137.971"),
        ("se", "71.753 -154.834", "65.200 -138.016"),
    ],
)
def test_with_desi_and_with_an_error_floor(kernel, with_desi, with_floor):
    floored = load_data("cc32")[0].with_error_floor(5)
    for data, printed in ((["cc32", "desi_dr2_hubble"], with_desi), (floored, with_floor)):
        result = fit(data, kernel, optimize=True, mean="zero")
        assert_printed([result.H0[1], result.log_likelihood], printed)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 8))]
)
@pytest.mark.parametrize(("kernel", "mean"), MARGINALISED)
def test_the_marginalised_table(kernel, mean, seed):
    H0, log_evidence, H0_tolerance, evidence_tolerance = MARGINALISED[kernel, mean]
    result = fit("cc32", kernel, mean, TABLE_3 if mean == "lcdm" else None, seed=seed)
    assert pytest.approx(H0, abs=H0_tolerance) == result.H0
    assert result.log_evidence == pytest.approx(log_evidence, abs=evidence_tolerance)
    assert result.diagnostics["H0_monte_carlo_error"] < H0_tolerance / 2
    assert any("switched off" in note for note in result.notes) == (mean == "lcdm")


def test_fixing_nu_gives_the_half_integer_kernel():
    result = fit("cc32", "matern", priors={"nu": 1.5}, mean="zero")
    H0, log_evidence, *_ = MARGINALISED["matern32", "zero"]
    assert pytest.approx(H0, abs=0.03) == result.H0
    assert result.log_evidence == pytest.approx(log_evidence, abs=0.01)


def test_with_nothing_free_the_evidence_is_the_likelihood():
    priors = {"log10_sigma_f": 2.3, "log10_l_f": 0.7, "log10_nu": 0.45}
    result = fit(priors=priors, mean="zero")
    assert result.log_evidence == pytest.approx(-137.0840809973, abs=1e-8)
    assert pytest.approx(fit(priors=priors, optimize=True, mean="zero").H0) == result.H0


@pytest.mark.parametrize("optimize", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_trend_and_a_period_in_plain_data(repo, optimize):
    """The table is a mock of y = 1 + x/2 + 1.5 sin(2 pi x / 2.5)."""
    result = fit(str(repo / "data/xy_example.csv"), "se + periodic", optimize=optimize, mean="zero")
    assert result.samples.interval("period_2")[1] == pytest.approx(2.5, abs=0.05)
    x = np.linspace(-5, 7, 25)
    lower, median, upper = result.quantiles("H", x)
    assert (
        np.abs(median - 1 - x / 2 - 1.5 * np.sin(2 * np.pi * x / 2.5)) < 1.5 * (upper - lower)
    ).all()
    assert (upper - lower).max() < 1


def test_what_cannot_be_done_is_said():
    with pytest.raises(AccuracyError, match="11 free parameters are too many"):
        fit("cc32", "matern + rq + se", "wcdm")
    with pytest.raises(InputError, match="tolerance must lie in"):
        fit(tolerance=0.5, mean="zero")


@pytest.mark.parametrize("mock", [8, 19, 20])
def test_dse_finds_a_weak_term_at_any_scale(mock):
    """No point of a dense grid over the second term may beat the optimum."""
    (data,) = load_data("cc32")
    noise = np.linalg.cholesky(data.cov) @ np.random.default_rng(0).normal(size=(21, 32))[mock]
    truth = 70 * np.sqrt(0.3 * (1 + data.z) ** 3 + 0.7)
    result = fit(data.with_values(truth + noise), "dse", optimize=True, mean="zero")
    first = [result.samples.columns[name][0] for name in ("log10_sigma_f_1", "log10_l_f_1")]
    grid = [[*first, a, b] for a in np.linspace(0, 1.3, 27) for b in np.linspace(-4, 0, 81)]
    assert result.log_likelihood > result.model.evaluate_points(np.array(grid))[0].max() - 1e-3
