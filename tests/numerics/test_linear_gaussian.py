"""Against the information form of the same posterior, and SciPy's normal density."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData, LinearGaussian


def problem(seed, unknowns, rows, offset=1.0):
    rng = np.random.default_rng(seed)
    root = rng.standard_normal((2, unknowns, unknowns + 2))
    prior = Gaussian(offset * rng.standard_normal((2, unknowns)), root @ root.mT)
    data = LinearData(rng.standard_normal(rows), rng.standard_normal((rows, unknowns)))
    return LinearGaussian(prior, data), rng


@given(st.integers(0, 1000), st.integers(1, 6), st.integers(1, 6), st.sampled_from([0.0, 1.0]))
def test_the_evidence_and_the_conditional(seed, unknowns, rows, offset):
    fit, rng = problem(seed, unknowns, rows, offset)
    slopes, mean, prior = fit.jacobian, fit.prior.mean[1], fit.prior.covariance[1]
    covariance = np.linalg.inv(np.linalg.inv(prior) + slopes.T @ slopes)
    assert fit.covariance[1] == pytest.approx(covariance, abs=1e-8)
    expected = covariance @ (np.linalg.solve(prior, mean) + slopes.T @ fit.observed)
    assert fit.mean[1] == pytest.approx(expected, abs=1e-8)
    normal = multivariate_normal(slopes @ mean, slopes @ prior @ slopes.T + np.eye(rows))
    constant, mocks = rows / 2 * np.log(2 * np.pi), rng.standard_normal((3, rows))
    assert fit.log_evidence[1] - constant == pytest.approx(normal.logpdf(fit.observed))
    assert fit.predictive.log_densities(mocks)[1] - constant == pytest.approx(normal.logpdf(mocks))


def test_draws_follow_the_conditional():
    fit, rng = problem(0, 3, 2)
    drawn = fit.draw(200_000, rng)[0]
    assert drawn.mean(axis=0) == pytest.approx(fit.mean[0], abs=0.02)
    assert np.cov(drawn.T) == pytest.approx(fit.covariance[0], abs=0.04)


def test_the_jacobian_of_a_batch():
    about = np.array([[0.3, 1.0], [2.0, -1.0]])
    _, slopes = jacobian(lambda x: np.stack([x[..., 0] * x[..., 1], np.sin(x[..., 0])], -1), about)
    for (a, b), own in zip(about, slopes, strict=True):
        assert own == pytest.approx(np.array([[b, a], [np.cos(a), 0]]), abs=1e-5)
