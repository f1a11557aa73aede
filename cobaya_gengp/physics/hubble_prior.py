"""A normal prior on H0 for the GP on H, where H0 is no parameter but the curve at z = 0."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from cobaya_gengp.datasets import Dataset, check_independent
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.expansion import HUBBLE_CONSTANT
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.priors import Priors

NAME = "H0_prior"


def with_hubble_prior(spec: Specification) -> Specification:
    """The prior becomes what it is: one measurement of H(0), among the data."""
    if spec.curve != "H" or not (isinstance(spec.priors, Mapping) and "H0" in spec.priors):
        return spec
    if any(data.kind == "xy" for data in spec.datasets):
        raise InputError("plain (x, y) data have no H0")
    others = {name: prior for name, prior in spec.priors.items() if name != "H0"}
    if (row := _as_row(spec.priors["H0"])) is None:
        raise InputError(
            "a GP on H takes only a normal prior on H0, as in --prior H0=73.04+-1.04, which in a "
            "file is priors: {H0: {dist: norm, loc: 73.04, scale: 1.04}}"
        )
    kept = [data for data in spec.datasets if data.name != NAME]
    return spec.changed(datasets=[*kept, row], priors=others)


def check_hubble_prior(prior: Any, datasets: Sequence[Dataset]) -> None:
    """Raise InputError if a prior on H0 is a measurement that one of the data sets holds too."""
    if isinstance(prior, Mapping) and (row := _as_row(prior)):
        for data in datasets:
            check_independent([replace(row, name="the prior on H0"), data])


def _as_row(given: Any) -> Dataset | None:
    """Turn a normal prior into one row of H(0); None for any other prior."""
    (prior,) = Priors([HUBBLE_CONSTANT], {"H0": given}).all
    normal = prior.distribution
    if not (normal and normal.dist.name == "norm" and normal.mean() > 0):
        return None
    row = Dataset.from_arrays([0.0], [normal.mean()], [normal.std()], name=NAME, check_values=False)
    return replace(row, label="Prior on H0")
