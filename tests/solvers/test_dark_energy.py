"""The GP on w and the parametric fits. Expected values are from independent importance sampling,
and the least chi2 of CPL from DESI (arXiv:2503.14738 and 2511.07517)."""

# ruff: noqa: E501

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from cobaya import get_model, run
from scipy.integrate import simpson
from scipy.special import logsumexp

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.numerics.linalg import cholesky
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.verdicts.significance import against_lcdm

ALL = ["desi_dr2", "planck_early", "union3"]
# H0, omegam, w at z = 0, 0.5, 1 and 2, f_de(1); ln B; the significance.
GEN_GP = {
    "planck_early union3": ("66.28 .89 .89; .3218 .0089 .0089; -.796 .141 .141; -.988 .075 .061; -1.166 .092 .123; -1.217 .153 .182; 1.076 .078 .078", 1.26, 2.9),
    "planck_early des_dovekie": ("67.33 .58 .58; .3116 .0057 .0057; -.860 .111 .097; -1.004 .070 .054; -1.127 .081 .105; -1.181 .133 .165; 1.020 .063 .063", -0.29, 2.5),
    "planck_early": ("66.2 2.4 2.5; .323 .027 .023; -.83 .30 .27; -.976 .098 .080; -1.21 .12 .15; -1.23 .18 .22; 1.08 .16 .14", -0.85, 1.8),
    "union3": ("; .319 .016 .017; -.801 .147 .135; -.96 .10 .10; -1.10 .18 .23; -1.08 .26 .30; 1.12 .18 .16", 1.13, None),
}  # fmt: skip
# LCDM's H0 and omegam; CPL's w and wa; the difference of least chi2; ln B.
PARAMETRIC = {
    "planck_early union3": ("68.29 .3 .3; .3011 .0038 .0038; -.691 .087 .087; -.956 .289 .304", -12.77, 0.61),
    "planck_early_desi union3": ("68.26 .29 .29; .3018 .0038 .0038; -.68 .09 .09; -1.02 .31 .31", -13.84, 1.19),
    "planck_early des_dovekie": ("68.23 .29 .29; .3017 .0037 .0037; -.825 .056 .056; -.609 .220 .234", -9.99, -1.38),
    "planck_early": ("68.38 .3 .3; .2998 .0039 .0039; -.46 .23 .22; -1.57 .63 .67", -6.59, -1.40),
}  # fmt: skip
PUBLISHED = {
    "": -4.7,
    "pantheonplus": -4.9,
    "union3": -10.1,
    "des_dovekie": -7.3,
    "planck_early_desi": -7.97,
}


@cache
def with_desi(names, **options):
    return gengp.fit(["desi_dr2", *names.split()], **options)


def need_data(names, request):
    if "des_dovekie" in names or "pantheon" in names:
        request.getfixturevalue("packages_path")


def assert_intervals(found, printed):
    for interval, text in zip(found, printed.split(";"), strict=True):
        if text.strip():
            median, up, down = map(float, text.split())
            expected = [median - down, median, median + up]
            assert interval == pytest.approx(expected, abs=0.1 * (up + down) / 2), text


def without_tail(result):
    """The independent sampler, like any that draws about one fit, misses that of low omegam."""
    rows = np.flatnonzero(result.ensemble.values["omegam"][:, 0] > 0.25)
    return replace(result, ensemble=result.ensemble.take(rows))


@pytest.mark.parametrize("names", GEN_GP)
def test_the_gen_gp_on_w(names, request):
    need_data(names, request)
    printed, log_bayes_factor, sigma = GEN_GP[names]
    # With no supernovae the tails are long, and by default their noise is a third of the allowance.
    precision = {"tolerance": 0.005} if names == "planck_early" else {}
    result = with_desi(names, curve="w", **precision)
    peak = without_tail(result) if names == "union3" else result
    omegam = weighted_quantiles(
        peak.ensemble.values["omegam"][:, 0], peak.ensemble.weights, ONE_SIGMA
    )
    found = [result.H0, omegam, *peak.quantiles("w", [0, 0.5, 1, 2]).T]
    assert_intervals([*found, peak.quantiles("f_de", 1)[:, 0]], printed)
    assert result.measures_scale == (names != "union3")
    test = result.against_lcdm()
    assert test.log_bayes_factor == pytest.approx(log_bayes_factor, abs=0.1)
    assert sigma is None or test.sigma == pytest.approx(sigma, abs=0.2)
    assert 0 < test.sigma_error < 0.05 and not test.is_bound


