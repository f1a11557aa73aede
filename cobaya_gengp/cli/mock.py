"""gengp mock: tables with the redshifts and covariance of some data, from a known truth."""

import argparse
import shlex
from pathlib import Path
from typing import Any

from cobaya_gengp.cli import options
from cobaya_gengp.cli.outcome import Outcome
from cobaya_gengp.errors import InputError
from cobaya_gengp.report.folder import OutputFolder


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "mock",
        help="mock tables from a known cosmology",
        description="Write tables that have the redshifts and covariance of DATA and the values of "
        "a known cosmology, and print the command that fits them. For a forecast, a table needs "
        "only redshifts and errors.",
    )
    options.add_data(parser)
    group = add_truth(parser)
    group.add_argument(
        "--noise",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="whether the values scatter about the truth (default: they do)",
    )
    group.add_argument(
        "--scale-errors",
        type=options.number,
        default=1.0,
        metavar="FACTOR",
        help="multiplies every error, and the noise, for a forecast",
    )
    options.add_output(parser, "mocks")
    parser.set_defaults(run=run, out=Path("mocks"))


def add_truth(parser: argparse.ArgumentParser, others: str = "") -> Any:
    """Gives their group. Read --true with `true_parameters`."""
    group = parser.add_argument_group("mocks")
    group.add_argument(
        "--truth",
        default="lcdm",
        help="lcdm (default) or any other theory that `gengp fit --theory` takes, a file with the "
        f"columns z and H or w{others}",
    )
    group.add_argument(
        "--true",
        type=_parameter,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the true cosmology; repeatable; default H0=70, omegam=0.3, w=-1, "
        "rdrag=147, ombh2=0.02223, Mb=-19.3; NAME_step or NAME_epsilon is a true drift",
    )
    return group


def true_parameters(args: argparse.Namespace) -> dict[str, float]:
    if len(dict(args.true)) < len(args.true):
        raise InputError("--true sets a parameter twice; keep one")
    return dict(args.true)


def run(args: argparse.Namespace) -> Outcome:
    from cobaya_gengp.datasets import load_data
    from cobaya_gengp.report.mock_tables import tables
    from cobaya_gengp.studies.mocks import Truth

    datasets = load_data(options.data_spec(args), forecasts=True)
    truth = Truth(datasets, args.truth, true_parameters(args))
    about = f"{truth.label}; " + (f"seed {args.seed}" if args.noise else "no noise")
    about += f"; errors times {args.scale_errors:g}" * (args.scale_errors != 1)
    files, pairs = tables(truth.mock(args.noise, args.scale_errors, args.seed), about)
    sources = {file for data in datasets for file in data.files}
    if clashes := sources & {(args.out / name).resolve() for name in files}:
        raise InputError(f"a new mock would replace the data in {min(clashes)}; give another --out")
    OutputFolder(args.out, " ".join(["mock", *files]), files).write(files)  # other mocks stay

    folder = args.out.absolute() if str(args.out).startswith("-") else args.out
    data = [{"path": str(folder / table), "cov": cov and str(folder / cov)} for table, cov in pairs]
    for entry, real in zip(data, datasets, strict=True):
        if real.drift:  # it is part of the model, so that no table holds it
            entry["drift"] = f"step:{real.drift_z}" if real.drift == "step" else real.drift
    command = _fit_command(data, truth.needs_matter, truth.unusual_values)
    summary = {
        "truth": truth.label,
        "parameters": truth.values,
        "noise": args.noise,
        "scale_errors": args.scale_errors,
        "seed": args.seed,
        "data": data,
        "command": command,
    }
    return Outcome(f"Wrote mocks of {about}. To fit them:\n\n{command}", summary)


def _fit_command(entries: list[dict[str, Any]], needs_matter: bool, fixed: dict[str, float]) -> str:
    words = ["gengp", "fit", *(entry["path"] for entry in entries)]
    if any(entry["cov"] for entry in entries):
        words += [word for entry in entries for word in ("--cov", entry["cov"] or "none")]
    for entry in (entry for entry in entries if "drift" in entry):
        words += ["--set", f"{Path(entry['path']).name}:drift={entry['drift']}"]
    for name, value in fixed.items():
        words += ["--prior", f"{name}={value:g}"]
    return shlex.join(words + ["--curve", "w"] * needs_matter)


def _parameter(text: str) -> tuple[str, float]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} must look like H0=73")
    return name.strip(), options.number(value)
