import numpy as np
import pytest
from scipy.special import ndtr

import cobaya_gengp as gengp
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.poles import sign_is_unknown
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.studies import calibration, maxima
from cobaya_gengp.studies.shared_model import SharedModel
from cobaya_gengp.studies.shared_samples import KEPT
from cobaya_gengp.studies.tangent import TangentModel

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
    found = gengp.calibrate(
        cc32, "se", "zero", fixed, truth="wcdm", parameters=parameters, z=[0, 1, 1.9]
    )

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


def test_derived_bands_against_plain_monte_carlo(cc32):
    """At z = 0.5 the density may change sign, so w has no band, or one far from linear."""
    z, rng = 0.5, np.random.default_rng(0)
    found = gengp.calibrate(cc32, "se", "zero", {"sigma_f": 150, "l_f": 2}, mocks=1500, z=z)
    step = 0.01  # derivatives by finite differences
    x = np.append(cc32.z, [0, z - step, z, z + step])
    prior = 150**2 * np.exp(-((x[:, None] - x) ** 2) / 8)
    gain = prior[32:, :32] @ np.linalg.inv(prior[:32, :32] + cc32.cov)
    true = 70 * np.sqrt(0.3 * (1 + x) ** 3 + 0.7)
    means = rng.multivariate_normal(true[:32], cc32.cov, 1500) @ gain.T
    root = np.linalg.cholesky(prior[32:, 32:] - gain @ prior[:32, 32:])
    spread = rng.standard_normal((1500, KEPT, 4)) @ root.T  # as many as calibrate's rule for w sees

    def quantities(H0, before, H, after):
        slope, bend = (after - before) / (2 * step), (after - 2 * H + before) / step**2
        q, density = (1 + z) * slope / H - 1, (H / H0) ** 2 - 0.3 * (1 + z) ** 3
        w = (1 + z) * (2 * H * slope / H0**2 - 0.9 * (1 + z) ** 2) / (3 * density) - 1
        return {"q": q, "j": q**2 + (1 + z) ** 2 * bend / H, "w": w, "f_de": density / 0.7}

    truths = quantities(*true[32:])
    drawn = quantities(*(means[:, None] + spread).transpose(2, 0, 1))
    has_w = ~sign_is_unknown(drawn["f_de"].T, is_few=True)
    assert 100 < has_w.sum() < 1400
    drawn["w"] = drawn["w"][has_w]
    assert found.derived["w"]["marginalized"].counted[0] == pytest.approx(has_w.sum(), rel=0.15)
    for name, draws in drawn.items():
        low, median, high = np.quantile(draws, [0.1587, 0.5, 0.8413], axis=1) - truths[name]
        record = found.derived[name]["marginalized"]
        assert record.coverage_68[0] == pytest.approx(np.mean(low * high < 0), abs=0.05), name
        assert record.quoted_error[0] == pytest.approx(np.median(high - low) / 2, rel=0.06), name
        assert record.bias[0] == pytest.approx(np.median(median), abs=0.1 * record.quoted_error[0])


@pytest.mark.parametrize(
    ("data", "options", "scale", "derived"),
    [
        ("desi_dr2", {}, "H_rdrag", "q j w f_de"),
        ("desi_dr2", {"priors": {"rdrag": [139, 141]}, "parameters": {"rdrag": 140}}, "H", None),
        ("desi_dr2", {"priors": {"rdrag": {"dist": "norm", "loc": 140, "scale": 2}}}, "H", None),
        (["cc32", "desi_dr2"], {"priors": {"omk": [-0.2, 0.2]}}, "H", None),
        ({"name": "union3", "z_max": 0.8}, {"parameters": {"H0": 50}}, "E", None),
        (["desi_dr2", "union3"], {"curve": "w"}, "H_rdrag", None),
        (["desi_dr2", "planck_early"], {"curve": "w", "kernel": "matern32"}, "H", "q j w f_de"),
        ("desi_dr2", {"kernel": "matern32", "parameters": {"omegam": 1}}, "H_rdrag", "q"),
    ],
)
def test_other_probes_have_the_errors_of_a_fit(data, options, scale, derived):
    """That of a mock with no noise, whose band is as wide as a typical mock's."""
    options = {"kernel": "se", **options}
    fixed = {"sigma_f": 0.3, "l_f": 0.5} if "curve" in options else {"sigma_f": 5, "l_f": 2}
    options["priors"] = fixed | options.get("priors", {})
    found = gengp.calibrate(data, **options, mocks=200, z=[0.3, 0.7])
    assert found.scale.key == scale and list(found.methods) == ["marginalized"]
    assert derived is None or list(found.derived) == derived.split()
    true = options.pop("parameters", {"rdrag": 140} if "rdrag" in options["priors"] else {})
    result = gengp.fit(gengp.mock(data, parameters=true, noise=False), **options)
    records = {found.scale.quantity: found.methods, **found.derived}
    for name, methods in records.items():
        extra = {"rdrag_power": found.scale.rdrag_power} if name == "H" else {}
        if name in ("w", "f_de") and "curve" not in options:
            extra = {"omegam": 0.3}
        lower, _, upper = result.quantiles(name, found.z, **extra)
        expected = (upper - lower) / 2
        assert methods["marginalized"].quoted_error == pytest.approx(expected, rel=0.1), name