def test_without_the_cmb_omegam_has_a_tail_where_dark_energy_mimics_matter():
    """The evidences of fits at fixed omegam trace its posterior."""
    result = with_desi("union3", curve="w")
    omegam, weights = result.samples.columns["omegam"], result.samples.weights
    grid = np.linspace(0.01, 0.25, 5)
    fixed = [
        gengp.fit(["desi_dr2", "union3"], priors={"omegam": x}, curve="w", tolerance=0.02)
        for x in grid
    ]
    density = np.exp([fit.log_evidence - result.log_evidence for fit in fixed]) / 0.98
    tail = np.average(omegam < 0.25, weights=weights)
    assert tail == pytest.approx(simpson(density, x=grid), abs=0.008) and tail > 0.01


@pytest.mark.parametrize("names", PARAMETRIC)
def test_the_parametric_fits(names, request):
    need_data(names, request)
    printed, delta_chi2, log_bayes_factor = PARAMETRIC[names]
    lcdm, cpl = (with_desi(names, theory=theory) for theory in ("lcdm", "cpl"))
    found = [lcdm.H0, lcdm.samples.interval("omegam"), *map(cpl.samples.interval, ("w", "wa"))]
    assert_intervals(found, printed)
    assert cpl.optimized.chi2 - lcdm.optimized.chi2 == pytest.approx(delta_chi2, abs=0.02)
    assert cpl.log_evidence - lcdm.log_evidence == pytest.approx(log_bayes_factor, abs=0.1)


@pytest.mark.parametrize("names", PUBLISHED)
def test_desi_s_published_delta_chi2(names, request):
    need_data(names, request)
    lcdm, cpl = (with_desi(names, theory=theory, optimize=True) for theory in ("lcdm", "cpl"))
    assert cpl.chi2 - lcdm.chi2 == pytest.approx(PUBLISHED[names], abs=0.15)


def test_every_derivative_is_that_of_the_curve_below_it():
    result, step = with_desi("planck_early union3", curve="w", kernel="se"), 2e-3
    names = ["H", "dH", "d2H", "d3H", "d4H", "D_M", "w", "f_de"]
    drawn = result.joint_draws(names, 0.7 + step * np.array([-1, 0, 1]), 30)

    def slope(curves):
        return (curves[:, 2] - curves[:, 0]) / (2 * step)

    for lower, higher in zip(names[:4], names[1:5], strict=True):
        expected = drawn[higher][:, 1]
        assert slope(drawn[lower]) == pytest.approx(expected, abs=0.02 * expected.std()), higher
    assert slope(drawn["D_M"]) == pytest.approx(299792.458 / drawn["H"][:, 1], rel=1e-4)
    expected = 3 * (1 + drawn["w"][:, 1]) / 1.7
    assert slope(np.log(drawn["f_de"])) == pytest.approx(expected, abs=1e-3)


def test_past_z_of_ten_the_density_is_constant():
    drawn = with_desi("planck_early union3", curve="w").joint_draws(["w", "f_de"], [10, 40], 20)
    assert drawn["w"][:, 1] == pytest.approx(-1, abs=1e-6)
    assert drawn["f_de"][:, 1] == pytest.approx(drawn["f_de"][:, 0], rel=1e-6)


def test_weak_data_have_the_evidence_of_plain_monte_carlo():
    model = build_model(
        Specification(gengp.load_data("cc32"), "se", None, {"l_f": 0.3, "sigma_f": 0.5}, curve="w")
    )
    rng, root = (
        np.random.default_rng(0),
        cholesky(model.unknowns.prior({"l_f": 0.3, "sigma_f": 0.5}).covariance),
    )
    values = {
        "H0": rng.uniform(20, 100, (200_000, 1)),
        "omegam": rng.uniform(0.01, 0.99, (200_000, 1)),
    }
    curves = rng.standard_normal((200_000, len(root))) @ root.T
    log_like = model.observables.log_likelihood_of(model.observables.histories(values, curves))
    found = gengp.fit("cc32", "se", None, {"l_f": 0.3, "sigma_f": 0.5}, curve="w")
    assert found.log_evidence == pytest.approx(logsumexp(log_like) - np.log(200_000), abs=0.06)


