"""Other reasonable priors, to show how much of a result is owed to the ones chosen."""

import math
from typing import Any

from cobaya_gengp.gp.matern import LARGEST_NU
from cobaya_gengp.inference.priors import Prior, Priors

_WIDEST_LOG10 = 7.0  # beyond this amplitude, rounding eats the data's errors


def prior_variants(priors: Priors) -> dict[str, dict[str, Any]]:
    """Whole sets of priors, by a description of how each differs from `priors`.

    Fixed parameters and priors that are not flat stay as they are, and so do those of `rdrag`,
    `omk`, `alpha` and `period`. Ranges follow the scale of the data, to the nearest decade.
    """
    flat = [prior for prior in priors.free if not prior.distribution]
    amplitudes, lengths, orders = (
        [prior for prior in flat if prior.hyperparameter.stem == stem]
        for stem in ("sigma_f", "l_f", "nu")
    )
    of_mean = [prior for prior in flat if prior.hyperparameter.is_of_mean]
    changes = {
        "wider kernel": {p: _wider(p) for p in (*amplitudes, *lengths, *orders)},
        "narrow sigma_f": {p: _two_decades(p) for p in amplitudes},
        "narrow l_f": {p: _two_decades(p) for p in lengths},
        "smooth": {p: _log10(p, 0, 1) for p in orders},
        "flat, not logarithmic": {p: _linear(p) for p in (*amplitudes, *lengths, *orders)},
        "wider mean": {p: _half_as_wide_again(p) for p in of_mean},
    }
    variants = {}
    for name, changed in changes.items():
        choices = dict(changed.get(p, (p.name, p.describe())) for p in priors.all)
        if choices != priors.describe():
            variants[name] = choices
    return variants


def _log10(prior: Prior, low: float, high: float) -> tuple[str, dict[str, float]]:
    return f"log10_{prior.hyperparameter.name}", {"min": float(low), "max": float(high)}


def _decade(prior: Prior) -> int:
    return round(math.log10(math.prod(prior.hyperparameter.typical)) / 2)


def _two_decades(prior: Prior) -> tuple[str, dict[str, float]]:
    return _log10(prior, _decade(prior) - 1, _decade(prior) + 1)


def _linear(prior: Prior) -> tuple[str, dict[str, float]]:
    return prior.hyperparameter.name, {"min": 0.0, "max": 10.0 ** (_decade(prior) + 1)}


def _wider(prior: Prior) -> tuple[str, dict[str, float]]:
    if not prior.in_log10:
        return prior.name, {
            "min": prior.low / 2,
            "max": min(2 * prior.high, prior.hyperparameter.largest),
        }
    if prior.hyperparameter.largest == LARGEST_NU:
        return _log10(prior, prior.low, min(prior.high + 1, math.log10(LARGEST_NU)))
    high = max(min(prior.high + 1, _WIDEST_LOG10), prior.high)
    return _log10(prior, max(prior.low - 1, -12), high)


def _half_as_wide_again(prior: Prior) -> tuple[str, dict[str, float]]:
    reach = (prior.high - prior.low) / 4
    low = prior.low - reach
    low = max(low, 0.0) if prior.low >= 0 else low
    return prior.name, {"min": round(low, 12), "max": round(prior.high + reach, 12)}
