"""A summary in words and rows, for the terminal and the page."""

import math
import textwrap
from collections.abc import Iterator
from typing import Any

from cobaya_gengp.report.formats import printable
from cobaya_gengp.report.table import (
    EMPTY,
    Cell,
    Table,
    interval,
    number,
    plus_minus,
    symbol,
    words,
)

Summary = dict[str, Any]

LEVELS = {
    "H0": Cell("H0 [km/s/Mpc]", r"$H_0$ [km\,s$^{-1}$\,Mpc$^{-1}$]"),
    "H0_rdrag": Cell("H0 r_d [km/s]", r"$H_0 r_\mathrm{d}$ [km\,s$^{-1}$]"),
}
CHI2, EVIDENCE = symbol("chi2/dof", r"\chi^2/\mathrm{dof}"), symbol("ln Z", r"\ln Z")
METHOD_TITLES = {"optimized": "Optimised", "marginalized": "Marginalised"}
_TODAY = {"dH0": "H'(0) [km/s/Mpc]", "q0": "q0", "j0": "j0", "w0": "w(0)"}


def terminal_text(summary: Summary) -> str:
    parts = [wrapped(warning)] if (warning := convergence_warning(summary)) else []
    parts.append(printable(title(summary)))
    parts += [table.text() for table in sections(summary)]
    parts.append("\n".join(wrapped(note, "- ") for note in other_notes(summary)))
    return "\n\n".join(filter(None, parts))


def title(summary: Summary) -> str:
    return f"{summary['label']}, {METHOD_TITLES[summary['method']].lower()}: {data_names(summary)}"


def data_names(summary: Summary) -> str:
    return " + ".join([*(data["name"] for data in summary["data"]), *summary["other_likelihoods"]])


def convergence_warning(summary: Summary) -> str:
    """Empty for a converged run. Otherwise the first note says why it is not."""
    return "" if summary["converged"] else f"NOT CONVERGED. {summary['notes'][0]}"


def other_notes(summary: Summary) -> list[str]:
    return summary["notes"][not summary["converged"] :]


def sections(summary: Summary) -> list[Table]:
    derived = [[words(name), cell] for name, cell in _derived(summary.get("derived") or {})]
    checks = [[words(name), words(found)] for name, found in _checks(summary)]
    found = [
        _results(summary),
        _parameters(summary),
        Table("Derived", [words("Quantity"), words("median, 68%")], derived),
        Table(
            "Run",
            [words("Item"), words("Value")],
            [[words("Source"), words(summary["source"])], *checks],
        ),
    ]
    return [table for table in found if table.rows]


def chi2_cell(numbers: Summary) -> Cell:
    if numbers["chi2"] is None:
        return EMPTY
    ratio = "" if numbers["chi2_per_dof"] is None else f" = {numbers['chi2_per_dof']:.3f}"
    return words(f"{numbers['chi2']:.2f}/{numbers['dof']}{ratio}")


def evidence_cell(summary: Summary) -> Cell:
    if summary["log_evidence"] is None:
        return EMPTY
    return plus_minus(summary["log_evidence"], summary["log_evidence_error"], ".3f")


def wrapped(text: str, bullet: str = "") -> str:
    indent = " " * len(bullet)
    return textwrap.fill(bullet + printable(text), 100, subsequent_indent=indent)


def _columns(summary: Summary) -> dict[str, Summary]:
    beside = summary["optimized"]
    name = "optimised" if summary["kernel"] else "best sample"
    return {METHOD_TITLES[summary["method"]].lower(): summary} | ({name: beside} if beside else {})


def _results(summary: Summary) -> Table:
    columns = _columns(summary).values()
    rows = {LEVELS[key]: [interval(column[key]) for column in columns] for key in LEVELS}
    if not summary["H0"]:
        del rows[LEVELS["H0"]]
    elif math.isfinite(error := summary["diagnostics"].get("H0_monte_carlo_error", math.nan)):
        H0 = rows[LEVELS["H0"]]
        H0[0] = Cell(f"{H0[0].text} (Monte Carlo error {error:.2g})", H0[0].latex)
    rows[CHI2] = [chi2_cell(column) for column in columns]
    rows[symbol("ln L", r"\ln L")] = [number(column["log_likelihood"], ".3f") for column in columns]
    rows[EVIDENCE] = [evidence_cell(summary), EMPTY][: len(columns)]
    shown = [[name, *cells] for name, cells in rows.items() if set(cells) != {EMPTY}]
    return Table("Results", list(map(words, ["Result", *_columns(summary)])), shown)


def _parameters(summary: Summary) -> Table:
    columns = _columns(summary)
    names = [name for name in summary["params"] if name not in ("H0", "hrdrag")]
    logarithms = {f"log10_{name}" for name in names}
    rows = [
        [
            words(name),
            *(interval(column["params"].get(name)) for column in columns.values()),
            words(_prior_text(name, summary["priors"])),
        ]
        for name in names
        if name not in logarithms
    ]
    return Table("Parameters", list(map(words, ["Parameter", *columns, "prior"])), rows)


def _prior_text(name: str, priors: Summary) -> str:
    form = "" if name in priors else "log10 "
    prior = priors.get(name, priors.get(f"log10_{name}"))
    if not isinstance(prior, dict):
        return ""
    if prior.keys() == {"min", "max"}:
        return f"{form}flat in [{prior['min']:g}, {prior['max']:g}]"
    return form + ", ".join(f"{key} {value}" for key, value in prior.items())


def _derived(derived: Summary) -> Iterator[tuple[str, Cell]]:
    yield from ((name, interval(derived[k])) for k, name in _TODAY.items() if derived.get(k))
    if transition := derived.get("transition"):
        shares = (
            f"none by z = {derived['z_max']:g}: {transition['share_without']:.1%}; "
            f"several crossings: {transition['share_several_crossings']:.1%}"
        )
        yield "transition z", words(f"{interval(transition['z']).text} ({shares})")
    if (probability := derived.get("negative_density_probability")) is not None:
        yield "P(f_de < 0)", words(f"{probability:.1%}, anywhere below z = {derived['z_max']:g}")


def _checks(summary: Summary) -> Iterator[list[str]]:
    found = summary["diagnostics"]
    verdict = "converged" if summary["converged"] else "NOT CONVERGED"
    if "Rminus1" in found:
        chains = f"{found['chains']} chain{'s' * (found['chains'] > 1)}"
        size = f"{chains}, {found['rows']} rows after a burn-in of {found['burn_in']:.0%}"
        yield ["Convergence", f"{verdict}: R-1 = {found['Rminus1']:.2g} ({size})"]
    elif "rows" in found:
        yield ["Convergence", f"{verdict}: {found['rows']} weighted rows from {found['sampler']}"]
    elif "evaluations" in found:
        yield ["Convergence", f"{verdict} after {found['evaluations']} evaluations"]
