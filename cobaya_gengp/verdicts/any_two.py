"""The test on mocks of any two fits to the same data, whether or not one holds the other."""

from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.parameters import Role
from cobaya_gengp.priors import Prior
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.sampled_curves import curves_at_sites
from cobaya_gengp.verdicts.mixture_mocks import Mixture, MockTest
from cobaya_gengp.verdicts.nesting import added_priors, has_linear_process
from cobaya_gengp.verdicts.normal_priors import normal_of
from cobaya_gengp.verdicts.null_fits import Fitted
from cobaya_gengp.verdicts.prior_predictions import Draws, PriorPredictions, Shared

_SAMPLES = 64
_REACH = 3.0  # in units of the noise: how far from a truth its mocks lie
_NEAR_EDGE, _FAR_EDGE = 2.5, 5.0  # from the mean of a posterior, in its standard deviations
_MOST_SITES = 600
_FLAT = 0.3  # in units of the noise


class Pair:
    """A `model` and its `null`, as predictions in one whitened space. `lcdm` is a further truth.

    The real data lie at `observed`. Parameters that both have, under the same prior, are fitted to
    each prediction; but one that the data press against an edge is drawn from its prior.
    """

    def __init__(self, model: Fitted, null: Fitted, lcdm: Fitted | None, seed: int) -> None:
        self._seed = seed
        self._models = [_with_data_of(model.model, each.model) for each in (model, null)]
        self._fits, self._lcdm = [model.fit.ensemble, null.fit.ensemble], lcdm
        self._samples = list(map(_samples, self._models, self._fits))

    @property
    def reason(self) -> str:
        """Why there can be no mocks; empty if there can."""
        if max(len(model.sites) for model in self._models) > _MOST_SITES:
            return f"mocks of a GP on H take at most {_MOST_SITES} rows; bin them, or use curve w"
        one, other = (model.observables.observed for model in self._models)
        if one.shape == other.shape and np.allclose(one, other):
            return ""
        return "the two models compress a large table differently; use a binned one, such as union3"

    def test(self) -> tuple[MockTest, Array]:
        """The test, and where the real data lie in its space."""
        shared = self.shared
        anchors = [
            shared.settled(model, samples)[0].mean(axis=0)
            for model, samples in zip(self._models, self._samples, strict=True)
        ]
        truths = np.empty((0, len(anchors[0])))
        is_pivotal = any(p.parameter.name in shared.names for p in added_priors(self._models[1]))
        if self._lcdm and not is_pivotal:
            of_null = self._models[1].spec
            spec = self._lcdm.model.spec.changed(cells=of_null.cells)
            lcdm = build_model(with_data(spec, tuple(of_null.datasets)))
            truths = shared.settled(lcdm, Draws(self._lcdm.baseline.columns(), np.empty((1, 0))))[0]
        reach = max(_REACH, float(np.linalg.norm(anchors[0] - anchors[1])) / 2.5)
        model, null = (
            self._mixture(*each, shared, np.vstack([*anchors, truths]), reach)
            for each in zip(self._models, self._samples, strict=True)
        )
        return MockTest(model, null, truths, anchors[1]), np.zeros(len(anchors[1]))

    @cached_property
    def shared(self) -> Shared:
        """What is fitted to each prediction.

        A GP about a theory shares that theory's parameters with it too, if the data are linear in
        them. The test is then the same for any of their values.
        """
        (model, null), samples = self._models, self._samples[1]
        alike = [p for p in null.priors.free if _is_alike(p, model)]
        alike = [p for p in alike if pressed_edge(p, samples.values) is None]
        in_both = [{block.name for block in each.unknowns.processes} for each in self._models]
        posterior = Ensemble(null, dict(samples.values), np.ones(len(samples.at_sites)))
        rest = sorted(in_both[0] & in_both[1]), posterior, _best(null, samples)
        of_theory = {p.name for p in added_priors(null) if not p.is_fixed}
        is_one_theory = model.mean.specified == null.mean.specified and not len(null.sites)
        if is_one_theory and of_theory and of_theory <= {prior.name for prior in alike}:
            shared = Shared(alike, *rest)
            if shared.curvature(null, samples) < _FLAT:
                return shared
        return Shared([prior for prior in alike if prior.name not in of_theory], *rest)

    def _mixture(
        self, model: Model, samples: Draws, shared: Shared, anchors: Array, reach: float
    ) -> Mixture:
        best = _best(model, samples)
        about = best if has_linear_process(model, best.values) else None
        return PriorPredictions(model, shared, about, self._seed).mixture(anchors, reach)


def require_same_data(model: Fitted, null: Fitted) -> None:
    """Raise InputError unless the two have the same data and the same normal priors."""
    if model.fit.data_key != null.fit.data_key:
        ours, theirs = (" + ".join(d.name for d in f.model.datasets) for f in (model, null))
        rows = ", with other rows or errors" * (ours == theirs)
        raise InputError(
            f"against needs two fits of the same data, not of {ours} and of {theirs}{rows}; give "
            "the other model by name, and it is fitted to these"
        )
    one, other = (_measurements(each.model) for each in (model, null))
    for name in one.keys() & other.keys() | {"H0"}:  # a GP on H has an H0, but no such parameter
        if one.get(name) != other.get(name):
            raise InputError(
                f"a normal prior is a measurement, and the two fits differ in that of {name}; give "
                "both the same"
            )


def pressed_edge(prior: Prior, samples: Values) -> tuple[float, float] | None:
    """The edge of a flat prior that cuts into a posterior, if the other edge is far.

    Returns its distance from the posterior's mean in standard deviations, and the edge.
    """
    if prior.distribution or prior.name not in samples:
        return None
    column = samples[prior.name]
    near, far = sorted((abs(column.mean() - x) / column.std(), x) for x in (prior.low, prior.high))
    return near if near[0] < _NEAR_EDGE and far[0] > _FAR_EDGE else None


def _measurements(model: Model) -> dict[str, Any]:
    """The normal prior, or None, of each parameter that is not the curve's own."""
    own = (Role.DARK_ENERGY, Role.KERNEL, Role.MEAN)
    found = {p.name: p.describe() for p in model.priors.all if p.parameter.role not in own}
    found["Mb"] = (model.spec.priors or {}).get("Mb")
    return {name: normal_of(described) for name, described in found.items()}


def _is_alike(prior: Prior, model: Model) -> bool:
    """Whether the model has this parameter under the same prior. No hyperparameter counts."""
    other = model.priors.by_name.get(prior.parameter.name)
    if other is None or other.parameter.role is not prior.parameter.role:
        return False
    is_same = (other.name, other.describe()) == (prior.name, prior.describe())
    return is_same and not prior.parameter.is_hyperparameter


def _with_data_of(model: Model, other: Model) -> Model:
    """`other`, with its data in the order of the model's, and for a theory on the same grid."""
    order = {data.checksum: place for place, data in enumerate(model.datasets)}
    datasets = sorted(other.datasets, key=lambda data: order.get(data.checksum, 0))
    cells = other.spec.cells if len(other.sites) else model.spec.cells
    if (tuple(datasets), cells) == (tuple(other.datasets), other.spec.cells):
        return other
    return build_model(other.spec.changed(datasets=datasets, cells=cells))


def _samples(model: Model, posterior: Ensemble) -> Draws:
    some = posterior.spot_checks(_SAMPLES)
    return Draws(some.values, curves_at_sites(model, some))


def _best(model: Model, samples: Draws) -> Draws:
    chi2 = np.square(model.observables.residual(*samples)).sum(axis=1)
    return samples.take(np.nan_to_num(chi2, nan=np.inf).argmin(keepdims=True))
