"""Quantities, evaluated on curves that are drawn from an ensemble."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.quantities import Quantity
from cobaya_gengp.physics.curves.limits import gives, require_growth
from cobaya_gengp.results.drawing import drawing
from cobaya_gengp.results.named import reads_hubble
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import batches

_TEMPORARIES = 8  # arrays that a formula holds at once; a batch of them should stay in cache


class Draws(NamedTuple):
    """Curves with their parameters: row i of each array belongs to the same universe.

    Attributes
    ----------
    curves : dict of str to ndarray
        Each quantity, of shape (n, len(z)).
    parameters : dict of str to ndarray
        Each parameter, of shape (n,).

    Examples
    --------
    >>> drawn = gengp.fit("cc32", theory="lcdm").draws_with_parameters("E", [0.5, 1.0], n=10)
    >>> drawn.curves["E"].shape, drawn.parameters["H0"].shape
    ((10, 2), (10,))
    """

    curves: dict[str, Array]
    parameters: dict[str, Array]


class Conventions(NamedTuple):
    """What a request adds to its quantities: an outside Omega_m, and a power of r_d."""

    omegam: tuple[float, float] | None = None  # a mean and a standard deviation
    rdrag_power: int = 0

    def factor(self, values: Mapping[str, Array]) -> Any:
        return values["rdrag"] ** self.rdrag_power if self.rdrag_power else 1.0


def evaluated(
    ensemble: Ensemble,
    wanted: Sequence[Quantity],
    z: Array,
    n: int,
    seed: int,
    conventions: Conventions = Conventions(),  # noqa: B008
    whole: bool = True,
) -> Draws:
    """Draw quantities, and all the values of the histories. See `drawing` for `whole`."""
    rng, matter = np.random.default_rng(seed), None
    _require_given(ensemble, wanted, conventions.omegam)
    if conventions.omegam:
        matter = rng.spawn(1)[0].normal(*conventions.omegam, (n, 1))
    order = max(quantity.order_at(z) for quantity in wanted)
    distances, with_hubble = any(q.needs_distance for q in wanted), any(map(reads_hubble, wanted))
    drawn = drawing(ensemble, z, order, distances, n, rng, whole, with_hubble)
    rows = rng.permutation(n) if whole else np.arange(n)
    curves, parameters = {quantity.name: np.empty((n, len(z))) for quantity in wanted}, []
    for batch in batches(n, _TEMPORARIES * (len(z) + ensemble.model.spec.cells)):
        histories = drawn.histories(rows[batch])
        if matter is not None:
            histories = replace(histories, values={**histories.values, "omegam": matter[batch]})
        factor = conventions.factor(histories.values)
        for quantity in wanted:
            curves[quantity.name][batch] = factor * quantity.evaluate(histories)
        parameters.append(histories.values)
    return Draws(
        curves, {k: np.concatenate([part[k] for part in parameters]) for k in parameters[0]}
    )


def _require_given(ensemble: Ensemble, wanted: Sequence[Quantity], omegam: Any) -> None:
    curve = ensemble.model.curve
    if omegam is not None and "omegar" in ensemble.values:
        raise InputError("this fit has its own omegam, which correlates with its curve; give none")
    for quantity in wanted:
        require_growth(curve, quantity)
        if not gives(curve, quantity, omegam):
            raise InputError(
                f"{quantity.name} needs omegam, as a value or as (mean, error): H(z) alone does "
                "not separate matter from dark energy, and omegam_hyper is no measurement of it"
            )
