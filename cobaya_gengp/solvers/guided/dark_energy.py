"""The guided curve of w or f_de. Its map from a sample to a curve is frozen, as `guided` says.

q is conditional on the cosmological parameters, so that they keep their marginal widths.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.physics.cosmology import radiation
from cobaya_gengp.physics.cosmology.growth import AMPLITUDE, SIGMA8
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.observables import Misfit
from cobaya_gengp.physics.probes import early_data, probe_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.guided.base import Drawn, Guide, GuidedModel, Reader, Served, without_rows
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.unknowns import Linearised, Unknowns

_GUIDE_STEPS, _NEAR_ENOUGH = 6, 0.02  # the latter is a step in w
_BENDS, _BENT_ENOUGH = 4, 3.0  # the latter is a change, in errors of theta_*
_H0_TRIED = np.geomspace(20, 200, 48)[:, None]
_Z_SHOWN = 2.5  # by results whose data are unknown

# 100 theta_* over CAMB's parameter. CosmoMC's approximation is low by this much near Planck's fit.
ANGLES = {"thetastar": 100.0, "cosmomc_theta": 100.017}


class GuidedDarkEnergy(GuidedModel):
    """The guided curve of dark energy. `spec.radiation` gives it the early universe."""

    reach, why_reach = 1e4, "it does not hold further out"
    _mode_blur = 1e-4

    def __init__(self, spec: Specification, modes: int) -> None:
        if spec.z_max not in (None, self.reach):
            raise InputError(
                f"curve: {spec.curve} reaches z = {self.reach:g} by itself; remove `z_max`"
            )
        usable = [data for data in spec.datasets if spec.radiation or not probe_of(data).is_early]
        named = spec.priors or ()
        if AMPLITUDE.name not in named:
            usable = without_rows(
                usable, [AMPLITUDE.name, *["f_sigma8"] * (SIGMA8.name not in named)]
            )
        elif not spec.radiation:
            raise InputError(f"{AMPLITUDE.name} needs `early_universe: true`")
        super().__init__(spec.changed(datasets=usable, z_max=None), modes)

    def linearised(self, values: Values) -> Linearised:
        prior, unknowns = self.unknowns.prior(values), self._unknowns_given(values)
        return self.gauss_newton(prior, unknowns, _GUIDE_STEPS, converged=_NEAR_ENOUGH)[0]

    def draw(self, guide: Guide, sampled: Values) -> Drawn:
        curve, ripples, log_ratio = super().draw(guide, sampled)
        curve, prior_change = self.bent(guide, curve)
        return Drawn(curve, ripples, log_ratio + prior_change)

    def bent(self, guide: Guide, curve: Array) -> tuple[Array, float]:
        """Move a curve onto the bent ridge of theta_*, and give the change of ln p.

        The curve moves as q's mean would if theta_* had its non-linear term taken off. That is
        measured where the linear term has its mean, so the move is a shear, with a Jacobian of one.
        """
        fit, along = guide.fit, self._angle_direction
        slope = along @ fit.jacobian
        if "H0" not in fit.prior.values or not slope.any():
            return curve, 0.0
        weights = fit.solve(along)
        response, pull = weights @ fit.cross, weights @ fit.jacobian
        level = curve - response * (slope @ (curve - guide.mean)) / (slope @ response)
        term = 0.0
        for _ in range(_BENDS):
            at = level - term * response
            exact = self.observables.residual(fit.prior.values, at)
            change = np.nan_to_num(along @ (fit.observed - exact) - slope @ at - term)
            term += change
            if abs(change) < _BENT_ENOUGH:
                break
        return curve - term * response, term * pull @ (curve - 0.5 * term * response)

    def reader(self, hubble_z: Array, distance_z: Array) -> Reader:
        return _Reader(self, hubble_z, distance_z)

    def for_results(self, datasets: Sequence[Dataset]) -> Model:
        return self._joint(datasets, self.spec.radiation and not early_data(datasets))

    def _joint(self, datasets: Sequence[Dataset], radiation: bool) -> Model:
        z_max = None if any(data.z.any() for data in datasets) else _Z_SHOWN
        spec = self.spec.changed(datasets=datasets, z_max=z_max, radiation=radiation)
        # The run had these even if the likelihoods that measure them are not among the data.
        optional = {param.name: self.priors.describe()[param.name] for param in self.curve.optional}
        spec = with_data(spec, tuple(datasets))
        return build_model(spec.changed(priors={**(spec.priors or {}), **optional}))

    def _unknowns_given(self, values: Values) -> Unknowns:
        return self.unknowns

    @cached_property
    def _angle_direction(self) -> Array:
        """The unit vector of the whitened data along which theta_* moves them, or zero."""
        observables = self.observables
        for probe, span in zip(observables.probes, observables.spans, strict=True):
            if "thetastar" in probe.derived_needs:
                row = span.start + list(probe.data.quantities).index("thetastar")
                return observables.whitener[:, row] / np.linalg.norm(observables.whitener[:, row])
        return np.zeros(len(observables.observed))


class GuidedBoltzmann(GuidedDarkEnergy):
    """The guided curve for CAMB, whose `values` are ombh2, omch2, omk, and H0 or an angle."""

    def __init__(self, spec: Specification, modes: int) -> None:
        super().__init__(spec.changed(curve="w", radiation=True), modes)
        if others := sorted(set(spec.priors or ()) - self.own_priors.forms.keys()):
            raise InputError(
                f"`priors` is for the kernel here; {others[0]} goes in `params`, as for any CAMB"
            )

    @cached_property
    def own_priors(self) -> Priors:
        of_kernel = [self.priors.by_name[name] for name in self.kernel.names]
        chosen = {prior.name: prior.describe() for prior in of_kernel}
        return Priors([prior.parameter for prior in of_kernel], chosen, self.priors.ordered)

    def guide(self, values: Values) -> Guide:
        """Make q for any values: what is unphysical is for CAMB to say."""
        return self._guide_of(self.linearised(_with_matter(values) if "H0" in values else values))

    def for_results(self, datasets: Sequence[Dataset]) -> Model:
        """A model with no early universe of its own, as CAMB's may have other neutrinos."""
        return self._joint(datasets, False)

    def _unknowns_given(self, values: Values) -> Unknowns:
        return self.unknowns if "H0" in values else _AtFixedAngle(self.observables, self.priors)


