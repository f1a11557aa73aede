"""A new probe or a new curve, each one class, is fitted, mocked and reported as it is.

The expected values are astropy's.
"""

import dataclasses
import json
import pickle

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM, LambdaCDM

import cobaya_gengp as gengp
from cobaya_gengp.parameters import Normal, Parameter, Role
from cobaya_gengp.physics.curves import Curve
from cobaya_gengp.physics.curves.matter import MatterCurve
from cobaya_gengp.physics.probes import NuisanceProcess, Probe, probe_of
from cobaya_gengp.physics.probes.direct import HubbleRate
from cobaya_gengp.physics.probes.supernovae import Supernovae
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.report import single
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.studies.mocks import predicted_data

TRUTH = FlatLambdaCDM(70, 0.3)
Z = np.linspace(0.2, 1.6, 8)


class Sirens(Probe):
    kind = "toy_sirens"
    sets_scale = True

    def predict(self, background, parameters):
        return (1 + background.z) * background.transverse()


class Gain(HubbleRate):
    kind = "toy_gain"
    parameters = (Parameter("gain", "g", (0.5, 2), (0.9, 1.1), role=Role.NUISANCE),)

    def predict(self, background, parameters):
        return parameters["gain"] * background.hubble()


class TimeDelay(Probe):
    """Each source lies at twice the redshift of its lens."""

    kind = "toy_delay"
    sets_scale = True

    @property
    def other_z(self):
        return 2 * self.data.z

    def predict(self, background, parameters):
        between = background.transverse_between(background.z, self.other_z)
        return background.transverse() * background.transverse(self.other_z) / between


class WobblyHubble(HubbleRate):
    """H, times one plus a second GP."""

    kind = "toy_wobble"
    parameters = (
        Parameter("sigma_f", r"\sigma_f", (-1.5, -0.5), (0.05, 0.2), True, role=Role.KERNEL),
        Parameter("l_f", "l_f", 0.7, (0.5, 1), True, role=Role.KERNEL),
        Parameter("offset", "c", Normal(0, 0.1), (-0.1, 0.1), role=Role.NUISANCE),
    )

    @property
    def processes(self):
        return (NuisanceProcess("wobble", gengp.Kernel("se"), self.data.z),)

    def predict(self, background, parameters):
        return background.hubble() * (1 + parameters["wobble"]) + parameters["offset"]


class LogDensity(MatterCurve):
    """ln f = g(x) - g(0)."""

    name = "toy_log_density"
    null = "lcdm"

    def density(self, values, z, process, order):
        a, series = 1 / (1 + z), [np.exp(process.change())]
        if order > 0:
            series.append(series[0] * (slope := process.at(1) * a**2))
        if order > 1:
            series.append(series[0] * (slope**2 + process.at(2) * a**4 - 2 * a * slope) / 2)
        return series


