"""Stored options, as today's components take them. This is the only place that knows old ones."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from cobaya_gengp import __version__
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.plugin.runs.entries import component_class, is_ours

# By component: each option added since 0.1.0, with the value that runs without it really used.
ADDED: dict[str, dict[str, Any]] = {
    "GP": {"curve": "H"},
    "GPBackground": {"curve": "H", "early_universe": False},
    "Parametric": {"radiation": False},
}


def upgraded(cls: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of one component. Only stored ones have a `version`; others stay as they are."""
    if not options.get("version"):
        return dict(options)
    added = [ADDED.get(base.__name__, {}) for base in cls.__mro__ if is_ours(base)]
    found = {name: value for own in (*added, options) for name, value in own.items()}
    if isinstance(found.get("class"), str):
        found["class"] = lasting_path(found["class"])
    if options["version"] == "0.1.0" and found.get("mean", "zero") != "zero":
        found["priors"] = _with_table_3(found["kernel"], found["priors"] or {})
    return found


def lasting_path(path: str) -> str:
    """The public name of one of our classes, which outlives its module. Other paths stay."""
    return re.sub(r"^cobaya_gengp\.(plugin\.)?components\.\w+\.", "cobaya_gengp.", path)


def changed_defaults(stored: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """The lines that an input must gain to resume an upgraded run, by component."""
    for kind in ("likelihood", "theory"):
        for name, then in (stored.get(kind) or {}).items():
            now = (new.get(kind) or {}).get(name)
            if not (now and our_class(name, then, kind)) or then.get("version") == __version__:
                continue
            for option in ("mean", "priors"):
                if (then.get(option) or None) != (now.get(option) or None):
                    value = yaml.safe_dump([then[option]], default_flow_style=True, width=1000)
                    yield f"`{option}: {value.strip()[1:-1]}` under {name}"


def _with_table_3(kernel: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The kernel priors that 0.1.0 had with every mean."""
    return dict(given) | {
        f"log10_{param.name}": list(param.default)
        for param in Kernel(kernel).hyperparameters()
        if isinstance(param.default, tuple) and not given.keys() & set(param.forms)
    }


def upgraded_run(info: Mapping[str, Any]) -> dict[str, Any]:
    """A whole `.updated.yaml`. Users' own classes are not imported, and stay as they are."""
    result = dict(info)
    for kind in ("likelihood", "theory"):
        if isinstance(block := info.get(kind), Mapping):
            result[kind] = {
                name: upgraded(cls, options) if (cls := our_class(name, options, kind)) else options
                for name, options in block.items()
            }
    return result


def our_class(name: str, options: Any, kind: str) -> Any:
    if not isinstance(options, Mapping):
        return None
    path = options.get("external") or options.get("class") or name
    if not isinstance(path, str):
        return cls if is_ours(cls := component_class(name, options, kind)) else None
    return component_class(path, None, kind) if path.startswith("cobaya_gengp.") else None
