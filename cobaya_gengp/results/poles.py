"""Where w has a band. It is a ratio, with a pole wherever the density of dark energy is zero."""

import numpy as np
from scipy.special import ndtr

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import ONE_SIGMA, sample_quantiles

_LIKELY, _CERTAIN = ndtr(-2.0), ndtr(-4.0)  # shares of the curves that have the other sign
_WIDEST = 0.5  # the error of f_de, which is 1 today


def sign_is_unknown(density: Array, is_few: bool = False) -> Array:
    """Find the redshifts at which draws of f_de (curves, redshifts) allow no band of w.

    Where f_de is poorly measured, it lies two or three errors from zero mostly when noise has put
    it there, and a band given only then would miss the truth. So its sign must be certain, or else
    likely and its error small.

    A few hundred draws cannot show a certain sign by their count. With `is_few`, the tail
    towards zero is taken to be normal, which does not suit a density that is positive by design.
    """
    negative, positive = (np.count_nonzero(side, axis=0) for side in (density < 0, density > 0))
    minority = np.minimum(negative, positive) / np.maximum(negative + positive, 1)
    lower, median, upper = sample_quantiles(density, ONE_SIGMA)
    if is_few:
        error = np.maximum(np.where(median > 0, median - lower, upper - median), 1e-12)
        minority = np.maximum(minority, ndtr(-np.abs(median) / error))
    return minority > np.where(upper - lower < 2 * _WIDEST, _LIKELY, _CERTAIN)
