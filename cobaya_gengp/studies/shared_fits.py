"""Many mocks at many hyperparameters: one factorisation of each serves every mock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.gp.conditioning import Conditioned, Predictor
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.models.base import batches
from cobaya_gengp.models.linear import LinearModel
from cobaya_gengp.studies.mocks import Mocks, is_allowed


@dataclass
class Posterior:
    """One mock's hyperparameters: weighted `rows` of a table of points that all mocks share."""

    rows: Array
    weights: Array


@dataclass
class Estimates:
    """The posterior's mean, its standard deviation and its mass below the truth: (mocks, z)."""

    mean: Array
    deviation: Array
    below_truth: Array


def log_likelihoods(model: LinearModel, measured: Array, points: Array) -> Array:
    """Shape (mocks, points), at points in their sampled form; -inf where one is not allowed."""
    count, size = measured.shape
    result = np.full((len(points), count), -np.inf)
    allowed = np.flatnonzero(is_allowed(model, points))
    for batch, given in _conditioned(model, points[allowed], size * max(size, count // 8)):
        whitener = given.whitener[..., :-1]
        white = (whitener.reshape(-1, size) @ measured.T).reshape(-1, size, count)
        white += given.residual[..., None]
        log_volume = np.log(np.diagonal(whitener, axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        result[allowed[batch]] = log_volume - 0.5 * np.einsum("som,som->sm", white, white)
    return np.ascontiguousarray(result.T) - size / 2 * np.log(2 * np.pi)


def estimates(
    model: LinearModel, mocks: Mocks, z: Array, points: Array, posteriors: Sequence[Posterior]
) -> Estimates:
    """Each mock's mixture of Gaussians at `z`, summed one shared point at a time."""
    mock = np.repeat(np.arange(len(posteriors)), [len(found.rows) for found in posteriors])
    weights = np.concatenate([found.weights / found.weights.sum() for found in posteriors])
    used, owner = np.unique(np.concatenate([p.rows for p in posteriors]), return_inverse=True)
    order, ends = np.argsort(owner, kind="stable"), np.append(0, np.cumsum(np.bincount(owner)))
    predictor = Predictor(model.kernel, model.sites, [(Sites(z), 0)])
    size = len(model.sites)
    error, square, below = np.zeros((3, *mocks.truth.shape))
    with progress("bands of the mocks", total=len(used)) as bar:
        for batch, given in _conditioned(model, points[used], size * max(size, len(z))):
            gain = predictor.gain(given)
            variance = predictor.prior_variance(given.values) - (gain**2).sum(axis=1)
            variance = np.maximum(variance, 1e-200)
            offset = model.mean.at(given.values, z) + np.vecmat(given.residual, gain)
            response = given.whitener[..., :-1].swapaxes(1, 2) @ gain
            for i, point in enumerate(range(batch.start, batch.stop)):
                entries = order[ends[point] : ends[point + 1]]
                rows, weight = mock[entries], weights[entries, None]
                miss = mocks.measured[rows] @ response[i] + offset[i] - mocks.truth[rows]
                error[rows] += weight * miss
                square[rows] += weight * (miss**2 + variance[i])
                below[rows] += weight * ndtr(-miss / np.sqrt(variance[i]))
            bar.update(len(gain))
    return Estimates(mocks.truth + error, np.sqrt(np.maximum(square - error**2, 0)), below)


def _conditioned(
    model: LinearModel, points: Array, numbers_each: int
) -> Iterator[tuple[slice, Conditioned]]:
    """Given measurements of zero, so that any mock's whitened residual is one product away."""
    blank = model.with_values(np.zeros(len(model.sites) - 1))
    for batch in batches(len(points), numbers_each):
        yield batch, blank.condition(model.priors.columns(points[batch]))
