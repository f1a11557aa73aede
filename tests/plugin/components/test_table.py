"""Tables of any kind beside a theory. Astropy, CAMB and Cobaya's likelihoods are the references."""

import numpy as np
import pytest
from astropy.cosmology import w0waCDM
from cobaya import LoggedError, get_model
from cobaya.likelihood import Likelihood
from cobaya.theory import Theory

import cobaya_gengp as gengp
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import build_model

TABLE, CPL, CMB, GP, BACKGROUND, PRIOR = (
    f"cobaya_gengp.{name}" for name in ("Table", "CPL", "CMB", "GP", "GPBackground", "GPPrior")
)
TRUTH = {"H0": 68.0, "omegam": 0.31, "w": -0.9, "wa": -0.3}
EARLY = {"H0": 66.0, "omegam": 0.327, "w": -0.7, "wa": -1.0, "ombh2": 0.0223}
Z = np.array([0.1, 0.45, 0.9, 2.0])
FULL_SHAPE = ["bao.sdss_dr16_baoplus_lrg", "bao.sdss_dr16_baoplus_qso"]


def cpl_with(likelihoods, params, **options):
    return get_model({"theory": {CPL: options}, "likelihood": likelihoods, "params": params})


def chi2_of(model):
    return -2 * model.loglike({})[0]


@pytest.mark.parametrize("omk", [0.0, 0.1])
@pytest.mark.parametrize("quantity", ["D_L", "D_A", "D_M", "D_dt", "E"])
def test_rows_one_error_off_astropy_s_have_a_chi2_of_one_each(quantity, omk):
    universe = w0waCDM(68, 0.31, 0.69 - omk, w0=-0.9, wa=-0.3)
    near, far = universe.angular_diameter_distance([Z, Z + 1]).value
    transverse = universe.comoving_transverse_distance([Z, Z + 1]).value
    # Hogg 1999 (astro-ph/9905116), equation 19
    bent = np.sqrt(1 + omk * (transverse / universe.hubble_distance.value) ** 2)
    between = (transverse[1] * bent[0] - transverse[0] * bent[1]) / (2 + Z)
    true = {
        "D_L": universe.luminosity_distance(Z).value,
        "D_A": near,
        "D_M": transverse[0],
        "D_dt": (1 + Z) * near * far / between,
        "E": universe.efunc(Z),
    }[quantity]
    kind = "expansion" if quantity == "E" else "distance"
    sources = {"z_source": Z + 1} if quantity == "D_dt" else {}
    data = gengp.Dataset.from_arrays(
        Z, 1.01 * true, 0.01 * true, None, kind, "t", quantity, **sources
    )
    assert chi2_of(cpl_with({TABLE: {"data": data}}, TRUTH | {"omk": omk})) == pytest.approx(
        4, 1e-4
    )


class TimeDelay(Likelihood):
    """That of docs/combining-probes.md."""

    def get_requirements(self):
        return {
            "angular_diameter_distance": {"z": [0.45, 1.69]},
            "angular_diameter_distance_2": {"z_pairs": [(0.45, 1.69)]},
        }

    def logp(self, **_):
        near, far = self.provider.get_angular_diameter_distance([0.45, 1.69])
        (between,) = self.provider.get_angular_diameter_distance_2([(0.45, 1.69)])
        return -0.5 * ((1.45 * near * far / between - 2650) / 150) ** 2


def test_the_manual_s_lens_gives_the_same_posterior_as_a_table_and_as_a_likelihood(tmp_path):
    path = tmp_path / "lens.csv"
    path.write_text("z,z_source,D_dt,error\n0.45,1.69,2650,150\n")
    priors = {"sigma_f": 150, "l_f": 3, "nu": 2.5}
    options = {"mean": "zero", "priors": priors}
    likelihoods = {PRIOR: None, "cobaya_gengp.CC": None, "lens": TimeDelay, TABLE: {"data": path}}
    model = get_model({"theory": {BACKGROUND: options}, "likelihood": likelihoods})
    points = model.prior.sample(1500, random_state=np.random.default_rng(0))
    results = [model.loglikes(point) for point in points]
    logs, H0 = np.array([logs for logs, _ in results]), np.array([d[0] for _, d in results])
    assert logs[:, 2] == pytest.approx(logs[:, 3], abs=1e-8)

    # The auxiliary parameters' prior is the proposal, so these weights give the posterior.
    weights = np.exp(logs[:, :3].sum(axis=1))
    sampled = np.quantile(H0, [0.1587, 0.5, 0.8413], weights=weights, method="inverted_cdf")
    direct = gengp.fit(["cc32", path], **options).H0
    assert sampled == pytest.approx(direct, abs=0.12 * np.ptp(direct) / 2)


