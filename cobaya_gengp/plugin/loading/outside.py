"""How hard each likelihood that we cannot read pulls against the rest of a chain.

Its constant and its number of data are unknown, so its chi2 alone says nothing. But if that chi2 is
a parabola in one combination x of the chain's parameters, it is a measurement x = centre +- width,
and can be tested as a normal prior is.
"""

from collections.abc import Iterable

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.plugin.loading.chains import StoredRun
from cobaya_gengp.verdicts.normal_priors import pull_from_samples

_UNEXPLAINED = 0.05  # the share of the variance of chi2 that the parabola may leave
_FEWEST_ROWS = 100


def outside_pulls(run: StoredRun, names: Iterable[str]) -> dict[str, dict[str, float]]:
    """The `chi2` and `pull` of those of the likelihoods and priors that measure one number."""
    found: dict[str, dict[str, float]] = {}
    varied = [run.column(name) for name in run.info["params"] if name in run.table]
    varied = [x for x in varied if np.isfinite(x).all() and np.ptp(x)]
    for name in names if len(run.weights) >= _FEWEST_ROWS and varied else ():
        of_prior = f"minuslogprior__{name.removeprefix('the prior ')}"
        for column, factor in ((f"chi2__{name}", 1), (of_prior, 2)):
            if column in run.table and np.ptp(chi2 := factor * run.column(column)):
                if record := _as_measurement(chi2, varied, run.weights):
                    found[name] = record
                break
    return found


def _as_measurement(chi2: Array, varied: list[Array], weights: Array) -> dict[str, float] | None:
    """Try a parabola in each parameter, and in the combination along which chi2 rises."""
    scores = np.column_stack([(x - x.mean()) / x.std() for x in varied])
    steepest = scores @ np.linalg.lstsq(scores, chi2 - chi2.mean(), 1e-4)[0]
    trials = []
    for x in (*scores.T, steepest / steepest.std()):
        terms = np.vander(x, 3)
        coefficients = np.linalg.lstsq(terms, chi2)[0]
        trials.append((np.var(chi2 - terms @ coefficients) / chi2.var(), coefficients, x))
    unexplained, (curvature, slope, _), x = min(trials, key=lambda trial: trial[0])
    # What the parabola misses must not be able to pass for its curvature.
    if unexplained > _UNEXPLAINED or curvature < 3 * np.sqrt(unexplained * chi2.var()):
        return None
    offset, pull = pull_from_samples(x, weights, -slope / (2 * curvature), curvature**-0.5)
    return {"chi2": offset**2, "pull": abs(pull)}
