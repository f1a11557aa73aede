"""The vector that is integrated out: the GP at the sites, then coordinates of some parameters."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.curves.base import Path
from cobaya_gengp.inference.mixture import ONE_SIGMA
from cobaya_gengp.inference.priors import Prior, Priors
from cobaya_gengp.models.linearised import CurvePrior
from cobaya_gengp.models.observables import Misfit, Observables

_STEP = 1e-6  # of finite differences


class Unknowns:
    """With no `names`, they are the GP alone. With some, every method takes a batch.

    A parameter's coordinate is itself, its logarithm, or one of the curve's `pivots`. It is given
    a Gaussian stand-in for its prior, which `log_prior_ratio` undoes.
    """

    def __init__(self, observables: Observables, priors: Priors, names: Sequence[str] = ()) -> None:
        self.observables, self.curve, self.names = observables, observables.curve, list(names)
        self.size = len(observables.sites)
        self._priors = [priors.by_hyperparameter[name] for name in names]
        self._pivots = self.curve.pivots(priors) if names else {}
        if not self._pivots.keys() <= set(names):
            self._pivots = {}
        self._is_log = [_is_a_scale(prior) for prior in self._priors]
        found = [
            self._pivots.get(name) or _stand_in(prior, is_log)
            for name, prior, is_log in zip(names, self._priors, self._is_log, strict=True)
        ]
        self.centre, self.width = np.reshape(found, (-1, 2)).T

    def extended(self, prior: CurvePrior) -> CurvePrior:
        """From the prior of the GP alone."""
        if not self.names:
            return prior
        batch, size = len(prior.covariance), self.size + len(self.names)
        mean, covariance = np.empty((batch, size)), np.zeros((batch, size, size))
        mean[:, : self.size], mean[:, self.size :] = prior.mean, self.centre
        covariance[:, : self.size, : self.size] = prior.covariance
        covariance[:, self.size :, self.size :] = np.diag(self.width**2)
        return replace(prior, mean=mean, covariance=covariance)

    def start(self, values: Values) -> Array:
        """Where the search for the most probable ones begins."""
        outer = {name: value for name, value in values.items() if name not in self.names}
        found = self.curve.start(outer, self.observables.sites)
        if not self.names:
            return found
        typical = [np.mean(prior.typical) for prior in self._priors]
        coordinates: Any = [
            self._pivots[name][0] if name in self._pivots else np.log(x) if is_log else x
            for name, x, is_log in zip(self.names, typical, self._is_log, strict=True)
        ]
        return np.concatenate([found, np.tile(coordinates, (*found.shape[:-1], 1))], axis=-1)

    def step_limit(self, unknowns: Array) -> Array:
        limit = np.ones_like(unknowns)
        sites = self.observables.sites
        limit[..., : self.size] = self.curve.step_limit(unknowns[..., : self.size], sites)
        return limit

    def values(self, outer: Values, unknowns: Array) -> dict[str, Any]:
        """`outer`, with the parameters that `unknowns` stand for."""
        return self._mapped(outer, unknowns)[0]

    def log_prior_ratio(self, outer: Values, unknowns: Array) -> Array:
        """ln of their true prior over the stand-in."""
        values, result = self._mapped(outer, unknowns)
        for name, prior in zip(self.names, self._priors, strict=True):
            result = result + prior.log_density(values[name])
        scores = (unknowns[..., self.size :] - self.centre) / self.width
        stand_in = -0.5 * np.vecdot(scores, scores) - np.log(np.sqrt(2 * np.pi) * self.width).sum()
        return np.nan_to_num(result[..., 0] - stand_in, nan=-np.inf)

    def misfit(self, outer: Values, unknowns: Array, unresolved: Any = 0.0) -> Misfit:
        values, at_sites = self.values(outer, unknowns), unknowns[..., : self.size]
        residual, jacobian = self.observables.misfit(values, at_sites, unresolved)
        if not self.names:
            return Misfit(residual, jacobian)
        count, total = len(self.names), unknowns.shape[-1]
        steps = _STEP * (np.abs(self._stacked(values)) + 0.01)
        nudged = self._stacked(values) + np.eye(count)[:, None] * steps
        each = values | {name: nudged[..., [i]] for i, name in enumerate(self.names)}
        copies = np.broadcast_to(at_sites, (count, *at_sites.shape))
        changes = residual - self.observables.residual(each, copies, unresolved)
        by_parameter = np.moveaxis(changes, 0, -1) / steps[:, None]
        moved = self._stacked(self.values(outer, unknowns + _STEP * np.eye(total)[:, None]))
        slopes = by_parameter @ np.moveaxis(moved - self._stacked(values), 0, -1) / _STEP
        slopes[..., : self.size] += jacobian
        return Misfit(residual, slopes)

    def _stacked(self, values: Values) -> Array:
        return np.concatenate([values[name] for name in self.names], axis=-1)

    def _mapped(self, outer: Values, unknowns: Array) -> tuple[dict[str, Any], Array]:
        """The values, and ln of the determinant of their derivative by the coordinates."""
        values, log_jacobian = dict(outer), np.zeros((*unknowns.shape[:-1], 1))
        with np.errstate(all="ignore"):
            for i, name in enumerate(self.names):
                values[name] = coordinate = unknowns[..., [self.size + i]]
                if self._is_log[i] and name not in self._pivots:
                    values[name], log_jacobian = np.exp(coordinate), log_jacobian + coordinate
            if self._pivots:
                averages = unknowns[..., len(self.observables.sites.points) : self.size]
                found, more = self.curve.from_pivots(values, Path(unknowns[..., :1], averages))
                values, log_jacobian = values | found, log_jacobian + more
        return values, log_jacobian


def _is_a_scale(prior: Prior) -> bool:
    """Whether it keeps well away from zero, where a logarithm would have a long tail."""
    low, high = prior.from_unit(np.array([1e-9, 1 - 1e-9]))
    return bool(0 < high < 6 * low)


def _stand_in(prior: Prior, is_log: bool) -> tuple[float, float]:
    """A centre and a width; for a flat prior, wide enough that its edges keep small weights."""
    ends = prior.from_unit(np.array(ONE_SIGMA[::2] if prior.distribution else [0, 1]))
    low, high = np.log(ends) if is_log else ends
    return (low + high) / 2, (high - low) / 2
