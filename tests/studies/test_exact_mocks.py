"""The verdicts of whole fits, on mocks of LCDM."""

import numpy as np
import pytest
from scipy.stats import kstest

import cobaya_gengp as gengp
from cobaya_gengp.verdicts.significance import against_lcdm


@pytest.mark.slow
def test_p_values_of_exactly_fitted_lcdm_mocks_are_uniform():
    """Each p-value must also be the rank of the mock's exact ln B, and few may be flagged."""
    values = {"H0": 68.3, "omegam": 0.301, "ombh2": 0.0224}
    exact_data = gengp.mock(["desi_dr2", "planck_early", "union3"], "lcdm", values, noise=False)
    rng, tests, flagged = np.random.default_rng(0), [], []
    for _ in range(500):
        noisy = [
            data.with_values(data.values + data.factor @ rng.standard_normal(len(data)))
            for data in exact_data
        ]
        result = gengp.fit(noisy, curve="w", tolerance=0.02)
        tests.append(against_lcdm(result, with_cpl=False))
        flagged.append("tension" in result.notes_by_topic)
    p, exact = np.transpose([(test.p_value, test.log_bayes_factor) for test in tests])
    from_rank = np.abs(p - (exact[:, None] <= exact).mean(axis=1)).mean()
    print(kstest(p, "uniform"), (p < 0.05).mean(), from_rank, "flagged", sum(flagged))
    assert kstest(p, "uniform").pvalue > 0.01
    assert from_rank < 0.03
    assert np.mean(flagged) <= 0.02
