"""What the Cobaya run that is loading a component looks like.

Cobaya shows a component neither the rest of the input nor the output folder, and it stops on a
clash of parameters, or overwrites a stored run, before any later hook is called. Such objects are
therefore read from the calling frames. This is the only module that does so.
"""

import inspect
from typing import Any

from cobaya.tools import str_to_list


def _local(module: str, function: str, name: str) -> Any:
    """A local variable of the nearest calling `module.function`, or None."""
    frame = inspect.currentframe()
    while frame:
        # Not __name__, which is __main__ under `python -m`.
        found = getattr(frame.f_globals.get("__spec__"), "name", None)
        if frame.f_code.co_name == function and found == module:
            return frame.f_locals.get(name)
        frame = frame.f_back
    return None


def current_input() -> dict[str, Any]:
    """The user's input while its defaults are being filled in; empty at other times."""
    return _local("cobaya.input", "update_info", "input_info") or {}


def current_output() -> Any:
    """The `cobaya.output.Output` being written, or None."""
    return _local("cobaya.run", "run", "out") or None


def current_post() -> dict[str, Any]:
    """The stored input with `post`'s removals and additions applied; empty outside `post`."""
    stored = _local("cobaya.post", "post", "info_in")
    if stored is None:
        return {}
    add, remove = (_local("cobaya.post", "post", name) or {} for name in ("add", "remove"))
    combined = {}
    for block in ("theory", "likelihood", "params"):
        removed = str_to_list(remove.get(block)) or []
        kept = {name: v for name, v in (stored.get(block) or {}).items() if name not in removed}
        combined[block] = {**kept, **(add.get(block) or {})}
    return combined


def current_model() -> Any:
    """The `cobaya.model.Model` whose components are being connected, or None."""
    return _local("cobaya.model", "_set_dependencies_and_providers", "self")


def installed_options() -> dict[str, Any]:
    """The options of the component that `cobaya-install` is looking at; empty at other times."""
    return _local("cobaya.install", "install", "info") or {}


def cited_options() -> dict[str, Any]:
    """The options of the component that `cobaya-bib` is citing; empty at other times."""
    options = _local("cobaya.bib", "get_bib_info", "component_infos") or {}
    return options.get(_local("cobaya.bib", "get_bib_info", "component")) or {}


def current_run() -> dict[str, Any]:
    """The input of the `cobaya.run` under way; empty outside one."""
    return _local("cobaya.run", "run", "info") or {}


def filled_in_run() -> dict[str, Any]:
    """The options that `cobaya.run` will store; empty before it has touched any file."""
    return _local("cobaya.run", "run", "updated_info") or {}


def post_prefix() -> str | None:
    """The output of the `post` under way, if it has one."""
    info = _local("cobaya.post", "post", "info") or {}
    post = info.get("post") or {}
    root = post.get("output", info.get("output"))
    return f"{root}.post.{post['suffix']}" if root and post.get("suffix") else None


def post_parent() -> dict[str, Any]:
    """The stored input of the run that `post` is reweighting; empty outside `post`."""
    return _local("cobaya.post", "post", "info_in") or {}


def removed_theories() -> list[str]:
    """The theories that the `post` under way removes."""
    return str_to_list((_local("cobaya.post", "post", "remove") or {}).get("theory")) or []
