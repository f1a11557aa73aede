"""Which measurements an entry of a Cobaya input holds, for Cobaya's own likelihoods too."""

import re
from dataclasses import replace
from typing import Any

from cobaya_gengp.datasets import BUILTIN, Dataset
from cobaya_gengp.datasets.independence import CEPHEIDS, PLANCK_SPECTRA
from cobaya_gengp.datasets.installed import NotInstalledError
from cobaya_gengp.runs.entries import COBAYA_OPTIONS, component_class, full_options, is_ours

# Cobaya's likelihoods that hold exactly one of our built-in data sets.
_EQUIVALENTS = {
    "bao.desi_dr2.desi_bao_all.desi_bao_all": "desi_dr2",
    "bao.desi_2024_bao_all.desi_2024_bao_all": "desi_dr1",
    "sn.union3.Union3": "union3",
    "sn.pantheonplus.PantheonPlus": "pantheonplus",
    "sn.pantheonplusshoes.PantheonPlusShoes": "pantheonplus_shoes",
    "sn.desdovekie.DESDovekie": "des_dovekie",
}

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


def stock_data(name: str, options: Any) -> tuple[Dataset, ...]:
    """The built-in data that one of Cobaya's likelihoods is equal to; empty if there are none."""
    cls = component_class(name, options)
    if (equivalent := _EQUIVALENTS.get(_stock_name(cls))) is None:
        return ()
    defaults = cls.get_defaults()
    for option, value in full_options(cls, options).items():
        # Stored inputs turn an empty dictionary into None.
        if option not in COBAYA_OPTIONS and (value or None) != (defaults.get(option) or None):
            return ()
    try:
        return (BUILTIN[equivalent](),)
    except NotInstalledError:  # The run still opens, as one with data that we cannot read.
        return ()


def overlapping_data(name: str, options: Any) -> tuple[Dataset, ...]:
    """Data that rest on the same observations as a likelihood, ours or Cobaya's."""
    cls = component_class(name, options)
    if is_ours(cls):
        return cls._datasets_for(full_options(cls, options))
    for stock in map(_stock_name, getattr(cls, "__mro__", ())):
        if stock.startswith("sn."):  # All the compilations share supernovae.
            return (BUILTIN["union3"](),)
        if stock.startswith(("planck_", "base_classes.planck_")):
            return (replace(BUILTIN["planck_early"](), family=PLANCK_SPECTRA),)
        if stock.startswith("bao.desi"):
            desi = BUILTIN["desi_dr1" if "2024" in stock else "desi_dr2"]()
            for endings, z in _DESI_TRACERS.items():
                if stock.endswith(endings):
                    return (desi.subset(abs(desi.z - z) < 0.01),)
            return (desi,)
    return ()


def counted_data(name: str, options: Any) -> tuple[Dataset, ...]:
    """`overlapping_data`, and a token of SH0ES's Cepheids: no measurement, so only for checks."""
    stock = list(map(_stock_name, getattr(component_class(name, options), "__mro__", ())))
    has_cepheids = any(map(_WITH_CEPHEIDS.match, stock))
    token = replace(Dataset.from_arrays([0], [0], [1], kind="xy", name=name), family=CEPHEIDS)
    return (*overlapping_data(name, options), *[token] * has_cepheids)


def _stock_name(cls: Any) -> str:
    return f"{cls.__module__}.{cls.__name__}".removeprefix("cobaya.likelihoods.") if cls else ""
