"""Bends Gaussian draws along the ridge that non-linear data leave, with a Jacobian of one.

A few combinations of the data, such as theta_*, are so precise that their second-order terms
matter. Each draw is moved as the linear posterior would move if the data had those terms taken
off. The terms are measured where the combinations have their mean values, so the move is a shear.
"""

from collections.abc import Callable

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.gp.linalg import solve_lower
from cobaya_gengp.models.linearised import Linearised

_MOST_DIRECTIONS = 3
_NOTICEABLE = 0.3  # a root-mean-square term, in units of the errors

# The exact whitened residuals (batch, draws, data) of unknowns (batch, draws, unknowns).
Residual = Callable[[Array], Array]


def curved_directions(fit: Linearised, residual: Residual, rng: np.random.Generator) -> Array:
    """Those combinations, as orthonormal columns; none if the data are nearly linear."""
    terms = _second_order(fit, residual, fit.draw(-(-500 // len(fit.white)), rng))
    terms = terms.reshape(-1, terms.shape[-1])
    terms = terms[np.argsort(np.vecdot(terms, terms))[: int(0.95 * len(terms))]]
    _, sizes, directions = np.linalg.svd(terms / np.sqrt(len(terms)), full_matrices=False)
    return directions[sizes > _NOTICEABLE][:_MOST_DIRECTIONS].T


def bend(
    fit: Linearised, residual: Residual, drawn: Array, directions: Array
) -> tuple[Array, Array]:
    """The moved draws, and ln of their Gaussian prior over that of the old ones."""
    columns = np.broadcast_to(directions, (len(drawn), *directions.shape))
    weights = solve_lower(fit.factor, solve_lower(fit.factor, columns), transposed=True)
    response = weights.mT @ fit.cross  # of the posterior mean, to each combination
    seen = directions.T @ fit.jacobian
    offsets = (drawn - fit.mean[:, None]) @ seen.mT
    level = drawn - offsets @ np.linalg.pinv(response @ seen.mT, 1e-10) @ response
    terms = _second_order(fit, residual, level) @ directions
    pull = weights.mT @ fit.jacobian
    scores = (drawn - fit.prior.mean[..., None, :]) @ pull.mT
    log_ratio = np.vecdot(terms, scores - 0.5 * terms @ (response @ pull.mT))
    return drawn - terms @ response, log_ratio


def _second_order(fit: Linearised, residual: Residual, drawn: Array) -> Array:
    """The exact predictions less the linear ones; zero where there are none."""
    terms = fit.observed[:, None] - drawn @ fit.jacobian.mT - residual(drawn)
    return np.where(np.abs(terms) < 1e6, terms, 0)
