"""A parametric theory: a mean function with no GP around it."""

from functools import partial
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.gp.kernels import Kernel, NoKernel
from cobaya_gengp.parameters import Parameter
from cobaya_gengp.physics.cosmology import growth
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.early import BARYONS, NEUTRINO_MASS, Z_LAST
from cobaya_gengp.physics.cosmology.expansion import CURVATURE, THEORIES
from cobaya_gengp.physics.cosmology.friedmann import with_radiation
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.curves.base import Curve, Evaluator, Realisation
from cobaya_gengp.physics.curves.means import Mean


def theory_parameters(name: str, with_baryons: bool) -> list[Parameter]:
    """The parameters of a theory, with curvature, and with ombh2 for the early universe."""
    own = THEORIES[name].declared(0.003 if with_baryons else 0.03)
    return [*own, CURVATURE, *[BARYONS] * with_baryons]


class ParametricCurve(Curve):
    is_direct = has_matter = True
    has_process = False

    @property
    def label(self) -> str:
        return self.mean.label

    @property
    def null(self) -> str | None:  # type: ignore[override]
        return self.mean.expansion.null if self.mean.expansion else None

    @property
    def has_radiation(self) -> bool:  # type: ignore[override]
        return self.spec.radiation or self.is_early or NEUTRINO_MASS in self.optional

    def parameters(self) -> list[Parameter]:
        return [*theory_parameters(self.spec.curve, self.is_early), *self.optional]

    def is_physical(self, values: Values) -> Any:
        reach = max(self.z_max, growth.NODES[0] * any(p.needs_growth for p in self.probes))
        return self.mean.is_physical(values, Z_LAST if self.is_early else reach)

    def evaluator(self, z: Array, distances: bool = True) -> Evaluator:
        return ParametricEvaluator(self, z, distances)

    @property
    def edges(self) -> None:
        return None

    def completed(self, values: Values) -> dict[str, Any]:
        return self.with_growth(values)[0]

    def with_growth(self, values: Values) -> tuple[dict[str, Any], growth.Growth]:
        """The `completed` values, and their growth."""
        model = self.mean.expansion
        assert model
        values = with_radiation(values) if self.has_radiation else dict(values)
        values |= model.early_universe(values) if self.is_early else {}
        structure = model.growth(values)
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
        mean = self.curve.mean
        derivatives = realisation.drawn or [mean.at(values, self.z, m) for m in range(order + 1)]
        comoving: Any = self._comoving(partial(mean.at, values)) if self._comoving else None
        if comoving is not None:
            comoving = np.where(np.isnan(derivatives[0]), np.nan, comoving)
        values, structure = self.curve.with_growth(values)
        return ExpansionHistory(self.z, derivatives, values, comoving, structure)
