"""Where a result leans on its priors."""

from collections.abc import Iterator

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.inference.mixture import ONE_SIGMA, weighted_quantiles
from cobaya_gengp.models.base import each
from cobaya_gengp.results.reconstruction import Reconstruction

_EDGE = 0.05  # of the prior's range
_EXTENSION = 0.25  # of that range: how far an edge is imagined to move
_NOTICEABLE = 0.2  # in standard deviations of the curve
_SAMPLES = 600


def check_priors(result: Reconstruction) -> Reconstruction:
    """A hyperparameter is no result, so its prior is named only if the curve depends on it."""
    samples, model, piled, loose = result.samples, result.model, [], []
    of_process = {
        prior.name
        for prior in model.priors.free
        if model.curve.has_process
        and (prior.hyperparameter.stem or prior.hyperparameter.is_of_mean)
    }
    hidden = () if result.measures_scale else ("H0", "rdrag")
    for name in samples.fitted:
        if name not in samples.ranges or name in hidden:
            continue
        low, high = samples.ranges[name]
        position = (samples.columns[name] - low) / (high - low)
        reach = 1e-3 if np.ptp(position) == 0 else _EDGE
        for edge, other, near in ((low, high, position < reach), (high, low, position > 1 - reach)):
            if np.average(near, weights=samples.weights) > 1.5 * _EDGE and (
                name not in of_process or _moves_curve(result, name, edge, edge - other)
            ):
                piled.append(f"{name} at {edge:g}")
        # A flat posterior has 0.68 between these quantiles.
        spread = np.ptp(weighted_quantiles(position, samples.weights, ONE_SIGMA))
        if spread > 0.55 and name not in of_process:
            loose.append(name)
    result = result.finding(at_prior_edge=piled, unconstrained=loose)
    return result.noting(**dict(_sentences(piled, loose)))


def _sentences(piled: list[str], loose: list[str]) -> Iterator[tuple[str, str]]:
    if piled:
        edges = "; ".join(piled)
        yield (
            "edge",
            f"The posterior piles up at a prior edge ({edges}), and the result depends on it.",
        )
    if loose:
        names = ", ".join(loose)
        yield "loose", f"The data barely constrain {names}: the interval mostly reflects the prior."


def _moves_curve(result: Reconstruction, name: str, edge: float, outwards: float) -> bool:
    """Whether the bands would change if the posterior went on past the edge as it is there."""
    model, ensemble = result.model, result.ensemble.thinned(_SAMPLES)
    prior = next(prior for prior in model.priors.free if prior.name == name)
    key = prior.hyperparameter.name
    natural = ensemble.values[key][:, 0]
    inside = (edge - (np.log10(natural) if prior.in_log10 else natural)) / outwards
    if np.ptp(inside) == 0:  # optimised: it matters if the data pull hard against the edge
        values = next(each(ensemble.values))
        within = values | {key: prior.natural(edge - _EDGE * outwards)}
        return bool(model.evaluate(values)[0] - model.evaluate(within)[0] > 0.5)
    means, deviations = ensemble.pointwise(np.linspace(model.curve.origin, model.z_max, 5))
    extended = ensemble.weights * (1 + (inside < _EDGE) * _EXTENSION / _EDGE)
    before, after = (_moments(means, deviations, w) for w in (ensemble.weights, extended))
    return bool((np.abs(after - before) > _NOTICEABLE * before[1]).any())


def _moments(means: Array, deviations: Array, weights: Array) -> Array:
    mean = np.average(means, axis=0, weights=weights)
    variance = np.average((means - mean) ** 2 + deviations**2, axis=0, weights=weights)
    return np.array([mean, np.sqrt(variance)])
