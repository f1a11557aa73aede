import csv
import json

import pytest

from cobaya_gengp.cli import main


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_compare_writes_every_study(tmp_path, capsys):
    command = "compare --kernels matern12,se --prior l_f=3 --z-max 0.3 --jackknife --error-floor 5"
    assert main([*command.split(), "--prior-sensitivity", "--json", "--out", str(tmp_path)]) == 0
    summary = json.loads(capsys.readouterr().out)
    table = rows_of(tmp_path / "compare.csv")
    assert [row["kernel"] for row in table] == ["matern12", "se", "matern12", "se", "average"]
    for written, printed in zip(table, [*summary["rows"], *summary["averages"]], strict=True):
        assert float(written["H0_median"]) == pytest.approx(printed["H0"]["median"])
    assert table[0]["dH0_median"] == "" and summary["rows"][0]["dH0"] is None
    for study in ("jackknife", "error_floor", "prior_sensitivity"):
        assert len(rows_of(tmp_path / f"{study}.csv")) == len(summary[study]) > 0
    for stem in ("compare", "compare_bands", "jackknife", "prior_sensitivity"):
        assert (tmp_path / f"{stem}.png").read_bytes().startswith(b"\x89PNG")
    *_, title, _, last = (tmp_path / "compare.txt").read_text(encoding="utf-8").splitlines()
    assert title.startswith("Evidence-weighted") and last.startswith("cubic")
    assert (tmp_path / "compare.tex").read_text(encoding="utf-8").count(r"\end{tabular}") == 8


def test_calibrate_a_users_table(repo, tmp_path, capsys):
    table, cov = (str(repo / "data" / f"hubble_example{end}") for end in (".csv", "_cov.txt"))
    options = ["--kernel", "se", "--prior", "l_f=3", "--mocks", "40", "--true", "H0=73", "--json"]
    assert main(["calibrate", table, "--cov", cov, *options, "--out", str(tmp_path)]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert "H0 = 73" in summary["truth"] and (tmp_path / "calibrate.pdf").exists()
    rows = [row for row in rows_of(tmp_path / "calibrate.csv") if row["method"] == "marginalized"]
    written = [float(row["coverage_68"]) for row in rows]
    assert written == pytest.approx(summary["marginalized"]["coverage_68"])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare --kernels se,matern33", "matern33"),
        ("calibrate desi_dr2 --truth prior", "measurements of H alone"),
        ("calibrate --true H0", "must look like H0=73"),
        ("calibrate --true H0=70 --true H0=71", "twice"),
    ],
)
def test_mistakes_get_one_line(command, message, capsys):
    assert main(command.split()) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
