"""The whole CMB, with its lensing, as `scripts/compress_cmb.py` compresses it."""

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.early import (
    CURVATURE_TERMS,
    FAR,
    FITTED,
    MASS_TERMS,
    SHAPES,
    far_terms,
    ridge,
)
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.growth import AMPLITUDE, Growth
from cobaya_gengp.physics.probes.early import EarlyUniverse

# The optical depth to reionisation. It is a parameter only of a set without its low-l EE.
OPTICAL_DEPTH = Parameter(
    "tau", r"\tau", (0.01, 0.2), (0.05, 0.08), role=Role.COSMOLOGY, fiducial=0.055
)

# The band powers are linear in these only so far.
_LINEAR = {OPTICAL_DEPTH.name: (0.0, 0.15), "ln_lensing": (-0.2, 0.2)}
_RIDGE_WIDTH = 0.035  # in omk, to either side

# Dark energy also changes the lowest multipoles, by the integrated Sachs-Wolfe effect, and the
# shape of the lensing spectrum. Against CAMB, the chi2 that this leaves out reaches about 1 at
# these values of `Growth.excess_sachs_wolfe`, and of its share of the density at _Z_EARLY.
_MOST_SACHS_WOLFE = 0.3
_Z_EARLY, _MOST_EARLY_SHARE = 10.0, 0.007
_WITHOUT_LATE_TIMES = "use planck_early, which leaves late times out"


class WholeCMB(EarlyUniverse):
    """Late times reach the spectra through theta_* and the amplitude of lensing alone.

    A free neutrino mass and curvature act mostly through H and the growth. The rest of their effect
    on each row is a polynomial, which is all that the rows mnu_shape and omk_shape have.
    """

    kind = "cmb"

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.derived_needs += ("ln_lensing",) * ("ln_lensing" in data.quantities)
        measured = (AMPLITUDE, OPTICAL_DEPTH)
        self.shared_parameters += tuple(p for p in measured if p.name in data.quantities)
        far = (data.supplement or {}).get("far")
        self._far = np.transpose([far[name] for name in data.quantities]) if far else None
        absent = np.zeros(len(data))
        self._polynomials = {
            "mnu": np.array([data.extra.get(name, absent) for name in MASS_TERMS]),
            "omk": np.array([absent, *(data.extra.get(name, absent) for name in CURVATURE_TERMS)]),
        }

    @property
    def valid_ranges(self) -> dict[str, tuple[float, float]]:
        return FITTED | _LINEAR

    def require_valid_growth(self, growth: Growth, has_bao: bool) -> None:
        """An AccuracyError if these histories, of equal weight, have too much dark energy."""
        limits = {
            f"dark energy has under {_MOST_EARLY_SHARE:.1%} of the density at z = {_Z_EARLY:g}": (
                np.abs(growth.dark_share([_Z_EARLY])) > _MOST_EARLY_SHARE
            ),
            f"the integrated Sachs-Wolfe effect is under {_MOST_SACHS_WOLFE:.0%} above LCDM's": (
                ~(growth.excess_sachs_wolfe() < _MOST_SACHS_WOLFE)
            ),
        }
        for limit, outside in limits.items():
            self._require_rare(outside, None, limit, [_WITHOUT_LATE_TIMES], has_bao)

    def _is_outside(self, name: str, values: Values) -> Array:
        outside = super()._is_outside(name, values)
        if name not in FAR or self._far is None or not FAR.keys() <= values.keys():
            return outside
        mass, curvature = values["mnu"], values["omk"]
        is_near = np.abs(curvature - ridge(mass)) <= _RIDGE_WIDTH
        return outside & ~(is_near & (mass <= FAR["mnu"][1]) & (curvature >= FAR["omk"][0]))

    def _remedies(self, name: str) -> list[str]:
        if name == "ln_lensing":
            return [_WITHOUT_LATE_TIMES]
        return super()._remedies(name) + [_WITHOUT_LATE_TIMES] * (name == "omk")

    def predict(self, background: Background, parameters: Values) -> Array:
        return self.predict_from(background.values)

    def predict_from(self, values: Values) -> Array:
        return self._measured({**values, **dict.fromkeys(SHAPES, 0.0)}) + self.shifts(values)

    def shifts(self, values: Values) -> Array | float:
        """What a free neutrino mass and curvature add to the prediction of each row."""
        shifts: Array | float = 0.0
        for name, terms in self._polynomials.items():
            if name in values:
                # The polynomials must not run away, far from the data, and make a false peak there.
                reach = np.abs(FITTED[name]).max()
                powers = np.clip(values[name], -reach, reach) ** np.arange(len(terms))
                shifts = shifts + powers @ terms
        if self._far is not None and ("mnu" in values or np.any(values.get("omk", 0.0))):
            terms = far_terms(values.get("mnu", 0.06), values.get("omk", 0.0))
            shifts = shifts + terms @ self._far
        return shifts
