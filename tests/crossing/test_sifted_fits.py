"""Fits of quintessence. Reference values are from an independent implementation of the model."""

import numpy as np
import pytest
from cobaya import get_model, run
from scipy.special import logsumexp, softmax

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.loading import guided_runs, kept_curves
from cobaya_gengp.solvers.guided.quintessence import GuidedQuintessence
from cobaya_gengp.solvers.models import build_model

pytestmark = pytest.mark.usefixtures("fast_path_only")
POINT = {"sigma_f": 0.4, "l_f": 0.3, "nu": 3.0, "n_thaw": 4.0, "H0": 67.0, "omegam": 0.32, "omk": 0}


def near(quantiles, lower, median, upper):
    """Whether each is within 0.05 of the interval's half width, and the reference's rounding."""
    return quantiles.ravel() == pytest.approx([lower, median, upper], abs=0.05 * (upper - lower))


def test_the_reference_fit(field, data):
    assert near(field.H0, 65.36, 66.59, 67.70)
    assert near(field.quantiles("w", 0), -0.97, -0.81, -0.52)
    assert near(field.quantiles("phi", 1), 0.083, 0.140, 0.184)
    assert near(field.quantiles("V", 0), 0.51, 0.62, 0.68)
    assert near(field.quantiles("V", 1), 0.713, 0.749, 0.785)
    lcdm = gengp.fit(data, theory="lcdm")
    assert field.log_evidence - lcdm.log_evidence == pytest.approx(1.20, abs=0.1)
    assert field.crossing is None
    assert near(field.quantiles("sigma8", 0), *field.samples.interval("sigma8"))


def prior_average(model, values, count):
    """Curves of the prior of g with their exact ln L, for plain Monte Carlo."""
    curves = model.unknowns.prior(values).draw(count, np.random.default_rng(0))
    histories = model.observables.histories(values, curves)
    return curves, model.observables.log_likelihood_of(histories)


def test_every_route_is_the_plain_average_over_the_prior():
    spec = Specification(gengp.load_data("union3"), curve="quintessence", priors=POINT)
    model = build_model(spec)
    curves, log_likes = prior_average(model, POINT, 30_000)
    weights = softmax(log_likes)
    exact, error = logsumexp(log_likes) - np.log(len(curves)), np.sqrt(weights @ weights)
    today = weights @ model.curve.transformed(POINT, curves)[:, 0]

    fit = gengp.fit("union3", curve="quintessence", priors=POINT)
    assert fit.log_evidence == pytest.approx(exact, abs=4 * np.hypot(error, fit.log_evidence_error))
    found = fit.ensemble.weights @ model.curve.transformed(POINT, fit.ensemble.known)[:, 0]
    assert found == pytest.approx(today, abs=0.01)
    assert model.evaluate(POINT)[0] == pytest.approx(exact, abs=0.15)

    guided, terms = GuidedQuintessence(spec, 8), []
    guide, rng = guided.guide(POINT), np.random.default_rng(0)
    for _ in range(200):
        drawn = guided.draw(guide, {"curve_seed": rng.random(), "curve_u0": rng.normal()})
        histories = model.observables.histories(POINT, drawn.curve)
        terms.append(drawn.log_ratio + model.observables.log_likelihood_of(histories))
    ratios = np.exp(np.array(terms) - exact)
    assert ratios.mean() == pytest.approx(1, abs=4 * np.hypot(error, ratios.std() / 200**0.5))


@pytest.mark.parametrize(
    ("more", "priors"),
    [
        (["planck_act_lensing"], {"mnu": [0, 1]}),
        (["gold2018", "cc32"], {"omk": [-0.3, 0.3]}),
        ([{"name": "union3", "drift": "gp"}, "planck_early"], {}),
        ([], {}),
    ],
    ids=["mnu", "growth", "drift", "weak"],
)
def test_other_fits_stay_on_the_fast_path(more, priors):
    fit = gengp.fit(["desi_dr2", *more], curve="quintessence", priors=priors)
    assert fit.log_evidence_error < 0.03
    assert fit.diagnostics["importance_efficiency"] > 0.25


def test_a_tension_that_only_a_phantom_could_resolve_is_flagged():
    """A field can only lower the CMB's H0, which is 4.8 sigma below this prior in LCDM."""
    shoes = {"H0": {"dist": "norm", "loc": 73.04, "scale": 1.04}}
    fit = gengp.fit("planck_act_lensing", curve="quintessence", priors=shoes)
    (prior,) = (part for part in fit.agreement if part.name == "H0")
    assert prior.is_flagged
    assert 4.6 < prior.pull < 6


def test_a_saved_fit_gives_the_same(field, tmp_path):
    field.save(tmp_path)
    loaded = gengp.load_fit(tmp_path)
    assert (loaded.quantiles("V", [0, 1]) == field.quantiles("V", [0, 1])).all()
    assert loaded.against_lcdm().sigma == pytest.approx(2.5, abs=0.2)
    assert loaded.optimized.H0[1] == pytest.approx(field.H0[1], abs=1.1)


@pytest.mark.slow
def test_bands_cover_a_thawing_field(data):
    study = gengp.calibrate(
        data, curve="quintessence", truth="exp_potential", parameters={"slope": 0.8}, mocks=200
    )
    for name in ("w", "V"):  # 200 mocks scatter by 0.02
        assert study.derived[name]["marginalized"].coverage_95.min() > 0.86


def chain_of(route):
    if route == "GP":
        return {"likelihood": {"cobaya_gengp.GP": {"curve": "quintessence", "data": "union3"}}}
    return {
        "theory": {"cobaya_gengp.GPBackground": {"curve": "quintessence"}},
        "likelihood": {"cobaya_gengp.GPPrior": None, "cobaya_gengp.Table": {"data": "union3"}},
    }


@pytest.mark.parametrize("route", ["GP", "GPBackground"])
def test_cobaya_samples_the_thawing_index(route):
    model = get_model(chain_of(route))
    assert "n_thaw" in model.parameterization.sampled_params()
    assert np.isfinite(model.get_valid_point(10, random_state=np.random.default_rng(0))[1].logpost)


@pytest.mark.slow
@pytest.mark.parametrize("route", ["GP", "GPBackground"])
def test_a_chain_agrees_with_the_fit_and_its_report_keeps_the_curves(route, tmp_path, monkeypatch):
    prefix, sampler = str(tmp_path / "run"), {"mcmc": {"max_samples": 1500, "seed": 0}}
    run(chain_of(route) | {"sampler": sampler}, output=prefix, debug=40, no_mpi=True)
    chain, fit = gengp.load_chain(prefix), gengp.fit("union3", curve="quintessence")
    lower, median, upper = fit.quantiles("w", 0.1)[:, 0]
    # So short a chain has some 50 independent samples, whose median is good to 0.2 deviations.
    assert chain.quantiles("w", 0.1)[1] == pytest.approx(median, abs=0.3 * (upper - lower))

    assert main(["report", prefix]) == 0
    monkeypatch.setattr(kept_curves, "correct", lambda *_: pytest.fail("made again"))
    monkeypatch.setattr(guided_runs, "_drawn", lambda *_: pytest.fail("made again"))
    assert (gengp.load_chain(prefix).ensemble.known == chain.ensemble.known).all()
    with pytest.raises(pytest.fail.Exception, match="made again"):
        gengp.load_chain(prefix, burn_in=0.5)
