"""A curve's GP in a known universe, for tests of coverage."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.sites import Sites
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import Curve

# A known universe: from redshifts, and the highest derivative of H, to its expansion history.
Universe = Callable[[Array, int], ExpansionHistory]


def true_sites(curve: Curve, universe: Universe, sites: Sites) -> Array:
    """The GP, with its mean function, at the sites."""
    if curve.is_direct:
        return sites.of(lambda z: universe(z, 0).derivatives[0])
    edges = curve.grid.edges
    return np.diff(_spline(curve, universe).antiderivative()(edges)) / np.diff(edges)


def true_points(curve: Curve, universe: Universe, z: Array, order: int) -> list[Array]:
    """The GP, with its mean function, at `z`; and its derivatives by the kernel's input."""
    if curve.is_direct:
        return list(universe(z, order).derivatives)
    return [_spline(curve, universe)(curve.coordinate(z), m) for m in range(order + 1)]


def _spline(curve: Curve, universe: Universe) -> Any:
    from scipy.interpolate import CubicSpline

    process = curve.process_in(universe(curve.grid.z, 1))
    if not np.isfinite(process).all():
        raise InputError(f"the curve {curve.name} cannot follow this truth")
    return CubicSpline(curve.grid.edges, process)
