"""Any probes and any curve, linearised once about the truth, for all mocks to share."""

from collections.abc import Callable

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.models import build_model
from cobaya_gengp.models.base import Model
from cobaya_gengp.models.joint import JointModel
from cobaya_gengp.probes.bao import SOUND_HORIZON
from cobaya_gengp.studies.mocks import Truth
from cobaya_gengp.studies.shared_model import Mocks, SharedModel

STEP = 1e-6  # of finite differences

_WHOLE_MOCKS = 2
_FAR_EDGE = 4.0  # standard deviations, past which the edge of a flat prior does not matter


class TangentModel(SharedModel):
    """The data are whitened. The unknowns are the GP at the sites, then cosmological parameters.

    One whose prior is normal, or flat with far edges, is integrated out. Any other is sampled.
    """

    origin = 0
    truth: Truth

    def __init__(self, model: JointModel, truth: Truth) -> None:
        self.model, self.truth, self.noise = model, truth, np.eye(len(model.observables.observed))
        self._size, own = len(model.sites), model.priors.by_hyperparameter
        names = [name for name in truth.values if name in own]
        self._values = {n: own[n].low if own[n].is_fixed else truth.values[n] for n in names}
        # If no data fix the scale, another r_d is exactly another scale of the whole curve.
        self._stretches = model.curve.is_direct and "rdrag" in own
        self._stretches &= all(
            p.is_scale_free or SOUND_HORIZON in p.parameters for p in model.probes
        )
        self._names = [
            n for n in names if not own[n].is_fixed and not (n == "rdrag" and self._stretches)
        ]
        self.about = np.append(truth.at_sites(model), [self._values[n] for n in self._names])

        self._noiseless = self._of(truth.mock(noise=False))
        self._exact = self._noiseless.observables
        residual, slopes = linearise(self._residual, self.about)
        if not np.isfinite(slopes).all():
            raise InputError(f"the curve {model.curve.name} cannot follow {truth.label}")
        self._operator = -slopes
        self._expected = residual + self._operator @ self.about
        self._sort_parameters()

    def mocks(self, count: int, z: Array, rng: np.random.Generator) -> Mocks:
        whole = [self._of(self.truth.mock(True, seed=rng)) for _ in range(_WHOLE_MOCKS)]
        noise = rng.standard_normal((count + 1, len(self.noise)))
        noise[-1] = 0
        noise[:_WHOLE_MOCKS] = [mock.observables.observed - self._exact.observed for mock in whole]
        return Mocks(self._expected + noise, whole.__getitem__, _WHOLE_MOCKS, None, self._noiseless)

    def parameters(self, unknowns: Array) -> dict[str, Array]:
        found = {name: np.full((len(unknowns), 1), x) for name, x in self._values.items()}
        return found | {name: unknowns[:, [self._size + i]] for i, name in enumerate(self._names)}

    def prior(self, values: Values) -> tuple[Array, Array]:
        own, more = self.model.curve_prior(values), len(self._names)
        covariance = np.pad(own.covariance, [(0, 0), (0, more), (0, more)])
        mean = np.empty(covariance.shape[:2])
        mean[:, : self._size] = own.mean
        for i, name in enumerate(self._names, self._size):
            mean[:, i : i + 1], width = self._normals.get(name, (values[name], 0.0))
            covariance[:, i, i] = width**2
        return mean, covariance

    def observe(self, values: Values, unknowns: Array) -> Array:
        if not self._stretches:
            return unknowns @ self._operator.T
        stretch = np.ones((len(unknowns), 1, len(self.about)))
        stretch[:, 0, : self._size] = values["rdrag"] / self._values["rdrag"]
        return (unknowns * stretch) @ self._operator.T

    def _of(self, datasets: tuple) -> Model:
        return build_model(self.model.spec.changed(datasets=datasets))

    def _residual(self, unknowns: Array) -> Array:
        return self._exact.residual(self.parameters(unknowns), unknowns[:, : self._size])

    def _sort_parameters(self) -> None:
        """Starts with all that might be integrated out, and samples the loosest until none is."""
        priors, self._normals, flat = self.model.priors, {}, {}
        for name in self._names:
            prior, true = priors.by_hyperparameter[name], self._values[name]
            if not prior.distribution:
                self._normals[name] = true, 3 * (prior.high - prior.low)
                flat[name] = min(true - prior.low, prior.high - true)
            elif prior.distribution.dist.name == "norm":
                self._normals[name] = prior.distribution.mean(), prior.distribution.std()
        while True:
            self.priors = priors.fixing(self._normals)
            typical = np.array([[np.mean(prior.typical) for prior in self.priors.free]])
            ((_, given),) = self.conditioned(typical)
            gain = given.whitener @ self.observe(given.values, given.covariance).mT
            variances = (given.covariance - gain.mT @ gain)[0].diagonal()[self._size :]
            errors = dict(zip(self._names, np.sqrt(np.abs(variances)), strict=True))
            loosest = min(flat, key=lambda name: flat[name] / errors[name], default=None)
            if loosest is None or flat[loosest] > _FAR_EDGE * errors[loosest]:
                return
            del flat[loosest], self._normals[loosest]


def linearise(
    function: Callable[[Array], Array], about: Array, step: float = STEP
) -> tuple[Array, Array]:
    """The value and the Jacobian of a function of rows."""
    steps = step * (np.abs(about) + 1)
    found = function(about + steps * np.eye(len(about) + 1, len(about), -1))
    return found[0], (found[1:] - found[0]).T / steps
