"""tau: in the samples of every whole CMB, and with a prior that replaces low-l EE."""

import cobaya
import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.datasets.early import low_EE_of, without_low_EE
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import with_data
from cobaya_gengp.studies.jackknife import jackknife
from cobaya_gengp.studies.parts import parts_of

CMB, FLAT = "planck_act_lensing", {"tau": [0.01, 0.2]}


def normal(loc, scale):
    return {"dist": "norm", "loc": loc, "scale": scale}


def assert_tau(result, mean, error):
    assert result.samples.interval("tau") == pytest.approx(
        [mean - error, mean, mean + error], abs=0.15 * error
    )


def test_with_no_prior_it_is_planck_s_and_no_parameter():
    """Planck 2018, arXiv:1807.06209, table 2."""
    result = gengp.fit("planck2018", theory="lcdm")
    assert_tau(result, 0.0544, 0.0073)
    assert "tau" not in result.priors and not result.notes


def test_a_flat_prior_replaces_low_l_ee_and_the_result_says_so(tmp_path):
    """arXiv:2504.16932 has 0.090 +- 0.012."""
    result = gengp.fit(["desi_dr2", CMB], theory="lcdm", priors=FLAT)
    assert_tau(result, 0.090, 0.012)
    assert any(f"replaces the low-l EE of {CMB}" in note for note in result.notes)
    result.save(tmp_path)
    assert gengp.load_fit(tmp_path).chi2 == pytest.approx(result.chi2)


@pytest.mark.parametrize("name", ["planck2018", CMB, "p_act", "cmb_spa"])
@pytest.mark.parametrize("others", [{}, {"mnu": 0.3, "omk": -0.02}], ids=["standard", "closed"])
def test_a_set_s_own_low_l_ee_as_the_prior_gives_the_set_back(name, others):
    own = {"tau": normal(*low_EE_of(*gengp.load_data(name)))}
    fits = [gengp.fit(name, theory="lcdm", priors=others | p, optimize=True) for p in ({}, own)]
    for key, error in {"H0": 0.4, "tau": 0.006, "sigma8": 0.005}.items():
        first, second = (fit.samples.columns[key][0] for fit in fits)
        assert first == pytest.approx(second, abs=0.05 * error), key


def test_other_data_for_the_same_model_keep_the_prior():
    data = gengp.load_data(["desi_dr2", CMB])
    spec = Specification(data, curve="lcdm", priors=FLAT)
    assert "tau" in with_data(spec, data).priors
    assert "tau" not in with_data(spec, data[:1]).priors


def test_a_mock_has_tau_only_if_its_truth_does():
    made = gengp.mock([CMB, "desi_dr2"], "lcdm", {"tau": 0.08}, noise=False)
    best = gengp.fit(made, theory="lcdm", optimize=True)
    assert best.samples.columns["tau"] == pytest.approx(0.08, abs=1e-4)
    with pytest.raises(InputError, match="make the mock with a true tau"):
        gengp.fit(gengp.mock(CMB, "lcdm"), theory="lcdm", priors=FLAT)
    (data,) = gengp.load_data(CMB)
    assert low_EE_of(data.with_values(data.values + 0.1 * data.errors)) is None


def test_the_jackknife_leaves_low_l_ee_out_and_a_prior_on_h0_hides_nothing():
    data = gengp.load_data([{"name": "desi_dr2", "z_min": 2}, CMB])
    priors = {"H0": normal(68.0, 0.3)}
    result = gengp.fit(data, theory="lcdm", priors=priors)
    study = jackknife(Specification(data, curve="lcdm", priors=priors), result, {}, None)
    rows = {row.label: row.intervals for row in (study.whole, *study.omissions)}
    assert all("H0" in intervals for intervals in rows.values())
    direct = gengp.fit(data, theory="lcdm", priors=priors | FLAT).samples.interval("tau")
    assert rows["low-l EE"]["tau"] == pytest.approx(direct, abs=0.05 * np.ptp(direct))
    assert np.ptp(rows["All data"]["tau"]) < 0.7 * np.ptp(direct)
    assert "low-l EE" not in [part.label for part in parts_of([data[0], without_low_EE(data[1])])]


def test_under_cobaya_a_prior_in_params_does_the_same(tmp_path):
    info = {
        "theory": {"cobaya_gengp.LCDM": {"radiation": True}},
        "likelihood": {"cobaya_gengp.CMB": {"data": CMB}},
        "params": {"tau": {"prior": normal(0.09, 0.006)}},
    }
    best = gengp.fit(CMB, theory="lcdm", priors={"tau": normal(0.09, 0.006)}, optimize=True)
    model = cobaya.get_model(info)
    point = {
        name: best.samples.columns[name][0] for name in model.parameterization.sampled_params()
    }
    assert -2 * model.loglike(point)[0] == pytest.approx(best.chi2, abs=1e-6)

    sampler = {"mcmc": {"max_samples": 60, "seed": 1}}
    cobaya.run(info | {"sampler": sampler, "output": str(tmp_path / "run")})
    chain = gengp.load_chain(tmp_path / "run")
    assert "tau" in chain.samples.fitted and chain.data_key == best.data_key


def test_a_gp_component_takes_the_prior_from_params():
    likelihood = {"cobaya_gengp.GP": {"curve": "w", "data": ["desi_dr2", CMB]}}
    params = {"tau": {"prior": {"min": 0.01, "max": 0.2}}}
    (component,) = cobaya.get_model(
        {"likelihood": likelihood, "params": params}
    ).likelihood.values()
    assert "tau" in component.model.datasets[1].quantities
