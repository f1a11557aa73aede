"""The shipped input files, and the yaml, python and sh blocks of the README and the docs."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from cobaya import get_model, run
from cobaya.yaml import yaml_load, yaml_load_file

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.report.summary import summarise

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
INPUTS = sorted(ROOT.glob("yaml/*.yaml"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    for folder in ("data", "yaml"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)


def need_stock_data(info, request):
    if any(name.startswith(("bao.", "sn.")) for name in info.get("likelihood", ())):
        request.getfixturevalue("packages_path")


def shortened(info):
    """Any sampler becomes a short chain; the nested samplers have tests of their own."""
    options = {**(info["sampler"].get("mcmc") or {}), "max_samples": 60, "seed": 1}
    return {**info, "sampler": {"mcmc": options}}


@pytest.mark.parametrize(
    "path",
    [pytest.param(p, marks=[pytest.mark.slow] * ("planck_2018" in p.read_text())) for p in INPUTS],
    ids=lambda path: path.stem,
)
def test_input_file(path, request):
    info = yaml_load_file(str(path))
    need_stock_data(info, request)
    prefix = info["output"]
    if "post" in info:
        first = shortened(yaml_load_file(f"yaml/{Path(prefix).name}.yaml"))
        run(first, override={"sampler": {"mcmc": {"max_samples": 600}}}, no_mpi=True)
        run(info, no_mpi=True)
        prefix += f".post.{info['post']['suffix']}"
    else:
        assert prefix == f"chains/{path.stem}"
        run(shortened(info), no_mpi=True)
    assert 1.3 < gengp.load_chain(prefix).draws("E", 1.0, n=50).mean() < 2.5


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_yaml_blocks(page, request):
    for text in blocks(page, "yaml"):
        info = yaml_load(text)
        assert isinstance(info, dict), text
        if "likelihood" in info:
            need_stock_data(info, request)
            model = get_model(info)
            _, result = model.get_valid_point(1000, random_state=np.random.default_rng(0))
            assert np.isfinite(result.logpost), text


@pytest.mark.parametrize("page", pages_with("python"))
def test_python_blocks(page):
    names = {"__name__": "__main__"}
    for text in blocks(page, "python"):
        exec(text, names)
    for found in names.values():
        if isinstance(found, gengp.Reconstruction):
            check_summary(summarise(found, 0, with_optimized=False))
        elif isinstance(found, np.ndarray):
            assert np.isfinite(found).mean() > 0.99
    assert len(names) > 2


def check_summary(summary):
    """Every example is of an ordinary universe, or of a mock with right errors."""
    if summary["H0"] and summary["converged"]:
        assert 60 < summary["H0"]["median"] < 78
    assert summary["chi2"] < 2 * summary["dof"] + 5


def check_report(found):
    for summary in found.get("runs", [found]):
        check_summary(summary)


def check_comparison(found):
    assert all(0 < row["chi2"] < 2 * row["dof"] + 5 for row in found["rows"])
    assert all(sum(entry["weights"].values()) == pytest.approx(1) for entry in found["averages"])


def check_calibration(found):
    assert min(found["marginalized"]["coverage_95"]) > 0.7


def check_mocks(found):
    assert main(shlex.split(found["command"])[1:]) == 0


CHECKS = {
    "fit": check_report,
    "report": check_report,
    "compare": check_comparison,
    "calibrate": check_calibration,
    "mock": check_mocks,
}


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    split = (shlex.split(line, comments=True) for line in lines)
    return [words[1:] for words in split if words[:1] == ["gengp"]]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.name)
def test_commands(page, capsys):
    for words in commands(page):
        for prefix in (word for word in words if word.startswith("chains/")):
            if not Path(f"{prefix}.1.txt").exists():
                info = shortened(yaml_load_file(f"yaml/{Path(prefix).name}.yaml"))
                run(info, override={"sampler": {"mcmc": {"max_samples": 300}}}, no_mpi=True)
        capsys.readouterr()
        fewer = ["--mocks", "60"] if words[0] == "calibrate" else []
        assert main([*words, *fewer, "--json"]) == 0, words
        CHECKS[words[0]](json.loads(capsys.readouterr().out))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
