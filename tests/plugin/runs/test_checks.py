import subprocess
import sys

import pytest
from cobaya import LoggedError, get_model, run
from cobaya.input import update_info
from cobaya.yaml import yaml_dump

import cobaya_gengp as gengp
from cobaya_gengp.plugin.runs import frames

GP, CC, DESI, LCDM = (f"cobaya_gengp.{name}" for name in ("GP", "CC", "DESI", "LCDM"))
LOW_DESI = {"data": {"name": "desi_dr2", "z_max": 2}}
TWO_GPS = {GP: {"prefix": "a_"}, "second": {"class": GP, "prefix": "b_"}}


@pytest.mark.parametrize(
    "likelihood",
    [
        {GP: None, CC: None},
        {GP: {"prefix": "gp_"}, CC: {"data": "cc32_favale"}},
        {DESI: None, "bao.desi_dr2": None},
        {DESI: None, "old": {"class": DESI, "data": "desi_dr1"}},
        {DESI: None, "bao.desi_2024_bao_lya": None},
        {CC: {"data": "desi_dr2_hubble"}, DESI: None},
        {"bao.desi_dr2": None, "old": {"class": "bao.desi_2024_bao_all"}},
        {"sn.union3": None, "sn.pantheonplus": None},
    ],
)
def test_the_same_data_twice_is_refused(likelihood):
    with pytest.raises(LoggedError, match="count the data twice") as error:
        update_info({"theory": {LCDM: None}, "likelihood": likelihood})
    assert all(name in str(error.value) for name in likelihood)


@pytest.mark.parametrize(
    "likelihood",
    [
        {CC: None, DESI: None, "sn.union3": None},
        {DESI: LOW_DESI, "bao.desi_dr2.desi_bao_lya": None},
        {"bao.desi_dr2.desi_bao_lrg1": None, "bao.desi_dr2.desi_bao_lrg2": None},
        {GP: {"prefix": "gp_"}, DESI: None},
        TWO_GPS,
    ],
)
def test_independent_uses_are_allowed(likelihood):
    updated = update_info({"theory": {LCDM: None}, "likelihood": likelihood})
    assert list(updated["likelihood"]) == list(likelihood)


def test_gps_tied_by_a_parameter_are_not_independent():
    params = {"b_log10_l_f": "lambda a_log10_l_f: a_log10_l_f"}
    with pytest.raises(LoggedError, match="count the data twice"):
        update_info({"likelihood": TWO_GPS, "params": params})


@pytest.mark.parametrize(
    "info",
    [
        {"likelihood": {GP: None}, "theory": {LCDM: None}},
        {"likelihood": {GP: None, CC: None}, "theory": {LCDM: None}},
        {"likelihood": {GP: None}, "theory": {"camb": None}, "params": {"H0": [50, 90]}},
        {"likelihood": {GP: None}, "theory": {"classy": None}},
        {"likelihood": {GP: None, "second": {"class": GP, "data": "desi_dr2_hubble"}}},
        {"likelihood": {**TWO_GPS, GP: {"prefix": "b_", "data": "desi_dr2_hubble"}}},
    ],
)
def test_two_owners_of_h0_need_a_prefix(info):
    with pytest.raises(LoggedError, match="`prefix`"):
        update_info(info)


@pytest.fixture
def post(tmp_path):
    prefix = str(tmp_path / "run")
    info = {"theory": {LCDM: None}, "likelihood": {DESI: None}, "params": {"rdrag": 147}}
    run({**info, "sampler": {"mcmc": {"max_samples": 20, "seed": 1}}, "output": prefix})
    return lambda **block: run({"output": prefix, "post": {"suffix": "new", **block}})


@pytest.mark.parametrize("added", [{"bao.desi_dr2": None}, {"old": {"class": DESI}}])
def test_post_cannot_add_the_data_again(post, added):
    with pytest.raises(LoggedError, match="count the data twice"):
        post(add={"likelihood": added})


def test_post_can_replace_the_data(post):
    added = {"old": {"class": DESI, "data": "desi_dr1"}, CC: None}
    _, result = post(add={"likelihood": added}, remove={"likelihood": DESI})
    assert "chi2__old" in result.samples()[0].columns


BACKGROUND = "cobaya_gengp.GPBackground"
FAULTY = {
    "count the data twice": {"theory": {LCDM: None}, "likelihood": {CC: None, "b": {"class": CC}}},
    "add `cobaya_gengp.GPPrior:`": {"theory": {BACKGROUND: None}, "likelihood": {CC: None}},
    "only be computed by one": {"likelihood": {GP: None, "b": {"class": GP}}},
}


@pytest.mark.parametrize("message", FAULTY)
def test_the_checks_hold_without_frames(message, monkeypatch):
    monkeypatch.setattr(frames, "_local", lambda *_: None)
    with pytest.raises(LoggedError, match=message):
        get_model(FAULTY[message])


@pytest.mark.parametrize("form", [lambda cls: cls, lambda cls: cls()], ids=["class", "instance"])
def test_the_checks_hold_for_classes_and_instances(form):
    flat = {"H0": 70, "omegam": 0.3, "omk": 0}
    twice = {"a": form(gengp.CC), "b": form(gengp.CC)}
    with pytest.raises(LoggedError, match="count the data twice"):
        get_model({"theory": {"lcdm": form(gengp.LCDM)}, "likelihood": twice, "params": flat})
    with pytest.raises(LoggedError, match="GPPrior"):
        get_model({"theory": {"gp": gengp.GPBackground}, "likelihood": {"a": form(gengp.CC)}})


def test_a_run_started_as_a_module_is_protected(tmp_path):
    (tmp_path / "mine.csv").write_text("z,H,error\n0.1,70,5\n1,120,9\n")
    info = {"theory": {LCDM: None}, "likelihood": {CC: {"data": "mine.csv"}}, "output": "run"}
    (tmp_path / "in.yaml").write_text(yaml_dump(info | {"sampler": {"evaluate": None}}))
    subprocess.run([sys.executable, "-m", "cobaya.run", "in.yaml"], cwd=tmp_path, check=True)
    assert len(list(tmp_path.glob("run.data_*.npz"))) == 1


def test_post_cannot_remove_the_prior_of_the_curve(tmp_path):
    info = {"theory": {BACKGROUND: None}, "likelihood": {CC: None, "cobaya_gengp.GPPrior": None}}
    prefix = str(tmp_path / "run")
    run({**info, "sampler": {"mcmc": {"max_samples": 20, "seed": 1}}, "output": prefix})
    removal = {"suffix": "new", "remove": {"likelihood": "cobaya_gengp.GPPrior"}}
    with pytest.raises(LoggedError, match="GPPrior"):
        run({"output": prefix, "post": removal | {"add": {"likelihood": {"H0.riess2020": None}}}})


def test_the_cepheids_of_sh0es_count_once(packages_path):
    likelihood = {GP: {"data": "pantheonplus_shoes"}, "H0.riess2020": None}
    with pytest.raises(LoggedError, match="count the data twice"):
        update_info({"likelihood": likelihood})
