"""Which measurements an entry of a Cobaya input holds, for Cobaya's own likelihoods too."""

import re
from dataclasses import replace
from typing import Any

from cobaya.likelihood import Likelihood
from cobaya.likelihoods.base_classes.bao import BAO
from cobaya.model import as_requirement_list
from cobaya.tools import resolve_packages_path

from cobaya_gengp.datasets import BUILTIN, Dataset
from cobaya_gengp.datasets.independence import CEPHEIDS, PLANCK_SPECTRA
from cobaya_gengp.datasets.installed import NotInstalledError
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.entries import (
    COBAYA_OPTIONS,
    built_likelihood,
    component_class,
    full_options,
    is_ours,
)
from cobaya_gengp.plugin.runs.stock_bao import bao_rows

# Cobaya's likelihoods that hold exactly one of our built-in data sets.
_EQUIVALENTS = {
    "bao.desi_dr2.desi_bao_all.desi_bao_all": "desi_dr2",
    "bao.desi_2024_bao_all.desi_2024_bao_all": "desi_dr1",
    "sn.union3.Union3": "union3",
    "sn.pantheonplus.PantheonPlus": "pantheonplus",
    "sn.pantheonplusshoes.PantheonPlusShoes": "pantheonplus_shoes",
    "sn.desdovekie.DESDovekie": "des_dovekie",
}

_STOCK = "cobaya.likelihoods."
_PLANCK = re.compile(r"(base_classes\.)?planck_")
_WITH_CEPHEIDS = re.compile(r"H0\.riess|sn\.pantheonplusshoes")

# The effective redshift of each DESI tracer, by how the name of Cobaya's class for it ends.
_DESI_TRACERS = {
    ("bgs", "bgs_z1"): 0.295,
    ("lrg1", "lrg_z1"): 0.51,
    ("lrg2", "lrg_z2"): 0.706,
    ("lrg3pluselg1", "lrgpluselg_z1"): 0.93,
    ("elg2", "elg_z2"): 1.32,
    ("qso", "qso_z1"): 1.49,
    ("lya",): 2.33,
}


def equivalent_name(name: str, options: Any) -> str | None:
    """The name of the built-in data set that one of Cobaya's likelihoods is equal to, if any."""
    cls = component_class(name, options)
    if (equivalent := _EQUIVALENTS.get(stock_name(cls))) is None:
        return None
    defaults = cls.get_defaults()
    for option, value in full_options(cls, options).items():
        # Stored inputs turn an empty dictionary into None.
        if option not in COBAYA_OPTIONS and (value or None) != (defaults.get(option) or None):
            return None
    return equivalent


def stock_data(name: str, options: Any) -> tuple[Dataset, ...]:
    """The data set of `equivalent_name`; empty if there is none."""
    equivalent = equivalent_name(name, options)
    try:
        return (BUILTIN[equivalent](),) if equivalent else ()
    except NotInstalledError:  # The run still opens, as one with data that we cannot read.
        return ()


def overlapping_data(name: str, options: Any) -> tuple[Dataset, ...]:
    """Data that rest on the same observations as a likelihood, ours or Cobaya's."""
    cls = component_class(name, options)
    if is_ours(cls):
        return cls._datasets_for(full_options(cls, options))
    for stock in stock_ancestors(cls):
        if stock.startswith("sn."):  # All the compilations share supernovae.
            return (BUILTIN["union3"](),)
        if stock.startswith("bao.desi"):
            desi = BUILTIN["desi_dr1" if "2024" in stock else "desi_dr2"]()
            for endings, z in _DESI_TRACERS.items():
                if stock.endswith(endings):
                    return (desi.subset(abs(desi.z - z) < 0.01),)
            return (desi,)
    return ()


def counted_data(name: str, options: Any) -> tuple[Dataset, ...]:
    """`overlapping_data`, and tokens of SH0ES's Cepheids and of the CMB's spectra, for checks."""
    ancestors = stock_ancestors(component_class(name, options))
    counted = list(overlapping_data(name, options))
    if any(map(_WITH_CEPHEIDS.match, ancestors)):
        token = Dataset.from_arrays([0], [0], [1], kind="xy", name=name)
        counted.append(replace(token, family=CEPHEIDS))
    # An outside likelihood says what it needs only once it has been built.
    is_built = isinstance(options, Likelihood)
    if any(map(_PLANCK.match, ancestors)) or (is_built and required_spectra(options)):
        counted.append(replace(BUILTIN["planck_early"](), family=PLANCK_SPECTRA))
    return tuple(counted)


def own_rows(name: str, options: Any) -> tuple[Dataset, ...]:
    """The rows of a BAO likelihood of Cobaya's kind that has no built-in twin, once it is built.

    `post` never builds the likelihoods that it keeps, so there a table of rows is read for this.
    """
    cls, stored = component_class(name, options), frames.post_parent()
    if not (cls and issubclass(cls, BAO)) or overlapping_data(name, options):
        return ()
    bao = options if isinstance(options, BAO) else None
    if bao is None and stored and not full_options(cls, options).get("grid_file"):
        path = stored.get("packages_path") or resolve_packages_path()
        bao = built_likelihood(cls, options, {"packages_path": path})
    if bao is None:
        return ()
    z, values, cov, labels = bao_rows(bao)
    return (Dataset(name, "bao", z, values, cov, tuple(labels), z).sorted(),) if labels else ()


def required_spectra(likelihood: Likelihood) -> dict[str, int]:
    """The highest multipole that it needs of each spectrum that the compressed CMB rests on."""
    return {
        spectrum.lower(): highest
        for product, request in as_requirement_list(likelihood.get_requirements() or {})
        if product in ("Cl", "unlensed_Cl")
        for spectrum, highest in (request or {}).items()
        if spectrum.lower() in ("tt", "te", "ee", "pp")
    }


def stock_name(cls: Any) -> str:
    """The path of a class among Cobaya's own likelihoods; empty for any other class."""
    path = f"{cls.__module__}.{cls.__name__}" if cls else ""
    return path.removeprefix(_STOCK) if path.startswith(_STOCK) else ""


def stock_ancestors(cls: Any) -> list[str]:
    """The `stock_name` of a class and of each of its bases."""
    return list(filter(None, map(stock_name, getattr(cls, "__mro__", ()))))
