"""`gengp report`: numbers, bands and figures from Cobaya runs and saved fits."""

import argparse
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from cobaya_gengp.cli import options
from cobaya_gengp.cli.outcome import Outcome
from cobaya_gengp.errors import InputError
from cobaya_gengp.report.folder import OutputFolder


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "report",
        help="numbers, bands and figures from Cobaya runs and saved fits",
        description="Report on one Cobaya run or saved fit, or overlay several.",
    )
    parser.add_argument(
        "prefixes",
        nargs="+",
        metavar="PREFIX",
        help="the `output` of a run, or the folder of a saved fit",
    )
    parser.add_argument(
        "--burn-in",
        type=options.number,
        metavar="SHARE",
        help="the share of each MCMC chain to drop (default 0.3)",
    )
    parser.add_argument(
        "--parent",
        action="append",
        metavar="PREFIX",
        help="a run that a `post` was made from, if it is not found nearby",
    )
    options.add_curves(parser)
    options.add_output(parser, "PREFIX_report, or PREFIX_overlay for several runs")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Outcome:
    from cobaya_gengp.report import overlay, single, terminal
    from cobaya_gengp.report.summary import summarise, tested
    from cobaya_gengp.results.saved_fit import saved_file

    prefixes = list(dict.fromkeys(map(_prefix, args.prefixes)))
    is_overlay, are_saved = len(prefixes) > 1, all(map(saved_file, prefixes))
    if is_overlay and args.draws:
        raise InputError("--draws is for one run's report, not for an overlay")
    if are_saved and (args.burn_in is not None or args.parent):
        raise InputError("--burn-in and --parent are for chains; a saved fit stays as it is")
    chosen = single.Options(args.seed, args.omegam, args.draws, samples=are_saved)
    names = single.possible_names(chosen)
    path = args.out or Path(prefixes[0] + ("_overlay" if is_overlay else "_report"))
    folder = OutputFolder(path, "report", overlay.NAMES if is_overlay else names)
    runs = [_load(prefix, args) for prefix in prefixes]
    results = [result for found in runs for result in found.values()]
    # GetDist must not be given the chain files of such a run.
    corrected = [result.diagnostics.get("weights_corrected", False) for result in results]
    if any(corrected) and not is_overlay:
        chosen = replace(chosen, samples=True)
        folder.check(names := single.possible_names(chosen))

    if len(results) == 1:
        summary, files = single.render(results[0], chosen)
        said = terminal.terminal_text(summary)
    elif is_overlay:
        summaries = [summarise(tested(own, args.seed), args.seed, False) for own in results]
        summary, files = overlay.render(results, summaries, args.seed, args.omegam)
        said = overlay.terminal_text(summary)
    else:
        places = [f"{i}_{re.sub(r'[^A-Za-z0-9_]', '_', key)}" for i, key in enumerate(runs[0], 1)]
        folder.check([*overlay.NAMES, *(f"{place}/{name}" for place in places for name in names)])
        reports = [single.render(result, chosen) for result in results]
        summary, files = overlay.render(
            results, [own for own, _ in reports], args.seed, args.omegam
        )
        for place, (_, own_files) in zip(places, reports, strict=True):
            files |= {f"{place}/{name}": content for name, content in own_files.items()}
        said = overlay.terminal_text(summary)
    folder.write(files)
    return Outcome(f"{said}\n\nWrote {path / 'report.html'} and the files beside it.", summary)


def _prefix(given: str) -> str:
    """One name for each run or fit, after which a folder beside it can be called."""
    from cobaya_gengp.results.saved_fit import saved_file, source_of

    if file := saved_file(given):
        return source_of(file)
    from cobaya_gengp.plugin.loading.chains import bare_prefix

    return bare_prefix(given)


def _load(prefix: str, args: argparse.Namespace) -> dict[str, Any]:
    from cobaya_gengp.results.saved_fit import load_fit, saved_file

    if saved_file(prefix):
        return {prefix: load_fit(prefix)}
    from cobaya_gengp.plugin.loading.reconstruct import load_run  # Cobaya loads slowly

    return load_run(prefix, burn_in=args.burn_in, seed=args.seed, parent=args.parent)
