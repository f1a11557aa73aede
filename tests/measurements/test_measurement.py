"""`Measurement`, as a user meets it. Distances are checked against astropy's."""

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM, LambdaCDM, w0waCDM
from scipy import optimize, stats

import cobaya_gengp as gengp
from cobaya_gengp.results.saved_fit import packed
from cobaya_gengp.results.stand_in import gaussian_stand_in

RNG = np.random.default_rng(0)
Z, UV = RNG.uniform(0.05, 5, 600), RNG.normal(0, 0.5, 600)
DISTANCES = FlatLambdaCDM(70, 0.3).luminosity_distance(Z).value
FEW = np.array([0.9, 0.2, 0.5, 1.4])
TRUTH = {"quasars_slope": 0.66, "quasars_offset": -31.4, "quasars_scatter": 0.2}
PRIORS = {"slope": [0, 1.5], "offset": [-40, -20]}


def flux(cosmo, slope, offset):
    return offset + slope * UV + 2 * (slope - 1) * np.log10(cosmo("D_L", Z) / 1e4)


def in_lcdm(slope, offset):
    return flux(lambda name, z: DISTANCES, slope, offset)


VALUES = in_lcdm(0.66, -31.4) + 0.21 * RNG.standard_normal(600)


def quasars(values=VALUES):
    return gengp.Measurement(
        "quasars", Z, values, 0.05, predict=flux, priors=PRIORS, scatter=[0, 1]
    )


def few(predict, **options):
    return gengp.Measurement("mine", FEW, np.ones(4), 0.1, predict=predict, **options)


def predicted(measurement, truth="lcdm", **parameters):
    """Its rows with no noise, in the user's order."""
    (made,) = gengp.mock(measurement, truth, parameters, noise=False)
    return made.values[np.argsort(made.extra["row"])]


@pytest.fixture(scope="module")
def joint():
    others = gengp.mock(["desi_dr2", "planck_early"], noise=False)
    return gengp.fit([*others, quasars()], "se", curve="w", tolerance=0.02)


def test_many_rows_are_interpolated_to_a_millionth():
    assert predicted(quasars(), **TRUTH) == pytest.approx(in_lcdm(0.66, -31.4), abs=2e-6)
    curved = w0waCDM(62, 0.35, 0.6, w0=-0.7, wa=-1).luminosity_distance(Z).value
    found = predicted(quasars(), "cpl", H0=62, omegam=0.35, omk=0.05, w=-0.7, wa=-1, **TRUTH)
    assert found == pytest.approx(flux(lambda name, z: curved, 0.66, -31.4), abs=2e-6)


def test_a_mock_has_the_true_scatter():
    (made,) = gengp.mock(quasars(), parameters=TRUTH)
    noise = made.values[np.argsort(made.extra["row"])] - in_lcdm(0.66, -31.4)
    assert noise.std() == pytest.approx(np.hypot(0.2, 0.05), rel=4 / np.sqrt(2 * 600))


def test_the_best_fit_is_that_of_scipy():
    def loss(point):
        return -stats.norm.logpdf(VALUES, in_lcdm(*point[:2]), np.hypot(0.05, point[2])).sum()

    expected = optimize.minimize(loss, list(TRUTH.values()), method="Nelder-Mead", tol=1e-7)
    best = gengp.fit(quasars(), theory="lcdm", priors={"H0": 70, "omegam": 0.3}, optimize=True)
    assert [best.samples.columns[name][0] for name in TRUTH] == pytest.approx(expected.x, abs=1e-4)
    assert best.log_likelihood == pytest.approx(-expected.fun, abs=1e-3)


def test_quasars_keep_to_the_fast_path_and_agree_with_the_rest(joint):
    assert joint.diagnostics["sampler"] == "fast"
    for name, true in (TRUTH | {"quasars_scatter": np.sqrt(0.21**2 - 0.05**2)}).items():
        lower, median, upper = joint.samples.interval(name)
        assert abs(median - true) < 2 * (upper - lower)
    assert not gaussian_stand_in(joint).reason
    assert joint.agreement[-1].name == "quasars" and joint.agreement[-1].p_value > 0.01


def test_quasars_that_drift_are_flagged():
    others = gengp.mock(["desi_dr2", "planck_early"], noise=False)
    result = gengp.fit([*others, quasars(VALUES + 0.1 * (Z - 2.5))], theory="lcdm", tolerance=0.02)
    assert "TENSION: quasars" in result.notes[0]


