"""The `guide` of a GP background: data that resemble the run's likelihoods.

Cobaya's BAO likelihoods without a built-in twin are written into the option as numbers, so that a
stored chain needs neither their files nor this approximation again.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from cobaya.likelihoods.base_classes import InstallableLikelihood
from cobaya.likelihoods.base_classes.bao import BAO
from cobaya.likelihoods.sn.pantheonplusshoes import PantheonPlusShoes
from cobaya.tools import str_to_list

from cobaya_gengp.datasets import BUILTIN, Dataset
from cobaya_gengp.datasets.checks import GROWTH
from cobaya_gengp.datasets.spec import entries_of
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs.entries import (
    built_likelihood,
    component_class,
    full_options,
    is_ours,
)
from cobaya_gengp.plugin.runs.guide_entries import for_guide
from cobaya_gengp.plugin.runs.stock_bao import bao_rows
from cobaya_gengp.plugin.runs.stock_data import overlapping_data, required_spectra, stock_name

# Only high multipoles measure what the compressed CMB does.
_PLANCK_HIGH_L = re.compile(r"planck_\w+_highl")
_HIGH_L = 500


def guide_like(run: Mapping[str, Any], with_spectra: bool = False) -> list[Any]:
    """Our own data as they are, built-in data for Cobaya's that overlap them, and other BAO.

    `with_spectra`, the compressed CMB stands for the CMB's spectra.
    """
    guide: list[Any] = []
    for name, given in (run.get("likelihood") or {}).items():
        cls = component_class(name, given)
        if is_ours(cls):
            options = full_options(cls, given)
            own = [] if "prefix" in options else options.get("data") or []  # a GP has its own curve
            guide += [kept for entry in entries_of(own) for kept in for_guide(entry)]
        elif cls and issubclass(cls, PantheonPlusShoes):  # no other sample sets the scale
            guide.append("pantheonplus_shoes")
        elif cls and with_spectra and _has_acoustic_peaks(cls, given, run):
            guide.append("planck_early")
        elif overlapping := overlapping_data(name, given):
            for data in overlapping:
                is_whole = len(data) == len(BUILTIN[data.name]())
                cut = {"name": data.name, "z_min": float(data.z[0]), "z_max": float(data.z[-1])}
                guide.append(data.name if is_whole else cut)
        elif cls and issubclass(cls, BAO) and (bao := built_likelihood(cls, given, run)):
            guide += _as_numbers(name, bao)
    return [entry for i, entry in enumerate(guide) if entry not in guide[:i]]


def guide_data(guide: Any, load: Callable[[list[Any]], Sequence[Dataset]]) -> tuple[Dataset, ...]:
    """`load` gets the entries that name data; those that hold numbers come last."""
    entries = entries_of(guide or [])
    named = [entry for entry in entries if not _holds_numbers(entry)]
    try:
        numbers = filter(_holds_numbers, entries)
        written = [Dataset.from_arrays(**entry, check_values=False) for entry in numbers]
    except TypeError as error:
        raise InputError(f"a guide's numbers are the arguments of {error}") from None
    return (*(load(named) if named else ()), *written)


def _has_acoustic_peaks(cls: Any, given: Any, run: Mapping[str, Any]) -> bool:
    """Cobaya's own are known. Another is asked what it needs, if it may be of the CMB."""
    if stock_name(cls):
        return bool(_PLANCK_HIGH_L.match(stock_name(cls)))
    types = str_to_list(full_options(cls, given).get("type") or getattr(cls, "type", None)) or []
    may_be = "CMB" in map(str.upper, types) if types else issubclass(cls, InstallableLikelihood)
    likelihood = built_likelihood(cls, given, run) if may_be else None
    spectra = required_spectra(likelihood) if likelihood else {}
    # Lensing needs the other spectra too, but only for its own corrections.
    return "pp" not in spectra and max(spectra.values(), default=0) > _HIGH_L


def _holds_numbers(entry: Any) -> bool:
    return isinstance(entry, Mapping) and "values" in entry


def _as_numbers(name: str, bao: BAO) -> list[dict[str, Any]]:
    z, values, cov, quantities = bao_rows(bao, without=[GROWTH])
    if not quantities:
        return []
    numbers = {"z": z, "values": values, "cov": cov}
    rounded = np.vectorize(lambda x: float(f"{x:.6g}"))
    entry = {"name": name, "kind": "bao", "quantities": quantities}
    return [entry | {key: rounded(array).tolist() for key, array in numbers.items()}]
