"""How many features of a curve of dark energy the data measure, and at which redshifts.

Let K be the prior covariance of the curve's cells, and F the Fisher matrix of the data for them,
with all other unknowns integrated out. The posterior mean responds to the true curve through

    R = K F (I + K F)^-1

the resolution, or averaging kernel (Rodgers 2000, Inverse Methods for Atmospheric Sounding,
section 2.4). Its eigenvalues are s / (1 + s), where s is a mode's ratio of signal to noise in
variance, so its trace counts the measured modes. Its diagonal says in which cells they lie.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import cast

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.execution import one_thread
from cobaya_gengp.numerics.linalg import cholesky, solve_lower
from cobaya_gengp.numerics.linear_gaussian import LinearData, LinearGaussian
from cobaya_gengp.numerics.mixture import ONE_SIGMA, sample_quantiles, weighted_quantiles
from cobaya_gengp.physics.curves.base import Process, Realisation
from cobaya_gengp.physics.curves.dark_energy import DarkEnergyCurve
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model

MEASURED_SHARE = 0.9  # of the count, which lies below `Modes.z_measured`

_SAMPLES, _CURVES = 96, 8000  # of the hyperparameters, and for the mean curve and the pivot
_REDSHIFTS, _SHAPES = 41, 8


@dataclass(frozen=True)
class Modes:
    """What the data measure of a GP on dark energy: a few smooth modes, and no more.

    A band can be narrow where nothing is measured, since a smooth prior carries what is known at
    other redshifts there.

    Attributes
    ----------
    count : float
        The number of measured modes: the sum of s / (1 + s) over the eigenvalues s of signal to
        noise, averaged over the hyperparameters. The parameters of a theory that the GP lies
        about are not counted.
    z : ndarray
        The middles of the curve's cells.
    per_redshift : ndarray
        The measured modes in each cell, over its width in z. Their integral is `count`.
    z_measured : float
        The redshift below which 90% of `count` lies.
    shapes : ndarray
        Of shape (8, len(z)): the best-measured modes of w, or of f_de for that curve, under the
        average of the prior over the hyperparameters. Each is one standard deviation of that
        prior, and their amplitudes are uncorrelated, before the data and after.
    signal_to_noise : ndarray
        The s of each shape: the variance of its amplitude in the prior, over that of its noise.
    pivot_z : float or None
        Where the 68% band of a GP on w is narrowest, up to `z_measured`. Other curves have none:
        the band of quintessence is narrowest wherever its prior holds it at -1.
    pivot_w : ndarray or None
        The 15.87%, 50% and 84.13% quantiles of w there.

    Examples
    --------
    >>> modes = gengp.fit(["desi_dr2", "union3", "planck_act_lensing"], curve="w").modes
    >>> round(modes.count), round(modes.pivot_z, 1), modes.pivot_w.round(1)[1].item()
    (3, 0.3, -0.9)
    """

    count: float
    z: Array
    per_redshift: Array
    z_measured: float
    shapes: Array
    signal_to_noise: Array
    pivot_z: float | None
    pivot_w: Array | None


def modes_of(model: Model, ensemble: Ensemble) -> Modes:
    """The modes of a fit whose samples hold their curves. `model` has its data, as Gaussians."""
    grid, own = model.curve.grid, slice(len(model.sites))
    some = ensemble.spot_checks(_CURVES)
    mean = {name: column.mean(axis=0, keepdims=True) for name, column in some.values.items()}
    unknowns = model.unknowns_about(mean)
    assert some.known is not None
    with one_thread():
        about = unknowns.packed(some.values, some.known).mean(axis=0, keepdims=True)
        # These few rows have the same Fisher matrix as all the data.
        slopes = np.linalg.qr(unknowns.linearise(mean, about).jacobian[0]).R
        prior = unknowns.prior(ensemble.spot_checks(_SAMPLES).values)
        fit = LinearGaussian(prior, LinearData(np.zeros(len(slopes)), slopes))
        white = fit.predictive.whitener @ slopes[:, own]
        by_cell = (fit.gain[..., own] * white).sum(axis=1).mean(axis=0)
        shapes, signal_to_noise = _shapes(prior.covariance.mean(axis=0), slopes, own.stop)
    count, x = float(by_cell.sum()), model.sites.positions
    below = np.maximum.accumulate(np.append(0, np.cumsum(by_cell)))
    z_measured = float(np.interp(MEASURED_SHARE * count, below, grid.z))
    pivot = w = None
    if isinstance(model.curve, DarkEnergyCurve):
        pivot = _pivot(some, z_measured)
        at_pivot = w_of_samples(ensemble, np.array([pivot]))[:, 0]
        w = weighted_quantiles(at_pivot, ensemble.weights, ONE_SIGMA)
    density = by_cell / np.diff(grid.z)
    return Modes(count, x / (1 - x), density, z_measured, shapes, signal_to_noise, pivot, w)


def w_of_samples(ensemble: Ensemble, z: Array) -> Array:
    """w of each sample of a GP on w, (samples, z), from the spline through its cells."""
    curve, known = cast(DarkEnergyCurve, ensemble.model.curve), ensemble.known
    assert known is not None
    process = Process(Realisation(known[:, :1], known), curve.grid.reading(z))
    density, slope = curve.whole_density(ensemble.values, z, process, 1)
    return (1 + z) * slope / (3 * density) - 1


def _shapes(covariance: Array, slopes: Array, size: int) -> tuple[Array, Array]:
    """The Karhunen-Loeve modes of the first `size` unknowns, and their signal to noise."""
    by_others = slopes[:, size:]
    noise = np.eye(len(slopes)) + by_others @ covariance[size:, size:] @ by_others.T
    root = cholesky(covariance[:size, :size])
    _, ratios, turns = np.linalg.svd(solve_lower(cholesky(noise), slopes[:, :size] @ root))
    shapes = turns[:_SHAPES] @ root.T
    ratios = np.pad(ratios, (0, _SHAPES))[:_SHAPES]
    return shapes * np.where(shapes[:, :1] < 0, -1, 1), ratios**2


def _pivot(samples: Ensemble, z_max: float) -> float:
    """Where the band is narrowest, to two decimals. A parabola averages the noise of its widths."""
    z = np.expm1(np.linspace(0, np.log1p(z_max), _REDSHIFTS))
    w = w_of_samples(samples, z)
    widths = np.ptp(sample_quantiles(w, ONE_SIGMA), axis=0)
    least = int(widths.argmin())
    if 0 < least < len(z) - 1:
        near = slice(max(least - 3, 0), least + 4)
        bend, slope, _ = np.polyfit(z[near], widths[near], 2)
        if bend > 0:
            return round(float(np.clip(-slope / (2 * bend), z[least - 1], z[least + 1])), 2)
    return round(float(z[least]), 2)
