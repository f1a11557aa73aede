"""The key `scatter` of a data entry, as it is written in Python, YAML or on the command line."""

import re
from typing import Any

from ..errors import InputError
from ..parameters import Parameter, Role
from ..priors import Priors

_SCATTER = Parameter("scatter", "", 0.0, (0, 1), role=Role.NUISANCE)


def parse_scatter(given: Any, name: str) -> float | dict[str, Any]:
    """Return a known scatter as a number, and an unknown one as a prior that JSON can hold."""
    try:
        choice = _from_text(given) if isinstance(given, str) else given
        (prior,) = Priors([_SCATTER], {"scatter": choice}).all
        # A normal prior may reach below zero, since only the square of the scatter matters.
        if (prior.distribution.median() if prior.distribution else prior.low) >= 0:
            return prior.describe()
    except (InputError, ValueError):
        pass
    raise InputError(
        f"{name}: `scatter` must be a number of zero or more, or a prior such as [0, 1]; "
        f"not {given!r}"
    )


def rescaled(scatter: float | dict[str, Any], factor: float) -> float | dict[str, Any]:
    """Return a scatter, or its prior, in a unit in which the numbers are `factor` times larger."""
    if not isinstance(scatter, dict):
        return scatter * factor
    prior = {"scale": 1.0} | scatter if "dist" in scatter else scatter
    lengths = prior.keys() & {"min", "max", "loc", "scale"}
    return prior | {key: prior[key] * factor for key in lengths}


def _from_text(text: str) -> Any:
    """Read the forms of `--prior`: 0.2, or 0,1, or 0.2+-0.05."""
    text, is_normal = re.subn(r"\+/?-|±", ",", text)
    numbers = [float(part) for part in text.strip("[] ").split(",")]
    if is_normal:
        return dict(zip(("loc", "scale"), numbers, strict=True), dist="norm")
    return numbers if len(numbers) > 1 else numbers[0]
