"""The guides of data whose likelihood is not the Gaussian that the samplers draw from.

Draws are weighted by the exact likelihood, so a guide decides only how many are wasted. It is
found by turns: the most probable curve under the present guides, then the guides at that curve.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.tabulated_density import TabulatedDensity
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.observables import in_batches
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.probes.noise import Guide, is_diagonal, with_guide
from cobaya_gengp.priors import Prior
from cobaya_gengp.solvers.fast.sampler import surrogate_of
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import JointModel

_MOST_TURNS, _SETTLED = 12, 0.2  # the latter in ln L
# A power of the likelihood, which widens it: the curve that it is given has fitted some noise.
_TEMPERING = 0.6
_STEP = 0.5  # of a row's error: wide enough to smooth over a kink, as of a split normal
_LEAST_CURVATURE = 0.3  # as a share of the weight that reweighted least squares would give a row


def is_exact(model: Model) -> bool:
    """Whether the Gaussian of its `observables` is its likelihood, so that it needs no guide."""
    return all(probe.is_reduced_exactly for probe in model.probes)


def tuned(model: Model) -> Model:
    """Return the same model, with guides that follow its likelihood where its posterior lies."""
    last = np.inf
    for _ in range(0 if is_exact(model) else _MOST_TURNS):
        if (histories := _most_probable(model)) is None:
            break
        height = model.observables.log_likelihood_of(histories).item()
        if abs(height - last) < _SETTLED:
            break
        model, last = _guided_by(model, histories), height
    return model


def as_joint(model: Model) -> JointModel:
    """Return the model in the form that Gauss-Newton solves. A theory is one with no GP."""
    return model if isinstance(model, JointModel) else JointModel(model.spec)


def _most_probable(model: Model) -> ExpansionHistory | None:
    surrogate = surrogate_of(as_joint(model))
    return surrogate.most_probable() if surrogate else None


def _guided_by(model: Model, histories: ExpansionHistory) -> Model:
    observables, guided = model.observables, {}
    at_nodes = observables.predict(histories)[0]
    if not np.isfinite(at_nodes).all():
        return model
    for i, likelihood in observables.own_likelihoods.items():
        probe, predicted = observables.probes[i], at_nodes[observables.spans[i]]
        values = probe.own.values(histories.values)
        own = {param.name: np.ravel(values[param.name]).item() for param in probe.parameters}
        log_like = partial(in_batches, likelihood, predicted, rows=len(probe.data))
        densities, typical = {}, {}
        for name in (param.name for param in probe.parameters if param.role is Role.NOISE):
            if not (prior := model.priors.by_name[probe.own.full_name(name)]).is_fixed:
                densities[name] = _density(log_like, own, name, prior)
                quartiles = prior.from_unit(densities[name].quantile(np.array([0.25, 0.5, 0.75])))
                lower, own[name], upper = prior.natural(quartiles).tolist()
                typical[name] = lower, upper
        working = _working_data(probe, probe.rows(observables.reduced[i].z, predicted), own)
        guided[probe.data] = with_guide(
            probe.data, Guide(own, predicted, densities, typical, working)
        )
    return build_model(model.spec.changed(datasets=[guided.get(d, d) for d in model.datasets]))


def _density(
    log_like: Callable[[Values], Array], own: Values, name: str, prior: Prior
) -> TabulatedDensity:
    """The density of one parameter of the noise, given the curve and the others."""

    def log_density(unit: Array) -> Array:
        with np.errstate(all="ignore"):
            return _TEMPERING * log_like(
                {**own, name: prior.natural(prior.from_unit(unit[:, None]))}
            )

    return TabulatedDensity.following(log_density)


def _working_data(probe: Probe, rows: Array, own: Values) -> tuple[Array, Array] | None:
    """Values and errors whose Gaussian has the slope g and the curvature h of ln L in each row.

    They are rows + g / h and h^-0.5: the working response and weights of a generalised linear model
    (McCullagh & Nelder 1989, section 2.5). An outlier of a Student-t then no longer drags the
    guide. None if the noise is normal, or correlated, or if ln L has no such slopes.
    """
    data = probe.data
    if not probe.has_own_likelihood or not is_diagonal(data):
        return None
    steps = _STEP * (probe.guide.working[1] if probe.guide.working else data.errors)
    steps = steps.clip(max=10 * data.errors)
    log_like = partial(in_batches, probe.log_likelihood, own=own, rows=len(data))
    with np.errstate(all="ignore"):
        above, below = (log_like(rows + np.diag(sign * steps)) for sign in (1, -1))
        slope = (above - below) / (2 * steps)
        curvature = (2 * log_like(rows) - above - below) / steps**2
    least = _LEAST_CURVATURE * np.abs(slope) / np.hypot(data.values - rows, 2 * steps)
    curvature = np.maximum(curvature, np.maximum(least, 1e-6 / data.errors**2))
    return (rows + slope / curvature, curvature**-0.5) if np.isfinite(curvature).all() else None
