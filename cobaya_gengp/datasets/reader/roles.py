"""Which column of a table plays which role."""

from collections.abc import Mapping
from typing import Any

from ...errors import InputError, unknown
from . import names
from .numerals import parts
from .table import Table

Columns = list[str | None] | dict[str, str]

_SKIP = ("skip", "-", "_", "")


def how_to_name(roles: str) -> str:
    return f"`columns: [{roles.replace(',', ', ')}]` in YAML, or `--columns {roles}`"


def parse_columns(option: Any) -> Columns:
    """The `columns` option as roles by position, or as a header name for each role."""
    if isinstance(option, str):
        option = option.split(",")
    if isinstance(option, list | tuple) and any("=" in str(item) for item in option):
        named = {role.strip(): name for role, _, name in (str(x).partition("=") for x in option)}
        if len(named) < len(option) or not all(map(str.strip, named.values())):
            raise InputError("`columns` must look like z,H,error or z=zhd,error=total")
        option = named
    if isinstance(option, Mapping):
        return {_role(role): str(name).strip() for role, name in option.items()}
    if not isinstance(option, list | tuple):
        raise InputError(f"`columns` must be a list of roles or a mapping, not {option!r}")
    return [None if item is None or str(item).strip() in _SKIP else _role(item) for item in option]


def _role(word: object) -> str:
    roles = {role.lower(): role for role in names.ROLES}
    if (key := str(word).strip().lower()) not in roles:
        raise unknown("column role", word, [*names.ROLES, "skip"])
    return roles[key]


def assign_roles(table: Table, columns: Columns) -> dict[str, int]:
    """The column index of each role present: z (x counts as z), one value role, and others."""
    if isinstance(columns, list):
        roles = _by_position(table, columns)
    elif table.header:
        roles = _by_name(table, table.header, columns)
    elif columns:
        raise InputError(
            f"{table.name}: no header has the column {next(iter(columns.values()))!r}; "
            f"give roles by position, as in {how_to_name('z,H,error')}"
        )
    else:
        roles = _unnamed(table)
    if "x" in roles:
        roles.setdefault("z", roles.pop("x"))
    values = [role for role in names.VALUE_ROLES if role in roles]
    if "z" not in roles or len(values) != 1:
        needed = "one column of values (H, mu, y or value)" if "z" in roles else "a redshift column"
        among = ", ".join(map(table.label, range(table.width)))
        raise InputError(
            f"{table.name}: cannot pick {needed} from the columns {among}; "
            f"give each one's role, as in {how_to_name('z,H,error')}"
        )
    return roles


def _by_position(table: Table, columns: list[str | None]) -> dict[str, int]:
    if len(columns) > table.width:
        raise InputError(
            f"{table.name}: `columns` lists {len(columns)} roles for {table.width} columns"
        )
    for role in filter(None, columns):
        if columns.count(role) > 1:
            raise InputError(f"{table.name}: `columns` has the role {role} twice")
    return {role: index for index, role in enumerate(columns) if role}


def _by_name(table: Table, header: list[str], given: dict[str, str]) -> dict[str, int]:
    roles: dict[str, int] = {}

    def take(role: str, found: list[int]) -> None:
        found = [index for index in found if index not in roles.values()]
        if len(found) > 1:
            raise InputError(
                f"{table.name}: columns {' and '.join(map(table.label, found))} could each be "
                f"{role}; choose with `columns: {{{role}: NAME}}` in YAML, or `--columns "
                f"{role}=NAME`, or give roles by position"
            )
        if found:
            roles[role] = found[0]

    for role, name in given.items():
        exact = [i for i, column in enumerate(header) if column == name]
        take(
            role, exact or [i for i, c in enumerate(header) if names.plain(c) == names.plain(name)]
        )
        if role not in roles:
            raise InputError(f"{table.name}: {unknown('column', name, map(repr, header))}")

    for group in (("z", "x"), ("z_helio",), ("quantity",)):
        for role in group:
            if not roles.keys() & set(group):
                take(role, names.find(role, header))
    for group in (("H", "mu"), ("value", "y")):
        if not roles.keys() & set(names.VALUE_ROLES):
            for role in group:
                take(role, names.find(role, header))

    value = next((header[roles[role]] for role in names.VALUE_ROLES if role in roles), None)
    if value is None or roles.keys() & set(names.ERROR_ROLES):
        return roles
    found = {role: names.find_error(role, header, value) for role in names.ERROR_ROLES}
    if found["error"] and found["error_sys"] and not found["error_stat"]:
        total, systematic = (table.label(found[role][0]) for role in ("error", "error_sys"))
        raise InputError(
            f"{table.name}: column {total} may or may not include {systematic}; with `columns` in "
            "YAML or `--columns`, give it the role error, or give them error_stat and error_sys"
        )
    for role in ["error"] if found["error"] else names.ERROR_ROLES:
        take(role, found[role])
    return roles


def _unnamed(table: Table) -> dict[str, int]:
    roles, numeric = {}, list[int]()
    for index in range(table.width):
        column = table.column(index)
        if 2 * sum(parts(cell) is not None for cell in column) >= sum(map(bool, column)) > 0:
            numeric.append(index)
        elif any(map(names.bao_quantity, column)):
            roles["quantity"] = index
        elif len(numeric) == 3 and any(column):
            break  # A reference follows, perhaps with a year.
    if len(numeric) > 3:
        raise InputError(
            f"{table.name}: {len(numeric)} unnamed columns of numbers are ambiguous; name them, as "
            f"in {how_to_name('z,H,error_plus,error_minus')} (other roles: error, error_stat, "
            "error_sys, mu, skip)"
        )
    return roles | dict(zip(("z", "value", "error"), numeric, strict=False))
