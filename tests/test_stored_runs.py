"""Runs written by each release must open and resume in every later one. Never regenerate them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from cobaya import LoggedError, run
from cobaya.yaml import yaml_load, yaml_load_file

import cobaya_gengp as gengp
from cobaya_gengp.loading.chains import read_run
from cobaya_gengp.runs import upgrade

STORED = sorted(Path(__file__).parent.glob("stored_runs/*/*.updated.yaml"))
SAVED = sorted(Path(__file__).parent.glob("stored_runs/*/*_fit.npz"))


@pytest.mark.parametrize("options", STORED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_run_opens_and_resumes(options, tmp_path):
    folder = shutil.copytree(options.parent, tmp_path / "run")
    prefix = folder / options.name.removesuffix(".updated.yaml")
    before = np.genfromtxt(f"{prefix}.1.txt", names=True)

    # Loading recomputes the likelihood or the curves, and refuses if they differ from the chain's.
    result = gengp.load_chain(prefix, burn_in=0)
    assert result.diagnostics["rows"] == len(before)
    for name in result.samples.fitted:
        assert np.unique(result.samples.columns[name]) == pytest.approx(np.unique(before[name]))

    run(str(prefix), override={"sampler": {"mcmc": {"max_samples": 40}}}, no_mpi=True)
    after = np.genfromtxt(f"{prefix}.1.txt", names=True)
    assert len(after) == 40 and (after[: len(before)] == before).all()


@pytest.mark.parametrize("from_input", [False, True])
def test_an_added_option_takes_the_value_that_the_run_used(from_input, tmp_path, monkeypatch):
    defaults = gengp.GP.get_class_options
    with_new = classmethod(lambda cls, **given: {**defaults(**given), "novelty": "today"})
    monkeypatch.setattr(gengp.GP, "get_class_options", with_new)
    monkeypatch.setattr(gengp.GP, "novelty", "today", raising=False)
    monkeypatch.setitem(upgrade.ADDED, "GP", {**upgrade.ADDED.get("GP", {}), "novelty": "then"})
    folder = shutil.copytree(Path(__file__).parent / "stored_runs/0.1.0", tmp_path / "run")
    prefix, name = str(folder / "joint"), "cobaya_gengp.GP"
    assert read_run(prefix, 0).info["likelihood"][name]["novelty"] == "then"

    info = yaml_load_file(f"{prefix}.updated.yaml") | {"output": prefix, "resume": True}
    info["sampler"]["mcmc"]["max_samples"] = 40
    if from_input:
        info["likelihood"][name] |= {"version": None, "novelty": "then"}
    updated, sampler = run(info, no_mpi=True)
    assert updated["likelihood"][name]["novelty"] == "then" and len(sampler.samples()) == 40


@pytest.mark.parametrize(
    ("name", "options", "line"),
    [
        ("joint", {}, "mean: zero"),
        (
            "gp",
            {"mean": "lcdm", "priors": {"nu": [0.5, 7]}},
            "priors: {log10_l_f: [-5, 5], log10_sigma_f: [-5, 5], nu: [0.5, 7]}",
        ),
    ],
)
def test_an_input_that_relied_on_an_old_default_is_told_its_line(name, options, line, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "stored_runs/0.1.0", tmp_path / "run")
    stored = yaml_load_file(f"{folder / name}.updated.yaml")
    own = stored["likelihood"]["cobaya_gengp.GP"]
    options = {key: own[key] for key in ("data", "kernel", "priors", "cells")} | options
    info = {"likelihood": {"cobaya_gengp.GP": options}, "output": str(folder / name)}
    info |= {"sampler": {"mcmc": stored["sampler"]["mcmc"] | {"max_samples": 40}}, "resume": True}
    with pytest.raises(LoggedError, match=re.escape(f"set `{line}` under cobaya_gengp.GP")):
        run(info, no_mpi=True)
    options |= yaml_load(line)
    assert len(run(info, no_mpi=True)[1].samples()) == 40


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_saved_fit_gives_the_numbers_of_its_release(path):
    """These fits were thinned to keep them small. `fits.json` has what their release read."""
    expected = json.loads((path.parent / "fits.json").read_text())[path.name]
    result = gengp.load_fit(path)
    assert result.quantiles("H", [0, 0.5, 1.5]) == pytest.approx(np.array(expected["H"]), abs=0.01)
    assert result.log_evidence == pytest.approx(expected["log_evidence"], abs=1e-4)
    assert result.chi2 == pytest.approx(expected["chi2"], abs=0.01)
    assert result.optimized.chi2 > 0
