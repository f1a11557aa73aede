"""A model is a specification with its solver. It serves Cobaya, fits and reconstructions."""

from cobaya_gengp.physics.curves import curve_of
from cobaya_gengp.physics.hubble_prior import with_hubble_prior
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
    spec = with_hubble_prior(spec)
    probes = [probe_of(data) for data in spec.datasets]
    curve = curve_of(spec, probes)
    if not curve.has_process and not any(probe.processes for probe in probes):
        return ParametricModel(spec)
    if curve.linear_in:
        return TransformedModel(spec)
    is_linear = curve.is_direct and all(p.is_direct and not p.parameters for p in probes)
    return LinearModel(spec) if is_linear else JointModel(spec)


def with_data(spec: Specification, datasets: tuple) -> Specification:
    """The same model for other data, which may have fewer or more parameters."""
    datasets = for_priors(datasets, spec.priors)
    optional = {name: prior for name, prior in (spec.priors or {}).items() if name in OPTIONAL}
    names = build_model(spec.changed(datasets=datasets, priors=optional)).priors.forms
    priors = {name: prior for name, prior in (spec.priors or {}).items() if name in names}
    return spec.changed(datasets=datasets, priors=priors)
