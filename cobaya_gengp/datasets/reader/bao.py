"""BAO tables: a column of labels, or a column for each quantity."""

import re
from typing import Any

import numpy as np

from ...arrays import Array
from ...errors import InputError
from .. import checks
from . import names
from .roles import cannot_tell
from .table import Table

_BLANK = re.compile(r"\W*|nan|n/a|\\(?:nodata|[lc]?dots)", re.I)
_CORRELATION = "(?:r|rho|ρ|corr[a-z]*|cov)(?:[dmhv]*|off)"


def stacked(table: Table, has_matrix: bool) -> Table:
    """A row for each measurement, from a column for each quantity."""
    header, sources = table.header or [], []
    if len(redshifts := names.find("z", header)) != 1:
        raise cannot_tell(table, "cannot pick a redshift column")
    for index, name in enumerate(header):
        if quantity := names.bao_quantity(name):
            errors = names.find_error("error", header, name)
            bare = set(names.find_error("error", header, "y")) - {index + 1}  # another's
            own = [i for i in errors if i not in bare]
            sources.append((quantity, [redshifts[0], index, *(own or errors)]))
    paired = [index for _, at in sources for index in at[1:]]
    spare = {i for _, at in sources for i in names.possible_errors(header, at[1], True)} - {*paired}
    if spare or len({*paired}) < len(paired) or {len(at) for _, at in sources} not in ({2}, {3}):
        raise cannot_tell(table, "cannot pair each BAO quantity with one column of errors")
    if names.matching(_CORRELATION, header) or (has_matrix and len(sources) > 1):
        raise InputError(f"{table.name}: correlated BAO need a row for each value, and a matrix")
    if table.units.keys() & paired:
        raise InputError(f"{table.name}: a ratio of distances can have no unit")
    rows, lines = [], []
    for row, line in zip(table.rows, table.lines or range(1, len(table.rows) + 1), strict=True):
        found = [[label, *((row + [""] * len(header))[i] for i in at)] for label, at in sources]
        rows += (found := [cells for cells in found if not all(map(_BLANK.fullmatch, cells[2:]))])
        lines += [line] * len(found)
    checks.check_row_count(len(rows), table.name)
    return Table(table.name, ["quantity", "z", "value", "error"][: len(rows[0])], rows, lines)


def labelled(
    labels: list[str], z: Array, values: Array, wanted: Any, has_matrix: bool, place: checks.Place
) -> tuple[Array, Array, Array]:
    """The quantities, the factor on each row that turns D_A into D_M, and the rows to keep."""
    written = np.array([names.bao_quantity(label) or label for label in labels])
    quantities = np.where(written == "DA_over_rs", "DM_over_rs", written)
    is_kept = np.isin(quantities, wanted) if set(wanted) & set(quantities) else z > 0
    is_known = np.isin(quantities, checks.ROW_LABELS["bao"])
    rule = "a distance over the sound horizon must lie between 0 and 200"
    checks.require((abs(values - 100) < 100) | ~(is_kept & is_known), values, "value", place, rule)
    for row in np.flatnonzero(is_kept).tolist():
        if not is_known[row]:
            known = ", ".join(dict.fromkeys(quantities[is_known]))
            problem = f"the label {labels[row]!r} is neither H(z) nor a BAO quantity that we fit"
            advice = f"; to drop such rows, set `quantities: [{known}]`" if known else ""
            raise InputError(f"{place(row, 'quantity')}: {problem}{advice}")
        if not has_matrix and len(set(quantities[is_kept & is_known & (z == z[row])])) > 2:
            raise InputError(
                f"{place(row, 'z')}: two BAO quantities at one redshift fix any third, which "
                "would count twice; keep two with `quantities`"
            )
    return quantities, np.where(written == "DA_over_rs", 1 + z, 1), np.flatnonzero(is_kept)
