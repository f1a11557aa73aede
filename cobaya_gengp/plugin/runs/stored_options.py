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
from cobaya_gengp.plugin.runs.paths import Prefix, run_file
from cobaya_gengp.plugin.runs.upgrade import upgraded_run


class _OptionsLoader(yaml.SafeLoader):
    """Reads a Python object as its name: a report neither has nor runs the user's code."""


_OptionsLoader.add_multi_constructor(
    "tag:yaml.org,2002:python/", lambda loader, tag, node: tag.partition(":")[2]
)


def read_options(prefix: Prefix, suffix: str) -> dict[str, Any]:
    """One of Cobaya's YAML files; empty if it is missing, or a kill has cut it short."""
    path = run_file(prefix, suffix)
    if suffix == "updated.yaml" and backup_of(path).is_file() and not whole_options(path):
        path = backup_of(path)
    return read_yaml(path)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        found = yaml.load(path.read_bytes(), _OptionsLoader) if path.is_file() else None
    except yaml.YAMLError:
        return {}
    return upgraded_run(found) if isinstance(found, dict) else {}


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
