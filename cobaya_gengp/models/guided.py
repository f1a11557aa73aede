"""One explicit GP curve, for likelihoods of which nothing is known.

The curve is drawn from q, the Gaussian posterior of linearised "guide" data, and the sampler is
given ln p(curve) - ln q(curve) to add. The guide therefore changes the speed, never the result.
A few smooth modes of q are sampled parameters; all the rest comes from one seed parameter.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.linalg import cholesky, solve_lower
from cobaya_gengp.gp.sites import SamePoints, Sites, pair
from cobaya_gengp.models.joint import JointModel
from cobaya_gengp.models.linearised import Linearised
from cobaya_gengp.specification import Specification

# Stored chains are rebuilt from these numbers: changing one changes what they mean.
_MODE_BLUR = 0.02  # km/s/Mpc; keeps the modes' covariance invertible for the smoothest kernels
_GUIDE_STEPS = 2
_RIPPLES = np.pi * (1 + 5 * np.linspace(0, 1, 256) ** 2)  # radians per cell


@dataclass
class Guide:
    """q for one set of hyperparameters: curve = mean + factor @ unit normals."""

    fit: Linearised
    mean: Array
    factor: Array
    log_evidence: float


@dataclass
class Readout:
    """H at given redshifts = offset + from_sites @ curve + from_ripples @ unit normals."""

    offset: Array
    from_sites: Array
    from_ripples: Array


class GuidedModel(JointModel):
    """The data of `spec` are the guide."""

    def __init__(self, spec: Specification, modes: int) -> None:
        z_max, cells = spec.z_max, spec.cells
        if not isinstance(z_max, int | float) or not 0 < z_max <= 20:
            raise InputError(f"z_max must be a number in (0, 20], not {z_max!r}")
        inside = [data.subset(data.z <= z_max) for data in spec.datasets if data.z.min() <= z_max]
        super().__init__(spec.changed(datasets=inside))
        if self.kernel.scatter_names or not self.is_cosmological:
            raise InputError("a background takes neither a white kernel nor (x, y) data as a guide")
        if not isinstance(modes, int) or not 1 <= modes <= cells:
            raise InputError(f"modes must be a whole number from 1 to {cells}, not {modes!r}")
        self.mode_names = [f"curve_u{i}" for i in range(modes)]
        self._modes = np.zeros((modes, len(self.sites)))
        self._modes[0, 0] = 1.0  # H(0), then cosines over the cells
        phase = np.pi * (np.arange(cells) + 0.5) / cells
        self._modes[1:, -cells:] = np.cos(np.arange(modes - 1)[:, None] * phase) / cells

    def guide(self, values: Values) -> Guide | None:
        """None where the mean function is unphysical."""
        if not self.mean.is_physical(values, self.z_max):
            return None
        prior = self.curve_prior(values)
        fit, _ = self.gauss_newton(prior, steps=_GUIDE_STEPS)  # any q is valid, the prior included
        covariance = fit.covariance
        cross = self._modes @ covariance
        blurred = cross @ self._modes.T + _MODE_BLUR**2 * np.eye(len(cross))
        factor = cholesky(np.block([[blurred, cross], [cross.T, covariance]]))
        return Guide(fit, fit.mean, np.ascontiguousarray(factor[len(cross) :]), fit.log_evidence)

    def draw(self, guide: Guide, sampled: Values) -> tuple[Array, Array, float]:
        """The curve at the sites, the normals of its ripples, and ln p - ln q."""
        # Chains keep 8 digits, so only those may count.
        digits, _, exponent = f"{sampled['curve_seed']:.7e}".partition("e")
        # NumPy promises the same raw bits in every release, but not the same normals.
        bits = np.random.PCG64([abs(int(digits.replace(".", ""))), abs(int(exponent))])
        whole = bits.random_raw(len(self.sites) + 2 * len(_RIPPLES)) >> np.uint64(12)
        normals = ndtri((whole + 0.5) / 2**52)
        modes = [sampled[name] for name in self.mode_names]
        curve = guide.mean + guide.factor @ np.concatenate([modes, normals[: len(self.sites)]])
        log_ratio = guide.log_evidence - guide.fit.log_likelihood(curve)
        return curve, normals[len(self.sites) :], log_ratio


class PointReader:
    """Gives H at any redshifts, whichever others are asked for.

    What the sites leave undetermined at a point, as they do for a rough kernel, is supplied with
    its full variance by smooth ripples that are shorter than a cell.
    """

    def __init__(self, model: GuidedModel, z: Array) -> None:
        self._model, self._z = model, z
        matches = z[:, None] == model.sites.points
        self._on_site = np.zeros((len(z), len(model.sites)))
        self._between = np.flatnonzero(~matches.any(axis=1))
        found = np.flatnonzero(matches.any(axis=1))
        self._on_site[found, matches[found].argmax(axis=1)] = 1.0
        between = z[self._between]
        if len(between):
            self._pairs, self._same = pair(model.sites, Sites(between)), SamePoints(between)
        position = np.interp(z, model.cells.edges, np.arange(model.cells.count + 1))
        phase = position[:, None] * _RIPPLES
        self._ripples = np.hstack([np.cos(phase), np.sin(phase)]) / np.sqrt(len(_RIPPLES))

    def __call__(self, guide: Guide) -> Readout:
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
        return Readout(offset, from_sites, spread[:, None] * self._ripples)
