"""A low-resolution surrogate of a joint model's likelihood, to explore its hyperparameters with.

The data are linearised once, y = J u + noise, and the curve's GP gets only a few cells, from which
a spline A gives it at the sites. Then, with K_c the kernel between those cells,

    y ~ N(J m,  (J A) K_c (J A)^T + J K_rest J^T + I)

K_rest holds the trend, the other blocks of the unknowns, and as noise what the cells leave out of
the GP at a point. Its errors cost efficiency only: importance weights remove them.
"""

import copy
from typing import Self

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.sites import CellPairs, SamePoints, Sites
from cobaya_gengp.numerics.linear_gaussian import Gaussian
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.cells import Cells
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.models.base import batches, rows_of
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.unknowns import CURVE, PARAMETERS, Linearised, Unknowns

_CELLS = 20


class Surrogate:
    """Linear as in `reference`. `priors` are those of the parameters that are not unknowns."""

    def __init__(self, model: JointModel, unknowns: Unknowns, reference: Linearised) -> None:
        self.model, self.unknowns = model, unknowns
        self.priors: Priors = model.priors.fixing(unknowns.names)
        self.reference_values, self.reference_unknowns = reference.prior.values, reference.mean[0]
        self._slopes = {name: reference.jacobian[0, :, at] for name, at in unknowns.spans.items()}
        by_curve, parameters = self._slopes[CURVE], unknowns.parameters
        self._observed = reference.observed[0] - self._slopes[PARAMETERS] @ parameters.centre
        self._cells: Cells | None = None
        self._pairs, self._operator = unknowns.curve.pairs, by_curve

        def outer(columns: Array) -> Array:
            return columns @ columns.T

        constant = np.eye(len(self._observed)) + outer(self._slopes[PARAMETERS] * parameters.width)
        trend = model.kernel.trend
        terms = [
            constant,
            by_curve @ trend.matrix(self._pairs, (0, 0)) @ by_curve.T if trend else 0 * constant,
            outer(by_curve[:, : len(model.sites.points)]),
            outer(by_curve[:, model.observables.measured]),
        ]
        self._terms = np.reshape(terms, (4, -1))
        if model.sites.edges is not None:
            self._coarsen(model.sites.points, model.sites.edges)

    def _coarsen(self, points: Array, edges: Array) -> None:
        from scipy.interpolate import CubicSpline

        count = len(edges) - 1
        self._cells = cells = Cells(
            np.interp(np.linspace(0, count, _CELLS + 1), range(count + 1), edges)
        )
        coarse = Sites(np.empty(0), cells.edges)
        self._pairs, self._same = CellPairs(coarse, coarse), SamePoints(coarse.positions)
        integral = CubicSpline(cells.edges, np.tri(_CELLS + 1, _CELLS, -1) * cells.widths)
        averages = np.diff(integral(edges), axis=0) / np.diff(edges)[:, None]
        self._operator = self._slopes[CURVE] @ np.vstack([integral(points, 1), averages])

    def refined(self) -> Self:
        """Return a copy with the model's own sites, which is several times dearer."""
        fine = copy.copy(self)
        fine._cells, fine._operator = None, self._slopes[CURVE]
        fine._pairs = self.unknowns.curve.pairs
        return fine

    def most_probable(self) -> ExpansionHistory:
        """The reference's curve, as a batch of one."""
        centre, unknowns = self.reference_unknowns[None], self.unknowns
        values = unknowns.values(self.reference_values, centre)
        return self.model.observables.histories(values, unknowns.at_sites(centre))

    def start(self, values: Values) -> Array:
        """The reference's unknowns, moved to suit each sample: (samples, unknowns)."""
        stretch = self._stretch(values)
        start = np.tile(self.reference_unknowns, (len(stretch), 1))
        start[:, self.unknowns.spans[CURVE]] /= stretch
        return start

    def log_likelihood(self, points: Array) -> Array:
        """ln L at points (samples, free parameters) in their sampled form."""
        model, values = self.model, self.priors.columns(points)
        result = np.full(len(points), -np.inf)
        sound = np.flatnonzero(model.is_sound(values))
        for batch in batches(len(sound), len(self._observed) ** 2):
            predictive = self._predictive(rows_of(values, sound[batch]))
            result[sound[batch]] = predictive.log_density(self._observed)
        return result + model.observables.log_constant

    def _predictive(self, values: Values) -> Gaussian:
        kernel, stretch = self.model.kernel, self._stretch(values)
        prior = kernel.own_matrix(self._pairs, values)
        amounts = np.ones((len(prior), 4))  # of the four fixed terms
        amounts[:, 2], amounts[:, 3:] = 0, kernel.scatter(values)
        if self._cells:
            at_points = kernel.own_matrix(self._same, values)[..., 0]
            amounts[:, 2] = np.median(self._cells.unresolved_variance(prior, at_points), axis=1)
        amounts[:, 1:] *= stretch**2
        covariance = self._operator @ (prior * stretch[..., None] ** 2) @ self._operator.T
        covariance += (amounts @ self._terms).reshape(covariance.shape)
        for block in self.unknowns.processes:
            slopes = self._slopes[block.name]
            covariance += slopes @ block.prior(values).covariance @ slopes.T
        mean = stretch * self.model.mean.at_sites(values, self.model.sites)
        return Gaussian(mean @ self._slopes[CURVE].T, covariance)

    def _stretch(self, values: Values) -> Array:
        ones = np.ones_like(next(iter(values.values())))
        return ones * self.model.curve.chart.rescaling(values, self.reference_values)
