"""Mocks that share curves of the prior, for a curve whose prior is not Gaussian.

The data are linear in u, the GP of the model's `linear_form`. One large set of curves is drawn
from the true prior, and each mock weighs them all by its likelihood, which for many mocks is a
matrix product. The other unknowns are then drawn given each curve that is picked.
"""

from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.execution import progress
from cobaya_gengp.gp.sites import Sites, pair
from cobaya_gengp.numerics.linalg import cholesky
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearGaussian
from cobaya_gengp.numerics.mixture import effective_size, resample
from cobaya_gengp.numerics.proposal import sobol_points
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.sieve import holding, weights_of
from cobaya_gengp.studies.shared_fits import Estimates, of_draws
from cobaya_gengp.studies.shared_model import Mocks, SharedModel
from cobaya_gengp.studies.shared_samples import KEPT
from cobaya_gengp.studies.targets import Targets

_SAMPLES, _CURVES = 256, 512  # of the hyperparameters, and for each
_MOCKS_AT_ONCE = 64
_FEWEST_EFFECTIVE = 30  # curves, for the median mock


def under_model(mocks: Mocks, model: Model) -> Mocks:
    """The same mocks, whose own fits are to be of this model."""

    def refitted(linear: Model) -> Model:
        return build_model(model.spec.changed(datasets=linear.datasets))

    noiseless = mocks.noiseless and refitted(mocks.noiseless)
    return replace(mocks, model_of=lambda i: refitted(mocks.model_of(i)), noiseless=noiseless)


class SharedCurves:
    """Curves of the prior of `model`, at its cells and at `z`. `shared` is of its linear form."""

    def __init__(
        self, model: Model, shared: SharedModel, measured: Array, z: Array, rng: np.random.Generator
    ) -> None:
        priors = model.priors.fixing({*shared.model.priors.names} - {*shared.priors.names})
        points = priors.from_unit(
            sobol_points(len(priors.free), _SAMPLES, int(rng.integers(2**31)))
        )
        values = priors.columns(points[np.isfinite(priors.log_order(points))])
        self._measured, size = measured, len(model.sites)
        averages, self._at_z = _prior_curves(model, values, z, rng)
        prior = holding(shared.prior(values), np.zeros(size))
        about_mean = Gaussian(0 * prior.mean, prior.covariance)
        self._given = given = LinearGaussian(about_mean, shared.data(values))
        # A sampled parameter only moves the mean, so each curve can have a value of its own.
        others = prior.mean[rng.integers(len(averages), size=averages.shape[:2]), size:]
        self._means = np.concatenate([averages, others], axis=-1)
        self._white = self._means @ (given.predictive.whitener @ given.jacobian).mT
        self.count = averages.shape[0] * averages.shape[1]
        self.effective, self._picks = self._weighed(np.arange(len(measured)), KEPT, rng)
        if np.median(self.effective) < _FEWEST_EFFECTIVE:
            raise AccuracyError(
                f"too few of the {self.count:,} curves that the mocks share come near these data: "
                "narrow or fix some priors, or fit the tables of `gengp mock` one by one"
            )

    def estimates(
        self, targets: Targets, mocks: Array, draws: int, rng: np.random.Generator
    ) -> dict[str, Estimates]:
        """Estimate the targets of these mocks, each from so many draws."""
        picks = self._picks[mocks] if draws == KEPT else self._weighed(mocks, draws, rng)[1]
        parts: dict[str, list[Estimates]] = {name: [] for name in targets.names}
        for rows in np.array_split(np.arange(len(mocks)), -(-len(mocks) // _MOCKS_AT_ONCE)):
            members, curves = np.divmod(picks[rows].ravel(), _CURVES)
            measured = np.repeat(self._measured[mocks[rows]], draws, axis=0)
            unknowns = self._unknowns(members, self._means[members, curves], measured, rng)
            drawn = targets.of_unknowns(np.hstack([unknowns, self._at_z[members, curves]]))
            for name, found in drawn.items():
                miss = found + targets.shifts.get(name, 0.0) - targets.truths[name]
                everyone = np.ones((len(rows), draws), dtype=bool)
                parts[name].append(of_draws(miss.reshape(len(rows), draws, -1), everyone, rng))
        return {
            name: Estimates(*map(np.concatenate, zip(*found, strict=True)))
            for name, found in parts.items()
        }

    def _weighed(self, mocks: Array, draws: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each mock's effective number of curves, and its equally likely picks among them."""
        predictive, effective, picks = self._given.predictive, [], []
        # About the mocks' mean the numbers are small enough for single precision.
        centre = predictive.whitener @ self._measured.mean(axis=0)
        curves = (self._white - centre[:, None]).astype(np.float32)
        level = -0.5 * np.vecdot(curves, curves) - predictive.log_volume[:, None].astype(np.float32)
        for rows in progress("mocks", np.array_split(mocks, -(-len(mocks) // _MOCKS_AT_ONCE))):
            data = self._measured[rows] @ predictive.whitener.mT - centre[:, None]
            data = data.astype(np.float32)
            log_likes = data @ curves.mT + level[:, None] - 0.5 * np.vecdot(data, data)[..., None]
            for log_like in log_likes.swapaxes(0, 1):
                weights = weights_of(log_like.ravel()).astype(float)
                effective.append(effective_size(weights))
                picks.append(resample(weights, draws, 1 - rng.random()))
        return np.array(effective), np.array(picks)

    def _unknowns(
        self, members: Array, means: Array, measured: Array, rng: np.random.Generator
    ) -> Array:
        """Draw the unknowns given each curve and mock, by Matheron's rule."""
        given, drawn = self._given, means.copy()
        free = np.flatnonzero(np.einsum("kii->i", given.prior.covariance))
        for member in np.unique(members):
            rows, covariance = np.flatnonzero(members == member), given.prior.covariance[member]
            if len(free):
                normals = rng.standard_normal((len(rows), len(free)))
                drawn[np.ix_(rows, free)] += normals @ cholesky(covariance[np.ix_(free, free)]).T
            residual = measured[rows] - given.mocks(drawn[rows], rng)
            drawn[rows] += residual @ given.predictive.whitener[member].T @ given.gain[member]
        return drawn


def _prior_curves(
    model: Model, values: dict[str, Array], z: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """u in the cells and at `z`, each of shape (samples, curves, any)."""
    curve, sites = model.curve, Sites(model.curve.coordinate(z), model.sites.edges)
    covariance = model.kernel.matrix(pair(sites, sites), values)
    np.einsum("kii->ki", covariance)[...] *= 1 + 1e-8  # smooth kernels are singular
    drawn = Gaussian(np.zeros(1), covariance).deviations(_CURVES, rng)
    at_z, averages = np.split(drawn, [len(z)], axis=-1)
    each = {name: column[:, None] for name, column in values.items()}
    found = curve.as_linear(each, Realisation(averages[..., :1], averages, [at_z]), z)
    return found.averages, found.drawn[0]
