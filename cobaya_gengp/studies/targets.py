"""The quantities whose bands are tested, from terms that are linear in the shared unknowns.

Where the GP is H, the terms are H, its derivatives, H0 and omk, and each quantity follows from
draws of them exactly, poles and all. For another curve they are the quantities themselves, which
are then linearised about the truth as the data are. The data's drifts, which are linear, come last.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.sites import Sites, pair
from cobaya_gengp.numerics.derivatives import STEP, jacobian
from cobaya_gengp.numerics.linalg import small_roots
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, ExpansionHistory, Quantity
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.curves.limits import is_gaussian_in, outside_omegam
from cobaya_gengp.physics.curves.truth import true_points
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.results.named import drift_quantity
from cobaya_gengp.results.scale import Scale
from cobaya_gengp.solvers.models.unknowns import Linearised, UnknownsPrior
from cobaya_gengp.studies.shared_model import SharedModel

DERIVED = ("q", "j", "w", "f_de")
OF_A_FIELD = ("q", "w", "f_de", "V")  # its mocks share curves, which hold no slope of w


def drifts_of(probes: Sequence[Probe]) -> dict[str, Quantity]:
    """The drift of each data set. A lone one is called "drift", and several "NAME_drift"."""
    drifting = [probe.data for probe in probes if probe.drift]
    names = ["drift"] if len(drifting) == 1 else [f"{data.identifier}_drift" for data in drifting]
    return {
        data.name: replace(drift_quantity("drift", probes, data.name), name=name)
        for data, name in zip(drifting, names, strict=True)
    }


class Targets:
    """`truths` holds each quantity at `z`, the curve to quote first; NaN where it has no band."""

    def __init__(
        self,
        shared: SharedModel,
        curves: Array | None,
        z: Array,
        scale: Scale,
        derived: Sequence[str] = DERIVED,
    ) -> None:
        self.shared, self.z, self.scale = shared, z, scale
        model, truth = shared.model, shared.truth
        self._curve = curve = model.curve
        self.shifts: dict[str, Array] = {}
        self.names, self._order, self._matter = [scale.quantity], 0, {}
        drifts = drifts_of(model.probes)
        self._drifts = {drift.name: drift for drift in drifts.values()}
        self.quantities = QUANTITIES | self._drifts
        self.truths: dict[str, Any] = {scale.quantity: curves}
        at_z = [np.zeros(len(z))]
        if truth:
            if (omegam := outside_omegam(curve, truth.values["omegam"])) is not None:
                self._matter = {"omegam": omegam}
            unit = np.outer([1e-9, 1 - 1e-9], np.ones(len(model.priors.free)))
            smoothest = model.priors.columns(model.priors.from_unit(unit))
            self.names += [
                name
                for name in derived
                if self.has(name, smoothest).any()
                and (truth.has_dark_energy or not QUANTITIES[name].needs_omegam)
            ]
            self.truths = self.of_histories(true := truth.histories(z, 2))
            for name in {"E", "f_de"} & set(self.names):  # they are 1 by definition
                self.truths[name][z == 0] = np.nan
            self._order = max(QUANTITIES[name].order for name in self.names)
            true_drifts = drifts_of(truth.model.probes)
            for data, drift in drifts.items():
                self.names.append(drift.name)
                self.truths[drift.name] = np.zeros(len(z))
                if data in true_drifts:
                    self.truths[drift.name] += np.ravel(true_drifts[data].evaluate(true))
            at_z = true_points(curve, truth.histories, z, max(self._order - curve.smoother_by, 0))
        self._view, self._orders = curve.evaluator(z, False), range(len(at_z))
        sites = Sites(curve.coordinate(z))
        self._cross, self._own = pair(model.sites, sites), pair(sites, sites)
        self._offset, self._slopes = self._linearised(np.concatenate([shared.about, *at_z]))
        self.size = len(self._offset)  # terms times redshifts
        slopes_by_term = np.abs(self._slopes).max(axis=1).reshape(-1, len(z))
        for name, slopes in zip(reversed(self._drifts), slopes_by_term[::-1], strict=False):
            self.truths[name][slopes < 1e-9] = np.nan  # it is zero today, or above a step

    def _linearised(self, about: Array) -> tuple[Array, Array]:
        """terms = offset + slopes @ [unknowns, the GP's derivatives at z]."""
        terms, slopes = jacobian(self._terms, about, STEP * (np.abs(about) + 1))
        return terms - slopes @ about, slopes

    def shifted(self, shifts: dict[str, Array]) -> Self:
        """Return a copy with these shifts added to the shared model's posteriors."""
        moved = copy.copy(self)
        moved.shifts = shifts
        return moved

    def is_gaussian(self, name: str) -> bool:
        """Whether it is the first term itself, so that it needs no draws."""
        return is_gaussian_in(self._curve, self.quantities[name])

    def denominator(self, name: str) -> str | None:
        """The quantity at whose zeros this one has poles. A GP on w has none."""
        return None if name == self._curve.name else self.quantities[name].denominator

    def has(self, name: str, values: Values) -> Array:
        """Which samples are smooth enough for this quantity."""
        return self._is_smooth(self.quantities[name].order - self._curve.smoother_by, values)

    def of_histories(
        self, histories: ExpansionHistory, names: Sequence[str] = ()
    ) -> dict[str, Array]:
        histories = replace(histories, values={**histories.values, **self._matter})
        result = {name: self.quantities[name].evaluate(histories) for name in names or self.names}
        if self.scale.rdrag_power and "H" in result:
            result["H"] = result["H"] * histories.values["rdrag"] ** self.scale.rdrag_power
        return result

    def of_terms(self, terms: Array) -> dict[str, Array]:
        """Evaluate the targets from terms of shape (draws, terms, z)."""
        return dict(zip(self.names, terms.swapaxes(0, 1), strict=True))

    def of_unknowns(self, rows: Array) -> dict[str, Array]:
        """Evaluate the targets from rows of the unknowns, followed by the GP at each z."""
        terms = self._offset + rows @ self._slopes.T
        return self.of_terms(terms.reshape(len(rows), -1, len(self.z)))

    def posterior(self, given: Linearised) -> tuple[Array, Array, Array]:
        """Give the three arrays of: terms = offset + data @ response + normals @ roots.

        All redshifts share one normal for each term, so only terms at one z correlate rightly.
        """
        mean, with_unknowns, covariance = self._prior(given.prior)
        count, whitener = len(mean), given.predictive.whitener
        gain = whitener @ (given.jacobian @ with_unknowns.mT)
        response = whitener.mT @ gain
        offset = mean - np.vecmat(given.predictive.mean, response)
        by_term = gain.reshape(count, gain.shape[1], -1, len(self.z))
        covariance -= np.einsum("boiz,bojz->ijbz", by_term, by_term)
        roots = small_roots(covariance).transpose(2, 1, 0, 3).reshape(count, -1, self.size)
        return offset, response, roots

    def _terms(self, rows: Array) -> Array:
        shared, sites = self.shared, self.shared.model.sites
        unknowns, drawn = np.split(rows, [len(shared.about)], axis=1)
        averages = unknowns[:, len(sites.points) : len(sites)]
        realisation = Realisation(
            unknowns[:, [shared.origin]], averages, np.split(drawn, len(self._orders), 1)
        )
        return self._terms_of(
            self._view.histories(shared.parameters(unknowns), realisation, self._order)
        )

    def _terms_of(self, histories: ExpansionHistory) -> Array:
        return np.hstack(list(self.of_histories(histories).values()))

    def _prior(self, given: UnknownsPrior) -> tuple[Array, Array, Array]:
        """The terms' mean, their covariance with the unknowns, and at each z with each other."""
        model, values, size = self.shared.model, given.values, len(self.shared.about)
        count, width = len(given.mean), self._slopes.shape[1]
        mean, joint = np.empty((count, width)), np.zeros((count, width, width))
        mean[:, :size], joint[:, :size, :size] = given.mean, given.covariance
        spans = [slice(size + m * len(self.z), size + (m + 1) * len(self.z)) for m in self._orders]

        def fill(first: slice, second: slice, pairs: object, orders: tuple[int, int]) -> None:
            kept = np.flatnonzero(self._is_smooth(orders[1], values))
            if len(kept):
                smooth = {name: column[kept] for name, column in values.items()}
                joint[kept, first, second] = block = model.kernel.matrix(pairs, smooth, orders)
                joint[kept, second, first] = block.mT

        for m in self._orders:
            mean[:, spans[m]] = model.mean.at(values, self.z, m)
            fill(slice(len(model.sites)), spans[m], self._cross, (0, m))
        for m, n in combinations_with_replacement(self._orders, 2):
            fill(spans[m], spans[n], self._own, (m, n))
        with_all = (joint.reshape(-1, width) @ self._slopes.T).reshape(count, width, self.size).mT
        shape = (-1, len(self.z), width)
        by_z = with_all.reshape(count, *shape).transpose(2, 0, 1, 3)
        covariance = by_z @ self._slopes.reshape(shape).transpose(1, 2, 0)[:, None]
        means = self._offset + mean @ self._slopes.T
        return means, with_all[..., :size], covariance.transpose(2, 3, 1, 0)

    def _is_smooth(self, order: int, values: Values) -> Array:
        column = next(iter(values.values()))
        return np.broadcast_to(self._curve.kernel.smoothness(values) > order, column.shape)[:, 0]


class HubbleTargets(Targets):
    """The terms are H, its derivatives, H0, omk and any drifts: exactly linear in the unknowns."""

    def of_terms(self, terms: Array) -> dict[str, Array]:
        of_curve, drifts = np.split(terms.swapaxes(0, 1), [terms.shape[1] - len(self._drifts)])
        *derivatives, H0, omk = of_curve  # any factor r_d is in them already
        histories = ExpansionHistory(self.z, derivatives, {"H0": H0, "omk": omk, "rdrag": 1.0})
        names = [name for name in self.names if name not in self._drifts]
        return self.of_histories(histories, names) | dict(zip(self._drifts, drifts, strict=True))

    def posterior(self, given: Linearised) -> tuple[Array, Array, Array]:
        offset, response, roots = super().posterior(given)
        if not self.scale.rdrag_power:
            return offset, response, roots
        factor = np.ones((len(offset), 1, self.size))
        with_scale = self.size - (1 + len(self._drifts)) * len(self.z)
        factor[:, 0, :with_scale] = given.prior.values["rdrag"] ** self.scale.rdrag_power
        return offset * factor[:, 0], response * factor, roots * factor

    def _linearised(self, about: Array) -> tuple[Array, Array]:
        return jacobian(self._terms, 0 * about, 1.0)  # unit steps from zero lose no digits

    def _terms_of(self, histories: ExpansionHistory) -> Array:
        drifts = (drift.formula(histories) for drift in self._drifts.values())  # even where H = 0
        terms = (*histories.derivatives, histories.H0, histories.omk, *drifts)
        return np.hstack(np.broadcast_arrays(*terms))


def targets_of(
    shared: SharedModel, curves: Array | None, z: Array, scale: Scale, is_field: bool = False
) -> Targets:
    kind = HubbleTargets if shared.model.curve.is_direct else Targets
    return kind(shared, curves, z, scale, OF_A_FIELD if is_field else DERIVED)
