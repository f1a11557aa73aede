"""The GP at the sites for each sample of a posterior, whichever solver made that."""

from typing import cast

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.linear_gaussian import LinearData, LinearGaussian
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel


def curves_at_sites(model: Model, samples: Ensemble) -> Array:
    """Each sample's GP as it was drawn, or else the most probable one. A theory has none."""
    if not len(model.sites):
        return np.empty((len(samples), 0))
    if samples.known is not None and samples.known.shape[1] == len(model.sites):
        return samples.known
    prior = model.unknowns.prior(samples.values)
    if model.is_linear:  # the first site is z = 0, which no row measures
        reduced = model.observables
        data = LinearData(reduced.observed, np.pad(reduced.whitener, [(0, 0), (1, 0)]))
        return LinearGaussian(prior, data).mean
    fit, _ = cast(JointModel, model).gauss_newton(prior)
    return model.unknowns.at_sites(fit.mean)
