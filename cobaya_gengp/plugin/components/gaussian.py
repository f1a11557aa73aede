"""The likelihoods of tables under any theory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.theories.cosmo import BoltzmannBase
from cobaya.theory import Provider

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.optical_depth import for_priors
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.plugin.components.base import logged
from cobaya_gengp.plugin.components.data import DataComponent
from cobaya_gengp.plugin.components.served import served_probe
from cobaya_gengp.plugin.runs.declarations import declarations
from cobaya_gengp.priors import Priors


class GaussianLikelihood(DataComponent, Likelihood):
    """-chi2/2, without its constant, of independent tables."""

    _kinds: tuple[str, ...] = ()  # that it takes; none stands for all
    _expected: str  # those, in words

    @classmethod
    def _datasets_for(cls, options: Mapping[str, Any]) -> tuple[Dataset, ...]:
        if options["data"] is None:
            raise InputError(f"{cls.__name__} needs `data`: a path, a built-in name, or a list")
        datasets = super()._datasets_for(options)
        for data in datasets:
            if cls._kinds and data.kind not in cls._kinds:
                raise InputError(
                    f"{data.name} holds {data.kind!r} data, but {cls.__name__} takes "
                    f"{cls._expected}; cobaya_gengp.Table takes any kind"
                )
            probe = probe_of(data)
            if not probe.is_cosmological:
                raise InputError(f"no theory predicts the plain (x, y) data of {data.name}")
            if probe.processes:
                raise InputError(
                    f"{cls.__name__} cannot integrate out the GP drift of {data.name}; use "
                    "`drift: step` or `drift: power`, or else cobaya_gengp.GP or `gengp fit`"
                )
        return datasets

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        priors = _own_priors(cls._datasets_for(options))
        return declarations(priors) if priors.all else {}

    def initialize(self) -> None:
        super().initialize()
        self._priors = _own_priors(self.datasets)
        self._serve(self.datasets)

    def initialize_with_params(self) -> None:
        if "tau" in self.input_params:  # its prior replaces the whole CMB's low-l EE
            with logged(self.get_name()):
                self._serve(for_priors(self.datasets, {"tau": None}))
        super().initialize_with_params()

    def _serve(self, datasets: Sequence[Dataset]) -> None:
        self.probes = [probe_of(data) for data in datasets]
        self._served = [served_probe(probe) for probe in self.probes]
        self._units = {name: 1.0 for served in self._served for name in served.parameters}

    def get_can_support_params(self) -> list[str]:
        has_tau = any(data.kind == "cmb" for data in self.datasets)
        return [prior.name for prior in self._priors.all] + ["tau"] * has_tau

    def _needed_params(self) -> list[str]:
        return self._priors.names

    def get_requirements(self) -> list[tuple[str, Any]]:
        return [request for served in self._served for request in served.requirements.items()]

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        model = provider.model
        # The whole CMB's means depend on these.
        of_theories = {name for theory in model.theory.values() for name in theory.input_params}
        self._units |= {name: 1.0 for name in ("mnu", "omk") if name in of_theories}
        is_given = "thetastar" in self._units and "thetastar" in model.input_params
        if is_given and any(isinstance(code, BoltzmannBase) for code in model.theory.values()):
            self._units["thetastar"] = 100.0  # CAMB takes theta_*, though it gives 100 theta_*

    def logp(self, **sampled: Any) -> float:
        provider = self.provider
        values = self._priors.values(sampled)
        for name, unit in self._units.items():
            values[name] = unit * provider.get_param(name)
        chi2 = sum(served.chi2(provider, values) for served in self._served)
        # Nested samplers take NaN for a result.
        return -chi2 / 2 if chi2 < np.inf else -np.inf


def _own_priors(datasets: Sequence[Dataset]) -> Priors:
    """The priors of the parameters that belong to the data sets, such as those of drifts."""
    parameters = [param for data in datasets for param in probe_of(data).own.parameters]
    if len({param.name for param in parameters}) < len(parameters):
        raise InputError("data sets with parameters of their own need different names")
    return Priors(parameters)


class Table(GaussianLikelihood):
    """Gaussian likelihood (-chi2/2) of tables of any kind, with their full covariances.

    It takes absolute distances, E(z), growth rates and supernovae, as well as all that `CC`, `DESI`
    and `CMB` take, beside any theory that provides what they need. The magnitude of supernovae is
    at its best value. The parameters below are options under its name in a Cobaya input.

    Parameters
    ----------
    data : str, dict or list
        Anything that `load_data` takes. An entry with ``drift: step`` or ``drift: power`` adds the
        sampled parameter ``NAME_step`` (mag) or ``NAME_epsilon``. Only `GP` takes ``drift: gp``.
        A prior as its ``scatter`` adds ``NAME_scatter``, and a `Measurement` its own parameters.

    Examples
    --------
    >>> from cobaya import get_model
    >>> table = {"cobaya_gengp.Table": {"data": {"name": "union3", "drift": "step"}}}
    >>> model = get_model({"theory": {"cobaya_gengp.LCDM": None}, "likelihood": table})
    >>> sorted(model.parameterization.sampled_params())
    ['H0', 'omegam', 'union3_step']
    """


class CC(GaussianLikelihood):
    """Gaussian likelihood (-chi2/2) of H(z) measurements, with their full covariance.

    It goes beside any theory that provides ``Hubble``, CAMB included.

    Parameters
    ----------
    data : str, dict or list, default "cc32"
        Tables of H in km/s/Mpc, as for `Table`.

    Examples
    --------
    >>> from cobaya import get_model
    >>> info = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {"cobaya_gengp.CC": None}}
    >>> loglike, _ = get_model(info).loglike({"H0": 68, "omegam": 0.32})
    >>> bool(-10 < loglike < 0)
    True
    """

    _kinds = ("hubble",)
    _expected = "a table of H(z), such as cc32, cc32_diag, cc32_favale or desi_dr2_hubble"


class DESI(GaussianLikelihood):
    """Gaussian likelihood (-chi2/2) of BAO measurements of D_M, D_H and D_V over r_d.

    It needs the sound horizon ``rdrag`` in Mpc, from the theory or from the ``params`` block.

    Parameters
    ----------
    data : str, dict or list, default "desi_dr2"
        Tables of BAO, as for `Table`. They may hold rows of f sigma8.

    Examples
    --------
    >>> from cobaya import get_model
    >>> info = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {"cobaya_gengp.DESI": None}}
    >>> model = get_model({**info, "params": {"rdrag": 147}})
    >>> round(-2 * float(model.loglike({"H0": 69.07, "omegam": 0.2975})[0]))
    10
    """

    _kinds = ("bao",)
    _expected = "BAO distances, such as desi_dr2 or desi_dr1"


class CMB(GaussianLikelihood):
    """Gaussian likelihood (-chi2/2) of the compressed CMB, or of BBN's baryon density.

    These hold only for the standard early universe, so a run that frees or changes N_eff, the
    helium fraction, the CMB's temperature or recombination is refused.

    Parameters
    ----------
    data : str, dict or list, default "planck_early"
        ``planck_early``, ``planck_early_desi`` and ``bbn`` go beside CAMB, `GPBackground` with the
        early universe, or one of our theories with ``radiation: true``. The whole CMB
        (``planck2018``, ``planck_act_lensing``, ``p_act`` or ``cmb_spa``) goes beside the last
        two; a prior on ``tau`` in the ``params`` block replaces its low-l EE.

    Examples
    --------
    >>> from cobaya import get_model
    >>> theory = {"cobaya_gengp.LCDM": {"radiation": True}}
    >>> model = get_model({"theory": theory, "likelihood": {"cobaya_gengp.CMB": None}})
    >>> sorted(model.parameterization.sampled_params())
    ['H0', 'ombh2', 'omegam']
    """

    _kinds = ("early", "cmb")
    _expected = (
        "planck2018, planck_act_lensing, p_act, cmb_spa, planck_early, planck_early_desi or bbn"
    )
