"""cobaya_gengp.DarkEnergy against the built-in theories, and against direct fits."""

import subprocess

import cobaya
import numpy as np
import pytest
import yaml
from cobaya.log import LoggedError

import cobaya_gengp as gengp
from cobaya_gengp.plugin.loading.inputs import fit_options

NAME = "cobaya_gengp.DarkEnergy"
CPL = {"name": "mine", "w": "w + wa * (1 - a)", "priors": {"w": [-3, 1], "wa": [-3, 2]}}
WHOLE = {"cobaya_gengp.DESI": None, "cobaya_gengp.CMB": {"data": "planck_act_lensing"}}
SHORT = {"mcmc": {"max_samples": 60, "seed": 1}}


def run(theory, output, sampler=SHORT, **more):
    info = {"theory": {NAME: {"theory": theory}}, "likelihood": {"cobaya_gengp.CC": None}}
    return cobaya.run(
        {**info, "sampler": sampler, **more}, output=str(output), debug=40, no_mpi=True
    )


@pytest.mark.parametrize(
    "theory", [CPL, CPL | {"w": lambda a, w, wa: w + wa * (1 - a)}, gengp.Theory(**CPL), "cpl"]
)
def test_it_gives_the_likelihood_of_the_built_in_component(theory):
    point = {"H0": 65, "omegam": 0.34, "w": -0.6, "wa": -1.3, "ombh2": 0.0224, "ln_amplitude": 0.03}
    found = [
        cobaya.get_model({"theory": {name: {"radiation": True, **own}}, "likelihood": WHOLE})
        for name, own in ((NAME, {"theory": theory}), ("cobaya_gengp.CPL", {}))
    ]
    ours, built_in = (model.logposterior(point).logpost for model in found)
    assert ours == pytest.approx(built_in, abs=2e-3)
    assert found[0].logposterior(point | {"w": 0.5, "wa": 1}).logpost == -np.inf


@pytest.mark.parametrize(
    ("theory", "message"),
    [(None, "needs its option"), ("jpb", "unknown theory"), ("interacting", "use planck_early")],
)
def test_what_it_refuses(theory, message):
    info = {"theory": {NAME: {"theory": theory, "radiation": True}}, "likelihood": WHOLE}
    with pytest.raises((gengp.InputError, LoggedError), match=message):
        cobaya.get_model(info)


def test_a_chain_outlives_its_theory_s_file_and_is_not_resumed_under_another(tmp_path):
    path, prefix = tmp_path / "mine.yaml", tmp_path / "chain"
    path.write_text("w: -1 + w1 * z\npriors: {w1: [-1, 1]}")
    run(str(path), prefix)
    run(str(path), prefix, {"mcmc": {"max_samples": 90, "seed": 1}}, resume=True)
    path.write_text("w: -1 + w1 * z**2\npriors: {w1: [-1, 1]}")
    with pytest.raises((gengp.InputError, LoggedError)):
        run(str(path), prefix, resume=True)
    path.unlink()
    result = gengp.load_chain(prefix)
    assert 1 + result.quantiles("w", 2.0) == pytest.approx(2 * (1 + result.quantiles("w", 1.0)))


def test_a_chain_of_a_function_is_read_with_that_function(tmp_path):
    theory = gengp.Theory("mine", w=lambda z, w1: -1 + w1 * z, priors={"w1": [-1, 1]})
    run(theory, tmp_path / "chain")
    with pytest.raises(gengp.InputError, match=r"load_chain\(prefix, theory="):
        gengp.load_chain(tmp_path / "chain")
    assert gengp.load_chain(tmp_path / "chain", theory=theory).samples.fitted[-1] == "w1"
    edited = gengp.Theory("mine", w=lambda z, w1: -1 + w1 * z**2, priors={"w1": [-1, 1]})
    with pytest.raises(gengp.InputError, match="as it is defined now"):
        gengp.load_chain(tmp_path / "chain", theory=edited)


def test_text_takes_its_priors_from_params(tmp_path):
    info = {
        "theory": {NAME: {"theory": "w = -1 + w1 * z"}},
        "likelihood": {"cobaya_gengp.CC": None},
    }
    info["params"] = {"w1": {"prior": {"min": -0.5, "max": 1}}}
    assert "w1" in cobaya.get_model(info).parameterization.sampled_params()
    (path := tmp_path / "input.yaml").write_text(yaml.safe_dump(info))
    assert gengp.fit(**fit_options(path)).priors["w1"] == {"min": -0.5, "max": 1}


def test_a_gp_s_chain_keeps_the_theory_that_it_lies_about(tmp_path):
    options = {"data": "desi_dr2", "curve": "w", "kernel": "se", "mean": "w = -0.6"}
    options["priors"] = {"sigma_f": 0.001, "l_f": 0.5}
    info = {"likelihood": {"cobaya_gengp.GP": options}, "sampler": SHORT}
    cobaya.run(info, output=str(tmp_path / "gp"), debug=40, no_mpi=True)
    assert gengp.load_chain(tmp_path / "gp").quantiles("w", 0.5) == pytest.approx(-0.6, abs=0.01)


@pytest.mark.slow
@pytest.mark.mpi
def test_chains_under_mpi_agree_with_a_direct_fit(tmp_path):
    theory = {"name": "mine", "w": "-1 + w1 * (1 - 3.66 * (1 - a))", "priors": {"w1": [-2, 2]}}
    info = {
        "theory": {NAME: {"theory": theory, "radiation": True}},
        "likelihood": WHOLE | {"cobaya_gengp.Table": {"data": "union3"}},
        "sampler": {"mcmc": {"Rminus1_stop": 0.02, "seed": 1}},
        "output": str(tmp_path / "chain"),
    }
    (path := tmp_path / "run.yaml").write_text(yaml.safe_dump(info))
    subprocess.run(["mpirun", "-n", "2", "cobaya-run", path], check=True, capture_output=True)
    chain, direct = gengp.load_chain(tmp_path / "chain"), gengp.fit(**fit_options(path))
    for name in ("w1", "H0", "omegam"):
        expected = direct.samples.interval(name)
        # Some 300 effective samples leave an error of 0.09 sigma on a quantile.
        assert chain.samples.interval(name) == pytest.approx(expected, abs=0.15 * np.ptp(expected))
