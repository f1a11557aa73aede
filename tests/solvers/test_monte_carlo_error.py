"""A fit's stated Monte Carlo error, against its scatter over seeds."""

import numpy as np

import cobaya_gengp as gengp


def test_where_cpl_runs_into_the_edge_of_its_prior():
    """Without supernovae, a thin ridge of the posterior ends at wa = -3."""
    fits = [gengp.fit(["desi_dr2", "planck_early"], theory="cpl", seed=seed) for seed in range(8)]
    stated = np.mean([fit.diagnostics["H0_monte_carlo_error"] for fit in fits])
    assert np.std([fit.H0 for fit in fits], axis=0, ddof=1).max() < 1.5 * stated
    assert all((fit.samples.columns["wa"] < -2.95) @ fit.samples.weights > 0.002 for fit in fits)
