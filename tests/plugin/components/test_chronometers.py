import numpy as np
import pytest
from cobaya import LoggedError, get_model


def chi2(data, theory="cobaya_gengp.LCDM", params=None):
    info = {
        "theory": {theory: None},
        "likelihood": {"cobaya_gengp.CC": {"data": data}},
        "params": params or {"H0": 70, "omegam": 0.3},
    }
    return -2 * get_model(info).loglike({})[0]


def test_cc32_matches_an_independent_computation():
    assert chi2("cc32") == pytest.approx(14.530925, abs=1e-6)


def test_camb_can_be_the_theory():
    params = {"H0": 70, "ombh2": 0.022, "omch2": 0.125 - 0.00064}  # the rest is in neutrinos
    assert chi2("cc32", "camb", params) == pytest.approx(14.530925, abs=0.01)


def test_tables_add_up(tmp_path):
    table = tmp_path / "mine.txt"
    table.write_text(f"z H sigma\n3 {70 * np.sqrt(19.9) + 20} 10\n0 71 1\n")
    assert chi2(["cc32", str(table)]) == pytest.approx(14.530925 + 4 + 1, abs=1e-6)


def test_other_kinds_of_data_are_refused():
    with pytest.raises(LoggedError, match="desi_dr2 holds 'bao' data, but CC takes a table of H"):
        chi2("desi_dr2")
