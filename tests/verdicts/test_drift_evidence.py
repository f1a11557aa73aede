"""Bayes factors of drifts, with DESI DR2 and the whole CMB.

The expected values are from an independent implementation in plain NumPy, by importance sampling.
"""

import pytest

import cobaya_gengp as gengp
from cobaya_gengp.verdicts.significance import against_lcdm

# ln B for the drift under LCDM, for the drift under the GP on w, and for w with the drift in both.
EXPECTED = {
    ("des_dovekie", "step"): (1.73, None, -0.80),
    ("union3", "power"): (0.45, -1.05, 1.77),
    ("union3", "gp"): (0.68, -0.83, 1.76),
}


def with_drift(sample, drift, request):
    if sample == "des_dovekie":
        request.getfixturevalue("packages_path")
    return ["desi_dr2", "planck_act_lensing", {"name": sample, "drift": drift}]


@pytest.mark.parametrize(("sample", "drift"), EXPECTED)
def test_a_drift_under_lcdm(sample, drift, request):
    test = gengp.fit(with_drift(sample, drift, request), theory="lcdm").against_no_drift()
    assert test.log_bayes_factor == pytest.approx(EXPECTED[sample, drift][0], abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize(("sample", "drift"), EXPECTED)
def test_a_drift_beside_the_gp_on_w(sample, drift, request):
    _, for_drift, for_w = EXPECTED[sample, drift]
    result = gengp.fit(with_drift(sample, drift, request), curve="w")
    of_drift, of_w = result.against_no_drift(), against_lcdm(result, with_cpl=drift == "step")
    assert of_w.log_bayes_factor == pytest.approx(for_w, abs=0.15)
    assert for_drift is None or of_drift.log_bayes_factor == pytest.approx(for_drift, abs=0.15)
    assert not of_w.cpl or of_w.cpl.chi2 - of_w.lcdm.chi2 == pytest.approx(-6.76, abs=0.3)
