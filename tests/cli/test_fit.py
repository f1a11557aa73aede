"""Expected values for cc32 are from independent quadrature and optimisation."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from getdist import loadMCSamples

from cobaya_gengp.report import single

FIXED = ["--kernel", "se", "--prior", "sigma_f=150", "--prior", "l_f=2.5", "--optimize"]


def bounds(interval):
    return [interval[key] for key in ("lower", "median", "upper")]


def test_without_a_folder_it_only_prints(gengp, tmp_path):
    found = gengp("fit", "--mean", "zero", "--json").json
    assert found["method"] == "marginalized" and found["format_version"] == 1
    assert bounds(found["H0"]) == pytest.approx([62.15, 67.76, 74.15], abs=0.03)
    assert found["log_evidence"] == pytest.approx(-143.184, abs=0.01)
    assert found["optimized"]["H0"]["median"] == pytest.approx(69.386, abs=0.005)
    assert found["priors"]["log10_nu"] == {"min": -2, "max": 1}
    assert not list(tmp_path.iterdir())


def test_an_optimised_report_repeats_byte_for_byte(gengp):
    command = ("fit", "--kernel", "matern32", "--mean", "zero", "--optimize", "--json", "--out")
    found = gengp(*command, "a", "--draws", 3).json
    assert found["method"] == "optimized"
    assert bounds(found["H0"]) == pytest.approx([63.018, 69.353, 75.688], abs=0.005)
    assert bounds(found["derived"]["dH0"]) == pytest.approx([0.90, 36.36, 71.82], abs=0.03)
    assert found["log_likelihood"] == pytest.approx(-136.824, abs=0.002)
    assert (found["chi2"], found["dof"]) == (pytest.approx(12.597, abs=0.002), 30)
    assert bounds(found["params"]["l_f"]) == [None, pytest.approx(4.290, abs=0.002), None]
    assert list(pd.read_csv("a/draws_q.csv")) == ["z", "draw_1", "draw_2", "draw_3"]

    first = {path.name: path.read_bytes() for path in Path("a").glob("[!.]*")}
    gengp(*command, "a")
    second = {path.name: path.read_bytes() for path in Path("a").glob("[!.]*")}
    assert second == {name: file for name, file in first.items() if not name.startswith("draws")}


def test_the_whole_marginalised_report(gengp, repo):
    done = gengp(
        "fit", "--kernel", "se", "--mean", "zero", "--out", "o", "--omegam", "0.3,0.02", "--json"
    )
    assert done.err == "" and done.json == json.loads(Path("o/summary.json").read_text())
    written = {path.name for path in Path("o").glob("[!.]*")}
    possible = set(single.possible_names(single.Options(samples=True)))
    of_other_data = ("bao", "super", "resid", "distances", "expansion", "growth")
    of_other_data += ("potential", "measurements", "exact_curves")
    lacking = {name for name in possible if name.startswith((*of_other_data, "against", "drift"))}
    assert written == possible - lacking | {"fit.npz"}

    today = pd.read_csv("o/bands.csv").iloc[0]
    expected = [62.24, 67.04, 72.41]
    assert list(today[["H_lower_68", "H_median", "H_upper_68"]]) == pytest.approx(
        expected, abs=0.03
    )
    assert today.H_optimized_upper_95 == pytest.approx(67.182 + 2 * 4.684, abs=0.005)
    samples = loadMCSamples("o/samples", no_cache=True)
    assert samples.twoTailLimits("H0", 0.6827) == pytest.approx(expected[::2], abs=0.4)
    assert samples.ranges.getUpper("log10_l_f") == 5

    page = Path("o/report.html").read_text()
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 5
    manual = (repo / "docs/reports.md").read_text()
    assert [key for key in [*done.json, *done.json["derived"]] if f"`{key}`" not in manual] == []


def test_a_users_file_stops_it_before_the_fit(gengp):
    Path("summary.json").write_text("mine")
    assert "is not gengp's" in gengp("fit", "--kernel", "misspelt", "--out", ".").err
    assert Path("summary.json").read_text() == "mine"


def test_plain_data_get_no_cosmology_and_their_name_stays_text(gengp, repo):
    name = r"_<i>$\x$.csv"
    shutil.copy(repo / "data/xy_example.csv", name)
    done = gengp("fit", name, "--kernel", "se", "--optimize", "--out", "o")
    assert name in done.out and "H0" not in done.out
    summary = json.loads(Path("o/summary.json").read_text())
    assert summary["H0"] is None and "derived" not in summary
    assert list(pd.read_csv("o/bands.csv"))[:2] == ["x", "y_median"]
    page = Path("o/report.html").read_text()
    assert "<i>" not in page and "Planck" not in page


def test_bao_alone_give_no_H0(gengp):
    found = gengp("fit", "desi_dr2", *FIXED, "--out", "o", "--json").json
    assert found["H0"] is found["derived"]["dH0"] is None
    assert not {"H0", "rdrag"} & found["params"].keys()
    lower, median, upper = bounds(found["H0_rdrag"])
    assert lower < median < upper and median == pytest.approx(10154, rel=0.06)  # DESI's LCDM value
    assert pd.read_csv("o/bands.csv").H_rdrag_median[0] == pytest.approx(median)
    assert Path("o/bao.pdf").exists()


def test_supernovae_alone_give_only_the_shape(gengp):
    found = gengp("fit", "union3", *FIXED, "--out", "o", "--json").json
    assert found["H0"] is found["H0_rdrag"] is None and found["derived"]["q0"]["upper"] < 0
    bands = pd.read_csv("o/bands.csv")
    assert bands.E_median[0] == 1 and np.isfinite(bands).all(axis=None)
    assert Path("o/supernovae.pdf").exists()


@pytest.mark.slow
def test_the_report_of_a_w_fit(gengp, repo):
    """Expected values are from importance sampling in plain NumPy, apart from this package."""
    done = gengp("fit", "desi_dr2", "union3", "planck_early", "--curve", "w", "--out", "o")
    opening = [part.splitlines()[0] for part in done.out.split("\n\n")[1:4]]
    assert opening == ["Does dark energy evolve?", "Must w cross -1?", "Against ΛCDM"]
    assert "uncertainty of sigma_f, l_f, nu." in " ".join(done.out.split())
    found = json.loads(Path("o/summary.json").read_text())
    test, crossing = found["against_lcdm"], found["derived"]["w_crossing"]
    assert [test["log_bayes_factor"], test["sigma"]] == pytest.approx([1.26, 2.9], abs=0.1)
    assert bounds(crossing["z"]) == pytest.approx([0.23, 0.48, 0.63], abs=0.03)
    assert {"w.pdf", "f_de.png", "against_lcdm.tex"} < {path.name for path in Path("o").iterdir()}
    assert gengp("report", "o", "--json").json == found | {"source": "o"}
    manual = (repo / "docs/reports.md").read_text()
    assert [key for key in found["derived"] if f"`{key}`" not in manual] == []


def test_a_theory_is_reported_with_its_best_fit(gengp):
    done = gengp("fit", "desi_dr2", "--theory", "lcdm", "--prior", "rdrag=147", "--out", "o")
    assert "best fit" in done.out and "Occam penalty" in done.out and "Against" not in done.out
    best = json.loads(Path("o/summary.json").read_text())["optimized"]
    assert best["chi2"] == pytest.approx(10.27, abs=0.01) and not Path("o/w.png").exists()


def test_an_input_file_is_fitted_and_options_override_it(gengp, tmp_path):
    (tmp_path / "in.yaml").write_text(
        "likelihood:\n  cobaya_gengp.GP:\n    data: cc32\n    kernel: se\n"
        "    priors: {sigma_f: 150, log10_l_f: [0, 1]}\n"
    )
    options = ["--prior", "l_f=2.5", "--set", "cc32:z_max=1", "--json"]
    plain = gengp("fit", "cc32", "--kernel", "se", "--prior", "sigma_f=150", *options).json
    assert gengp("fit", "in.yaml", *options).json == plain and plain["data"][0]["rows"] < 32
    assert "alone" in gengp("fit", "in.yaml", "cc32").err


def test_a_theory_replaces_the_gp_of_an_input_file_and_the_other_way_round(gengp, repo):
    theory = ["--theory", "lcdm", "--optimize", "--json"]
    assert gengp("fit", repo / "yaml/gengp_cc.yaml", *theory).json == gengp("fit", *theory).json
    held = ["--curve", "w", "--kernel", "se", "--prior", "sigma_f=0.3", "--prior", "l_f=0.4"]
    found = gengp("fit", repo / "yaml/lcdm_cc.yaml", *held, "--json").json
    assert found["curve"] == "w" and found["priors"]["H0"] == {"min": 50, "max": 90}


@pytest.mark.parametrize("prior", ["w=-0.8", "w=-0.9,0"])
def test_a_model_that_excludes_lcdm_has_no_significance(gengp, prior):
    said = gengp("fit", "desi_dr2", "--theory", "wcdm", "--prior", prior).out
    assert "ln B" in said and "sigma" not in said and "no significance against ΛCDM" in said


def test_a_prior_that_disagrees_is_named_first_and_counts_in_the_significance(gengp):
    """The numbers are those of the same measurement as a row of a table."""
    data, prior = ["desi_dr2", "planck_early"], "H0=73.04+-1.04"
    said = gengp("fit", *data, "--theory", "wcdm", "--prior", prior).out
    assert said.startswith("TENSION: the prior on H0")
    assert re.search(r"wCDM +-10\.10 .* 3\.18 sigma", said)
    assert re.search(r"Prior on H0 .* DISAGREES", said)
