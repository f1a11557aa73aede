"""What a kill leaves of the files that Cobaya's MCMC writes in place: reading and mending it."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from cobaya_gengp.errors import InputError
from cobaya_gengp.files import write_whole
from cobaya_gengp.plugin.runs.paths import Prefix, chain_files, run_file


def read_chain_file(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The finished rows of a chain, which may be running or killed. The file is left as it is."""
    header, _, rows = _whole_lines(Path(path)).partition(b"\n")
    if header and not header.startswith(b"#"):
        raise InputError(f"{path} is not a Cobaya chain: its first line is not a '#' header")
    names = header[1:].decode().split()
    if not rows.strip():
        return pd.DataFrame(columns=names, dtype=float)
    try:
        # No default NaNs: a short row in mid-file must be an error, not a row of missing values.
        chain = pd.read_csv(
            io.BytesIO(rows),
            sep=r"\s+",
            header=None,
            dtype=float,
            keep_default_na=False,
            na_values=["nan"],
        )
        return chain.set_axis(names, axis="columns")
    except ValueError as error:
        raise InputError(f"{path} is damaged: {' '.join(str(error).split())}") from None


def repair_chains(prefix: Prefix) -> None:
    """Cut unfinished last lines off. Cobaya cannot append to a file without rows, so those go."""
    for path in chain_files(prefix).values():
        if _cut_to_whole_lines(path).count(b"\n") < 2:
            path.unlink()


def repair_mcmc_state(prefix: Prefix, sampler: str, options: Mapping[str, Any], ranks: int) -> None:
    """Mend the .covmat, .progress and .checkpoint of a run to be resumed on `ranks` ranks."""
    covmat = run_file(prefix, "covmat")
    lines = _whole_lines(covmat).splitlines()
    if len(lines) < 2 or len(lines) != len(lines[-1].split()) + 1:  # a header and a square
        covmat.unlink(missing_ok=True)  # the proposal is learnt again
    progress = _cut_to_whole_lines(run_file(prefix, "progress"))

    checkpoint = run_file(prefix, "checkpoint")
    stored = yaml.safe_load(_whole_lines(checkpoint)) or {}
    state = (stored.get("sampler") or {}).get(sampler) or {}
    mended = {"mpi_size": ranks, **state}
    if state.get("converged") and not _has_all_rows(prefix, progress, options):
        mended["converged"] = False
    if mended != state or checkpoint.read_bytes() != _whole_lines(checkpoint):
        write_whole(checkpoint, yaml.safe_dump({"sampler": {sampler: mended}}))


def _has_all_rows(prefix: Prefix, progress: bytes, options: Mapping[str, Any]) -> bool:
    """Whether the samples that converged are on disk.

    Cobaya records convergence first, then the line of .progress, and only then the last minute's
    samples. Killed in between, it would call a run finished that lacks most of them.
    """
    try:
        tested, *_, bounds_statistic = progress.splitlines()[-1].split()
        needed, passed = float(tested), float(bounds_statistic) < float(options["Rminus1_cl_stop"])
    except (IndexError, ValueError):
        return False
    chains = chain_files(prefix).values()
    if len(chains) == 1:  # a single chain is split, and its first part is not counted
        needed += needed // int(options["Rminus1_single_split"])
    return passed and sum(path.read_bytes().count(b"\n") - 1 for path in chains) >= needed


def _whole_lines(path: Path) -> bytes:
    """A last line without its newline may end inside a number, so it never counts."""
    content = path.read_bytes() if path.is_file() else b""
    return content[: content.rfind(b"\n") + 1]


def _cut_to_whole_lines(path: Path) -> bytes:
    content = _whole_lines(path)
    if path.is_file() and path.stat().st_size > len(content):
        os.truncate(path, len(content))
    return content
