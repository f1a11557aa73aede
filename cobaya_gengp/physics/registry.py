"""The tables of theories, probes and curves, which subclasses enter by their names."""

from typing import Any


def register(table: dict[str, Any], name: str, entry: Any) -> None:
    """Enter a class or an instance. A user's may be defined again, as in a notebook; ours never."""
    if name in table and table[name].__module__.startswith("cobaya_gengp."):
        raise TypeError(f"{name!r} is built in; choose another name")
    table[name] = entry
