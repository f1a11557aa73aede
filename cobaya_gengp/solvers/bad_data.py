"""Why a fit cannot succeed, where the cause is data that no expansion history fits."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.probes import chi2_of
from cobaya_gengp.solvers.best import best_point
from cobaya_gengp.solvers.fast.sifted import SiftedSurrogate
from cobaya_gengp.solvers.fast.surrogate import Surrogate
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.solvers.models.base import Model

_BAD_FIT, _HOPELESS = 1e-3, 1e-30  # chances of a larger chi2
_WILD = 5.0  # errors


class BadData(NamedTuple):
    """Data that are merely in tension still deserve a full fit; hopeless ones do not."""

    cause: str
    is_hopeless: bool
    has_wild_row: bool


def bad_data(model: Model, surrogate: Surrogate | SiftedSurrogate | None) -> BadData | None:
    """Name the data set that fits worst; None if all fit, or if we cannot tell.

    The curve is the surrogate's most probable one or, where none was found, the best CPL.
    """
    if surrogate:
        return _worst(model, surrogate.most_probable())
    with suppress(AccuracyError, InputError):
        plain = tuple(replace(data, drift=None) for data in model.datasets)
        theory = build_model(with_data(model.spec.changed(curve="cpl"), plain))
        values = theory.priors.columns(best_point(theory)[None])
        return _worst(theory, theory.observables.histories(values, np.empty(0)))
    return None


def _worst(model: Model, histories: ExpansionHistory) -> BadData | None:
    observables, misfits = model.observables, []
    predicted = observables.predict(histories)[0]
    for probe, part, span in zip(
        observables.probes, observables.reduced, observables.spans, strict=True
    ):
        rows = probe.fitted_rows(part.z, predicted[span])
        if probe.is_gaussian and chdtrc(len(rows), chi2 := chi2_of(probe, rows, {})) < _BAD_FIT:
            misfits.append((chi2, probe.data, (probe.data.values - rows) / probe.data.errors))
    if not misfits or model.kernel.scatter_names:  # `white` is there to explain such a chi2
        return None
    chi2, data, pulls = max(misfits, key=lambda misfit: misfit[0] - len(misfit[1]))
    row = int(np.abs(pulls).argmax())
    cause = f"no smooth curve fits {data.name} (chi2 = {chi2:.0f} for {len(data)} rows): "
    is_one_row = data.z[row] and pulls[row] ** 2 > 0.5 * pulls @ pulls
    if is_one_row:
        cause += f"its {data.quantities[row]} at z = {data.z[row]:g} is {pulls[row]:+.0f} errors "
        cause += f"off. Correct that row, or leave it out with drop: [{data.z[row]:g}]"
    else:
        most = 3 * np.std(pulls * data.errors)
        cause += f"its scatter is {np.sqrt(chi2 / len(data)):.1f} times its errors. "
        cause += f"Check its units, or fit an intrinsic scatter with `scatter: 0,{most:.1g}`"
    cause += ". If it fits well alone, the sets disagree" * (len(model.datasets) > 1)
    is_hopeless = bool(chdtrc(len(data), chi2) < _HOPELESS)
    return BadData(cause, is_hopeless, bool(is_one_row and abs(pulls[row]) > _WILD))
