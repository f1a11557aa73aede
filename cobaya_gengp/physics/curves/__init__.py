"""What the GP stands for. A new curve is one subclass of Curve."""

from collections.abc import Sequence

from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology.expansion import THEORIES, ExpansionModel
from cobaya_gengp.physics.curves import (  # noqa: F401  (they register themselves)
    dark_energy,
    density,
    hubble,
    parametric,
    plain,
    quintessence,
)
from cobaya_gengp.physics.curves.base import CURVES, Curve
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.specification import Specification


def known_curves() -> dict[str, type[Curve]]:
    """The class of each kind of GP and of each theory, by name."""
    return CURVES | dict.fromkeys(THEORIES, parametric.ParametricCurve)


def curve_of(spec: Specification, probes: Sequence[Probe]) -> Curve:
    known, is_plain = known_curves(), not all(probe.is_cosmological for probe in probes)
    if isinstance(spec.curve, ExpansionModel):
        chosen: type[Curve] = parametric.ParametricCurve
    elif isinstance(spec.curve, str) and spec.curve in known:
        chosen = known["y" if is_plain and spec.curve == "H" else spec.curve]
    else:
        raise unknown("curve", spec.curve, known)
    if any(probe.is_cosmological != chosen.is_cosmological for probe in probes):
        raise InputError("plain (x, y) data go with neither cosmological data nor a cosmology")
    return chosen(spec, probes)
