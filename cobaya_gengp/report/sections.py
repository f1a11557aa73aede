"""The tables of one summary, for the terminal, the page and LaTeX."""

import math
from collections.abc import Iterator, Sequence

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
from cobaya_gengp.report.text import (
    AGAINST_NO_CROSSING,
    CHI2,
    CROSSING,
    EVIDENCE,
    FIT,
    LEVELS,
    METHOD_TITLES,
    OCCAM,
    Summary,
    best_title,
    chi2_cell,
    derived_cells,
    drift_tests,
    evidence_cell,
    mode_cells,
    parameter_names,
    parameter_symbol,
    parameter_value,
    significance_cell,
    title,
    today_cells,
)

_TEST_HEADER = [
    symbol("Delta chi2", r"\Delta\chi^2"),
    words("Gain in fit"),
    OCCAM,
    symbol("ln B", r"\ln B"),
    words("Significance"),
    symbol("p", "p"),
]
_LEAST_P = 1e-300  # below this it underflows


def sections(summary: Summary) -> list[Table]:
    derived = [[words(name), cell] for name, cell in _derived(summary)]
    checks = [[words(name), words(found)] for name, found in _checks(summary)]
    found = [
        against_lcdm(summary),
        against_quintessence(summary),
        against_no_drift(summary),
        _results(summary),
        _parameters(summary, [name for name in parameter_names(summary) if name not in LEVELS]),
        Table("Derived", [words("Quantity"), words("median, 68%")], derived),
        agreement(summary),
        Table(
            "Run",
            [words("Item"), words("Value")],
            [[words("Source"), words(summary["source"])], *checks],
        ),
    ]
    return [table for table in found if table.rows]


def against_lcdm(summary: Summary) -> Table:
    rows = []
    if test := summary["against_lcdm"]:
        rows.append(_test_row(summary["label"], test))
        if (cpl := test["cpl"]) and (summary["kernel"] or summary["mean"] != "cpl"):
            if test["cpl_test"]:
                rows.append(_test_row("CPL", test["cpl_test"]))
            else:  # a fit that was saved without it
                factor = number(cpl["log_bayes_factor"])
                rows.append([words("CPL"), *_split(cpl), factor, EMPTY, EMPTY])
    return Table("Against ΛCDM", [words("Model"), *_TEST_HEADER], rows)


def against_quintessence(summary: Summary) -> Table:
    test = summary["against_quintessence"]
    rows = [_test_row(summary["label"], test)] if test else []
    return Table(AGAINST_NO_CROSSING, [words("Model"), *_TEST_HEADER], rows)


def against_no_drift(summary: Summary) -> Table:
    rows = [_test_row(label, test) for label, test in drift_tests(summary)]
    return Table("Against no drift", [words("Drift"), *_TEST_HEADER], rows)


def agreement(summary: Summary) -> Table:
    """Each data set and normal prior, against what the rest predict for it."""
    rows = [
        [
            words(record["label"]),
            number(record["chi2"]),
            number(record["count"], "d"),
            _p_value(record),
            words("DISAGREES" * record["is_flagged"]),
        ]
        for record in summary["agreement"]
    ]
    header = [words("Data or prior"), symbol("chi2", r"\chi^2"), words("Points"), symbol("p", "p")]
    heading = "Agreement of each with the rest (chi2 is in this fit; p also tests leaving it out)"
    if len(rows) == 1:
        heading = "Agreement with the model (p also tests the trend and the worst row)"
    return Table(heading, [*header, words("Verdict")], rows)


def parameter_table(summary: Summary) -> Table:
    """The table for a paper: every parameter, then the derived values of today."""
    blank = [EMPTY] * len(_columns(summary))
    today = [[name, cell, *blank] for name, cell in derived_cells(summary).items()]
    table = _parameters(summary, parameter_names(summary))
    first = words("Parameter" + " (NOT CONVERGED)" * (not summary["converged"]))
    return Table(title(summary), [first, *table.header[1:]], [*table.rows, *today])


def _test_row(label: str, test: Summary) -> list[Cell]:
    factor = plus_minus(test["log_bayes_factor"], test["log_bayes_factor_error"], ".3f")
    return [words(label), *_split(test), factor, significance_cell(test), _p_value(test)]


def _split(test: Summary) -> list[Cell]:
    """ln B is what the better fit gains, less what the wider prior costs."""
    gain = -test["delta_chi2"] / 2
    return [number(x) for x in (test["delta_chi2"], gain, gain - test["log_bayes_factor"])]


def _p_value(test: Summary) -> Cell:
    if test["p_value"] is None:
        return EMPTY
    below = "< " * (test.get("is_bound", False) or test["p_value"] < _LEAST_P)
    p = number(max(test["p_value"], _LEAST_P), ".2g")
    return symbol(below + p.text, below + p.latex.strip("$"))


def _columns(summary: Summary) -> dict[str, Summary]:
    beside = summary["optimized"]
    name = best_title(summary["kernel"], summary["diagnostics"])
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
    for name, key in ((FIT, "log_fit"), (OCCAM, "occam_penalty")):
        rows[name] = [number(summary[key]), EMPTY][: len(columns)]
    shown = [[name, *cells] for name, cells in rows.items() if set(cells) != {EMPTY}]
    return Table("Results", list(map(words, ["Result", *_columns(summary)])), shown)


def _parameters(summary: Summary, names: Sequence[str]) -> Table:
    columns = _columns(summary)
    rows = [
        [
            parameter_symbol(name, summary),
            *(parameter_value(name, column) for column in columns.values()),
            _prior(name, summary["priors"]),
        ]
        for name in names
    ]
    return Table("Parameters", list(map(words, ["Parameter", *columns, "prior"])), rows)


def _prior(name: str, priors: Summary) -> Cell:
    prior = priors.get(name, priors.get(f"log10_{name}"))
    if not isinstance(prior, dict):
        return EMPTY
    found = words(", ".join(f"{key} {value}" for key, value in prior.items()))
    if prior.keys() == {"min", "max"}:
        ends = f"[{prior['min']:g}, {prior['max']:g}]"
        found = Cell(f"flat in {ends}", f"flat in ${ends}$")
    elif prior.keys() == {"dist", "loc", "scale"} and prior["dist"] == "norm":
        shape = plus_minus(prior["loc"], prior["scale"], "g")
        found = Cell(f"normal, {shape.text}", f"normal, {shape.latex}")
    return found if name in priors else Cell(f"log10 {found.text}", rf"$\log_{{10}}$ {found.latex}")


def _derived(summary: Summary) -> Iterator[tuple[str, Cell]]:
    derived = summary.get("derived") or {}
    yield from ((name.text, cell) for name, cell in today_cells(derived).items())
    yield from ((name.text, cell) for name, cell in mode_cells(summary).items())
    if (crossing := derived.get("w_crossing")) and crossing["main_z"]:
        side = "below" if crossing["is_phantom_earlier"] else "above"
        where = f"{interval(crossing['main_z']).text} (to {side} -1 at higher z)"
        yield CROSSING.text, words(where)
    if transition := derived.get("transition"):
        shares = (
            f"none by z = {transition['z_max']:.3g}: {transition['share_without']:.1%}; "
            f"several crossings: {transition['share_several_crossings']:.1%}"
        )
        yield "transition z", words(f"{interval(transition['z']).text} ({shares})".strip())
    if probability := derived.get("negative_density_probability"):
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
