"""The shipped input files, the notebook, and the yaml, python and sh blocks of the manual."""

import json
import re
import shlex
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pytest
from cobaya import get_model, run
from cobaya.yaml import yaml_load, yaml_load_file
from nbclient import NotebookClient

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
    assert all(Path(word).exists() for word in shlex.split(found["command"]) if "/" in word)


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


def is_costly(words):
    """Studies of w, and fits with a free mass or density. No other command reads their files."""
    is_study = words[0] in ("compare", "calibrate") and "--curve" in words
    return is_study or not {"mnu=0,1", "f_de"}.isdisjoint(words)


def output_of(words, capsys):
    """What the command prints with --json. Any chain that it names is a short one."""
    for prefix in (word for word in words if word.startswith("chains/")):
        if not Path(f"{prefix}.1.txt").exists():
            info = shortened(yaml_load_file(f"yaml/{Path(prefix).name}.yaml"))
            run(info, override={"sampler": {"mcmc": {"max_samples": 300}}}, no_mpi=True)
    capsys.readouterr()
    fewer = ["--mocks", "60"] if words[0] == "calibrate" else []
    assert main([*words, *fewer, "--json"]) == 0, words
    return json.loads(capsys.readouterr().out)


def command_groups():
    for page in PAGES[1:]:  # the README's are the tutorial's too
        if quick := [words for words in commands(page) if not is_costly(words)]:
            yield pytest.param(page, quick, id=page.name)
        if costly := list(filter(is_costly, commands(page))):
            yield pytest.param(page, costly, id=f"{page.name}-costly", marks=pytest.mark.slow)


@pytest.mark.parametrize(("page", "group"), list(command_groups()))
def test_commands(page, group, capsys):
    for words in group:
        printed, line = output_of(words, capsys), " ".join(words)
        CHECKS[words[0]](printed)
        if words[0] == "fit":  # only the example of a disagreement may have one
            assert bool(printed["disagreements"]) == ("H0=73.04" in line), line
        for name, ending, quote, number_in, tolerance in QUOTED:
            if page.name == name and line.endswith(ending):
                number = float(re.search(r"\d+\.\d+", quote)[0])
                assert number_in(printed) == pytest.approx(number, abs=tolerance), line


def sigma(printed):
    return printed["against_lcdm"]["sigma"]


def sigma_of_crossing(printed):
    return printed["against_quintessence"]["sigma"]


def sigma_of_drift(printed):
    return printed["against_no_drift"]["union3"]["sigma"]


def sigma_without(data, part="all"):
    def read(printed):
        (row,) = (r for r in printed["jackknife"] if (r["data"], r["part"]) == (data, part))
        return sigma(row)

    return read


def hubble_constant(printed):
    return printed["H0"]["median"]


# A page, the end of a command on it, the words that quote its result, and that result.
QUOTED = [
    ("tutorial.md", "--out results/paper", "= 67.8", hubble_constant, 0.1),
    ("tutorial.md", "--out results/cubic", "finds 71.2", hubble_constant, 0.1),
    ("tutorial.md", "cc32 desi_dr2 union3", "= 67.9", hubble_constant, 0.15),
    ("tutorial.md", "w --out results/w", "significance, 3.5σ", sigma, 0.1),
    ("tutorial.md", "w1=-3,2", "to ΛCDM by 3.7σ", sigma, 0.1),
    ("tutorial.md", "w --out results/w", "prefers it by 3.0σ", sigma_of_crossing, 0.1),
    ("tutorial.md", "tau=0.01,0.2", "evidence is 2.7σ", sigma, 0.1),
    ("tutorial.md", "cmb_spa --curve w", "it is 4.0σ", sigma, 0.1),
    ("tutorial.md", "results/drift", "falls to 2.9σ", sigma, 0.1),
    ("tutorial.md", "results/drift", "is 0.7σ", sigma_of_drift, 0.1),
    ("tutorial.md", "/jackknife", "CMB, to 2.7σ", sigma_without("planck_act_lensing"), 0.1),
    ("tutorial.md", "/jackknife", "to 2.9σ. The", sigma_without("desi_dr2", "LRG2"), 0.1),
    ("dark-energy.md", "mnu=0,1", "here 0.12 eV", lambda p: p["upper_limits_95"]["mnu"], 0.01),
    ("mocks.md", "lensing.csv --curve w", "one: 2.9σ", sigma, 0.1),
]


@pytest.mark.parametrize(("name", "ending", "quote"), [entry[:3] for entry in QUOTED])
def test_quoted_results_are_on_their_page(name, ending, quote):
    page = ROOT / "docs" / name
    assert quote in " ".join(page.read_text().split())
    assert any(" ".join(words).endswith(ending) for words in commands(page))


def test_the_readmes_commands_are_in_the_tutorial():
    assert all(words in commands(ROOT / "docs/tutorial.md") for words in commands(PAGES[0]))


def test_the_notebook_prints_what_it_shows(tmp_path, monkeypatch):
    def printed_numbers(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        text = "".join(output.text for output in outputs if output.get("name") == "stdout")
        assert sum("image/png" in output.get("data", ()) for output in outputs) == 4
        assert "notes: []" in text
        return [float(number) for number in re.findall(r"-?\d+\.\d+", text)]

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", as_version=4)
    shown = printed_numbers(notebook)
    # Monte Carlo noise can turn the last printed digit.
    assert printed_numbers(NotebookClient(notebook).execute()) == pytest.approx(shown, abs=0.11)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    assert "<img" not in page.read_text()  # the site would neither copy nor check its file
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