def test_a_saved_fit_opens_without_the_function(joint, tmp_path):
    (tmp_path / "fit.npz").write_bytes(packed(joint))
    loaded = gengp.load_fit(tmp_path)
    assert loaded.datasets[-1].definition.predict is None
    assert (loaded.quantiles("w", [0.5]) == joint.quantiles("w", [0.5])).all()
    assert loaded.chi2 == pytest.approx(joint.chi2, abs=1e-6)
    assert loaded.agreement[-1].p_value == pytest.approx(joint.agreement[-1].p_value, rel=0.05)
    assert loaded.plot("residuals", data="quasars").get_ylabel() == "Residual"
    with pytest.raises(gengp.InputError, match="quasars was read from a file"):
        gengp.fit(loaded.datasets, theory="lcdm")


def test_rows_can_be_left_out():
    whole = predicted(quasars(), **TRUTH)
    assert predicted({"data": quasars(), "z_max": 2}, **TRUTH) == pytest.approx(whole[Z <= 2])


@pytest.mark.parametrize("omk", [-0.2, 0.0, 0.2])
def test_distances_between_two_redshifts(omk):
    universe = LambdaCDM(70, 0.3, 0.7 - omk)
    near, far = (
        universe.angular_diameter_distance(FEW).value,
        universe.angular_diameter_distance(2).value,
    )
    comoving = universe.comoving_distance(2) - universe.comoving_distance(FEW)
    root = np.sqrt(omk + 0j) / universe.hubble_distance.value
    between = (np.sinh(root * comoving.value) / root if omk else comoving.value).real / 3
    lens = few(lambda cosmo: cosmo("D_dt", FEW, 2.0), other_z=[2.0])
    assert predicted(lens, omk=omk) == pytest.approx((1 + FEW) * near * far / between, rel=1e-7)


def test_derivatives_and_parameters():
    a = 1 / (1 + FEW)
    found = predicted(few(lambda cosmo: cosmo("w", FEW)), "cpl", w=-0.8, wa=-0.5)
    assert found == pytest.approx(-0.8 - 0.5 * (1 - a), abs=1e-5)
    assert predicted(few(lambda cosmo: cosmo("j", FEW))) == pytest.approx(np.ones(4), abs=1e-4)
    found = predicted(few(lambda cosmo: cosmo("age", FEW) * cosmo("omegam")))
    assert found == pytest.approx(0.3 * FlatLambdaCDM(70, 0.3).age(FEW).value, rel=1e-3)


@pytest.mark.parametrize(
    ("predict", "is_scale_free", "sets_scale"),
    [
        (lambda cosmo: cosmo("D_L", FEW), False, True),
        (lambda cosmo: cosmo("D_L", FEW) * cosmo("H", FEW), True, False),
        (lambda cosmo: cosmo("D_L", FEW) / cosmo("rdrag"), False, False),
        (lambda cosmo, x: x + cosmo("mu", FEW), False, False),
        (lambda cosmo, x: x * FEW + cosmo("mu", FEW), False, True),
    ],
)
def test_the_use_of_the_scale_is_found_out(predict, is_scale_free, sets_scale):
    priors = {"x": [-1, 1]} if predict.__code__.co_argcount > 1 else {}
    definition = few(predict, priors=priors).as_dataset().definition
    assert (definition.is_scale_free, definition.sets_scale) == (is_scale_free, sets_scale)


def test_a_free_calibration_leaves_h0_unmeasured_and_a_tight_prior_does_not():
    moduli = FlatLambdaCDM(70, 0.3).distmod(FEW).value
    candles = gengp.Measurement(
        "c", FEW, moduli, 0.05, predict=lambda cosmo, M: M + cosmo("mu", FEW), priors={"M": [-3, 3]}
    )
    assert not gengp.fit(candles, theory="lcdm", tolerance=0.02).measures_scale
    tight = {"c_M": {"dist": "norm", "loc": 0, "scale": 0.02}}
    assert gengp.fit(candles, theory="lcdm", priors=tight).H0[1] == pytest.approx(70, abs=1)


