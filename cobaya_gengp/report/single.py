"""Every file of one reconstruction's report, made in memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cobaya_gengp.errors import InputError
from cobaya_gengp.report import exports, sections, text
from cobaya_gengp.report.bands import Bands, bands_csv, bands_of, planck
from cobaya_gengp.report.derived import NAMES, Derived, derive, derived_csv
from cobaya_gengp.report.drifts import DriftBand, drift_bands, drift_csv
from cobaya_gengp.report.figures import parts, potential, probes
from cobaya_gengp.report.figures.derived import DARK_ENERGY, dark_energy_figure, derived_figure
from cobaya_gengp.report.figures.drift import drift_figure
from cobaya_gengp.report.figures.hubble import hubble_figure
from cobaya_gengp.report.figures.parts import Drawn
from cobaya_gengp.report.figures.triangle import triangle_figure
from cobaya_gengp.report.formats import json_text
from cobaya_gengp.report.page import page
from cobaya_gengp.report.references import references_of
from cobaya_gengp.report.style import paper_style, save
from cobaya_gengp.report.summary import Summary, summarise, tested
from cobaya_gengp.report.verdicts import verdicts
from cobaya_gengp.results.fits import optimized_of
from cobaya_gengp.results.posterior import KEPT_CURVES, Posterior
from cobaya_gengp.results.queries import Omegam

Files = dict[str, bytes | str]

_FIGURES = (
    "reconstruction",
    "derived",
    "drift",
    *DARK_ENERGY,
    potential.NAME,
    *probes.FIGURES,
    "triangle",
)
_TABLES = {
    "against_lcdm": sections.against_lcdm,
    "against_quintessence": sections.against_quintessence,
    "against_no_drift": sections.against_no_drift,
    "agreement": sections.agreement,
}
_CURVES = ("H", "H_rdrag", "y", *NAMES)


@dataclass(frozen=True)
class Options:
    """`draws` is how many curves to export; `samples` adds GetDist's files."""

    seed: int = 0
    omegam: Omegam = None
    draws: int = 0
    samples: bool = False


def possible_names(options: Options) -> list[str]:
    """All the files that `render` may give, whatever the result."""
    names = ["summary.json", "report.html", "bands.csv", "derived.csv", "drift.csv", KEPT_CURVES]
    names += ["parameters.tex", *(f"{stem}.tex" for stem in _TABLES)]
    names += [f"{stem}.{extension}" for stem in _FIGURES for extension in ("pdf", "png")]
    if options.samples:
        names += [f"samples.{end}" for end in ("txt", "paramnames", "ranges", "properties.ini")]
    return names + [f"draws_{name}.csv" for name in _CURVES if options.draws]


def render(result: Posterior, options: Options) -> tuple[Summary, Files]:
    if options.omegam is not None and not result.model.is_cosmological:
        raise InputError("--omegam has no meaning for plain (x, y) data")
    seed = options.seed
    result = tested(result, seed)
    summary = summarise(result, seed)
    bands = bands_of(result, optimized_of(result) if summary["optimized"] else None, seed)
    files: Files = {"bands.csv": bands_csv(bands)}
    derived = None
    if result.model.is_cosmological:
        derived = derive(result, bands.z[::2], options.omegam, seed)
        summary["derived"] = derived.numbers
        summary["notes"] += derived.notes
        files["derived.csv"] = derived_csv(derived)
    if drifts := drift_bands(result, bands.z, seed):
        files["drift.csv"] = drift_csv(drifts)

    captions = {}
    with paper_style():
        for stem, (figure, captions[stem]) in _figures(result, bands, derived, drifts, seed):
            if not summary["converged"]:
                parts.stamp_unconverged(figure)
            files |= save(figure, stem)
    if result.method == "marginalized" and result.samples.fitted and "triangle" not in captions:
        summary["notes"].append("There are too few samples for a triangle plot.")

    files |= _latex_tables(summary)
    files["summary.json"] = json_text(summary) + "\n"
    warnings = text.warnings(summary)
    tables, notes = sections.sections(summary), text.other_notes(summary)
    title, answers = text.title(summary), verdicts(summary)
    files["report.html"] = page(title, warnings, tables, notes, captions, files, answers)
    if options.samples and result.method == "marginalized" and result.samples.fitted:
        files |= exports.getdist_files(result)
    if result.kept_curves:
        files[KEPT_CURVES] = exports.npz_file(result.kept_curves)
    if options.draws:
        files |= exports.draw_files(result, bands, options.draws, options.omegam, seed)
    return summary, files


def _latex_tables(summary: Summary) -> Files:
    files: Files = {}
    files["parameters.tex"] = sections.parameter_table(summary).latex()
    for stem, table_of in _TABLES.items():
        if (table := table_of(summary)).rows:
            files[f"{stem}.tex"] = table.latex()
    return files


def _figures(
    result: Posterior, bands: Bands, derived: Derived | None, drifts: list[DriftBand], seed: int
) -> Iterator[tuple[str, Drawn]]:
    dark = [
        (name, dark_energy_figure(result, name, derived))
        for name in DARK_ENERGY
        if derived and _departs_from_lcdm(derived, name)
    ]
    if derived and result.model.curve.is_field:
        paths = potential.Paths.of(result, derived.z[-1], seed)
        if paths.moves:
            of_field = potential.potential_figure(result, paths, references_of(result))
            dark.insert(1, (potential.NAME, of_field))
    main = ("reconstruction", hubble_figure(result, bands))
    yield from [*dark, main] if result.model.curve.has_matter else [main, *dark]
    if drifts:
        yield "drift", drift_figure(result, drifts)
    if derived:
        yield "derived", derived_figure(result, derived)
    for stem in probes.FIGURES:
        if drawn := probes.probe_figure(result, stem, seed):
            yield stem, drawn
    if result.method == "marginalized" and (triangle := triangle_figure(result)):
        yield "triangle", triangle


def _departs_from_lcdm(derived: Derived, name: str) -> bool:
    return name in derived.levels and not np.allclose(derived.levels[name], planck(name, derived.z))
