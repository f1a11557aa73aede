"""Evidences of Gaussian likelihoods on the unit cube, which are products of error functions."""

import numpy as np
import pytest
from scipy.special import logsumexp, ndtr

from cobaya_gengp import AccuracyError
from cobaya_gengp.numerics.marginalise import marginalise
from cobaya_gengp.numerics.mixture import mixture_quantiles

# Each peak is its mass, its centre and its width.
TARGETS = {
    "broad": [(1, [0.5, 0.4], 0.4)],
    "sharp": [(1, [0.31, 0.77, 0.52], 1e-5)],
    "in a corner": [(1, [0, 1, 0.02], 0.01)],
    "beyond an edge": [(1, [-0.1, 0.5], 0.02)],
    "three peaks": [(1, [0.2, 0.2], 0.01), (2, [0.8, 0.3], 0.03), (0.5, [0.5, 0.9], 0.02)],
    "eight parameters": [(1, [0.4] * 8, 0.03)],
}


def integrate(peaks, seed=0, tolerance=0.005, budget=200_000):
    def evaluate(unit):
        terms = [
            np.log(mass)
            - (0.5 * ((unit - centre) / width) ** 2 + np.log(width * np.sqrt(2 * np.pi))).sum(1)
            for mass, centre, width in peaks
        ]
        return np.array([logsumexp(terms, axis=0), unit[:, 0], np.full(len(unit), peaks[0][2])])

    options = {"tolerance": tolerance, "budget": budget, "population": 1024, "seed": seed}
    return marginalise(evaluate, len(peaks[0][1]), **options)


def log_evidence(peaks):
    inside = [m * np.prod(ndtr(np.divide(c, w)) - ndtr((np.array(c) - 1) / w)) for m, c, w in peaks]
    return np.log(sum(inside))


@pytest.mark.parametrize("name", TARGETS)
def test_closed_form_evidences(name):
    found = integrate(TARGETS[name])
    assert found.log_evidence_error <= 0.005
    assert found.log_evidence == pytest.approx(log_evidence(TARGETS[name]), abs=0.01)


@pytest.mark.parametrize("seeds", [10, pytest.param(200, marks=pytest.mark.slow)])
def test_the_stated_errors_are_honest(seeds):
    """With 8 replicates each pull follows Student's t, whose root mean square is 1.18."""
    peaks, pulls = [(1, [0.3, 0.0], 0.01)], []
    for seed in range(seeds):
        found = integrate(peaks, seed, tolerance=0.02)
        median = mixture_quantiles(*found.rows[1:, :, None], found.weights, 0.5).item()
        pulls.append(
            [
                (found.log_evidence - log_evidence(peaks)) / found.log_evidence_error,
                (median - 0.3) / (0.01 * np.sqrt(2)) / found.quantile_error,
            ]
        )
    size = np.sqrt(np.mean(np.square(pulls), axis=0))
    assert ((size > 0.4) & (size < 1.18 * (1 + 3 / np.sqrt(seeds)))).all()


def test_no_parameters():
    found = marginalise(
        lambda _: np.array([[-3.0], [1], [1]]), 0, tolerance=0.01, budget=9, population=9, seed=0
    )
    assert (found.log_evidence, found.log_evidence_error) == (-3, 0)


@pytest.mark.parametrize(
    ("dimension", "log_like", "message"),
    [
        (11, lambda unit: 0 * unit[:, 0], "too many for a direct fit"),
        (2, lambda unit: np.full(len(unit), -np.inf), "zero over nearly all"),
        (2, lambda unit: 3 * np.random.default_rng(len(unit)).normal(size=len(unit)), "sampler"),
    ],
)
def test_it_refuses_rather_than_answer_coarsely(dimension, log_like, message):
    def evaluate(unit):
        return np.array([log_like(unit), unit[:, 0], np.ones(len(unit))])

    with pytest.raises(AccuracyError, match=message):
        marginalise(evaluate, dimension, tolerance=0.002, budget=20_000, population=256, seed=0)
