"""Whether the bands of a result would change if the edge of a hyperparameter's prior were moved.

Samples near the edge are mirrored in it, and weighted by the ratio of their evidence to that of
their originals. That is importance sampling of the posterior under the wider prior, with no new
fit. Its mean and standard deviation are then compared with those inside the edge.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.numerics.linear_gaussian import LinearGaussian
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.stand_in import gaussian_stand_in
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model, batches, rows_of
from cobaya_gengp.solvers.models.unknowns import Unknowns
from cobaya_gengp.verdicts.transformed import SiftedBands

EDGE = 0.05  # of the prior's range
_EXTENSION = 0.25  # of that range: how far an edge is imagined to move
_NOTICEABLE = 0.3  # in standard deviations of the curve
_SAMPLES = 96
_REDSHIFTS = 5


class Conditionals(NamedTuple):
    """ln of the evidence, and the bands (samples, points), for each set of hyperparameters."""

    log_evidence: Array
    means: Array
    deviations: Array


class EdgeTrial:
    """Trials of moving an edge. They are worked out on demand, and share the samples inside."""

    def __init__(self, result: Posterior) -> None:
        self._result = result

    def moves_bands(self, name: str, edge: float, outwards: float) -> bool:
        """`outwards` is the range of that prior, with the sign that points out at this edge."""
        prior = next(prior for prior in self._result.model.priors.free if prior.name == name)
        param = prior.parameter
        natural = self._values[param.name][:, 0]
        depth = (edge - (np.log10(natural) if prior.in_log10 else natural)) / outwards
        mirrored = prior.natural(edge + outwards * (depth if np.ptp(depth) else depth + EDGE))
        is_valid = (param.limits[0] < mirrored) & (mirrored < param.limits[1])
        rows = np.flatnonzero((depth < _EXTENSION) & (is_valid | (not param.logarithmic)))
        if not len(rows):
            return False
        inside = self._inside
        beyond = self._solve(rows_of(self._values, rows) | {param.name: mirrored[rows, None]})
        with np.errstate(invalid="ignore"):
            gain = beyond.log_evidence - inside.log_evidence[rows]
        if not np.ptp(depth):  # optimised: it matters if the data pull hard against the edge
            return bool(gain[0] > 0.5)
        is_inside = np.append(np.isfinite(inside.log_evidence), np.zeros(len(rows)))
        odds = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf, posinf=-np.inf), 50))
        bands = (
            np.vstack([inside.means, beyond.means]),
            np.vstack([inside.deviations, beyond.deviations]),
        )
        old = _moments(*bands, is_inside)
        new = _moments(*bands, np.append(is_inside[: len(depth)], odds))
        return bool((np.abs(new - old) > _NOTICEABLE * old[1]).any())

    @cached_property
    def _values(self) -> Values:
        return self._result.ensemble.spot_checks(_SAMPLES).values

    @cached_property
    def _inside(self) -> Conditionals:
        return self._solve(self._values)

    @cached_property
    def _solve(self) -> Callable[[Values], Conditionals]:
        result, ensemble = self._result, self._result.ensemble
        if result.model.curve.linear_in:
            sifted = SiftedBands(ensemble)
            return lambda values: Conditionals(*sifted.solve(values))
        if len(ensemble) > 1 and (ensemble.has_curves or result.model.unknowns.processes):
            return _Linearised(result).solve
        return partial(_exactly, result.model, with_bands=len(ensemble) > 1)


def _exactly(model: Model, values: Values, with_bands: bool) -> Conditionals:
    """Solve by the model's own solver, for a GP on H. An optimised fit has no use for bands."""
    log_evidence = model.evaluate_batch(values)[0]
    sound = np.flatnonzero(np.isfinite(log_evidence))
    bands = np.zeros((2, len(log_evidence), _REDSHIFTS))
    if with_bands and len(sound):
        z = np.linspace(model.curve.origin, model.z_max, _REDSHIFTS)
        bands[:, sound] = Ensemble(model, rows_of(values, sound), np.ones(len(sound))).pointwise(z)
    return Conditionals(log_evidence, *bands)


class _Linearised:
    """The data and the bands, to first order about the posterior's mean.

    One linearisation serves all hyperparameters, and integrates the physical parameters out.
    """

    def __init__(self, result: Posterior) -> None:
        ensemble, model = result.ensemble, gaussian_stand_in(result).model
        mean = partial(np.average, axis=0, weights=ensemble.weights, keepdims=True)
        values = {name: mean(column) for name, column in ensemble.values.items()}
        at_sites = np.empty((1, 0)) if ensemble.known is None else mean(ensemble.known)
        self._unknowns = unknowns = model.unknowns_about(values)
        about = unknowns.packed(values, at_sites)
        self._data = unknowns.linearise(values, about)
        self._slopes = jacobian(partial(_quoted, result, unknowns, values), about)[1][0]

    def solve(self, values: Values) -> Conditionals:
        count, slopes, parts = len(next(iter(values.values()))), self._slopes, []
        for rows in batches(count, 4 * self._unknowns.size**2):
            fit = LinearGaussian(self._unknowns.prior(rows_of(values, rows)), self._data)
            of_prior = np.vecdot(slopes @ fit.prior.covariance, slopes)
            variance = of_prior - ((fit.gain @ slopes.T) ** 2).sum(axis=-2)
            parts.append((fit.log_evidence, fit.mean @ slopes.T, np.sqrt(np.maximum(variance, 0))))
        return Conditionals(*map(np.concatenate, zip(*parts, strict=True)))


def _quoted(result: Posterior, unknowns: Unknowns, outer: Values, point: Array) -> Array:
    """What the result is quoted for, at a few redshifts: its curve, and then each drift."""
    model, curve = result.model, result.model.curve
    values, at_sites = unknowns.values(outer, point), unknowns.at_sites(point)
    z = np.linspace(0, model.z_max, _REDSHIFTS)
    if len(model.sites.points):  # the GP is H, and its first site is z = 0
        bands = at_sites[..., np.abs(model.sites.positions - z[:, None]).argmin(axis=1)]
        bands = bands if result.measures_scale else bands[..., 1:] / bands[..., :1]
    else:
        quantity = QUANTITIES.get(curve.name, QUANTITIES["H" if result.measures_scale else "E"])
        z = z[1:] if quantity.name in ("E", "f_de") else z  # these are 1 today
        realisation = Realisation(at_sites[..., :1], at_sites)
        bands = quantity.evaluate(
            curve.evaluator(z, False).histories(values, realisation, quantity.order)
        )
    drifts = [
        probe.drift.magnitudes(np.quantile(probe.data.z, [0.5, 1]), probe.own.values(values))
        for probe in model.probes
        if probe.drift
    ]
    return np.concatenate(
        [np.broadcast_to(part, (*point.shape[:-1], part.shape[-1])) for part in (bands, *drifts)],
        -1,
    )


def _moments(means: Array, deviations: Array, weights: Array) -> Array:
    kept = weights > 0
    average = partial(np.average, axis=0, weights=weights[kept])
    mean = average(means[kept])
    return np.array([mean, np.sqrt(average((means[kept] - mean) ** 2 + deviations[kept] ** 2))])
