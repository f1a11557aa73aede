"""The probe of a user's `Measurement`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.checks import MOCK, ROW_LABELS
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.interpolation import compress
from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.dimensionless import cosmological_quantities
from cobaya_gengp.physics.cosmology.quantities import Quantity
from cobaya_gengp.physics.cosmology.questions import quantity_in, stencil
from cobaya_gengp.physics.probes.base import Probe, Reduced
from cobaya_gengp.physics.probes.definition import Definition, Question, Tangent
from cobaya_gengp.physics.probes.derived import OF_EARLY_UNIVERSE, OF_GROWTH, parameters_behind
from cobaya_gengp.physics.probes.noise import parameter_with_prior, whitened

ROW = "row"  # in `extra`: the place of each row in the user's arrays
MOST_PLAIN_ROWS = 100  # with more, the guide is linear in the ingredients
_OF_DISTANCES_ALONE = ("D_M", "D_A", "D_L", "mu")
_STEP = 1e-6


class Measured(Probe):
    """A few rows are predicted as any probe's are. For many, `predict` gives the ingredients.

    `rows` then calls the user's function, and the samplers are guided by its linearisation, whose
    cost does not grow with the rows. Each draw is weighted by the function itself.
    """

    kind = "measurement"
    figure = "measurements"

    def __init__(self, data: Dataset) -> None:
        if not isinstance(data.definition, Definition):
            raise InputError(
                f"{data.name} is a Measurement, whose functions were not stored; give it again"
            )
        self.definition = definition = data.definition
        self._order = data.extra[ROW].astype(int)
        # A mock has normal noise, and the user's likelihood holds the real values.
        self._has_likelihood = definition.of_likelihood is not None and data.family != MOCK
        of_noise = definition.of_likelihood if self._has_likelihood else ()
        self.parameters = tuple(
            parameter_with_prior(name, _latex(name), prior, role)
            for name, prior in definition.priors.items()
            if (role := Role.NUISANCE if name in definition.of_predict else Role.NOISE)
            is Role.NUISANCE
            or name in (of_noise or ())
        )
        super().__init__(data)
        if self._has_likelihood:
            self._require_whole()
        names = {question.name for question in definition.questions}
        self.quantities = {
            q: cosmological_quantities()[q.name] for q in definition.questions if not q.is_parameter
        }
        wanted = self.quantities.values()
        self.shared_parameters = parameters_behind(names)
        self.needs_distance = any(q.needs_distance for q in wanted) or "omk" in names
        self.needs_growth = any(q.needs_growth for q in wanted) or bool(names & OF_GROWTH)
        self.is_early = bool(names & OF_EARLY_UNIVERSE)
        self.derived_needs = tuple(sorted(names & OF_EARLY_UNIVERSE - {"ombh2"}))
        self.ignores_hubble = all(q.name in _OF_DISTANCES_ALONE for q in wanted)
        self.is_scale_free, self.sets_scale = definition.is_scale_free, definition.sets_scale
        self.is_computable = definition.predict is not None
        self._is_large = len(definition.z) > max(MOST_PLAIN_ROWS, definition.spans[-1].stop)

    def _require_whole(self) -> None:
        data, definition = self.data, self.definition
        if len(data) < len(definition.z) or (data.values != definition.values[self._order]).any():
            raise InputError(
                f"{data.name}: its log_likelihood is that of all its rows as they were given, so "
                "none can be left out or changed; make a new Measurement"
            )
        if data.scatter and "scatter" not in (definition.of_likelihood or ()):
            raise InputError(f"{data.name}: for a `scatter`, its log_likelihood must take one")

    @property
    def of_matter(self) -> list[str]:
        """What it asks for that only a curve with matter has."""
        return [
            question.name
            for question in self.definition.questions
            if (q := self.quantities.get(question))
            and (q.needs_omegam or q.needs_growth or q.needs_whole_expansion)
            or (not q and question.name not in ("H0", "omk", "rdrag"))
        ]

    def require_given(self, curve: Any) -> None:
        for question in self.definition.questions:
            if why := _why_lacking(curve, question, self.quantities.get(question)):
                raise InputError(f"{self.data.name}: predict asks for {question.name}, {why}")

    def nodes(self, grid: Array) -> Array:
        return self._nodes

    @cached_property
    def _nodes(self) -> Array:
        """The rows' redshifts, or one for each ingredient; a parameter takes the lowest row's."""
        if not self._is_large:
            return self.data.z
        nodes = np.full(self.definition.spans[-1].stop, self.data.z[0])
        for question, span in zip(self.definition.questions, self.definition.spans, strict=False):
            if not question.is_parameter:
                nodes[span] = question.nodes
        return nodes

    @cached_property
    def other_z(self) -> Array:  # type: ignore[override]
        asked = [
            stencil(q.nodes).ravel() if quantity.order_at(q.nodes) else q.nodes
            for q, quantity in self.quantities.items()
        ]
        return np.setdiff1d(np.concatenate([[], *asked]), self._nodes)

    def redshifts(self, nodes: Array) -> Array:
        return np.concatenate([self._nodes, self.other_z])

    def predict_in(self, histories: Any, nodes: Array, start: int = 0) -> Array:
        return self.predict(self.background_in(histories, start), self.own.values(histories.values))

    def background_in(self, histories: Any, start: int) -> Background:
        """Cut its background out of histories that hold its `redshifts` from `start` on."""
        background = histories.background(self._nodes, start, len(self.redshifts(self._nodes)))
        background.whole = histories
        return background

    def predict(self, background: Background, parameters: Values) -> Array:
        ingredients = self.ingredients(background, parameters)
        return ingredients if self._is_large else self._rows_of(ingredients)

    def ingredients(self, background: Background, parameters: Values) -> Array:
        """All that its function may ask for, as `Definition` orders it."""

        def answer(question: Question) -> Any:
            if question.is_parameter:
                values = {"omk": 0.0, **background.values}
                return np.atleast_1d(values[question.name])
            return quantity_in(background, self.quantities[question], question.nodes)

        with np.errstate(all="ignore"):
            return self.definition.ingredients(answer, parameters)

    def rows(self, z: Array, predicted: Array) -> Array:
        return self._rows_of(predicted) if self._is_large else predicted

    def _rows_of(self, ingredients: Array) -> Array:
        return self.definition.rows(ingredients).take(self._order, axis=-1)

    def reduce(self, grid: Array) -> Reduced:
        if not self._is_large:
            return super().reduce(grid)
        about = self.guide.predicted
        if about is None:
            values, about = self.guiding_values, np.zeros(len(self._nodes))
            about[self.definition.spans[-1]] = [values[name] for name in self.definition.of_predict]
        rows, slopes = jacobian(self._rows_of, about, self._steps(about))
        observed = self.data.values - rows + slopes @ about
        white = whitened(self.data, np.nan_to_num(np.column_stack([slopes, observed])))
        operator, reduced, leftover = compress(white[:, :-1], white[:, -1])
        return Reduced(self._nodes, operator, reduced, self.log_normalisation - leftover / 2)

    def _steps(self, about: Array) -> Array:
        """The steps of derivatives by the ingredients, in which parameters have any size."""
        steps, typical = np.full(len(about), _STEP), {p.name: p.typical for p in self.parameters}
        own = self.definition.spans[-1]
        steps[own] *= np.abs(about[own]) + [
            np.ptp(typical[n]) or 1 for n in self.definition.of_predict
        ]
        return steps

    def likelihood_at(self, z: Array) -> Callable[[Array, Values], Array]:
        return lambda predicted, own: self.log_likelihood(self.rows(z, predicted), own)

    def log_likelihood(self, rows: Array, parameters: Values) -> Array:
        if not self._has_likelihood:
            return super().log_likelihood(rows, parameters)
        flat = rows.reshape(-1, len(self.data))
        if tangent := self.definition.tangent:  # the normal that has its peak and its mean's value
            residuals = self.data.values - np.vstack([tangent.rows[self._order], flat])
            chi2 = np.square(whitened(self.data, residuals.T)).sum(axis=0)
            fall = (tangent.peak - tangent.log_likelihood) * chi2[1:] / max(chi2[0], 1e-300)
            return (tangent.peak - fall).reshape(rows.shape[:-1])
        in_order = flat.take(np.argsort(self._order), axis=-1)
        return self.definition.own_log_likelihood(in_order, parameters).reshape(rows.shape[:-1])

    @property
    def fractional_errors(self) -> Array:
        """Its values may be logarithms, or have any offset, and so say nothing of these."""
        assert self.definition.response is not None
        with np.errstate(divide="ignore"):
            return self.data.errors / self.definition.response[self._order]

    @property
    def has_own_likelihood(self) -> bool:
        return self._has_likelihood

    @property
    def is_reduced_exactly(self) -> bool:
        return self.is_gaussian and not self._is_large

    def stand_in(self, parameters: Values) -> Dataset:
        definition = replace(self.definition, of_likelihood=None, log_likelihood=None)
        return replace(self.with_noise_of(parameters), definition=definition)

    def without_functions(self, ingredients: Array, rows: Array, own: Values) -> Definition:
        """Return its definition for a file, from the posterior means of these three."""
        if not self.is_computable:
            return self.definition
        every_row, slopes = jacobian(self.definition.rows, ingredients, self._steps(ingredients))
        every_row[self._order] = rows
        peak, found = self.log_likelihood(np.array([self.data.values, rows]), own).tolist()
        tangent = Tangent(ingredients, every_row, slopes.T, found, peak)
        return replace(self.definition, predict=None, log_likelihood=None, tangent=tangent)


ROW_LABELS[Measured.kind] = ("value",)


def _why_lacking(curve: Any, question: Question, quantity: Quantity | None) -> str:
    """The end of a message, if the curve cannot answer a question; else empty."""
    if quantity and quantity.needs_omegam and curve.mean.theory and curve.mean.theory.why_no_growth:
        return "which a fit does not tabulate for an interacting theory"
    has_steps = curve.mean.theory and curve.mean.theory.is_sharp
    is_interpolated = len(question.nodes) < len(question.z)
    if has_steps and is_interpolated and quantity and quantity.name not in _OF_DISTANCES_ALONE:
        return "which cannot be interpolated across this theory's steps; use sets of 100 rows"
    order = quantity.order_at(question.nodes) if quantity else 0
    if order > (2 if not curve.has_process else 0 if curve.is_direct else 1):
        return (
            f"but in a fit {curve.label} has no derivative of H of order {order}; "
            "a GP on dark energy has the first, and a theory the second too"
        )
    return ""


def _latex(name: str) -> str:
    return r"\mathrm{" + name.replace("_", r"\_") + "}"
