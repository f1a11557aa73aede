"""Measures and removes the error of Laplace's approximation, by importance sampling."""

from dataclasses import dataclass

import numpy as np

from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.inference.mixture import effective_size, resample
from cobaya_gengp.models.base import each
from cobaya_gengp.models.joint import JointModel
from cobaya_gengp.results.ensemble import Ensemble

CURVES = 6000
LEAST_EFFICIENCY = 0.5
MOST_RESOLUTION_ERROR = 0.1  # in ln L


@dataclass
class Correction:
    ensemble: Ensemble  # exact, each sample with its curve
    log_evidence_shift: float
    efficiency: float
    resolution_error: float


def correct(ensemble: Ensemble, seed: int, curves: int = CURVES) -> Correction:
    """`ensemble` samples Laplace's posterior; its `known` may hold each sample's H0."""
    model = ensemble.model
    assert isinstance(model, JointModel)
    rng = np.random.default_rng(seed)
    chosen = ensemble.take(resample(ensemble.weights, curves))
    H0s = [None] * curves if chosen.known is None else chosen.known[:, 0]
    drawn, log_weights = np.empty((curves, len(model.sites))), np.empty(curves)
    with one_thread():
        for i, values in enumerate(progress("exact curves", each(chosen.values), total=curves)):
            normals = rng.standard_normal(len(model.sites))
            drawn[i], log_weights[i] = model.importance_draw(values, normals, H0s[i])
        resolution_error = _resolution_error(model, ensemble)
    top = np.max(log_weights, initial=-1e300)
    weights = np.exp(log_weights - top)
    efficiency = effective_size(weights) / curves if weights.any() else 0.0
    if efficiency < LEAST_EFFICIENCY:
        raise AccuracyError(
            "these data are too non-linear in H(z) for Laplace's approximation (importance-"
            f"sampling efficiency {efficiency:.0%}); use cobaya_gengp.GPBackground instead"
        )
    if not resolution_error < MOST_RESOLUTION_ERROR:
        raise AccuracyError(
            f"doubling the cells moves ln L by {resolution_error:.2g}, so the curve is not "
            f"resolved; run again with cells: {2 * model.cells.count}"
        )
    values = dict(model.observables.histories(chosen.values, drawn).values)
    exact = Ensemble(model, values, weights / weights.sum(), drawn)
    shift = float(top + np.log(weights.mean()))
    return Correction(exact.take(np.flatnonzero(weights)), shift, efficiency, resolution_error)


def _resolution_error(model: JointModel, ensemble: Ensemble) -> float:
    """The root-mean-square change of ln L over the posterior when the cells are doubled."""
    finer = JointModel(model.spec.changed(cells=min(2 * model.cells.count, 512)))
    probes = ensemble.spot_checks()
    changes = np.array([finer.evaluate(v)[0] - model.evaluate(v)[0] for v in each(probes.values)])
    # A sample on the edge of the physical region may be rejected by one of the two.
    return float(np.sqrt(np.mean(np.minimum(changes**2, 0.25))))
