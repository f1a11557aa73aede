"""What the verdicts need for a curve whose prior is not Gaussian where the data are linear.

A Gaussian in its place would let quintessence cross w = -1, and so absorb the very tensions that
it cannot resolve. The check of agreement therefore takes each curve as a hyperparameter, and the
trials of a prior's edge sift curves of the true prior.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.sieve import Sieve, fixed_normals, weights_of
from cobaya_gengp.solvers.models.transformed import KNOWN_CURVE
from cobaya_gengp.solvers.models.unknowns import Unknowns
from cobaya_gengp.verdicts.linearised import linearised

_CURVES, _REDSHIFTS = 2048, 5


def with_known_curves(posterior: Ensemble) -> Ensemble:
    """The ensemble with each sample's curve among its values, if it is a transformed GP."""
    curve, values = posterior.model.curve, posterior.values
    if not curve.linear_in or posterior.known is None:
        return posterior
    return replace(
        posterior, values=values | {KNOWN_CURVE: curve.transformed(values, posterior.known)}
    )


def with_prior_curves(model: Model, values: dict[str, Array], seed: int) -> dict[str, Array]:
    """Samples of the prior, each with one curve of its own, if that is a transformed GP."""
    if not model.curve.linear_in:
        return values
    drawn = model.unknowns.curve.prior(values)[0].draw(1, np.random.default_rng(seed))[:, 0]
    return {**values, KNOWN_CURVE: model.curve.transformed(values, drawn)}


class SiftedBands:
    """The evidence and the band of w at any hyperparameters, by one linearisation of the data."""

    def __init__(self, posterior: Ensemble) -> None:
        model, curve = cast(JointModel, posterior.model), posterior.model.curve
        linear = linearised(model, posterior)
        about = posterior.spot_checks(1).values
        self._curve, self._data = curve, linear.data
        self._unknowns = Unknowns(model.observables, model.priors, linear.unknowns.names, about)
        self._reading = curve.grid.reading(np.linspace(0, model.z_max, _REDSHIFTS)).value

    def solve(self, values: Values) -> tuple[Array, Array, Array]:
        """ln of the evidence, and the mean and the deviation of 1 + w, for each sample."""
        sieve, rows = Sieve(self._curve, self._unknowns.prior(values), self._data), []
        for curves, log_likes in sieve.sifted(fixed_normals(_CURVES, sieve.size)):
            weights, shown = weights_of(log_likes), curves @ self._reading.T.astype(curves.dtype)
            mean = weights @ shown
            log_evidence = log_likes.max() - np.log(weights.max())
            rows.append((log_evidence, mean, np.sqrt(weights @ (shown - mean) ** 2)))
        log_evidences, means, deviations = map(np.array, zip(*rows, strict=True))
        return log_evidences, means, deviations
