import itertools

import mpmath as mp
import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from cobaya_gengp import Dataset, InputError, load_data
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.fits import plug_in
from cobaya_gengp.solvers.models.base import each
from cobaya_gengp.solvers.models.linear import LinearModel
from cobaya_gengp.studies.leave_one_out import leave_one_out


@pytest.fixture(scope="module")
def gengp():
    return LinearModel(Specification(load_data("cc32"), mean="zero"))


# log10 of sigma_f, l_f and nu; ln L from an independent calculation in 40-digit arithmetic.
FORTY_DIGITS = [
    ((2.3, 0.7, 0.45), -137.0840809973, 1e-8),
    ((2, 0, -2), -185.7978678156, 1e-5),
    ((5, 5, 1), -191.6528936036, 1e-5),
    ((5, 5, -2), -394.2930416732, 1e-5),
    ((5, -5, -2), -397.8196691025, 1e-5),
    ((-5, -5, -2), -575.0471812516, 1e-5),
]


@pytest.mark.parametrize(("point", "expected", "tolerance"), FORTY_DIGITS)
def test_forty_digit_values(gengp, point, expected, tolerance):
    values = gengp.priors.values(dict(zip(gengp.priors.names, point, strict=True)))
    assert gengp.evaluate(values)[0] == pytest.approx(expected, abs=tolerance)
    index = [row[0] for row in FORTY_DIGITS].index(point)
    batch = gengp.evaluate_points(np.array([row[0] for row in FORTY_DIGITS]))
    assert batch[0, index] == pytest.approx(expected, abs=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize(("point", "expected", "_"), FORTY_DIGITS)
def test_the_forty_digit_values_themselves(point, expected, _):
    (data,) = load_data("cc32")
    with mp.workdps(40):
        sigma, length, nu = (mp.mpf(10) ** x for x in point)
        nu += mp.mpf("1e-25")  # whole orders are slow limits

        def k(x, y):
            u = mp.sqrt(2 * nu) * abs(mp.mpf(x) - y) / length
            return sigma**2 * (2 ** (1 - nu) / mp.gamma(nu) * u**nu * mp.besselk(nu, u) if u else 1)

        total = mp.matrix([[k(x, y) for x in data.z] for y in data.z]) + mp.matrix(
            data.cov.tolist()
        )
        y = mp.matrix(data.values.tolist())
        found = -((y.T * mp.lu_solve(total, y))[0] + mp.log(mp.det(2 * mp.pi * total))) / 2
    assert float(found) == pytest.approx(expected, abs=1e-9)


def test_finite_over_the_whole_prior(gengp):
    corners = np.array(list(itertools.product([0.0, 1.0], repeat=3)))
    points = gengp.priors.from_unit(
        np.vstack([corners, np.random.default_rng(0).random((10_000, 3))])
    )
    single = np.array([gengp.evaluate(values) for values in each(gengp.priors.columns(points))]).T
    assert np.isfinite(single).all()
    assert np.abs(gengp.evaluate_points(points) - single)[0].max() < 1e-4


@pytest.fixture(scope="module")
def textbook():
    """Two tables with a repeated redshift and one at z = 0, an LCDM mean and extra scatter."""
    first = Dataset.from_arrays(
        [0, 0.5, 0.5, 1.4], [72, 88, 95, 170], cov=np.diag([4, 25, 36, 99]) + 3
    )
    second = Dataset.from_arrays([0.2, 2], [71, 190], [6, 20])
    model = LinearModel(Specification([first, second], "se + white", "lcdm"))
    z = np.array([0, 0.5, 0.5, 1.4, 0.2, 2])
    prior = 100 * np.exp(-0.5 * (z[:, None] - z) ** 2 / 0.1**2)
    total = prior + np.diag([4, 25, 36, 99, 36, 400]) + 10 ** (2 * 0.5) * np.eye(6)
    total[:4, :4] += 3
    residual = [72, 88, 95, 170, 71, 190] - 68 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)
    return model, np.array([[1, -1, 0.5, 68, 0.3]]), prior, total, residual


def test_against_the_textbook_formulas(textbook):
    model, point, prior, total, residual = textbook
    gain = np.linalg.solve(total, prior[0])
    expected = [
        multivariate_normal(cov=total).logpdf(residual),
        68 + gain @ residual,
        np.sqrt(100 - gain @ prior[0]),
    ]
    assert model.evaluate(next(each(model.priors.columns(point)))) == pytest.approx(expected)
    assert model.evaluate_points(point)[:, 0] == pytest.approx(expected)


def test_leave_one_out_against_refitting(textbook):
    model, point, _, total, residual = textbook
    found = leave_one_out(plug_in(model, point[0]))
    for i in range(6):
        rest = np.arange(6) != i
        gain = np.linalg.solve(total[rest][:, rest], total[i, rest])
        predicted = norm(gain @ residual[rest], np.sqrt(total[i, i] - gain @ total[i, rest]))
        assert found[i] == pytest.approx(predicted.logpdf(residual[i]))


def test_an_unphysical_mean_is_rejected():
    model = LinearModel(Specification(load_data("cc32"), "se", "lcdm", {"omegam_hyper": [-1, 1]}))
    points = np.array([[0, 0, 70, -0.5], [0, 0, 70, 0.3]])
    assert np.isfinite(model.evaluate_points(points)[0]).tolist() == [False, True]
    assert model.evaluate(next(each(model.priors.columns(points))))[0] == -np.inf


def test_an_amplitude_that_rounds_the_errors_away_is_rejected():
    data = Dataset.from_arrays(np.linspace(0, 1, 30), np.full(30, 70.0), 1e-5)
    model = LinearModel(Specification([data], "se", "zero"))
    assert model.evaluate({"sigma_f": 1e5, "l_f": 1e5})[0] == -np.inf
    assert model.evaluate_points(np.array([[5.0, 5.0]]))[0] == -np.inf


@pytest.mark.parametrize(
    ("kind", "kernel", "mean", "message"),
    [
        ("hubble", "se", "lcmd", "unknown mean 'lcmd'; choose from cubic, zero, lcdm"),
        ("hubble", "white", "zero", "white is only scatter"),
        ("xy", "se", "lcdm", "take the zero mean"),
    ],
)
def test_impossible_models(kind, kernel, mean, message):
    with pytest.raises(InputError, match=message):
        LinearModel(
            Specification([Dataset.from_arrays([0.1, 1], [70, 120], 5, kind=kind)], kernel, mean)
        )
