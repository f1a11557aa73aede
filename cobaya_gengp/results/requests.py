"""The arguments of a query, checked."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.curves.base import Curve

log = logging.getLogger("gengp")

MOST_REDSHIFTS = 100_000
MOST_DRAWN_VALUES = 50_000_000  # curves times the values of each
_SLIGHTLY_PAST = 1.07  # figures end at a round number just past the last point


def checked_redshifts(z: ArrayLike, curve: Curve, datasets: Sequence[Dataset]) -> Array:
    """Check the redshifts of a query, and warn of any that lie past the data."""
    redshifts = np.atleast_1d(np.asarray(z, dtype=float))
    if redshifts.size > MOST_REDSHIFTS:
        raise InputError(
            f"{redshifts.size:,} redshifts are more than the limit of {MOST_REDSHIFTS:,}"
        )
    if redshifts.ndim > 1 or not len(redshifts) or not np.isfinite(redshifts).all():
        raise InputError("z must be a finite number, or a list of them")
    if curve.is_cosmological and redshifts.min() < 0:
        raise InputError(f"z must not be negative, but has {redshifts.min():g}")
    seen = np.concatenate([[curve.origin], *(data.z for data in datasets)])
    if len(seen) > 1 and np.ptp(np.append(seen, redshifts)) > _SLIGHTLY_PAST * np.ptp(seen):
        log.warning(
            f"the data span {seen.min():g} to {seen.max():g}; past them, the result is "
            "extrapolated, and reflects the prior"
        )
    return redshifts


def checked_levels(probabilities: ArrayLike) -> Array:
    levels = np.atleast_1d(np.asarray(probabilities, dtype=float))
    if levels.ndim > 1 or not ((levels > 0) & (levels < 1)).all():
        raise InputError(f"probabilities must lie between 0 and 1, not {probabilities!r}")
    return levels


def checked_omegam(omegam: Any) -> tuple[float, float] | None:
    """Check an outside Omega_m, and return it as a mean and a standard deviation."""
    if omegam is None:
        return None
    try:
        mean, error = map(float, omegam if np.ndim(omegam) else (omegam, 0))
    except (TypeError, ValueError):
        mean = error = np.nan
    if not (0 <= mean < 1 and 0 <= error < 1):
        raise InputError(f"omegam must be a value in [0, 1), or (mean, error), not {omegam!r}")
    return mean, error


def require_affordable(n: Any, values_each: int) -> None:
    """Refuse a number of draws that is not whole, or too large."""
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n must be a positive whole number, not {n!r}")
    if n * values_each > MOST_DRAWN_VALUES:
        raise InputError(
            f"{n:,} draws are too many: these redshifts allow {MOST_DRAWN_VALUES // values_each:,}"
        )
