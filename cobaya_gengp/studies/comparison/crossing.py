"""Whether w must cross -1, for each GP of a comparison and under other priors."""

from __future__ import annotations

from collections.abc import Iterator

from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import progress
from cobaya_gengp.physics.curves.dark_energy import DarkEnergyCurve
from cobaya_gengp.physics.curves.quintessence import QuintessenceCurve
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.studies.comparison.models import with_other_priors
from cobaya_gengp.studies.comparison.records import CrossingRow, Row
from cobaya_gengp.verdicts.null_fits import NullFits, fitted, other_model
from cobaya_gengp.verdicts.significance import against

_FREE, _BOUNDED = DarkEnergyCurve.name, QuintessenceCurve.name

# A row to fill in, its GP on w, and its quintessence: each a fit, or what is to be fitted.
_Planned = tuple[CrossingRow, Posterior | Specification, Posterior | Specification]


def crossing_rows(
    rows: list[Row], varied: list[Row], main: Row, fits: NullFits
) -> list[CrossingRow]:
    """Test a GP on w against quintessence, if the comparison's curve is one of the two.

    The other of the two has its defaults. If there are `varied` rows, the priors of quintessence
    are varied too.
    """
    assert main.result
    seed, found = main.result.seed, []
    for row, *pair in progress("crossing", list(_plan(rows, varied, main))):
        try:
            free, bounded = (
                each if isinstance(each, Posterior) else fitted(each, seed, fits).fit
                for each in pair
            )
            row.test = against(free, bounded, seed, fits)
            row.reason = row.test.reason
        except (AccuracyError, InputError) as error:
            row.reason = str(error)
        found.append(row)
    return found


def _plan(rows: list[Row], varied: list[Row], main: Row) -> Iterator[_Planned]:
    curve = main.model.spec.curve
    if curve not in (_FREE, _BOUNDED):
        return
    assert main.result
    name = _BOUNDED if curve == _FREE else _FREE
    of_main = [row for row in varied if row.model.label == main.model.label]
    for row in (row for row in (*rows, *of_main) if row.method == "marginalized"):
        other = other_model(row.model, name)  # with the row's own priors on any drift
        if row.result and curve == _FREE:
            yield CrossingRow(row.model.label, row.variant, ""), row.result, other
        elif row.result:
            yield CrossingRow(row.model.label, "", row.variant), other, row.result
    if varied and curve == _FREE:
        for row in with_other_priors(
            [build_model(other_model(main.model, name))], with_drifts=False
        ):
            yield CrossingRow(main.model.label, "", row.variant), main.result, row.model.spec
