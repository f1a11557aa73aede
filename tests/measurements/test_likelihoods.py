"""A scatter and a Student-t, against quadrature under LCDM and against a plain chain under a GP."""

import math

import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import logsumexp

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.numerics.tabulated_density import TabulatedDensity
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.results.stand_in import gaussian_stand_in

RNG = np.random.default_rng(0)
Z = RNG.uniform(0.1, 2, 40)  # not sorted, as a user's rows need not be
TRUE_H = FlatLambdaCDM(70, 0.3).H(Z).value
ERRORS = RNG.uniform(1, 3, 40)
SCATTERED = TRUE_H + np.hypot(ERRORS, 4) * RNG.standard_normal(40)
HEAVY = TRUE_H + ERRORS * RNG.standard_t(3, 40) + 40 * (np.arange(40) == 3)


def normal(rows, scatter):
    return stats.norm.logpdf(SCATTERED, rows, np.hypot(ERRORS, scatter)).sum(axis=-1)


def student(rows, width):
    return stats.t.logpdf(HEAVY, 3, rows, ERRORS * width).sum(axis=-1)


def hubble(cosmo):
    return cosmo("H", Z)


def case(name):
    """The data, their ln L, and the name and flat prior of its parameter."""
    if name == "student":
        options = {"log_likelihood": student, "priors": {"width": [0.3, 3]}}
        data = gengp.Measurement("m", Z, HEAVY, ERRORS, predict=hubble, **options)
        return data, student, "m_width", (0.3, 3)
    if name == "table":
        data = gengp.Dataset.from_arrays(Z, SCATTERED, ERRORS, name="m", scatter=[0, 10])
    else:
        data = gengp.Measurement("m", Z, SCATTERED, ERRORS, predict=hubble, scatter=[0, 10])
    return data, normal, "m_scatter", (0, 10)


def assert_same(result, name, samples, weights, share):
    """The quantiles agree to within a share of the standard deviation."""
    expected = weighted_quantiles(samples, weights, ONE_SIGMA)
    assert result.samples.interval(name) == pytest.approx(
        expected, abs=share * np.ptp(expected) / 2
    )


@pytest.mark.parametrize("name", ["table", "function", "student"])
def test_lcdm_agrees_with_quadrature(name):
    data, log_likelihood, own, (low, high) = case(name)
    axes = np.linspace(62, 78, 49), np.linspace(0.2, 0.42, 45), np.linspace(low, high, 81)[1::2]
    H0, omegam = np.meshgrid(*axes[:2], indexing="ij")
    rows = H0[..., None] * np.sqrt(1 + omegam[..., None] * ((1 + Z) ** 3 - 1))
    log_like = np.stack([log_likelihood(rows, value) for value in axes[2]], axis=-1)
    cell = math.prod(x[1] - x[0] for x in axes) / (80 * 0.98 * (high - low))  # default priors
    result = gengp.fit(data, theory="lcdm")
    assert result.log_evidence == pytest.approx(logsumexp(log_like) + math.log(cell), abs=0.03)
    weights = np.exp(log_like - log_like.max())
    for i, parameter in enumerate(("H0", "omegam", own)):
        mass = weights.sum(axis=tuple({0, 1, 2} - {i}))
        mean = mass @ axes[i] / mass.sum()
        deviation = math.sqrt(mass @ (axes[i] - mean) ** 2 / mass.sum())
        found, each = result.samples.columns[parameter], result.samples.weights
        assert np.average(found, weights=each) == pytest.approx(mean, abs=0.04 * deviation)
        assert np.cov(found, aweights=each) ** 0.5 == pytest.approx(deviation, rel=0.04)


