"""One curve for any probes, marginalised by Laplace's approximation.

Distances are only slightly non-linear in H. Gauss-Newton finds the most probable curve, and the
data linearised about it make an ordinary GP problem.
"""

from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.curves import curve_of
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.conditioning import Conditioned
from cobaya_gengp.gp.linalg import solve_lower
from cobaya_gengp.gp.sites import CellPairs
from cobaya_gengp.models.base import (
    REJECTED,
    Evaluation,
    Model,
    all_rejected,
    batches,
    rows_of,
)
from cobaya_gengp.models.linearised import CurvePrior, Linearised, linearise
from cobaya_gengp.models.observables import Misfit, Observables
from cobaya_gengp.models.unknowns import Unknowns
from cobaya_gengp.probes import probe_of
from cobaya_gengp.specification import Specification

_CONVERGED = 1e-3  # the largest fractional step; ln L is then good to about its square times chi2
_MOST_STEPS = 25
_MOST_CELLS = 512
_STEP = 1e-5  # of finite differences

# Supernovae alone say nothing of the scale of H, which Gauss-Newton would then drive to zero.
# This made-up point picks a scale; E(z) does not depend on it, and H is never quoted.
ANCHORED_H0 = 70.0
_ANCHOR = Dataset.from_arrays([0.0], [ANCHORED_H0], [1.4], name="anchor")


