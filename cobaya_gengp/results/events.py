"""The redshifts at which the expansion began to accelerate, and at which w crossed -1."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import ONE_SIGMA, sample_quantiles
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, transition_redshifts
from cobaya_gengp.physics.curves.limits import gives
from cobaya_gengp.results.evaluation import evaluated
from cobaya_gengp.solvers.ensemble import Ensemble

_DRAWS, _STEPS = 6000, 48
_CONSTANT = 1e-6  # a w that varies by less than this varies by rounding


@dataclass(frozen=True)
class Transition:
    """Where deceleration turned into acceleration, within the redshifts of the data.

    Attributes
    ----------
    z : ndarray
        The 15.87%, 50% and 84.13% quantiles of the lowest redshift above which q is positive and
        below which it is negative, over the curves that have one.
    share_without : float
        The share of the curves that have none.
    share_several : float
        The share on which q changes sign more than once.
    z_max : float
        The end of the range that was searched.

    Examples
    --------
    >>> gengp.fit("desi_dr2", theory="lcdm").transition.share_without
    0.0
    """

    z: Array
    share_without: float
    share_several: float
    z_max: float


@dataclass(frozen=True)
class Crossing:
    """Where w crosses -1, within the redshifts of the data.

    The density of dark energy has a peak wherever w falls below -1 towards higher redshifts, and
    a trough wherever it rises above. A curve of a GP may cross many times, so each is represented
    by its main crossing: the highest peak or, if the posterior leans the other way, the lowest
    trough. For a curve that crosses once, as in CPL, that is the usual crossing redshift.

    The shares are no test: 92% of the curves of a GP on w cross in a noise-free mock of LCDM. The
    test is ``against("quintessence")``. The prior's shares are None for a chain whose prior we
    cannot draw from.

    Attributes
    ----------
    z : ndarray
        The 15.87%, 50% and 84.13% quantiles of the main crossing, over the curves that have one.
    is_phantom_earlier : bool
        True if it has w < -1 at higher redshifts and w > -1 at lower ones.
    probability, prior_probability : float
        The share of the curves that cross at all.
    share_several, prior_share_several : float
        The share that cross more than once.
    w0_above_w1_below, prior_w0_above_w1_below : float
        The share with w(0) > -1 and w(1) < -1.
    z_max : float
        The end of the range that was searched.

    Examples
    --------
    >>> gengp.fit(["desi_dr2", "union3"], theory="cpl").crossing.share_several
    0.0
    """

    z: Array
    is_phantom_earlier: bool
    probability: float
    share_several: float
    w0_above_w1_below: float
    prior_probability: float | None
    prior_share_several: float | None
    prior_w0_above_w1_below: float | None
    z_max: float


def event_draws(ensemble: Ensemble, z_max: float) -> dict[str, Array]:
    """Curves of q, and of w and f_de if there are such, at the redshifts that are searched."""
    wanted = [QUANTITIES[name] for name in ("q", "w", "f_de")]
    wanted = [quantity for quantity in wanted if gives(ensemble.model.curve, quantity)]
    return evaluated(ensemble, wanted, _searched(z_max), _DRAWS, 0).curves


def _searched(z_max: float) -> Array:
    grid = np.expm1(np.linspace(0, np.log1p(z_max), _STEPS, endpoint=False))
    return np.union1d(grid, [1.0, z_max])


def transition_of(z_max: float, drawn: dict[str, Array]) -> Transition:
    """Find the transition in the curves of `event_draws`."""
    z = _searched(z_max)
    first, changes = transition_redshifts(z[z <= z_max], drawn["q"][:, z <= z_max])
    shares = float(np.isnan(first).mean()), float((changes > 1).mean())
    return Transition(sample_quantiles(first, ONE_SIGMA), *shares, z_max)


def crossing_of(
    z_max: float, drawn: dict[str, Array], prior: dict[str, Array] | None
) -> Crossing | None:
    """Find the crossing in `event_draws` of the posterior and the prior; None if w is constant."""
    z, (w, density) = _searched(z_max), _defined(drawn)
    if not (np.ptp(w, axis=1) > _CONSTANT).any():
        return None
    seen = z <= z_max
    main, is_peak = _main_crossings(z[seen], w[:, seen], density[:, seen])
    of_prior: tuple[float | None, float | None, float | None] = (None, None, None)
    if prior:
        of_prior = _chances(z, seen, *_defined(prior))
    chances = _chances(z, seen, w, density)
    return Crossing(sample_quantiles(main, ONE_SIGMA), is_peak, *chances, *of_prior, z_max)


def _defined(drawn: dict[str, Array]) -> tuple[Array, Array]:
    kept = np.isfinite(drawn["w"]).all(axis=1)
    return drawn["w"][kept], drawn["f_de"][kept]


def _slope(w: Array, density: Array) -> Array:
    """(1+z) f' / 3. Unlike 1 + w, it does not change sign at a pole of w."""
    return (1 + w) * density


def _chances(z: Array, seen: Array, w: Array, density: Array) -> tuple[float, float, float]:
    _, count = transition_redshifts(z[seen], _slope(w, density)[:, seen])
    in_order = (w[:, 0] > -1) & (w[:, np.searchsorted(z, 1.0)] < -1)
    return float((count > 0).mean()), float((count > 1).mean()), float(in_order.mean())


def _main_crossings(z: Array, w: Array, density: Array) -> tuple[Array, bool]:
    """Each curve's main crossing, or NaN; and whether those are peaks of the density."""
    slope = _slope(w, density)
    # The typical curve decides, where it is measured: by how sure the sign of the slope is.
    running = np.cumsum(np.sign(slope).mean(axis=0))
    rise_then_fall = running.max() - max(running[0], running[-1])
    fall_then_rise = min(running[0], running[-1]) - running.min()
    is_peak = rise_then_fall > fall_then_rise
    if rise_then_fall == fall_then_rise:  # the median never crosses
        is_peak = np.median(w[:, 0] - w[:, -1]) > 0
    sign = 1 if is_peak else -1
    before, after = sign * slope[:, :-1], sign * slope[:, 1:]
    turns = (before > 0) & (after <= 0)
    step = np.where(turns, sign * density[:, :-1], -np.inf).argmax(axis=1)
    before, after = (side[np.arange(len(step)), step] for side in (before, after))
    with np.errstate(all="ignore"):
        main = z[step] + np.diff(z)[step] * before / (before - after)
    return np.where(turns.any(axis=1), main, np.nan), bool(is_peak)
