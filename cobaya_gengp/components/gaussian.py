"""The likelihoods of tables under any theory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood

from cobaya_gengp.components.data import DataComponent
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.probes import probe_of


class GaussianLikelihood(DataComponent, Likelihood):
    """-chi2/2, without its constant, of independent tables of one kind."""

    _kind: str
    _expected: str  # that kind, in words

    @classmethod
    def _datasets_for(cls, options: Mapping[str, Any]) -> tuple[Dataset, ...]:
        datasets = super()._datasets_for(options)
        for data in datasets:
            if data.kind != cls._kind:
                raise InputError(
                    f"{data.name} holds {data.kind!r} data, "
                    f"but {cls.__name__} takes {cls._expected}"
                )
        return datasets

    def initialize(self) -> None:
        super().initialize()
        self.probes = [probe_of(data) for data in self.datasets]
        self._reduced = [probe.reduce(probe.data.z) for probe in self.probes]
        self._parameters = [own.name for own in self.probes[0].parameters]
        self._parameters += [name for probe in self.probes for name in probe.derived_needs]

    def get_requirements(self) -> dict[str, Any]:
        z = np.concatenate([data.z for data in self.datasets])
        needs: dict[str, Any] = {} if self.probes[0].is_early else {"Hubble": {"z": z}}
        if self.probes[0].needs_distance:
            needs["angular_diameter_distance"] = {"z": z}
        # They get no default prior: that would silently replace the value that CAMB computes.
        return needs | dict.fromkeys(self._parameters)

    def logp(self, **params_values: Any) -> float:
        chi2, provider = 0.0, self.provider
        values = {name: provider.get_param(name) for name in self._parameters}
        for probe, part in zip(self.probes, self._reduced, strict=True):
            hubble = transverse = (
                part.z if probe.is_early else provider.get_Hubble(part.z, units="km/s/Mpc")
            )
            if probe.needs_distance:
                transverse = (1 + part.z) * provider.get_angular_diameter_distance(part.z)
            white = part.observed - part.whitener @ probe.predict(
                part.z, hubble, transverse, values
            )
            chi2 += float(white @ white)
        # Nested samplers take NaN for a result.
        return -chi2 / 2 if chi2 < np.inf else -np.inf


class CC(GaussianLikelihood):
    """Gaussian likelihood (-chi2/2) of H(z) measurements, with their full covariance."""

    _kind = "hubble"
    _expected = "a table of H(z), such as cc32, cc32_diag, cc32_favale or desi_dr2_hubble"


class DESI(GaussianLikelihood):
    """Gaussian likelihood (-chi2/2) of BAO measurements of D_M, D_H and D_V over r_d."""

    _kind = "bao"
    _expected = "BAO distances, such as desi_dr2 or desi_dr1"


class CMB(GaussianLikelihood):
    """Gaussian likelihood (-chi2/2) of the CMB's early-universe parameters, or of BBN's."""

    _kind = "early"
    _expected = "planck_early, planck_early_desi or bbn"
