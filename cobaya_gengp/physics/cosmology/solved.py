"""The expansion that a theory's formulas give, for one batch of parameter values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import comb
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.piecewise import ALL, EDGES, TOLERANCE, Pieces, Piecewise
from cobaya_gengp.physics.cosmology import early, friedmann, scalar_field
from cobaya_gengp.physics.cosmology.distances import C_KM_S, ComovingDistance
from cobaya_gengp.physics.cosmology.expansion import STANDARD, Expansion, ExpansionModel
from cobaya_gengp.physics.cosmology.formulas import Formula, SavedFormula, taylor_series
from cobaya_gengp.physics.cosmology.growth import NODES, Growth

_Z_RESOLVED = 50.0  # up to here the distance to the CMB follows every step of the density
_FIELD_TOLERANCE = 1e-6  # the field's own solution is no better


@dataclass(frozen=True)
class Definition:
    """A theory's formulas by key, the panels that suit them, and how smooth they are."""

    formulas: Mapping[str, Formula] = field(default_factory=dict)
    edges: tuple[float, ...] = EDGES
    has_jumps: bool = False
    is_sharp: bool = False


class SolvedTheory(Expansion):
    """Inside, the batch is flat, and every function of redshift is a `piecewise.Function`."""

    def __init__(self, model: ExpansionModel, values: Values, definition: Definition) -> None:
        super().__init__(model, values)
        self._definition, self._formulas = definition, definition.formulas
        names = [name for name in (*model.parameters, *STANDARD) if name in values]
        arrays = np.broadcast_arrays(*(np.asarray(values[name], dtype=float) for name in names))
        self._batch, self.count = arrays[0].shape[:-1], arrays[0].size
        self.columns = {n: x.reshape(-1, 1) for n, x in zip(names, arrays, strict=True)}

    @cached_property
    def curves(self) -> dict[str, Piecewise]:
        """Each formula of redshift by its key; that of w with 1 added."""
        return {
            key: Piecewise(partial(self._sampled, key), self.count, self._definition.edges)
            for key in self._formulas.keys() - {"potential"}
        }

    def pieces(self, key: str) -> Pieces:
        """The curves of the formula of this key; for a potential, those of ln f."""
        if key == "potential":
            return self._field
        pieces = self.curves[key].pieces()
        return replace(pieces, series=pieces.series - (key == "w") * np.eye(len(pieces.series), 1))

    def density_series(self, z: Any, order: int) -> list[Any]:
        flat = np.ravel(z).astype(float)
        with np.errstate(all="ignore"):
            if "f_de" in self._formulas:
                series = taylor_series(partial(self._density, ALL), flat, order)
            else:
                series = friedmann.exponential_series(
                    self._density(ALL, flat), self._log_slope(flat, order)
                )
        return [self._shaped(term, z) for term in series]

    def matter_series(self, z: Any, order: int) -> list[Any] | None:
        if "matter" not in self._formulas:
            return None
        flat = np.ravel(z).astype(float)
        with np.errstate(all="ignore"):
            change = taylor_series(lambda at: self._over_today("matter", ALL, at) - 1, flat, order)
            usual = [comb(3, k) * (1 + flat) ** (3 - k) for k in range(order + 1)]
            series = friedmann.product_series(change, usual)
            return [self._shaped(self.columns["omegam"] * term, z) for term in series]

    def hubble(self, z: Any, order: int = 0) -> Array:
        z = np.asarray(z, dtype=float)
        series = self.density_series(z, order), self.matter_series(z, order)
        with np.errstate(all="ignore"):
            return friedmann.hubble_derivatives(self.values, z, *series)[-1]

    def comoving(self, distance: ComovingDistance) -> Array:
        return self._comoving(distance.z)

    def early_universe(self) -> dict[str, Any]:
        self.density_series(np.expm1([EDGES[-1] - 0.1]), 0)  # once, as far as it will be needed
        values, density = self.early_components()
        return early.early_universe(values, density, _Z_RESOLVED, self._comoving([_Z_RESOLVED]))

    def early_components(self) -> tuple[Values, Any]:
        if "matter" not in self._formulas:
            return super().early_components()
        with np.errstate(all="ignore"):
            ratio = self._over_today("matter", ALL, np.array([early.Z_LAST]))
        gained = self.values["omegam"] * (self._shaped(ratio, [0]) - 1)
        values = {**self.values, "omegam": self.values["omegam"] + gained}

        def density(z: Array) -> Array:
            (dark,), (matter,) = self.density_series(z, 0), self.matter_series(z, 0) or [0.0]
            rest = friedmann.dark_share(self.values) * dark + matter - gained * (1 + z) ** 3
            return rest / friedmann.dark_share(values)

        return values, density

    def growth(self) -> Growth:
        return Growth(self.values, self._hubble_for_growth)

    def _hubble_for_growth(self) -> Array:
        if reason := self.model.why_no_growth:
            raise InputError(reason)
        hubble = self.hubble(NODES)
        if self._definition.has_jumps:
            # Each node stands for its cell, by the mean of 1 / (a^1.5 H) over it.
            a = 1 / (1 + NODES)
            edges = (a[1:] + a[:-1]) / 2
            mean = -np.diff(self._comoving(1 / edges - 1)) / np.diff(2 * np.sqrt(edges))
            hubble[..., 1:-1] = C_KM_S / (a[1:-1] ** 1.5 * mean)
        return hubble

    def _comoving(self, z: Any) -> Array:
        with np.errstate(all="ignore"):
            integral = self._distance.integral(ALL, np.asarray(z, dtype=float))
            return self._shaped(C_KM_S / self.columns["H0"] * integral, z)

    @cached_property
    def _distance(self) -> Piecewise:
        def integrand(rows: Any, z: Array) -> Array:
            values = self._rows(rows)
            (square,) = friedmann.square_series(values, z, [self._density(rows, z)])
            if "matter" in self._formulas:
                square += (
                    values["omegam"] * (1 + z) ** 3 * (self._over_today("matter", rows, z) - 1)
                )
            return (1 + z) / np.sqrt(square)

        tolerance = _FIELD_TOLERANCE if self.model.is_field else TOLERANCE
        sources = list(self.curves.values())
        return Piecewise(integrand, self.count, self._definition.edges, tolerance, sources)

    def _density(self, rows: Any, z: Array) -> Array:
        if "f_de" in self._formulas:
            return self._over_today("f_de", rows, z)
        if "w" in self._formulas:
            return np.exp(3 * self.curves["w"].integral(rows, z))
        return np.exp(self._field.at(self._members[rows], z))

    def _equation_of_state(self, rows: Any, z: Array) -> Array:
        if "w" in self._formulas:
            return self._formulas["w"].at(self._rows(rows), z)
        return np.maximum(self._field_slope.at(self._members[rows], z), 0) / 3 - 1

    def _log_slope(self, z: Array, order: int) -> list[Any]:
        """The first `order` coefficients of (ln f)' = 3 (1 + w) / (1 + z)."""
        if not order:
            return []
        w, *terms = taylor_series(partial(self._equation_of_state, ALL), z, order - 1)
        inverse = [-3 * (-1 / (1 + z)) ** (k + 1) for k in range(order)]
        return friedmann.product_series([1 + w, *terms], inverse)

    def _sampled(self, key: str, rows: Any, z: Array) -> Array:
        return self._formulas[key].at(self._rows(rows), z) + (key == "w")

    @cached_property
    def _field(self) -> Pieces:
        if isinstance(potential := self._formulas["potential"], SavedFormula):
            return potential.pieces
        return scalar_field.log_density(potential, self.columns)

    @cached_property
    def _members(self) -> Array:
        """The member of `_field` for each row."""
        if isinstance(potential := self._formulas["potential"], SavedFormula):
            return potential.members(self.columns)
        return np.arange(self.count)

    @cached_property
    def _field_slope(self) -> Pieces:
        return self._field.derivative()

    def _over_today(self, key: str, rows: Any, z: Array) -> Array:
        return self._formulas[key].at(self._rows(rows), z) / self._today[key][rows]

    @cached_property
    def _today(self) -> dict[str, Array]:
        keys = self._formulas.keys() & {"f_de", "matter"}
        found = {key: self._formulas[key].at(self.columns, np.zeros(1)) for key in keys}
        return {key: np.where(np.isfinite(x) & (x != 0), x, np.nan) for key, x in found.items()}

    def _rows(self, rows: Any) -> dict[str, Array]:
        return {name: column[rows] for name, column in self.columns.items()}

    def _shaped(self, flat: Array, z: Any) -> Array:
        """Give a result the shape that the values and z would broadcast to."""
        return flat.reshape(self._batch + (np.shape(z) or (1,) * bool(self._batch)))
