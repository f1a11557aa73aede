"""The quantiles of a quantity over an ensemble, at each redshift on its own."""

import logging
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import mixture_quantiles, sample_quantiles, weighted_quantiles
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, ExpansionHistory, Quantity
from cobaya_gengp.physics.curves.limits import is_gaussian_in
from cobaya_gengp.results.evaluation import Conventions, evaluated
from cobaya_gengp.results.named import DRIFT_NAMES
from cobaya_gengp.results.poles import sign_is_unknown
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model

QUANTILE_DRAWS = 20_000
_REDSHIFTS_AT_ONCE = 128


class Band(NamedTuple):
    """`quantiles` (levels, z), and at each z the share of the curves on which it is `undefined`."""

    quantiles: Array
    undefined: Array


def band_of(
    model: Model,
    with_derivative: Callable[[int], Ensemble],
    wanted: Quantity,
    z: Array,
    levels: Array,
    conventions: Conventions = Conventions(),  # noqa: B008
    seed: int = 0,
    count: int = QUANTILE_DRAWS,
) -> Band:
    """NaN where most curves are undefined. `with_derivative` gives those that have an order."""
    quantiles, undefined = np.empty((len(levels), len(z))), np.empty(len(z))
    for columns in _alike(model, wanted, z):
        ensemble = with_derivative(wanted.order_at(z[columns]))
        weights = ensemble.weights
        if wanted.name in DRIFT_NAMES:  # each sample holds its own
            values = wanted.formula(ExpansionHistory(z[columns], [], ensemble.values))
            quantiles[:, columns] = weighted_quantiles(values, weights, levels)
        elif is_gaussian_in(model.curve, wanted):
            factor = conventions.factor(ensemble.values)
            values, deviations = (factor * x for x in ensemble.pointwise(z[columns], wanted.order))
            quantiles[:, columns] = mixture_quantiles(values, deviations, weights, levels)
        else:
            both = [wanted, QUANTITIES[wanted.denominator]] if wanted.denominator else [wanted]
            drawn = evaluated(ensemble, both, z[columns], count, seed, conventions, whole=False)
            values, weights = drawn.curves[wanted.name], np.ones(count)
            quantiles[:, columns] = sample_quantiles(values, levels)
            if wanted.denominator:
                quantiles[:, columns[sign_is_unknown(drawn.curves[wanted.denominator])]] = np.nan
        undefined[columns] = weights @ np.isnan(values) / weights.sum()
    return Band(np.where(undefined > 0.5, np.nan, quantiles), undefined)


def band_of_draws(drawn: Array, levels: Array, name: str) -> Array:
    """The quantiles of draws (curves, z), by the rules of `band_of`, with its warning."""
    undefined = np.isnan(drawn).mean(axis=0)
    for caveat in _on_undefined(undefined, name):
        logging.getLogger("gengp").warning(caveat)
    return np.where(undefined > 0.5, np.nan, sample_quantiles(drawn, levels))


def _on_undefined(shares: Array, name: str) -> Iterator[str]:
    if (most := shares.max(initial=0)) > 1e-3:
        yield (
            f"{name}: undefined on up to {most:.1%} of the curves, which are left out; "
            "where they are most, there is no number"
        )


def caveats(band: Band, wanted: Quantity, z: Array) -> Iterator[str]:
    yield from _on_undefined(band.undefined[z != 0], wanted.name)
    if wanted.denominator and (blank := z[np.isnan(band.quantiles[0])]).size:
        yield (
            f"{wanted.name}: no band at {blank.size} of the redshifts, the lowest being "
            f"{blank.min():g}, as the sign of {wanted.denominator} is not known; read that"
        )


def _alike(model: Model, wanted: Quantity, z: Array) -> Iterator[Array]:
    """The indices of redshifts that need the same derivatives and cells, a few at a time."""
    group = np.array([wanted.order_at(x) for x in z]) if wanted.order_at_zero else np.zeros(len(z))
    if wanted.needs_distance:
        group = model.curve.cells.doublings(z)
    for value in np.unique(group):
        members = np.flatnonzero(group == value)
        yield from np.array_split(members, -(-len(members) // _REDSHIFTS_AT_ONCE))
