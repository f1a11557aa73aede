"""From short seeded runs to reconstructions. Direct fits and GetDist are the references."""

import shutil

import numpy as np
import pytest
from cobaya import run
from cobaya.log import LoggedError
from cobaya.theory import Theory
from getdist import loadMCSamples
from scipy.stats import norm

import cobaya_gengp as gengp
from cobaya_gengp.plugin.loading.reconstruct import load_run

GP, CC = "cobaya_gengp.GP", "cobaya_gengp.CC"
QUADRATURE_H0 = [62.15, 67.76, 74.15]  # the Gen GP on cc32, by independent quadrature
LEVELS = norm.cdf([-1, 0, 1])


def sample(prefix, rows, likelihood=None, sampler=None, **blocks):
    options = {"max_samples": rows, "Rminus1_stop": 0, "seed": 1, "learn_every": "150d"}
    options |= {"measure_speeds": False, **(sampler or {})}
    info = {
        "likelihood": likelihood or {GP: {"mean": "zero"}},
        "sampler": {"mcmc": options},
        **blocks,
    }
    run({**info, "output": str(prefix)}, no_mpi=True)
    return prefix


def reweight(prefix, suffix="new", **post):
    run({"output": str(prefix), "post": {"suffix": suffix, **post}}, force=True, no_mpi=True)
    return f"{prefix}.post.{suffix}"


def getdist_H0(prefix, skip=0.3):
    samples = loadMCSamples(str(prefix), no_cache=True, settings={"ignore_rows": skip})
    return np.array([samples.confidence("H0", level) for level in LEVELS])


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    return sample(tmp_path_factory.mktemp("chain") / "gp", 12_000)


def test_the_chain_and_its_bands_have_the_whole_marginal_width(chain):
    result = gengp.load_chain(chain)
    assert result.H0 == pytest.approx(QUADRATURE_H0, abs=0.4)
    assert getdist_H0(chain) == pytest.approx(QUADRATURE_H0, abs=0.7)
    assert 0.02 < result.diagnostics["H0_monte_carlo_error"] < 0.3
    assert result.samples.fitted == ["log10_sigma_f", "log10_l_f", "log10_nu"]
    assert result.optimized.H0[1] == pytest.approx(69.386, abs=0.005)
    assert result.seed == 1 and result.log_evidence is None


def test_bands_follow_an_H0_likelihood_added_by_post(chain):
    prefix = reweight(chain, skip=0.3, thin=5, add={"likelihood": {"H0.riess2020": None}})
    result = gengp.load_chain(prefix)
    assert result.H0 == pytest.approx(getdist_H0(prefix, 0), abs=0.03)
    local = gengp.Dataset.from_arrays([0], [73.2], [1.3])
    z = [0, 0.1, 0.5]
    expected = gengp.fit(["cc32", local], mean="zero").quantiles("H", z)
    assert result.quantiles("H", z) == pytest.approx(expected, abs=0.4)
    assert result.optimized.H0[2] - result.optimized.H0[1] < 1.3


def test_bands_follow_an_unknown_likelihood_on_H0(tmp_path):
    mine = {"external": "lambda _self: -(_self.provider.get_param('H0') - 60)**2 / 2"}
    prefix = sample(
        tmp_path / "gp", 2000, {GP: {"mean": "zero"}, "mine": {**mine, "requires": ["H0"]}}
    )
    result = gengp.load_chain(prefix)
    assert result.H0 == pytest.approx(getdist_H0(prefix), abs=0.03)
    assert result.H0[1] == pytest.approx(60.3, abs=0.4)
    assert result.other_likelihoods == ("mine",) and result.optimized is None


def test_post_does_not_leave_a_stale_H0(chain):
    change = {
        "remove": {"likelihood": [GP]},
        "add": {"likelihood": {GP: {"data": "cc32_diag", "mean": "zero"}}},
    }
    with pytest.raises(LoggedError, match="H0 belongs to the old data"):
        reweight(chain, "refused", **change)
    change["remove"]["params"], change["add"]["params"] = ["H0"], {"H0": None}
    prefix = reweight(chain, skip=0.3, thin=10, **change)
    expected = gengp.fit("cc32_diag", mean="zero").H0
    assert gengp.load_chain(prefix).H0 == pytest.approx(expected, abs=0.4)
    assert getdist_H0(prefix, 0) == pytest.approx(expected, abs=0.7)


