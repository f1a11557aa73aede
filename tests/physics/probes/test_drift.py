"""Drifts, against the same systematic written into the covariance, and on noise-free mocks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.linalg import block_diag
from scipy.stats import qmc
from sklearn.gaussian_process.kernels import Matern

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.physics.probes import probe_of

DESI, UNION3 = gengp.load_data(["desi_dr2", "union3"])
FIXED = {"H0": 70, "omegam": 0.3}


def many_supernovae():
    z = np.random.default_rng(0).uniform(0.02, 1.5, 200)
    return gengp.mock(
        gengp.Dataset.from_arrays(z, 44 + 5 * np.log10(z), 0.1, kind="sn", check_values=False)
    )[0]


@pytest.mark.parametrize("drift", ["step", "power", "gp"])
@pytest.mark.parametrize("load", [lambda: UNION3, many_supernovae])
def test_a_drift_of_supernovae_is_a_term_of_their_covariance(load, drift):
    data, priors = replace(load(), name="sn"), FIXED
    x = np.append(data.z / (1 + data.z), 0)
    if drift == "gp":
        priors = FIXED | {"sn_sigma_f": 0.1, "sn_l_f": 0.3, "sn_nu": 2.5}
        u = np.sqrt(5) * np.abs(x[:, None] - x) / 0.3
        kernel = 0.01 * (1 + u + u**2 / 3) * np.exp(-u)
        term = (kernel - kernel[-1] - kernel[:, -1:] + kernel[-1, -1])[:-1, :-1]
    else:
        shape = 0.1 * (data.z < 0.1) if drift == "step" else 0.5 * np.log10(1 + data.z)
        term = np.outer(shape, shape)
    expected = gengp.fit(replace(data, cov=data.cov + term), theory="lcdm", priors=FIXED)
    result = gengp.fit(replace(data, drift=drift), theory="lcdm", priors=priors)
    assert result.log_evidence == pytest.approx(expected.log_evidence, abs=0.02)


@given(st.lists(st.floats(-1, 1), min_size=3, max_size=3))
def test_a_gp_drift_is_its_curve_less_that_at_zero(coefficients):
    drift, cubic = probe_of(replace(UNION3, drift="gp")).drift, np.poly1d([*coefficients, 0.4])
    z = np.array([0, 0.05, 0.7, 2.3, 4])
    magnitudes = drift.magnitudes(z, {"drift": cubic(drift.processes[0].points)})
    assert magnitudes == pytest.approx(cubic(z / (1 + z)) - 0.4, abs=1e-9)


def test_the_ratio_of_two_bao_distances_does_not_drift():
    (data,) = gengp.load_data("desi_dr2_lya_fs")
    true = {"desi_dr2_lya_fs_epsilon": 0.1}
    (drifted,) = gengp.mock(replace(data, drift="power"), parameters=true, noise=False)
    factor = np.where(np.equal(data.quantities, "F_AP"), 1, (1 + data.z) ** 0.1)
    assert drifted.values == pytest.approx(factor * gengp.mock(data, noise=False)[0].values)


Z = np.linspace(0.1, 1, 10)
TRUE_ETA = (1 + Z) ** 0.05


@pytest.fixture(scope="module")
def violating(packages_path):
    cc, desi, plain = gengp.mock(["cc32", "desi_dr2", "pantheonplus"], noise=False)
    return cc, desi, plain.with_values(plain.values + 0.25 * np.log10(1 + plain.z))


def fitted_eta(violating, drift):
    cc, desi, supernovae = violating
    return gengp.fit([cc, desi, replace(supernovae, drift=drift)]).quantiles("eta", Z)


def test_a_power_law_holds_a_true_violation_of_distance_duality(violating):
    lower, _, upper = fitted_eta(violating, "power")
    assert ((lower < TRUE_ETA) & (TRUE_ETA < upper)).all()


def linear_eta(cc, desi, supernovae, rng):
    """The band of the default model, linearised about the truth, from scikit-learn's kernel.

    The unknowns are H on a grid, the drift on the same grid, ln r_d and the offset of mu.
    """
    grid = np.linspace(0, 2.4, 49)
    H, unit, size = 70 * np.sqrt(0.3 * (1 + grid) ** 3 + 0.7), np.eye(49), 100
    spline = CubicSpline(grid, unit)

    def by_ln_distance(z):
        weights = spline.antiderivative()(z)
        return -weights / H**2 / (weights @ (1 / H))[:, None]

    radial = np.select([np.equal(desi.quantities, f"D{x}_over_rs") for x in "HV"], [1, 1 / 3])
    by_bao = (1 - radial[:, None]) * by_ln_distance(desi.z) - radial[:, None] * spline(desi.z) / H
    slopes = [np.zeros((len(data), size)) for data in (cc, desi, supernovae)]
    slopes[0][:, :49] = spline(cc.z)
    slopes[1][:, :49], slopes[1][:, 98] = desi.values[:, None] * by_bao, -desi.values
    slopes[2][:, :49], slopes[2][:, 99] = 5 / np.log(10) * by_ln_distance(supernovae.z), 1
    slopes[2][:, 49:98] = spline(supernovae.z) - unit[0]
    white = [
        np.linalg.solve(d.factor, J) for d, J in zip((cc, desi, supernovae), slopes, strict=True)
    ]
    root = np.linalg.qr(np.vstack(white), mode="r")
    observed = root @ np.concatenate([H, 0.25 * np.log10(1 + grid), [0, 0]])
    cubic = np.vander(grid, 4, increasing=True) * [200, 200, 100, 50]
    reader = np.hstack([np.zeros((len(Z), 49)), spline(Z) - unit[0], np.zeros((len(Z), 2))])
    draws, log_weights = [], []
    for unit_point in qmc.Sobol(6, rng=rng).random(512):
        low, high = [0.5, -0.5, 0, -1.7, -1, 0], [2, 0.5, 1, -0.5, 0, 1]
        a, length, nu, b, drift_length, drift_nu = 10 ** qmc.scale([unit_point], low, high)[0]
        prior = block_diag(
            a**2 * Matern(length, nu=nu)(grid[:, None]) + cubic @ cubic.T,
            b**2 * Matern(drift_length, nu=drift_nu)((grid / (1 + grid))[:, None]),
            np.eye(2),
        )
        covariance = root @ prior @ root.T + np.eye(size)
        gain = np.linalg.solve(covariance, root @ prior @ reader.T).T
        variance = np.diag(reader @ prior @ reader.T - gain @ root @ prior @ reader.T)
        draws.append(gain @ observed + np.sqrt(variance) * rng.standard_normal((200, len(Z))))
        chi2 = observed @ np.linalg.solve(covariance, observed)
        log_weights.append(-0.5 * (chi2 + np.linalg.slogdet(covariance)[1]))
    weights = np.repeat(np.exp(log_weights - np.max(log_weights)), 200)
    return 10 ** (weighted_quantiles(np.vstack(draws), weights, ONE_SIGMA) / 5)


@pytest.mark.slow
def test_a_gp_gives_the_band_that_its_prior_implies(violating):
    """These data put the violation 1.5 sigma from none, so the GP's prior draws it towards 1."""
    band, expected = fitted_eta(violating, "gp"), linear_eta(*violating, np.random.default_rng(0))
    assert (np.abs(band - expected) < 0.1 * np.ptp(expected, axis=0) / 2).all()
    assert ((band[0] < TRUE_ETA) & (TRUE_ETA < band[2]))[Z < 0.75].all()
