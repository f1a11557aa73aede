import numpy as np
import pytest
from cobaya import LoggedError, get_model
from cobaya.yaml import yaml_load_file

from cobaya_gengp import load_data

LCDM = {"H0": 70, "omegam": 0.3, "rdrag": 147}


def model_of(params, theory="cobaya_gengp.LCDM", likelihood=None, **info):
    likelihood = likelihood or {"cobaya_gengp.DESI": None}
    return get_model({"theory": {theory: None}, "likelihood": likelihood, "params": params, **info})


def chi2(model, point=None):
    return -2 * model.loglike(point or {})[0]


def test_chi2_matches_an_independent_computation():
    assert chi2(model_of(LCDM)) == pytest.approx(40.2984, abs=1e-4)
    cpl = {"H0": 70, "rdrag": 140, "omegam": 0.33, "w": -0.8, "wa": -0.7}
    assert chi2(model_of(cpl, "cobaya_gengp.CPL")) == pytest.approx(9.4698, abs=1e-4)


@pytest.mark.parametrize(
    ("data", "stock"), [("desi_dr2", "bao.desi_dr2"), ("desi_dr1", "bao.desi_2024_bao_all")]
)
def test_it_equals_cobayas_own(data, stock, packages_path):
    ours, theirs = (
        model_of({"rdrag": 147, "omk": 0.02}, "cobaya_gengp.CPL", like, packages_path=packages_path)
        for like in ({"cobaya_gengp.DESI": {"data": data}}, {stock: None})
    )
    for point in np.random.default_rng(0).normal([68, 0.3, -1, 0], [2, 0.02, 0.1, 0.3], (5, 4)):
        assert ours.loglike(point)[0] == pytest.approx(theirs.loglike(point)[0], abs=1e-8, rel=0)


def test_the_radial_points_alone():
    (desi,) = load_data("desi_dr2")
    rows = np.array(desi.quantities) == "DH_over_rs"
    prediction = 299792.458 / (70 * 147 * np.sqrt(0.3 * (1 + desi.z) ** 3 + 0.7))
    expected = np.sum(((desi.values - prediction) / desi.errors)[rows] ** 2)
    likelihood = {"cobaya_gengp.DESI": {"data": {"name": "desi_dr2", "quantities": "DH_over_rs"}}}
    assert rows.sum() == 6
    assert chi2(model_of(LCDM, likelihood=likelihood)) == pytest.approx(expected)


def test_the_shipped_input_samples_h_times_rdrag(repo):
    model = get_model(yaml_load_file(str(repo / "yaml/lcdm_desi.yaml")))
    assert chi2(model, {"hrdrag": 0.7 * 147, "omegam": 0.3}) == pytest.approx(40.2984, abs=1e-4)


def test_camb_gives_rdrag():
    model = model_of({"H0": 70, "ombh2": 0.022, "omch2": 0.125 - 0.00064}, "camb")
    found = chi2(model)
    rdrag = model.provider.get_param("rdrag")
    assert "rdrag" not in model.parameterization.input_params()
    assert found == pytest.approx(chi2(model_of({**LCDM, "rdrag": rdrag})), rel=0.05)


def test_without_rdrag_it_says_how_to_give_one():
    with pytest.raises(LoggedError, match="DESI needs `rdrag`.*`params:`.*CAMB"):
        model_of({})


def test_without_a_theory_it_names_some():
    with pytest.raises(LoggedError, match="DESI needs `Hubble`.*cobaya_gengp.LCDM"):
        get_model({"likelihood": {"cobaya_gengp.DESI": None}, "params": {"rdrag": 147}})
