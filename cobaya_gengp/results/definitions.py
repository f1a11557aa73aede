"""What a saved fit keeps of users' measurements, whose functions no file holds."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.measured import Measured
from cobaya_gengp.results.predictions import histories_at_nodes, own_means

if TYPE_CHECKING:
    from cobaya_gengp.results.posterior import Posterior


def definition_records(result: "Posterior") -> dict[str, dict[str, Any]]:
    """The record of each measurement, by name, with its functions linearised about this posterior.

    That gives back the predictions, the chi2 and the figures, but no new fit.
    """
    if not any(data.definition for data in result.datasets):
        return {}
    probes, records = [probe_of(data) for data in result.datasets], {}
    histories, places = histories_at_nodes(result.ensemble, probes)  # as for the predictions
    for probe, (_, start), rows in zip(probes, places, result.predictions, strict=True):
        if isinstance(probe, Measured):
            background = probe.background_in(histories, start)
            drawn = probe.ingredients(background, probe.own.values(histories.values))
            means = np.nanmean(drawn, axis=0), rows, own_means(probe, result.ensemble)
            records[probe.data.name] = probe.without_functions(*means).to_record()
    return records
