"""The bands of the data sets' drifts."""

from dataclasses import dataclass

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.numerics.mixture import TWO_SIGMA
from cobaya_gengp.report.bands import columns_csv, level_columns, prior_band
from cobaya_gengp.results.posterior import Posterior


@dataclass(frozen=True)
class DriftBand:
    """A drift's band in magnitudes: `levels` (TWO_SIGMA, z), and the `prior`'s 68% interval."""

    data: Dataset
    z: Array
    levels: Array
    prior: Array


def drift_bands(result: Posterior, z: Array, seed: int) -> list[DriftBand]:
    drifting = [data for data in result.datasets if data.drift]
    z = with_steps(z, drifting)
    return [
        DriftBand(
            data,
            z,
            result.quantiles("drift", z, TWO_SIGMA, data=data.name, seed=seed),
            prior_band(result, "drift", z, data.name),
        )
        for data in drifting
    ]


def with_steps(z: Array, datasets: list[Dataset]) -> Array:
    """The redshifts, and both sides of any step that lies among them."""
    steps = [d.drift_z for d in datasets if d.drift == "step" and z[0] < d.drift_z < z[-1]]
    return np.union1d(z, np.outer(steps, [1 - 1e-6, 1]))


def drift_csv(bands: list[DriftBand]) -> str:
    columns = {"z": bands[0].z}
    for band in bands:
        name = band.data.identifier
        columns |= level_columns(f"{name}_drift", band.levels)
        columns |= level_columns(f"{name}_eta", 10 ** (band.levels / 5))
    return columns_csv(columns)
