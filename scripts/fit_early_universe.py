"""Fit r_d, r_* and z_* to CAMB over the box of `cosmology/early.py`, and write the coefficients."""

import camb
import numpy as np
from numpy.polynomial import chebyshev

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology import early

NODES = 24  # along each side of the box


def from_camb(ombh2: float, omch2: float) -> Array:
    """ln of r_d, r_* and 1 + z_*. H0 has no effect on them; this one leaves no dark energy."""
    H0 = 100 * np.sqrt(ombh2 + omch2 + 0.001)
    options = camb.set_params(H0=H0, ombh2=ombh2, omch2=omch2, mnu=0.06, nnu=3.044)
    found = camb.get_background(options).get_derived_params()
    return np.log([found["rdrag"], found["rstar"], 1 + found["zstar"]])


def design(points: Array) -> Array:
    first, second = early.basis(*points.T)
    return (first[:, :, None] * second[:, None, :]).reshape(len(points), -1)


def main() -> None:
    low, high = np.array(list(early.BOX.values())).T
    side = (chebyshev.chebpts1(NODES) + 1) / 2
    unit = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    fitted, unseen = (
        low * (high / low) ** u for u in (unit, np.random.default_rng(0).random((100, 2)))
    )
    solution = np.linalg.lstsq(design(fitted), [from_camb(*point) for point in fitted])[0]
    errors = np.abs(design(unseen) @ solution - [from_camb(*point) for point in unseen]).max(axis=0)
    header = (
        f"Chebyshev coefficients of ln r_d, ln r_* and ln(1 + z_*), fitted to CAMB "
        f"{camb.__version__}\n"
        "by scripts/fit_early_universe.py. A row for each degree in ln ombh2; along it, for each\n"
        "of the three, the degrees in ln omch2. The largest errors at 100 other points: "
        + ", ".join(f"{error:.1e}" for error in errors)
    )
    rows = solution.reshape(early.DEGREES[0] + 1, -1, 3).swapaxes(1, 2)
    np.savetxt(early.COEFFICIENTS, rows.reshape(len(rows), -1), "%.9e", ",", header=header)
    print(header)


if __name__ == "__main__":
    main()
