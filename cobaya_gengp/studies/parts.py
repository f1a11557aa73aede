"""The parts of the data that a jackknife leaves out: tracers, slices in redshift and whole sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import CALIBRATOR
from cobaya_gengp.datasets.early import low_EE_of, without_low_EE
from cobaya_gengp.datasets.tracers import tracer_names

# They roughly part the nearby supernova surveys, SDSS and Pan-STARRS, DES and SNLS, and Hubble's.
_SLICE_EDGES = (0.1, 0.4, 0.8)
_MOST_TRACERS = 12  # a BAO table with more redshifts, as of a forecast, is cut into slices


@dataclass(frozen=True, eq=False)
class Part:
    """Some `rows` of one data set, as a mask. `name` is empty if they are all of it."""

    data: Dataset
    name: str
    rows: Array

    @property
    def label(self) -> str:
        return f"{self.data.label}: {self.name}" if self.name else self.data.label

    def removed_from(self, datasets: Sequence[Dataset]) -> tuple[Dataset, ...]:
        """The other rows keep their own covariance: the part is marginalised over."""
        rest = self._rest()
        return tuple(kept for data in datasets for kept in (rest if data is self.data else (data,)))

    def _rest(self) -> tuple[Dataset, ...]:
        return () if self.rows.all() else (self.data.subset(~self.rows),)


class LowPolarisation(Part):
    """The whole CMB's low-l EE, which is in all its rows. Without it, tau has a flat prior."""

    @property
    def label(self) -> str:
        return self.name

    def _rest(self) -> tuple[Dataset, ...]:
        return (without_low_EE(self.data),)


def parts_of(datasets: Sequence[Dataset]) -> list[Part]:
    """Each row is in exactly one part. A set that stands alone is cut into slices."""
    parts = []
    for data in datasets:
        if data.kind == "bao" or tracer_names(data):
            masks = dict(_tracers(data))
        elif data.kind == "sn" or len(datasets) == 1:
            masks = dict(_slices(data))
        else:
            masks = {}
        masks = {name: rows for name, rows in masks.items() if rows.any()}
        masks = masks if len(masks) > 1 else {"": np.ones(len(data), dtype=bool)}
        parts += [Part(data, name, rows) for name, rows in masks.items()]
        if low_EE_of(data):
            parts.append(LowPolarisation(data, "low-l EE", np.zeros(len(data), dtype=bool)))
    return parts


def _tracers(data: Dataset) -> Iterator[tuple[str, Array]]:
    """Yield each tracer with its rows. One without a name goes by its redshift."""
    names = tracer_names(data) or [f"z = {z:g}" for z in data.z]
    if len(set(names)) > _MOST_TRACERS:
        return _slices(data, np.unique(np.quantile(data.z, [0.25, 0.5, 0.75]).round(2)).tolist())
    return ((name, np.equal(names, name)) for name in dict.fromkeys(names))


def _slices(data: Dataset, edges: Sequence[float] = _SLICE_EDGES) -> Iterator[tuple[str, Array]]:
    """Each holds its lower edge. Calibrators measure no distance, and are a part of their own."""
    is_calibrator = np.equal(data.quantities, CALIBRATOR)
    yield "calibrators", is_calibrator
    between = (f"z = {low:g} to {high:g}" for low, high in zip(edges, edges[1:], strict=False))
    slice_of_row = np.digitize(data.z, edges)
    for i, name in enumerate([f"z below {edges[0]:g}", *between, f"z from {edges[-1]:g}"]):
        yield name, (slice_of_row == i) & ~is_calibrator
