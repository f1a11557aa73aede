"""One explicit GP curve, for likelihoods of which nothing is known.

The curve is drawn from q, the posterior of linearised "guide" data, and the sampler is given
ln p(curve) - ln q(curve) to add. The guide therefore changes the speed, never the result.
A few smooth modes of q are sampled parameters; all the rest comes from one seed parameter.

Stored chains are rebuilt from the map that this module and its subclasses define: changing any
number in them changes what those chains mean.
"""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.linalg import cholesky
from cobaya_gengp.physics.cosmology.growth import Growth
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.sieve import frozen_normals
from cobaya_gengp.solvers.models.unknowns import Linearised

SEED = "curve_seed"


@dataclass
class Guide:
    """q for one set of hyperparameters: curve = mean + factor @ unit normals."""

    fit: Linearised
    mean: Array
    factor: Array
    log_evidence: float


class Drawn(NamedTuple):
    """The curve at the sites, the normals of its ripples between them, and ln p - ln q."""

    curve: Array
    ripples: Array
    log_ratio: float


class Served(NamedTuple):
    """H and the radial comoving distance; `values` hold H0, omk and all that is derived."""

    hubble: Array
    comoving: Array
    values: Values
    growth: Growth | None = None


class Reader(Protocol):
    """Gives a curve at fixed redshifts."""

    def prepare(self, guide: Guide) -> Any:
        """What all the curves of one guide share."""

    def read(self, prepared: Any, drawn: Drawn) -> Served: ...


def seeded_normals(sampled: Values, shape: tuple[int, ...]) -> Array:
    """The unit normals of a sample's seed. Chains keep 8 digits, so only those may count."""
    digits, _, exponent = f"{sampled[SEED]:.7e}".partition("e")
    return frozen_normals([abs(int(digits.replace(".", ""))), abs(int(exponent))], shape)


def without_rows(datasets: Sequence[Dataset], quantities: Sequence[str]) -> list[Dataset]:
    """A guide less the rows that would add a parameter to the run. They are marginalised."""
    kept = ((data, ~np.isin(data.quantities, quantities)) for data in datasets)
    return [data if rows.all() else data.subset(rows) for data, rows in kept if rows.any()]


class GuidedModel(JointModel):
    """The data of `spec` are the guide."""

    reach: float  # the highest redshift that it serves
    why_reach: str  # for those who ask for more
    _mode_blur: float  # keeps the modes' covariance invertible for the smoothest kernels
    _ripple_normals = 0

    def __init__(self, spec: Specification, modes: int) -> None:
        super().__init__(spec)
        if self.kernel.scatter_names or not self.is_cosmological:
            raise InputError("a background takes neither a white kernel nor (x, y) data as a guide")
        if any(probe.parameters for probe in self.probes):
            raise InputError(
                "a guide takes no data with parameters of their own; a drift goes in the likelihood"
            )
        cells = spec.cells
        if not isinstance(modes, int) or not 1 <= modes <= cells:
            raise InputError(f"modes must be a whole number from 1 to {cells}, not {modes!r}")
        self.mode_names = [f"curve_u{i}" for i in range(modes)]
        self.auxiliary = [*self.mode_names, SEED]
        first = min(
            len(self.sites.points), 1
        )  # H(0) if that is a site, then cosines over the cells
        self._modes = np.eye(modes, len(self.sites))
        self._modes[first:] = 0.0
        phase = np.pi * (np.arange(cells) + 0.5) / cells
        self._modes[first:, -cells:] = np.cos(np.arange(modes - first)[:, None] * phase) / cells

    @property
    def own_priors(self) -> Priors:
        """The priors of the parameters that the theory which draws the curve declares."""
        return self.priors

    @property
    def derived(self) -> Mapping[str, str]:
        """What each curve determines, with its label."""
        return self.curve.derived

    @property
    def left_to_others(self) -> set[str]:
        """Parameters of the guide that the run's other components provide."""
        return set()

    @abstractmethod
    def linearised(self, values: Values) -> Linearised:
        """The guide data. Any linearisation is valid, that which leaves the prior included."""

    @abstractmethod
    def reader(self, hubble_z: Array, distance_z: Array) -> Reader: ...

    @abstractmethod
    def for_results(self, datasets: Sequence[Dataset]) -> Model:
        """A model with the same sites, for a run that has these data."""

    def guide(self, values: Values) -> Guide | None:
        """Make q for these hyperparameters; None where they are unphysical."""
        return self._guide_of(self.linearised(values)) if self.curve.is_physical(values) else None

    def _guide_of(self, fit: Linearised) -> Guide:
        """Factorises q with the modes first, so that the leading normals are the sampled ones.

        With M the matrix of modes and P the posterior covariance of the curve, the curve's rows in
        the Cholesky factor of [[M P M^T + blur^2, M P], [P M^T, P]] map unit normals to a draw.
        """
        covariance = fit.covariance
        cross = self._modes @ covariance
        blurred = cross @ self._modes.T + self._mode_blur**2 * np.eye(len(cross))
        factor = cholesky(np.block([[blurred, cross], [cross.T, covariance]]))
        return Guide(fit, fit.mean, np.ascontiguousarray(factor[len(cross) :]), fit.log_evidence)

    def draw(self, guide: Guide, sampled: Values) -> Drawn:
        """The curve of one sample, with ln p - ln q = ln Z - ln L of the linearised guide."""
        normals = seeded_normals(sampled, (len(self.sites) + self._ripple_normals,))
        modes = [sampled[name] for name in self.mode_names]
        curve = guide.mean + guide.factor @ np.concatenate([modes, normals[: len(self.sites)]])
        log_ratio = guide.log_evidence - guide.fit.log_likelihood(curve)
        return Drawn(curve, normals[len(self.sites) :], log_ratio)
