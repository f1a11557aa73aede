"""A volume-preserving second-order correction of Gaussian draws.

A few combinations of the data, such as theta_*, are so precise that their second-order terms t
matter: the posterior is a curved ridge, which draws of the linear one miss. Each draw u is moved
as the linear posterior would move if those terms were taken off the data,

    u -> u - t(u') R,    R = V^T S^-1 J K

where the columns of V are the combinations. u' is u moved along R until they have their mean
values. So t does not change along R, and the map is a shear, whose Jacobian determinant is one.
The terms that count are those at the end of the move, t = terms(u' - t R): one secant step solves
that.
"""

from collections.abc import Callable

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.solvers.models.unknowns import Linearised

_MOST_DIRECTIONS = 3
_SLOPES = (-3.0, 0.7)  # of t along R; the limits keep a secant step from running off
_NOTICEABLE = 0.3  # a root-mean-square term, in units of the errors

# The exact whitened residuals (batch, draws, data) of unknowns (batch, draws, unknowns).
Residual = Callable[[Array], Array]


def curved_directions(fit: Linearised, residual: Residual, rng: np.random.Generator) -> Array:
    """V (data, directions): the principal components of the terms; none if those are small."""
    terms = _second_order(fit, residual, fit.draw(-(-500 // len(fit.white)), rng))
    terms = terms.reshape(-1, terms.shape[-1])
    terms = terms[np.argsort(np.vecdot(terms, terms))[: int(0.95 * len(terms))]]
    _, sizes, directions = np.linalg.svd(terms / np.sqrt(len(terms)), full_matrices=False)
    return directions[sizes > _NOTICEABLE][:_MOST_DIRECTIONS].T


def onto_ridge(
    fit: Linearised, residual: Residual, drawn: Array, directions: Array
) -> tuple[Array, Array]:
    """The moved draws, and ln of their Gaussian prior over that of the old ones."""
    weights = fit.solve(np.broadcast_to(directions, (len(drawn), *directions.shape)))
    response = weights.mT @ fit.cross  # R
    seen = directions.T @ fit.jacobian
    offsets = (drawn - fit.mean[:, None]) @ seen.mT
    level = drawn - offsets @ np.linalg.pinv(response @ seen.mT, 1e-10) @ response  # u'
    first = _second_order(fit, residual, level) @ directions
    second = _second_order(fit, residual, level - first @ response) @ directions
    slope = np.divide(second - first, first, out=np.zeros_like(first), where=first != 0)
    terms = first / (1 - slope.clip(*_SLOPES))
    pull = weights.mT @ fit.jacobian  # R K^-1
    scores = (drawn - fit.prior.mean[..., None, :]) @ pull.mT
    log_ratio = np.vecdot(terms, scores - 0.5 * terms @ (response @ pull.mT))
    return drawn - terms @ response, log_ratio


def _second_order(fit: Linearised, residual: Residual, drawn: Array) -> Array:
    """The exact predictions less the linear ones; zero where there are none."""
    terms = fit.observed[:, None] - drawn @ fit.jacobian.mT - residual(drawn)
    return np.where(np.abs(terms) < 1e6, terms, 0)
