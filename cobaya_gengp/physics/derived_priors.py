"""Normal priors on what a model derives, and does not sample. Each becomes one row of data.

For the GP on H that is H0, which is the curve at z = 0. For any model it may be S8, omch2 or the
age; and sigma8 and rdrag, where the CMB gives them. Unlike a reweighting of the samples, a row
works however far it lies from the rest, and has its part in every chi2 and test.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cobaya_gengp.datasets import Dataset, check_independent
from cobaya_gengp.datasets.checks import ROW_LABELS
from cobaya_gengp.errors import InputError
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology.growth import AMPLITUDE
from cobaya_gengp.physics.curves import known_curves
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.derived import OF_EARLY_UNIVERSE, DerivedValue
from cobaya_gengp.physics.probes.measured import Measured
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors

NAME = "H0_prior"
# The parameters whose prior may be data.
MEASURABLE = ("H0", *ROW_LABELS[DerivedValue.kind])
_EXAMPLES = {
    **{"H0": (73.04, 1.04), "S8": (0.789, 0.012), "sigma8": (0.8, 0.02), "rdrag": (147.1, 0.3)},
    **{"omch2": (0.12, 0.001), "thetastar": (1.0411, 0.0003), "age": (13.6, 0.3)},
}
_FARTHEST = 3.0  # a factor from the example, past which a value must be in other units


def with_priors_as_data(spec: Specification) -> Specification:
    """Each prior on a derived parameter becomes what it is: one measurement, among the data."""
    _require_matter(spec)
    if not isinstance(spec.priors, Mapping) or spec.priors.keys().isdisjoint(MEASURABLE):
        return spec
    priors, datasets = dict(spec.priors), list(spec.datasets)
    for name in (name for name in MEASURABLE if name in priors and _is_derived(name, spec)):
        _require_given(name, spec)
        if (row := _as_row(name, priors.pop(name))) is None:
            loc, scale = _EXAMPLES[name]
            subject = "a GP on H takes" if name == "H0" else f"{name} is derived here, so there is"
            raise InputError(
                f"{subject} only a normal prior on {name}, as in --prior {name}={loc}+-{scale}, "
                f"which in a file is priors: {{{name}: {{dist: norm, loc: {loc}, scale: {scale}}}}}"
            )
        datasets = [*(data for data in datasets if data.name != row.name), row]
    return spec.changed(datasets=datasets, priors=priors)


def prior_name(data: Dataset) -> str | None:
    """The parameter whose prior these data are, if they are one."""
    return next((name for name in MEASURABLE if data.name == f"{name}_prior"), None)


def check_hubble_prior(prior: Any, datasets: Sequence[Dataset]) -> None:
    """Raise InputError if a prior on H0 is a measurement that one of the data sets holds too."""
    if isinstance(prior, Mapping) and (row := _as_row("H0", prior)):
        for data in datasets:
            check_independent([replace(row, name="the prior on H0"), data])


def _is_derived(name: str, spec: Specification) -> bool:
    """Whether the model derives it. One that is a row already stays so, and never counts twice."""
    if name == "H0":
        return spec.curve == "H"
    if name not in ("sigma8", "rdrag") or name in map(prior_name, spec.datasets):
        return True
    probes, given = [probe_of(data) for data in spec.datasets], set(spec.priors or ())
    given |= {param.name for probe in probes for param in probe.shared_parameters}
    if AMPLITUDE.name in given:
        return True
    is_early = any(probe.is_early for probe in probes) or bool(
        given & OF_EARLY_UNIVERSE - {"ombh2"}
    )
    return name == "rdrag" and is_early and _has_matter(spec)


def _has_matter(spec: Specification) -> bool:
    curve = known_curves().get(spec.curve) if isinstance(spec.curve, str) else None
    return curve is None or curve.has_matter


def _require_matter(spec: Specification) -> None:
    """Name the function that asks a curve for what it lacks, which the curve itself could not."""
    for data in (data for data in spec.datasets if data.definition and not _has_matter(spec)):
        for name in Measured(data).of_matter:
            raise InputError(f"{data.name}: predict asks for {name}, {_why_no_matter(spec)}")


def _why_no_matter(spec: Specification) -> str:
    return (
        f"which needs the density of matter; curve: {spec.curve} does not tell that from dark "
        "energy, so use curve: w, curve: f_de or a theory"
    )


def _require_given(name: str, spec: Specification) -> None:
    if any(data.kind == "xy" for data in spec.datasets):
        raise InputError(f"plain (x, y) data have no {name}")
    if name != "H0" and not _has_matter(spec):
        raise InputError(f"there is a prior on {name}, {_why_no_matter(spec)}")


def _as_row(name: str, given: Any) -> Dataset | None:
    """Turn a normal prior into one row at z = 0; None for any other prior."""
    (prior,) = Priors([Parameter(name, "", 0.0, (0, 1), role=Role.COSMOLOGY)], {name: given}).all
    normal = prior.distribution
    if not (normal and normal.dist.name == "norm" and normal.mean() > 0):
        return None
    row = Dataset.from_arrays(
        [0.0], [normal.mean()], [normal.std()], name=f"{name}_prior", check_values=False
    )
    if name != "H0":
        usual = _EXAMPLES[name][0]
        if not usual / _FARTHEST < normal.mean() < usual * _FARTHEST:
            raise InputError(
                f"{name} is near {usual}, so a prior at {normal.mean():g} is in other units"
            )
        row = replace(row, kind=DerivedValue.kind, quantities=(name,))
    return replace(row, label=f"Prior on {name}")
