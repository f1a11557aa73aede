"""Linear growth and the CMB's lensing, against closed forms, SciPy's integrators and CAMB."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad, solve_ivp
from scipy.special import hyp2f1

from cobaya_gengp.physics.cosmology import friedmann, growth, radiation
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.curves import curve_of
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.guided.equation_of_state import EquationOfState

Z = np.array([0, 0.02, 0.3, 0.7, 1.5, 2.33, 5])
A = 1 / (1 + Z)


def test_matter_alone_grows_as_the_scale_factor():
    structure = THEORIES["lcdm"].growth({"H0": 70.0, "omegam": 1.0})
    assert structure.factor(Z) == pytest.approx(A, rel=1e-12)
    assert structure.rate(Z) == pytest.approx(1, rel=1e-12)
    assert np.isnan(structure.factor([100.0])).all()


@given(omegam=st.floats(0.15, 0.9), w=st.floats(-2, -0.7))
def test_a_constant_w_has_a_hypergeometric_growth(omegam, w):
    """Silveira & Waga 1994, Phys. Rev. D 50, 4890."""

    def exact(a):
        dark = (1 / omegam - 1) * a ** (-3 * w)
        return a * hyp2f1(-1 / (3 * w), (w - 1) / (2 * w), 1 - 5 / (6 * w), -dark)

    structure = THEORIES["wcdm"].growth({"H0": 70.0, "omegam": omegam, "w": w})
    assert structure.today == pytest.approx(exact(1.0), rel=1e-3)
    assert structure.factor(Z) == pytest.approx(exact(A) / exact(1.0), rel=5e-4)
    rate = np.log(exact(A * np.exp(1e-5)) / exact(A * np.exp(-1e-5))) / 2e-5
    assert structure.rate(Z) == pytest.approx(rate, rel=1e-3)


@given(omegam=st.floats(0.2, 0.5), omk=st.floats(-0.1, 0.1))
def test_curved_lcdm_follows_heath_s_integral(omegam, omk):
    """D is proportional to H times the integral of da / (a H)^3: Heath 1977, MNRAS 179, 351."""

    def rate(a):
        return np.sqrt(omegam / a**3 + omk / a**2 + 1 - omegam - omk)

    exact = np.array([rate(a) * quad(lambda b: (b * rate(b)) ** -3, 0, a)[0] for a in A])
    structure = THEORIES["lcdm"].growth({"H0": 70.0, "omegam": omegam, "omk": omk})
    assert structure.factor(Z) == pytest.approx(exact / exact[0], rel=5e-4)


@given(omegam=st.floats(0.2, 0.5), gamma=st.floats(0.2, 1.2))
def test_a_growth_index_replaces_the_equation(omegam, gamma):
    def rate(a):
        return (omegam / (omegam + (1 - omegam) * a**3)) ** gamma

    structure = THEORIES["lcdm"].growth({"H0": 70.0, "omegam": omegam, "gamma": gamma})
    assert structure.rate(Z) == pytest.approx(rate(A), rel=1e-3)
    exact = np.exp([quad(lambda b: rate(b) / b, 1, a)[0] for a in A])
    assert structure.factor(Z) == pytest.approx(exact, rel=5e-4)


def test_growth_under_a_density_that_turns_negative():
    curve = curve_of(Specification((), curve="f_de", z_max=5.0), [])
    middles = (curve.edges[1:] + curve.edges[:-1]) / 2
    averages = -2.5 * middles  # f_de = 1 - 2.5 (1 - a), up to z = 10
    values = friedmann.with_radiation({"H0": 67.0, "omegam": 0.32})
    structure = curve.evaluator(Z).histories(values, Realisation(averages[:1], averages)).growth
    clustering = values["omegam"] - radiation.MASSIVE / 0.67**2

    def slopes(a, state):
        """Of D and of a^3 E D'."""
        density = 1 - 2.5 * (1 - max(a, 1 / 11))
        rate = np.sqrt(friedmann.square_series(values, 1 / a - 1, [density])[0])
        return [state[1] / (a**3 * rate), 1.5 * clustering * state[0] / (a**2 * rate)]

    solved = solve_ivp(slopes, (1e-4, 1), [1, 0], t_eval=A[::-1], rtol=1e-8, atol=1e-12).y[:, ::-1]
    rates = [a * slopes(a, state)[0] / state[0] for a, state in zip(A, solved.T, strict=True)]
    assert structure.factor(Z) == pytest.approx(solved[0] / solved[0, 0], rel=1e-3)
    assert structure.rate(Z) == pytest.approx(rates, rel=1e-3)


