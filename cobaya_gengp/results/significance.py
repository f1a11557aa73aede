"""The record of a test of one model against another: plain numbers that a saved fit keeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from cobaya_gengp.arrays import Array

LCDM, NO_DRIFT, POSTERIOR = "lcdm", "no_drift", "posterior"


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
    """How strongly the data prefer a model to another, the null.

    Attributes
    ----------
    log_bayes_factor, log_bayes_factor_error : float
        ln B, positive if the data favour the model over the null, and its Monte Carlo error.
    delta_chi2 : float
        The model's chi2 less the null's, both as in `Baseline`: normal priors count. Between two
        theories it is always that of the best fits, with any GP drift integrated out.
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
        The null: the name of its theory or curve, such as "lcdm", or else "no_drift".
    reason : str
        Why there is no `p_value`; otherwise empty.
    null_label : str
        The null's model, as tables name it.
    sigma_by_truth : dict
        Where the null has parameters of its own, `sigma` on mocks of its "posterior" and, if it
        holds that, of "lcdm". The least is the one quoted.
    cpl_test : Significance or None
        The test of `cpl` against LCDM.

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
    null_label: str = "ΛCDM"
    sigma_by_truth: dict[str, float] = field(default_factory=dict)
    cpl_test: Significance | None = None

    @property
    def lcdm(self) -> Baseline:
        """`null`, in a test against LCDM."""
        if self.against != LCDM:
            raise AttributeError("this test is not against LCDM; its baseline is `null`")
        return self.null

    def to_record(self) -> dict[str, Any]:
        """Return plain data for JSON, where `null` is called "lcdm" or "no_drift" if it is that."""
        record = asdict(self) | {"cpl_test": self.cpl_test and self.cpl_test.to_record()}
        return {_null_key(self.against) if key == "null" else key: x for key, x in record.items()}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_record`."""
        fields = dict(record)
        null, cpl = fields.pop(_null_key(fields.get("against", LCDM))), fields.pop("cpl")
        if fields.get("cpl_test"):
            fields["cpl_test"] = cls.from_record(fields["cpl_test"])
        return cls(**fields, null=Baseline(**null), cpl=cpl and Baseline(**cpl))


def _null_key(against: str) -> str:
    """A theory may have any name, also that of another key."""
    return against if against in (LCDM, NO_DRIFT) else "null"
