"""Posterior curves of w under `planck2018`, through CAMB and Cobaya's own Planck likelihoods."""

import numpy as np
import pytest
from cobaya import get_model

import cobaya_gengp as gengp
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.solvers.guided.base import Drawn
from cobaya_gengp.solvers.guided.dark_energy import GuidedBoltzmann

pytestmark = pytest.mark.slow

CURVES, SPARE = 100, 4  # the latter make up for failures of CAMB
PLANCK = [
    "planck_2018_highl_plik.TTTEEE_lite_native",
    "planck_2018_lowl.EE",
    "planck_2018_lensing.native",
]
CALIBRATION_ERROR = 0.0025
Z = np.array([0, 0.25, 0.5, 1, 1.5, 2.33])


def exact_model(packages_path):
    free = ("H0", "ombh2", "omch2", "As", "ns", "tau", "A_planck")
    theory = {"guide": ["desi_dr2"], "extra_args": {"lens_potential_accuracy": 4}}
    model = get_model(
        {
            "theory": {"cobaya_gengp.CAMB": theory},
            "likelihood": dict.fromkeys(["cobaya_gengp.GPPrior", *PLANCK]),
            "params": {name: {"prior": [0, 100]} for name in free},
            "packages_path": packages_path,
        }
    )
    model.add_requirements({"fsigma8": {"z": Z}, "sigma8_z": {"z": [0]}})
    return model


@pytest.fixture(scope="module")
def compared(packages_path, bands, compressions, completed):
    """For each curve that CAMB solves: both chi2, our histories, and CAMB's growth."""
    rng = np.random.default_rng(0)
    posterior = gengp.fit(["desi_dr2", "union3", "planck2018"], curve="w").ensemble
    drawn = posterior.spot_checks(CURVES + SPARE)
    values, compressed = completed(drawn.values, compressions["planck2018"], rng)
    values |= {"As": 1e-10 * np.exp(values["logA"]), "A_planck": values["calibration"]}

    model, low_tt = exact_model(packages_path), bands["planck2018"][1]
    names = model.parameterization.sampled_params()
    start = dict(zip(names, model.prior.sample(random_state=rng)[0], strict=True))
    exact, growth = np.full(len(drawn), np.inf), np.empty((len(drawn), len(Z) + 1))
    with pytest.MonkeyPatch.context() as patch:
        for i, curve in enumerate(drawn.known):
            patch.setattr(GuidedBoltzmann, "draw", lambda *_, g=curve: Drawn(g, np.empty(0), 0.0))
            point = start | {name: values[name][i] for name in names if name in values}
            log_likes = model.loglikes(point, as_dict=True, return_derived=False, cached=False)
            if not np.isfinite(total := sum(log_likes[name] for name in PLANCK)):
                continue
            provider, calibration = model.provider, point["A_planck"]
            temperature = {"tt": provider.get_Cl(ell_factor=True)["tt"] / calibration**2}
            misfit = low_tt.values - low_tt.predict(temperature)
            exact[i] = -2 * total + misfit @ np.linalg.solve(low_tt.cov, misfit)
            exact[i] += ((calibration - 1) / CALIBRATION_ERROR) ** 2
            growth[i] = *provider.get_sigma8_z(0), *provider.get_fsigma8(Z)

    solved = np.flatnonzero(np.isfinite(exact))
    print(f"CAMB failed on {len(drawn) - len(solved)} of {len(drawn)} curves")
    assert len(solved) >= CURVES
    averages = drawn.known[solved]
    realisation = Realisation(
        averages[:, :1], averages, [averages @ posterior.model.curve.grid.reading(Z).value.T]
    )
    histories = posterior.model.curve.evaluator(Z).histories(
        drawn.take(solved).values, realisation, 1
    )
    return exact[solved], compressed[solved], histories, growth[solved]


def test_the_exact_chi2_follows_the_compressed_one(compared):
    exact, compressed, *_ = compared
    print(f"chi2 scatters by {exact.std():.2f}, and by {np.std(exact - compressed):.2f} about ours")
    assert exact.std() > 2 and np.std(exact - compressed) < 0.4


def test_reweighting_to_the_exact_likelihood_moves_no_band(compared):
    """So few curves give noisy quantiles, so a band's ends are its mean and standard deviation."""
    exact, compressed, histories, _ = compared
    excess = exact - compressed
    weights = np.exp((excess.min() - excess) / 2)
    quantities = np.hstack(
        [
            *(QUANTITIES[name].evaluate(histories) for name in ("w", "H", "fsigma8")),
            QUANTITIES["f_de"].evaluate(histories)[:, 1:],
            *(histories.values[name] for name in ("omegam", "sigma8", "S8")),
        ]
    )
    scores = (quantities - quantities.mean(axis=0)) / quantities.std(axis=0)
    mean = np.average(scores, axis=0, weights=weights)
    deviation = np.sqrt(np.average((scores - mean) ** 2, axis=0, weights=weights))
    moved = np.abs(mean) + np.abs(deviation - 1)
    print(f"the end of a band moves by at most {moved.max():.3f} sigma")
    assert moved.max() < 0.1


def test_sigma8_and_fsigma8_are_camb_s(compared):
    *_, histories, expected = compared
    sigma8 = histories.values["sigma8"]
    errors = np.abs(np.hstack([sigma8, histories.growth.fsigma8(Z, sigma8)]) / expected - 1)
    print(
        f"sigma8 is off by at most {errors[:, 0].max():.2%}, fsigma8 by {errors[:, 1:].max():.2%}"
    )
    assert errors.max() < 0.006
