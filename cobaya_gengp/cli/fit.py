"""`gengp fit`: a reconstruction straight from data, with no chain."""

import argparse
from typing import Any

from cobaya_gengp.cli import options
from cobaya_gengp.cli.outcome import Outcome
from cobaya_gengp.errors import InputError
from cobaya_gengp.report.folder import OutputFolder

_OF_A_GP = ("kernel", "mean", "curve")


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "fit",
        help="a reconstruction straight from data, with no chain",
        description="Fit a GP with its hyperparameters marginalised, or a parametric theory. "
        "--out keeps the fit, and adds the whole report. In place of DATA, the input file of a "
        "chain (INPUT.yaml) gives the data, the model and the priors; options then override it.",
    )
    options.add_data(parser)
    options.add_model(parser)
    parser.add_argument(
        "--theory", metavar="NAME", help="fit lcdm, wcdm, cpl or pade in place of a GP"
    )
    parser.add_argument(
        "--optimize",
        "--optimise",
        action="store_true",
        help="fix the hyperparameters at their best values, which leaves out their uncertainty",
    )
    parser.add_argument(
        "--cells",
        type=options.whole_number(1),
        metavar="N",
        help="the resolution of the curve for BAO and supernovae, if the fit asks for more",
    )
    parser.add_argument(
        "--sampler",
        choices=("auto", "general"),
        default="auto",
        help="general skips the fast path for sequential Monte Carlo, as a slower check",
    )
    options.add_curves(parser)
    options.add_output(parser)
    parser.set_defaults(run=run, kernel=None, curve=None)  # an input file may give these two


def run(args: argparse.Namespace) -> Outcome:
    from cobaya_gengp.report.terminal import terminal_text

    if args.out is None:
        if args.omegam is not None or args.draws:
            raise InputError("--omegam and --draws add to the report's files: give --out DIR too")
        from cobaya_gengp.report.summary import summarise, tested

        summary = summarise(tested(_fit(args), args.seed), args.seed)
        hint = "Add --out DIR to keep the fit, with its bands, derived quantities and figures."
        return Outcome(f"{terminal_text(summary)}\n\n{hint}", summary)

    from cobaya_gengp.execution import one_thread
    from cobaya_gengp.report import saving, single

    chosen = single.Options(args.seed, args.omegam, args.draws, samples=True)
    folder = OutputFolder(args.out, "report", single.possible_names(chosen))
    kept = saving.fit_folder(args.out)
    result = saving.completed(_fit(args), args.seed)
    with one_thread():
        summary, files = single.render(result, chosen)
    kept.write(saving.fit_files(result))
    folder.write(files)
    wrote = f"Wrote {args.out / 'report.html'} and the files beside it."
    return Outcome(f"{terminal_text(summary)}\n\n{wrote}", summary)


def _fit(args: argparse.Namespace) -> Any:
    from cobaya_gengp.api.direct import fit
    from cobaya_gengp.datasets.spec import entries_of

    chosen = _from_input_file(args.data)
    chosen["data"] = options.data_spec(args, entries_of(chosen["data"]) if chosen else ())
    given = options.priors(args)
    # A prior on a parameter and one on its logarithm replace each other.
    replaced = {name.removeprefix("log10_") for name in given}
    kept = (chosen.get("priors") or {}).items()
    chosen["priors"] = {n: p for n, p in kept if n.removeprefix("log10_") not in replaced} | given
    if args.theory:  # it replaces the file's GP, and a GP replaces the file's theory
        chosen = {key: value for key, value in chosen.items() if key not in _OF_A_GP}
    elif any(getattr(args, key) for key in _OF_A_GP):
        chosen.pop("theory", None)
    for key in (*_OF_A_GP, "theory", "cells"):
        if (value := getattr(args, key)) is not None:
            chosen[key] = value
    if args.optimize:
        chosen["optimize"] = True
    return fit(**chosen, seed=args.seed, sampler=args.sampler)


def _from_input_file(names: list[str]) -> dict[str, Any]:
    """The arguments of `fit` in a chain's input file; none if the names are those of data."""
    if not any(map(options.is_input_file, names)):
        return {}
    if len(names) > 1:
        raise InputError("an input file names its own data: give it alone, or add them to it")
    from cobaya_gengp.plugin.loading.inputs import fit_options  # Cobaya loads slowly

    return dict(fit_options(names[0]))
