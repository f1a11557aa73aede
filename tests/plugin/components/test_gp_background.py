import numpy as np
import pytest
from cobaya import get_model
from cobaya.log import LoggedError
from scipy.integrate import simpson
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from cobaya_gengp import load_data
from cobaya_gengp.numerics.mixture import effective_size
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.guided.hubble import GuidedHubble, PointReader
from cobaya_gengp.solvers.models import build_model

BACKGROUND, PRIOR, CC, DESI = (
    f"cobaya_gengp.{n}" for n in ("GPBackground", "GPPrior", "CC", "DESI")
)
SMOOTH = {"sigma_f": 400.0, "l_f": 6.0, "nu": 3.5}
ROUGH = {"sigma_f": 130.0, "l_f": 20.0, "nu": 0.5}


def model_of(likelihoods, params=None, **options):
    info = {
        "theory": {BACKGROUND: {"mean": "zero", **options}},
        "likelihood": {PRIOR: None, **likelihoods},
    }
    return get_model({**info, "params": params or {}})


def draws(model, n, seed=0):
    return model.prior.sample(n, random_state=np.random.default_rng(seed))


def log_evidence_and_H0(model, n):
    """The auxiliary parameters' prior is the proposal, so plain averages integrate them."""
    column = list(model.parameterization.derived_params()).index("H0")
    results = map(model.loglike, draws(model, n))
    logs, H0 = np.transpose([(log_like, derived[column]) for log_like, derived in results])
    weights = np.exp(logs - logs.max())
    mean = np.average(H0, weights=weights)
    deviation = np.average((H0 - mean) ** 2, weights=weights) ** 0.5
    return logsumexp(logs) - np.log(n), mean, deviation, effective_size(weights)


@pytest.mark.parametrize("values", [SMOOTH, ROUGH])
def test_with_chronometers_every_curve_has_the_gp_likelihood(values):
    (data,) = load_data("cc32")
    expected = (
        build_model(Specification([data], mean="zero")).evaluate(values)[0] - data.log_normalisation
    )
    model = model_of({CC: None}, priors=values)
    assert [model.loglike(point)[0] for point in draws(model, 5)] == pytest.approx(
        [expected] * 5, abs=1e-3
    )


@pytest.mark.parametrize("values", [SMOOTH, ROUGH])
def test_the_guide_does_not_change_the_posterior(values):
    """A weaker guide, at other redshifts, so that H is read between the sites."""
    (data,) = load_data("cc32")
    guide = type(data).from_arrays(data.z + 0.013, data.values + 2, cov=1.6 * data.cov)
    log_like, H0, error = build_model(Specification([data], mean="zero")).evaluate(values)
    found = log_evidence_and_H0(model_of({CC: None}, priors=values, guide=[guide]), 4000)
    assert found[0] + data.log_normalisation == pytest.approx(log_like, abs=0.08)
    assert found[3] > 300  # or the next line would test little
    assert found[1:3] == pytest.approx((H0, error), abs=3 * error / np.sqrt(found[3]))


@pytest.mark.parametrize(("values", "tolerance"), [(SMOOTH, 1e-5), (ROUGH, 0.02)])
def test_between_its_sites_the_curve_keeps_the_kernel_s_variance(values, tolerance):
    (data,) = load_data("cc32")
    model = GuidedHubble(Specification([], z_max=2.5, mean="zero"), 8)
    guide = model.guide({**values, "omk": 0.0})
    read = PointReader(model, data.z, data.z).prepare(guide)
    served = read.from_sites @ guide.fit.prior.covariance @ read.from_sites.T
    served += read.from_ripples @ read.from_ripples.T
    assert served.diagonal() == pytest.approx(values["sigma_f"] ** 2, rel=1e-8)
    found = multivariate_normal(cov=served + data.cov).logpdf(data.values)
    assert found == pytest.approx(
        build_model(Specification([data], mean="zero")).evaluate(values)[0], abs=tolerance
    )


