"""What the user's top-level `params:` block does to a component's default parameters."""

from collections.abc import Mapping
from typing import Any

from cobaya.parameterization import expand_info_param
from cobaya.tools import get_scipy_1d_pdf

from cobaya_gengp.errors import InputError


def move_to_run(options: dict[str, Any], run: dict[str, Any]) -> None:
    """Moves `params` and `prior` from under a component, where they would replace all its own."""
    for block in ("params", "prior"):
        own, top = options.pop(block, None) or {}, run.get(block) or {}
        if not isinstance(own, Mapping):
            raise InputError(f"`{block}` must give its entries by name, not as {own!r}")
        for name in own.keys() & top.keys():
            if own[name] != top[name]:
                raise InputError(f"`{name}` is in two `{block}` blocks; keep the top-level one")
        if own:
            run[block] = {**own, **top}


def without_users_own(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """S8 is no part of any model, so the user may sample it or define it in another way."""
    is_redefined = "S8" in defaults and _redefines({"derived": True}, _expanded(given.get("S8")))
    return {name: info for name, info in defaults.items() if not (is_redefined and name == "S8")}


def check_overrides(
    defaults: Mapping[str, Any], given: Mapping[str, Any], options: Mapping[str, Any]
) -> None:
    """Refuse entries of `given` that Cobaya would ignore, or turn into something else."""
    for name in given:
        if name not in defaults:
            continue
        ours, theirs = _expanded(defaults[name]), _expanded(given[name])
        if ours.get("derived") and _redefines(ours, theirs):
            raise InputError(
                f"`{name}` is computed from other parameters, so `params:` can only relabel it"
                + _way_to_set(name, defaults, options)
            )
        # Cobaya reads an entry with neither a prior nor a value as a derived parameter.
        if "prior" in ours and theirs.get("derived") is True and {"ref", "proposal"} & set(theirs):
            raise InputError(
                f"`{name}` in `params:` needs its prior beside `ref` or `proposal`; "
                f"the default is `prior: {ours['prior']}`"
            )


def start_inside_priors(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """`defaults`, with each `ref` and `proposal` made to suit the prior that `given` sets."""
    return {
        name: _suited(info, _expanded(given.get(name)).get("prior"))
        for name, info in defaults.items()
    }


def _expanded(info: Any) -> dict[str, Any]:
    return dict(expand_info_param(info))


def _redefines(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> bool:
    if "prior" in theirs or "value" in theirs:
        return "prior" in theirs or theirs["value"] != ours.get("value")
    return not isinstance(theirs["derived"], bool) and theirs["derived"] != ours["derived"]


def _way_to_set(name: str, defaults: Mapping[str, Any], options: Mapping[str, Any]) -> str:
    prefix = options.get("prefix") or ""
    bare = name.removeprefix(prefix)
    if bare == "sigma8":
        return "; the whole CMB measures it, so remove that entry, or use planck_early"
    if bare == "H0":
        return (
            "; constrain it with a likelihood such as H0.riess2020, or under cobaya_gengp.GP with "
            "the option `priors: {H0: {dist: norm, loc: 73.04, scale: 1.04}}`"
        )
    if f"{prefix}log10_{bare}" not in defaults:
        return ""
    return (
        f"; use the component's `priors` option: `priors: {{{bare}: VALUE}}` fixes it, "
        f"and `priors: {{{bare}: [MIN, MAX]}}` samples it"
    )


def _suited(info: Any, prior: Any) -> Any:
    if prior is None or not isinstance(info, Mapping) or "prior" not in info:
        return info
    try:
        pdf = get_scipy_1d_pdf(prior)
    except ValueError:
        return info  # Cobaya explains a malformed prior itself.
    low, inner_low, inner_high, high = map(float, pdf.ppf([0.001, 0.1, 0.9, 0.999]))
    width = inner_high - inner_low
    if not width > 0:
        return info
    suited = dict(info)
    if (info.get("proposal") or 0) > width / 2:
        suited["proposal"] = width / 4
    if info.get("ref") is not None:
        centre, spread = _centre_and_spread(info["ref"])
        if not low <= centre <= high or spread > width / 2:
            suited["ref"] = {
                "dist": "norm",
                "loc": min(max(centre, inner_low), inner_high),
                "scale": min(spread or width, width / 10),
            }
    return suited


def _centre_and_spread(ref: Any) -> tuple[float, float]:
    if isinstance(ref, Mapping):
        pdf = get_scipy_1d_pdf(dict(ref))
        return float(pdf.mean()), float(pdf.std())
    return (ref, 0.0) if isinstance(ref, float | int) else (ref[0], ref[1])
