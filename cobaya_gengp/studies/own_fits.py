"""A few mocks get a real fit, to correct and to check the model that all of them share."""

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.numerics.marginalise import WORST_ERROR
from cobaya_gengp.results.drawing import draw
from cobaya_gengp.results.fits import marginalized_fit
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.studies.shared_curves import SharedCurves
from cobaya_gengp.studies.shared_fits import Estimates, estimates, of_draws
from cobaya_gengp.studies.shared_model import Mocks, SharedModel
from cobaya_gengp.studies.shared_samples import KEPT, SharedSamples
from cobaya_gengp.studies.targets import Targets, targets_of

_DRAWS = 25 * KEPT
_MOST_SAMPLES = 1000  # of a fit's hyperparameters
_LEAST_SMOOTH_MASS = 0.2  # with less, too few samples have the derivative to tell
_WORST_MASS_ERROR = 0.15  # three times the most that 100 effective samples can scatter


def checked_targets(
    shared: SharedModel,
    mocks: Mocks,
    samples: SharedSamples | SharedCurves,
    z: Array,
    rng: np.random.Generator,
) -> tuple[Targets, float]:
    """The targets, and the largest error in a posterior's mass below the truth for two mocks.

    Those are the first and the worst sampled. A linearisation shifts every mock's posterior by
    nearly the same amount, so a mock with no noise measures that, and it is taken out first.
    """
    rows = np.array([0, 1 + samples.effective[1 : mocks.whole].argmin()])
    fits = [marginalized_fit(mocks.model_of(i), 0, WORST_ERROR) for i in rows]
    targets = targets_of(shared, mocks.curves, z, fits[0].scale, fits[0].model.curve.is_field)

    def shared_estimates(rows: Array) -> dict[str, Estimates]:
        if isinstance(samples, SharedCurves):
            return samples.estimates(targets, rows, _DRAWS, rng)
        picks = np.tile(samples.picks[rows], _DRAWS // KEPT)
        return estimates(targets, mocks.measured, rows, samples.points, picks, rng)

    if mocks.noiseless:
        ours = shared_estimates(np.array([-1]))
        exact = _own_estimates(targets, marginalized_fit(mocks.noiseless).ensemble, -1, rng)
        shifts = {name: np.nan_to_num(exact[name].miss - ours[name].miss)[0] for name in exact}
        targets = targets.shifted(shifts)
    ours, worst = shared_estimates(rows), 0.0
    for i, fit in enumerate(fits):
        for name, exact_one in _own_estimates(targets, fit.ensemble, rows[i], rng).items():
            errors = np.nan_to_num(np.abs(exact_one.below_truth[0] - ours[name].below_truth[i]))
            if (worst := max(worst, float(errors.max()))) >= _WORST_MASS_ERROR:
                raise AccuracyError(
                    f"the mocks' shared model misplaces {worst:.0%} of one's posterior of {name} "
                    f"at z = {z[errors.argmax()]:.3g}, against a fit of its own: add data, narrow "
                    "or fix some priors, or fit the tables of `gengp mock` one by one"
                )
    return targets, worst


def _own_estimates(
    targets: Targets, ensemble: Ensemble, row: int, rng: np.random.Generator
) -> dict[str, Estimates]:
    ensemble = ensemble if ensemble.has_curves else ensemble.thinned(_MOST_SAMPLES)
    by_mass: dict[float, list[str]] = {}  # quantities of the same samples share their draws
    for name in targets.names:
        mass = np.average(targets.has(name, ensemble.values), weights=ensemble.weights)
        by_mass.setdefault(float(mass), []).append(name)
    by_name = {}
    for names in (names for mass, names in by_mass.items() if mass >= _LEAST_SMOOTH_MASS):
        order = max(targets.quantities[name].order for name in names)
        smooth = ensemble.take(np.flatnonzero(targets.has(names[0], ensemble.values)))
        curves = draw(smooth, targets.z, order, False, _DRAWS, rng, whole=False)
        for name, draws in targets.of_histories(curves, names).items():
            truth = targets.truths[name]
            miss = (draws - (truth[row] if truth.ndim > 1 else truth))[None]
            by_name[name] = of_draws(miss, np.ones((1, _DRAWS), bool), rng)
            if targets.is_gaussian(name):
                by_name[name] = by_name[name]._replace(miss=miss.mean(axis=1))
    return by_name
