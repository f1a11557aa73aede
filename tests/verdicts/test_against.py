"""Tests of any two models. The references are Wilks' theorem, Chernoff's, and separate code."""

import json

import numpy as np
import pytest
from scipy import stats

import cobaya_gengp as gengp
from cobaya_gengp.physics.cosmology.theories import as_specified, theory_of
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.verdicts.any_two import Pair
from cobaya_gengp.verdicts.nesting import has_linear_process, obeys_wilks
from cobaya_gengp.verdicts.null_fits import Fitted, fitted, other_model
from cobaya_gengp.verdicts.significance import against, against_lcdm

LATE = ["desi_dr2", "union3"]
WHOLE = [*LATE, "planck_act_lensing"]
POINT = {name: np.full((1, 1), x) for name, x in {"H0": 68.0, "omegam": 0.3, "omk": 0.0}.items()}
UNIVERSE = {"H0": 67.5, "omegam": 0.311, "ombh2": 0.0224}


def theory(formula, lcdm, **priors):
    return gengp.Theory("toy", w=formula, priors=priors, lcdm=lcdm)


TRANSITION = theory("-1 + jump * (z > when)", {"jump": 0}, jump=[-1, 1], when=[0, 2])


def model_of(curve, **options):
    return build_model(Specification(gengp.load_data(LATE), curve=curve, **options))


@pytest.fixture(scope="module")
def wcdm():
    return gengp.fit(LATE, theory="wcdm", tolerance=0.02)


@pytest.mark.parametrize(
    ("given", "priors", "holds"),
    [
        ("cpl", {}, True),
        ("jbp", {}, True),
        ("wcdm", {"w": [-1, 0]}, False),
        ("exp_potential", {}, False),
        ("exp_potential", {"slope": [-2, 2]}, False),
        (TRANSITION, {}, False),
        (TRANSITION, {"when": 0.5}, True),
        (theory("-1 + w * (z > wa)", {"w": 0, "wa": 1}, w=[-1, 1], wa=[0, 2]), {}, False),
        (theory("-1 + slope", {"slope": 0}, slope=[-1, 1]), {}, True),
        (theory("-1 + x**2", {"x": 0}, x=[-1, 1]), {}, False),
        (theory("-1 + x**3", {"x": 0}, x=[-1, 1]), {}, False),
        (theory("-1 + abs(x)", {"x": 0}, x=[-1, 1]), {}, False),
        (theory("-1 + x + 2 * y", {"x": 0, "y": 0}, x=[-1, 1], y=[-1, 1]), {}, False),
    ],
)
def test_wilks_is_decided_from_the_model(given, priors, holds):
    assert obeys_wilks(model_of(as_specified(theory_of(given)), priors=priors), POINT) is holds


@pytest.mark.parametrize(("curve", "is_linear"), [("w", 1), ("f_de", 1), ("quintessence", 0)])
def test_a_gp_that_acts_as_its_square_is_not_linearised(curve, is_linear):
    model = model_of(curve)
    values = model.priors.columns(np.array([[np.mean(p.typical) for p in model.priors.free]]))
    assert has_linear_process(model, values) == is_linear


def test_lcdm_at_an_edge_halves_the_p_value(wcdm):
    """Chernoff (1954, Ann. Math. Stat. 25, 573). The data prefer w > -1."""
    test = against_lcdm(gengp.fit(LATE, theory="wcdm", priors={"w": [-1, 0]}), with_cpl=False)
    assert test.mocks and test.p_value == pytest.approx(wcdm.against("lcdm").p_value / 2, rel=0.2)


def test_a_parameter_that_acts_as_its_square_gives_the_same():
    result = gengp.fit(LATE, theory=theory("-1 + x**2", {"x": 0}, x=[-1, 1]), tolerance=0.02)
    test = against_lcdm(result, with_cpl=False)
    assert test.p_value == pytest.approx(stats.chi2.sf(-test.delta_chi2, 1) / 2, rel=0.2)


def test_a_name_a_theory_and_a_fit_are_one_null(wcdm):
    cpl = gengp.fit(LATE, theory="cpl", tolerance=0.02)
    spelled = gengp.Theory("constant", w="level", priors={"level": [-3, 1]}, lcdm={"level": -1})
    tests = [cpl.against(other) for other in ("wcdm", wcdm, spelled)]
    expected = cpl.log_evidence - wcdm.log_evidence
    assert [test.log_bayes_factor for test in tests] == pytest.approx([expected] * 3, abs=0.08)
    assert [test.sigma for test in tests] == pytest.approx([tests[0].sigma] * 3, abs=0.2)
    assert tests[0].sigma == pytest.approx(min(tests[0].sigma_by_truth.values()))
    assert tests[0].sigma_by_truth.keys() == {"posterior", "lcdm"}
    assert wcdm.against(spelled).sigma == 0


def test_a_null_called_cpl_survives_its_record(wcdm):
    for test in (wcdm.against("cpl"), wcdm.against_lcdm()):
        assert Significance.from_record(json.loads(json.dumps(test.to_record()))) == test
    assert test.cpl_test.p_value == pytest.approx(stats.chi2.sf(test.lcdm.chi2 - test.cpl.chi2, 2))


def test_the_null_takes_shared_priors_and_keeps_its_own():
    priors = {"omegam": [0.2, 0.4], "log10_l_f": [-0.5, 0]}
    null = build_model(other_model(model_of("w", priors=priors), "quintessence")).priors.describe()
    assert null == model_of("quintessence", priors={"omegam": [0.2, 0.4]}).priors.describe()
    mine = model_of(theory("-1 + w * a", {"w": 0}, w=[-0.5, 0.5]))
    assert build_model(other_model(mine, "wcdm")).priors.describe()["w"] == {"min": -3, "max": 1}


