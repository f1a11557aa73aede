"""The test of any two mixtures, against closed forms."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from cobaya_gengp.verdicts.mixture_mocks import Mixture, MockTest, picked

ROWS = 5
ALONG, ACROSS = np.eye(ROWS)[:2]
ORIGIN, NO_TRUTHS = np.zeros(ROWS), np.empty((0, ROWS))


def line(low, high, count=2000):
    return Mixture.at(np.linspace(low, high, count)[:, None] * ALONG)


def assert_tail(found, log_p):
    assert found.log_p == pytest.approx(log_p, abs=4 * found.log_p_error)
    assert found.log_p_error < 0.25


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 4), st.integers(1, 6))
def test_the_density_is_that_of_its_normals(seed, size, members):
    rng = np.random.default_rng(seed)
    means, points = 3 * rng.normal(size=(members, size)), 3 * rng.normal(size=(7, size))
    roots, weights = rng.normal(size=(members, size, size)), rng.dirichlet(np.ones(members))
    mixture = Mixture(means, np.log(weights) + 5, np.eye(size), roots @ roots.mT)
    each = [
        stats.multivariate_normal(mean, np.eye(size) + root @ root.T).logpdf(points)
        for mean, root in zip(means, roots, strict=True)
    ]
    expected = logsumexp(each, axis=0, b=weights[:, None]) - stats.norm.logpdf(points).sum(axis=1)
    assert mixture.log_density(points) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("pull", [-1.0, 1.0, 3.0, 12.0])
def test_two_points_give_the_tail_of_a_normal(pull):
    """That is the Neyman-Pearson test, also where the data lie far beyond the model."""
    test = MockTest(Mixture.at(2 * ALONG[None]), Mixture.at(ORIGIN[None]), NO_TRUTHS, ORIGIN)
    assert_tail(*test.p_values(pull * ALONG + 2 * ACROSS, 0), stats.norm.logsf(pull))


@pytest.mark.parametrize("radius", [1.0, 4.0, 8.0])
def test_a_round_signal_gives_the_tail_of_chi2(radius):
    model = Mixture(ORIGIN[None], np.zeros(1), np.eye(ROWS)[:, :2], 16 * np.eye(2)[None])
    test = MockTest(model, Mixture.at(ORIGIN[None]), NO_TRUTHS, ORIGIN)
    assert_tail(*test.p_values(radius * ACROSS, 0), stats.chi2.logsf(radius**2, 2))


def test_a_composite_null_has_a_p_value_for_each_truth():
    """With the null t > 0 and the model t < 0, ln B falls with the data's t: Phi(y - truth)."""
    test = MockTest(line(-8, 0), line(0, 8), ORIGIN[None], ORIGIN)
    of_posterior, of_edge = test.p_values(-2.5 * ALONG, 0)
    truths = np.linspace(0, 8, 4001)
    expected = np.average(stats.norm.cdf(-2.5 - truths), weights=stats.norm.pdf(truths + 2.5))
    assert_tail(of_edge, stats.norm.logcdf(-2.5))
    assert_tail(of_posterior, np.log(expected))


@pytest.mark.parametrize("slope", [0.0, 0.01])
def test_thinning_a_sobol_sequence_keeps_its_whole_range(slope):
    points = stats.qmc.Sobol(1, rng=0).random(8192)[:, 0]
    rows, repeats = picked(1 + slope * points, 2048)
    assert stats.kstest(points[rows].repeat(repeats), "uniform").pvalue > 0.001


def test_a_gp_given_data_has_the_conjugate_posterior():
    after = Mixture(np.ones((1, 1)), np.zeros(1), np.eye(1), np.full((1, 1, 1), 3.0)).given(
        np.array([5.0])
    )
    assert (after.means.item(), after.signals.item()) == pytest.approx((4.0, 0.75))


@pytest.mark.parametrize("seed", range(5))
def test_two_samples_of_one_model_do_not_differ(seed):
    rng = np.random.default_rng(seed)
    one, other = (Mixture.at(rng.uniform(-8, 8, (1000, 1)) * ALONG) for _ in range(2))
    (found,) = MockTest(one, other, NO_TRUTHS, ORIGIN).p_values(2 * ALONG, seed, 2000)
    assert found.log_p > np.log(0.05)
