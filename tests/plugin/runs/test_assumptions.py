"""Compressed data beside other early physics, and beside likelihoods of the CMB's spectra."""

import pytest
from cobaya import LoggedError, get_model
from cobaya.input import update_info
from cobaya.likelihood import Likelihood

from cobaya_gengp.plugin.runs.guides import guide_like

CMB, PRIOR, BACKGROUND = (f"cobaya_gengp.{name}" for name in ("CMB", "GPPrior", "GPBackground"))
FREE = {"prior": {"min": 0.1, "max": 5}}


def start(data, params=None, code="camb", **extra_args):
    likelihoods = {CMB: {"data": data}} | ({PRIOR: None} if "gengp" in code else {})
    theory = {code: {"extra_args": extra_args}}
    return update_info({"theory": theory, "likelihood": likelihoods, "params": params})


@pytest.mark.parametrize("data", ["planck_early", "planck_early_desi", "bbn"])
@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"params": {"nnu": FREE}}, "nnu free"),
        ({"params": {"nnu": FREE}, "code": "cobaya_gengp.CAMB"}, "nnu free"),
        ({"params": {"nnu": 3.5}}, "nnu = 3.5"),
        ({"params": {"extra": FREE, "nnu": "lambda extra: 3 + extra"}}, "nnu free"),
        ({"nnu": 4}, "nnu = 4"),
        ({"params": {"yhe": FREE}}, "YHe free"),
        ({"YHe": 0.3}, "YHe = 0.3"),
        ({"TCMB": 2.6}, "TCMB = 2.6"),
        ({"params": {"meffsterile": FREE}}, "meffsterile free"),
        ({"code": "classy", "N_ur": 3.044, "N_ncdm": 1}, "N_ur = 3.044"),
    ],
)
def test_other_early_physics_is_refused(data, settings, named):
    with pytest.raises(LoggedError, match=f"{data}.* standard early universe.*{named}"):
        start(data, **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"recombination_model": "CosmoRec"},
        {"RECFAST_fudge": 1.2},
        {"dark_energy_model": "EarlyQuintessence"},
        {"code": "classy", "params": {"varying_me": FREE}},
    ],
)
def test_recombination_matters_to_the_cmb_and_not_to_bbn(settings):
    assert CMB in start("bbn", **settings)["likelihood"]
    with pytest.raises(LoggedError, match="standard early universe"):
        start("planck_early", **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"nnu": 3.046, "TCMB": 2.7255, "YHe": None, "dark_energy_model": "ppf"},
        {"params": {"nnu": 3.044, "mnu": FREE, "omk": FREE, "YHe": {"latex": "Y"}}},
        {"code": "classy", "N_ur": 2.0328, "N_ncdm": 1, "YHe": "BBN"},
        {"code": "classy", "N_ur": 0.00641, "N_ncdm": 1, "deg_ncdm": 3},
    ],
)
def test_standard_values_and_late_physics_are_allowed(settings):
    assert CMB in start("planck_early", **settings)["likelihood"]


def outside(module, needs, kind="CMB"):
    """A likelihood of another package."""
    methods = {"get_requirements": lambda self: needs, "logp": lambda self, **_: 0.0}
    defaults = classmethod(lambda cls, **_: {"type": kind})
    return type(
        "Outside", (Likelihood,), methods | {"__module__": module, "get_defaults": defaults}
    )


PEAKS = {"Cl": {"tt": 2500, "te": 2000, "ee": 2000}}
COSMOLOGY = {"ombh2": 0.0224, "omch2": 0.12, "H0": 67.0, "As": 2.1e-9, "ns": 0.965, "tau": 0.054}


@pytest.mark.parametrize("module", ["planck_rd", "sn.mine", "bao.desi_mine"])
def test_a_module_s_name_says_nothing_of_its_data(module):
    likelihoods = {PRIOR: None, "mine": outside(module, {"rdrag": None})}
    info = {"theory": {BACKGROUND: {"curve": "w"}}, "likelihood": likelihoods}
    options = update_info(info)["theory"][BACKGROUND]
    assert options["guide"] == [] and not options["early_universe"]
    assert guide_like(info, with_spectra=True) == []
    info["likelihood"] |= {CMB: None, "cobaya_gengp.DESI": None}
    assert "mine" in get_model(info).likelihood


@pytest.mark.parametrize("module", ["planck_2020_hillipop", "anything"])
def test_outside_spectra_are_treated_as_cobaya_s_own(module):
    pytest.importorskip("camb")
    spectra = {"spectra": outside(module, PEAKS)}
    assert guide_like({"likelihood": spectra}, with_spectra=True) == ["planck_early"]
    with pytest.raises(LoggedError, match="count the data twice"):
        get_model(
            {"theory": {"camb": None}, "likelihood": spectra | {CMB: None}, "params": COSMOLOGY}
        )
    theories = {
        "camb": None,
        BACKGROUND: {"provides": ["Hubble", "angular_diameter_distance", "H0"]},
    }
    likelihoods = spectra | {PRIOR: None, "cobaya_gengp.CC": None}
    stored = update_info({"theory": theories, "likelihood": likelihoods})
    assert stored["theory"][BACKGROUND]["guide"] == ["cc32"]


def test_lensing_is_no_guide():
    lensing = {"lensing": outside("lenslike", {"Cl": {"pp": 3000, "tt": 3000}})}
    assert guide_like({"likelihood": lensing}, with_spectra=True) == []
