import csv
import json
import math
from dataclasses import replace

import pytest

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.report.comparison import figures, tables

DATA = ["desi_dr2", "union3", "planck_early"]


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.mark.slow
def test_dark_energy_under_other_priors(tmp_path, capsys):
    options = "--curve w --kernels se --prior l_f=0.4 --method marginalized --prior-sensitivity"
    assert main(["compare", *DATA, *options.split(), "--json", "--out", str(tmp_path)]) == 0
    summary = json.loads(capsys.readouterr().out)
    written = {row["change"]: row for row in rows_of(tmp_path / "prior_sensitivity.csv")}
    # The two halves of a prior average to the whole.
    halves = [
        math.exp(float(written[f"{size} sigma_f"]["log_bayes_factor"]))
        for size in ("small", "large")
    ]
    whole = summary["rows"][0]["against_lcdm"]["log_bayes_factor"]
    assert sum(halves) / 2 == pytest.approx(math.exp(whole), rel=0.04)
    bands = rows_of(tmp_path / "prior_sensitivity_bands.csv")
    assert {row["change"] for row in bands} == written.keys()
    assert all(-1.5 < float(row["w_median"]) < -0.5 for row in bands)
    assert [row["data"] for row in rows_of(tmp_path / "tension.csv")] == DATA
    assert (tmp_path / "prior_sensitivity_bands.png").read_bytes().startswith(b"\x89PNG")
    assert "the significance from" in (tmp_path / "compare.txt").read_text(encoding="utf-8")


def test_a_bound_on_the_significance_is_shown_as_one():
    priors = {"sigma_f": 0.3, "l_f": 0.4}
    found = gengp.compare(DATA, "se", None, priors, curve="w", methods="marginalized")
    (row,) = found.rows
    bound = {"p_value": 1e-5, "sigma": 4.42, "sigma_error": 0.0, "is_bound": True}
    row.against_lcdm = replace(row.against_lcdm, **bound)
    assert "< 1e-05  > 4.42" in tables.text(found) and "$>$ $4.42$" in tables.latex(found)
    assert figures.figures(found)["compare.png"].startswith(b"\x89PNG")
