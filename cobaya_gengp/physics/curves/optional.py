"""The parameters that a curve with matter has only if its data or its priors name them."""

from collections.abc import Mapping, Sequence
from typing import Any

from cobaya_gengp.errors import InputError
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology.early import NEUTRINO_MASS
from cobaya_gengp.physics.cosmology.growth import AMPLITUDE, GAMMA, SIGMA8
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.priors import Priors


def optional_parameters(
    priors: Mapping[str, Any] | None, probes: Sequence[Probe]
) -> list[Parameter]:
    """Any of the amplitude of clustering, the neutrino mass and the growth index."""
    chosen = priors if isinstance(priors, Mapping) else {}  # `Priors` refuses anything else
    named = {*chosen, *(param.name for probe in probes for param in probe.shared_parameters)}
    if AMPLITUDE.name in named and SIGMA8.name in chosen:
        raise InputError(
            "the whole CMB measures the amplitude of clustering, so sigma8 is derived and takes no "
            "prior; remove that, or use planck_early"
        )
    if AMPLITUDE.name in named and GAMMA.name in named:
        raise InputError(
            "the whole CMB's lensing was compressed under general relativity, so gamma cannot be "
            "set beside it; use planck_early with growth rates"
        )
    if NEUTRINO_MASS.name in chosen:
        (mass,) = Priors([NEUTRINO_MASS], {"mnu": chosen["mnu"]}).all
        if mass.low < 0:
            raise InputError(
                "the prior of mnu must not reach below 0 eV; give a range, as in --prior mnu=0,1, "
                "or {dist: truncnorm, loc: ..., scale: ..., min: 0, max: 1}"
            )
    amplitude = AMPLITUDE if AMPLITUDE.name in named else SIGMA8
    return [param for param in (amplitude, NEUTRINO_MASS, GAMMA) if param.name in named]
