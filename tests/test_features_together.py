"""Where two features meet, a wrong number must not pass in silence."""

import numpy as np
import pytest

import cobaya_gengp as gengp

Z = np.linspace(0.1, 2, 150)


def test_a_comparison_needs_brackets_beside_an_ampersand():
    with pytest.raises(gengp.InputError, match="brackets"):
        gengp.Theory("bin", w="where(z > 0.5 & z < 1, w1, -1)", priors={"w1": [-2, 0]})


def test_a_scatter_is_not_added_to_errors_that_only_guide():
    own = gengp.Measurement(
        "own",
        1.0,
        120.0,
        5.0,
        predict=lambda cosmo: cosmo("H", 1.0),
        log_likelihood=lambda predicted: -np.abs(predicted[:, 0] - 120) / 5,
    )
    with pytest.raises(gengp.InputError, match="its own log_likelihood"):
        gengp.load_data({"data": own, "scatter": 3.0})


def test_a_large_measurement_is_not_interpolated_across_a_step():
    many = gengp.Measurement("many", Z, 70 + 50 * Z, 5.0, predict=lambda cosmo: cosmo("H", Z))
    step = gengp.Theory("jump", w="where(z < 1, w1, -1)", priors={"w1": [-2, 0]})
    with pytest.raises(gengp.InputError, match="across this theory's steps"):
        gengp.fit(many, theory=step)


def test_a_prior_on_h0_must_be_in_both_fits_of_a_test():
    prior = {"H0": {"dist": "norm", "loc": 73.04, "scale": 1.04}}
    with pytest.raises(gengp.InputError, match="differ in that of H0"):
        gengp.fit("cc32", "se").against(gengp.fit("cc32", theory="lcdm", priors=prior))
