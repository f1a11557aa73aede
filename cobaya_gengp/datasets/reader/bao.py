"""BAO tables: a column of labels, or a column for each quantity."""

from dataclasses import replace

import numpy as np

from ...arrays import Array
from ...errors import InputError
from .. import checks, plausibility
from ..extra_columns import FIDUCIAL_ROLES
from ..matrices import Covariance
from . import names, numerals, unused
from .roles import cannot_tell
from .table import Table

_CORRELATION = "(?:r|rho|ρ|corr[a-z]*|cov)(?:[dmhv]*|off)"


def stacked(table: Table, has_matrix: bool, chosen: list[str]) -> Table:
    """A row for each measurement, from a column for each quantity, under a header of roles.

    `chosen` are the roles and quantities that the user named. f sigma8 is taken only if it is one.
    """
    table.check_rows()
    has_growth = checks.GROWTH in chosen
    sources = _sources(table, has_growth)
    if not chosen:
        _check_nothing_else(table, sources)
    if has_matrix and len(sources) > 1:
        raise InputError(f"{table.name}: BAO with a matrix need a row for each value")
    rho, pair = _correlation_column(table, [quantity for quantity, _ in sources], has_matrix)
    sources.sort(key=lambda source: source[0] not in pair)

    fiducials = _fiducial_columns(table) if has_growth else {}

    rows, lines = [], []
    for row, line in enumerate(table.line_numbers):
        measured = [[label, *(table.cell(row, i) for i in at)] for label, at in sources]
        measured = [cells for cells in measured if not all(map(numerals.is_blank, cells[2:]))]
        if rho is not None:
            has_pair = pair <= {cells[0] for cells in measured}
            for position, cells in enumerate(measured):
                cells.append(table.cell(row, rho) if has_pair and position == 1 else "0")
        rows += [[*cells, *(table.cell(row, i) for i in fiducials.values())] for cells in measured]
        lines += [line] * len(measured)
    checks.check_row_count(len(rows), table.name)
    header = ["quantity", "z", "value", "error", "rho"][: len(rows[0]) - len(fiducials)]
    return replace(table, header=[*header, *fiducials], rows=rows, lines=lines, units={})


def _sources(table: Table, has_growth: bool) -> list[tuple[str, list[int]]]:
    """Each quantity, with its columns: the redshift, the values and any errors."""
    header, sources = table.header or [], []
    if len(redshifts := names.find("z", header)) != 1:
        raise cannot_tell(table, "cannot pick a redshift column")
    for index, name in enumerate(header):
        is_growth = has_growth and names.quantity(name) == checks.GROWTH
        if quantity := checks.GROWTH if is_growth else names.bao_quantity(name):
            errors = names.find_error("error", header, name)
            bare = set(names.find_error("error", header, "y")) - {index + 1}  # another's
            own = [i for i in errors if i not in bare]
            sources.append((quantity, [redshifts[0], index, *(own or errors)]))
    paired = [index for _, at in sources for index in at[1:]]
    spare = {i for _, at in sources for i in names.possible_errors(header, at[1], True)} - {*paired}
    if spare or len({*paired}) < len(paired) or {len(at) for _, at in sources} not in ({2}, {3}):
        raise cannot_tell(table, "cannot pair each BAO quantity with one column of errors")
    if table.units.keys() & paired:
        raise InputError(f"{table.name}: a ratio of distances can have no unit")
    return sources


def _check_nothing_else(table: Table, sources: list[tuple[str, list[int]]]) -> None:
    """Refuse a column of another measurement, which would be left out."""
    ratios = ", ".join("DM_over_rs" if q == "DA_over_rs" else q for q, _ in sources)
    used = [index for _, at in sources for index in at]
    for index, quantity in unused.other_measurements(table, used, dict(sources)).items():
        both = f"`quantities: [{ratios}, {quantity}]` to fit it too, uncorrelated with them, or "
        raise InputError(
            f"{table.name}: the column {table.label(index)} is a measurement besides the BAO; set "
            f"{both * (quantity == checks.GROWTH)}`quantities: [{ratios}]` to leave it out"
        )


def _fiducial_columns(table: Table) -> dict[str, int]:
    """The columns that give the fiducial cosmology of the growth rates, by role."""
    header = table.header or []
    found = {role: i for role in FIDUCIAL_ROLES for i in names.find(role, header)}
    for index in () if found else unused.fiducial_columns(table):
        raise InputError(
            f"{table.name}: the column {table.label(index)} may be the cosmology that the growth "
            "rates assume; put its Omega_m in a column omega_fid, or else remove it"
        )
    return found


def _correlation_column(
    table: Table, quantities: list[str], has_matrix: bool
) -> tuple[int | None, set[str]]:
    """The column of correlation coefficients, if any, and the two quantities that it joins."""
    header = table.header or []
    columns = names.matching(_CORRELATION, header)
    if not columns:
        return None, set()
    # Beside the two distances, D_V stands for the tracers that measure only it.
    pair = set(quantities) - ({"DV_over_rs"} if len(quantities) > 2 else set())
    is_clear = len(pair) == 2 and (len(quantities) == 2 or "F_AP" not in pair)
    if len(columns) > 1 or has_matrix or not is_clear or names.matching("cov.*", header):
        raise InputError(
            f"{table.name}: correlated BAO need two quantities and one coefficient `rho`, which "
            "`columns` can pick; or else a row for each value, and a matrix"
        )
    return columns[0], pair


def correlated(errors: Array, rho: Array | None, place: checks.Place) -> Covariance:
    """The covariance if each row correlates by `rho` with the row before it, or with none."""
    matrix = np.diag(errors**2)
    if rho is not None:
        checks.require(abs(rho) < 1, rho, "rho", place, "a correlation must lie between -1 and 1")
        rows = np.arange(1, len(errors))
        matrix[rows, rows - 1] = matrix[rows - 1, rows] = rho[1:] * errors[1:] * errors[:-1]
    return Covariance(matrix)


def labelled(
    labels: list[str],
    z: Array,
    values: Array,
    wanted: list[str],
    has_matrix: bool,
    place: checks.Place,
) -> tuple[list[str], Array, Array]:
    """The kept rows' quantities, the factor on each row that turns D_A into D_M, and those rows."""
    is_angular = np.equal(labels, "DA_over_rs")
    quantities = np.where(is_angular, "DM_over_rs", labels)
    is_wanted = np.isin(quantities, wanted) | np.isin(labels, wanted)
    is_kept = is_wanted if is_wanted.any() else z > 0
    is_known = np.isin(quantities, checks.ROW_LABELS["bao"])
    is_distance = is_kept & is_known & (quantities != checks.GROWTH)
    is_ratio = values < plausibility.LARGEST_RATIO  # SDSS DR12 has Mpc under these labels
    for row in np.flatnonzero(is_kept).tolist():
        if not is_known[row]:
            known = ", ".join(dict.fromkeys(quantities[is_known & is_ratio]))
            problem = (
                f"the label {labels[row]!r} is neither H(z) nor a BAO quantity that we fit, "
                "or is in one table with another kind of data"
            )
            advice = f"; to drop such rows, set `quantities: [{known}]`" if known else ""
            raise InputError(f"{place(row, 'quantity')}: {problem}{advice}")
        if not has_matrix and len(set(quantities[is_distance & (z == z[row])])) > 2:
            raise InputError(
                f"{place(row, 'z')}: two BAO quantities at one redshift fix any third, which "
                "would count twice; keep two with `quantities`"
            )
    return quantities[is_kept].tolist(), np.where(is_angular, 1 + z, 1), np.flatnonzero(is_kept)
