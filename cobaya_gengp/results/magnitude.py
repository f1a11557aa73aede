"""The supernovae's absolute magnitude, which the likelihood integrates out, drawn back in."""

from dataclasses import replace
from typing import cast

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import resample
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.probes.supernovae import Supernovae, has_apparent_magnitudes
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import batches, rows_of

_NODES = 24


def with_magnitude(result: Posterior) -> Posterior:
    """Adds Mb, if one sample holds apparent magnitudes and the scale is measured."""
    samples, found = (
        result.samples,
        [cast(Supernovae, p) for p in result.probes if has_apparent_magnitudes(p)],
    )
    if len(found) != 1:
        return result
    (probe,) = found
    result = replace(result, priors={**result.priors, **probe.data.priors})
    if not result.measures_scale or len(samples.weights) == 1 or "Mb" in samples.columns:
        return result
    rng = np.random.default_rng(0)
    H0, best = _for_each_curve(result.ensemble, probe)
    if len(best) != len(samples.weights):
        # Only some samples kept their curves. Each takes the shape of a curve of the same H0.
        rows = rng.permutation(resample(result.ensemble.weights, len(samples.weights)))
        rows, own = rows[np.argsort(H0[rows])], samples.columns["H0"]
        rows = rows[np.searchsorted(H0[rows][:-1], own)]
        best = best[rows] + probe.data_share * 5 * np.log10(own / H0[rows])
    drawn = best + probe.magnitude_error * rng.standard_normal(len(best))
    return replace(result, samples=samples.with_column("Mb", drawn, "M_B"))


def _for_each_curve(ensemble: Ensemble, probe: Supernovae) -> tuple[Array, Array]:
    """H0, and the best magnitude."""
    z = probe.nodes(np.linspace(0, probe.data.z[-1] ** 0.5, _NODES + 1)[1:] ** 2)
    evaluator, found = ensemble.model.curve.evaluator(z, True), []
    known = np.empty((len(ensemble), 0)) if ensemble.known is None else ensemble.known
    cells = known[:, len(ensemble.model.sites.points) :] if ensemble.has_curves else known
    for rows in batches(len(ensemble), 200):
        values, origin = rows_of(ensemble.values, rows), known[rows, :1]
        # Distances need only the cells, so any H will do at the nodes.
        realisation = Realisation(origin, cells[rows], [origin + 0 * z] if origin.size else [])
        found.append(
            probe.best_magnitude(z, probe.predict_in(evaluator.histories(values, realisation), z))
        )
    return ensemble.values.get("H0", known)[:, 0], np.concatenate(found)