def test_a_signal_that_no_plain_mock_would_reach_still_has_a_significance():
    values = {"H0": 62.0, "omegam": 0.37, "w": -0.3, "wa": -2.2, "ombh2": 0.0223}
    mocks = gengp.mock(ALL, "cpl", values, noise=False, scale_errors=0.55)
    test = against_lcdm(gengp.fit(mocks, curve="w", tolerance=0.02), with_cpl=False)
    assert test.delta_chi2 < -140 and not test.is_bound and test.sigma_error < 0.05
    # A GP has more than one degree of freedom, but only a few that these data can see.
    assert 0.7 < test.sigma / np.sqrt(-test.delta_chi2) < 1.05


def test_cpl_against_lcdm_follows_wilks():
    test = with_desi("planck_early union3", theory="cpl").against_lcdm()
    assert test.p_value == pytest.approx(np.exp(-12.77 / 2), rel=0.01)


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_every_point_of_the_prior_gives_a_number_or_a_rejection(count):
    options = {"data": ["cc32", *ALL], "curve": "w", "priors": {"omk": [-0.3, 0.3]}}
    model = get_model({"likelihood": {"cobaya_gengp.GP": options}})
    results = map(model.loglike, model.prior.sample(count, random_state=np.random.default_rng(0)))
    log_like, derived = map(np.array, zip(*results, strict=True))
    assert (log_like < np.inf).all() and np.isfinite(derived[log_like > -np.inf]).all()
    assert np.isfinite(log_like).mean() > 0.05


@pytest.mark.slow
def test_a_chain_has_the_posterior_of_the_fit(tmp_path):
    priors = {"sigma_f": 0.35, "l_f": 0.4}
    options = {"data": ALL, "curve": "w", "kernel": "se", "priors": priors, "cells": 24}
    mcmc = {"max_samples": 1500, "seed": 0, "Rminus1_stop": 0, "learn_proposal_Rminus1_max": 30}
    info = {"likelihood": {"cobaya_gengp.GP": options}, "sampler": {"mcmc": mcmc}}
    raw = run(info, output=str(tmp_path / "w"), no_mpi=True)[1].samples(skip_samples=0.3)
    chain, direct = gengp.load_chain(tmp_path / "w"), gengp.fit(**options)
    for name in ("H0", "omegam", "thetastar", "rdrag"):
        expected = direct.samples.interval(name)
        assert chain.samples.interval(name) == pytest.approx(expected, abs=0.2 * np.ptp(expected))
        spread = np.cov(raw[name], aweights=raw["weight"]) ** 0.5
        assert spread == pytest.approx(np.ptp(expected) / 2, rel=0.25), name
    assert chain.against_lcdm().sigma == pytest.approx(direct.against_lcdm().sigma, abs=0.01)


def test_the_cmb_with_an_H_curve_is_refused_with_both_ways_forward(capsys):
    assert main(["fit", "desi_dr2", "planck_early"]) == 1
    message = capsys.readouterr().err
    assert "--curve w" in message and "--prior rdrag=147.46+-0.28" in message
    result = gengp.fit("desi_dr2", priors={"rdrag": {"dist": "norm", "loc": 147.46, "scale": 0.28}})
    assert result.measures_scale
    assert result.samples.interval("rdrag") == pytest.approx([147.18, 147.46, 147.74], abs=0.03)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"curve": "f_de", "mean": "cpl"}, "remove mean"),
        ({"curve": "w", "kernel": "se + white"}, "goes with curve: H"),
        ({"theory": "cpl", "kernel": "se"}, "has no GP"),
        ({"theory": "w0wa"}, "unknown theory"),
        ({"curve": "q"}, "unknown curve"),
    ],
)
def test_options_that_do_not_go_together(options, message):
    with pytest.raises(gengp.InputError, match=message):
        gengp.fit("desi_dr2", **options)
