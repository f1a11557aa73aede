"""A GP curve as a Cobaya theory, for likelihoods that know nothing of it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from cobaya.likelihood import Likelihood
from cobaya.theory import HelperTheory, Provider, Theory

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology import early, growth
from cobaya_gengp.physics.probes import early_data
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.components.background import Background
from cobaya_gengp.plugin.components.base import Component
from cobaya_gengp.plugin.components.guided import GuidedCurve
from cobaya_gengp.plugin.runs.data_cache import load_once
from cobaya_gengp.plugin.runs.guides import guide_data, guide_like
from cobaya_gengp.plugin.runs.optional import AMPLITUDES, priors_for_theory
from cobaya_gengp.solvers.guided.base import GuidedModel, Reader
from cobaya_gengp.solvers.guided.dark_energy import GuidedDarkEnergy
from cobaya_gengp.solvers.guided.hubble import GuidedHubble
from cobaya_gengp.solvers.guided.quintessence import GuidedQuintessence

_MODELS: dict[str, type[GuidedModel]] = {
    "H": GuidedHubble,
    "w": GuidedDarkEnergy,
    "f_de": GuidedDarkEnergy,
    "quintessence": GuidedQuintessence,
}


class GPBackground(Background, GuidedCurve):
    """H(z), distances and growth of a Gaussian-process curve.

    A Cobaya theory for any likelihood of the background. The curve itself is sampled, so the chain
    is the exact posterior. The likelihood block must also hold `GPPrior`. Growth needs any curve
    but H, and then has the parameters that it has under `LCDM`.

    Parameters
    ----------
    curve, kernel, mean, priors, cells
        As for `GP`, but without the periodic and white kernels.
    guide : str, dict or list, optional
        Data that only speed up the sampling. By default they resemble the run's likelihoods.
    early_universe : bool, optional
        With any curve but H, samples ``ombh2`` and derives ``rdrag``, ``omch2`` and ``thetastar``.
        By default it is true beside `CMB`, or if ``ombh2`` is given a prior or a value.
    z_max : float, optional
        Where a curve of H ends: by default 2.5.
    modes : int, default 8
        The number of the curve's smooth modes that are sampled, as ``curve_u0``, ``curve_u1``, ...
        Quintessence has only the first.

    Examples
    --------
    >>> from cobaya import get_model
    >>> theory = {"cobaya_gengp.GPBackground": {"curve": "w"}}
    >>> likelihood = {"cobaya_gengp.GPPrior": None, "cobaya_gengp.DESI": None}
    >>> model = get_model({"theory": theory, "likelihood": likelihood})
    >>> model.info()["theory"]["cobaya_gengp.GPBackground"]["guide"]
    ['desi_dr2']
    """

    _chosen_options = ("guide", "early_universe")

    @classmethod
    def model_for(cls, options: Mapping[str, Any], guide: Sequence[Dataset]) -> GuidedModel:
        curve, radiation = options["curve"], options["early_universe"]
        if not isinstance(curve, str) or curve not in _MODELS:
            raise unknown("curve", curve, _MODELS)
        if not isinstance(radiation, bool | None):
            raise InputError(f"`early_universe` must be true or false, not {radiation!r}")
        spec = Specification.from_options(guide, {**options, "radiation": bool(radiation)})
        return _MODELS[curve](spec, options["modes"])

    @classmethod
    def _choose(cls, option: str, options: Mapping[str, Any], run: Mapping[str, Any]) -> Any:
        if option == "guide":
            return guide_like(run)
        if options.get("curve", "H") == "H":
            return False
        # The guide that the user gave has no say: it must not change the result.
        has_data = bool(early_data(guide_data(guide_like(run), load_once)))
        blocks = (run.get("params"), options.get("params"), options.get("priors"))
        named = {name for block in blocks for name in block or ()}
        return has_data or bool(named & {early.BARYONS.name, growth.AMPLITUDE.name})

    @classmethod
    def _added_priors(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        if options["curve"] == "H":
            return {}
        return priors_for_theory(options["early_universe"], options["priors"] or ())

    @property
    def _has_amplitude(self) -> bool:
        return not AMPLITUDES.isdisjoint(self.model.priors.forms)

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        model = cls.model_for(options, cls._datasets_for(options))
        defaults = cls._declared(model)
        params = defaults["params"]
        for name in model.left_to_others - {*(options["priors"] or ())}:
            params.pop(name, None)
        params |= {name: {"derived": True, "latex": latex} for name, latex in model.derived.items()}
        return defaults | {"mean": model.mean.name, "z_max": model.reach}

    def initialize(self) -> None:
        super().initialize()
        self._why_z_max = self.model.why_reach
        self._slow = _GuideStep(self)

    def get_helper_theories(self) -> dict[str, Theory]:
        own = getattr(self, "params", None) or {}
        self.params = {k: v for k, v in own.items() if k not in self._slow.get_can_support_params()}
        return {self._slow.get_name(): self._slow}

    def get_can_support_params(self) -> list[str]:
        return self.model.auxiliary

    def get_can_provide(self) -> list[str]:
        return ["curve_log_prior"]

    def must_provide(self, **requirements: Any) -> Any:
        super().must_provide(**requirements)
        return {"curve_guide": None}

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        self._slow.reader = self.model.reader(self.hubble_z, self.distance_z)

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **sampled: float) -> bool:
        guide, prepared = self.provider.get_result("curve_guide")
        drawn = self.model.draw(guide, sampled)
        hubble, comoving, values, structure = self._slow.reader.read(prepared, drawn)
        state["curve_log_prior"], state["derived"] = drawn.log_ratio, values
        if any(math.isnan(values[name]) for name in self.model.curve.derived):
            return False  # outside the box of the early universe's formulas
        is_sound = self._store(state, hubble, comoving, values["H0"], values["omk"])
        return is_sound and self._store_growth(state, structure, values)


class _GuideStep(HelperTheory):
    """The part that depends on hyperparameters alone, so that MCMC can step the curve cheaply."""

    reader: Reader

    def __init__(self, background: GPBackground) -> None:
        self._model = background.model
        options = {"stop_at_error": background.stop_at_error, "speed": 800}
        name = f"{background.get_name()}.guide"
        super().__init__(options, name, timing=bool(background.timer), standalone=False)

    def get_can_support_params(self) -> list[str]:
        return [prior.name for prior in self._model.priors.all]

    def get_requirements(self) -> list[str]:
        return ["rdrag"] if "rdrag" in self._model.priors.by_name else []

    def get_can_provide(self) -> list[str]:
        return ["curve_guide"]

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **sampled: float) -> bool:
        guide = self._model.guide(self._model.priors.values(sampled))
        if guide:
            state["curve_guide"] = guide, self.reader.prepare(guide)
        return bool(guide)


class GPPrior(Component, Likelihood):
    """The prior of the curve of GPBackground or CAMB, over the density it was drawn from.

    A likelihood with no options, which always goes with those theories. It divides their guide data
    out again, so that the guide changes a chain's speed and never its result.

    Examples
    --------
    >>> from cobaya import get_model
    >>> likelihood = {"cobaya_gengp.GPPrior": None, "cobaya_gengp.CC": None}
    >>> model = get_model({"theory": {"cobaya_gengp.GPBackground": None}, "likelihood": likelihood})
    >>> list(model.likelihood)
    ['cobaya_gengp.GPPrior', 'cobaya_gengp.CC']
    """

    speed: float = 100_000
    _is_curve_prior = True

    def get_requirements(self) -> dict[str, None]:
        return {"curve_log_prior": None}

    def logp(self, **_: Any) -> float:
        return float(self.provider.get_result("curve_log_prior"))
