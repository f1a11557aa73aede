"""What a curve predicts for all the probes together, whitened, and the derivative of that."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.cosmology.quantities import Histories
from cobaya_gengp.curves.base import Curve, Path
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.probes import Probe

_STEP = 1e-6  # of finite differences


class Misfit(NamedTuple):
    """Whitened data less prediction, and the prediction's derivative by the GP at the sites."""

    residual: Array
    jacobian: Array


class Observables:
    """The sites are the cells; where the GP is H, z = 0 and each node that needs H come first.

    Arguments are one curve with floats for `values`, or a batch of curves with columns.
    """

    def __init__(self, curve: Curve, probes: Sequence[Probe]) -> None:
        self.curve = curve
        self.probes = sorted(probes, key=lambda probe: not probe.is_direct)
        self.reduced = [probe.reduce(curve.cells.edges[1:]) for probe in self.probes]
        pairs = list(zip(self.probes, self.reduced, strict=True))
        ends = np.cumsum([0, *(len(part.z) for part in self.reduced)])
        self.spans = [slice(start, stop) for start, stop in zip(ends, ends[1:], strict=False)]
        z = np.concatenate([[], *(part.z for part in self.reduced)])
        self._radial = np.concatenate([[], *(p.needs_hubble(r.z) for p, r in pairs)]) > 0
        direct = sum(len(part.z) for probe, part in pairs if probe.is_direct)
        self._indirect = slice(direct, None)
        self.view = curve.view(z, any(probe.needs_distance for probe in probes))

        self._is_at_points = curve.is_direct and curve.has_process
        points = np.append(0.0, z[self._radial]) if self._is_at_points else np.empty(0)
        self.sites = Sites(points, curve.edges)
        self.measured = np.arange(1, 1 + direct * self._is_at_points)  # H itself is measured there
        self._site_of = np.cumsum(self._radial) * self._radial
        self.observed = np.concatenate([[], *(part.observed for part in self.reduced)])
        self.whitener = block_diag(np.empty((0, 0)), *(part.whitener for part in self.reduced))
        self.log_constant = sum(part.log_constant for part in self.reduced)

    def histories(self, values: Values, at_sites: Array, unresolved: Any = 0.0) -> Histories:
        return self.view.histories(values, self._path(at_sites, unresolved))

    def residual(self, values: Values, at_sites: Array, unresolved: Any = 0.0) -> Array:
        """NaN where the curve predicts nothing, as when it does not stay positive."""
        predicted = self.predict(self.histories(values, at_sites, unresolved))
        return self.observed - predicted @ self.whitener.T

    def predict(self, found: Histories) -> Array:
        """At the nodes of all the probes; `spans` says whose they are."""
        return self._predict(found.derivatives[0], self._transverse(found), found.values)

    def log_likelihood_of(self, found: Histories) -> Array:
        residual = self.observed - self.predict(found) @ self.whitener.T
        with np.errstate(over="ignore"):
            chi2 = np.vecdot(residual, residual)
        return np.where(chi2 < np.inf, self.log_constant - chi2 / 2, -np.inf)

    def misfit(self, values: Values, at_sites: Array, unresolved: Any = 0.0) -> Misfit:
        if self._is_at_points:
            return self._by_chain_rule(values, self._path(at_sites, unresolved))
        count = at_sites.shape[-1]
        steps = _STEP * np.eye(count + 1, count, -1).reshape(-1, *[1] * (at_sites.ndim - 1), count)
        found = self.residual(values, at_sites + steps, unresolved)
        return Misfit(found[0], np.moveaxis(found[0] - found[1:], 0, -1) / _STEP)

    def _by_chain_rule(self, values: Values, path: Path) -> Misfit:
        """A prediction depends on H and D_M at its own node alone, so two steps give all slopes."""
        found = self.view.histories(values, path)
        hubble, transverse = found.derivatives[0], self._transverse(found)
        up, out = 100 * _STEP, _STEP * (transverse + 1)
        predicted, faster, farther = self._predict(
            np.stack([hubble, hubble + up, hubble]),
            np.stack([transverse, transverse, transverse + out]),
            found.values,
        )
        points = len(self.sites.points)
        jacobian = np.zeros((*hubble.shape[:-1], len(self.observed), len(self.sites)))
        by_hubble = ((faster - predicted) / up)[..., None, self._radial]
        jacobian[..., 1:points] = self.whitener[:, self._radial] * by_hubble
        if self.view.distances:
            weights = self.whitener * ((farther - predicted) / out)[..., None, :]
            slopes = self.view.distance_slopes(found, path, weights)  # type: ignore[attr-defined]
            jacobian[..., 0], jacobian[..., points:] = slopes
        return Misfit(self.observed - predicted @ self.whitener.T, jacobian)

    def _path(self, at_sites: Array, unresolved: Any) -> Path:
        drawn = [at_sites[..., self._site_of]] if self._is_at_points else []
        return Path(at_sites[..., :1], at_sites[..., len(self.sites.points) :], drawn, unresolved)

    def _transverse(self, found: Histories) -> Array:
        return found.transverse if self.view.distances else np.ones_like(found.derivatives[0])

    def _predict(self, hubble: Array, transverse: Array, values: Values) -> Array:
        predicted = np.empty(np.broadcast_shapes(hubble.shape, transverse.shape))
        with np.errstate(all="ignore"):
            for probe, part, at in zip(self.probes, self.reduced, self.spans, strict=True):
                predicted[..., at] = probe.predict(
                    part.z, hubble[..., at], transverse[..., at], values
                )
            at = self._indirect
            is_sound = (transverse[..., at] >= 0) & ((hubble[..., at] > 0) | ~self._radial[at])
            predicted[..., at][~(is_sound & (np.abs(predicted[..., at]) < 1e30))] = np.nan
        return predicted
