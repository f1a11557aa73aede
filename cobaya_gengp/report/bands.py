"""Quantiles of the reconstructed curve on a grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import TWO_SIGMA, weighted_quantiles
from cobaya_gengp.report.formats import csv_text
from cobaya_gengp.report.references import PLANCK_LCDM
from cobaya_gengp.results.posterior import Posterior, shared_scale
from cobaya_gengp.results.scale import PLAIN, RELATIVE, Scale

# Where each level is in TWO_SIGMA, in the order of the tables' columns.
LEVELS = {"median": 2, "lower_68": 1, "upper_68": 3, "lower_95": 0, "upper_95": 4}

_MOST_STEPS = 100
_PRIOR_NOISE = 0.03  # of a band's width: three times the Monte Carlo error of its ends
_KNOT_SPACING, _DRAWN_POINTS = 0.04, 160  # the first is in z / (1+z), and under half of any l_f
_DEFAULT_Z_MAX = 2.0  # for a run whose data we cannot read


@dataclass(frozen=True)
class Bands:
    """Arrays of shape (TWO_SIGMA, z): the result's, the plug-in fit's and the mean function's."""

    scale: Scale
    z: Array
    main: Array
    optimized: Array | None = None
    mean_function: Array | None = None


def grid(results: Sequence[Posterior]) -> Array:
    """Round redshifts from 0 past the last datum, in an even number of steps."""
    seen = [data.z for result in results for data in result.datasets]
    positions = np.concatenate([*seen, []])
    if not results[0].model.is_cosmological:
        margin = 0.03 * np.ptp(positions) or 1.0
        return np.linspace(positions.min() - margin, positions.max() + margin, 3 * _MOST_STEPS + 1)
    last = positions.max(initial=0) or _DEFAULT_Z_MAX
    steps = 10 ** np.floor(np.log10(last / _MOST_STEPS)) * np.array([1, 2, 2.5, 5, 10])
    step = steps[last / steps <= _MOST_STEPS][0]
    return np.round(step * np.arange(2 * np.ceil(last / step / 2 - 1e-9) + 1), 12)


def quantiles(result: Posterior, scale: Scale, z: Array, seed: int) -> Array:
    return result.quantiles(scale.quantity, z, TWO_SIGMA, rdrag_power=scale.rdrag_power, seed=seed)


def prior_band(result: Posterior, name: str, z: Array, data: str | None = None) -> Array:
    """The prior's 68% interval, (2, z): smoothed if it wiggles only by the noise of draws."""
    band = result.prior_quantiles(name, z, data=data)[::2]
    if len(z) < 8 or not np.isfinite(band).all():
        return band
    powers = np.vander(z / (1 + z), 3)
    smooth = (powers @ np.linalg.lstsq(powers, band.T)[0]).T
    return smooth if (np.abs(smooth - band) < _PRIOR_NOISE * (band[1] - band[0])).all() else band


def rounded(z: Array, levels: Array) -> tuple[Array, Array]:
    """The band of a GP on dark energy, on a finer grid and with no corners.

    A least-squares spline in z / (1+z) also averages the noise of the draws. Where that would move
    an edge by more than such noise, as for a very rough curve, the spline goes through every point.
    """
    from scipy.interpolate import CubicSpline

    fine = log_spaced(z, _DRAWN_POINTS)
    x, fine_x = z / (1 + z), fine / (1 + fine)
    wanted = np.linspace(x[0], x[-1], 4 + int(x[-1] / _KNOT_SPACING))
    knots = x[np.unique(np.searchsorted(x, wanted))]
    basis = CubicSpline(knots, np.eye(len(knots)))
    at_knots = np.linalg.lstsq(basis(x), levels.T)[0]
    noise = _PRIOR_NOISE * np.ptp(levels, axis=0) + 1e-4
    is_near = (np.abs((basis(x) @ at_knots).T - levels) <= noise).all()
    smooth = basis(fine_x) @ at_knots if is_near else CubicSpline(x, levels.T)(fine_x)
    return fine, np.sort(smooth.T, axis=0)


def log_spaced(z: Array, count: int) -> Array:
    """Redshifts over the same range, in equal steps of ln(1+z)."""
    return np.expm1(np.linspace(np.log1p(z[0]), np.log1p(z[-1]), count))


def bands_of(result: Posterior, optimized: Posterior | None, seed: int) -> Bands:
    scale, z = shared_scale([result]), grid([result])
    return Bands(
        scale,
        z,
        quantiles(result, scale, z, seed),
        quantiles(optimized, scale, z, seed) if optimized else None,
        _mean_function(result, scale, z),
    )


def bands_csv(bands: Bands) -> str:
    columns = {"x" if bands.scale == PLAIN else "z": bands.z}
    columns |= level_columns(bands.scale.key, bands.main)
    if bands.optimized is not None:
        columns |= level_columns(f"{bands.scale.key}_optimized", bands.optimized)
    return columns_csv(columns)


def level_columns(name: str, levels: Array) -> dict[str, Array]:
    return {f"{name}_{level}": levels[row] for level, row in LEVELS.items()}


def columns_csv(columns: dict[str, Array]) -> str:
    return csv_text(list(columns), np.column_stack(list(columns.values())).tolist())


def planck(quantity: str, z: Array) -> Array:
    return PLANCK_LCDM.at(quantity, z)


def _mean_function(result: Posterior, scale: Scale, z: Array) -> Array | None:
    model = result.model
    if "H0_hyper" not in result.ensemble.values or scale == RELATIVE:
        return None
    ensemble = result.ensemble.thinned(4000)
    factor = ensemble.values["rdrag"] if scale.rdrag_power else 1.0
    means = factor * model.mean.at(ensemble.values, z)
    return weighted_quantiles(means, ensemble.weights, TWO_SIGMA)
