import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import logsumexp

from cobaya_gengp import load_data
from cobaya_gengp.numerics.mixture import effective_size
from cobaya_gengp.physics.cosmology import radiation
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.guided.dark_energy import GuidedBoltzmann, GuidedDarkEnergy

DATA = ["desi_dr2", "planck_early", "union3"]
KERNEL = {"sigma_f": 0.4, "l_f": 0.35, "nu": 1.5}
POINT = {**KERNEL, "H0": 66.3, "omegam": 0.3225, "omk": 0.0, "ombh2": 0.0223}
EARLY = {**KERNEL, "ombh2": 0.0223, "omch2": 0.119, "omk": 0.0}


def guided(data=DATA, cls=GuidedDarkEnergy):
    return cls(Specification(load_data(data) if data else (), curve="w", radiation=True), 8)


def draws(model, values, n):
    """Curves, and ln p - ln q, for auxiliary parameters that follow their priors."""
    rng, guide = np.random.default_rng(0), model.guide(values)
    points = np.column_stack([rng.standard_normal((n, 8)), rng.random(n)])
    found = [model.draw(guide, dict(zip(model.auxiliary, p, strict=True))) for p in points]
    return np.array([one.curve for one in found]), np.array([one.log_ratio for one in found])


def log_like(model, values, curves):
    return -0.5 * (model.observables.residual(values, curves) ** 2).sum(axis=-1)


def test_bent_curves_give_the_evidence_of_straight_ones():
    """Plain importance sampling from the Gaussian is the reference. It is far less efficient."""
    model = guided()
    curves, log_ratios = draws(model, POINT, 1500)
    bent = log_like(model, POINT, curves) + log_ratios
    fit = model.guide(POINT).fit
    plain = np.random.default_rng(1).multivariate_normal(fit.mean, fit.covariance, 30_000)
    straight = log_like(model, POINT, plain) + fit.log_evidence
    straight += 0.5 * ((fit.observed - plain @ fit.jacobian.T) ** 2).sum(axis=1)
    error = 0.015  # of the difference, over seeds
    assert logsumexp(bent, b=1 / 1500) == pytest.approx(
        logsumexp(straight, b=1 / 30_000), abs=3 * error
    )
    assert bent.std() < 0.5 and straight.std() > 1.5


def test_with_the_cmb_alone_the_curves_stay_on_its_ridge():
    model = guided(["planck_early"])
    curves, log_ratios = draws(model, POINT, 400)
    logs = log_like(model, POINT, curves) + log_ratios
    assert effective_size(np.exp(logs - logs.max())) > 200


def test_the_ratio_of_a_bent_curve_is_that_of_its_densities():
    """ln p - ln q from the two densities, with the Jacobian of the map by finite differences."""
    spec = Specification(load_data(DATA), curve="w", radiation=True, cells=16)
    model, values = GuidedDarkEnergy(spec, 8), POINT | {"nu": 0.5}
    guide, step = model.guide(values), 1e-4
    sampled = dict.fromkeys(model.auxiliary, 0.9)
    drawn, root = model.draw(guide, sampled), np.linalg.cholesky(guide.fit.covariance)
    straight = super(GuidedDarkEnergy, model).draw(guide, sampled).curve
    assert np.abs(drawn.curve - straight).max() > 1e-3

    def bent(curve):
        return model.bent(guide, curve)[0]

    slopes = [(bent(straight + step * c) - bent(straight - step * c)) / (2 * step) for c in root.T]
    normals = np.linalg.solve(root, straight - guide.mean)
    prior = guide.fit.prior.covariance
    log_q = -0.5 * normals @ normals - np.linalg.slogdet(slopes)[1]
    log_p = -0.5 * (drawn.curve @ np.linalg.solve(prior, drawn.curve) + np.linalg.slogdet(prior)[1])
    assert drawn.log_ratio == pytest.approx(log_p - log_q, abs=1e-4)


def test_at_a_fixed_angle_the_guide_knows_that_H0_follows_the_curve():
    model, angle = guided(cls=GuidedBoltzmann), 1.0410
    curves, log_ratios = draws(model, EARLY | {"thetastar": angle / 100}, 40)

    def values(H0):
        return EARLY | {"H0": H0, "omegam": (0.0223 + 0.119 + radiation.MASSIVE) * (100 / H0) ** 2}

    def exact(curve):
        def angle_at(H0):
            return model.observables.histories(values(H0), curve).values["thetastar"].item()

        return log_like(model, values(brentq(lambda H0: angle_at(H0) - angle, 50, 90)), curve)

    assert (list(map(exact, curves)) + log_ratios).std() < 0.4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("changed", [{"ombh2": 0.08}, {"thetastar": 0.09}, {"omch2": 0.002}])
def test_where_our_early_universe_fails_camb_still_gets_a_curve(changed):
    found = draws(guided(cls=GuidedBoltzmann), EARLY | {"thetastar": 0.0104} | changed, 2)
    assert all(np.isfinite(part).all() for part in found)


@pytest.mark.parametrize(
    ("cls", "values", "expected"),
    [
        (GuidedDarkEnergy, POINT, [0.249239, 0.086081, -0.455302, -0.443617, -5.706828]),
        (
            GuidedBoltzmann,
            EARLY | {"H0": 66.0},
            [0.286292, 0.087963, -0.475442, -0.45099, -5.883487],
        ),
        (
            GuidedBoltzmann,
            EARLY | {"cosmomc_theta": 0.010409},
            [0.026959, 0.074889, -0.371399, -0.481706, -2.762984],
        ),
    ],
)
def test_the_map_from_a_sample_to_its_curve_is_frozen(cls, values, expected):
    """The numbers are those of 0.2.0: its chains mean something else if they change."""
    model = guided(cls=cls)
    sampled = dict(zip(model.auxiliary, np.linspace(-1.5, 0.7, 9), strict=True))
    curve, _, log_ratio = model.draw(model.guide(values), sampled)
    assert [*curve[::21], log_ratio] == pytest.approx(expected, abs=1e-4)
