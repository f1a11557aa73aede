import numpy as np
import pytest
from scipy.stats import multivariate_normal

import cobaya_gengp as gengp
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.scale import ABSOLUTE
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.studies import shared_samples as module
from cobaya_gengp.studies.maxima import maxima
from cobaya_gengp.studies.mocks import Truth
from cobaya_gengp.studies.shared_fits import estimates, log_likelihoods
from cobaya_gengp.studies.shared_model import SharedModel
from cobaya_gengp.studies.targets import Targets

Z = np.array([0.0, 1.5])


def sampled(model, truth, count):
    rng = np.random.default_rng(1)
    shared = SharedModel(model, None if truth == "prior" else Truth(model.datasets, truth, {}))
    mocks = shared.mocks(count, Z, rng)
    return shared, mocks, module.shared_samples(shared, mocks.measured, rng)


def test_likelihoods_are_scipys(cc32):
    model = build_model(Specification([cc32], "se + white", "lcdm"))
    shared = SharedModel(model, Truth([cc32], "lcdm", {}))
    mocks = shared.mocks(3, Z, np.random.default_rng(0))
    found = log_likelihoods(shared, mocks.measured, np.array([[1.0, 0.0, 0.0, 65.0, 0.4]]))
    total = 100 * np.exp(-((cc32.z[:, None] - cc32.z) ** 2) / 2) + np.eye(32) + cc32.cov
    mean = 65 * np.sqrt(0.4 * (1 + cc32.z) ** 3 + 0.6)
    assert found[:, 0] == pytest.approx(multivariate_normal(mean, total).logpdf(mocks.measured))


def test_each_mock_gets_its_own_posterior(quadrature, cc32):
    model = build_model(Specification([cc32], "matern32", priors=quadrature.PRIORS, mean="zero"))
    shared, mocks, samples = sampled(model, "prior", 30)
    targets, rng = Targets(shared, mocks.curves, Z, ABSOLUTE), np.random.default_rng(0)
    found = estimates(targets, mocks.measured, np.arange(30), samples.points, samples.picks, rng)[
        "H"
    ]
    for i in range(6):
        grid = quadrature("matern32", cc32.z, mocks.measured[i], cc32.cov, Z[1])
        mean = grid.weights @ grid.means
        deviation = np.sqrt(grid.weights @ ((grid.means - mean) ** 2 + grid.deviations**2))
        assert found.below_truth[i, 1] == pytest.approx(grid.below(mocks.curves[i, 1]), abs=0.02)
        assert found.miss[i, 1] + mocks.curves[i, 1] == pytest.approx(mean, abs=0.05 * deviation)
        assert found.error[i, 1] == pytest.approx(deviation, rel=0.03)


def test_sharp_posteriors_are_refined_or_refused(cc32, monkeypatch):
    precise = gengp.Dataset.from_arrays(cc32.z, cc32.values, 0.01)
    model = build_model(Specification([precise], "se", mean="zero"))
    *_, shared = sampled(model, "prior", 60)
    assert shared.effective.min() >= module.LEAST_EFFECTIVE
    monkeypatch.setattr(module, "_MOST_ROUNDS", 3)
    with pytest.raises(AccuracyError, match="effective samples"):
        sampled(model, "prior", 60)


@pytest.mark.parametrize(("kernel", "mean"), [("matern", "zero"), ("se", "lcdm")])
def test_maxima_are_those_of_fit(cc32, kernel, mean):
    model = build_model(Specification([cc32], kernel, mean))
    shared, mocks, samples = sampled(model, "lcdm", 20)
    _, scores = maxima(shared, mocks.measured, samples.points[samples.leaders])
    for values, score in zip(mocks.measured[:3], scores, strict=False):
        best = gengp.fit(cc32.with_values(values), kernel, mean, optimize=True)
        assert score == pytest.approx(best.log_likelihood, abs=0.01)
