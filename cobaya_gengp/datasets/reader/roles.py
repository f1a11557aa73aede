"""Which column of a table plays which role."""

from collections.abc import Mapping
from typing import Any

from ...errors import InputError, unknown
from ..extra_columns import OWNERS
from . import names, unused
from .numerals import parts, tidy
from .table import Columns, Table

_CHOICES = (*names.ROLES, *names.BAO_ROLES, "rho", "skip")


def cannot_tell(table: Table, problem: str) -> InputError:
    """Shows what was seen, and advises no role."""
    seen = ", ".join(map(repr, (table.header or table.rows[0])[:12]))
    return InputError(
        f"{table.name}: {problem}. It {'has the columns' if table.header else 'begins'} {seen}; "
        f"list each column's role in `columns`, from: {' '.join(_CHOICES)}"
    )


def parse_columns(option: Any) -> Columns:
    """The `columns` option as roles by position, or as a header name for each role."""
    option = option.split(",") if isinstance(option, str) else option
    if isinstance(option, list | tuple) and not any("=" in str(item) for item in option):
        return [_role("skip" if str(x).strip() in ("None", "-", "_", "") else x) for x in option]
    if isinstance(option, list | tuple):
        pairs = dict(str(item).partition("=")[::2] for item in option)
        option = pairs if len(pairs) == len(option) and all(pairs.values()) else option
    if not isinstance(option, Mapping):
        raise InputError(f"`columns` must look like z,H,error or z=zhd,error=total, not {option!r}")
    return {_role(role, names.ROLES): str(name).strip() for role, name in option.items()}


def _role(word: object, choices: tuple[str, ...] = _CHOICES) -> str:
    roles = {role.lower(): role for role in choices}
    if (key := str(word).strip().lower()) not in roles:
        raise unknown("column role", word, choices)
    return roles[key]


def assign_roles(table: Table, columns: Columns) -> dict[str, int]:
    """The index of z (x counts as z), of one value role, and of others but the header's errors."""
    if isinstance(columns, list):
        roles = {role: index for index, role in enumerate(columns) if role != "skip"}
        if len(roles) + columns.count("skip") < len(columns):
            raise InputError(f"{table.name}: `columns` has a role twice")
    elif table.header:
        roles = _by_name(table, table.header, columns)
    elif columns:
        raise cannot_tell(table, "it has no header in which to find names")
    else:
        roles = _unnamed(table)
    if "x" in roles:
        roles.setdefault("z", roles.pop("x"))
    values = {index: role for role, index in roles.items() if role in names.VALUE_ROLES}
    if not values:
        unused.check_fitted(table)
    if len(values) > 1 and table.header and not columns:
        raise unused.several_measurements(table, values)
    if "z" not in roles or len(roles.keys() & set(names.VALUE_ROLES)) != 1:
        needed = "one column of values" if "z" in roles else "a redshift column"
        raise cannot_tell(table, f"cannot pick {needed}")
    return roles


def _only(table: Table, role: str, found: list[int]) -> dict[str, int]:
    if len(found) > 1:
        raise InputError(
            f"{table.name}: columns {' and '.join(map(table.label, found))} could each be {role}; "
            f"choose with `columns: {{{role}: NAME}}`, or give each of them its role"
        )
    return {role: found[0]} if found else {}


def _by_name(table: Table, header: list[str], given: dict[str, str]) -> dict[str, int]:
    roles: dict[str, int] = {}
    for role, name in given.items():
        found = [index for index, column in enumerate(header) if column in (name, tidy(name))]
        roles |= _only(table, role, found or names.matching(names.plain(name), header))
        if role not in roles:
            raise InputError(f"{table.name}: {unknown('column', name, map(repr, header))}")
    for group in (("z",), ("x",), ("z_helio", *OWNERS), *names.VALUE_GROUPS):
        rivals = next((g for g in (("z", "x"), names.VALUE_ROLES) if group[0] in g), ())
        for role in () if roles.keys() & set(rivals) else [r for r in group if r not in roles]:
            found = [index for index in names.find(role, header) if index not in roles.values()]
            roles |= _only(table, role, found)
    if not given.keys() & {"quantity", *names.VALUE_ROLES} - {"value", "y"}:
        found = names.find("quantity", header) or _label_columns(table)
        found = [index for index in found if not names.are_plain(table.column(index))]
        roles |= _only(table, "quantity", found)
    return roles


def _label_columns(table: Table) -> list[int]:
    return [i for i in range(table.width) if names.are_labels(set(table.column(i)))]


def error_roles(table: Table, roles: dict[str, int]) -> dict[str, int]:
    """Find the error columns in the header. Of two that could be the error, neither is picked."""
    if not table.header or roles.keys() & set(names.ERROR_ROLES):
        return {}
    header, value, found = table.header, roles["value"], dict[str, int]()
    for role in names.ERROR_ROLES:
        found |= _only(table, role, names.find_error(role, header, header[value]))
    others = {*names.possible_errors(header, value, bool(found))} - {*found.values()}
    if "error" in found:  # Beside a statistical part it is the total.
        pieces = ("error_stat", "error_sys") if "error_stat" in found else ()
        return _only(table, "error", sorted(others | {found[r] for r in found if r not in pieces}))
    if others:
        raise cannot_tell(table, f"cannot tell if {table.label(min(others))} is the error")
    for role in () if found else names.SIDES:
        found |= _only(table, role, names.find_side(role, header, header[value]))
    return found


def _unnamed(table: Table) -> dict[str, int]:
    roles, numeric = _only(table, "quantity", _label_columns(table)), list[int]()
    for index in range(table.width):
        column = table.column(index)
        if 2 * sum(parts(cell) is not None for cell in column) >= sum(map(bool, column)) > 0:
            numeric.append(index)
        elif len(numeric) == 3 and any(column):
            break  # A reference follows, perhaps with a year.
        elif len(numeric) == 1 and any(column) and not roles and not names.are_plain(column):
            raise cannot_tell(table, f"labels such as {column[0]!r} may mean other quantities")
    if len(numeric) > 3:
        raise cannot_tell(table, f"{len(numeric)} unnamed columns of numbers are ambiguous")
    return roles | dict(zip(("z", "value", "error"), numeric, strict=False))
