"""A prior on tau replaces the low-l EE of the whole CMB, which would otherwise count beside it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.early import low_EE_of, without_low_EE
from cobaya_gengp.physics.probes.cmb import OPTICAL_DEPTH, WholeCMB
from cobaya_gengp.physics.specification import Specification


def for_priors(datasets: Sequence[Dataset], priors: Any) -> tuple[Dataset, ...]:
    """The data sets, with the whole CMB's low-l EE taken out if these priors name tau."""
    if not (isinstance(priors, Mapping) and OPTICAL_DEPTH.name in priors):
        return tuple(datasets)
    return tuple(without_low_EE(data) if data.kind == "cmb" else data for data in datasets)


def with_optical_depth(spec: Specification) -> Specification:
    return spec.changed(datasets=for_priors(spec.datasets, spec.priors))


def marginalised_tau(data: Dataset, values: Values) -> tuple[Array, float]:
    """The mean and the error of tau given each sample, for a set that still has its low-l EE.

    That is the normal of the other spectra, conditioned on the sample, times that of low-l EE.
    """
    low_EE, probe = low_EE_of(data), WholeCMB(without_low_EE(data))
    assert low_EE
    centre, error = low_EE
    row = probe.data.quantities.index(OPTICAL_DEPTH.name)
    precision = np.linalg.inv(probe.data.cov)[row]
    residuals = probe.data.values - probe.predict_from({**values, OPTICAL_DEPTH.name: centre})
    total = precision[row] + error**-2
    return centre + residuals @ precision / total, total**-0.5