def test_a_short_or_torn_chain_is_read_and_called_unconverged(tmp_path):
    prefix = sample(tmp_path / "gp", 150)
    text = (tmp_path / "gp.1.txt").read_text()
    (tmp_path / "gp.1.txt").write_text(text[:-7])
    result = gengp.load_chain(prefix, burn_in=0)
    assert result.diagnostics["rows"] == 149 and not result.diagnostics["converged"]
    assert result.notes[0].startswith("The chain has not converged")


def test_ranks_are_merged_and_their_disagreement_is_seen(chain, tmp_path):
    folder = shutil.copytree(chain.parent, tmp_path / "moved")
    other = sample(tmp_path / "other", 1000, params={"log10_nu": {"prior": [0.9, 1]}})
    first = (folder / "gp.1.txt").read_text().splitlines(keepends=True)
    names = first[0][1:].split()
    table = np.genfromtxt(f"{other}.1.txt", names=True, deletechars="")
    np.savetxt(folder / "gp.2.txt", np.transpose([table[n] for n in names]), header=" ".join(names))
    result = gengp.load_chain(folder / "gp")
    assert result.diagnostics["rows"] == 0.7 * 13_000 and not result.diagnostics["converged"]


def test_a_tempered_chain_is_cooled(tmp_path):
    prefix = sample(
        tmp_path / "hot", 6000, {GP: {"kernel": "se", "mean": "zero"}}, {"temperature": 1.5}
    )
    expected = gengp.fit(kernel="se", mean="zero").samples.interval("log10_l_f")
    found = gengp.load_chain(prefix).samples.interval("log10_l_f")
    assert found == pytest.approx(expected, abs=0.06)


def test_the_optimum_honours_params(tmp_path):
    params = {"log10_l_f": {"prior": {"min": -1, "max": 0}}, "log10_nu": float(np.log10(2.5))}
    result = gengp.load_chain(sample(tmp_path / "gp", 300, params=params))
    expected = gengp.fit(kernel="matern52", priors={"l_f": 1}, optimize=True, mean="zero")
    assert result.optimized.H0 == pytest.approx(expected.H0, abs=1e-3)
    assert result.priors["log10_l_f"] == {"min": -1, "max": 0}
    assert any("log10_l_f at 0" in note for note in result.notes)


@pytest.mark.parametrize(
    ("kernel", "ignore_prior", "H0", "error"),
    [("matern32", True, 69.353, 6.335), ("dse", False, 67.243, 6.433)],  # independent maximisation
)
def test_minimize(tmp_path, kernel, ignore_prior, H0, error):
    sampler = {"minimize": {"ignore_prior": ignore_prior, "seed": 1, "best_of": 1}}
    info = {"likelihood": {GP: {"kernel": kernel, "mean": "zero"}}, "sampler": sampler}
    _, done = run({**info, "output": str(tmp_path / "gp")}, no_mpi=True)
    assert done.products()["minimum"]["H0"] == pytest.approx(H0, abs=0.5)
    result = gengp.load_chain(tmp_path / "gp")
    assert result.method == "optimized"
    assert result.H0 == pytest.approx([H0 - error, H0, H0 + error], abs=0.005)


def test_a_tied_parameter_is_not_counted_as_fitted(tmp_path):
    tie = "lambda log10_l_f: log10_l_f + 1.6"
    result = gengp.load_chain(sample(tmp_path / "gp", 100, params={"log10_sigma_f": tie}))
    assert result.dof == 30 and result.priors["log10_sigma_f"] == tie and result.optimized is None


def test_two_gps_in_one_run(tmp_path):
    one = {"class": GP, "prefix": "a_", "kernel": "se"}
    prefix = sample(tmp_path / "two", 500, {"a": one, "b": {**one, "prefix": "b_", "kernel": "rq"}})
    assert [result.model.kernel.expression for result in load_run(prefix).values()] == ["se", "rq"]
    assert gengp.load_chain(prefix, "b_").model.kernel.expression == "rq"
    with pytest.raises(gengp.InputError, match="set component to a or b"):
        gengp.load_chain(prefix)


def test_components_given_as_classes_are_recognised(tmp_path):
    result = gengp.load_chain(sample(tmp_path / "gp", 100, {"mine": gengp.GP}))
    assert result.model.kernel.expression == "matern" and result.other_likelihoods == ()


