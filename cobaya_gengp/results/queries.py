"""The quantiles, draws and moments of any quantity, at any redshifts."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.mixture import ONE_SIGMA
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, Quantity
from cobaya_gengp.physics.curves.limits import gives, is_gaussian_in
from cobaya_gengp.results import requests
from cobaya_gengp.results.bands import QUANTILE_DRAWS, band_of, band_of_draws, caveats
from cobaya_gengp.results.drawing import MOST_JOINT_VALUES
from cobaya_gengp.results.evaluation import Conventions, Draws, evaluated
from cobaya_gengp.results.functions import Function, UserQuantity, name_of
from cobaya_gengp.results.named import DRIFT_NAMES, named_quantity, require_measured
from cobaya_gengp.results.prior import prior_ensemble
from cobaya_gengp.results.samples import Samples
from cobaya_gengp.results.scale import RELATIVE, SOUND_HORIZON, Scale
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import Model

log = logging.getLogger("gengp")

# A value, or a mean and a standard deviation.
Omegam = float | Sequence[float] | None


class Queries:
    """The part of a Posterior that reads its curves."""

    ensemble: Ensemble
    samples: Samples
    datasets: tuple[Dataset, ...]
    scale: Scale
    priors: Mapping[str, Any]
    diagnostics: Mapping[str, Any]

    @property
    def model(self) -> Model:
        """The curve, kernel, data and priors that were fitted."""
        return self.ensemble.model

    @property
    def has_arbitrary_scale(self) -> bool:
        """Whether H is in made-up units, as with supernovae alone."""
        return self.diagnostics.get("arbitrary_scale", False)

    @cached_property
    def H0(self) -> Array:
        """The 15.87%, 50% and 84.13% quantiles of H(0), in km/s/Mpc.

        They are NaN unless `measures_scale`. BAO then give ``samples.interval("hrdrag")``.

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").H0.round(-1)
        array([60., 70., 70.])
        """
        if self._lacks_scale:
            instead = "samples.interval('hrdrag') and " * (self.scale == SOUND_HORIZON)
            log.warning(f"H0 is not measured, and so is NaN; these data give {instead}E(z)")
            return np.full(3, np.nan)
        return self.sampled_H0

    @cached_property
    def sampled_H0(self) -> Array:
        """The quantiles of H(0) in the samples, be it only the prior's. For diagnostics."""
        if self.ensemble.has_curves and "H0" in self.samples.columns:
            return self.samples.interval("H0")
        today, levels = np.zeros(1), np.array(ONE_SIGMA)
        band = band_of(self.model, self.ensemble.differentiable, QUANTITIES["H"], today, levels)
        return band.quantiles[:, 0]

    @cached_property
    def _prior(self) -> Ensemble | None:
        return prior_ensemble(self.model, self.priors, seed=0)

    @property
    def _lacks_scale(self) -> bool:
        return self.has_arbitrary_scale or self.scale in (SOUND_HORIZON, RELATIVE)

    def excluded_mass(self, order: int) -> float:
        """The posterior mass whose curves are too rough to have a derivative of H.

        It is left out of anything that needs that derivative.

        Parameters
        ----------
        order : int
            Of the derivative.

        Returns
        -------
        float
            From 0 to 1. For a GP on H, it is the mass with nu <= `order`.

        Examples
        --------
        >>> gengp.fit("cc32", "se").excluded_mass(2)
        0.0
        """
        columns, weights = self.samples.columns, self.samples.weights  # the ensemble may be thinned
        values = {
            name: columns[name][:, None] if name in columns else column[:1]
            for name, column in self.ensemble.values.items()
        }
        kept = Ensemble(self.model, values, weights).has_derivative(order)
        return float(weights[~kept].sum() / weights.sum())

    def quantity(self, name: str, data: str | None = None) -> Quantity:
        """The definition of a quantity, with its `latex` label and its `unit`.

        Parameters
        ----------
        name, data : str
            As for `quantiles`.

        Returns
        -------
        Quantity

        Examples
        --------
        >>> gengp.fit("cc32", theory="lcdm").quantity("D_L").unit
        'Mpc'
        """
        return named_quantity(name, self.model, data)

    def quantiles(
        self,
        name: str | Function,
        z: ArrayLike,
        probabilities: ArrayLike = ONE_SIGMA,
        *,
        omegam: Omegam = None,
        rdrag_power: int = 0,
        data: str | None = None,
        seed: int = 0,
    ) -> Array:
        """The posterior's band of a quantity. No value depends on the other redshifts.

        Parameters
        ----------
        name : str or callable
            - "H", "dH", "d2H", "d3H", "d4H": H and its derivatives by z, in km/s/Mpc.
            - "E", "q", "j", "Om", "f_de", "w": the shape of the expansion, and dark energy.
            - "Omega_m", "Omega_de": shares of the critical density at z; and "age", in Gyr.
            - "phi", "V": a scalar field's path since today, in reduced Planck masses, and its
              potential over today's critical density. phi is undefined where w < -1.
            - "D_M", "D_A", "D_L", "D_H", "D_V" in Mpc, and the distance modulus "mu".
            - "H0_D_M_over_c" and its like, and "mu_plus_5logh": the same without the scale of H.
            - "fsigma8", "sigma8", "f", "D": the growth of structure.
            - "drift" in magnitudes, and "eta" = 10^(drift/5).
            - "y", "dy", ... "d4y": for plain data.
            - A function of `cosmo` and z, which asks for these as `Measurement`'s `predict` does,
              at any redshifts.
        z : float or array_like
            Redshifts, or the x of plain data.
        probabilities : float or array_like
            By default 15.87%, 50% and 84.13%.
        omegam : float or (float, float), optional
            A value, or a mean and an error, which a GP on H needs for "w" and "f_de".
        rdrag_power : int
            Multiplies by this power of each sample's r_d in Mpc: 1 for H r_d, -1 for D / r_d.
        data : str, optional
            The name of the data set whose drift is meant, if several drift.
        seed : int
            Of the 20,000 draws behind any quantity that is not linear in the GP.

        Returns
        -------
        ndarray
            Of shape (len(probabilities), len(z)), over the curves on which the quantity is
            defined. It is NaN where those are under half, and for w where the sign of the
            density is not known.

        Raises
        ------
        InputError
            If the data do not measure the quantity. The message says what to ask for instead.

        Examples
        --------
        >>> rec = gengp.fit("desi_dr2", theory="lcdm")
        >>> lower, median, upper = rec.quantiles("E", [0.5, 1.0])
        >>> median.round(1)
        array([1.3, 1.8])
        >>> rec.quantiles("D_M", 0.51, 0.5, rdrag_power=-1).round()
        array([[13.]])
        >>> rec.quantiles(lambda cosmo, z: cosmo("D_M", z) / cosmo("D_H", z), 0.51, 0.5).round(1)
        array([[0.6]])
        """
        if callable(name):
            levels = requests.checked_levels(probabilities)
            drawn = self.draws(
                name, z, QUANTILE_DRAWS, seed, omegam=omegam, rdrag_power=rdrag_power, data=data
            )
            return band_of_draws(drawn, levels, name_of(name))
        (wanted,), redshifts = self._measured([name], rdrag_power, data), self._redshifts(z)
        conventions = Conventions(requests.checked_omegam(omegam), rdrag_power)
        levels = requests.checked_levels(probabilities)
        differentiable = cache(partial(self._differentiable, what=name))
        band = band_of(self.model, differentiable, wanted, redshifts, levels, conventions, seed)
        for caveat in caveats(band, wanted, redshifts):
            log.warning(caveat)
        return band.quantiles

    def prior_quantiles(
        self,
        name: str,
        z: ArrayLike,
        probabilities: ArrayLike = ONE_SIGMA,
        *,
        data: str | None = None,
    ) -> Array:
        """The band that the prior alone gives, to show how much the data have added.

        Parameters
        ----------
        name : str
            "w" or "f_de", for any curve but H; or "drift" or "eta".
        z, probabilities, data
            As for `quantiles`.

        Returns
        -------
        ndarray
            Of shape (len(probabilities), len(z)). It is NaN for a chain whose prior we cannot
            draw from, and wherever `quantiles` would be.

        Examples
        --------
        >>> rec = gengp.fit("desi_dr2", theory="wcdm", priors={"w": [-2, 0]})
        >>> rec.prior_quantiles("w", 0.5, [0.25, 0.75]).round(1)
        array([[-1.5],
               [-0.5]])
        """
        wanted, redshifts = self.quantity(name, data), self._redshifts(z)
        is_dark_energy = wanted.needs_omegam and gives(self.model.curve, wanted)
        if not (is_dark_energy or name in DRIFT_NAMES):
            raise InputError(
                "the prior's band is that of drift or eta, or of w or f_de under any curve but H"
            )
        levels = requests.checked_levels(probabilities)
        if (prior := self._prior) is None:
            return np.full((len(levels), len(redshifts)), np.nan)
        band = band_of(
            self.model, prior.differentiable, wanted, redshifts, levels, count=len(prior)
        )
        return band.quantiles

    def draws(
        self,
        name: str | Function,
        z: ArrayLike,
        n: int = 1000,
        seed: int = 0,
        *,
        omegam: Omegam = None,
        rdrag_power: int = 0,
        data: str | None = None,
    ) -> Array:
        """Whole curves of one quantity, drawn from the posterior with equal weights.

        Parameters
        ----------
        name, z, omegam, rdrag_power, data
            As for `quantiles`.
        n : int
            How many curves.
        seed : int
            The same call with the same seed gives the same curves.

        Returns
        -------
        ndarray
            Of shape (n, len(z)): one curve to a row, NaN where the quantity is undefined.

        Examples
        --------
        Distance moduli with their covariance, as for calibrating quasars:

        >>> mu = gengp.fit("cc32", theory="lcdm").draws("mu", [0.5, 1.0, 1.5], n=2000)
        >>> mu.mean(axis=0).round()
        array([42., 44., 45.])
        >>> np.cov(mu, rowvar=False).shape
        (3, 3)
        """
        if callable(name):
            conventions = Conventions(requests.checked_omegam(omegam), rdrag_power)
            return self._draws_of_function(name, z, n, seed, conventions, data)
        drawn = self.joint_draws(
            [name], z, n, seed, omegam=omegam, rdrag_power=rdrag_power, data=data
        )
        return drawn[name]

    def joint_draws(
        self,
        names: Sequence[str],
        z: ArrayLike,
        n: int = 1000,
        seed: int = 0,
        *,
        omegam: Omegam = None,
        rdrag_power: int = 0,
        data: str | None = None,
    ) -> dict[str, Array]:
        """Several quantities of the same curves, which have all the derivatives needed.

        Parameters
        ----------
        names : sequence of str
            Any of those that `quantiles` takes.
        z, n, seed, omegam, rdrag_power, data
            As for `draws`.

        Returns
        -------
        dict of str to ndarray
            For each name, an array of shape (n, len(z)).

        Examples
        --------
        >>> drawn = gengp.fit("cc32", theory="lcdm").joint_draws(["D_L", "D_A"], 1.0, n=3)
        >>> (drawn["D_L"] / drawn["D_A"]).ravel()
        array([4., 4., 4.])
        """
        return self.draws_with_parameters(
            names, z, n, seed, omegam=omegam, rdrag_power=rdrag_power, data=data
        ).curves

    def draws_with_parameters(
        self,
        names: str | Sequence[str],
        z: ArrayLike,
        n: int = 1000,
        seed: int = 0,
        *,
        omegam: Omegam = None,
        rdrag_power: int = 0,
        data: str | None = None,
    ) -> Draws:
        """The curves of `joint_draws`, and the parameters that belong to each.

        Parameters
        ----------
        names : str or sequence of str
            Any of those that `quantiles` takes.
        z, n, seed, omegam, rdrag_power, data
            As for `draws`.

        Returns
        -------
        curves : dict of str to ndarray
            For each name, an array of shape (n, len(z)).
        parameters : dict of str to ndarray
            Those of `samples`, each of shape (n,); but not Mb, nor H0 and rdrag if they are not
            measured.

        Examples
        --------
        >>> curves, parameters = gengp.fit("cc32", theory="lcdm").draws_with_parameters("Om", 1.0)
        >>> np.allclose(curves["Om"][:, 0], parameters["omegam"])
        True
        """
        names = [names] if isinstance(names, str) else list(names)
        wanted, redshifts = self._measured(names, rdrag_power, data), self._redshifts(z)
        order = max(quantity.order_at(redshifts) for quantity in wanted)
        requests.require_affordable(n, len(redshifts) * (order + 1) + self.model.spec.cells)
        conventions = Conventions(requests.checked_omegam(omegam), rdrag_power)
        ensemble = self._differentiable(order, ", ".join(names))
        curves, values = evaluated(ensemble, wanted, redshifts, n, seed, conventions)
        parameters = Samples.of(self.model.priors, values, np.ones(n))
        columns = parameters.with_H0(values["H0"][:, 0], values.get("rdrag")).columns
        columns |= {name: column[:, 0] for name, column in values.items()}
        listed = [*self.samples.columns, *["omegam"] * (omegam is not None)]
        hidden = ("H0", "rdrag") if self._lacks_scale else ()
        return Draws(
            {name: curves[quantity.name] for name, quantity in zip(names, wanted, strict=True)},
            {name: columns[name] for name in listed if name in columns and name not in hidden},
        )

    def moments(self, z: ArrayLike, orders: Sequence[int] = (0,)) -> tuple[Array, Array]:
        """The exact mean and joint covariance of derivatives of H, for a GP on H.

        With free nu the variance diverges as nu falls to the order: prefer `quantiles` there. For
        any other quantity or curve, take the mean and covariance of `draws`.

        Parameters
        ----------
        z : float or array_like
            Redshifts.
        orders : sequence of int
            Of the derivatives, from 0 to 4.

        Returns
        -------
        mean, covariance : ndarray
            In km/s/Mpc and its square, by order and within each by redshift.

        Examples
        --------
        >>> mean, covariance = gengp.fit("cc32", "se").moments([0.0, 1.0], orders=(0, 1))
        >>> covariance.shape
        (4, 4)
        """
        if not is_gaussian_in(self.model.curve, *self._measured(["H"], 0, None)):
            raise InputError("moments are those of a GP on H; take them from joint_draws instead")
        redshifts = self._redshifts(z)
        if not len(orders) or not set(orders) <= set(range(5)):
            raise InputError(f"orders must be taken from 0 to 4, not {orders!r}")
        if (size := len(redshifts) * len(orders)) > MOST_JOINT_VALUES:
            raise InputError(
                f"{size} values (redshifts times derivative orders) are too many to treat jointly; "
                f"the limit is {MOST_JOINT_VALUES}"
            )
        ensemble = self._differentiable(max(orders), "the covariance")
        return ensemble.moments(redshifts, list(orders))

    def _draws_of_function(
        self,
        function: Function,
        z: ArrayLike,
        n: int,
        seed: int,
        conventions: Conventions,
        data: str | None,
    ) -> Array:
        own = UserQuantity.of(function, self._redshifts(z), partial(self.quantity, data=data))
        if own.asked.max() > own.z.max():
            self._redshifts(own.asked)  # for its warning
        self._require_rdrag(conventions.rdrag_power)
        wanted = list(own.quantities.values())
        order = max(quantity.order_at(own.asked) for quantity in wanted)
        requests.require_affordable(
            n, len(own.asked) * (order + len(wanted)) + self.model.spec.cells
        )
        ensemble, plain = (
            self._differentiable(order, name_of(function)),
            Conventions(conventions.omegam),
        )
        curves, values = evaluated(ensemble, wanted, own.asked, n, seed, plain)
        if self._lacks_scale:
            own.require_scale_free(curves, values, conventions.rdrag_power)
        return conventions.factor(values) * own.evaluate(curves, values)

    def _require_rdrag(self, rdrag_power: int) -> None:
        if rdrag_power and "rdrag" not in self.ensemble.values:
            raise InputError("this result has no rdrag: it has no BAO data")

    def _measured(self, names: Sequence[str], rdrag_power: int, data: str | None) -> list[Quantity]:
        if not names:
            raise InputError("name at least one quantity")
        wanted = [self.quantity(name, data) for name in names]
        if data is not None and not set(names) & set(DRIFT_NAMES):
            raise InputError("data= chooses among drifts, so it goes with drift or eta")
        self._require_rdrag(rdrag_power)
        for quantity in wanted if self._lacks_scale else ():
            require_measured(quantity, self.scale, rdrag_power)
        return wanted

    def _redshifts(self, z: ArrayLike) -> Array:
        return requests.checked_redshifts(z, self.model.curve, self.datasets)

    def _differentiable(self, order: int, what: str) -> Ensemble:
        ensemble = self.ensemble.differentiable(order)
        if ensemble is not self.ensemble:
            left_out, nu = self.excluded_mass(order), order - self.model.curve.smoother_by
            log.warning(f"{what}: given nu > {nu}, which leaves out {left_out:.1%} of the mass")
        return ensemble
