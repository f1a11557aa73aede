"""A model is a specification with its solver. It serves Cobaya, fits and reconstructions."""

from typing import Any

from cobaya_gengp.physics.curves import curve_of
from cobaya_gengp.physics.derived_priors import with_priors_as_data
from cobaya_gengp.physics.optical_depth import for_priors
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.linear import LinearModel
from cobaya_gengp.solvers.models.parametric import ParametricModel
from cobaya_gengp.solvers.models.transformed import TransformedModel

# Parameters that a model has only if they are given a prior or a value.
OPTIONAL = ("mnu", "gamma")


def build_model(spec: Specification) -> Model:
    spec = with_priors_as_data(spec)
    probes = [probe_of(data) for data in spec.datasets]
    curve = curve_of(spec, probes)
    if not curve.has_process and not any(probe.processes for probe in probes):
        return ParametricModel(spec)
    if curve.linear_in:
        return TransformedModel(spec)
    is_linear = curve.is_direct and all(p.is_direct and not p.parameters for p in probes)
    return LinearModel(spec) if is_linear else JointModel(spec)


def optional_priors(spec: Specification) -> dict[str, Any]:
    """The priors without which a model would not have these parameters."""
    return {name: prior for name, prior in (spec.priors or {}).items() if name in OPTIONAL}


def with_data(spec: Specification, datasets: tuple) -> Specification:
    """The same model for other data, which may have fewer or more parameters."""
    datasets = for_priors(datasets, spec.priors)
    names = build_model(spec.changed(datasets=datasets, priors=optional_priors(spec))).priors.forms
    priors = {name: prior for name, prior in (spec.priors or {}).items() if name in names}
    return spec.changed(datasets=datasets, priors=priors)
