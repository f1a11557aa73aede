"""Finds a cheaper model that is as good as the exact one where the posterior lies."""

import numpy as np
from scipy.special import chdtrc

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.models.base import Model, each
from cobaya_gengp.models.compressed import CompressedModel, project
from cobaya_gengp.results.ensemble import Ensemble

_NODES = (48, 96, 192, 384)
_FEWEST_POINTS = 150
_AGREEMENT = 0.01  # in ln L, and in standard deviations of H0
_FALSE_ALARM = 1e-3  # the chance that noise at one scale is taken for structure


def node_counts(model: Model) -> list[int]:
    """The compressions worth trying. Scatter and short periods lie in what they discard."""
    if not model.is_linear or len(model.sites) <= _FEWEST_POINTS:
        return []
    if model.kernel.scatter_names or model.kernel.is_periodic:
        return []
    distinct = len(np.unique(model.sites.points[:-1]))
    return sorted({min(n, distinct) for n in _NODES if 2 * min(n, distinct) < len(model.sites)})


def coarsest_safe_compression(exact: Model, fewest_nodes: int = 0) -> CompressedModel | None:
    """The coarsest one that discards nothing but noise, at every finer scale.

    Structure there could make a rough curve the best fit. A compressed model would never find
    that mode, and would agree with the exact one on the smooth curves that it does find.
    """
    counts = node_counts(exact)
    if not counts:
        return None
    points, distinct = len(exact.sites) - 1, len(np.unique(exact.sites.points[:-1]))
    safe, finer_rank, finer_leftover = None, points, 0.0
    for nodes in counts[::-1]:
        _, _, reduced, leftover = project(exact.datasets, nodes)
        modes, chi2 = finer_rank - len(reduced), leftover - finer_leftover
        if nodes < distinct and chdtrc(modes, chi2) < _FALSE_ALARM:
            break
        if safe is None or nodes >= fewest_nodes:
            safe = nodes
        finer_rank, finer_leftover = len(reduced), leftover
    return CompressedModel(exact, safe) if safe else None


def adequate_compression(exact: Model, posterior: Ensemble) -> CompressedModel | None:
    """The coarsest one that agrees with `exact` on samples of the posterior."""
    counts = node_counts(exact)
    if not counts:
        return None
    probes = posterior.spot_checks()
    truth = evaluations(exact, probes)
    for nodes in counts:
        model = CompressedModel(exact, nodes)
        error = evaluations(model, probes) - truth
        error[1:] /= np.maximum(truth[2], 1e-3 * truth[1].std() + 1e-300)
        if np.sqrt(np.mean(error**2, axis=1)).max() < _AGREEMENT:
            return model
    return None


def evaluations(model: Model, ensemble: Ensemble) -> Array:
    points = progress("exact likelihood", each(ensemble.values), total=len(ensemble))
    return np.array([model.evaluate(values) for values in points]).T


def affordable_samples(model: Model) -> int:
    """How many samples a reconstruction keeps; each costs a factorisation for every band."""
    size = len(model.sites) if model.curve.has_process else 1
    return int(np.clip(1e10 / size**3, 2000, 40_000))
