"""A field's density against an independent solution: SciPy's, in cosmic time, with shooting."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

import cobaya_gengp as gengp
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.friedmann import dark_share, others_series, with_radiation

Z = np.array([0.0, 0.05, 0.3, 0.7, 1.3, 2.5, 8.0])


def shooting(potential, slope, phi_i, values, guess):
    """f and w at Z. Time is in 1 / H0, and the field is at rest at a = 1e-8."""

    def solution(log_scale):
        scale = np.exp(log_scale)

        def rates(log_a, y):
            density = y[1] ** 2 / 6 + scale * potential(y[0])
            hubble = np.sqrt(others_series(values, np.expm1(-log_a), 0)[0] + density)
            return y[1] / hubble, -3 * y[1] - 3 * scale * slope(y[0]) / hubble

        times = -np.log1p(Z[::-1])
        phi, speed = solve_ivp(
            rates, (np.log(1e-8), 0), (phi_i, 0), "DOP853", times, rtol=1e-9, atol=1e-11
        ).y[:, ::-1]
        return speed**2 / 6, scale * potential(phi)

    root = brentq(lambda x: sum(solution(x))[0] - dark_share(values), *guess, xtol=1e-9)
    kinetic, height = solution(root)
    return (kinetic + height) / dark_share(values), (kinetic - height) / (kinetic + height)


@pytest.mark.parametrize(
    ("text", "slope", "phi_i", "omk", "guess"),
    [
        ("exp(-0.6 * phi)", lambda x: -0.6 * np.exp(-0.6 * x), 0, 0.0, (-1, 1)),
        ("exp(-1.6 * phi)", lambda x: -1.6 * np.exp(-1.6 * x), 0, 0.0, (-1, 3)),
        ("exp(-1.2 * phi)", lambda x: -1.2 * np.exp(-1.2 * x), 0, 0.15, (-1, 2)),
        ("exp(-1.2 * phi)", lambda x: -1.2 * np.exp(-1.2 * x), 0, -0.1, (-1, 2)),
        ("phi**-2", lambda x: -2 / x**3, 0.01, 0.03, (-1, 2)),  # a tracker
        ("1 + cos(3 * phi)", lambda x: -3 * np.sin(3 * x), 0.02, 0.0, (-1.3, -0.8)),  # a hilltop
        ("1 - 0.8 * phi", lambda x: -0.8, 0, 0.0, (-1, 0.3)),
    ],
)
def test_a_field_agrees_with_shooting(text, slope, phi_i, omk, guess):
    theory = gengp.Theory("field", potential=text, priors={"phi_i": phi_i})
    values = with_radiation({"H0": 68.0, "omegam": 0.31, "omk": omk, "phi_i": phi_i})
    potential = theory.definition.formulas["potential"]
    f, w = shooting(lambda x: potential({"phi": x}), slope, phi_i, values, guess)
    density, change = theory.solved(values).density_series(Z, 1)
    assert density == pytest.approx(f, rel=5e-5)
    assert (1 + Z) * change / (3 * density) - 1 == pytest.approx(w, abs=1e-4)


def test_a_field_that_cannot_dominate_is_rejected():
    """With slope^2 > 3 its share tends to 3 / slope^2 (Copeland, Liddle & Wands 1998)."""
    values = {"H0": 68.0, "omegam": np.array([[0.3], [0.3], [0.9]]), "slope": np.c_[[1.9, 4, 4]]}
    hubble = THEORIES["exp_potential"].hubble(values, Z)
    assert np.isfinite(hubble).all(axis=1).tolist() == [True, False, True]


def test_each_member_of_a_batch_is_solved_as_if_alone():
    rng = np.random.default_rng(1)
    low, high = [0.1, -0.1, 0], [0.6, 0.1, 1.7]
    batch = dict(
        zip(("omegam", "omk", "slope"), rng.uniform(low, high, (6, 3)).T[..., None], strict=True)
    )
    theory = THEORIES["exp_potential"]
    for i, row in enumerate(theory.hubble({"H0": 70.0, **batch}, Z, 2)):
        alone = theory.hubble({"H0": 70.0, **{n: x[i].item() for n, x in batch.items()}}, Z, 2)
        assert row == pytest.approx(alone, rel=1e-5)
