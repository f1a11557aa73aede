"""Mistakes that only the run as a whole shows, and that Cobaya would let through or obscure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from inspect import getfullargspec
from itertools import combinations, permutations, product
from typing import Any

from cobaya.likelihoods.base_classes.bao import BAO
from cobaya.likelihoods.base_classes.sn import SN
from cobaya.likelihoods.sn.pantheonplusshoes import PantheonPlusShoes
from cobaya.model import as_requirement_list
from cobaya.parameterization import expand_info_param
from cobaya.theories.cosmo import BoltzmannBase
from cobaya.tools import get_external_function

from cobaya_gengp.datasets import Dataset, check_independent
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.derived_priors import check_hubble_prior
from cobaya_gengp.physics.probes import early_data, probe_of
from cobaya_gengp.physics.probes.bao import SOUND_HORIZON
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.assumptions import broken_assumptions
from cobaya_gengp.plugin.runs.entries import (
    DISTANCE_PRODUCTS,
    GROWTH_PRODUCTS,
    component_class,
    full_options,
    is_ours,
)
from cobaya_gengp.plugin.runs.stock_data import counted_data, own_rows


@dataclass(frozen=True)
class _Entry:
    """One component of the input. `prefix` is None unless it is a GP likelihood."""

    name: str
    kind: str
    cls: Any
    given: Any
    prefix: str | None


def check_run(info: Mapping[str, Any]) -> None:
    """Refuse an input that counts data twice, lacks a curve's prior, or has two owners of H0."""
    entries = list(_entries(info))
    problems = [
        next(_repeated_data(entries, info.get("params") or {}), None),
        next(_repeated_priors(entries, info.get("params") or {}), None),
        next(_name_clashes(entries), None),
        next(_unpaired_curves(entries), None),
        next(_two_backgrounds(entries), None),
        next(_outside_assumptions(entries, info.get("params") or {}), None),
        next(_free_scale(entries, info), None),
    ]
    if any(problems):
        raise InputError(". Also, ".join(filter(None, problems)))


def check_model(model: Any) -> None:
    """`check_run` of the components themselves, however they were given."""
    blocks = {"likelihood": model.likelihood, "theory": model.theory}
    check_run(
        {kind: dict(block) for kind, block in blocks.items()} | {"params": model.info()["params"]}
    )


def check_requirements(model: Any) -> None:
    """Refuse a model that lacks a cosmological product, and say how to supply it."""
    available = set(model.input_params)
    for component in model.components:
        available.update(
            component.get_can_provide(),
            component.get_can_provide_methods(),
            component.get_can_provide_params(),
            component.output_params,
        )
    for component in model.components:
        for name, options in as_requirement_list(component.get_requirements() or {}):
            if name not in available and (remedy := _remedy(name, options)):
                raise InputError(
                    f"{component.get_name()} needs `{name}`, which nothing in this run provides; "
                    + remedy
                    + ". To change the theory, start a new run" * bool(frames.post_parent())
                )


def takes_computed_rdrag(info: Mapping[str, Any]) -> bool:
    """Whether the input has a Boltzmann code, and BAO data that need its sound horizon."""
    entries = list(_entries(info))
    return any(issubclass(entry.cls, BoltzmannBase) for entry in entries) and any(
        issubclass(entry.cls, BAO)
        or any(SOUND_HORIZON in probe_of(data).shared_parameters for data in _named_data(entry))
        for entry in entries
        if entry.kind == "likelihood" and entry.prefix is None
    )


