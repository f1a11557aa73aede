"""The GP marginal likelihood as a Cobaya likelihood."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cobaya.likelihood import Likelihood

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.components.base import logged
from cobaya_gengp.plugin.components.data import DataComponent
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.declarations import auxiliary, declarations, labelled
from cobaya_gengp.plugin.runs.optional import check_post_adds_no_mass, priors_for_gp
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.derived import (
    drawn_names,
    evaluate_with_derived,
    names_of_the_curve,
)
from cobaya_gengp.solvers.models.noise import at_noise, require_normal_noise


def gp_model(options: Mapping[str, Any], datasets: Sequence[Dataset]) -> Model:
    if options["curve"] in tuple(THEORIES):
        raise InputError(
            f"curve is H, w, f_de or quintessence; {options['curve']} is a theory, for the theory "
            "block"
        )
    model = build_model(Specification.from_options(datasets, options))
    require_normal_noise(model)
    return model


class GP(DataComponent, Likelihood):
    """Gaussian-process marginal likelihood of H(z) or of dark energy, with all its constants.

    The curve, and any GP drift of a data set, are integrated out; the hyperparameters and the
    cosmological parameters are sampled. It needs no theory. The parameters below are options under
    its name in a Cobaya input.

    Parameters
    ----------
    data : str, dict or list, default "cc32"
        Anything that `load_data` takes, drifts included.
    curve : {"H", "w", "f_de", "quintessence"}, default "H"
        What the GP stands for: H(z) in km/s/Mpc, or dark energy's equation of state or density,
        or a field whose w cannot cross -1.
    kernel : str, default "matern"
        A kernel's name, or a sum or product of them. "matern" has a free smoothness.
    mean : str or dict, optional
        The mean function of a GP on H: "cubic" (the default), "zero", or a theory. For a GP on w,
        a theory. A theory is given as for `DarkEnergy`.
    priors : dict, optional
        By parameter, a value, ``[low, high]`` or ``{dist: norm, loc: ..., scale: ...}``. Naming
        ``mnu`` (eV) or ``gamma``, here or in the ``params`` block, adds it to the model.
    prefix : str, optional
        Goes before the names of all its parameters. It is needed beside another owner of H0.
    cells : int, default 64
        The number of redshift cells through which distances are integrated.

    Examples
    --------
    >>> from cobaya import get_model
    >>> model = get_model({"likelihood": {"cobaya_gengp.GP": {"mean": "zero"}}})
    >>> list(model.parameterization.sampled_params())
    ['log10_sigma_f', 'log10_l_f', 'log10_nu', 'H0_u']
    """

    prefix: str | None
    priors: Mapping[str, Any] | None

    @classmethod
    def _added_priors(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        if options["curve"] == "H":
            return {}
        return priors_for_gp(cls._datasets_for(options), str(options["prefix"] or ""))

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        prefix = options["prefix"] or ""
        if not isinstance(prefix, str) or not f"{prefix}H0".isidentifier():
            raise InputError(f"prefix must suit a parameter name, as gp_ does, not {prefix!r}")
        model = gp_model(options, cls._datasets_for(options))
        defaults = declarations(model.priors, prefix)
        defaults["mean"] = model.mean.name
        params = defaults["params"]
        derived = model.curve.derived or ({"H0": "H_0"} if model.uncertain else {})
        for uncertain in drawn_names(model):
            latex = labelled(f"u_{{{derived[uncertain]}}}", prefix)
            params[f"{prefix}{uncertain}_u"] = auxiliary(latex)
        for name, latex in derived.items():
            params[prefix + name] = {"derived": True, "latex": labelled(latex, prefix)}
        return defaults

    def initialize(self) -> None:
        super().initialize()
        self.model = gp_model(vars(self), self.datasets)
        self._prefix = self.prefix or ""
        check_post_adds_no_mass(self._prefix)
        self._uncertain = f"{self._prefix}{self.model.uncertain}"
        self._auxiliary = [f"{self._prefix}{name}_u" for name in drawn_names(self.model)]
        self._spread = 0.0 if self._is_only_minimising() else 1.0
        self._derived = [
            (self._prefix + prior.parameter.name, prior.parameter.name)
            for prior in self.model.priors.all
            if prior.in_log10
        ]

    def get_can_support_params(self) -> list[str]:
        return [self._prefix + prior.name for prior in self.model.priors.all] + self._auxiliary

    def _needed_params(self) -> list[str]:
        needed = [self._prefix + name for name in self.model.priors.names]
        return needed + self._auxiliary * (self._uncertain in self.output_params)

    def initialize_with_params(self) -> None:
        super().initialize_with_params()
        stored = (frames.post_parent().get("likelihood") or {}).get(self.get_name())
        if stored and self.priors and self.priors != stored.get("priors"):
            with logged(self.get_name()):
                raise InputError("`post` ignores new `priors`; give them under `add: params:`")
        of_curve = (self._prefix + name for name in names_of_the_curve(self.model))
        if stored and (stale := [name for name in of_curve if name not in self.output_params]):
            names = ("kernel", "mean", "data", "data_checksums")  # a drift changes no checksum
            if any(stored[name] != getattr(self, name) for name in names):
                with logged(self.get_name()):
                    raise InputError(
                        f"the chain's {stale[0]} belongs to the old data, kernel or mean: list "
                        f"{', '.join(stale)} under `params` in both `remove` and `add`"
                    )

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **sampled: float) -> None:
        state["logp"] = self.logp(state["derived"], **sampled)

    def logp(self, _derived: dict[str, float] | None = None, **sampled: float) -> float:
        normals = [self._spread * sampled.get(name, 0.0) for name in self._auxiliary]
        if self._prefix:
            sampled = {name.removeprefix(self._prefix): value for name, value in sampled.items()}
        values = self.model.priors.values(sampled)
        log_like, derived = evaluate_with_derived(at_noise(self.model, values), values, normals)
        if _derived is not None:
            for column, name in self._derived:
                _derived[column] = values[name]
            for name, value in derived.items():
                _derived[self._prefix + name] = value
        return log_like

    @staticmethod
    def _is_only_minimising() -> bool:
        """Whether H0_u is to be ignored: a minimiser would leave it, and so H0, arbitrary."""
        run = frames.current_run()
        if "minimize" not in (run.get("sampler") or {}):
            return False
        options = run["sampler"]["minimize"] or {}
        return bool(options.get("ignore_prior")) or len(run["likelihood"]) == 1
