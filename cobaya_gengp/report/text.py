"""The names, sentences and cells in which a summary is said."""

from collections.abc import Iterator, Mapping
from typing import Any

from cobaya_gengp.report.table import (
    EMPTY,
    Cell,
    interval,
    joined,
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
FIT = Cell("Fit (ln L)", r"Fit ($\ln L$)")
OCCAM = words("Occam penalty")
TODAY = {
    "dH0": Cell("H'(0) [km/s/Mpc]", r"$H'(0)$ [km\,s$^{-1}$\,Mpc$^{-1}$]"),
    "q0": symbol("q0", "q_0"),
    "j0": symbol("j0", "j_0"),
    "w0": symbol("w(0)", "w(0)"),
}
_TRANSITION = Cell("transition z", r"$z_\mathrm{t}$")
CROSSING = Cell("z where w crosses -1, if it does", "$z(w = -1)$, if it crosses")
AGAINST_NO_CROSSING = "Against quintessence (no crossing of -1)"
_DRIFTS = {"step": " (step)", "power": " (power-law drift)", "gp": " (GP drift)"}
_FIXED = 1e-3  # a derived value that varies less is set by the model, but for radiation
_UNITS = {"rdrag": " [Mpc]", "mnu": " [eV]"}


def title(summary: Summary) -> str:
    return f"{summary['label']}, {METHOD_TITLES[summary['method']].lower()}: {data_names(summary)}"


def data_names(summary: Summary, key: str = "name") -> str:
    """`key` may also be "label". Labels, such as Pantheon+, cannot be joined by a plus."""
    return (" + " if key == "name" else ", ").join(data_list(summary, key))


def data_list(summary: Summary, key: str) -> list[str]:
    names = (data[key] + _DRIFTS.get(data["drift"], "") for data in summary["data"])
    return [*names, *summary["other_likelihoods"]]


def best_title(kernel: str | None, diagnostics: Mapping[str, Any]) -> str:
    """The title of the result beside a marginalised one. A parametric chain's is not polished."""
    return "optimised" if kernel else "best sample" if "sampler" in diagnostics else "best fit"


def warnings(summary: Summary) -> list[str]:
    """What is said before any number. The first note of an unconverged run says why it is so."""
    unconverged = [] if summary["converged"] else [f"NOT CONVERGED. {summary['notes'][0]}"]
    return [*unconverged, *summary["disagreements"]]


def other_notes(summary: Summary) -> list[str]:
    notes = summary["notes"][not summary["converged"] :]
    return [note for note in notes if note not in summary["disagreements"]]


def significance_cell(test: Summary | None) -> Cell:
    if not test or test["sigma"] is None:
        return EMPTY
    sigma = number(test["sigma"])
    if (test["sigma_error"] or 0) >= 0.005:
        sigma = plus_minus(test["sigma"], test["sigma_error"])
    above = "> " * test["is_bound"]
    return symbol(f"{above}{sigma.text} sigma", rf"{above}{sigma.latex.strip('$')}\,\sigma")


def drift_tests(summary: Summary) -> Iterator[tuple[str, Summary]]:
    for data in summary["data"]:
        if test := summary["against_no_drift"].get(data["name"]):
            at = f" at z = {data['drift_z']:g}" if data["drift_z"] else ""
            yield f"{data['label']}, {data['drift']}{at}", test


def derived_cells(summary: Summary) -> dict[Cell, Cell]:
    """The results that a paper quotes beside the parameters, by their names."""
    derived = summary.get("derived") or {}
    cells, crossing = today_cells(derived), derived.get("w_crossing") or {}
    cells |= mode_cells(summary)
    cells[_TRANSITION] = interval((derived.get("transition") or {}).get("z"))
    cells[CROSSING] = interval(crossing.get("main_z"))
    cells[words("Against ΛCDM")] = significance_cell(summary["against_lcdm"])
    cells[words(AGAINST_NO_CROSSING)] = significance_cell(summary["against_quintessence"])
    for label, test in drift_tests(summary):
        cells[words(f"Against no drift ({label})")] = significance_cell(test)
    return {name: cell for name, cell in cells.items() if cell.text}


def today_cells(derived: Summary) -> dict[Cell, Cell]:
    def cell(value: Summary) -> Cell:
        is_fixed = value["lower"] is None or value["upper"] - value["lower"] < _FIXED
        return number(value["median"], ".4g") if is_fixed else interval(value)

    return {name: cell(derived[key]) for key, name in TODAY.items() if derived.get(key)}


def mode_cells(summary: Summary) -> dict[Cell, Cell]:
    """What the data measure of a GP on dark energy."""
    if not (modes := summary["modes"]):
        return {}
    cells = {words("Measured modes"): number(modes["count"], ".1f")}
    if modes["pivot_w"]:
        z = f"{modes['pivot_z']:g}"
        name = Cell(f"w at the pivot, z = {z}", f"$w$ at the pivot, $z = {z}$")
        cells[name] = interval(modes["pivot_w"])
    return cells


def parameter_names(summary: Summary) -> list[str]:
    """H0 and H0 r_d first. A parameter stands for its logarithm too."""
    repeats = {"H0", "hrdrag", *(f"log10_{name}" for name in summary["params"])}
    others = [name for name in summary["params"] if name not in repeats]
    return [*(key for key in LEVELS if summary[key]), *others]


def parameter_symbol(name: str, summary: Summary) -> Cell:
    latex, unit = summary["latex"].get(name), _UNITS.get(name, "")
    return LEVELS.get(name) or (Cell(name + unit, f"${latex}${unit}") if latex else words(name))


def parameter_value(name: str, numbers: Summary) -> Cell:
    quantiles = numbers[name] if name in LEVELS else numbers["params"].get(name)
    if name == "mnu" and quantiles and quantiles["lower"] is None:  # a best fit, often at zero
        return number(quantiles["median"], ".4f")
    if (limit := numbers["upper_limits_95"].get(name)) is None:
        return interval(quantiles)
    cell = Cell(f"< {limit:.3g} (95%)", rf"$< {limit:.3g}$ (95\%)")
    # An interval would make a posterior that piles up at zero look like a detection.
    is_clear_of_zero = quantiles["lower"] > quantiles["median"] / 2
    return joined([interval(quantiles), cell]) if is_clear_of_zero else cell


def chi2_cell(numbers: Summary) -> Cell:
    if numbers["chi2"] is None:
        return EMPTY
    ratio = "" if numbers["chi2_per_dof"] is None else f" = {numbers['chi2_per_dof']:.3f}"
    return words(f"{numbers['chi2']:.2f}/{numbers['dof']}{ratio}")


def evidence_cell(summary: Summary) -> Cell:
    if summary["log_evidence"] is None:
        return EMPTY
    return plus_minus(summary["log_evidence"], summary["log_evidence_error"], ".3f")