def _remedy(name: str, options: Any) -> str | None:
    if name == "rdrag":
        return (
            "sample or fix the sound horizon in `params:`, as in "
            "`rdrag: {prior: {min: 100, max: 200}}` or `rdrag: 147`, or use CAMB as the theory"
        )
    if name in ("ombh2", "omch2", "thetastar"):
        return (
            "set `radiation: true` on a parametric theory, or `curve: w` and `early_universe: "
            "true` on GPBackground, or use CAMB as the theory"
        )
    if name in ("ln_amplitude", "ln_lensing"):
        return (
            "the whole compressed CMB goes only with one of our parametric theories with "
            "`radiation: true`, or with GPBackground on w or f_de with the early universe; beside "
            "a Boltzmann code use planck_early, or the likelihoods of the spectra"
        )
    if name in (*GROWTH_PRODUCTS, "sigma8", "S8"):
        return (
            "our parametric theories, and GPBackground on w or f_de, give it if `params:` has "
            "`sigma8: {prior: {min: 0.4, max: 1.3}}`; so do camb and cobaya_gengp.CAMB"
        )
    if name == "H0":
        return (
            "a GP has none under a `prefix`, or with supernovae alone; to calibrate those, add "
            "the measurement to its `data` as a table with one row at z = 0"
        )
    if name in ("Hubble", *DISTANCE_PRODUCTS):
        return "add a theory, such as cobaya_gengp.LCDM, cobaya_gengp.GPBackground or camb"
    if options:
        return (
            "the background theories of cobaya_gengp give only H(z), distances and growth, "
            "so use a likelihood without it, or a theory that computes it: camb, or "
            "cobaya_gengp.CAMB for a GP on w"
        )
    return None


def _entries(info: Mapping[str, Any]) -> Iterator[_Entry]:
    for kind in ("likelihood", "theory"):
        block = info.get(kind)
        for name, given in block.items() if isinstance(block, Mapping) else ():
            if cls := component_class(name, given, kind):
                options = full_options(cls, given) if is_ours(cls) else {}
                is_gp = kind == "likelihood" and "prefix" in options
                yield _Entry(name, kind, cls, given, (options["prefix"] or "") if is_gp else None)


def _name_clashes(entries: list[_Entry]) -> Iterator[str]:
    for gp, other in permutations(entries, 2):
        if gp.prefix and gp.prefix == other.prefix:
            yield f"{gp.name} and {other.name} have the same `prefix`; give each its own"
        elif gp.prefix == "" and (other.prefix == "" or _is_cosmology(other)):
            yield (
                f"{gp.name} and {other.name} each have their own H0; set the option `prefix` of "
                f"{gp.name}, as in `prefix: gp_`, to keep their parameters apart"
            )


def _unpaired_curves(entries: list[_Entry]) -> Iterator[str]:
    curves = sum(getattr(entry.cls, "_draws_curve", False) for entry in entries)
    priors = sum(getattr(entry.cls, "_is_curve_prior", False) for entry in entries)
    if curves and not priors:
        yield (
            "add `cobaya_gengp.GPPrior:` to the likelihood block; it holds the curve's prior, "
            "and without it the guide data would be counted as if they had been measured"
        )
    if priors and not curves:
        yield "cobaya_gengp.GPPrior only goes with cobaya_gengp.GPBackground or cobaya_gengp.CAMB"
    if priors > 1:
        yield "the curve's prior may be counted only once"


def _two_backgrounds(entries: list[_Entry]) -> Iterator[str]:
    for own, other in permutations(filter(_is_cosmology, entries), 2):
        if _drawn_curve(own) not in (None, "H"):
            yield (
                f"{own.name} and {other.name} would be two different universes; keep one. "
                "cobaya_gengp.CAMB alone gives both the spectra and the background of a GP on w"
            )


def _outside_assumptions(entries: list[_Entry], params: Mapping[str, Any]) -> Iterator[str]:
    """A GP likelihood has a universe of its own, which no theory's settings reach."""
    theories = [entry for entry in entries if entry.kind == "theory"]
    for entry in entries if theories else ():
        if entry.kind == "likelihood" and entry.prefix is None and is_ours(entry.cls):
            for data, theory in product(early_data(_named_data(entry)), theories):
                options = full_options(theory.cls, theory.given)
                if broken := list(broken_assumptions(data, options, params)):
                    yield (
                        f"{data.name} holds only for the standard early universe, so it cannot go "
                        f"with {', '.join(broken)}; remove that, or use a likelihood that allows "
                        "for it, such as the CMB's own spectra"
                    )


