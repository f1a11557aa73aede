"""Coordinates in which a theory's posterior under the CMB is straight.

The CMB fixes omegam h^2 to 1% and theta_* to 0.03%. Unless BAO pin H0, that leaves a thin curved
ridge which no Gaussian proposal follows. So, much as CosmoMC does (Lewis & Bridle 2002), a fit
samples ln(omegam h^2), and the offset of ln H0 from the value that gives the measured theta_*.
That value need not be exact: a shift by any function of the other parameters has a Jacobian of one.
"""

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.curves.base import Curve
from cobaya_gengp.priors import Priors

_FIRST_GUESSES = np.log([0.65, 0.75])  # of h
_SECANT_STEPS = 3


def along_acoustic_ridge(
    curve: Curve, priors: Priors, unit: Array, points: Array
) -> tuple[Array, Array | float]:
    """`points` with H0 and omegam drawn anew from `unit`, and ln of their prior over their density.

    They are left as they are where that would not help.
    """
    rows = {
        q: x for p in curve.probes for q, x in zip(p.data.quantities, p.data.values, strict=True)
    }
    has_bao = any(param.name == "rdrag" for p in curve.probes for param in p.shared_parameters)
    H0, omegam = (priors.by_name[name] for name in ("H0", "omegam"))
    are_flat = all(not (p.is_fixed or p.distribution) and p.low > 0 for p in (H0, omegam))
    if "thetastar" not in rows or has_bao or not are_flat:
        return points, 0.0
    i, j = priors.names.index("H0"), priors.names.index("omegam")
    ln_h_range = np.log([H0.low / 100, H0.high / 100])
    low, high = np.log([omegam.low, omegam.high]) + 2 * ln_h_range
    matter, values = np.exp(low + unit[:, [j]] * (high - low)), priors.columns(points)

    theory = curve.mean.expansion
    assert theory

    def misfit(ln_h: Array) -> Array:
        at = with_radiation(
            {**values, "H0": 100 * np.exp(ln_h), "omegam": matter / np.exp(2 * ln_h)}
        )
        return np.log(theory.early_universe(at)["thetastar"] / rows["thetastar"])

    before, ln_h = _FIRST_GUESSES[:, None, None] + 0 * matter
    with np.errstate(all="ignore"):
        missed_before = misfit(before)
        for _ in range(_SECANT_STEPS):
            missed = misfit(ln_h)
            step = np.nan_to_num(missed * (ln_h - before) / (missed - missed_before))
            before, missed_before, ln_h = ln_h, missed, (ln_h - step).clip(*ln_h_range)
    reach = np.ptp(ln_h_range)
    h = np.exp(ln_h[:, 0] + reach * (2 * unit[:, i] - 1))
    moved = points.copy()
    moved[:, i], moved[:, j] = 100 * h, matter[:, 0] / h**2
    log_ratio = np.log(moved[:, i] * 2 * reach * moved[:, j] * (high - low))
    log_ratio += H0.log_density(moved[:, i]) + omegam.log_density(moved[:, j])
    return np.where(np.isfinite(log_ratio)[:, None], moved, points), log_ratio
