import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.diagnostics import gelman_rubin, quantile_error
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.parametric import ParametricModel


def ensemble_of(H0):
    values = {
        "H0": H0[:, None],
        "omegam": np.full((len(H0), 1), 0.3),
        "omk": np.zeros((len(H0), 1)),
    }
    return Ensemble(ParametricModel(Specification((), curve="lcdm")), values, np.ones(len(H0)))


def normal_quantile_error(n):
    """The asymptotic standard error of the one-sigma quantile of n unit normals."""
    return np.sqrt(norm.cdf(1) * norm.cdf(-1) / n) / norm.pdf(1)


@pytest.mark.parametrize("copies", [1, 9])
def test_copies_of_a_sample_do_not_shrink_the_error(copies):
    H0 = np.repeat(np.random.default_rng(0).normal(70, 1, 4000), copies)
    found = quantile_error(ensemble_of(H0), in_order=False)
    assert found == pytest.approx(normal_quantile_error(4000), rel=0.4)


def test_the_error_of_a_chain_includes_its_autocorrelation():
    steps = np.random.default_rng(1).normal(size=20_000)
    chain = ensemble_of(70 + lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], steps))
    assert quantile_error(chain, in_order=True) > 3 * normal_quantile_error(20_000)


def test_gelman_rubin_is_the_variance_of_the_means_in_the_worst_direction():
    points = np.random.default_rng(2).normal(size=(2, 20_000, 3))
    points[1, :, 2] += 1  # four pieces with means 0, 0, 1 and 1, whose variance is 1/3
    assert gelman_rubin([(p, np.ones(len(p))) for p in points]) == pytest.approx(1 / 3, rel=0.05)
