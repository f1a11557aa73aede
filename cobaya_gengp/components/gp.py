"""The GP marginal likelihood as a Cobaya likelihood."""

from collections.abc import Mapping, Sequence
from typing import Any

from cobaya.likelihood import Likelihood

from cobaya_gengp.components.base import logged
from cobaya_gengp.components.data import DataComponent
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.models import build_model
from cobaya_gengp.models.base import Model
from cobaya_gengp.runs import frames
from cobaya_gengp.runs.declarations import auxiliary, declarations, labelled
from cobaya_gengp.specification import Specification


def gp_model(options: Mapping[str, Any], datasets: Sequence[Dataset]) -> Model:
    return build_model(Specification.from_options(datasets, options))


class GP(DataComponent, Likelihood):
    """Gaussian-process marginal likelihood of H(z), with all its constants."""

    prefix: str | None
    priors: Mapping[str, Any] | None

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        prefix = options["prefix"] or ""
        if not isinstance(prefix, str) or not f"{prefix}H0".isidentifier():
            raise InputError(f"prefix must suit a parameter name, as gp_ does, not {prefix!r}")
        model = gp_model(options, cls._datasets_for(options))
        defaults = declarations(model.priors, prefix)
        defaults["mean"] = model.mean.name
        if model.has_H0:
            defaults["params"][f"{prefix}H0_u"] = auxiliary(labelled("u_{H_0}", prefix))
            defaults["params"][f"{prefix}H0"] = {"derived": True, "latex": labelled("H_0", prefix)}
        return defaults

    def initialize(self) -> None:
        super().initialize()
        self.model = gp_model(vars(self), self.datasets)
        self._prefix = self.prefix or ""
        self._H0, self._H0_u = f"{self._prefix}H0", f"{self._prefix}H0_u"
        self._spread = 0.0 if self._is_only_minimising() else 1.0
        self._derived = [
            (self._prefix + prior.hyperparameter.name, prior.hyperparameter.name)
            for prior in self.model.priors.all
            if prior.in_log10
        ]

    def get_can_support_params(self) -> list[str]:
        return [self._prefix + prior.name for prior in self.model.priors.all] + [self._H0_u]

    def _needed_params(self) -> list[str]:
        needed = [self._prefix + name for name in self.model.priors.names]
        return needed + [self._H0_u] * (self._H0 in self.output_params)

    def initialize_with_params(self) -> None:
        super().initialize_with_params()
        stored = (frames.post_parent().get("likelihood") or {}).get(self.get_name())
        if stored and self.priors and self.priors != stored.get("priors"):
            with logged(self.get_name()):
                raise InputError("`post` ignores new `priors`; give them under `add: params:`")
        if stored and self.model.has_H0 and self._H0 not in self.output_params:
            names = ("kernel", "mean", "data_checksums")
            if any(stored[name] != getattr(self, name) for name in names):
                with logged(self.get_name()):
                    raise InputError(
                        f"the chain's {self._H0} belongs to the old data, kernel or mean: list it "
                        "under `params` in both `remove` and `add`, so that it is computed again"
                    )

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **sampled: float) -> None:
        state["logp"] = self.logp(state["derived"], **sampled)

    def logp(self, _derived: dict[str, float] | None = None, **sampled: float) -> float:
        u = sampled.get(self._H0_u, 0.0)
        if self._prefix:
            sampled = {name.removeprefix(self._prefix): value for name, value in sampled.items()}
        values = self.model.priors.values(sampled)
        log_like, H0, error = self.model.evaluate(values)
        if _derived is not None:
            for column, name in self._derived:
                _derived[column] = values[name]
            _derived[self._H0] = H0 + self._spread * error * u
        return log_like

    @staticmethod
    def _is_only_minimising() -> bool:
        """Whether H0_u is to be ignored: a minimiser would leave it, and so H0, arbitrary."""
        run = frames.current_run()
        if "minimize" not in (run.get("sampler") or {}):
            return False
        options = run["sampler"]["minimize"] or {}
        return bool(options.get("ignore_prior")) or len(run["likelihood"]) == 1
