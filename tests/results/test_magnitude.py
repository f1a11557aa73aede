"""Mb against brute force: flat LCDM on a grid in H0, omegam and Mb, with nothing integrated out."""

from dataclasses import replace

import numpy as np
import pytest
from cobaya import get_model
from cobaya.log import LoggedError
from scipy.integrate import quad
from scipy.stats import multivariate_normal, norm

from cobaya_gengp import Dataset, InputError, fit
from cobaya_gengp.results.magnitude import with_magnitude

Z = np.array([0.03, 0.08, 0.2, 0.45, 0.8])
COV = 0.05**2 * np.eye(5) + 0.02**2
PRIOR = {"dist": "norm", "loc": -19.25, "scale": 0.04}
BOX = {"H0": [55, 90], "omegam": [0.1, 0.6]}


def moduli(H0, omegam):
    distances = [quad(lambda x: (omegam * (1 + x) ** 3 + 1 - omegam) ** -0.5, 0, z)[0] for z in Z]
    return 5 * np.log10(np.multiply.outer(299792.458 / H0, (1 + Z) * distances)) + 25


VALUES = moduli(72.0, 0.3) - 19.3 + [0.03, -0.05, 0.01, 0.04, -0.02]
SUPERNOVAE = Dataset.from_arrays(Z, VALUES, cov=COV, kind="sn")
HUBBLE = Dataset.from_arrays([0], [71], [2])


def brute_force(extra):
    """ln Z, and the mean and standard deviation of Mb and of H0."""
    H0, Mb = np.linspace(55.1, 89.9, 175), np.arange(-20, -18.5, 0.005)
    models = np.array([moduli(H0, omegam) for omegam in np.linspace(0.105, 0.595, 50)])
    like = multivariate_normal(VALUES, COV).pdf(models[:, :, None] + Mb[:, None]).mean(axis=0)
    like *= extra(H0[:, None], Mb)
    moments = []
    for x, weights in ((Mb, like.sum(axis=0)), (H0, like.sum(axis=1))):
        moments.append((np.average(x, weights=weights), np.cov(x, aweights=weights, ddof=0) ** 0.5))
    return np.log(like.mean(axis=0).sum() * 0.005), moments


def calibrated():
    cov = np.pad(COV, (0, 1)) + np.diag([0] * 5 + [0.04**2])
    quantities = ["mu"] * 5 + ["calibrator"]
    return Dataset.from_arrays([*Z, 0.002], [*VALUES, -19.25], None, cov, "sn", "sn", quantities)


@pytest.mark.parametrize(
    ("data", "priors", "extra"),
    [
        ([SUPERNOVAE, HUBBLE], {}, lambda H0, Mb: norm.pdf(H0, 71, 2)),
        (SUPERNOVAE, {"Mb": PRIOR}, lambda H0, Mb: norm.pdf(Mb, -19.25, 0.04)),
        (calibrated(), {}, lambda H0, Mb: norm.pdf(Mb, -19.25, 0.04)),
    ],
)
def test_magnitude_scale_and_evidence(data, priors, extra):
    result = fit(data, theory="lcdm", priors=BOX | priors, tolerance=0.005)
    log_evidence, moments = brute_force(extra)
    assert result.log_evidence == pytest.approx(log_evidence, abs=0.02)
    assert result.priors.get("Mb") == priors.get("Mb")

    # As for a long chain, of which only some samples keep their curves.
    columns = {name: x for name, x in result.samples.columns.items() if name != "Mb"}
    thinned = replace(result.samples, columns=columns)
    thinned = replace(result, samples=thinned, ensemble=result.ensemble.thinned(1000))
    for samples in (result.samples, with_magnitude(thinned).samples):
        for name, (mean, deviation) in zip(("Mb", "H0"), moments, strict=True):
            expected = mean + deviation * np.array([-1, 0, 1])
            np.testing.assert_allclose(samples.interval(name), expected, atol=0.08 * deviation)


def test_a_prior_calibrates_a_gp_as_a_calibrator_does():
    by_prior, by_row = fit(SUPERNOVAE, priors={"Mb": PRIOR}), fit(calibrated())
    assert by_prior.measures_scale
    np.testing.assert_allclose(by_prior.H0, by_row.H0, atol=0.15)
    assert by_prior.log_evidence == pytest.approx(by_row.log_evidence, abs=0.04)
    np.testing.assert_allclose(by_prior.optimized.H0, by_row.optimized.H0, atol=0.15)
    # The data add almost nothing: only the cubic's wide prior bears on H0.
    np.testing.assert_allclose(
        by_prior.samples.interval("Mb"), [-19.29, -19.25, -19.21], atol=0.004
    )

    def log_like(options):
        model = get_model({"likelihood": {"cobaya_gengp.GP": {"kernel": "se"} | options}})
        return model.loglike({"log10_sigma_f": 1, "log10_l_f": 0, "H0_u": 0}, return_derived=False)

    with_prior = log_like({"data": SUPERNOVAE, "priors": {"Mb": PRIOR}})
    assert with_prior == pytest.approx(log_like({"data": calibrated()}), abs=1e-3)


@pytest.mark.parametrize("data", [SUPERNOVAE, ["union3", HUBBLE]])
def test_no_magnitude_without_a_scale_or_for_distance_moduli(data):
    assert "Mb" not in fit(data, theory="lcdm").samples.columns


@pytest.mark.parametrize(
    ("data", "prior", "message"),
    [
        ("union3", PRIOR, "apparent magnitudes"),
        (SUPERNOVAE, [-20, -19], "must be normal"),
        (SUPERNOVAE, PRIOR | {"loc": 19.25}, "must be normal"),
    ],
)
def test_priors_that_cannot_calibrate(data, prior, message):
    with pytest.raises(InputError, match=message):
        fit(data, priors={"Mb": prior})


def test_a_calibration_that_would_be_lost_is_refused():
    likelihood = {"cobaya_gengp.GP": {"data": ["cc32", SUPERNOVAE]}, "H0.riess2020Mb": None}
    with pytest.raises(LoggedError, match="would not calibrate.*loc: -19.263, scale: 0.049"):
        get_model({"likelihood": likelihood})
    theory = {"cobaya_gengp.GPBackground": {"guide": SUPERNOVAE, "priors": {"Mb": PRIOR}}}
    likelihood = dict.fromkeys(["cobaya_gengp.GPPrior", "cobaya_gengp.CC"])
    with pytest.raises(LoggedError, match="only the guide"):
        get_model({"theory": theory, "likelihood": likelihood})


def test_pantheon_plus(packages_path):
    # By importance sampling with separate code; the error is that of the chronometers' scale.
    found = fit(["cc32", "desi_dr2", "pantheonplus"]).samples.interval("Mb")
    np.testing.assert_allclose(found, [-19.446, -19.371, -19.298], atol=0.004)