class JointModel(Model):
    is_approximate = True

    def __init__(self, spec: Specification, any_cells: bool = False) -> None:
        if not isinstance(spec.cells, int) or not (any_cells or 16 <= spec.cells <= _MOST_CELLS):
            raise InputError(
                f"cells must be a whole number in [16, {_MOST_CELLS}], not {spec.cells!r}"
            )
        super().__init__(spec)
        if self.kernel.is_periodic:
            raise InputError("the periodic kernel cannot be integrated to distances; use H(z) data")
        self.cells = self.curve.cells

    @cached_property
    def observables(self) -> Observables:
        anchor = [probe_of(_ANCHOR)] * self.is_anchored
        probes = [*self.probes, *anchor]
        return Observables(curve_of(self.spec, probes) if anchor else self.curve, probes)

    @cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns(self.observables, self.priors)

    @cached_property
    def pairs(self) -> CellPairs:
        return CellPairs(self.sites, self.sites)

    def evaluate(self, values: Values) -> Evaluation:
        fit = self.laplace(values)
        return REJECTED if fit is None else tuple(map(float, self._evaluation(fit)))  # type: ignore[return-value]

    def evaluate_batch(self, values: Values) -> Array:
        is_sound = self.is_sound(values)
        result, sound = all_rejected(len(is_sound)), np.flatnonzero(is_sound)
        for batch in batches(len(sound), 4 * len(self.sites) ** 2):
            fit, found = self.gauss_newton(self.curve_prior(rows_of(values, sound[batch])))
            result[:, sound[batch][found]] = np.array(self._evaluation(fit))[:, found]
        return result

    def _evaluation(self, fit: Linearised) -> tuple[Any, Any, Any]:
        log_like = fit.log_evidence + self.observables.log_constant
        if not self.curve.is_direct:
            H0 = self.observables.histories(fit.prior.values, fit.mean).H0
            return log_like, np.reshape(H0, np.shape(log_like)), 0 * log_like
        gain = solve_lower(fit.factor, fit.cross[..., 0])
        variance = np.maximum(fit.prior.covariance[..., 0, 0] - np.vecdot(gain, gain), 0)
        return log_like, fit.mean[..., 0], np.sqrt(variance)

    def evaluate_with_derived(
        self, values: Values, normal: float
    ) -> tuple[float, dict[str, float]]:
        if self.curve.is_direct:
            return super().evaluate_with_derived(values, normal)
        if (fit := self.laplace(values)) is None:
            return -np.inf, dict.fromkeys(self.curve.derived, 0.0)
        derived = self._derived(fit, normal) if self.curve.derived else {}
        return float(fit.log_evidence) + self.observables.log_constant, derived

    def _derived(self, fit: Linearised, normal: float) -> dict[str, float]:
        steps = _STEP * np.eye(len(self.sites) + 1, len(self.sites), -1)
        values = self.observables.histories(fit.prior.values, fit.mean + steps).values
        found = {}
        for name in self.curve.derived:
            best, *others = values[name][:, 0]
            slope = (np.array(others) - best) / _STEP
            gain = solve_lower(fit.factor, fit.cross @ slope)
            variance = max(slope @ fit.prior.covariance @ slope - gain @ gain, 0.0)
            found[name] = float(best + normal * variance**0.5)
        return found

    def curve_prior(self, values: Values) -> CurvePrior:
        """For one point, or a batch."""
        covariance = self.kernel.own_matrix(self.pairs, values)
        cells, diagonal = slice(len(self.sites.points), None), np.einsum("...ii->...i", covariance)
        view = self.observables.view
        unresolved = self.curve.unresolved(values, view, covariance[..., cells, cells])
        # Just above the error of the cell integrals, so that the matrix can always be factorised.
        top = diagonal.max(axis=-1, keepdims=True)
        diagonal += 1e-9 * (top - covariance.min(axis=(-2, -1))[..., None]) + 1e-13 * top + 1e-24
        if self.kernel.trend:
            covariance += self.kernel.trend.matrix(self.pairs, (0, 0))
            diagonal *= 1 + 1e-13
        diagonal[..., self.observables.measured] += self.kernel.scatter(values)
        return CurvePrior(values, self.mean.at_sites(values, self.sites), covariance, unresolved)

    def prior_covariance(self, values: Values) -> Array:
        return self.curve_prior(values).covariance

    def laplace(self, values: Values) -> Linearised | None:
        """None where the most probable curve is not an expanding universe, or is not found."""
        if not self.curve.is_physical(values):
            return None
        fit, found = self.gauss_newton(self.curve_prior(values))
        return fit if found else None

    def gauss_newton(
        self,
        prior: CurvePrior,
        unknowns: Unknowns | None = None,
        steps: int = _MOST_STEPS,
        start: Array | None = None,
        converged: float | None = None,
    ) -> tuple[Linearised, Array]:
        """The last linearisation that could be made, and whether it had converged.

        Where the start itself predicts nothing, that is the prior alone.
        """
        unknowns = unknowns or self.unknowns
        point = unknowns.start(prior.values) if start is None else start
        point = point + np.zeros(prior.covariance.shape[:-1])
        last = None
        for _ in range(steps):
            residual, jacobian = unknowns.misfit(prior.values, point, prior.unresolved)
            is_sound = np.isfinite(residual.sum(axis=-1) + jacobian.sum(axis=(-2, -1)))
            if not is_sound.all():
                old = last or (np.zeros_like(residual), np.zeros_like(jacobian), point)
                residual, jacobian, point = (
                    np.where(is_sound, new.T, before.T).T
                    for new, before in zip((residual, jacobian, point), old, strict=True)
                )
            last = residual, jacobian, point
            fit = linearise(prior, Misfit(residual, jacobian), point)
            step = fit.mean - point
            change = np.abs(step / unknowns.step_limit(point)).max(axis=-1, keepdims=True)
            is_near = change[..., 0] < (converged or _CONVERGED)
            if (is_near | ~is_sound).all():
                break
            # Never through zero. Those that have converged stay, as they would on their own.
            point = point + step * np.where(is_near[..., None], 0, 0.5 / np.maximum(change, 0.5))
        return fit, is_near & is_sound

    def condition(self, values: Values, known: Array | None = None) -> Conditioned:
        fit, _ = self.gauss_newton(self.curve_prior(values))
        return Conditioned(values, solve_lower(fit.factor, fit.jacobian), fit.white)
