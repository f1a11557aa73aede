"""Any probes on one curve, with the GPs integrated out by Laplace's approximation.

Distances are only slightly non-linear in the curve. The Gauss-Newton method finds the most
probable unknowns, and the data linearised about them make a `LinearGaussian` problem, whose
evidence is ln L (Rasmussen & Williams 2006, section 3.4; Nocedal & Wright 2006, section 10.3).
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.conditioning import Conditioned
from cobaya_gengp.numerics.linalg import solve_lower
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData, LinearGaussian
from cobaya_gengp.physics.curves import curve_of
from cobaya_gengp.physics.observables import Observables
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models.base import (
    REJECTED,
    Evaluation,
    Model,
    all_rejected,
    batches,
    rows_of,
)
from cobaya_gengp.solvers.models.unknowns import Linearised, Unknowns, UnknownsPrior

_CONVERGED = 1e-3  # the largest fractional step; ln L is then good to about its square times chi2
_MOST_STEPS = 25
_MOST_CELLS = 512

# Supernovae alone say nothing of the scale of H, which Gauss-Newton would then drive to zero.
# This made-up point picks a scale; E(z) does not depend on it, and H is never quoted.
ANCHORED_H0 = 70.0
_ANCHOR = Dataset.from_arrays([0.0], [ANCHORED_H0], [1.4], name="anchor")


class CurvePosterior(NamedTuple):
    """ln L at one point, and the posterior there of the GP of the model's `linear_form`."""

    log_like: float
    curve: Gaussian


class JointModel(Model):
    """A model whose ln L is Laplace's approximation, which its samples are corrected for."""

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
    def linear_form(self) -> "JointModel":
        """The same data and kernel under the curve in whose GP they are nearly linear."""
        if not (name := self.curve.linear_in):
            return self
        known = {form for p in self.curve.parameters() for form in p.forms}
        linear = curve_of(self.spec.changed(curve=name), self.probes)
        own = known - {form for p in linear.parameters() for form in p.forms}
        priors = {key: prior for key, prior in (self.spec.priors or {}).items() if key not in own}
        return JointModel(self.spec.changed(curve=name, priors=priors), any_cells=True)

    def evaluate(self, values: Values) -> Evaluation:
        fit = self.laplace(values)
        return REJECTED if fit is None else tuple(map(float, self._evaluation(fit)))  # type: ignore[return-value]

    def evaluate_batch(self, values: Values) -> Array:
        is_sound = self.is_sound(values)
        result, sound = all_rejected(len(is_sound)), np.flatnonzero(is_sound)
        for batch in batches(len(sound), 4 * self.unknowns.size**2):
            fit, converged = self.gauss_newton(self.unknowns.prior(rows_of(values, sound[batch])))
            result[:, sound[batch][converged]] = np.array(self._evaluation(fit))[:, converged]
        return result

    def _evaluation(self, fit: Linearised) -> tuple[Any, Any, Any]:
        log_like = fit.log_evidence + self.observables.log_constant
        if not self.observables.has_points:
            H0 = self.observables.histories(fit.prior.values, self.unknowns.at_sites(fit.mean)).H0
            return log_like, np.reshape(H0, np.shape(log_like)), 0 * log_like
        gain = solve_lower(fit.factor, fit.cross[..., 0])  # H(0) is the first unknown
        variance = np.maximum(fit.prior.covariance[..., 0, 0] - np.vecdot(gain, gain), 0)
        return log_like, fit.mean[..., 0], np.sqrt(variance)

    def plugged_in(self, values: Values) -> dict[str, Array]:
        """The data sets' GPs take their most probable values."""
        if self.unknowns.processes:
            fit, _ = self.gauss_newton(self.unknowns.prior(values))
            values = self.unknowns.values(values, fit.mean)
        return super().plugged_in(values)

    def curve_posterior(self, values: Values) -> CurvePosterior | None:
        """Integrate the GPs out at one point; None if no curve is found that expands."""
        if (fit := self.laplace(values)) is None:
            return None
        own = slice(len(self.sites))
        gain = solve_lower(fit.factor, fit.cross[:, own])
        curve = Gaussian(fit.mean[own], fit.prior.covariance[own, own] - gain.T @ gain)
        return CurvePosterior(float(fit.log_evidence) + self.observables.log_constant, curve)

    def laplace(self, values: Values) -> Linearised | None:
        """Linearise about the most probable curve; None if none is found that expands."""
        if not self.curve.is_physical(values):
            return None
        fit, converged = self.gauss_newton(self.unknowns.prior(values))
        return fit if converged else None

    def gauss_newton(
        self,
        prior: UnknownsPrior,
        unknowns: Unknowns | None = None,
        steps: int = _MOST_STEPS,
        start: Array | None = None,
        converged: float | None = None,
        at_start: LinearData | None = None,
    ) -> tuple[Linearised, Array]:
        """The last linearisation that could be made, and whether it had converged.

        Each step linearises about the point, and moves it to the mean of that linear posterior, by
        at most half of `step_limit`. Where the start predicts nothing, the fit is the prior alone.
        `at_start` are the data as linearised there, if they are known.
        """
        unknowns = unknowns or self.unknowns
        point = unknowns.start(prior.values) if start is None else start
        point = point + np.zeros(prior.covariance.shape[:-1])
        last = None
        for _ in range(steps):
            data = at_start if at_start and not last else None
            observed, slopes, _ = data or unknowns.linearise(prior.values, point, prior.unresolved)
            is_sound = np.isfinite(observed.sum(axis=-1))
            if not is_sound.all():
                old = last or (np.zeros_like(observed), np.zeros_like(slopes), point)
                observed, slopes, point = (
                    np.where(is_sound, new.T, before.T).T
                    for new, before in zip((observed, slopes, point), old, strict=True)
                )
            last = observed, slopes, point
            fit = LinearGaussian(prior, LinearData(observed, slopes))
            step = fit.mean - point
            change = np.abs(step / unknowns.step_limit(point)).max(axis=-1, keepdims=True)
            is_near = change[..., 0] < (converged or _CONVERGED)
            if (is_near | ~is_sound).all():
                break
            # Never through zero. Those that have converged stay, as they would on their own.
            point = point + step * np.where(is_near[..., None], 0, 0.5 / np.maximum(change, 0.5))
        return fit, is_near & is_sound

    def condition(self, values: Values, known: Array | None = None) -> Conditioned:
        fit, _ = self.gauss_newton(self.unknowns.prior(values))
        by_curve = self.unknowns.at_sites(fit.jacobian)
        return Conditioned(values, solve_lower(fit.factor, by_curve), fit.white)
