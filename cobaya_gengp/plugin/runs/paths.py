"""The names of the files that make up a run."""

import os
import re
from pathlib import Path
from typing import Any

from cobaya.input import split_prefix

Prefix = str | os.PathLike[str]

EVIDENCE = "logZ"
NAUTILUS_STATE = "nautilus.h5"


def prefix_of(output: Any) -> str:
    """The whole prefix of a `cobaya.output.Output`."""
    return f"{output.folder}{os.sep}{output.prefix}"


def run_file(prefix: Prefix, suffix: str) -> Path:
    """PREFIX.suffix, or FOLDER/suffix where the prefix is a bare `FOLDER/`."""
    folder, name = split_prefix(os.fspath(prefix))
    return Path(folder, f"{name}.{suffix}" if name else suffix)


def evidence_files(prefix: Prefix) -> list[Path]:
    """Where ln Z may be: PolyChord keeps the dot after a bare `FOLDER/`."""
    folder, name = split_prefix(os.fspath(prefix))
    return [run_file(prefix, EVIDENCE), Path(folder, f"{name}.{EVIDENCE}")]


def chain_files(prefix: Prefix) -> dict[int, Path]:
    """The files PREFIX.N.txt, by N."""
    folder, name = split_prefix(os.fspath(prefix))
    pattern = re.compile(re.escape(f"{name}." if name else "") + r"(\d+)\.txt")
    matches = (pattern.fullmatch(path.name) for path in Path(folder).iterdir())
    return dict(sorted((int(match[1]), Path(folder, match[0])) for match in matches if match))


def sample_files(prefix: Prefix) -> list[Path]:
    """The existing files from which MCMC, Nautilus or PolyChord would resume."""
    folder, name = split_prefix(os.fspath(prefix))
    polychord = Path(folder, f"{name}_polychord_raw" if name else "polychord_raw", f"{name}.resume")
    states = [run_file(prefix, NAUTILUS_STATE), polychord]
    return [*chain_files(prefix).values(), *filter(Path.exists, states)]
