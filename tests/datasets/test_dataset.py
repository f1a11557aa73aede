import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import lapack
from scipy.stats import multivariate_normal

from cobaya_gengp.datasets import BUILTIN, Dataset, load_data
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.probes import probe_of

DESI = BUILTIN["desi_dr2"]()
GOOD = {"z": [0.5, 0.1], "values": [90, 70], "errors": [19.6, 5]}


@given(st.permutations(range(len(DESI))))
def test_row_order_changes_nothing(order):
    shuffled = Dataset.from_arrays(
        DESI.z[order],
        DESI.values[order],
        cov=DESI.cov[np.ix_(order, order)],
        kind="bao",
        quantities=[DESI.quantities[i] for i in order],
    )
    np.testing.assert_array_equal(shuffled.cov, DESI.cov)
    np.testing.assert_array_equal(shuffled.values, DESI.values)
    assert (shuffled.quantities, shuffled.checksum) == (DESI.quantities, DESI.checksum)


def test_checksum_follows_the_numbers_and_kind_only():
    checksum = Dataset.from_arrays(**GOOD).checksum
    typed = Dataset.from_arrays([0.1, 0.5], [70, 90], cov=[[25, -0.0], [-0.0, 384.16]], name="b")
    assert typed.checksum == checksum
    for change in (
        {"kind": "xy"},
        {"z": [0.5, 0.100001]},
        {"values": [90.00001, 70]},
        {"errors": [19.6, 5.00001]},
    ):
        assert Dataset.from_arrays(**GOOD | change).checksum != checksum


def test_log_normalisation_is_the_gaussian_peak():
    peak = multivariate_normal(DESI.values, DESI.cov).logpdf(DESI.values)
    assert DESI.log_normalisation == pytest.approx(peak, abs=1e-10)


def test_subset_by_mask_or_indices():
    for part in (DESI.subset([2, 1]), DESI.subset(DESI.z == 0.51)):
        np.testing.assert_array_equal(part.cov, DESI.cov[1:3, 1:3])
        assert (part.quantities, part.family) == (("DH_over_rs", "DM_over_rs"), "desi")
    with pytest.raises(InputError, match="no rows"):
        DESI.subset(DESI.z > 5)


def test_mock_values_keep_their_order_at_a_repeated_redshift():
    mock = Dataset.from_arrays([1, 1], [100, 110], [5, 9]).with_values([120, 90])
    assert (mock.values.tolist(), mock.errors.tolist()) == ([120, 90], [5, 9])
    with pytest.raises(InputError, match="2 finite numbers"):
        mock.with_values([1])


def test_error_floor_adds_in_quadrature():
    data = Dataset.from_arrays([0, 1], [70, 120], cov=[[9, 2], [2, 9]]).with_error_floor(4)
    assert data.cov.tolist() == [[25, 2], [2, 25]]


def test_arrays_are_private_and_read_only():
    values = np.array([70.0, 90.0])
    data = Dataset.from_arrays([0.1, 0.5], values, 5)
    values[0] = 0
    assert data.values[0] == 70
    with pytest.raises(ValueError, match="read-only"):
        data.values[0] = 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"z": [0.5, -0.1]}, "row 2, z: a redshift must be zero or more"),
        ({"z": [0, 1], "kind": "sn"}, "redshift above zero"),
        ({"values": [np.nan, 1]}, "row 1, value: a finite number"),
        ({"values": [1, 2, 3]}, "shape"),
        ({"values": ["a", "b"]}, "numbers are needed"),
        ({"values": np.ma.array([1, 2], mask=[0, 1])}, "masked"),
        ({"errors": [1, 0]}, "row 2, error: an error must be positive"),
        ({"errors": None}, "no errors"),
        ({"cov": np.eye(2)}, "disagrees"),
        ({"cov": np.eye(3)}, "3 x 3"),
        ({"cov": [[1, 0.5], [0, 1]]}, "not symmetric"),
        ({"cov": [[1, 2], [2, 1]], "errors": None}, "not positive definite, first at the row"),
        ({"cov": np.outer([0.1, 0.7], [0.1, 0.7]), "errors": None}, "not positive definite"),
        ({"kind": "bao"}, "needs a quantity"),
        ({"kind": "cc"}, "choose from hubble, bao, "),
        ({"z": np.ones(10_001)}, "limit of 10,000"),
    ],
)
def test_bad_arrays(change, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_arrays(**GOOD | change)


def test_one_factorisation_serves_checks_cuts_mocks_and_the_probe(tmp_path, monkeypatch):
    calls = []
    dpotrf = lapack.dpotrf
    monkeypatch.setattr(lapack, "dpotrf", lambda a, **k: calls.append(len(a)) or dpotrf(a, **k))
    (tmp_path / "sn").write_text("z mu\n0.5 42.3\n0.01 33.2\n0.1 38.3\n")
    np.savetxt(tmp_path / "cov", 0.01 * (np.eye(3) + 1))
    (data,) = load_data({"path": tmp_path / "sn", "cov": tmp_path / "cov", "z_min": 0.05})
    for copy in (data, data.with_values([38, 42]), data.subset([0, 1])):
        probe_of(copy).reduce(data.z)
    assert calls == [2]
    np.testing.assert_allclose(data.with_error_floor(0.1).factor[0, 0] ** 2, 0.03)


def test_a_pickle_without_the_derived_fields_opens():
    data = Dataset.from_arrays([0.1, 0.5], [70, 90], [3, 4], name="mine")
    for name in ("covariance", "label", "axis_labels"):
        del vars(data)[name]
    opened = pickle.loads(pickle.dumps(data))
    assert (opened.label, opened.factor.tolist()) == ("mine", [[3, 0], [0, 4]])


@pytest.mark.parametrize(
    ("values", "errors", "keys", "message"),
    [
        ([0.44, 0.41], 0.2, {}, "no H.*kind="),
        ([0.44, 0.41], 20, {}, "in km/s/Mpc"),
        ([0.44, 0.41], 0.05, {"kind": "hubble"}, "in km/s/Mpc"),
        ([38.3, 44.1], 0.1, {}, "no H.*kind="),
        ([460, 6600], 50, {"kind": "sn"}, "distance modulus"),
        ([420, 3300], 50, {"kind": "bao", "quantities": "DM_over_rs"}, "sound horizon"),
        ([73, 123], 5, {"kind": "expansion"}, "H/H0"),
        ([0.46, 6.6], 0.1, {"kind": "distance", "quantities": "D_L"}, "in Mpc"),
    ],
)
def test_arrays_are_as_plausible_as_files(values, errors, keys, message):
    with pytest.raises(InputError, match=message):
        Dataset.from_arrays([0.1, 1], values, errors, **keys)
    data = Dataset.from_arrays([0.1, 1], values, errors, **keys, check_values=False)
    assert data.values.tolist() == values


def test_noise_alone_makes_no_array_implausible():
    (cc,) = load_data("cc32")
    mocks = cc.values + cc.errors * np.random.default_rng(0).normal(size=(100, 32))
    assert mocks.min() < 0
    for mock in mocks:
        assert sorted(Dataset.from_arrays(cc.z, mock, cc.errors).values) == sorted(mock)
