"""The early universe, through the Cobaya theories, against CAMB."""

import camb
import numpy as np
import pytest
from cobaya import LoggedError, get_model
from scipy.integrate import quad

from cobaya_gengp import load_data
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import build_model

Z = np.array([0.01, 0.5, 2.33, 10.0, 300.0, 1090.0])
CPL, CMB = "cobaya_gengp.CPL", "cobaya_gengp.CMB"
PLANCK = {"H0": 67.36, "ombh2": 0.02237, "omch2": 0.12}


def background(**values):
    options = camb.set_params(**values, mnu=0.06, nnu=3.044, dark_energy_model="ppf")
    return options, camb.get_background(options)


@pytest.fixture(scope="module")
def cpl():
    info = {"theory": {CPL: {"radiation": True}}, "likelihood": {"one": None}}
    model = get_model(info | {"params": {"omk": {"prior": [-0.3, 0.3]}}})
    model.add_requirements({"Hubble": {"z": Z}, "angular_diameter_distance": {"z": Z}})
    return model


@pytest.mark.parametrize("seed", range(50))
def test_cpl_with_curvature_agrees_with_camb(cpl, seed):
    rng = np.random.default_rng(seed)
    ranges = {"H0": (55, 85), "ombh2": (0.015, 0.03), "omch2": (0.06, 0.25), "omk": (-0.1, 0.1)}
    ranges |= {"w": (-1.4, -0.6), "wa": (-2, 0.1)}
    point = {name: rng.uniform(*ends) for name, ends in ranges.items()}
    options, found = background(**point)
    omch2 = point.pop("omch2")
    _, derived = cpl.loglikes(point | {"omegam": options.omegam}, as_dict=True)
    expected = found.get_derived_params()
    assert cpl.provider.get_Hubble(Z) == pytest.approx(found.hubble_parameter(Z), rel=2e-5)
    distances = cpl.provider.get_angular_diameter_distance(Z)
    assert distances == pytest.approx(found.angular_diameter_distance(Z), rel=2e-5)
    for name, value in (*((n, expected[n]) for n in ("rdrag", "thetastar")), ("omch2", omch2)):
        assert derived[name] == pytest.approx(value, rel=2e-5), name


@pytest.mark.parametrize(
    "outside", [{"ombh2": 0.05}, {"omegam": 0.06}, {"w": -0.5, "wa": 0.5}], ids=str
)
def test_outside_the_box_a_point_is_rejected(cpl, outside):
    inside = {"H0": 68, "omegam": 0.3, "omk": 0, "w": -1, "wa": 0, "ombh2": 0.022}
    assert cpl.loglike(inside)[0] == 0
    assert cpl.loglike(inside | outside)[0] == -np.inf


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_derivatives_with_radiation_are_those_of_finite_differences(order):
    values = with_radiation({"H0": 68.0, "omegam": 0.3, "w": -0.8, "wa": -0.5})
    z = np.array([0.3, 100.0, 1000.0])
    up, down = (THEORIES["cpl"].hubble(values, z * s, order - 1) for s in (1.0001, 0.9999))
    assert THEORIES["cpl"].hubble(values, z, order) == pytest.approx((up - down) / (2e-4 * z), 1e-6)


def test_a_wiggly_w_agrees_with_camb():
    model = build_model(Specification(load_data("planck_early"), curve="w"))
    edges = model.sites.edges
    averages = np.diff(-0.3 * np.cos(9 * edges) / 9) / np.diff(edges)  # of 0.3 sin(9 x)
    a = np.append(np.geomspace(1e-5, 1 / 11.0001, 3000), np.linspace(1 / 11, 1, 3000))
    a = np.union1d(a, 1 / 11 - np.geomspace(1e-6, 1e-3, 40))
    options, _ = background(**PLANCK)
    options.DarkEnergy.set_w_a_table(a, -1 + 0.3 * np.sin(9 * (1 - a)) * (a >= 1 / 11))
    expected = camb.get_background(options)
    values = {"H0": 67.36, "omegam": options.omegam, "ombh2": 0.02237, "omk": 0.0}
    found = model.curve.evaluator(Z).histories(values, Realisation(np.empty(0), averages))
    smooth = Z != 10  # CAMB's spline rings at the step in w, so quadrature checks that point
    assert found.derivatives[0][smooth] == pytest.approx(expected.hubble_parameter(Z[smooth]), 2e-5)
    density = np.exp(quad(lambda x: 0.9 * np.sin(9 * x) / (1 - x), 0, 10 / 11)[0])
    assert model.curve.density_at({}, Realisation(np.empty(0), averages), 10.0) == pytest.approx(
        density, 1e-5
    )
    assert found.comoving == pytest.approx(expected.comoving_radial_distance(Z), rel=2e-5)
    for name in ("rdrag", "thetastar"):
        assert found.values[name] == pytest.approx(expected.get_derived_params()[name], rel=2e-5)


@pytest.mark.parametrize("theory", ["camb", "cobaya_gengp.LCDM"])
def test_the_compressed_cmb_under_any_theory(theory):
    """The means and covariance are those of Lemos & Lewis 2023."""
    options, found = background(**PLANCK)
    offset = np.array([found.get_derived_params()["thetastar"] / 100, 0.02237, 0.14237])
    offset -= [0.0104103, 0.02223, 0.14143]
    cov = [[0.006621, 0.12444, -1.1929], [0.12444, 21.344, -94.001], [-1.1929, -94.001, 1488.4]]
    own = {"H0": 67.36, "ombh2": 0.02237, "omegam": options.omegam}
    info = {"theory": {theory: {} if theory == "camb" else {"radiation": True}}}
    info["likelihood"] = {CMB: None}
    model = get_model(info | {"params": PLANCK if theory == "camb" else own})
    expected = offset @ np.linalg.solve(cov, offset) * 1e9
    assert -2 * model.loglike({})[0] == pytest.approx(expected, abs=0.01)


def test_the_cmb_without_radiation_names_the_option():
    with pytest.raises(LoggedError, match="`radiation: true`"):
        get_model({"theory": {CPL: None}, "likelihood": {CMB: None}})


@pytest.mark.parametrize("mnu", [0.0, 0.06, 0.3, 0.6])
def test_three_massive_neutrinos_agree_with_camb(mnu):
    """The formulas leave out that a mass moves recombination. Planck knows r_d to 2e-3."""
    values = {"H0": 66.0, "ombh2": 0.0224, "mnu": mnu, "omk": 0.01}
    options = camb.set_params(**values, omch2=0.119, num_massive_neutrinos=3)
    exact, z = camb.get_background(options), np.array([0.5, 2.33, 50])
    values = with_radiation(values | {"omegam": options.omegam})
    assert THEORIES["lcdm"].hubble(values, z) == pytest.approx(exact.hubble_parameter(z), rel=2e-5)
    found, expected = THEORIES["lcdm"].early_universe(values), exact.get_derived_params()
    for name in ("rdrag", "thetastar"):
        assert found[name] == pytest.approx(expected[name], rel=3e-5 + 5e-4 * mnu**2), name
