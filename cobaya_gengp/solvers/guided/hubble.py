"""The guided curve of H. Its map from a sample to a curve is frozen, as `guided` says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.sites import SamePoints, Sites, pair
from cobaya_gengp.numerics.linalg import cholesky, solve_lower
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.guided.base import Drawn, Guide, GuidedModel, Reader, Served, without_rows
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.unknowns import Linearised, UnknownsPrior

_GUIDE_STEPS = 2
_RIPPLES = np.pi * (1 + 5 * np.linspace(0, 1, 256) ** 2)  # radians per cell


@dataclass
class Readout:
    """H at given redshifts = offset + from_sites @ curve + from_ripples @ unit normals."""

    prior: UnknownsPrior
    offset: Array
    from_sites: Array
    from_ripples: Array


class GuidedHubble(GuidedModel):
    why_reach = "raise that option, though few data constrain the curve so far out"
    _mode_blur = 0.02  # km/s/Mpc
    _ripple_normals = 2 * len(_RIPPLES)

    def __init__(self, spec: Specification, modes: int) -> None:
        z_max = 2.5 if spec.z_max is None else spec.z_max
        if not isinstance(z_max, int | float) or not 0 < z_max <= 20:
            raise InputError(f"z_max must be a number in (0, 20], not {z_max!r}")
        if spec.radiation:
            raise InputError("`early_universe` needs `curve: w` or `curve: f_de`")
        if "H0" in (spec.priors or ()):
            raise InputError(
                "a prior on H0 would reach only the guide, as H0 is the curve at z = 0; add a "
                "likelihood such as H0.riess2020, or cobaya_gengp.CC with one row at z = 0"
            )
        late = (data for data in spec.datasets if not probe_of(data).is_early)
        inside = [data.subset(data.z <= z_max) for data in late if data.z.min() <= z_max]
        super().__init__(
            spec.changed(datasets=without_rows(inside, ["f_sigma8"]), z_max=z_max), modes
        )
        self.reach = z_max

    @property
    def derived(self) -> Mapping[str, str]:
        return {"H0": "H_0"}

    @property
    def left_to_others(self) -> set[str]:
        return {"rdrag"}  # a default prior would silently replace CAMB's value

    def linearised(self, values: Values) -> Linearised:
        return self.gauss_newton(self.unknowns.prior(values), steps=_GUIDE_STEPS)[0]

    def reader(self, hubble_z: Array, distance_z: Array) -> Reader:
        return PointReader(self, hubble_z, distance_z)

    def for_results(self, datasets: Sequence[Dataset]) -> Model:
        return self  # the guide's redshifts are among the sites


class PointReader:
    """Gives H at any redshifts, whichever others are asked for.

    What the sites leave undetermined at a point, as they do for a rough kernel, is supplied with
    its full variance by smooth ripples that are shorter than a cell.
    """

    def __init__(self, model: GuidedModel, z: Array, distance_z: Array) -> None:
        self._model, self._z = model, z
        self._distances = model.cells.distance_matrix(distance_z) if len(distance_z) else None
        matches = z[:, None] == model.sites.points
        self._on_site = np.zeros((len(z), len(model.sites)))
        self._between = np.flatnonzero(~matches.any(axis=1))
        on_site = np.flatnonzero(matches.any(axis=1))
        self._on_site[on_site, matches[on_site].argmax(axis=1)] = 1.0
        between = z[self._between]
        if len(between):
            self._pairs, self._same = pair(model.sites, Sites(between)), SamePoints(between)
        position = np.interp(z, model.cells.edges, np.arange(model.cells.count + 1))
        phase = position[:, None] * _RIPPLES
        self._ripples = np.hstack([np.cos(phase), np.sin(phase)]) / np.sqrt(len(_RIPPLES))

    def prepare(self, guide: Guide) -> Readout:
        offset, spread = np.zeros((2, len(self._z)))
        from_sites = self._on_site.copy()
        if len(self._between):
            prior, model = guide.fit.prior, self._model
            factor = cholesky(prior.covariance)
            gain = solve_lower(factor, model.kernel.matrix(self._pairs, prior.values))
            weights = solve_lower(factor, gain, transposed=True).T
            variance = model.kernel.matrix(self._same, prior.values)[:, 0] - (gain**2).sum(axis=0)
            mean = model.mean.at(prior.values, self._z[self._between])
            from_sites[self._between] = weights
            offset[self._between] = mean - weights @ prior.mean
            spread[self._between] = np.sqrt(np.maximum(variance, 0))
        return Readout(guide.fit.prior, offset, from_sites, spread[:, None] * self._ripples)

    def read(self, prepared: Readout, drawn: Drawn) -> Served:
        curve, prior, cells = drawn.curve, prepared.prior, self._model.cells
        hubble = prepared.offset + prepared.from_sites @ curve
        hubble += prepared.from_ripples @ drawn.ripples
        comoving = np.empty(0)
        if self._distances is not None:
            comoving = cells.comoving(self._distances, curve[-cells.count :], prior.unresolved)
        return Served(hubble, comoving, {**prior.values, "H0": curve[0]})
