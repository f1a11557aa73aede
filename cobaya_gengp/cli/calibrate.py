"""gengp calibrate: the coverage of the bands on mock data."""

import argparse
from typing import Any

from cobaya_gengp.cli import options
from cobaya_gengp.cli.mock import add_truth, true_parameters
from cobaya_gengp.cli.outcome import Outcome
from cobaya_gengp.report.folder import OutputFolder
from cobaya_gengp.report.formats import json_text

_FILES = [f"calibrate.{extension}" for extension in ("txt", "json", "csv", "png", "pdf")]
_FILES += ["calibrate_derived.csv"]


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "calibrate",
        help="coverage of the intervals on mock data",
        description="Fit mocks that have your redshifts and covariance, and count how often the "
        "bands of H, q, j, w, f_de and any drift hold the truth.",
    )
    options.add_data(parser)
    options.add_model(parser)
    mocks = add_truth(parser, ", or prior: the GP's own")
    mocks.add_argument(
        "--mocks", type=options.whole_number(1), default=2000, metavar="N", help="default 2000"
    )
    mocks.add_argument(
        "--redshifts", type=options.numbers, metavar="Z,Z,...", help="default: 21, over the data"
    )
    mocks.add_argument(
        "--no-optimize",
        "--no-optimise",
        action="store_true",
        help="skip the slower, optimised fits",
    )
    options.add_output(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Outcome:
    from cobaya_gengp.physics.cosmology.theories import is_definition, theory_of
    from cobaya_gengp.report import calibration as output
    from cobaya_gengp.studies.calibration import calibrate

    folder = OutputFolder(args.out, "calibrate", _FILES) if args.out else None
    priors = options.priors(args)
    mean: Any = theory_of(args.mean, priors) if is_definition(args.mean) else args.mean
    found = calibrate(
        options.data_spec(args),
        args.kernel,
        mean,
        priors,
        curve=args.curve,
        truth=args.truth,
        parameters=true_parameters(args),
        mocks=args.mocks,
        z=args.redshifts,
        optimize=not args.no_optimize,
        seed=args.seed,
    )
    outcome = Outcome(output.text(found), output.summary(found))
    if folder:
        texts = {"calibrate.txt": outcome.text + "\n", "calibrate.json": json_text(outcome.summary)}
        folder.write({**texts, **output.files(found)})
    return outcome