class LogHubble(Curve):
    """H = 100 exp(GP)."""

    name = "toy_log"

    def parameters(self):
        return [
            Parameter("sigma_f", r"\sigma_f", (-0.5, 0.3), (0.4, 1), True, role=Role.KERNEL),
            Parameter("l_f", "l_f", (0, 0.7), (1, 3), True, role=Role.KERNEL),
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
    return predicted_data(truth.observables, {"H0": 70.0, "omegam": 0.3, "omk": 0.0}, np.empty(0))[
        0
    ]


def test_the_probe_is_mocked(sirens):
    assert sirens.values == pytest.approx(TRUTH.luminosity_distance(Z).value, rel=1e-7)


def test_the_curve_is_mocked(sirens):
    """A constant H has D_M = c z / H."""
    model = build_model(Specification([sirens], "se", curve="toy_log"))
    (mock,) = predicted_data(model.observables, {}, np.full(len(model.sites), np.log(0.7)))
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


def table(kind, name, values, share=0.01, z=Z):
    return gengp.Dataset.from_arrays(z, values, share * values, kind=kind, name=name)


def reported(result):
    return json.loads(single.render(result, single.Options())[1]["summary.json"])


@pytest.mark.parametrize("model", [{"theory": "lcdm"}, {"curve": "H"}, {"curve": "w"}])
def test_each_set_has_its_own_gain(model):
    hubble = TRUTH.H(Z).value
    blank = [table("hubble", "plain", hubble), *(table("toy_gain", n, hubble) for n in "ab")]
    blank[2] = table("toy_gain", "b", TRUTH.H(Z + 0.05).value, z=Z + 0.05)
    blank[1] = table("toy_gain", "a", TRUTH.H(Z - 0.05).value, z=Z - 0.05)
    mocks = gengp.mock(blank, parameters={"a_gain": 1.2}, noise=False)
    assert mocks[1].values == pytest.approx(1.2 * blank[1].values)
    assert mocks[2].values == pytest.approx(blank[2].values)  # the fiducial gain
    result = gengp.fit(mocks, **model)
    assert result.samples.interval("mock_a_gain")[1] == pytest.approx(1.2, abs=0.005)
    assert result.samples.interval("mock_b_gain")[1] == pytest.approx(1.0, abs=0.005)
    if model == {"curve": "H"}:
        summary = reported(result)
        assert summary["params"]["mock_a_gain"]["lower"] < 1.2 and summary["chi2"] < 1


def test_two_sets_with_parameters_need_two_names():
    sets = [table("toy_gain", "data", TRUTH.H(z).value, z=z) for z in (Z, Z + 0.1)]
    with pytest.raises(gengp.InputError, match="different names"):
        gengp.fit(sets)


def delays(universe):
    z = Z / 2
    near, far = (universe.comoving_transverse_distance(x).value for x in (z, 2 * z))
    curvature = universe.Ok0 / universe.hubble_distance.value**2  # Hogg (1999), equation 19
    between = far * np.sqrt(1 + curvature * near**2) - near * np.sqrt(1 + curvature * far**2)
    return table("toy_delay", "lenses", near * far / between, 0.03, z)


def test_a_time_delay_is_mocked_fitted_and_reported():
    (curved,) = gengp.mock(delays(TRUTH), parameters={"omk": 0.1}, noise=False)
    assert curved.values == pytest.approx(delays(LambdaCDM(70, 0.3, 0.6)).values, rel=1e-7)
    summary = reported(gengp.fit([delays(TRUTH), table("hubble", "H", TRUTH.H(Z).value)], "se"))
    assert summary["H0"]["lower"] < 70 < summary["H0"]["upper"] and summary["chi2"] < 1


@pytest.mark.parametrize("curve", ["H", "w", "toy_log", "toy_log_density"])
def test_a_time_delay_has_the_jacobian_of_central_differences(curve):
    model = build_model(Specification([delays(TRUTH), *gengp.load_data("cc32")], "se", curve=curve))
    values, observables = {"H0": 70.0, "omegam": 0.3, "omk": 0.05}, model.observables
    about = model.unknowns.start(values) + 0.1 * np.sin(model.sites.positions)
    steps = 1e-4 * np.eye(len(about))
    below, above = (observables.residual(values, about + sign * steps) for sign in (-1, 1))
    expected = (below - above).T / 2e-4
    jacobian = observables.misfit(values, about).jacobian
    assert np.abs(jacobian - expected).max() < 1e-4 * np.abs(expected[-len(Z) :]).max()


def test_a_curve_with_matter_takes_the_cmb():
    mocks = gengp.mock(["desi_dr2", "planck_early"], parameters={"H0": 68}, noise=False)
    summary = reported(gengp.fit(mocks, "se", curve="toy_log_density"))
    for name, true in (("H0", 68), ("omegam", 0.3), ("ombh2", 0.02223)):
        assert summary["params"][name]["lower"] < true < summary["params"][name]["upper"]
    assert summary["against_lcdm"]["log_bayes_factor"] < 0


@pytest.mark.parametrize("model", [{"theory": "lcdm"}, {"kernel": "se"}, {"curve": "w"}])
def test_a_second_gp_is_recovered(model):
    z, wobble = Z + 0.05, 0.1 * np.sin(2 * Z)
    wobbly = table("toy_wobble", "b", TRUTH.H(z).value * (1 + wobble), z=z)
    result = gengp.fit([table("hubble", "a", TRUTH.H(Z).value), wobbly], **model)
    ensemble = result.ensemble
    mean = np.average(ensemble.values["b_wobble"], axis=0, weights=ensemble.weights)
    assert mean == pytest.approx(wobble, abs=0.012) and result.chi2 < 3
    assert result.optimized.chi2 < 3


def test_a_subclass_never_replaces_a_built_in_probe():
    class Brighter(Supernovae):
        def predict(self, background, parameters):
            return super().predict(background, parameters) - 1

    assert type(probe_of(gengp.load_data("union3")[0])) is Supernovae
    assert not (Brighter.is_pointwise or Gain.is_direct or Gain.sets_scale)
    with pytest.raises(TypeError, match="built in"):
        type("Other", (Supernovae,), {"kind": "sn"})


@pytest.mark.parametrize("data", ["cc32", "desi_dr2"])
def test_a_result_is_frozen_and_can_be_pickled(data):
    result = gengp.fit(data, "se")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.log_evidence = 0
    expected = result.quantiles("q", 1.0)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.quantiles("q", 1.0) == expected).all()
    assert copy.optimized.log_likelihood == result.optimized.log_likelihood
