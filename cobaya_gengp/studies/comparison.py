"""Kernels and mean functions side by side, and their evidence-weighted average."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.errors import AccuracyError, InputError, unknown
from cobaya_gengp.execution import progress
from cobaya_gengp.fitting.direct import marginalized_fit, optimized_fit
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.models import build_model
from cobaya_gengp.models.base import Model
from cobaya_gengp.results.reconstruction import Reconstruction, shared_scale
from cobaya_gengp.results.scale import Scale
from cobaya_gengp.specification import Specification
from cobaya_gengp.studies import leave_one_out as omission
from cobaya_gengp.studies.prior_variants import prior_variants
from cobaya_gengp.studies.quoted import QUOTED, Mixture, Quoted, band, level, slope

KERNELS = ("matern32", "matern52", "matern72", "matern92", "se", "dse", "matern")
METHODS = {"optimized": optimized_fit, "marginalized": marginalized_fit}

_REDSHIFTS = 50


@dataclass
class Row:
    """One fit. Intervals are (lower, median, upper), and what does not exist is None.

    `level` and `slope` are H0 and H'(0), unless the comparison's `scale` names others; the slope
    leaves out `slope_excluded_mass`, where nu <= 1. If the fit failed, `notes` say why.
    """

    model: Model
    method: str
    variant: str = ""  # how its priors or errors differ from those given
    result: Reconstruction | None = None
    level: Array | None = None
    slope: Array | None = None
    slope_excluded_mass: float | None = None
    correlation: float | None = None  # of H(0) with H'(0), in an optimised fit
    params: dict[str, Array] = field(default_factory=dict)
    chi2: float | None = None
    dof: int | None = None
    log_likelihood: float | None = None
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    leave_one_out: float | None = None
    weight: float | None = None  # in the average over the kernels with this mean
    band: Array | None = None  # (3, z)
    jackknife: Array | None = None  # H0 without each point: (3, points)
    notes: list[str] = field(default_factory=list)


@dataclass
class Average:
    """The mixture of one mean's marginalised posteriors, with equal prior odds for the kernels."""

    mean: str
    weights: dict[str, float]
    level: Array
    slope: Array | None
    slope_excluded_mass: float
    band: Array


@dataclass
class Comparison:
    """`error_floor` and `prior_sensitivity` hold the further fits of those studies."""

    datasets: tuple[Dataset, ...]
    scale: Scale
    z: Array
    seed: int
    rows: list[Row]
    averages: list[Average]
    error_floor: list[Row]
    prior_sensitivity: list[Row]
    notes: list[str]

    @property
    def quoted(self) -> Quoted:
        return QUOTED[self.scale]


def compare(
    data: Any = "cc32",
    kernels: Sequence[str | Kernel] | str = KERNELS,
    means: Sequence[str] | str = ("cubic",),
    priors: Mapping[str, Any] | None = None,
    *,
    methods: Sequence[str] | str = tuple(METHODS),
    jackknife: bool = False,
    error_floor: float | None = None,
    prior_sensitivity: bool = False,
    seed: int = 0,
) -> Comparison:
    """Fit every kernel with every mean, by each of `methods`.

    Each of `priors` acts on the models with that parameter; `l_f` also sets `l_f_1` and `l_f_2`.
    The last three options add fits: without each point, with `error_floor` km/s/Mpc added in
    quadrature to the errors of H(z), and marginalised under other priors.
    """
    datasets, methods = tuple(load_data(data)), list(dict.fromkeys(_listed(methods, "method")))
    for method in set(methods) - METHODS.keys():
        raise unknown("method", method, METHODS)
    models = _models(datasets, _listed(kernels, "kernel"), _listed(means, "mean"), priors)
    if jackknife and not models[0].is_linear:
        raise InputError("the jackknife takes measurements of H(z), not BAO or supernova distances")
    if prior_sensitivity and "marginalized" not in methods:
        raise InputError("the prior-sensitivity study needs the marginalised fits")
    rows = [Row(model, method) for method in methods for model in models]
    floored = [] if error_floor is None else _with_floor(rows, error_floor)
    varied = _with_other_priors(models) if prior_sensitivity else []

    for row in progress("comparing", [*rows, *floored, *varied]):
        try:
            row.result = METHODS[row.method](row.model, seed)
        except AccuracyError as error:
            row.notes.append(f"Not fitted: {error}.")
    results = [row.result for row in rows if row.result]
    if not results:
        raise AccuracyError(f"no fit succeeded. {rows[0].notes[0]}")
    scale, z = shared_scale(results), np.linspace(0, models[0].z_max, _REDSHIFTS)
    mixtures = [_describe(row, scale, z, jackknife) for row in progress("describing", rows)]
    for row in (*floored, *varied):
        _summarise(row, scale)
    averages = _averages(rows, mixtures)
    notes = _notes(rows, averages)
    return Comparison(datasets, scale, z, seed, rows, averages, floored, varied, notes)


def _listed(given: Any, what: str) -> list[Any]:
    items = [given] if isinstance(given, str | Kernel) else list(given)
    if not items:
        raise InputError(f"compare needs at least one {what}")
    return items


