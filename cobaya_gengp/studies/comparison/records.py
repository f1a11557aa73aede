"""What a comparison holds."""

from __future__ import annotations

from dataclasses import dataclass, field

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.scale import Scale
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.solvers.models.base import Model
from cobaya_gengp.studies.jackknife import Jackknife
from cobaya_gengp.studies.quoted import Quoted
from cobaya_gengp.verdicts import tension


@dataclass
class Row:
    """One fit of a comparison.

    Intervals are the 15.87% quantile, the median and the 84.13% quantile. What does not exist is
    None; if the fit failed, `notes` say why.

    Attributes
    ----------
    model : Model
        Its `label`, `kernel`, `mean` and `priors` say which fit this is.
    method : str
        "optimized" or "marginalized".
    variant : str
        How its priors or errors differ from those given; empty for a main row.
    result : Reconstruction
        The fit itself.
    level, slope : ndarray
        Intervals of H0 and H'(0) in km/s/Mpc, unless the comparison's `quoted` names others, such
        as w(0) and w(1).
    slope_excluded_mass : float
        The share of the posterior in which the curve has no such derivative.
    correlation : float
        That of H(0) with H'(0), in an optimised fit.
    params : dict
        The interval of each free parameter.
    upper_limits : dict
        The 95% limit on `mnu` in eV, if that is free.
    chi2, dof : float, int
        Of the posterior mean.
    log_likelihood : float
        ln L at the optimum.
    log_evidence, log_evidence_error, log_fit, occam_penalty : float
        ln Z, its Monte Carlo error, and its two terms: ln Z = `log_fit` - `occam_penalty`.
    against_lcdm : Significance
        Of a marginalised GP that holds LCDM.
    tensions : list
        For each data set, how well the others predict it.
    leave_one_out : float
        For H(z) data, the sum of ln p(each point | the others).
    weight : float
        Its share of the average over the kernels with this mean.
    band : ndarray
        The interval of the curve at the comparison's `z`, of shape (3, len(z)).
    jackknife : ndarray
        For a GP on H(z) data, the interval of H0 without each point, of shape (3, points).
    without : Jackknife
        The marginalised fit without each tracer, slice of supernovae or other data set.
    notes : list of str
        What belongs beside these numbers.
    misfit : str
        That of the notes which says that the fit is bad.
    """

    model: Model
    method: str
    variant: str = ""
    result: Posterior | None = None
    level: Array | None = None
    slope: Array | None = None
    slope_excluded_mass: float | None = None
    correlation: float | None = None
    params: dict[str, Array] = field(default_factory=dict)
    upper_limits: dict[str, float] = field(default_factory=dict)
    chi2: float | None = None
    dof: int | None = None
    log_likelihood: float | None = None
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    log_fit: float | None = None
    occam_penalty: float | None = None
    against_lcdm: Significance | None = None
    tensions: list[tension.Tension] = field(default_factory=list)
    leave_one_out: float | None = None
    weight: float | None = None
    band: Array | None = None
    jackknife: Array | None = None
    without: Jackknife | None = None
    notes: list[str] = field(default_factory=list)
    misfit: str | None = None


@dataclass
class Average:
    """The mixture of one mean's marginalised posteriors, with equal prior odds for the kernels.

    Attributes
    ----------
    mean : str
        The name of the mean function.
    weights : dict
        Each kernel's share, which is proportional to its evidence.
    level, slope, slope_excluded_mass, band
        As in a `Row`.
    """

    mean: str
    weights: dict[str, float]
    level: Array
    slope: Array | None
    slope_excluded_mass: float
    band: Array


@dataclass
class TheoryRow:
    """One theory of a comparison. What could not be worked out is None, and `notes` say why.

    Attributes
    ----------
    model : Model
        Its `label` and `priors` say which theory this is.
    result : Reconstruction
        Its marginalised fit.
    params : dict
        The interval of each free parameter that it has beyond LCDM.
    against_lcdm : Significance
        Its `delta_chi2`, `log_bayes_factor` and `sigma`. None for LCDM itself.
    gp_against : Significance
        The comparison's `gp` against it: whether a free curve finds what the theory misses.
    band : ndarray
        As in a `Row`.
    notes : list of str
        What belongs beside these numbers.
    """

    model: Model
    result: Posterior | None = None
    params: dict[str, Array] = field(default_factory=dict)
    against_lcdm: Significance | None = None
    gp_against: Significance | None = None
    band: Array | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def delta_aic(self) -> float | None:
        """Akaike's criterion less LCDM's: the change of chi2, plus 2 for each of `params`."""
        test = self.against_lcdm
        return test.delta_chi2 + 2 * len(self.params) if test else None


@dataclass
class CrossingRow:
    """One test of a GP on w against quintessence, which cannot cross w = -1.

    Attributes
    ----------
    label : str
        The comparison's model that takes part. The other has its default kernel.
    variant_of_w, variant_of_quintessence : str
        How the priors of each differ from those given; empty if they do not.
    test : Significance
        None if a fit failed.
    reason : str
        Why there is no test or no significance; otherwise empty.
    """

    label: str
    variant_of_w: str
    variant_of_quintessence: str
    test: Significance | None = None
    reason: str = ""


@dataclass
class Comparison:
    """What `compare` returns.

    Attributes
    ----------
    datasets : tuple of Dataset
        The data. For a GP on H, a prior on H0 is among them, as one row at z = 0.
    quoted : Quoted
        What the rows' `level`, `slope` and `band` are: see its `level.text` and `slope.text`.
    z : ndarray
        The redshifts of the bands.
    seed : int
        Of all random numbers.
    rows : list of Row
        One for each method, mean and kernel, in that order.
    averages : list of Average
        One for each mean that has several marginalised kernels.
    error_floor, prior_sensitivity : list of Row
        The further fits of those studies.
    notes : list of str
        What concerns the comparison as a whole, such as data sets that disagree.
    gp : Row
        The marginalised row of largest evidence, against which theories are held.
    theories : list of TheoryRow
        LCDM, and then those asked for.
    crossing : list of CrossingRow
        For the curves w and quintessence, whether w must cross -1.
    """

    datasets: tuple[Dataset, ...]
    quoted: Quoted
    z: Array
    seed: int
    rows: list[Row]
    averages: list[Average]
    error_floor: list[Row]
    prior_sensitivity: list[Row]
    notes: list[str]
    gp: Row | None = None
    theories: list[TheoryRow] = field(default_factory=list)
    crossing: list[CrossingRow] = field(default_factory=list)

    @property
    def scale(self) -> Scale:
        return self.quoted.scale