@pytest.mark.parametrize(
    ("predict", "options", "message"),
    [
        (lambda cosmo: cosmo("H", FEW) + {}["a"], {}, "predict raised KeyError"),
        (lambda cosmo: cosmo("H", FEW).T, {}, r"shape \(4, 3\).*must be \(3, 4\)"),
        (lambda cosmo: cosmo("H", FEW)[0], {}, r"shape \(4,\)"),
        (lambda cosmo: cosmo("H", FEW) * np.log(FEW - 0.3), {}, r"nan for row 2 \(z = 0.2\)"),
        (
            lambda cosmo, x: cosmo("H", FEW) * x**0.5,
            {"priors": {"x": [-1, 3]}},
            "at x = -0.*narrow",
        ),
        (lambda cosmo: cosmo("H", FEW) / cosmo("H", FEW).mean(), {}, "alone than in a batch"),
        (lambda cosmo: cosmo("H", FEW + 1), {}, "z = 1.2; add that to other_z"),
        (lambda cosmo: cosmo("DL", FEW), {}, "unknown quantity 'DL'"),
        (lambda cosmo: cosmo("D_L"), {}, "D_L needs a redshift"),
        (lambda cosmo: cosmo("D_dt", FEW, 0.9), {}, "not behind its lens"),
        (lambda cosmo: np.ones(4), {}, "asks cosmo nothing"),
        (lambda cosmo: cosmo("H", FEW).sort(), {}, "array of real numbers"),
        (lambda cosmo, x: cosmo("H", FEW), {}, "takes x, which has no prior"),
        (lambda cosmo: cosmo("H", FEW), {"priors": {"x": [0, 1]}}, "takes the parameter x"),
        (lambda cosmo, x: cosmo("H", FEW), {"priors": {"x": [1, 0]}}, "prior of x must be"),
        ("H", {}, "predict must be a function"),
        (lambda cosmo: cosmo("E", FEW), {"log_likelihood": lambda p: -p}, "one number for each"),
        (
            lambda cosmo: cosmo("E", FEW),
            {"log_likelihood": lambda p: np.log(-p[:, 0])},
            "gives nan",
        ),
        (
            lambda cosmo: cosmo("E", FEW),
            {"log_likelihood": lambda p: p[:, 0], "scatter": [0, 1]},
            "scatter",
        ),
    ],
)
def test_a_faulty_function_gets_one_line(predict, options, message):
    with pytest.raises(gengp.InputError, match=f"^mine: .*{message}") as caught:
        few(predict, **options)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["w", "fsigma8", "age", "q", "omegam", "omch2"])
def test_what_the_curve_lacks_is_named(name):
    at = None if name.startswith("om") else FEW
    with pytest.raises(gengp.InputError, match=f"mine: predict asks for {name}, "):
        gengp.fit(["cc32", few(lambda cosmo: cosmo(name, at) * np.ones(4))])


def test_an_own_likelihood_is_of_all_the_real_rows():
    def log_likelihood(predicted):
        return -np.abs(predicted - 1).sum(axis=-1)

    mine = few(lambda cosmo: cosmo("E", FEW), log_likelihood=log_likelihood)
    with pytest.raises(gengp.InputError, match="none can be left out"):
        gengp.fit({"data": mine, "z_max": 1}, theory="lcdm")
    best = gengp.fit(gengp.mock(mine, noise=False), theory="lcdm", optimize=True)
    assert best.samples.columns["omegam"] == pytest.approx(0.3, abs=1e-4)


@pytest.mark.slow
def test_quasars_far_past_the_other_data_leave_a_gp_on_h_fast():
    others = gengp.mock(["desi_dr2", "cc32"], noise=False)
    result = gengp.fit([*others, quasars()], tolerance=0.02)
    assert result.diagnostics["importance_efficiency"] > 0.5
    lower, _, upper = result.quantiles("H", 3.0)[:, 0]
    true = FlatLambdaCDM(70, 0.3).H(3).value
    assert 1.5 * lower - 0.5 * upper < true < 1.5 * upper - 0.5 * lower


@pytest.mark.slow
def test_a_well_measured_scatter_gets_a_significance(tmp_path):
    data = [*gengp.mock(["desi_dr2", "planck_early"], noise=False), quasars()]
    result = gengp.fit(data, "se", curve="w", tolerance=0.02)
    assert result.against_lcdm().sigma < 2
    result.save(tmp_path)
    assert gengp.load_fit(tmp_path).against_lcdm().sigma == result.against_lcdm().sigma
