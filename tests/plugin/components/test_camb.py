"""Cobaya's own CAMB, with CPL, is the reference for spectra; our background for distances."""

import subprocess
import sys

import numpy as np
import pytest
from cobaya import get_model
from cobaya.log import LoggedError

from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.solvers.guided.base import Drawn
from cobaya_gengp.solvers.guided.dark_energy import GuidedBoltzmann

pytest.importorskip("camb")

CAMB, PRIOR, DESI = (f"cobaya_gengp.{name}" for name in ("CAMB", "GPPrior", "DESI"))
PLIK = "planck_2018_highl_plik.TTTEEE_lite_native"
EARLY = {"ombh2": 0.02237, "omch2": 0.1200}
ROUGH = {"sigma_f": 0.5, "l_f": 0.12, "nu": 1.0}
Z = np.array([0.01, 0.1, 0.5, 1, 2.33, 6, 9.5, 11, 30, 1090])
BACKGROUND = {"Hubble": {"z": Z}, "angular_diameter_distance": {"z": Z}}
SCALES = [{"H0": 66.0}, {"cosmomc_theta": 0.0104092}, {"thetastar": 0.010411}]


def model_of(params, likelihoods=None, theory=None, **options):
    theories = {CAMB: options, **(theory or {})}
    likelihoods = {PRIOR: None, **(likelihoods or {})}
    return get_model({"theory": theories, "likelihood": likelihoods, "params": params})


def point_of(model, seed=0):
    point = model.prior.reference(random_state=np.random.default_rng(seed))
    return dict(zip(model.parameterization.sampled_params(), point, strict=True))


def make_linear(monkeypatch, w, wa):
    def draw(self, guide, sampled):
        edges = self.curve.edges  # of 1 - a, so a straight line's averages lie at the middles
        return Drawn(1 + w + wa * (edges[1:] + edges[:-1]) / 2, np.empty(0), 0.0)

    monkeypatch.setattr(GuidedBoltzmann, "draw", draw)


@pytest.mark.slow
@pytest.mark.parametrize("scale", [{"H0": 65.9}, *SCALES[1:]], ids=lambda scale: next(iter(scale)))
def test_a_linear_w_is_stock_camb_with_cpl(scale, monkeypatch, packages_path):
    cpl = {"w": -0.667, "wa": -1.09}
    make_linear(monkeypatch, **cpl)
    params = EARLY | scale | {"As": 2.1e-9, "ns": 0.965, "tau": 0.0544, "A_planck": 1.0}
    accuracy = {"lens_potential_accuracy": 1}
    ours = model_of(params, {PLIK: None}, extra_args=accuracy)
    theory = {"camb": {"extra_args": accuracy | {"dark_energy_model": "ppf"}}}
    stock = get_model({"theory": theory, "likelihood": {PLIK: None}, "params": params | cpl})
    found = []
    for model in (ours, stock):
        model.add_requirements({"fsigma8": {"z": Z[:5]}, "Cl": {"pp": 2500}})
        chi2 = -2 * model.loglikes(point_of(model), as_dict=True)[0][PLIK]
        found.append((chi2, model.provider.get_fsigma8(Z[:5]), model.provider.get_Cl(True)))
    (chi2, growth, spectra), expected = found
    assert chi2 == pytest.approx(expected[0], abs=0.05) and chi2 < 620
    assert growth == pytest.approx(expected[1], rel=2e-4)
    for name in ("tt", "ee", "pp"):
        assert spectra[name][2:2500] == pytest.approx(expected[2][name][2:2500], rel=1e-3)


def test_a_linear_w_is_stock_camb_with_cpl_at_low_accuracy(monkeypatch):
    """Both make the same approximations, so they still agree closely."""
    cpl = {"w": -0.667, "wa": -1.09}
    make_linear(monkeypatch, **cpl)
    params = EARLY | {"H0": 65.9, "As": 2.1e-9, "ns": 0.965, "tau": 0.0544}
    coarse = {"AccuracyBoost": 0.7, "lens_potential_accuracy": 0, "kmax": 1}
    theory = {"camb": {"extra_args": coarse | {"dark_energy_model": "ppf"}}}
    stock = get_model({"theory": theory, "likelihood": {"one": None}, "params": params | cpl})
    results = []
    for model in (model_of(params, extra_args=coarse), stock):
        model.add_requirements({"fsigma8": {"z": Z[:5]}, "Cl": {"tt": 400, "pp": 400}})
        model.loglikes(point_of(model))
        spectra = model.provider.get_Cl(True)
        growth = model.provider.get_fsigma8(Z[:5])
        results.append([*growth, *spectra["tt"][2:400], *1e7 * spectra["pp"][2:400]])
    assert results[0] == pytest.approx(results[1], rel=1e-3)


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: next(iter(scale)))
@pytest.mark.parametrize("omk", [0.0, 0.02])
def test_with_a_wiggly_w_camb_has_our_background(scale, omk):
    model = model_of(EARLY | scale | {"omegak": omk}, priors=ROUGH, guide=["desi_dr2"])
    model.add_requirements(
        {**BACKGROUND, "curve_w": None, "omegam": None, "H0": None, "rdrag": None}
    )
    provider, view = model.provider, model.theory[CAMB].model.curve.evaluator(Z)
    for seed in range(3):
        assert np.isfinite(model.loglike(point_of(model, seed))[0])
        curve = provider.get_result("curve_w")
        assert np.ptp(curve) > 0.5
        values = {name: provider.get_param(name) for name in ("H0", "omegam", "ombh2")}
        ours = view.histories(values | {"omk": omk}, Realisation(curve[:1], curve))
        assert provider.get_Hubble(Z) == pytest.approx(ours.derivatives[0], rel=1e-4)
        distances = (1 + Z) * provider.get_angular_diameter_distance(Z)
        assert distances == pytest.approx(ours.transverse, rel=1e-4)
        assert provider.get_param("rdrag") == pytest.approx(ours.values["rdrag"], rel=1e-4)


