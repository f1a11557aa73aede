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
from cobaya_gengp.plugin.loading.chains import read_run
from cobaya_gengp.plugin.runs import upgrade

STORED = sorted(Path(__file__).parent.glob("stored_runs/*/*.updated.yaml"))
SAVED = sorted(Path(__file__).parent.glob("stored_runs/*/*_fit.npz"))


def release_and_name(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("options", STORED, ids=release_and_name)
def test_a_stored_run_opens_and_resumes(options, tmp_path, monkeypatch):
    folder = shutil.copytree(options.parent, tmp_path / "run")
    prefix = folder / options.name.removesuffix(".updated.yaml")
    before = np.genfromtxt(f"{prefix}.1.txt", names=True)

    # Loading recomputes the likelihood or the curves, and refuses if they differ from the chain's.
    result = gengp.load_chain(prefix, burn_in=0)
    assert result.diagnostics["rows"] == len(before)
    for name in result.samples.fitted:
        assert np.unique(result.samples.columns[name]) == pytest.approx(np.unique(before[name]))

    monkeypatch.chdir(folder)  # where its own tables are
    longer = {"sampler": {"mcmc": {"max_samples": 40}}}
    _, sampler = run(str(prefix), override=longer, no_mpi=True)
    after = np.genfromtxt(f"{prefix}.1.txt", names=True)
    assert len(after) == 40 and (after[: len(before)] == before).all()

    # The resumed run is of the same posterior, with the same derived columns.
    row, names = before[-1], sampler.model.parameterization
    again = sampler.model.logposterior({name: row[name] for name in names.sampled_params()})
    assert -again.logpost == pytest.approx(row["minuslogpost"], abs=0.01)
    derived = dict(zip(names.derived_params(), again.derived, strict=True))
    for name in (name for name in derived if not name.startswith("chi2__")):
        assert derived[name] == pytest.approx(row[name], rel=1e-5, abs=1e-6), name


def test_a_stored_run_opens_without_the_user_s_tables(tmp_path):
    release = Path(__file__).parent / "stored_runs/0.3.0"
    folder = shutil.copytree(release, tmp_path / "run", ignore=shutil.ignore_patterns("*.csv"))
    _, lenses, sirens, expansion, prior = gengp.load_chain(folder / "distances", burn_in=0).datasets
    (expected,) = gengp.load_data(release / "lens_example.csv")
    assert (lenses.extra["z_source"] == expected.extra["z_source"]).all()
    assert (sirens.drift, sirens.label, expansion.kind) == ("power", "Sirens", "expansion")
    assert prior.values == 73.04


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


@pytest.mark.parametrize("path", SAVED, ids=release_and_name)
def test_a_saved_fit_gives_the_numbers_of_its_release(path):
    """These fits were thinned to keep them small. `fits.json` has what their release read."""
    expected = json.loads((path.parent / "fits.json").read_text())[path.name]
    result = gengp.load_fit(path)
    assert result.quantiles("H", [0, 0.5, 1.5]) == pytest.approx(np.array(expected["H"]), abs=0.01)
    for name, bands in expected.get("bands", {}).items():
        assert result.quantiles(name, [0.05, 0.5]) == pytest.approx(np.array(bands), abs=1e-3), name
    for name, interval in expected.get("parameters", {}).items():
        assert result.samples.interval(name) == pytest.approx(interval, abs=1e-4), name
    for test, sigma in expected.get("sigma", {}).items():
        assert getattr(result, test)().sigma == pytest.approx(sigma, abs=1e-4), test
    assert result.log_evidence == pytest.approx(expected["log_evidence"], abs=1e-4)
    assert result.chi2 == pytest.approx(expected["chi2"], abs=0.01)
    assert result.optimized.chi2 > 0


def test_a_class_stored_by_its_old_module_is_still_found():
    """Runs of a component's instance stored such paths, up to 0.3.0."""
    from cobaya.component import get_component_class

    from cobaya_gengp import GP
    from cobaya_gengp.plugin.runs.upgrade import upgraded_run

    path = "cobaya_gengp.components.gp.GP"
    assert get_component_class(path, "likelihood") is GP
    stored = {"likelihood": {"mine": {"class": path, "version": "0.3.0"}}}
    assert upgraded_run(stored)["likelihood"]["mine"]["class"] == "cobaya_gengp.GP"
