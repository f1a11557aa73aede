"""The panels of users' own functions: a measurement, and a quantity."""

from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.mixture import TWO_SIGMA, sample_quantiles
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.report.figures import parts
from cobaya_gengp.report.figures.panel import Panel, Points
from cobaya_gengp.report.style import plain
from cobaya_gengp.results.functions import Function
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.predictions import histories_at_nodes
from cobaya_gengp.results.queries import Omegam

_CURVES, _BINS = 2000, 20


def function_panel(
    result: Posterior,
    function: Function,
    z: Array,
    omegam: Omegam,
    data: str | None,
    prior: bool,
    seed: int,
) -> Panel:
    """The band of a function of the cosmology, labelled by its name unless it is a lambda."""
    if prior:
        raise InputError("`prior` is for w, f_de, drift or eta, not for a function")
    levels = result.quantiles(function, z, TWO_SIGMA, omegam=omegam, data=data, seed=seed)
    name = getattr(function, "__name__", "")
    return Panel(z, levels, plain(name) if name.isidentifier() else "")


def measurement_panels(result: Posterior, probe: Probe, predicted: Array) -> tuple[Panel, Panel]:
    """Its rows with the interval that the posterior gives each, and their residuals.

    Rows may depend on anything besides their redshift, so there is no band between them.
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
