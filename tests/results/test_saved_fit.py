"""A saved fit must give, bit for bit, the numbers of the fit that was saved."""

import io
import shutil
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cobaya_gengp as gengp
from cobaya_gengp.gp import shapes
from cobaya_gengp.physics.curves import hubble
from cobaya_gengp.report.formats import json_text
from cobaya_gengp.report.saving import completed
from cobaya_gengp.report.summary import summarise
from cobaya_gengp.results import fits, saved_fit
from cobaya_gengp.verdicts import significance

Z = [0.1, 0.7, 1.5]
DRIFTING = {"name": "union3", "drift": "gp"}
STORED = Path(__file__).parents[1] / "stored_runs/0.1.0"


def many_points():
    z = np.linspace(0.05, 2, 400)
    noise = np.random.default_rng(0).standard_normal(400)
    return gengp.Dataset.from_arrays(z, 70 + 50 * z + 10 * noise, 10.0)


FITS = {
    "chronometers": lambda: gengp.fit("cc32", "se", priors={"l_f": 1}),
    "joint": lambda: gengp.fit(["cc32", "desi_dr2", "union3"], "se"),
    "w": lambda: gengp.fit(["desi_dr2", "union3", "planck_early"], "se", curve="w"),
    "drift": lambda: gengp.fit(["cc32", "gold2018", DRIFTING], theory="lcdm"),
    "theory": lambda: gengp.fit("desi_dr2", theory="lcdm"),
    "shape only": lambda: gengp.fit("union3", "se", optimize=True),
    "compressed": lambda: gengp.fit(many_points(), "se", priors={"sigma_f": 10, "l_f": 1}),
    "plain": lambda: gengp.fit(STORED.parents[2] / "data/xy_example.csv", "se", optimize=True),
    **{
        f"{name} chain": lambda name=name: gengp.load_chain(STORED / name, burn_in=0)
        for name in ("background", "cpl", "joint")
    },
}


def numbers(result):
    summary = summarise(result, 0)
    return json_text({key: value for key, value in summary.items() if key != "source"})


@pytest.mark.parametrize("name", FITS)
def test_a_moved_fit_gives_the_same_numbers_with_no_new_fit(name, tmp_path, monkeypatch, repo):
    result = completed(FITS[name](), 0)
    result.save(tmp_path / "here")
    shutil.move(tmp_path / "here", tmp_path / "there")
    content = (tmp_path / "there/fit.npz").read_bytes()
    for path in (tmp_path, repo):
        assert str(path).encode("utf-32-le") not in content and bytes(path) not in content

    monkeypatch.delattr(fits, "optimized_fit")
    monkeypatch.setattr(significance, "against_lcdm", None)
    monkeypatch.setitem(hubble._KEPT_ON, shapes.LENGTH, (3, 4))  # as if a default had changed
    loaded = gengp.load_fit(tmp_path / "there")
    assert numbers(loaded) == numbers(result) and loaded.significance == result.significance
    assert loaded.drift_significance == result.drift_significance
    assert loaded.model.spec.options() == result.model.spec.options()
    assert len(loaded.model.sites) == len(result.model.sites)
    quantities = {"plain": ["y", "dy"], "drift": ["drift", "fsigma8"]}
    for quantity in quantities.get(name, ["E", "Om"]):
        assert np.array_equal(loaded.quantiles(quantity, Z), result.quantiles(quantity, Z))
        assert np.array_equal(loaded.draws(quantity, Z, 5), result.draws(quantity, Z, 5))
    assert (result.significance is not None) == (name in ("w", "cpl chain"))
    assert (len(loaded.model.sites) < 100) or name != "compressed"


def test_a_users_table_is_held_with_its_covariance(tmp_path, repo):
    table, matrix = (
        Path(shutil.copy(repo / "data" / name, tmp_path))
        for name in ("hubble_example.csv", "hubble_example_cov.txt")
    )
    result = gengp.fit({"path": table, "cov": matrix}, "se", optimize=True)
    result.save(tmp_path)
    table.unlink(), matrix.unlink()
    (before,), (after,) = result.datasets, gengp.load_fit(tmp_path).datasets
    for field in fields(before):
        if field.name not in ("files", "covariance"):
            assert np.array_equal(getattr(before, field.name), getattr(after, field.name))


@pytest.mark.slow
def test_a_large_sample_is_held_once_with_its_prior(tmp_path, packages_path):
    prior = {"Mb": {"dist": "norm", "loc": -19.25, "scale": 0.03}}
    result = gengp.fit("pantheonplus", theory="lcdm", priors=prior)
    result.save(tmp_path)
    assert numbers(gengp.load_fit(tmp_path)) == numbers(result)
    assert (tmp_path / "fit.npz").stat().st_size < 0.75 * result.datasets[0].cov.nbytes


@pytest.fixture(scope="module")
def small():
    return gengp.fit("cc32", "se", optimize=True)


def test_every_field_of_a_result_is_stored(small):
    under_other_names = {"best", "saved_agreement", "source"}
    caches = {"plug_in", "kept_curves"}
    stored = saved_fit._result_record(small).keys() | under_other_names | caches
    assert {field.name for field in fields(small)} <= stored


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255), st.booleans())
def test_damage_gets_one_line_or_changes_nothing(small, folder, where, flip, is_cut):
    content = bytearray(saved_fit.packed(small))
    content[place := int(where * len(content))] ^= flip
    (folder / "fit.npz").write_bytes(content[:place] if is_cut else content)
    try:
        assert numbers(gengp.load_fit(folder)) == numbers(small)
    except gengp.InputError as error:
        assert "fit.npz is damaged" in str(error) and "\n" not in str(error)


def test_a_newer_format_and_other_files_are_refused(small, tmp_path, monkeypatch):
    with pytest.raises(gengp.InputError, match="holds no saved fit"):
        gengp.load_fit(tmp_path)
    np.savez(tmp_path / "other.npz", format_version=np.array(None))  # only pickle could read it
    with pytest.raises(gengp.InputError, match="is no saved fit"):
        gengp.load_fit(tmp_path / "other.npz")
    with monkeypatch.context() as patch:
        patch.setattr(saved_fit, "FORMAT_VERSION", 4)
        small.save(tmp_path)
    with pytest.raises(gengp.InputError, match="in format 4.*update cobaya_gengp"):
        gengp.load_fit(tmp_path)


def test_saving_repeats_and_leaves_a_users_file_alone(small, tmp_path):
    small.save(tmp_path)
    gengp.load_fit(tmp_path).save(tmp_path)
    assert (tmp_path / "fit.npz").read_bytes() == saved_fit.packed(small)
    assert {
        i.date_time[0] for i in zipfile.ZipFile(io.BytesIO(saved_fit.packed(small))).filelist
    } == {1980}
    (tmp_path / "fit.npz").write_text("mine")
    with pytest.raises(gengp.InputError, match="stays as it is"):
        replace(small, seed=1).save(tmp_path)
    assert (tmp_path / "fit.npz").read_text() == "mine"
