"""Cobaya's CAMB, with the w(a) of a GP curve. CAMB itself is imported only when a run starts."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cobaya.parameterization import expand_info_param
from cobaya.theories.camb import CAMB as StockCAMB
from cobaya.theory import HelperTheory, Theory
from cobaya.typing import empty_dict
from packaging.version import Version

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.components.base import logged
from cobaya_gengp.plugin.components.guided import GuidedCurve
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.guides import guide_like
from cobaya_gengp.solvers.guided.dark_energy import ANGLES, GuidedBoltzmann
from cobaya_gengp.solvers.guided.equation_of_state import EquationOfState

_GUIDE_INPUTS = ("ombh2", "omch2", "omk", "H0", *ANGLES)
_CAMB_DEFAULTS = {"ombh2": 0.022, "omch2": 0.12, "omk": 0.0}
_FOR_REPORTS = {
    "H0": "H_0",
    "omegam": r"\Omega_\mathrm{m}",
    "omega_de": r"\Omega_\mathrm{de}",
    "rdrag": r"r_\mathrm{d}",
}
_OTHER_DARK_ENERGY = {"w", "wa", "use_tabulated_w", "wde_a_array", "wde_w_array"}


def guide_inputs(options: Mapping[str, Any], inputs: Iterable[str]) -> dict[str, str]:
    """The run's input parameters on which the guide depends, with CAMB's names for them."""
    renamed = {name: (options["renames"] or {}).get(name, name) for name in inputs}
    return {name: own for name, own in renamed.items() if own in _GUIDE_INPUTS}


def guide_constants(options: Mapping[str, Any]) -> dict[str, float]:
    """What the guide takes for those that are not among them."""
    given = options["extra_args"] or {}
    return _CAMB_DEFAULTS | {n: given[n] for n in _GUIDE_INPUTS if given.get(n) is not None}


class CAMB(GuidedCurve, StockCAMB):
    r"""CAMB \cite{Lewis:1999bs,Howlett:2012mh}, with a Gaussian-process w(a) for dark energy.

    It has all the options and parameters of Cobaya's ``camb``, and must be the run's only
    background. The likelihood block must also hold `GPPrior`. The ``params`` block gives ``ombh2``,
    ``omch2``, and one of ``H0`` (km/s/Mpc), ``cosmomc_theta`` and ``thetastar`` (both in radians).

    Parameters
    ----------
    kernel, guide, cells, modes
        As for `GPBackground` with ``curve: w``.
    priors : dict, optional
        Those of the kernel alone.

    Examples
    --------
    >>> gengp.CAMB.get_defaults()["kernel"]
    'matern'
    """

    # 1.6.6 is the first whose `set_params` takes a table of w. Cobaya may need a later one.
    _min_camb_version = max("1.6.6", StockCAMB._min_camb_version, key=Version)
    model: GuidedBoltzmann
    params: dict[str, Any]

    @classmethod
    def model_for(cls, options: Mapping[str, Any], guide: Sequence[Dataset]) -> GuidedBoltzmann:
        return GuidedBoltzmann(Specification.from_options(guide, options), options["modes"])

    @classmethod
    def _choose(cls, option: str, options: Mapping[str, Any], run: Mapping[str, Any]) -> Any:
        return guide_like(run, with_spectra=True)

    @classmethod
    def get_modified_defaults(
        cls, defaults: dict[str, Any], input_options: Mapping[str, Any] = empty_dict
    ) -> dict[str, Any]:
        if "curve" in input_options:
            raise InputError(
                "there is no option `curve` here: CAMB takes dark energy as w, which a density "
                "that may change sign lacks; `curve: f_de` is for cobaya_gengp.GPBackground"
            )
        if (run := frames.current_input()) and not frames.current_post():
            run["params"] = _saving_for_reports({**defaults, **input_options}, run.get("params"))
        # As in Cobaya's: CAMB raises errors for points that are merely out of its range.
        return super().get_modified_defaults(defaults, input_options) | {"stop_at_error": False}

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        return cls._declared(cls.model_for(options, cls._datasets_for(options)))

    def initialize(self) -> None:
        super().initialize()
        StockCAMB.initialize(self)
        if self.extra_args.setdefault("dark_energy_model", "ppf") not in ("ppf", "DarkEnergyPPF"):
            raise InputError("a GP's w crosses -1, which needs `dark_energy_model: ppf`")
        self._curve = _CurveStep(self)

    def get_helper_theories(self) -> dict[str, Theory]:
        helpers = super().get_helper_theories()
        # That puts the curve's parameters into the key of the cached transfer functions.
        self._camb_transfers.requires = [*self._camb_transfers.requires, "curve_w"]
        self.params = {}  # they are the helper's
        return helpers | {self._curve.get_name(): self._curve}

    def initialize_with_params(self) -> None:
        super().initialize_with_params()
        StockCAMB.initialize_with_params(self)
        self._curve.inputs = guide_inputs(vars(self), self._camb_transfers.input_params)
        given = {*self._curve.inputs.values(), *guide_constants(vars(self))}
        with logged(self.get_name()):
            if both := _OTHER_DARK_ENERGY & {*self._camb_transfers.input_params, *self.extra_args}:
                raise InputError(
                    f"the GP is the dark energy here; remove {', '.join(sorted(both))}"
                )
            if len(given & {"H0", *ANGLES}) != 1:
                raise InputError(
                    "`params` must give exactly one of H0, thetastar and cosmomc_theta"
                )

    def set(self, params_values_dict: Mapping[str, Any], state: dict[str, Any]) -> Any:
        curve, forms = self.provider.get_result("curve_w"), self._curve.forms
        table = {"use_tabulated_w": True, "wde_a_array": forms.a, "wde_w_array": forms.table(curve)}
        params = super().set({**params_values_dict, **table}, state)
        if params:
            # Non-linear corrections read these two alone. CAMB would take the tangent at z = 0,
            # which for a rough curve says nothing of the past.
            params.DarkEnergy.w, params.DarkEnergy.wa = forms.nearest_linear(curve)
        return params

    def get_version(self) -> str:
        return f"{super().get_version()}+camb.{self.camb.__version__}"

    @classmethod
    def is_installed(cls, path: str, data: bool = True, **kwargs: Any) -> bool:
        """The extra's CAMB will do. A guide's data come with the likelihoods that they resemble."""
        return any(StockCAMB.is_installed(path=at, **kwargs) for at in (path, "global"))

    @classmethod
    def install(cls, path: str, **kwargs: Any) -> bool:
        return StockCAMB.install(path=path, **kwargs)

    @classmethod
    def get_bibtex(cls) -> str:
        return f"{super().get_bibtex()}{StockCAMB.get_bibtex()}"


class _CurveStep(HelperTheory):
    """Draws the curve, before CAMB solves for H0."""

    inputs: dict[str, str]

    def __init__(self, camb: CAMB) -> None:
        self._model, self._constants = camb.model, guide_constants(vars(camb))
        self.forms = EquationOfState(camb.model.curve.grid)
        options, name = {"stop_at_error": True, "speed": 200}, f"{camb.get_name()}.curve"
        super().__init__(options, name, timing=bool(camb.timer), standalone=False)

    def get_can_support_params(self) -> list[str]:
        return [*(prior.name for prior in self._model.own_priors.all), *self._model.auxiliary]

    def get_can_provide_params(self) -> list[str]:
        return [prior.parameter.name for prior in self._model.own_priors.all if prior.in_log10]

    def get_can_provide(self) -> list[str]:
        return ["curve_w", "curve_log_prior"]

    def must_provide(self, **requirements: Any) -> Any:
        super().must_provide(**requirements)
        return dict.fromkeys(self.inputs)

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **sampled: float) -> None:
        state["derived"] = own = self._model.own_priors.values(sampled)
        given = {camb_name: self.provider.get_param(n) for n, camb_name in self.inputs.items()}
        drawn = self._model.draw(self._model.guide(own | self._constants | given), sampled)
        state["curve_w"], state["curve_log_prior"] = drawn.curve, drawn.log_ratio


def _saving_for_reports(options: Mapping[str, Any], given: Any) -> dict[str, Any]:
    """A run's `params`, with a column for everything that a report needs to rebuild the curves."""
    params = dict(given or {})
    for name in guide_inputs(options, params):
        info = expand_info_param(params[name])
        if isinstance(info.get("value"), str) or callable(info.get("value")):
            params[name] = {**info, "derived": True}
    for name, latex in _FOR_REPORTS.items():
        if name not in guide_constants(options):
            params.setdefault(name, {"derived": True, "latex": latex})
    return params