@pytest.mark.parametrize("name", ["curve_seed", "curve_u3", "log10_l_f", "log10_nu"])
def test_a_change_of_the_curve_alone_is_never_served_from_the_cache(name):
    model = model_of(EARLY | {"H0": 66.0}, {DESI: None})
    first = point_of(model)
    second = first | {name: 0.9 * first[name]}
    cached = [model.loglikes(point)[0] for point in (first, second, first)]
    assert cached[0][1] != cached[1][1] and (cached[0] == cached[2]).all()
    assert (cached[1] == model.loglikes(second, cached=False)[0]).all()


@pytest.mark.slow
def test_the_transfer_functions_follow_the_curve_and_are_kept_for_fast_parameters():
    amplitude = {"prior": {"min": 1e-9, "max": 3e-9}, "ref": 2e-9}
    model = model_of(EARLY | {"H0": 66.0, "As": amplitude}, guide=["desi_dr2"])
    model.add_requirements({"fsigma8": {"z": [0.5]}})
    first, found = point_of(model), []
    for point in (first, first | {"As": 2.42e-9}, first | {"curve_u0": first["curve_u0"] + 2}):
        model.loglike(point)
        found.append((model.provider.get_fsigma8(0.5)[0], model.provider.get_CAMB_transfers()))
    assert found[1][0] == pytest.approx(1.1 * found[0][0]) and found[1][1] is found[0][1]
    assert abs(found[2][0] / found[0][0] - 1) > 1e-3


def test_non_linear_corrections_get_the_trend_of_w_and_not_its_tangent():
    model = model_of(EARLY | {"H0": 66.0}, {DESI: None}, priors=ROUGH)
    model.add_requirements({"CAMBdata": None})
    a = np.linspace(0.3, 1, 30)
    for seed in range(4):
        model.loglike(point_of(model, seed))
        data = model.provider.get_CAMBdata()
        w, wa = data.Params.DarkEnergy.w, data.Params.DarkEnergy.wa
        linear = a ** (-3 * (1 + w + wa)) * np.exp(-3 * wa * (1 - a))
        share = data.get_Omega("de", 1 / a - 1)
        assert np.abs(share * (linear / data.get_dark_energy_rho_w(a)[0] - 1)).max() < 0.08


def test_a_point_that_camb_cannot_solve_is_rejected():
    model = model_of(EARLY | {"cosmomc_theta": 0.03}, {DESI: None})
    assert model.loglike(point_of(model))[0] == -np.inf


@pytest.mark.parametrize(
    ("params", "more", "message"),
    [
        ({"H0": 66, "w": -0.9}, {}, "the GP is the dark energy here; remove w"),
        ({"H0": 66}, {"extra_args": {"wa": 0.1}}, "remove wa"),
        ({"H0": 66}, {"extra_args": {"dark_energy_model": "fluid"}}, "needs `dark_energy_model"),
        ({"H0": 66}, {"priors": {"H0": [60, 70]}}, "H0 goes in `params`"),
        ({}, {}, "exactly one of H0"),
        ({"H0": 66}, {"theory": {"camb": None}}, "two different universes"),
        ({"H0": 66}, {"theory": {"cobaya_gengp.GPBackground": {"curve": "w"}}}, "two different"),
        ({"H0": 67}, {"curve": "f_de"}, "is for cobaya_gengp.GPBackground"),
    ],
)
def test_what_would_be_another_model_stops_at_start_up(params, more, message):
    with pytest.raises(LoggedError, match=message):
        model_of(EARLY | params, **{"likelihoods": {DESI: None}, **more})


def test_the_compressed_cmb_is_the_same_whether_camb_takes_or_gives_thetastar(monkeypatch):
    make_linear(monkeypatch, -0.8, -0.6)
    likelihoods = {"cobaya_gengp.CMB": None}
    given = model_of(EARLY | {"thetastar": 0.010412}, likelihoods)
    expected, derived = given.loglikes(point_of(given), as_dict=True)
    solved = model_of(EARLY | {"H0": derived["H0"]}, likelihoods)
    loglikes, _ = solved.loglikes(point_of(solved), as_dict=True)
    assert loglikes == pytest.approx(expected, abs=0.02) and expected["cobaya_gengp.CMB"] > -10


def test_it_never_lowers_the_version_of_camb_that_cobaya_needs():
    code = (
        "from cobaya.theories.camb import CAMB; CAMB._min_camb_version = '1.10.0';"
        "import cobaya_gengp; assert cobaya_gengp.CAMB._min_camb_version == '1.10.0'"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_spectra_are_guided_by_the_compressed_cmb(packages_path):
    model = model_of(EARLY | {"thetastar": 0.0104}, {PLIK: None})
    assert model.info()["theory"][CAMB]["guide"] == ["planck_early"]


def test_it_needs_the_curve_s_prior():
    with pytest.raises(LoggedError, match="add `cobaya_gengp.GPPrior:`"):
        get_model({"theory": {CAMB: None}, "likelihood": {DESI: None}, "params": {"H0": 66}})


def test_camb_is_not_imported_until_a_run_needs_it():
    code = "import sys, cobaya_gengp as g; g.CAMB, g.load_chain; sys.exit('camb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