def plain_chain(log_likelihood, low, high, walkers=160, steps=30_000):
    """Differential-evolution Metropolis (ter Braak 2006), on a forward model of its own.

    1 + w is a GP in x = z / (1+z) with a squared exponential of length 0.5, in its first 6 modes.
    """
    rng, x = np.random.default_rng(1), np.linspace(0, 2 / 3, 61)
    sizes, modes = np.linalg.eigh(np.exp(-((x[:, None] - x) ** 2) / (2 * 0.5**2)))
    modes = (modes[:, -6:] * np.sqrt(sizes[-6:])).T
    integrals = integrate.cumulative_trapezoid(modes / (1 - x), x, initial=0)
    at_rows = np.array([np.interp(Z / (1 + Z), x, integral) for integral in integrals])
    bounds = np.array([[20, 0.01, low, -0.7], [100, 0.99, high, 0.3]])

    def log_posterior(points):
        H0, omegam, own, log_sigma = points.T[:4, :, None]
        dark = (1 - omegam) * np.exp(3 * 10**log_sigma * points[:, 4:] @ at_rows)
        with np.errstate(all="ignore"):
            found = log_likelihood(H0 * np.sqrt(omegam * (1 + Z) ** 3 + dark), own)
        is_inside = ((bounds[0] < points[:, :4]) & (points[:, :4] < bounds[1])).all(axis=1)
        return np.where(is_inside, found - (points[:, 4:] ** 2).sum(axis=1) / 2, -np.inf)

    start = [70, 0.3, (low + high) / 2, -0.4, *[0] * 6]
    points = start + rng.standard_normal((walkers, 10)) * [1, 0.01, 0.1, 0.05, *[0.1] * 6]
    heights, kept = log_posterior(points), []
    for step in range(steps):
        for half in (0, 1):
            moved, others = slice(half, None, 2), points[1 - half :: 2]
            jumps = np.subtract(*others[rng.integers(len(others), size=(2, len(others)))])
            trial = points[moved] + jumps * 10 ** rng.uniform(-1.3, -0.2, (len(others), 1))
            found = log_posterior(trial)
            is_taken = np.log(rng.random(len(trial))) < found - heights[moved]
            points[moved][is_taken], heights[moved][is_taken] = trial[is_taken], found[is_taken]
        # The amplitude also moves at a fixed curve, without which its tail mixes slowly.
        trial, shift = points.copy(), 0.3 * rng.standard_normal(walkers)
        trial[:, 3] += shift
        trial[:, 4:] /= 10 ** shift[:, None]
        gain = ((points[:, 4:] ** 2).sum(axis=1) - (trial[:, 4:] ** 2).sum(axis=1)) / 2
        is_taken = np.log(rng.random(walkers)) < gain - 6 * np.log(10) * shift
        is_taken &= (bounds[0, 3] < trial[:, 3]) & (trial[:, 3] < bounds[1, 3])
        points[is_taken], heights[is_taken] = trial[is_taken], (heights + gain)[is_taken]
        if step > steps // 3 and step % 40 == 0:
            kept.append(points.copy())
    chain = np.concatenate(kept)
    return chain, -1 + 10 ** chain[:, 3] * (chain[:, 4:] @ modes[:, 30])  # w at z = 0.5


@pytest.mark.slow
@pytest.mark.parametrize("name", ["table", "student"])
def test_a_gp_agrees_with_an_independent_chain(name):
    data, log_likelihood, own, limits = case(name)
    chain, w = plain_chain(log_likelihood, *limits)
    result = gengp.fit(data, "se", curve="w", priors={"l_f": 0.5})
    # Quarters of the chain put the error of its quantiles, and the fit's, near 0.03 sigma.
    for column, parameter in enumerate(("H0", "omegam", own, "log10_sigma_f")):
        assert_same(result, parameter, chain[:, column], np.ones(len(chain)), 0.13)
    expected = np.quantile(w, ONE_SIGMA)
    assert result.quantiles("w", 0.5)[:, 0] == pytest.approx(expected, abs=0.07 * np.ptp(expected))


def test_a_scatter_of_a_gp_on_h_is_its_white_term():
    """That term is integrated out exactly, by another solver."""
    plain = gengp.Dataset.from_arrays(Z, SCATTERED, ERRORS, name="m")
    white = gengp.fit(plain, "se + white", priors={"sigma_f_2": [0, 10]}, tolerance=0.02)
    result = gengp.fit(plain.with_scatter([0, 10]), "se")
    assert result.diagnostics["sampler"] == "fast"
    assert result.log_evidence == pytest.approx(white.log_evidence, abs=0.06)
    assert result.H0 == pytest.approx(white.H0, abs=0.04 * np.ptp(white.H0))
    assert_same(
        result, "m_scatter", white.samples.columns["sigma_f_2"], white.samples.weights, 0.08
    )


