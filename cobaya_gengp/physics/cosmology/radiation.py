"""Photons at 2.7255 K, and N_eff = 3.044 neutrinos of which one has 0.06 eV, as in CAMB.

Densities are physical ones: in units of the critical density at H0 = 100 km/s/Mpc. That of a
massive neutrino is the Fermi-Dirac integral (Lesgourgues & Pastor 2006, astro-ph/0603494)

    rho ~ (1+z)^3 integral of q^2 sqrt(q^2 (1+z)^2 + m^2) / (e^q + 1) dq

with q and m in units of today's temperature, by Gaussian quadrature. Values that hold `mnu` have
three neutrinos of equal mass instead, whose sum that is in eV.
"""

from math import comb
from typing import Any

import numpy as np
from numpy.polynomial import laguerre

from cobaya_gengp.arrays import Array, Values

PHOTONS = 2.47297533e-5
_N_EFF = 3.044
_ONE_NEUTRINO = _N_EFF / 3 * 7 / 8 * (4 / 11) ** (4 / 3) * PHOTONS  # if it had no mass
MASSLESS = PHOTONS + 2 * _ONE_NEUTRINO
RELATIVISTIC = PHOTONS + 3 * _ONE_NEUTRINO  # early on, over (1+z)^4
MASSIVE = 0.06 / 94.07 * (_N_EFF / 3) ** 0.75  # today

# The Fermi-Dirac integral, over momenta in units of the temperature.
_MOMENTA, _WEIGHTS = laguerre.laggauss(24)
_WEIGHTS = _WEIGHTS * _MOMENTA**2 / (1 + np.exp(-_MOMENTA))
_WEIGHTS *= _ONE_NEUTRINO / (_WEIGHTS @ _MOMENTA)


def _mass() -> float:
    """The mass that gives the density MASSIVE, over today's temperature."""
    mass = 300.0
    for _ in range(5):
        mass *= MASSIVE / (_WEIGHTS @ np.hypot(_MOMENTA, mass))
    return mass


def _short_rule(count: int) -> tuple[Array, Array]:
    """Gauss's rule for the Fermi-Dirac weight itself, from its moments (Golub & Welsch 1969)."""
    moments = _WEIGHTS @ np.vander(_MOMENTA, 2 * count, increasing=True)
    hankel = moments[np.add.outer(range(count), range(count))]
    nodes = np.roots([1, *np.linalg.solve(hankel, -moments[count:])[::-1]])
    return nodes, np.linalg.solve(np.vander(nodes, increasing=True).T, moments[:count])


_MASS = _mass()
# A free mass needs the integral for every sample. Three momenta give it to 3e-4.
_FEW_MOMENTA, _FEW_WEIGHTS = _short_rule(3)


def massive(values: Values) -> Any:
    """The neutrinos' part of omegam h^2."""
    return MASSIVE / 0.06 * values["mnu"] if "mnu" in values else MASSIVE


def excess_series(values: Values, z: Any, order: int) -> list[Any]:
    """Taylor coefficients of their density, less the part `massive` (1+z)^3 that omegam holds."""
    x = 1 + np.asarray(z)
    if "mnu" in values:
        massless, energy = RELATIVISTIC, _added_energy(massive(values), x, order)
    else:
        massless = MASSLESS
        energy = [term @ _WEIGHTS for term in _energies(_MOMENTA, _MASS, x[..., None], order)]
    energy[0] = energy[0] - massive(values)
    return [
        massless * comb(4, k) * x ** (4 - k)
        + sum(comb(3, i) * x ** (3 - i) * energy[k - i] for i in range(k + 1))
        for k in range(order + 1)
    ]


def _energies(momenta: Any, mass: Any, x: Array, order: int) -> list[Any]:
    """The series of sqrt(q^2 x^2 + m^2), about x = 1 + z."""
    square = [(momenta * x) ** 2 + mass**2, 2 * momenta**2 * x, momenta**2, *[0.0] * order]
    return root_series(square[: order + 1])


def _added_energy(rest_density: Any, x: Array, order: int) -> list[Any]:
    """The series of what their mass adds to three neutrinos' density, over (1+z)^3.

    It is continued as an odd function of the mass. No prior allows a negative one, but the search
    for a maximum steps across zero, where an even function would have a kink.
    """
    mass = rest_density / (3 * _FEW_WEIGHTS.sum())
    added: list[Any] = [0.0] * (order + 1)
    for momentum, weight in zip(_FEW_MOMENTA, 3 * _FEW_WEIGHTS, strict=True):
        without = [momentum * x, momentum, *[0.0] * order]
        for k, term in enumerate(_energies(momentum, mass, x, order)):
            added[k] = added[k] + weight * (term - without[k])
    return [np.sign(mass) * term for term in added]


def root_series(square: list[Any]) -> list[Any]:
    """The Taylor coefficients of a square root; NaN where the square is not positive."""
    root = [np.sqrt(np.where(square[0] > 0, square[0], np.nan))]
    for k in range(1, len(square)):
        root.append((square[k] - sum(root[i] * root[k - i] for i in range(1, k))) / (2 * root[0]))
    return root
