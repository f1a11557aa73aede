from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from cobaya_gengp.physics.cosmology.distances import (
    C_KM_S,
    ComovingDistance,
    transverse_distance,
)
from cobaya_gengp.physics.cosmology.expansion import THEORIES

pytestmark = pytest.mark.filterwarnings("error")

Z = np.array([5.0, 1e-9, 0.3, 0.0, 1.7, 0.3])


def quadrature(hubble, points=()):
    def integral(z):
        inside = [x for x in points if x < z] or None
        return quad(lambda x: C_KM_S / hubble(x), 0, z, epsrel=1e-10, limit=500, points=inside)[0]

    return [integral(z) for z in Z]


@pytest.mark.parametrize("name", THEORIES)
def test_distances_match_adaptive_quadrature_across_the_prior(name):
    model, distance, rng = THEORIES[name], ComovingDistance(Z), np.random.default_rng(0)
    ranges = {"H0": (20, 100), "omegam": (0.01, 0.99), "omk": (-0.5, 0.5), "w": (-3, 1)}
    checked = 0
    while checked < 15:
        values = {k: rng.uniform(*ranges.get(k, (-2, 2))) for k in (*model.parameters, "omk")}
        if model.is_physical(values, 5.0):
            hubble = partial(model.hubble, values)
            np.testing.assert_allclose(distance(hubble), quadrature(hubble), rtol=1e-8)
            checked += 1


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("lcdm", {"omegam": 0.5, "omk": -1.5 + 1e-6}),
        ("pade", {"omegam": 0.3, "P1": 0.0, "P2": 0.0, "Q1": -2.0, "Q2": 1 + 1e-8}),
        ("pade", {"omegam": 0.3, "P1": -2.0, "P2": 1.0001, "Q1": -2.0, "Q2": 1 + 1e-8}),
    ],
)
def test_nearly_singular_histories_keep_the_accuracy(name, values):
    hubble = partial(THEORIES[name].hubble, {"H0": 70.0, **values})
    expected = quadrature(hubble, points=[0.99, 1.0, 1.01])
    np.testing.assert_allclose(ComovingDistance(Z)(hubble), expected, rtol=1e-8)


@pytest.mark.parametrize("omk", [0.1, -1.499])
def test_a_batch_equals_its_points(omk):
    def distances(curvature):
        values = {"H0": 70.0, "omegam": 0.5, "omk": curvature}
        return ComovingDistance(Z)(partial(THEORIES["lcdm"].hubble, values))

    batch = distances(np.array([[0.0], [omk]]))
    np.testing.assert_allclose(batch, [distances(0.0), distances(omk)], rtol=1e-9)


@pytest.mark.parametrize("z", [[], [0.0]])
def test_nothing_to_integrate(z):
    assert ComovingDistance(z)(lambda x: 70 + x).tolist() == z


def test_open_and_closed_match_mattig():
    # Mattig's closed form holds for matter and curvature alone.
    omegam, z = np.array([[0.3], [1.0], [1.8]]), np.array([0.1, 1.0, 5.0])
    values = {"H0": 70.0, "omegam": omegam, "omk": 1 - omegam}
    chi = ComovingDistance(z)(partial(THEORIES["lcdm"].hubble, values))
    bracket = omegam * z + (omegam - 2) * (np.sqrt(1 + omegam * z) - 1)
    expected = 2 * C_KM_S / 70 * bracket / (omegam**2 * (1 + z))
    np.testing.assert_allclose(transverse_distance(chi, 70.0, 1 - omegam), expected, rtol=1e-10)


@given(st.floats(-1e-6, 1e-6), st.floats(0, 9000))
def test_curvature_is_smooth_through_zero(omk, chi):
    series = chi * (1 + omk * (70 * chi / C_KM_S) ** 2 / 6)
    assert transverse_distance(chi, 70.0, omk) == pytest.approx(series, rel=1e-12)
