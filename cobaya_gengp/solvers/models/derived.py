"""The derived columns of a chain that integrates the curve out.

A sample leaves them uncertain, as it holds no curve. Auxiliary unit normals draw them from their
linearised posterior, so that the columns have their whole widths and their correlations.
"""

from collections.abc import Sequence

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.physics.cosmology.growth import SIGMA8
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel


def drawn_names(model: Model) -> list[str]:
    """The derived parameters that have an auxiliary normal each. The others follow them."""
    names = [model.uncertain] if model.uncertain else []
    return names + [SIGMA8.name] * (SIGMA8.name in model.curve.derived)


def names_of_the_curve(model: Model) -> list[str]:
    """The derived parameters that other data, or another kernel, would change."""
    names = drawn_names(model)
    return names + ["ln_lensing", "S8"] * (SIGMA8.name in names)


def evaluate_with_derived(
    model: Model, values: Values, normals: Sequence[float]
) -> tuple[float, dict[str, float]]:
    """ln L, and the derived values for these `normals`, one for each of `drawn_names`."""
    if model.curve.is_direct or not isinstance(model, JointModel):
        log_like, H0, error = model.evaluate(values)
        return log_like, {"H0": H0 + error * sum(normals)}
    names = list(model.curve.derived)
    if (found := model.curve_posterior(values)) is None:
        return -np.inf, dict.fromkeys(names, 0.0)
    log_like, curve = found

    def derived(at_sites: Array) -> Array:
        known = model.linear_form.observables.histories(values, at_sites).values
        return np.hstack([known[name] for name in names])

    if normals:
        mean, slopes = jacobian(derived, curve.mean, 1e-5)
        covariance = slopes @ curve.covariance @ slopes.T  # by linear propagation of errors
        pivots = [names.index(name) for name in drawn_names(model)]
        drawn = mean + np.dot(normals, _factor(covariance, pivots))
    else:
        drawn = derived(curve.mean) if names else np.empty(0)
    return log_like, dict(zip(names, drawn.tolist(), strict=True))


def _factor(covariance: Array, pivots: list[int]) -> Array:
    """One row of a Cholesky factor for each pivot. The last takes all the variance that is left."""
    rows = []
    for i in pivots[:-1]:
        rows.append(covariance[i] / np.sqrt(max(covariance[i, i], 1e-300)))
        covariance = covariance - np.outer(rows[-1], rows[-1])
    return np.array([*rows, np.sqrt(np.maximum(covariance.diagonal(), 0))])
