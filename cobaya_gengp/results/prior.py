"""Curves drawn from a result's prior, to show beside its posterior."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from cobaya_gengp.errors import InputError
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model

_CURVES = 10_000
_KERNELS = 250  # sets of parameters, which the curves of a GP share


def drawable_priors(model: Model, forms: Mapping[str, Any]) -> Priors | None:
    """A result's priors; None if a run tied its parameters, or if its theory lacks its function."""
    if model.mean.theory and model.mean.theory.is_saved:
        return None
    chosen = {name: prior for name, prior in forms.items() if name in model.priors.forms}
    try:
        return Priors([p.parameter for p in model.priors.all], chosen, model.priors.ordered)
    except InputError:
        return None


def prior_ensemble(model: Model, forms: Mapping[str, Any], seed: int) -> Ensemble | None:
    """Draw from the prior; None if there are no `drawable_priors`.

    The parameters form a Latin hypercube (McKay, Beckman & Conover 1979).
    """
    if not (priors := drawable_priors(model, forms)):
        return None
    rng, unknowns = np.random.default_rng(seed), model.unknowns
    count = _KERNELS if unknowns.size else _CURVES
    strata = np.tile((np.arange(count)[:, None] + 0.5) / count, len(priors.free))
    points = priors.from_unit(rng.permuted(strata, axis=0))
    points = points[np.isfinite(priors.log_order(points))]
    shared, each, known = priors.columns(points), _CURVES // count, None
    values = {name: np.repeat(column, each, axis=0) for name, column in shared.items()}
    if len(model.sites):
        known = np.concatenate(unknowns.curve.prior(shared)[0].draw(each, rng))
        # No band of the prior needs the early universe or lensing, so none is worked out.
        values |= dict.fromkeys(model.curve.derived, np.full((len(known), 1), np.nan))
    for process in unknowns.processes:
        values[process.name] = np.concatenate(process.prior(shared).draw(each, rng))
    return Ensemble(model, values, np.ones(len(points) * each), known)
