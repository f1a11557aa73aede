"""A fit's data as linear in its unknowns, for the tests that need thousands of refits."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.linear_gaussian import LinearData, LinearGaussian
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.unknowns import PARAMETERS, Unknowns
from cobaya_gengp.solvers.sampled_curves import curves_at_sites
from cobaya_gengp.verdicts.normal_priors import prior_chi2, shaped_priors

_CANDIDATES = 512
_HELD_TO = 0.03  # of its error: how closely a parameter is held at an edge
_LOOSE_SCALE = 0.1  # a share of H


class LinearisedFit(NamedTuple):
    """The data, as linear in the unknowns. The last `assumed` rows are part of the prior.

    Each column of `by_flat` is what the range of a parameter with a flat prior does to them.
    """

    unknowns: Unknowns
    data: LinearData
    by_flat: Array
    assumed: int = 0


def linearised(model: Model, posterior: Ensemble) -> LinearisedFit:
    """Linearise about the sample that fits best, where the data are nearest to linear.

    Normal priors count, or else it could lie far out along a degeneracy of the data.
    """
    if model.is_linear:
        reduced, size = model.observables, len(model.observables.observed)
        data = LinearData(reduced.observed, np.pad(reduced.whitener, [(0, 0), (1, 0)]))
        return LinearisedFit(model.unknowns, data, np.empty((size, 0)))
    some = posterior.spot_checks(_CANDIDATES)
    curves = curves_at_sites(model, some)
    misfits = np.square(model.observables.residual(some.values, curves)).sum(axis=1)
    misfits += sum(prior_chi2(prior, sampled) for prior, sampled in shaped_priors(some))
    best = np.nan_to_num(misfits, nan=np.inf).argmin(keepdims=True)
    values, curve = some.take(best).values, curves[best]
    unknowns = model.unknowns_about(values)
    batch = unknowns.linearise(values, unknowns.packed(values, curve))
    observed, slopes, parameters = batch.observed[0], batch.jacobian[0], unknowns.parameters
    by_flat = (slopes[:, unknowns.spans[PARAMETERS]] * parameters.width)[:, parameters.is_flat]
    linear = LinearisedFit(unknowns, LinearData(observed, slopes), by_flat)
    return _with_loose_scale(linear, curve[0]) if model.observables.has_points else linear


def held_at_edges(linear: LinearisedFit, values: Values) -> LinearisedFit | None:
    """Hold each parameter at any edge of its prior that the linear fit would pass; None if none.

    The normals that stand for flat priors have no edges, so they would let a neutrino mass go
    negative and absorb a tension. As in an active-set method (Nocedal & Wright 2006, section
    16.5), the parameter that is furthest out gets one very precise row, and the fit is repeated.
    `values` are one sample of the hyperparameters.
    """
    block, first = linear.unknowns.parameters, linear.unknowns.spans[PARAMETERS].start
    prior, held = linear.unknowns.prior(values), None
    low, high = np.reshape([(own.low, own.high) for own in block.priors], (-1, 2)).T
    for _ in block.priors:
        fit = LinearGaussian(prior, linear.data)
        mean = fit.mean[0, first:]
        error = np.sqrt(np.abs(fit.covariance[0].diagonal()[first:])) + 1e-6 * block.width
        beyond = np.abs(mean - mean.clip(low, high)) / error
        if not beyond.max() > 0:
            break
        i, at = beyond.argmax(), len(linear.data.observed) - linear.assumed
        row = np.eye(linear.unknowns.size)[first + i] / (_HELD_TO * error[i])
        observed = np.insert(linear.data.observed, at, row[first + i] * mean.clip(low, high)[i])
        data = LinearData(observed, np.insert(linear.data.jacobian, at, row, axis=0))
        of_flat = (row[first:] * block.width)[block.is_flat]
        by_flat = np.insert(linear.by_flat, at, np.pad(of_flat, (0, linear.assumed)), axis=0)
        held = linear = linear._replace(data=data, by_flat=by_flat)
        low[i], high[i] = -np.inf, np.inf
    return held


def _with_loose_scale(linear: LinearisedFit, curve: Array) -> LinearisedFit:
    """Once linearised, data that have no scale would be fitted best by H = 0.

    A wide prior on the scale would also turn the wiggles of `curve` into a mode. So one more row
    holds H near it. Its error counts as a flat parameter, so the scale itself stays unknown.
    """
    observed, slopes, _ = linear.data
    row = np.zeros(slopes.shape[1])
    row[: len(curve)] = 1 / (_LOOSE_SCALE * curve.sum())
    data = LinearData(np.append(observed, 1 / _LOOSE_SCALE), np.vstack([slopes, row]))
    return LinearisedFit(linear.unknowns, data, block_diag(linear.by_flat, 1.0), 1)
