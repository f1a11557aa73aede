"""The parametric curves that a result is set against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.physics.cosmology.distances import ComovingDistance
from cobaya_gengp.physics.cosmology.expansion import PLANCK, THEORIES
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.results.named import cosmological_quantities
from cobaya_gengp.results.posterior import Posterior


@dataclass(frozen=True)
class Reference:
    """`shifts` are independent changes of its values, each by one standard deviation."""

    label: str
    theory: str
    values: Values
    shifts: Sequence[Values] = ()

    def histories(self, z: Array, order: int = 0) -> ExpansionHistory:
        model, values = THEORIES[self.theory], self.values
        hubble = partial(model.hubble, values)
        derivatives = [hubble(z, m) for m in range(order + 1)]
        return ExpansionHistory(
            z, derivatives, values, ComovingDistance(z)(hubble), model.growth(values)
        )

    def at(self, quantity: str, z: Array, rdrag_power: int = 0) -> Array:
        wanted = cosmological_quantities()[quantity]
        factor = self.values["rdrag"] ** rdrag_power if rdrag_power else 1.0
        return factor * wanted.evaluate(self.histories(z, wanted.order_at(z)))

    def error(self, quantity: str, z: Array, rdrag_power: int = 0) -> Array:
        """The standard deviation of `at`, to first order."""
        centre, variance = self.at(quantity, z, rdrag_power), np.zeros(len(z))
        for shift in self.shifts:
            moved = {name: self.values[name] + step for name, step in shift.items()}
            other = replace(self, values={**self.values, **moved})
            variance += (other.at(quantity, z, rdrag_power) - centre) ** 2
        return np.sqrt(variance)


# r_d and sigma8 are those of the same fit: Planck 2018 VI (arXiv:1807.06209), table 2.
# Its errors are those of H0 at fixed Omega_m h^3, of Omega_m h^3 (0.3%), and of sigma8.
PLANCK_LCDM = Reference(
    "Planck ΛCDM",
    "lcdm",
    {**PLANCK, "rdrag": 147.09, "sigma8": 0.8111},
    [{"H0": 0.54, "omegam": -0.0074, "rdrag": 0.26}, {"omegam": 0.001}, {"sigma8": 0.006}],
)
ANY_LCDM = replace(PLANCK_LCDM, label="ΛCDM", shifts=())  # for w and f_de, which every LCDM shares


def references_of(result: Posterior) -> list[Reference]:
    """LCDM comes first: its best fit to the same data if the result has that, or else Planck's."""
    if not result.model.is_cosmological:
        return []
    if not (test := result.significance):
        return [PLANCK_LCDM]
    return [
        Reference(f"{THEORIES[theory].label} best fit", theory, baseline.values)
        for theory, baseline in (("lcdm", test.lcdm), ("cpl", test.cpl))
        if baseline and theory != result.model.spec.curve_name
    ]
