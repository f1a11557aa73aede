"""Where the compression holds, and that it is refused elsewhere."""

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.probes import probe_of

CMB = "planck_act_lensing"
CURVED, MASSIVE = {"omk": [-0.3, 0.3]}, {"mnu": [0, 1]}


def moments(samples, name):
    column, weights = samples.columns[name], samples.weights
    return np.average(column, weights=weights), np.sqrt(np.cov(column, aweights=weights))


def test_curvature_from_the_cmb_alone_is_planck_s():
    """Planck 2018, arXiv:1807.06209, equation 47a. Without its own terms, omk is -0.0139."""
    samples = gengp.fit("planck2018", theory="lcdm", priors=CURVED).samples
    assert moments(samples, "omk") == pytest.approx((-0.0106, 0.0065), abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "theory", "priors", "along"),
    [
        ([CMB], "lcdm", CURVED, "omk"),
        (["planck2018"], "lcdm", MASSIVE, "mnu"),
        ([CMB, "desi_dr2"], "cpl", {}, "H0"),
    ],
    ids=["curvature", "mass", "no supernovae"],
)
def test_across_a_weak_posterior_the_chi2_is_that_of_the_band_powers(
    script, compressions, completed, data, theory, priors, along
):
    """At the means of the samples near a parameter's 2.5%, 50% and 97.5% quantiles.

    Those are 4 sigma apart, so a difference of 0.8 between them moves the posterior by 0.1 sigma.
    """
    result, compression = gengp.fit(data, theory=theory, priors=priors), compressions[data[0]]
    values = result.ensemble.spot_checks(2000).values
    order, module = np.argsort(values[along][:, 0]), script("cmb.compression")
    table, excess = probe_of(*gengp.load_data(data[0])), []
    for middle in (50, 1000, 1950):
        near = {
            name: column[order[middle - 40 : middle + 40]].mean() for name, column in values.items()
        }
        parameters, _ = completed(
            {name: np.full((1, 1), x) for name, x in near.items()}, compression
        )
        point = {name: x.item() for name, x in parameters.items() if name in module.FIDUCIAL}
        point["thetastar"] /= 100
        point |= {"mnu": near["mnu"]} if "mnu" in near else {}
        point["logA"] += 0.23 * (near.get("mnu", 0.06) - 0.06)  # which keeps ln_amplitude, roughly
        exact = module.universe(**point)
        own = near | dict(zip(module.COORDINATES, exact.coordinates, strict=True))
        own["omch2"] = own["ombch2"] - own["ombh2"]
        predicted = table.predict(Background(table.data.z, table.data.z, own, None), {})
        excess.append(compression.chi2(exact) - table.chi2(predicted))
    assert np.ptp(excess) < 0.8


@pytest.mark.parametrize(
    ("data", "theory", "priors", "name"),
    [
        ([CMB], "lcdm", {"omk": -0.08}, "omk"),
        ([CMB], "lcdm", {"omk": 0.02}, "omk"),
        ([CMB, "desi_dr2"], "lcdm", {"mnu": 0.9}, "mnu"),
        (["planck_early"], "lcdm", MASSIVE, "mnu"),
        ([CMB], "wcdm", {"w": -1.6}, "H0"),
        ([CMB], "wcdm", {}, "H0"),
        ([CMB], "cpl", {}, "H0"),
    ],
)
def test_a_posterior_beyond_the_compression_is_refused(data, theory, priors, name):
    with pytest.raises(AccuracyError, match=f"only while {name} lies in"):
        gengp.fit(data, theory=theory, priors=priors)


def test_what_planck_early_has_marginalised_is_not_refused():
    result = gengp.fit("planck_early", theory="wcdm", priors={"w": -1.6})
    assert result.H0[1] > 80


@pytest.mark.parametrize("curve", ["w", "f_de"])
def test_a_gp_on_the_cmb_alone_is_refused_at_once(curve):
    with pytest.raises(InputError, match="add BAO, supernovae or a prior on H0"):
        gengp.fit([CMB], curve=curve)


def test_a_prior_on_the_hubble_constant_is_enough():
    H0 = {"dist": "norm", "loc": 73.04, "scale": 1.04}
    w = gengp.fit([CMB], theory="wcdm", priors={"H0": H0}).samples.interval("w")
    assert w[1] == pytest.approx(-1.2, abs=0.03)  # CAMB has H0 = 75.0 at w = -1.25


@pytest.mark.parametrize("other", ["planck2018", "planck_early", "planck_early_desi"])
def test_the_cmb_is_never_counted_twice(other):
    with pytest.raises(InputError, match="count the data twice"):
        gengp.fit([CMB, other, "desi_dr2"], theory="lcdm")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"curve": "H"}, "use curve: w"),
        ({"theory": "lcdm", "priors": {"gamma": [0, 2]}}, "under general relativity"),
        ({"theory": "lcdm", "priors": {"sigma8": [0.5, 1]}}, "sigma8 is derived"),
        ({"theory": "lcdm", "priors": {"mnu": [-1, 1]}}, "must not reach below 0 eV"),
    ],
)
def test_a_model_that_it_cannot_serve_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        gengp.fit([CMB, "desi_dr2"], **options)