def test_a_parametric_run(tmp_path):
    prefix = sample(tmp_path / "lcdm", 4000, {CC: None}, theory={"cobaya_gengp.LCDM": None})
    result = gengp.load_chain(prefix)
    assert result.H0 == pytest.approx(getdist_H0(prefix), abs=0.03)
    assert result.quantiles("w", [0, 1]) == pytest.approx(-1)
    assert result.chi2 / result.dof == pytest.approx(0.48, abs=0.01)  # the Gen GP paper's Table 2
    assert result.optimized.chi2 <= result.chi2 + 0.01


def test_a_background_run_resumes_reweights_and_reports(tmp_path):
    blocks = {"theory": {"cobaya_gengp.GPBackground": {"kernel": "se", "mean": "zero", "modes": 3}}}
    prefix = sample(tmp_path / "bg", 500, {CC: None, "cobaya_gengp.GPPrior": None}, **blocks)
    longer = {"sampler": {"mcmc": {"max_samples": 1500}}}
    run(str(prefix), override=longer, no_mpi=True)
    result = gengp.load_chain(prefix)
    assert result.diagnostics["rows"] == 0.7 * 1500
    # Neighbouring samples of so short a chain lie up to 0.15 apart.
    assert result.H0 == pytest.approx(getdist_H0(prefix), abs=0.15)
    noise = result.diagnostics["H0_monte_carlo_error"]
    assert noise < 1
    assert result.H0 == pytest.approx([62.24, 67.04, 72.41], abs=3 * noise)  # quadrature for GP
    assert result.optimized.H0[1] == pytest.approx(67.18, abs=0.01)

    again = reweight(prefix, remove={"likelihood": [CC]}, add={"likelihood": {CC: None}})
    before, after = (np.loadtxt(f"{name}.1.txt", usecols=0) for name in (prefix, again))
    assert after / before == pytest.approx(1, abs=2e-3)
    local = gengp.load_chain(reweight(prefix, add={"likelihood": {"H0.riess2020": None}}))
    assert local.H0[1] == pytest.approx(72.8, abs=0.6)


def test_a_chain_that_does_not_follow_from_its_options_is_refused(chain, tmp_path):
    folder = shutil.copytree(chain.parent, tmp_path / "moved")
    options = folder / "gp.updated.yaml"
    options.write_text(
        options.read_text()
        .replace("mean: zero", "mean: zero\n    kernel: se")
        .replace("    kernel: matern\n", "")
    )
    with pytest.raises(gengp.InputError, match="does not follow from its stored options"):
        gengp.load_chain(folder / "gp")


def test_a_missing_run_names_its_neighbours(chain):
    for prefix, message in ((f"{chain}x", "beside it are .*gp"), ("nowhere/gp", "there is no run")):
        with pytest.raises(gengp.InputError, match=message):
            gengp.load_chain(prefix)


@pytest.mark.parametrize(
    ("others", "constant"),
    [
        ({}, 0.0),
        ({"H0.riess2020": None}, norm.logpdf(0, scale=1.3)),
        ({"mine": {"external": "lambda log10_nu: -log10_nu**2"}}, None),
    ],
)
def test_evidence_gets_the_constants_that_likelihoods_leave_out(tmp_path, others, constant):
    result = gengp.load_chain(as_nested(sample(tmp_path / "gp", 100, {GP: None, **others})))
    assert result.log_evidence == (None if constant is None else pytest.approx(-7 + constant))


def test_evidence_that_covers_another_theory_is_not_given_to_a_gp(tmp_path):
    class Mine(Theory):
        params = {"slope": {"prior": [50, 70]}}

        def get_Hubble(self, z, units):
            return 70 + self.current_state["params"]["slope"] * z

    likelihoods = {GP: {"prefix": "gp_"}, CC: {"data": "desi_dr2_hubble"}}
    prefix = sample(tmp_path / "gp", 100, likelihoods, theory={"mine": Mine})
    result = gengp.load_chain(as_nested(prefix))
    assert result.log_evidence is None and "not comparable" in " ".join(result.notes)


def as_nested(prefix):
    """Relabels a chain as a nested run with ln Z = -7."""
    path = prefix.with_suffix(".updated.yaml")
    path.write_text(path.read_text().replace(" mcmc:", " polychord:").replace("Rminus1_stop", "x"))
    prefix.with_suffix(".logZ").write_text("logZ: -7\nlogZstd: 0.1\n")
    return prefix
