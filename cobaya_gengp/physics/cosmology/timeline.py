"""Integrals over the whole expansion: the age of the universe, and the path of a scalar field.

Both take H at the `NODES` of the growth equation, which are equal steps in the scale factor from
z = 47 to today. They are good to about 1e-4, and are NaN past the first node.
"""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.physics.cosmology import friedmann, radiation
from cobaya_gengp.physics.cosmology.growth import NODES, between_nodes

_A = 1 / (1 + NODES)
_GYR = 977.7922  # 1 Mpc / (1 km/s)
# Between the cells of a curve that only touches w = -1, a spline may dip this far below it.
_ROUNDING_OF_W = 0.02


def age(values: Values, hubble: Array, z: Array) -> Array:
    """t = integral of da / (a H), in Gyr, by the trapezoid rule in a^1.5.

    That is exact while matter dominates. Before the first node, matter and radiation give it in
    closed form.
    """
    slowness = 1 / (_A**1.5 * hubble)
    density = radiation.RELATIVISTIC if "omegar" in values else 0.0
    y = density * (100 / values["H0"]) ** 2 / values["omegam"] / _A[0]  # a_eq / a
    first = _A[0] ** 1.5 * slowness[..., :1] * ((1 - 2 * y) * (1 + y) + 2 * np.sqrt(y**3 * (1 + y)))
    steps = np.diff(_A**1.5) * (slowness[..., 1:] + slowness[..., :-1]) / 2
    times = np.cumsum(np.concatenate([first, steps], axis=-1), axis=-1)
    return 2 / 3 * _GYR * between_nodes(times / _A**1.5, z) / (1 + z) ** 1.5


def field_path(values: Values, hubble: Array, z: Array) -> Array:
    """The path of a canonical field since today, in reduced Planck masses, by the midpoint rule.

        (d phi / d ln a)^2 = 3 Omega_de (1 + w) = -(d rho_de / d ln a) / H^2

    with rho_de and H over today's critical density and H0. No such field has w < -1, or a negative
    density, so the path is NaN from there on.
    """
    square = (hubble / values["H0"]) ** 2
    density = square - friedmann.others_series(values, NODES, 0)[0]
    fall, steps = -np.diff(density), np.diff(np.log(_A))
    slack = 3 * _ROUNDING_OF_W * density[..., 1:] * steps + 1e-12 * square[..., 1:]
    fall = np.where((fall > -slack) & (slack > 0), np.maximum(fall, 0), np.nan)
    moves = np.sqrt(fall * steps / np.sqrt(square[..., 1:] * square[..., :-1]))
    path = np.cumsum(moves[..., ::-1], axis=-1)[..., ::-1]
    return between_nodes(np.concatenate([path, np.zeros_like(path[..., :1])], axis=-1), z)
