"""The joint model against plain quadrature and a dense grid, written here from the definitions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid, quad
from scipy.linalg import block_diag, toeplitz
from scipy.optimize import least_squares
from scipy.stats import multivariate_normal

from cobaya_gengp import Dataset, InputError, load_data
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.fits import plug_in
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.fast.correction import correct, resolution_error
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import each

C = 299792.458
ALL = ["cc32", "desi_dr2", "union3"]
TYPICAL = {"sigma_f": 400.0, "l_f": 6.0, "nu": 3.5, "rdrag": 145.0, "omk": 0.0}


def lcdm(z, H0=69.0, omegam=0.31):
    return H0 * np.sqrt(omegam * (1 + z) ** 3 + 1 - omegam)


def bend(chi, H0, omk):
    root = np.sqrt(complex(omk)) * H0 / C
    return (np.sinh(root * chi) / root).real if omk else chi


def predict(data, hubble, transverse, rdrag):
    if data.kind == "hubble":
        return hubble
    if data.kind == "sn":
        return 5 * np.log10((1 + data.z_helio) * transverse) + 25
    forms = {
        "DM_over_rs": transverse,
        "DH_over_rs": C / hubble,
        "DV_over_rs": np.cbrt(data.z * transverse**2 * C / hubble),
    }
    return np.array([forms[name][i] for i, name in enumerate(data.quantities)]) / rdrag


def log_likelihood(data, model):
    normal = multivariate_normal(data.values, data.cov)
    if data.kind != "sn":
        return normal.logpdf(model)
    best = np.mean(data.values - model)
    offsets = np.linspace(best - 1.5, best + 1.5, 3001)
    logs = normal.logpdf(model + offsets[:, None])
    return logs.max() + np.log(np.trapezoid(np.exp(logs - logs.max()), offsets))


def mock_supernovae(count, seed):
    rng = np.random.default_rng(seed)
    z = np.sort(np.clip(rng.lognormal(-1.6, 1.1, count), 0.01, 2.2) * rng.uniform(1, 1.02, count))
    grid = np.linspace(0, 2.3, 20001)
    chi = np.interp(z, grid, cumulative_trapezoid(C / lcdm(grid), grid, initial=0))
    cov = 0.14**2 * np.eye(count) + 0.015**2 * np.exp(-np.abs(z - z[:, None]) / 0.3)
    truth = 5 * np.log10((1 + z) * chi) + 25 - 19.3
    noise = np.linalg.cholesky(cov) @ rng.standard_normal(count)
    return Dataset.from_arrays(z, truth + noise, cov=cov, kind="sn")


@pytest.mark.parametrize("omk", [0.0, 0.2, -0.2])
@pytest.mark.parametrize("supernovae", ["union3", "many"])
def test_without_a_process_it_is_the_parametric_likelihood(omk, supernovae):
    sample = mock_supernovae(150, 1) if supernovae == "many" else supernovae
    datasets = load_data(["cc32", "desi_dr2", sample])
    expected = 0
    for data in datasets:
        chi = np.array([quad(lambda x: C / lcdm(x), 0, z)[0] for z in data.z])
        expected += log_likelihood(data, predict(data, lcdm(data.z), bend(chi, 69, omk), 147))
    values = {"sigma_f": 1e-5, "l_f": 1.0, "nu": 2.0, "rdrag": 147.0, "omk": omk}
    values |= {"H0_hyper": 69.0, "omegam_hyper": 0.31}
    found, H0, _ = build_model(Specification(datasets, "matern", "lcdm")).evaluate(values)
    assert found == pytest.approx(expected, abs=2e-3)
    assert H0 == pytest.approx(69, abs=1e-6)


@pytest.mark.parametrize(("sigma_f", "length"), [(1.0, 0.003), (1.0, 0.03), (1.5, 1.0)])
def test_short_and_rough_kernels_are_not_smoothed(sigma_f, length):
    """Distances alone, linearised about the mean on a grid far finer than the kernel."""
    (desi,) = load_data({"name": "desi_dr2", "quantities": "DM_over_rs"})
    data = Dataset.from_arrays(
        desi.z, desi.values, desi.errors / 10, None, "bao", "x", "DM_over_rs"
    )
    step = 5e-4
    grid = np.arange(step / 2, 2.33, step)
    inside = np.clip((data.z[:, None] - grid) / step + 0.5, 0, 1)
    mean = inside @ (C * step / lcdm(grid) * (1 + (sigma_f / lcdm(grid)) ** 2)) / 147
    data = data.with_values(mean + data.errors * [1, -1, 0.5, 1, -1, 0])
    design = inside * C * step / lcdm(grid) ** 2 / 147
    process = design @ toeplitz(sigma_f**2 * np.exp(-(grid - grid[0]) / length)) @ design.T
    expected = multivariate_normal(mean, data.cov + process).logpdf(data.values)
    assert abs(expected - multivariate_normal(mean, data.cov).logpdf(data.values)) > 0.1
    values = {"sigma_f": sigma_f, "l_f": length, "H0_hyper": 69.0, "omegam_hyper": 0.31}
    found = build_model(Specification([data], "matern12", "lcdm")).evaluate(
        {**values, "rdrag": 147, "omk": 0}
    )
    assert found[0] == pytest.approx(expected, abs=0.02)


def test_the_evidence_matches_importance_sampling_on_a_dense_grid():
    datasets = load_data(["cc32", "desi_dr2"])
    grid = np.linspace(0, 2.33, 467)
    scales, vectors = np.linalg.eigh(300**2 * np.exp(-((grid - grid[:, None]) ** 2) / 18))
    basis = vectors[:, -9:] * np.sqrt(scales[-9:])
    whitener = np.linalg.inv(np.linalg.cholesky(block_diag(*(d.cov for d in datasets))))

    def residuals(weights):
        curve = basis @ weights
        chi = cumulative_trapezoid(C / curve, grid, initial=0)
        parts = [
            d.values - predict(d, np.interp(d.z, grid, curve), np.interp(d.z, grid, chi), 145)
            for d in datasets
        ]
        return np.append(whitener @ np.concatenate(parts), weights)

    best = least_squares(residuals, np.linalg.lstsq(basis, lcdm(grid), rcond=1e-3)[0])
    proposal = multivariate_normal(best.x, np.linalg.inv(best.jac.T @ best.jac), seed=2)
    draws = proposal.rvs(2000)
    logs = np.array([-0.5 * np.sum(residuals(w) ** 2) for w in draws]) - proposal.logpdf(draws)
    expected = np.log(np.mean(np.exp(logs))) - 4.5 * np.log(2 * np.pi)
    expected += sum(data.log_normalisation for data in datasets)
    values = {"sigma_f": 300.0, "l_f": 3.0, "rdrag": 145.0, "omk": 0.0}
    found, H0, error = build_model(Specification(datasets, "se", mean="zero")).evaluate(values)
    assert found == pytest.approx(expected, abs=0.01)
    assert H0 == pytest.approx(basis[0] @ best.x, abs=0.02 * error)
    assert error == pytest.approx(np.sqrt(basis[0] @ proposal.cov @ basis[0]), rel=0.01)


@given(omk=st.floats(-0.3, 0.3), seed=st.integers(0, 100))
def test_the_jacobian_is_the_derivative_of_the_prediction(omk, seed):
    model = build_model(Specification(load_data(ALL), mean="zero"))
    x = model.sites.positions
    curve, direction = lcdm(x), np.polyval(np.random.default_rng(seed).normal(size=3), x)

    def misfit(at):
        return model.observables.misfit({"rdrag": 147.0, "omk": omk}, at)

    step = 1e-4 * direction
    change = (misfit(curve - step).residual - misfit(curve + step).residual) / 2e-4
    # The second-order term of a cell's average, which the Jacobian leaves out, is about 1e-4.
    assert misfit(curve).jacobian @ direction == pytest.approx(change, abs=1e-3 * abs(change).max())


@pytest.mark.parametrize("count", [300, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("mean", ["zero", "pade"])
@pytest.mark.filterwarnings("error")
def test_every_point_of_the_prior_gives_a_number_or_a_rejection(mean, count):
    model = build_model(Specification(load_data(ALL), "matern", mean, {"omk": [-0.5, 0.5]}))
    unit = np.random.default_rng(3).random((count, len(model.priors.free)))
    unit[:50] = unit[:50].round()  # corners
    rows = model.evaluate_points(model.priors.from_unit(unit))
    assert not np.isnan(rows).any() and (rows[0] < np.inf).all() and np.isfinite(rows[1:]).all()
    assert np.isfinite(rows[0]).mean() > 0.1


def test_many_supernovae_are_recovered_at_a_fixed_size():
    pulls = []
    z = np.array([0.1, 0.3, 0.6, 1.0])
    for seed in range(3):
        model = build_model(Specification([mock_supernovae(1700, seed)], mean="zero"))
        fit = model.laplace(TYPICAL)
        assert len(fit.observed) <= model.cells.count
        draws = plug_in(model, np.log10([400, 6, 3.5])).draws("E", z, 2000)
        pulls.append((draws.mean(axis=0) - lcdm(z) / 69) / draws.std(axis=0))
    assert np.abs(pulls).max() < 3 and abs(np.mean(pulls)) < 3 / np.sqrt(3)


def test_the_scale_chosen_for_supernovae_alone_is_never_quoted():
    result = plug_in(
        build_model(Specification(load_data("union3"), mean="zero")), np.log10([400, 6, 3.5])
    )
    assert not result.measures_scale and result.log_likelihood is None
    assert "H0" not in result.samples.columns
    with pytest.raises(InputError, match="do not measure H, as nothing fixes the scale"):
        result.quantiles("H", 0.0)


@pytest.mark.parametrize(("priors", "measured"), [({}, False), ({"rdrag": [146, 148]}, True)])
def test_bao_measure_H0_only_with_a_known_sound_horizon(priors, measured):
    model = build_model(Specification(load_data("desi_dr2"), priors=priors, mean="zero"))
    result = plug_in(model, np.append(np.log10([400, 6, 3.5]), 147))
    assert result.measures_scale is measured
    assert any("H0 is not measured" in note for note in result.notes) is not measured


def test_white_scatter_acts_on_measurements_of_H_like_an_error_floor():
    cc, desi = load_data(["cc32", "desi_dr2"])
    shared = {"rdrag": 145.0, "omk": 0.0}
    floored = build_model(Specification([cc.with_error_floor(5), desi], "se", mean="zero"))
    white = build_model(Specification([cc, desi], "se + white", mean="zero"))
    expected = floored.evaluate({"sigma_f": 300.0, "l_f": 3.0, **shared})
    found = white.evaluate({"sigma_f_1": 300.0, "l_f_1": 3.0, "sigma_f_2": 5.0, **shared})
    assert found == pytest.approx(expected, abs=1e-4)


def _single(model, values):
    return Ensemble(model, {name: np.full((1, 1), v) for name, v in values.items()}, np.ones(1))


def test_curves_drawn_for_the_correction_give_the_same_bands_as_the_gaussian():
    gaussian = _single(build_model(Specification(load_data(ALL), mean="zero")), TYPICAL)
    correction = correct(gaussian, seed=0, curves=600)
    assert correction.efficiency > 0.98 and resolution_error(correction.ensemble) < 1e-3
    for order in (0, 1):
        mean, deviation = gaussian.pointwise(np.array([0.0, 0.77, 2.0]), order)
        means, deviations = correction.ensemble.pointwise(np.array([0.0, 0.77, 2.0]), order)
        assert np.abs((means.mean(axis=0) - mean) / deviation).max() < 0.15
        total = np.sqrt(means.var(axis=0) + (deviations**2).mean(axis=0))
        assert total == pytest.approx(deviation[0], rel=0.1)


def test_a_poor_approximation_gives_no_samples():
    """With errors of 25%, D_H = c / H is far from linear."""
    z = np.linspace(0.1, 2, 30)
    ratios = C / lcdm(z) / 147
    data = Dataset.from_arrays(z, ratios, ratios / 4, kind="bao", quantities="DH_over_rs")
    values = {"sigma_f": 30.0, "l_f": 0.1, "H0_hyper": 69.0, "omegam_hyper": 0.31}
    ensemble = _single(
        build_model(Specification([data], "se", "lcdm")), {**values, "rdrag": 147.0, "omk": 0.0}
    )
    assert np.isfinite(ensemble.model.evaluate(next(each(ensemble.values)))[0])
    assert correct(ensemble, seed=0, curves=300) is None
