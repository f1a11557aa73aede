"""What a result with the whole CMB still needs: a check of its dark energy, and its tau."""

from dataclasses import replace

import numpy as np

from cobaya_gengp.datasets.early import low_EE_of
from cobaya_gengp.physics.cosmology.growth import Growth
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.curves.limits import has_bao
from cobaya_gengp.physics.optical_depth import marginalised_tau
from cobaya_gengp.physics.probes.cmb import OPTICAL_DEPTH, WholeCMB
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.solvers.ensemble import Ensemble

_CHECKED = 1000  # samples; a share of 2.5% is then known to 0.5%


def with_whole_cmb(result: Posterior) -> Posterior:
    """Refuse histories for which the compression fails, and add tau or say what became of it."""
    found = [probe for probe in result.probes if isinstance(probe, WholeCMB)]
    if not found:
        return result
    found[0].require_valid_growth(_growth_of(result.ensemble), has_bao(result.probes))
    data, samples, name = found[0].data, result.samples, OPTICAL_DEPTH.name
    if name in data.quantities:
        return result.with_notes(
            tau=f"The prior on tau replaces the low-l EE of {data.name}, which is left out."
        )
    if not low_EE_of(data) or name in samples.columns:
        return result
    # Only some samples of a long fit keep their curves, but all keep these columns.
    held = {key: x[:1] for key, x in result.ensemble.values.items() if x.shape[1] == 1}
    values = held | {key: column[:, None] for key, column in samples.columns.items()}
    mean, error = marginalised_tau(data, values)
    scatter = np.random.default_rng(0).standard_normal(len(mean)) if len(mean) > 1 else 0.0
    drawn = mean + error * scatter
    return replace(result, samples=samples.with_column(name, drawn, OPTICAL_DEPTH.latex))


def _growth_of(ensemble: Ensemble) -> Growth:
    """The growth of some samples, which count equally."""
    some, model = ensemble.spot_checks(_CHECKED), ensemble.model
    known = some.known if some.known is not None and some.has_curves else np.empty((len(some), 0))
    realisation = Realisation(known[:, :1], known[:, len(model.sites.points) :])
    histories = model.curve.evaluator(np.zeros(1), False).histories(some.values, realisation)
    assert histories.growth
    return histories.growth
