"""A scatter and a Measurement in Cobaya's inputs."""

import numpy as np
import pytest
from astropy.cosmology import LambdaCDM
from cobaya import get_model, run
from cobaya.likelihood import Likelihood
from cobaya.log import LoggedError
from scipy import stats

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles

# The shifted log-normal of B1608+656's time-delay distance (Suyu et al. 2010, arXiv:0910.2773).
LENS, SOURCE, SHIFT, MU, SIGMA = 0.6304, 1.394, 4000.0, 7.053, 0.2282
SCATTERED = {"name": "cc32", "scatter": [0, 30]}


def log_normal(distance):
    return stats.lognorm.logpdf(distance, SIGMA, SHIFT, np.exp(MU))


def lens():
    return gengp.Measurement(
        *("lens", LENS, 5156, 270),
        predict=lambda cosmo: cosmo("D_dt", LENS, SOURCE),
        other_z=[SOURCE],
        log_likelihood=lambda predicted: log_normal(predicted[:, 0]),
    )


class Lens(Likelihood):
    """The same lens, as a user would write it for Cobaya."""

    def get_requirements(self):
        return {
            "angular_diameter_distance": {"z": [LENS, SOURCE]},
            "angular_diameter_distance_2": {"z_pairs": [(LENS, SOURCE)]},
        }

    def logp(self, **_):
        near, far = self.provider.get_angular_diameter_distance([LENS, SOURCE])
        between = self.provider.get_angular_diameter_distance_2([(LENS, SOURCE)]).item()
        return float(log_normal((1 + LENS) * near * far / between))


def test_a_table_gives_a_measurement_the_likelihood_that_cobaya_would():
    likelihood = {"cobaya_gengp.Table": {"data": lens()}, "lens": Lens}
    params = {"omk": {"prior": {"min": -0.3, "max": 0.3}}}
    info = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": likelihood, "params": params}
    model, constant = get_model(info), lens().as_dataset().log_normalisation
    for H0, omk in ((70, 0.0), (65, 0.2), (78, -0.2)):
        ours, theirs = model.loglikes({"H0": H0, "omegam": 0.3, "omk": omk})[0]
        assert ours + constant == pytest.approx(theirs, abs=1e-6)


def test_a_table_samples_many_rows_with_their_own_parameters():
    z = np.linspace(2, 0.1, 300)
    universe = LambdaCDM(70, 0.3, 0.7)
    mine = gengp.Measurement(
        *("mine", z, universe.distmod(z).value, 0.1),
        predict=lambda cosmo, M: M + cosmo("mu", z),
        priors={"M": [-1, 1]},
        scatter=[0, 1],
    )
    table = {"cobaya_gengp.Table": {"data": mine}}
    model = get_model({"theory": {"cobaya_gengp.LCDM": None}, "likelihood": table})
    found = model.loglike({"H0": 70, "omegam": 0.3, "mine_M": 0.05, "mine_scatter": 0.2})[0]
    expected = stats.norm.logpdf(0.05, 0, np.hypot(0.1, 0.2)) - stats.norm.logpdf(0, 0, 0.1)
    assert found == pytest.approx(300 * expected, abs=1e-3)


@pytest.mark.parametrize("curve", ["H", "w"])
def test_the_gp_s_likelihood_follows_a_free_scatter(curve):
    def model_of(data):
        return get_model({"likelihood": {"cobaya_gengp.GP": {"data": data, "curve": curve}}})

    known, free = model_of({"name": "cc32", "scatter": 7}), model_of(SCATTERED)
    names = known.parameterization.sampled_params()
    point = dict(
        zip(names, known.prior.reference(random_state=np.random.default_rng(0)), strict=True)
    )
    assert free.loglike(point | {"cc32_scatter": 7})[0] == pytest.approx(known.loglike(point)[0])


def test_the_gp_refuses_noise_that_is_not_normal():
    with pytest.raises((LoggedError, gengp.InputError), match="lens has a likelihood.*Table"):
        get_model({"likelihood": {"cobaya_gengp.GP": {"data": ["cc32", lens()]}}})


def chain(tmp_path, samples, **blocks):
    sampler = {"mcmc": {"max_samples": samples, "seed": 0, "Rminus1_stop": 1e-4}}
    return run({**blocks, "sampler": sampler, "output": str(tmp_path / "run")})[1]


@pytest.mark.parametrize(
    "curve", [{"cobaya_gengp.LCDM": None}, {"cobaya_gengp.GPBackground": None}]
)
def test_a_run_is_stored_and_read_back(curve, tmp_path):
    likelihood = {"cobaya_gengp.Table": {"data": [SCATTERED, lens()]}}
    likelihood |= {"cobaya_gengp.GPPrior": None} if "cobaya_gengp.GPBackground" in curve else {}
    chain(tmp_path, 200, theory=curve, likelihood=likelihood)
    result = gengp.load_chain(tmp_path / "run")
    assert result.other_likelihoods == ("lens",) and result.datasets[0].scatter
    assert "cc32_scatter" in result.samples.fitted and 0 < result.chi2 < 32


def test_a_chain_of_the_gp_with_a_scatter_is_read_back(tmp_path):
    chain(tmp_path, 60, likelihood={"cobaya_gengp.GP": {"data": SCATTERED, "kernel": "se"}})
    found, direct = gengp.load_chain(tmp_path / "run"), gengp.fit(SCATTERED, "se")
    assert found.H0 == pytest.approx(direct.H0, abs=0.3)


@pytest.mark.slow
def test_a_lens_has_the_posterior_of_its_cobaya_likelihood(tmp_path):
    options = {"curve": "w", "kernel": "se", "priors": {"l_f": 0.5, "sigma_f": 0.3}}
    likelihood = {"cobaya_gengp.GPPrior": None, "cobaya_gengp.CC": None, "lens": Lens}
    theory = {"cobaya_gengp.GPBackground": {**options, "modes": 4}}
    sampled = chain(tmp_path, 14_000, theory=theory, likelihood=likelihood).samples(
        skip_samples=0.1
    )
    result = gengp.fit(["cc32", lens()], **options)
    # The chain has some 600 independent samples, so its quantiles are good to 0.06 sigma.
    for name in ("H0", "omegam"):
        expected = weighted_quantiles(
            np.array(sampled[name]), np.array(sampled["weight"]), ONE_SIGMA
        )
        assert result.samples.interval(name) == pytest.approx(expected, abs=0.1 * np.ptp(expected))
