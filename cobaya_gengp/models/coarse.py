"""A cheap likeness of a joint model's likelihood, with which to explore its hyperparameters."""

import copy
from typing import Self

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.curves.cells import Cells
from cobaya_gengp.gp.linalg import cholesky, solve_lower
from cobaya_gengp.gp.sites import CellPairs, SamePoints, Sites
from cobaya_gengp.inference.priors import Priors
from cobaya_gengp.models.base import batches, rows_of
from cobaya_gengp.models.joint import JointModel
from cobaya_gengp.models.linearised import Linearised
from cobaya_gengp.models.unknowns import Unknowns

_CELLS = 20


class CoarseModel:
    """The data are linearised once, as in `reference`, and the GP has few cells.

    What those cells leave out of the GP at a point counts as noise there. `priors` are those of
    the parameters that are not among the unknowns.
    """

    def __init__(self, model: JointModel, unknowns: Unknowns, reference: Linearised) -> None:
        from scipy.interpolate import CubicSpline

        self.model, self.unknowns, self._is_fine = model, unknowns, False
        self.priors: Priors = model.priors.fixing(unknowns.names)
        self._reference, self._centre = reference.prior.values, reference.mean[0]
        sites, size = model.sites, unknowns.size
        self._jacobian, by_coordinate = np.split(reference.jacobian[0], [size], axis=1)
        self._observed = reference.observed[0] - by_coordinate @ unknowns.centre
        assert sites.edges is not None
        count = len(sites.edges) - 1
        self._cells = Cells(
            np.interp(np.linspace(0, count, _CELLS + 1), range(count + 1), sites.edges)
        )
        coarse = Sites(np.empty(0), self._cells.edges)
        self._pairs, self._same = CellPairs(coarse, coarse), SamePoints(coarse.positions)
        integral = CubicSpline(
            self._cells.edges, np.tri(_CELLS + 1, _CELLS, -1) * self._cells.widths
        )
        averages = np.diff(integral(sites.edges), axis=0) / np.diff(sites.edges)[:, None]
        self._operator = self._jacobian @ np.vstack([integral(sites.points, 1), averages])

        def outer(columns: Array) -> Array:
            return columns @ columns.T

        self._constant = np.eye(len(self._observed)) + outer(by_coordinate * unknowns.width)
        trend = (
            model.kernel.trend.matrix(model.pairs, (0, 0))
            if model.kernel.trend
            else 0 * np.eye(size)
        )
        terms = [
            self._jacobian @ trend @ self._jacobian.T,
            outer(self._jacobian[:, : len(sites.points)]),
            outer(self._jacobian[:, model.observables.measured]),
        ]
        self._terms = np.reshape([self._constant, *terms], (4, -1))

    def refined(self) -> Self:
        """With the model's own sites, which is several times dearer."""
        fine = copy.copy(self)
        fine._is_fine, fine._pairs, fine._operator = True, self.model.pairs, self._jacobian
        return fine

    def start(self, values: Values) -> Array:
        """The reference's unknowns, moved to suit each sample."""
        found = np.tile(self._centre, (len(stretch := self._stretch(values)), 1))
        found[:, : self.unknowns.size] /= stretch
        return found

    def log_likelihood(self, points: Array) -> Array:
        model, values = self.model, self.priors.columns(points)
        result = np.full(len(points), -np.inf)
        sound = np.flatnonzero(model.is_sound(values))
        for batch in batches(len(sound), self._constant.size):
            result[sound[batch]] = self._evaluate(rows_of(values, sound[batch]))
        return result + model.observables.log_constant

    def _evaluate(self, values: Values) -> Array:
        kernel, stretch = self.model.kernel, self._stretch(values)
        prior = kernel.own_matrix(self._pairs, values)
        amounts = np.ones((len(prior), 4))
        amounts[:, 2], amounts[:, 3:] = 0, kernel.scatter(values)
        if not self._is_fine:
            at_points = kernel.own_matrix(self._same, values)[..., 0]
            amounts[:, 2] = np.median(self._cells.unresolved_variance(prior, at_points), axis=1)
        amounts[:, 1:] *= stretch**2
        covariance = self._operator @ (prior * stretch[..., None] ** 2) @ self._operator.T
        covariance += (amounts @ self._terms).reshape(covariance.shape)
        mean = stretch * self.model.mean.at_sites(values, self.model.sites)
        factor = cholesky(covariance)
        white = solve_lower(factor, self._observed - mean @ self._jacobian.T)
        return -0.5 * np.vecdot(white, white) - np.log(np.einsum("sii->si", factor)).sum(axis=1)

    def _stretch(self, values: Values) -> Array:
        """BAO see H r_d, so another r_d is another scale of H."""
        if "rdrag" in values and self.model.curve.is_direct:
            return values["rdrag"] / self._reference["rdrag"]
        return np.ones_like(next(iter(values.values())))
