"""The record of whether a data set, or a normal prior, agrees with the rest of a fit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Agreement:
    """How well one data set, or one normal prior, agrees with the rest of a fit.

    Attributes
    ----------
    name, label : str
        The data set's, or the parameter's. A sample's calibrators are NAME_calibrators.
    kind : str
        "data", "prior", "calibrators" or "likelihood". Calibrators also count in their data set.
        The last is another code's likelihood in a chain, if it measures one number.
    chi2 : float
        Its own, at the posterior mean.
    count : int
        Its number of rows; 1 for a prior.
    p_value : float or None
        The chance of so bad a disagreement, allowing for the number of its rows and of the tests
        made of it. None if nothing in the fit can test it.
    is_flagged : bool
        Whether `p_value` is below 0.01 divided by the number of these records that have one. So
        at most about 1% of fits to consistent data have any flag. A chain's other likelihoods
        share a second 1%.
    is_cross_validated : bool
        Whether it was left out and predicted by the rest. Otherwise only its residuals were
        tested, which may miss a disagreement that the fit has absorbed.
    place : str
        The worst of a data set's several rows, in words; otherwise empty.
    z : float or None
        That row's redshift.
    pull : float or None
        By how many standard deviations that or the only row, the prior's centre, or the
        calibrators' magnitude lies above its prediction.

    Examples
    --------
    >>> bao, supernovae = gengp.fit(["desi_dr2", "union3"], theory="lcdm").agreement
    >>> bao.name, bao.count, bao.is_flagged
    ('desi_dr2', 13, False)
    """

    name: str
    label: str
    kind: str
    chi2: float
    count: int
    p_value: float | None = None
    is_flagged: bool = False
    is_cross_validated: bool = False
    place: str = ""
    z: float | None = None
    pull: float | None = None
