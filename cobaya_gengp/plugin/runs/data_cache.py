"""Start-up asks for a component's data several times; a large table is parsed only once."""

import json
import os
from pathlib import Path
from typing import Any

from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.datasets.installed import add_packages_path
from cobaya_gengp.files import sha256_of
from cobaya_gengp.plugin.runs import frames

_SIZE = 8
_loaded: dict[str, tuple[tuple[Dataset, ...], list[str | None]]] = {}


def load_once(spec: Any) -> tuple[Dataset, ...]:
    """`load_data(spec)`, remembered for as long as its files keep their contents."""
    for run in (frames.current_run(), frames.current_input()):
        add_packages_path(run.get("packages_path"))
    try:
        key = json.dumps([spec, Path.cwd()], default=os.fspath)
    except TypeError:  # The specification holds objects, such as a Dataset, and not just names.
        return load_data(spec)
    datasets, digests = _loaded.pop(key, ((), []))
    if not datasets or digests != _digests(datasets):
        datasets = load_data(spec)
        digests = _digests(datasets)
    _loaded[key] = datasets, digests
    if len(_loaded) > _SIZE:
        del _loaded[next(iter(_loaded))]
    return datasets


def _digests(datasets: tuple[Dataset, ...]) -> list[str | None]:
    return [sha256_of(file) if file.is_file() else None for data in datasets for file in data.files]
