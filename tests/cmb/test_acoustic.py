"""Sampling along the ridge of theta_* changes the cost of a fit, and not its result."""

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.acoustic import along_acoustic_ridge
from cobaya_gengp.solvers.models import build_model


@pytest.mark.parametrize("theory", ["lcdm", "cpl"])
def test_its_weights_give_back_the_flat_priors(theory):
    priors = {"H0": [55, 85], "omegam": [0.2, 0.4], "ombh2": [0.02, 0.025], "omk": [-0.1, 0.1]}
    model = build_model(Specification(gengp.load_data("planck2018"), priors=priors, curve=theory))
    unit = np.random.default_rng(0).random((40_000, len(model.priors.free)))
    plain = model.priors.from_unit(unit)
    points, log_ratio = along_acoustic_ridge(model.curve, model.priors, unit, plain)
    weights = np.exp(log_ratio)
    assert weights.mean() == pytest.approx(1, abs=0.03)
    scores = (points - plain.mean(axis=0)) / plain.std(axis=0)
    assert np.average(scores, axis=0, weights=weights) == pytest.approx(0, abs=0.05)
    assert np.cov(scores.T, aweights=weights) == pytest.approx(np.eye(len(unit.T)), abs=0.05)


def test_the_cmb_alone_leaves_a_constant_w_free_along_the_ridge():
    """CAMB has Planck's theta_* at H0 = 63.0 for w = -0.85, and at 86.7 for w = -1.6."""
    samples = gengp.fit("planck_early", theory="wcdm", priors={"H0": [63.0, 86.7]}).samples
    assert samples.interval("w")[1] == pytest.approx((-0.85 - 1.6) / 2, abs=0.03)
