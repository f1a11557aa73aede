"""`Measurement`: data that a user's own function predicts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.array_input import ArrayInput, floats
from cobaya_gengp.datasets.checks import ROW_LABELS
from cobaya_gengp.errors import InputError
from cobaya_gengp.parameters import Role
from cobaya_gengp.physics.probes import probe_of
from cobaya_gengp.physics.probes.definition import Definition
from cobaya_gengp.physics.probes.measured import ROW, Measured
from cobaya_gengp.physics.probes.noise import SCATTER, parameter_with_prior
from cobaya_gengp.physics.trials import Trials
from cobaya_gengp.priors import Priors


class Measurement:
    """Data that your own function of the cosmology predicts. It goes wherever data go.

    The functions are tried at once, in ordinary universes and across their priors. That finds
    their faults, what they ask for, and whether they fix the scale of H.

    Parameters
    ----------
    name : str
        Its name in messages. A fit calls its parameter `slope` NAME_slope.
    z, values : array_like, shape (n,)
        The redshifts and the measurements. The functions see the rows in this order.
    errors : float or array_like, optional
        Standard deviations, in the units of `values`.
    predict : callable
        ``predict(cosmo, **parameters)`` gives the model of each row for a batch of universes, in
        the shape (batch, n). ``cosmo(name, z)`` is any quantity of `Reconstruction.quantiles`, in
        the shape (batch, len(z)). Parameters, and ``cosmo("H0")`` and its like, are columns
        (batch, 1). ``cosmo("D_dt", z_lens, z_source)`` is a time-delay distance.
    priors : dict, optional
        For each parameter that the functions take by name: a value, ``[low, high]`` or a
        distribution. ``fit(priors={"NAME_slope": ...})`` overrides it.
    cov : array_like, shape (n, n), optional
        A covariance, in place of `errors`.
    scatter : float, list or dict, optional
        An error to add in quadrature to every row, or a prior on one, NAME_scatter.
    other_z : array_like, optional
        Redshifts besides `z` and 0 that `predict` asks about.
    log_likelihood : callable, optional
        ``log_likelihood(predicted, **parameters)`` gives ln L of each member of the batch, with
        any constant that ln Z should have. The values and errors then only guide the sampler, and
        make the mocks.
    label : str, optional
        Its name in figures and tables.

    Raises
    ------
    InputError
        If a function raises, or returns NaN or the wrong shape, or asks for what no model has.

    Examples
    --------
    >>> z = np.array([0.1, 0.3, 0.6])
    >>> rulers = gengp.Measurement("rulers", z, [5.3, 2.2, 1.45], [0.2, 0.1, 0.07],
    ...                            predict=lambda cosmo, size: size / cosmo("D_A", z),
    ...                            priors={"size": [1000, 3000]})
    >>> gengp.fit(["cc32", rulers], theory="lcdm").samples.interval("rulers_size")[1].round(-2)
    np.float64(2000.0)
    """

    def __init__(
        self,
        name: str,
        z: ArrayLike,
        values: ArrayLike,
        errors: ArrayLike | None = None,
        *,
        predict: Callable[..., Any],
        priors: Mapping[str, Any] | None = None,
        cov: ArrayLike | None = None,
        scatter: Any = None,
        other_z: ArrayLike | None = None,
        log_likelihood: Callable[..., Any] | None = None,
        label: str = "",
    ) -> None:
        if not (isinstance(name, str) and name):
            raise InputError(f"a Measurement begins with its name, not with {type(name).__name__}")
        data = _rows(name, z, values, errors, cov, label)
        priors = _checked_priors(priors, name)
        if scatter is not None and SCATTER in priors:
            raise InputError(f"{name}: scatter is given both by itself and in priors; keep one")
        data = data.with_scatter(scatter)
        if log_likelihood is not None and scatter is not None:  # the likelihood must add it itself
            priors |= _checked_priors({SCATTER: data.scatter or scatter}, name)
        definition = _defined(data, predict, log_likelihood, priors)
        further = floats([] if other_z is None else other_z, f"{name}, other_z").ravel()
        definition = Trials(definition, further).passed()
        if data.scatter and log_likelihood:  # its probe declares that parameter
            definition = replace(
                definition, priors={k: x for k, x in priors.items() if k != SCATTER}
            )
        self._data = replace(data, definition=definition).sorted().factorised()
        probe_of(self._data)

    def __repr__(self) -> str:
        return f"Measurement({self._data.name!r}, {len(self._data)} rows)"

    def as_dataset(self) -> Dataset:
        """Return its rows, sorted by redshift, as `load_data` does.

        Returns
        -------
        Dataset

        Examples
        --------
        >>> clock = gengp.Measurement("clock", 1.0, 120, 9, predict=lambda cosmo: cosmo("H", 1.0))
        >>> clock.as_dataset()
        Dataset('clock', kind='measurement', 1 rows)
        """
        return self._data


def _rows(name: str, z: Any, values: Any, errors: Any, cov: Any, label: str) -> Dataset:
    """The rows in the user's order, checked as those of E(z) are, which may lie at z = 0."""
    z, values = (
        np.atleast_1d(floats(x, f"{name}, {role}")) for role, x in (("z", z), ("value", values))
    )
    given = ArrayInput(name, "expansion", z, None).fields(values, errors, cov, None, None, {})
    given |= {"kind": Measured.kind, "quantities": ROW_LABELS[Measured.kind] * len(z)}
    given["extra"] = {ROW: np.arange(float(len(z)))}
    return Dataset(name, label=label, **given)


