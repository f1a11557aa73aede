"""The sound horizon and the CMB's acoustic angle, with no Boltzmann code.

    r_s(z) = integral from z to infinity of c_s dz / H,    c_s = c / sqrt(3 (1 + 3 rho_b / 4 rho_g))
    theta_* = r_s(z_*) / D_M(z_*),    r_d = r_s(z_drag)

r_d, r_* and z_* of flat LCDM are Chebyshev series in ln ombh2 and ln omch2, which
`scripts/fit_early_universe.py` fits to CAMB. Curvature, dark energy and a free neutrino mass then
stretch the sound horizons as they change H before recombination.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev, legendre

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology import friedmann, radiation
from cobaya_gengp.physics.cosmology.distances import C_KM_S, transverse_distance

BARYONS = Parameter(
    "ombh2",
    r"\Omega_\mathrm{b} h^2",
    (0.005, 0.1),
    (0.0220, 0.0225),
    role=Role.COSMOLOGY,
    fiducial=0.02223,
)
NEUTRINO_MASS = Parameter(
    "mnu", r"\Sigma m_\nu", (0.0, 1.0), (0.02, 0.08), role=Role.COSMOLOGY, floor=0.0, fiducial=0.06
)
DERIVED = {
    "rdrag": r"r_\mathrm{d}",
    "omch2": r"\Omega_\mathrm{c} h^2",
    "thetastar": r"100\theta_*",
}

# CAMB's table of the helium fraction ends at ombh2 = 0.04.
BOX = {"ombh2": (0.005, 0.04), "omch2": (0.01, 0.99)}
DEGREES = (8, 9)
COEFFICIENTS = Path(__file__).with_name("early_universe.csv")
Z_LAST = 1090.0  # near recombination; the distance to z_* is expanded about it

# Of the density at recombination. More dark energy would move z_* itself by over 1e-5.
_MOST_EARLY_DARK_ENERGY = 2e-3
_SOUND_NODES, _SOUND_WEIGHTS = legendre.leggauss(5)
_SOUND_Z = 2 * (1 + Z_LAST) / (_SOUND_NODES + 1) - 1
(_SOUND_RADIATION,) = radiation.excess_series({}, _SOUND_Z, 0)


def basis(ombh2: Any, omch2: Any) -> tuple[Array, Array]:
    """The Chebyshev polynomials of each, along a new last axis; NaN outside the box."""
    polynomials = []
    for value, (low, high), degree in zip((ombh2, omch2), BOX.values(), DEGREES, strict=True):
        value = np.where((low <= value) & (value <= high), value, np.nan)
        scaled = 2 * np.log(value / low) / np.log(high / low) - 1
        polynomials.append(chebyshev.chebvander(scaled, degree).reshape(*value.shape, -1))
    return polynomials[0], polynomials[1]


def early_universe(
    values: Values, density: Callable[[Array], Any], z_known: float = 0.0, known: Any = 0.0
) -> dict[str, Any]:
    """DERIVED, each NaN where the formulas do not hold. `values` include radiation.

    `density` is f(z) past `z_known`, up to which the comoving distance is `known`.
    """
    h2 = (values["H0"] / 100) ** 2
    omch2 = values["omegam"] * h2 - values["ombh2"] - radiation.massive(values)
    of_baryons, of_cold = basis(values["ombh2"], omch2)
    by_cold = (of_baryons @ _coefficients()).reshape(*of_baryons.shape[:-1], 3, -1)
    rdrag, rstar, x_star = np.moveaxis(np.exp(np.matvec(by_cold, of_cold)), -1, 0)

    z, weights = _way_back(z_known)
    with np.errstate(all="ignore"):
        (others,) = friedmann.others_series(values, z, 0)
        dark = friedmann.dark_share(values) * density(z)
        square = others + dark
        inverse = 1 / np.sqrt(square)
        early, x = slice(-len(_SOUND_Z), None), 1 + _SOUND_Z
        # The series were fitted in flat space, with the standard neutrinos.
        flat = ((values["ombh2"] + omch2 + radiation.MASSIVE) * x**3 + _SOUND_RADIATION) / h2
        sound = _SOUND_WEIGHTS * x**2 / np.sqrt(1 + 0.75 * values["ombh2"] / radiation.PHOTONS / x)
        stretch = _total(sound * inverse[..., early]) / _total(sound / np.sqrt(flat))

        # From Z_LAST to z_*, H is a power of 1 + z.
        last, beyond = inverse[..., :1], inverse[..., 1:2]
        power = 1 + np.log(beyond / last) / np.log((1 + z[1]) / (1 + z[0]))
        rest = last * (1 + Z_LAST) * ((x_star / (1 + Z_LAST)) ** power - 1) / power
        comoving = known + C_KM_S / values["H0"] * (_total(weights * inverse) + rest)
        angle = (
            100
            * rstar
            * stretch
            / transverse_distance(comoving, values["H0"], values.get("omk", 0.0))
        )
        holds = (np.abs(dark * inverse**2)[..., :1] < _MOST_EARLY_DARK_ENERGY) & (angle > 0)
    derived = {"rdrag": rdrag * stretch, "omch2": omch2, "thetastar": angle}
    return {name: np.where(holds, value, np.nan) for name, value in derived.items()}


@cache
def _coefficients() -> Array:
    return np.loadtxt(COEFFICIENTS, delimiter=",")


@cache
def _way_back(z_known: float) -> tuple[Array, Array]:
    """Redshifts: two at recombination, Gauss's in sqrt(a) up to there, and those of the sound."""
    nodes, weights = legendre.leggauss(40 if z_known < 3 else 12)
    first, last = (1 + Z_LAST) ** -0.5, (1 + z_known) ** -0.5
    root = first + (last - first) * (nodes + 1) / 2
    z = np.concatenate([[Z_LAST, 1.02 * Z_LAST], root**-2 - 1, _SOUND_Z])
    return z, np.concatenate([[0, 0], weights * (last - first) / root**3, 0 * _SOUND_Z])


def _total(terms: Array) -> Array:
    return terms.sum(axis=-1, keepdims=True)
