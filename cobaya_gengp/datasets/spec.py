"""The `data` option: names, paths, tables and dictionaries turned into data sets."""

from __future__ import annotations

import os
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import InputError, unknown
from . import early, selection
from .builtin import BUILTIN, desi_dr2_hubble
from .checks import IN_MEMORY, MATRIX_FLAGS
from .dataset import Dataset
from .independence import check_independent
from .reader import read_dataset
from .scatter import parse_scatter

# The keys that any entry may have, and those that describe a user's own table.
COMMON_KEYS = (*selection.KEYS, "drift", "scatter", "velocity", "label")
TABLE_KEYS = ("cov", "kind", "columns", *MATRIX_FLAGS, "asymmetric", "unit", "name")


def load_data(spec: Any, *, forecasts: bool = False) -> tuple[Dataset, ...]:
    """Read and check data, as every fit does.

    Parameters
    ----------
    spec : str, path, Dataset, pandas.DataFrame, astropy.table.Table, dict, or a list of these
        A string is a built-in name or a path. A dictionary names its data by `name` (built in),
        `path` (a file) or `data` (any of the forms above), and may add:

        - `z_min`, `z_max`, `quantities`: the rows to keep;
        - `drop`: redshifts, or DESI's tracers, to leave out;
        - `drift`: "step", {"step": z}, "power" or "gp", a systematic for the fit to allow for;
        - `scatter`: an error to add in quadrature to every row, or a prior on one, as [0, 1];
        - `velocity`: the scatter of peculiar velocities in km/s, for distances and supernovae;
        - `label`: its name in figures and tables;
        - for a table of your own, `cov` (a file or an array), `kind`, `columns`, `correlation`,
          `add_errors`, `inverse`, `asymmetric`, `unit` and `name`.
    forecasts : bool
        Also take tables of only redshifts and errors. Their values are placeholders until
        `Dataset.with_truth` gives them some.

    Returns
    -------
    tuple of Dataset
        One for each entry, in order.

    Raises
    ------
    InputError
        If a table is ambiguous or implausible, or if two sets share measurements.

    Examples
    --------
    >>> gengp.load_data(["cc32", {"name": "desi_dr2", "drop": ["LRG2"]}])
    (Dataset('cc32', kind='hubble', 32 rows), Dataset('desi_dr2', kind='bao', 11 rows))
    """
    entries = entries_of(spec)
    if not entries:
        raise InputError(f"no data were given; give a file or choose from {', '.join(BUILTIN)}")
    datasets = _told_apart([_load(entry) for entry in entries])
    for data in datasets:
        if data.is_forecast and not forecasts:
            raise InputError(
                f"{data.name}: it has redshifts and errors, but no column of measured values; "
                "for a forecast, give it values with `gengp mock`, and fit the mock"
            )
    check_independent(data for data in datasets if not data.is_forecast)
    return datasets


def entries_of(spec: Any) -> list[Any]:
    return list(spec) if isinstance(spec, list | tuple) else [spec]


def built_in_name(entry: Any) -> str | None:
    """The name in one entry of `data`, if it is that of a built-in set."""
    if isinstance(entry, Mapping):
        entry = entry.get(_source_key(entry))
    return entry if isinstance(entry, str) and entry in BUILTIN else None


def described(data: Dataset, entry: Mapping[str, Any]) -> Dataset:
    """Apply the keys of an entry that change no number: `drift`, `label` and a free `scatter`."""
    if _has_free_scatter(entry, data.name):
        data = data.with_scatter(entry["scatter"])
    if entry.get("drift") is not None:
        data = data.with_drift(entry["drift"])
    return data if entry.get("label") is None else replace(data, label=str(entry["label"]))


def _has_free_scatter(entry: Mapping[str, Any], name: str) -> bool:
    given = entry.get("scatter")
    return given is not None and isinstance(parse_scatter(given, name), dict)


def _told_apart(datasets: list[Dataset]) -> tuple[Dataset, ...]:
    """Tables in memory have no name, so after the first they are table_2, table_3 and so on."""
    unnamed = [i for i, data in enumerate(datasets) if data.name == IN_MEMORY]
    for number, i in enumerate(unnamed[1:], 2):
        label = "" if datasets[i].label == IN_MEMORY else datasets[i].label
        datasets[i] = replace(datasets[i], name=f"{IN_MEMORY}_{number}", label=label)
    return tuple(datasets)


def _source_key(entry: Mapping[str, Any]) -> str | None:
    return next((key for key in ("data", "path", "name") if entry.get(key) is not None), None)


def _load(entry: Any) -> Dataset:
    entry = entry if isinstance(entry, Mapping) else {"data": entry}
    options = {key: value for key, value in entry.items() if value is not None}
    if (key := _source_key(options)) is None:
        given = ", ".join(map(str, options)) or "nothing"
        raise InputError(
            f"data needs `path` (a file) or `name` (a built-in name), but has only {given}"
        )
    source = options.pop(key)
    source = source.as_dataset() if hasattr(type(source), "as_dataset") else source
    if isinstance(source, Dataset) and not options:
        return source
    if isinstance(source, Dataset):
        _check_keys(options, source.name, (key, *COMMON_KEYS))
        data = source
    elif built_in_name(source):
        is_radial = source == "desi_dr2_hubble"
        _check_keys(options, source, (key, *["rdrag"] * is_radial, *COMMON_KEYS))
        has_rdrag = "rdrag" in options
        data = (
            desi_dr2_hubble(selection.number(options, "rdrag")) if has_rdrag else BUILTIN[source]()
        )
    elif key == "name":
        raise unknown("built-in data set", source, BUILTIN)
    else:
        data = _from_table(source, options)

    data = selection.selected(data, options).with_velocity(options.get("velocity"))
    if not _has_free_scatter(options, data.name):
        data = data.with_scatter(options.get("scatter"))
    return described(data.factorised(), options)


def _from_table(source: Any, options: dict[str, Any]) -> Dataset:
    name = IN_MEMORY
    if isinstance(source, str | os.PathLike):
        source = _existing(source, f"built-in data set ({', '.join(BUILTIN)}) or file")
        name = source.name
    _check_keys(options, name, ("path", *TABLE_KEYS, *COMMON_KEYS))
    cov = options.get("cov")
    cov = _existing(cov, "matrix file") if isinstance(cov, str | os.PathLike) else cov
    for key in MATRIX_FLAGS:
        if not isinstance(options.get(key, False), bool):
            raise InputError(f"data key `{key}` must be true or false, not {options[key]!r}")
    try:
        if isinstance(source, Path) and early.is_cmb_table(source):
            _check_keys(options, name, ("path", "name", *COMMON_KEYS))
            data = early.read_cmb_table(source, name)
        else:
            data = read_dataset(source, cov, options)
            options.pop("drop", None)  # The reader has dropped those rows.
    except (OSError, EOFError, zlib.error) as error:  # The last two are a damaged archive's.
        files = " or ".join(str(file) for file in (source, cov) if isinstance(file, Path))
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {getattr(error, 'filename', 0) or files}: {cause}") from None
    if "name" in options:
        data = replace(data, name=str(options["name"]), label="")
    return data


def _existing(given: str | os.PathLike[str], what: str) -> Path:
    path = Path(given).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{os.fspath(given)!r} is no {what}; looked for {path}")
    return path


def _check_keys(options: dict[str, Any], owner: str, valid: tuple[str, ...]) -> None:
    for key in options:
        if key not in valid:
            raise InputError(f"{owner}: {unknown('data key', key, valid)}")
