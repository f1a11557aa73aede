"""Our components under Cobaya's own wrapper of PolyChord, where that is installed."""

import subprocess

import pytest
import yaml
from getdist import loadMCSamples

pytest.importorskip("pypolychord")

RANKS = [1, pytest.param(2, marks=pytest.mark.mpi)]


def sample(repo, folder, name, ranks, nlive):
    info = yaml.safe_load((repo / "yaml" / name).read_text())
    info["sampler"] = {"polychord": {"nlive": nlive, "seed": 1, "path": "global"}}
    info["output"] = str(folder / "run")
    (folder / "in.yaml").write_text(yaml.safe_dump(info))
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    subprocess.run([*launcher, "cobaya-run", folder / "in.yaml"], check=True, capture_output=True)
    evidence = yaml.safe_load((folder / "run.logZ").read_text())
    assert evidence["logZstd"] < 0.4
    return evidence, loadMCSamples(info["output"], no_cache=True)


@pytest.mark.parametrize("ranks", RANKS)
def test_gen_gp(repo, tmp_path, ranks):
    evidence, chain = sample(repo, tmp_path, "gengp_cc_polychord.yaml", ranks, nlive=100)
    # Both from an independent quadrature over the three hyperparameters.
    assert abs(evidence["logZ"] + 143.184) < 3 * evidence["logZstd"]
    assert chain.confidence("H0", 0.5) == pytest.approx(67.76, abs=1.2)


@pytest.mark.parametrize("ranks", RANKS)
def test_lcdm(repo, tmp_path, ranks):
    evidence, _ = sample(repo, tmp_path, "lcdm_cc_nautilus.yaml", ranks, nlive=60)
    # Independent quadrature gives -133.58 with the constant, -121.845, that CC leaves out.
    assert abs(evidence["logZ"] - 121.845 + 133.58) < 3 * evidence["logZstd"]
