"""The other model of a test: how it is specified, and what the test needs of its fit."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Values
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.theories import as_specified, is_definition, theory_of
from cobaya_gengp.physics.curves.base import CURVES
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.fits import marginalized_fit, optimized_fit, optimized_of
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.significance import LCDM, Baseline
from cobaya_gengp.results.stand_in import gaussian_stand_in
from cobaya_gengp.solvers.models import build_model, optional_priors, with_data
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.verdicts.normal_priors import normal_of, parameter_chi2

_SAMPLES = 32
FINE, _ROUGH = 0.01, 0.02  # tolerances, in ln Z


@dataclass(frozen=True)
class Fitted:
    """A marginalised `fit`, and its `model` with all the data."""

    model: Model
    fit: Posterior
    seed: int

    @cached_property
    def best(self) -> Posterior:
        """A theory's best fit. A GP stands for itself, by its posterior mean."""
        if self.model.curve.has_process:
            return self.fit
        return optimized_of(self.fit) or optimized_fit(self.fit.model, self.seed)

    @cached_property
    def samples(self) -> Values:
        """A few samples of its posterior."""
        return self.fit.ensemble.spot_checks(_SAMPLES).values

    @cached_property
    def baseline(self) -> Baseline:
        best = self.best.ensemble
        means = {
            name: np.average(column, 0, best.weights).squeeze().tolist()
            for name, column in best.values.items()
        }
        assert self.fit.log_evidence is not None
        return Baseline(means, self.chi2, self.fit.log_evidence, self.fit.log_fit)

    @property
    def chi2(self) -> float:
        """That of data and normal priors. Beside a GP drift a theory gives its posterior mean's.

        Its best fit would choose the drift's hyperparameters, and with them almost any chi2.
        """
        quoted = self.fit if self.model.unknowns.processes else self.best
        return quoted.chi2 + quoted.prior_chi2

    @property
    def log_peak(self) -> float:
        """ln of likelihood times normal priors at a theory's best fit, any GP drift integrated.

        With Gaussian noise and no such drift that is -chi2 / 2 and a constant.
        """
        best, model = self.best, self.model
        is_plain = not model.unknowns.processes and all(p.is_gaussian for p in model.probes)
        if not is_plain and best.log_likelihood is not None:
            return best.log_likelihood - parameter_chi2(best.ensemble) / 2
        return -(best.chi2 + best.prior_chi2) / 2


# Fits of nulls, by their data and options. Whoever makes many tests at once may share one.
NullFits = dict[str, Fitted]


def fitted(
    spec: Specification, seed: int, fits: NullFits | None = None, tolerance: float | None = None
) -> Fitted:
    """Fit a model, unless `fits` has it already. LCDM, in every ln B, is fitted more finely."""
    fits, model = {} if fits is None else fits, build_model(spec)
    tolerance = tolerance or (FINE if spec.curve == LCDM else _ROUGH)
    data = [
        (d.checksum, d.name, d.drift, d.drift_z, d.scatter, d.definition) for d in spec.datasets
    ]
    key = json.dumps([data, model.spec.options(), seed, tolerance], default=id, sort_keys=True)
    if key not in fits:
        fits[key] = Fitted(model, marginalized_fit(model, seed, tolerance), seed)
    return fits[key]


def other_model(model: Model, curve: Any) -> Specification:
    """Specify a theory or a curve with the model's data, its radiation and its shared priors.

    The curve's own parameters keep their defaults, since one name may mean another thing there.
    """
    if not (isinstance(curve, str) and curve in CURVES):
        if isinstance(curve, str) and curve not in THEORIES and not is_definition(curve):
            raise unknown("theory or curve", curve, [*THEORIES, *CURVES.keys() - {"y"}])
        curve = as_specified(theory_of(curve))
    spec = Specification(model.datasets, curve=curve, z_max=model.spec.z_max)
    other = build_model(spec.changed(priors=optional_priors(model.spec)))
    radiation = model.curve.has_radiation and not other.curve.has_radiation
    if normal_of((model.spec.priors or {}).get("H0")) and "H0" not in other.priors.forms:
        raise InputError(
            f"{other.label} takes a normal prior on H0 as data, and {model.label} as a prior, so "
            "their evidences differ in kind; give that measurement as a table of H at z = 0"
        )
    own = {param.name: param for param in other.curve.parameters()}
    differs = [
        param
        for param in model.curve.parameters()
        if param.name in own and not _is_same(param, own[param.name])
    ]
    dropped = {form for param in differs for form in param.forms}
    priors = {name: x for name, x in (model.spec.priors or {}).items() if name not in dropped}
    return with_data(spec.changed(radiation=radiation, priors=priors), model.datasets)


def with_normal_noise(*fits: Fitted) -> tuple[list[Fitted], str]:
    """The fits with models whose noise is normal, and the reason if that is not adequate.

    The data of the last one stand in for all. The noise's parameters are held at its means.
    """
    if all(probe.is_reduced_exactly for probe in fits[-1].model.probes):
        return list(fits), ""
    stand_ins = [gaussian_stand_in(each.fit) for each in fits]
    if reason := next(filter(None, (each.reason for each in stand_ins)), ""):
        return list(fits), reason
    last = stand_ins[-1].datasets
    models = [
        build_model(with_data(own.model.spec, last))
        if drifts_of(own.model) == drifts_of(stand_ins[-1].model)
        else own.model
        for own in stand_ins
    ]
    return [replace(each, model=model) for each, model in zip(fits, models, strict=True)], ""


def drifts_of(model: Model) -> set[tuple[str, str]]:
    """Its drifts, each with the name of its data set."""
    return {(data.name, data.drift) for data in model.datasets if data.drift}


def _is_same(one: Parameter, other: Parameter) -> bool:
    """Whether two curves' parameters of one name are one parameter, as w is in wCDM and CPL."""
    if one.role is not other.role or one.is_hyperparameter:
        return False
    is_declared_alike = (one.default, one.null, one.latex) == (
        other.default,
        other.null,
        other.latex,
    )
    return one.role is not Role.DARK_ENERGY or is_declared_alike
