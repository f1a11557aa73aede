"""Any probes and any curve, linearised once about the truth, for all mocks to share."""

from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.linear_gaussian import LinearData
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.probes.bao import SOUND_HORIZON
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel
from cobaya_gengp.solvers.models.unknowns import CURVE, PARAMETERS, Unknowns, UnknownsPrior
from cobaya_gengp.studies.mocks import Truth
from cobaya_gengp.studies.shared_model import Mocks, SharedModel

_WHOLE_MOCKS = 2
_FAR_EDGE = 4.0  # standard deviations, past which the edge of a flat prior does not matter


class TangentModel(SharedModel):
    """The data are whitened, and linear in the model's GPs and physical parameters.

    A parameter whose prior is normal, or flat with far edges, is integrated out. Any other is
    sampled, and enters as an unknown of zero variance.
    """

    origin = 0
    has_maxima = False
    truth: Truth

    def __init__(self, model: JointModel, truth: Truth) -> None:
        self.model, self.truth, self.noise = model, truth, np.eye(len(model.observables.observed))
        priors = model.priors.by_name
        true = {n: x for n, x in (truth.nuisance | truth.values).items() if n in priors}
        for param in (p.parameter for p in priors.values()):
            if param.role is Role.DARK_ENERGY:  # of the theory that the GP lies about
                true.setdefault(param.name, param.in_mocks)
        true |= {n: priors[n].low for n in true if priors[n].is_fixed}
        self._values = {n: np.atleast_2d(x) for n, x in (truth.nuisance | true).items()}
        # If no data fix the scale, another r_d is exactly another scale of the whole curve.
        self._is_rescaled = "rdrag" in priors and model.curve.is_direct
        self._is_rescaled &= all(
            p.is_scale_free or SOUND_HORIZON in p.shared_parameters for p in model.probes
        )
        names = [n for n in true if not (priors[n].is_fixed or n == "rdrag" and self._is_rescaled)]

        self._noiseless = self._of(truth.mock(noise=False))
        self._exact = self._noiseless.observables
        self._unknowns = Unknowns(self._exact, model.priors, names, self._values)
        about = self._unknowns.packed(self._values, truth.at_sites(model)[None])
        observed, slopes, _ = self._unknowns.linearise(self._values, about)
        if not np.isfinite(slopes).all():
            raise InputError(f"the curve {model.curve.name} cannot follow {truth.label}")
        self.about, self._expected, self._slopes = about[0], observed[0], slopes[0]
        self._sort_parameters()

    def mocks(self, count: int, z: Array, rng: np.random.Generator) -> Mocks:
        whole = [self._of(self.truth.mock(True, seed=rng)) for _ in range(_WHOLE_MOCKS)]
        noise = rng.standard_normal((count + 1, len(self.noise)))
        noise[-1] = 0
        noise[:_WHOLE_MOCKS] = [mock.observables.observed - self._exact.observed for mock in whole]
        return Mocks(self._expected + noise, whole.__getitem__, _WHOLE_MOCKS, None, self._noiseless)

    def parameters(self, unknowns: Array) -> dict[str, Array]:
        fixed = {name: np.repeat(x, len(unknowns), axis=0) for name, x in self._values.items()}
        return self._unknowns.values(fixed, unknowns)

    def notes(self) -> list[str]:
        return [
            "These mocks share one linearisation about the truth. There is no optimised record, "
            "which would take a search for each mock."
        ]

    def prior(self, values: Values) -> UnknownsPrior:
        prior = self._unknowns.prior(values)
        prior = replace(prior, mean=prior.mean + np.zeros(prior.covariance.shape[:2]))
        for i, name in enumerate(self._unknowns.names, self._unknowns.spans[PARAMETERS].start):
            if name not in self._integrated:
                prior.mean[:, i], prior.covariance[:, i, i] = values[name][:, 0], 0.0
        return prior

    def data(self, values: Values) -> LinearData:
        if not self._is_rescaled:
            return LinearData(self._expected, self._slopes)
        factor = np.ones((len(values["rdrag"]), 1, len(self.about)))
        factor[:, 0, self._unknowns.spans[CURVE]] = self.model.curve.chart.rescaling(
            values, self._values
        )
        return LinearData(self._expected, self._slopes * factor)

    def _of(self, mocks: tuple) -> Model:
        """Build the model of mocks under the real sets' names, by which their parameters go."""
        named = [
            replace(mock, name=d.name) for mock, d in zip(mocks, self.model.datasets, strict=True)
        ]
        return build_model(self.model.spec.changed(datasets=named))

    def _sort_parameters(self) -> None:
        """Starts with all that might be integrated out, and samples the loosest until none is."""
        self._integrated, to_edge = set(), {}
        for name, prior in zip(self._unknowns.names, self._unknowns.parameters.priors, strict=True):
            true = self._values[name].item()
            if not prior.distribution:
                to_edge[name] = min(true - prior.low, prior.high - true)
            if not prior.distribution or prior.distribution.dist.name == "norm":
                self._integrated.add(name)
        while True:
            self.priors = self.model.priors.fixing(self._integrated)
            typical = np.array([[np.mean(prior.typical) for prior in self.priors.free]])
            ((_, fit),) = self.conditioned(typical)
            variances = fit.covariance[0].diagonal()[self._unknowns.spans[PARAMETERS]]
            errors = dict(zip(self._unknowns.names, np.sqrt(np.abs(variances)), strict=True))
            loosest = min(to_edge, key=lambda name: to_edge[name] / errors[name], default=None)
            if loosest is None or to_edge[loosest] > _FAR_EDGE * errors[loosest]:
                return
            del to_edge[loosest]
            self._integrated.remove(loosest)
