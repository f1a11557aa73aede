import numpy as np
import pytest
from astropy.cosmology import w0waCDM
from cobaya import LoggedError, get_model, run
from cobaya.yaml import yaml_load_file
from getdist import loadMCSamples

import cobaya_gengp
from cobaya_gengp.physics.cosmology.expansion import CURVATURE, THEORIES

Z = np.array([2.3, 0.0, 0.5, 5.0, 0.5])
PAIRS = [(0.5, 2.3), (0.1, 5.0), (2.3, 0.5)]
EVERYTHING = {
    "Hubble": {"z": Z},
    "angular_diameter_distance": {"z": Z},
    "comoving_radial_distance": {"z": Z},
    "angular_diameter_distance_2": {"z_pairs": PAIRS},
}


def model_of(theory, params, requirements=EVERYTHING, options=None):
    likelihood = {"external": lambda _self: 0.0, "requires": requirements}
    return get_model(
        {"theory": {theory: options}, "likelihood": {"user": likelihood}, "params": params}
    )


def provider_of(*args, **kwargs):
    model = model_of(*args, **kwargs)
    assert model.loglike({}, return_derived=False) == 0
    return model.provider


@pytest.mark.parametrize("name", ["LCDM", "WCDM", "CPL", "Pade"])
def test_class_defaults_describe_the_expansion_model(name):
    cls = getattr(cobaya_gengp, name)
    labels = {key: info["latex"] for key, info in cls.get_defaults()["params"].items()}
    assert labels == {p.name: p.latex for p in (*THEORIES[cls._expansion].declared(), CURVATURE)}


@pytest.mark.parametrize("omk", [-0.2, 0, 0.2])
def test_products_match_astropy(omk):
    params = {"H0": 70, "omegam": 0.3, "omk": omk, "w": -0.8, "wa": -0.7}
    ours, truth = (
        provider_of("cobaya_gengp.CPL", params),
        w0waCDM(70, 0.3, 0.7 - omk, w0=-0.8, wa=-0.7),
    )
    near, far = np.transpose(PAIRS[:2])
    transverse = truth.comoving_transverse_distance
    # Hogg 1999, Eq. 19
    stretch = lambda z: np.sqrt(1 + omk * (transverse(z) / truth.hubble_distance) ** 2)  # noqa: E731
    between = (transverse(far) * stretch(near) - transverse(near) * stretch(far)) / (1 + far)
    for found, expected in [
        (ours.get_Hubble(Z), truth.H(Z).value),
        (ours.get_Hubble(Z, units="1/Mpc"), truth.H(Z).value / 299792.458),
        (ours.get_comoving_radial_distance(Z), truth.comoving_distance(Z).value),
        (ours.get_angular_diameter_distance(Z), truth.angular_diameter_distance(Z).value),
        (ours.get_angular_diameter_distance_2(PAIRS), [*between.value, 0]),
    ]:
        np.testing.assert_allclose(found, expected, rtol=1e-8)


@pytest.mark.parametrize("omk", [-0.1, 0.1])
def test_camb_differs_by_what_radiation_explains(omk):
    shared = {"H0": 70, "omk": omk}
    densities = {"ombh2": 0.022, "omch2": 0.125, "mnu": 0}
    options = {"extra_args": {"num_massive_neutrinos": 0}}
    camb = provider_of("camb", shared | densities, options=options)
    ours = provider_of("cobaya_gengp.LCDM", shared | {"omegam": 0.3})
    # Photons and three massless neutrinos have Omega h^2 = 4.18e-5.
    radiation = 4.18e-5 / 0.49 * ((1 + Z) ** 4 - 1)
    np.testing.assert_allclose(
        camb.get_Hubble(Z), np.sqrt(ours.get_Hubble(Z) ** 2 + 70**2 * radiation), rtol=5e-6
    )
    largest_shift = np.max(camb.get_Hubble(Z) / ours.get_Hubble(Z) - 1)
    for method, z in [("angular_diameter_distance", Z), ("angular_diameter_distance_2", PAIRS)]:
        found, expected = (getattr(theory, f"get_{method}")(z) for theory in (ours, camb))
        np.testing.assert_allclose(found, expected, rtol=largest_shift)


def test_scalars_give_one_element_arrays_that_are_safe_to_change():
    provider = provider_of("cobaya_gengp.LCDM", {"H0": 70, "omegam": 0.3})
    for get in (provider.get_Hubble, provider.get_angular_diameter_distance):
        assert get(0.5).shape == (1,)
        get(0.5)[:] = 0
        assert get(0.5) == get(Z)[2] == get([0.5 + 1e-14]) > 0
        with pytest.raises(LoggedError, match="z = 0.6 was not among"):
            get(0.6)
    with pytest.raises(LoggedError, match="choose from km/s/Mpc, 1/Mpc"):
        provider.get_Hubble(0.5, units="Hz")