@pytest.mark.parametrize(("ours", "stock"), [("union3",) * 2, ("des_dovekie", "desdovekie")])
def test_supernovae_have_the_chi2_of_cobaya_s(ours, stock, packages_path):
    expected = chi2_of(cpl_with({f"sn.{stock}": None}, TRUTH))
    assert chi2_of(cpl_with({TABLE: {"data": ours}}, TRUTH)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("data", "params"),
    [
        ([{"name": "union3", "drift": "step"}], TRUTH | {"union3_step": 0.05}),
        ([{"name": "cc32", "drift": "power"}], TRUTH | {"cc32_epsilon": 0.1}),
        (["gold2018_fiducial"], TRUTH | {"sigma8": 0.8, "gamma": 0.65}),
        (["desi_dr2"], TRUTH | {"rdrag": 147, "mnu": 0.5}),
        (["desi_dr2", "planck2018", "gold2018"], EARLY | {"ln_amplitude": 0.03}),
        (["planck_act_lensing"], EARLY | {"ln_amplitude": 0.03, "mnu": 0.2}),
        (["planck_act_lensing"], EARLY | {"ln_amplitude": 0.03, "omk": -0.02}),
    ],
)
def test_the_likelihood_is_that_of_a_direct_fit(data, params):
    direct = build_model(Specification(gengp.load_data(data), priors=params, curve="cpl"))
    constants = sum(probe.log_normalisation for probe in direct.probes)
    expected = 2 * (constants - direct.evaluate(direct.priors.values({}))[0])
    model = cpl_with({TABLE: {"data": data}}, params, radiation="ombh2" in params)
    assert chi2_of(model) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "theory",
    [{CPL: {"radiation": True}}, {BACKGROUND: {"curve": "w", "priors": {"sigma_f": 1e-8}}}],
)
def test_full_shape_bao_need_no_boltzmann_code(theory, packages_path):
    pytest.importorskip("camb")
    dark = {"w": -0.8, "wa": -0.6} if CPL in theory else {}
    shared = {"H0": 67.0, "ombh2": 0.0223, **dark}
    likelihoods = dict.fromkeys(FULL_SHAPE)
    params = shared | {"omch2": 0.12, "As": 2.1e-9, "ns": 0.965, "sigma8": None, "omegam": None}
    camb = {"camb": {"extra_args": {"dark_energy_model": "ppf", "kmax": 2}}}
    stock = get_model({"theory": camb, "likelihood": likelihoods, "params": params})
    likelihoods |= {} if dark else {PRIOR: None}
    ours = get_model({"theory": theory, "likelihood": likelihoods, "params": shared})
    for model in (stock, ours):
        model.add_requirements({"fsigma8": {"z": Z}, "sigma8_z": {"z": Z}})
    expected, derived = stock.loglikes({}, as_dict=True)
    point = dict.fromkeys(ours.parameterization.sampled_params(), 0.5)
    point |= {name: derived[name] for name in ("omegam", "sigma8")}
    loglikes, _ = ours.loglikes(point, as_dict=True)
    for product in ("get_fsigma8", "get_sigma8_z"):
        served = [getattr(model.provider, product)(Z) for model in (ours, stock)]
        assert served[0] == pytest.approx(served[1], rel=0.006)
    assert {name: loglikes[name] for name in expected} == pytest.approx(expected, abs=0.1)


RANGE = {"prior": {"min": 0, "max": 1}}


@pytest.mark.parametrize("curve", [CPL, BACKGROUND, GP])
@pytest.mark.parametrize(
    ("data", "params", "sampled", "derived"),
    [
        (["gold2018"], {"gamma": RANGE}, {"sigma8", "gamma"}, {"S8"}),
        (["planck2018"], {"mnu": RANGE}, {"ln_amplitude", "mnu"}, {"sigma8", "S8"}),
    ],
)
def test_data_and_params_bring_the_optional_parameters(curve, data, params, sampled, derived):
    tables = {TABLE: {"data": data}}
    info = {
        CPL: {"theory": {CPL: {"radiation": "mnu" in params}}, "likelihood": tables},
        BACKGROUND: {"theory": {BACKGROUND: {"curve": "w"}}, "likelihood": tables | {PRIOR: None}},
        GP: {"likelihood": {GP: {"curve": "w", "data": data}}},
    }[curve]
    model = get_model(info | {"params": params})
    point, result = model.get_valid_point(20, random_state=np.random.default_rng(0))
    names = list(model.parameterization.sampled_params())
    assert sampled <= {*names} and derived <= {*model.parameterization.derived_params()}
    point[names.index(*params)] += 0.05
    assert abs(model.loglike(point)[0] - result.loglike) > 1e-3


def test_another_likelihood_keeps_its_own_gamma():
    lens = {"lens": lambda gamma: -((gamma - 2) ** 2)}
    model = cpl_with({"cobaya_gengp.CC": None} | lens, {"gamma": RANGE})
    assert "gamma" not in model.theory[CPL].input_params


def test_another_theory_keeps_its_own_growth():
    class Mine(Theory):
        params = {"sigma8": 0.9}

        def get_fsigma8(self, z):
            return np.full(len(z), self.current_state["params"]["sigma8"] / 2)

    data = gengp.Dataset.from_arrays([0.5], [0.47], [0.01], kind="growth")
    info = {"theory": {CPL: None, "mine": Mine}, "likelihood": {TABLE: {"data": data}}}
    assert chi2_of(get_model(info | {"params": TRUTH})) == pytest.approx(4)


