"""Growth where neutrinos cluster, against CAMB 2.0.5 with three equal masses and ombh2 = 0.0224."""

import numpy as np
import pytest

from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.friedmann import with_radiation

Z = np.array([2, 0.5, 0])
# mnu, H0, omegam and w; then sigma8 and f sigma8 at Z.
CAMB = [
    ((0.3, 67.4, 0.315, -1), (0.3095, 0.5664, 0.7346), (0.2991, 0.4344, 0.3901)),
    ((0.6, 67.4, 0.315, -1), (0.2824, 0.5145, 0.6662), (0.2746, 0.3967, 0.3554)),
    ((1.0, 67.4, 0.315, -1), (0.2502, 0.4543, 0.5876), (0.2449, 0.3519, 0.3148)),
    ((2.0, 67.4, 0.315, -1), (0.1885, 0.3413, 0.4412), (0.1859, 0.2657, 0.2372)),
    ((3.0, 67.4, 0.315, -1), (0.1458, 0.2644, 0.3420), (0.1441, 0.2057, 0.1837)),
    ((2.0, 60.0, 0.45, -1), (0.2023, 0.3789, 0.5111), (0.2021, 0.3258, 0.3343)),
    ((1.0, 67.4, 0.315, -0.7), (0.2410, 0.4158, 0.5292), (0.2206, 0.2929, 0.2797)),
]


def growth_of(mnu, H0=67.4, omegam=0.315, w=-1.0):
    return THEORIES["wcdm"].growth(with_radiation({"mnu": mnu, "H0": H0, "omegam": omegam, "w": w}))


@pytest.mark.parametrize(("values", "sigma8", "fsigma8"), CAMB)
def test_sigma8_and_fsigma8_are_camb_s(values, sigma8, fsigma8):
    growth = growth_of(*values)
    assert sigma8[-1] * growth.factor(Z) == pytest.approx(sigma8, rel=0.005)
    assert growth.fsigma8(Z, sigma8[-1]) == pytest.approx(fsigma8, rel=0.005)


def test_the_rate_is_that_of_the_factor():
    growth, a = growth_of(2.0), np.array([23, 24, 25]) / 48
    slope = np.gradient(np.log(growth.factor(1 / a - 1)), np.log(a))[1]
    assert growth.rate([1.0]) == pytest.approx(slope, rel=1e-3)


def test_a_sample_does_not_depend_on_the_rest_of_its_batch():
    masses = np.random.default_rng(0).uniform(0, 1, (12, 1))
    alone = [growth_of(mass).fsigma8(Z, 0.8) for mass in masses[:, 0]]
    assert growth_of(masses).fsigma8(Z, 0.8) == pytest.approx(np.array(alone), rel=1e-12)


def test_lcdm_has_no_excess_of_the_sachs_wolfe_effect_whatever_its_neutrinos():
    growth = growth_of(np.array([[0.0], [1.0]]), np.array([[73.0], [55.0]]))
    assert growth.excess_sachs_wolfe() == pytest.approx(0, abs=1e-9)
