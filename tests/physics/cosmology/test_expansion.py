import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cobaya_gengp.physics.cosmology.expansion import THEORIES

pytestmark = pytest.mark.filterwarnings("error")

POINT = {"H0": 68.0, "omegam": 0.31, "omk": -0.07, "w": -0.8, "wa": -0.9}
POINT |= {"P1": 0.4, "P2": -0.2, "Q1": -0.5, "Q2": 0.6, "xi": 0.3, "slope": 0.7}
CLOSED_FORMS = ["lcdm", "wcdm", "cpl", "pade"]


def textbook_square(name, p, z, exp=np.exp):
    """(H / H0)^2, written out independently."""
    density = {
        "lcdm": lambda: 1,
        "wcdm": lambda: (1 + z) ** (3 + 3 * p["w"]),
        "cpl": lambda: (1 + z) ** (3 + 3 * p["w"] + 3 * p["wa"]) * exp(-3 * p["wa"] * z / (1 + z)),
        "pade": lambda: (1 + p["P1"] * z + p["P2"] * z**2) / (1 + p["Q1"] * z + p["Q2"] * z**2),
    }[name]()
    dark = 1 - p["omegam"] - p["omk"]
    return p["omegam"] * (1 + z) ** 3 + p["omk"] * (1 + z) ** 2 + dark * density


def random_columns(count):
    ranges = {"H0": (20, 100), "omegam": (0.01, 0.99), "omk": (-1.5, 1), "w": (-3, 1)}
    rng = np.random.default_rng(1)
    return {name: rng.uniform(*ranges.get(name, (-2, 2)), (count, 1)) for name in POINT}


@pytest.mark.parametrize("name", CLOSED_FORMS)
@pytest.mark.parametrize("order", range(5))
def test_derivatives_match_mpmath(name, order):
    def hubble(z):
        return POINT["H0"] * mp.sqrt(textbook_square(name, POINT, z, mp.exp))

    z = [0.0, 0.4, 2.3]
    with mp.workdps(30):
        expected = [float(mp.diff(hubble, mp.mpf(x), order)) for x in z]
    assert THEORIES[name].hubble(POINT, z, order) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("name", ["ba", "jbp", "exp", "log", "thawing", "mirage"])
def test_formulas_match_mpmath(name):
    """ln f in closed form. Derivatives of w are by differences, so they lose some digits."""
    w, wa = POINT["w"], POINT["wa"]

    def hubble(z):
        a, log = 1 / (1 + z), mp.log(1 + z)
        extra = {
            "ba": wa * mp.log(1 + z**2) / 2,
            "jbp": wa * (1 - a) ** 2 / 2,
            "exp": wa * (mp.e * (mp.ei(-1) - mp.ei(-a)) - log),
            "log": wa * log**2 / 2,
            "thawing": -1.58 * (1 + w) * (log + a - 1),
            "mirage": -3.66 * (1 + w) * (log + a - 1),
        }[name]
        return 68 * mp.sqrt(0.31 / a**3 - 0.07 / a**2 + 0.76 * mp.exp(3 * ((1 + w) * log + extra)))

    z = [0.0, 0.4, 2.3]
    for order, error in enumerate([1e-8, 1e-8, 1e-7, 1e-5, 1e-3]):
        with mp.workdps(30):
            expected = [float(mp.diff(hubble, mp.mpf(x), order)) for x in z]
        assert THEORIES[name].hubble(POINT, z, order) == pytest.approx(expected, rel=error)


@pytest.mark.parametrize("name", [*CLOSED_FORMS, "ba"])
def test_a_batch_equals_its_points(name):
    model, columns, z = THEORIES[name], random_columns(60), np.linspace(0, 3, 7)
    points = [{k: float(v[i, 0]) for k, v in columns.items()} for i in range(60)]
    for order in (0, 3):
        expected = [model.hubble(point, z, order) for point in points]
        np.testing.assert_allclose(model.hubble(columns, z, order), expected, rtol=1e-9)
    assert list(model.is_physical(columns, 3.0)) == [model.is_physical(p, 3.0) for p in points]


@pytest.mark.parametrize("name", CLOSED_FORMS)
def test_is_physical_matches_a_dense_scan(name):
    columns, z = random_columns(1000), np.linspace(0, 2.5, 2001)
    expected = (textbook_square(name, columns, z) > 0).all(axis=1)
    if name == "pade":
        expected &= (1 + columns["Q1"] * z + columns["Q2"] * z**2 > 0).all(axis=1)
    assert 0 < expected.sum() < len(expected)
    np.testing.assert_array_equal(THEORIES[name].is_physical(columns, 2.5), expected)


@pytest.mark.parametrize(("shift", "physical"), [(1e-10, True), (-1e-10, False)])
def test_a_barely_bouncing_universe_is_found(shift, physical):
    # H^2 is proportional to (x - 2)^2 (x + 1) in x = 1 + z at omegam = 1/2, omk = -3/2.
    values = {"H0": 70.0, "omegam": 0.5, "omk": -1.5 + shift}
    assert THEORIES["lcdm"].is_physical(values, 2.33) is physical
    assert THEORIES["lcdm"].is_physical(values, 0.99)


def test_a_narrow_pair_of_poles_is_found():
    values = {**POINT, "Q1": -2.0, "Q2": 1 - 1e-12}
    assert not THEORIES["pade"].is_physical(values, 2.0)
    assert THEORIES["pade"].is_physical(values, 0.9)


def test_a_batch_may_vary_one_parameter_only():
    values = {"H0": np.array([[60.0], [70.0]]), "omegam": 0.3}
    assert THEORIES["lcdm"].is_physical(values, 2.0).tolist() == [True, True]


@pytest.mark.parametrize("order", [0, 2])
def test_negative_square_gives_nan(order):
    hubble = THEORIES["lcdm"].hubble({"H0": 70, "omegam": 0.1, "omk": -1.5}, [0, 2], order)
    assert np.isnan(hubble).tolist() == [False, True]


@given(st.floats(0.01, 0.99), st.floats(-2, 2), st.floats(0, 5))
def test_every_model_contains_lcdm(omegam, a, z):
    values = {"H0": 70, "omegam": omegam, "w": -1, "wa": 0, "P1": a, "Q1": a, "P2": 2, "Q2": 2}
    values |= {"xi": 0, "slope": 0}
    for model in THEORIES.values():
        assert all(param.latex for param in model.declared())
        assert model.hubble(values, z) == pytest.approx(THEORIES["lcdm"].hubble(values, z))
