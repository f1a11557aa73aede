import shutil
import subprocess
from dataclasses import replace

import pytest

from cobaya_gengp.report import overlay, sections
from cobaya_gengp.report.summary import summarise
from cobaya_gengp.report.table import interval


@pytest.mark.parametrize(
    ("lower", "median", "upper", "expected"),
    [
        (62.15, 67.76, 74.15, "67.76 +6.39 -5.61"),
        (107.4, 234.6, 869.2, "235 +635 -127"),
        (0.2892, 0.2978, 0.3064, "0.29780 +- 0.00860"),
        (None, 137.171, None, "137.17"),
        (69.42808, 69.42809, 69.4281, "6.94280900e+01 +- 1.00e-05"),
        (1 - 1e-16, 1.0, 1 + 3e-16, "1"),
    ],
)
def test_intervals_are_rounded_to_their_errors(lower, median, upper, expected):
    assert interval({"lower": lower, "median": median, "upper": upper}).text == expected


def test_a_w_fit_opens_with_the_test_and_splits_its_bayes_factor(w_fit):
    summary, test = summarise(w_fit, 0), w_fit.significance
    _, gp, cpl = sections.sections(summary)[0].texts()
    assert float(gp[2]) - float(gp[3]) == pytest.approx(test.log_bayes_factor, abs=0.011)
    assert float(gp[2]) == pytest.approx(w_fit.log_fit - test.lcdm.log_fit, abs=0.02)
    found = [float(cell.split()[0]) for cell in (cpl[1], cpl[4], cpl[5])]
    assert found == pytest.approx([-12.77, 0.61, 3.14], abs=0.05)  # NumPy alone, and Wilks' theorem
    assert summary["log_fit"] - summary["occam_penalty"] == pytest.approx(summary["log_evidence"])


def test_a_bound_is_shown_as_one(w_fit):
    test = replace(w_fit.significance, is_bound=True, sigma=4.42, sigma_error=0.0, p_value=1e-5)
    row = sections.against_lcdm(summarise(replace(w_fit, significance=test), 0)).texts()[1]
    assert row[-2:] == ["> 4.42 sigma", "< 1e-05"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_compile(w_fit, tmp_path):
    data = [replace(own, label=r"Lyα 5% & _\x") for own in w_fit.datasets]
    summary = summarise(replace(w_fit, datasets=tuple(data), source=r"[a_b]^#"), 0)
    runs = overlay._compared([w_fit] * 2, [summary] * 2)
    tables = [sections.parameter_table(summary), sections.against_lcdm(summary)]
    tables += [overlay._table(runs), overlay._parameters(runs)]
    body = "\n".join(table.latex() for table in tables)
    assert r"$\Omega_\mathrm{m}$ & " in body and r"$H_0$ [km" in body
    (tmp_path / "a.tex").write_text(
        f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and (tmp_path / "a.pdf").exists(), done.stdout
