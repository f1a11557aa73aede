"""What a model's prior predicts for the data, once the parameters shared with another are fitted.

Two models of the same data share some unknowns: H0, omegam, a calibration, a drift. The data are
nearly linear in those, so integrating them out removes their directions from the whitened data.
With their coordinates v, in which their priors are unit normals, the misfit of a draw is

    m(v) = [ whitened prediction - whitened data,  v ]

Let the columns of Q be an orthonormal basis of dm/dv at the null's best fit. For each draw of the
model's own unknowns we solve Q^T m(v) = 0 by the chord method (Newton's, with one Jacobian), with
the exact forward model. That m is the draw's prediction s, in a space where the real data lie at
zero and the noise is unit normal.

A GP to which the data respond at first order is integrated out as a normal about s. Any other is
drawn, as the parameters are. Most of a prior lies far from every mock, so the draws are an
importance sample that gathers near a few `anchors`.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logsumexp, ndtri, softmax

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.numerics.linalg import cholesky
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData
from cobaya_gengp.numerics.mixture import ONE_SIGMA, effective_size
from cobaya_gengp.numerics.proposal import sobol_points, to_unit
from cobaya_gengp.numerics.smc import Run
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.observables import spans_of
from cobaya_gengp.priors import Prior
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model, batches, rows_of
from cobaya_gengp.verdicts.mixture_mocks import Mixture, picked

_KERNEL_SAMPLES = 256
_MEMBERS = 2048  # of a mixture; a quarter as many if each is a GP
_CHAIN_LENGTH = 4
_MOST_STEPS, _SETTLED = 8, 0.1  # of the chord method; the latter in units of the noise


class Draws(NamedTuple):
    """A batch of a model's own unknowns: its parameters, and its GP at the sites."""

    values: Values
    at_sites: Array
    unresolved: Any = 0.0

    def take(self, rows: Any) -> "Draws":
        unresolved = self.unresolved[rows] if np.ndim(self.unresolved) else self.unresolved
        return Draws(rows_of(self.values, rows), self.at_sites[rows], unresolved)


def prior_samples(model: Model, seed: int) -> dict[str, Array]:
    """Draw the hyperparameters from their priors, with the other parameters at typical values."""
    priors = model.priors.fixing(model.priors.physical)
    unit = sobol_points(len(priors.free), _KERNEL_SAMPLES if priors.free else 1, seed)
    points = priors.from_unit(unit)
    return priors.columns(points[np.isfinite(priors.log_order(points))])


def half_width(prior: Prior) -> float:
    """Half the prior's 68% range, as the width of a normal. Any width gives a valid p-value."""
    return float(np.ptp(prior.from_unit(np.array(ONE_SIGMA))) / 2)


