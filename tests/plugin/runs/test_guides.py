import numpy as np
import pytest
from cobaya import get_model, run

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import effective_size
from cobaya_gengp.plugin.runs.guides import guide_data, guide_like

BACKGROUND, PRIOR = "cobaya_gengp.GPBackground", "cobaya_gengp.GPPrior"
SMOOTH = {"mean": "zero", "priors": {"sigma_f": 400.0, "l_f": 6.0, "nu": 3.5}}
SDSS = ["bao.sdss_dr7_mgs", "bao.sdss_dr16_lrg_bao_dmdh", "bao.sdss_dr16_baoplus_lyauto"]


@pytest.mark.parametrize(
    ("name", "quantity", "value", "error"),
    [  # The first of each kind in Alam et al. (2021), Table 3; then Beutler et al. (2011).
        ("sdss_dr7_mgs", "DV_over_rs", 4.47, 0.17),
        ("sdss_dr16_lrg_bao_dmdh", "DM_over_rs", 17.86, 0.33),
        ("sdss_dr16_baoplus_lyauto", "DH_over_rs", 8.93, 0.28),
        ("sdss_dr12_consensus_bao", "DH_over_rs", 25.0, 0.6),
        ("sixdf_2011_bao", "DV_over_rs", 153.9 / 149.8 / 0.336, 0.137),
    ],
)
def test_stock_bao_become_numbers(name, quantity, value, error, packages_path):
    (data,) = guide_data(guide_like({"likelihood": {f"bao.{name}": None}}), gengp.load_data)
    row = data.quantities.index(quantity)
    assert data.values[row] == pytest.approx(value, abs=error / 3)
    assert 0.9 < data.errors[row] / error < 1.35  # a table's tails widen it


@pytest.mark.parametrize("names", [SDSS, SDSS[:1], ["sn.pantheonplusshoes"]])
def test_curves_drawn_from_the_guide_suit_the_likelihoods(names, packages_path):
    info = {"theory": {BACKGROUND: SMOOTH}, "likelihood": dict.fromkeys([PRIOR, *names])}
    model = get_model({**info, "params": {"rdrag": 147} if "bao" in names[0] else {}})
    points = model.prior.sample(200, random_state=np.random.default_rng(0))
    logs = np.array([model.loglike(point)[0] for point in points])
    assert effective_size(np.exp(logs - logs.max())) > 40


def test_only_planck_s_high_multipoles_guide_and_only_a_theory_of_spectra():
    low = dict.fromkeys(["planck_2018_lowl.TT", "planck_2018_lensing.native"])
    whole = {"likelihood": {**low, "planck_2018_highl_plik.TTTEEE_lite_native": None}}
    assert guide_like(whole, with_spectra=True) == ["planck_early"]
    assert guide_like(whole) == guide_like({"likelihood": low}, with_spectra=True) == []


def test_a_run_guided_by_numbers_is_reported(tmp_path, packages_path):
    likelihoods = dict.fromkeys([PRIOR, *SDSS, "cobaya_gengp.CC"])
    info = {"theory": {BACKGROUND: SMOOTH}, "likelihood": likelihoods, "params": {"rdrag": 147}}
    mcmc = {"max_samples": 60, "seed": 1, "measure_speeds": False}
    _, done = run({**info, "sampler": {"mcmc": mcmc}, "output": str(tmp_path / "a")}, no_mpi=True)
    result = gengp.load_chain(tmp_path / "a", burn_in=0)
    assert result.ensemble.known[:, 0] == pytest.approx(done.samples()["H0"], abs=1e-3)
