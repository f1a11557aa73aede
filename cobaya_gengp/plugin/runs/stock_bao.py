"""The measurements inside one of Cobaya's BAO likelihoods, in our quantities."""

from collections.abc import Collection

import numpy as np
from cobaya.likelihoods.base_classes.bao import BAO

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets.checks import GROWTH
from cobaya_gengp.physics.cosmology.distances import C_KM_S

# Cobaya's observable x, as (our quantity, a, b, c): the quantity is a (1 + z)^b x^c.
_QUANTITIES = {
    "DM_over_rs": ("DM_over_rs", 1, 0, 1),
    "DA_over_rs": ("DM_over_rs", 1, 1, 1),
    "DH_over_rs": ("DH_over_rs", 1, 0, 1),
    "Hz_rs": ("DH_over_rs", C_KM_S, 0, -1),
    "DV_over_rs": ("DV_over_rs", 1, 0, 1),
    "rs_over_DV": ("DV_over_rs", 1, 0, -1),
    GROWTH: (GROWTH, 1, 0, 1),
}


def bao_rows(bao: BAO, without: Collection[str] = ()) -> tuple[Array, Array, Array, list[str]]:
    """Return the redshifts, values, covariance and quantities of the rows that we can fit."""
    z, mean, cov = _moments(bao)
    labels = list(bao.data["observable"])
    kept = np.flatnonzero([label in _QUANTITIES and label not in without for label in labels])
    z, mean, cov = z[kept], mean[kept], cov[np.ix_(kept, kept)]
    quantities = [_QUANTITIES[labels[i]][0] for i in kept]
    a, b, c = np.reshape([_QUANTITIES[labels[i]][1:] for i in kept], (-1, 3)).T
    rescale = [1 if quantity == GROWTH else bao.rs_rescale for quantity in quantities]
    values = a * (1 + z) ** b * mean**c * rescale
    slopes = c * values / mean
    return z, values, cov * np.outer(slopes, slopes), quantities


def _moments(bao: BAO) -> tuple[Array, Array, Array]:
    """The redshifts, mean and covariance of a likelihood that may be a table of probabilities."""
    if bao.prob_dist:
        z = bao.data["z"].to_numpy()
        low, high = bao.prob_dist_bounds
        points = np.linspace(low, high, 400)[:, None]
        weights = np.exp([bao.logpdf(point) for point in points])
    elif bao.grid_file:
        points, weights = bao.grid_data[:, :-1], bao.grid_data[:, -1]
        z = np.full(points.shape[1], bao.redshift)
    else:
        return bao.data["z"].to_numpy(), bao.data["value"].to_numpy(), np.atleast_2d(bao.cov)
    cov = np.atleast_2d(np.cov(points.T, aweights=weights, ddof=0))
    return z, np.average(points, axis=0, weights=weights), cov
