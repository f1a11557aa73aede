"""Reports of `post` runs. A narrower flat prior only cuts rows, so the parent gives the answer."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from cobaya import LoggedError, load_samples, run
from cobaya.post import post
from getdist import loadMCSamples

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.plugin.loading.chains import read_run
from cobaya_gengp.plugin.runs.chain_repair import read_chain_file

MODEL = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {"cobaya_gengp.CC": None}}
NARROW = {"params": {"H0": {"prior": {"min": 62, "max": 85}}}}
RIESS = {"likelihood": {"H0.riess2020": None}}  # 73.2 +- 1.3


def sample(prefix, rows=600, seed=1, model=MODEL, **options):
    options |= {"max_samples": rows, "seed": seed, "Rminus1_stop": 0, "measure_speeds": False}
    return run({**model, "sampler": {"mcmc": options}, "output": prefix}, no_mpi=True, force=True)


def reweight(prefix, add=NARROW, suffix="new", **options):
    run({"output": prefix, "post": {"suffix": suffix, "add": add, **options}}, no_mpi=True)
    return f"{options.get('output', prefix)}.post.{suffix}"


def expected(prefix, factor=lambda H0: (H0 > 62) & (H0 < 85), cooling=0, **options):
    """H0 and the weights of the rows that Cobaya loads, times the added prior or likelihood."""
    chains = [chain.data for chain in load_samples(prefix, **options)]
    H0, weight, tempered = (
        np.concatenate([chain[name] for chain in chains])
        for name in ("H0", "weight", "minuslogpost")
    )
    weight = weight * factor(H0) * np.exp(cooling * (tempered.min() - tempered))
    return H0[weight > 0], weight[weight > 0] / weight.max()


def assert_right(prefix, wanted, corrected=True, **options):
    found = read_run(prefix, 0, **options)
    assert found.column("H0") == pytest.approx(wanted[0])
    assert found.weights == pytest.approx(wanted[1], rel=1e-3)
    assert found.corrected == corrected


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent")
    sample(str(folder / "chains/run"))
    sample(str(folder / "chains/other"), seed=2)
    return folder / "chains"


@pytest.fixture(autouse=True)
def project(template, tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    shutil.copytree(template, "chains")


@pytest.mark.parametrize("options", [{}, {"skip": 0.3}, {"skip": 25, "thin": 3}, {"thin": 7}])
def test_weights_are_rebuilt_for_several_chains(options):
    shutil.copy("chains/other.1.txt", "chains/run.2.txt")
    assert_right(reweight("chains/run", **options), expected("chains/run", **options))


def test_the_report_says_so_and_writes_samples_for_getdist(capsys):
    prefix = reweight("chains/run", skip=0.3)
    H0, weights = expected("chains/run", skip=0.3)
    raw = read_chain_file(f"{prefix}.1.txt")["weight"].to_numpy()
    assert raw / raw.max() != pytest.approx(weights, rel=0.5)
    main(["report", prefix, "--out", "report"])
    assert "are wrong" in " ".join(capsys.readouterr().out.split())
    written = loadMCSamples("report/samples", no_cache=True)
    assert written.std("H0") == pytest.approx(np.cov(H0, aweights=weights, ddof=0) ** 0.5, rel=1e-4)


def test_a_post_that_drops_nothing_is_left_alone():
    def riess(H0):
        return np.exp(-(((H0 - 73.2) / 1.3) ** 2) / 2)

    prefix = reweight("chains/run", RIESS, thin=2)
    assert_right(prefix, expected("chains/run", riess, thin=2), corrected=False)


def test_samples_that_were_thinned_in_memory_keep_their_weights():
    thinned = load_samples("chains/run", thin=4)
    wide = {"params": {"H0": {"prior": {"min": 10, "max": 200}}}}
    post({"output": "chains/run", "post": {"suffix": "new", "add": wide}}, thinned)
    assert_right("chains/run.post.new", expected("chains/run", np.ones_like, thin=4), False)


def test_a_tempered_parent():
    sample("chains/hot", temperature=2)
    assert_right(reweight("chains/hot"), expected("chains/hot", cooling=1))


@pytest.mark.parametrize("where", [{}, {"output": "elsewhere/deep/name"}])
def test_a_post_of_a_post(where):
    prefix = reweight(reweight("chains/run", skip=0.2), RIESS, "again", **where)
    wanted = expected(
        "chains/run",
        lambda H0: (H0 > 62) * (H0 < 85) * np.exp(-(((H0 - 73.2) / 1.3) ** 2) / 2),
        skip=0.2,
    )
    assert_right(prefix, wanted)
    assert read_run(prefix).diagnostics["burn_in"] == 0


def test_a_parent_that_has_grown_since():
    prefix = reweight("chains/run", skip=0.3, thin=3)
    wanted = expected("chains/run", skip=0.3, thin=3)
    run("chains/run", override={"sampler": {"mcmc": {"max_samples": 900}}}, no_mpi=True)
    found = read_run(prefix)
    assert found.weights[1:] == pytest.approx(wanted[1][1:], rel=1e-3)


def test_a_parent_that_is_gone_or_replaced_is_refused(tmp_path):
    prefix, wanted = reweight("chains/run", output="out/name"), expected("chains/run")
    assert_right(prefix, wanted)
    shutil.move("chains", tmp_path / "far")
    sample("chains/run", 50, seed=3)
    with pytest.raises(gengp.InputError, match="is gone or has been replaced"):
        gengp.load_chain(prefix)
    assert_right(prefix, wanted, parent=tmp_path / "far/run")


def test_another_folder_does_not_finish_a_chain():
    same = {"params": {"twice": {"derived": "lambda H0: 2 * H0"}}}
    prefix = reweight("chains/run", same, output="out/name")
    parent, found = read_run("chains/run"), read_run(prefix)
    assert 0.01 < parent.diagnostics["Rminus1"] < 0.1  # enough only for a finished chain
    assert found.problem == parent.problem and not found.diagnostics["converged"]
    checkpoint = Path("chains/run.checkpoint")
    checkpoint.write_text(checkpoint.read_text().replace("converged: false", "converged: true"))
    assert read_run(prefix).diagnostics["converged"]


def test_a_table_is_found_beside_the_parent():
    Path("hz.csv").write_text("z,H,sigma\n0.1,73,3\n0.5,92,4\n1.0,123,5\n1.5,162,8\n")
    sample("chains/gp", 100, model={"likelihood": {"cobaya_gengp.GP": {"data": "hz.csv"}}})
    prefix = reweight("chains/gp", RIESS, output="out/name")
    Path("hz.csv").unlink()
    assert gengp.load_chain(prefix).datasets[0].values.tolist() == [73, 92, 123, 162]


def test_posts_of_a_nested_run_stay_nested():
    sampler = {"cobaya_gengp.Nautilus": {"n_live": 100, "n_eff": 500, "n_networks": 0, "seed": 1}}
    run({**MODEL, "sampler": sampler, "output": "chains/nested"}, no_mpi=True)
    first = reweight("chains/nested")
    second = reweight(first, {"params": {"twice": {"derived": "lambda H0: 2 * H0"}}}, "again")
    for prefix in (first, second):
        assert_right(prefix, expected("chains/nested"))
        found = read_run(prefix)
        assert (found.kind, found.problem, found.evidence) == ("nested", None, None)
        assert len(found.table) == len(expected("chains/nested")[0])
    assert "no burn-in" in read_run(reweight("chains/nested", suffix="cut", skip=0.5)).problem


def test_polychord_s_evidence_in_a_bare_folder():
    sample("folder/", 100)
    path = Path("folder/updated.yaml")
    path.write_text(path.read_text().replace(" mcmc:", " polychord:").replace("Rminus1_stop", "x"))
    Path("folder/.logZ").write_text("logZ: -7\nlogZstd: 0.1\n")
    assert read_run("folder/").evidence == (-7, 0.1)
    sample("folder/", 10)
    assert not Path("folder/.logZ").exists()


@pytest.mark.parametrize("weight", [0, -1, np.nan])
def test_a_chain_without_weights_is_refused(weight):
    table = read_chain_file("chains/run.1.txt").assign(weight=weight)
    np.savetxt("chains/run.1.txt", table, header=" ".join(table))
    with pytest.raises(gengp.InputError, match="its weights are all zero"):
        gengp.load_chain("chains/run")


def test_a_chain_that_is_partly_without_weight_has_not_converged():
    table = read_chain_file("chains/run.1.txt")
    table.loc[:400, "weight"] = 0
    np.savetxt("chains/run.1.txt", table, header=" ".join(table))
    assert not gengp.load_chain("chains/run").diagnostics["converged"]


def test_a_post_whose_wrong_weights_lost_rows_is_refused():
    prefix = reweight("chains/run")
    table = read_chain_file(f"{prefix}.1.txt")
    table.loc[5:, "weight"] *= 1e-300  # as after a first row far from the peak
    np.savetxt(f"{prefix}.1.txt", table, header=" ".join(table))
    with pytest.raises(gengp.InputError, match="it lost rows"):
        gengp.load_chain(prefix)


@pytest.mark.parametrize(
    ("added", "name"),
    [
        ({"params": {"mnu": 0.2}}, "mnu"),
        ({"likelihood": {"cobaya_gengp.Table": {"data": "gold2018"}}}, "sigma8"),
    ],
)
def test_post_cannot_give_a_theory_a_parameter_that_it_lacked(added, name, tmp_path):
    info = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {"cobaya_gengp.CC": None}}
    mcmc = {"max_samples": 20, "seed": 1, "measure_speeds": False}
    run(info | {"sampler": {"mcmc": mcmc}, "output": str(tmp_path / "run")}, no_mpi=True)
    with pytest.raises(LoggedError, match=f"{name}.*start a new run"):
        run({"output": str(tmp_path / "run"), "post": {"suffix": "a", "add": added}}, no_mpi=True)
