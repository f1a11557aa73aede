"""`cosmo`, through which a user's function asks about a batch of universes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.cosmology.quantities import ExpansionHistory, Quantity

_BETWEEN = ("D_M", "D_A", "D_dt")
# Forward differences through four points, which exist at z = 0 too. The step is in 1 + z.
_STEP = 2e-3
_WEIGHTS = np.array([[-11 / 6, 3, -3 / 2, 1 / 3], [2, -5, 4, -1]])


class Cosmology:
    """The argument `cosmo` of a user's function.

        cosmo("D_L", z)                    a quantity, of shape (batch, len(z))
        cosmo("rdrag")                     a parameter, as a column (batch, 1)
        cosmo("D_dt", z_lens, z_source)    a time-delay distance; or D_M or D_A between the two

    It passes each question on to `quantity(name, z)` or to `parameter(name)`.
    """

    def __init__(
        self, quantity: Callable[[str, Array], Array], parameter: Callable[[str], Array]
    ) -> None:
        self._quantity, self._parameter = quantity, parameter

    def __call__(
        self, name: str, z: ArrayLike | None = None, z_source: ArrayLike | None = None
    ) -> Array:
        if z_source is not None:
            return self._between(name, *np.broadcast_arrays(_checked(z), _checked(z_source)))
        if name == "D_dt":
            raise InputError('D_dt needs two redshifts, as in cosmo("D_dt", z_lens, z_source)')
        return self._parameter(name) if z is None else self._quantity(name, _checked(z))

    def _between(self, name: str, near: Array, far: Array) -> Array:
        """By equation 19 of Hogg (1999), astro-ph/9905116."""
        if name not in _BETWEEN:
            raise InputError(f"only {', '.join(_BETWEEN)} take two redshifts, not {name!r}")
        if (far <= near).any():
            raise InputError(f"the source at z = {far[far <= near][0]:g} is not behind its lens")
        lens, source = self("D_M", near), self("D_M", far)
        curvature = self("omk") * (self("H0") / C_KM_S) ** 2
        between = source * np.sqrt(1 + curvature * lens**2)
        between = between - lens * np.sqrt(1 + curvature * source**2)
        if name == "D_dt":
            return lens * source / between
        return between / (1 + far) if name == "D_A" else between


def _checked(z: Any) -> Array:
    redshifts = np.atleast_1d(np.asarray(z, dtype=float))
    if redshifts.ndim > 1:
        raise InputError(f"cosmo takes a list of redshifts, not the shape {redshifts.shape}")
    if not (redshifts >= 0).all():
        raise InputError(f"cosmo was asked for z = {redshifts[~(redshifts >= 0)][0]:g}")
    return redshifts


def called(function: Callable[..., Any], what: str, *args: Any, **parameters: Any) -> Array:
    """Call a user's function, and turn any failure into one line that begins with `what`."""
    try:
        with np.errstate(all="ignore"):
            returned = function(*args, **parameters)
        if returned is None or np.iscomplexobj(returned):
            raise InputError("it must return an array of real numbers")
        return np.asarray(returned, dtype=float)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    except Exception as error:
        message = " ".join(str(error).split())
        raise InputError(f"{what} raised {type(error).__name__}: {message}") from error


def stencil(z: Array) -> Array:
    """The redshifts (4, len(z)) from which `quantity_in` takes the derivatives of H at `z`."""
    return z + _STEP * (1 + z) * np.arange(4)[:, None]


def quantity_in(background: Background, quantity: Quantity, z: Array) -> Array:
    """Evaluate a quantity of up to the second order in a background, which holds only H itself."""
    if quantity.name == "fsigma8":  # a Cobaya theory gives it whole
        return background.fsigma8(z)
    hubble = background["H0"] + 0 * z if background.hubble_table is None else background.hubble(z)
    derivatives = [hubble]
    if order := quantity.order_at(z):
        near = np.stack([background.hubble(at) for at in stencil(z)], axis=-1)
        derivatives += [near @ _WEIGHTS[m] / (_STEP * (1 + z)) ** (m + 1) for m in range(order)]
    whole = background.whole or ExpansionHistory(z, [], background.values)
    curves = replace(whole, z=z, derivatives=derivatives, comoving=None)
    if quantity.needs_distance:
        vars(curves)["transverse"] = background.transverse(z)
    return quantity.evaluate(curves)
