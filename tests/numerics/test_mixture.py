"""Quantiles against plain root finding on the mixture's distribution function."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import ndtr

from cobaya_gengp.numerics.mixture import (
    TWO_SIGMA,
    mixture_quantiles,
    resample,
    weighted_quantiles,
)

LEVELS = [1e-9, 1e-4, *TWO_SIGMA, 1 - 1e-4, 1 - 1e-9]
N = 5000


def by_root_finding(means, deviations, weights):
    def excess(x, level):
        return (
            np.average(ndtr((x - means) / np.maximum(deviations, 1e-13)), weights=weights) - level
        )

    return np.array([brentq(excess, -1e13, 1e13, (level,), maxiter=500) for level in LEVELS])


MIXTURES = {
    "ordinary": lambda r: (r.normal(68, 2, N), r.uniform(4, 7, N)),
    "heavy tails": lambda r: (r.standard_cauchy(N), np.abs(r.standard_cauchy(N)) ** 1.5),
    "mostly narrow": lambda r: (r.normal(69, 4, N), 10 ** r.uniform(-5, 0.5, N)),
    "nearly all points": lambda r: (r.normal(69, 4, N), np.where(r.random(N) < 0.01, 1, 1e-4)),
    "some of zero width": lambda r: (r.normal(0, 1, N), r.integers(0, 2, N) * 1.0),
    "mostly one point": lambda r: (np.zeros(N), (r.random(N) < 0.1) * 1.0),
    "two islands": lambda r: (np.where(r.random(N) < 0.3, -500.0, 500), np.ones(N)),
}


@pytest.mark.parametrize("name", MIXTURES)
@pytest.mark.parametrize("seed", range(4))
def test_against_root_finding(name, seed):
    rng = np.random.default_rng(seed)
    (means, deviations), weights = MIXTURES[name](rng), rng.exponential(size=N)
    expected = by_root_finding(means, deviations, weights)
    found = mixture_quantiles(means[:, None], deviations[:, None], weights, LEVELS)[:, 0]
    assert found == pytest.approx(
        expected, abs=1.5e-3 * (expected[5] - expected[3]) + 1e-6, rel=1e-4
    )


@given(
    st.lists(
        st.tuples(st.floats(-9, 9), st.floats(0.1, 9), st.floats(0.01, 1)), min_size=1, max_size=5
    )
)
def test_the_level_is_met_for_any_few_components(components):
    means, deviations, weights = np.array(components).T
    found = mixture_quantiles(means[:, None], deviations[:, None], weights, TWO_SIGMA)
    met = np.average(ndtr((found - means) / deviations), axis=1, weights=weights)
    assert met == pytest.approx(TWO_SIGMA, abs=1e-4)


def test_undefined_samples_are_left_out():
    means = np.array([[1.0, np.nan, np.nan], [3, 3, np.nan]])
    found = mixture_quantiles(means, np.ones((2, 3)), np.ones(2), 0.5)[0]
    assert found == pytest.approx([2, 3, np.nan], abs=1e-4, nan_ok=True)


def test_points_give_the_sample_quantiles():
    values = np.random.default_rng(0).normal(size=(500, 2))
    expected = np.quantile(values, TWO_SIGMA, axis=0, method="hazen")
    assert weighted_quantiles(values, np.ones(500), TWO_SIGMA) == pytest.approx(expected)
    assert mixture_quantiles(values, 0 * values, np.ones(500), TWO_SIGMA) == pytest.approx(expected)


@given(st.lists(st.sampled_from([0.0, 0.1, 1.0, 7.0]), min_size=1).filter(any), st.floats(1e-6, 1))
def test_resampling_is_within_one_of_each_share(weights, offset):
    weights = np.array(weights)
    counts = np.bincount(resample(weights, 100, offset), minlength=len(weights))
    assert np.abs(counts - 100 * weights / weights.sum()).max() <= 1 + 1e-9
    assert not counts[weights == 0].any()
