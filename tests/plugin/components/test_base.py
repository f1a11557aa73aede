import os
import subprocess
import sys

import pytest
from cobaya import LoggedError, get_model, run
from cobaya.bib import get_bib_info
from cobaya.input import update_info
from cobaya.yaml import yaml_dump, yaml_load_file
from hypothesis import given
from hypothesis import strategies as st

from cobaya_gengp import __version__, load_data
from cobaya_gengp.plugin.runs import data_cache
from cobaya_gengp.plugin.runs.overrides import start_inside_priors

GP, CC, LCDM = (f"cobaya_gengp.{name}" for name in ("GP", "CC", "LCDM"))


def lcdm_cc(options=None, **blocks):
    return {"theory": {LCDM: None}, "likelihood": {CC: options}, **blocks}


def short_chain(length=20):
    return {"mcmc": {"max_samples": length, "seed": 1}}


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("z H sigma\n0.1 70 5\n0.5 90 5\n1.0 120 9\n")
    return path


def test_stored_options_record_safety_version_and_data():
    stored = get_model(lcdm_cc({"data_checksums": None})).info()
    for options in (stored["theory"][LCDM], stored["likelihood"][CC]):
        assert options["stop_at_error"] is True
        assert options["version"] == __version__
    assert stored["likelihood"][CC]["data_checksums"] == [load_data("cc32")[0].checksum]


def test_a_misspelt_option_is_named_on_the_first_line(tmp_path):
    (tmp_path / "bad.yaml").write_text(yaml_dump(lcdm_cc({"dta": 1}, sampler=short_chain())))
    done = subprocess.run(["cobaya-run", "bad.yaml"], cwd=tmp_path, capture_output=True, text=True)
    line, *_ = [x for x in (done.stdout + done.stderr).splitlines() if not x.startswith("[output]")]
    assert done.returncode == 1
    assert "unknown option 'dta'; choose from data," in line


def test_a_table_is_parsed_once_and_a_change_is_refused(table, monkeypatch):
    calls = []
    monkeypatch.setattr(data_cache, "load_data", lambda spec: calls.append(1) or load_data(spec))
    stored = get_model(lcdm_cc({"data": str(table)})).info()
    assert len(calls) == 1
    table.write_text(table.read_text().replace("90", "91"))
    with pytest.raises(LoggedError, match="mine.*have changed"):
        get_model(stored)


def test_narrow_priors_start_and_resume(tmp_path):
    prefix = str(tmp_path / "run")
    params = {"H0": {"prior": {"min": 80, "max": 80.001}}, "omegam": [0.5, 0.6]}
    run(lcdm_cc(params=params, sampler=short_chain(20), output=prefix))
    run(lcdm_cc(params=params, sampler=short_chain(40), output=prefix), resume=True)
    stored = yaml_load_file(prefix + ".updated.yaml") | {"output": prefix}
    stored["sampler"]["mcmc"]["max_samples"] = 60
    chain = run(stored, resume=True)[1].samples()
    assert len(chain) == 60
    assert chain["weight"].mean() < 10


@given(
    st.floats(-100, 100), st.floats(1e-6, 100), st.sampled_from([3, [3, 1], {"min": 2, "max": 4}])
)
def test_the_start_suits_any_uniform_prior(low, width, ref):
    default = {"prior": [-200, 200], "ref": ref, "proposal": 1}
    suited = start_inside_priors({"x": default}, {"x": [low, low + width]})["x"]
    centre = 3 if suited["ref"] == ref else suited["ref"]["loc"]
    assert low < centre < low + width
    assert suited["proposal"] < width / 2


def test_a_given_ref_is_kept_but_needs_its_prior():
    updated = update_info(lcdm_cc(params={"H0": {"prior": [80, 90], "ref": 85}}))
    assert updated["params"]["H0"]["ref"] == 85
    with pytest.raises(LoggedError, match="`H0` in `params:` needs its prior"):
        update_info(lcdm_cc(params={"H0": {"ref": 85}}))


@pytest.mark.parametrize("setting", [2.5, [0.5, 7], "lambda l_f: l_f", {"derived": "lambda: 1"}])
def test_setting_a_derived_name_points_to_priors(setting):
    with pytest.raises(LoggedError, match=r"`gp_nu` is computed.*priors: \{nu: VALUE\}"):
        update_info({"likelihood": {GP: {"prefix": "gp_"}}, "params": {"gp_nu": setting}})


def test_a_derived_name_can_be_relabelled_and_stored():
    stored = get_model({"likelihood": {GP: None}, "params": {"nu": {"latex": "n"}}}).info()
    assert get_model(stored).parameterization.labels()["nu"] == "n"


def test_citations_follow_the_data():
    descriptions, entries = get_bib_info(lcdm_cc({"data": "cc32_favale"}))
    for text in (descriptions["likelihood"][CC], entries["likelihood"][CC]):
        assert "Favale2023" in text
        assert "DESI" not in text


@pytest.mark.mpi
def test_blas_has_one_thread_under_mpi():
    script = (
        "import threadpoolctl, scipy.linalg, cobaya_gengp\n"
        "threadpoolctl.threadpool_limits(2)\n"
        "cobaya_gengp.CC()\n"
        "pools = threadpoolctl.ThreadpoolController().select(user_api='blas').info()\n"
        # One write: the ranks' separate writes can interleave as "11  ".
        "print(str(max(pool['num_threads'] for pool in pools)) + ' ', end='')\n"
    )
    command = ["mpirun", "-n", "2", sys.executable, "-c", script]
    env = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1", "1"]
