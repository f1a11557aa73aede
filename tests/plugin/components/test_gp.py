import numpy as np
import pytest
from cobaya import get_model, run
from cobaya.log import LoggedError
from scipy.stats import multivariate_normal

from cobaya_gengp import load_data

POINT = {"log10_sigma_f": 2.3, "log10_l_f": 0.7, "log10_nu": 0.45}
LOG_LIKE = -137.0840809973  # at POINT, from 40-digit arithmetic


def model_of(params=None, **options):
    return get_model(
        {"likelihood": {"cobaya_gengp.GP": {"mean": "zero", **options}}, "params": params or {}}
    )


def sampled(model):
    return list(model.parameterization.sampled_params())


def test_the_short_input_is_complete():
    model = model_of()
    assert sampled(model) == [*POINT, "H0_u"]
    result = model.logposterior({**POINT, "H0_u": 0}, as_dict=True)
    assert result["loglikes"]["cobaya_gengp.GP"] == pytest.approx(LOG_LIKE, abs=1e-8)
    assert result["derived"]["nu"] == pytest.approx(10**0.45)
    assert result["logpriors"]["0"] == pytest.approx(-np.log(300 * np.sqrt(2 * np.pi)))


@pytest.mark.parametrize("u", [-1.0, 0.0, 2.0])
def test_H0_has_the_conditional_width(u):
    (data,) = load_data("cc32")
    z = np.append(0, data.z)
    prior = 150**2 * np.exp(-((z - z[:, None]) ** 2) / (2 * 2.5**2))
    total = prior[1:, 1:] + data.cov
    gain = np.linalg.solve(total, prior[0, 1:])
    model = model_of(kernel="se", priors={"sigma_f": 150, "l_f": 2.5})
    log_like, derived = model.loglikes({"H0_u": u}, as_dict=True)
    assert derived["H0"] == pytest.approx(
        gain @ data.values + u * np.sqrt(150**2 - gain @ prior[0, 1:])
    )
    assert sum(log_like.values()) == pytest.approx(
        multivariate_normal(cov=total).logpdf(data.values)
    )


def test_priors_choose_the_sampled_form():
    model = model_of(priors={"nu": [0.5, 7], "sigma_f": 10**2.3, "log10_l_f": [-1, 1]})
    assert sampled(model) == ["log10_l_f", "nu", "H0_u"]
    assert model.prior.bounds()[:2].tolist() == [[-1, 1], [0.5, 7]]
    assert model.loglike([0.7, 10**0.45, 0])[0] == pytest.approx(LOG_LIKE)


def test_a_parameter_fixed_in_params_leaves_no_constant_column():
    model = model_of({"log10_nu": 0.45})
    assert list(model.parameterization.derived_params()) == ["sigma_f", "l_f", "H0"]
    assert model.loglike([2.3, 0.7, 0])[0] == pytest.approx(LOG_LIKE)


def test_params_can_free_the_curvature():
    model = model_of({"omk": {"prior": {"min": -0.3, "max": 0.3}}}, data=["cc32", "desi_dr2"])
    point, _ = model.get_valid_point(100, random_state=np.random.default_rng(0))
    at = dict(zip(sampled(model), point, strict=True))
    assert abs(model.loglike({**at, "omk": 0.3})[0] - model.loglike({**at, "omk": 0.0})[0]) > 0.1


@pytest.mark.parametrize("params", [{}, {"log10_l_f_2": {"prior": {"min": -1, "max": 0}}}])
def test_the_ordered_prior_of_dse_integrates_to_one(params):
    model = model_of(params, kernel="dse")
    points = model.prior.sample(4000, ignore_external=True, random_state=np.random.default_rng(1))
    factors = np.exp([model.logpriors(point)[1] for point in points])
    assert factors.mean() == pytest.approx(1, abs=0.05)
    first, second = (points[:, sampled(model).index(f"log10_l_f_{i}")] for i in (1, 2))
    assert ((factors > 0) == (first > second)).all()


def test_two_prefixed_gps_run_side_by_side():
    one = {"class": "cobaya_gengp.GP", "prefix": "a_", "mean": "zero"}
    model = get_model({"likelihood": {"one_": one, "two": {**one, "prefix": "b_", "kernel": "se"}}})
    point = {f"a_{name}": value for name, value in POINT.items()}
    point |= {"b_log10_sigma_f": np.log10(148.81), "b_log10_l_f": np.log10(2.533)}
    log_likes, derived = model.loglikes({**point, "a_H0_u": 0, "b_H0_u": 1}, as_dict=True)
    assert log_likes["one_"] == pytest.approx(LOG_LIKE)
    assert derived["b_H0"] == pytest.approx(67.18 + 4.68, abs=0.01)  # the Gen GP paper's Table 1


def test_evaluate():
    sampler = {"evaluate": {"override": {**POINT, "H0_u": 0}}}
    _, done = run({"likelihood": {"cobaya_gengp.GP": {"mean": "zero"}}, "sampler": sampler})
    assert done.products()["sample"]["chi2"][0] == pytest.approx(-2 * LOG_LIKE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "mattern"}, "unknown kernel 'mattern'.*matern32.*dse"),
        ({"mean": "LambdaCDM"}, "unknown mean.*zero, lcdm, wcdm, cpl, pade"),
        ({"kernal": "se"}, "unknown option 'kernal'.*kernel"),
        ({"data": "cc33"}, "cc33.*cc32_diag"),
        ({"priors": {"mu": 2}}, "unknown parameter in priors 'mu'.*log10_nu"),
        ({"prefix": "my gp"}, "prefix must suit a parameter name"),
        ({"data": "desi_dr2", "cells": 3}, "cells must be"),
        ({"data": "desi_dr2", "kernel": "periodic"}, "periodic kernel cannot be integrated"),
    ],
)
def test_mistakes_stop_at_start_up_in_one_line(options, message):
    with pytest.raises(LoggedError, match=message) as error:
        model_of(**options)
    assert "\n" not in str(error.value)


def test_supernovae_alone_have_no_H0_to_constrain():
    likelihoods = {"cobaya_gengp.GP": {"data": "union3"}, "H0.riess2020": None}
    with pytest.raises(LoggedError, match="one row at z = 0"):
        get_model({"likelihood": likelihoods})
