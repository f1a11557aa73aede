"""The samples in Cobaya's packages path, against Cobaya's own likelihoods of them."""

from itertools import combinations

import numpy as np
import pytest
from cobaya import get_model

from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.datasets.installed import SAMPLES
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.probes import chi2_of, probe_of


@pytest.mark.parametrize(
    ("name", "checksum"),
    [
        ("pantheonplus", "9f568abd58051ac245d52114"),
        ("pantheonplus_shoes", "b472048077210ca1d183c0b1"),
        ("des_dovekie", "1f512932469f89dcb2cf6540"),
    ],
)
def test_checksums_are_pinned(name, checksum, packages_path):
    assert load_data(name)[0].checksum[:24] == checksum


@pytest.mark.parametrize(
    ("name", "rows"), [("pantheonplus", 1590), ("pantheonplus_shoes", 1657), ("des_dovekie", 1820)]
)
def test_chi2_is_that_of_cobayas_likelihood(name, rows, packages_path):
    info = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {SAMPLES[name].likelihood: None}}
    model = get_model(info | {"params": {"H0": 70, "omegam": 0.3}}, packages_path=packages_path)
    expected = -2 * model.loglike({}, return_derived=False)

    (data,) = load_data(name)
    probe = probe_of(data)
    part = probe.reduce(np.linspace(0, data.z[-1] ** 0.5, 65)[1:] ** 2)
    distance = ComovingDistance(part.z)(lambda z: 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7))
    predicted = probe.predict(Background(part.z, part.z, {}, None, None, distance), {})
    white = part.observed - part.whitener @ predicted
    assert len(data) == rows
    reduced = white @ white + 2 * (probe.log_normalisation - part.log_constant)
    assert reduced == pytest.approx(expected, abs=0.002)
    assert chi2_of(probe, probe.fitted_rows(part.z, predicted), {}) == pytest.approx(
        expected, abs=0.002
    )


@pytest.mark.parametrize("pair", list(combinations(["union3", "union3.1", *SAMPLES], 2)))
def test_the_samples_overlap(pair, packages_path):
    with pytest.raises(InputError, match="count the data twice"):
        load_data(pair)


def test_a_users_copy_overlaps_the_other_samples(packages_path):
    (des,) = load_data({"name": "des_dovekie", "z_min": 0.9})
    with pytest.raises(InputError, match="share supernovae"):
        load_data([Dataset.from_arrays(des.z, des.values, des.errors, kind="sn"), "union3"])


def test_a_redshift_cut_keeps_the_calibrators(packages_path):
    (data,) = load_data({"name": "pantheonplus_shoes", "z_min": 0.023})
    assert data.quantities.count("calibrator") == 77 == np.sum(data.z < 0.023)
