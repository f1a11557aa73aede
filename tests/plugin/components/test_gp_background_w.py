import pickle

import numpy as np
import pytest
from cobaya import get_model
from cobaya.log import LoggedError
from scipy.special import logsumexp

import cobaya_gengp as gengp
from cobaya_gengp.physics.probes import probe_of

BACKGROUND, PRIOR, DESI, CMB = (
    f"cobaya_gengp.{name}" for name in ("GPBackground", "GPPrior", "DESI", "CMB")
)
KERNEL = {"sigma_f": 0.35, "l_f": 0.4, "nu": 2.0}
FIXED = {**KERNEL, "H0": 66.3, "omegam": 0.3225, "ombh2": 0.0223}
TRIO = {CMB: None, "bao.desi_dr2": None, "sn.union3": None}


def model_of(likelihoods, params=None, theory=None, **options):
    theories = {BACKGROUND: {"curve": "w", **options}, **(theory or {})}
    likelihoods = {PRIOR: None, **likelihoods}
    return get_model({"theory": theories, "likelihood": likelihoods, "params": params})


def draws(model, n):
    return model.prior.sample(n, random_state=np.random.default_rng(0))


def asking_for(**requires):
    return {"mine": {"external": lambda _self=None: 0.0, "requires": requires}}


@pytest.mark.parametrize("guide", [None, ["desi_dr1", "planck_early_desi"]])
def test_whatever_the_guide_stock_likelihoods_give_the_direct_fit(guide, packages_path):
    """The auxiliary parameters' prior is the proposal, so a plain average integrates them."""
    direct = gengp.fit(["desi_dr2", "planck_early", "union3"], curve="w", priors=FIXED)
    model = model_of(TRIO, priors=FIXED, guide=guide)
    logs = np.array([model.loglike(point)[0] for point in draws(model, 1500)])
    weights = np.exp(logs - logs.max())
    error = np.hypot(weights.std() / weights.mean() / np.sqrt(len(logs)), direct.log_evidence_error)
    constants = sum(probe_of(data).log_normalisation for data in direct.datasets)
    found = logsumexp(logs, b=1 / len(logs)) + constants
    assert error < 0.08 and found == pytest.approx(direct.log_evidence, abs=3 * error)


@pytest.mark.parametrize(
    ("curve", "cmb", "more"),
    [
        ("f_de", "planck_early", {"sigma_f": 1.0}),
        ("w", "planck_act_lensing", {"ln_amplitude": 0.03, "mnu": 0.1}),
    ],
)
def test_the_density_and_the_whole_cmb_give_the_direct_fit(curve, cmb, more):
    """As above, by the evidence."""
    direct = gengp.fit(["desi_dr2", cmb], curve=curve, priors=FIXED | more)
    model = model_of({DESI: None, CMB: {"data": cmb}}, curve=curve, priors=FIXED | more)
    logs = np.array([model.loglike(point)[0] for point in draws(model, 400)])
    constants = sum(probe_of(data).log_normalisation for data in direct.datasets)
    assert logsumexp(logs, b=1 / len(logs)) + constants == pytest.approx(
        direct.log_evidence, abs=0.15
    )


def test_without_a_process_it_is_lcdm_with_radiation():
    params, z = {"H0": 68.0, "omegam": 0.305, "omk": 0.01, "ombh2": 0.0223}, [0.3, 2, 40, 1090]
    needs = {"Hubble": {"z": z}, "angular_diameter_distance": {"z": z}}
    likelihoods = {CMB: None, DESI: None, **asking_for(**needs)}
    theory = {"cobaya_gengp.LCDM": {"radiation": True}}
    lcdm = get_model({"theory": theory, "likelihood": likelihoods, "params": params})
    ours, found = model_of(likelihoods, params, priors={"sigma_f": 1e-8}), []
    for model, point in ((ours, draws(ours, 1)[0]), (lcdm, {})):
        model.loglike(point)
        served = model.provider
        early = served.get_param(["rdrag", "thetastar", "omch2"])
        found.append([*served.get_Hubble(z), *served.get_angular_diameter_distance(z), *early])
    assert found[0] == pytest.approx(found[1], rel=2e-6)


