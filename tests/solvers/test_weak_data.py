"""Data that leave Omega_m loose, against plain Monte Carlo of the prior."""

import numpy as np
import pytest
from scipy.special import logsumexp

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.solvers import routes


def plain_monte_carlo(model, batches, rng):
    """H0, omegam and ln L of prior draws: 200 curves for each draw of the hyperparameters."""
    priors, columns = model.priors, []
    for _ in range(batches):
        outer, inner = (
            priors.columns(priors.from_unit(rng.random((count, len(priors.free)))))
            for count in (100, 20_000)
        )
        values = {name: column[:, None] for name, column in outer.items()}
        values |= {name: inner[name].reshape(100, 200, 1) for name in ("H0", "omegam")}
        residual = model.unknowns.residual(values, model.unknowns.prior(outer).draw(200, rng))
        log_like = np.nan_to_num(-0.5 * np.vecdot(residual, residual), nan=-np.inf)
        columns.append([values["H0"].ravel(), values["omegam"].ravel(), log_like.ravel()])
    H0, omegam, log_like = np.hstack(columns)
    return H0, omegam, log_like + model.observables.log_constant


def test_chronometers_alone_have_the_whole_funnel_of_the_density():
    result = gengp.fit("cc32", curve="f_de", tolerance=0.02)
    H0, omegam, log_like = plain_monte_carlo(result.model, 60, np.random.default_rng(0))
    assert result.log_evidence == pytest.approx(logsumexp(log_like, b=1 / len(H0)), abs=0.08)
    for name, draws in (("H0", H0), ("omegam", omegam)):
        expected = weighted_quantiles(draws, np.exp(log_like - log_like.max()), ONE_SIGMA)
        assert result.samples.interval(name) == pytest.approx(expected, abs=0.05 * np.ptp(expected))


def test_bao_and_the_cmb_need_no_supernovae_for_a_quick_fit_of_the_density(monkeypatch):
    monkeypatch.setattr(
        routes, "general_solution", lambda *_: pytest.fail("it took the slow route")
    )
    result = gengp.fit(["desi_dr2", "planck_early"], curve="f_de")
    assert result.diagnostics["importance_efficiency"] > 0.3
    assert result.diagnostics["H0_monte_carlo_error"] < 0.05 * np.ptp(result.H0) / 2
