"""The whole CMB, with its lensing, as `scripts/compress_cmb.py` compresses it."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.early import CURVATURE_TERMS, FITTED, MASS_TERMS, SHAPES
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.growth import AMPLITUDE
from cobaya_gengp.physics.probes.early import EarlyUniverse

# Dark energy also changes the lowest multipoles, by the integrated Sachs-Wolfe effect. At fixed
# theta_* the chi2 that this leaves out follows H0, and stays below 1 within this range.
_HUBBLE_RANGE = (54.0, 80.0)


class WholeCMB(EarlyUniverse):
    """Late times reach the spectra through theta_* and the amplitude of lensing alone.

    A free neutrino mass and curvature act mostly through H and the growth. The rest of their effect
    on each row is a polynomial, which is all that the rows mnu_shape and omk_shape have.
    """

    kind = "cmb"
    remedy = (
        "add BAO or supernovae or narrow that prior, or use planck_early, or CAMB with the "
        "likelihoods of the spectra"
    )

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.derived_needs += ("ln_lensing",) * ("ln_lensing" in data.quantities)
        self.shared_parameters += (AMPLITUDE,) * (AMPLITUDE.name in data.quantities)
        absent = np.zeros(len(data))
        self._polynomials = {
            "mnu": np.array([data.extra.get(name, absent) for name in MASS_TERMS]),
            "omk": np.array([absent, *(data.extra.get(name, absent) for name in CURVATURE_TERMS)]),
        }

    @property
    def valid_ranges(self) -> dict[str, tuple[float, float]]:
        return {**FITTED, "H0": _HUBBLE_RANGE}

    def predict(self, background: Background, parameters: Values) -> Array:
        values = background.values
        predicted = self._measured({**values, **dict.fromkeys(SHAPES, 0.0)})
        for name, terms in self._polynomials.items():
            if name in values:
                # The polynomials must not run away, far from the data, and make a false peak there.
                reach = np.abs(FITTED[name]).max()
                powers = np.clip(values[name], -reach, reach) ** np.arange(len(terms))
                predicted = predicted + powers @ terms
        return predicted