@pytest.mark.parametrize("prior", [None, {"dist": "norm", "loc": -19.25, "scale": 0.03}])
def test_the_magnitude_of_scattered_supernovae_is_integrated_out(prior):
    (union3,) = gengp.load_data("union3")
    data = gengp.Dataset.from_arrays(union3.z, union3.values - 19.3, cov=union3.cov, kind="sn")
    fixed = {"H0": 70, "omegam": 0.3} | ({"Mb": prior} if prior else {})
    result = gengp.fit(data.with_scatter([0, 0.1]), theory="lcdm", priors=fixed)
    residual = data.values - FlatLambdaCDM(70, 0.3).distmod(data.z).value
    Mb, scatters = np.linspace(-20.2, -18.6, 801), np.linspace(0, 0.1, 201)[1::2]
    log_like = [
        stats.multivariate_normal(residual, data.cov + s**2 * np.eye(22)).logpdf(
            Mb[:, None] * np.ones(22)
        )
        for s in scatters
    ]
    log_prior = stats.norm.logpdf(Mb, -19.25, 0.03) if prior else 0.0
    expected = logsumexp(np.add(log_like, log_prior)) + math.log(0.002 / len(scatters))
    assert result.log_evidence == pytest.approx(expected, abs=0.02)


def test_a_fitted_scatter_counts_among_the_errors():
    result = gengp.fit(case("table")[0], theory="lcdm")
    scatter = np.average(result.samples.columns["m_scatter"], weights=result.samples.weights)
    order = np.argsort(Z)
    chi2 = np.sum(
        (SCATTERED[order] - result.predictions[0]) ** 2 / (ERRORS[order] ** 2 + scatter**2)
    )
    assert result.chi2 == pytest.approx(chi2, rel=1e-3)
    assert not result.notes
    stand_in = gaussian_stand_in(result)
    assert stand_in.datasets[0].errors == pytest.approx(np.hypot(ERRORS[order], scatter), rel=1e-3)
    assert stand_in.model.priors.names == ["H0", "omegam"]


@pytest.mark.slow
def test_a_likelihood_far_from_normal_gets_a_bayes_factor_and_no_sigma():
    data = [case("student")[0], *gengp.mock(["desi_dr2", "planck_early"], noise=False)]
    result = gengp.fit(data, "se", curve="w", tolerance=0.02)
    assert result.diagnostics["sampler"] == "fast"  # in spite of the outlier
    test = result.against_lcdm()
    assert test.sigma is None and "m: its likelihood is too far from the normal" in test.reason
    assert -6 < test.log_bayes_factor < 1


@settings(max_examples=20, deadline=None)
@given(st.floats(0, 50), st.floats(-30, 30))
def test_a_free_scatter_has_the_likelihood_of_a_known_one(scatter, shift):
    (data,) = gengp.load_data("cc32")
    rows = data.values + shift * data.z
    expected = stats.multivariate_normal.logpdf(
        rows, data.values, data.cov + scatter**2 * np.eye(32)
    )
    found = probe_of(data.with_scatter([0, 50])).log_likelihood(rows, {"scatter": scatter})
    assert found == pytest.approx(expected, abs=1e-8)


@settings(max_examples=20, deadline=None)
@given(st.floats(0, 1), st.floats(-6, 0))
def test_a_tabulated_density_finds_any_peak(centre, log_width):
    width = 10**log_width
    density = TabulatedDensity.following(lambda x: -(((x - centre) / width) ** 2) / 2)
    exact = stats.truncnorm(-centre / width, (1 - centre) / width, centre, width)
    assert exact.cdf(density.quantile(0.5)) == pytest.approx(0.5, abs=0.03)
