"""The keys drop, drift and label, and what keeps them."""

import pickle

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.datasets import BUILTIN, Dataset, load_data
from cobaya_gengp.datasets.tracers import tracer_names
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs.stored_tables import store_table, stored_data

LENSES = Dataset.from_arrays(
    [0.6, 0.3],
    [4600, 1900],
    150,
    kind="distance",
    quantities="D_dt",
    z_source=[1.4, 1],
    name="lens",
)


@pytest.mark.parametrize("drop", ["LRG2,0.51", ["lrg2", 0.51], "[0.71, LRG1]"])
@pytest.mark.parametrize("name", ["desi_dr1", "desi_dr2", "desi_dr2_hubble"])
def test_drop_takes_tracers_and_redshifts(name, drop):
    whole = BUILTIN[name]()
    kept = (whole.z < 0.5) | (whole.z > 0.8)
    for entry in ({"name": name}, {"data": whole}):
        (data,) = load_data(entry | {"drop": drop})
        np.testing.assert_array_equal(data.cov, whole.cov[np.ix_(kept, kept)])


def test_tracers_are_known_in_a_users_table_too(tmp_path):
    (tmp_path / "bao").write_text("0.295 7.9 0.1 DV_over_rs\n2.33 39 0.5 DM_over_rs\n")
    (data,) = load_data({"path": tmp_path / "bao", "drop": "Lya"})
    assert tracer_names(data) == ("BGS",)
    assert tracer_names(BUILTIN["cc32"]()) is None


def test_redshift_cuts_leave_the_early_universe_alone():
    for name in ("planck_early", "planck2018", "bbn"):
        assert load_data({"name": name, "z_min": 0.1})[0].checksum == BUILTIN[name]().checksum


@pytest.mark.parametrize(
    ("drift", "expected"),
    [
        ("gp", ("gp", 0.1)),
        ("step", ("step", 0.1)),
        ({"step": 0.05}, ("step", 0.05)),
        ("step:0.3", ("step", 0.3)),
        ("{step: 0.3}", ("step", 0.3)),
        ("none", (None, 0.1)),
    ],
)
def test_drift_and_label_change_no_number(drift, expected):
    (data,) = load_data({"name": "union3", "drift": drift, "label": 3})
    assert (data.drift, data.drift_z, data.label) == (*expected, "3")
    assert data.checksum == BUILTIN["union3"]().checksum


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"name": "desi_dr2", "drop": "LRG4"}, "choose from BGS"),
        ({"name": "desi_dr2", "drop": 0.6}, "nearest are 0.51, 0.706"),
        ({"name": "cc32", "drop": "QSO"}, "needs redshifts"),
        ({"name": "bbn", "drop": 0}, "no redshifts"),
        ({"data": LENSES, "drop": [0.3, 0.6]}, "no rows are left"),
        ({"name": "union3", "drift": True}, "must be step, power, gp"),
        ({"name": "union3", "drift": {"step": -1}}, "above zero"),
        ({"name": "gold2018", "drift": "gp"}, "not growth data"),
        ({"name": "planck_early", "drift": "step"}, "only supernovae"),
    ],
)
def test_bad_keys(entry, message):
    with pytest.raises(InputError, match=message):
        load_data(entry)


def test_stored_copies_and_saved_fits_keep_sources_and_drifts(tmp_path):
    data = LENSES.with_drift({"step": 0.4})
    store_table(tmp_path / "run", data)
    gengp.fit([data, "cc32"], theory="lcdm").save(tmp_path)
    (copy,) = stored_data(tmp_path / "run", None, [data.checksum])
    for kept in (copy, gengp.load_fit(tmp_path).datasets[0]):
        assert (kept.drift, kept.drift_z, kept.checksum) == ("step", 0.4, data.checksum)
        assert kept.extra["z_source"].tolist() == [1, 1.4]


def test_a_pickle_from_before_drifts_still_works():
    old = pickle.loads(pickle.dumps(BUILTIN["cc32"]()))
    for name in ("extra", "drift", "drift_z"):
        del vars(old)[name]
    (data,) = load_data({"data": pickle.loads(pickle.dumps(old)), "z_min": 1.5})
    assert (len(data), data.drift, data.extra) == (3, None, {})