class _AtFixedAngle(Unknowns):
    """The GP alone, with H0 following it so that the acoustic angle stays as given."""

    def misfit(self, outer: Values, unknowns: Array, unresolved: Any = 0.0) -> Misfit:
        (angle,) = (np.log(scale * outer[name]) for name, scale in ANGLES.items() if name in outer)
        tried = self._at(outer, _H0_TRIED, np.tile(unknowns, (len(_H0_TRIED), 1)))[1]
        is_known = np.isfinite(tried)
        log_H0 = np.log(_H0_TRIED[is_known, 0])
        log_H0 = np.interp(angle, tried[is_known], log_H0) if len(log_H0) else np.nan

        outputs, derivatives = jacobian(  # by ln H0, then by each cell
            lambda x: np.column_stack(self._at(outer, np.exp(x[:, :1]), x[:, 1:])),
            np.append(log_H0, unknowns),
        )
        slopes, turns = -derivatives[:-1], derivatives[-1]
        by_angle = slopes[:, 0] / turns[0]
        return Misfit(
            outputs[:-1] - by_angle * (angle - outputs[-1]),
            slopes[:, 1:] - np.outer(by_angle, turns[1:]),
        )

    def _at(self, outer: Values, H0: Array, curves: Array) -> tuple[Array, Array]:
        """The residuals, and ln of 100 theta_*."""
        observables = self.observables
        values = {name: np.full_like(H0, outer[name]) for name in ("ombh2", "omch2", "omk")}
        histories = observables.histories(_with_matter(values | {"H0": H0}), curves)
        return observables.residual_of(histories), np.log(histories.values["thetastar"][:, 0])


class _Reader:
    def __init__(self, model: GuidedModel, hubble_z: Array, distance_z: Array) -> None:
        z = np.union1d(hubble_z, distance_z)
        self._evaluator = model.curve.evaluator(z)
        self._hubble, self._distance = np.searchsorted(z, hubble_z), np.searchsorted(z, distance_z)

    def prepare(self, guide: Guide) -> Values:
        return guide.fit.prior.values

    def read(self, prepared: Values, drawn: Drawn) -> Served:
        histories = self._evaluator.histories(prepared, Realisation(drawn.curve[:1], drawn.curve))
        assert histories.comoving is not None
        values = {name: np.asarray(value).item() for name, value in histories.values.items()}
        hubble, comoving = histories.derivatives[0], histories.comoving
        return Served(hubble[self._hubble], comoving[self._distance], values, histories.growth)


def _with_matter(values: Values) -> dict[str, Any]:
    matter = values["ombh2"] + values["omch2"] + radiation.MASSIVE
    return {**values, "omegam": matter * (100 / values["H0"]) ** 2}
