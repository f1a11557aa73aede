import numpy as np
import pytest
from scipy.special import ndtr
from scipy.stats import norm

import cobaya_gengp as gengp
from cobaya_gengp.studies.leave_one_out import jackknife, leave_one_out


def without(data, row):
    kept = np.arange(len(data)) != row
    return data.z[kept], data.values[kept], data.cov[np.ix_(kept, kept)]


@pytest.fixture(scope="module")
def with_outlier(cc32):
    """One row alone demands a short length, so the posterior without it cannot be reweighted to."""
    data = cc32.subset(np.arange(0, 32, 3))
    return data.with_values(data.values - 110 * (np.arange(len(data)) == 7))


@pytest.mark.parametrize("has_outlier", [False, True])
def test_marginalised_against_quadratures_without_each_point(
    quadrature, cc32, with_outlier, has_outlier
):
    data = with_outlier if has_outlier else cc32.subset(np.arange(0, 32, 3))
    result = gengp.fit(data, "se", priors=quadrature.PRIORS, mean="zero")
    whole = quadrature("se", data.z, data.values, data.cov)
    grids = [quadrature("se", *without(data, row)) for row in range(len(data))]
    expected = [whole.log_evidence - grid.log_evidence for grid in grids]
    assert leave_one_out(result) == pytest.approx(expected, abs=0.015)
    limits = np.array([[grid.quantile(p) for grid in grids] for p in ndtr([-1, 0, 1])])
    deviations = (limits[2] - limits[0]) / 2
    assert (jackknife(result) - limits) / deviations == pytest.approx(0, abs=0.015)


def test_optimised_scores_are_gaussian_conditionals(cc32):
    values = {"sigma_f": 20, "l_f": 1, "H0_hyper": 70, "omegam_hyper": 0.3}
    result = gengp.fit(cc32, "se", "lcdm", values, optimize=True)
    total = 400 * np.exp(-((cc32.z[:, None] - cc32.z) ** 2) / 2) + cc32.cov
    residual = cc32.values - 70 * np.sqrt(0.3 * (1 + cc32.z) ** 3 + 0.7)
    for row, found in enumerate(leave_one_out(result)):
        kept = np.arange(32) != row
        gain = np.linalg.solve(total[np.ix_(kept, kept)], total[kept, row])
        deviation = np.sqrt(total[row, row] - gain @ total[kept, row])
        assert found == pytest.approx(norm.logpdf(residual[row], gain @ residual[kept], deviation))


def test_optimised_jackknife_refits_across_data_sets(cc32):
    first, second = (
        gengp.Dataset.from_arrays(cc32.z[rows], cc32.values[rows], cc32.errors[rows], name=name)
        for name, rows in (("a", [0, 3, 12, 20]), ("b", [27]))
    )
    found = jackknife(
        gengp.fit([first, second], "se", priors={"l_f": 2}, optimize=True, mean="zero")
    )
    for row, data in ((4, first), (1, [first.subset([0, 2, 3]), second])):
        refit = gengp.fit(data, "se", priors={"l_f": 2}, optimize=True, mean="zero")
        assert found[:, row] == pytest.approx(refit.H0, abs=1e-3)
