"""Samples that are installed, not shipped. Nothing here downloads."""

import shutil
from pathlib import Path

import pytest
from cobaya import get_model, run
from cobaya.bib import get_bib_info
from cobaya.install import install
from cobaya.likelihoods.base_classes import SN

from cobaya_gengp import load_chain, load_data
from cobaya_gengp.datasets import installed
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs.stock_data import stock_data


@pytest.fixture
def empty_path(tmp_path, monkeypatch):
    monkeypatch.setattr(installed, "_named_paths", [])
    monkeypatch.setenv("COBAYA_PACKAGES_PATH", str(tmp_path / "empty"))
    return tmp_path / "empty"


def test_a_missing_sample_gives_the_command(empty_path):
    with pytest.raises(InputError) as caught:
        load_data("des_dovekie")
    command = f"cobaya-install sn.desdovekie --upgrade -p {empty_path}"
    assert str(caught.value) == f"des_dovekie is not installed; run `{command}`"
    assert stock_data("sn.desdovekie", None) == ()


@pytest.mark.parametrize(
    ("info", "downloads"),
    [
        ({"likelihood": {"cobaya_gengp.GP": {"data": ["cc32", {"name": "des_dovekie"}]}}}, 1),
        ({"theory": {"cobaya_gengp.GPBackground": {"guide": "pantheonplus"}}}, 1),
        ({"likelihood": {"cobaya_gengp.GP": {"data": "union3"}, "cobaya_gengp.CC": None}}, 0),
    ],
)
def test_cobaya_install_fetches_only_what_is_named(info, downloads, empty_path, monkeypatch):
    calls = []

    def fake_download(path, **_):
        calls.append(path)
        for name in (name for sample in installed.SAMPLES.values() for name in sample.files):
            file = Path(path, "data/sn_data", name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        return True

    monkeypatch.setattr(SN, "install", fake_download)
    for _ in range(2):
        assert install(info, path=str(empty_path), no_set_global=True)
    assert calls == [str(empty_path)] * downloads
    if downloads:
        with pytest.raises(InputError, match="damaged.*cobaya-install sn.pantheonplus --force"):
            load_data("pantheonplus")


def test_samples_are_cited_without_their_files(empty_path):
    data = ["desi_dr2_lya_fs", "pantheonplus_shoes"]
    _, entries = get_bib_info({"likelihood": {"cobaya_gengp.GP": {"data": data}}})
    for number in ("2607.27410", "2202.04077", "2112.04510"):
        assert number in entries["likelihood"]["cobaya_gengp.GP"]


def test_the_inputs_own_packages_path_is_used(packages_path, empty_path):
    info = {"likelihood": {"cobaya_gengp.GP": {"data": "des_dovekie"}}}
    model = get_model(info, packages_path=packages_path)
    assert len(model.likelihood["cobaya_gengp.GP"].datasets[0]) == 1820


@pytest.mark.slow
def test_a_run_copies_no_sample_and_reopens_elsewhere(packages_path, empty_path, tmp_path):
    options = {"data": ["cc32", "des_dovekie"], "kernel": "matern52"}
    info = {"likelihood": {"cobaya_gengp.GP": options}, "packages_path": packages_path}
    sampler = {"mcmc": {"max_samples": 200, "seed": 1}}
    run(info | {"sampler": sampler, "output": str(tmp_path / "a/run")})
    assert sum(file.stat().st_size for file in (tmp_path / "a").iterdir()) < 200_000
    shutil.move(tmp_path / "a", tmp_path / "b")
    installed._named_paths.clear()
    assert [len(data) for data in load_chain(tmp_path / "b/run").datasets] == [32, 1820]
