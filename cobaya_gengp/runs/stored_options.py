"""PREFIX.updated.yaml, which says what a chain is a sample of, kept safe from kills.

Cobaya empties and rewrites that file several times at each start. We keep the last whole version
as PREFIX.updated.backup.
"""

import pickle
from pathlib import Path
from typing import Any

import yaml
from cobaya.input import load_info_dump

from cobaya_gengp.files import write_whole


def whole_options(path: Path) -> dict[str, Any] | None:
    """The options of a run, every value as text; None if the file is missing or cut short."""
    return _parse(path.read_bytes()) if path.is_file() else None


def back_up_options(path: Path) -> None:
    # Read once: another rank may be rewriting the file.
    content = path.read_bytes() if path.is_file() else b""
    if _parse(content):
        write_whole(backup_of(path), content)


def restore_options(path: Path) -> None:
    """Put the backup in place of a damaged or missing file."""
    if whole_options(path):
        back_up_options(path)
    elif whole_options(backup_of(path)):
        write_whole(path, backup_of(path).read_bytes())


def drop_damaged_pickle(path: Path) -> None:
    """Options that hold Python objects have a pickled twin, which Cobaya reads in preference."""
    twin = path.with_suffix(".dill_pickle")
    if twin.is_file():
        try:
            load_info_dump(twin)
        except (EOFError, pickle.UnpicklingError):
            twin.unlink()


def backup_of(path: Path) -> Path:
    return path.with_suffix(".backup")


def _parse(content: bytes) -> dict[str, Any] | None:
    try:
        options = yaml.load(content, yaml.BaseLoader)
    except yaml.YAMLError:
        return None
    # Cobaya writes its version after all the blocks.
    whole = isinstance(options, dict) and {"sampler", "output", "version"} <= options.keys()
    return options if whole and content.endswith(b"\n") else None
