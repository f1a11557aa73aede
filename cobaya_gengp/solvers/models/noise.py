"""Models whose noise is held at given values of its parameters, and so is Gaussian."""

from collections.abc import Mapping

from cobaya_gengp.arrays import Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.noise import Guide, with_guide
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model


def with_stand_ins(model: Model, replaced: Mapping[Dataset, Dataset]) -> Model:
    """Return the model with some data replaced, and without the parameters that those lose."""

    def names(data: Dataset) -> set[str]:
        return {form for param in probe_of(data).own.parameters for form in param.forms}

    lost = {name for old, new in replaced.items() for name in names(old) - names(new)}
    priors = {name: prior for name, prior in (model.spec.priors or {}).items() if name not in lost}
    datasets = [replaced.get(data, data) for data in model.datasets]
    return build_model(model.spec.changed(datasets=datasets, priors=priors))


def at_noise(model: Model, values: Values) -> Model:
    """Return the model whose Gaussian holds at one point of a chain, whose scatter it has.

    Only then does Laplace's approximation, which integrates the GP out, depend on that scatter.
    """
    replaced = {}
    for probe in (probe for probe in model.probes if not probe.is_reduced_exactly):
        own = probe.own.values(values)
        replaced[probe.data] = with_guide(probe.with_noise_of(own), Guide(own))
    return with_stand_ins(model, replaced) if replaced else model


def require_normal_noise(model: Model) -> None:
    """Raise InputError if the GP cannot be integrated out of some data at each step of a chain."""
    for probe in (probe for probe in model.probes if probe.has_own_likelihood):
        raise InputError(
            f"cobaya_gengp.GP needs normal noise, and {probe.data.name} has a likelihood of its "
            "own; give it to cobaya_gengp.Table beside the theory cobaya_gengp.GPBackground"
        )
