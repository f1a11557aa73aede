"""Classes, instances, blocks in odd places, `post` and second jobs give what a plain input does."""

import pickle
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from cobaya import LoggedError, get_model, run

import cobaya_gengp as gengp
from cobaya_gengp.plugin.runs.chain_repair import read_chain_file

GP, CC, DESI, LCDM, BACKGROUND, PRIOR = (
    f"cobaya_gengp.{name}" for name in ("GP", "CC", "DESI", "LCDM", "GPBackground", "GPPrior")
)
SE = {"kernel": "se", "mean": "zero"}
CURVE = {"theory": {BACKGROUND: {**SE, "modes": 3}}, "likelihood": {CC: None, PRIOR: None}}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(model, prefix="run", rows=60, **flags):
    options = {"max_samples": rows, "seed": 1, "measure_speeds": False, "Rminus1_stop": 0}
    run({**model, "sampler": {"mcmc": options}, "output": prefix}, no_mpi=True, **flags)
    return prefix


def reweight(**post):
    run({"output": "run", "post": {"suffix": "new", **post}}, no_mpi=True, force=True)
    return "run.post.new"


@pytest.mark.parametrize("remove", [[], [BACKGROUND]])
def test_post_keeps_the_curves_of_a_repeated_background(remove):
    sample(CURVE)
    add = {"theory": {BACKGROUND: None}, "likelihood": {CC: None}, "params": {"H0": None}}
    add["likelihood"]["more"] = {"external": "lambda _self: 0", "requires": {"Hubble": {"z": [1]}}}
    add["likelihood"][CC] = {"data": "cc32_diag"}
    prefix = reweight(add=add, remove={"likelihood": [CC], "theory": remove, "params": ["H0"]})
    before, after = (read_chain_file(f"{name}.1.txt") for name in ("run", prefix))
    assert after["H0"].tolist() == pytest.approx(before["H0"].tolist(), abs=1e-3)
    assert gengp.load_chain(prefix).model.kernel.expression == "se"


@pytest.mark.parametrize("change", [{"guide": "cc32_diag"}, {"cells": 32}, {"z_max": 3}])
def test_post_cannot_change_what_the_curves_follow_from(change):
    sample(CURVE)
    with pytest.raises(LoggedError, match=f"`post` cannot change `{next(iter(change))}`"):
        reweight(add={"theory": {BACKGROUND: change}, "likelihood": {"H0.riess2020": None}})


def test_post_keeps_the_options_of_a_repeated_parametric_theory():
    sample({"theory": {LCDM: {"z_max": 3}}, "likelihood": {CC: None}})
    prefix = reweight(add={"theory": {LCDM: None}, "likelihood": {"H0.riess2020": None}})
    assert yaml.safe_load(Path(f"{prefix}.updated.yaml").read_text())["theory"][LCDM]["z_max"] == 3


def test_post_does_not_ignore_new_priors():
    sample({"likelihood": {GP: SE}})
    again = {GP: {**SE, "priors": {"log10_l_f": [0, 1]}}}
    with pytest.raises(LoggedError, match="ignores new `priors`"):
        reweight(remove={"likelihood": [GP]}, add={"likelihood": again})


def background_of_instances():
    curve = gengp.GPBackground({**SE, "modes": 3, "guide": "cc32"})
    likelihoods = {"cc": gengp.CC(), PRIOR: gengp.GPPrior()}
    return {"theory": {"curve": curve}, "likelihood": likelihoods, "params": curve.params}


@pytest.mark.parametrize("model", [lambda: CURVE, background_of_instances])
def test_post_cannot_remove_the_curve_s_prior(model):
    sample(model())
    with pytest.raises(LoggedError, match="add `cobaya_gengp.GPPrior:`"):
        reweight(remove={"likelihood": [PRIOR]})


def test_a_resumed_background_keeps_its_stored_guide():
    theory = {BACKGROUND: {**CURVE["theory"][BACKGROUND], "guide": ["cc32_diag"]}}
    sample({**CURVE, "theory": theory})
    assert gengp.load_chain(sample(CURVE, rows=90, resume=True)).diagnostics["rows"] == 63


@pytest.mark.parametrize(
    ("model", "kind", "name", "parameter"),
    [
        ({"likelihood": {GP: SE}}, "likelihood", GP, "log10_l_f"),
        (CURVE, "theory", BACKGROUND, "log10_l_f"),
        ({"theory": {LCDM: {}}, "likelihood": {CC: None}}, "theory", LCDM, "omegam"),
    ],
)
def test_params_under_a_component_act_as_at_the_top(model, kind, name, parameter):
    params = {parameter: {"prior": {"min": 0.2, "max": 0.4}}}
    sample({**model, "params": params}, "top")
    nested = {**model, kind: {name: {**model[kind][name], "params": params}}}
    assert read_chain_file(f"{sample(nested)}.1.txt").equals(read_chain_file("top.1.txt"))
    assert len(read_chain_file(f"{sample(nested, rows=70, resume=True)}.1.txt")) == 70


