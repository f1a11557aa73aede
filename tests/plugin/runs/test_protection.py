import os
import random
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import yaml
from cobaya import load_samples, run
from cobaya.log import LoggedError

from cobaya_gengp.plugin.runs.chain_repair import read_chain_file
from cobaya_gengp.plugin.runs.stored_tables import stored_data

TABLE = "z,H,sigma\n0.1,73,3\n0.5,92,4\n1.0,123,5\n1.5,162,8\n"


def inputs(data="hz.csv", **mcmc):
    return {
        "theory": {"cobaya_gengp.LCDM": None},
        "likelihood": {"cobaya_gengp.CC": {"data": data}},
        "sampler": {"mcmc": {"seed": 1, "measure_speeds": False, **mcmc}},
        "output": "chains/run",
    }


def stored_files():
    return {path.name: path.read_bytes() for path in Path("chains").iterdir()}


def checkpoint():
    return yaml.safe_load(Path("chains/run.checkpoint").read_text())["sampler"]["mcmc"]


def data_of(prefix, component="cobaya_gengp.CC"):
    options = yaml.safe_load(Path(f"{prefix}.updated.yaml").read_text())["likelihood"][component]
    return stored_data(prefix, options["data"], options["data_checksums"])


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hz.csv").write_text(TABLE)


@pytest.fixture(scope="module")
def unfinished_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unfinished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        Path("hz.csv").write_text(TABLE)
        run(inputs(max_samples=20))
    return folder / "chains"


@pytest.fixture
def unfinished(unfinished_template):
    shutil.copytree(unfinished_template, "chains")


@pytest.mark.parametrize(
    ("suffix", "kept", "rows_left"),
    [
        ("1.txt", -3, 19),  # inside the last number
        ("1.txt", -60, 19),
        ("1.txt", 30, 0),  # inside the header
        ("1.txt", 0, 0),
        ("checkpoint", 0, 20),
        ("checkpoint", -8, 20),
        ("checkpoint", None, 20),
        ("covmat", 0, 20),
        ("covmat", -10, 20),
        ("updated.yaml", 0, 20),
        ("updated.yaml", 900, 20),
        ("updated.yaml", None, 20),
        ("updated.dill_pickle", 0, 20),
        ("input.yaml.locked", 0, 20),
        ("input.yaml.lock_err", 0, 20),
    ],
)
def test_a_damaged_run_resumes_and_keeps_its_samples(unfinished, suffix, kept, rows_left):
    chain, path = Path("chains/run.1.txt"), Path(f"chains/run.{suffix}")
    before = chain.read_text().splitlines()[: 1 + rows_left]
    if kept is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:kept] if path.exists() else b"")
    run(inputs(max_samples=30), resume=True)
    assert chain.read_text().splitlines()[: 1 + rows_left] == before
    assert len(load_samples("chains/run", combined=True)) == 30


def test_a_gp_run_resumes_from_its_prefix_alone():
    run({**inputs(max_samples=5), "theory": None, "likelihood": {"cobaya_gengp.GP": None}})
    run("chains/run", override={"sampler": {"mcmc": {"max_samples": 9}}})
    assert len(read_chain_file("chains/run.1.txt")) == 9


def test_a_run_killed_before_its_first_sample_starts_again(unfinished):
    Path("chains/run.1.txt").unlink()
    Path("chains/run.updated.backup").unlink()
    Path("chains/run.updated.yaml").write_text("theory:\n  cobaya_gengp.LCDM: {pro")
    run(inputs(max_samples=5), resume=True)
    assert len(read_chain_file("chains/run.1.txt")) == 5


def test_a_finished_run_is_left_alone_unless_its_samples_never_reached_the_disk():
    info, chain = inputs(Rminus1_stop=0.5, Rminus1_cl_stop=1), Path("chains/run.1.txt")
    run(info)
    finished = chain.read_text()
    run(info, resume=True)
    assert chain.read_text() == finished
    chain.write_text("".join(finished.splitlines(keepends=True)[:4]))
    run(info, resume=True)
    assert checkpoint()["converged"]
    assert len(read_chain_file(chain)) >= 80


@pytest.mark.parametrize("flags", [{"resume": True}, {"resume": True, "allow_changes": True}, {}])
def test_a_changed_table_is_refused_before_anything_is_written(unfinished, flags):
    Path("hz.csv").write_text(TABLE.replace("73", "74"))
    before = stored_files()
    with pytest.raises(LoggedError, match="hz.csv has changed since the run chains/run"):
        run(inputs(max_samples=30), **flags)
    assert stored_files() == before


