"""What a posterior predicts for the data."""

from collections.abc import Sequence

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.observables import spans_of
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.results.drawing import draw
from cobaya_gengp.solvers.ensemble import Ensemble

_SAMPLES = 8000
_NODES = 60
_FEWEST_SAMPLES, _MOST_KERNEL_VALUES = 100, 50_000_000  # for the rows of large tables


def node_draws(ensemble: Ensemble, probes: Sequence[Probe]) -> list[tuple[Array, Array]]:
    """Each probe's nodes, and posterior predictions at them. Each node is drawn on its own."""
    nodes = [
        p.nodes(np.linspace(p.data.z[0] ** 0.5, p.data.z[-1] ** 0.5, _NODES) ** 2) for p in probes
    ]
    redshifts = list(map(Probe.redshifts, probes, nodes))
    distances, rng = any(p.needs_distance for p in probes), np.random.default_rng(0)
    histories = draw(ensemble, np.concatenate(redshifts), 0, distances, _SAMPLES, rng, whole=False)
    with np.errstate(all="ignore"):
        return [
            (z, probe.predict_in(histories, z, span.start))
            for probe, z, span in zip(probes, nodes, spans_of(map(len, redshifts)), strict=True)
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
