"""The side of a background theory that faces Cobaya's likelihoods."""

from __future__ import annotations

from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.errors import InputError, unknown
from cobaya_gengp.physics.cosmology.distances import C_KM_S, transverse_distance
from cobaya_gengp.physics.cosmology.growth import NODES, Growth
from cobaya_gengp.plugin.components.base import Component, logged
from cobaya_gengp.plugin.runs.entries import DISTANCE_PRODUCTS, GROWTH_PRODUCTS
from cobaya_gengp.plugin.runs.optional import check_post_adds_no_mass

_HUBBLE_UNITS = {"km/s/Mpc": 1.0, "1/Mpc": 1 / C_KM_S}


class _Redshifts:
    """The sorted, unique redshifts requested of one product."""

    def __init__(self) -> None:
        self.values = np.empty(0)
        self._found: dict[tuple[bytes, tuple[int, ...]], Array] = {}

    def add(self, z: Array) -> None:
        self.values = np.union1d(self.values, z)
        self._found.clear()

    def index(self, z: Any) -> Array:
        """Where `z` is in `values`. A scalar gives shape (1,), which Cobaya's BAO relies on."""
        z = np.asarray(z, dtype=float)
        # Likelihoods repeat their questions at every step.
        key = z.tobytes(), z.shape
        if key not in self._found:
            self._found[key] = self._search(np.atleast_1d(z))
        return self._found[key]

    def _search(self, z: Array) -> Array:
        index = np.searchsorted((self.values[1:] + self.values[:-1]) / 2, z)
        nearest = self.values[index] if self.values.size else np.nan
        missing = z[~np.isclose(nearest, z, rtol=1e-9, atol=1e-12)]
        if missing.size:
            with logged("cobaya_gengp"):
                raise InputError(f"z = {missing[0]:g} was not among the requested redshifts")
        return index


class Background(Component):
    """Serves H(z) and distances, and growth if it has an amplitude of clustering.

    A subclass's `calculate` passes `_store` H at `hubble_z` and the radial comoving distance at
    `distance_z`. Both are final when `initialize_with_provider` is called.
    """

    z_max: float
    _why_z_max = "it does not hold further out"

    def set_instance_defaults(self) -> None:
        self._hubble_z, self._distance_z, self._growth_z = _Redshifts(), _Redshifts(), _Redshifts()

    def initialize(self) -> None:
        check_post_adds_no_mass()
        super().initialize()

    @property
    def _has_amplitude(self) -> bool:
        raise NotImplementedError

    def get_can_provide_methods(self) -> dict[str, Any]:
        """The products that it serves. With no amplitude it leaves growth to a Boltzmann code."""
        methods = super().get_can_provide_methods()
        return {n: m for n, m in methods.items() if self._has_amplitude or n not in GROWTH_PRODUCTS}

    @property
    def hubble_z(self) -> Array:
        return self._hubble_z.values

    @property
    def distance_z(self) -> Array:
        return self._distance_z.values

    @property
    def growth_z(self) -> Array:
        return self._growth_z.values

    def must_provide(self, **requirements: Any) -> None:
        super().must_provide(**requirements)
        with logged(self.get_name()):
            for product, request in requirements.items():
                if product == "Hubble":
                    self._hubble_z.add(self._requested(product, request))
                elif product in DISTANCE_PRODUCTS:
                    self._distance_z.add(self._requested(product, request))
                elif product in GROWTH_PRODUCTS:
                    self._growth_z.add(self._requested(product, request))
                    if (self.growth_z > NODES[0]).any():
                        raise InputError(f"{product} is known only up to z = {NODES[0]:g}")

    def _requested(self, product: str, request: Any) -> Array:
        key = "z_pairs" if product == "angular_diameter_distance_2" else "z"
        if (request or {}).get(key) is None:
            raise InputError(f"a request for {product} must give `{key}`")
        z = np.asarray(request[key], dtype=float).ravel()
        if not (z >= 0).all():
            raise InputError(f"{product} is needed at z = {z.min():g}; redshifts start at 0")
        if (z > self.z_max).any():
            raise InputError(
                f"{product} is needed at z = {z.max():g}, past this theory's "
                f"`z_max` of {self.z_max:g}: {self._why_z_max}"
            )
        return z

    def _store(
        self, state: dict[str, Any], hubble: Array, comoving: Array, H0: float, omk: float
    ) -> bool:
        """Fills the state. False, for `calculate` to return, if no likelihood could use it."""
        transverse = transverse_distance(comoving, H0, omk)
        state["Hubble"] = hubble
        state["comoving_radial_distance"] = comoving
        state["angular_diameter_distance"] = transverse / (1 + self.distance_z)
        state["curvature"] = H0, omk
        # Past the antipode of a closed universe, supernova likelihoods would take the log of D < 0.
        past_antipode = omk < 0 and (-omk * (H0 * comoving / C_KM_S) ** 2 >= np.pi**2).any()
        return bool((hubble > 0).all() and (transverse >= 0).all() and not past_antipode)

    def _store_growth(self, state: dict[str, Any], growth: Growth | None, values: Values) -> bool:
        """Store whatever growth has been requested, as `_store` does distances."""
        z = self.growth_z
        if not (z.size and growth):
            return True
        state["fsigma8"] = growth.fsigma8(z, values["sigma8"])
        state["sigma8_z"] = values["sigma8"] * growth.factor(z)
        return bool(np.isfinite(state["fsigma8"]).all())

    def get_fsigma8(self, z: Any) -> Array:
        """The growth rate times the amplitude of clustering, at requested redshifts."""
        return self.current_state["fsigma8"][self._growth_z.index(z)]

    def get_sigma8_z(self, z: Any) -> Array:
        """The linear rms of matter in spheres of 8 Mpc/h, at requested redshifts."""
        return self.current_state["sigma8_z"][self._growth_z.index(z)]

    def get_Hubble(self, z: Any, units: str = "km/s/Mpc") -> Array:
        """H at requested redshifts, in km/s/Mpc or 1/Mpc."""
        if units not in _HUBBLE_UNITS:
            with logged(self.get_name()):
                raise unknown("unit of H", units, _HUBBLE_UNITS)
        return self.current_state["Hubble"][self._hubble_z.index(z)] * _HUBBLE_UNITS[units]

    def get_comoving_radial_distance(self, z: Any) -> Array:
        """The line-of-sight comoving distance in Mpc."""
        return self.current_state["comoving_radial_distance"][self._distance_z.index(z)]

    def get_angular_diameter_distance(self, z: Any) -> Array:
        """D_A in Mpc."""
        return self.current_state["angular_diameter_distance"][self._distance_z.index(z)]

    def get_angular_diameter_distance_2(self, z_pairs: Any) -> Array:
        """D_A in Mpc from z1 to z2 for each pair (z1, z2); zero where z1 > z2, as in CAMB."""
        pairs = np.atleast_2d(z_pairs)
        near, far = self.get_comoving_radial_distance(pairs).T
        between = transverse_distance(np.maximum(far - near, 0), *self.current_state["curvature"])
        return between / (1 + pairs[:, 1])
