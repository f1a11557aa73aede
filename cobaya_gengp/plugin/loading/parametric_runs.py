"""The reconstruction of a run with a parametric theory."""

from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.physics.cosmology import early
from cobaya_gengp.physics.cosmology.expansion import ExpansionModel
from cobaya_gengp.physics.cosmology.theories import as_specified
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.loading.chains import StoredRun
from cobaya_gengp.plugin.loading.run_data import (
    RunData,
    curve_components,
    external_priors,
    own_columns,
    with_columns,
)
from cobaya_gengp.plugin.runs.declarations import with_overrides
from cobaya_gengp.plugin.runs.optional import AMPLITUDES, OPTIONAL
from cobaya_gengp.results.diagnostics import annotate
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.parametric import ParametricModel


def from_parametric(
    run: StoredRun, theory: ExpansionModel, options: dict[str, Any], others: RunData
) -> Posterior:
    optional = {
        name: run.param(name).get("prior", param.in_mocks)
        for name, param in OPTIONAL.items()
        if name in (options.get("input_params") or ())
    }
    if AMPLITUDES.isdisjoint(optional):
        others = others.without(others.growth)
    spec = Specification(
        (), priors=optional, curve=as_specified(theory), radiation=options["radiation"]
    )
    model = ParametricModel(spec)  # with no data, it takes any run's parameters as they stand
    names = [*theory.parameters, "omk", *{"rdrag"} & run.info["params"].keys()]
    derived = {**(early.DERIVED if spec.radiation else {}), **model.curve.derived}
    names += [*["ombh2"] * spec.radiation, *optional]
    values = {name: run.column(name)[:, None] for name in (*names, *derived)}
    values |= own_columns(run, others.background)
    prefixes = tuple(o["prefix"] for _, o in curve_components(run).values() if o.get("prefix"))
    fitted = [name for name in run.sampled if not name.startswith(prefixes)]
    priors = {name: run.param(name).get("prior", run.param(name).get("value")) for name in names}
    priors |= {name: run.param(name)["prior"] for name in fitted}
    datasets = (*others.background, *others.H0)
    unknown_terms = (*others.unread, *others.unknown, *external_priors(run))
    if datasets and not unknown_terms:
        model = _as_in_a_direct_fit(run, spec.changed(datasets=datasets), fitted) or model

    def build(rows: Array, weights: Array, method: str) -> Posterior:
        ensemble = Ensemble(model, values, run.weights).take(rows, weights)
        samples = with_columns(
            Samples({}, weights, []), replace(run, table=run.table.iloc[rows]), fitted
        )
        for name, latex in derived.items():
            samples = samples.with_column(name, ensemble.values[name][:, 0], latex)
        samples = samples.with_H0(ensemble.values["H0"][:, 0], ensemble.values.get("rdrag"))
        return Posterior(
            ensemble.thinned(model.affordable_samples()),
            samples,
            method,
            datasets,
            unknown_terms,
            priors=priors,
            source=run.prefix,
        )

    best = build(np.argsort(run.column("minuslogpost"))[:1], np.ones(1), "optimized")
    best = annotate(
        best.with_notes(plug_in="This is the run's best point: one curve, with no error.")
    )
    if not best.other_likelihoods:
        constants = sum(probe.log_normalisation for probe in best.probes)
        best = replace(best, log_likelihood=constants - best.chi2 / 2)
    if run.kind == "minimize":
        return best
    return replace(build(np.arange(len(run.table)), run.weights, "marginalized"), best=best)


def _as_in_a_direct_fit(
    run: StoredRun, spec: Specification, fitted: list[str]
) -> ParametricModel | None:
    """The model that predicts the run's data, so that each set can be checked against the rest.

    None if the run ties its parameters together, or takes one from another theory.
    """
    priors = ParametricModel(spec).priors
    if not {prior.name for prior in priors.all} <= {*run.sampled, *run.fixed}:
        return None
    priors = with_overrides(priors, run.info["params"])
    is_same = {*priors.names} == {*fitted}
    return ParametricModel(spec.changed(priors=priors.describe())) if is_same else None