def _checked_priors(priors: Any, name: str) -> dict[str, Any]:
    """The priors in the form that a file can hold."""
    if not isinstance(priors, Mapping | None):
        raise InputError(f"{name}: priors must look like {{'slope': [0, 1]}}, not {priors!r}")
    try:
        return _priors_of(priors or {}).describe()
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _priors_of(priors: Mapping[str, Any]) -> Priors:
    return Priors([parameter_with_prior(key, "", x, Role.NUISANCE) for key, x in priors.items()])


def _defined(
    data: Dataset, predict: Any, log_likelihood: Any, priors: dict[str, Any]
) -> Definition:
    """The definition, before it is known what `predict` asks for."""
    of_predict, of_likelihood = _taken(predict, f"{data.name}: predict", "cosmo", priors), None
    if log_likelihood is not None:
        of_likelihood = _taken(log_likelihood, f"{data.name}: log_likelihood", "predicted", priors)
    for unused in (key for key in priors if key not in (*of_predict, *(of_likelihood or ()))):
        hint = "; for an intrinsic scatter, give scatter=" * (
            unused == SCATTER and not log_likelihood
        )
        raise InputError(f"{data.name}: none of its functions takes the parameter {unused}{hint}")
    by_name = _priors_of(priors).by_name
    limits: Array = np.reshape(
        [(by_name[key].low, by_name[key].high) for key in of_predict], (-1, 2)
    )
    return Definition(
        *(data.name, data.z, data.values, priors, of_predict, of_likelihood, ()),
        predict=predict,
        log_likelihood=log_likelihood,
        limits=limits.T,
    )


def _taken(function: Any, what: str, first: str, priors: Mapping[str, Any]) -> tuple[str, ...]:
    """The parameters that a function takes by name, after its `first` argument."""
    arguments = list(inspect.signature(function).parameters.values()) if callable(function) else []
    if not arguments:
        raise InputError(f"{what} must be a function whose first argument is `{first}`")
    if any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
        return tuple(priors)
    named = [argument for argument in arguments[1:] if argument.kind is not argument.VAR_POSITIONAL]
    for argument in named:
        if argument.name not in priors and argument.default is argument.empty:
            raise InputError(
                f"{what} takes {argument.name}, which has no prior; give it one in priors=, or "
                "ask cosmo if it is a parameter of the universe"
            )
    return tuple(argument.name for argument in named if argument.name in priors)
