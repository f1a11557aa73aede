"""The reconstruction of a run that drew its curves: with GPBackground, or with our CAMB."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.physics.cosmology import friedmann
from cobaya_gengp.physics.probes import early_data
from cobaya_gengp.plugin.components.camb import CAMB, guide_constants, guide_inputs
from cobaya_gengp.plugin.components.gp_background import GPBackground, GPPrior
from cobaya_gengp.plugin.components.guided import GuidedCurve
from cobaya_gengp.plugin.loading.chains import StoredRun
from cobaya_gengp.plugin.loading.gp_runs import (
    described,
    mismatch,
    polished,
    to_optimise,
    with_all_data,
)
from cobaya_gengp.plugin.loading.kept_curves import KeptCurves
from cobaya_gengp.plugin.loading.run_data import (
    RunData,
    class_of,
    external_priors,
    own_columns,
    with_columns,
)
from cobaya_gengp.plugin.runs.declarations import with_overrides
from cobaya_gengp.plugin.runs.guides import guide_data
from cobaya_gengp.plugin.runs.optional import AMPLITUDES
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.guided.base import GuidedModel
from cobaya_gengp.solvers.models.base import each, rows_of

Columns = dict[str, Array]

_CURVES = 6000  # that are rebuilt
# Named among a run's other terms where no direct fit of its data would have the same ones.
_OWN_PRIORS = ("the priors of the early universe",)


def from_background(
    run: StoredRun, options: dict[str, Any], others: RunData, seed: int
) -> Posterior:
    guided = _as_sampled(run, GPBackground, options)
    if AMPLITUDES.isdisjoint(guided.priors.forms):
        others = others.without(others.growth)
    if not guided.spec.radiation:
        others = others.without(early_data(others.background))
    datasets = (*others.background, *others.H0)
    model = guided.for_results(datasets)
    unknown_terms = (*others.unread, *others.unknown, *external_priors(run))
    if model.spec.radiation:  # it has the early universe, and no data of it
        unknown_terms = unknown_terms or _OWN_PRIORS
    best = None if unknown_terms else to_optimise(run, model, datasets, "")
    if run.kind == "minimize":
        return polished(run, best, seed)
    model = with_all_data(model, best)

    values = _own_values(run, guided)
    values |= {n: run.column(n)[:, None] for n in {"rdrag"} & run.info["params"].keys()}
    ensemble = Ensemble(model, values | own_columns(run, datasets), run.weights)
    ensemble, kept = _with_curves(run, guided, values, ensemble)
    samples = _samples(run, guided, values | _columns(run, "H0"), model.curve.derived)
    priors = described(run, guided, "")
    priors |= {name: run.param(name)["prior"] for name in samples.fitted if name not in priors}
    result = Posterior(ensemble, samples, "marginalized", datasets, unknown_terms, priors=priors)
    return replace(result, best=best, kept_curves=kept)


def from_camb(run: StoredRun, options: dict[str, Any], others: RunData, seed: int) -> Posterior:
    if run.kind == "minimize":
        return polished(run, None, seed)
    guided = _as_sampled(run, CAMB, options)
    own, inputs = _own_values(run, guided), guide_inputs(options, options["input_params"])
    given = {n: np.full((len(run.table), 1), x) for n, x in guide_constants(options).items()}
    given |= {camb_name: run.column(name)[:, None] for name, camb_name in inputs.items()}
    values = own | {"omk": given["omk"]} | _columns(run, "rdrag")
    values |= {"H0": given["H0"]} if "H0" in given else _columns(run, "H0")
    values = friedmann.with_radiation(values)
    # So it holds CAMB's neutrinos, whatever the run may mean by its own omegam.
    values["omegam"] = 1 - run.column("omega_de")[:, None] - values["omk"] - values["omegar"]

    others = others.without([*early_data(others.background), *others.growth])
    datasets = (*others.background, *others.H0)
    unknown_terms = (*others.unread, *others.unknown, *external_priors(run)) or _OWN_PRIORS
    values |= own_columns(run, datasets)
    ensemble = Ensemble(guided.for_results(datasets), values, run.weights)
    # Fixed ones would be constant columns, which break GetDist.
    outputs = (n for n in options["output_params"] if n in run.table and np.ptp(run.column(n)))
    samples = _samples(run, guided, values, {n: run.param(n).get("latex") or n for n in outputs})
    priors = {n: p for n, p in described(run, guided, "").items() if n in guided.own_priors.forms}
    priors |= {name: run.param(name)["prior"] for name in samples.fitted if name not in priors}
    ensemble, kept = _with_curves(run, guided, own | given, ensemble)
    result = Posterior(ensemble, samples, "marginalized", datasets, unknown_terms, priors=priors)
    return replace(result, kept_curves=kept)


def _as_sampled(run: StoredRun, cls: type[GuidedCurve], options: dict[str, Any]) -> GuidedModel:
    """Build the model with the priors that the run really had."""
    checksums = options["data_checksums"] or []
    guide = guide_data(options["guide"], lambda named: run.data(named, checksums[: len(named)]))
    priors = with_overrides(cls.model_for(options, guide).own_priors, run.info["params"])
    return cls.model_for(options | {"priors": priors.describe()}, guide)


def _columns(run: StoredRun, *names: str) -> Columns:
    return {name: run.column(name)[:, None] for name in names}


def _own_values(run: StoredRun, guided: GuidedModel) -> Columns:
    priors = guided.own_priors
    return priors.values(_columns(run, *(prior.name for prior in priors.all)))


def _samples(
    run: StoredRun, guided: GuidedModel, values: Columns, derived: Mapping[str, str]
) -> Samples:
    samples = Samples.of(guided.own_priors, values, run.weights)
    for name in (name for name in derived if name not in samples.columns):
        samples = samples.with_column(name, run.column(name), derived[name])
    samples = samples.with_H0(values["H0"][:, 0], values.get("rdrag"))
    return with_columns(samples, run, [n for n in run.sampled if n not in guided.auxiliary])


def _with_curves(
    run: StoredRun, guided: GuidedModel, inputs: Columns, ensemble: Ensemble
) -> tuple[Ensemble, Columns]:
    """Rebuild the curve of each sample that is kept, from the `inputs` of its guide.

    The arrays that a report keeps of them are returned too.
    """
    likelihoods = run.info["likelihood"].items()
    priors = [f"chi2__{n}" for n, o in likelihoods if class_of(n, o, "likelihood") is GPPrior]
    if len(priors) != 1:
        raise InputError(f"{run.prefix} is no posterior: it must hold cobaya_gengp.GPPrior once")
    numbered = replace(ensemble, values={"row": np.arange(len(ensemble))}).thinned(_CURVES)
    rows = numbered.values["row"]
    kept = ensemble.take(rows, numbered.weights)
    sampled, store = (
        rows_of(inputs | _columns(run, *guided.auxiliary), rows),
        KeptCurves(run.prefix),
    )
    with one_thread():
        sources = [sampled[name] for name in sorted(sampled)]
        drawn = store.recalled(guided, sources, lambda: _drawn(guided, sampled))
        curves, log_ratios = drawn["curves"], drawn["log_ratios"]
        found = kept.model.observables.histories(kept.values, curves).values
    for column, rebuilt in (("H0", found["H0"][:, 0]), (priors[0], -2 * log_ratios)):
        if column in run.table and not np.median(np.abs(rebuilt - run.column(column)[rows])) < 0.02:
            raise mismatch(run, column)
    return replace(kept, values=dict(found), known=curves), store.arrays


def _drawn(guided: GuidedModel, sampled: Columns) -> Columns:
    """The curve of each sample, and its ln p - ln q."""
    count = len(next(iter(sampled.values())))
    curves, log_ratios = np.full((count, len(guided.sites)), np.nan), np.zeros(count)
    for i, values in enumerate(progress("curves", each(sampled), total=count)):
        if guide := guided.guide(values):
            curves[i], _, log_ratios[i] = guided.draw(guide, values)
    return {"curves": curves, "log_ratios": log_ratios}
