"""Each point left out in turn: how well the others predict it, and how far H0 moves.

No refit is needed at fixed hyperparameters. With P = (K + C)^-1, point i less its prediction is
[P y]_i / P_ii, with the variance 1 / P_ii (Rasmussen & Williams 2006, equation 5.12). Samples of
the hyperparameters are then reweighted by 1 / p(y_i | others): importance-sampling
cross-validation (Gelfand, Dey & Chang 1992).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.gp.conditioning import Predictor
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.numerics.mixture import ONE_SIGMA, effective_size, mixture_quantiles
from cobaya_gengp.results.fits import marginalized_fit
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.solvers.best import best_point
from cobaya_gengp.solvers.models.base import batches, rows_of
from cobaya_gengp.solvers.models.linear import LinearModel

# Reweighting serves a point while this share of the effective samples is left; else it is refitted.
_LEAST_EFFICIENCY = 0.2


@dataclass
class _Omissions:
    """Each point's ln p, and H(0) with its error, when it is left out; for each sample."""

    log_density: Array
    mean: Array
    deviation: Array


def leave_one_out(result: Posterior) -> Array:
    """ln p(each point | all the others), in the order of the data sets and of their rows.

    An optimised fit keeps its hyperparameters. A marginalised one has them from the others alone.
    """
    log_density = _omissions(result).log_density
    weights = result.ensemble.weights / result.ensemble.weights.sum()
    scores = -logsumexp(-log_density, axis=0, b=weights[:, None])
    for row, reweighted in enumerate(_reweighted(weights, log_density)):
        if reweighted is None:
            others = marginalized_fit(_without(result, row), result.seed)
            assert result.log_evidence is not None and others.log_evidence is not None
            scores[row] = result.log_evidence - others.log_evidence
    return scores


def jackknife(result: Posterior) -> Array:
    """H0's lower limit, median and upper limit (3, points), all refitted without each point."""
    intervals = []
    if result.method == "optimized":
        for row in progress("jackknife", range(sum(map(len, result.datasets)))):
            model = _without(result, row)
            with one_thread():
                _, mean, deviation = model.evaluate_points(best_point(model, result.seed)[None])
            intervals.append(mean + deviation * np.array([-1, 0, 1]))
        return np.transpose(intervals)
    omitted = _omissions(result)
    for row, weights in enumerate(_reweighted(result.ensemble.weights, omitted.log_density)):
        if weights is None:
            intervals.append(marginalized_fit(_without(result, row), result.seed).H0)
        else:
            mixture = omitted.mean[:, [row]], omitted.deviation[:, [row]], weights
            intervals.append(mixture_quantiles(*mixture, ONE_SIGMA)[:, 0])
    return np.transpose(intervals)


def _omissions(result: Posterior) -> _Omissions:
    model, ensemble = LinearModel(result.model.spec), result.ensemble  # never a compressed one
    origin = np.array([model.origin])
    predictor = Predictor(model.kernel, model.sites, [(Sites(origin), 0)])
    omitted = _Omissions(*np.empty((3, len(ensemble), len(model.sites) - 1)))
    with one_thread():
        for rows in progress("leaving out", list(batches(len(ensemble), len(model.sites) ** 2))):
            given = model.condition(rows_of(ensemble.values, rows))
            whitener, gain = given.whitener[..., :-1], predictor.gain(given)[..., 0]
            precision = np.einsum("sop,sop->sp", whitener, whitener)
            pull, influence = np.vecmat(given.residual, whitener), np.vecmat(gain, whitener)
            mean = model.mean.at(given.values, origin) + np.vecdot(gain, given.residual)[:, None]
            variance = predictor.prior_variance(given.values) - np.vecdot(gain, gain)[:, None]
            omitted.log_density[rows] = (np.log(precision / (2 * np.pi)) - pull**2 / precision) / 2
            omitted.mean[rows] = mean - influence * pull / precision
            omitted.deviation[rows] = np.sqrt(np.maximum(variance + influence**2 / precision, 0))
    return omitted


def _reweighted(weights: Array, log_density: Array) -> Iterator[Array | None]:
    """The posterior without each point; None where the point matters too much to reweight."""
    for column in log_density.T:
        changed = weights * np.exp(column.min() - column)
        is_sound = effective_size(changed) >= _LEAST_EFFICIENCY * effective_size(weights)
        yield changed if is_sound else None


def _without(result: Posterior, row: int) -> LinearModel:
    return LinearModel(result.model.spec.changed(datasets=_other_rows(result.model.datasets, row)))


def _other_rows(datasets: Sequence[Dataset], row: int) -> Iterator[Dataset]:
    for data in datasets:
        kept = np.arange(len(data)) != row
        if kept.any():
            yield data.subset(kept)
        row -= len(data)
