"""What a stored run is made of: its curves, its measurements, and its other terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from cobaya.likelihoods.base_classes.H0 import H0 as StockH0
from cobaya.tools import get_scipy_1d_pdf

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.installed import add_packages_path
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.optical_depth import for_priors
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.measured import Measured
from cobaya_gengp.plugin.components.gp import GP
from cobaya_gengp.plugin.components.gp_background import GPPrior
from cobaya_gengp.plugin.components.guided import GuidedCurve
from cobaya_gengp.plugin.components.parametric import Parametric
from cobaya_gengp.plugin.loading.chains import StoredRun
from cobaya_gengp.plugin.runs.entries import component_class, is_ours
from cobaya_gengp.plugin.runs.stock_data import overlapping_data, stock_data
from cobaya_gengp.results.samples import Samples


@dataclass
class RunData:
    """The likelihoods of a run other than `GP`.

    Those with data that we can read are all -chi2/2, with any supernova magnitude at its best.
    """

    background: list[Dataset] = field(default_factory=list)  # seen through a theory
    H0: list[Dataset] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # need a theory, but their data are unknown
    unknown: list[str] = field(default_factory=list)  # might act on any parameter

    def without(self, datasets: Sequence[Dataset]) -> "RunData":
        """Mark these as `unread`: a Boltzmann code predicted them, which a report cannot repeat."""
        background = [data for data in self.background if data not in datasets]
        unread = [*self.unread, *(data.name for data in datasets)]
        return replace(self, background=background, unread=unread)

    @property
    def growth(self) -> list[Dataset]:
        """The data sets that have growth rates."""
        return [data for data in self.background if probe_of(data).needs_growth]


def run_data(run: StoredRun) -> RunData:
    found = RunData()
    add_packages_path(run.info.get("packages_path"))
    for name, stored in run.info["likelihood"].items():
        cls = class_of(name, stored, "likelihood")
        options = {**(stored or {}), "external": cls}
        if name == "one" or issubclass(cls, GP | GPPrior):
            continue
        if is_ours(cls):
            datasets = run.data(options["data"], options["data_checksums"])
            datasets = for_priors(datasets, dict.fromkeys(options.get("input_params") or ()))
            # No file holds the functions of a Measurement.
            found.unread += [data.name for data in datasets if data.kind == Measured.kind]
            found.background += [data for data in datasets if data.kind != Measured.kind]
        elif issubclass(cls, StockH0):
            found.H0.append(hubble_row(name, options))
        elif cls is object:
            found.unknown.append(name)
        elif data := stock_data(name, options):
            found.background += data
        else:
            (found.unread if overlapping_data(name, options) else found.unknown).append(name)
    return found


def hubble_row(name: str, options: Mapping[str, Any]) -> Dataset:
    """One of Cobaya's H0 likelihoods, as a measurement of H at z = 0."""
    return Dataset.from_arrays([0.0], [options["H0_mean"]], [options["H0_std"]], name=name)


def class_of(name: str, options: Any, kind: str) -> Any:
    """`object` for a user's own component, whose code a report has no need to import."""
    given = options or {}
    path = str(given.get("external") or given.get("class") or name)
    stock = ("bao.", "sn.", "H0.", "cobaya.likelihoods.")
    # With `python_path`, a name like Cobaya's may be the user's own module.
    if path.startswith("cobaya_gengp.") or (
        path.startswith(stock) and not given.get("python_path")
    ):
        return component_class(path, None, kind) or object
    return object


def curve_components(run: StoredRun) -> dict[str, tuple[Any, dict[str, Any]]]:
    found = {
        name: (cls, options)
        for kind in ("likelihood", "theory")
        for name, options in (run.info.get(kind) or {}).items()
        if issubclass(cls := class_of(name, options, kind), GP | GuidedCurve | Parametric)
        and options.keys() != {"version"}  # all that 0.1.0 stored of an instance
    }
    if not found:
        raise InputError(
            f"{run.prefix} has no H(z) to report: it needs cobaya_gengp's GP, GPBackground, CAMB, "
            "DarkEnergy, LCDM, WCDM, CPL or Pade"
        )
    return found


def external_priors(run: StoredRun) -> list[str]:
    """The entries of the `prior` block, but for those that order our own terms."""
    ours = {
        name for _, options in curve_components(run).values() for name in options.get("prior") or ()
    }
    return [f"the prior {name}" for name in run.info.get("prior") or () if name not in ours]


def own_columns(run: StoredRun, datasets: Sequence[Dataset]) -> dict[str, Array]:
    """The parameters that belong to these data sets, such as those of drifts, as columns."""
    names = [param.name for data in datasets for param in probe_of(data).own.parameters]
    names += ["tau"] * any("tau" in data.quantities for data in datasets)
    return {name: run.column(name)[:, None] for name in names}


def with_columns(samples: Samples, run: StoredRun, fitted: list[str]) -> Samples:
    ranges = dict(samples.ranges)
    for name in fitted:
        latex = run.param(name).get("latex") or name.replace("_", r"\_")
        samples = samples.with_column(name, run.column(name), latex)
        low, high = get_scipy_1d_pdf(run.param(name)["prior"]).support()
        if np.isfinite([low, high]).all():
            ranges[name] = float(low), float(high)
    return replace(samples, fitted=fitted, ranges=ranges)
