"""Where a result leans on its priors."""

from collections.abc import Iterator

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.priors import Prior
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.verdicts.edges import EDGE, EdgeTrial

_PILED = 1.5 * EDGE  # the mass at an edge: half as much again as under a flat posterior
_PRESSED = 0.75  # with so much there, the data want a value beyond it, too far to try out
_NOTICEABLE_CUT = 0.04  # by `_share_beyond`; a normal posterior cut at two sigma gives this
_LIKE_THE_PRIOR = 0.8  # the width of a band, over the prior's


def check_priors(result: Posterior) -> Posterior:
    """A hyperparameter is no result, so its prior is named only if the curve depends on it."""
    samples, model, piled, loose = result.samples, result.model, [], []
    of_process = {prior.name for prior in model.priors.free if prior.parameter.is_hyperparameter}
    floors = {prior.name: prior.parameter.floor for prior in model.priors.free}
    trial = EdgeTrial(result)
    for name in samples.fitted:
        if name not in samples.ranges or name in result.unmeasured:
            continue
        low, high = samples.ranges[name]
        position = (samples.columns[name] - low) / (high - low)
        is_optimised = np.ptp(position) == 0
        reach = 1e-3 if is_optimised else EDGE
        for edge, other, near in ((low, high, position < reach), (high, low, position > 1 - reach)):
            mass = np.average(near, weights=samples.weights)
            if mass <= _PILED or edge == floors.get(name):  # a floor is physics, not a choice
                continue
            is_pressed = mass > _PRESSED and not is_optimised
            if name not in of_process or is_pressed or trial.moves_bands(name, edge, edge - other):
                piled.append(f"{name} at {edge:g}")
        # A flat posterior has 0.68 between these quantiles.
        spread = np.ptp(weighted_quantiles(position, samples.weights, ONE_SIGMA))
        if spread > 0.55 and name not in of_process:
            loose.append(name)
    cut = [edge for edge in _cuts(result, [*of_process, *loose]) if edge not in piled]
    if cut:
        result = result.with_notes(
            cut=f"A prior cuts off a tail of the posterior ({'; '.join(cut)}), which narrows the "
            "intervals. Widen it, unless that edge is meant."
        )
    result = result.with_diagnostics(at_prior_edge=piled + cut, unconstrained=loose)
    return result.with_notes(**dict(_sentences(piled, loose, list(_drifts_of_the_prior(result)))))


def _cuts(result: Posterior, skipped: list[str]) -> Iterator[str]:
    """Yield each edge that cuts a tail off a parameter's posterior, with no pile-up there."""
    samples, priors = result.samples, {prior.name: prior for prior in result.model.priors.free}
    for name in samples.fitted:
        if name in (*skipped, *result.unmeasured) or not np.ptp(column := samples.columns[name]):
            continue
        prior = priors.get(name)
        for edge in samples.ranges.get(name) or ((prior.low, prior.high) if prior else ()):
            is_chosen = np.isfinite(edge) and not (prior and edge in _natural_edges(prior))
            if (
                is_chosen
                and _share_beyond(np.abs(column - edge), samples.weights) > _NOTICEABLE_CUT
            ):
                yield f"{name} at {edge:g}"


def _natural_edges(prior: Prior) -> tuple[float | None, ...]:
    """A floor is physics, and a theory may well end at its null: neither is a choice."""
    return prior.parameter.floor, prior.parameter.null


def _share_beyond(distances: Array, weights: Array) -> float:
    """The mass past an edge, if the fall across its two nearest bands went on geometrically."""
    band = np.ptp(weighted_quantiles(distances, weights, ONE_SIGMA)) / 4
    near, next_ = (np.average(distances // band == k, weights=weights) for k in (0, 1))
    fall = min(near / next_, 0.9) if next_ else 0.0
    return float(near * fall / (1 - fall))


def _sentences(piled: list[str], loose: list[str], drifts: list[str]) -> Iterator[tuple[str, str]]:
    if piled:
        edges = "; ".join(piled)
        yield (
            "edge",
            f"The posterior piles up at a prior edge ({edges}), and the result depends on it.",
        )
    if loose:
        names = ", ".join(loose)
        yield "loose", f"The data barely constrain {names}: the interval mostly reflects the prior."
    if drifts:
        yield (
            "drift",
            f"Nothing else in this fit constrains the drift of {', '.join(drifts)}: its band is "
            "mostly the prior's, and no measurement. Add data of another kind at those redshifts.",
        )


def _drifts_of_the_prior(result: Posterior) -> Iterator[str]:
    """The data sets whose drift nothing else constrains.

    A free curve takes up any smooth drift, unless a set without one pins it down at late times.
    Otherwise the bands are compared, halfway through the set's rows and at their ends.
    """
    is_pinned = bool(result.other_likelihoods) or any(
        probe.data.z.any() and not (probe.drift and probe.drift.is_smooth)
        for probe in result.probes
    )
    for probe in result.model.probes:
        if not probe.drift or len(result.ensemble) == 1:
            continue
        name, z = probe.data.name, np.quantile(probe.data.z, [0, 0.5, 1])
        drawn = probe.drift.magnitudes(z, probe.own.values(result.ensemble.values))
        width = np.ptp(weighted_quantiles(drawn, result.ensemble.weights, ONE_SIGMA), axis=0)
        of_prior = np.ptp(result.prior_quantiles("drift", z, data=name), axis=0)
        is_absorbed = not is_pinned and result.model.kernel.has_curve
        if is_absorbed or (of_prior.any() and (width >= _LIKE_THE_PRIOR * of_prior).all()):
            yield name
