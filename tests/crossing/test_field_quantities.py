"""The curve of quintessence, and the quantities of a field, against their definitions."""

import mpmath
import numpy as np
import pytest
from astropy.cosmology import Flatw0waCDM
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import cobaya_gengp as gengp
from cobaya_gengp.physics.cosmology import friedmann
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import build_model

MODEL = build_model(Specification(gengp.load_data("cc32"), curve="quintessence"))
CURVE, Z = MODEL.curve, np.array([0.0, 0.3, 1.0, 2.3])


def histories(coefficients, power, order):
    """Of the g that is this polynomial in x."""
    g, x = np.polynomial.Polynomial(coefficients), Z / (1 + Z)
    averages = np.diff(g.integ()(CURVE.edges))[None] / np.diff(CURVE.edges)
    drawn = [g.deriv(m)(x)[None] for m in range(order)]
    values = {"H0": 70.0, "omegam": 0.3, "omk": 0.0, "n_thaw": power}
    return CURVE.evaluator(Z).histories(
        values, Realisation(averages[:, :1], averages, drawn), order
    )


def of_theory(theory, name, z, **values):
    model = build_model(Specification(MODEL.datasets, curve=theory, priors=values))
    columns, nothing = model.priors.columns(np.empty((1, 0))), np.empty((1, 0))
    found = model.curve.evaluator(z).histories(columns, Realisation(nothing, nothing), 1)
    return QUANTITIES[name].evaluate(found)[0]


@given(st.lists(st.floats(-2, 2), min_size=3, max_size=3), st.floats(0, 10))
def test_w_is_its_formula_and_so_never_crosses(coefficients, power):
    w = QUANTITIES["w"].evaluate(histories(coefficients, power, 1))[0]
    theta = np.polyval(coefficients[::-1], Z / (1 + Z)) / (1 + Z) ** (power / 2)
    assert w == pytest.approx(-np.cos(2 * theta), abs=1e-9)


def test_density_and_derivatives_are_those_of_the_formula():
    def w(z):
        x = z / (1 + z)
        return -mpmath.cos(2 * (0.6 - 1.5 * x + x * x) / (1 + z) ** 1.5)

    def density(z):
        return mpmath.exp(3 * mpmath.quad(lambda y: (1 + w(y)) / (1 + y), [0, z]))

    found = histories([0.6, -1.5, 1.0], 3.0, 3)
    assert QUANTITIES["f_de"].evaluate(found)[0] == pytest.approx([*map(density, Z)], rel=2e-4)
    others = [float(term) for term in friedmann.others_series(found.values, 0.3, 3)][::-1]

    def hubble(z):
        dark = friedmann.dark_share(found.values) * density(z)
        return 70 * mpmath.sqrt(mpmath.polyval(others, z - 0.3) + dark)

    for order in (1, 2, 3):
        exact = float(mpmath.diff(hubble, 0.3, order))
        assert found.derivatives[order][0, 1] == pytest.approx(exact, rel=1e-3)


def test_moments_are_those_of_draws():
    values = {"sigma_f": 0.6, "l_f": 0.3, "nu": 2.0, "n_thaw": 2.0}
    prior = MODEL.unknowns.prior(values)
    drawn = CURVE.transformed(values, prior.draw(40_000, np.random.default_rng(0)))
    mean, covariance = CURVE.transformed_moments(values, prior.covariance)
    error = drawn.std(axis=0).max() / 200
    assert mean == pytest.approx(drawn.mean(axis=0), abs=4 * error)
    assert covariance == pytest.approx(np.cov(drawn.T), abs=4 * error)


def test_age_and_densities_are_astropys():
    z, universe = np.array([0, 0.5, 2, 10]), Flatw0waCDM(68, 0.31, w0=-0.8, wa=-0.6)
    values = {"H0": 68, "omegam": 0.31, "w": -0.8, "wa": -0.6}
    assert of_theory("cpl", "age", z, **values) == pytest.approx(universe.age(z).value, rel=2e-4)
    assert of_theory("cpl", "Omega_m", z, **values) == pytest.approx(universe.Om(z))
    assert of_theory("cpl", "Omega_de", z, **values) == pytest.approx(universe.Ode(z))


def test_age_counts_radiation():
    """Planck 2018 VI (arXiv:1807.06209), table 2: 13.797 +- 0.023 Gyr, with lensing."""
    assert gengp.fit("planck2018", theory="lcdm").quantiles("age", 0, 0.5).item() == pytest.approx(
        13.797, abs=0.01
    )


def test_the_path_of_a_constant_w_is_its_integral():
    def speed(z):
        dark = 0.7 * (1 + z) ** 0.6
        return np.sqrt(3 * 0.2 * dark / (dark + 0.3 * (1 + z) ** 3)) / (1 + z)

    found = of_theory("wcdm", "phi", Z, H0=70, omegam=0.3, w=-0.8)
    assert found == pytest.approx([quad(speed, 0, z)[0] for z in Z], abs=2e-4)
    assert np.isnan(of_theory("wcdm", "phi", Z, H0=70, omegam=0.3, w=-1.1)[1:]).all()
    assert of_theory("lcdm", "phi", Z, H0=70, omegam=0.3) == pytest.approx(0, abs=1e-6)


def test_a_theorys_potential_comes_back():
    phi, V = (of_theory("exp_potential", n, Z, H0=70, omegam=0.3, slope=0.8) for n in ("phi", "V"))
    assert np.log(V / V[0]) == pytest.approx(0.8 * phi, abs=2e-4)


def test_an_interaction_keeps_the_sum_of_the_densities():
    values = {"H0": 70, "omegam": 0.3, "xi": 0.2}
    matter, dark = (of_theory("interacting", n, Z, **values) for n in ("Omega_m", "Omega_de"))
    assert matter + dark == pytest.approx(1)
    E = lambda z: of_theory("interacting", "E", np.atleast_1d(z), **values)  # noqa: E731
    a, weights = np.polynomial.legendre.leggauss(40)
    elapsed = weights @ (1 / (0.75 + a / 4) / E(1 / (0.75 + a / 4) - 1)) / 4 * 977.7922 / 70
    today, then = of_theory("interacting", "age", np.array([0.0, 1.0]), **values)
    assert today - then == pytest.approx(elapsed, rel=3e-4)


def test_what_has_no_field_says_so(free):
    with pytest.raises(gengp.InputError, match="use curve: w"):
        gengp.fit("cc32", "se").quantiles("age", 0)
    with pytest.raises(gengp.InputError, match="takes no mean"):
        gengp.fit("cc32", curve="quintessence", mean="cpl")
    with pytest.raises(gengp.InputError, match="no scalar field"):
        free.plot("potential", references=False)
