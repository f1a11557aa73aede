"""For a large table: a projection of the data on few nodes that is as good as the exact model.

The curve at the data is interpolated from the nodes, as in the subset-of-regressors approximation
(Rasmussen & Williams 2006, section 8.3.1). Two checks make that safe: what it discards must be
noise, by a chi2 test at each finer scale, and its ln L must match the exact one on the posterior.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model, each
from cobaya_gengp.solvers.models.compressed import CompressedModel, project

_AGREEMENT = 0.01  # in ln L, and in standard deviations of H0
_LOOSEST_SCATTER, _LOOSEST_ERROR = 0.2, 0.05  # in those two
_EXACT_CHECKS = 8
_FALSE_ALARM = 1e-3  # the chance that noise at one scale is taken for structure


def coarsest_safe_compression(exact: Model, fewest_nodes: int = 0) -> CompressedModel | None:
    """The coarsest one that discards nothing but noise, at every finer scale.

    Structure there could make a rough curve the best fit. A compressed model would never find
    that mode, and would agree with the exact one on the smooth curves that it does find.
    """
    counts = exact.node_counts()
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


class Compression(NamedTuple):
    """A compressed model, with the mean of the exact ln L less its own, and the error of that."""

    model: CompressedModel
    log_likelihood_shift: float
    shift_error: float


def adequate_compression(
    exact: Model, posterior: Ensemble, must_compress: bool = False
) -> Compression | None:
    """The coarsest one that agrees with `exact` on samples of the posterior.

    The finest one stands in for the exact on most of them. If one `must_compress`, it may itself
    be used under a looser bound, on the scatter of ln L and not on its average.
    """
    counts = exact.node_counts()
    if not counts:
        return None
    checks, finest = posterior.spot_checks(), CompressedModel(exact, counts[-1])
    reference = finest.evaluate_batch(checks.values)
    models = [*(CompressedModel(exact, nodes) for nodes in counts[:-1]), finest]
    evaluations = [*(model.evaluate_batch(checks.values) for model in models[:-1]), reference]
    errors = [_errors(rows, reference) for rows in evaluations]
    # Where coarse and fine differ most, the fine one is likeliest to be wrong too.
    rows = np.argsort(np.abs(errors[max(len(errors) - 2, 0)][0]))
    rows = rows[
        np.linspace(0, len(rows) - 1, _EXACT_CHECKS if len(counts) > 1 else len(rows), dtype=int)
    ]
    points = progress("exact likelihood", each(checks.take(rows).values), total=len(rows))
    finest_error = _errors(
        reference[:, rows], np.array([exact.evaluate(values) for values in points]).T
    )
    for model, error in zip(models, errors, strict=True):
        if (_size(error) + _size(finest_error)).max() < _AGREEMENT:
            return Compression(model, 0.0, 0.0)
    if (
        must_compress
        and finest_error[0].std() < _LOOSEST_SCATTER
        and _size(finest_error)[1:].max() < _LOOSEST_ERROR
    ):
        return Compression(
            finest, -float(finest_error[0].mean()), float(finest_error[0].std() / len(rows) ** 0.5)
        )
    return None


def _errors(approximate: Array, truth: Array) -> Array:
    """The errors of ln L; and those of H0's mean and error, in units of that error."""
    unit = np.maximum(truth[2], 1e-3 * truth[1].std() + 1e-300)
    return (approximate - truth) / np.array([np.ones_like(unit), unit, unit])


def _size(errors: Array) -> Array:
    return np.sqrt(np.mean(errors**2, axis=1))
