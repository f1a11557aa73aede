"""Formulas against closed forms and adaptive quadrature, and what is refused."""

import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

import cobaya_gengp as gengp
from cobaya_gengp.physics.cosmology.distances import C_KM_S, ComovingDistance
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.formulas import TextFormula
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.cosmology.theories import BUILT_IN, theory_of

Z = np.array([0.0, 1e-4, 0.1, 0.4, 0.77, 1.0, 1.69, 2.33, 9.0])
FLAT = {"H0": 68.0, "omegam": 0.31}
CPL = {"priors": {"w": [-3, 1], "wa": [-3, 2]}, "lcdm": {"w": -1, "wa": 0}}
FORMS_OF_CPL = [
    gengp.Theory("text", w="w + wa * (1 - a)", **CPL),
    gengp.Theory("function", w=lambda z, w, wa: w + wa * z / (1 + z), **CPL),
    gengp.Theory("density", f_de="7 * a^(-3 * (1 + w + wa)) * np.exp(3 * wa * a)", **CPL),
]


def comoving(theory, values, z=Z):
    return theory.solved(values).comoving(ComovingDistance(z))


def by_quadrature(density, breaks=(), z=Z):
    def integrand(x):
        return C_KM_S / 68 / math.sqrt(0.31 * (1 + x) ** 3 + 0.69 * density(x))

    inside = [[x for x in breaks if x < end] or None for end in z]
    return [
        quad(integrand, 0, x, points=at, epsrel=1e-11)[0] for x, at in zip(z, inside, strict=True)
    ]


@pytest.mark.parametrize("theory", FORMS_OF_CPL, ids=lambda theory: theory.name)
@given(w=st.floats(-2, -0.4), wa=st.floats(-2.5, -0.1), omk=st.floats(-0.1, 0.1))
def test_cpl_as_a_formula_is_the_built_in_one(theory, w, wa, omk):
    values = with_radiation({**FLAT, "w": w, "wa": wa, "omk": omk, "ombh2": 0.0223})
    cpl = THEORIES["cpl"]
    for order, error in enumerate([1e-7, 1e-6, 1e-4, 1e-2, 0.3]):  # in km/s/Mpc, and H is 68
        expected = cpl.hubble(values, Z, order)
        assert theory.hubble(values, Z, order) == pytest.approx(expected, abs=error, rel=error / 10)
    assert comoving(theory, values) == pytest.approx(comoving(cpl, values), rel=1e-8)
    early = theory.early_universe(values)
    for name, expected in cpl.early_universe(values).items():
        assert early[name] == pytest.approx(expected, rel=2e-7)
    assert theory.growth(values).ln_lensing() == pytest.approx(cpl.growth(values).ln_lensing())


@pytest.mark.parametrize("edge", ["0.4", "edge"])
def test_bins_of_w_are_integrated_exactly(edge):
    priors = {name: [-3, 0] for name in ("w1", "w2", "w3")} | {"edge": [0.1, 0.9]}
    theory = theory_of(f"w = where(z < {edge}, w1, w2 * (z < 1) + w3 * (z >= 1))", priors)
    values = {**FLAT, "w1": -0.7, "w2": -1.6, "w3": -0.3, "edge": 0.4}

    def density(z):
        x = 1 + z
        return min(x, 1.4) ** 0.9 * (min(max(x, 1.4), 2) / 1.4) ** -1.8 * (max(x, 2) / 2) ** 2.1

    solved = theory.solved(values)
    assert solved.density_series(Z, 0)[0] == pytest.approx([density(z) for z in Z], rel=1e-7)
    assert comoving(theory, values) == pytest.approx(by_quadrature(density, (0.4, 1)), rel=1e-7)
    # At the very edge of a bin, the derivatives are those of that bin alone.
    f, slope, bend = solved.density_series(np.array([0.4, 1.0]), 2)
    power, x = np.array([-1.8, 2.1]), np.array([1.4, 2.0])
    assert slope == pytest.approx(f * power / x)
    assert bend == pytest.approx(f * power * (power - 1) / (2 * x**2))


