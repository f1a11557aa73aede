"""Smooth densities of weighted samples in one and two dimensions, for the triangle plot."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft, ndimage

from cobaya_gengp.arrays import Array
from cobaya_gengp.inference.mixture import ONE_SIGMA, effective_size, weighted_quantiles

SHARES = (0.95, 0.68)

_BINS, _PADDED = 128, 256
_BATCHES = 32
_FLAT = 0.45  # of the prior's range, between the one-sigma quantiles; a flat posterior has 0.68
_FLAT_SMOOTHING = 0.55  # in standard deviations: less would draw contours around noise
_SPECK = 0.015  # of the weight


@dataclass(frozen=True)
class Axis:
    """One parameter in bins. `spread` is in bins, and `count` is of independent samples.

    `walls` says whether each end is that of the prior.
    """

    centres: Array
    place: Array
    walls: tuple[bool, bool]
    spread: float
    count: float
    is_flat: bool

    @classmethod
    def of(cls, column: Array, weights: Array, prior: tuple[float, float], is_chain: bool) -> Self:
        low, lower, _, upper, high = weighted_quantiles(column, weights, [2e-3, *ONE_SIGMA, 0.998])
        margin = 0.08 * (high - low) or np.ptp(column)
        low, high = max(low - margin, prior[0]), min(high + margin, prior[1])
        step = (high - low) / (_BINS - 1)
        # Many curves may share one value of a hyperparameter: they count once.
        count = effective_size(np.bincount(np.unique(column, return_inverse=True)[1], weights))
        if is_chain:
            count = min(count, _independent(column, weights))
        return cls(
            np.linspace(low, high, _BINS),
            (column - low) / step,
            (low == prior[0], high == prior[1]),
            max((upper - lower) / 2 / step, 1.0),
            count,
            upper - lower > _FLAT * (prior[1] - prior[0]),
        )

    def smoothing(self, dimensions: int) -> float:
        """In bins, by Scott's rule."""
        scott = self.count ** (-1 / (dimensions + 4))
        return self.spread * max(min(1.7 * scott, 0.45), scott, _FLAT_SMOOTHING * self.is_flat)

    @property
    def support(self) -> Array:
        """How much of each padded bin the prior allows."""
        found, middle = np.ones(_PADDED), (_BINS + _PADDED) // 2
        if self.walls[0]:
            found[0], found[middle:] = 0.5, 0
        if self.walls[1]:
            found[_BINS - 1], found[_BINS:middle] = 0.5, 0
        return found


def marginal(axis: Axis, weights: Array) -> Array:
    """At the centres, with a peak of 1."""
    density = _smoothed(_binned([axis], weights), np.full((1, 1), axis.smoothing(1) ** 2), [axis])
    return density / density.max()


def joint(x: Axis, y: Axis, weights: Array) -> tuple[Array, list[float]]:
    """The density by (x, y), and the levels above which the samples have SHARES of their weight."""
    binned, widths = _binned([x, y], weights), np.array([x.smoothing(2), y.smoothing(2)])
    covariance = np.cov(x.place, y.place, aweights=weights)
    correlation = covariance / np.sqrt(np.outer(*[covariance.diagonal()] * 2))
    density = _smoothed(binned, correlation * np.outer(widths, widths) + 0.5 * np.eye(2), [x, y])
    at_samples = ndimage.map_coordinates(density, [x.place, y.place], order=1)
    levels = weighted_quantiles(at_samples, weights, 1 - np.array(SHARES))
    levels = np.maximum(levels, [1e-9 * density.max(), 2e-9 * density.max()])
    for level in levels:
        for sign in (1, -1):  # islands, then holes
            patches, _ = ndimage.label(sign * (density - level) > 0)
            is_speck = np.bincount(patches.ravel(), binned.ravel()) < _SPECK * weights.sum()
            is_speck[[0, np.bincount(patches.ravel())[1:].argmax() + 1] if patches.any() else 0] = 0
            if sign < 0:  # a corner that is cut off by a contour is no hole
                is_speck[
                    np.concatenate([patches[[0, -1]].ravel(), patches[:, [0, -1]].ravel()])
                ] = 0
            density[is_speck[patches]] = level * (1 - 1e-3 * sign)
    return density, levels.tolist()


def _binned(axes: list[Axis], weights: Array) -> Array:
    places = np.rint([axis.place for axis in axes]).astype(int)
    inside = ((places >= 0) & (places < _BINS)).all(axis=0)
    shape = (_BINS,) * len(axes)
    flat = np.ravel_multi_index(tuple(places[:, inside]), shape)
    return np.bincount(flat, weights[inside], _BINS ** len(axes)).reshape(shape)


def _smoothed(binned: Array, covariance: Array, axes: list[Axis]) -> Array:
    """A Gaussian kernel, with a second pass that takes back most of the widening of the first."""
    shape, inside = (_PADDED,) * len(axes), (slice(_BINS),) * len(axes)
    steps = [*[fft.fftfreq(_PADDED)] * (len(axes) - 1), fft.rfftfreq(_PADDED)]
    waves = 2 * np.pi * np.stack(np.meshgrid(*steps, indexing="ij"), axis=-1)
    kernel = np.exp(-0.5 * np.vecdot(waves @ covariance, waves))

    def blurred(image: Array) -> Array:
        return fft.irfftn(fft.rfftn(image, shape) * kernel, shape)[inside]

    support = axes[0].support if len(axes) == 1 else np.outer(*(axis.support for axis in axes))
    allowed = blurred(support)
    first = np.maximum(blurred(binned) / allowed, 0)
    return first * np.maximum(blurred(binned / (first + 0.02 * first.max())) / allowed, 0)


def _independent(column: Array, weights: Array) -> float:
    """From the scatter between the means of consecutive batches."""
    batch = np.arange(len(column)) * _BATCHES // len(column)
    means = np.bincount(batch, weights * column) / np.maximum(np.bincount(batch, weights), 1e-300)
    return max(_BATCHES * float(np.cov(column, aweights=weights)) / means.var(ddof=1), _BATCHES)
