"""Large tables: the compressed model against the exact one."""

import numpy as np
import pytest
from cobaya import run
from scipy.optimize import brentq
from scipy.special import ndtr

from cobaya_gengp import AccuracyError, Dataset, fit
from cobaya_gengp.gp.interpolation import interpolation_matrix
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers import integration, large_data
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.compressed import CompressedModel
from cobaya_gengp.solvers.models.linear import LinearModel


def mock(n, wiggle=0.0, scatter=1.0, distinct=None):
    """LCDM with 1% errors."""
    rng = np.random.default_rng(0)
    z = np.resize(rng.uniform(0.05, 2, distinct or n), n)
    H = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)
    noise = scatter * 0.01 * H * rng.normal(size=n)
    return Dataset.from_arrays(z, H + noise + wiggle * np.sin(130 * z), 0.01 * H)


def test_interpolation_is_exact_for_cubics():
    nodes, x = np.array([0, 0.1, 0.5, 0.6, 1.3, 2]), np.linspace(0, 2, 41)
    assert interpolation_matrix(nodes, x) @ (nodes**3 - nodes) == pytest.approx(x**3 - x)


@pytest.mark.parametrize("mean", ["zero", "lcdm"])
def test_smooth_curves_lose_nothing(mean):
    exact = LinearModel(Specification([mock(320)], "matern", mean))
    points = np.array([[2.5, 0.7, 0.8, 70, 0.3], [2, 0.8, 0.5, 68, 0.32]])[
        :, : len(exact.priors.names)
    ]
    model, values = CompressedModel(exact, 48), exact.priors.columns(points)
    assert model.evaluate_points(points) == pytest.approx(exact.evaluate_points(points), abs=2e-3)
    for order in (0, 1):
        found, expected = (
            np.array(Ensemble(m, values, np.ones(2)).pointwise(np.linspace(0, 2.2, 9), order))
            for m in (model, exact)
        )
        assert np.abs((found - expected) / expected[1]).max() < 2e-3


@pytest.mark.parametrize("distinct", [1, 3, 60])
def test_few_distinct_redshifts_compress_exactly_for_any_kernel(distinct):
    exact = LinearModel(Specification([mock(300, distinct=distinct)], mean="zero"))
    model = large_data.coarsest_safe_compression(exact, fewest_nodes=60)
    assert len(model.sites) == distinct + 1
    rough = np.array([[1.5, -2, -1]])
    assert model.evaluate_points(rough) == pytest.approx(exact.evaluate_points(rough))


def test_rough_samples_have_no_adequate_compression():
    exact = LinearModel(Specification([mock(320)], mean="zero"))
    rough = Ensemble(exact, exact.priors.columns(np.array([[2.0, 2.0, -0.5]])), np.ones(1))
    assert large_data.adequate_compression(exact, rough) is None


@pytest.mark.parametrize(
    ("flaw", "is_safe"), [({}, True), ({"wiggle": 1}, False), ({"scatter": 1.3}, False)]
)
def test_structure_finer_than_the_nodes_is_not_discarded(flaw, is_safe):
    model = large_data.coarsest_safe_compression(
        LinearModel(Specification([mock(320, **flaw)], mean="zero"))
    )
    assert (model is not None and len(model.sites) == 49) == is_safe


def test_a_large_rough_table_is_refused(monkeypatch):
    monkeypatch.setattr(integration, "_MOST_EXACT_SITES", 300)
    with pytest.raises(AccuracyError, match="320 points are too many .* scatter beyond"):
        fit(mock(320, scatter=1.5), mean="zero")


def by_quadrature(data, correlation, log_lengths):
    """ln Z and H0's quantiles on a plain grid, from one eigendecomposition for each length."""
    log_sigmas, z = np.linspace(1, 5, 161), np.append(data.z, 0)
    variance, rows = 10 ** (2 * log_sigmas)[:, None], []
    for log_length in log_lengths:
        k = correlation(np.abs(z[:, None] - z) / 10**log_length)
        power, modes = np.linalg.eigh(k[:-1, :-1] / np.outer(data.errors, data.errors))
        y, cross = (np.stack([data.values, k[-1, :-1]]) / data.errors) @ modes
        total = 1 + variance * power.clip(0)
        log_like = data.log_normalisation - 0.5 * (y**2 / total + np.log(total)).sum(axis=1)
        spread = variance[:, 0] - (variance**2 * cross**2 / total).sum(axis=1)
        rows.append(
            [log_like, (variance * cross * y / total).sum(axis=1), spread.clip(1e-9) ** 0.5]
        )
    log_like, mean, error = np.swapaxes(rows, 0, 1)
    weights = np.exp(log_like - log_like.max())
    weights[:, -1] /= 2  # the prior's edge
    cell = 0.025 * (log_lengths[1] - log_lengths[0]) / 100

    def excess(x, level):
        return np.average(ndtr((x - mean) / error), weights=weights) - level

    quantiles = [brentq(excess, 0, 200, (ndtr(s),)) for s in (-1, 0, 1)]
    return log_like.max() + np.log(weights.sum() * cell), quantiles


@pytest.mark.parametrize(
    ("n", "wiggle"),
    [(320, 0), *(pytest.param(*case, marks=pytest.mark.slow) for case in [(320, 3), (1500, 0)])],
)
def test_a_fit_agrees_with_exact_quadrature(n, wiggle):
    data = mock(n, wiggle)
    log_evidence, H0 = by_quadrature(
        data,
        lambda x: (1 + 3**0.5 * x) * np.exp(-(3**0.5) * x),
        np.arange(-1, 3.6, 0.06 if wiggle else 0.1),
    )
    result = fit(data, "matern32", mean="zero")
    assert result.log_evidence == pytest.approx(log_evidence, abs=0.03)
    assert pytest.approx(H0, abs=0.01 * np.ptp(H0)) == result.H0


def test_the_optimum_is_the_exact_model_s():
    result = fit(mock(320), "matern52", optimize=True, mean="zero")
    best = np.array([result.samples.columns[name][0] for name in result.samples.fitted])
    around = best + 0.02 * np.random.default_rng(0).normal(size=(20, 2))
    assert result.model.evaluate_points(around)[0].max() < result.log_likelihood + 1e-4


@pytest.mark.slow
def test_the_gen_gp_agrees_with_a_converged_chain(tmp_path):
    data, path = mock(320), tmp_path / "mock.txt"
    np.savetxt(path, np.column_stack([data.z, data.values, data.errors]), header="z H error")
    options = {"Rminus1_stop": 0, "max_samples": 12_000, "seed": 0}
    _, sampler = run(
        {
            "likelihood": {"cobaya_gengp.GP": {"data": str(path), "mean": "zero"}},
            "sampler": {"mcmc": options},
        }
    )
    chain, result = sampler.samples(skip_samples=0.2), fit(data, mean="zero")
    assert sampler.Rminus1_last < 0.05
    for name in ("H0", *result.samples.fitted):
        expected = weighted_quantiles(chain[name].to_numpy(), chain["weight"].to_numpy(), ONE_SIGMA)
        assert result.samples.interval(name) == pytest.approx(expected, abs=0.1 * np.ptp(expected))
