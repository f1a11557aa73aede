"""Tables of absolute distances and of E(z), made with astropy."""

from dataclasses import replace

import numpy as np
import pytest
from astropy.cosmology import LambdaCDM

import cobaya_gengp as gengp

Z = np.linspace(0.15, 1.5, 10)


def universe(omk):
    return LambdaCDM(70, 0.3, 0.7 - omk)


def table(quantity, omk=0.0, z=Z, share=0.01):
    truth = universe(omk)
    near, far = (truth.comoving_transverse_distance(x).value for x in (z, z + 0.5))
    curvature = omk / truth.hubble_distance.value**2  # Hogg (1999), equation 19
    between = far * np.sqrt(1 + curvature * near**2) - near * np.sqrt(1 + curvature * far**2)
    values = {
        "D_L": truth.luminosity_distance(z).value,
        "D_A": truth.angular_diameter_distance(z).value,
        "D_M": near,
        "D_dt": near * far / between,
        "E": truth.efunc(z),
    }[quantity]
    kind, sources = "expansion" if quantity == "E" else "distance", {"z_source": z + 0.5}
    return gengp.Dataset.from_arrays(
        z,
        values,
        share * values,
        None,
        kind,
        quantity,
        quantity,
        **sources if quantity == "D_dt" else {},
    )


@pytest.mark.parametrize("omk", [0.0, 0.1, -0.1])
@pytest.mark.parametrize("quantity", ["D_L", "D_A", "D_M", "D_dt", "E"])
def test_a_theory_gives_back_the_cosmology(quantity, omk):
    best = gengp.fit(table(quantity, omk), theory="lcdm", priors={"omk": omk}, optimize=True)
    assert best.chi2 < 1e-6 and best.samples.columns["omegam"] == pytest.approx(0.3, abs=1e-4)
    assert best.measures_scale == (quantity != "E")
    assert quantity == "E" or best.samples.columns["H0"] == pytest.approx(70, abs=1e-2)


def holds_the_truth(data, curve, omk):
    result = gengp.fit(data, curve=curve, priors={"omk": omk} if omk else None)
    lower, _, upper = result.quantiles("E", Z[:7])
    assert ((lower < universe(omk).efunc(Z[:7])) & (universe(omk).efunc(Z[:7]) < upper)).all()
    assert not result.measures_scale or result.H0[0] < 70 < result.H0[2]


@pytest.mark.parametrize("curve", ["H", "w", "f_de"])
def test_every_curve_holds_the_truth_of_all_kinds_together(curve):
    shifted = zip(("D_L", "D_A", "D_dt", "E"), (0, 0.01, 0.02, 0.03), strict=True)
    holds_the_truth([table(quantity, 0.1, Z + dz) for quantity, dz in shifted], curve, 0.1)


@pytest.mark.slow
@pytest.mark.parametrize("curve", ["H", "w", "f_de"])
@pytest.mark.parametrize(("quantity", "omk"), [("D_L", 0), ("D_A", 0.1), ("D_M", -0.1), ("E", 0)])
def test_every_curve_holds_the_truth_of_each_kind(quantity, omk, curve):
    holds_the_truth(table(quantity, omk), curve, omk)


@pytest.mark.slow
@pytest.mark.parametrize("omk", [0, 0.1])
@pytest.mark.parametrize("curve", ["w", "f_de"])
def test_curves_with_matter_hold_the_truth_of_lenses(curve, omk):
    holds_the_truth(table("D_dt", omk), curve, omk)


def test_lenses_set_the_scale_of_a_gp_on_h_but_leave_its_shape_free():
    """D_dt is unchanged when a constant is added to 1 / D_M, so H(z) needs other data."""
    with pytest.raises(gengp.InputError, match="lenses alone"):
        gengp.fit(table("D_dt"))
    holds_the_truth([table("D_dt"), table("E", z=Z + 0.03)], "H", 0)


def test_many_sirens_are_interpolated_from_few_nodes():
    z = np.random.default_rng(0).uniform(0.02, 2, 600)
    sirens = table("D_L", z=z, share=0.05)
    noisy = sirens.with_values(sirens.values + sirens.errors * np.sin(40 * sirens.z))
    best = gengp.fit(noisy, theory="lcdm", priors={"H0": 70, "omegam": 0.3}, optimize=True)
    assert len(best.model.observables.observed) <= 64
    chi2 = np.square(np.sin(40 * sirens.z)).sum()
    assert best.log_likelihood == pytest.approx(noisy.log_normalisation - chi2 / 2, abs=1e-3)


@pytest.mark.parametrize("drift", ["step", "power"])
def test_distances_drift_by_the_factor_of_their_magnitudes(drift):
    sirens = replace(table("D_L"), drift=drift, drift_z=0.5)
    name, factor = {
        "step": ("step", 10 ** (0.02 * (Z < 0.5))),
        "power": ("epsilon", (1 + Z) ** 0.1),
    }[drift]
    (mock,) = gengp.mock(sirens, parameters={f"D_L_{name}": 0.1}, noise=False)
    assert mock.values == pytest.approx(sirens.values * factor, rel=1e-6)


@pytest.mark.parametrize("kind", ["hubble", "expansion"])
def test_many_rates_are_interpolated_under_a_smooth_curve(kind):
    z = np.append(0.001, np.random.default_rng(0).uniform(0, 2, 600))
    true = universe(0).efunc(z) * (70 if kind == "hubble" else 1)
    data = gengp.Dataset.from_arrays(z, true * (1 + 0.01 * np.sin(40 * z)), 0.01 * true, kind=kind)
    best = gengp.fit(data, theory="lcdm", priors={"H0": 70, "omegam": 0.3}, optimize=True)
    assert len(best.model.observables.observed) <= 65
    chi2 = np.square(np.sin(40 * z)).sum()
    assert best.log_likelihood == pytest.approx(data.log_normalisation - chi2 / 2, abs=1e-3)
    assert best.chi2 == pytest.approx(chi2, abs=2e-3)
