"""The p-value of a Bayes factor, from linearised mocks.

Whitened by their covariance under the null, the data y are unit normals if it is true. The model
adds unknowns with the covariance K, under which they are N(0, I + J K J^T), so

    B(y) = < N(y; 0, I + J K J^T) > / N(y; 0, I)

averaged over the prior of K. The p-value is the chance under the null of a larger B. The real data
go through the same formula as the mocks, so that its small error does not bias that.

B is the ratio of the two densities, so mocks of the model, weighted by 1 / B, reach any depth of
the null's tail (importance sampling). Half are of the null, which bounds the weights (a defensive
mixture: Hesterberg 1995, Technometrics 37, 185). If the null has a GP of its own, the p-value is
averaged over the null's posterior of its hyperparameters (Meng 1994, Ann. Stat. 22, 1142).

The parameters of both models are integrated out as normals, which have no edge. Where the data
press one against an edge, as they press the neutrino mass against zero, that would let the null fit
better than it can. So that parameter is integrated only up to its edge, in closed form, and the
mocks are made at its best value under the null.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, logsumexp

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData, LinearGaussian

_MOCKS, _FEWEST_MOCKS = 20_000, 1000  # in all, and for each sample of the null
_FEWEST_BEYOND = 0.02  # the share of mocks that must reach the data, or else they are widened
_MOST_MODES, _NEGLIGIBLE_MODES = 24, 0.02  # the latter in ln B
_UNSEEN = 1e-8  # a variance, in units of the noise


class PValue(NamedTuple):
    """ln p, its Monte Carlo error, and how many mocks were drawn for it."""

    log_p: float
    log_p_error: float = 0.0
    mocks: int = 0


class Edge(NamedTuple):
    """The unknown in this `column` has a flat prior that ends at `limit`; `inwards` is +1 or -1."""

    column: int
    best: float
    limit: float
    inwards: float


class _HalfLine(NamedTuple):
    """A free amplitude t > -`gap`, which moves the data by t times `slope`."""

    slope: Array
    gap: float

    def log_gain(self, mixture: Gaussian, points: Array) -> Array:
        """ln of the integral over t of N(y - t slope) / N(y), less a constant: (members, points).

        With the error s of t, and its best value u in units of s, that is
        u^2 / 2 + ln s + ln Phi(u + gap / s).
        """
        white = mixture.whitener @ self.slope
        error = 1 / np.linalg.norm(white, axis=-1, keepdims=True)
        pulls = error * np.vecmat(white, mixture.whitener) @ points.T
        return pulls**2 / 2 + np.log(error) + log_ndtr(pulls + self.gap / error)


def p_value_under_null(
    data: LinearData,
    null: Gaussian,
    tested: Array,
    added: Array,
    seed: int,
    edge: Edge | None = None,
) -> PValue:
    """`null` is a batch of priors of the unknowns. Those at the indices `tested` are held at zero.

    `added` is a batch of covariances that the model gives to those instead.
    """
    if not np.isfinite(data.observed.sum() + data.jacobian.sum()):
        raise AccuracyError("the best fit lies at the edge of the models that can be computed")
    is_kept = ~np.isin(np.arange(null.mean.shape[-1]), tested)
    mean = null.mean * is_kept
    if edge:
        mean[..., edge.column], is_kept[edge.column] = edge.best, False
    problems = LinearGaussian(Gaussian(mean, null.covariance * np.outer(is_kept, is_kept)), data)
    slopes = problems.predictive.whitener @ data.jacobian
    rng, count = np.random.default_rng(seed), max(_MOCKS // len(slopes), _FEWEST_MOCKS)
    tails = []
    for residual, jacobian in zip(problems.white, slopes, strict=True):
        line = edge and _HalfLine(
            edge.inwards * jacobian[:, edge.column], abs(edge.best - edge.limit)
        )
        tails.append(_log_tail(residual, jacobian[:, tested], added, line or None, count, rng))
    log_p, error = log_mean(np.array(tails)[:, 0]) if len(tails) > 1 else tails[0]
    return PValue(min(log_p, 0.0), error, count * len(tails))


def _log_tail(
    residual: Array,
    jacobian: Array,
    added: Array,
    line: _HalfLine | None,
    count: int,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """ln p and its error, for one whitened problem."""
    modes = _modes(*np.linalg.eigh(jacobian @ added.mean(axis=0) @ jacobian.T))
    if line:
        modes = np.linalg.qr(np.column_stack([line.slope, modes[:, 1 - _MOST_MODES :]])).Q
        line = line._replace(slope=line.slope @ modes)
    size, slopes = modes.shape[1], modes.T @ jacobian
    signal = slopes @ added @ slopes.T
    model = proposal = Gaussian(np.zeros(size), np.eye(size) + signal)
    observed, widening = _log_ratio(model, residual[None] @ modes, line)[0], 1.0
    while True:
        mocks = rng.standard_normal((count, size))
        members = rng.integers(len(added), size=count // 2)
        mocks[: count // 2] = np.matvec(proposal.factor[members], mocks[: count // 2])
        log_factors = _log_ratio(model, mocks, line)
        is_beyond = log_factors >= observed
        if is_beyond.mean() >= _FEWEST_BEYOND:
            break
        widening *= 2  # the signal is stronger than even the model expects
        proposal = Gaussian(model.mean, np.eye(size) + widening * signal)
    over_null = log_factors if proposal is model and not line else _log_ratio(proposal, mocks)
    return log_mean(np.where(is_beyond, math.log(2) - np.logaddexp(0, over_null), -np.inf))


def signal_modes(columns: Array) -> Array:
    """The directions of the data filled by a signal of covariance C C^T, for these `columns` C."""
    if len(columns) <= len(columns.T):
        return _modes(*np.linalg.eigh(columns @ columns.T))
    modes, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return _modes(sizes[::-1] ** 2, modes[:, ::-1])


def _modes(sizes: Array, modes: Array) -> Array:
    """Those of a signal's eigenvectors that matter; its eigenvalues are in rising order."""
    if sizes[-1] < _UNSEEN:
        raise InputError("these data cannot tell the two models apart")
    return modes[:, np.cumsum(sizes) > _NEGLIGIBLE_MODES * min(sizes[-1], 1)][:, -_MOST_MODES:]


def _log_ratio(mixture: Gaussian, points: Array, line: _HalfLine | None = None) -> Array:
    """ln of the density of an equal mixture over that of unit normals, both along any `line`."""
    terms = mixture.log_densities(points)
    if line:
        unit = Gaussian(mixture.mean, np.eye(len(mixture.mean))[None])
        terms += line.log_gain(mixture, points) - line.log_gain(unit, points)
    top = terms.max(axis=0)
    average = np.exp(terms - top, out=terms).mean(axis=0)
    return top + np.log(average) + 0.5 * np.vecdot(points, points)


def log_mean(log_terms: Array) -> tuple[float, float]:
    """ln of the mean of the terms, and its standard error."""
    found = float(logsumexp(log_terms)) - math.log(len(log_terms))
    return found, float(np.exp(log_terms - found).std() / math.sqrt(len(log_terms)))
