"""Quantiles of weighted samples and of mixtures of Gaussians."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from cobaya_gengp.arrays import Array

ONE_SIGMA = tuple(ndtr([-1.0, 0.0, 1.0]).tolist())  # lower, median, upper
TWO_SIGMA = tuple(ndtr([-2.0, -1.0, 0.0, 1.0, 2.0]).tolist())

_PILOT_SIZE = 2000
_NEWTON_STEPS = 12
_POINTS_PER_BIN = 20


def effective_size(weights: Array) -> Any:
    """Kish's effective sample size, (sum w)^2 / sum w^2, along the last axis."""
    return weights.sum(axis=-1) ** 2 / np.vecdot(weights, weights)


def resample(weights: Array, n: int, offset: float = 0.5) -> Array:
    """The sorted indices of `n` equally weighted samples, by systematic resampling."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, (np.arange(n) + offset) / n * cumulative[-1], side="left")


def spatial_order(points: Array, weights: Array) -> Array:
    """Indices that keep neighbours together, so that `resample` spreads its picks evenly.

    They are the leaves of a k-d tree: `points` (count, dimension) are halved by weight, along
    each axis in turn.
    """
    order, cell = np.arange(len(points)), np.zeros(len(points), dtype=int)
    for depth in range(10 if points.shape[1] else 0):
        by_axis = np.lexsort((points[order, depth % points.shape[1]], cell))
        order, cell = order[by_axis], cell[by_axis]
        total = np.bincount(cell, weights[order])
        below = np.cumsum(weights[order]) - (np.cumsum(total) - total)[cell]
        cell = 2 * cell + (below > total[cell] / 2)
    return order


def balancing_weights(chosen: Array, points: Array, weights: Array) -> Array:
    """Weights of mean 1 that give a few `chosen` points the marginals of all the weighted ones.

    By raking, or iterative proportional fitting (Deming & Stephan 1940), over equally likely bins.
    """
    bins = len(chosen) // _POINTS_PER_BIN
    result = np.ones(len(chosen))
    if bins < 2:
        return result
    ends = weighted_quantiles(points, weights, np.arange(1, bins) / bins)
    places = [
        np.searchsorted(edges, column) for edges, column in zip(ends.T, chosen.T, strict=True)
    ]
    for place in places * 8:
        result *= len(chosen) / len(np.unique(place)) / np.bincount(place, result)[place]
    return result


def weighted_quantiles(values: Array, weights: Array, probabilities: ArrayLike) -> Array:
    """Quantiles along the first axis, leaving out NaN; NaN where nothing is left."""
    columns = values.reshape(len(values), -1).T
    levels = np.atleast_1d(np.asarray(probabilities, dtype=float))
    result = np.full((len(levels), len(columns)), np.nan)
    for i, column in enumerate(columns):
        kept = np.flatnonzero(~np.isnan(column) & (weights > 0))
        if len(kept):
            order = kept[np.argsort(column[kept])]
            share = weights[order] / weights[order].sum()
            result[:, i] = np.interp(levels, np.cumsum(share) - share / 2, column[order])
    return result.reshape(len(levels), *values.shape[1:])


def sample_quantiles(values: Array, probabilities: ArrayLike) -> Array:
    """`weighted_quantiles` of equally weighted columns, several times sooner."""
    ordered = np.sort(np.ascontiguousarray(values.T), axis=-1)  # NaN goes last
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=-1, keepdims=True) - 1, 0)
    place = np.clip((last + 1) * np.asarray(probabilities) - 0.5, 0, last)
    below, above = (
        np.take_along_axis(ordered, f(place).astype(int), -1) for f in (np.floor, np.ceil)
    )
    return (below + (above - below) * (place % 1)).T


def mixture_quantiles(
    means: Array, deviations: Array, weights: Array, probabilities: ArrayLike
) -> Array:
    """Solves sum_s w_s Phi((x - mean_s) / deviation_s) = p for x, in each column.

    `means` and `deviations` have the shape (samples, columns), and the result (probabilities,
    columns). NaN means are left out. Quantiles of a small pilot sample are the first guesses.
    """
    levels = np.atleast_1d(np.asarray(probabilities, dtype=float))
    if len(means) == 1:
        return means + ndtri(levels)[:, None] * deviations
    chosen = resample(weights, _PILOT_SIZE)
    normals = ndtri((np.arange(_PILOT_SIZE) * (np.sqrt(5) - 1) / 2 + 0.25) % 1)
    pilot = means[chosen] + normals[:, None] * deviations[chosen]
    *starts, lower, upper = weighted_quantiles(pilot, np.ones(_PILOT_SIZE), [*levels, 0.16, 0.84])
    result = np.array(starts)
    columns = zip(np.ascontiguousarray(means.T), np.ascontiguousarray(deviations.T), strict=True)
    for i, (mean, deviation) in enumerate(columns):
        width = upper[i] - lower[i] or 1e-6 * deviation.max()
        if not deviation.max() > 1e-5 * width:  # a sample of points
            result[:, i] = weighted_quantiles(mean, weights, levels)
            continue
        kept = ~np.isnan(mean)
        parts = mean[kept], np.maximum(deviation[kept], 1e-9 * width), weights[kept]
        result[:, i] = _solve(*parts, levels, result[:, i], width)
    return result


def _solve(
    mean: Array, deviation: Array, weights: Array, levels: Array, x: Array, width: float
) -> Array:
    """Newton's method on the mixture's distribution function, kept inside a bracket."""
    weights = weights / weights.sum()
    density_weights = weights / (deviation * np.sqrt(2 * np.pi))
    low, high = np.full_like(x, -np.inf), np.full_like(x, np.inf)
    active = np.arange(len(x))
    tails = np.minimum(levels, 1 - levels)
    for iteration in range(200):
        here = x[active]
        score = (here[:, None] - mean) / deviation
        excess = ndtr(score) @ weights - levels[active]
        density = np.exp(np.maximum(-0.5 * score * score, -300)) @ density_weights
        low[active] = np.where(excess < 0, here, low[active])
        high[active] = np.where(excess < 0, high[active], here)
        reach = 0.05 * width * 2.0**iteration
        step = np.clip(-excess / density, -reach, reach)
        if iteration >= _NEWTON_STEPS:  # a staircase: find a bracket, and halve it
            step = -np.copysign(0.05 * width * 2.0 ** (iteration - _NEWTON_STEPS), excess)
        inside = (here + step >= low[active]) & (here + step <= high[active])
        x[active] = np.where(inside, here + step, (low[active] + high[active]) / 2)
        # A Newton step squares the error, so the last one can be far larger than what remains.
        # A short step alone proves nothing: it may have started on one very narrow component.
        is_close = inside & (np.abs(step) < 1e-3 * width) & (np.abs(excess) < 3e-3 * tails[active])
        active = active[~is_close & (high[active] - low[active] > 1e-6 * width)]
        if not len(active):
            break
    return x
