"""Parametric expansion histories as Cobaya theories: no Boltzmann code is needed."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from cobaya.theory import Provider

from cobaya_gengp.components.background import Background
from cobaya_gengp.cosmology import early
from cobaya_gengp.cosmology.distances import ComovingDistance
from cobaya_gengp.cosmology.expansion import MODELS
from cobaya_gengp.cosmology.friedmann import with_radiation
from cobaya_gengp.curves.parametric import theory_parameters
from cobaya_gengp.errors import InputError
from cobaya_gengp.inference.priors import Priors
from cobaya_gengp.runs.declarations import declarations

_Z_MAX_WITH_RADIATION = 1e4


class Parametric(Background):
    """H(z) and distances of the model that `_expansion` names in `cosmology.expansion.MODELS`."""

    _expansion: str
    radiation: bool
    _why_z_max = "radiation changes H by 0.15% at z = 10 and 15% at the CMB; set `radiation: true`"

    @classmethod
    def _defaults_for(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(options["z_max"], int | float) or not options["z_max"] > 0:
            raise InputError(f"`z_max` must be a positive number, not {options['z_max']!r}")
        if not isinstance(options["radiation"], bool):
            raise InputError(f"`radiation` must be true or false, not {options['radiation']!r}")
        if not options["radiation"]:
            return {}
        # The same priors, with first steps that suit the CMB.
        params = declarations(Priors(theory_parameters(cls._expansion, True)))["params"]
        params |= {name: {"derived": True, "latex": tex} for name, tex in early.DERIVED.items()}
        return {"params": params, "z_max": _Z_MAX_WITH_RADIATION}

    def initialize_with_provider(self, provider: Provider) -> None:
        super().initialize_with_provider(provider)
        self._comoving = ComovingDistance(self.distance_z)
        self._z_needed = float(
            max([early.Z_LAST * self.radiation, *self.hubble_z, *self.distance_z])
        )

    def calculate(self, state: dict[str, Any], want_derived: bool = True, **values: float) -> bool:
        model = MODELS[self._expansion]
        if not values["H0"] > 0:
            return False
        values = with_radiation(values) if self.radiation else values
        if not model.is_physical(values, self._z_needed):
            return False
        if self.radiation:  # needed even where no one asks for them: outside their box we reject
            state["derived"] = {n: x.item() for n, x in model.early_universe(values).items()}
            if math.isnan(state["derived"]["rdrag"]):
                return False
        hubble = partial(model.hubble, values)
        comoving = self._comoving(hubble) if self.distance_z.size else self.distance_z
        return self._store(state, hubble(self.hubble_z), comoving, values["H0"], values["omk"])


class LCDM(Parametric):
    """Matter, curvature and a cosmological constant."""

    _expansion = "lcdm"


class WCDM(Parametric):
    """Dark energy with a constant equation of state w."""

    _expansion = "wcdm"


class CPL(Parametric):
    """Dark energy with the equation of state w + wa z / (1+z)."""

    _expansion = "cpl"


class Pade(Parametric):
    """A dark-energy density (1 + P1 z + P2 z^2) / (1 + Q1 z + Q2 z^2)."""

    _expansion = "pade"
