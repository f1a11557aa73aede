"""Fits of theories: published values, evidences against quadrature, mocks and saved fits."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid
from scipy.special import logsumexp

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.physics.cosmology.theories import theory_of

WHOLE = ["desi_dr2", "union3", "planck_act_lensing"]
EARLY = ["desi_dr2", "union3", "planck_early"]
LATE = ["desi_dr2", "union3"]
JBP = {"priors": {"w0": [-3, 1], "w1": [-3, 2]}, "lcdm": {"w0": -1, "w1": 0}}
Z = np.array([0.0, 0.5, 1.0, 2.0])


@pytest.fixture(scope="module")
def lcdm():
    return gengp.fit(WHOLE, theory="lcdm")


# An independent calculation with the same data and priors: delta chi2 and ln B, each good to 0.1.
# DESI's own delta chi2 (arXiv:2503.14743, table 3) are -16.2 for mirage and -2.5 for thawing.
@pytest.mark.parametrize(
    ("name", "delta_chi2", "log_bayes", "parameter", "centre", "error"),
    [
        ("mirage", -16.03, 5.09, "w", -0.710, 0.082),
        pytest.param("thawing", -2.66, -2.14, "w", -0.916, 0.052, marks=pytest.mark.slow),
        pytest.param("ba", -17.37, 2.09, "wa", -0.52, 0.13, marks=pytest.mark.slow),
        pytest.param("exp", -17.74, 2.75, "wa", -0.81, 0.21, marks=pytest.mark.slow),
        pytest.param("log", -17.84, 2.72, "wa", -0.72, 0.20, marks=pytest.mark.slow),
        pytest.param("jbp", -13.56, 1.49, "wa", -2.33, 0.52, marks=pytest.mark.slow),
        pytest.param("exp_potential", -1.96, -0.13, "slope", 0.58, 0.28, marks=pytest.mark.slow),
    ],
)
def test_the_built_in_theories(lcdm, name, delta_chi2, log_bayes, parameter, centre, error):
    result = gengp.fit(WHOLE, theory=name)
    assert result.optimized.chi2 - lcdm.optimized.chi2 == pytest.approx(delta_chi2, abs=0.1)
    assert result.log_evidence - lcdm.log_evidence == pytest.approx(log_bayes, abs=0.1)
    lower, median, upper = result.samples.interval(parameter)
    assert (median, (upper - lower) / 2) == pytest.approx((centre, error), abs=0.1 * error)


def test_cpl_as_text_and_as_a_function_gives_the_built_in_fit():
    keys = {"priors": {"w": [-3, 1], "wa": [-3, 2]}, "lcdm": {"w": -1, "wa": 0}}
    built_in = gengp.fit(LATE, theory="cpl")
    for formula in ("w + wa * (1 - a)", lambda a, w, wa: w + wa * (1 - a)):
        result = gengp.fit(LATE, theory=gengp.Theory("mine", w=formula, **keys))
        assert result.log_evidence == pytest.approx(built_in.log_evidence, abs=1e-3)
        for name in ("w", "f_de", "q", "j", "H0_D_M_over_c", "f"):
            assert result.quantiles(name, Z) == pytest.approx(built_in.quantiles(name, Z), abs=1e-3)


def test_an_interacting_vacuum_has_the_best_fit_of_wcdm_and_its_own_densities():
    result, wcdm = (gengp.fit(EARLY, theory=x, optimize=True) for x in ("interacting", "wcdm"))
    best = {name: column.item() for name, column in result.ensemble.values.items()}
    twin = {name: column.item() for name, column in wcdm.ensemble.values.items()}
    assert result.chi2 == pytest.approx(wcdm.chi2, abs=1e-3)
    assert -1 + best["xi"] / 3 == pytest.approx(twin["w"], abs=1e-3)
    assert best["omch2"] == pytest.approx(twin["omch2"], rel=1e-4)
    assert best["omegam"] > twin["omegam"] + 0.01
    assert result.quantiles("f_de", Z)[1] == pytest.approx((1 + Z) ** best["xi"])
    assert result.quantiles("age", Z) == pytest.approx(wcdm.quantiles("age", Z), rel=1e-3)
    with pytest.raises(gengp.InputError, match="changes growth"):
        result.quantiles("f", Z)


@pytest.mark.parametrize(
    ("data", "advice"), [(WHOLE, "use planck_early"), ([*EARLY, "gold2018"], "leave out growth")]
)
def test_an_interaction_refuses_growth(data, advice):
    with pytest.raises(gengp.InputError, match=advice):
        gengp.fit(data, theory="interacting")


def evidence_on_a_grid(density, ranges, counts):
    """ln Z of cc32, with H0 and omegam on a grid too. `density` takes z and the parameters."""
    (data,) = gengp.load_data("cc32")
    inverse = np.linalg.inv(data.cov)
    constant = -np.linalg.slogdet(2 * np.pi * data.cov)[1] / 2
    axes = [
        low + (high - low) * (np.arange(n) + 0.5) / n
        for (low, high), n in zip([(0.01, 0.99), *ranges], [80, *counts], strict=True)
    ]
    omegam, *own = np.array(list(itertools.product(*axes))).T[..., None]
    with np.errstate(invalid="ignore"):
        shape = np.sqrt(omegam * (1 + data.z) ** 3 + (1 - omegam) * density(data.z, *own))
    H0 = np.arange(20.5, 100)[:, None]
    chi2 = H0**2 * np.vecdot(shape @ inverse, shape) - 2 * H0 * (shape @ inverse @ data.values)
    chi2 = np.nan_to_num(chi2 + data.values @ inverse @ data.values, nan=np.inf)
    return constant + logsumexp(-chi2 / 2) - np.log(chi2.size)


@pytest.mark.parametrize(
    ("text", "density", "priors"),
    [
        (  # two modes, of unequal widths
            "w = -1 + 9 * (x - 1) * (x + 2)",
            lambda z, x: (1 + z) ** (27 * (x - 1) * (x + 2)),
            {"x": [-2.2, 1.5]},
        ),
        pytest.param(
            "f_de = where(z < zt, 1, level)",
            lambda z, zt, level: np.where(z < zt, 1, level),
            {"zt": [0.5, 1.5], "level": [-1, 3]},
            marks=pytest.mark.slow,
        ),
        ("w = -1 + sqrt(x)", lambda z, x: (1 + z) ** (3 * np.sqrt(x)), {"x": [-1, 1]}),
    ],
)
def test_the_evidence_agrees_with_quadrature(text, density, priors):
    counts = [600] if len(priors) == 1 else [100, 10]
    expected = evidence_on_a_grid(density, priors.values(), counts)
    assert gengp.fit("cc32", theory=text, priors=priors).log_evidence == pytest.approx(
        expected, abs=0.03
    )


@pytest.mark.slow
def test_a_transition_at_a_free_redshift_has_its_whole_tail():
    """The values are from Laplace's method at each of 60 x 100 points of dw and zt."""
    result = gengp.fit(
        WHOLE, theory="w = -1 + dw * (z < zt)", priors={"dw": [-1, 1], "zt": [0.05, 2]}
    )
    assert result.log_evidence == pytest.approx(38.596, abs=0.03)
    assert result.samples.interval("dw") == pytest.approx([0.117, 0.25, 0.517], abs=0.034)


