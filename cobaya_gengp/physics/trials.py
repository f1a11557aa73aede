"""Trials of a user's functions in ordinary universes: what they ask for, and whether they work."""

from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.numerics.derivatives import jacobian
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.cosmology.dimensionless import cosmological_quantities
from cobaya_gengp.physics.cosmology.questions import Cosmology, called
from cobaya_gengp.physics.curves import curve_of
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.probes.definition import Definition, Question, checked_rows, described
from cobaya_gengp.physics.probes.derived import USUAL
from cobaya_gengp.physics.probes.measured import MOST_PLAIN_ROWS
from cobaya_gengp.physics.probes.noise import parameter_with_prior
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors

_NODES = 40  # at equal steps in ln(1+z); up to z = 8 they give a distance to 1e-6
_NEAREST = 1e-6  # where the ratio of two distances stands for its limit at z = 0
_TRIALS, _STEP = 64, 1e-4
_NEGLIGIBLE = 1e-3  # the share of a change of scale that may be rounding


class Trials:
    """Each trial raises InputError, with the name of the measurement, if a function fails it."""

    def __init__(self, definition: Definition, other_z: Array) -> None:
        self._definition, self._name = definition, definition.name
        self._declared = np.concatenate([definition.z, other_z, [0.0]])
        self._curve = curve_of(Specification((), curve="lcdm"), [])
        priors = definition.priors.items()
        own = Priors([parameter_with_prior(key, "", x, Role.NUISANCE) for key, x in priors])
        unit = np.random.default_rng(0).uniform(0.001, 0.999, (_TRIALS, len(own.free)))
        unit[0] = 0.5
        self._own = own.columns(own.from_unit(unit))

    def passed(self) -> Definition:
        """Return the definition with what the trials found out."""
        definition = replace(self._definition, questions=self._questions())
        # Across the priors, in universes whose H0 differ, with the medians first.
        scales = np.append(1, np.linspace(0.85, 1.2, _TRIALS - 1))[:, None]
        ingredients = self._ingredients(definition, scales, self._own)
        rows = definition.rows(ingredients)
        if not np.allclose(definition.rows(ingredients[:1]), rows[:1], rtol=1e-8, atol=0):
            raise InputError(
                f"{self._name}: predict gives another result for a universe alone than in a "
                "batch; keep it free of random numbers, and take sums and means with axis=-1"
            )
        if definition.log_likelihood:
            self._try_likelihood(definition, rows)
        definition = replace(definition, response=_response(definition, ingredients[0]))
        return replace(definition, **self._use_of_scale(definition, ingredients[0]))

    def _questions(self) -> tuple[Question, ...]:
        """Call `predict` once, and note all that it asks."""
        definition, asked = self._definition, dict[str, Array | None]()
        count = 3 if len(definition.z) != 3 else 4  # so that a transposed result shows

        def quantity(name: str, z: Array) -> Array:
            if name not in cosmological_quantities():
                raise unknown("quantity", name, cosmological_quantities())
            if (missing := np.setdiff1d(z, self._declared)).size:
                raise InputError(f"it asks for {name} at z = {missing[0]:g}; add that to other_z")
            asked[name] = np.union1d(z, asked.get(name, []))  # type: ignore[arg-type]
            return self._usual(name, z, np.ones((count, 1)))

        def parameter(name: str) -> Array:
            if name in cosmological_quantities() and name not in USUAL:
                raise InputError(f"{name} needs a redshift, as in cosmo({name!r}, z)")
            if name not in USUAL:
                raise unknown("parameter of the universe", name, USUAL)
            parameters.add(name)
            return np.full((count, 1), USUAL[name])

        parameters: set[str] = set()
        own = {name: self._own[name][:count].copy() for name in definition.of_predict}
        assert definition.predict
        what = f"{self._name}: predict"
        rows = called(definition.predict, what, Cosmology(quantity, parameter), **own)
        if not (asked or parameters):
            raise InputError(f"{what} asks cosmo nothing, so it says nothing of the universe")
        checked_rows(rows, count, len(definition.z), self._name)
        zero = np.zeros(1)
        return (
            *(self._of_quantity(name, z) for name, z in asked.items() if z is not None),
            *(
                Question(
                    name, zero, zero + USUAL[name], zero, zero + USUAL[name], name != "omk", True
                )
                for name in sorted(parameters)
            ),
        )

    def _of_quantity(self, name: str, z: Array) -> Question:
        quantity, nodes = cosmological_quantities()[name], z
        if len(z) > _NODES and len(self._definition.z) > MOST_PLAIN_ROWS:
            nodes = np.expm1(np.linspace(np.log1p(z[0]), np.log1p(z[-1]), _NODES))
        if quantity.needs_distance:
            nodes = np.maximum(nodes, _NEAREST)
        usual, at_nodes = (self._usual(name, at, np.ones((1, 1)))[0] for at in (z, nodes))
        if not np.isfinite(usual).all():
            where = z[~np.isfinite(usual)][0]
            raise InputError(
                f"{self._name}: predict asks for {name} at z = {where:g}, where it has no value"
            )
        may_change_sign = quantity.order or quantity.order_at_zero or quantity.needs_omegam
        is_positive = not (may_change_sign or quantity.unit == "mag") and (at_nodes > 0).all()
        return Question(name, z, usual, nodes, at_nodes, bool(is_positive), False)

    def _usual(self, name: str, z: Array, scales: Array) -> Array:
        """A quantity in flat LCDM, for a column of factors on its H0."""
        quantity = cosmological_quantities()[name]
        values = {key: USUAL[key] + 0 * scales for key in ("omegam", "omk", "sigma8")}
        nothing = Realisation(np.empty(0), np.empty(0))
        evaluator = self._curve.evaluator(z, quantity.needs_distance)
        histories = evaluator.histories(
            values | {"H0": USUAL["H0"] * scales}, nothing, quantity.order_at(z)
        )
        return quantity.evaluate(histories) + np.zeros((len(scales), len(z)))

    def _ingredients(self, definition: Definition, scales: Array, own: Any) -> Array:
        def answer(question: Question) -> Array:
            if not question.is_parameter:
                return self._usual(question.name, question.nodes, scales)
            return question.usual * (scales if question.name == "H0" else np.ones_like(scales))

        return definition.ingredients(answer, own)

    def _try_likelihood(self, definition: Definition, rows: Array) -> None:
        """It may be -inf anywhere but at the values themselves, and NaN nowhere."""
        found = definition.own_log_likelihood(rows, self._own)
        at_values = definition.own_log_likelihood(
            np.tile(definition.values, (_TRIALS, 1)), self._own
        )
        for log_like in (at_values, found):
            for i in np.flatnonzero(~(log_like < np.inf)):
                own = {name: self._own[name][i, 0] for name in definition.priors}
                raise InputError(
                    f"{self._name}: log_likelihood gives {log_like[i]}{described(own)}"
                )
        if not np.isfinite(at_values).any():
            raise InputError(
                f"{self._name}: log_likelihood is -inf for a perfect fit of the values"
            )
        first = {name: column[:1] for name, column in self._own.items()}
        if not np.allclose(definition.own_log_likelihood(rows[:1], first), found[0], rtol=1e-8):
            raise InputError(
                f"{self._name}: log_likelihood gives another result for a prediction alone than "
                "in a batch; take its sums with axis=-1"
            )

    def _use_of_scale(self, definition: Definition, usual: Array) -> dict[str, Any]:
        """Whether the rows change with the scale of H, in a way that no free calibration can undo.

        The prior of a calibration may still fix the scale; the posterior of H0 then shows it.
        """
        medians = {name: column[:1] for name, column in self._own.items()}
        low, high = definition.rows(
            self._ingredients(definition, np.array([[0.9999], [1.0001]]), medians)
        )
        change = high - low
        if np.abs(change).max() <= 1e-11 * np.abs(high).max():
            return {"is_scale_free": True, "sets_scale": False}
        spans = zip(definition.questions, definition.spans, strict=False)
        free = [span.start for question, span in spans if question.name == "rdrag"]
        sizes, first = np.ones(len(usual)), definition.spans[-1].start
        for i, name in enumerate(definition.of_predict, first):
            if spread := np.ptp(self._own[name]):
                free.append(i)
                sizes[i] = spread
        slopes = (jacobian(definition.rows, usual, 1e-7 * sizes)[1] * sizes)[:, free]
        left = change - slopes @ np.linalg.lstsq(slopes, change)[0]
        return {"sets_scale": bool(np.linalg.norm(left) > _NEGLIGIBLE * np.linalg.norm(change))}


def _response(definition: Definition, usual: Array) -> Array:
    """How much each row changes with the cosmology: the sum of its slopes by the questions."""
    moved = np.tile(usual, (len(definition.spans), 1))
    for i, span in enumerate(definition.spans[:-1], 1):
        moved[i, span] += _STEP
    rows = definition.rows(moved)
    return np.abs(rows[1:] - rows[0]).sum(axis=0) / _STEP
