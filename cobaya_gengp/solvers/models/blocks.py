"""The blocks of the unknowns. Each has a Gaussian prior, given the hyperparameters."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.sites import Pairs, PointPairs, pair
from cobaya_gengp.numerics.linear_gaussian import Gaussian
from cobaya_gengp.numerics.mixture import ONE_SIGMA
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.curves.base import Curve, Realisation
from cobaya_gengp.physics.observables import Observables
from cobaya_gengp.physics.probes.base import NuisanceProcess, Probe
from cobaya_gengp.priors import Prior, Priors


class CurveBlock:
    """The curve's GP at the sites."""

    def __init__(self, observables: Observables) -> None:
        self._observables, self._curve = observables, observables.curve
        self.sites, self.size = observables.sites, len(observables.sites)

    @cached_property
    def pairs(self) -> Pairs:
        return pair(self.sites, self.sites)

    def prior(self, values: Values) -> tuple[Gaussian, Any]:
        """Return the GP's prior, and `Realisation.unresolved`."""
        kernel, unresolved = self._curve.kernel, 0.0
        covariance = kernel.own_matrix(self.pairs, values)
        diagonal = np.einsum("...ii->...i", covariance)
        if self.sites.edges is not None:
            cells, evaluator = slice(len(self.sites.points), None), self._observables.evaluator
            unresolved = self._curve.unresolved(values, evaluator, covariance[..., cells, cells])
            # Just above the error of the cell integrals, so that it can always be factorised.
            top = diagonal.max(axis=-1, keepdims=True)
            diagonal += (
                1e-9 * (top - covariance.min(axis=(-2, -1))[..., None]) + 1e-13 * top + 1e-24
            )
        if kernel.trend:
            covariance += kernel.trend.matrix(self.pairs, (0, 0))
            diagonal *= 1 + 1e-13
        diagonal[..., self._observables.measured] += kernel.scatter(values)
        return Gaussian(self._curve.mean.at_sites(values, self.sites), covariance), unresolved


class ProcessBlock:
    """A GP of one data set, at its points."""

    def __init__(self, probe: Probe, process: NuisanceProcess) -> None:
        self._probe, self._kernel = probe, process.kernel
        self.name, self.size = probe.own.full_name(process.name), len(process.points)
        self._pairs = PointPairs(process.points, process.points)

    def prior(self, values: Values) -> Gaussian:
        covariance = self._kernel.matrix(self._pairs, self._probe.own.values(values))
        np.einsum("...ii->...i", covariance)[...] *= 1 + 1e-10  # smooth kernels are singular
        return Gaussian(np.zeros(self.size), covariance)


