"""A few lenses whose time-delay distances fix those of all the others.

A lens depends on two redshifts, so no grid in one of them can serve a large sample. But all the
distances follow from one smooth curve, so that each is nearly a fixed linear combination of a few.
The empirical interpolation method (Barrault et al. 2004, C. R. Math. 339, 667) finds those few,
from the distances in a set of trial universes.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr, solve_triangular

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology.distances import C_KM_S, transverse_distance

_UNIVERSES, _STEPS, _WAVES = 320, 2048, 48
_TOLERANCE = 3e-5  # of a row's relative error, as a root mean square over the trial universes


class LensNodes(NamedTuple):
    """Every row's prediction is `weights` @ those of the `rows` that are kept as nodes."""

    rows: Array
    weights: Array


def lens_nodes(z: Array, z_source: Array, is_stepped: Array, has_drift: bool) -> LensNodes:
    """Choose the nodes among rows of D_M / z, times D_M(source) / D_M(between) for a lens.

    Other rows have a `z_source` of 0. A drift is a smooth factor, or one on those `is_stepped`.
    """
    return _chosen(np.array([z, z_source, is_stepped], dtype=float).tobytes(), has_drift)


@lru_cache(maxsize=4)  # Each mock of a sample, and each fit, has a probe with the same redshifts.
def _chosen(columns: bytes, has_drift: bool) -> LensNodes:
    z, z_source, is_stepped = np.frombuffer(columns).reshape(3, -1)
    trials = _trial_predictions(z, z_source, is_stepped, has_drift)
    size = trials.mean(axis=0)
    # With pivoting, QR takes at each step the row that those before it predict worst.
    triangle, order = qr(trials / size / np.sqrt(_UNIVERSES), mode="r", pivoting=True)
    count = np.count_nonzero(np.abs(triangle.diagonal()) > _TOLERANCE)
    weights = np.empty((len(z), count))
    weights[order] = solve_triangular(triangle[:count, :count], triangle[:count]).T
    return LensNodes(order[:count], weights * size[:, None] / size[order[:count]])


def _trial_predictions(z: Array, z_source: Array, is_stepped: Array, has_drift: bool) -> Array:
    """The rows, of shape (universes, rows), in curved LCDM with rough changes of 10% in H."""
    rng = np.random.default_rng(0)
    edges = np.linspace(0, np.log1p(max(z.max(), z_source.max())), _STEPS + 1)
    middles = (edges[1:] + edges[:-1]) / 2

    def random_factor(at: Array) -> Array:
        harmonics = np.arange(1, _WAVES + 1)
        amplitudes = 0.1 * rng.standard_normal((_UNIVERSES, _WAVES)) / harmonics**1.5
        return np.exp(amplitudes @ np.cos(np.outer(harmonics, np.pi * at / edges[-1])))

    omegam, omk = rng.uniform((0.1, -0.3), (0.6, 0.3), (_UNIVERSES, 2)).T[:, :, None]
    expansion = np.sqrt(omegam * np.exp(3 * middles) + 1 - omegam) * random_factor(middles)
    steps = np.exp(middles) / expansion * edges[1]
    comoving = np.pad(np.cumsum(steps, axis=1), ((0, 0), (1, 0)))  # in Hubble lengths
    near, far = (
        np.array([np.interp(np.log1p(at), edges, row) for row in comoving]) for at in (z, z_source)
    )
    lens, source, between = (transverse_distance(x, C_KM_S, omk) for x in (near, far, far - near))
    trials = lens / z * np.where(z_source > 0, source / between, 1.0)
    if is_stepped.any():
        return trials * (1 + rng.normal(0, 0.05, (_UNIVERSES, 1)) * is_stepped)
    return trials * random_factor(np.log1p(z)) if has_drift else trials