@pytest.mark.parametrize("formula", ["sign(zt - z)", lambda z, zt: np.where(z < zt, 2.0, -2.0)])
def test_a_density_that_changes_sign_at_a_free_redshift(formula):
    theory = gengp.Theory("switch", f_de=formula, priors={"zt": [1, 3]})
    switches = np.random.default_rng(0).uniform(0.6, 3, 12)
    found = comoving(theory, {**FLAT, "zt": switches[:, None]})
    for row, zt in zip(found, switches, strict=True):
        expected = by_quadrature(lambda z, zt=zt: np.sign(zt - z), [zt])
        assert row == pytest.approx(expected, rel=1e-7)
    assert theory.has_jumps


def test_growth_follows_a_jump_smoothly():
    """Against the growth equation, solved on each side of the jump."""
    from scipy.integrate import solve_ivp

    theory = gengp.Theory("switch", f_de="sign(zt - z)", priors={"zt": [1, 3]})
    for zt in (1.5, 1.55, 1.6, 1.65):
        state = [0.01, 0.01**1.5 * math.sqrt(0.31)]  # D, and a^3 E D'
        for sign, span in ((-1, (0.01, 1 / (1 + zt))), (1, (1 / (1 + zt), 1))):

            def rates(a, y, sign=sign):
                rate = math.sqrt(0.31 / a**3 + 0.69 * sign)
                return y[1] / (a**3 * rate), 1.5 * 0.31 * y[0] / (a**2 * rate)

            state = solve_ivp(rates, span, state, rtol=1e-9, atol=1e-14).y[:, -1]
        assert theory.growth({**FLAT, "zt": zt}).today == pytest.approx(state[0], rel=5e-4)


@pytest.mark.parametrize("width", [0.3, 0.02, 1e-4])
def test_a_sharp_transition_is_resolved(width):
    theory = theory_of("f_de = 2 + tanh((z - 0.5) / width)", {"width": [1e-5, 1]})
    today = 2 + math.tanh(-0.5 / width)
    near = [0.5 + k * width for k in (-1.5, 0, 1.5)] + [
        0.5 - min(20 * width, 0.4),
        0.5 + 20 * width,
    ]
    expected = by_quadrature(lambda z: (2 + math.tanh((z - 0.5) / width)) / today, near)
    assert comoving(theory, {**FLAT, "width": width}) == pytest.approx(expected, rel=1e-7)
    assert not theory.has_jumps


@pytest.mark.parametrize(
    "text",
    ["w = -1 + 0.1 * sqrt(end - z)", "w = -1 + 0.01 / (end - z)", "f_de = 1 - 99 * (z > end)"],
)
def test_a_formula_is_nan_only_from_where_it_fails(text):
    theory = theory_of(text, {"end": [0.5, 30]})
    found = comoving(theory, {**FLAT, "end": np.array([[0.9], [20.0]])})
    assert np.isfinite(found).tolist() == [(Z < 0.9).tolist(), [True] * len(Z)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-z^2 + 2**-1", -8.5),
        ("(z > 1) - (z > 2) + (2 < z < 4) + (2 < z < 3)", 1),
        ("1 if z > 1 and not z > 5 else 2", 1),
        ("where((z < 1) | (z == 3), ln(e), pi)", 1),
        ("heaviside(z, 0.5) + clip(z, 0, 2) + maximum(z, 7 % 3)", 6),
    ],
)
def test_text_means_what_it_would_in_numpy(text, expected):
    assert TextFormula(text)({"z": np.array(3.0)}) == expected


@given(st.text("az01.+-*/()<>=,[]' _w", max_size=12))
def test_any_text_is_read_or_refused_in_one_line(text):
    try:
        gengp.Theory("any", w=text)
    except gengp.InputError as error:
        assert "\n" not in str(error)


def test_text_is_never_run(tmp_path):
    target = tmp_path / "made"
    for text in (f"open({str(target)!r}, 'w')", "z.tofile('made')", "(lambda: -1)()", "[-1][0]"):
        with pytest.raises(gengp.InputError):
            gengp.Theory("bad", w=text)
    assert not target.exists()


