"""The Gaussian model that stands in for a fit, in tests that need mocks or linear algebra."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.physics.observables import in_batches
from cobaya_gengp.physics.probes import Probe, probe_of
from cobaya_gengp.physics.probes.noise import Guide, with_guide
from cobaya_gengp.results.predictions import histories_at_nodes, own_means
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.noise import with_stand_ins

if TYPE_CHECKING:
    from cobaya_gengp.results.posterior import Posterior

_SAMPLES = 1000
# The scatter over the posterior of ln L less the stand-in's. A tilt of this size would move the
# posterior by as many standard deviations.
MOST_MISMATCH = 0.3


class StandIn(NamedTuple):
    """A `model` with normal noise, and the `reason` why it is not adequate; empty if it is."""

    model: Model
    reason: str = ""

    @property
    def datasets(self) -> tuple[Dataset, ...]:
        return self.model.datasets


def gaussian_stand_in(result: "Posterior") -> StandIn:
    """Return the result's model with normal noise, whose parameters are held at their means.

    It is adequate if it weighs the curves of the posterior as the true likelihood does, whatever
    values the parameters of the noise take there.
    """
    model, ensemble = result.model, result.ensemble
    if not (probes := [probe for probe in model.probes if not probe.is_reduced_exactly]):
        return StandIn(model)
    histories, places = histories_at_nodes(ensemble, probes, _SAMPLES, whole=True)
    replaced, reasons = {}, []
    for probe, (z, start) in zip(probes, places, strict=True):
        with np.errstate(all="ignore"):
            predicted = probe.predict_in(histories, z, start)
        means = own_means(probe, ensemble)
        guide = Guide(means, np.nanmean(predicted, axis=0))
        replaced[probe.data] = data = with_guide(probe.stand_in(means), guide)
        own = probe.own.values(histories.values)
        reasons.append(_why_inadequate(probe, probe_of(data), z, predicted, own))
    return StandIn(with_stand_ins(model, replaced), next(filter(None, reasons), ""))


def _why_inadequate(
    probe: Probe, gaussian: Probe, z: Array, predicted: Array, own: dict[str, Any]
) -> str:
    name = probe.data.name
    if not gaussian.is_gaussian or (probe.has_own_likelihood and not probe.is_computable):
        return f"mocks need Gaussian noise, and {name} has a likelihood of its own"
    centre, likelihood = np.nanmean(predicted, axis=0), probe.likelihood_at(z)
    rows = len(probe.data)
    with np.errstate(all="ignore"):
        exact = in_batches(likelihood, predicted, own, rows)
        exact -= in_batches(likelihood, centre, own, rows)
        if probe.has_own_likelihood:
            normal = in_batches(gaussian.likelihood_at(z), predicted, {}, rows)
        else:
            normal = in_batches(likelihood, predicted, gaussian.guide.parameters, rows)
    mismatch = float(np.std((exact - normal)[np.isfinite(exact - normal)]))
    if mismatch < MOST_MISMATCH:
        return ""
    cause = "its likelihood is too far from the normal of its values and errors"
    cause = cause if probe.has_own_likelihood else "its scatter is too uncertain"
    return (
        f"mocks need Gaussian noise, which cannot stand in for {name}: {cause} "
        f"(ln L is off by {mismatch:.2f} across the posterior, and {MOST_MISMATCH} is allowed)"
    )
