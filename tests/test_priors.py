import numpy as np
import pytest
from scipy import stats

from cobaya_gengp import InputError, Kernel
from cobaya_gengp.priors import Priors


def priors_of(expression, choices=None):
    kernel = Kernel(expression)
    return Priors(kernel.hyperparameters(), choices, kernel.ordered)


def test_defaults():
    assert priors_of("matern").describe() == {
        "log10_sigma_f": {"min": -5, "max": 5},
        "log10_l_f": {"min": -5, "max": 5},
        "log10_nu": {"min": -2, "max": 1},
    }


@pytest.mark.parametrize(
    "choice",
    [
        [0.5, 7],
        ["5e-1", "7"],  # as YAML reads numbers without a point
        {"min": 0.5, "max": 7},
        {"dist": "uniform", "loc": "5e-1", "scale": 6.5},
    ],
)
def test_forms_of_a_flat_prior(choice):
    priors = priors_of("matern", {"nu": choice})
    assert priors.names == ["log10_sigma_f", "log10_l_f", "nu"]
    values = priors.columns(priors.from_unit(np.array([[0.6, 0.5, 0.5]])))
    assert {k: v.item() for k, v in values.items()} == {"sigma_f": 10, "l_f": 1, "nu": 3.75}


def test_fixing_either_form():
    priors = priors_of("matern", {"nu": 2.5, "log10_l_f": 1})
    assert priors.names == ["log10_sigma_f"]
    assert priors.values({"log10_sigma_f": 2}) == {"sigma_f": 100, "l_f": 10, "nu": 2.5}


def test_a_prior_from_zero_stays_positive():
    assert 0 < priors_of("se", {"l_f": [0, 10]}).values({"l_f": 0.0})["l_f"] < 1e-9


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"dist": "norm", "loc": 4, "scale": "1e0"}, stats.norm(4, 1)),
        (
            {"dist": "truncnorm", "loc": 2, "scale": 2, "min": 1, "max": 6},
            stats.truncnorm(-0.5, 2, 2, 2),
        ),
        ({"dist": "loguniform", "a": 0.5, "b": 8}, stats.loguniform(0.5, 8)),
    ],
)
def test_distributions_survive_being_described(choice, expected):
    described = priors_of("matern", {"nu": choice, "sigma_f": 1, "l_f": 1}).describe()
    priors, unit = priors_of("matern", described), np.array([[0.1], [0.7]])
    points = priors.from_unit(unit)
    assert points == pytest.approx(expected.ppf(unit))
    assert priors.log_shape(points) == pytest.approx(expected.logpdf(points[:, 0]))


@pytest.mark.parametrize(("name", "loc", "scale"), [("nu", 4, 1), ("log10_nu", 0, 0.7)])
def test_far_tails_stay_where_the_kernel_is_defined(name, loc, scale):
    priors = priors_of("matern", {name: {"dist": "norm", "loc": loc, "scale": scale}})
    nu = priors.columns(priors.from_unit(np.array([[1e-12] * 3, [1 - 1e-12] * 3])))["nu"]
    assert ((nu > 0) & (nu <= 1000)).all()


@pytest.mark.parametrize(
    ("choices", "share"),  # the share of the box with l_f_1 > l_f_2, by geometry
    [
        ({}, 1 / 2),
        ({"log10_l_f_1": [0, 5]}, 3 / 4),
        ({"l_f_1": [0, 1], "l_f_2": [0, 4]}, 1 / 8),
        ({"l_f_1": 10}, 0.6),
        ({"l_f_2": 10}, 0.4),
        ({"l_f_1": [0, 1], "log10_l_f_2": [-5, 0]}, 1 - (1 - 1e-5) / (5 * np.log(10))),
    ],
)
def test_the_ordered_prior_integrates_to_one(choices, share):
    priors = priors_of("dse", choices)
    assert priors.log_order_weight == pytest.approx(-np.log(share), abs=1e-5)
    points = priors.from_unit(stats.qmc.Sobol(len(priors.free), rng=0).random_base2(15))
    assert np.exp(priors.log_order(points)).mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "choice",
    [
        *([7, 0.5], [1, 1], [1, 2, 3], [], "wide", None, True, np.nan, [0, np.inf], [[1, 2], [3]]),
        {"min": 1},
        {"min": 1, "max": 2, "ref": 1.5},
        {"dist": "nrom", "loc": 3, "scale": 0.1},
        {"dist": "poisson", "mu": 3},
        {"dist": "norm", "loc": 3, "scale": -1},
        {"dist": "norm", "mean": 3},
    ],
)
def test_malformed_priors(choice):
    with pytest.raises(InputError, match="the prior of nu must be a number"):
        priors_of("matern", {"nu": choice})


@pytest.mark.parametrize(
    ("kernel", "choices", "message"),
    [
        ("se", {"nu": 2}, "unknown parameter in priors 'nu'; choose from sigma_f, log10_sigma_f"),
        ("se", ["l_f"], "priors must look like"),
        ("se", {"l_f": 1, "log10_l_f": 0}, "keep one"),
        ("se", {"l_f": [-1, 1]}, "must lie within"),
        ("se", {"l_f": {"dist": "norm", "loc": 1, "scale": 1}}, "must lie within"),
        ("matern", {"log10_nu": [0, 4]}, "must lie within"),
        ("dse", {"l_f_1": [0, 1], "l_f_2": [2, 3]}, "must be able to exceed"),
    ],
)
def test_impossible_priors(kernel, choices, message):
    with pytest.raises(InputError, match=message):
        priors_of(kernel, choices)
