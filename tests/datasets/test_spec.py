import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import chi2

from cobaya_gengp.datasets import BUILTIN, load_data
from cobaya_gengp.errors import InputError


def test_cuts_apply_to_the_covariance():
    whole = BUILTIN["cc32"]()
    (part,) = load_data({"name": "cc32", "z_min": 0.1791, "z_max": 0.2})
    np.testing.assert_array_equal(part.cov, whole.cov[4:7, 4:7])
    (radial,) = load_data({"name": "desi_dr2", "quantities": ["DH_over_rs"]})
    assert radial.quantities == ("DH_over_rs",) * 6


def test_paths_start_from_the_working_directory(tmp_path, monkeypatch):
    path = tmp_path / "mine.csv"
    path.write_text("z,H,err\n0.3,80,5\n")
    (data,) = load_data(path)
    assert (data.name, data.files, data.family) == ("mine.csv", (path.resolve(),), None)
    monkeypatch.chdir(tmp_path)
    assert load_data("mine.csv")[0].files == data.files
    assert load_data(data) == (data,)
    with pytest.raises(InputError, match="unknown data key 'covariance'; choose from path, cov"):
        load_data({"path": path, "covariance": "c.txt"})
    with pytest.raises(InputError, match="'c.txt' is no matrix file"):
        load_data({"path": path, "cov": "c.txt"})
    with pytest.raises(InputError, match="true or false"):
        load_data({"path": path, "add_errors": "no"})


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("cc33", r"'cc33' is no built-in data set \(cc32, cc32_diag.* or file"),
        ({"name": "desi"}, "unknown built-in data set 'desi'; choose from cc32"),
        ({"name": "desi_dr2", "rdrag": 147}, "unknown data key 'rdrag'"),
        ({"path": "cc32", "cov": "c.txt"}, "unknown data key 'cov'"),
        ({"name": "desi_dr2_hubble", "rdrag": -1}, "positive"),
        ({"name": "cc32", "z_min": "low"}, "must be a number"),
        ({"name": "cc32", "z_min": 3}, "no rows are left by z_min: 3"),
        ({"name": "desi_dr2", "quantities": "DH"}, "choose from DH_over_rs"),
        ({"file": "a.csv"}, "needs `path`"),
        ([], "no data"),
        (None, "built-in name"),
    ],
)
def test_bad_entries(spec, message):
    with pytest.raises(InputError, match=message):
        load_data(spec)


def hubble(z):
    return 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)


def truth(quantity, z):
    if quantity == "y":
        return 1 + z / 2 + 1.5 * np.sin(2 * np.pi * z / 2.5)
    radial, transverse = 299792.458 / hubble(z), quad(lambda x: 299792.458 / hubble(x), 0, z)[0]
    return {
        "H": hubble(z),
        "DH_over_rs": radial / 147,
        "DM_over_rs": transverse / 147,
        "DV_over_rs": np.cbrt(z * transverse**2 * radial) / 147,
        "mu": 5 * np.log10((1 + z) * transverse) + 25,
    }[quantity]


def test_example_tables_follow_their_stated_truth_and_join_real_data(repo, monkeypatch):
    examples = [
        {"path": "hubble_example.csv", "cov": "hubble_example_cov.txt"},
        {"path": "bao_example.txt", "cov": "bao_example_cov.txt"},
        "supernova_example.csv",
        "xy_example.csv",
    ]
    monkeypatch.chdir(repo / "data")
    mocks = load_data([*examples, "cc32", "desi_dr2", "union3"])[:4]
    assert [data.kind for data in mocks] == ["hubble", "bao", "sn", "xy"]
    for data in mocks:
        residual = data.values - list(map(truth, data.quantities, data.z))
        assert 0.001 < chi2(len(data)).cdf(residual @ np.linalg.solve(data.cov, residual)) < 0.999
