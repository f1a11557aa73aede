"""What a reader must be told about a posterior."""

from dataclasses import replace

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import LOST_PRECISION, AccuracyError
from cobaya_gengp.gp.sites import SamePoints
from cobaya_gengp.numerics.mixture import ONE_SIGMA, mixture_quantiles
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.limits import is_gaussian_in
from cobaya_gengp.physics.probes import bao
from cobaya_gengp.priors import Priors
from cobaya_gengp.results.magnitude import with_magnitude
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.scale import PLAIN, RELATIVE, SOUND_HORIZON
from cobaya_gengp.results.whole_cmb import with_whole_cmb
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.verdicts.remarks import check_priors
from cobaya_gengp.verdicts.theory_notes import with_theory_notes

_BATCHES = 16
_MOST_ROUNDING = 0.01  # of a variance, on average
_SWITCHED_OFF = 0.01  # of H
_LOOSEST_CALIBRATION = 0.15  # the 68% width of H0, over H0


def annotate(result: Posterior) -> Posterior:
    """Adds the notes and diagnostics that do not depend on how the samples were made."""
    require_precision(result.ensemble)
    result = with_whole_cmb(result)
    return with_theory_notes(check_priors(_check_amplitude(with_magnitude(_check_scale(result)))))


def require_precision(ensemble: Ensemble) -> None:
    some = ensemble.thinned(2000)
    rounding = np.minimum(some.model.rounding(some.values), 1)
    if np.average(rounding, weights=some.weights) > _MOST_ROUNDING:
        raise AccuracyError(LOST_PRECISION)


def quantile_error(ensemble: Ensemble, in_order: bool) -> float:
    """The largest Monte Carlo error of H0's three quantiles, from batches of the samples.

    Batches of a chain are consecutive, so that they include its autocorrelation. Copies of one
    sample, which resampling leaves side by side, stay together: they are not independent.
    """
    steps = np.diff(np.hstack(list(ensemble.values.values())), axis=0, prepend=np.nan)
    is_new = np.count_nonzero(steps, axis=1) > 0
    if not is_new[1:].any():  # no hyperparameter is free, so only the curves differ
        is_new[:] = True
    group, groups = np.cumsum(is_new) - 1, int(is_new.sum())
    if groups < _BATCHES:
        return float("inf")
    place = group if in_order else np.random.default_rng(0).permutation(groups)[group]
    batches = place * _BATCHES // groups == np.arange(_BATCHES)[:, None]
    if is_gaussian_in(ensemble.model.curve, QUANTITIES["H"]):
        mean, deviation = ensemble.pointwise(np.full(1, ensemble.model.curve.origin))
    else:
        mean, deviation = ensemble.values["H0"], np.zeros((len(ensemble), 1))
    weights = ensemble.weights
    found = [mixture_quantiles(mean[b], deviation[b], weights[b], ONE_SIGMA) for b in batches]
    return float(np.std(found, axis=0, ddof=1).max() / np.sqrt(_BATCHES))


def gelman_rubin(chains: list[tuple[Array, Array]]) -> float:
    """R-1 of the worst direction, between at least four pieces of (points, weights) chains."""
    cuts = max(-(-4 // len(chains)), 2)
    pieces = [
        (points[rows], weights[rows])
        for points, weights in chains
        for rows in np.array_split(np.arange(len(points)), cuts)
    ]
    if min(len(points) for points, _ in pieces) <= chains[0][0].shape[1] + 1:
        return float("inf")
    means = np.array([np.average(points, axis=0, weights=weights) for points, weights in pieces])
    within = np.mean([np.cov(points.T, aweights=weights) for points, weights in pieces], axis=0)
    ratio = np.linalg.pinv(np.atleast_2d(within), 0) @ np.atleast_2d(np.cov(means.T))
    return float(np.abs(np.linalg.eigvals(ratio)).max())


def _check_scale(result: Posterior) -> Posterior:
    if not result.model.is_cosmological:
        return replace(result, scale=PLAIN)
    if any(probe.sets_scale for probe in result.probes):
        return result
    if result.has_arbitrary_scale:
        is_measured = False
    elif len(result.ensemble) == 1:
        H0, rdrag = (result.priors.get(name) for name in ("H0", "rdrag"))
        is_measured = "ombh2" in result.ensemble.values or _is_calibration(rdrag)
        is_measured |= isinstance(H0, dict | list) and _is_calibration(H0)
    else:
        lower, median, upper = result.sampled_H0  # no width at all means that H0 was fixed
        is_measured = 0 < upper - lower < _LOOSEST_CALIBRATION * median
    if is_measured:
        return result
    has_rdrag = "rdrag" in result.ensemble.values
    return replace(result, scale=SOUND_HORIZON if has_rdrag else RELATIVE).with_notes(
        scale="H0 is not measured: nothing in this run fixes the absolute scale. "
        f"Quote {'H0 r_d and ' * has_rdrag}E(z)."
    )


def _is_calibration(prior: object) -> bool:
    """Whether a prior on the sound horizon, or on H0, is tight enough to set the scale."""
    if not isinstance(prior, float | int | dict | list):  # none, or tied to another parameter
        return False
    (rdrag,) = Priors([bao.SOUND_HORIZON], {"rdrag": prior}).all
    lower, median, upper = rdrag.from_unit(np.array(ONE_SIGMA))
    return bool(upper - lower < _LOOSEST_CALIBRATION * median)


def _check_amplitude(result: Posterior) -> Posterior:
    model, ensemble = result.model, result.ensemble
    if not (model.mean.expansion and model.kernel.terms):  # no GP about a parametric mean
        return result
    variance = model.kernel.matrix(SamePoints(np.zeros(1)), ensemble.values)[:, 0, 0]
    is_off = np.sqrt(variance) < _SWITCHED_OFF * ensemble.values["H0_hyper"][:, 0]
    share = float(np.average(is_off, weights=ensemble.weights))
    result = result.with_diagnostics(switched_off_share=share)
    if share > 0.5:
        where = "at the optimum" if len(ensemble) == 1 else f"in {share:.0%} of the posterior"
        result = result.with_notes(
            amplitude=f"The GP is mostly switched off under these priors: its amplitude is "
            f"below 1% of H0 {where}. The result is nearly plain {model.mean.label}, not "
            "model-independent."
        )
    return result