def _drawn_curve(entry: _Entry) -> str | None:
    if not getattr(entry.cls, "_draws_curve", False):
        return None
    return full_options(entry.cls, entry.given).get("curve", "w")


def _free_scale(entries: list[_Entry], info: Mapping[str, Any]) -> Iterator[str]:
    likelihoods = [entry for entry in entries if entry.kind == "likelihood"]
    data = [entry for entry in likelihoods if not getattr(entry.cls, "_is_curve_prior", False)]
    has_functions = len(likelihoods) < len(info.get("likelihood") or ())
    is_drawn = "H" in map(_drawn_curve, entries)  # with w, the prior of H0 holds the scale
    if is_drawn and data and not has_functions and all(map(_is_scale_free, data)):
        yield (
            "E(z) or supernovae alone leave the scale of H free, so the chain would never end; "
            "add an H0 likelihood, which leaves E(z) as it is, or use cobaya_gengp.GP"
        )


def _is_scale_free(entry: _Entry) -> bool:
    if is_ours(entry.cls):
        return all(probe_of(data).is_scale_free for data in _named_data(entry))
    if not issubclass(entry.cls, SN) or issubclass(entry.cls, PantheonPlusShoes):
        return False
    return not full_options(entry.cls, entry.given).get("use_abs_mag")


def _is_cosmology(entry: _Entry) -> bool:
    return entry.kind == "theory" and hasattr(entry.cls, "get_Hubble")


def _repeated_data(entries: list[_Entry], params: Mapping[str, Any]) -> Iterator[str]:
    likelihoods = [entry for entry in entries if entry.kind == "likelihood"]
    if len(likelihoods) < 2:
        return
    uses = [
        (entry, data)
        for entry in likelihoods
        for data in (*_named_data(entry), *own_rows(entry.name, entry.given))
    ]
    for (first, first_data), (second, second_data) in combinations(uses, 2):
        if first is not second and not _separate_posteriors(first, second, params):
            try:
                check_independent([first_data, second_data])
            except InputError as error:
                yield str(error)


def _repeated_priors(entries: list[_Entry], params: Mapping[str, Any]) -> Iterator[str]:
    """A normal prior on H0 is a measurement, which a likelihood may hold as well."""
    options = [full_options(entry.cls, entry.given) for entry in entries if is_ours(entry.cls)]
    blocks = [own.get("priors") for own in options if not own.get("prefix")]
    priors = [block.get("H0") for block in blocks if isinstance(block, Mapping)]
    priors.append(expand_info_param(params.get("H0")).get("prior"))
    likelihoods = [entry for entry in entries if entry.kind == "likelihood" and not entry.prefix]
    for prior in (p for p in priors if isinstance(p, Mapping) and p.get("dist") == "norm"):
        try:
            check_hubble_prior(prior, [data for own in likelihoods for data in _named_data(own)])
        except InputError as error:
            yield str(error)


def _named_data(entry: _Entry) -> list[Dataset]:
    """Named after the likelihood, since any component may be the one that runs these checks."""
    try:
        datasets = counted_data(entry.name, entry.given)
    except InputError as error:
        raise InputError(f"{entry.name}: {error}") from None
    return [
        replace(data, name=f"{entry.name} ({data.name})" if is_ours(entry.cls) else entry.name)
        for data in datasets
    ]


def _separate_posteriors(first: _Entry, second: _Entry, params: Mapping[str, Any]) -> bool:
    """Whether two GPs merely run side by side, so that each may use all the data."""
    if first.prefix is None or second.prefix is None or first.prefix == second.prefix:
        return False
    return not _parameters(first, params) & _parameters(second, params)


def _parameters(entry: _Entry, params: Mapping[str, Any]) -> set[str]:
    """A component's parameters, and those that `params:` ties them to."""
    pending = list(entry.cls._defaults_for(full_options(entry.cls, entry.given)).get("params", ()))
    found = set()
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            value = expand_info_param(params.get(name)).get("value")
            if isinstance(value, str) or callable(value):
                pending += getfullargspec(get_external_function(value)).args
    return found
