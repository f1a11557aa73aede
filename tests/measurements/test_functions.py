"""A function in place of the name of a quantity."""

import numpy as np
import pytest

import cobaya_gengp as gengp

Z = np.array([1.0, 0.5, 1.5])


@pytest.fixture(scope="module")
def result():
    return gengp.fit("cc32", "se", tolerance=0.02)


@pytest.fixture(scope="module")
def unscaled():
    return gengp.fit("desi_dr2", theory="lcdm")


def test_it_has_the_band_of_the_quantity_that_it_equals(result):
    def deceleration(cosmo, z):
        return (1 + z) * cosmo("dH", z) / cosmo("H", z) - 1

    expected = result.quantiles("q", Z)
    allowed = 0.03 * np.ptp(expected, axis=0)  # four errors of the two sets of 20,000 draws
    assert (np.abs(result.quantiles(deceleration, Z) - expected) < allowed).all()
    assert result.plot(deceleration, z=Z).get_ylabel() == "deceleration"


def test_redshifts_and_parameters_belong_to_one_curve(result):
    def slope_error(cosmo, z):
        return (cosmo("H", z + 1e-3) - cosmo("H", z - 1e-3)) / 2e-3 - cosmo("dH", z)

    assert np.abs(result.draws(slope_error, Z, 50)).max() < 0.5  # dH itself spreads by over 5
    today = result.draws(lambda cosmo, z: cosmo("H", 0) / cosmo("H0"), Z, 50)
    assert today == pytest.approx(np.ones((50, 3)))


def test_only_what_needs_the_missing_scale_is_refused(unscaled):
    expected = unscaled.draws("H", Z[[1, 0]], 20, rdrag_power=1)
    for function, power in (
        (lambda cosmo, z: cosmo("H", z) * cosmo("rdrag"), 0),
        (lambda cosmo, z: cosmo("H", z), 1),
    ):
        assert unscaled.draws(function, Z[[1, 0]], 20, rdrag_power=power) == pytest.approx(expected)
    for name in ("H", "mu", "age"):
        with pytest.raises(gengp.InputError, match="nothing fixes the scale"):
            unscaled.quantiles(lambda cosmo, z, name=name: cosmo(name, z), Z)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda cosmo: 1, "raised TypeError"),
        (lambda cosmo, z: cosmo("H", z).T, "returned the shape"),
        (lambda cosmo, z: np.log(-cosmo("H", z)), "NaN on every curve"),
        (lambda cosmo, z: cosmo("DM", z), "unknown quantity 'DM'"),
        (lambda cosmo, z: cosmo("H", z - 1), "asked for z = -0.5"),
        (lambda cosmo, z: cosmo("rdrag") * z, "unknown parameter 'rdrag'"),
        (lambda cosmo, z: cosmo("w", z), "w needs omegam"),
    ],
)
def test_a_faulty_function_gets_one_line(result, function, message):
    with pytest.raises(gengp.InputError, match=message):
        result.draws(function, Z, 10)
