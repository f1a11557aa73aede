"""Normal priors, which are measurements: they have a chi2, and the data can contradict them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.numerics.linalg import solve_lower
from cobaya_gengp.priors import Prior
from cobaya_gengp.solvers.ensemble import Ensemble

_LEAST_SHRINKAGE = 0.25  # of a prior's variance; below that, the samples' noise would be a pull


def pull_from_samples(
    column: Array, weights: Array, centre: float, width: float
) -> tuple[float, float]:
    """How many widths a measurement lies above the posterior mean, and its pull against the rest.

    A posterior N(m, s^2) means that the rest alone put it (centre - m) / (width^2 - s^2)^0.5
    standard deviations from the centre.
    """
    mean = np.average(column, weights=weights)
    variance = np.average((column - mean) ** 2, weights=weights) / width**2
    offset = float((centre - mean) / width)
    return offset, offset / float(max(1 - variance, _LEAST_SHRINKAGE)) ** 0.5


def normal_of(described: Any) -> tuple[float, float] | None:
    """The centre and width of a prior as `Priors.describe` gives it; None unless it is normal."""
    if isinstance(described, Mapping) and described.get("dist") in ("norm", "truncnorm"):
        return float(described.get("loc", 0.0)), float(described.get("scale", 1.0))
    return None


def shaped_priors(ensemble: Ensemble) -> Iterator[tuple[Prior, Array]]:
    """Yield the priors that are not flat, with their samples. A kernel's do not count."""
    model = ensemble.model
    for name in model.priors.physical:
        if (prior := model.priors.by_name[name]).distribution:
            values = ensemble.values[name][:, 0]
            yield prior, np.log10(values) if prior.in_log10 else values


def parameter_chi2(ensemble: Ensemble) -> float:
    """The chi2 of the `shaped_priors`, at the posterior means."""
    return sum(
        float(prior_chi2(prior, np.average(sampled, weights=ensemble.weights)))
        for prior, sampled in shaped_priors(ensemble)
    )


def magnitude_pull(data: Dataset, rows: Array) -> float:
    """(loc - Mb) / scale for a sample's prior on Mb, from rows that hold the best Mb.

    There the prior's pull balances that of the residuals r: (Mb - loc) / scale^2 = 1^T C^-1 r.
    """
    columns = np.column_stack([np.ones(len(data)), data.values - rows])
    ones, residual = solve_lower(data.factor, columns).T
    return float(-data.priors["Mb"]["scale"] * ones @ residual)


def prior_chi2(prior: Prior, sampled: Any) -> Any:
    """-2 ln of its density over the peak's. Any shape counts, as it does in a best fit."""
    peak = prior.log_density(prior.from_unit(np.linspace(0.001, 0.999, 999))).max()
    return np.maximum(2 * (peak - prior.log_density(sampled)), 0.0)
