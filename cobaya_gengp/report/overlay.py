"""Several reconstructions in one figure and one table."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cobaya_gengp.report import text
from cobaya_gengp.report.bands import (
    Bands,
    columns_csv,
    grid,
    level_columns,
    quantiles,
)
from cobaya_gengp.report.figures.hubble import overlay_figure
from cobaya_gengp.report.figures.parts import stamp_unconverged
from cobaya_gengp.report.formats import csv_text, json_text
from cobaya_gengp.report.page import page
from cobaya_gengp.report.single import Files
from cobaya_gengp.report.style import paper_style, save
from cobaya_gengp.report.summary import VERSIONS, Summary
from cobaya_gengp.report.table import Table, interval, number, symbol, words
from cobaya_gengp.results.reconstruction import Reconstruction, shared_scale
from cobaya_gengp.results.scale import PLAIN

NAMES = [
    *("summary.json", "report.html", "runs.csv", "runs.tex"),
    *(f"overlay.{extension}" for extension in ("pdf", "png", "csv")),
]


def render(
    results: Sequence[Reconstruction], summaries: Sequence[Summary], seed: int
) -> tuple[Summary, Files]:
    scale, z = shared_scale(results), grid(results)
    runs = _compared(results, summaries)
    summary = {"converged": all(run["converged"] for run in runs), **VERSIONS, "runs": runs}
    bands = [Bands(scale, z, quantiles(result, scale, z, seed)) for result in results]
    columns = {"x" if scale == PLAIN else "z": z}
    for place, own in enumerate(bands, 1):
        columns |= level_columns(f"run{place}_{scale.key}", own.main)
    files: Files = {
        "runs.csv": _csv(runs),
        "runs.tex": _table(runs).latex(),
        "overlay.csv": columns_csv(columns),
        "summary.json": json_text(summary) + "\n",
    }
    with paper_style():
        figure, caption = overlay_figure(results, _labels(runs), bands)
        if not summary["converged"]:
            stamp_unconverged(figure)
        files |= save(figure, "overlay")
    title, tables = f"{len(runs)} reconstructions", [_table(runs)]
    captions = {"overlay": caption}
    files["report.html"] = page(title, _warnings(runs), tables, _notes(runs), captions, files)
    return summary, files


def terminal_text(summary: Summary) -> str:
    runs = summary["runs"]
    warnings = "\n".join(map(text.wrapped, _warnings(runs)))
    notes = "\n".join(text.wrapped(note, "- ") for note in _notes(runs))
    return "\n\n".join(filter(None, [warnings, _table(runs).text(), notes]))


def _compared(results: Sequence[Reconstruction], summaries: Sequence[Summary]) -> list[Summary]:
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
            "name": name if short.count(name) == 1 else result.source,
            "data_group": list(dict.fromkeys(keys)).index(result.data_key) + 1,
            "delta_log_evidence": own - max(peers) if own is not None and len(peers) > 1 else None,
        }
        runs.append(summary | added)
    return runs


def _labels(runs: Sequence[Summary]) -> list[str]:
    """The model, with the data and then the run's name where those are needed to tell."""
    labels = [run["label"] + ", optimised" * (run["method"] == "optimized") for run in runs]
    if len({text.data_names(run) for run in runs}) > 1:
        labels = [f"{own}: {text.data_names(run)}" for own, run in zip(labels, runs, strict=True)]
    counts = Counter(labels)
    pairs = zip(labels, runs, strict=True)
    return [f"{label} ({run['name']})" if counts[label] > 1 else label for label, run in pairs]


def _description(run: Summary, runs: Sequence[Summary]) -> list[str]:
    group = f" [{run['data_group']}]" if any(other["data_group"] > 1 for other in runs) else ""
    return [
        run["name"] + " (NOT CONVERGED)" * (not run["converged"]),
        run["label"] + ", optimised" * (run["method"] == "optimized"),
        text.data_names(run) + group,
    ]


def _table(runs: Sequence[Summary]) -> Table:
    """H0 r_d gets a column only where it stands in for H0."""
    keys = ["H0"] + ["H0_rdrag"] * any(run["H0_rdrag"] and not run["H0"] for run in runs)
    rows = [
        [
            *map(words, _description(run, runs)),
            *(interval(run[key]) for key in keys),
            text.chi2_cell(run),
            text.evidence_cell(run),
            number(run["delta_log_evidence"]),
        ]
        for run in runs
    ]
    header = [*map(words, ("Run", "Model", "Data")), *(text.LEVELS[key] for key in keys)]
    header += [text.CHI2, text.EVIDENCE, symbol("Delta ln Z", r"\Delta \ln Z")]
    return Table("Results", header, rows, 3)


def _csv(runs: Sequence[Summary]) -> str:
    def cells(run: Summary) -> dict[str, Any]:
        found = {key: run[key] for key in ("name", "label", "method", "converged")}
        found |= {"data": text.data_names(run), "data_group": run["data_group"]}
        for key in ("H0", "H0_rdrag"):
            found |= {f"{key}_{k}": (run[key] or {}).get(k) for k in ("median", "lower", "upper")}
        evidence = ("log_evidence", "log_evidence_error", "delta_log_evidence")
        return found | {key: run[key] for key in ("chi2", "dof", "chi2_per_dof", *evidence)}

    return csv_text(list(cells(runs[0])), [list(cells(run).values()) for run in runs])


def _warnings(runs: Sequence[Summary]) -> list[str]:
    found = ((run["name"], text.convergence_warning(run)) for run in runs)
    return [f"{name}: {warning}" for name, warning in found if warning]


def _notes(runs: Sequence[Summary]) -> list[str]:
    notes = [f"{run['name']}: {note}" for run in runs for note in text.other_notes(run)]
    if any(run["data_group"] > 1 for run in runs):
        notes.append("ln Z is compared only between runs on the same data, which share a [number].")
    return notes
