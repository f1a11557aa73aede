"""Peculiar velocities: the error that they add to a distance, and the rows that they swamp."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cobaya_gengp.physics.cosmology.distances import C_KM_S, ComovingDistance

from ..arrays import Array
from ..errors import InputError
from . import checks, units
from .plausibility import usual_hubble

# In km/s. Galaxies scatter by more, even after a correction for flows, so a smaller error cannot
# include their motion.
_LEAST_VELOCITY, _USUAL_VELOCITY = 200, 300
# Farther out, rows so precise are bins of many objects, whose motions average away.
_NEARBY = {"mu": checks.LOWEST_REDSHIFT, "D_L": 0.05, "D_M": 0.05, "D_A": 0.05}
_POWERS = {"D_L": 1, "D_M": 0, "D_A": -1}  # of 1 + z, over D_M


def parse_velocity(given: Any, kind: str, name: str) -> float:
    """Return the key `velocity` in km/s."""
    if kind not in ("distance", "sn"):
        raise InputError(f"{name}: only distances and supernovae have a `velocity`, not {kind}")
    scale = units.factor(units.unit_of(given), "km/s", f"{name}: the unit of `velocity`")
    try:
        velocity = float(getattr(given, "value", given)) * scale
    except (TypeError, ValueError):
        velocity = np.nan
    if isinstance(given, bool) or not 0 <= velocity < 0.1 * C_KM_S:
        raise InputError(f"{name}: `velocity` must be a speed in km/s, as 250; not {given!r}")
    return velocity


def velocity_errors(z: Array, quantities: Sequence[str], velocity: float) -> Array:
    """Return the error of each row, in Mpc or mag, from a scatter of `velocity` km/s.

    A source that moves at v along the line of sight changes its distance, at its observed
    redshift, by the fraction (v / c) [1 - (1+z) c / (H D_M)] (Hui & Greene 2006,
    astro-ph/0512159), which is -v / cz nearby. H and D_M are those of the usual LCDM, so that the
    error does not follow a row's noise. Calibrators and time delays get none.
    """
    transverse = ComovingDistance(z)(usual_hubble)
    in_transverse = velocity * np.abs((1 + z) / usual_hubble(z) - transverse / C_KM_S)
    slopes = {name: (1 + z) ** power for name, power in _POWERS.items()}
    slopes["mu"] = 5 / np.log(10) / transverse
    return in_transverse * np.select([np.equal(quantities, q) for q in slopes], [*slopes.values()])


def check_hubble_flow(
    z: Array, errors: Array, quantities: Sequence[str], place: checks.Place
) -> None:
    """Refuse nearby rows whose errors are too small to include their own motion."""
    rows = np.flatnonzero(z < [_NEARBY.get(quantity, -np.inf) for quantity in quantities])
    if not rows.size:
        return
    moved = velocity_errors(z[rows], [quantities[row] for row in rows.tolist()], _LEAST_VELOCITY)
    if not (swamped := rows[moved > errors[rows]]).size:
        return
    nearest, cut = swamped[np.argmin(z[swamped])], np.floor(100 * z[swamped].max() + 1) / 100
    raise InputError(
        f"{place(nearest, 'z')}: at z = {z[nearest]:g}, peculiar velocities outweigh the error, "
        f"which holds for {len(swamped)} of the rows below z = {cut:g}; allow for them with "
        f"`velocity: {_USUAL_VELOCITY}` (in km/s; 0 if there are none), or leave those rows out "
        f"with `z_min: {cut:g}`"
    )
