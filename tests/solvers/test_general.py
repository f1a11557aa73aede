"""The general sampler, against the fast path's confirmed values and an independent chain."""

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from scipy.special import gammaln, ndtr
from scipy.stats import binom

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import weighted_quantiles

LEVELS = [0.025, 0.16, 0.5, 0.84, 0.975]
WHOLE = ["desi_dr2", "union3", "planck_act_lensing"]
# ln Z and those quantiles of H0, as a long run of a separate sequential Monte Carlo confirmed them.
HARD_FITS = [
    ("cc32", {"curve": "f_de"}, -135.28, [45.1, 53.2, 63.2, 72.6, 83.2]),
    (["desi_dr2", "bbn"], {"curve": "f_de"}, -6.41, [47.4, 55.2, 61.9, 66.8, 72.9]),
    (["union3", "planck_early"], {"curve": "w"}, 43.38, [62.4, 64.0, 65.6, 67.1, 68.7]),
    ("planck_early", {"curve": "w"}, 4.37, [45.5, 57.4, 67.8, 80.8, 93.3]),
    (WHOLE, {"curve": "w", "priors": {"mnu": [0, 1]}}, 40.30, None),
]
SIREN_Z = np.array([1.0, 1.2, 1.5, 1.7, 2.0, 2.6, 3.0, 3.5, 5.0, 7.5])
SIREN_ERRORS = np.array([190.0, 260, 400, 520, 710, 1210, 1630, 2230, 4670, 10840])
SIREN_VALUES = np.array([6990.0, 7610, 11080, 12440, 15220, 21130, 22140, 30060, 42620, 110740])


def sirens(values=SIREN_VALUES):
    return gengp.Dataset.from_arrays(
        SIREN_Z, values, SIREN_ERRORS, kind="distance", quantities="D_L"
    )


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["auto", "general"])
@pytest.mark.parametrize(("data", "model", "log_evidence", "H0"), HARD_FITS)
def test_hard_fits(data, model, log_evidence, H0, sampler):
    result = gengp.fit(data, **model, sampler=sampler)
    assert result.log_evidence == pytest.approx(
        log_evidence, abs=max(0.1, 3 * result.log_evidence_error)
    )
    if H0:
        found = weighted_quantiles(result.samples.columns["H0"], result.samples.weights, LEVELS)
        sigma = (H0[3] - H0[1]) / 2
        assert found[1:4] == pytest.approx(H0[1:4], abs=0.3 * sigma)
        # A tail's quantile is far noisier than the central ones, so its mass is compared.
        columns, weights = result.samples.columns, result.samples.weights
        outside = np.average((columns["H0"] < H0[0]) | (columns["H0"] > H0[4]), weights=weights)
        assert 2 * ndtr(-2.26) < outside < 2 * ndtr(-1.66)


@pytest.mark.slow
def test_it_agrees_with_the_fast_path():
    options = {"data": ["desi_dr2", "union3"], "kernel": "se", "curve": "w"}
    fast, general = gengp.fit(**options), gengp.fit(**options, sampler="general")
    assert (fast.diagnostics["sampler"], general.diagnostics["sampler"]) == ("fast", "general")
    assert general.log_evidence == pytest.approx(fast.log_evidence, abs=0.12)
    expected = fast.quantiles("w", [0.0, 0.5, 1.0])
    assert (
        np.abs(general.quantiles("w", [0.0, 0.5, 1.0]) - expected) < 0.1 * np.ptp(expected, axis=0)
    ).all()


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["auto", "general"])
def test_the_error_is_honest(sampler):
    """For 12 honest errors, the root-mean-square pull exceeds 1.7 once in a thousand."""
    fits = [gengp.fit("cc32", curve="f_de", seed=seed, sampler=sampler) for seed in range(12)]
    found, errors = np.array([(fit.log_evidence, fit.log_evidence_error) for fit in fits]).T
    assert np.std(found, ddof=1) < 1.7 * np.sqrt(np.mean(errors**2))


def test_measurements_of_h_need_no_sampler():
    with pytest.raises(gengp.InputError, match="exactly"):
        gengp.fit("cc32", sampler="general")


