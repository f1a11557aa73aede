"""Keeps a fit in a folder, with all that a later report would have to fit."""

import logging
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.report.folder import OutputFolder
from cobaya_gengp.report.summary import tested
from cobaya_gengp.results.fits import optimized_of
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.saved_fit import FILE_NAME, packed

log = logging.getLogger("gengp")


def save_fit(result: Posterior, path: str | os.PathLike[str]) -> None:
    """A report in that folder goes with the fit that it described. Edited files stay."""
    folder = fit_folder(Path(path).expanduser())
    files = fit_files(completed(result, 0))
    report = OutputFolder(folder.path, "report", [])
    if report.has_results() and not folder.holds(files):
        report.write({})
        log.warning(
            f"removed the earlier report from {folder.path}; `gengp report {folder.path} --out "
            f"{folder.path}` writes that of this fit"
        )
    folder.write(files)


def fit_folder(path: Path) -> OutputFolder:
    """The folder of a fit. It has its own owner, so that no later report clears the fit away."""
    return OutputFolder(path, "fit", [FILE_NAME])


def fit_files(result: Posterior) -> dict[str, bytes]:
    return {FILE_NAME: packed(result)}


def completed(result: Posterior, seed: int) -> Posterior:
    """Return the result with its test against LCDM and its optimised fit, where it has them."""
    found = tested(result, seed)
    if result.method == "marginalized":
        with suppress(AccuracyError):  # the report says so
            return replace(found, best=optimized_of(result))
    return found
