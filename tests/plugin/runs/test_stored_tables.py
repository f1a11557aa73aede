import shutil

import numpy as np
import pytest

from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs.stored_tables import store_table, stored_data

TABLE = "z,H,sigma\n0.1,69,2\n0.5,90,3\n1.5,160,4\n"
COV = "4 1 0\n1 9 0\n0 0 16\n"
SPEC = [{"path": "hz.csv", "cov": "cov.txt", "z_max": 1}, "desi_dr2"]


@pytest.fixture
def checksums(tmp_path, monkeypatch):
    """Those of a run at project/chains/run; the test itself is then in another directory."""
    project = tmp_path / "project"
    project.mkdir()
    (project / "hz.csv").write_text(TABLE)
    (project / "cov.txt").write_text(COV)
    monkeypatch.chdir(project)
    datasets = load_data(SPEC)
    for data in datasets:
        store_table("chains/run", data)
    monkeypatch.chdir(tmp_path)
    return [data.checksum for data in datasets]


def assert_recovered(prefix, checksums):
    own, desi = stored_data(prefix, SPEC, checksums)
    assert (own.kind, own.z.tolist(), own.values.tolist()) == ("hubble", [0.1, 0.5], [69, 90])
    assert own.cov.tolist() == [[4, 1], [1, 9]]
    assert desi.name == "desi_dr2"


def test_only_the_users_table_is_copied(tmp_path, checksums):
    names = [path.name for path in (tmp_path / "project/chains").iterdir()]
    assert names == [f"run.data_{checksums[0][:12]}.npz"]
    assert_recovered("project/chains/run", checksums)
    assert_recovered("project/chains/run.post.riess", checksums)


def test_a_run_moved_alone_outlives_its_table_but_not_a_change_to_it(tmp_path, checksums):
    shutil.move("project/chains", "elsewhere")
    assert_recovered("elsewhere/run", checksums)
    (tmp_path / "project/hz.csv").write_text(TABLE.replace("69", "70"))
    with pytest.raises(InputError, match="hz.csv has changed"):
        stored_data("elsewhere/run", SPEC, checksums)
    shutil.rmtree("project")
    assert_recovered("elsewhere/run", checksums)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hz.csv", TABLE.replace("90", "91")),
        ("hz.csv", ""),
        ("cov.txt", COV.replace(" 1 0", " 2 0")),
    ],
)
def test_a_table_that_moved_with_the_run_is_the_one_checked(tmp_path, checksums, name, content):
    shutil.copytree("project", "copy")
    (tmp_path / "copy" / name).write_text(content)
    with pytest.raises(InputError, match=f"copy/{name} has changed"):
        stored_data("copy/chains/run", SPEC, checksums)
    assert_recovered("project/chains/run", checksums)


def test_an_edit_that_leaves_the_numbers_is_no_change(tmp_path, checksums):
    shutil.move("project", "moved")
    (tmp_path / "moved/hz.csv").write_text("# my compilation\n" + TABLE.replace("69", "69.0"))
    assert_recovered("moved/chains/run", checksums)


def test_without_the_copy_the_table_itself_serves(tmp_path, checksums, monkeypatch):
    next(tmp_path.glob("project/chains/*.npz")).unlink()
    monkeypatch.chdir("project")
    assert_recovered("chains/run", checksums)
    (tmp_path / "project/hz.csv").write_text(TABLE.replace("69", "70"))
    with pytest.raises(InputError, match="has changed"):
        stored_data("chains/run", SPEC, checksums)


def test_a_changed_built_in_is_refused(checksums):
    with pytest.raises(InputError, match="built-in data set cc32 has changed"):
        stored_data("project/chains/run", "cc32", checksums[1:])


def test_a_damaged_altered_or_newer_copy_is_refused(tmp_path, checksums):
    path = next(tmp_path.glob("project/chains/*.npz"))
    with np.load(path) as archive:
        stored = dict(archive)
    for change, message in [
        ({"values": [1.0, 2.0]}, "not hold"),
        ({"format_version": 3}, "format"),
    ]:
        np.savez(path, **{**stored, **change})
        with pytest.raises(InputError, match=message):
            stored_data("project/chains/run", SPEC, checksums)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="damaged"):
        stored_data("project/chains/run", SPEC, checksums)


def test_data_given_as_arrays_are_kept_too(tmp_path):
    data = Dataset.from_arrays([0.1, 0.2], [70, 75], [1, 2], name="mock")
    store_table(tmp_path / "run", data)
    (recovered,) = stored_data(tmp_path / "run", None, [data.checksum])
    assert (recovered.name, recovered.values.tolist()) == ("mock", [70, 75])
