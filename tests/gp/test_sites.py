"""Cell averages against adaptive quadrature of kernels written with SciPy's Bessel functions."""

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import gamma, kv

from cobaya_gengp import Kernel
from cobaya_gengp.gp.sites import Sites, pair

EDGES = np.array([0, 0.006, 0.3, 0.9, 2.3])
POINTS = np.array([0, 0.3, 0.5, 2.6])
CELLS = list(zip(EDGES, EDGES[1:], strict=False))


def matern(r, length, nu):
    u = np.sqrt(2 * nu) * r / length
    return 2 ** (1 - nu) / gamma(nu) * u**nu * kv(nu, u)


def average(k, first, second):
    """Over the distribution of x - y, in ln|x - y| so that no scale is missed."""
    (a, b), (c, d) = first, second

    def density(r):
        if a == b:
            return (c <= a - r <= d) / (d - c)
        return max(min(b, d + r) - max(a, c + r), 0) / ((b - a) * (d - c))

    def integrand(t):
        r = np.exp(t)
        return k(r) * (density(r) + density(-r)) * r

    ends = np.unique([1e-16, 1e-8, 1e-4, *(abs(x - y) or 1 for x in first for y in second)])
    pieces = zip(np.log(ends), np.log(ends[1:]), strict=False)
    return sum(quad(integrand, *piece, epsabs=1e-13, epsrel=1e-12)[0] for piece in pieces)


@pytest.mark.parametrize(
    ("name", "values", "k"),
    [
        *[
            ("matern", {"l_f": length, "nu": nu}, lambda r, p=(length, nu): matern(r, *p))
            for length, nu in [(3.0, 2.86), (1.0, 0.01), (50.0, 0.3), (1e-5, 0.1), (1e-3, 9.0)]
        ],
        ("se", {"l_f": 0.7}, lambda r: np.exp(-0.5 * (r / 0.7) ** 2)),
        ("se", {"l_f": 1e-5}, lambda r: np.exp(-0.5 * (r / 1e-5) ** 2)),
        ("matern12", {"l_f": 0.02}, lambda r: np.exp(-r / 0.02)),
        ("cauchy", {"l_f": 0.01}, lambda r: 1 / (1 + (r / 0.01) ** 2)),
    ],
)
def test_cell_averages(name, values, k):
    sites, values = Sites(POINTS, EDGES), {"sigma_f": 1.0, **values}
    places = [*((x, x) for x in POINTS), *CELLS]
    expected = np.array([[average(k, place, cell) for cell in CELLS] for place in places])
    found = Kernel(name).matrix(pair(sites, sites), values)
    assert found[:, 4:] == pytest.approx(expected, abs=2e-7)
    assert found == pytest.approx(found.T, abs=1e-12)
    columns = {key: np.full((2, 1), value) for key, value in values.items()}
    batch = Kernel(name).matrix(pair(sites, Sites(np.empty(0), EDGES)), columns)
    assert batch[1] == pytest.approx(found[:, 4:], abs=1e-9)


@pytest.mark.parametrize("order", range(5))
@pytest.mark.parametrize("name", ["se", "matern92", "linear"])
def test_cells_against_derivatives_at_points(name, order):
    kernel, cells = Kernel(name), Sites(np.empty(0), EDGES)
    values = {param.name: 0.8 for param in kernel.hyperparameters()}
    nodes, weights = np.polynomial.legendre.leggauss(400)
    expected = np.array(
        [
            weights / 2 @ kernel(a + (b - a) * (nodes + 1) / 2, POINTS, (0, order), **values)
            for a, b in CELLS
        ]
    )
    forward = kernel.matrix(pair(cells, Sites(POINTS)), values, (0, order))
    backward = kernel.matrix(pair(Sites(POINTS), cells), values, (order, 0))
    assert forward == pytest.approx(expected, abs=1e-7)
    assert pytest.approx(expected, abs=1e-7) == backward.T


def test_a_line_in_a_product_is_taken_at_the_centre_of_each_cell():
    """That errs by the square of the width: under 1e-3 for the widest default cell."""
    kernel = Kernel("linear * se")
    values = {param.name: 1.0 for param in kernel.hyperparameters()}
    cell = Sites(np.empty(0), np.array([1.0, 1.07]))
    expected = kernel(1 + 0.07 * (np.arange(500) + 0.5) / 500, POINTS, **values).mean(axis=0)
    assert kernel.matrix(pair(cell, Sites(POINTS)), values)[0] == pytest.approx(expected, abs=1e-3)
