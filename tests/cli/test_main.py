import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy"}),
        (["fit", "--kernel", "se", "--optimize", "--json"], {"matplotlib", "cobaya", "getdist"}),
    ],
)
def test_quick_commands_import_little(arguments, unwanted):
    code = (
        f"import sys; from cobaya_gengp.cli import main; assert main({arguments}) == 0; "
        f"assert not {unwanted} & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "required"),
        ("fit --kernel matren", "matern32"),
        ("fit --mean lcmd", "lcdm"),
        ("fit cc33", "cc32"),
        ("fit --prior nu", "nu=0.5,7"),
        ("fit --prior nu=1,2,3", "nu=0.5,7"),
        ("fit --prior nu=nan", "nu=0.5,7"),
        ("fit --prior nu=7,1", "low < high"),
        ("fit --prior mu=1", "log10_nu"),
        ("fit --prior nu=1 --prior nu=2", "twice"),
        ("fit cc32 --cov c.txt", "only built-in data"),
        ("fit a.csv b.csv --cov c.txt", "once for each table"),
        (f"fit {__file__} --columns z=a,b", "z=zhd,error=total"),
        ("fit --z-min 5", "no rows"),
        ("fit --seed -1", "--seed"),
        ("fit --omegam 31.5 --out o", "[0, 1)"),
        ("fit --omegam 0.3", "--out"),
        ("fit --draws 0 --out o", "--draws"),
        ("report chains/none", "there is no run"),
        ("report a --burn-in 30", "share"),
        ("report a b --draws 5", "one run"),
    ],
)
def test_a_mistake_gets_one_line_and_no_files(gengp, tmp_path, command, cause):
    done = gengp(*command.split())
    assert done.status != 0 and done.out == ""
    assert done.err.count("\n") == 1 and cause in done.err
    assert not list(tmp_path.iterdir())


def test_advice_on_a_table_names_an_option_that_works(gengp, tmp_path):
    (tmp_path / "h.csv").write_text("z,H,error\n0.2,77,6\n0.9,120,9\n")
    (tmp_path / "c.txt").write_text("1 0.3\n0.3 1\n")
    command = ("fit", "h.csv", "--cov", "c.txt", "--kernel", "se", "--optimize")
    assert gengp(*command).err.endswith("set --correlation\n")
    assert gengp(*command, "--correlation").status == 0
