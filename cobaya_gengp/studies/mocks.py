"""Mock data with the redshifts and the covariance of real data, and the truth behind them."""

from __future__ import annotations

import pathlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.datasets.checks import MOCK
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.cosmology.friedmann import dark_share
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory
from cobaya_gengp.physics.cosmology.theories import as_specified, is_definition, theory_of
from cobaya_gengp.physics.curves.base import Realisation
from cobaya_gengp.physics.curves.truth import true_sites
from cobaya_gengp.physics.observables import Observables
from cobaya_gengp.physics.optical_depth import for_priors
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.supernovae import has_apparent_magnitudes
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.models import OPTIONAL, build_model
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.solvers.models.joint import ANCHORED_H0
from cobaya_gengp.studies.tabulated import TabulatedModel, tabulated

_FIDUCIAL_MAGNITUDE = -19.3
_DRIFT_OF = {"step": "step", "epsilon": "power"}  # by the name of its parameter
_ERROR_SCALES = (1e-6, 1e6)


def mock(
    data: Any = "cc32",
    truth: Any = "lcdm",
    parameters: Mapping[str, float] | None = None,
    *,
    noise: bool = True,
    scale_errors: float = 1.0,
    seed: int = 0,
) -> tuple[Dataset, ...]:
    """Make mock data, with the redshifts and covariance of `data` and a known cosmology.

    Parameters
    ----------
    data : str, path, Dataset, dict, or a list of them
        As for `fit`. For a forecast, a table needs only redshifts and errors, absolute or in per
        cent of the true values.
    truth : str, path, Theory or table
        A theory, in any form that `fit` takes. Or your own history: a file, or a table such as
        ``{"z": z, "H": H}``, with H in km/s/Mpc or with w, from z = 0 to the end of the data.
    parameters : dict, optional
        Of the truth. The defaults are H0 = 70 km/s/Mpc, omegam = 0.3 and w = -1; for a
        theory, its values in LCDM or else the medians of its priors; and, where the
        data need them, rdrag = 147 Mpc, ombh2 = 0.02223, Mb = -19.3 and Planck's amplitude of
        fluctuations. `mnu` (eV) and `gamma` may be given. ``NAME_step`` (mag) or ``NAME_epsilon``
        gives the data set NAME a true drift, whichever drift its fit is to allow for.
    noise : bool
        Whether the values scatter about the truth.
    scale_errors : float
        A factor on every error, and on the noise.
    seed : int
        Of the noise.

    Returns
    -------
    tuple of Dataset
        One for each data set, named mock_NAME, and with the same `drift`.

    Examples
    --------
    >>> (made,) = gengp.mock("cc32", "wcdm", {"H0": 73, "w": -0.9}, noise=False)
    >>> print(made.name, made.z[0], made.values[0].round(1))
    mock_cc32 0.07 75.9
    """
    return Truth(load_data(data, forecasts=True), truth, parameters).mock(noise, scale_errors, seed)