def test_later_requests_add_to_earlier_ones():
    model = model_of("cobaya_gengp.LCDM", {"H0": 70, "omegam": 1}, {"Hubble": {"z": [3]}})
    model.loglike({})
    assert model.provider.get_Hubble(3) == pytest.approx(560)
    model.add_requirements({"Hubble": {"z": 0}, "comoving_radial_distance": {"z": [3]}})
    model.loglike({})
    assert model.provider.get_Hubble([3, 0]) == pytest.approx([560, 70])
    assert model.provider.get_comoving_radial_distance(3) == pytest.approx(299792.458 / 70)


@pytest.mark.parametrize(
    ("theory", "params", "product"),
    [
        ("LCDM", {"omk": -1.6}, "Hubble"),  # H^2 < 0 only between the requested redshifts
        ("Pade", {"P1": 0, "P2": 0, "Q1": -2, "Q2": 0.99}, "Hubble"),  # so are the two poles
        ("LCDM", {"omk": -1.49}, "angular_diameter_distance"),  # past the antipode
    ],
)
def test_unphysical_points_are_rejected_only_within_the_range_needed(theory, params, product):
    def loglike(z):
        point = {"H0": 70, "omegam": 0.5, **params}
        return model_of(f"cobaya_gengp.{theory}", point, {product: {"z": z}}).loglike({})[0]

    assert loglike([0.1, 0.3]) == 0
    assert loglike([0.1, 3.0]) == -np.inf


@pytest.mark.parametrize(
    ("requirements", "message"),
    [
        ({"angular_diameter_distance": {"z": [1090]}}, "z = 1090.*radiation: true"),
        ({"angular_diameter_distance_2": {"z_pairs": [(1, 1090)]}}, "z = 1090.*radiation: true"),
        ({"Hubble": {"z": [-0.1]}}, "redshifts start at 0"),
        ({"Hubble": {"z": [1]}, "fsigma8": {"z": [1]}}, "`fsigma8`.*if `params:` has `sigma8"),
    ],
)
def test_impossible_requests_are_refused_at_start_up(requirements, message):
    with pytest.raises(LoggedError, match=message):
        model_of("cobaya_gengp.LCDM", {}, requirements)


def test_stock_supernovae_and_h0_run_on_it(repo, packages_path):
    info = yaml_load_file(str(repo / "yaml/cpl_cc_desi_union3.yaml"))
    info["likelihood"]["H0.riess2020"] = None
    point = {"H0": 70.6, "omegam": 0.33, "w": -0.8, "wa": -0.7, "rdrag": 140}
    loglikes = get_model(info, packages_path=packages_path).loglikes(point, as_dict=True)[0]
    assert loglikes["H0.riess2020"] == pytest.approx(-2)  # 73.2 +- 1.3

    (union3,) = cobaya_gengp.load_data("union3")
    residual = union3.values - w0waCDM(70, 0.33, 0.67, w0=-0.8, wa=-0.7).distmod(union3.z).value
    weights = np.linalg.inv(union3.cov)
    chi2 = residual @ weights @ residual - (weights @ residual).sum() ** 2 / weights.sum()
    assert -2 * loglikes["sn.union3"] == pytest.approx(chi2, abs=1e-4)


# Chronometers: independent quadrature over the same priors. BAO: DESI's own, arXiv:2503.14738.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("stem", "expected", "tolerance"),
    [
        ("lcdm_cc", {"H0": (68.95, 3.99)}, 0.1),
        ("wcdm_cc", {"H0": (70.32, 5.80)}, 0.1),
        ("cpl_cc", {"H0": (70.71, 5.91)}, 0.1),
        ("lcdm_desi", {"omegam": (0.2975, 0.0086), "hrdrag": (101.54, 0.73)}, 0.15),
    ],
)
def test_shipped_inputs_give_the_known_posteriors(repo, tmp_path, stem, expected, tolerance):
    prefix = str(tmp_path / stem)
    run(repo / f"yaml/{stem}.yaml", output=prefix, override={"sampler": {"mcmc": {"seed": 1}}})
    samples = loadMCSamples(prefix, settings={"ignore_rows": 0.3}, no_cache=True)
    for name, (mean, error) in expected.items():
        found = samples.mean(name), samples.std(name)
        assert found == pytest.approx((mean, error), abs=tolerance * error)