def _models(
    datasets: Sequence[Dataset], kernels: list[Any], means: list[str], priors: Any
) -> list[Model]:
    if not isinstance(priors, Mapping | None):
        raise InputError(f"priors must look like {{nu: [0.5, 7]}}, not {priors!r}")
    priors, models = dict(priors or {}), []
    known: dict[str, None] = {}
    for spec in (Specification(datasets, kernel, mean) for mean in means for kernel in kernels):
        default = build_model(spec)
        if not default.is_cosmological:
            raise InputError("compare takes cosmological data; for plain (x, y) data, use fit")
        sources = _prior_sources(default, priors)
        known |= dict.fromkeys([*sources, *sources.values()])
        own = {name: priors[source] for name, source in sources.items() if source in priors}
        models.append(build_model(spec.changed(priors=own)))
    for name in priors.keys() - known.keys():
        raise unknown("parameter in priors", name, known)
    seen = [(m.kernel.expression.replace(" ", ""), m.mean.name) for m in models]
    for model, key in zip(models, seen, strict=True):
        if seen.count(key) > 1:  # it would count twice in the average
            raise InputError(f"{model.label} is listed twice; keep one")
    return models


def _prior_sources(model: Model, given: Mapping[str, Any]) -> dict[str, str]:
    """For each form of each parameter, the name that sets it: its own, or that less its number."""
    sources: dict[str, str] = {}
    for prior in model.priors.all:
        hyper = prior.hyperparameter
        is_own = prior.is_fixed or any(form in given for form in hyper.forms)
        shared = replace(hyper, name=hyper.name if is_own else hyper.stem or hyper.name)
        sources |= dict(zip(hyper.forms, shared.forms, strict=True))
    return sources


def _with_floor(rows: list[Row], floor: float) -> list[Row]:
    probes = rows[0].model.probes
    if not any(probe.is_direct for probe in probes):
        raise InputError("an error floor is in km/s/Mpc, so it needs measurements of H(z)")
    floored = [p.data.with_error_floor(floor) if p.is_direct else p.data for p in probes]
    variant = f"error floor {floor:g}"
    return [
        Row(build_model(row.model.spec.changed(datasets=floored)), row.method, variant)
        for row in rows
    ]


def _with_other_priors(models: list[Model]) -> list[Row]:
    return [
        Row(build_model(model.spec.changed(priors=choices)), "marginalized", name)
        for model in models
        for name, choices in prior_variants(model.priors).items()
    ]


def _summarise(row: Row, scale: Scale) -> Mixture | None:
    if not (result := row.result):
        return None
    mixture = level(result, scale)
    row.level = mixture.quantiles()[:, 0]
    names = [prior.hyperparameter.name for prior in row.model.priors.free]
    row.params = {name: result.samples.interval(name) for name in names}
    row.log_likelihood, row.log_evidence = result.log_likelihood, result.log_evidence
    row.log_evidence_error = result.log_evidence_error
    row.notes += [note for note in result.notes if note != result.remarks.get("plug_in")]
    return mixture


def _describe(row: Row, scale: Scale, z: Array, jackknife: bool) -> list[Mixture | None]:
    """Fills in the row, and gives the posteriors of its level, slope and band."""
    of_level = _summarise(row, scale)
    if not (result := row.result):
        return []
    of_slope, of_band = slope(result, scale), band(result, scale, z)
    row.band, row.chi2, row.dof = of_band.quantiles(), result.chi2, result.dof
    if of_slope:
        row.slope, row.slope_excluded_mass = of_slope.quantiles()[:, 0], result.excluded_mass(1)
        if row.method == "optimized" and not result.has_arbitrary_scale:
            covariance = result.moments(0.0, (0, 1))[1]
            spread = np.sqrt(covariance.diagonal().prod())
            row.correlation = float(covariance[0, 1] / spread) if spread > 0 else None
    if row.model.is_linear:
        try:
            row.leave_one_out = float(omission.leave_one_out(result).sum())
            row.jackknife = omission.jackknife(result) if jackknife else None
        except AccuracyError as error:
            row.notes.append(f"With a point left out, {error}.")
    return [of_level, of_slope, of_band]


def _averages(rows: list[Row], mixtures: list[list[Mixture | None]]) -> list[Average]:
    averages = []
    for mean in dict.fromkeys(row.model.mean.name for row in rows):
        members = [
            (row, found)
            for row, found in zip(rows, mixtures, strict=True)
            if row.model.mean.name == mean and row.log_evidence is not None
        ]
        if len(members) < 2:
            continue
        shares = softmax([row.log_evidence for row, _ in members]).tolist()
        pooled = []
        for column in zip(*(found for _, found in members), strict=True):
            parts = [(part, share) for part, share in zip(column, shares, strict=True) if part]
            pooled.append(Mixture.pooled(parts) if any(share for _, share in parts) else None)
        of_level, of_slope, of_band = pooled
        assert of_level and of_band
        for (row, _), share in zip(members, shares, strict=True):
            row.weight = share
        averages.append(
            Average(
                mean,
                {row.model.kernel.expression: row.weight or 0.0 for row, _ in members},
                of_level.quantiles()[:, 0],
                of_slope.quantiles()[:, 0] if of_slope else None,
                max(1 - float(of_slope.weights.sum()), 0.0) if of_slope else 1.0,
                of_band.quantiles(),
            )
        )
    return averages


def _notes(rows: list[Row], averages: list[Average]) -> list[str]:
    notes = []
    if any(row.method == "optimized" for row in rows):
        notes.append(
            "Optimised errors leave out the uncertainty of every fitted parameter: the kernel's, "
            "and any of a mean function or of the sound horizon."
        )
    if not rows[0].model.is_linear:
        notes.append(
            "No leave-one-out score: it is exact only for measurements of H(z), and BAO and "
            "supernova distances are not linear in H."
        )
    if rows[0].model.is_anchored:
        notes.append("Supernovae alone give no ln L or ln Z, and so no average over the kernels.")
    if averages:
        notes.append(
            "The average gives each listed kernel the same prior odds. Its weights follow ln Z, "
            "which depends on the ranges of the priors."
        )
        if any(row.method == "marginalized" and not row.result for row in rows):
            notes.append("The average leaves out the kernels that could not be fitted.")
    return notes
