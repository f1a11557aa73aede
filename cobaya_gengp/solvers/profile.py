"""Coordinates for a theory whose posterior may have several modes, or long curved tails.

At fixed parameters t of dark energy, the others have a thin and nearly normal posterior, whose
centre c(t) moves with t. No mixture of a few Gaussians follows that. So a fit samples t, and the
offsets u of the others from their centre:

    y = c(t) + L g(u)

y are their normal scores under the prior, L L^T is their covariance at the best t, and g is sinh,
for heavy tails. Only t is then left to explore. c and L need not be exact: the weights are.
"""

import numpy as np
from scipy.special import ndtri

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.proposal import log_normal, sobol_points, to_unit
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.expansion import PLANCK
from cobaya_gengp.physics.cosmology.theory import Theory
from cobaya_gengp.priors import Prior, Priors
from cobaya_gengp.solvers.models.base import Model

_TRIALS = 128
_NEWTON_STEPS = 6
_CHORD_STEPS = 2
_TAILS = 0.5  # g(u) = sinh(_TAILS u) / _TAILS
_STEP = 1e-4  # of a normal score, for derivatives
_Z = np.array([0.1, 0.3, 0.7, 1.5, 3.0])


def needs_profile(model: Model) -> bool:
    """Whether the model is a formula whose parameters do not act simply.

    They do if ln f is linear in them, or if there is only one and distances follow it one way.
    """
    theory = model.mean.expansion
    own = [p for p in model.priors.all if p.parameter.role is Role.DARK_ENERGY]
    priors = Priors([p.parameter for p in own], {p.name: p.describe() for p in own})
    has_others = any(map(_is_nearly_normal, model.priors.free))
    if not (isinstance(theory, Theory) and priors.free and has_others):
        return False
    points = priors.from_unit(sobol_points(len(priors.free), _TRIALS, 0))
    points = points[points[:, 0].argsort()]
    solved = theory.solved(priors.columns(points) | PLANCK)
    with np.errstate(all="ignore"):
        if len(priors.free) == 1:
            distances = solved.comoving(ComovingDistance(_Z))
            changes = np.diff(np.log(distances[np.isfinite(distances[:, -1])]), axis=0)
            return bool(((changes > 1e-7).any(axis=0) & (changes < -1e-7).any(axis=0)).any())
        logs = np.log(solved.density_series(_Z, 0)[0])
    if theory.why_no_growth or not np.isfinite(logs).all():
        return True
    design = np.column_stack([np.ones(len(points)), points])
    return bool(np.abs(logs - design @ np.linalg.lstsq(design, logs)[0]).max() > 1e-5)


def _is_nearly_normal(prior: Prior) -> bool:
    """One with a floor, as the neutrino mass has, piles up there and so counts among t."""
    return prior.parameter.role is not Role.DARK_ENERGY and prior.parameter.floor is None


class Profile:
    """Stands in for a theory's `from_unit`."""

    def __init__(self, model: Model) -> None:
        self._model, free = model, model.priors.free
        self._others = np.array([_is_nearly_normal(prior) for prior in free])
        unit = sobol_points(len(free), _TRIALS, 0)
        scores, slopes = self._gauss_newton(unit, self._start(unit))
        best = self._chi2(unit, scores).argmin()
        covariance = np.linalg.inv(slopes[best].T @ slopes[best])
        self._centre, self._factor = scores[best], np.linalg.cholesky(covariance)
        self._gain = slopes[best] @ covariance

    def from_unit(self, unit: Array) -> tuple[Array, Array]:
        """Points for those of the unit cube, and ln of the prior over their density."""
        centre = np.tile(self._centre, (len(unit), 1))
        for _ in range(_CHORD_STEPS):  # Gauss-Newton, with the slopes of the best point
            centre = np.clip(
                centre - np.nan_to_num(self._residual(unit, centre)) @ self._gain, -4, 4
            )
        offsets = ndtri(unit[:, self._others])
        scores = centre + np.sinh(_TAILS * offsets) / _TAILS @ self._factor.T
        points, log_weight = self._model.from_unit(self._with(unit, scores))
        jacobian = np.log(np.cosh(_TAILS * offsets) * self._factor.diagonal()).sum(axis=1)
        return points, log_weight + log_normal(scores) + jacobian - log_normal(offsets)

    def _start(self, unit: Array) -> Array:
        """For each row, the best of some scores: typical values, and draws of the prior."""
        free = self._model.priors.free
        typical = np.array([prior.cdf(np.array(np.mean(prior.typical))) for prior in free])
        tried = ndtri(np.vstack([typical, sobol_points(len(free), 256, 1)])[:, self._others])
        chi2 = self._chi2(np.resize(unit, (len(tried), len(free))), tried)
        return np.resize(tried[[0, *chi2.argsort()[:3]]], (len(unit), tried.shape[1]))

    def _gauss_newton(self, unit: Array, scores: Array) -> tuple[Array, Array]:
        """The most probable scores of each row, and there the slopes (rows, residuals, scores)."""
        for _ in range(_NEWTON_STEPS):
            residual, steps = self._residual(unit, scores), _STEP * np.eye(scores.shape[1])
            changes = [self._residual(unit, scores + step) - residual for step in steps]
            slopes = np.nan_to_num(np.stack(changes, axis=-1) / _STEP)
            step = np.matvec(np.linalg.pinv(slopes), np.nan_to_num(residual))
            scores = scores - step / np.maximum(2 * np.abs(step).max(axis=1, keepdims=True), 1)
        return scores, slopes

    def _chi2(self, unit: Array, scores: Array) -> Array:
        return np.nan_to_num((self._residual(unit, scores) ** 2).sum(axis=1), nan=np.inf)

    def _residual(self, unit: Array, scores: Array) -> Array:
        """Those of the data, and then the scores, which are those of the prior."""
        model = self._model
        values = model.priors.columns(model.from_unit(self._with(unit, scores))[0])
        with np.errstate(all="ignore"):
            return np.hstack([model.observables.residual(values, np.empty(0)), scores])

    def _with(self, unit: Array, scores: Array) -> Array:
        unit = unit.copy()
        unit[:, self._others] = to_unit(scores)
        return unit
