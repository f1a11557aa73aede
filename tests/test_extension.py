"""A new probe and a new curve, each one class, are fitted, mocked and reported as they are."""

import dataclasses
import json
import pickle

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM

import cobaya_gengp as gengp
from cobaya_gengp.curves import Curve
from cobaya_gengp.inference.priors import Hyperparameter
from cobaya_gengp.models import build_model
from cobaya_gengp.probes import Probe
from cobaya_gengp.report import single
from cobaya_gengp.specification import Specification
from cobaya_gengp.studies.mocks import mock_data

TRUTH = FlatLambdaCDM(70, 0.3)
Z = np.linspace(0.2, 1.6, 8)


class Sirens(Probe):
    kind = "toy_sirens"
    sets_scale = True

    def predict(self, z, hubble, transverse, values):
        return (1 + z) * transverse


class LogHubble(Curve):
    """H = 100 exp(GP)."""

    name = "toy_log"

    def parameters(self):
        return [
            Hyperparameter("sigma_f", r"\sigma_f", (-0.5, 0.3), (0.4, 1), True),
            Hyperparameter("l_f", "l_f", (0, 0.7), (1, 3), True),
        ]

    def hubble(self, values, z, process, order):
        found = [100 * np.exp(process.at(0))]
        if order > 0:
            found.append(found[0] * process.at(1))
        if order > 1:
            found.append(found[1] * process.at(1) + found[0] * process.at(2))
        return found


@pytest.fixture(scope="module")
def sirens():
    blank = gengp.Dataset.from_arrays(Z, Z, 100 * Z, kind="toy_sirens")
    truth = build_model(Specification([blank], curve="lcdm"))
    return mock_data(truth, {"H0": 70.0, "omegam": 0.3, "omk": 0.0}, np.empty(0), None)[0]


def test_the_probe_is_mocked(sirens):
    assert sirens.values == pytest.approx(TRUTH.luminosity_distance(Z).value, rel=1e-7)


def test_the_curve_is_mocked(sirens):
    """A constant H has D_M = c z / H."""
    model = build_model(Specification([sirens], "se", curve="toy_log"))
    (mock,) = mock_data(model, {}, np.full(len(model.sites), np.log(0.7)), None)
    assert mock.values == pytest.approx((1 + Z) * 299792.458 * Z / 70, rel=1e-7)


@pytest.mark.parametrize("curve", ["H", "toy_log"])
def test_they_are_fitted_and_reported(sirens, curve):
    result = gengp.fit([sirens], "se", curve=curve)
    lower, median, upper = result.quantiles("H", Z)
    assert (np.abs(median - TRUTH.H(Z).value) < upper - lower).all()
    assert (upper - lower)[2] < 0.1 * median[2]
    _, files = single.render(result, single.Options())
    summary = json.loads(files["summary.json"])
    assert summary["H0"]["lower"] < 70 < summary["H0"]["upper"] and summary["chi2"] < 1
    assert summary["derived"]["q0"]["lower"] < 0 and "residuals.png" in files


@pytest.mark.parametrize("data", ["cc32", "desi_dr2"])
def test_a_result_is_frozen_and_can_be_pickled(data):
    result = gengp.fit(data, "se")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.log_evidence = 0
    expected = result.quantiles("q", 1.0)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.quantiles("q", 1.0) == expected).all()
    assert copy.optimized.log_likelihood == result.optimized.log_likelihood
