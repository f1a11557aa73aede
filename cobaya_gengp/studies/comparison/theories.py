"""Theories beside a GP: each against LCDM, and the GP against each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import progress
from cobaya_gengp.physics.cosmology.expansion import THEORIES, ExpansionModel
from cobaya_gengp.physics.cosmology.theories import theory_of
from cobaya_gengp.results.significance import LCDM
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.studies.comparison.records import Row, TheoryRow
from cobaya_gengp.studies.quoted import Quoted, band
from cobaya_gengp.verdicts.nesting import added_priors
from cobaya_gengp.verdicts.null_fits import NullFits, fitted, other_model
from cobaya_gengp.verdicts.significance import against

ALL = "all"

# Each theory, and whether the user named it. One that only `all` brings may not suit the data.
Listed = dict[ExpansionModel, bool]


def listed_theories(given: Sequence[Any], priors: Any) -> Listed:
    """LCDM and the theories `given`, in order. A formula's parameters may have their `priors`."""
    found = {THEORIES[LCDM]: True}
    for item in given:
        if isinstance(item, str) and item == ALL:
            found |= {theory: found.get(theory, False) for theory in THEORIES.values()}
        else:
            found[theory_of(item, priors)] = True
    labels = [theory.label for theory in found]
    for label in {label for label in labels if labels.count(label) > 1}:
        raise InputError(
            f"two theories are called {label}; give each its own name and label, as a Theory or "
            "in a .yaml file"
        )
    return found


def own_names(theories: Listed) -> list[str]:
    """The names under which their own parameters can be given priors."""
    return [form for theory in theories for param in theory.own_parameters for form in param.forms]


def theory_rows(
    theories: Listed, gp: Model, priors: Mapping[str, Any] | None
) -> tuple[list[TheoryRow], list[str]]:
    """A row for each theory that suits the GP's data, and notes on those that do not."""
    rows, notes = [], []
    for theory, is_named in theories.items():
        own = own_names({theory: is_named})
        chosen = {name: prior for name, prior in (priors or {}).items() if name in own}
        try:
            spec = other_model(gp, theory)
        except InputError as error:
            if is_named:
                raise
            notes.append(f"{theory.label} is left out: {error}.")
            continue
        kept = {name: prior for name, prior in (spec.priors or {}).items() if name not in own}
        rows.append(TheoryRow(build_model(spec.changed(priors=kept | chosen))))
    return rows, notes


def fit_theories(rows: list[TheoryRow], gp: Row, quoted: Quoted, z: Array, fits: NullFits) -> None:
    """Fill in each row. What fails is left empty, with a note."""
    assert gp.result
    seed = gp.result.seed
    for row in progress("theories", rows):
        step = "fitted"
        try:
            row.result = result = fitted(row.model.spec, seed, fits).fit
            free = [prior.parameter.name for prior in added_priors(row.model) if not prior.is_fixed]
            row.params = {name: result.samples.interval(name) for name in free}
            row.band, row.notes = band(result, quoted, z).quantiles(), result.notes
            step = "tested against ΛCDM"
            if row is not rows[0]:
                row.against_lcdm = against(result, LCDM, seed, fits)
            step = "tested against the GP"
            row.gp_against = against(gp.result, result, seed, fits)
        except (AccuracyError, InputError) as error:
            row.notes.append(f"Not {step}: {error}.")
        tests = (test for test in (row.against_lcdm, row.gp_against) if test and test.reason)
        row.notes += dict.fromkeys(f"No significance: {test.reason}." for test in tests)
