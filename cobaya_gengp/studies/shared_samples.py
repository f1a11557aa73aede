"""The hyperparameter posteriors of thousands of mocks, by adaptive multiple importance sampling.

All mocks start from the same samples. Those left with too few effective ones get more, aimed at
their pooled posteriors; a group that is too varied to gain from that is halved. Every sample is
weighted by the density of all that its group has drawn (see `Pool`), so none is wasted.
"""

from dataclasses import dataclass

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import progress
from cobaya_gengp.numerics.mixture import effective_size, resample
from cobaya_gengp.numerics.proposal import Pool, Proposal, Stream, fit_proposal, to_unit
from cobaya_gengp.studies.shared_fits import log_likelihoods
from cobaya_gengp.studies.shared_model import SharedModel

LEAST_EFFECTIVE = 100  # the coverage is biased by less than about 1 / this

KEPT = 400  # samples that each mock keeps for its bands
_LEADERS = 24  # and those of highest likelihood, from which its maximum is sought
_LARGEST_GROUP = 2000  # mocks; it bounds the memory
_COMMON_ROUNDS = 3  # that every mock gets, however easy
_ROUND_SIZE = 512
_MOST_ROUNDS = 60
_POOLED_MOCKS = 200


@dataclass
class SharedSamples:
    """`points` are in their sampled form; the other arrays have one row for each mock."""

    points: Array
    picks: Array  # equally likely rows of `points`
    leaders: Array
    effective: Array


@dataclass
class _Group:
    """Some mocks, and all that was drawn for them, where the prior is a unit normal."""

    mocks: Array
    pool: Pool
    rows: Array  # of the shared table of points
    log_like: Array  # (mocks, samples)

    def part(self, chosen: Array) -> "_Group":
        return _Group(self.mocks[chosen], self.pool, self.rows, self.log_like[chosen])

    def tempered(self) -> Array:
        """Weights that leave each mock enough samples to show where it lies."""
        return self.pool.tempered(self.log_like, 8 * self.pool.points.shape[1])[0]


def shared_samples(model: SharedModel, measured: Array, rng: np.random.Generator) -> SharedSamples:
    """Every mock gets LEAST_EFFECTIVE effective samples or more, or this raises AccuracyError."""
    count = len(measured)
    if not model.priors.free:
        only = np.zeros((count, KEPT), dtype=int)
        return SharedSamples(np.empty((1, 0)), only, only[:, :1], np.ones(count))
    return _Sampler(model, measured, rng).run()


class _Sampler:
    def __init__(self, model: SharedModel, measured: Array, rng: np.random.Generator) -> None:
        self._model, self._measured, self._rng = model, measured, rng
        self._points: list[Array] = []
        self._picks = np.empty((len(measured), KEPT), dtype=int)
        self._leaders = np.empty((len(measured), _LEADERS), dtype=int)
        self._effective = np.zeros(len(measured))

    def run(self) -> SharedSamples:
        count = len(self._measured)
        with progress("marginalising the mocks", total=count) as bar:
            for mocks in np.array_split(np.arange(count), -(-count // _LARGEST_GROUP)):
                waiting = [self._common(mocks)]
                while waiting:
                    waiting += self._refine(waiting.pop())
                    bar.update(int((self._effective >= LEAST_EFFECTIVE).sum()) - bar.n)
        points = np.concatenate(self._points)
        return SharedSamples(points, self._picks, self._leaders, self._effective)

    def _common(self, mocks: Array) -> _Group:
        size = len(self._model.priors.free)
        common = 512 if size <= 3 else 1024 if size == 4 else 2048
        group = _Group(mocks, Pool.empty(size), np.empty(0, dtype=int), np.empty((len(mocks), 0)))
        group = self._extend(group, Proposal.around_prior(size, common))
        if np.isfinite(group.log_like[0]).sum() < 4 * _LEADERS:
            raise AccuracyError("the likelihood is zero over nearly all of the prior")
        for _ in range(_COMMON_ROUNDS):
            group = self._extend(group, self._proposal(group, common))
        return self._finish(group)

    def _refine(self, group: _Group) -> list[_Group]:
        """One more round; gives the groups that still need another."""
        if not len(group.mocks):
            return []
        if len(group.pool.sources) > _MOST_ROUNDS:
            raise AccuracyError(
                f"a mock still has only {self._effective[group.mocks].min():.0f} effective samples "
                f"of its hyperparameters, and needs {LEAST_EFFECTIVE}: narrow or fix some priors"
            )
        before = self._effective.copy()
        group = self._finish(self._extend(group, self._proposal(group, _ROUND_SIZE)))
        gain = (self._effective - before)[group.mocks]
        if len(gain) < 2 or np.median(gain) * len(gain) > LEAST_EFFECTIVE * 2:
            return [group]
        centres = group.tempered() @ group.pool.points
        centres -= centres.mean(axis=0)
        along = centres @ np.linalg.svd(centres, full_matrices=False)[2][0]
        return [group.part(half) for half in np.array_split(np.argsort(along), 2)]

    def _proposal(self, group: _Group, size: int) -> Proposal:
        some = group.part(np.arange(len(group.mocks))[:_POOLED_MOCKS])
        return fit_proposal(group.pool.points, some.tempered().mean(axis=0), size, self._rng)

    def _extend(self, group: _Group, proposal: Proposal) -> _Group:
        normals = Stream(proposal, self._rng).take(1)
        points = self._model.priors.from_unit(to_unit(normals))
        rows = sum(map(len, self._points)) + np.arange(len(points))
        self._points.append(points)
        log_like = log_likelihoods(self._model, self._measured[group.mocks], points)
        return _Group(
            group.mocks,
            group.pool.extended(proposal, normals),
            np.concatenate([group.rows, rows]),
            np.concatenate([group.log_like, log_like], axis=1),
        )

    def _finish(self, group: _Group) -> _Group:
        """Records the mocks that have enough samples, and gives the others."""
        weights = group.pool.weights(group.log_like)
        self._effective[group.mocks] = effective = effective_size(weights)
        for i in np.flatnonzero(effective >= LEAST_EFFECTIVE):
            picks = resample(weights[i], KEPT, self._rng.uniform(0.001, 0.999))
            self._picks[group.mocks[i]] = group.rows[picks]
            best = np.argpartition(-group.log_like[i], _LEADERS)[:_LEADERS]
            self._leaders[group.mocks[i]] = group.rows[best]
        return group.part(np.flatnonzero(effective < LEAST_EFFECTIVE))