class ParameterBlock:
    """Coordinates of some parameters, with independent normals that stand in for their priors.

    A coordinate is the parameter's logarithm if it is a scale, or one of the curve's `pivots`;
    importance weights then undo the stand-in. The linear data say nothing of a parameter of the
    noise, so its coordinate is the normal score under the density that its probe's guide has.
    For a study that is linear `about` some values a coordinate is the sampled form, and a flat
    prior becomes a normal about that value, of thrice its range.
    """

    def __init__(
        self, curve: Curve, priors: Priors, names: Sequence[str], about: Values | None = None
    ) -> None:
        self._curve, self.names, self.size = curve, list(names), len(names)
        self.priors = [priors.by_name[name] for name in names]
        self.is_flat = np.array([not prior.distribution for prior in self.priors], dtype=bool)
        self._pivots = curve.chart.pivots(priors) if names and about is None else {}
        if not self._pivots.keys() <= set(names):
            self._pivots = {}
        self._densities = {
            probe.own.full_name(name): density
            for probe in curve.probes
            for name, density in probe.guide.densities.items()
            if about is None
        }
        self._special = self._pivots | dict.fromkeys(self._densities, (0.0, 1.0))
        self._is_log = [
            about is None and not prior.in_log10 and _is_a_scale(prior) for prior in self.priors
        ]
        stand_ins = [
            self._special.get(name)
            or _stand_in(prior, is_log, about and prior.sampled(about[name]))
            for name, prior, is_log in zip(names, self.priors, self._is_log, strict=True)
        ]
        self.centre, self.width = np.reshape(stand_ins, (-1, 2)).T

    def prior(self, values: Values) -> Gaussian:
        return Gaussian(self.centre, np.diag(self.width**2))

    @cached_property
    def units(self) -> Array:
        """The unit of each coordinate: 1, but a data set's own parameter may have any size."""
        is_own = [prior.parameter.role is Role.NUISANCE for prior in self.priors]
        return np.where(is_own, np.maximum(self.width, 1.0), 1.0)

    def start(self) -> Array:
        """The coordinates of typical values."""
        typical = [np.mean(prior.typical) for prior in self.priors]
        return np.array(
            [
                self._special[name][0] if name in self._special else np.log(x) if is_log else x
                for name, x, is_log in zip(self.names, typical, self._is_log, strict=True)
            ]
        )

    def mapped(
        self, others: Values, coordinates: Array, realisation: Realisation
    ) -> tuple[dict[str, Any], Any]:
        """Return `others` with the parameters, and ln |d parameters / d coordinates|."""
        values, log_jacobian = dict(others), np.zeros((*coordinates.shape[:-1], 1))
        with np.errstate(all="ignore"):
            for i, name in enumerate(self.names):
                values[name] = coordinate = coordinates[..., [i]]
                if density := self._densities.get(name):
                    prior, share = self.priors[i], ndtr(coordinate)
                    sampled = prior.from_unit(density.quantile(share).clip(1e-12, 1 - 1e-12))
                    values[name] = prior.natural(sampled)
                    log_density = density.log_density_at(share) + prior.log_density(sampled)
                    log_jacobian = log_jacobian + _log_unit_normal(coordinate) - log_density
                elif self.priors[i].in_log10:
                    values[name] = self.priors[i].natural(coordinate)
                elif self._is_log[i] and name not in self._pivots:
                    values[name], log_jacobian = np.exp(coordinate), log_jacobian + coordinate
            if self._pivots:
                replaced, of_pivots = self._curve.chart.from_pivots(values, realisation)
                values, log_jacobian = values | replaced, log_jacobian + of_pivots
        return values, log_jacobian

    def log_prior_ratio(
        self, others: Values, coordinates: Array, realisation: Realisation
    ) -> Array:
        """ln of the coordinates' density under the true prior, over that under the stand-in."""
        values, log_true = self.mapped(others, coordinates, realisation)
        for name, prior in zip(self.names, self.priors, strict=True):
            log_true = log_true + prior.log_density(prior.sampled(values[name]))
        scores = (coordinates - self.centre) / self.width
        stand_in = -0.5 * np.vecdot(scores, scores) - np.log(np.sqrt(2 * np.pi) * self.width).sum()
        return np.nan_to_num(log_true[..., 0] - stand_in, nan=-np.inf, neginf=-np.inf)


def _log_unit_normal(x: Array) -> Array:
    return -(x**2 + np.log(2 * np.pi)) / 2


def _is_a_scale(prior: Prior) -> bool:
    """Whether it keeps well away from zero, where a logarithm would have a long tail."""
    low, high = prior.from_unit(np.array([1e-9, 1 - 1e-9]))
    return bool(0 < high < 6 * low)


def _stand_in(prior: Prior, is_log: bool, about: Any) -> tuple[float, float]:
    """A centre and a width; for a flat prior, wide enough that its edges keep small weights."""
    if about is not None and not prior.distribution:
        return np.asarray(about).item(), 3 * (prior.high - prior.low)
    ends = prior.from_unit(np.array(ONE_SIGMA[::2] if prior.distribution else [0, 1]))
    low, high = np.log(ends) if is_log else ends
    return (low + high) / 2, (high - low) / 2
