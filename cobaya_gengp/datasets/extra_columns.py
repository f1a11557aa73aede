"""The further numbers that some rows have: a lens's source, and a survey's fiducial cosmology."""

from collections.abc import Mapping, Sequence

import numpy as np

from cobaya_gengp.physics.cosmology.distances import C_KM_S

from ..arrays import Array
from ..errors import InputError
from . import checks

FIDUCIAL_ROLES = ("fiducial_H_DA", "fiducial_omegam")
# The quantity to which each belongs. In any other row it is 0, which means none.
OWNERS = {"z_source": "D_dt", **dict.fromkeys(FIDUCIAL_ROLES, checks.GROWTH)}


def extra_columns(
    given: Mapping[str, Array], z: Array, quantities: Sequence[str], name: str, place: checks.Place
) -> dict[str, Array]:
    """`Dataset.extra`, checked, from columns named as in OWNERS."""
    columns = {
        role: np.where(np.equal(quantities, OWNERS[role]), numbers, 0.0)
        for role, numbers in given.items()
    }
    if "D_dt" in quantities:
        if "z_source" not in columns:
            raise InputError(f"{name}: D_dt needs the redshift of each source, in `z_source`")
        sources = columns["z_source"]
        is_fine = np.not_equal(quantities, "D_dt") | ((sources > z) & (sources < 20))
        rule = "a source must lie behind its lens, and below z = 20"
        checks.require(is_fine, sources, "z_source", place, rule)
    if (omegam := columns.pop("fiducial_omegam", None)) is not None:
        rule = "a fiducial Omega_m must lie between 0 and 1"
        checks.require((omegam >= 0) & (omegam <= 1), omegam, "fiducial_omegam", place, rule)
        columns.setdefault("fiducial_H_DA", np.where(omegam > 0, _flat_H_DA(z, omegam), 0.0))
    if (product := columns.get("fiducial_H_DA")) is not None:
        usual = _flat_H_DA(z, np.full(len(z), 0.3))
        is_fine = (product == 0) | ((product > usual / 2) & (product < 2 * usual))
        rule = "the fiducial H(z) D_A(z) is needed in km/s"
        checks.require(is_fine, product, "fiducial_H_DA", place, rule)
    return {role: numbers for role, numbers in columns.items() if numbers.any()}


def _flat_H_DA(z: Array, omegam: Array) -> Array:
    """H(z) D_A(z) in km/s for flat LCDM, in which H0 cancels, by Gauss-Legendre quadrature."""

    def expansion(z: Array) -> Array:
        return np.sqrt(omegam * (1 + z) ** 3 + 1 - omegam)

    nodes, weights = np.polynomial.legendre.leggauss(32)
    comoving = z / 2 * (weights @ (1 / expansion(np.outer(nodes + 1, z) / 2)))
    return C_KM_S * expansion(z) * comoving / (1 + z)
