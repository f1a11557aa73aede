"""The vector that is integrated out, and the one linearisation of the data in it.

    unknowns = [ curve | each GP of a data set | parameters ]

To first order about a point u0 the whitened prediction is p(u0) + J (u - u0). The data d then read

    y = d - p(u0) + J u0 = J u + unit noise

which with the blocks' Gaussian priors is a `LinearGaussian` problem.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.derivatives import STEP, jacobian
from cobaya_gengp.numerics.linear_gaussian import Gaussian, LinearData, LinearGaussian
from cobaya_gengp.numerics.spans import spans_of
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.observables import Misfit, Observables
from cobaya_gengp.priors import Priors
from cobaya_gengp.solvers.models.blocks import CurveBlock, ParameterBlock, ProcessBlock

CURVE, PARAMETERS = "curve", "parameters"


@dataclass(frozen=True)
class UnknownsPrior(Gaussian):
    """The prior of the unknowns at the hyperparameter `values`, with `Realisation.unresolved`."""

    values: Values
    unresolved: Any


Linearised = LinearGaussian[UnknownsPrior]


class Unknowns:
    """`spans` says where each block lies, by its name. With parameters, methods take a batch.

    `names` and `about` are those of `ParameterBlock`. `outer` values are all that are not among
    the unknowns: the hyperparameters, and parameters that are sampled or fixed.
    """

    def __init__(
        self,
        observables: Observables,
        priors: Priors,
        names: Sequence[str] = (),
        about: Values | None = None,
    ) -> None:
        self.observables, self.names = observables, list(names)
        self.curve = CurveBlock(observables)
        self.processes = [ProcessBlock(p, gp) for p in observables.probes for gp in p.processes]
        self.parameters = ParameterBlock(observables.curve, priors, names, about)
        self._others: dict[str, Any] = {block.name: block for block in self.processes}
        self._others[PARAMETERS] = self.parameters
        sizes = [block.size for block in (self.curve, *self._others.values())]
        self.spans = dict(zip([CURVE, *self._others], spans_of(sizes), strict=True))
        self.size = sum(sizes)

    def prior(self, outer: Values) -> UnknownsPrior:
        """The prior of the unknowns, for one point or a batch. Its blocks are independent."""
        joined, unresolved = self.curve.prior(outer)
        if self.size > self.curve.size:
            parts = {name: block.prior(outer) for name, block in self._others.items()}
            parts[CURVE], shape = joined, (*joined.covariance.shape[:-2], self.size)
            joined = Gaussian(np.empty(shape), np.zeros((*shape, self.size)))
            for name, at in self.spans.items():
                joined.mean[..., at] = parts[name].mean
                joined.covariance[..., at, at] = parts[name].covariance
        return UnknownsPrior(joined.mean, joined.covariance, outer, unresolved)

    def start(self, outer: Values) -> Array:
        """Where the search for the most probable ones begins."""
        given = {name: value for name, value in outer.items() if name not in self.names}
        curve = self.observables.curve.chart.start(given, self.curve.sites)
        start = np.zeros((*curve.shape[:-1], self.size))
        start[..., self.spans[CURVE]] = curve
        start[..., self.spans[PARAMETERS]] = self.parameters.start()
        return start

    def packed(self, values: Values, at_sites: Array) -> Array:
        """The unknowns of a curve and its `values`, where the coordinates are the parameters."""
        parts = [values[block.name] for block in self.processes]
        parts += [prior.sampled(values[prior.parameter.name]) for prior in self.parameters.priors]
        return np.concatenate([at_sites, *map(np.atleast_1d, parts)], axis=-1)

    def at_sites(self, unknowns: Array) -> Array:
        return unknowns[..., self.spans[CURVE]]

    def values(self, outer: Values, unknowns: Array) -> dict[str, Any]:
        """`outer`, with the parameters, and with each data set's GP as one wide column."""
        values = {**outer, **{gp.name: unknowns[..., self.spans[gp.name]] for gp in self.processes}}
        return self.parameters.mapped(values, *self._split(unknowns))[0] if self.names else values

    def log_prior_ratio(self, outer: Values, unknowns: Array) -> Array:
        """ln of their true prior over `prior`."""
        return self.parameters.log_prior_ratio(outer, *self._split(unknowns))

    def step_limit(self, unknowns: Array) -> Array:
        """The change in each over which the data stop being linear in it."""
        limit, curve = np.ones_like(unknowns), self.observables.curve
        limit[..., self.spans[CURVE]] = curve.chart.step_limit(
            self.at_sites(unknowns), self.curve.sites
        )
        limit[..., self.spans[PARAMETERS]] = self.parameters.units
        return limit

    def residual(self, outer: Values, unknowns: Array, unresolved: Any = 0.0) -> Array:
        """The exact whitened residuals."""
        values = self.values(outer, unknowns)
        return self.observables.residual(values, self.at_sites(unknowns), unresolved)

    def linearise(self, outer: Values, about: Array, unresolved: Any = 0.0) -> LinearData:
        """y and J of the module's equation. They are NaN where nothing is predicted."""
        residual, slopes = self.misfit(outer, about, unresolved)
        return LinearData(residual + np.matvec(slopes, about), slopes)

    def misfit(self, outer: Values, unknowns: Array, unresolved: Any = 0.0) -> Misfit:
        """Return d - p(u0) and J of the module's equation."""
        values, at_sites = self.values(outer, unknowns), self.at_sites(unknowns)
        misfit = self.observables.misfit(values, at_sites, unresolved)
        if self.size == self.curve.size:
            return misfit
        slopes = np.zeros((*misfit.residual.shape, self.size))
        slopes[..., self.spans[CURVE]] = misfit.jacobian
        for block in self.processes:
            slopes[..., self.spans[block.name]] = self._by_process(
                block, values, at_sites, unresolved
            )
        if self.names:
            # A pivot depends on the curve too, so the chain rule runs over all the unknowns.
            steps = np.full(self.size, STEP)
            steps[self.spans[PARAMETERS]] *= self.parameters.units
            _, by_unknowns = jacobian(
                lambda at: self._stacked(self.values(outer, at)), unknowns, steps
            )
            slopes += self._by_parameters(values, at_sites, unresolved) @ by_unknowns
        return Misfit(misfit.residual, slopes)

    def _by_process(
        self, block: ProcessBlock, values: Values, at_sites: Array, unresolved: Any
    ) -> Array:
        """A data set's GP leaves the expansion history as it is, so that is worked out once."""
        histories = self.observables.histories(values, at_sites, unresolved)

        def residual(at_points: Array) -> Array:
            stepped = replace(histories, values={**histories.values, block.name: at_points})
            return self.observables.residual_of(stepped)

        return -jacobian(residual, values[block.name])[1]

    def _by_parameters(self, values: Values, at_sites: Array, unresolved: Any) -> Array:
        def residual(stacked: Array) -> Array:
            stepped = {**values, **{name: stacked[..., [i]] for i, name in enumerate(self.names)}}
            copies = np.broadcast_to(at_sites, (len(stacked), *at_sites.shape))
            return self.observables.residual(stepped, copies, unresolved)

        about = self._stacked(values)
        return -jacobian(residual, about, STEP * (np.abs(about) + 0.01 * self.parameters.units))[1]

    def _stacked(self, values: Values) -> Array:
        return np.concatenate([values[name] for name in self.names], axis=-1)

    def _split(self, unknowns: Array) -> tuple[Array, Realisation]:
        """The parameters' coordinates, and the curve."""
        averages = self.at_sites(unknowns)[..., len(self.curve.sites.points) :]
        return unknowns[..., self.spans[PARAMETERS]], Realisation(unknowns[..., :1], averages)
