import csv
import json

import pytest
from scipy import stats

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.report.comparison import tables
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.studies.comparison.theories import listed_theories, theory_rows
from cobaya_gengp.studies.prior_variants import prior_variants

LATE = ["desi_dr2", "union3"]


def model_of(data, curve="w"):
    return build_model(Specification(gengp.load_data(data), curve=curve))


def test_the_command_gives_one_table_and_one_figure(tmp_path, capsys):
    formula = "w = maximum(level, -3)"  # its comma does not end it
    arguments = ["--theories", "wcdm", "--theories", formula, "--prior", "level=-3,1"]
    assert main(["compare", *LATE, *arguments, "--out", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    summary = json.loads((tmp_path / "compare.json").read_text())
    lcdm, wcdm, mine = summary["theories"]
    assert summary["curve"] == "w" and [row["kernel"] for row in summary["rows"]] == ["matern"]
    assert lcdm["gp"]["sigma"] == summary["rows"][0]["against_lcdm"]["sigma"]

    # With DESI DR2 and Union3, CPL gains 10.1 in chi2 (arXiv:2503.14738).
    ours, spelled = wcdm["against_lcdm"], mine["against_lcdm"]
    assert wcdm["delta_aic"] == pytest.approx(ours["delta_chi2"] + 2)
    assert ours["p_value"] == pytest.approx(stats.chi2.sf(-ours["delta_chi2"], 1))
    assert spelled["delta_chi2"] == pytest.approx(ours["delta_chi2"], abs=0.02)
    assert spelled["sigma"] == pytest.approx(ours["sigma"], abs=0.15) and spelled["mocks"]
    total = ours["log_bayes_factor"] + wcdm["gp"]["log_bayes_factor"]
    assert total == pytest.approx(lcdm["gp"]["log_bayes_factor"])
    of_cpl = next(line for line in printed.splitlines() if line.startswith("CPL"))
    expected = stats.norm.isf(stats.chi2.sf(10.1, 2) / 2)
    assert float(of_cpl.split()[-1]) == pytest.approx(expected, abs=0.03)

    assert "Must w cross -1?" in printed and summary["crossing"][0]["test"]["sigma"] < 2
    assert r"\Delta\mathrm{AIC}" in (tmp_path / "theories.tex").read_text()
    assert (tmp_path / "theories.pdf").stat().st_size > 5000
    with (tmp_path / "theories_bands.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["theory"] == "wcdm"]
    assert float(rows[-1]["w_median"]) == pytest.approx(wcdm["params"]["w"]["median"], abs=0.005)


def test_theories_go_beside_a_gp_on_h():
    table = gengp.compare("cc32", curve="H", theories="wcdm")
    assert table.theories[0].gp_against.log_bayes_factor == pytest.approx(
        -139.571 + 133.58, abs=0.05
    )  # both by quadrature
    assert table.theories[1].result.against("lcdm").sigma < 1 and not table.crossing


def test_all_means_those_that_suit_the_data():
    def names(cmb, given):
        rows, notes = theory_rows(listed_theories(given, None), model_of([*LATE, cmb]), None)
        return [row.model.spec.curve for row in rows], notes

    found, notes = names("planck_early", ["jbp", "all"])
    assert found[:2] == ["lcdm", "jbp"] and "interacting" in found and not notes
    assert len(set(found)) == len(found)
    found, notes = names("planck_act_lensing", ["all"])
    assert "interacting" not in found and "left out" in notes[0]
    with pytest.raises(gengp.InputError, match="planck_early"):
        names("planck_act_lensing", ["all", "interacting"])


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"theories": "jpb"}, "unknown theory"),
        ({"theories": []}, "at least one theory"),
        (
            {"theories": [gengp.Theory("mine", w=w) for w in ("-0.9", "-1.1")]},
            "two theories are called",
        ),
        ({"theories": "wcdm", "priors": {"wa": [-1, 1]}}, "unknown parameter"),
        ({"theories": "wcdm", "methods": "optimized"}, "marginalised"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, why):
    with pytest.raises(gengp.InputError, match=why):
        gengp.compare(LATE, **options)


def test_the_priors_of_quintessence_are_varied_with_its_thawing():
    variants = prior_variants(model_of(LATE, "quintessence").priors)
    assert variants["small n_thaw"]["n_thaw"] == {"min": 0, "max": 5}
    assert variants["large n_thaw"]["n_thaw"] == {"min": 5, "max": 10}


@pytest.mark.slow
def test_the_verdict_on_a_crossing_is_given_under_each_prior():
    data = [*LATE, "planck_act_lensing"]
    table = gengp.compare(
        data, "matern", curve="quintessence", methods="marginalized", prior_sensitivity=True
    )
    main_row, *varied = table.crossing
    assert [row.variant_of_quintessence for row in varied] == [
        row.variant for row in table.prior_sensitivity
    ]
    for row, fit in zip(varied, table.prior_sensitivity, strict=True):
        change = row.test.log_bayes_factor - main_row.test.log_bayes_factor
        assert change == pytest.approx(table.gp.log_evidence - fit.log_evidence)
    assert "under other priors on quintessence" in tables.text(table)
