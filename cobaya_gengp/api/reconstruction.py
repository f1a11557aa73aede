"""The result that users get."""

from __future__ import annotations

import inspect
import os
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

from numpy.typing import ArrayLike

from cobaya_gengp.results.fits import optimized_of
from cobaya_gengp.results.functions import Function
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.queries import Omegam
from cobaya_gengp.results.significance import Significance
from cobaya_gengp.verdicts.significance import against, against_lcdm, against_no_drift


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(Posterior):
    """H(z) and all that follows from it, as `fit`, `load_fit` and `load_chain` give it.

    Attributes
    ----------
    samples : Samples
        The weighted samples of its parameters.
    method : str
        "marginalized" or "optimized".
    datasets : tuple of Dataset
        The measurements behind it.
    other_likelihoods : tuple of str
        The names of any likelihoods of a chain whose data we cannot read.
    log_evidence, log_evidence_error : float or None
        ln Z with all constants, and its Monte Carlo error; None where that is unknown. Two are
        comparable if their `data_key` is the same.
    log_likelihood : float or None
        ln L of an optimised fit, with all constants.
    priors : dict
        Every prior that was used, the defaults too.
    diagnostics : dict
        How well it converged, such as "effective_samples" and "H0_monte_carlo_error".

    Examples
    --------
    >>> rec = gengp.fit("cc32", mean="zero")
    >>> rec.H0.round()
    array([62., 68., 74.])
    >>> rec.quantiles("H", [0.5, 1.0]).shape
    (3, 2)
    """

    __signature__ = inspect.Signature()  # users never make one, so `help` shows no constructor

    @classmethod
    def of(cls, posterior: Posterior) -> Self:
        result = cls(**{field.name: getattr(posterior, field.name) for field in fields(posterior)})
        vars(result).update(vars(posterior))  # and all that it has worked out
        return result

    @cached_property
    def optimized(self) -> Reconstruction | None:
        """The plug-in fit of the same model; None if it has likelihoods that we cannot evaluate.

        For a theory it is the best fit. For a GP it holds the hyperparameters at their best values.

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").optimized.method
        'optimized'
        """
        best = optimized_of(self)
        return best if best is None or isinstance(best, Reconstruction) else self.of(best)

    def against(self, other: Any, seed: int = 0) -> Significance:
        """How strongly the data prefer this model to another. Neither need hold the other.

        ln B says which of the two predicted the data better. The significance says how rarely
        ln B would be so large if the other were true. It is from mocks of the other's posterior
        and, if that model holds LCDM, of LCDM; the lesser is quoted.

        Parameters
        ----------
        other : Reconstruction, Theory or str
            A fit to the same data, a theory, or the name of a theory or a curve. Those are fitted
            with this fit's data, and its priors on the parameters that both have. A curve has its
            default kernel and hyperpriors.
        seed : int
            Of the mocks, and of the other fit.

        Returns
        -------
        Significance
            With the same fields as from `against_lcdm`.

        Raises
        ------
        InputError
            If the two differ in their data or normal priors, or if either has no evidence.

        Examples
        --------
        >>> cpl = gengp.fit(["desi_dr2", "union3", "planck_early"], theory="cpl")
        >>> test = cpl.against("wcdm")
        >>> test.log_bayes_factor > 0, test.sigma > 3
        (True, True)
        """
        return against(self, other, seed)

    def against_lcdm(self, seed: int = 0) -> Significance:
        """How strongly the data prefer this dark energy to a cosmological constant.

        Both models have the same data, priors and drifts. The significance is from mocks of those
        data, or by Wilks' theorem where that holds, as it does for wCDM and CPL.

        Parameters
        ----------
        seed : int
            Of the mocks, and of the fit of LCDM.

        Returns
        -------
        Significance
            With `log_bayes_factor`, `delta_chi2`, `p_value` and `sigma`.

        Raises
        ------
        InputError
            Unless the result is a marginalised fit of a model that holds LCDM.

        Examples
        --------
        >>> test = gengp.fit(["desi_dr2", "union3"], theory="wcdm").against_lcdm()
        >>> test.delta_chi2 < 0 < test.sigma
        True
        """
        return against_lcdm(self, seed)

    def against_no_drift(self, seed: int = 0, *, data: str | None = None) -> Significance:
        """How strongly the data prefer their drift to none, under the same curve or theory.

        Parameters
        ----------
        seed : int
            Of the mocks, and of the fit without the drift.
        data : str, optional
            The name of the data set whose drift is tested, while any others stay in both models.
            By default all the drifts are tested together.

        Returns
        -------
        Significance
            With the same fields as from `against_lcdm`.

        Raises
        ------
        InputError
            If no data set drifts, or if the result has no evidence.

        Examples
        --------
        >>> data = ["desi_dr2", "planck_early", {"name": "union3", "drift": "power"}]
        >>> round(gengp.fit(data, theory="lcdm").against_no_drift().sigma)
        2
        """
        return against_no_drift(self, seed, data)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole result to fit.npz, for `load_fit` and `gengp report`.

        Parameters
        ----------
        path : str or path
            The folder, which is made if need be. An earlier fit there is replaced, and the report
            of that fit is removed.

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").save("results/lcdm")
        >>> gengp.load_fit("results/lcdm").samples.fitted
        ['H0', 'omegam']
        """
        from cobaya_gengp.report.saving import save_fit

        save_fit(self, path)

    def plot(
        self,
        name: str | Function,
        ax: Any = None,
        *,
        z: ArrayLike | None = None,
        omegam: Omegam = None,
        data: str | None = None,
        color: Any = None,
        label: str | None = None,
        references: bool = True,
        band_95: bool = True,
        prior: bool = False,
        seed: int = 0,
    ) -> Any:
        """Draw one panel of a report, in the current Matplotlib style.

        Parameters
        ----------
        name : str or callable
            Any quantity or function that `quantiles` takes; "data" or "residuals"; or
            "potential", for V against phi.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.
        z : array_like, optional
            The redshifts. By default they span the data.
        omegam : float or (float, float), optional
            As for `quantiles`.
        data : str, optional
            For "data" and "residuals", the name of a data set or the quantity of its rows. For
            "drift" and "eta", the data set whose drift is meant.
        color : optional
            Of the band, in any form that Matplotlib takes.
        label : str, optional
            Of the band in a legend. By default, the model's name.
        references : bool
            Whether to draw LCDM and CPL.
        band_95 : bool
            Whether to draw the 95% band around the 68% band.
        prior : bool
            Whether to draw the 68% band of `prior_quantiles`.
        seed : int
            Of any draws.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> axes = gengp.fit("cc32", theory="lcdm").plot("H", band_95=False)
        >>> axes.figure.savefig("hubble.png")
        """
        from cobaya_gengp.report.figures.plot import plot  # matplotlib loads slowly

        return plot(
            self,
            name,
            ax,
            z=z,
            omegam=omegam,
            data=data,
            color=color,
            label=label,
            references=references,
            band_95=band_95,
            prior=prior,
            seed=seed,
        )

    def _repr_html_(self) -> str:
        from cobaya_gengp.report.page import notebook_summary

        return notebook_summary(self)
