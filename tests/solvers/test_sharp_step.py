"""The limit that docs/validation.md states: a smooth prior misses a step in a gap of the data."""

import numpy as np
import pytest

import cobaya_gengp as gengp


def hubble(z):
    """The density of dark energy changes sign at z = 1.8, between DESI's last two redshifts."""
    return 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7 * np.tanh((1.8 - z) / 0.05))


def test_the_band_fails_only_near_the_step_and_no_note_shows_it():
    z = np.linspace(0, 2.5, 501)
    data = gengp.mock(["cc32", "desi_dr2", "union3"], {"z": z, "H": hubble(z)}, noise=False)
    rec = gengp.fit(data)

    at = np.array([0.5, 1.0, 1.5, 2.33, 1.9])
    lower, median, upper = rec.quantiles("E", at)
    *away, near = (median - hubble(at) / 70) / ((upper - lower) / 2)
    assert np.abs(away).max() < 1
    assert near == pytest.approx(4, abs=0.5)
    assert rec.chi2 < 1 and not rec.notes