class Shared:
    """The unknowns that two models share: the parameters of these `priors`, and data sets' GPs.

    `best` is the null's best fit. A flat prior becomes a normal about it. `samples` of the null's
    posterior give the covariances of the GPs.
    """

    def __init__(
        self, priors: Sequence[Prior], processes: Sequence[str], samples: Ensemble, best: Draws
    ) -> None:
        model, self._priors = samples.model, list(priors)
        blocks = [block for block in model.unknowns.processes if block.name in processes]
        self.names = [*(prior.parameter.name for prior in priors), *(b.name for b in blocks)]
        self._spans = spans_of([1] * len(priors) + [block.size for block in blocks])
        at_best = self._natural(best.values)[0]
        centres = [
            prior.from_unit(np.array(0.5)) if prior.distribution else x
            for prior, x in zip(priors, at_best, strict=False)
        ]
        covariances = (block.prior(samples.values).covariance for block in blocks)
        factors = [cholesky(each.reshape(-1, *each.shape[-2:]).mean(0)) for each in covariances]
        self._factor = block_diag(np.diag([half_width(prior) for prior in priors]), *factors)
        self._centre = np.pad(np.array(centres, float), (0, sum(block.size for block in blocks)))
        self._start = np.linalg.solve(self._factor, at_best - self._centre)
        slopes = self._slopes(model, best, self._start)[:, best.at_sites.shape[1] :]
        self._basis, triangle = np.linalg.qr(slopes)
        self._step = np.linalg.inv(triangle).T

    def settled(self, model: Model, draws: Draws) -> tuple[Array, Array]:
        """Each draw's prediction s, and ln of the likelihood that it loses if v cannot settle.

        That happens at the edge of a prior, and far from the data. It is -inf where the draw
        predicts nothing.
        """
        parts = batches(len(draws.at_sites), 500)
        misfit = np.vstack([self._solve(model, draws.take(rows))[0] for rows in parts])
        is_sound = np.isfinite(misfit).all(axis=1)
        misfit[~is_sound] = 0.0
        left = misfit @ self._basis
        return misfit - left @ self._basis.T, np.where(
            is_sound, -np.vecdot(left, left) / 2, -np.inf
        )

    def curvature(self, model: Model, draws: Draws) -> float:
        """How far these draws, as they are, scatter about a plane along Q, in units of noise."""
        residual = np.nan_to_num(model.observables.residual(*draws))
        point = np.linalg.solve(self._factor, (self._natural(draws.values) - self._centre).T).T
        misfit = np.hstack([-residual, point])
        return float(np.sqrt((misfit - misfit @ self._basis @ self._basis.T).var(axis=0).sum()))

    def _natural(self, values: Values) -> Array:
        """The shared unknowns of a batch, with the parameters in their sampled form."""
        columns = [prior.sampled(values[prior.parameter.name]) for prior in self._priors]
        columns += [values[name] for name in self.names[len(columns) :]]
        return np.hstack([np.empty((len(next(iter(values.values()))), 0)), *columns])

    def response(self, model: Model, draw: Draws) -> Array:
        """ds / d(GP at the sites) for one draw, as v follows to keep Q^T m = 0."""
        slopes = self._slopes(model, draw, self._solve(model, draw)[1][0])
        by_curve, by_shared = np.hsplit(slopes, [draw.at_sites.shape[1]])
        follows = np.linalg.solve(self._basis.T @ by_shared, self._basis.T @ by_curve)
        return by_curve - by_shared @ follows

    def _solve(self, model: Model, draws: Draws) -> tuple[Array, Array]:
        """m and v, by the chord method. A step that makes matters worse is tried again, shorter."""
        point = np.tile(self._start, (len(draws.at_sites), 1))
        misfit, length = self._misfit(model, draws, point), np.ones((len(point), 1))
        left = misfit @ self._basis
        for _ in range(_MOST_STEPS):
            size = np.vecdot(left, left)
            if not len(rows := np.flatnonzero((size > _SETTLED**2) & (length[:, 0] > 0.1))):
                break
            trial = point[rows] - length[rows] * left[rows] @ self._step
            found = self._misfit(model, draws.take(rows), trial)
            is_better = np.square(found @ self._basis).sum(axis=1) < size[rows]
            length[rows[~is_better]] /= 2
            rows = rows[is_better]
            point[rows], misfit[rows] = trial[is_better], found[is_better]
            left[rows] = misfit[rows] @ self._basis
        return misfit, point

    def _misfit(self, model: Model, draws: Draws, point: Array, bounded: bool = True) -> Array:
        natural = self._centre + point @ self._factor.T
        shared = {name: natural[:, at] for name, at in zip(self.names, self._spans, strict=True)}
        for prior in self._priors:
            sampled = shared[name := prior.parameter.name]
            shared[name] = prior.natural(
                sampled.clip(prior.low, prior.high) if bounded else sampled
            )
        values = {**draws.values, **shared}
        with np.errstate(all="ignore"):
            residual = model.observables.residual(values, draws.at_sites, draws.unresolved)
        return np.hstack([-residual, point])

    def _slopes(self, model: Model, draw: Draws, point: Array) -> Array:
        """dm / d[GP at the sites, v]."""

        def misfit(stacked: Array) -> Array:
            at_sites, points = np.hsplit(stacked, [draw.at_sites.shape[1]])
            copies = draw.take(np.zeros(len(stacked), dtype=int))._replace(at_sites=at_sites)
            return self._misfit(model, copies, points, bounded=False)

        slopes = jacobian(misfit, np.append(draw.at_sites, point))[1]
        if not np.isfinite(slopes).all():
            raise AccuracyError("the best fit lies at the edge of the models that can be computed")
        return slopes