def test_a_batch_is_its_members():
    columns = {"H0": np.array([[60.0], [75.0]]), "omegam": np.array([[0.4], [0.25]])}
    columns |= {"omk": np.array([[0.02], [-0.02]]), "mnu": np.array([[0.0], [0.3]])}
    batch = THEORIES["lcdm"].growth(friedmann.with_radiation(columns))
    for row in range(2):
        values = friedmann.with_radiation({name: x[row, 0] for name, x in columns.items()})
        one = THEORIES["lcdm"].growth(values)
        assert batch.fsigma8(Z, 0.8)[row] == pytest.approx(one.fsigma8(Z, 0.8))
        assert batch.take([row]).ln_lensing()[0] == pytest.approx(one.ln_lensing())


def beside_camb(wiggle=0.0, H0=67.4, omk=0.0, lensing=False, **mass):
    """Our histories for 1 + w = wiggle cos(14 x), with CAMB's amplitude; and CAMB's results."""
    camb = pytest.importorskip("camb")
    curve = curve_of(Specification((), curve="w", z_max=5.0), [])
    averages = wiggle * np.diff(np.sin(14 * curve.edges)) / (14 * np.diff(curve.edges))
    early = {"H0": H0, "ombh2": 0.02237, "omch2": 0.12, "omk": omk}
    options = camb.set_params(
        **early | {"mnu": 0.06} | mass,
        num_massive_neutrinos=3 if mass else 1,
        dark_energy_model="ppf",
        ns=0.965,
        redshifts=Z[::-1].tolist(),
        kmax=1.2,
        lmax=300,
        NonLinear="NonLinear_none",
        WantCls=lensing,
        WantTransfer=True,
    )
    forms = EquationOfState(curve.grid)
    options.DarkEnergy.set_w_a_table(forms.a, forms.table(averages))
    results = camb.get_results(options)

    values = friedmann.with_radiation(early | mass | {"omegam": options.omegam})
    structure = curve.growth_of(values, Realisation(averages[:1], averages))
    amplitude = np.log(results.get_sigmaR(12.0, -1, hubble_units=False) / structure.today)
    values["ln_amplitude"] = amplitude
    return values | growth.derived(values, structure, True), structure, results


@pytest.fixture(scope="module")
def planck_s_amplitude():
    return beside_camb()[0]["ln_amplitude"]


@pytest.mark.parametrize(
    "case",
    [
        {"wiggle": 0.7, "omk": -0.02, "mnu": 0.3, "H0": 62.0},
        *(
            pytest.param(case, marks=pytest.mark.slow)
            for case in (
                {},
                {"wiggle": 1.0},
                {"wiggle": -1.0, "H0": 80.0},
                {"omk": 0.05, "H0": 75.0},
                {"omk": -0.05, "H0": 55.0},
                {"mnu": 0.0},
                {"mnu": 0.15},
                {"mnu": 0.3},
                {"wiggle": -0.7, "omk": 0.02, "mnu": 0.3, "H0": 72.0},
            )
        ),
    ],
    ids=str,
)
def test_sigma8_and_fsigma8_are_camb_s(case, planck_s_amplitude):
    values, structure, results = beside_camb(**case)
    if "mnu" not in case:  # then the amplitude follows from the early universe alone
        values |= growth.derived(values | {"ln_amplitude": planck_s_amplitude}, structure, False)
    assert values["sigma8"] == pytest.approx(results.get_sigma8_0(), rel=0.006)
    found = structure.fsigma8(Z, values["sigma8"])
    assert found == pytest.approx(results.get_fsigma8()[::-1], rel=0.006)


@pytest.mark.slow
def test_ln_lensing_follows_camb_s_power_of_the_potential():
    """Planck and ACT measure it to about 0.02, at fixed early physics."""
    cases = [
        {},
        {"wiggle": 1.0},
        {"H0": 60.0},
        {"omk": 0.01, "H0": 72.0},
        {"omk": -0.01, "H0": 63.0},
    ]
    ours, exact = np.transpose(
        [
            (values["ln_lensing"].item(), np.log(results.get_lens_potential_cls(100)[100, 0]))
            for values, _, results in (beside_camb(lensing=True, **case) for case in cases)
        ]
    )
    assert abs(ours[0]) < 0.002 and np.ptp(exact) > 0.03
    assert ours - ours[0] == pytest.approx(exact - exact[0], abs=0.003)
