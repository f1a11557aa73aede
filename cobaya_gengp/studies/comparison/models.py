"""The models of a comparison: the priors of each, and those with other errors or priors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.curves.limits import require_process
from cobaya_gengp.physics.derived_priors import MEASURABLE, with_priors_as_data
from cobaya_gengp.physics.derived_priors import NAME as HUBBLE_PRIOR
from cobaya_gengp.physics.probes import direct_data
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import OPTIONAL, build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.studies.comparison.records import Row
from cobaya_gengp.studies.prior_variants import prior_variants

# A model has these only if they are given a prior, so no default model lists them.
_ONLY_IF_GIVEN = (*MEASURABLE, "Mb", "tau", *OPTIONAL)


def with_priors(
    specs: list[Specification], priors: Any, of_others: Sequence[str] = ()
) -> list[Specification]:
    """Give each specification the priors that concern it. Those `of_others` need concern none."""
    if not isinstance(priors, Mapping | None):
        raise InputError(f"priors must look like {{nu: [0.5, 7]}}, not {priors!r}")
    priors, completed = dict(priors or {}), []
    known = dict.fromkeys(of_others)
    for spec in specs:
        default = build_model(spec)
        if not default.is_cosmological:
            raise InputError("compare takes cosmological data; for plain (x, y) data, use fit")
        require_process(default.curve, "compare")
        sources = _prior_sources(default, priors) | {name: name for name in _ONLY_IF_GIVEN}
        known |= dict.fromkeys([*sources, *sources.values()])
        chosen = {name: priors[source] for name, source in sources.items() if source in priors}
        completed.append(with_priors_as_data(spec.changed(priors=chosen)))
    for name in priors.keys() - known.keys():
        raise unknown("parameter in priors", name, known)
    return completed


def models_of(specs: list[Specification]) -> list[Model]:
    models = [build_model(spec) for spec in specs]
    seen = [(m.kernel.expression.replace(" ", ""), m.mean.name) for m in models]
    for model, key in zip(models, seen, strict=True):
        if seen.count(key) > 1:  # it would count twice in the average
            raise InputError(f"{model.label} is listed twice; keep one")
    return models


def _prior_sources(model: Model, given: Mapping[str, Any]) -> dict[str, str]:
    """Map each form of each parameter to the name that sets it: its own, or its stem."""
    sources: dict[str, str] = {}
    for prior in model.priors.all:
        param = prior.parameter
        is_own = prior.is_fixed or any(form in given for form in param.forms)
        is_own |= param.name not in model.kernel.names  # `sigma_f` never sets a drift's
        shared = replace(param, name=param.name if is_own else param.stem or param.name)
        sources |= dict(zip(param.forms, shared.forms, strict=True))
    return sources


def with_floor(rows: list[Row], floor: float) -> list[Row]:
    probes = rows[0].model.probes
    if not (direct := [data for data in direct_data(probes) if data.name != HUBBLE_PRIOR]):
        raise InputError("an error floor is in km/s/Mpc, so it needs measurements of H(z)")
    floored = [p.data.with_error_floor(floor) if p.data in direct else p.data for p in probes]
    variant = f"error floor {floor:g}"
    return [
        Row(build_model(row.model.spec.changed(datasets=floored)), row.method, variant)
        for row in rows
    ]


def with_other_priors(models: list[Model], with_drifts: bool = True) -> list[Row]:
    rows = []
    for model in models:
        of_drifts = [param.name for probe in model.probes for param in probe.own.parameters]
        for name, choices in prior_variants(model.priors, of_drifts, with_drifts).items():
            with suppress(InputError):  # a fixed length may leave another no room in this range
                rows.append(
                    Row(build_model(model.spec.changed(priors=choices)), "marginalized", name)
                )
    return rows
