"""A GP curve as a Cobaya theory, for likelihoods that know nothing of it."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from cobaya.likelihood import Likelihood
from cobaya.theory import HelperTheory, Provider, Theory
from cobaya.typing import empty_dict

from cobaya_gengp.components.background import Background
from cobaya_gengp.components.base import Component, earlier_options, logged
from cobaya_gengp.components.data import DataComponent
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.models.guided import GuidedModel, PointReader
from cobaya_gengp.runs import frames
from cobaya_gengp.runs.data_cache import load_once
from cobaya_gengp.runs.declarations import auxiliary, declarations
from cobaya_gengp.runs.guides import guide_data, guide_like
from cobaya_gengp.runs.protection import resumed_run
from cobaya_gengp.specification import Specification


def guided_model(options: Mapping[str, Any], guide: Sequence[Dataset]) -> GuidedModel:
    return GuidedModel(Specification.from_options(guide, options), options["modes"])


class GPBackground(Background, DataComponent):
    """H(z) and distances of a Gaussian-process curve."""

    _draws_curve = True
    _why_z_max = "raise that option, though few data constrain the curve so far out"

    @classmethod
    def get_modified_defaults(
        cls, defaults: dict[str, Any], input_options: Mapping[str, Any] = empty_dict
    ) -> dict[str, Any]:
        run = frames.current_input()
        if input_options.get("data") is not None:
            raise InputError("data enter through likelihoods; the option here is `guide`")
        if input_options.get("guide") is None:
            # The choice is stored with the chain, which cannot be read with any other guide.
            earlier = earlier_options(cls, frames.post_parent() or resumed_run()) if run else {}
            defaults = {**defaults, "guide": earlier["guide"] if earlier else guide_like(run)}
            if "guide" in input_options:
                cast(dict[str, Any], input_options).pop("guide")
        return super().get_modified_defaults(defaults, input_options)

    @classmethod
    def _datasets_for(cls, options: Mapping[str, Any]) -> tuple[Dataset, ...]:
        datasets = guide_data(options.get("guide"), load_once)
        return super()._datasets_for({**options, "data": datasets}) if datasets else ()

    @classmethod
    def _inherited(cls) -> dict[str, Any]:
        earlier = earlier_options(cls, frames.post_parent())  # even if it is removed first
        return earlier | {"data_checksums": None}

    @classmethod
    def _cited_data(cls, options: Mapping[str, Any]) -> tuple[Dataset, ...]:
        return ()

    @classmethod
    def _get_desc(cls, info: Mapping[str, Any] | None = None) -> str:
        return cls.__doc__ or ""

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        model = guided_model(options, cls._datasets_for(options))
        defaults = declarations(model.priors)
        defaults["mean"] = model.mean.name
        params = defaults["params"]
        if "rdrag" not in (options["priors"] or {}):
            params.pop("rdrag", None)  # A default prior would silently replace CAMB's value.
        for index, name in enumerate(model.mode_names):
            params[name] = auxiliary(f"u_{{{index}}}")
        unit = {"min": 0, "max": 1}
        params["curve_seed"] = {"prior": unit, "proposal": 0.2, "latex": r"\mathrm{seed}"}
        params["H0"] = {"derived": True, "latex": "H_0"}
        return defaults

    def initialize(self) -> None:
        super().initialize()
        self.model = guided_model(vars(self), self.datasets)
        self._slow = _GuideStep(self)

    def _needed_params(self) -> list[str]:
        sampled = [name for name in self.model.priors.names if name != "rdrag"]
        return [*sampled, *self.get_can_support_params()]

    def initialize_with_params(self) -> None:
        super().initialize_with_params()
        earlier = earlier_options(type(self), frames.post_parent())
        for name, value in sorted(earlier.items(), key=lambda item: item[0] == "data_checksums"):
            if (getattr(self, name) or None) != (value or None):
                with logged(self.get_name()):
                    raise InputError(
                        f"`post` cannot change `{name}`: the chain's curves follow from its "
                        f"parameters only with {value!r}; start a new run"
                    )

    def get_helper_theories(self) -> dict[str, Theory]:
        own = getattr(self, "params", None) or {}
        self.params = {k: v for k, v in own.items() if k not in self._slow.get_can_support_params()}
        return {self._slow.get_name(): self._slow}

    def get_can_support_params(self) -> list[str]:
        return [*self.model.mode_names, "curve_seed"]

    def get_can_provide(self) -> list[str]:
        return ["curve_log_prior"]

    def must_provide(self, **requirements: Any) -> Any:
        super().must_provide(**requirements)
        return {"curve_guide": None}

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        self._slow.reader = PointReader(self.model, self.hubble_z)
        self._distances = self.model.cells.distance_matrix(self.distance_z)

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **sampled: float) -> bool:
        guide, readout = self.provider.get_result("curve_guide")
        curve, ripples, state["curve_log_prior"] = self.model.draw(guide, sampled)
        prior, cells = guide.fit.prior, self.model.cells
        if want_derived:
            state["derived"] = {**prior.values, "H0": curve[0]}
        hubble = readout.offset + readout.from_sites @ curve + readout.from_ripples @ ripples
        comoving = self.distance_z
        if len(comoving):
            comoving = cells.comoving(self._distances, curve[-cells.count :], prior.unresolved)
        return self._store(state, hubble, comoving, curve[0], prior.values["omk"])


class _GuideStep(HelperTheory):
    """The part that depends on hyperparameters alone, so that MCMC can step the curve cheaply."""

    reader: PointReader

    def __init__(self, background: GPBackground) -> None:
        self._model = background.model
        options = {"stop_at_error": background.stop_at_error, "speed": 800}
        name = f"{background.get_name()}.guide"
        super().__init__(options, name, timing=bool(background.timer), standalone=False)

    def get_can_support_params(self) -> list[str]:
        return [prior.name for prior in self._model.priors.all]

    def get_requirements(self) -> list[str]:
        return ["rdrag"] if "rdrag" in self._model.priors.by_hyperparameter else []

    def get_can_provide(self) -> list[str]:
        return ["curve_guide"]

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **sampled: float) -> bool:
        guide = self._model.guide(self._model.priors.values(sampled))
        if guide:
            state["curve_guide"] = guide, self.reader(guide)
        return bool(guide)


class GPPrior(Component, Likelihood):
    """The prior of the curve of GPBackground, relative to the distribution it was drawn from."""

    speed: float = 100_000
    _is_curve_prior = True

    def get_requirements(self) -> dict[str, None]:
        return {"curve_log_prior": None}

    def logp(self, **_: Any) -> float:
        return float(self.provider.get_result("curve_log_prior"))
