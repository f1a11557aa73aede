"""Other quantities, other units and swapped columns are all valid numbers. These checks stop them.

They compare with a rough flat LCDM, and are wide enough for any cosmology that is still viable.
"""

from collections.abc import Sequence

import numpy as np

from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.cosmology.expansion import THEORIES

from ..arrays import Array
from . import checks

LARGEST_RATIO = 200  # of a distance to the sound horizon
_USUAL_H0 = 70.0
_NEEDED = {
    checks.GROWTH: "f sigma8",
    "E": "E = H/H0",
    **{name: f"{name} in Mpc" for name in checks.ROW_LABELS["distance"]},
}


def usual_hubble(z: Array) -> Array:
    return THEORIES["lcdm"].hubble({"H0": _USUAL_H0, "omegam": 0.3}, z)


def is_near_hubble(z: Array, values: Array) -> bool:
    """Values that nothing names must lie near any published H(z)."""
    with np.errstate(all="ignore"):
        gaps = np.abs(np.log(values / usual_hubble(z)))
    return bool(np.median(gaps) < np.log(1.6) and np.all(gaps < np.log(3)))


def is_near_moduli(z: Array, values: Array) -> bool:
    """Whether they look like distance moduli, or the magnitudes of supernovae."""
    with np.errstate(all="ignore"):
        magnitudes = values - 5 * np.log10(4300 * z * (1 + z) ** 0.6) - 25
    return bool(min(np.median(np.abs(magnitudes - offset)) for offset in (0, -19.3)) < 1)


def is_near_growth_rate(z: Array, values: Array, errors: Array) -> bool:
    """Whether they look like f, and lie clearly above any published f sigma8."""
    rate = (0.3 * (1 + z) ** 3 * (_USUAL_H0 / usual_hubble(z)) ** 2) ** 0.55
    as_rate, as_product = (
        np.sum(((values - usual) / np.hypot(errors, 0.15 * usual)) ** 2)
        for usual in (rate, _usual(checks.GROWTH, z, z))
    )
    return bool(as_product > max(2 * as_rate, as_rate + 9))


def without_noise(values: Array, errors: Array, usual: Array) -> Array:
    """Each value moved towards the usual one by as much as its noise could explain."""
    return values + np.clip(usual - values, -4 * errors, 4 * errors)


def check_ranges(
    z: Array,
    values: Array,
    kind: str,
    quantities: Sequence[str],
    is_declared: bool,
    place: checks.Place,
) -> None:
    """What needs no errors. `is_declared` if the user has said that the values are H."""
    if kind in ("xy", *checks.WITHOUT_REDSHIFTS):
        return
    rule = "a redshift must be below 20 (are the columns in another order?)"
    checks.require(z < 20, z, "z", place, rule)
    if kind == "sn":
        values = np.where(np.equal(quantities, checks.CALIBRATOR), -values, values)
        rule = "a magnitude or distance modulus must lie between 0 and 60"
        checks.require((values > 0) & (values < 60), values, "value", place, rule)
    elif kind == "bao":
        rule = f"a distance over the sound horizon must lie between 0 and {LARGEST_RATIO}"
        is_fine = ((values > 0) & (values < LARGEST_RATIO)) | np.equal(quantities, checks.GROWTH)
        checks.require(is_fine, values, "value", place, rule)
    elif kind == "hubble":
        checks.require(values > 0, values, "value", place, "H must be positive")
        is_low = values < (np.inf if is_declared else 10 * usual_hubble(z))
        is_fine = is_low & (10 < np.median(values) < 1e4)
        checks.require(is_fine, values, "value", place, "H(z) in km/s/Mpc is needed")


def check_sizes(
    z: Array,
    values: Array,
    errors: Array,
    quantities: Sequence[str],
    z_source: Array | None,
    place: checks.Place,
) -> None:
    """Growth rates, distances and E(z) must be within a factor of three of the usual ones."""
    for quantity in sorted(_NEEDED.keys() & set(quantities)):
        rows = np.equal(quantities, quantity)
        with np.errstate(all="ignore"):  # for the rows of other quantities
            usual = _usual(quantity, z, z if z_source is None else z_source)
            typical = np.median((values / usual)[rows])
            is_typical = 1 / 3 < typical < 3
            ratios = (without_noise(values, errors, usual) if is_typical else values) / usual
        is_fine = ~rows | ((ratios > 1 / 3) & (ratios < 3))
        rule = f"{_NEEDED[quantity]} is needed, which is near {usual[np.argmin(is_fine)]:.4g} here"
        rule += _unit_advice(typical) if quantity in checks.ROW_LABELS["distance"] else ""
        checks.require(is_fine, values, "value", place, rule)


def _unit_advice(ratio: float) -> str:
    """Name the length in which distances of this ratio to the usual ones may be given."""
    in_mpc = {"Gpc": 1e3, "kpc": 1e-3, "pc": 1e-6}
    unit = next((unit for unit, size in in_mpc.items() if 1 / 3 < ratio * size < 3), None)
    return f" (if they are in {unit}, use `unit: {unit}`)" if unit else ""


def _usual(quantity: str, z: Array, z_source: Array) -> Array:
    def comoving(z: Array) -> Array:
        return C_KM_S / _USUAL_H0 * z / (1 + 0.3 * z)  # within 15% up to z = 10

    if quantity == "E":
        return usual_hubble(z) / _USUAL_H0
    if quantity == checks.GROWTH:
        return 0.45 / np.hypot(1, z / 2.2)
    if quantity == "D_dt":
        return comoving(z) * comoving(z_source) / (comoving(z_source) - comoving(z))
    return comoving(z) * (1 + z) ** {"D_L": 1, "D_M": 0, "D_A": -1}[quantity]
