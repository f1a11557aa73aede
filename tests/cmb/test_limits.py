"""Where the compression holds, and that it is refused elsewhere."""

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.probes import chi2_of, probe_of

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
        excess.append(compression.chi2(exact) - chi2_of(table, predicted, {}))
    assert np.ptp(excess) < 0.8


@pytest.mark.parametrize(
    ("data", "theory", "priors", "name"),
    [
        ([CMB], "lcdm", {"omk": -0.08}, "omk"),
        ([CMB], "lcdm", {"omk": 0.02}, "omk"),
        ([CMB, "desi_dr2"], "lcdm", {"mnu": 0.9}, "mnu"),
        (["planck_early"], "lcdm", MASSIVE, "mnu"),
        ([CMB], "lcdm", {"mnu": 0.9, "omk": -0.01}, "mnu"),
        ([CMB], "lcdm", {"tau": 0.18}, "tau"),
    ],
)
def test_a_posterior_beyond_the_compression_is_refused(data, theory, priors, name):
    with pytest.raises(AccuracyError, match=f"only while {name} lies in"):
        gengp.fit(data, theory=theory, priors=priors)


def best_chi2(data, **priors):
    return gengp.fit(data, theory="cpl", priors={"wa": 0.0} | priors, optimize=True).chi2


@pytest.mark.parametrize(
    ("priors", "exact"), [({"w": -0.2, "wa": -3.0}, -2.65), ({"w": -1.6}, -3.69)]
)
def test_far_from_the_data_the_chi2_is_within_one_of_the_exact(priors, exact):
    """The exact ones, above LCDM's best, are from CAMB and Planck's likelihoods."""
    gain = best_chi2("planck2018", **priors) - best_chi2("planck2018", w=-1.0)
    assert gain == pytest.approx(exact, abs=1)


@pytest.mark.parametrize(
    ("priors", "cause"),
    [
        ({"w": -1.3, "wa": 1.12}, "density at z = 10"),
        ({"w": -1.3, "wa": 1.12, "omk": -0.012}, "density at z = 10"),
        ({"w": -0.6}, "density at z = 10"),
        ({"w": -0.7}, "density at z = 10"),
        ({"w": -1.6, "omk": -0.03}, "ln_lensing"),
        ({"w": 0.4, "wa": -3.0}, "Sachs-Wolfe"),
    ],
)
def test_where_it_is_not_the_fit_is_refused_with_advice_that_works(priors, cause):
    with pytest.raises(AccuracyError, match=f"{cause}.*outside; use planck_early[^;]*$"):
        best_chi2("planck2018", **priors)
    if "wa" not in priors:
        assert best_chi2("planck_early", **priors) < 0.01


def test_the_guard_reads_the_history_of_any_theory_and_a_negative_share_too():
    for early in (8, -8):  # 1.3% of the density at z = 10
        formula = "1 + (early - 1) * (1 - a)**20 / (10 / 11)**20"
        theory = gengp.Theory("mine", f_de=formula, priors={"early": early})
        with pytest.raises(AccuracyError, match="density at z = 10") as refusal:
            gengp.fit([CMB, "desi_dr2"], theory=theory)
        assert "add BAO" not in str(refusal.value)


def test_bao_are_advised_only_where_they_help():
    with pytest.raises(AccuracyError, match="add BAO, or keep mnu within"):
        gengp.fit("planck_early", theory="lcdm", priors=MASSIVE)
    fitted = gengp.fit(["planck_early", "desi_dr2"], theory="lcdm", priors=MASSIVE)
    assert fitted.samples.upper_limit("mnu") < 0.3
    with pytest.raises(AccuracyError, match="outside; keep mnu within that range$"):
        gengp.fit("planck_early", theory="lcdm", priors={"mnu": 0.9})


def test_w_from_the_cmb_alone_is_planck_s():
    """Planck 2018, arXiv:1807.06209, table 4: the mean is -1.57."""
    mean, deviation = moments(gengp.fit("planck2018", theory="wcdm").samples, "w")
    assert mean == pytest.approx(-1.57, abs=0.2 * deviation)


def test_heavy_neutrinos_and_curvature_are_fitted_together():
    samples = gengp.fit("planck2018", theory="lcdm", priors=MASSIVE | CURVED).samples
    assert samples.upper_limit("mnu") > 0.6 and samples.upper_limit("omk", 0.025) < -0.04


@pytest.mark.slow
def test_a_gp_on_the_density_needs_no_supernovae():
    result = gengp.fit(["desi_dr2", CMB], curve="f_de")
    assert result.H0[0] < 57 and result.H0[2] > 64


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