def test_no_hyperparameter_is_silently_left_out():
    with pytest.raises(LoggedError, match="lacks the parameters log10_sigma_f"):
        get_model({"likelihood": {"gp": gengp.GP(SE)}, "params": {"log10_l_f": {"prior": [0, 1]}}})
    gp = gengp.GP(SE)
    params = {name: entry for name, entry in gp.params.items() if name != "H0_u"}
    with pytest.raises(LoggedError, match="lacks the parameters H0_u"):
        get_model({"likelihood": {"gp": gp}, "params": params})


@pytest.mark.parametrize("from_prefix", [False, True])
def test_classes_resume(from_prefix):
    model = {
        "theory": {"curve": {"external": gengp.GPBackground, **SE}},
        "likelihood": {"cc": gengp.CC, "prior": gengp.GPPrior},
    }
    before = read_chain_file(f"{sample(model)}.1.txt")
    if from_prefix:
        run("run", override={"sampler": {"mcmc": {"max_samples": 70}}}, no_mpi=True)
    else:
        sample(model, rows=70, resume=True)
    after = read_chain_file("run.1.txt")
    assert len(after) == 70 and after[:60].equals(before)
    assert gengp.load_chain("run").diagnostics["rows"] == 49
    model["theory"]["curve"]["cells"] = 32
    with pytest.raises(LoggedError, match="not compatible"):
        sample(model, rows=80, resume=True)


def test_instances_and_python_path_report_as_names_do(repo):
    Path("hz.csv").write_text("z,H,sigma\n0.1,73,3\n0.5,92,4\n1.0,123,5\n1.5,162,8\n")
    options = {**SE, "data": "hz.csv"}
    gp = gengp.GP(options)
    sample({"likelihood": {GP: options}}, "named/run")
    sample({"likelihood": {"mine": gp}, "params": gp.params}, "instance/run")
    sample({"likelihood": {GP: {**options, "python_path": str(repo)}}}, "path/run")
    Path("hz.csv").unlink()
    wanted = gengp.load_chain("named/run").H0
    for folder in ("instance", "path"):
        result = gengp.load_chain(f"{folder}/run")
        assert result.H0 == pytest.approx(wanted) and not result.other_likelihoods


def test_a_background_of_instances_reports_and_reweights():
    result = gengp.load_chain(sample(background_of_instances()), burn_in=0)
    assert result.samples.columns["H0"] == pytest.approx(read_chain_file("run.1.txt")["H0"])
    assert [data.name for data in result.datasets] == ["cc32"]
    local = gengp.load_chain(reweight(add={"likelihood": {"H0.riess2020": None}}))
    assert len(local.datasets) == 2
    run("run", override={"sampler": {"mcmc": {"max_samples": 70}}}, no_mpi=True)
    assert gengp.load_chain("run").diagnostics["rows"] == 49


@pytest.mark.parametrize("name", [BACKGROUND, LCDM])
def test_beside_camb_the_sound_horizon_is_saved(name):
    camb = pytest.importorskip("camb")
    own = {"provides": ["Hubble", "angular_diameter_distance", "H0"]}
    likelihoods = {CC: None, DESI: None} | ({PRIOR: None} if name == BACKGROUND else {})
    params = {"ombh2": 0.0224, "omch2": {"prior": [0.11, 0.13], "proposal": 0.001}}
    theory = {name: own | (SE if name == BACKGROUND else {}), "camb": {"extra_args": {}}}
    if name == BACKGROUND:
        params["cosmomc_theta"] = 0.0104
    result = gengp.load_chain(
        sample({"theory": theory, "likelihood": likelihoods, "params": params}, rows=40)
    )
    last = read_chain_file("run.1.txt").iloc[-1]
    early = camb.get_background(camb.set_params(H0=68, ombh2=0.0224, omch2=last["omch2"]))
    hrdrag = last["H0"] * early.get_derived_params()["rdrag"] / 100
    assert result.samples.columns["hrdrag"][-1] == pytest.approx(hrdrag, rel=1e-4)


@pytest.mark.parametrize(
    "info", [{"likelihood": {GP: None}}, {"likelihood": {GP: {"kernel": "dse"}}}, CURVE]
)
def test_a_model_can_be_pickled(info):
    model = get_model(info)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))
    point = model.prior.reference(random_state=np.random.default_rng(0))
    assert np.isfinite(model.logpost(point)) and copy.logpost(point) == model.logpost(point)


def test_a_second_forced_job_costs_the_first_nothing():
    info = {"likelihood": {GP: SE}, "sampler": {"mcmc": {"Rminus1_stop": 0, "output_every": 5}}}
    Path("in.yaml").write_text(yaml.safe_dump({**info, "output": "run"}))
    files = [Path("run.input.yaml"), Path("run.updated.yaml")]

    def wait_for(*paths):
        while not all(path.exists() for path in paths):
            assert first.poll() is None, "the first job has ended"
            time.sleep(0.01)

    with subprocess.Popen(["cobaya-run", "in.yaml"], stdout=subprocess.DEVNULL) as first:
        try:
            wait_for(Path("run.1.txt"))
            before = [path.read_bytes() for path in files]
            with pytest.raises(LoggedError, match="locked"):
                run("in.yaml", force=True, no_mpi=True)
            for _ in range(1000):
                if not all(path.exists() for path in files):
                    time.sleep(0.01)
            assert [path.read_bytes() for path in files] == before and first.poll() is None
        finally:
            first.kill()
