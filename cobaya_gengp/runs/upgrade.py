"""Stored options, as today's components take them. This is the only place that knows old ones."""

from collections.abc import Mapping
from typing import Any

from cobaya_gengp.runs.entries import component_class, is_ours

# By component: each option added since 0.1.0, with the value that runs without it really used.
ADDED: dict[str, dict[str, Any]] = {}


def upgraded(cls: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options of one component. Only stored ones have a `version`; others stay as they are."""
    if not options.get("version"):
        return dict(options)
    added = [ADDED.get(base.__name__, {}) for base in cls.__mro__ if is_ours(base)]
    return {name: value for own in (*added, options) for name, value in own.items()}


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
