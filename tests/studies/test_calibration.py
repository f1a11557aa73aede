import numpy as np
import pytest
from scipy.special import ndtr

import cobaya_gengp as gengp
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.models import build_model
from cobaya_gengp.specification import Specification
from cobaya_gengp.studies import calibration
from cobaya_gengp.studies.mocks import make_mocks

slow = pytest.mark.slow


def assert_nominal(found):
    record = found.methods["marginalized"]
    for share, nominal in ((record.coverage_68, 0.6827), (record.coverage_95, 0.9545)):
        error = np.sqrt(nominal * (1 - nominal) / found.mocks)
        assert share == pytest.approx(nominal, abs=3.5 * error)  # at each of 21 redshifts


def test_fixed_hyperparameters_against_the_closed_form(cc32):
    """The estimate is then linear in the data, so its bias and scatter are known."""
    parameters = {"H0": 75, "omegam": 0.4, "w": -0.8}
    fixed = {"sigma_f": 60, "l_f": 3}
    found = gengp.calibrate(cc32, "se", "zero", fixed, truth="wcdm", parameters=parameters)

    def hubble(z):
        return 75 * np.sqrt(0.4 * (1 + z) ** 3 + 0.6 * (1 + z) ** 0.6)

    def kernel(a, b):
        return 3600 * np.exp(-((a[:, None] - b) ** 2) / 18)

    gain = kernel(found.z, cc32.z) @ np.linalg.inv(kernel(cc32.z, cc32.z) + cc32.cov)
    bias, scatter = (
        gain @ hubble(cc32.z) - hubble(found.z),
        np.diag(gain @ cc32.cov @ gain.T) ** 0.5,
    )
    quoted = np.sqrt(3600 - np.diag(gain @ kernel(cc32.z, found.z)))
    for record in found.methods.values():
        assert record.quoted_error == pytest.approx(quoted)
        assert record.scatter == pytest.approx(scatter, rel=0.05)
        assert (np.abs(record.bias - bias) < 3.5 * record.bias_error).all()
        for width, share, error in (
            (1, record.coverage_68, record.coverage_68_error),
            (2, record.coverage_95, record.coverage_95_error),
        ):
            ends = [(sign * width * quoted - bias) / scatter for sign in (1, -1)]
            assert (np.abs(share - ndtr(ends[0]) + ndtr(ends[1])) < 3.5 * error).all()


# Optimised, then marginalised, in per cent: independent quadrature on 2,000 other mocks.
@slow
@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("se", [61, 93, 67, 96]),
        ("matern32", [80, 99, 82, 99]),
        ("matern", [68, 95, 78, 99]),
    ],
)
def test_coverage_of_H0(kernel, expected):
    found = gengp.calibrate("cc32", kernel, mean="zero")
    shares = [x[0] for m in found.methods.values() for x in (m.coverage_68, m.coverage_95)]
    assert 100 * np.array(shares) == pytest.approx(expected, abs=3)
    assert found.diagnostics["log_likelihood_shortfall_against_fit"] < 0.02


@pytest.mark.parametrize(
    ("kernel", "mean", "priors", "mocks"),
    [
        ("matern32", "zero", {}, 200),
        pytest.param("matern", "zero", {}, 2000, marks=slow),
        pytest.param("dse", "zero", {"sigma_f_1": 100, "sigma_f_2": 30}, 400, marks=slow),
        pytest.param(
            "se + white", "lcdm", {"sigma_f_1": 20, "sigma_f_2": [0, 30]}, 400, marks=slow
        ),
        pytest.param("se", "pade", {"sigma_f": 30, "l_f": 1}, 200, marks=slow),
    ],
)
def test_mocks_from_the_prior_have_nominal_coverage(kernel, mean, priors, mocks):
    assert_nominal(gengp.calibrate("cc32", kernel, mean, priors, truth="prior", mocks=mocks))


def test_white_scatter_is_in_the_mock_data_but_not_in_their_truth(cc32):
    model = build_model(
        Specification(
            [cc32], "se + white", priors={"sigma_f_1": 10, "l_f_1": 1, "sigma_f_2": 30}, mean="zero"
        )
    )
    mocks = make_mocks(model, np.zeros(1), 4000, "prior", {}, np.random.default_rng(0))
    assert mocks.truth.var() == pytest.approx(100, rel=0.1)
    assert mocks.measured.var(axis=0) == pytest.approx(1000 + cc32.errors**2, rel=0.1)


def test_a_wrong_integration_is_refused(monkeypatch):
    real = calibration.shared_samples

    def misplaced(*arguments):
        found = real(*arguments)
        found.points = found.points - 2
        return found

    monkeypatch.setattr(calibration, "shared_samples", misplaced)
    with pytest.raises(AccuracyError, match="misplace"):
        gengp.calibrate("cc32", "se", priors={"l_f": 2}, mocks=20, mean="zero")


@pytest.mark.parametrize("missed", [1, 20])
def test_missed_maxima_are_reported_or_searched_for_again(monkeypatch, missed):
    real, options = calibration.maxima, {"priors": {"l_f": 2}, "mocks": 20}
    expected = gengp.calibrate("cc32", "se", **options).methods["optimized"].bias

    def stopping_short(*arguments):
        points, scores = real(*arguments)
        points[:missed] -= 1
        scores[:missed] -= 1
        return points, scores

    monkeypatch.setattr(calibration, "maxima", stopping_short)
    found = gengp.calibrate("cc32", "se", **options)
    assert found.methods["optimized"].bias == pytest.approx(expected, abs=1e-3)
    assert ("several maxima" in found.notes[-1]) == (missed == 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": ["cc32", "union3"]}, "not BAO or supernova distances .union3."),
        ({"mocks": 3}, "from 20 to"),
        ({"truth": "planck"}, "unknown truth"),
        ({"parameters": {"w": -0.9}}, "unknown parameter of lcdm 'w'"),
        ({"parameters": {"H0": float("nan")}}, "finite number"),
        ({"parameters": {"omegam": -0.5}}, "does not expand"),
        ({"truth": "prior", "parameters": {"H0": 70}}, "no true parameters"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        gengp.calibrate(**options)
