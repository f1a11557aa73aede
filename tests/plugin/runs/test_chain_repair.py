import numpy as np
import pytest
import yaml

from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs.chain_repair import read_chain_file, repair_chains, repair_mcmc_state

CHAIN = b"#  weight  x  chi2\n  1  70.5  1.25e-05\n  2  nan  14.53\n  3  68  15.125\n"
ROWS = [[1, 70.5, 1.25e-5], [2, np.nan, 14.53], [3, 68, 15.125]]
CHECKPOINT = (
    "sampler:\n  mcmc:\n    converged: false\n    Rminus1_last: .inf\n    burn_in: 0\n"
    "    mpi_size: 12\n"
)
COVMAT = "# a b\n1.5e+00 2.5e-01\n2.5e-01 3.5e+00\n"
OPTIONS = {"Rminus1_cl_stop": "0.2", "Rminus1_single_split": "4"}


def state(folder):
    return yaml.safe_load((folder / "run.checkpoint").read_text())["sampler"]["mcmc"]


def test_a_chain_cut_at_any_byte_keeps_exactly_its_finished_rows(tmp_path):
    path = tmp_path / "run.1.txt"
    for size in range(len(CHAIN) + 1):
        path.write_bytes(CHAIN[:size])
        rows = max(CHAIN[:size].count(b"\n") - 1, 0)
        chain = read_chain_file(path)
        np.testing.assert_array_equal(chain.to_numpy().ravel(), np.ravel(ROWS[:rows]))
        assert path.read_bytes() == CHAIN[:size]

        repair_chains(tmp_path / "run")
        if rows:
            assert list(chain) == ["weight", "x", "chi2"]
            assert path.read_bytes() == b"".join(CHAIN.splitlines(keepends=True)[: rows + 1])
        else:
            assert not path.exists()


@pytest.mark.parametrize(
    "content",
    [CHAIN.replace(b"  14.53", b""), CHAIN.replace(b"14.53\n", b"14"), b"1 2 3\n", b"# a\n1 2\n"],
)
def test_damage_that_no_kill_explains_is_an_error(tmp_path, content):
    (tmp_path / "run.1.txt").write_bytes(content)
    with pytest.raises(InputError, match="run.1.txt"):
        read_chain_file(tmp_path / "run.1.txt")


def test_files_with_similar_names_are_left_alone(tmp_path):
    others = [tmp_path / name for name in ("run_2022.txt", "run.post.a.1.txt", "rerun.1.txt")]
    for path in others:
        path.write_text("0.1 69 12")
    repair_chains(tmp_path / "run")
    assert [path.read_text() for path in others] == ["0.1 69 12"] * 3


def test_a_checkpoint_and_a_covmat_cut_at_any_byte(tmp_path):
    for size in range(len(CHECKPOINT) + 1):
        (tmp_path / "run.checkpoint").write_text(CHECKPOINT[:size])
        (tmp_path / "run.covmat").write_text(COVMAT[:size])
        repair_mcmc_state(tmp_path / "run", "mcmc", OPTIONS, ranks=3)
        assert state(tmp_path)["mpi_size"] == (12 if size == len(CHECKPOINT) else 3)
        assert (tmp_path / "run.covmat").exists() == (size >= len(COVMAT))


@pytest.mark.parametrize(
    ("rows", "last_test", "converged"),
    [
        ([100], "80.0 2026-01-01T00:00 0.3 0.005 0.1\n", True),
        ([99], "80.0 2026-01-01T00:00 0.3 0.005 0.1\n", False),
        ([50, 30], "80.0 2026-01-01T00:00 0.3 0.005 0.1\n", True),
        ([50, 29], "80.0 2026-01-01T00:00 0.3 0.005 0.1\n", False),
        ([100], "40.0 2026-01-01T00:00 0.3 0.005 NaN\n80.0 2026", False),
        ([100], "", False),
    ],
)
def test_convergence_stands_only_if_its_samples_were_written(tmp_path, rows, last_test, converged):
    for number, count in enumerate(rows, start=1):
        (tmp_path / f"run.{number}.txt").write_text("# weight x\n" + "1 2\n" * count)
    header = "# N timestamp acceptance_rate Rminus1 Rminus1_cl\n"
    (tmp_path / "run.progress").write_text(header + last_test)
    (tmp_path / "run.checkpoint").write_text(CHECKPOINT.replace("false", "true"))
    repair_mcmc_state(tmp_path / "run", "mcmc", OPTIONS, ranks=len(rows))
    assert state(tmp_path)["converged"] is converged
    assert (tmp_path / "run.progress").read_text().endswith("\n")
