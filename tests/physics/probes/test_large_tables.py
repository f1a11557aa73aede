"""Thousands of growth rates or lenses are predicted at a few nodes, with the same likelihood."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid

import cobaya_gengp as gengp
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.probes import probe_of

GRID = np.linspace(0.05, 4, 64)
FINE = np.linspace(0, 4.2, 20001)
UNIVERSES = st.tuples(st.floats(0.2, 0.45), st.floats(-0.2, 0.2), st.floats(-0.05, 0.05))


def hubble(z, omegam, omk, ripple):
    squared = omegam * (1 + z) ** 3 + omk * (1 + z) ** 2 + 1 - omegam - omk
    return 70 * np.sqrt(squared) * (1 + ripple * np.sin(9 * np.log1p(z)))


def transverse(near, far, universe):
    """Hogg 1999 (astro-ph/9905116), equation 16, with the trapezoid rule."""
    radial = cumulative_trapezoid(70 / hubble(FINE, *universe), FINE, initial=0)
    chi = np.interp(far, FINE, radial) - np.interp(near, FINE, radial)
    return C_KM_S / 70 * chi * np.sinc(np.sqrt(complex(-universe[1])) * chi / np.pi).real


def rate(z):
    return 0.42 + 0.3 * z / (1 + z) ** 2 - 0.05 * z


def reduced_log_likelihood(data, universe, **own):
    probe = probe_of(data)
    part = probe.reduce(GRID)
    z = probe.redshifts(part.z)
    radial = np.interp(
        z, FINE, cumulative_trapezoid(C_KM_S / hubble(FINE, *universe), FINE, initial=0)
    )
    tables = hubble(z, *universe), radial, transverse(0, z, universe), rate(z)
    predicted = probe.predict(Background(part.z, z, {"H0": 70, "omk": universe[1]}, *tables), own)
    if probe.drift:
        predicted = probe.drifted(predicted, part.z, own)
    assert len(part.z) <= 128 and z.max() <= max(data.z.max(), *data.extra.get("z_source", [0, 0]))
    return part.log_constant - np.sum((part.observed - part.whitener @ predicted) ** 2) / 2


def exact_log_likelihood(data, rows):
    return data.log_normalisation - np.sum(((data.values - rows) / data.errors) ** 2) / 2


def distances(z, sources, universe):
    """D_dt where there is a source, and D_A elsewhere."""
    near = transverse(0, z, universe)
    delays = near * transverse(0, sources, universe) / transverse(z, sources, universe)
    return np.where(sources > 0, delays, near / (1 + z))


def lenses(count, share_of_lenses=1.0):
    rng = np.random.default_rng(3)
    z = rng.uniform(0.1, 1.2, count)
    sources = (z + rng.uniform(0.1, 2.8, count)) * (rng.random(count) < share_of_lenses)
    true, labels = distances(z, sources, (0.3, 0, 0)), np.where(sources > 0, "D_dt", "D_A")
    return gengp.Dataset.from_arrays(
        z, true, 0.07 * true, kind="distance", quantities=labels, z_source=sources
    )


LENSES = lenses(400, 0.8)


@given(UNIVERSES, st.sampled_from([None, "power", "step:0.5"]))
def test_lenses_have_the_likelihood_of_all_their_rows(universe, drift):
    z = LENSES.z
    factor = {None: 1, "power": (1 + z) ** 0.1, "step:0.5": 10 ** (0.02 * (z < 0.5))}[drift]
    rows = distances(z, LENSES.extra["z_source"], universe) * factor
    noise = np.random.default_rng(4).standard_normal(len(z))
    data = LENSES.with_values(rows + LENSES.errors * noise).with_drift(drift)
    found = reduced_log_likelihood(data, universe, epsilon=0.1, step=0.1)
    assert found == pytest.approx(exact_log_likelihood(data, rows), abs=0.02)


@pytest.mark.parametrize("fiducials", [[0], [0.27, 0.31], [0, 0.27, 0.31]])
@pytest.mark.parametrize("z", [np.linspace(0.01, 2, 500), np.full(200, 0.5)])
def test_growth_rates_have_the_likelihood_of_all_their_rows(fiducials, z):
    rng, universe = np.random.default_rng(5), (0.35, 0.05, 0.03)
    values, omegam = rng.normal(rate(z), 0.03), rng.choice(fiducials, len(z))
    data = gengp.Dataset.from_arrays(z, values, 0.03, kind="growth", fiducial_omegam=omegam)
    own = data.extra.get("fiducial_H_DA", 0 * z)
    product = hubble(z, *universe) * transverse(0, z, universe) / (1 + z)
    exact = exact_log_likelihood(data, rate(z) * np.where(own > 0, own / product, 1))
    assert reduced_log_likelihood(data, universe) == pytest.approx(exact, abs=0.005)


def test_many_lenses_give_back_their_universe():
    best = gengp.fit(lenses(150), theory="lcdm", optimize=True)
    assert best.chi2 < 1e-3 and best.samples.columns["H0"] == pytest.approx(70, abs=0.01)