class Truth:
    """An expansion model with the `values` of all the parameters that some data depend on.

    `history` is a theory, or a table. `nuisance` holds what else a fit to these data
    has among its unknowns: the drifts that it allows for, at zero.
    """

    def __init__(
        self,
        datasets: Sequence[Dataset],
        history: Any,
        given: Mapping[str, float] | None,
        radiation: bool = False,
        defaults: Mapping[str, float] | None = None,
    ) -> None:
        given, defaults = _checked(given), dict(defaults or {})
        table = _table_of(history)
        datasets = for_priors(datasets, given)  # a true tau makes it a row of the whole CMB
        self._datasets = [replace(data, priors={}) for data in datasets]  # Mb is ours to choose
        drifting = [_with_true_drift(data, given) for data in self._datasets]
        optional = {name: x for name, x in (defaults | given).items() if name in OPTIONAL}
        theory = theory_of("lcdm" if table else history, given)
        spec = Specification(
            drifting, priors=optional, curve=as_specified(theory), radiation=radiation
        )
        self.model = model = build_model(spec)
        self._is_apparent = [has_apparent_magnitudes(probe) for probe in model.probes]

        values = {prior.parameter.name: prior.parameter.in_mocks for prior in model.priors.all}
        values |= {"Mb": _FIDUCIAL_MAGNITUDE} if any(self._is_apparent) else {}
        values |= {name: x for name, x in defaults.items() if name in values}
        for name in given:
            if name in model.curve.derived and name not in values:
                raise InputError(f"with these data, {name} follows from the other parameters")
            if name not in values:
                raise unknown(f"parameter of {'the table' if table else theory.name}", name, values)
        self.values = values = values | given
        if table:
            self._adopt(table, given)
        probes = map(probe_of, self._datasets)
        self.nuisance = {
            name: x for p in probes for name, x in p.own.fiducial().items() if name not in values
        }

        shown = ", ".join(f"{key} = {x:g}" for key, x in values.items() if key != "omk" or x)
        self.label = f"{(table or model).label} with {shown}"
        if not model.curve.is_physical(values):
            raise InputError(f"{self.label} does not expand at all the redshifts of these data")
        if not np.isfinite(model.observables.residual(values, np.empty(0))).all():
            raise InputError(f"{self.label} is too far from our universe to predict these data")

    def _adopt(self, table: TabulatedModel, given: Mapping[str, float]) -> None:
        """The table takes the place of LCDM's dark energy, in a model that is ours alone."""
        curve = self.model.curve
        if table.z_max < curve.z_max:
            raise InputError(
                f"{table.label} ends at z = {table.z_max:g}, but the data reach {curve.z_max:g}"
            )
        for name in table.settled.keys() & given.keys():
            raise InputError(f"{table.label} already has its {name}; give none")
        if table.settled and self.needs_matter and "omegam" not in given:
            raise InputError(
                f"{table.label} does not say how much of it is matter, which the CMB, growth and "
                "dark energy depend on; give the true omegam"
            )
        self.values |= table.settled
        if not self.has_dark_energy:
            raise InputError("a tabulated truth needs dark energy; give omegam + omk other than 1")
        curve.mean.expansion = curve.mean.theory = table

    def histories(self, z: Array, order: int = 0) -> ExpansionHistory:
        nothing = Realisation(np.empty(0), np.empty(0))
        return self.model.curve.evaluator(z, False).histories(self.values, nothing, order)

    def at_sites(self, model: Model) -> Array:
        """What the model's GP, with its mean function, is in this universe."""
        scale = ANCHORED_H0 / self.values["H0"] if model.is_anchored else 1.0
        return scale * true_sites(model.curve, self.histories, model.sites)

    @property
    def needs_matter(self) -> bool:
        """Whether the data, or the curve to be fitted, tell matter from dark energy."""
        curve = self.model.curve
        return curve.has_radiation or any(probe.needs_growth for probe in curve.probes)

    @property
    def unusual_values(self) -> dict[str, float]:
        """The true values that the data depend on, and that a fit takes as standard unless told."""
        has_distances = any(data.kind not in ("hubble", "expansion") for data in self._datasets)
        names = (*OPTIONAL, "omk") if has_distances and self.values.get("omk") else OPTIONAL
        return {name: self.values[name] for name in names if name in self.values}

    @property
    def has_dark_energy(self) -> bool:
        return abs(dark_share(self.values)) > 1e-3

    @cached_property
    def exact_data(self) -> list[Dataset]:
        """The data with no noise, and with a forecast's errors in per cent made absolute."""
        exact = predicted_data(self.model.observables, self.values, np.empty(0))
        return [d.with_truth(true.values) for d, true in zip(self._datasets, exact, strict=True)]

    def mock(self, noise: bool, scale_errors: float = 1.0, seed: Any = 0) -> tuple[Dataset, ...]:
        """Make mocks. They are new measurements, so they leave the family and files of the data."""
        low, high = _ERROR_SCALES
        if not isinstance(scale_errors, Real) or not low <= float(scale_errors) <= high:
            raise InputError(f"errors can be scaled by {low:g} to {high:g}, not {scale_errors!r}")
        made = []
        for data, is_apparent in zip(self.exact_data, self._is_apparent, strict=True):
            values = data.values + (self.values["Mb"] - _FIDUCIAL_MAGNITUDE if is_apparent else 0.0)
            if noise:
                # Each set has its own stream, so mocks made apart with one seed are independent.
                stream = [seed, int(data.checksum[:8], 16)] if isinstance(seed, Integral) else seed
                rng = np.random.default_rng(stream)
                values += scale_errors * (data.factor @ rng.standard_normal(len(data)))
                if data.scatter:
                    scatter = self.values[f"{data.identifier}_scatter"]
                    values += scatter * rng.standard_normal(len(data))
            made.append(
                replace(
                    data.with_values(values),
                    name=f"mock_{data.name}",
                    label=f"{data.label} (mock)",
                    family=MOCK,
                    files=(),
                    cov=data.cov if scale_errors == 1 else data.cov * scale_errors**2,
                )
            )
        return tuple(made)


def _checked(given: Any) -> dict[str, float]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"the true parameters must look like {{'H0': 73}}, not {given!r}")
    for name, value in (given or {}).items():
        if not isinstance(value, Real) or not np.isfinite(float(value)):
            raise InputError(f"the true {name} must be a finite number, not {value!r}")
        if name in ("H0", "rdrag", "sigma8") and float(value) <= 0:
            raise InputError(f"the true {name} must be positive, not {value!r}")
    return {name: float(value) for name, value in (given or {}).items()}


def _table_of(history: Any) -> TabulatedModel | None:
    """Read a tabulated truth; None for a theory."""
    if isinstance(history, Mapping):
        if any(isinstance(given, str) or callable(given) for given in history.values()):
            return None
    elif is_definition(history) and not (_is_file(history) and "=" in str(history)):
        return None
    if isinstance(history, str):
        if history in THEORIES:
            return None
        if not _is_file(history):
            raise unknown("truth (a model, or a file of H(z) or w(z))", history, THEORIES)
    return tabulated(history)


def _is_file(given: Any) -> bool:
    with suppress(OSError):  # a long formula is too long for a file's name
        return isinstance(given, str) and pathlib.Path(given).expanduser().is_file()
    return False


def _with_true_drift(data: Dataset, given: Mapping[str, float]) -> Dataset:
    """Give a set the drift that the true parameters name; else one of zero, or none for a GP."""
    named = [drift for name, drift in _DRIFT_OF.items() if f"{data.identifier}_{name}" in given]
    if len(named) > 1:
        raise InputError(f"{data.name} can have a true step or a true epsilon, but not both")
    if named:
        return replace(data, drift=named[0])
    return data if data.drift in _DRIFT_OF.values() else replace(data, drift=None)


def predicted_data(observables: Observables, values: Values, at_sites: Array) -> list[Dataset]:
    """The data as one curve would give them with no noise, in the order of the curve's probes."""
    predicted = observables.predict(observables.histories(values, at_sites))
    parts = zip(observables.probes, observables.reduced, observables.spans, strict=True)
    rows = {probe.data: probe.rows(part.z, predicted[at]) for probe, part, at in parts}
    datasets = (probe.data for probe in observables.curve.probes)
    return [data.with_values(rows[data]) for data in datasets]
