"""What a curve can and cannot give, and the messages that say why."""

from collections.abc import Sequence
from typing import Any

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.quantities import Quantity
from cobaya_gengp.physics.curves.base import Curve, why_no_growth
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.probes.early import EarlyUniverse


def outside_omegam(curve: Curve, omegam: Any) -> Any:
    """Return an Omega_m from elsewhere, or None if the curve has its own."""
    return None if curve.has_matter else omegam


def gives(curve: Curve, quantity: Quantity, omegam: Any = None) -> bool:
    """Whether a quantity follows from the curve, with this `outside_omegam`."""
    if quantity.needs_whole_expansion:
        return curve.has_matter
    if quantity.needs_growth:
        if curve.mean.theory and curve.mean.theory.why_no_growth:
            return False
        return curve.has_matter and ("S8" in curve.derived or not quantity.needs_sigma8)
    return curve.has_matter or omegam is not None or not quantity.needs_omegam


def is_gaussian_in(curve: Curve, quantity: Quantity) -> bool:
    """Whether a quantity is the mean function plus the GP, or a derivative of them."""
    return curve.is_direct and quantity.linear


def require_process(curve: Curve, study: str) -> None:
    """Raise InputError if the curve is a theory, which has no kernel to study."""
    if not curve.has_process:
        raise InputError(f"{curve.label} has no kernel to {study}; the curve must be H or w")


def require_growth(curve: Curve, quantity: Quantity) -> None:
    """Raise InputError for a quantity of growth that the curve does not give."""
    if quantity.needs_whole_expansion and not curve.has_matter:
        raise InputError(
            f"{quantity.name} needs the expansion back to when matter dominated, which curve: "
            f"{curve.name} does not have; use curve: w or quintessence, or a theory"
        )
    if not quantity.needs_growth or gives(curve, quantity):
        return
    if curve.mean.theory and (reason := curve.mean.theory.why_no_growth):
        raise InputError(f"there is no {quantity.name} here: {reason}")
    if not curve.has_matter:
        raise InputError(f"there is no {quantity.name} here: {why_no_growth(curve)}")
    raise InputError(
        f"{quantity.name} needs the amplitude of clustering, which these data do not measure: "
        "add planck_act_lensing or growth rates such as gold2018, or give sigma8 a prior; "
        "f and D need no amplitude"
    )


def has_bao(probes: Sequence[Probe]) -> bool:
    return any(probe.data.kind == "bao" for probe in probes)


def require_valid(curve: Curve, values: Values, weights: Array) -> None:
    """Raise AccuracyError if these samples lie where a compression of the CMB does not hold."""
    for probe in curve.probes:
        if isinstance(probe, EarlyUniverse):
            probe.require_valid(values, weights, has_bao(curve.probes))


def require_late_data(curve: Curve) -> None:
    """Raise InputError for a GP on the whole CMB alone, before any time is spent on it."""
    is_pinned = {"H0", "omegam"} & set(curve.spec.priors or ())
    is_alone = all(isinstance(probe, EarlyUniverse) for probe in curve.probes)
    if curve.has_process and curve.has_lensing and is_alone and not is_pinned:
        raise InputError(
            "with dark energy free, the CMB alone lets it run to where its compression does "
            "not hold; add BAO, supernovae or a prior on H0"
        )


def require_shape(curve: Curve) -> None:
    """Raise InputError for a GP on H whose only data past z = 0 are time delays.

    Adding a constant to 1 / D_M changes no D_dt, so the band of H(z) would be the prior's.
    """
    late = {q for p in curve.probes if p.data.z.any() for q in p.data.quantities}
    if curve.is_direct and curve.has_process and late == {"D_dt"}:
        raise InputError(
            "lenses alone leave the shape of H(z) free; add supernovae or BAO, or use curve: w"
        )
