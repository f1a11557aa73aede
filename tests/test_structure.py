"""The floors of the package, as docs/contributing.md lists them."""

import ast
import re
from pathlib import Path

import cobaya_gengp

ROOT = Path(cobaya_gengp.__file__).parent
FLOORS = [
    *("errors", "arrays", "execution", "files", "components", "parameters", "priors", "numerics"),
    *("gp", "physics.registry", "physics.cosmology", "datasets", "physics.probes"),
    *("physics.specification", "physics.curves", "physics", "solvers", "results"),
    *("plugin.runs", "plugin.components", "plugin", "studies", "report", "api", "cli"),
]
SOURCES = [path for path in sorted(ROOT.rglob("*.py")) if path != ROOT / "__init__.py"]


def floor_named(parts):
    """A result holds its verdicts, and verdicts make further fits: the two share a floor."""
    two = ".".join(parts[:2])
    return two if two in FLOORS else parts[0].replace("verdicts", "results")


def floor_of(path):
    return floor_named(path.relative_to(ROOT).with_suffix("").parts)


def imported_floors(path):
    package = path.relative_to(ROOT.parent).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = getattr(node, "level", 0), getattr(node, "module", None) or ""
            base = [*(package[: len(package) - level + 1] if level else ()), *module.split(".")]
            for alias in node.names:
                parts = [*filter(None, base), *alias.name.split(".")]
                if parts[0] == ROOT.name and parts[1:2] != ["__version__"]:
                    yield floor_named(parts[1:])


def test_no_floor_imports_from_above():
    upward = [
        (str(path.relative_to(ROOT)), floor)
        for path in SOURCES
        for floor in imported_floors(path)
        if FLOORS.index(floor) > FLOORS.index(floor_of(path))
    ]
    assert not upward


def test_few_callers_branch_on_flags():
    flags = re.compile(
        r"\.(is_direct|has_process|has_matter|is_early|is_linear|has_points)\b"
        r"|isinstance\(.*Model\)|kernel\.terms(?!\[)|H0_hyper\" (not )?in"
    )
    lines = [
        f"{path.name}: {line.strip()}"
        for path in SOURCES
        if not floor_of(path).startswith(("physics", "solvers"))
        for line in path.read_text(encoding="utf-8").splitlines()
        if flags.search(line)
    ]
    assert len(lines) <= 30, "\n".join(lines)
