"""Models declare themselves. Each case here once gave a wrong number with no error."""

import math
from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy import stats
from scipy.special import logsumexp

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology import expansion
from cobaya_gengp.physics.curves.dark_energy import DarkEnergyCurve
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.probes.direct import HubbleRate
from cobaya_gengp.verdicts.significance import _wilks

DATA = ["desi_dr2", "union3", "planck_early"]
Z = np.linspace(0.1, 2, 40)
TRUE_H = FlatLambdaCDM(70, 0.3).H(Z).value


@pytest.fixture
def renamed_cpl():
    cpl = expansion.THEORIES["cpl"]

    class Renamed(expansion.ExpansionModel):
        name, label, null = "toy_renamed", "CPL", "lcdm"
        own_parameters = (replace(expansion.W0, name="today"), replace(expansion.WA, name="slope"))

        def _density_series(self, values, z, order):
            return cpl._density_series({"w": values["today"], "wa": values["slope"]}, z, order)

    yield Renamed.name
    expansion.THEORIES.pop(Renamed.name, None)


def test_renaming_a_parameter_changes_no_result(renamed_cpl):
    ours, renamed = (gengp.fit(DATA, theory=name) for name in ("cpl", renamed_cpl))
    assert renamed.log_evidence == pytest.approx(ours.log_evidence, abs=1e-6)
    assert renamed.samples.interval("slope") == pytest.approx(ours.samples.interval("wa"), abs=1e-6)
    assert renamed.against_lcdm().sigma == pytest.approx(ours.against_lcdm().sigma, abs=1e-3)


def test_a_theory_is_one_object(renamed_cpl, tmp_path):
    mocks = gengp.mock("cc32", renamed_cpl, {"today": -0.8}, noise=False)
    assert mocks[0].values == pytest.approx(
        gengp.mock("cc32", "wcdm", {"w": -0.8}, noise=False)[0].values
    )
    result = gengp.fit(mocks, theory=renamed_cpl)
    result.save(tmp_path)
    assert (gengp.load_fit(tmp_path).quantiles("w", 1.0) == result.quantiles("w", 1.0)).all()
    del expansion.THEORIES[renamed_cpl]
    with pytest.raises(gengp.InputError, match="not defined here.*toy_renamed"):
        gengp.load_fit(tmp_path)


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 7])
def test_wilks_has_the_tail_of_chi2(freedom):
    for gain in (0.0, 0.3, 12.0, 400.0):
        assert _wilks(gain, freedom).log_p == pytest.approx(
            stats.chi2.logsf(gain, freedom), abs=1e-9
        )


class Offset(DarkEnergyCurve):
    """A GP about w = -0.8."""

    name = "toy_offset"

    def density(self, values, z, process, order):
        return [term * (1 + z) ** 0.6 for term in super().density(values, z, process, order)]


class FalselyDeclared(Offset):
    name, null = "toy_false_null", "lcdm"


@pytest.mark.parametrize(
    ("curve", "why"), [("toy_offset", "holds LCDM"), ("toy_false_null", "is not LCDM there")]
)
def test_a_gp_that_is_not_about_lcdm_gets_no_significance(curve, why):
    result = gengp.fit(gengp.mock(DATA, noise=False), "se", curve=curve, tolerance=0.02)
    with pytest.raises(gengp.InputError, match=why):
        result.against_lcdm()


class Scattered(HubbleRate):
    kind = "toy_scattered"
    parameters = (Parameter("scatter", "s", (-1, 2), (2, 8), True, role=Role.NOISE),)

    def log_likelihood(self, rows, parameters):
        errors = np.hypot(self.data.errors, parameters["scatter"])
        return stats.norm.logpdf(self.data.values, rows, errors).sum(axis=-1)


class HeavyTailed(HubbleRate):
    kind = "toy_student"

    def log_likelihood(self, rows, parameters):
        return stats.t.logpdf(self.data.values, 3, rows, self.data.errors).sum(axis=-1)


def scattered():
    noise = 4.5 * stats.norm.ppf((np.arange(40) * 0.618 + 0.3) % 1)
    return gengp.Dataset.from_arrays(Z, TRUE_H + noise, 1.0, kind="toy_scattered", name="s")


def on_a_grid(log_likelihood):
    """H0 and ln L on a grid of LCDM, and ln of each cell's share of the default prior."""
    H0, omegam = np.meshgrid(np.linspace(60, 80, 161), np.linspace(0.18, 0.45, 136))
    hubble = H0[..., None] * np.sqrt(1 + omegam[..., None] * ((1 + Z) ** 3 - 1))
    return (
        H0.ravel(),
        log_likelihood(hubble.reshape(-1, len(Z))),
        math.log(0.125 / 80 * 0.002 / 0.98),
    )


def test_a_scatter_agrees_with_quadrature():
    data, logs = scattered(), np.linspace(0.3, 1.0, 71)
    _, log_like, cell = on_a_grid(
        lambda rows: np.array(
            [stats.norm.logpdf(data.values, rows, np.hypot(1, 10**x)).sum(axis=1) for x in logs]
        )
    )
    result = gengp.fit(data, theory="lcdm")
    assert result.log_evidence == pytest.approx(
        logsumexp(log_like) + cell + math.log(0.01 / 3), abs=0.05
    )
    expected = weighted_quantiles(10**logs, np.exp(logsumexp(log_like, axis=1)), ONE_SIGMA)
    assert result.samples.interval("s_scatter") == pytest.approx(expected, abs=0.06)
    assert not result.notes


def test_a_scatter_beside_a_gp_is_sampled_in_its_own_form():
    """It came out as 0.65, which is the log10 of 4.5."""
    lower, _, upper = gengp.fit(scattered(), "se", curve="w").samples.interval("s_scatter")
    assert 3.5 < lower < 4.5 < upper < 5.5


@pytest.mark.parametrize("sampler", ["auto", "general"])
def test_a_probe_s_own_likelihood_is_used(sampler):
    values = TRUE_H + 40 * (np.arange(40) == 3)
    data = gengp.Dataset.from_arrays(Z, values, 3.0, kind="toy_student")
    H0, log_like, cell = on_a_grid(lambda rows: stats.t.logpdf(values, 3, rows, 3.0).sum(axis=1))
    result = gengp.fit(data, theory="lcdm", sampler=sampler)
    expected = weighted_quantiles(H0, np.exp(log_like), ONE_SIGMA)
    assert result.log_evidence == pytest.approx(logsumexp(log_like) + cell, abs=0.12)
    assert result.H0 == pytest.approx(expected, abs=0.1 * np.ptp(expected))


def test_what_would_be_ignored_is_refused():
    with pytest.raises(TypeError, match="log_likelihood"):
        type("Overridden", (HubbleRate,), {"chi2": lambda self, rows: 0.0})
    with pytest.raises(TypeError, match="role"):
        Parameter("scatter", "s", (0, 10), (2, 8))


def test_no_fit_of_lcdm_outlives_the_probe_that_made_it():
    def define(gain):
        class Redefined(Probe):
            kind, sets_scale = "toy_redefined", True

            def predict(self, background, parameters):
                return gain * background.hubble()

    define(1.0)
    data = [gengp.Dataset.from_arrays(Z, TRUE_H, 2.0, kind="toy_redefined"), "cc32"]
    define(1.3)
    stale = gengp.fit(data, theory="wcdm")
    before = stale.against_lcdm().lcdm.chi2
    define(1.0)
    for result in (gengp.fit(data, theory="wcdm"), stale):
        test = result.against_lcdm()
        assert test.lcdm.chi2 < 15 < before and test.sigma < 0.3
