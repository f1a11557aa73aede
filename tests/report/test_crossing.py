from dataclasses import replace

import numpy as np
import pytest

from cobaya_gengp import fit
from cobaya_gengp.report.crossing import crossing_numbers

Z = np.linspace(0, 2, 41)


def test_the_prior_of_a_gp_has_sheppards_probability(w_fit):
    """Two zero-mean normals have given opposite signs with probability arccos(rho) / (2 pi)."""
    found = crossing_numbers(w_fit, Z, 0)
    rho = np.exp(-0.5 * (0.5 / 0.4) ** 2)  # z = 0 and 1 lie 0.5 apart in z / (1+z)
    chance = found["w0_above_w1_below"]
    assert chance["prior_probability"] == pytest.approx(np.arccos(rho) / (2 * np.pi), abs=0.008)
    assert chance["probability"] > 0.9
    # Rice's mean number of crossings bounds the chance of one; so do opposite signs at the ends.
    ends = np.arccos(np.exp(-0.5 * (2 / 3 / 0.4) ** 2)) / np.pi
    assert ends < found["w_crossing"]["prior_probability"] < 2 / 3 / 0.4 / np.pi


@pytest.fixture(scope="module")
def cpl():
    return fit("desi_dr2", theory="cpl", priors={"H0": 67, "rdrag": 147, "omegam": 0.32})


def test_cpl_crosses_where_its_parameters_say(cpl):
    found, weights = crossing_numbers(cpl, Z, 0), cpl.samples.weights
    w, wa = (cpl.samples.columns[name] for name in ("w", "wa"))
    x = -(1 + w) / wa
    crosses = (x > 0) & (x < 2 / 3)
    assert found["w_crossing"]["probability"] == pytest.approx(weights @ crosses, abs=0.01)
    median = np.quantile(
        (x / (1 - x))[crosses], 0.5, weights=weights[crosses], method="inverted_cdf"
    )
    assert found["w_crossing"]["z"]["median"] == pytest.approx(median, abs=0.01)
    # Triangles in the prior's box, 1 + w in [-2, 2] by wa in [-3, 2].
    assert found["w_crossing"]["prior_probability"] == pytest.approx((3 + 4 / 3) / 20, abs=0.01)
    assert found["w0_above_w1_below"]["prior_probability"] == pytest.approx(2.25 / 20, abs=0.01)


def test_a_prior_that_cannot_be_drawn_is_not_guessed(cpl):
    tied = replace(cpl, priors={**cpl.priors, "wa": "lambda w: -3 * (1 + w)"})
    assert crossing_numbers(tied, Z, 0)["w_crossing"]["prior_probability"] is None


@pytest.mark.parametrize("theory", ["lcdm", "wcdm"])
def test_rounding_in_a_constant_w_is_no_crossing(theory):
    assert crossing_numbers(fit("cc32", theory=theory, optimize=True), Z, 0) == {}
