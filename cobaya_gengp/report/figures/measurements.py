"""The panels of a user's measurement, whose rows may depend on anything besides their redshift."""

from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import TWO_SIGMA, sample_quantiles
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.report.figures import parts
from cobaya_gengp.report.figures.panel import Panel, Points
from cobaya_gengp.report.style import plain
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.predictions import histories_at_nodes

_CURVES, _BINS = 2000, 20


def measurement_panels(result: Posterior, probe: Probe, predicted: Array) -> tuple[Panel, Panel]:
    """Its rows with the interval that the posterior gives each, and their residuals.

    Many rows are averaged in bins of equally many, and so are their predictions.
    """
    histories, [(nodes, start)] = histories_at_nodes(result.ensemble, [probe], _CURVES)
    with np.errstate(all="ignore"):
        drawn = probe.rows(nodes, probe.predict_in(histories, nodes, start))
    data, points = probe.data, Points.of(probe.data)
    if len(data) > parts.MANY_POINTS:
        place = np.arange(len(data)) * _BINS // len(data)
        averages = (place == np.arange(_BINS)[:, None]) * data.errors**-2
        averages /= averages.sum(axis=1, keepdims=True)
        errors = np.sqrt(np.vecdot(averages @ data.cov, averages))
        points = Points(
            f"{points.label}, binned", averages @ data.z, averages @ data.values, errors
        )
        drawn, predicted = drawn @ averages.T, averages @ predicted
    levels = sample_quantiles(drawn, TWO_SIGMA)
    measured = Panel(
        points.z, levels, plain(data.label), points=[points], fills_width=False, is_discrete=True
    )
    left = [points._replace(values=points.values - predicted)]
    return measured, replace(measured, levels=levels - predicted, ylabel="Residual", points=left)
