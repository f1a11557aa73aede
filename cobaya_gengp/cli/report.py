"""`gengp report`: numbers, bands and figures from Cobaya runs."""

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
        help="numbers, bands and figures from Cobaya runs",
        description="Report on one Cobaya run, or overlay several.",
    )
    parser.add_argument("prefixes", nargs="+", metavar="PREFIX", help="the `output` of a run")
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
    from cobaya_gengp.loading.chains import bare_prefix
    from cobaya_gengp.loading.reconstruct import load_run
    from cobaya_gengp.report import overlay, single, text
    from cobaya_gengp.report.summary import summarise

    prefixes = list(dict.fromkeys(map(bare_prefix, args.prefixes)))
    is_overlay = len(prefixes) > 1
    if is_overlay and (args.omegam is not None or args.draws):
        raise InputError("--omegam and --draws are for one run's report, not for an overlay")
    chosen = single.Options(args.seed, args.omegam, args.draws)
    names = single.possible_names(chosen)
    path = args.out or Path(prefixes[0] + ("_overlay" if is_overlay else "_report"))
    folder = OutputFolder(path, "report", overlay.NAMES if is_overlay else names)
    runs = [
        load_run(prefix, burn_in=args.burn_in, seed=args.seed, parent=args.parent)
        for prefix in prefixes
    ]
    results = [result for found in runs for result in found.values()]
    # GetDist must not be given the chain files of such a run.
    corrected = [result.diagnostics.get("weights_corrected", False) for result in results]
    if any(corrected) and not is_overlay:
        chosen = replace(chosen, samples=True)
        folder.check(names := single.possible_names(chosen))

    if len(results) == 1:
        summary, files = single.render(results[0], chosen)
        said = text.terminal_text(summary)
    elif is_overlay:
        summaries = [summarise(result, args.seed, with_optimized=False) for result in results]
        summary, files = overlay.render(results, summaries, args.seed)
        said = overlay.terminal_text(summary)
    else:
        places = [f"{i}_{re.sub(r'[^A-Za-z0-9_]', '_', key)}" for i, key in enumerate(runs[0], 1)]
        folder.check([*overlay.NAMES, *(f"{place}/{name}" for place in places for name in names)])
        reports = [single.render(result, chosen) for result in results]
        summary, files = overlay.render(results, [own for own, _ in reports], args.seed)
        for place, (_, own_files) in zip(places, reports, strict=True):
            files |= {f"{place}/{name}": content for name, content in own_files.items()}
        said = overlay.terminal_text(summary)
    folder.write(files)
    return Outcome(f"{said}\n\nWrote {path / 'report.html'} and the files beside it.", summary)
