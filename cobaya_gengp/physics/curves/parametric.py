"""A parametric theory: a mean function with no GP around it."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.kernels import Kernel, NoKernel
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology import growth
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.early import BARYONS, NEUTRINO_MASS, Z_LAST
from cobaya_gengp.physics.cosmology.expansion import CURVATURE, Expansion, ExpansionModel
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import Curve, Evaluator, Realisation
from cobaya_gengp.physics.curves.cells import Cells
from cobaya_gengp.physics.curves.means import Mean
from cobaya_gengp.physics.probes import Probe
from cobaya_gengp.physics.specification import Specification

_FINER = 4


def theory_parameters(theory: ExpansionModel, with_baryons: bool) -> list[Parameter]:
    """The parameters of a theory, with curvature, and with ombh2 for the early universe."""
    own = theory.declared(0.003 if with_baryons else 0.03)
    return [*own, CURVATURE, *[BARYONS] * with_baryons]


def require_no_growth(theory: ExpansionModel, optional: Sequence[Parameter]) -> None:
    """Raise InputError if data or priors ask for the growth of a theory that cannot give it."""
    if not theory.why_no_growth:
        return
    if growth.AMPLITUDE in optional:
        raise InputError(f"{theory.why_no_growth}; use planck_early in place of the whole CMB")
    if growth.SIGMA8 in optional or growth.GAMMA in optional:
        raise InputError(
            f"{theory.why_no_growth}; leave out growth rates, and any prior on sigma8 or gamma"
        )


class ParametricCurve(Curve):
    is_direct = has_matter = True
    has_process = False

    def __init__(self, spec: Specification, probes: Sequence[Probe]) -> None:
        super().__init__(spec, probes)
        require_no_growth(self.theory, self.optional)

    @property
    def theory(self) -> ExpansionModel:
        assert self.mean.expansion
        return self.mean.expansion

    @property
    def label(self) -> str:
        return self.mean.label

    @property
    def null(self) -> str | None:  # type: ignore[override]
        return self.theory.null

    @property
    def has_radiation(self) -> bool:  # type: ignore[override]
        return self.spec.radiation or self.is_early or NEUTRINO_MASS in self.optional

    def parameters(self) -> list[Parameter]:
        return [*theory_parameters(self.theory, self.is_early), *self.optional]

    def is_physical(self, values: Values) -> Any:
        reach = max(self.z_max, growth.NODES[0] * any(p.needs_growth for p in self.probes))
        return self.mean.is_physical(values, Z_LAST if self.is_early else reach)

    def evaluator(self, z: Array, distances: bool = True) -> Evaluator:
        return ParametricEvaluator(self, z, distances)

    @property
    def edges(self) -> None:
        return None

    @cached_property
    def cells(self) -> Cells:
        """Large tables are predicted at their edges, so a sharp theory has more of them."""
        count = self.spec.cells * (_FINER if self.theory.is_sharp else 1)
        return Cells.spanning(max(self.z_max, 1e-3), count)

    def completed(self, values: Values) -> dict[str, Any]:
        return self.with_growth(self.solved(values))[0]

    def solved(self, values: Values) -> Expansion:
        return self.theory.solved(with_radiation(values) if self.has_radiation else values)

    def with_growth(self, expansion: Expansion) -> tuple[dict[str, Any], growth.Growth]:
        """The `completed` values, and their growth."""
        values = {**expansion.values, **(expansion.early_universe() if self.is_early else {})}
        structure = expansion.growth()
        return values | growth.derived(values, structure, self.has_lensing), structure

    def _kernel(self) -> Kernel:
        return NoKernel()

    def _mean(self) -> Mean:
        return Mean(self.spec.curve, suffix="", radiation=self.has_radiation)


class ParametricEvaluator(Evaluator):
    curve: ParametricCurve

    def __init__(self, curve: Curve, z: Array, distances: bool) -> None:
        super().__init__(curve, z, distances)
        self._comoving = ComovingDistance(z) if distances else None

    def histories(
        self, values: Values, realisation: Realisation, order: int = 0
    ) -> ExpansionHistory:
        expansion = self.curve.solved(values)
        values, structure = self.curve.with_growth(expansion)
        derivatives = realisation.drawn or [expansion.hubble(self.z, m) for m in range(order + 1)]
        comoving: Any = expansion.comoving(self._comoving) if self._comoving else None
        if comoving is not None:
            comoving = np.where(np.isnan(derivatives[0]), np.nan, comoving)
        if not (matter := expansion.matter_series(self.z, len(derivatives) - 1)):
            return ExpansionHistory(self.z, derivatives, values, comoving, structure)
        along = partial(expansion.hubble, growth.NODES)
        return ExpansionHistory(self.z, derivatives, values, comoving, structure, matter, along)
