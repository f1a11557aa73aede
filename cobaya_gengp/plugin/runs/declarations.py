"""A model's priors as Cobaya's `params` and `prior` blocks, and back."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

from cobaya.parameterization import expand_info_param

from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.guided.base import SEED

UNIT_RANGE = {"min": 0, "max": 1}
UNIT_NORMAL = {"dist": "norm", "loc": 0, "scale": 1}


def auxiliary(latex: str) -> dict[str, Any]:
    return {"prior": dict(UNIT_NORMAL), "ref": dict(UNIT_NORMAL), "proposal": 1, "latex": latex}


def is_auxiliary(name: str, param: Mapping[str, Any]) -> bool:
    """Whether an entry of `params` is one of those that only draw a curve, with its own prior."""
    if name == SEED:
        return param.get("prior") == UNIT_RANGE
    return bool(re.fullmatch(r"\w+_u|curve_u\d+", name)) and param.get("prior") == UNIT_NORMAL


def labelled(latex: str, prefix: str) -> str:
    tag = prefix.strip("_").replace("_", r"\_")
    return rf"{latex}\,(\mathrm{{{tag}}})" if prefix else latex


def with_overrides(priors: Priors, params: Any, prefix: str = "") -> Priors:
    """The priors as a `params:` block leaves them. One tied to others keeps its own range."""
    choices = priors.describe()
    for name in choices:
        given = expand_info_param(params.get(prefix + name)) if isinstance(params, Mapping) else {}
        if "prior" in given:
            choices[name] = given["prior"]
        elif isinstance(given.get("value"), Real):
            choices[name] = given["value"]
    return Priors([prior.parameter for prior in priors.all], choices, priors.ordered)


def declarations(priors: Priors, prefix: str = "") -> dict[str, Any]:
    """The defaults `params` and, for ordered terms, `prior`."""
    final = with_overrides(priors, frames.current_input().get("params"), prefix)
    params: dict[str, Any] = {}
    for prior, chosen in zip(priors.all, final.all, strict=True):
        entry: dict[str, Any] = {"value": prior.low}
        if not prior.is_fixed or not chosen.is_fixed:
            low, high = (prior if chosen.is_fixed else chosen).typical
            start = {"dist": "norm", "loc": _rounded((low + high) / 2)}
            start["scale"] = _rounded((high - low) / 4)
            own = prior if not prior.is_fixed else chosen
            entry = {"prior": own.describe(), "ref": start, "proposal": _rounded((high - low) / 3)}
        params[prefix + prior.name] = {**entry, "latex": labelled(prior.latex, prefix)}
    for prior in final.free:  # A fixed one would be a constant column, which breaks GetDist.
        if prior.in_log10:
            param = prior.parameter
            latex = labelled(param.latex, prefix)
            params[prefix + param.name] = {"derived": True, "min": 0, "latex": latex}
    ordering = _ordering_priors(final, prefix)
    return {"params": params, **({"prior": ordering} if ordering else {})}


def _ordering_priors(priors: Priors, prefix: str = "") -> dict[str, str]:
    """Cobaya's external priors that keep terms in order, normalised to integrate to 1."""
    found = {}
    for index, names in enumerate(priors.ordered):
        pair = [priors.by_name[name] for name in names]
        arguments = [prefix + prior.name for prior in pair]
        larger, smaller = (
            f"10**{name}" if prior.in_log10 else name
            for name, prior in zip(arguments, pair, strict=True)
        )
        weight = 0.0 if index else priors.log_order_weight
        found[f"{prefix}{names[0]}_above_{names[1]}"] = (
            f"lambda {', '.join(arguments)}: {weight:.10f} if {larger} > {smaller} else -np.inf"
        )
    return found


def _rounded(number: float) -> float:
    return float(f"{number:.6g}")
