"""Several reconstructions in one figure and one table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.limits import gives
from cobaya_gengp.report import text
from cobaya_gengp.report.bands import (
    Bands,
    columns_csv,
    grid,
    level_columns,
    quantiles,
)
from cobaya_gengp.report.derived import derive
from cobaya_gengp.report.figures.overlay import Legend, overlay_figure, quantity_overlay
from cobaya_gengp.report.figures.parts import stamp_unconverged
from cobaya_gengp.report.formats import csv_text, json_text
from cobaya_gengp.report.page import page
from cobaya_gengp.report.single import Files
from cobaya_gengp.report.style import paper_style, save
from cobaya_gengp.report.summary import VERSIONS, Summary
from cobaya_gengp.report.table import EMPTY, Cell, Table, interval, number, symbol, words
from cobaya_gengp.report.terminal import wrapped
from cobaya_gengp.results.posterior import Posterior, shared_scale
from cobaya_gengp.results.queries import Omegam
from cobaya_gengp.results.scale import PLAIN

_COMPARED = ("w", "f_de", "q", "Om", "fsigma8")
_SAMPLES = 8000  # of a long chain: enough for a band that is one of several
_STEMS = ("overlay", *(f"overlay_{name}" for name in _COMPARED))
NAMES = [
    *("summary.json", "report.html", "runs.csv", "runs.tex", "parameters.tex", "overlay.csv"),
    *(f"{stem}.{extension}" for stem in _STEMS for extension in ("pdf", "png")),
]


def render(
    results: Sequence[Posterior],
    summaries: Sequence[Summary],
    seed: int,
    omegam: Omegam = None,
) -> tuple[Summary, Files]:
    scale, z = shared_scale(results), grid(results)[::2]
    if omegam is not None and scale == PLAIN:
        raise InputError("--omegam has no meaning for plain (x, y) data")
    runs = _compared(results, summaries)
    derived = {} if scale == PLAIN else _derived(results, runs, z, omegam, seed)
    summary = {"converged": all(run["converged"] for run in runs), **VERSIONS, "runs": runs}
    thinned = (replace(result, ensemble=result.ensemble.thinned(_SAMPLES)) for result in results)
    bands = [Bands(scale, z, quantiles(result, scale, z, seed)) for result in thinned]
    columns = {"x" if scale == PLAIN else "z": z}
    for name, levels in ({scale.key: dict(enumerate(b.main for b in bands))} | derived).items():
        for place, own in levels.items():
            columns |= level_columns(f"run{place + 1}_{name}", own)
    tables = [_table(runs), _parameters(runs)]
    files: Files = {
        "runs.csv": _csv(runs),
        "runs.tex": tables[0].latex(),
        "parameters.tex": tables[1].latex(),
        "overlay.csv": columns_csv(columns),
        "summary.json": json_text(summary) + "\n",
    }
    legend, captions = _legend(runs), {}
    with paper_style():
        figures = {"overlay": overlay_figure(results, legend, bands)} | {
            f"overlay_{name}": quantity_overlay(results, legend, name, z, levels)
            for name, levels in derived.items()
        }
        for stem, (figure, captions[stem]) in figures.items():
            if not summary["converged"]:
                stamp_unconverged(figure)
            files |= save(figure, stem)
    title = f"{len(runs)} reconstructions"
    files["report.html"] = page(title, _warnings(runs), tables, _notes(runs), captions, files)
    return summary, files


def _derived(
    results: Sequence[Posterior], runs: Sequence[Summary], z: Array, omegam: Omegam, seed: int
) -> dict[str, dict[int, Array]]:
    """The levels of each run, by quantity. The runs gain their numbers and notes."""
    derived = [derive(result, z, omegam, seed, _COMPARED) for result in results]
    levels = {
        name: {place: own.levels[name] for place, own in enumerate(derived) if name in own.levels}
        for name in _COMPARED
    }
    levels = {name: by_run for name, by_run in levels.items() if by_run}
    for result, run, own in zip(results, runs, derived, strict=True):
        if "derived" not in run:
            run["derived"] = own.numbers
            run["notes"] += own.notes
        for name in levels:  # `derive` has said why it skipped any other
            if not gives(result.model.curve, QUANTITIES[name], omegam):
                needed = "matter and sigma8" if QUANTITIES[name].needs_growth else "--omegam"
                run["notes"].append(f"{name}(z) is not shown: it needs {needed}.")
    return levels


def terminal_text(summary: Summary) -> str:
    runs = summary["runs"]
    warnings = "\n".join(map(wrapped, _warnings(runs)))
    notes = "\n".join(wrapped(note, "- ") for note in _notes(runs))
    tables = [table.text() for table in (_table(runs), _parameters(runs))]
    return "\n\n".join(filter(None, [warnings, *tables, notes]))


def _compared(results: Sequence[Posterior], summaries: Sequence[Summary]) -> list[Summary]:
    """Adds a short name, a number for each distinct `data_key`, and ln Z less its group's best."""
    keys = [result.data_key for result in results]
    short = [Path(result.source).name for result in results]
    runs = []
    for result, summary, name in zip(results, summaries, short, strict=True):
        peers = [
            other.log_evidence
            for other in results
            if other.data_key == result.data_key and other.log_evidence is not None
        ]
        own = result.log_evidence
        added = {
            "notes": list(summary["notes"]),
            "name": name if short.count(name) == 1 else result.source,
            "data_group": list(dict.fromkeys(keys)).index(result.data_key) + 1,
            "delta_log_evidence": own - max(peers) if own is not None and len(peers) > 1 else None,
        }
        runs.append(summary | added)
    return runs


