from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from astropy.cosmology import w0waCDM
from hypothesis import given
from hypothesis import strategies as st

from cobaya_gengp.physics.cosmology.distances import C_KM_S, ComovingDistance
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.quantities import (
    QUANTITIES,
    ExpansionHistory,
    transition_redshifts,
)

pytestmark = pytest.mark.filterwarnings("error")

Z = np.array([0.1, 0.7, 2.3])


def cpl_curves(z=Z, H0=70.0, omegam=0.3, omk=0.0, w=-1.0, wa=0.0):
    point = {"H0": H0, "omegam": omegam, "omk": omk, "w": w, "wa": wa, "sigma8": 0.8}
    values = {name: np.array([[value]]) for name, value in point.items()}
    hubble = partial(THEORIES["cpl"].hubble, values)
    derivatives = np.array([hubble(z, order) for order in range(5)])
    comoving = ComovingDistance(z)(hubble)
    return ExpansionHistory(z, derivatives, values, comoving, THEORIES["cpl"].growth(values))


@pytest.mark.parametrize("omk", [-0.1, 0.0, 0.1])
def test_quantities_match_astropy(omk):
    truth = w0waCDM(70, 0.3, 0.7 - omk, w0=-0.8, wa=-0.6)
    transverse, radial = truth.comoving_transverse_distance(Z).value, C_KM_S / truth.H(Z).value
    w, dark = truth.w(Z), truth.Ode(Z)
    expected = {
        "H": truth.H(Z).value,
        "E": truth.efunc(Z),
        "q": (truth.Om(Z) + (1 + 3 * w) * dark) / 2,
        "j": 1 - truth.Ok(Z) + dark * (4.5 * w * (1 + w) + 1.5 * -0.6 / (1 + Z)),
        "f_de": truth.de_density_scale(Z),
        "w": w,
        "D_M": transverse,
        "D_A": truth.angular_diameter_distance(Z).value,
        "D_L": truth.luminosity_distance(Z).value,
        "D_H": radial,
        "D_V": (Z * transverse**2 * radial) ** (1 / 3),
        "mu": truth.distmod(Z).value,
    }
    curves = cpl_curves(omk=omk, w=-0.8, wa=-0.6)
    for name, values in expected.items():
        np.testing.assert_allclose(QUANTITIES[name].evaluate(curves), [values], 1e-8, err_msg=name)


@given(st.floats(0.1, 0.6), st.floats(-0.2, 0.2))
def test_om_is_omegam_in_lcdm_down_to_zero(omegam, omk):
    curves = cpl_curves(np.array([0, 1e-15, 1e-9, 9e-7, 2e-6, 1e-3, 2]), omegam=omegam, omk=omk)
    np.testing.assert_allclose(QUANTITIES["Om"].evaluate(curves), omegam, atol=1e-6)


@pytest.mark.parametrize("name", QUANTITIES)
@pytest.mark.parametrize("z", [Z, np.array([0.0, 1.0])])
def test_declared_needs_suffice(name, z):
    quantity, full = QUANTITIES[name], cpl_curves(z, w=-0.8)
    needed = {
        "omegam": quantity.needs_omegam or quantity.needs_whole_expansion,
        "sigma8": quantity.needs_sigma8,
    }
    bare = replace(
        full,
        derivatives=full.derivatives[: quantity.order_at(z) + 1],
        comoving=full.comoving if quantity.needs_distance else None,
        values={k: v for k, v in full.values.items() if needed.get(k, True)},
        growth=full.growth if quantity.needs_growth or quantity.needs_whole_expansion else None,
    )
    np.testing.assert_array_equal(quantity.evaluate(bare), quantity.evaluate(full))
    rescaled = quantity.evaluate(cpl_curves(z, H0=35.0, w=-0.8))
    assert np.allclose(rescaled, quantity.evaluate(full)) == quantity.scale_free


@pytest.mark.parametrize("name", QUANTITIES)
def test_only_h_and_its_derivatives_survive_a_negative_h(name):
    curves, quantity = cpl_curves(), QUANTITIES[name]
    for broken in (
        replace(curves, values={**curves.values, "H0": 0 * curves.H0}),
        replace(curves, derivatives=curves.derivatives * [0, -1, -1]),
    ):
        assert (np.isnan(quantity.evaluate(broken)) != quantity.linear).all()


def test_transition_redshifts():
    z = np.linspace(0, 3, 601)
    lcdm = QUANTITIES["q"].evaluate(cpl_curves(z))[0]
    q = np.array([lcdm, np.cos(3 * z), z + 1, np.where(z < 1, -1, np.nan)])
    first, changes = transition_redshifts(z, q)
    np.testing.assert_allclose(first, [(1.4 / 0.3) ** (1 / 3) - 1, np.pi / 2, np.nan, np.nan], 1e-5)
    assert changes.tolist() == [1, 3, 0, 0]
