"""What the theories that draw a GP curve share: its guide, its parameters and their checks."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from cobaya.typing import empty_dict

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.components.base import earlier_options, logged
from cobaya_gengp.plugin.components.data import DataComponent
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.data_cache import load_once
from cobaya_gengp.plugin.runs.declarations import UNIT_RANGE, auxiliary, declarations
from cobaya_gengp.plugin.runs.guides import guide_data
from cobaya_gengp.plugin.runs.protection import resumed_run
from cobaya_gengp.solvers.guided.base import SEED, GuidedModel

# The options on which the map from a sample to its curve depends.
_CURVE_OPTIONS = (
    *("curve", "early_universe", "kernel", "mean", "priors"),
    *("guide", "z_max", "cells", "modes", "data_checksums"),
)


class GuidedCurve(DataComponent):
    """A theory that draws its curve from a guide, beside GPPrior. `initialize` sets `model`."""

    _draws_curve = True
    _chosen_options: tuple[str, ...] = ("guide",)  # if left empty, they follow from the run

    @classmethod
    def model_for(cls, options: Mapping[str, Any], guide: Sequence[Dataset]) -> GuidedModel:
        raise NotImplementedError

    @classmethod
    def _choose(cls, option: str, options: Mapping[str, Any], run: Mapping[str, Any]) -> Any:
        raise NotImplementedError

    @classmethod
    def get_modified_defaults(
        cls, defaults: dict[str, Any], input_options: Mapping[str, Any] = empty_dict
    ) -> dict[str, Any]:
        run = frames.current_input()
        if input_options.get("data") is not None:
            raise InputError("data enter through likelihoods; the option here is `guide`")
        # The choices are stored with the chain, which cannot be read with any others.
        earlier = earlier_options(cls, frames.post_parent() or resumed_run()) if run else {}
        for name in (name for name in cls._chosen_options if input_options.get(name) is None):
            chosen = earlier[name] if earlier else cls._choose(name, input_options, run)
            defaults = {**defaults, name: chosen}
            if name in input_options:
                cast(dict[str, Any], input_options).pop(name)
        if input_options.get("z_max", 0) is None:
            cast(dict[str, Any], input_options).pop("z_max")  # so that the one used is stored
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

    @staticmethod
    def _declared(model: GuidedModel) -> dict[str, Any]:
        defaults = declarations(model.own_priors)
        for index, name in enumerate(model.mode_names):
            defaults["params"][name] = auxiliary(f"u_{{{index}}}")
        seed = {"prior": dict(UNIT_RANGE), "proposal": 0.2, "latex": r"\mathrm{seed}"}
        defaults["params"][SEED] = seed
        return defaults

    def initialize(self) -> None:
        super().initialize()
        self.model = self.model_for(vars(self), self.datasets)

    def _needed_params(self) -> list[str]:
        sampled = [name for name in self.model.own_priors.names if name != "rdrag"]
        return [*sampled, *self.model.auxiliary]

    def initialize_with_params(self) -> None:
        super().initialize_with_params()
        earlier = earlier_options(type(self), frames.post_parent())
        for name in (name for name in _CURVE_OPTIONS if name in earlier):
            if (getattr(self, name) or None) != (earlier[name] or None):
                with logged(self.get_name()):
                    raise InputError(
                        f"`post` cannot change `{name}`: the chain's curves follow from its "
                        f"parameters only with {earlier[name]!r}; start a new run"
                    )
