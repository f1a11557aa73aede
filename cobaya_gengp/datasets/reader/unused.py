"""Columns that a fit would not use, although they look as if they change its result."""

import re
from collections.abc import Collection, Sequence

from ...errors import InputError
from ..checks import GROWTH
from ..extra_columns import FIDUCIAL_ROLES
from . import names, numerals
from .table import Table

_MATTER = r"(?:omega|ω)(?:m|matter)?0?.*|om0?"
_FIDUCIAL = r".*(?:fid|cosmology).*"
_FIDUCIAL_RULER = r"r(?:s|d|drag)fid.*|fid(?:ucial)?r(?:s|d|drag)"
# Quantities that we do not fit as they stand, by the plain name of their column.
_UNFITTED = {
    "f|fz|fg|growthrate": (
        "is the growth rate f, which is not f sigma8; only f sigma8 can be fitted as a table"
    ),
    "(?:theta|θ)(?:bao|z)?(?:deg(?:rees)?)?": (
        "is an angle; for BAO in degrees, write 180 / (pi theta) in a column DM_over_rs, and that "
        "times error / theta as its error"
    ),
    "mudif": (
        "holds SNANA's residuals; write MUREF + MUDIF in a column mu, and MUDIFERR in a column "
        "mu_err"
    ),
}


def check_fitted(table: Table) -> None:
    """Say what a table holds, if it has no column of values but a quantity that we know of."""
    for pattern, problem in _UNFITTED.items():
        for index in names.matching(pattern, table.header or []):
            raise InputError(f"{table.name}: the column {table.label(index)} {problem}")


def other_measurements(
    table: Table, used: Collection[int], labels: Collection[str]
) -> dict[int, str]:
    """Find the quantity of each unused column that is named for one, and has errors of its own.

    A tag may follow the name of a quantity that is among the `labels`, as in H_BC03 or fs8_2.
    """
    header, found = table.header or [], {}
    for index in sorted(set(range(len(header))) - set(used)):
        stem = names.quantity(re.sub(r"[_ ]+[^_ ]+$|\d$", "", header[index]))
        quantity = names.quantity(header[index]) or (stem if stem in labels else None)
        if quantity and quantity != "y" and _has_errors(table, index, used):
            found[index] = quantity
    return found


def _has_errors(table: Table, index: int, used: Collection[int]) -> bool:
    """Whether it holds numbers with errors: in its cells, under its name, or in the next column."""
    header = table.header or []
    errors, bare = (
        {i for role in names.ERROR_ROLES for i in names.find_error(role, header, name)}
        for name in (header[index], "y")
    )
    errors -= bare - {index + 1}
    errors |= {i for role in names.SIDES for i in names.find_side(role, header, header[index])}
    counts = {len(numerals.parts(cell) or ()) for cell in table.column(index)}
    return max(counts) > 1 or (1 in counts and not errors <= set(used))


def several_measurements(table: Table, quantities: dict[int, str]) -> InputError:
    """Ask which of the columns with these quantities is meant."""
    header = table.header or []
    choices = (
        f"`columns: {{{quantity}: {header[index]}}}`"
        for index, quantity in sorted(quantities.items())
        if quantity in names.VALUE_ROLES
    )
    return InputError(
        f"{table.name}: the columns {' and '.join(map(table.label, sorted(quantities)))} are "
        f"each a measurement; choose one with {' or '.join(choices)}. To fit more, give each "
        "kind of data its own table, with a row for each value and a column `quantity`"
    )


def fiducial_columns(table: Table) -> list[int]:
    """Find the columns that may describe a survey's fiducial cosmology."""
    return names.matching(f"{_MATTER}|{_FIDUCIAL}", table.header or [])


def check_unused(
    table: Table, roles: dict[str, int], labels: Sequence[str], named: Collection[str]
) -> None:
    """Refuse a second measurement, a fiducial cosmology or a correlation that has no role.

    `named` are the roles that the user gave; one for the values is a choice among measurements.
    """
    header, used = table.header or [], roles.values()
    others = other_measurements(table, used, set(labels))
    if "mu" in labels:  # A magnitude and its distance modulus are one measurement.
        others = {index: quantity for index, quantity in others.items() if quantity != "mu"}
    if others and set(named).isdisjoint(names.VALUE_ROLES):
        own = "value" if "quantity" in roles else labels[0]
        raise several_measurements(table, others | {roles["value"]: own})

    by_index = {index: role for role, index in roles.items()}
    if "quantity" not in roles:
        by_index[roles["value"]] = labels[0]
    for pattern, problem in _doubts(roles, labels).items():
        for index in sorted(set(names.matching(pattern, header)) - set(used)):
            layout = ", ".join(by_index.get(i, "skip") for i in range(max(by_index) + 1))
            raise InputError(
                f"{table.name}: the column {table.label(index)} {problem.format(header[index])}; "
                f"to ignore it, set `columns: [{layout}]`"
            )


def _doubts(roles: dict[str, int], labels: Sequence[str]) -> dict[str, str]:
    """What an unused column would mean beside these rows, by the pattern of its name."""
    doubts = {}
    if GROWTH in labels and not roles.keys() & set(FIDUCIAL_ROLES):
        doubts[_MATTER] = (
            "may be the Omega_m that each survey assumed; if so, set "
            "`columns: {{fiducial_omegam: {}}}`"
        )
        doubts[_FIDUCIAL] = "names a fiducial cosmology; put its Omega_m in a column omega_fid"
    if not {"H", "D_A", "D_M"}.isdisjoint(labels):
        doubts[_FIDUCIAL_RULER] = (
            "suggests BAO, which measure distances only over the sound horizon; write them as "
            "DM_over_rs or DH_over_rs"
        )
    if "quantity" in roles:
        doubts["rho|ρ|corr(?:elation)?"] = "is a correlation; give a matrix in `cov` in its place"
    return doubts
