"""A posterior over curves: weighted parameter samples, each with its Gaussian process."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.gp.conditioning import Conditioned, Predictor
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.numerics.mixture import effective_size, resample
from cobaya_gengp.solvers.models.base import Model, batches, rows_of

_FEWEST_SAMPLES = 50
_PROBES = 64


class Batch(NamedTuple):
    """Some `rows` of an ensemble, and their GP given all that is known."""

    rows: slice
    given: Conditioned


@dataclass(frozen=True)
class Ensemble:
    """`values` holds columns (samples, 1).

    `known` is what each sample fixes of its curve: H(0) in one column, or the GP at all the sites.
    """

    model: Model
    values: dict[str, Array]
    weights: Array
    known: Array | None = None

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def has_curves(self) -> bool:
        return self.known is not None and self.known.shape[1] > 1

    def take(self, rows: Array, weights: Array | None = None) -> Self:
        return replace(
            self,
            values=rows_of(self.values, rows),
            weights=self.weights[rows] if weights is None else weights,
            known=None if self.known is None else self.known[rows],
        )

    def thinned(self, most: int) -> Self:
        if len(self) <= most:
            return self
        rows, repeats = np.unique(resample(self.weights, most), return_counts=True)
        return self.take(rows, repeats / most)

    def spot_checks(self, most: int = _PROBES) -> Self:
        """A few samples on which to compare two models; they count equally."""
        return self.take(resample(self.weights, min(len(self), most)))

    def has_derivative(self, order: int) -> Array:
        """Which samples' H has it; an InputError if the kernel never does."""
        curve = self.model.curve
        order = max(order - curve.smoother_by, 0)
        curve.kernel.require_derivative(order)
        return np.broadcast_to(curve.kernel.smoothness(self.values), (len(self), 1))[:, 0] > order

    def differentiable(self, order: int) -> Self:
        """Conditioned on a nu that gives H this derivative."""
        kept = self.has_derivative(order)
        if kept.all():
            return self
        nu = order - self.model.curve.smoother_by
        if not kept.any():
            raise InputError(
                f"a derivative of order {order} needs nu > {nu}, and this fit has no such nu; "
                f"set priors: {{nu: [{nu}, 10]}}, or use a smoother kernel such as se"
            )
        if effective_size(self.weights[kept]) < _FEWEST_SAMPLES:
            raise AccuracyError(
                f"too few samples have nu > {nu} to give a derivative of order {order}; "
                f"fit again with priors: {{nu: [{nu}, 10]}}"
            )
        return self.take(np.flatnonzero(kept))

    def pointwise(self, z: Array, order: int = 0) -> tuple[Array, Array]:
        """Each sample's mean and standard deviation of one derivative: both (samples, z).

        That is of the GP with its mean function, which need not be H.
        """
        mean = self.mean_function(z, order)
        deviation = np.zeros_like(mean)
        predictor = self.predictor([(Sites(self.model.curve.coordinate(z)), order)])
        for rows, given in self.conditioned(len(z), "bands"):
            shift, deviation[rows] = predictor.pointwise(given)
            mean[rows] += shift
        return mean, deviation

    def average(self, z: Array) -> Array:
        """The posterior mean of the GP with its mean function."""
        means = self.mean_function(z, 0)
        predictor = self.predictor([(Sites(self.model.curve.coordinate(z)), 0)])
        for rows, given in self.conditioned(len(z), "predictions"):
            means[rows] += predictor.mean(given)
        return np.average(means, 0, self.weights)

    def moments(self, z: Array, orders: list[int]) -> tuple[Array, Array]:
        """The mixture's mean and covariance, over the orders and within each over the redshifts."""
        means = np.hstack([self.mean_function(z, order) for order in orders])
        weights = self.weights / self.weights.sum()
        within = np.zeros((means.shape[1],) * 2)
        sites = Sites(z)
        predictor = self.predictor([(sites, order) for order in orders])
        for rows, given in self.conditioned(len(within), "covariance", is_joint=True):
            shift, covariance, _ = predictor.joint(given)
            means[rows] += shift
            within += np.tensordot(np.bincount(given.owner, weights[rows]), covariance, 1)
        offsets = means - weights @ means
        return weights @ means, within + offsets.T * weights @ offsets

    def mean_function(self, z: Array, order: int) -> Array:
        mean = self.model.mean
        return np.where(mean.is_defined(self.values, z), mean.at(self.values, z, order), np.nan)

    def predictor(self, blocks: list[tuple[Sites, int]]) -> Predictor:
        return Predictor(self.model.kernel, self.model.sites, blocks)

    def conditioned(self, targets: int, label: str, is_joint: bool = False) -> Iterator[Batch]:
        """Yield the conditioned GP in batches that suit this many targets; nothing without a GP."""
        model, starts = self.model, self._run_starts
        if not model.curve.has_process:
            return
        size = max(targets, len(model.sites))
        with one_thread(), progress(label, total=len(self), unit=" samples") as bar:
            for runs in batches(len(starts) - 1, size * (size if is_joint else len(model.sites))):
                first, rows = starts[runs], slice(starts[runs.start], starts[runs.stop])
                values = rows_of(self.values, first)
                counts = np.diff(starts[runs.start : runs.stop + 1])
                if self.has_curves:
                    assert self.known is not None
                    mean = model.mean.at_sites(rows_of(self.values, rows), model.sites)
                    prior = model.prior_covariance(values)
                    given = Conditioned.on_values(values, prior, self.known[rows] - mean, counts)
                else:
                    known = None if self.known is None else self.known[first]
                    given = model.condition(values, known).repeated(counts)
                yield Batch(rows, given)
                bar.update(rows.stop - rows.start)

    @cached_property
    def _run_starts(self) -> Array:
        """Where each run of samples that share one factorisation begins, and the last one ends."""
        shared = [self.values[name] for name in self.model.kernel.names if name in self.values]
        if not self.has_curves:
            shared = [*self.values.values(), *([] if self.known is None else [self.known])]
        steps = np.diff(np.hstack([np.zeros((len(self), 1)), *shared]), axis=0).any(axis=1)
        return np.flatnonzero(np.concatenate([[True], steps, [True]]))
