"""ACT and SPT, against published values and against a compression written apart from ours."""

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.datasets import bibtex
from cobaya_gengp.errors import InputError


@pytest.mark.parametrize(
    ("data", "published", "allowed"),
    [
        # arXiv:2506.20707
        (["cmb_spa"], {"H0": (67.19, 0.38), "ombh2": (0.022398, 9.5e-5)}, 0.3),
        (["cmb_spa"], {"tau": (0.0549, 0.0055)}, 0.3),
        (["cmb_spa", "desi_dr2"], {"H0": (68.10, 0.24), "tau": (0.0613, 0.0051)}, 0.3),
        # arXiv:2503.14452
        (["p_act", "desi_dr2"], {"H0": (68.43, 0.27)}, 0.5),
    ],
)
def test_lcdm_is_as_published(data, published, allowed):
    samples = gengp.fit(data, theory="lcdm").samples
    for name, (mean, error) in published.items():
        low, median, high = samples.interval(name)
        assert median == pytest.approx(mean, abs=allowed * error), name
        assert (high - low) / 2 == pytest.approx(error, rel=0.1), name


@pytest.mark.parametrize(
    ("name", "tau", "expected"),
    [
        ("p_act", None, -16.6),
        ("cmb_spa", None, -21.0),
        ("planck_act_lensing", [0.01, 0.2], -11.5),
        ("planck_act_lensing", {"dist": "norm", "loc": 0.09, "scale": 0.006}, -10.7),
    ],
)
def test_the_gain_of_cpl_is_the_other_compression_s(name, tau, expected):
    data, priors = ["desi_dr2", "union3", name], {"tau": tau} if tau else {}
    cpl, lcdm = (gengp.fit(data, theory=t, priors=priors, optimize=True) for t in ("cpl", "lcdm"))
    gain = cpl.chi2 + cpl.prior_chi2 - lcdm.chi2 - lcdm.prior_chi2
    assert gain == pytest.approx(expected, abs=0.5)


@pytest.mark.parametrize("name", ["p_act", "cmb_spa"])
def test_each_is_cited_has_terms_for_mass_and_curvature_and_is_the_one_sky(name):
    (data,) = gengp.load_data(name)
    assert "2503.14452" in bibtex(data.citations)
    assert all(np.any(column) for column in data.extra.values()) and len(data.extra) == 6
    with pytest.raises(InputError, match="count the data twice"):
        gengp.fit([name, "planck2018"], theory="lcdm")
