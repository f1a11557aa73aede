"""gengp compare: kernels, means and theories side by side."""

import argparse
from typing import Any

from cobaya_gengp.cli import options
from cobaya_gengp.cli.outcome import Outcome
from cobaya_gengp.report.folder import OutputFolder
from cobaya_gengp.report.formats import json_text


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "compare",
        help="kernels, means and theories side by side",
        description="Fit every kernel with every mean, average the kernels by their evidence, and "
        "say how well each data set is predicted by the others. With --theories, test each theory "
        "against LCDM, and a Gen GP on w against each.",
    )
    options.add_data(parser)
    parser.add_argument(
        "--kernels",
        "--kernel",
        type=_names,
        action="extend",
        metavar="K,K",
        help="default matern32,matern52,matern72,matern92,se,dse,matern",
    )
    parser.add_argument(
        "--means",
        "--mean",
        type=_names,
        action="extend",
        metavar="M,M",
        help="default cubic; with --curve w, none or a theory",
    )
    parser.add_argument(
        "--theories",
        "--theory",
        type=_names,
        action="extend",
        metavar="T,T",
        help="built-in names, .yaml files, a formula, or all; the defaults are then --curve w "
        "--kernels matern --method marginalized",
    )
    parser.add_argument(
        "--method", choices=("optimized", "marginalized"), help="only this one (default: both)"
    )
    options.add_curve(parser)
    options.add_priors(parser)
    studies = parser.add_argument_group("further studies")
    studies.add_argument(
        "--jackknife",
        action="store_true",
        help="fit again without each BAO tracer, slice of supernovae and other data set; "
        "for H(z) data, without each point",
    )
    studies.add_argument(
        "--error-floor",
        type=options.number,
        metavar="SIGMA",
        help="fit again with this many km/s/Mpc added in quadrature to the errors of H(z)",
    )
    studies.add_argument(
        "--prior-sensitivity", action="store_true", help="marginalise again under other priors"
    )
    options.add_output(parser)
    parser.set_defaults(run=run, curve=None)


def run(args: argparse.Namespace) -> Outcome:
    from cobaya_gengp.api.comparison import compare
    from cobaya_gengp.report.comparison import records, tables

    folder = OutputFolder(args.out, "compare", _file_names(args)) if args.out else None
    listed = {"kernels": args.kernels, "means": args.means, "methods": args.method}
    comparison = compare(
        options.data_spec(args),
        priors=options.priors(args),
        curve=args.curve,
        theories=args.theories,
        jackknife=args.jackknife,
        error_floor=args.error_floor,
        prior_sensitivity=args.prior_sensitivity,
        seed=args.seed,
        **{name: given for name, given in listed.items() if given},
    )
    outcome = Outcome(tables.text(comparison), records.summary(comparison))
    if folder:
        from cobaya_gengp.report.comparison.figures import figures

        texts = {"compare.txt": outcome.text + "\n", "compare.json": json_text(outcome.summary)}
        texts["compare.tex"] = tables.latex(comparison)
        if comparison.theories:
            texts["theories.tex"] = tables.theory_table(comparison).latex()
        folder.write({**texts, **records.csv_files(comparison), **figures(comparison)})
    return outcome


def _names(text: str) -> list[str]:
    """Split at commas, unless the text is a formula, which may have its own."""
    parts = [text] if "=" in text else text.split(",")
    return [name.strip() for name in parts if name.strip()] or [text]


def _file_names(args: argparse.Namespace) -> list[str]:
    stems = ["compare", "compare_bands"]
    stems += [
        study for study in ("jackknife", "prior_sensitivity", "theories") if getattr(args, study)
    ]
    stems += ["jackknife_sets"] * args.jackknife
    stems += ["prior_sensitivity_bands"] * args.prior_sensitivity
    names = [f"{stem}.{extension}" for stem in stems for extension in ("csv", "png", "pdf")]
    names += ["error_floor.csv"] * (args.error_floor is not None)
    names += ["theories.tex", "theories_bands.csv"] * bool(args.theories)
    return [*names, "tension.csv", "crossing.csv", "compare.txt", "compare.tex", "compare.json"]
