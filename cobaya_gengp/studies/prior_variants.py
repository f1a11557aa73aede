"""Other reasonable priors, to show how much of a result is owed to the ones chosen."""

import math
from collections.abc import Collection
from typing import Any

from cobaya_gengp.gp.matern import LARGEST_NU
from cobaya_gengp.parameters import Role
from cobaya_gengp.priors import Prior, Priors

_WIDEST_LOG10 = 7.0  # beyond this amplitude, rounding eats the data's errors
_NARROW = 2.0  # decades: such a range says something, and a wider one only avoids saying it
_LOWER_FLOOR = math.log10(20)  # decades: for w, from 0.2 to 0.01, which is all but LCDM
_ROUGH = -0.3  # log10 of nu, near the Matern 1/2

Choice = tuple[str, dict[str, float]]


def prior_variants(
    priors: Priors, of_drifts: Collection[str] = (), with_drifts: bool = True
) -> dict[str, dict[str, Any]]:
    """Whole sets of priors, by a description of how each differs from `priors`.

    Fixed parameters and priors that are not flat stay as they are, and so do those of `rdrag`,
    the cosmology, `alpha` and `period`. A narrow range is halved. A wide one is cut to the scale of
    the data, to the nearest decade. The parameters named in `of_drifts` are varied apart from the
    curve's, so that each row tests one assumption; and only `with_drifts`.
    """
    flat = [prior for prior in priors.free if not prior.distribution]
    drifts = [p for p in flat if p.parameter.is_hyperparameter and p.parameter.name in of_drifts]
    flat = [prior for prior in flat if prior not in drifts]
    amplitudes, lengths, orders = (
        [prior for prior in flat if prior.parameter.stem == stem]
        for stem in ("sigma_f", "l_f", "nu")
    )
    of_kernel = [*amplitudes, *lengths, *orders]
    of_mean = [prior for prior in flat if prior.parameter.role is Role.MEAN]
    changes = {
        "wider kernel": {p: _wider(p) for p in of_kernel},
        **_narrower("sigma_f", amplitudes),
        "lower floor on sigma_f": _lower_floors(amplitudes),
        **_narrower("l_f", lengths),
        "smooth": {p: _log10(p, 0, _decades(p)[1]) for p in orders if _spans(p, 0)},
        "rough": {p: _log10(p, _ROUGH, _decades(p)[1]) for p in orders if _decades(p)[0] >= 0},
        "flat, not logarithmic": {p: _linear(p) for p in of_kernel if p.in_log10},
        "wider mean": {p: _half_as_wide_again(p) for p in of_mean},
    }
    for p in flat:  # a curve's own hyperparameter, such as how late a field thaws
        if p.parameter.role is Role.KERNEL and not p.parameter.logarithmic:
            middle = (p.low + p.high) / 2
            changes[f"small {p.name}"] = {p: _range(p.name, p.low, middle)}
            changes[f"large {p.name}"] = {p: _range(p.name, middle, p.high)}
    drifts = drifts if with_drifts else []
    amplitudes, lengths = (
        [prior for prior in drifts if prior.parameter.stem == stem] for stem in ("sigma_f", "l_f")
    )
    changes |= {
        "wider drift kernel": {p: _wider(p) for p in drifts},
        **_narrower("drift sigma_f", amplitudes),
        "lower floor on drift sigma_f": _lower_floors(amplitudes),
        **_narrower("drift l_f", lengths),
    }
    variants = {}
    for name, changed in changes.items():
        choices = dict(changed.get(p, (p.name, p.describe())) for p in priors.all)
        if choices != priors.describe():
            variants[name] = choices
    return variants


def _narrower(stem: str, priors: list[Prior]) -> dict[str, dict[Prior, Choice]]:
    narrow = {p: _decades(p) for p in priors if _is_narrow(p)}
    wide = [p for p in priors if p not in narrow]
    return {
        f"narrow {stem}": {p: _log10(p, _decade(p) - 1, _decade(p) + 1) for p in wide},
        f"small {stem}": {p: _log10(p, a, (a + b) / 2) for p, (a, b) in narrow.items()},
        f"large {stem}": {p: _log10(p, (a + b) / 2, b) for p, (a, b) in narrow.items()},
    }


def _lower_floors(amplitudes: list[Prior]) -> dict[Prior, Choice]:
    """Lower the floors of narrow ranges, which alone keep the GP from switching off."""
    narrow = {p: _decades(p) for p in amplitudes if _is_narrow(p)}
    return {p: _log10(p, round(a - _LOWER_FLOOR, 2), b) for p, (a, b) in narrow.items()}


def _decades(prior: Prior) -> tuple[float, float]:
    return math.log10(prior.natural(prior.low)), math.log10(prior.natural(prior.high))


def _is_narrow(prior: Prior) -> bool:
    low, high = _decades(prior)
    return high - low < _NARROW


def _spans(prior: Prior, decade: float) -> bool:
    low, high = _decades(prior)
    return low < decade < high


def _decade(prior: Prior) -> int:
    return round(math.log10(math.prod(prior.parameter.typical)) / 2)


def _log10(prior: Prior, low: float, high: float) -> Choice:
    return _range(f"log10_{prior.parameter.name}", low, high)


def _range(name: str, low: float, high: float) -> Choice:
    return name, {"min": float(f"{low:.12g}"), "max": float(f"{high:.12g}")}


def _linear(prior: Prior) -> Choice:
    ends = (10**x for x in _decades(prior))
    return _range(
        prior.parameter.name, *(ends if _is_narrow(prior) else (0, 10 ** (_decade(prior) + 1)))
    )


def _wider(prior: Prior) -> Choice:
    """Twice as wide in the logarithm, but by at most a decade at each end; nu only upwards."""
    if not prior.in_log10:
        return _range(prior.name, prior.low / 2, min(2 * prior.high, prior.parameter.largest))
    if prior.parameter.largest == LARGEST_NU:
        return _log10(prior, prior.low, min(prior.high + 1, math.log10(LARGEST_NU)))
    reach = min((prior.high - prior.low) / 2, 1)
    high = max(min(prior.high + reach, _WIDEST_LOG10), prior.high)
    return _log10(prior, max(prior.low - reach, -12), high)


def _half_as_wide_again(prior: Prior) -> Choice:
    reach = (prior.high - prior.low) / 4
    low = prior.low - reach
    low = max(low, 0.0) if prior.low >= 0 else low
    return _range(prior.name, low, prior.high + reach)
