"""What a posterior predicts for the data."""

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.probes import Probe
from cobaya_gengp.results.drawing import draw
from cobaya_gengp.results.ensemble import Ensemble

_SAMPLES = 4000
_NODES = 60


def node_draws(ensemble: Ensemble, probe: Probe, n: int = _SAMPLES) -> tuple[Array, Array]:
    """The probe's nodes, and `n` posterior predictions at each; nodes are drawn on their own."""
    z = probe.nodes(np.linspace(probe.data.z[0] ** 0.5, probe.data.z[-1] ** 0.5, _NODES) ** 2)
    rng = np.random.default_rng(0)
    found = draw(ensemble, z, 0, probe.needs_distance, n, rng, whole=False)
    hubble = found.derivatives[0]
    with np.errstate(all="ignore"):
        return z, probe.predict(
            z, hubble, found.transverse if probe.needs_distance else hubble, found.values
        )


def prediction(ensemble: Ensemble, probe: Probe) -> Array:
    """The posterior mean of each row, with any free offset at its best."""
    if probe.is_direct and ensemble.model.curve.is_direct:
        thinned = ensemble.thinned(_SAMPLES)
        return np.average(thinned.pointwise(probe.data.z)[0], axis=0, weights=thinned.weights)
    z, drawn = node_draws(ensemble, probe)
    return probe.fitted_rows(z, np.nanmean(drawn, axis=0))
