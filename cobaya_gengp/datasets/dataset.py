"""One set of measurements with its covariance."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import InputError
from . import checks, units
from .array_input import ArrayInput, floats
from .drifts import STEP_REDSHIFT, parse_drift
from .matrices import Covariance
from .scatter import parse_scatter, rescaled
from .velocities import parse_velocity, velocity_errors

_DRIFTING_KINDS = ("sn", "hubble", "bao", "distance")


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Gaussian measurements, in rows sorted by redshift, then quantity, value and error.

    Make one with `load_data` or `Dataset.from_arrays`. It never changes: its arrays are
    read-only, and its methods return new sets.

    Attributes
    ----------
    name, label : str
        Its name in messages and parameters, and that in figures and tables.
    kind : str
        "hubble" (H in km/s/Mpc), "bao" (distances over the sound horizon), "sn" (distance moduli
        in mag, with a free zero point), "distance" (in Mpc), "expansion" (H/H0), "growth"
        (f sigma8), "early" or "cmb" (with no redshifts), or "xy" (any y, with x in `z`).
    z, z_helio, values : ndarray, shape (n,)
        The redshifts, those in the frame of the Sun, and the measurements.
    cov : ndarray, shape (n, n)
        The covariance of `values`.
    quantities : tuple of str
        What each row measures, such as "DM_over_rs".
    extra : dict of ndarray
        "z_source" for lenses, and "fiducial_H_DA" in km/s for growth rates; 0 means none.
    drift : {None, "step", "power", "gp"}
        A systematic for which a fit allows. A step applies below `drift_z`.
    scatter : dict or None
        The prior on NAME_scatter, an unknown error that every row has besides those of `cov`.
    family : str or None
        Sets of one family rest on the same observations.
    citations : tuple of str
        BibTeX keys.

    Examples
    --------
    >>> (desi,) = gengp.load_data("desi_dr2")
    >>> len(desi), desi.quantities[0], float(desi.z[0])
    (13, 'DV_over_rs', 0.295)
    """

    name: str
    kind: str
    z: Array
    values: Array
    cov: Array
    quantities: tuple[str, ...]
    z_helio: Array
    family: str | None = None
    citations: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()
    label: str = ""
    axis_labels: tuple[str, str] = ("x", "y")
    priors: Mapping[str, Any] = field(
        default_factory=dict
    )  # on what its probe integrates out; set by a model
    covariance: Covariance = field(default=Covariance(np.empty(0)))  # follows `cov`
    extra: Mapping[str, Array] = field(default_factory=dict)
    drift: str | None = None  # It is part of the model, so the checksum leaves it out.
    drift_z: float = STEP_REDSHIFT
    scatter: Mapping[str, Any] | None = None  # The checksum leaves it out too.
    unit_factor: float = 1.0  # what turned the table's unit, which is a scatter's, into ours
    definition: Any = field(default=None, compare=False)  # a user's functions; never stored
    # Of the whole CMB, as `early.py` describes. Stored checksums predate it, and leave it out.
    supplement: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self.label or self.name)
        if self.covariance.matrix is not self.cov:
            object.__setattr__(self, "covariance", Covariance(self.cov))
        for array in (self.z, self.values, self.cov, self.z_helio, *self.extra.values()):
            array.flags.writeable = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The pickle of an earlier release lacks these, which have no default on the class.
        vars(self).update({"priors": {}, "extra": {}} | state)
        self.__post_init__()

    def __len__(self) -> int:
        return len(self.z)

    def __repr__(self) -> str:
        return f"Dataset({self.name!r}, kind={self.kind!r}, {len(self)} rows)"

    @classmethod
    def from_arrays(
        cls,
        z: ArrayLike,
        values: ArrayLike,
        errors: ArrayLike | None = None,
        cov: ArrayLike | Covariance | None = None,
        kind: str | None = None,
        name: str = "data",
        quantities: Sequence[str] | str | None = None,
        z_helio: ArrayLike | None = None,
        *,
        z_source: ArrayLike | None = None,
        fiducial_omegam: ArrayLike | None = None,
        fiducial_H_DA: ArrayLike | None = None,
        drift: str | Mapping[str, float] | None = None,
        scatter: Any = None,
        velocity: float | None = None,
        unit: Any = None,
        label: str = "",
        check_values: bool = True,
    ) -> Self:
        """Check and sort measurements.

        Parameters
        ----------
        z, values : array_like, shape (n,)
            The redshifts, and the measurements in the units of their `kind`. The units of astropy
            quantities, here and below, are converted.
        errors : float or array_like, optional
            Standard deviations, in the units of `values`.
        cov : array_like, shape (n, n), optional
            The whole covariance. Given both, `errors` must agree with its diagonal.
        kind : str, optional
            As in `Dataset`. With none, the values must look like H(z) in km/s/Mpc.
        name, label : str, optional
            Its name in messages and parameters, and that in figures.
        quantities : str or sequence of str, optional
            What the rows measure. BAO need "DM_over_rs", "DH_over_rs", "DV_over_rs", "F_AP" or
            "f_sigma8"; distances need "D_L", "D_A", "D_M" or "D_dt".
        z_helio : array_like, optional
            Heliocentric redshifts of supernovae.
        z_source : array_like, optional
            The source's redshift for each "D_dt", whose `z` is that of the lens.
        fiducial_omegam, fiducial_H_DA : float or array_like, optional
            The cosmology in which each growth rate was measured: Omega_m of flat LCDM, or
            H(z) D_A(z) in km/s. A row with 0 is not corrected.
        drift : str or dict, optional
            As in `with_drift`.
        scatter : float, list or dict, optional
            As in `with_scatter`.
        velocity : float, optional
            As in `with_velocity`.
        unit : str, optional
            Another unit of the values and errors, as astropy spells it.
        check_values : bool
            Refuse values that seem to be of another quantity, or in other units.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> gengp.Dataset.from_arrays([0.1, 0.4], [460, 2200], [30, 150], kind="distance",
        ...                           quantities="D_L", name="sirens")
        Dataset('sirens', kind='distance', 2 rows)
        """

        extra = {"z_source": z_source, "fiducial_H_DA": fiducial_H_DA}
        extra["fiducial_omegam"] = fiducial_omegam
        given = ArrayInput(name, kind, z, units.agreed(units.unit_of(values), unit, name))
        data = cls(
            name, label=label, **given.fields(values, errors, cov, quantities, z_helio, extra)
        )
        data = data.with_drift(drift).with_scatter(scatter).with_velocity(velocity)
        if check_values:
            given.check_plausible(
                data.values, data.cov, data.quantities, data.extra, velocity is not None
            )
        data = data.sorted()
        # A Covariance is taken as symmetric, and is not factorised until `factor` is asked for.
        return data if isinstance(cov, Covariance) else data.factorised()

    def factorised(self) -> Self:
        """Itself, once its covariance is known to be positive definite."""
        if (row := self.covariance.cholesky[1]) is not None:
            raise InputError(
                f"{self.files[-1].name if self.files else self.name}: the covariance is not "
                f"positive definite, first at the row with z = {self.z[row]:g}"
            )
        return self

    @property
    def identifier(self) -> str:
        """The form of its name that begins the names of its own parameters."""
        return re.sub(r"^(?=\d)", "data_", re.sub(r"\W", "_", self.name, flags=re.ASCII))

    @property
    def is_forecast(self) -> bool:
        """Whether it has only redshifts and errors, and placeholders for its values."""
        return checks.RELATIVE_ERROR in self.extra

    @property
    def errors(self) -> Array:
        """The standard deviation of each row, in the units of `values`."""
        return np.sqrt(np.diag(self.cov))

    @property
    def factor(self) -> Array:
        """The lower Cholesky factor of the covariance."""
        return self.factorised().covariance.cholesky[0]

    @cached_property
    def log_normalisation(self) -> float:
        """-ln|2 pi C| / 2: what turns -chi2/2 into a normalised log-likelihood."""
        log_pivots = np.log(np.diag(self.factor))
        return float(-log_pivots.sum() - len(self) * np.log(2 * np.pi) / 2)

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the kind, quantities and numbers. Chains store it, so its recipe is fixed.

        Numbers count to 32 bits of mantissa (about 10 digits), so that neither a platform's last
        bits nor writing 19.6**2 as 384.16 alters it.
        """
        data = self.sorted()
        inverse = data.covariance.digest
        words = (data.kind, *data.quantities, *([inverse] if inverse else []))
        digest = hashlib.sha256(" ".join(words).encode())
        extra = (data.extra[name] for name in sorted(data.extra))
        for numbers in (data.z, data.z_helio, data.values, *([] if inverse else data.cov), *extra):
            mantissa, exponent = np.frexp(numbers)
            rounded = np.ldexp(np.rint(np.ldexp(mantissa, 32)), exponent - 32)
            digest.update((rounded + 0.0).astype("<f8").tobytes())  # Adding zero turns -0 into 0.
        return digest.hexdigest()

    def subset(self, rows: ArrayLike) -> Self:
        """Return some of the rows, with their covariance.

        Parameters
        ----------
        rows : array_like
            A mask, or indices. Each row is taken once, and they keep their present order.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> (cc,) = gengp.load_data("cc32")
        >>> len(cc.subset(cc.z > 1.5))
        3
        """
        selection = np.asarray(rows)
        kept = np.unique(np.arange(len(self))[selection]) if selection.size else selection
        checks.check_row_count(kept.size, f"the selection from {self.name}")
        return self._take(kept)

    def with_values(self, values: ArrayLike) -> Self:
        """The same rows and covariance, with other measured values: a mock.

        Parameters
        ----------
        values : array_like, shape (n,)
            In the order and the units of the present ones.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> (cc,) = gengp.load_data("cc32")
        >>> float(cc.with_values(cc.values + 1).values[0])
        70.0
        """
        what = f"{self.name}: the unit of the values"
        scale = units.factor(units.unit_of(values), units.UNITS.get(self.kind), what)
        numbers = floats(values, f"{self.name}, values") * scale
        if numbers.shape != self.values.shape or not np.isfinite(numbers).all():
            raise InputError(f"{self.name}: the new values must be {len(self)} finite numbers")
        return replace(self, values=numbers)

    def with_truth(self, values: ArrayLike) -> Self:
        """Replace the values, and make a forecast's errors in per cent those of the new ones.

        Parameters
        ----------
        values : array_like, shape (n,)
            The true values, with no noise.

        Returns
        -------
        Dataset
            One that is no longer a forecast.

        Examples
        --------
        >>> import pandas
        >>> survey = pandas.DataFrame({"z": [0.5], "H_error_percent": [2.0]})
        >>> gengp.load_data(survey, forecasts=True)[0].with_truth([90.0]).errors
        array([1.8])
        """
        data = self.with_values(values)
        if not self.is_forecast:
            return data
        extra = dict(self.extra)
        # A placeholder is not always 1: D_A / r_d has become D_M / r_d, along with its error.
        scale = np.where(extra.pop(checks.RELATIVE_ERROR) > 0, np.abs(data.values / self.values), 1)
        return replace(data, cov=self.cov * np.outer(scale, scale), extra=extra).factorised()

    def with_drift(self, drift: str | Mapping[str, float] | None) -> Self:
        """The same measurements, with a systematic for which a fit will allow.

        Parameters
        ----------
        drift : {"step", "power", "gp", None} or dict
            A step lies at z = 0.1, or where {"step": z} or "step:z" puts it. Only supernovae,
            H, BAO and distances can drift.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> gengp.load_data("union3")[0].with_drift({"step": 0.2}).drift_z
        0.2
        """
        form, step = parse_drift(drift, self.name)
        if form and (self.kind not in _DRIFTING_KINDS or set(self.quantities) <= {checks.GROWTH}):
            raise InputError(
                f"{self.name}: only supernovae, H, BAO and distances can have a `drift`, "
                f"not {self.kind} data"
            )
        return replace(self, drift=form, drift_z=step)

    def with_scatter(self, scatter: Any) -> Self:
        """Return the same measurements, with an intrinsic scatter added in quadrature.

        Parameters
        ----------
        scatter : float, list, dict or None
            In the unit in which the values were given. A number is added to the errors. A prior,
            such as [0, 1], makes it the parameter NAME_scatter of a fit. None changes nothing.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> data = gengp.Dataset.from_arrays([0.5], [90.0], [3.0])
        >>> data.with_scatter(4).errors, data.with_scatter([0, 10]).scatter
        (array([5.]), {'min': 0.0, 'max': 10.0})
        """
        if scatter is None:
            return self
        if self.kind in checks.WITHOUT_REDSHIFTS:
            raise InputError(f"{self.name}: the rows of the CMB share no unit, and so no `scatter`")
        parsed = rescaled(parse_scatter(scatter, self.name), self.unit_factor)
        if isinstance(parsed, dict):
            return replace(self, scatter=parsed)
        if getattr(self.definition, "log_likelihood", None):  # its errors only guide the sampler
            raise InputError(f"{self.name} has its own log_likelihood; add the scatter there")
        return self.with_error_floor(parsed)

    def with_velocity(self, velocity: float | None) -> Self:
        """Return the same distances or supernovae, with errors that include their own motion.

        Parameters
        ----------
        velocity : float or None
            The scatter of peculiar velocities along the line of sight, in km/s. Each row moves
            independently. None changes nothing.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> maser = gengp.Dataset.from_arrays([0.01], [42], [3], kind="distance", quantities="D_A")
        >>> maser.with_velocity(280).errors.round(1)
        array([5.])
        """
        if velocity is None:
            return self
        speed = parse_velocity(velocity, self.kind, self.name)
        return self._with_added(velocity_errors(self.z, self.quantities, speed))

    def with_error_floor(self, sigma: float) -> Self:
        """Return a copy with an independent error added in quadrature to every row.

        Parameters
        ----------
        sigma : float
            In the units of `values`.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> data = gengp.Dataset.from_arrays([0.5], [90.0], [3.0])
        >>> data.with_error_floor(4.0).errors
        array([5.])
        """
        if not 0 <= sigma < np.inf:
            raise InputError(f"an error floor must be zero or more, not {sigma}")
        return self._with_added(np.full(len(self), sigma))

    def _with_added(self, errors: Array) -> Self:
        if not errors.any():
            return self
        if np.any(self.extra.get(checks.RELATIVE_ERROR, 0)):
            raise InputError(
                f"{self.name}: errors in per cent have no size until they have values; "
                "add to them when you fit the mock"
            )
        covariance = self.covariance.plus_diagonal(errors**2)
        return replace(self, cov=covariance.matrix, covariance=covariance)

    def sorted(self) -> Self:
        """Return a copy with its rows in the standard order, which `with_values` may have left."""
        keys = [self.z, np.array(self.quantities), self.values, np.diag(self.cov), self.z_helio]
        keys += [self.extra[name] for name in sorted(self.extra)]
        return self._take(np.lexsort(keys[::-1]))

    def _take(self, rows: Array) -> Self:
        if np.array_equal(rows, np.arange(len(self))):
            return self
        covariance = self.covariance.take(rows)
        return replace(
            self,
            z=self.z[rows],
            values=self.values[rows],
            cov=covariance.matrix,
            covariance=covariance,
            quantities=tuple(self.quantities[row] for row in rows),
            z_helio=self.z_helio[rows],
            extra={name: column[rows] for name, column in self.extra.items()},
        )
