"""Parametric expansion histories as Cobaya theories: no Boltzmann code is needed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from cobaya.theory import Provider

from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology import early, growth
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.cosmology.theories import theory_of
from cobaya_gengp.physics.curves.optional import optional_parameters
from cobaya_gengp.physics.curves.parametric import require_no_growth, theory_parameters
from cobaya_gengp.plugin.components.background import Background
from cobaya_gengp.plugin.components.base import logged
from cobaya_gengp.plugin.runs.declarations import declarations
from cobaya_gengp.plugin.runs.optional import AMPLITUDES, priors_for_theory
from cobaya_gengp.priors import Priors

_Z_MAX_WITH_RADIATION = 1e4


class Parametric(Background):
    """H(z) and distances of a theory, which is by default the one that `_expansion` names."""

    _expansion: str
    radiation: bool
    _why_z_max = "radiation changes H by 0.15% at z = 10 and 15% at the CMB; set `radiation: true`"

    @classmethod
    def _theory_in(cls, options: Mapping[str, Any]) -> Any:
        """Its theory, in any form that `theory_of` takes."""
        return cls._expansion

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(options["z_max"], int | float) or not options["z_max"] > 0:
            raise InputError(f"`z_max` must be a positive number, not {options['z_max']!r}")
        if not isinstance(options["radiation"], bool):
            raise InputError(f"`radiation` must be true or false, not {options['radiation']!r}")
        chosen = priors_for_theory(options["radiation"])
        optional = optional_parameters(chosen, ())
        derived = growth.derived_labels(chosen, growth.AMPLITUDE in optional)
        theory = theory_of(cls._theory_in(options))
        require_no_growth(theory, optional)
        defaults = {"params": cls.get_defaults()["params"]}
        own = [param for param in theory.own_parameters if param.name not in defaults["params"]]
        defaults["params"] |= declarations(Priors(own))["params"]
        if options["radiation"]:
            # The same priors, with first steps that suit the CMB.
            defaults = declarations(Priors(theory_parameters(theory, True)))
            defaults["z_max"], derived = _Z_MAX_WITH_RADIATION, early.DERIVED | derived
        defaults["params"] |= declarations(Priors(optional, chosen))["params"]
        defaults["params"] |= {n: {"derived": True, "latex": tex} for n, tex in derived.items()}
        return defaults

    @property
    def _has_amplitude(self) -> bool:
        return not AMPLITUDES.isdisjoint(self.input_params)

    def initialize(self) -> None:
        super().initialize()
        with logged(self.get_name()):
            self._model = theory_of(self._theory_in(vars(self)))

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        self._comoving = ComovingDistance(self.distance_z)
        starts = [early.Z_LAST * self.radiation, growth.NODES[0] * bool(self.growth_z.size)]
        self._z_needed = float(max([*starts, *self.hubble_z, *self.distance_z]))

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: float) -> bool:
        if not values["H0"] > 0:
            return False
        values = with_radiation(values) if self.radiation or "mnu" in values else values
        if not self._model.is_physical(values, self._z_needed):
            return False
        expansion = self._model.solved(values)
        if self.radiation:  # needed even where no one asks for them: outside their box we reject
            state["derived"] = {n: x.item() for n, x in expansion.early_universe().items()}
            if math.isnan(state["derived"]["rdrag"]):
                return False
        if self._has_amplitude:
            structure = expansion.growth()
            columns = growth.derived(values, structure, growth.AMPLITUDE.name in values)
            derived = {name: column.item() for name, column in columns.items()}
            state["derived"] = (state["derived"] or {}) | derived
            is_known = all(map(math.isfinite, derived.values()))
            if not (is_known and self._store_growth(state, structure, values | derived)):
                return False
        comoving = expansion.comoving(self._comoving) if self.distance_z.size else self.distance_z
        hubble = expansion.hubble(self.hubble_z)
        return self._store(state, hubble, comoving, values["H0"], values["omk"])


class DarkEnergy(Parametric):
    """Any theory of dark energy: a built-in one, or your own formula.

    It has the options and parameters of `LCDM`, and samples the theory's own parameters.

    Parameters
    ----------
    theory : str, path, dict or Theory
        A built-in name such as "jbp", a YAML file, or the keys of `Theory`. A parameter with no
        prior there takes that of the ``params`` block.

    Examples
    --------
    >>> from cobaya import get_model
    >>> mine = {"name": "mine", "w": "-1 + w1 * z", "priors": {"w1": [-1, 1]}}
    >>> info = {"theory": {"cobaya_gengp.DarkEnergy": {"theory": mine}}}
    >>> info["likelihood"] = {"cobaya_gengp.CC": None}
    >>> list(get_model(info).parameterization.sampled_params())
    ['H0', 'omegam', 'w1']
    """

    theory: Any

    @classmethod
    def _theory_in(cls, options: Mapping[str, Any]) -> Any:
        if options["theory"] is None:
            raise InputError("DarkEnergy needs its option `theory`, as in `theory: jbp`")
        return options["theory"]


class LCDM(Parametric):
    """Matter, curvature and a cosmological constant.

    A Cobaya theory of H(z), distances and growth. It samples ``H0`` (km/s/Mpc) and ``omegam``, and
    holds ``omk`` at 0. Growth rates among the data add ``sigma8``, and the whole CMB
    ``ln_amplitude``. Naming ``mnu`` (eV) or ``gamma`` in the ``params`` block adds that.

    Parameters
    ----------
    radiation : bool, default False
        Adds photons, neutrinos and ``ombh2``, and derives ``rdrag``, ``omch2`` and ``thetastar``.
    z_max : float, optional
        Requests past this redshift are refused: by default 10, or 10000 with radiation.

    Examples
    --------
    >>> from cobaya import get_model
    >>> info = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {"cobaya_gengp.CC": None}}
    >>> list(get_model(info).parameterization.sampled_params())
    ['H0', 'omegam']
    """

    _expansion = "lcdm"


class WCDM(Parametric):
    """Dark energy with a constant equation of state w.

    It has the options and parameters of `LCDM`, and samples ``w`` in [-3, 1].

    Examples
    --------
    >>> list(gengp.WCDM.get_defaults()["params"])
    ['H0', 'omegam', 'omk', 'w']
    """

    _expansion = "wcdm"


class CPL(Parametric):
    """Dark energy with the equation of state w + wa z / (1+z).

    It has the options and parameters of `LCDM`, and samples ``w`` in [-3, 1] and ``wa`` in [-3, 2].

    Examples
    --------
    >>> list(gengp.CPL.get_defaults()["params"])
    ['H0', 'omegam', 'omk', 'w', 'wa']
    """

    _expansion = "cpl"


class Pade(Parametric):
    """A dark-energy density (1 + P1 z + P2 z^2) / (1 + Q1 z + Q2 z^2).

    It has the options and parameters of `LCDM`, and samples those four coefficients.

    Examples
    --------
    >>> list(gengp.Pade.get_defaults()["params"])
    ['H0', 'omegam', 'omk', 'P1', 'P2', 'Q1', 'Q2']
    """

    _expansion = "pade"
