"""The parametric models on the chronometers, by quadrature."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import load_data
from cobaya_gengp.numerics.linalg import cholesky, solve_lower
from cobaya_gengp.numerics.optimise import climb
from cobaya_gengp.physics.curves.means import Mean
from cobaya_gengp.priors import Priors

_LOG2_POINTS = 18


@dataclass
class ParametricFit:
    label: str
    H0_mean: float
    H0_deviation: float
    least_chi2: float
    dof: int


def parametric_fit(name: str) -> ParametricFit:
    """The paper states no priors for these; ours are those of the mean functions."""
    (data,), mean = load_data("cc32"), Mean(name)
    priors, factor = Priors(mean.hyperparameters(precision=0.05)), cholesky(data.cov)

    def log_likelihood(points: Array) -> Array:
        white = solve_lower(factor, (data.values - mean.at(priors.columns(points), data.z)).T)
        return -0.5 * (white**2).sum(axis=0)

    points = priors.from_unit(qmc.Sobol(len(priors.free), rng=0).random_base2(_LOG2_POINTS))
    log_like = np.concatenate([log_likelihood(part) for part in np.split(points, 64)])
    weights, H0 = np.exp(log_like - log_like.max()), points[:, priors.names.index("H0_hyper")]
    _, highest = climb(log_likelihood, priors, points[log_like.argmax()])
    moments = np.average(H0, weights=weights), np.sqrt(np.cov(H0, aweights=weights))
    return ParametricFit(mean.label, *moments, -2 * highest, len(data) - len(priors.free))