def siren_chain(rng, walkers=400, steps=6000):
    """H at z = 1, 2 and 4, by differential-evolution Metropolis with none of the package's code.

    The GP is a series of sines on a wide interval, weighted by the Matern spectral density (Solin &
    Sarkka 2020, arXiv:1401.5508). The cubic has the default widths. As the method page says,
    the prior has no curve that varies by over 20% within one of the 64 cells.
    """
    z, waves = np.linspace(0, 7.5, 151), np.pi * np.arange(1, 81) / 24
    sines = np.sin(np.outer(waves, z + 8.25)) / np.sqrt(12)
    cubic = np.array([200, 200, 100, 50])[:, None] * z ** np.arange(4)[:, None]
    rows = np.searchsorted(z, SIREN_Z - 1e-9)
    edges = 7.5 * (steps_of_cells := np.linspace(0, 1, 65)) * (0.15 + 0.85 * steps_of_cells)
    widths = np.interp(z, edges, np.gradient(edges))

    def wiggles(state):
        unit = ndtr(state[:, :3, None])
        sigma, length, nu = (
            10 ** (0.5 + 1.5 * unit[:, 0]),
            10 ** (unit[:, 1] - 0.5),
            10 ** unit[:, 2],
        )
        scale = 2 * nu / length**2
        log_power = gammaln(nu + 0.5) - gammaln(nu) + nu * np.log(scale)
        log_power = log_power - (nu + 0.5) * np.log(scale + waves**2)
        return (sigma * np.sqrt(2 * np.sqrt(np.pi) * np.exp(log_power)) * state[:, 7:]) @ sines

    def log_like(hubble):
        inverse = 299792.458 / np.maximum(hubble, 1e-3)
        comoving = 0.05 * (np.cumsum(inverse, axis=1) - (inverse + inverse[:, :1]) / 2)
        pulls = (comoving[:, rows] * (1 + SIREN_Z) - SIREN_VALUES) / SIREN_ERRORS
        is_rough = (np.abs(np.gradient(hubble, z, axis=1)) * widths / 12**0.5 > 0.2 * hubble).any(
            axis=1
        )
        return np.where(is_rough, -1e30, -0.5 * np.vecdot(pulls, pulls))

    state = rng.standard_normal((walkers, 87))
    state[:, :3] -= 1
    state[:, 3:7] = [0.35, 0.25, 0.05, 0.02] + 0.003 * state[:, 3:7]
    own, to_cubic, kept = wiggles(state), np.linalg.pinv(cubic[:, :70]), []
    hubble = own + state[:, 3:7] @ cubic
    score = log_like(hubble) - 0.5 * np.vecdot(state[:, 3:7], state[:, 3:7])
    for step in range(steps):
        new, new_own = state.copy(), own
        if step % 2:  # along the difference of two other walkers
            a, b = (
                np.roll(state[:, 3:7], shift, 0) for shift in rng.choice(walkers - 1, 2, False) + 1
            )
            new[:, 3:7] += (a - b) * 10 ** rng.uniform(-1.7, 0, (walkers, 1))
        else:  # a Crank-Nicolson step of the GP, whose smooth part the cubic takes back: a shear
            angle = 10 ** rng.uniform(-2, 0, (walkers, 1))
            new = np.cos(angle) * state + np.sin(angle) * rng.standard_normal(state.shape)
            new_own = wiggles(new)
            new[:, 3:7] = state[:, 3:7] - (new_own - own)[:, :70] @ to_cubic * (step % 4 == 0)
        new_hubble = new_own + new[:, 3:7] @ cubic
        new_score = log_like(new_hubble) - 0.5 * np.vecdot(new[:, 3:7], new[:, 3:7])
        taken = new_score - score > np.log(rng.random(walkers))
        state[taken], own[taken], hubble[taken] = new[taken], new_own[taken], new_hubble[taken]
        score[taken] = new_score[taken]
        if step > steps / 3 and step % 50 == 0:
            kept.append(hubble[:, [20, 40, 80]])
    return np.concatenate(kept)


@pytest.mark.slow
def test_distant_sirens_agree_with_an_independent_chain():
    expected = np.quantile(siren_chain(np.random.default_rng(0), steps=30_000), LEVELS[1:4], axis=0)
    found = gengp.fit(sirens()).quantiles("H", [1.0, 2.0, 4.0])
    assert (np.abs(found - expected) < 0.3 * np.ptp(expected, axis=0) / 2).all()


def siren_coverage(count):
    """How many mocks' 68% and 95% bands hold the true H at z = 1, 2 and 4."""
    truth, z, rng = FlatLambdaCDM(70, 0.3), [1.0, 2.0, 4.0], np.random.default_rng(0)
    exact, inside = truth.luminosity_distance(SIREN_Z).value, []
    for _ in range(count):
        result = gengp.fit(sirens(exact + SIREN_ERRORS * rng.standard_normal(10)), tolerance=0.02)
        below = result.quantiles("H", z, ndtr([-2, -1, 1, 2])) < truth.H(z).value
        inside.append([below[1] & ~below[2], below[0] & ~below[3]])
    return np.sum(inside, axis=0)


@pytest.mark.slow
def test_mocks_of_distant_sirens_are_fitted_and_covered():
    """These are the first of the 50 that docs/validation.md reports."""
    assert (siren_coverage(8) >= binom.ppf(0.001, 8, [[0.68], [0.95]])).all()


@pytest.mark.slow
def test_sirens_that_drive_a_free_density_far_from_linear_are_fitted(repo):
    result = gengp.fit(repo / "data" / "siren_example.csv", curve="f_de")
    assert result.measures_scale and result.chi2 < 2 * len(result.datasets[0])