def test_stock_likelihoods_give_the_joint_gp(packages_path):
    datasets = load_data(["cc32", "desi_dr2", "union3"])
    log_like, H0, error = build_model(Specification(datasets, mean="zero")).evaluate(
        {**SMOOTH, "rdrag": 145, "omk": 0.1}
    )
    likelihoods = {CC: None, "bao.desi_dr2": None, "sn.union3": None}
    model = model_of(likelihoods, {"rdrag": 145, "omk": 0.1}, priors=SMOOTH)
    assert model.info()["theory"][BACKGROUND]["guide"] == ["cc32", "desi_dr2", "union3"]
    found = log_evidence_and_H0(model, 1000)
    assert found[0] + sum(probe_of(data).log_normalisation for data in datasets) == pytest.approx(
        log_like, abs=0.02
    )
    assert found[1:3] == pytest.approx((H0, error), abs=0.1 * error)


def test_without_a_process_it_is_the_parametric_theory():
    mean = {"sigma_f": 1e-6, "H0_hyper": 69, "omegam_hyper": 0.31, "w_hyper": -0.9}
    likelihoods = {CC: None, DESI: None}
    model = model_of(likelihoods, {"rdrag": 147}, mean="wcdm", priors=mean)
    fixed = {"H0": 69, "omegam": 0.31, "w": -0.9, "rdrag": 147}
    theory = get_model(
        {"theory": {"cobaya_gengp.WCDM": None}, "likelihood": likelihoods, "params": fixed}
    )
    for point in draws(model, 5):
        assert model.loglike(point)[0] == pytest.approx(theory.loglike({})[0], abs=2e-3)


def test_distances_are_the_integral_of_the_served_curve():
    z = np.linspace(0, 2.4, 241)
    model = model_of({CC: None}, priors=SMOOTH)
    model.add_requirements({"Hubble": {"z": z}, "comoving_radial_distance": {"z": z}})
    for point in draws(model, 3):
        model.loglike(point)
        inverse = 1 / model.provider.get_Hubble(z, "1/Mpc")
        for end in (2, 40, 240):
            found = model.provider.get_comoving_radial_distance(z[end])
            assert found == pytest.approx(simpson(inverse[: end + 1], x=z[: end + 1]), rel=2e-4)


def test_the_curve_depends_on_neither_other_requests_nor_digits_that_chains_drop():
    found = []
    for z, digits in (([0.333], 17), ([0.1, 0.333, 0.334, 2.5], 8)):
        model = model_of({CC: None}, priors=ROUGH)
        model.add_requirements({"Hubble": {"z": z}})
        model.loglike([float(f"{x:.{digits}g}") for x in draws(model, 1)[0]])
        found.append(model.provider.get_Hubble(0.333))
    assert found[0].shape == (1,) and found[0] == pytest.approx(found[1], abs=1e-4)


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.filterwarnings("error")
def test_every_point_of_the_prior_gives_a_number_or_a_rejection(count, packages_path):
    likelihoods = {CC: None, "bao.desi_dr2": None, "sn.union3": None}
    model = model_of(likelihoods, {"rdrag": {"prior": {"min": 100, "max": 200}}})
    logs = np.array([model.loglike(point)[0] for point in draws(model, count)])
    assert (logs < np.inf).all() and np.isfinite(logs).mean() > 0.1


def user_likelihood(**requires):
    return {"mine": {"external": lambda _self=None: 0.0, "requires": requires}}


@pytest.mark.parametrize(
    ("likelihoods", "options", "message"),
    [
        (user_likelihood(fsigma8={"z": [0.5]}), {}, "fsigma8.*GPBackground on w or f_de"),
        (user_likelihood(Hubble={"z": [3.0]}), {}, "z = 3, past this theory's `z_max` of 2.5"),
        ({DESI: None}, {}, "needs `rdrag`"),
        ({"sn.union3": None}, {}, "supernovae alone leave the scale of H free"),
        ({CC: None}, {"data": "cc32"}, "the option here is `guide`"),
        ({CC: None}, {"kernel": "se + white"}, "white kernel"),
        ({CC: None, "again": {"class": PRIOR}}, {}, "only once"),
    ],
)
def test_what_it_cannot_serve_stops_at_start_up(likelihoods, options, message):
    with pytest.raises(LoggedError, match=message):
        model_of(likelihoods, **options)


def test_the_companion_and_the_theory_need_each_other():
    with pytest.raises(LoggedError, match="add `cobaya_gengp.GPPrior:`"):
        get_model({"theory": {BACKGROUND: None}, "likelihood": {CC: None}})
    with pytest.raises(LoggedError, match="only goes with"):
        get_model({"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {CC: None, PRIOR: None}})