@pytest.mark.parametrize(
    ("likelihoods", "options", "params", "sampled"),
    [
        ({DESI: None}, {}, {}, "rdrag"),
        ({DESI: None}, {"guide": ["desi_dr2", "planck_early"]}, {}, "rdrag"),
        ({DESI: None, CMB: None}, {"guide": ["desi_dr2"]}, {}, "ombh2"),
        ({DESI: None, CMB: {"data": "bbn"}}, {}, {}, "ombh2"),
        ({DESI: None}, {}, {"ombh2": {"prior": {"min": 0.02, "max": 0.025}}}, "ombh2"),
        ({DESI: None}, {"guide": ["desi_dr2", "planck2018", "gold2018"]}, {}, "rdrag"),
        ({DESI: None, CMB: None}, {"guide": ["desi_dr2", "planck2018"]}, {}, "ombh2"),
        (asking_for(thetastar=None, rdrag=None), {"early_universe": True}, {}, "ombh2"),
    ],
)
def test_the_run_and_not_the_guide_decides_on_the_early_universe(
    likelihoods, options, params, sampled
):
    model = model_of(likelihoods, params, **options)
    telling = {"rdrag", "ombh2", "sigma8", "ln_amplitude"}
    assert telling & {*model.parameterization.sampled_params()} == {sampled}
    assert np.isfinite(model.get_valid_point(5, random_state=np.random.default_rng(0))[1].logpost)


@pytest.mark.parametrize("count", [200, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.filterwarnings("error")
def test_every_point_of_the_prior_gives_a_number_or_a_rejection(count, packages_path):
    model = model_of(TRIO, {"omk": {"prior": {"min": -0.3, "max": 0.3}}})
    logs = np.array([model.loglike(point)[0] for point in draws(model, count)])
    assert (logs < np.inf).all() and np.isfinite(logs).mean() > 0.1


def test_outside_the_box_of_the_early_universe_a_point_is_rejected():
    model = model_of({DESI: None}, priors=FIXED | {"ombh2": 0.06})
    assert model.loglike(draws(model, 1)[0])[0] == -np.inf


def test_a_pickled_model_gives_the_same():
    model = model_of({DESI: None, CMB: None}, priors=FIXED)
    (point,) = draws(model, 1)
    assert pickle.loads(pickle.dumps(model)).loglike(point)[0] == model.loglike(point)[0]


@pytest.mark.parametrize(
    ("likelihoods", "options", "message"),
    [
        (asking_for(thetastar=None), {}, "`early_universe: true`"),
        (asking_for(fsigma8={"z": [0.5]}), {}, "if `params:` has `sigma8"),
        (asking_for(Cl={"tt": 30}), {}, "cobaya_gengp.CAMB"),
        ({DESI: None}, {"curve": "H", "priors": {"H0": [60, 80]}}, "would reach only the guide"),
        ({DESI: None}, {"guide": {"name": "desi_dr2", "drift": "step"}}, "goes in the likelihood"),
        ({CMB: {"data": "planck2018"}}, {"early_universe": False}, "`early_universe: true`"),
        ({DESI: None}, {"theory": {"cobaya_gengp.LCDM": None}}, "two different universes"),
        ({DESI: None}, {"z_max": 3}, "remove `z_max`"),
        ({DESI: None}, {"mean": "cubic"}, "remove mean"),
        ({DESI: None}, {"curve": "lcdm"}, "curve"),
        ({DESI: None}, {"early_universe": "yes"}, "true or false"),
        ({DESI: None}, {"curve": "H", "early_universe": True}, "needs `curve: w`"),
        ({CMB: None}, {"curve": "H"}, "`curve: w` and"),
    ],
)
def test_what_it_cannot_serve_stops_at_start_up(likelihoods, options, message):
    with pytest.raises(LoggedError, match=message):
        model_of(likelihoods, **options)