def test_a_wrong_linearisation_is_refused(monkeypatch):
    """The shift that the mock with no noise measures cannot hide it."""
    real = TangentModel.data

    def wrong(*given):
        data = real(*given)
        return data._replace(jacobian=data.jacobian * np.array([1] * 12 + [-1])[:, None])

    monkeypatch.setattr(TangentModel, "data", wrong)
    with pytest.raises(AccuracyError, match="misplaces"):
        gengp.calibrate("desi_dr2", "se", priors={"sigma_f": 5, "l_f": 2}, mocks=20)


def test_what_has_no_band_is_left_empty():
    found = gengp.calibrate(
        "cc32", priors={"sigma_f": 10, "l_f": 1, "nu": [1, 3]}, mocks=40, z=[0, 1]
    )
    assert np.isnan(found.derived["f_de"]["marginalized"].coverage_68[0])  # 1 by definition
    assert (found.derived["j"]["marginalized"].counted == 40).all()
    assert (found.derived["j"]["optimized"].counted < 40).all()  # its nu may be below 2
    assert any("left out" in note for note in found.notes)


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
    mocks = SharedModel(model, None).mocks(4000, np.zeros(1), np.random.default_rng(0))
    assert mocks.curves.var() == pytest.approx(100, rel=0.1)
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
    real, options = maxima.maxima, {"priors": {"l_f": 2}, "mocks": 20, "z": [0, 1]}
    expected = gengp.calibrate("cc32", "se", **options).methods["optimized"].bias

    def stopping_short(*arguments):
        points, scores = real(*arguments)
        points[:missed] -= 1
        scores[:missed] -= 1
        return points, scores

    monkeypatch.setattr(maxima, "maxima", stopping_short)
    found = gengp.calibrate("cc32", "se", **options)
    assert found.methods["optimized"].bias == pytest.approx(expected, abs=1e-3)
    assert ("several maxima" in found.notes[-1]) == (missed == 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": ["cc32", "union3"], "truth": "prior"}, "measurements of H alone"),
        ({"data": "planck_early", "curve": "w"}, "redshift above zero"),
        ({"curve": "w", "parameters": {"omegam": 1}}, "cannot follow"),
        ({"curve": "lcdm"}, "no kernel to calibrate"),
        ({"z": [0, 3]}, "from 0 to 1.965"),
        ({"z": []}, "from 0 to 1.965"),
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


@pytest.mark.parametrize(
    ("curve", "drift", "priors"),
    [("H", "power", {"sigma_f": 10, "l_f": 2}), ("w", "step", {"sigma_f": 0.2, "l_f": 1})],
)
def test_the_band_of_a_drift_is_that_of_a_fit(curve, drift, priors):
    """With linear data, the mean miss of noisy mocks is the miss of the mock with no noise."""
    data, true = ["desi_dr2", {"name": "union3", "drift": drift}], {"union3_epsilon": 0.1}
    z, model = [0, 0.05, 1], {"kernel": "se", "priors": priors, "curve": curve}
    study = gengp.calibrate(data, parameters=true, z=z, mocks=500, **model)
    record = study.derived["drift"]["marginalized"]
    has_band = np.array([True, True, False] if drift == "step" else [False, True, True])
    assert (record.counted > 0).tolist() == has_band.tolist()
    fit = gengp.fit(gengp.mock(data, parameters=true, noise=False), **model)
    lower, median, upper = fit.quantiles("drift", z)[:, has_band]
    error, truth = (upper - lower) / 2, 0.5 * np.log10(1 + np.array(z))[has_band]
    assert record.quoted_error[has_band] == pytest.approx(error, rel=0.06)
    assert np.all(np.abs(record.bias[has_band] - (median - truth)) < 0.15 * error)


def test_a_gp_on_w_has_a_band_wherever_its_density_is_poorly_known():
    priors = {"sigma_f": 0.5, "l_f": 0.5, "omegam": 0.3}
    study = gengp.calibrate("union3", "se", priors=priors, curve="w", mocks=50, z=2.2)
    assert study.derived["f_de"]["marginalized"].quoted_error[0] > 0.4
    assert study.derived["w"]["marginalized"].counted[0] == 50