class PriorPredictions:
    """A model's prior, as a map from unit normals to its predictions.

    The first normal picks one of some samples of the kernels. The next are the parameters that are
    not `shared`, and the rest are the GPs that are drawn. If the curve's GP is linear, `about` is
    the draw at which the data's response to it is taken.
    """

    def __init__(self, model: Model, shared: Shared, about: Draws | None, seed: int) -> None:
        self._model, self._shared, self._about, self._seed = model, shared, about, seed
        # The mean of a GP on H need not be a universe at all, so it is reached from `about`.
        self._holds_curve = len(model.sites.points) > 0
        self._kernels = prior_samples(model, seed)
        self._kernel_count = len(next(iter(self._kernels.values())))
        self._own = [
            prior
            for prior in model.priors.free
            if prior.parameter.role is not Role.KERNEL and prior.parameter.name not in shared.names
        ]
        blocks = [block for block in model.unknowns.processes if block.name not in shared.names]
        self._processes = {block.name: block.prior(self._kernels) for block in blocks}
        self._curve, self._unresolved = Gaussian(np.empty(0), np.empty((1, 0, 0))), 0.0
        if len(model.sites):
            self._curve, self._unresolved = model.unknowns.curve.prior(self._kernels)
        sizes = [1, len(self._own), 0 if about else len(model.sites), *(b.size for b in blocks)]
        self._spans, self.size = spans_of(sizes), sum(sizes)

    def mixture(self, anchors: Array, reach: float) -> Mixture:
        """An importance sample of the predictions, most of it within `reach` of the `anchors`."""
        if self.size == 1:  # there is nothing to draw but the kernel
            count = self._kernel_count if self._about else 1
            normals = ndtri((np.arange(count)[:, None] + 0.5) / count)
            means, log_weights = self._predictions(normals)
        else:
            normals, repeats = self._near(anchors, reach)
            means, _ = self._predictions(normals)
            log_weights = np.log(repeats) - self._log_nearness(normals, means, anchors, reach)
        if self._about is None:
            return Mixture(means, log_weights)
        _, basis, signals = self._linear
        return Mixture(means, log_weights, basis, signals[self._kernel_of(normals)])

    def _near(self, anchors: Array, reach: float) -> tuple[Array, Array]:
        """Draws of the prior times the nearness, and how often each was drawn.

        They are sifted from the prior or, if too few of that are near, moved there by sequential
        Monte Carlo.
        """

        def log_weight(normals: Array) -> Array:
            means, log_kept = self._predictions(normals)
            return log_kept + self._log_nearness(normals, means, anchors, reach)

        most = _MEMBERS // (4 if self._about else 1)
        normals = ndtri(sobol_points(self.size, 4 * most, self._seed))
        log_weights = log_weight(normals[: most // 2])  # a pilot, which says how many are needed
        share = effective_size(softmax(log_weights.clip(-1e300))) / len(log_weights)
        if share > 1 / 16 and np.isfinite(log_weights).any():
            count = next((n for n in (most, 2 * most) if n * share > most / 2), 4 * most)
            shares = softmax(np.append(log_weights, log_weight(normals[most // 2 : count])))
            rows, repeats = picked(shares, most)
            return normals[rows], repeats
        rng = np.random.default_rng(self._seed)
        run = Run(_Target(self.size, log_weight), most // 4, _CHAIN_LENGTH, rng)
        run.rehearse()
        return np.unique(run.particles.unknowns, axis=0, return_counts=True)

    @cached_property
    def _linear(self) -> tuple[Array, Array, Array]:
        """The response to a linear GP, a basis of it, and in that each kernel's covariance."""
        about, model = self._about, self._model
        assert about
        if not self._holds_curve:
            mean = model.mean.at_sites(about.values, model.sites)
            about = Draws(about.values, mean + 0 * about.at_sites)
        response = self._shared.response(model, about)
        basis, triangle = np.linalg.qr(response)
        return response, basis, triangle @ self._curve.covariance @ triangle.T

    def _kernel_of(self, normals: Array) -> Array:
        return (to_unit(normals[:, 0]) * self._kernel_count).astype(int)

    def _draws(self, normals: Array) -> Draws:
        """The draws that these normals stand for. A linear GP is left at its mean."""
        _, of_own, of_curve, *of_processes = (normals[:, at] for at in self._spans)
        kernels, model = self._kernel_of(normals), self._model
        values = rows_of(self._kernels, kernels)
        for prior, unit in zip(self._own, to_unit(of_own).T, strict=True):
            values[prior.parameter.name] = prior.natural(prior.from_unit(unit))[:, None]
        for (name, process), part in zip(self._processes.items(), of_processes, strict=True):
            values[name] = _coloured(process, kernels, part)
        at_sites = np.zeros((len(normals), len(model.sites)))
        if at_sites.size:
            at_sites += model.mean.at_sites(values, model.sites)
        if of_curve.size:
            at_sites += _coloured(self._curve, kernels, of_curve)
        unresolved: Any = self._unresolved
        return Draws(values, at_sites, unresolved[kernels] if np.ndim(unresolved) else unresolved)

    def _predictions(self, normals: Array) -> tuple[Array, Array]:
        """`Shared.settled`, for the draws of these normals."""
        draws, model = self._draws(normals), self._model
        shift: Any = 0.0
        if self._about and self._holds_curve:
            curve = np.broadcast_to(self._about.at_sites, draws.at_sites.shape)
            shift = (draws.at_sites - curve) @ self._linear[0].T
            draws = Draws(draws.values, curve)
        means, log_kept = self._shared.settled(model, draws)
        means += shift
        log_kept[~np.isfinite(means).all(axis=1)] = -np.inf
        return np.nan_to_num(means), log_kept

    def _log_nearness(self, normals: Array, means: Array, anchors: Array, reach: float) -> Array:
        """ln of the sum of the anchors' densities about each prediction, for noise of `reach`."""
        offsets = [(anchor - means) / reach for anchor in anchors]
        log_near = np.array([-np.vecdot(offset, offset) / 2 for offset in offsets])
        if self._about:  # the GP carries the predictions further
            _, basis, signals = self._linear
            wide = Gaussian(np.zeros(len(basis.T)), np.eye(len(basis.T)) + signals / reach**2)
            kernels, whitener = self._kernel_of(normals), wide.whitener
            for near, along in zip(log_near, np.array(offsets) @ basis, strict=True):
                white = np.matvec(whitener[kernels], along)
                near += (np.vecdot(along, along) - np.vecdot(white, white)) / 2
                near -= wide.log_volume[kernels]
        return logsumexp(log_near, axis=0)


def _coloured(priors: Gaussian, members: Array, normals: Array) -> Array:
    """Turn each row of `normals` into a deviation of its member of a batch of `priors`."""
    factors = priors.factor.reshape(-1, *priors.covariance.shape[-2:])
    found = np.empty_like(normals)
    for member in np.unique(members):
        found[members == member] = normals[members == member] @ factors[member].T
    return found


class _Target:
    """Unit normals times a function of them, as sequential Monte Carlo takes it."""

    log_weights = np.zeros(1)

    def __init__(self, size: int, log_function: Callable[[Array], Array]) -> None:
        self.priors = Gaussian(np.zeros((1, size)), np.eye(size)[None])
        self._log_function = log_function

    def log_factors(self, members: Array, unknowns: Array) -> Array:
        return np.column_stack([np.zeros(len(members)), self._log_function(unknowns)])

    def approximation(self, members: Array, unknowns: Array, power: float) -> LinearData:
        """Data that give the particles' mean and spread, in the directions where that is narrow."""
        variances, directions = np.linalg.eigh(2 * np.cov(unknowns.T))
        is_narrow = variances < 0.5
        gain, directions = (
            np.sqrt(1 / variances[is_narrow].clip(1e-12) - 1),
            directions[:, is_narrow],
        )
        observed = (gain + 1 / gain) * (unknowns.mean(axis=0) @ directions)
        return LinearData(observed, gain[:, None] * directions.T)
