"""Arguments that several commands share, and their meaning as `data` and `priors`."""

import argparse
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cobaya_gengp.cli.settings import apply_settings
from cobaya_gengp.errors import InputError

_MOST_DRAWS = 10_000
_FILE_KEYS = (
    "cov",
    "columns",
    "kind",
    "correlation",
    "add_errors",
    "inverse",
    "asymmetric",
    "quantities",
)


def add_data(parser: argparse.ArgumentParser) -> None:
    """Read these with `data_spec`."""
    parser.add_argument(
        "data",
        nargs="*",
        metavar="DATA",
        help="your own tables, or built-in names: cc32 (the default), cc32_diag, cc32_favale, "
        "desi_dr2, desi_dr2_lya_fs, desi_dr1, desi_dr2_hubble, union3, union3.1, pantheonplus, "
        "pantheonplus_shoes, des_dovekie, planck_act_lensing, planck2018, p_act, cmb_spa, "
        "planck_early, planck_early_desi, bbn, gold2018",
    )
    group = parser.add_argument_group("data")
    group.add_argument(
        "--cov",
        action="append",
        metavar="FILE",
        help="your table's covariance; with several tables, once for each, in order, or 'none'",
    )
    group.add_argument(
        "--columns", metavar="ROLES", help="by position, z,H,error, or by name, z=zhd,error=total"
    )
    group.add_argument(
        "--kind",
        help="hubble, bao, sn, growth, distance, expansion or xy, if the columns do not tell",
    )
    group.add_argument(
        "--correlation",
        action=argparse.BooleanOptionalAction,
        help="whether the matrix holds correlations",
    )
    group.add_argument(
        "--add-errors",
        action=argparse.BooleanOptionalAction,
        help="whether the squared errors add to the matrix's diagonal",
    )
    group.add_argument(
        "--inverse", action=argparse.BooleanOptionalAction, help="whether the matrix is an inverse"
    )
    group.add_argument("--quantities", metavar="NAMES", help="the BAO rows of your table to keep")
    group.add_argument(
        "--asymmetric", metavar="RULE", help="mean or larger: the error to use where there are two"
    )
    group.add_argument("--z-min", type=number, metavar="Z", help="drop rows below this redshift")
    group.add_argument("--z-max", type=number, metavar="Z", help="drop rows above this redshift")
    group.add_argument(
        "--set",
        action="append",
        default=[],
        dest="settings",
        metavar="NAME:KEY=VALUE",
        help="an option for one data set, as union3:drift=gp, des_dovekie:drift=step:0.2, "
        "desi_dr2:drop=LRG1,LRG2, cc32:z_max=1.5 or mine.csv:label=Sirens; repeatable",
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    """One kernel and one mean, with `add_priors`."""
    parser.add_argument(
        "--kernel",
        default="matern",
        help="matern (free nu; the default), matern12 ... matern92, se, dse, rq, cauchy, "
        "periodic, linear, white, or a sum or product such as 'se + periodic'",
    )
    parser.add_argument(
        "--mean",
        help="cubic (default), zero (the paper's), or a theory such as lcdm or mine.yaml; with "
        "--curve w, the theory to whose w the GP is added",
    )
    add_curve(parser)
    add_priors(parser)


def add_curve(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--curve",
        choices=("H", "w", "f_de", "quintessence"),
        default="H",
        help="what the GP stands for: H(z) (default), dark energy's w(z) or density f_de(z), or "
        "quintessence, whose w cannot cross -1",
    )


def add_priors(parser: argparse.ArgumentParser) -> None:
    """Read these with `priors`."""
    parser.add_argument(
        "--prior",
        action="append",
        default=[],
        metavar="NAME=LOW,HIGH",
        help="a flat prior, as nu=0.5,7 or log10_l_f=-1,1; a normal one, as rdrag=147.46+-0.28; "
        "or a fixed value, as nu=2.5; repeatable",
    )


def add_curves(parser: argparse.ArgumentParser) -> None:
    """What a report adds on request."""
    parser.add_argument(
        "--omegam",
        type=_omegam,
        metavar="VALUE[,ERROR]",
        help="the matter density, from other data: adds w(z) and the dark-energy density",
    )
    parser.add_argument(
        "--draws",
        type=whole_number(1, _MOST_DRAWS),
        default=0,
        metavar="N",
        help="export N posterior curves of each quantity",
    )


def add_output(parser: argparse.ArgumentParser, default_folder: str = "write no files") -> None:
    """--seed, --out and --json, which every command needs."""
    parser.add_argument(
        "--seed", type=whole_number(0), default=0, help="the same seed gives the same numbers"
    )
    parser.add_argument(
        "--out", type=_folder, metavar="DIR", help=f"folder for results (default: {default_folder})"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of text")


def data_spec(args: argparse.Namespace, data: Sequence[Any] = ()) -> list[dict[str, Any]]:
    """The argument of `load_data`, for the data on the command line, or else for those in `data`.

    Cuts apply to all data with redshifts, and the other options to tables. `--set` overrides both.
    """
    from cobaya_gengp.datasets.checks import MATRIX_FLAGS

    entries = [_entry(given) for given in data or args.data or ["cc32"]]
    tables = [entry for entry in entries if "path" in entry]
    given = {key: value for key in _FILE_KEYS if (value := getattr(args, key)) is not None}
    if given and not tables:
        option = next(iter(given)).replace("_", "-")
        raise InputError(f"--{option} describes your own table, but only built-in data were given")
    matrices = given.pop("cov", ["none"] * len(tables))
    if len(matrices) != len(tables):
        raise InputError(
            f"give --cov once for each table, in order ('none' for a table without): there are "
            f"{len(matrices)} for {', '.join(str(table['path']) for table in tables)}"
        )
    for table, matrix in zip(tables, matrices, strict=True):
        table.update(given)
        if matrix != "none":
            table["cov"] = matrix
        elif args.cov:  # these describe the other tables' matrices
            for key in MATRIX_FLAGS:
                table.pop(key, None)
    cuts = {key: value for key in ("z_min", "z_max") if (value := getattr(args, key)) is not None}
    entries = [entry if "data" in entry else entry | cuts for entry in entries]
    apply_settings(args.settings, entries)
    return entries


def _entry(given: Any) -> dict[str, Any]:
    from cobaya_gengp.datasets import BUILTIN, Dataset

    if isinstance(given, Mapping):
        return dict(given)
    if isinstance(given, Dataset):  # the H0 likelihood of an input file
        return {"data": given}
    return {"name" if given in BUILTIN else "path": given}


def priors(args: argparse.Namespace) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in args.prior:
        name, _, value = (part.strip() for part in text.partition("="))
        value, is_normal = re.subn(r"\+/?-|±", ",", value)
        try:
            values = numbers(value.strip("[]"))
        except argparse.ArgumentTypeError:
            values = []
        if not name or len(values) not in (1, 2) or (is_normal and not values[-1] > 0):
            raise InputError(
                f"--prior must look like nu=0.5,7 or nu=2.5 or rdrag=147+-0.3, not {text!r}"
            )
        if name in found:
            raise InputError(f"--prior sets {name} twice; keep one")
        found[name] = values if len(values) == 2 else values[0]
        if is_normal:
            found[name] = {"dist": "norm", "loc": values[0], "scale": values[1]}
    return found


def is_input_file(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml"))


def with_flags(message: str) -> str:
    """The reader advises in YAML, as in `add_errors: true`; this advises in options."""

    def setting(match: re.Match[str]) -> str:
        table = re.match(r"[^\s:,]+(?=[:,] )", message)  # the reader's messages begin with one
        name = table[0] if table and "." in table[0] else "NAME"
        return f"--set {name}:{match[1]}={match[2]}" if match[2] else match[1]

    def flag(match: re.Match[str]) -> str:
        name, value = match[1].replace("_", "-"), (match[2] or "").strip("[]{}")
        value = value.replace(", ", ",").replace(": ", "=")
        return {"true": f"--{name}", "false": f"--no-{name}"}.get(
            value, f"--{name} {value}".strip()
        )

    message = re.sub(
        r"`?\b(curve|mean): (H|w|f_de|quintessence|zero|cubic|[lw]cdm|cpl|pade)\b`?",
        r"--\1 \2",
        message,
    )
    message = re.sub(r"`(drop|drift|label|scatter|unit|velocity)(?:: ([^`]+))?`", setting, message)
    return re.sub(rf"`({'|'.join(_FILE_KEYS)}|z_min)(?:: ([^`]+))?`", flag, message)


def number(text: str) -> float:
    """An argument type: a finite number."""
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number")


def numbers(text: str) -> list[float]:
    """An argument type: finite numbers separated by commas."""
    return [number(part) for part in text.split(",")]


def whole_number(least: int, most: float = math.inf) -> Callable[[str], int]:
    """An argument type."""

    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            span = f"from {least} " + (f"to {most}" if math.isfinite(most) else "up")
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {span}")
        return int(text)

    return parse


def _omegam(text: str) -> list[float]:
    values = numbers(text)
    if len(values) > 2 or not all(0 <= value < 1 for value in values):
        raise argparse.ArgumentTypeError(f"give VALUE or VALUE,ERROR in [0, 1), not {text!r}")
    return [*values, 0.0][:2]


def _folder(text: str) -> Path:
    if not text:  # an unset shell variable would otherwise mean the working directory
        raise argparse.ArgumentTypeError("the folder's name is empty")
    return Path(text).expanduser()
