"""The record of a test against LCDM: plain numbers, which a saved fit keeps."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Baseline:
    """A parametric fit of the same data: `values` and `chi2` are those of its best fit."""

    values: dict[str, float]
    chi2: float
    log_evidence: float
    log_fit: float


@dataclass(frozen=True)
class Significance:
    """`p_value` is the share of LCDM mocks with a larger Bayes factor, and `sigma` is two-sided.

    If none has, `is_bound`: they are then an upper and a lower limit, at 95% confidence.
    `delta_chi2` is that of the posterior mean, or of a theory's best fit, less LCDM's least.
    """

    log_bayes_factor: float
    log_bayes_factor_error: float
    delta_chi2: float
    p_value: float
    p_value_error: float
    sigma: float
    sigma_error: float
    is_bound: bool
    mocks: int
    lcdm: Baseline
    cpl: Baseline | None

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        baselines = {key: record[key] and Baseline(**record[key]) for key in ("lcdm", "cpl")}
        return cls(**{**record, **baselines})
