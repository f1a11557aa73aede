"""The reconstruction of a run with GP or GPBackground."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.components.gp import gp_model
from cobaya_gengp.components.gp_background import GPPrior, guided_model
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.execution import one_thread, progress
from cobaya_gengp.fitting import direct, large_data
from cobaya_gengp.inference.mixture import resample
from cobaya_gengp.loading.chains import StoredRun
from cobaya_gengp.loading.run_data import (
    RunData,
    class_of,
    external_priors,
    with_columns,
)
from cobaya_gengp.models import build_model, with_data
from cobaya_gengp.models.base import Model, each
from cobaya_gengp.models.guided import GuidedModel
from cobaya_gengp.results.ensemble import Ensemble
from cobaya_gengp.results.reconstruction import Reconstruction
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.runs.declarations import UNIT_NORMAL, with_overrides
from cobaya_gengp.runs.guides import guide_data
from cobaya_gengp.specification import Specification

_CURVES = 6000  # of GPBackground that are rebuilt


def from_gp(
    run: StoredRun, name: str, options: dict[str, Any], others: RunData, seed: int
) -> Reconstruction:
    prefix = options["prefix"] or ""
    model = gp_model(options, run.data(options["data"], options["data_checksums"]))
    model = build_model(_as_sampled(run, model, prefix))
    ensemble = _samples_of(run, model, prefix)
    _check_reproduces(run, ensemble, f"chi2__{name}")
    H0_data = [] if prefix else others.H0
    unknown_terms = [*others.unknown, *external_priors(run)]
    draws_H0 = model.has_H0 and model.curve.is_direct  # else it is a parameter like any other
    if draws_H0 and run.param(f"{prefix}H0_u").get("prior") != UNIT_NORMAL:
        unknown_terms.append(f"the changed prior of {prefix}H0_u")
    datasets = (*model.datasets, *H0_data)
    best = None if unknown_terms else _to_optimise(run, model, datasets, prefix)
    if run.kind == "minimize":
        return _polished(run, best, seed)

    H0 = run.column(f"{prefix}H0") if draws_H0 else None
    if H0 is not None and (H0_data or unknown_terms):  # the bands must follow each sample's H(0)
        ensemble = replace(ensemble, known=H0[:, None])
    if model.is_linear:
        with one_thread():
            cheaper = large_data.adequate_compression(model, ensemble)
        ensemble = replace(ensemble, model=cheaper or model)
    result = direct.from_samples(ensemble, H0, seed)
    fitted = [name for name in model.priors.names if prefix + name in run.sampled]
    return replace(
        result,
        samples=replace(result.samples, fitted=fitted),
        datasets=datasets,
        other_likelihoods=tuple(unknown_terms),
        priors=_described(run, model, prefix),
        best=best,
    )


def from_background(
    run: StoredRun, options: dict[str, Any], others: RunData, seed: int
) -> Reconstruction:
    checksums = options["data_checksums"] or []
    guide = guide_data(options["guide"], lambda named: run.data(named, checksums[: len(named)]))
    model = GuidedModel(_as_sampled(run, guided_model(options, guide), ""), options["modes"])
    ensemble = _samples_of(run, model, "")
    if "rdrag" in run.info["params"]:
        ensemble.values["rdrag"] = run.column("rdrag")[:, None]
    datasets = (*others.background, *others.H0)
    unknown_terms = (*others.unread, *others.unknown, *external_priors(run))
    best = None if unknown_terms else _to_optimise(run, model, datasets, "")
    if run.kind == "minimize":
        return _polished(run, best, seed)

    samples = Samples.of(model.priors, ensemble.values, run.weights)
    samples = samples.with_H0(run.column("H0"), ensemble.values.get("rdrag"))
    auxiliary = [*model.mode_names, "curve_seed"]
    samples = with_columns(samples, run, [name for name in run.sampled if name not in auxiliary])
    return Reconstruction(
        _with_curves(run, ensemble, auxiliary),
        samples,
        "marginalized",
        datasets,
        unknown_terms,
        priors=_described(run, model, ""),
        best=best,
    )


def _with_curves(run: StoredRun, ensemble: Ensemble, auxiliary: list[str]) -> Ensemble:
    """Rebuilds the curve of each sample that is kept."""
    model = ensemble.model
    assert isinstance(model, GuidedModel)
    likelihoods = run.info["likelihood"].items()
    priors = [f"chi2__{n}" for n, o in likelihoods if class_of(n, o, "likelihood") is GPPrior]
    if len(priors) != 1:
        raise InputError(f"{run.prefix} is no posterior: it must hold cobaya_gengp.GPPrior once")
    (prior,) = priors
    extra = {name: run.column(name)[:, None] for name in [*auxiliary, "H0", prior]}
    kept = replace(ensemble, values={**ensemble.values, **extra}).thinned(_CURVES)
    curves, log_ratios = np.full((len(kept), len(model.sites)), np.nan), np.zeros((len(kept), 1))
    with one_thread():
        for i, values in enumerate(progress("curves", each(kept.values), total=len(kept))):
            if guide := model.guide(values):
                curves[i], _, log_ratios[i] = model.draw(guide, values)
    for column, found in (("H0", curves[:, :1]), (prior, -2 * log_ratios)):
        if not np.median(np.abs(found - kept.values[column])) < 0.02:
            raise _mismatch(run, column)
    return replace(kept, values={name: kept.values[name] for name in ensemble.values}, known=curves)


def _described(run: StoredRun, model: Model, prefix: str) -> dict[str, Any]:
    """The priors, with the function in place of one that `params:` ties to other parameters."""
    return {
        name: prior if prefix + name in run.sampled else run.param(prefix + name).get("value")
        for name, prior in model.priors.describe().items()
    }


def _as_sampled(run: StoredRun, model: Model, prefix: str) -> Specification:
    """With the priors that the run really had."""
    priors = with_overrides(model.priors, run.info["params"], prefix)
    return model.spec.changed(priors=priors.describe())


def _samples_of(run: StoredRun, model: Model, prefix: str) -> Ensemble:
    sampled = {prior.name: run.column(prefix + prior.name)[:, None] for prior in model.priors.all}
    return Ensemble(model, model.priors.values(sampled), run.weights)


def _to_optimise(
    run: StoredRun, model: Model, datasets: Sequence[Dataset], prefix: str
) -> Specification | None:
    """The same curve and priors, with all the run's data."""
    if not datasets or any(prefix + name not in run.sampled for name in model.priors.names):
        return None  # `params:` ties a hyperparameter to something else
    spec = with_data(model.spec.changed(z_max=None), tuple(datasets))
    return _as_sampled(run, build_model(spec), prefix)


def _polished(run: StoredRun, best: Specification | None, seed: int) -> Reconstruction:
    """Cobaya's minimiser stops coarsely, and at the nearest maximum, so we search again."""
    if best is None:
        raise InputError(
            f"{run.prefix} has likelihoods, priors or tied parameters that the report cannot "
            "evaluate, so its minimum gives no error band; sample it with mcmc instead"
        )
    return direct.optimized_fit(build_model(best), seed)


def _check_reproduces(run: StoredRun, ensemble: Ensemble, column: str) -> None:
    """The last line of defence against reading a chain with the wrong model."""
    rows = resample(run.weights, 3)
    found = [ensemble.model.evaluate(values)[0] for values in each(ensemble.take(rows).values)]
    if not np.median(np.abs(np.array(found) + run.column(column)[rows] / 2)) < 0.02:
        raise _mismatch(run, column)


def _mismatch(run: StoredRun, column: str) -> InputError:
    return InputError(
        f"the column {column} of {run.prefix} does not follow from its stored options and data: "
        "the chain's files may come from different runs"
    )