def test_lost_options_do_not_let_other_data_in(unfinished):
    Path("hz.csv").write_text(TABLE.replace("73", "74"))
    Path("chains/run.updated.yaml").write_text("")
    with pytest.raises(LoggedError, match="hz.csv has changed"):
        run(inputs(max_samples=30), resume=True)
    Path("chains/run.updated.yaml").unlink()
    Path("chains/run.updated.backup").unlink()
    with pytest.raises(LoggedError, match="updated.yaml is missing or damaged"):
        run(inputs(max_samples=30), resume=True)


def test_force_takes_the_new_table_and_leaves_no_other_samplers_evidence(unfinished):
    Path("hz.csv").write_text(TABLE.replace("73", "74"))
    Path("chains/run.logZ").write_text("logZ: -1\n")
    run(inputs(max_samples=5), force=True)
    assert data_of("chains/run")[0].values[0] == 74
    assert not Path("chains/run.logZ").exists()


def test_a_forced_minimisation_spares_the_chain(unfinished):
    before = stored_files()
    run({**inputs(), "sampler": {"minimize": {"method": "scipy"}}}, force=True)
    for name in ("run.1.txt", "run.updated.yaml", "run.updated.backup"):
        assert stored_files()[name] == before[name]


def test_post_keeps_the_tables_of_both_steps(unfinished):
    Path("more.csv").write_text("z,H,sigma\n0.3,81,30\n0.7,104,40\n")
    added = {"more": {"class": "cobaya_gengp.CC", "data": "more.csv"}}
    run({"output": "chains/run", "post": {"suffix": "more", "add": {"likelihood": added}}})
    shutil.move("chains", "archive")
    Path("hz.csv").unlink()
    Path("more.csv").unlink()
    assert data_of("archive/run.post.more")[0].values.tolist() == [73, 92, 123, 162]
    assert data_of("archive/run.post.more", "more")[0].values.tolist() == [81, 104]


def command(ranks, **mcmc):
    Path("in.yaml").write_text(yaml.safe_dump(inputs("cc32", output_every=7, **mcmc)))
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    return [*launcher, "cobaya-run", "in.yaml", "--resume"]


def kill_when(arguments, ready, delay=0.0):
    """MPI ranks outlive their launcher by a moment. A pipe that they inherit shows their end."""
    ended, held = os.pipe()
    options = {"stdout": subprocess.PIPE, "start_new_session": True, "pass_fds": [held]}
    with subprocess.Popen(arguments, **options) as child:
        os.close(held)
        os.set_blocking(child.stdout.fileno(), False)
        while not ready() and child.poll() is None:
            child.stdout.read()
            time.sleep(0.002)
        time.sleep(delay)
        assert child.poll() is None, "the run ended by itself"
        os.killpg(child.pid, signal.SIGKILL)
    assert select.select([ended], [], [], 60)[0], "a rank is still running"
    os.close(ended)


def assert_converges_from_what_was_written(ranks):
    before = {path: read_chain_file(path) for path in Path("chains").glob("*.txt")}
    subprocess.run(
        command(ranks, Rminus1_stop=0.2, Rminus1_cl_stop=1), check=True, capture_output=True
    )
    assert checkpoint()["converged"]
    assert len(load_samples("chains/run")) == ranks
    for path, rows in before.items():
        assert rows.empty or read_chain_file(path)[: len(rows)].equals(rows)
    # Independent quadrature gives H0 = 68.9 +- 4.1.
    chain = load_samples("chains/run", skip=0.3, combined=True)
    assert chain.mean()[chain.sampled_params.index("H0")] == pytest.approx(68.9, abs=2)


RANKS = [1, pytest.param(2, marks=pytest.mark.mpi)]


@pytest.mark.parametrize("ranks", RANKS)
def test_a_killed_run_converges(ranks):
    chain = Path("chains/run.1.txt")
    kill_when(
        command(ranks, Rminus1_stop=0), lambda: chain.exists() and chain.stat().st_size > 3000
    )
    if ranks > 1:  # as if that rank had been slower
        Path("chains/run.2.txt").unlink(missing_ok=True)
    assert_converges_from_what_was_written(ranks)


@pytest.mark.slow
@pytest.mark.parametrize("ranks", RANKS)
def test_a_run_killed_again_and_again_converges(ranks):
    delays, lock = random.Random(0), Path("chains/run.input.yaml.locked")
    for _ in range(12):
        lock.unlink(missing_ok=True)  # its return shows that Cobaya has reached the files
        kill_when(command(ranks, Rminus1_stop=0), lock.exists, delays.uniform(0, 2))
    assert_converges_from_what_was_written(ranks)
