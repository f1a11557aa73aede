"""The quantiles of a quantity over an ensemble, at each redshift on its own."""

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


def caveats(band: Band, wanted: Quantity, z: Array) -> Iterator[str]:
    if (most := band.undefined[z != 0].max(initial=0)) > 1e-3:
        yield (
            f"{wanted.name}: undefined on up to {most:.1%} of the curves, which are left out; "
            "where they are most, there is no number"
        )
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
