"""The record of a test against LCDM, or against no drift: plain numbers that a saved fit keeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from cobaya_gengp.arrays import Array

LCDM, NO_DRIFT = "lcdm", "no_drift"


@dataclass(frozen=True)
class Baseline:
    """Another model's fit to the same data, with the same priors.

    Attributes
    ----------
    values : dict
        Its parameters, fixed ones too: the best fit of a theory, or the posterior means under a
        GP. A GP drift is a list, of magnitudes at its knots.
    chi2 : float
        Of the data and of every normal prior: a theory's least or, if there is a GP, be it only in
        a drift, that of the posterior mean.
    log_evidence : float
        ln Z, with all constants.
    log_fit : float or None
        ln L of the posterior mean, with all constants. None with a `white` term in the kernel.

    Examples
    --------
    >>> lcdm = gengp.fit("desi_dr2", theory="wcdm").against_lcdm().lcdm
    >>> round(lcdm.chi2, 1), round(lcdm.values["omegam"], 2)
    (10.3, 0.3)
    """

    values: dict[str, Any]
    chi2: float
    log_evidence: float
    log_fit: float | None

    def columns(self) -> dict[str, Array]:
        """`values` as a batch of one sample, which is how an `Ensemble` holds them."""
        return {name: np.array(value, dtype=float, ndmin=2) for name, value in self.values.items()}


@dataclass(frozen=True)
class Significance:
    """How strongly the data prefer a model to the same one with less freedom, the null.

    Attributes
    ----------
    log_bayes_factor, log_bayes_factor_error : float
        ln B, positive if the data favour the model over the null, and its Monte Carlo error.
    delta_chi2 : float
        The model's chi2 less the null's, both as in `Baseline`: normal priors count. For wCDM
        and CPL against LCDM it is always that of the best fits, with any GP drift integrated out.
    p_value, p_value_error : float or None
        The chance of so strong a preference if the null is true, and its Monte Carlo error. It is
        from mocks, or by Wilks' theorem if `mocks` is 0. None where no test is valid.
    sigma, sigma_error : float or None
        The same as a two-sided normal deviate. It stays finite when `p_value` underflows to 0.
    is_bound : bool
        Whether those are only limits. That is true only in some fits saved by version 0.2.
    mocks : int
        How many linearised mocks were drawn.
    null : Baseline
        The null's fit. In a test against LCDM it is also called `lcdm`.
    cpl : Baseline or None
        CPL's fit, to show beside a test against LCDM.
    against : str
        The null: "lcdm" or "no_drift".
    reason : str
        Why there is no `p_value`; otherwise empty.

    Examples
    --------
    >>> test = gengp.fit("desi_dr2", theory="wcdm").against_lcdm()
    >>> round(test.sigma, 1), test.log_bayes_factor < 0
    (1.1, True)
    """

    log_bayes_factor: float
    log_bayes_factor_error: float
    delta_chi2: float
    p_value: float | None
    p_value_error: float | None
    sigma: float | None
    sigma_error: float | None
    is_bound: bool
    mocks: int
    null: Baseline
    cpl: Baseline | None = None
    against: str = LCDM
    reason: str = ""

    @property
    def lcdm(self) -> Baseline:
        """`null`, in a test against LCDM."""
        if self.against != LCDM:
            raise AttributeError("this test is not against LCDM; its baseline is `null`")
        return self.null

    def to_record(self) -> dict[str, Any]:
        """Return plain data for JSON, with `null` under the name that `against` gives."""
        return {self.against if key == "null" else key: x for key, x in asdict(self).items()}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_record`."""
        fields = dict(record)
        null, cpl = fields.pop(fields.get("against", LCDM)), fields.pop("cpl")
        return cls(**fields, null=Baseline(**null), cpl=cpl and Baseline(**cpl))
