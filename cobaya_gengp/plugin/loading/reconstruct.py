"""Reconstructions from Cobaya runs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import AccuracyError, InputError, unknown
from cobaya_gengp.physics.curves.limits import require_valid
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.early import EarlyUniverse
from cobaya_gengp.plugin.components.camb import CAMB
from cobaya_gengp.plugin.components.gp import GP
from cobaya_gengp.plugin.components.gp_background import GPBackground
from cobaya_gengp.plugin.loading.chains import Parents, StoredRun, read_run
from cobaya_gengp.plugin.loading.gp_runs import from_gp
from cobaya_gengp.plugin.loading.guided_runs import from_background, from_camb
from cobaya_gengp.plugin.loading.outside import outside_pulls
from cobaya_gengp.plugin.loading.parametric_runs import from_parametric
from cobaya_gengp.plugin.loading.run_data import curve_components, run_data
from cobaya_gengp.plugin.runs.paths import Prefix
from cobaya_gengp.plugin.runs.theory_option import stored_theory, with_stored_mean
from cobaya_gengp.results.diagnostics import annotate, quantile_error
from cobaya_gengp.results.posterior import Posterior


def load_chain(
    prefix: Prefix,
    component: str | None = None,
    *,
    burn_in: float | None = None,
    seed: int = 0,
    parent: Parents = None,
    theory: Any = None,
) -> Posterior:
    """One posterior of a run. `gengp.load_chain` describes the arguments."""
    run = read_run(prefix, burn_in, parent)
    found = curve_components(run)
    names = {name: name for name in found}
    names |= {own: name for name, (_, options) in found.items() if (own := options.get("prefix"))}
    if component is None and len(found) > 1:
        raise InputError(f"{run.prefix} has several curves; set component to {' or '.join(found)}")
    if component is not None and component not in names:
        raise unknown("component", component, names)
    return _reconstruct(run, names[component] if component else next(iter(found)), seed, theory)


def load_run(
    prefix: Prefix, *, burn_in: float | None = None, seed: int = 0, parent: Parents = None
) -> dict[str, Posterior]:
    """Every reconstruction of a run, by the name of its component."""
    run = read_run(prefix, burn_in, parent)
    return {name: _reconstruct(run, name, seed) for name in curve_components(run)}


def _reconstruct(run: StoredRun, name: str, seed: int, theory: Any = None) -> Posterior:
    try:
        return _posterior(run, name, seed, theory)
    except AccuracyError as error:
        if not run.problem:
            raise
        raise AccuracyError(
            f"{run.prefix} has not converged ({run.problem}), and its samples so far give no "
            f"sound result; let it run on. If this remains when it has converged: {error}"
        ) from None


def _posterior(run: StoredRun, name: str, seed: int, theory: Any) -> Posterior:
    components = curve_components(run)
    cls, options = components[name]
    others = run_data(run)
    options = with_stored_mean(options, theory)
    if issubclass(cls, GP):
        result = from_gp(run, name, options, others, seed)
    elif issubclass(cls, CAMB):
        result = from_camb(run, options, others, seed)
    elif issubclass(cls, GPBackground):
        result = from_background(run, options, others, seed)
    else:
        result = from_parametric(
            run, stored_theory(cls._theory_in(options), theory), options, others
        )
    _require_valid_compressions(run, others.background)
    require_valid(result.model.curve, result.ensemble.values, result.ensemble.weights)
    source = run.prefix if len(components) == 1 else f"{run.prefix} ({name})"
    result = replace(result, source=source, seed=run.seed).with_diagnostics(**run.diagnostics)
    if run.kind == "minimize":
        return result
    if not result.has_arbitrary_scale:
        error = quantile_error(result.ensemble, in_order=run.kind == "mcmc")
        result = result.with_diagnostics(H0_monte_carlo_error=error)
    if pulls := outside_pulls(run, result.other_likelihoods):
        result = result.with_diagnostics(outside_likelihoods=pulls)
    if run.problem:
        result = result.with_notes(
            convergence=f"The chain has not converged: {run.problem}. Do not quote it."
        )
    if run.corrected:
        result = result.with_diagnostics(weights_corrected=True).with_notes(
            post=f"The weights in the chain files of {run.prefix} are wrong, as Cobaya's `post` "
            f"misplaces them once it drops a row. These results have them from {run.parents[0]}. "
            "For GetDist, use the `samples` files of this run's report, not the chain."
        )
    if run.evidence:
        own = [data for data in result.datasets if issubclass(cls, GP) and data not in others.H0]
        beside = others.background or others.unread or (options.get("prefix") and others.H0)
        result = _with_evidence(
            result, run, own, is_alone=len(components) == 1 and not (own and beside)
        )
    return annotate(result)


def _require_valid_compressions(run: StoredRun, datasets: Sequence[Dataset]) -> None:
    """Check the CMB's limits on the chain's own columns, since its theory may be CAMB."""
    for probe in map(probe_of, datasets):
        if isinstance(probe, EarlyUniverse):
            saved = (n for n in probe.valid_ranges if n in run.table or n in run.fixed)
            probe.require_valid({n: run.column(n)[:, None] for n in saved}, run.weights)


def _with_evidence(
    result: Posterior, run: StoredRun, normalised: Sequence[Dataset], is_alone: bool
) -> Posterior:
    assert run.evidence
    raw, error = run.evidence
    result = result.with_diagnostics(sampler_log_evidence=raw)
    if not is_alone or result.other_likelihoods or result.has_arbitrary_scale:
        return result.with_notes(
            evidence=f"The sampler's ln Z = {raw:.2f} is not comparable with other runs': "
            "it covers likelihoods or priors whose constants are unknown, or more than this curve."
        )
    constants = sum(probe_of(d).log_normalisation for d in result.datasets if d not in normalised)
    shift = result.diagnostics.get("log_evidence_shift", 0.0)
    return replace(result, log_evidence=raw + constants + shift, log_evidence_error=error)
