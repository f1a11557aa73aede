"""The distances without the scale of H, and with them every quantity of a cosmology by name."""

from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, ExpansionHistory, Quantity

_DISTANCES = ("D_M", "D_A", "D_L", "D_H", "D_V")


def _in_hubble_distances(distance: Quantity) -> Quantity:
    return replace(
        distance,
        name=f"H0_{distance.name}_over_c",
        latex=rf"H_0 {distance.latex}/c",
        unit="",
        formula=lambda curves: distance.formula(curves) * curves.H0 / C_KM_S,
        scale_free=True,
    )


def _modulus_in_mpc_over_h(curves: ExpansionHistory) -> Array:
    return QUANTITIES["mu"].formula(curves) + 5 * np.log10(curves.H0 / 100)


# For each distance, its counterpart that does not depend on the scale of H.
DIMENSIONLESS = {name: _in_hubble_distances(QUANTITIES[name]) for name in _DISTANCES} | {
    "mu": replace(
        QUANTITIES["mu"],
        name="mu_plus_5logh",
        latex=r"\mu + 5\log_{10} h",
        formula=_modulus_in_mpc_over_h,
        scale_free=True,
    )
}


def cosmological_quantities() -> dict[str, Quantity]:
    """All but the drifts, which belong to a data set."""
    return QUANTITIES | {quantity.name: quantity for quantity in DIMENSIONLESS.values()}
