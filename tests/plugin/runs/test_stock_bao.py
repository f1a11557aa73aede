"""Cobaya's BAO likelihoods fall under the rule by which a direct fit refuses data twice."""

from pathlib import Path

import cobaya
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.errors import InputError

TABLE, LCDM = "cobaya_gengp.Table", "cobaya_gengp.LCDM"
LRG, QSO = "bao.sdss_dr16_baoplus_lrg", "bao.sdss_dr16_baoplus_qso"
PARAMS = {"H0": 68, "omegam": 0.3, "rdrag": 147, "sigma8": 0.8}


def model_of(likelihoods):
    return cobaya.get_model({"theory": {LCDM: None}, "likelihood": likelihoods, "params": PARAMS})


def files_of(packages_path, stem):
    folder = Path(packages_path, "data", "bao_data")
    return {"path": str(folder / f"{stem}.dat"), "cov": str(folder / f"{stem}_covtot.txt")}


@pytest.mark.parametrize(("stock", "tracer"), [(LRG, "LRG"), (QSO, "QSO")])
def test_gold2018_and_the_likelihood_s_own_files_are_refused(stock, tracer, packages_path):
    own = files_of(packages_path, f"sdss_DR16_BAOplus_{tracer}_FSBAO_DMDHfs8")
    for data in ("gold2018", own):
        with pytest.raises(InputError, match="count the data twice"):
            gengp.load_data([data, own])
        with pytest.raises(cobaya.LoggedError, match="count the data twice"):
            model_of({TABLE: {"data": data}, stock: None})


def test_two_stock_analyses_of_the_same_galaxies_are_refused(packages_path):
    with pytest.raises(cobaya.LoggedError, match="count the data twice"):
        model_of({LRG: None, "bao.sdss_dr12_consensus_final": None})


def test_independent_samples_go_together(packages_path):
    rest = {"name": "gold2018", "drop": [0.25, 0.32, 0.37, 0.59, 0.978, 1.23, 1.526, 1.944]}
    others = ("bao.sdss_dr7_mgs", "bao.sixdf_2011_bao", "bao.sdss_dr16_baoplus_lyauto")
    model = model_of({TABLE: {"data": rest}, **dict.fromkeys((LRG, QSO, *others))})
    assert -100 < model.loglike({})[0] < 0


def test_post_cannot_add_the_growth_rates_of_a_likelihood_that_it_keeps(packages_path, tmp_path):
    info = {
        "theory": {LCDM: None},
        "likelihood": {QSO: None},
        "params": PARAMS | {"sigma8": {"prior": {"min": 0.5, "max": 1.2}}},
        "sampler": {"mcmc": {"max_samples": 5, "seed": 0}},
        "output": str(tmp_path / "run"),
    }
    cobaya.run(info)
    add = {"likelihood": {TABLE: {"data": "gold2018"}}}
    with pytest.raises(cobaya.LoggedError, match="same SDSS quasars"):
        cobaya.post({"output": info["output"], "post": {"suffix": "more", "add": add}})
