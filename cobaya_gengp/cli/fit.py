"""`gengp fit`: a reconstruction straight from data, with no chain."""

import argparse
import logging
from typing import Any

from cobaya_gengp.cli import options
from cobaya_gengp.cli.outcome import Outcome
from cobaya_gengp.errors import InputError
from cobaya_gengp.report.folder import OutputFolder

log = logging.getLogger("gengp")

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
        "--theory",
        help="fit a theory in place of a GP: lcdm, wcdm, cpl, pade, ba, jbp, exp, log, thawing, "
        "mirage, exp_potential, interacting, a file such as mine.yaml, or a formula such as "
        "'w = w0 + w1*z' with a --prior for each parameter",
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

    of_file = _from_input_file(args.data)
    given = options.priors(args)
    chosen = _model_options(of_file, args)
    chosen["data"] = options.data_spec(args, entries_of(of_file["data"]) if of_file else ())
    # A prior on a parameter and one on its logarithm replace each other.
    replaced = {name.removeprefix("log10_") for name in given}
    kept = _still_meant(of_file, chosen, given).items()
    chosen["priors"] = {n: p for n, p in kept if n.removeprefix("log10_") not in replaced} | given
    if args.optimize:
        chosen["optimize"] = True
    return fit(**chosen, seed=args.seed, sampler=args.sampler)


def _model_options(of_file: dict[str, Any], args: argparse.Namespace) -> dict[str, Any]:
    """The file's arguments of `fit`, with the model that the command line asks for."""
    chosen = dict(of_file)
    if args.theory:  # it replaces the file's GP, and a GP replaces the file's theory
        chosen = {key: value for key, value in chosen.items() if key not in _OF_A_GP}
    elif any(getattr(args, key) for key in _OF_A_GP):
        chosen.pop("theory", None)
    if args.curve not in (None, chosen.get("curve")):  # the file's mean is that of another curve
        chosen.pop("mean", None)
    given = {key: getattr(args, key) for key in (*_OF_A_GP, "theory", "cells")}
    return chosen | {key: value for key, value in given.items() if value is not None}


def _still_meant(
    of_file: dict[str, Any], chosen: dict[str, Any], given: dict[str, Any]
) -> dict[str, Any]:
    """The file's priors, less those of a kernel, mean or theory that the command line replaces."""
    priors = dict(of_file.get("priors") or {})
    if not priors or all(of_file.get(key) == chosen.get(key) for key in (*_OF_A_GP, "theory")):
        return priors
    old, new = _own_forms(of_file, priors), _own_forms(chosen, priors | given)
    # The amplitude and the length of another curve's kernel have other units.
    same_curve = of_file.get("curve") == chosen.get("curve")
    meant = {name for name, param in new.items() if same_curve or not param.is_hyperparameter}
    if gone := [name for name in priors if name in old and name not in meant]:
        log.warning(f"left out the file's priors on {', '.join(gone)}, which were its own model's")
    return {name: prior for name, prior in priors.items() if name not in gone}


def _own_forms(chosen: dict[str, Any], priors: dict[str, Any]) -> dict[str, Any]:
    """The parameters of the kernel, mean or theory in these arguments of `fit`, by sampled name."""
    from cobaya_gengp.api.direct import specified
    from cobaya_gengp.datasets import load_data
    from cobaya_gengp.parameters import Role
    from cobaya_gengp.physics.curves import curve_of
    from cobaya_gengp.physics.probes import probe_of

    model = {key: chosen[key] for key in (*_OF_A_GP, "theory") if key in chosen}
    spec = specified(load_data(chosen["data"]), priors=priors, **model).changed(priors=None)
    parameters = curve_of(spec, [probe_of(data) for data in spec.datasets]).parameters()
    return {name: p for p in parameters if p.role is not Role.COSMOLOGY for name in p.forms}


def _from_input_file(names: list[str]) -> dict[str, Any]:
    """The arguments of `fit` in a chain's input file; none if the names are those of data."""
    if not any(map(options.is_input_file, names)):
        return {}
    if len(names) > 1:
        raise InputError("an input file names its own data: give it alone, or add them to it")
    from cobaya_gengp.plugin.loading.inputs import fit_options  # Cobaya loads slowly

    return dict(fit_options(names[0]))