def test_a_parameter_that_the_data_ignore_costs_no_evidence():
    result = gengp.fit(LATE, theory="w = -1 + far * (z > 5)", priors={"far": [-1, 0.5]})
    assert result.log_evidence == pytest.approx(
        gengp.fit(LATE, theory="lcdm").log_evidence, abs=0.04
    )
    assert "far" in result.diagnostics["unconstrained"]


def test_the_rejected_share_of_the_prior_is_given():
    result = gengp.fit("cc32", theory="w = -1 + sqrt(x)", priors={"x": [-1, 3]})
    assert result.diagnostics["rejected_prior_share"] == pytest.approx(0.25, abs=0.002)
    assert any("25% of the prior" in note for note in result.notes)
    # Past z = 10 its density goes as (1+z)^(3 + 3 x), which is too much for x above about -0.18.
    result = gengp.fit(
        EARLY, theory="w = where(z < 10, -1, x)", priors={"x": [-1, 1], "omegam": 0.3}
    )
    x = np.log(2e-3 * (0.3 / 0.7 + 0.14) * 1091**3) / (3 * np.log(1091 / 11)) - 1
    assert result.diagnostics["rejected_prior_share"] == pytest.approx((1 - x) / 2, abs=0.02)


@pytest.mark.parametrize("kind", ["hubble", "sn"])
def test_a_large_table_is_not_interpolated_across_a_jump(kind):
    theory = gengp.Theory("jump", f_de="1 - 0.2 * (z > zt)", priors={"zt": [0.01, 1]})
    z, zt = np.geomspace(0.01, 2, 600), 0.0537
    fine = np.union1d(np.linspace(0, 2, 200_001), z)
    rate = 70 * np.sqrt(0.3 * (1 + fine) ** 3 + 0.7 * (1 - 0.2 * (fine > zt)))
    distance = 299792.458 * cumulative_trapezoid(1 / rate, fine, initial=0) * (1 + fine)
    at = np.searchsorted(fine, z)
    values, error = (rate[at], 0.5) if kind == "hubble" else (5 * np.log10(distance[at]) + 25, 0.1)
    data = gengp.Dataset.from_arrays(z, values, error, kind=kind)
    best = gengp.fit(data, theory=theory, priors={"H0": 70, "omegam": 0.3, "zt": zt}, optimize=True)
    assert best.log_likelihood == pytest.approx(best.probes[0].log_normalisation, abs=1e-3)


