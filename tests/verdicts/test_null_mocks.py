import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, ndtri_exp
from scipy.stats import multivariate_normal, norm

from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData
from cobaya_gengp.verdicts.null_mocks import Edge, p_value_under_null


def sigma_of(observed, added):
    """Each unknown is measured once, with a unit error."""
    size = len(observed)
    null = Gaussian(np.zeros((1, size)), np.zeros((1, size, size)))
    data = LinearData(np.array(observed, dtype=float), np.eye(size))
    return -ndtri_exp(p_value_under_null(data, null, np.arange(size), added, 0).log_p - np.log(2))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0, 60), st.floats(-2, 1.5))
def test_one_amplitude_is_as_significant_as_its_pull_under_any_prior(pull, log_width):
    added = np.full((1, 1, 1), 100**log_width)
    assert sigma_of([pull], added) == pytest.approx(pull, abs=0.06)


@pytest.mark.parametrize("scale", [0.5, 1.0, 1.6])
def test_a_mixture_agrees_with_plain_mocks(scale):
    added = np.array([np.diag(x) for x in ([9.0, 1, 0.1], [0.5, 0.5, 0.5], [30, 10, 4])])
    observed = scale * np.array([2.0, -1.5, 1.0])
    points = np.vstack([observed, np.random.default_rng(1).standard_normal((1_000_000, 3))])
    densities = [multivariate_normal(cov=np.eye(3) + one).logpdf(points) for one in added]
    log_factors = logsumexp(densities, axis=0) + np.square(points).sum(axis=1) / 2
    plain = norm.isf(np.mean(log_factors[1:] >= log_factors[0]) / 2)
    assert sigma_of(observed, added) == pytest.approx(plain, abs=0.05)


@pytest.mark.parametrize("inwards", [1, -1])
@pytest.mark.parametrize(("observed", "best"), [([-3.0, 1.0], 0.0), ([1.0, 3.5], 0.4)])
def test_an_edge_agrees_with_plain_mocks_and_quadrature(observed, best, inwards):
    """The first datum measures a positive t, which the tested amplitude partly mimics."""
    tested, grid = np.array([-1.0, 0.6]), np.arange(0.05, 12, 0.1)
    noise = np.random.default_rng(1).standard_normal((100_000, 2))
    points = np.vstack([observed, [best, 0] + noise])
    model, null = (
        sum(multivariate_normal([t, 0], cov).pdf(points) for t in grid)
        for cov in (np.eye(2) + 4 * np.outer(tested, tested), np.eye(2))
    )
    plain = np.mean(model[1:] / null[1:] >= model[0] / null[0])

    data = LinearData(np.array(observed), np.column_stack([tested, [inwards, 0]]))
    priors = Gaussian(np.zeros((1, 2)), np.eye(2)[None])
    edge = Edge(1, inwards * best, 0.0, inwards)
    chance = p_value_under_null(data, priors, np.array([0]), np.full((1, 1, 1), 4.0), 0, edge)
    assert norm.isf(np.exp(chance.log_p) / 2) == pytest.approx(norm.isf(plain / 2), abs=0.08)
