"""A theory as plain data, for a saved fit.

Text is kept as it is. A Python function is never stored: in its place go the curves that it gave
for the fit's samples, from which all their bands follow.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.piecewise import Pieces
from cobaya_gengp.physics.cosmology.expansion import STANDARD, ExpansionModel
from cobaya_gengp.physics.cosmology.formulas import SavedFormula, TextFormula, row_keys
from cobaya_gengp.physics.cosmology.theory import Theory

_KEPT_BITS = 40  # of a curve's largest coefficient; the zeros that follow compress well


class OtherTheory(InputError):
    """A theory was given for a saved fit that was made with another."""


def theory_record(theory: Theory, batches: Sequence[Values]) -> dict[str, Any]:
    """Record a theory, with the curves of its functions for these batches of columns."""
    definition, curves = theory.definition, {}
    for key, formula in definition.formulas.items():
        if isinstance(formula, SavedFormula):
            curves[key] = formula.rows, formula.pieces
        elif not isinstance(formula, TextFormula):
            curves[key] = _curves(theory, key, batches)
    return {
        "keys": theory.record(),
        "steps": {key: getattr(definition, key) for key in ("edges", "has_jumps", "is_sharp")},
        "curves": {key: {"rows": rows, **asdict(pieces)} for key, (rows, pieces) in curves.items()},
    }


def saved_theory(record: Mapping[str, Any], given: ExpansionModel | None = None) -> ExpansionModel:
    """The theory of a record; or the one `given`, once it is seen to be the same."""
    keys = dict(record["keys"])
    for key, curves in record["curves"].items():
        pieces = Pieces(**{name: array for name, array in curves.items() if name != "rows"})
        keys[key] = SavedFormula(keys[key], keys["name"], curves["rows"], pieces)
    theory = Theory._trusted(steps=record["steps"], **keys)
    if given is None or not record["curves"]:
        return theory
    values = {"H0": 70.0, "omegam": 0.3} | {p.name: p.in_mocks for p in theory.own_parameters}
    rows = next(iter(record["curves"].values()))["rows"]  # all its functions have the same
    values |= {name: column[:: len(column) // 32 + 1] for name, column in rows.items()}
    z = np.geomspace(0.01, 1000, 60)
    if {*given.parameters} != {*theory.parameters} or not np.allclose(
        given.hubble(values, z), theory.hubble(values, z), rtol=1e-4, equal_nan=True
    ):
        raise OtherTheory(
            f"this fit was not made with the theory {given.name} as it is defined now"
        )
    return given


def _curves(theory: Theory, key: str, batches: Sequence[Values]) -> tuple[dict[str, Array], Pieces]:
    """The distinct rows of what the theory's functions depend on, in order, and their curves."""
    functions = [f for f in theory.definition.formulas.values() if not isinstance(f, TextFormula)]
    used = {name for formula in functions for name in formula.names}
    used |= {"omegam", "omk", *theory.parameters[2:]} if theory.is_field else set()
    batches = [{"omk": 0 * batch["omegam"], **batch} for batch in batches]
    columns = {
        name: np.concatenate([batch[name] for batch in batches])
        for name in (*theory.parameters, *STANDARD)
        if name in batches[0]
    }
    names = [name for name in columns if name in used]
    _, distinct = np.unique(row_keys(columns, names), return_index=True)
    columns = {name: column[distinct] for name, column in columns.items()}
    with np.errstate(all="ignore"):
        pieces = theory.solved(columns).pieces(key)
        unit = 2.0 ** (np.frexp(np.abs(pieces.series).max(axis=0))[1] - _KEPT_BITS)
        pieces = replace(pieces, series=np.round(pieces.series / unit) * unit)
    return {name: columns[name] for name in names}, pieces
