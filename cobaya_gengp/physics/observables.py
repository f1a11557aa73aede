"""The forward model: from a curve and parameters to the whitened predictions of all the probes.

    GP at the sites, values -> ExpansionHistory -> each probe's Background -> its predictions

Each probe has whitened its own data, so that ln L = log_constant - |residual|^2 / 2 with
residual = observed - whitener @ predicted. For a probe with a scatter or a likelihood of its own,
that is only the Gaussian which guides the samplers.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.numerics.derivatives import STEP, jacobian
from cobaya_gengp.numerics.spans import spans_of
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import Curve, Realisation
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.probes.definition import ROWS_AT_ONCE


class Misfit(NamedTuple):
    """The residual (..., data), and the derivative of the whitened prediction (..., data, any)."""

    residual: Array
    jacobian: Array


class Observables:
    """Arguments are one curve with floats for `values`, or a batch of curves with columns.

    The curve is known by the GP at the `sites`: its averages over the cells, unless there are to
    be no `cells`. Where the GP is H, its origin and each redshift that needs H come before them.
    Stored fits and chains freeze that order.
    """

    def __init__(self, curve: Curve, probes: Sequence[Probe], cells: bool = True) -> None:
        self.curve = curve
        self.probes = sorted(probes, key=lambda probe: (not probe.is_direct, not probe.shows_curve))
        self.has_points, grid = curve.is_direct and curve.has_process, curve.cells.edges[1:]
        for probe in probes:
            probe.require_given(curve)
        is_rough = self.has_points or bool(curve.mean.theory and curve.mean.theory.is_sharp)
        self.reduced = [probe.reduced(grid, not is_rough) for probe in self.probes]
        nodes = [part.z for part in self.reduced]
        redshifts = [probe.redshifts(z) for probe, z in zip(self.probes, nodes, strict=True)]
        self.spans = spans_of(map(len, nodes))  # of each probe among the predictions
        self.rows = spans_of(len(part.observed) for part in self.reduced)  # among the residuals
        self._starts = [span.start for span in spans_of(map(len, redshifts))]
        z = np.concatenate([[], *redshifts])
        self._needs_hubble = np.ones(len(z), dtype=bool)
        for probe, at, start in zip(self.probes, nodes, self._starts, strict=True):
            if probe.ignores_hubble:
                self._needs_hubble[start : start + len(probe.redshifts(at))] = False
            elif probe.is_pointwise:
                self._needs_hubble[start : start + len(at)] = probe.needs_hubble(at)
        direct = sum(len(at) for p, at in zip(self.probes, nodes, strict=True) if p.is_direct)
        self._indirect = slice(direct, None)
        self.evaluator = curve.evaluator(z, any(probe.needs_distance for probe in probes))

        points = np.append(curve.origin, z[self._needs_hubble]) if self.has_points else np.empty(0)
        self.sites = Sites(points, curve.edges if cells else None)
        self.measured = np.arange(1, 1 + direct * self.has_points)  # H itself is measured there
        self._site_of = np.cumsum(self._needs_hubble) * self._needs_hubble
        self._takes_chain_rule = self.has_points and all(probe.is_pointwise for probe in probes)
        self.observed = np.concatenate([[], *(part.observed for part in self.reduced)])
        self.whitener = block_diag(np.empty((0, 0)), *(part.whitener for part in self.reduced))
        self.log_constant = sum(part.log_constant for part in self.reduced)

    def histories(self, values: Values, at_sites: Array, unresolved: Any = 0.0) -> ExpansionHistory:
        """The history at the redshifts of all the probes. `at_sites` has the shape (..., sites)."""
        return self.evaluator.histories(values, self._realisation(at_sites, unresolved))

    def predict(self, histories: ExpansionHistory) -> Array:
        """Predict at the nodes of all the probes; NaN where a needed H or D_M is not positive."""
        with np.errstate(all="ignore"):
            parts = [
                probe.predict_in(histories, part.z, start)
                for probe, part, start in zip(self.probes, self.reduced, self._starts, strict=True)
            ]
            hubble, at = histories.derivatives[0], self._indirect
            batch = np.broadcast_shapes(hubble.shape[:-1], *(part.shape[:-1] for part in parts))
            predicted = np.empty((*batch, self.whitener.shape[1]))
            for span, part in zip(self.spans, parts, strict=True):
                predicted[..., span] = part
            is_sound = (hubble[..., at] > 0) | ~self._needs_hubble[at]
            is_sound |= not self.curve.is_cosmological  # plain y may have any sign
            if self.evaluator.distances:
                is_sound = is_sound & (histories.transverse[..., at] >= 0)
            is_sound = is_sound.all(axis=-1, keepdims=True) & (np.abs(predicted[..., at]) < 1e30)
            predicted[..., at][~is_sound] = np.nan
        return predicted

    def residual_of(self, histories: ExpansionHistory) -> Array:
        """The whitened residuals, of shape (..., data)."""
        return self.observed - self.predict(histories) @ self.whitener.T

    def residual(self, values: Values, at_sites: Array, unresolved: Any = 0.0) -> Array:
        return self.residual_of(self.histories(values, at_sites, unresolved))

    def log_likelihood_of(self, histories: ExpansionHistory) -> Array:
        """The exact ln L, by each probe's own likelihood; -inf where nothing is predicted."""
        predicted = self.predict(histories)
        residual = self.observed - predicted @ self.whitener.T
        with np.errstate(all="ignore"):
            log_like: Any = self.log_constant
            for i, likelihood in self.own_likelihoods.items():
                own = self.probes[i].own.values(histories.values)
                exact = in_batches(
                    likelihood, predicted[..., self.spans[i]], own, len(self.probes[i].data)
                )
                log_like = log_like - self.reduced[i].log_constant + exact
                residual[..., self.rows[i]] *= 0  # NaN stays
            log_like = log_like - np.vecdot(residual, residual) / 2
        return np.where(np.isfinite(log_like), log_like, -np.inf)

    @cached_property
    def own_likelihoods(self) -> dict[int, Callable[[Array, Values], Array]]:
        """`Probe.likelihood_at` the nodes, for each probe whose residuals are only a guide."""
        return {
            i: probe.likelihood_at(self.reduced[i].z)
            for i, probe in enumerate(self.probes)
            if not probe.is_reduced_exactly
        }

    def misfit(self, values: Values, at_sites: Array, unresolved: Any = 0.0) -> Misfit:
        """The residuals, and their Jacobian by the GP at the sites."""
        if self._takes_chain_rule:
            return self._by_chain_rule(values, self._realisation(at_sites, unresolved))
        if not at_sites.shape[-1]:  # a theory
            residual = self.residual(values, at_sites)
            return Misfit(residual, np.empty((*residual.shape, 0)))
        residual, slopes = jacobian(lambda at: self.residual(values, at, unresolved), at_sites)
        return Misfit(residual, -slopes)

    def _by_chain_rule(self, values: Values, realisation: Realisation) -> Misfit:
        """Prediction i depends on H_i and D_M,i alone, so one step in each gives all the slopes.

        dp_i / d(site of H_i) = dp_i/dH_i,    dp_i / d(cell j) = dp_i/dD_M,i dD_M,i / d(cell j)
        """
        histories = self.evaluator.histories(values, realisation)
        hubble = histories.derivatives[0]
        stepped = replace(histories, derivatives=[np.stack([hubble, hubble + 100 * STEP, hubble])])
        if self.evaluator.distances:
            transverse = histories.transverse
            outwards = STEP * (transverse + 1)
            vars(stepped)["transverse"] = np.stack([transverse, transverse, transverse + outwards])
        predicted, faster, farther = self.predict(stepped)
        points, radial = len(self.sites.points), self._needs_hubble
        slopes = np.zeros((*hubble.shape[:-1], len(self.observed), len(self.sites)))
        by_hubble = ((faster - predicted) / (100 * STEP))[..., None, radial]
        slopes[..., 1:points] = self.whitener[:, radial] * by_hubble
        if self.evaluator.distances:
            weights = self.whitener * ((farther - predicted) / outwards)[..., None, :]
            by_distance = self.evaluator.distance_slopes(histories, realisation, weights)  # type: ignore[attr-defined]
            slopes[..., 0], slopes[..., points:] = by_distance
        return Misfit(self.observed - predicted @ self.whitener.T, slopes)

    def _realisation(self, at_sites: Array, unresolved: Any) -> Realisation:
        drawn = [at_sites[..., self._site_of]] if self.has_points else []
        return Realisation(
            at_sites[..., :1], at_sites[..., len(self.sites.points) :], drawn, unresolved
        )


def in_batches(
    likelihood: Callable[[Array, Values], Array], predicted: Array, own: Values, rows: int
) -> Array:
    """Evaluate the likelihood of so many `rows` a few curves at a time, as a flat batch."""
    shape = np.broadcast_shapes(predicted.shape[:-1], *(np.shape(x)[:-1] for x in own.values()))

    def flat(columns: Any) -> Array:
        width = np.atleast_1d(columns).shape[-1]
        return np.broadcast_to(columns, (*shape, width)).reshape(-1, width)

    predicted, own = flat(predicted), {name: flat(value) for name, value in own.items()}
    result, size = np.full(len(predicted), np.nan), max(ROWS_AT_ONCE // rows, 1)
    sound = np.flatnonzero(np.isfinite(predicted).all(axis=1))
    for start in range(0, len(sound), size):
        at = sound[start : start + size]
        result[at] = likelihood(predicted[at], {name: x[at] for name, x in own.items()})
    return result.reshape(shape)