ONE = {"priors": {"w0": [-2, 0]}}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"w": "w0 + (z", **ONE}, "cannot read"),
        ({"w": "w0 + exq(z)", **ONE}, "unknown function 'exq'"),
        ({"w": "w0(1 + z)", **ONE}, r"write w0\*"),
        ({"w": "w0 + w1 * z", **ONE}, "w1, which has no prior"),
        ({"w": lambda z, w0, w1: w0 + w1 * z, **ONE}, "w1, which has no prior"),
        ({"w": "-1 + z", **ONE}, "w0 has a prior, but no formula uses it"),
        ({"w": lambda z, w0: w0 * math.exp(z), **ONE}, "cannot take arrays"),
        ({"w": lambda z, w0: w0 if z < 1 else -1, **ONE}, "cannot take arrays"),
        ({"w": lambda z, w0: w0 * z / z.max(), **ONE}, "each element alone"),
        ({"w": lambda z, w0: None, **ONE}, "returns nothing"),
        ({"w": "w0", "lcdm": {"w0": -0.9}, **ONE}, "lcdm is wrong: with w0 = -0.9"),
        ({"w": "w0", "lcdm": {}, **ONE}, "lcdm is wrong"),
        ({"w": "w0", "lcdm": {"w1": 0}, **ONE}, "lcdm names w1"),
        ({"w": "w0 + (z > 50)", "lcdm": {"w0": -1}, **ONE}, "at z = 100"),
        ({"f_de": "1", "matter": "a**w0", "lcdm": {"w0": -1}, **ONE}, "lcdm is wrong"),
        ({"w": "w0", "priors": {"w0": [0, -2]}}, "prior of w0"),
        ({"w": "w0", "f_de": "1", **ONE}, "exactly one"),
        ({"w": "w0 * phi", **ONE}, "cannot use phi"),
        ({"f_de": "w0 * z", **ONE}, "not zero today"),
        ({"potential": "phi**2"}, "give phi_i a value"),
        ({"potential": "exp(-lambda * phi)"}, "call that parameter lam"),
        ({"potential": "exp(-phi)", "matter": "a"}, "field's equation"),
        ({"w": "-omegam", "priors": {"omegam": [0, 1]}}, "give its prior to the fit"),
        *(
            ({"w": f"-1 + {name}", "priors": {name: [0, 1]}}, f"own {name}_de")
            for name in ("gamma", "tau", "mnu", "sigma8", "rdrag", "ombh2", "Mb", "omegar")
        ),
    ],
)
def test_a_fault_is_refused_at_once_in_one_line(keys, message):
    with pytest.raises(gengp.InputError, match=message) as caught:
        gengp.Theory("mine", **keys)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_theories_pass_the_checks_of_a_user_s(name):
    again = gengp.Theory(f"my_{name}", **BUILT_IN[name])
    assert again.own_parameters == THEORIES[name].own_parameters
    assert pickle.loads(pickle.dumps(again)).record() == again.record()
    with pytest.raises(gengp.InputError, match="built in"):
        gengp.Theory(name, **BUILT_IN[name])


def test_an_interacting_vacuum_expands_as_wcdm():
    """Its matter is omegam' (1+z)^3 and a part that dilutes as the vacuum does."""
    xi = 0.4
    values = with_radiation({**FLAT, "xi": xi, "ombh2": 0.0223, "omk": 0.02})
    early = 0.31 - 0.67 * xi / (3 - xi)
    twin = {**values, "omegam": early, "w": -1 + xi / 3}
    theory, wcdm = THEORIES["interacting"], THEORIES["wcdm"]
    for order in range(3):
        assert theory.hubble(values, Z, order) == pytest.approx(wcdm.hubble(twin, Z, order), 1e-5)
    found = theory.early_universe(values)
    for name, expected in wcdm.early_universe(twin).items():
        assert found[name] == pytest.approx(expected, rel=1e-6)
