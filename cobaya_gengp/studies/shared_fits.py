"""Many mocks at many hyperparameters: one factorisation of each serves every mock."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.mixture import ONE_SIGMA, sample_quantiles
from cobaya_gengp.results.poles import sign_is_unknown
from cobaya_gengp.solvers.models.base import batches
from cobaya_gengp.studies.shared_model import SharedModel
from cobaya_gengp.studies.targets import Targets

_MOST_STORED = 50_000_000  # numbers of four bytes
_FEWEST_DRAWS = 20  # with a derivative, for a band of it


class Estimates(NamedTuple):
    """Each is (mocks, z), and NaN where a mock has no band.

    `miss` and `error` are the posterior's mean less the truth, and its standard deviation. A ratio
    may have neither, so for all but H and y they are its median and half its 68.3% interval.
    """

    miss: Array
    error: Array
    below_truth: Array  # the posterior's mass


def log_likelihoods(shared: SharedModel, measured: Array, points: Array) -> Array:
    """Shape (mocks, points), at points in their sampled form; -inf where one is not allowed."""
    count, size = measured.shape
    result = np.full((len(points), count), -np.inf)
    allowed = np.flatnonzero(shared.is_allowed(points))
    for batch, given in shared.conditioned(points[allowed], size * count // 8):
        result[allowed[batch]] = given.predictive.log_densities(measured)
    return np.ascontiguousarray(result.T) - size / 2 * np.log(2 * np.pi)


def estimates(
    targets: Targets,
    measured: Array,
    mocks: Array,
    points: Array,
    picks: Array,
    rng: np.random.Generator,
) -> dict[str, Estimates]:
    """Estimate the targets of these mocks, each from its `picks`: equally likely `points`."""
    shape, each = (len(mocks), len(targets.z)), picks.shape[1]
    by_name = {name: Estimates(*np.empty((3, *shape))) for name in targets.names}
    truths = {}
    for name in by_name:
        truth = targets.truths[name] - targets.shifts.get(name, 0.0)
        truths[name] = np.broadcast_to(truth, (len(measured), shape[1]))[mocks]
    first, parts = targets.names[0], -(-picks.size * (targets.size + shape[1]) // _MOST_STORED)
    for part in np.array_split(np.arange(len(mocks)), min(parts, len(mocks))):
        used, owner = np.unique(picks[part], return_inverse=True)
        owner = owner.reshape(len(part), each)
        data, truth = measured[mocks[part]], truths[first][part]
        misses, errors, terms = _draws(targets, data, truth, points[used], owner, rng)
        values = targets.shared.priors.columns(points[used])
        for batch in batches(len(part), each * targets.size // 4):
            rows, picked = part[batch], owner[batch]
            drawn = targets.of_terms(terms[batch].reshape(picked.size, -1, shape[1]))
            for name, draws in drawn.items():
                if targets.is_gaussian(name):
                    summary = _of_mixture(misses[batch].astype(float), errors[picked])
                else:
                    miss = draws.reshape(*picked.shape, -1) - truths[name][rows, None]
                    is_smooth = targets.has(name, values)[picked]
                    if denominator := targets.denominator(name):
                        density = drawn[denominator] + targets.shifts.get(denominator, 0.0)
                        is_blank = _has_no_band(density.reshape(miss.shape), is_smooth)
                        miss = np.where(is_blank[:, None], np.nan, miss)
                    summary = of_draws(miss, is_smooth, rng)
                for whole, piece in zip(by_name[name], summary, strict=True):
                    whole[rows] = piece
    return by_name


def _has_no_band(density: Array, is_smooth: Array) -> Array:
    """(mocks, z), from (mocks, draws, z): a fit's own rule for w, on the curves that it uses.

    A fit has more draws, so a mock on the border of that rule may fall on its other side here.
    """
    by_draw = np.where(is_smooth[..., None], density, np.nan).swapaxes(0, 1)
    return sign_is_unknown(by_draw.reshape(len(by_draw), -1), is_few=True).reshape(
        by_draw.shape[1:]
    )


def of_draws(miss: Array, is_smooth: Array, rng: np.random.Generator) -> Estimates:
    """Estimate from (mocks, draws, z), leaving out draws on which a quantity is undefined."""
    miss[~is_smooth] = np.nan
    count = np.count_nonzero(miss == miss, axis=1)
    columns = miss.swapaxes(0, 1).reshape(miss.shape[1], -1)
    lower, median, upper = sample_quantiles(columns, ONE_SIGMA).reshape(3, *count.shape)
    # The truth takes a random place in its gap, so that a right band covers exactly as it claims.
    below = (np.count_nonzero(miss < 0, axis=1) + rng.random((len(miss), 1))) / (count + 1)
    has_band = (count >= _FEWEST_DRAWS) & (2 * count >= is_smooth.sum(axis=1, keepdims=True))
    return Estimates(*np.where(has_band, [median, (upper - lower) / 2, below], np.nan))


def _of_mixture(misses: Array, errors: Array) -> Estimates:
    variance = misses.var(axis=1) + np.mean(errors**2, axis=1)
    below = ndtr(-misses / np.maximum(errors, 1e-100)).mean(axis=1)
    return Estimates(misses.mean(axis=1), np.sqrt(variance), below)


def _draws(
    targets: Targets,
    measured: Array,
    truth: Array,
    points: Array,
    picks: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """The first term's miss at each pick and its error at each point; and a draw for each pick."""
    count = len(targets.z)
    order, ends = np.argsort(picks, None), np.append(0, np.cumsum(np.bincount(picks.ravel())))
    misses, terms = (np.empty((picks.size, size), np.float32) for size in (count, targets.size))
    errors = np.empty((len(points), count))
    with progress("bands of the mocks", total=len(points)) as bar:
        for batch, given in targets.shared.conditioned(points, 4 * targets.size**2):
            offset, response, roots = targets.posterior(given)
            errors[batch] = roots[:, 0, :count]
            for i, point in enumerate(range(batch.start, batch.stop)):
                entries = order[ends[point] : ends[point + 1]]
                rows = entries // picks.shape[1]
                mean = measured[rows] @ response[i] + offset[i]
                misses[entries] = mean[:, :count] - truth[rows]
                terms[entries] = mean + rng.standard_normal((len(rows), len(roots[i]))) @ roots[i]
            bar.update(len(offset))
    return misses.reshape(*picks.shape, -1), errors, terms.reshape(*picks.shape, -1)
