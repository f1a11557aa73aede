"""Copies of users' own tables beside the chain, so that a run's folder is complete."""

import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from cobaya_gengp.datasets import BUILTIN, Dataset, load_data
from cobaya_gengp.datasets.installed import add_packages_path
from cobaya_gengp.datasets.spec import built_in_name, described, entries_of
from cobaya_gengp.datasets.storage import from_record, record_of
from cobaya_gengp.errors import InputError
from cobaya_gengp.files import sha256_of, write_whole
from cobaya_gengp.plugin.runs.paths import Prefix, run_file
from cobaya_gengp.plugin.runs.stored_options import whole_options

# Format 2 adds the drift and the `extra` columns to `about`.
FORMAT_VERSION = 2
_ARRAYS = ("kind", "quantities", "z", "z_helio", "values")


def store_table(prefix: Prefix, data: Dataset) -> None:
    """Write PREFIX.data_<checksum>.npz, unless `data` is built in."""
    if not data.files and data.name in BUILTIN:
        return
    path = run_file(prefix, _suffix(data.checksum))
    sources = [
        {
            "absolute": str(file.resolve()),
            "relative": os.path.relpath(file.resolve(), path.parent.resolve()),
            "sha256": sha256_of(file),
        }
        for file in data.files
    ]
    about = record_of(data)
    del about["priors"]  # They are the model's.
    arrays = {name: about.pop(name) for name in _ARRAYS}
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        format_version=FORMAT_VERSION,
        about=json.dumps({**about, "sources": sources}),
        cov=data.cov,
        **arrays,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, buffer.getvalue())


def stored_data(prefix: Prefix, spec: Any, checksums: Sequence[str]) -> tuple[Dataset, ...]:
    """The data that a run used, from a component's `data` and `data_checksums` options.

    Works from any directory, with or without the user's table. A table that can still be found
    but no longer holds the run's numbers is an InputError.
    """
    entries = entries_of(spec)
    add_packages_path((whole_options(run_file(prefix, "updated.yaml")) or {}).get("packages_path"))
    if len(entries) != len(checksums):
        raise InputError(
            f"{prefix}: the run names {len(entries)} data sets but has {len(checksums)} checksums"
        )
    return tuple(_recover(prefix, *pair) for pair in zip(entries, checksums, strict=True))


def _recover(prefix: Prefix, entry: Any, checksum: str) -> Dataset:
    copy = None if built_in_name(entry) else _find_copy(prefix, checksum)
    if copy is None:
        (data,) = load_data(entry)
        if data.checksum != checksum:
            raise _changed(prefix, data.files or [f"the built-in data set {data.name}"])
        return data
    data, sources = _read_copy(copy, checksum)
    files = [_locate(source, copy.parent) for source in sources]
    edited = [
        file
        for file, source in zip(files, sources, strict=True)
        if file.is_file() and sha256_of(file) != source["sha256"]
    ]
    if edited and not _still_gives(entry, files, checksum):
        raise _changed(prefix, edited)
    # The copy may be that of another run, with the same numbers under another drift.
    data = described(data, entry) if isinstance(entry, Mapping) else data
    return replace(data, files=tuple(files))


def _find_copy(prefix: Prefix, checksum: str) -> Path | None:
    """The run's own copy, or else that of the nearest name: the run that `post` started from."""
    own = run_file(prefix, _suffix(checksum))
    copies = sorted(own.parent.glob(f"*{_suffix(checksum)}"))
    return max(copies, key=lambda c: len(os.path.commonprefix([c.name, own.name])), default=None)


def _read_copy(path: Path, checksum: str) -> tuple[Dataset, list[dict[str, str]]]:
    try:
        with path.open("rb") as file:
            stored = dict(np.load(file, allow_pickle=False))
    except (BadZipFile, EOFError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error})") from None
    if stored.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path} is not in format 1 to {FORMAT_VERSION}; update cobaya_gengp")
    about = json.loads(str(stored["about"]))
    sources, record = about.pop("sources"), about | {name: stored[name] for name in _ARRAYS}
    record |= {name: stored[name].tolist() for name in ("kind", "quantities")}
    data = from_record(record, stored["cov"])
    if data.checksum != checksum:
        raise InputError(f"{path} does not hold the data that the run used")
    return data, sources


def _locate(source: dict[str, str], folder: Path) -> Path:
    """A table that moved with the run comes before one that stayed behind."""
    moved = (folder.resolve() / source["relative"]).resolve()
    return moved if moved.is_file() else Path(source["absolute"])


def _still_gives(entry: Any, files: Sequence[Path], checksum: str) -> bool:
    """Whether an edit left the numbers alone, as a new comment or another row order does."""
    options = {**entry, "data": None} if isinstance(entry, Mapping) else {}
    options.update(zip(("path", "cov"), map(str, files), strict=False))
    try:
        return load_data(options)[0].checksum == checksum
    except InputError:
        return False


def _changed(prefix: Prefix, what: Sequence[object]) -> InputError:
    names = " or ".join(map(str, what))
    return InputError(f"{names} has changed since the run {prefix}; restore it, or run again")


def _suffix(checksum: str) -> str:
    return f"data_{checksum[:12]}.npz"
