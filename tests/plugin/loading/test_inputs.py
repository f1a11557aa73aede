"""A chain's input as the arguments of `fit`. Cobaya's reading of the same file is the reference."""

from pathlib import Path

import numpy as np
import pytest
from cobaya import get_model

import cobaya_gengp as gengp
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.loading.input_file import read_input
from cobaya_gengp.plugin.loading.inputs import fit_options
from cobaya_gengp.plugin.runs.declarations import is_auxiliary
from cobaya_gengp.solvers.models import build_model

GP = "likelihood:\n  cobaya_gengp.GP:\n"
LCDM = "theory: {cobaya_gengp.LCDM: }\nlikelihood:\n  cobaya_gengp.CC:\n"


@pytest.fixture
def options_of(tmp_path):
    def read(text):
        (tmp_path / "input.yaml").write_text(text)
        return fit_options(tmp_path / "input.yaml")

    return read


EXAMPLES = sorted(path.stem for path in (Path(__file__).parents[3] / "yaml").glob("*.yaml"))
ONLY_FOR_CHAINS = {
    "gengp_cc_post_riess": "the block `post`",
    "gengp_w_planck": "the likelihood planck_2018",
    "lcdm_desi": "the function that gives the parameter rdrag",
}


@pytest.mark.parametrize("name", ONLY_FOR_CHAINS)
def test_an_example_that_only_a_chain_can_run_says_why(name, repo):
    with pytest.raises(gengp.InputError, match=f"leave out {ONLY_FOR_CHAINS[name]}"):
        fit_options(repo / "yaml" / f"{name}.yaml")


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name not in ONLY_FOR_CHAINS])
def test_every_other_example_is_the_model_that_cobaya_makes_of_it(name, repo, request):
    path = repo / "yaml" / f"{name}.yaml"
    if any("_gengp" not in entry for entry in read_input(path)["likelihood"]):
        request.getfixturevalue("packages_path")
    options, chain = fit_options(path), get_model(str(path))
    options["curve"] = options.get("theory") or options["curve"]
    direct = build_model(Specification.from_options(gengp.load_data(options["data"]), options))
    sampled = chain.parameterization.sampled_params_info()
    physical = {n: info["prior"] for n, info in sampled.items() if not is_auxiliary(n, info)}
    assert {prior.name: prior.describe() for prior in direct.priors.free} == physical

    if name.startswith("gpbackground"):  # it samples the curve, and its guide is the run's data
        guide = chain.theory["cobaya_gengp.GPBackground"].datasets
        assert {data.checksum for data in guide} == {data.checksum for data in direct.datasets}
        return
    rng, gaps = np.random.default_rng(0), []
    for _ in range(4):
        point = dict(zip(sampled, chain.prior.reference(random_state=rng), strict=True))
        gaps.append(chain.loglike(point)[0] - direct.evaluate(direct.priors.values(point))[0])
    assert np.ptp(gaps) < 0.02  # Cobaya's likelihoods leave out constants


def test_params_become_priors(options_of):
    options = options_of(
        GP + "    prefix: a_\n    priors: {nu: 2.5}\n    mean: zero\n"
        "    params: {a_log10_l_f: {prior: [-1, 1e0]}}\n"
        "params: {a_log10_sigma_f: 2e0, a_H0: {latex: H}, h: {derived: 'lambda a_H0: a_H0 / 100'}}"
    )
    assert options["priors"] == {"nu": 2.5, "log10_l_f": [-1, 1], "log10_sigma_f": 2}
    direct = gengp.fit("cc32", mean="zero", priors=options["priors"])
    assert gengp.fit(**options).log_evidence == direct.log_evidence


def test_an_H0_likelihood_is_a_row_and_a_minimiser_optimises(options_of):
    options = options_of(LCDM + "  H0.riess2020:\nsampler: {minimize: }")
    row = options["data"][1]
    assert (row.z, row.values, row.errors) == (0, 73.2, pytest.approx(1.3))
    assert options["theory"] == "lcdm" and options["optimize"]


def test_paths_are_cobaya_s(options_of, tmp_path, repo, monkeypatch):
    monkeypatch.chdir(repo)
    monkeypatch.setenv("TABLES", "data")
    (tmp_path / "more.yaml").write_text("nu: 1.5")
    options = options_of(GP + "    data: ${TABLES}/hubble_example.csv\n    priors: !defaults more")
    assert options["data"] == ["data/hubble_example.csv"] and options["priors"] == {"nu": 1.5}


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ("0.1.0/gp", {"curve": "H"}),
        ("0.2.0/w", {"curve": "w"}),
        ("0.2.0/background_w", {"curve": "w"}),
    ],
)
def test_the_options_stored_with_a_chain_are_an_input_too(run, expected, repo):
    options = fit_options(repo / "tests" / "stored_runs" / f"{run}.updated.yaml")
    assert options.items() >= expected.items()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (GP + "prior: {mine: 'lambda nu: -nu'}", "the prior mine"),
        (GP + "    prior: {mine: 'lambda nu: -nu'}", "the prior mine"),
        (GP + "post: {suffix: a}", "`post`"),
        (GP + "  mine: 'lambda H0: -H0'", "external likelihood mine"),
        (GP + "  my_module.Mine:", "my_module.Mine"),
        (GP + "  bao.desi_dr2:", "bao.desi_dr2 does not see"),
        (GP + "    prefix: a_\n  H0.riess2020:", "H0.riess2020 does not see"),
        (GP + "    kernal: se", "kernal"),
        (GP + "params: {log10_nu: 'lambda log10_l_f: log10_l_f'}", "parameter log10_nu"),
        (GP + "params: {alpha: [0, 1]}", "alpha"),
        (GP + "params: {H0_u: 0}", "H0_u"),
        (GP + "theory: {camb: }", "theory camb"),
        (GP + "theory: {cobaya_gengp.CAMB: }", "cobaya_gengp.CAMB"),
        (GP + "theory: {cobaya_gengp.CPL: }", "cobaya_gengp.GP and cobaya_gengp.CPL"),
        (LCDM + "  sn.union3: {use_abs_mag: true}", "sn.union3 with these options"),
        (LCDM + "  bao.sdss_dr16_baoplus_lrg:", "sdss_dr16"),
        (LCDM + "  again: {class: cobaya_gengp.CC}", "twice"),
        (LCDM.replace("LCDM: ", "LCDM: {radiation: true}"), "`radiation: true`"),
        (GP + "  cobaya_gengp.LCDM:", "is no likelihood"),
        (GP + GP, "Duplicate key"),
        ("likelihood: [a, b]", "by name"),
        ("params: !defaults input", "includes itself"),
        ("", "no Cobaya input"),
    ],
)
def test_what_a_fit_would_leave_out_is_named(text, named, options_of):
    with pytest.raises(gengp.InputError, match=named):
        options_of(text)


@pytest.mark.parametrize(
    "text",
    [
        "output: !!python/object/apply:os.mkdir [made]",
        "  mine: \"__import__('os').mkdir('made')\"",
        "params: {nu: \"__import__('os').mkdir('made')\"}",
        "prior: {mine: \"__import__('os').mkdir('made')\"}",
    ],
)
def test_no_text_is_evaluated(text, options_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gengp.InputError):
        options_of(GP + text)
    assert not (tmp_path / "made").exists()