def test_a_user_may_sample_S8_in_place_of_sigma8():
    tied = {"S8": {**RANGE, "drop": True}, "sigma8": "lambda S8, omegam: S8 * (0.3 / omegam)**0.5"}
    likelihoods = {TABLE: {"data": "gold2018"}}
    chi2 = -2 * cpl_with(likelihoods, TRUTH | tied).loglike({"S8": 0.8})[0]
    sigma8 = 0.8 * (0.3 / TRUTH["omegam"]) ** 0.5
    assert chi2 == pytest.approx(chi2_of(cpl_with(likelihoods, TRUTH | {"sigma8": sigma8})))


def test_a_pole_that_only_the_growth_meets_is_rejected():
    params = {"H0": 68, "omegam": 0.3, "P1": 0, "P2": 0, "Q1": -0.045, "Q2": 0, "sigma8": 0.8}
    info = {"theory": {"cobaya_gengp.Pade": None}, "params": params}
    assert chi2_of(get_model(info | {"likelihood": {TABLE: {"data": "cc32"}}})) < np.inf
    assert chi2_of(get_model(info | {"likelihood": {TABLE: {"data": "gold2018"}}})) == np.inf


@pytest.mark.parametrize("curve", ["H", "w", "f_de"])
def test_the_whole_cmb_as_a_guide_adds_no_parameter(curve):
    likelihoods = {PRIOR: None, TABLE: {"data": ["cc32", *["planck_early"] * (curve != "H")]}}
    sampled = []
    for guide in (["cc32"], ["cc32", "planck_act_lensing", "gold2018"]):
        theory = {BACKGROUND: {"curve": curve, "guide": guide}}
        model = get_model({"theory": theory, "likelihood": likelihoods})
        _, result = model.get_valid_point(20, random_state=np.random.default_rng(0))
        assert np.isfinite(result.loglike)
        sampled.append(list(model.parameterization.sampled_params()))
    assert sampled[0] == sampled[1]


SHOES = {"dist": "norm", "loc": 73.04, "scale": 1.04}


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"likelihood": {TABLE: None}}, "needs `data`"),
        ({"likelihood": {"H0.riess2020": None}, "params": {"H0": {"prior": SHOES}}}, "twice"),
        (
            {"theory": {}, "likelihood": {GP: {"priors": {"H0": SHOES}}, "H0.riess2020": None}},
            "the prior on H0 and H0.riess2020",
        ),
        (
            {
                "theory": {BACKGROUND: {"priors": {"H0": SHOES}}},
                "likelihood": {PRIOR: None, TABLE: {"data": "cc32"}},
            },
            "would reach only the guide",
        ),
        (
            {
                "theory": {},
                "likelihood": {GP: {"curve": "w", "priors": {"mnu": [0, 1]}}},
                "params": {"mnu": {"prior": [-1, 1]}},
            },
            "below 0 eV",
        ),
        (
            {
                "theory": {CPL: {"radiation": True}},
                "likelihood": {CMB: {"data": "planck2018"}},
                "params": {"sigma8": RANGE},
            },
            "the whole CMB measures it",
        ),
        ({"likelihood": {TABLE: {"data": {"name": "union3", "drift": "gp"}}}}, "GP drift"),
        ({"likelihood": {CMB: {"data": "planck2018"}}}, "`radiation: true`"),
        ({"likelihood": {CMB: {"data": "planck2018"}, TABLE: {"data": "planck_early"}}}, "twice"),
        (
            {"likelihood": {CMB: {"data": "planck2018"}, "planck_2018_lensing.native": None}},
            "twice",
        ),
        (
            {
                "theory": {CPL: {"radiation": True}},
                "likelihood": {CMB: {"data": "planck2018"}},
                "params": {"gamma": RANGE},
            },
            "general relativity",
        ),
        (
            {"theory": {BACKGROUND: None}, "likelihood": {PRIOR: None, TABLE: {"data": "union3"}}},
            "scale of H free",
        ),
        (
            {
                "theory": {BACKGROUND: None},
                "likelihood": {PRIOR: None, TABLE: {"data": ["cc32", "gold2018"]}},
            },
            "GPBackground on w or f_de",
        ),
    ],
)
def test_what_it_cannot_honour_stops_at_start_up(info, message):
    with pytest.raises(LoggedError, match=message):
        get_model({"theory": {CPL: None}} | info)


@pytest.mark.parametrize("code", ["camb", "cobaya_gengp.CAMB"])
def test_a_boltzmann_code_cannot_serve_the_whole_compressed_cmb(code):
    pytest.importorskip("camb")
    likelihoods = {CMB: {"data": "planck2018"}} | ({} if code == "camb" else {PRIOR: None})
    params = {"H0": 67, "ombh2": 0.0223, "omch2": 0.12}
    with pytest.raises(LoggedError, match="use planck_early"):
        get_model({"theory": {code: None}, "likelihood": likelihoods, "params": params})
