"""What a posterior predicts for the data."""

from collections.abc import Sequence

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.probes import Probe
from cobaya_gengp.results.drawing import draw
from cobaya_gengp.results.ensemble import Ensemble

_SAMPLES = 8000
_NODES = 60


def node_draws(ensemble: Ensemble, probes: Sequence[Probe]) -> list[tuple[Array, Array]]:
    """Each probe's nodes, and posterior predictions at them. Each node is drawn on its own."""
    nodes = [
        p.nodes(np.linspace(p.data.z[0] ** 0.5, p.data.z[-1] ** 0.5, _NODES) ** 2) for p in probes
    ]
    distances, ends = any(p.needs_distance for p in probes), np.cumsum(list(map(len, nodes)))[:-1]
    count = _SAMPLES if len(ensemble) > 1 or ensemble.model.curve.has_process else 1
    rng = np.random.default_rng(0)
    found = draw(ensemble, np.concatenate(nodes), 0, distances, count, rng, whole=False)
    hubble = found.derivatives[0]
    parts = (np.split(x, ends, axis=1) for x in (hubble, found.transverse if distances else hubble))
    with np.errstate(all="ignore"):
        return [
            (z, probe.predict(z, *at_nodes, found.values))
            for probe, z, *at_nodes in zip(probes, nodes, *parts, strict=True)
        ]


def predictions(ensemble: Ensemble, probes: Sequence[Probe]) -> list[Array]:
    """The posterior mean of each row, with any free offset at its best."""
    if ensemble.model.curve.is_direct and all(probe.is_direct for probe in probes):
        some = ensemble.thinned(_SAMPLES // 2)
        return [np.average(some.pointwise(p.data.z)[0], 0, some.weights) for p in probes]
    drawn = node_draws(ensemble, probes)
    return [
        p.fitted_rows(z, np.nanmean(at, axis=0)) for p, (z, at) in zip(probes, drawn, strict=True)
    ]