def test_the_whole_cmb_refuses_a_theory_with_dark_energy_at_z_10():
    with pytest.raises(gengp.AccuracyError, match="at z = 10"):
        gengp.fit(WHOLE, theory="f_de = 1 + 0.008 * (5 < z < 50) * (1 + z)**3", optimize=True)


def test_redefining_a_theory_changes_no_old_result():
    old = gengp.fit("cc32", theory=gengp.Theory("mine", w="-0.8"))
    new = gengp.fit("cc32", theory=gengp.Theory("mine", w="-1.2"))
    assert old.quantiles("w", Z) == pytest.approx(-0.8)
    assert new.quantiles("w", Z) == pytest.approx(-1.2)


def test_a_parameter_may_not_share_its_name_with_the_kernel_s():
    with pytest.raises(gengp.InputError, match="nu is also a parameter"):
        gengp.fit(LATE, curve="w", mean=gengp.Theory("mine", w="nu", priors={"nu": [-2, 0]}))


def test_a_theory_is_the_truth_of_mocks(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(
        "w: w0 + w1 * (1 - a)\npriors: {w0: [-3, 1], w1: [-3, 2]}\nlcdm: {w0: -1, w1: 0}"
    )
    expected = gengp.mock(WHOLE, "cpl", {"w": -0.8, "wa": -0.6}, noise=False)
    keys = {"w": lambda a, w0, w1: w0 + w1 * (1 - a), **JBP}
    for truth in (path, str(path), keys, gengp.Theory("mine", **keys), "w = w0 + w1 * (1 - a)"):
        made = gengp.mock(WHOLE, truth, {"w0": -0.8, "w1": -0.6}, noise=False)
        for found, known in zip(made, expected, strict=True):
            assert np.abs((found.values - known.values) / known.errors).max() < 1e-3


def test_a_gp_of_no_amplitude_about_a_theory_is_that_theory():
    about = gengp.fit(EARLY, "se", "jbp", {"sigma_f": 1e-4, "l_f": 0.5}, curve="w")
    alone = gengp.fit(EARLY, theory="jbp")
    assert about.log_evidence == pytest.approx(alone.log_evidence, abs=0.06)
    expected = alone.quantiles("w", Z)
    assert np.abs((about.quantiles("w", Z) - expected) / np.ptp(expected, axis=0)).max() < 0.06
    assert about.label.endswith("about JBP")


def test_a_gp_about_a_wrong_theory_finds_the_truth():
    data = gengp.mock(EARLY, "cpl", {"w": -0.7, "wa": -1.0}, noise=False, scale_errors=0.3)
    z = np.array([0.2, 0.5, 1.0])
    lower, _, upper = gengp.fit(data, "se", "w = -0.9", curve="w").quantiles("w", z)
    truth = -0.7 - z / (1 + z)
    assert (lower < truth).all() and (truth < upper).all() and (upper - lower < 0.15).all()


READER = """
import json, sys, cobaya_gengp as gengp
rec, found = gengp.load_fit(sys.argv[1]), {}
for name in ("w", "j", "H0_D_M_over_c"):
    found[name] = rec.quantiles(name, [0.0, 0.5, 1.0, 2.0]).tolist()
found["verdicts"] = [rec.against_lcdm().log_bayes_factor, rec.chi2, rec.agreement[0].p_value]
found["notes"] = rec.notes
try:
    rec.against("wcdm")
except gengp.InputError as error:
    found["refusal"] = str(error)
print(json.dumps(found))
"""


@pytest.mark.parametrize(
    "keys",
    [
        {"w": lambda a, w0, w1: w0 + w1 * a * (1 - a), **JBP},
        pytest.param(
            {
                "potential": lambda phi, s: np.exp(-s * phi),
                "priors": {"s": [0, 2]},
                "lcdm": {"s": 0},
            },
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_saved_function_opens_in_a_process_without_it(tmp_path, keys):
    theory = gengp.Theory("mine", **keys)
    result = gengp.fit(LATE, theory=theory)
    result.save(tmp_path)
    found = json.loads(subprocess.check_output([sys.executable, "-c", READER, tmp_path]))
    for name in ("w", "j", "H0_D_M_over_c"):
        assert found[name] == pytest.approx(result.quantiles(name, Z), rel=1e-5, abs=1e-5)
    test = result.against_lcdm()
    assert found["verdicts"] == pytest.approx(
        [test.log_bayes_factor, result.chi2, result.agreement[0].p_value]
    )
    assert found["notes"] == result.notes
    assert "needs the Python function of the theory mine" in found["refusal"]

    assert gengp.load_fit(tmp_path, theory=theory).model.mean.theory is theory
    other = gengp.Theory("mine", w=" + ".join(keys["priors"]), priors=keys["priors"])
    with pytest.raises(gengp.InputError, match="not made with the theory mine"):
        gengp.load_fit(tmp_path, theory=other)


def test_a_saved_text_is_whole(tmp_path):
    result = gengp.fit("cc32", theory=gengp.Theory("mine", w="w0 + w1 * (z > 0.6)", **JBP))
    result.save(tmp_path)
    loaded = gengp.load_fit(tmp_path)
    assert loaded.model.mean.theory.record() == result.model.mean.theory.record()
    assert (loaded.prior_quantiles("w", Z) == result.prior_quantiles("w", Z)).all()


def fit_summary(capsys, *words):
    assert not main(["fit", *words, "--optimize", "--json"])
    return json.loads(capsys.readouterr().out)


def test_the_command_line_takes_a_name_a_file_or_text(tmp_path, capsys):
    path = tmp_path / "mine.yaml"
    path.write_text("name: mine\nw: w + wa * a * (1 - a)\npriors: {w: [-3, 1], wa: [-3, 2]}")
    text = ["w = w + wa*a*(1-a)", "--prior", "w=-3,1", "--prior", "wa=-3,2"]
    found = [fit_summary(capsys, *LATE, "--theory", *x) for x in (["jbp"], [str(path)], text)]
    assert [x["chi2"] for x in found] == pytest.approx([found[0]["chi2"]] * 3, abs=1e-3)


def test_text_may_give_its_lcdm():
    theory = theory_of("w = w0 + w1 * z; lcdm: w0=-1, w1 = 0", JBP["priors"])
    assert [param.null for param in theory.own_parameters] == [-1, 0]
    assert (theory.null, theory.label) == ("lcdm", "w = w0 + w1 * z")


def test_a_theory_replaces_an_input_file_s_kernel_with_its_priors(tmp_path, capsys):
    path = tmp_path / "input.yaml"
    path.write_text(
        "likelihood:\n  cobaya_gengp.GP:\n    data: desi_dr2\n    curve: w\n"
        "    priors: {nu: [1, 5], log10_l_f: [-1, 0], omegam: 0.32}"
    )
    priors = fit_summary(capsys, str(path), "--theory", "lcdm")["priors"]
    assert priors["omegam"] == 0.32 and "nu" not in priors
    assert main(["fit", str(path), "--theory", "lcdm", "--prior", "nu=1,5"])
