"""Parametric expansion histories as Cobaya theories: no Boltzmann code is needed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from cobaya.theory import Provider

from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology import early, growth
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.curves.optional import optional_parameters
from cobaya_gengp.physics.curves.parametric import theory_parameters
from cobaya_gengp.plugin.components.background import Background
from cobaya_gengp.plugin.runs.declarations import declarations
from cobaya_gengp.plugin.runs.optional import AMPLITUDES, priors_for_theory
from cobaya_gengp.priors import Priors

_Z_MAX_WITH_RADIATION = 1e4


class Parametric(Background):
    """H(z) and distances of the model that `_expansion` names in `cosmology.expansion.THEORIES`."""

    _expansion: str
    radiation: bool
    _why_z_max = "radiation changes H by 0.15% at z = 10 and 15% at the CMB; set `radiation: true`"

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(options["z_max"], int | float) or not options["z_max"] > 0:
            raise InputError(f"`z_max` must be a positive number, not {options['z_max']!r}")
        if not isinstance(options["radiation"], bool):
            raise InputError(f"`radiation` must be true or false, not {options['radiation']!r}")
        chosen = priors_for_theory(options["radiation"])
        optional = optional_parameters(chosen, ())
        derived = growth.derived_labels(chosen, growth.AMPLITUDE in optional)
        defaults = {"params": cls.get_defaults()["params"]}
        if options["radiation"]:
            # The same priors, with first steps that suit the CMB.
            defaults = declarations(Priors(theory_parameters(THEORIES[cls._expansion], True)))
            defaults["z_max"], derived = _Z_MAX_WITH_RADIATION, early.DERIVED | derived
        defaults["params"] |= declarations(Priors(optional, chosen))["params"]
        defaults["params"] |= {n: {"derived": True, "latex": tex} for n, tex in derived.items()}
        return defaults

    @property
    def _has_amplitude(self) -> bool:
        return not AMPLITUDES.isdisjoint(self.input_params)

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        self._comoving = ComovingDistance(self.distance_z)
        starts = [early.Z_LAST * self.radiation, growth.NODES[0] * bool(self.growth_z.size)]
        self._z_needed = float(max([*starts, *self.hubble_z, *self.distance_z]))

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: float) -> bool:
        model = THEORIES[self._expansion]
        if not values["H0"] > 0:
            return False
        values = with_radiation(values) if self.radiation or "mnu" in values else values
        if not model.is_physical(values, self._z_needed):
            return False
        if self.radiation:  # needed even where no one asks for them: outside their box we reject
            state["derived"] = {n: x.item() for n, x in model.early_universe(values).items()}
            if math.isnan(state["derived"]["rdrag"]):
                return False
        if self._has_amplitude:
            structure = model.growth(values)
            columns = growth.derived(values, structure, growth.AMPLITUDE.name in values)
            derived = {name: column.item() for name, column in columns.items()}
            state["derived"] = (state["derived"] or {}) | derived
            is_known = all(map(math.isfinite, derived.values()))
            if not (is_known and self._store_growth(state, structure, values | derived)):
                return False
        hubble = partial(model.hubble, values)
        comoving = self._comoving(hubble) if self.distance_z.size else self.distance_z
        return self._store(state, hubble(self.hubble_z), comoving, values["H0"], values["omk"])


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
