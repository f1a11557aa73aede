"""What every solver gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from cobaya_gengp.arrays import Array
from cobaya_gengp.solvers.ensemble import Ensemble

MOST_KEPT = 20_000  # samples that have a curve each


@dataclass(frozen=True)
class Solution:
    """Weighted samples of the exact posterior, and the evidence, with their Monte Carlo errors.

    `quantile_error` is that of H0's quantiles, in its standard deviations. Where the samples leave
    H0 uncertain, `H0` has a draw of it for each, and `thinned` are those to make bands from.
    """

    ensemble: Ensemble
    log_evidence: float
    log_evidence_error: float
    quantile_error: float
    evaluations: int
    H0: Array | None = None
    thinned: Ensemble | None = None
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
