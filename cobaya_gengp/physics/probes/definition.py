"""What a user's measurement is, apart from its rows: its functions, and all that they ask for.

The function sees a universe only through its answers. Those are gathered in one vector,

    ingredients = [ each quantity at its nodes | cosmological parameters | own parameters ]

and the rows are a function of that. A quantity enters as its departure from an ordinary universe,
which is so smooth that a few nodes serve any number of redshifts.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.interpolation import interpolation_matrix
from cobaya_gengp.numerics.spans import spans_of
from cobaya_gengp.physics.cosmology.questions import Cosmology, called

ROWS_AT_ONCE = 60_000  # over all the curves: few enough to stay in cache
_ORDINARY = 0.3  # a departure within which a function has no excuse for NaN


@dataclass(frozen=True, eq=False)
class Question:
    """One quantity, at the sorted redshifts `z` that a function asks about, or one parameter.

    `usual` and `usual_at_nodes` are its values in an ordinary universe. A departure from them is
    the logarithm of the ratio if it `is_positive`, and else the difference.
    """

    name: str
    z: Array
    usual: Array
    nodes: Array
    usual_at_nodes: Array
    is_positive: bool
    is_parameter: bool

    def departure(self, at_nodes: Any) -> Array:
        if self.is_positive:
            return np.log(at_nodes / self.usual_at_nodes)
        return at_nodes - self.usual_at_nodes

    def answer(self, departure: Array, z: Array) -> Array:
        """The quantity at some of its redshifts, from departures (batch, nodes)."""
        if (key := z.tobytes()) not in self._readings:
            self._readings[key] = self._reading(z)
        usual, reading = self._readings[key]
        at_nodes = np.exp(departure) if self.is_positive else departure
        spread = at_nodes[:, reading] if reading.ndim == 1 else at_nodes @ reading
        return spread * usual if self.is_positive else spread + usual

    @cached_property
    def _readings(self) -> dict[bytes, tuple[Array, Array]]:
        return {}  # a function asks the same again and again

    def _reading(self, z: Array) -> tuple[Array, Array]:
        """The usual values at `z`; and the node of each, or a matrix that interpolates to them."""
        index = np.searchsorted(self.z, z).clip(max=len(self.z) - 1)
        if (missing := z[self.z[index] != z]).size:
            raise _changed_question(f"{self.name} at z = {missing[0]:g}")
        if len(self.nodes) == len(self.z):
            return self.usual[index], index
        return self.usual[index], interpolation_matrix(np.log1p(self.nodes), np.log1p(z)).T.copy()


@dataclass(frozen=True, eq=False)
class Tangent:
    """What a saved fit keeps of the functions: they are linear about the posterior mean.

    There the `ingredients` give the `rows`, with the derivatives `slopes` (ingredients, rows). A
    likelihood of its own has the value `log_likelihood`, and its `peak` at a perfect fit.
    """

    ingredients: Array
    rows: Array
    slopes: Array
    log_likelihood: float
    peak: float


@dataclass(frozen=True, eq=False)
class Definition:
    """Rows are in the user's order here, as are `z` and `values`. Each parameter has a prior.

    `of_predict` and `of_likelihood` name those that each function takes.
    """

    name: str
    z: Array
    values: Array
    priors: Mapping[str, Any]
    of_predict: tuple[str, ...]
    of_likelihood: tuple[str, ...] | None  # None if its noise is normal
    questions: tuple[Question, ...]
    is_scale_free: bool = False
    sets_scale: bool = False
    response: Array | None = None  # of each row, to a unit departure of each question in turn
    predict: Callable[..., Any] | None = None
    log_likelihood: Callable[..., Any] | None = None
    limits: Array | None = None  # of the priors of `of_predict`: (2, parameters)
    tangent: Tangent | None = None

    @cached_property
    def spans(self) -> list[slice]:
        """Where each question lies among the ingredients, and last the own parameters."""
        return spans_of([*(len(q.nodes) for q in self.questions), len(self.of_predict)])

    def ingredients(self, answer: Callable[[Question], Any], own: Values) -> Array:
        """Gather them, from a function that gives each question's values at its nodes."""
        parts = [question.departure(answer(question)) for question in self.questions]
        parts += [np.atleast_1d(own[name]) for name in self.of_predict]
        batch = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
        return np.concatenate([np.broadcast_to(x, (*batch, x.shape[-1])) for x in parts], axis=-1)

    def rows(self, ingredients: Array) -> Array:
        """The prediction of every row; NaN for a universe that cannot answer."""
        if self.predict is None:
            if (tangent := self.tangent) is None:
                raise InputError(f"{self.name} was read from a file, which holds no functions")
            return tangent.rows + (ingredients - tangent.ingredients) @ tangent.slopes
        flat = ingredients.reshape(-1, ingredients.shape[-1])
        sound, size = (
            np.flatnonzero(np.isfinite(flat).all(axis=1)),
            max(ROWS_AT_ONCE // len(self.z), 1),
        )
        if len(sound) == len(flat) <= size:
            return self._rows(flat).reshape(*ingredients.shape[:-1], -1)
        rows = np.full((len(flat), len(self.z)), np.nan)
        for at in (sound[start : start + size] for start in range(0, len(sound), size)):
            rows[at] = self._rows(flat[at])
        return rows.reshape(*ingredients.shape[:-1], len(self.z))

    def _rows(self, flat: Array) -> Array:
        """Samplers also try values outside the priors, where a function may fail as it likes."""
        try:
            rows = self._predicted(flat)
        except InputError:
            if (is_inside := self._is_inside(flat)).all():
                raise
            rows = np.full((len(flat), len(self.z)), np.nan)
            if is_inside.any():
                rows[is_inside] = self._predicted(flat[is_inside])
        if not np.isfinite(rows.sum()):
            is_ordinary = (np.abs(flat[:, : self.spans[-1].start]) < _ORDINARY).all(axis=1)
            for i, row in np.argwhere(
                ~np.isfinite(rows) & (is_ordinary & self._is_inside(flat))[:, None]
            ):
                own = zip(self.of_predict, flat[i, self.spans[-1]], strict=True)
                raise InputError(
                    f"{self.name}: predict gives {rows[i, row]} for row {row + 1} (z = "
                    f"{self.z[row]:g}) in an ordinary universe{described(dict(own))}"
                )
        return rows

    def _is_inside(self, flat: Array) -> Array:
        assert self.limits is not None
        own = flat[:, self.spans[-1]]
        return ((self.limits[0] <= own) & (own <= self.limits[1])).all(axis=1)

    def _predicted(self, flat: Array) -> Array:
        def answer(name: str, z: Array | None = None) -> Array:
            for question, span in zip(self.questions, self.spans, strict=False):
                if question.name == name and question.is_parameter == (z is None):
                    return question.answer(flat[:, span], question.z if z is None else z)
            raise _changed_question(name)

        assert self.predict
        own = dict(zip(self.of_predict, flat[:, self.spans[-1]].T[..., None].copy(), strict=True))
        rows = called(self.predict, f"{self.name}: predict", Cosmology(answer, answer), **own)
        return checked_rows(rows, len(flat), len(self.z), self.name)

    def own_log_likelihood(self, rows: Array, own: Values) -> Array:
        """The user's ln L of `rows` (batch, all rows), with parameters as floats or columns."""
        assert self.log_likelihood and self.of_likelihood is not None
        given = {name: own[name] + np.zeros((len(rows), 1)) for name in self.of_likelihood}
        found = called(self.log_likelihood, f"{self.name}: log_likelihood", rows.copy(), **given)
        if found.shape not in ((len(rows),), (len(rows), 1)):
            raise InputError(
                f"{self.name}: log_likelihood returned the shape {found.shape} for a batch of "
                f"{len(rows)}; it must give one number for each, as .sum(axis=-1) does"
            )
        return found.ravel()

    def to_record(self) -> dict[str, Any]:
        """All but its functions, as plain values and arrays."""
        record = _fields_of(replace(self, predict=None, log_likelihood=None))
        tangent = self.tangent and _fields_of(self.tangent)
        return record | {"questions": list(map(_fields_of, self.questions)), "tangent": tangent}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        given: dict[str, Any] = {
            k: tuple(x) if isinstance(x, list) else x for k, x in record.items()
        }
        given["questions"] = tuple(Question(**question) for question in record["questions"])
        given["tangent"] = record["tangent"] and Tangent(**record["tangent"])
        return cls(**given)


def checked_rows(rows: Array, batch: int, count: int, name: str) -> Array:
    """Return what `predict` gave as (batch, count), or raise InputError."""
    if rows.shape != (batch, count) and (count, rows.shape) != (1, (batch,)):
        raise InputError(
            f"{name}: predict returned the shape {rows.shape} for a batch of {batch} universes; "
            f"it must be ({batch}, {count}), with the rows of the data along the last axis"
        )
    return rows.reshape(batch, count)


def described(own: Mapping[str, float]) -> str:
    """The end of a message about a function that fails at these values of its parameters."""
    shown = ", ".join(f"{name} = {value:.4g}" for name, value in own.items())
    return f", at {shown}; correct it, or narrow the priors" if own else ""


def _changed_question(what: str) -> InputError:
    return InputError(f"it asked for {what} only on a later call; it must ask the same each time")


def _fields_of(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}
