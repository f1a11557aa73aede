"""What the GP stands for. A new curve is one subclass of Curve."""

from collections.abc import Sequence

from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology.expansion import THEORIES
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
    if not isinstance(spec.curve, str) or spec.curve not in (known := known_curves()):
        raise unknown("curve", spec.curve, known)
    is_plain = not all(probe.is_cosmological for probe in probes)
    chosen = known["y" if is_plain and spec.curve == "H" else spec.curve]
    if any(probe.is_cosmological != chosen.is_cosmological for probe in probes):
        raise InputError("plain (x, y) data go with neither cosmological data nor a cosmology")
    return chosen(spec, probes)
