"""Drifts and the GP on the density, with DESI DR2 and the whole CMB.

The expected values come from a separate NumPy code, good to about 0.07 sigma. Each interval is
(median, upper error, lower error), and must hold to 0.12 sigma.
"""

import mpmath
import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.physics.curves.base import Process, Realisation
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import build_model


def fitted(sample, drift=None, **model):
    return gengp.fit(["desi_dr2", {"name": sample, "drift": drift}, "planck_act_lensing"], **model)


def check(quantiles, median, above, below=None):
    below = below or above
    expected = [median - below, median, median + above]
    assert np.ravel(quantiles) == pytest.approx(expected, abs=0.12 * (above + below) / 2)


def drift_of(result, sample, drift):
    if drift == "gp":
        return result.quantiles("drift", 1.0)
    return result.samples.interval(f"{sample}_{'step' if drift == 'step' else 'epsilon'}")


CASES = {
    ("des_dovekie", "step"): [
        (0.034, 0.012),
        (0.032, 0.026),
        (-0.98, 0.16, 0.18),
        (-1.18, 0.09, 0.13),
    ],
    ("union3", "power"): [(-0.042, 0.021), (0.009, 0.035), (-0.77, 0.17), (-1.23, 0.09, 0.12)],
    ("union3", "gp"): [
        (-0.044, 0.030, 0.035),
        (0.007, 0.039, 0.036),
        (-0.79, 0.19),
        (-1.23, 0.10, 0.14),
    ],
}


@pytest.mark.parametrize(("sample", "drift"), CASES)
def test_drifts(sample, drift, request):
    if sample != "union3":
        request.getfixturevalue("packages_path")
    under_lcdm, under_w, w0, w1 = CASES[sample, drift]
    check(drift_of(fitted(sample, drift, theory="lcdm"), sample, drift), *under_lcdm)
    result = fitted(sample, drift, curve="w")
    check(drift_of(result, sample, drift), *under_w)
    check(result.quantiles("w", 0.0), *w0)
    check(result.quantiles("w", 1.0), *w1)


def test_the_gp_on_the_density():
    result = fitted("union3", curve="f_de")
    check(result.H0, 66.06, 1.07)
    for z, *interval in [
        (0.5, 1.183, 0.070),
        (1, 1.066, 0.081),
        (1.5, 0.90, 0.11),
        (2.33, 0.69, 0.17),
    ]:
        check(result.quantiles("f_de", z), *interval)
    assert result.against_lcdm().log_bayes_factor == pytest.approx(1.18, abs=0.15)


def test_the_derivatives_of_a_density_curve_are_those_of_mpmath():
    """For g(x) = sin(5 x), whose averages over the cells and derivatives have closed forms."""
    curve = build_model(Specification(gengp.load_data("desi_dr2"), curve="f_de")).curve
    z, edges = np.array([0.1, 0.7, 2.0]), curve.edges
    averages = -np.diff(np.cos(5 * edges)) / (5 * np.diff(edges))
    drawn = [5**order * np.sin(5 * z / (1 + z) + order * np.pi / 2) for order in range(3)]
    process = Process(Realisation(averages[:1], averages, drawn), curve.grid.reading(z))
    for order, term in enumerate(curve.density({}, z, process, 2)):
        series = (mpmath.taylor(lambda z: 1 + mpmath.sin(5 * z / (1 + z)), at, 2) for at in z)
        # The value itself is that of a spline through the averages.
        expected = [float(terms[order]) for terms in series]
        assert term == pytest.approx(expected, abs=1e-9 if order else 2e-4)
