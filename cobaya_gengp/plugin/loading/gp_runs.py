"""The reconstruction of a run with GP."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.execution import one_thread
from cobaya_gengp.numerics.mixture import resample
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.plugin.components.gp import gp_model
from cobaya_gengp.plugin.loading.chains import StoredRun
from cobaya_gengp.plugin.loading.kept_curves import KeptCurves
from cobaya_gengp.plugin.loading.run_data import (
    RunData,
    external_priors,
)
from cobaya_gengp.plugin.runs.declarations import UNIT_NORMAL, with_overrides
from cobaya_gengp.results import fits
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.solvers import large_data
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models import build_model, with_data
from cobaya_gengp.solvers.models.base import Model, each
from cobaya_gengp.solvers.models.noise import at_noise


def from_gp(
    run: StoredRun, name: str, options: dict[str, Any], others: RunData, seed: int
) -> Posterior:
    prefix = options["prefix"] or ""
    model = gp_model(options, run.data(options["data"], options["data_checksums"]))
    model = build_model(_as_sampled(run, model, prefix))
    ensemble = _samples_of(run, model, prefix)
    _check_reproduces(run, ensemble, f"chi2__{name}")
    H0_data = [] if prefix else others.H0
    unknown_terms = [*others.unknown, *external_priors(run)]
    draws_H0 = model.uncertain == "H0"  # else it is a parameter like any other
    if draws_H0 and run.param(f"{prefix}H0_u").get("prior") != UNIT_NORMAL:
        unknown_terms.append(f"the changed prior of {prefix}H0_u")
    datasets = (*model.datasets, *H0_data)
    best = None if unknown_terms else to_optimise(run, model, datasets, prefix)
    if run.kind == "minimize":
        return polished(run, best, seed)

    H0 = run.column(f"{prefix}H0") if draws_H0 else None
    if H0 is not None and (H0_data or unknown_terms):  # the bands must follow each sample's H(0)
        ensemble = replace(ensemble, known=H0[:, None])
    with one_thread():
        cheaper = large_data.adequate_compression(model, ensemble)
    ensemble = replace(ensemble, model=cheaper.model if cheaper else model)
    kept = KeptCurves(run.prefix)
    result = fits.from_samples(ensemble, H0, seed, kept.corrected)
    if result is None:
        return _fitted_afresh(run, best, seed)
    if H0_data:
        whole = with_all_data(result.model, best)
        result = replace(result, ensemble=replace(result.ensemble, model=whole))
    fitted = [name for name in model.priors.names if prefix + name in run.sampled]
    return replace(
        result,
        samples=replace(result.samples, fitted=fitted),
        datasets=datasets,
        other_likelihoods=tuple(unknown_terms),
        priors=described(run, model, prefix),
        best=best,
        kept_curves=kept.arrays,
    )


def _fitted_afresh(run: StoredRun, spec: Specification | None, seed: int) -> Posterior:
    """Replace a chain whose samples cannot be reweighted from Laplace's approximation."""
    if spec is None:
        raise AccuracyError(
            f"{run.prefix} sampled Laplace's approximation, which its samples cannot correct, "
            "and its other likelihoods or priors keep us from fitting them afresh; run "
            "cobaya_gengp.GPBackground, which makes no approximation"
        )
    return fits.marginalized_fit(build_model(spec), seed).with_notes(
        refitted="The chain sampled Laplace's approximation, which reweighting cannot correct "
        "where data are far from linear or have a free scatter. This result is an exact, direct "
        "fit of the same model; quote it, and not the chain."
    )


def described(run: StoredRun, model: Model, prefix: str) -> dict[str, Any]:
    """The priors, with the function in place of one that `params:` ties to other parameters."""
    return {
        name: prior if prefix + name in run.sampled else run.param(prefix + name).get("value")
        for name, prior in model.priors.describe().items()
    }


def _as_sampled(run: StoredRun, model: Model, prefix: str) -> Specification:
    """Specify the model with the priors that the run really had."""
    priors = with_overrides(model.priors, run.info["params"], prefix)
    return model.spec.changed(priors=priors.describe())


def _samples_of(run: StoredRun, model: Model, prefix: str) -> Ensemble:
    sampled = {prior.name: run.column(prefix + prior.name)[:, None] for prior in model.priors.all}
    return Ensemble(model, model.priors.values(sampled), run.weights)


def to_optimise(
    run: StoredRun, model: Model, datasets: Sequence[Dataset], prefix: str
) -> Specification | None:
    """The same curve and priors, with all the run's data."""
    if not datasets or any(prefix + name not in run.sampled for name in model.priors.names):
        return None  # `params:` ties a hyperparameter to something else
    spec = with_data(model.spec.changed(z_max=None), tuple(datasets))
    return _as_sampled(run, build_model(spec), prefix)


def with_all_data(model: Model, best: Specification | None) -> Model:
    """The model of `to_optimise`, so that each data set can be checked against the rest.

    Not if the samples know the GP at points, as those depend on the data.
    """
    whole = build_model(best) if best else model
    return model if len(whole.sites.points) or len(model.sites.points) else whole


def polished(run: StoredRun, best: Specification | None, seed: int) -> Posterior:
    """Cobaya's minimiser stops coarsely, and at the nearest maximum, so we search again."""
    if best is None:
        raise InputError(
            f"{run.prefix} has likelihoods, priors or tied parameters that the report cannot "
            "evaluate, so its minimum gives no error band; sample it with mcmc instead"
        )
    return fits.optimized_fit(build_model(best), seed)


def _check_reproduces(run: StoredRun, ensemble: Ensemble, column: str) -> None:
    """The last line of defence against reading a chain with the wrong model."""
    rows = resample(run.weights, 3)
    points = each(ensemble.take(rows).values)
    found = [at_noise(ensemble.model, values).evaluate(values)[0] for values in points]
    if not np.median(np.abs(np.array(found) + run.column(column)[rows] / 2)) < 0.02:
        raise mismatch(run, column)


def mismatch(run: StoredRun, column: str) -> InputError:
    return InputError(
        f"the column {column} of {run.prefix} does not follow from its stored options and data: "
        "the chain's files may come from different runs"
    )
