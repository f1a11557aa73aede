"""One curve for chronometers, BAO and supernovae, marginalised by Laplace's approximation.

Distances are only slightly non-linear in H. Gauss-Newton finds the most probable curve, and the
data linearised about it make an ordinary GP problem.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.curves import curve_of
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.conditioning import Conditioned
from cobaya_gengp.gp.linalg import cholesky, solve_lower
from cobaya_gengp.gp.sites import CellPairs
from cobaya_gengp.models.base import REJECTED, Evaluation, Model, each
from cobaya_gengp.models.observables import Misfit, Observables
from cobaya_gengp.probes import probe_of
from cobaya_gengp.specification import Specification

_CONVERGED = 1e-3  # the largest fractional step; ln L is then good to about its square times chi2
_MOST_STEPS = 25

# Supernovae alone say nothing of the scale of H, which Gauss-Newton would then drive to zero.
# This made-up point picks a scale; E(z) does not depend on it, and H is never quoted.
_ANCHOR = Dataset.from_arrays([0.0], [70.0], [1.4], name="anchor")


@dataclass
class CurvePrior:
    """The GP prior at the sites, for one set of hyperparameter `values`."""

    values: Values
    mean: Array
    covariance: Array
    unresolved: Array


@dataclass
class Linearised:
    """The data as `observed = jacobian @ curve + unit noise`, and the posterior that follows."""

    prior: CurvePrior
    jacobian: Array
    observed: Array
    cross: Array  # jacobian @ prior.covariance
    factor: Array  # of the covariance of `observed`
    white: Array

    @cached_property
    def gain(self) -> Array:
        return solve_lower(self.factor, self.cross)

    @property
    def mean(self) -> Array:
        return self.prior.mean + solve_lower(self.factor, self.white, transposed=True) @ self.cross

    @property
    def covariance(self) -> Array:
        return self.prior.covariance - self.gain.T @ self.gain

    @property
    def log_evidence(self) -> float:
        """ln of the prior's average of exp(`log_likelihood`)."""
        return -0.5 * self.white @ self.white - np.log(self.factor.diagonal()).sum()

    def log_likelihood(self, curve: Array) -> float:
        residual = self.observed - self.jacobian @ curve
        return -0.5 * residual @ residual


def linearise(prior: CurvePrior, misfit: Misfit, about: Array) -> Linearised:
    observed = misfit.residual + misfit.jacobian @ about
    cross = misfit.jacobian @ prior.covariance
    covariance = cross @ misfit.jacobian.T
    covariance.flat[:: len(covariance) + 1] += 1
    factor = cholesky(covariance)
    white = solve_lower(factor, observed - misfit.jacobian @ prior.mean)
    return Linearised(prior, misfit.jacobian, observed, cross, factor, white)


class JointModel(Model):
    is_approximate = True

    def __init__(self, spec: Specification) -> None:
        super().__init__(spec)
        if self.kernel.is_periodic:
            raise InputError("the periodic kernel cannot be integrated to distances; use H(z) data")
        self.cells = self.curve.cells

    @cached_property
    def observables(self) -> Observables:
        anchor = [probe_of(_ANCHOR)] * self.is_anchored
        return Observables(curve_of(self.spec, [*self.probes, *anchor]), [*self.probes, *anchor])

    @cached_property
    def _pairs(self) -> CellPairs:
        return CellPairs(self.sites, self.sites)

    def evaluate(self, values: Values) -> Evaluation:
        fit = self.laplace(values)
        if fit is None:
            return REJECTED
        log_like = fit.log_evidence + self.observables.log_constant
        if not self.curve.is_direct:
            return log_like, float(self.observables.histories(values, fit.mean).H0[0]), 0.0
        gain = solve_lower(fit.factor, fit.cross[:, 0])
        variance = max(fit.prior.covariance[0, 0] - gain @ gain, 0.0)
        return log_like, fit.prior.mean[0] + gain @ fit.white, variance**0.5

    def curve_prior(self, values: Values) -> CurvePrior:
        """For one point, or a batch."""
        covariance = self.kernel.matrix(self._pairs, values)
        cells, diagonal = slice(len(self.sites.points), None), np.einsum("...ii->...i", covariance)
        view = self.observables.view
        unresolved = self.curve.unresolved(values, view, covariance[..., cells, cells])
        # Just above the error of the cell integrals, so that the matrix can always be factorised.
        top = diagonal.max(axis=-1, keepdims=True)
        diagonal += 1e-9 * (top - covariance.min(axis=(-2, -1))[..., None]) + 1e-13 * top + 1e-24
        diagonal[..., self.observables.measured] += self.kernel.scatter(values)
        return CurvePrior(values, self.mean.at_sites(values, self.sites), covariance, unresolved)

    def prior_covariance(self, values: Values) -> Array:
        return self.curve_prior(values).covariance

    def laplace(self, values: Values) -> Linearised | None:
        """None where the most probable curve is not an expanding universe, or is not found."""
        if not self.curve.is_physical(values):
            return None
        fit, converged = self.gauss_newton(self.curve_prior(values), _MOST_STEPS)
        return fit if converged else None

    def gauss_newton(self, prior: CurvePrior, steps: int) -> tuple[Linearised | None, bool]:
        """The last linearisation made, and whether it had converged."""
        shape = self.observables.curve
        curve, fit = shape.start(prior.values, self.sites), None
        for _ in range(steps):
            misfit = self.observables.misfit(prior.values, curve, prior.unresolved)
            if not math.isfinite(misfit.residual.sum() + misfit.jacobian.sum()):
                break
            fit = linearise(prior, misfit, curve)
            step = fit.mean - curve
            change = np.abs(step / shape.step_limit(curve, self.sites)).max()
            if change < _CONVERGED:
                return fit, True
            curve = curve + step * min(1.0, 0.5 / change)  # never through zero
        return fit, False

    def condition(self, values: Values, known: Array | None = None) -> Conditioned:
        whiteners, residuals = [], []
        for fit in map(self.laplace, each(values)):
            assert fit, "samples have a finite likelihood"
            whiteners.append(solve_lower(fit.factor, fit.jacobian))
            residuals.append(fit.white)
        return Conditioned(values, np.array(whiteners), np.array(residuals))

    def importance_draw(
        self, values: Values, normals: Array, H0: float | None = None
    ) -> tuple[Array, float]:
        """A curve from Laplace's posterior, through `H0` if given, and ln(exact / approximate)."""
        fit = self.laplace(values)
        if fit is None:
            return np.zeros(len(normals)), -np.inf
        mean, factor = fit.mean, cholesky(fit.covariance)
        if H0 is not None:  # z = 0 is the first site, so the first normal alone sets it
            normals = np.append((H0 - mean[0]) / factor[0, 0], normals[1:])
        curve = mean + factor @ normals
        exact = self.observables.log_likelihood(values, curve, fit.prior.unresolved)
        return curve, float(exact) - self.observables.log_constant - fit.log_likelihood(curve)