def _legend(runs: Sequence[Summary]) -> Legend:
    """Each run is named by what sets it apart: its model, its data, or else its own name."""
    models = [run["label"] + ", optimised" * (run["method"] == "optimized") for run in runs]
    data = [text.data_list(run, "label") for run in runs]
    shared = [label for label in data[0] if all(label in own for own in data)]
    has_one_model = len(set(models)) == 1
    labels = []
    for model, own in zip(models, data, strict=True):
        added = ", ".join(label for label in own if label not in shared)
        if shared and any(len(other) > len(shared) for other in data):
            added = f"with {added}" if added else "alone"
        labels.append(added if has_one_model else f"{model}, {added}".removesuffix(", "))
    counts = Counter(labels)
    labels = [
        label
        if counts[label] == 1 and label
        else f"{label} ({run['name']})"
        if label
        else run["name"]
        for label, run in zip(labels, runs, strict=True)
    ]
    return Legend(": ".join(filter(None, [models[0] * has_one_model, ", ".join(shared)])), labels)


def _description(run: Summary, runs: Sequence[Summary]) -> list[Cell]:
    group = f" [{run['data_group']}]" if any(other["data_group"] > 1 for other in runs) else ""
    return [
        words(run["name"] + " (NOT CONVERGED)" * (not run["converged"])),
        words(run["label"] + ", optimised" * (run["method"] == "optimized")),
        Cell(text.data_names(run) + group, words(text.data_names(run, "label") + group).latex),
    ]


def _parameters(runs: Sequence[Summary]) -> Table:
    symbols = {n: text.parameter_symbol(n, run) for run in runs for n in text.parameter_names(run)}
    rows = [[own, *(text.parameter_value(n, run) for run in runs)] for n, own in symbols.items()]
    derived = [text.derived_cells(run) for run in runs]
    for name in dict.fromkeys(name for own in derived for name in own):
        rows.append([name, *(own.get(name, EMPTY) for own in derived)])
    return Table(
        "Parameters", [words("Parameter"), *(_description(r, runs)[0] for r in runs)], rows
    )


def _table(runs: Sequence[Summary]) -> Table:
    """H0 r_d gets a column only where it stands in for H0."""
    keys = ["H0"] + ["H0_rdrag"] * any(run["H0_rdrag"] and not run["H0"] for run in runs)
    rows = [
        [
            *_description(run, runs),
            *(interval(run[key]) for key in keys),
            text.chi2_cell(run),
            number(run["log_fit"]),
            number(run["occam_penalty"]),
            text.evidence_cell(run),
            number(run["delta_log_evidence"]),
            number((run["against_lcdm"] or {}).get("log_bayes_factor")),
            text.significance_cell(run["against_lcdm"]),
        ]
        for run in runs
    ]
    header = [*map(words, ("Run", "Model", "Data")), *(text.LEVELS[key] for key in keys)]
    header += [text.CHI2, text.FIT, text.OCCAM, text.EVIDENCE]
    header += [
        symbol("Delta ln Z", r"\Delta \ln Z"),
        symbol("ln B", r"\ln B"),
        words("Against ΛCDM"),
    ]
    return Table("Results", header, rows, 3)


def _csv(runs: Sequence[Summary]) -> str:
    def cells(run: Summary) -> dict[str, Any]:
        found = {key: run[key] for key in ("name", "label", "method", "converged")}
        found |= {"data": text.data_names(run), "data_group": run["data_group"]}
        for key in ("H0", "H0_rdrag"):
            found |= {f"{key}_{k}": (run[key] or {}).get(k) for k in ("median", "lower", "upper")}
        evidence = ["log_evidence", "log_evidence_error", "delta_log_evidence"]
        evidence += ["log_fit", "occam_penalty"]
        found |= {key: run[key] for key in ("chi2", "dof", "chi2_per_dof", *evidence)}
        test = run["against_lcdm"] or {}
        return found | {
            f"{key}_against_lcdm": test.get(key) for key in ("log_bayes_factor", "sigma")
        }

    return csv_text(list(cells(runs[0])), [list(cells(run).values()) for run in runs])


def _warnings(runs: Sequence[Summary]) -> list[str]:
    return [f"{run['name']}: {warning}" for run in runs for warning in text.warnings(run)]


def _notes(runs: Sequence[Summary]) -> list[str]:
    """A note that several runs share is given once."""
    names: dict[str, list[str]] = {}
    for run in runs:
        for note in text.other_notes(run):
            names.setdefault(note, []).append(run["name"])
    notes = [f"{', '.join(own)}: {note}" for note, own in names.items()]
    if any(run["data_group"] > 1 for run in runs):
        notes.append("ln Z is compared only between runs on the same data, which share a [number].")
    return notes
