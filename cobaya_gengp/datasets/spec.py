"""The `data` option: names, paths and dictionaries turned into data sets."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, unknown
from .builtin import BUILTIN, desi_dr2_hubble
from .checks import CALIBRATOR, MATRIX_FLAGS
from .dataset import Dataset
from .independence import check_independent
from .reader import read_dataset

_CUT_KEYS = ("z_min", "z_max", "quantities")
_FILE_KEYS = ("kind", "columns", *MATRIX_FLAGS, "asymmetric")


def load_data(spec: Any) -> tuple[Dataset, ...]:
    """The data sets of a built-in name, a path, a Dataset, a dictionary, or a list of these."""
    entries = entries_of(spec)
    if not entries:
        raise InputError(f"no data were given; give a file or choose from {', '.join(BUILTIN)}")
    datasets = tuple(_load(entry) for entry in entries)
    check_independent(datasets)
    return datasets


def entries_of(spec: Any) -> list[Any]:
    return list(spec) if isinstance(spec, list | tuple) else [spec]


def built_in_name(entry: Any) -> str | None:
    """The name in one entry of `data`, if it is that of a built-in set."""
    if isinstance(entry, Mapping):
        entry = entry.get("path") or entry.get("name")
    return entry if isinstance(entry, str) and entry in BUILTIN else None


def _load(entry: Any) -> Dataset:
    if isinstance(entry, Dataset):
        return entry
    if isinstance(entry, str | os.PathLike):
        entry = {"path": entry}
    if not isinstance(entry, Mapping):
        raise InputError(
            f"data must be a built-in name ({', '.join(BUILTIN)}), a path, "
            f"{{path: ..., cov: ...}} or a list of these, not {type(entry).__name__}"
        )
    options = {key: value for key, value in entry.items() if value is not None}
    if built_in_name(options.get("path")):
        options["name"] = options.pop("path")
    if not isinstance(wanted := options.get("quantities", []), list | tuple):
        options["quantities"] = [name.strip() for name in str(wanted).split(",")]
    load = _from_file if "path" in options else _built_in
    return _cut(load(options), options).factorised()


def _built_in(options: dict[str, Any]) -> Dataset:
    if "name" not in options:
        given = ", ".join(map(str, options)) or "nothing"
        raise InputError(f"data needs `path` (a file) or `name` (built in), but has only {given}")
    name = str(options["name"])
    if name not in BUILTIN:
        raise unknown("built-in data set", name, BUILTIN)
    _check_keys(options, name, ("name", *["rdrag"] * (name == "desi_dr2_hubble"), *_CUT_KEYS))
    return desi_dr2_hubble(_number(options, "rdrag")) if "rdrag" in options else BUILTIN[name]()


def _from_file(options: dict[str, Any]) -> Dataset:
    path = _existing(options["path"], f"built-in data set ({', '.join(BUILTIN)}) or file")
    _check_keys(options, path.name, ("path", "cov", *_FILE_KEYS, *_CUT_KEYS))
    cov = _existing(options["cov"], "matrix file") if "cov" in options else None
    for key in MATRIX_FLAGS:
        if not isinstance(options.get(key, False), bool):
            raise InputError(f"data key `{key}` must be true or false, not {options[key]!r}")
    try:
        return read_dataset(path, cov, options)
    except OSError as error:
        raise InputError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _existing(given: Any, what: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a {what} must be given by name, not as {type(given).__name__}")
    path = Path(given).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{os.fspath(given)!r} is no {what}; looked for {path}")
    return path


def _cut(data: Dataset, options: dict[str, Any]) -> Dataset:
    keep = np.ones(len(data), dtype=bool)
    if "z_min" in options:
        keep &= data.z >= _number(options, "z_min")
    if "z_max" in options:
        keep &= data.z <= _number(options, "z_max")
    keep |= keep.any() & np.equal(data.quantities, CALIBRATOR)  # Their redshifts play no part.
    if "quantities" in options:
        wanted = list(options["quantities"])
        for quantity in wanted:
            if quantity not in data.quantities:
                raise unknown(f"{data.name} quantity", quantity, sorted(set(data.quantities)))
        keep &= np.isin(data.quantities, wanted)
    if not keep.any():
        cuts = ", ".join(f"{key}: {options[key]}" for key in _CUT_KEYS if key in options)
        raise InputError(
            f"{data.name}: no rows are left by {cuts}; z runs from {data.z[0]:g} to {data.z[-1]:g}"
        )
    return data if keep.all() else data.subset(keep)


def _check_keys(options: dict[str, Any], owner: str, valid: tuple[str, ...]) -> None:
    for key in options:
        if key not in valid:
            raise InputError(f"{owner}: {unknown('data key', key, valid)}")


def _number(options: dict[str, Any], key: str) -> float:
    try:
        return float(options[key])
    except (TypeError, ValueError):
        raise InputError(f"data key `{key}` must be a number, not {options[key]!r}") from None
