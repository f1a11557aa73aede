"""H(z) is a mean function plus the GP."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp import shapes
from cobaya_gengp.gp.kernels import Ranges
from cobaya_gengp.gp.sites import CellPairs, SamePoints, Sites
from cobaya_gengp.gp.trend import Trend
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.cosmology.expansion import CURVATURE, THEORIES
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import Chart, Curve, Evaluator, Realisation
from cobaya_gengp.physics.curves.means import Mean
from cobaya_gengp.physics.probes import Probe, direct_data
from cobaya_gengp.physics.probes.bao import BAO
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors

_CUBIC = Trend((200.0, 200.0, 100.0, 50.0))  # km/s/Mpc
# Beside a mean function, these keep the GP from switching off or becoming a straight line.
_KEPT_ON: Ranges = {shapes.AMPLITUDE: (0.5, 2), shapes.LENGTH: (-0.5, 0.5), shapes.NU: (0, 1)}
_START = {"H0": 70.0, "omegam": 0.3}


class HubbleCurve(Curve):
    name = "H"
    is_direct = True

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        super().__init__(spec, probes)
        if self.mean.has_trend:
            self.kernel = self.kernel.with_trend(self._trend())
        if not self.kernel.has_curve and self.mean.name == "zero":
            raise InputError("white is only scatter: add it to a kernel, as in 'matern + white'")

    @property
    def label(self) -> str:
        return f"{self.kernel.label}, {self.mean.label} mean"

    def parameters(self) -> list[Parameter]:
        signal, noise, span = self._sizes()
        information = 1 + sum(np.sum(probe.fractional_errors**-2) for probe in self.probes)
        parameters = self.kernel.hyperparameters(signal, noise, span, self._ranges())
        parameters += self.mean.hyperparameters(float(information**-0.5))
        if self.spec.z_max or any(probe.needs_distance for probe in self.probes):
            parameters += [
                *(p for probe in self.probes for p in probe.shared_parameters),
                CURVATURE,
            ]
        return parameters

    @cached_property
    def chart(self) -> Chart:
        return _HubbleChart(self)

    def unresolved(
        self, values: Values, evaluator: Evaluator, covariance: Array | None = None
    ) -> Any:
        assert isinstance(evaluator, HubbleEvaluator)
        if covariance is None:
            covariance = self.kernel.own_matrix(evaluator.between_cells, values)
        at_centres = self.kernel.own_matrix(evaluator.centres, values)[..., 0]
        return evaluator.cells.unresolved_variance(covariance, at_centres)

    def evaluator(self, z: Array, distances: bool = True) -> Evaluator:
        return HubbleEvaluator(self, z, distances)

    @property
    def edges(self) -> Array:
        return self.cells.edges

    def _mean(self) -> Mean:
        return Mean("cubic" if self.spec.mean is None else self.spec.mean)

    def _trend(self) -> Trend:
        return _CUBIC

    def _ranges(self) -> Ranges:
        return {} if self.mean.name == "zero" else _KEPT_ON

    def _sizes(self) -> tuple[float, float, float]:
        """The typical sizes of the GP, of the errors and of the range of x."""
        direct = direct_data(self.probes)
        signal, noise = 120.0, 3.0
        if direct:
            signal = float(np.sqrt(np.mean(np.concatenate([data.values for data in direct]) ** 2)))
            noise = float(np.median(np.concatenate([data.errors for data in direct])))
        return max(signal, noise) if self.mean.name == "zero" else noise, noise, 2.0


class _HubbleChart(Chart):
    """Searches start at LCDM, and move r_d together with the scale of H."""

    def __init__(self, curve: Curve) -> None:
        self.probes, self.cells, self.edges = curve.probes, curve.cells, curve.edges

    def nearly_linear(self, priors: Priors) -> list[str]:
        """Leave r_d out unless other data fix the scale, as it then moves the whole curve."""
        return [n for n in super().nearly_linear(priors) if n != "rdrag" or self.pivots(priors)]

    def pivots(self, priors: Priors) -> dict[str, tuple[float, float]]:
        """Replace r_d by the logarithm of r_d times the average of H."""
        prior = priors.by_name.get("rdrag")
        is_wide = prior and not prior.distribution and prior.high > 1.3 * prior.low
        if not (is_wide and any(probe.sets_scale for probe in self.probes)):
            return {}
        averages = self.start({}, Sites(np.empty(0), self.edges))
        return {"rdrag": (np.log(self._start_rdrag * averages[self._pinned].mean()), 0.5)}

    def from_pivots(
        self, values: Values, realisation: Realisation
    ) -> tuple[dict[str, Array], Array]:
        average = realisation.averages[..., self._pinned].mean(axis=-1, keepdims=True)
        rdrag = np.exp(values["rdrag"]) / average
        return {"rdrag": rdrag}, np.log(rdrag)

    @cached_property
    def _pinned(self) -> slice:
        """The cells that BAO or measurements of H reach. Past them, as at quasars, H is loose."""
        pinning = (p for p in self.probes if p.shows_curve or isinstance(p, BAO))
        end = max((float(probe.data.z.max()) for probe in pinning), default=np.inf)
        return slice(max(int(np.searchsorted(self.cells.edges, end)), 1))

    def rescaling(self, values: Values, reference: Values) -> Any:
        """BAO see H r_d, so another r_d is another scale of H."""
        return values["rdrag"] / reference["rdrag"] if "rdrag" in values else 1.0

    def start(self, values: Values, sites: Sites) -> Array:
        scale = self._start_rdrag / values["rdrag"] if "rdrag" in values else 1.0
        return THEORIES["lcdm"].hubble(_START, sites.positions) * scale

    def step_limit(self, at_sites: Array, sites: Sites) -> Array:
        measured = sum(map(len, direct_data(self.probes)))
        return np.where(np.arange(len(sites)) > measured, np.abs(at_sites), np.inf)

    @cached_property
    def _start_rdrag(self) -> float:
        """The sound horizon at which the starting curve fits the data that depend on one."""
        top = bottom = 0.0
        for probe in (
            probe for probe in self.probes if isinstance(probe, BAO) and probe.shared_parameters
        ):
            reduced = probe.reduce(self.cells.edges[1:])
            z, centres = reduced.z, Sites(np.empty(0), self.edges).positions
            hubble, averages = (THEORIES["lcdm"].hubble(_START, x) for x in (z, centres))
            distance = self.cells.comoving(self.cells.distance_matrix(z), averages, 0.0)
            with_unit, with_none = (
                reduced.whitener @ probe.ratios(z, hubble, distance, rdrag)
                for rdrag in (1.0, np.inf)
            )
            model = with_unit - with_none
            top, bottom = top + model @ model, bottom + model @ (reduced.observed - with_none)
        return top / bottom if bottom else 147.0


class HubbleEvaluator(Evaluator):
    """H is drawn at each redshift; distances follow from its averages over cells."""

    def __init__(self, curve: Curve, z: Array, distances: bool) -> None:
        super().__init__(curve, z, distances)
        self.cells = curve.cells.reaching(z.max(initial=0) if distances else 0)
        self.centres = SamePoints(Sites(np.empty(0), self.cells.edges).positions)
        if distances:
            self.edges, self._matrix = self.cells.edges, self.cells.distance_matrix(z)

    @cached_property
    def between_cells(self) -> CellPairs:
        sites = Sites(np.empty(0), self.cells.edges)
        return CellPairs(sites, sites)

    def histories(
        self, values: Values, realisation: Realisation, order: int = 0
    ) -> ExpansionHistory:
        comoving = None
        if self.distances:
            comoving = self.cells.comoving(
                self._matrix, realisation.averages, realisation.unresolved
            )
        return ExpansionHistory(
            self.z, realisation.drawn, {**values, "H0": realisation.origin}, comoving
        )

    @property
    def frame(self) -> Sites:
        return Sites(np.full(1, self.curve.origin), self.edges)

    def realisation(self, at_frame: Array, drawn: list[Array], unresolved: Any) -> Realisation:
        drawn[0][:, self.z == self.curve.origin] = at_frame[:, :1]
        return Realisation(at_frame[:, :1], at_frame[:, 1:], drawn, unresolved)

    def distance_slopes(
        self, histories: ExpansionHistory, realisation: Realisation, weights: Array
    ) -> tuple[Array, Array]:
        """The derivatives of `weights` @ D_M, by H(0) and by the averages."""
        by_origin = np.zeros(weights.shape[:-1])
        if np.any(histories.omk):
            angle = np.sqrt(np.abs(histories.omk)) * histories.H0 / C_KM_S * histories.comoving
            stretch = np.where(np.greater(histories.omk, 0), np.cosh(angle), np.cos(angle))
            by_origin = np.matvec(
                weights, (histories.comoving * stretch - histories.transverse) / histories.H0
            )
            weights = weights * stretch[..., None, :]
        inverse = self.cells.inverse_hubble(realisation.averages, realisation.unresolved)
        return by_origin, weights @ self._matrix * (-inverse / realisation.averages)[..., None, :]
