"""The guided curve of quintessence. Its map from a sample to a curve is frozen, as `guided` says.

No Gaussian is near its posterior, so q is sampling-importance-resampling: the seed gives many
curves of the prior, and one is picked in proportion to its likelihood L under the linear guide.
With their mean likelihood Z, ln p - ln q is ln Z - ln L. The chain's curves then follow the exact
posterior, as in pseudo-marginal MCMC (Andrieu & Roberts 2009, Ann. Stat. 37, 697).
"""

import numpy as np
from scipy.special import logsumexp, ndtr

from cobaya_gengp.arrays import Values
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.guided.base import Drawn, Guide, seeded_normals
from cobaya_gengp.solvers.guided.dark_energy import GuidedDarkEnergy
from cobaya_gengp.solvers.models.sieve import Sieve, fixed_normals, weights_of
from cobaya_gengp.solvers.models.transformed import CURVES, linearised_at


class GuidedQuintessence(GuidedDarkEnergy):
    """One mode is sampled, whatever `modes` says: the rank of the curve that is picked."""

    def __init__(self, spec: Specification, modes: int) -> None:
        super().__init__(spec, min(modes, 1) if isinstance(modes, int) else modes)

    def guide(self, values: Values) -> Guide | None:
        fit = linearised_at(self, values)
        return None if fit is None else Guide(fit, fit.prior.mean, fit.prior.factor, 0.0)

    def draw(self, guide: Guide, sampled: Values) -> Drawn:
        sieve = Sieve.of_one(self.curve, guide.fit)
        # A random rotation (Mezzadri 2007, math-ph/0609050) makes new normals of the fixed ones,
        # in a small part of the time that drawing them would take.
        rotation, triangle = np.linalg.qr(seeded_normals(sampled, (sieve.size, sieve.size)))
        sieve.factors = sieve.factors @ (rotation * np.sign(triangle.diagonal()))
        normals = fixed_normals(CURVES, sieve.size)
        ((curves, log_likes),) = sieve.sifted(normals)
        order = np.argsort(curves[:, : sieve.size // 4].sum(axis=1))  # by 1 + w at late times
        below = np.cumsum(weights_of(log_likes)[order])
        pick = order[np.searchsorted(below, ndtr(sampled[self.mode_names[0]]) * below[-1])]
        log_ratio = logsumexp(log_likes) - np.log(CURVES) - log_likes[pick]
        return Drawn(sieve.factors[0] @ normals[pick], np.empty(0), float(log_ratio))
