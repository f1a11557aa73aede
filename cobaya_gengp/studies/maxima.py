"""The optimised hyperparameters of each mock, climbed to from the best of the shared samples."""

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.optimise import NEGLIGIBLE, climb, height, maximise
from cobaya_gengp.parameters import Role
from cobaya_gengp.solvers.best import best_point
from cobaya_gengp.solvers.models.linear import LinearModel
from cobaya_gengp.studies.shared_fits import log_likelihoods
from cobaya_gengp.studies.shared_model import SharedModel

MISSED_PEAK = 0.02  # in ln L

_CHECKED = 8
_EXCHANGED = 500  # maxima of other mocks that each one tries
_BORROWED = 100


def checked_maxima(
    shared: SharedModel, measured: Array, leaders: Array, seed: int
) -> tuple[Array, Array]:
    """Each mock's maximum, and for the first few, how much higher that of `fit` is.

    If the quick search misses more than one of those, every mock gets the slow one of `fit`.
    """
    points, scores = maxima(shared, measured, leaders)
    shortfalls = np.zeros(_CHECKED)
    for i, values in enumerate(progress("checking the maxima", measured)):
        if i == _CHECKED and (shortfalls > MISSED_PEAK).sum() <= 1:
            return points, shortfalls
        mock = shared.model.with_values(values)
        point = best_point(mock, seed)
        if (gain := height(mock.log_likelihood, mock.priors, point[None])[0] - scores[i]) > 0:
            points[i], shortfalls[i : i + 1] = point, gain
    return points, np.zeros(_CHECKED)


def maxima(shared: SharedModel, measured: Array, leaders: Array) -> tuple[Array, Array]:
    """Each mock's best point and its score; `leaders` is (mocks, candidates, parameters)."""
    model = shared.model
    mocks = progress(
        "optimising the mocks", zip(measured, leaders, strict=True), total=len(leaders)
    )
    peaks = [_best(model.with_values(values), starts) for values, starts in mocks]
    points, scores = (np.array(column) for column in zip(*peaks, strict=True))
    # Mocks resemble each other, so one's maximum often shows another a peak that it missed.
    others = points[:_EXCHANGED].copy()
    tried = log_likelihoods(shared, measured, others) + model.priors.log_shape(others)
    for i in np.flatnonzero(tried.max(axis=1) > scores + NEGLIGIBLE):
        points[i], scores[i] = _best(model.with_values(measured[i]), others[[tried[i].argmax()]])
    if model.mean.expansion or len(model.kernel.terms) > 1:
        of_mean = [prior.parameter.role is Role.MEAN for prior in model.priors.free]
        for i in progress("seeking other maxima", range(len(measured))):
            mock, starts = (
                model.with_values(measured[i]),
                np.where(of_mean, points[i], others[:_BORROWED]),
            )
            heights = height(mock.log_likelihood, mock.priors, starts)
            # Where a term is switched off ln L is level, and no climb leaves that plateau.
            heights[np.abs(heights - scores[i]) < 10 * NEGLIGIBLE] = -np.inf
            point, score = climb(mock.log_likelihood, mock.priors, starts[heights.argmax()])
            if score > scores[i]:
                points[i], scores[i] = point, score
    return points, scores


def _best(model: LinearModel, starts: Array) -> tuple[Array, float]:
    return maximise(model.log_likelihood, model.priors, starts, are_near=True)
