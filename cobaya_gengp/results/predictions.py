"""What a posterior predicts for the data."""

from collections.abc import Sequence

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.numerics.spans import spans_of
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.probes import Probe, probe_of
from cobaya_gengp.results.drawing import draw
from cobaya_gengp.solvers.ensemble import Ensemble

_SAMPLES = 8000
_NODES = 60
_FEWEST_SAMPLES, _MOST_KERNEL_VALUES = 100, 50_000_000  # for the rows of large tables


def node_draws(ensemble: Ensemble, probes: Sequence[Probe]) -> list[tuple[Array, Array]]:
    """Each probe's nodes, and posterior predictions at them. Each node is drawn on its own."""
    histories, places = histories_at_nodes(ensemble, probes)
    with np.errstate(all="ignore"):
        return [
            (z, probe.predict_in(histories, z, start))
            for probe, (z, start) in zip(probes, places, strict=True)
        ]


def histories_at_nodes(
    ensemble: Ensemble, probes: Sequence[Probe], count: int = _SAMPLES, whole: bool = False
) -> tuple[ExpansionHistory, list[tuple[Array, int]]]:
    """Draw histories for these probes. Each probe's nodes, and its first column, come with them."""
    nodes = [
        p.nodes(np.linspace(p.data.z[0] ** 0.5, p.data.z[-1] ** 0.5, _NODES) ** 2) for p in probes
    ]
    redshifts = list(map(Probe.redshifts, probes, nodes))
    distances, rng = any(p.needs_distance for p in probes), np.random.default_rng(0)
    histories = draw(ensemble, np.concatenate(redshifts), 0, distances, count, rng, whole)
    starts = (span.start for span in spans_of(map(len, redshifts)))
    return histories, list(zip(nodes, starts, strict=True))


def own_means(probe: Probe, ensemble: Ensemble) -> dict[str, float]:
    """The posterior means of a data set's own parameters, under their plain names."""
    values = probe.own.values(ensemble.values)
    return {
        param.name: float(np.average(values[param.name][:, 0], weights=ensemble.weights))
        for param in probe.parameters
        if param.name in values
    }


def fitted_probes(datasets: Sequence[Dataset], ensemble: Ensemble) -> list[Probe]:
    """The probe of each data set, whose errors include a fitted scatter at its posterior mean."""
    probes = [probe_of(data) for data in datasets]
    return [
        probe_of(probe.with_noise_of(own_means(probe, ensemble)))
        if probe.data.scatter and not probe.has_own_likelihood
        else probe
        for probe in probes
    ]


def predictions(ensemble: Ensemble, probes: Sequence[Probe]) -> list[Array]:
    """The posterior mean of each row, with any free offset at its best."""
    if ensemble.model.curve.is_direct and all(probe.is_direct for probe in probes):
        each = sum(len(p.data) for p in probes) * max(len(ensemble.model.sites), 1)
        count = np.clip(_MOST_KERNEL_VALUES // max(each, 1), _FEWEST_SAMPLES, _SAMPLES // 2)
        some = ensemble.thinned(int(count))
        return [some.average(p.data.z) for p in probes]
    drawn = node_draws(ensemble, probes)
    return [
        p.fitted_rows(z, np.nanmean(at, axis=0)) for p, (z, at) in zip(probes, drawn, strict=True)
    ]