def test_what_cannot_be_compared_says_why(wcdm):
    shoes = {"H0": {"dist": "norm", "loc": 73.04, "scale": 1.04}}
    anchored = gengp.fit(LATE, theory="lcdm", priors=shoes, tolerance=0.02)
    for result, other, why in [
        (wcdm, "quintesence", "unknown theory or curve"),
        (wcdm, gengp.fit("cc32", theory="lcdm"), "two fits of the same data"),
        (wcdm, anchored, "differ in that of H0"),
        (wcdm, wcdm.optimized, "marginalised"),
        (anchored, "H", "normal prior on H0 as data"),
    ]:
        with pytest.raises(gengp.InputError, match=why):
            result.against(other)


def test_a_well_measured_scatter_gives_the_significance_of_known_errors():
    z = np.linspace(0.1, 2, 300)
    (known,) = gengp.mock(gengp.Dataset.from_arrays(z, 70 + 0 * z, 8.0), "wcdm", {"w": -0.7})
    free = gengp.Dataset.from_arrays(z, known.values, 1.0, scatter=[0, 30])
    priors = {"w": [-1, 0], "omegam": 0.3}
    result = gengp.fit(free, theory="wcdm", priors=priors, tolerance=0.02)
    errors = np.hypot(1, result.samples.interval(f"{free.identifier}_scatter")[1])
    held = gengp.Dataset.from_arrays(z, known.values, errors)
    exact = gengp.fit(held, theory="wcdm", priors=priors, tolerance=0.02).against("lcdm")
    assert exact.mocks and result.against("lcdm").sigma == pytest.approx(exact.sigma, abs=0.12)


def test_a_poorly_measured_scatter_gives_ln_b_and_the_reason():
    z = np.linspace(0.2, 2, 6)
    (known,) = gengp.mock(gengp.Dataset.from_arrays(z, 70 + 0 * z, 8.0))
    few = gengp.Dataset.from_arrays(z, known.values, 1.0, scatter=[0, 50])
    test = gengp.fit(few, theory="wcdm", priors={"w": [-1, 0]}, tolerance=0.02).against("lcdm")
    assert test.sigma is None and "scatter" in test.reason and np.isfinite(test.log_bayes_factor)


# The values below are from separate code, with 20,000 linear mocks.


@pytest.mark.parametrize(
    ("supernovae", "of_bounded", "of_crossing", "of_posterior"),
    [
        (["union3"], (1.20, 2.5), (2.07, 3.0), 3.35),
        pytest.param(["des_dovekie"], (0.97, 2.3), (0.55, 2.6), 2.8, marks=pytest.mark.slow),
        pytest.param([], (-0.58, 0.4), (2.03, 2.9), 3.0, marks=pytest.mark.slow),
    ],
)
def test_whether_w_crosses(supernovae, of_bounded, of_crossing, of_posterior):
    data, fits = ["desi_dr2", *supernovae, "planck_act_lensing"], {}
    free, bounded = (gengp.fit(data, curve=c, tolerance=0.02) for c in ("w", "quintessence"))
    crossing = against(free, bounded, fits=fits)
    for test, (log_factor, sigma) in [
        (against_lcdm(bounded, with_cpl=False, fits=fits), of_bounded),
        (crossing, of_crossing),
    ]:
        assert test.log_bayes_factor == pytest.approx(log_factor, abs=0.1)
        assert test.sigma == pytest.approx(sigma, abs=0.2)
    assert crossing.sigma_by_truth["posterior"] == pytest.approx(of_posterior, abs=0.2)


@pytest.mark.slow
def test_the_gp_against_theories():
    gp, fits = gengp.fit(WHOLE, curve="w"), {}
    sigmas = {name: against(gp, name, fits=fits).sigma for name in ("thawing", "jbp", "mirage")}
    assert sigmas["thawing"] == pytest.approx(3.6, abs=0.2) and sigmas["mirage"] < 1
    assert sigmas["jbp"] == pytest.approx(1.9, abs=0.2 + 0.1)  # and our Monte Carlo error
    about_cpl = gengp.fit(WHOLE, curve="w", mean="cpl").against("cpl")
    assert about_cpl.p_value == pytest.approx(0.78, abs=0.08)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "null"),
    [
        ({"theory": "exp_potential"}, "lcdm"),
        ({"theory": TRANSITION}, "lcdm"),
        ({"curve": "w"}, "thawing"),
        ({"curve": "w"}, "quintessence"),
    ],
)
def test_p_values_are_uniform_or_larger_on_exact_mocks_of_lcdm(options, null):
    """One test, made on the mock with no noise, serves them all."""
    result = gengp.fit(gengp.mock(WHOLE, "lcdm", UNIVERSE, noise=False), tolerance=0.02, **options)
    model, fits = result.model, {}
    other, lcdm = (fitted(other_model(model, name), 0, fits) for name in (null, "lcdm"))
    test, origin = Pair(Fitted(model, result, 0), other, lcdm, 0).test()
    p_values = []
    for seed in range(200):
        mock = tuple(gengp.mock(WHOLE, "lcdm", UNIVERSE, seed=seed))
        noise = build_model(with_data(model.spec, mock)).observables.observed
        noise = noise - model.observables.observed
        found = test.p_values(origin + np.pad(noise, (0, len(origin) - len(noise))), seed, 1000)
        p_values.append(np.exp(max(each.log_p for each in found)))
    assert stats.kstest(p_values, "uniform", alternative="greater").pvalue > 0.001
    assert sum(p < 0.0455 for p in p_values) <= stats.binom.isf(0.001, 200, 0.0455)
