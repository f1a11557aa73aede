"""What follows from a curve H(z): kinematics, dark energy, distances and growth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.physics.cosmology import friedmann, timeline
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import (
    C_KM_S,
    distance_modulus,
    transverse_distance,
    volume_distance,
)
from cobaya_gengp.physics.cosmology.growth import Growth

# Below this redshift H - H0 is lost to rounding, and z H' takes its place.
_TINY_Z = 1e-6


@dataclass(frozen=True)
class ExpansionHistory:
    """A batch of expansion histories on shared redshifts."""

    z: Array  # (n_z,)
    derivatives: Sequence[Array] | Array  # H, H', ..., each (n_curves, n_z)
    values: Values  # columns (n_curves, 1): H0, and any of omk, omegam, rdrag, ...
    comoving: Array | None = None  # (n_curves, n_z): the radial distance in Mpc
    growth: Growth | None = None  # of a curve with matter
    # Of an interacting theory: the series of what it adds to omegam (1+z)^3, as long as
    # `derivatives`; and H at the nodes of the growth equation, which it does not have.
    matter: Sequence[Array] | None = None
    hubble_at_nodes: Callable[[], Array] | None = None

    @property
    def H0(self) -> Any:
        return self.values["H0"]

    @property
    def omk(self) -> Any:
        return self.values.get("omk", 0.0)

    @cached_property
    def transverse(self) -> Array:
        if self.comoving is None:
            raise ValueError("distances are defined only for curves with a comoving distance")
        return transverse_distance(self.comoving, self.H0, self.omk)

    def take(self, rows: Array) -> "ExpansionHistory":
        """Return some rows of the batch."""
        derivatives = [derivative[rows] for derivative in self.derivatives]
        values = {name: column[rows] for name, column in self.values.items()}
        comoving = None if self.comoving is None else self.comoving[rows]
        growth, matter = self.growth and self.growth.take(rows), self.matter
        matter = matter and [term[rows] for term in matter]
        along = self.hubble_at_nodes and (lambda: self.along()[rows])
        return ExpansionHistory(self.z, derivatives, values, comoving, growth, matter, along)

    def along(self) -> Array:
        """H at the nodes of the growth equation, for integrals over the whole expansion."""
        if self.hubble_at_nodes:
            return self.hubble_at_nodes()
        if self.growth is None:
            raise ValueError("the whole expansion is known only for curves with matter")
        return self.growth.hubble()

    def background(self, nodes: Array, start: int, count: int) -> Background:
        """Cut out the background of a probe, whose redshifts are `count` columns from `start`."""
        at = slice(start, start + count)
        hubble = self.derivatives[0][..., at]
        background = Background(nodes, self.z[at], self.values, hubble, growth=self.growth)
        if self.comoving is not None:
            background.comoving_table = self.comoving[..., at]
            background.transverse_table = self.transverse[..., at]
        return background


@dataclass(frozen=True)
class Quantity:
    """A function of redshift that each curve determines."""

    name: str
    latex: str
    unit: str
    formula: Callable[[ExpansionHistory], Array]
    order: int = 0  # the highest derivative of H that it needs
    order_at_zero: int = 0  # the same for its limit at z = 0, where that is higher
    linear: bool = False  # H or one of its derivatives, defined whatever the sign of H
    needs_distance: bool = False
    needs_omegam: bool = False
    needs_whole_expansion: bool = False  # back to when matter dominated, as a GP on H is not
    needs_growth: bool = False
    needs_sigma8: bool = False
    scale_free: bool = False  # unchanged when H is multiplied by a constant
    denominator: str | None = None  # a quantity at whose zeros it has poles

    def order_at(self, z: Any) -> int:
        """The highest derivative of H needed at these redshifts."""
        return max(self.order, self.order_at_zero if np.any(np.abs(z) < _TINY_Z) else 0)

    def evaluate(self, curves: ExpansionHistory) -> Array:
        """Shape (n_curves, n_z); NaN where the quantity is undefined."""
        if self.linear:
            return self.formula(curves)
        with np.errstate(all="ignore"):
            result = self.formula(curves)
        expanding = (curves.derivatives[0] > 0) & (curves.H0 > 0)
        return np.where(expanding & np.isfinite(result), result, np.nan)


def _expansion_rate(curves: ExpansionHistory) -> Array:
    return curves.derivatives[0] / curves.H0


def _deceleration(curves: ExpansionHistory) -> Array:
    """q = (1+z) H'/H - 1."""
    return (1 + curves.z) * curves.derivatives[1] / curves.derivatives[0] - 1


def _jerk(curves: ExpansionHistory) -> Array:
    """j = q^2 + (1+z)^2 H''/H."""
    bend = curves.derivatives[2] / curves.derivatives[0]
    return _deceleration(curves) ** 2 + (1 + curves.z) ** 2 * bend


def _om(curves: ExpansionHistory) -> Array:
    """Om = [E^2 - 1 - omk ((1+z)^2 - 1)] / [(1+z)^3 - 1], which is omegam in any LCDM.

    Sahni, Shafieloo & Starobinsky (2008), arXiv:0807.3548, with curvature taken out.
    """
    z, hubble = curves.z, curves.derivatives[0]
    secant = (hubble - curves.H0) / z
    tiny = np.abs(z) < _TINY_Z
    if tiny.any():
        secant = np.where(tiny, curves.derivatives[1], secant)
    return (secant * (hubble + curves.H0) / curves.H0**2 - curves.omk * (2 + z)) / (3 + z * (3 + z))


def _dark_energy(curves: ExpansionHistory, order: int = 0) -> list[Array]:
    """What the Friedmann equation leaves for it, over today's critical density, and its slope."""
    if "omegam" not in curves.values:
        raise ValueError("dark energy is defined only for curves with omegam")
    rates = [derivative / curves.H0 for derivative in curves.derivatives]
    others = friedmann.others_series(curves.values, curves.z, order)
    if curves.matter:
        others = [other + more for other, more in zip(others, curves.matter, strict=False)]
    return [(k + 1) * rates[0] * rates[k] - other for k, other in enumerate(others)]


def _dark_energy_ratio(curves: ExpansionHistory) -> Array:
    return _dark_energy(curves)[0] / friedmann.dark_share(curves.values)


def _equation_of_state(curves: ExpansionHistory) -> Array:
    """w = (1+z) f' / 3f - 1, by the conservation of energy. It has a pole wherever f is zero."""
    density, slope = _dark_energy(curves, 1)
    return (1 + curves.z) * slope / (3 * density) - 1


def _matter_share(curves: ExpansionHistory) -> Array:
    matter = curves.values["omegam"] * (1 + curves.z) ** 3
    return (matter + curves.matter[0] if curves.matter else matter) / _expansion_rate(curves) ** 2


def _dark_energy_share(curves: ExpansionHistory) -> Array:
    return _dark_energy(curves)[0] / _expansion_rate(curves) ** 2


def _potential(curves: ExpansionHistory) -> Array:
    """V = (rho - p) / 2 = rho - (1+z) rho' / 6, which has no pole where w has."""
    density, slope = _dark_energy(curves, 1)
    return density - (1 + curves.z) * slope / 6


def _field(curves: ExpansionHistory) -> Array:
    """The path of a canonical field. A vacuum that feeds dark matter is none."""
    path = timeline.field_path(curves.values, curves.along(), curves.z)
    return path * np.nan if curves.matter else path


def _age(curves: ExpansionHistory) -> Array:
    return timeline.age(curves.values, curves.along(), curves.z)


def _of_densities(
    name: str, latex: str, formula: Callable[[ExpansionHistory], Array], order: int = 0
) -> Quantity:
    return Quantity(name, latex, "", formula, order, needs_omegam=True, scale_free=True)


def _luminosity(curves: ExpansionHistory) -> Array:
    # Past the antipode of a closed universe D_M is negative; fluxes depend on its square.
    return np.abs(curves.transverse) * (1 + curves.z)


def _derivative(name: str, latex: str, order: int) -> Quantity:
    return Quantity(name, latex, "km/s/Mpc", lambda c: c.derivatives[order], order, linear=True)


def _distance(name: str, formula: Callable[[ExpansionHistory], Array]) -> Quantity:
    return Quantity(name, rf"D_\mathrm{{{name[-1]}}}", "Mpc", formula, needs_distance=True)


def _of_growth(
    name: str,
    latex: str,
    formula: Callable[[Growth, ExpansionHistory], Array],
    needs_sigma8: bool = False,
) -> Quantity:
    def evaluate(curves: ExpansionHistory) -> Array:
        if curves.growth is None:
            raise ValueError("growth is defined only for curves with matter")
        return formula(curves.growth, curves)

    return Quantity(
        name, latex, "", evaluate, needs_growth=True, needs_sigma8=needs_sigma8, scale_free=True
    )


QUANTITIES: dict[str, Quantity] = {
    quantity.name: quantity
    for quantity in (
        _derivative("H", "H", 0),
        _derivative("dH", "dH/dz", 1),
        _derivative("d2H", "d^2H/dz^2", 2),
        _derivative("d3H", "d^3H/dz^3", 3),
        _derivative("d4H", "d^4H/dz^4", 4),
        Quantity("E", "E", "", _expansion_rate, scale_free=True),
        Quantity("q", "q", "", _deceleration, order=1, scale_free=True),
        Quantity("j", "j", "", _jerk, order=2, scale_free=True),
        Quantity("Om", r"\mathrm{Om}", "", _om, order_at_zero=1, scale_free=True),
        _of_densities("f_de", r"f_\mathrm{DE}", _dark_energy_ratio),
        Quantity(
            "w",
            "w",
            "",
            _equation_of_state,
            order=1,
            needs_omegam=True,
            scale_free=True,
            denominator="f_de",
        ),
        _of_densities("Omega_m", r"\Omega_\mathrm{m}", _matter_share),
        _of_densities("Omega_de", r"\Omega_\mathrm{DE}", _dark_energy_share),
        _of_densities("V", "V", _potential, order=1),
        Quantity("phi", r"\phi", "", _field, needs_whole_expansion=True, scale_free=True),
        Quantity("age", "t", "Gyr", _age, needs_whole_expansion=True),
        _distance("D_M", lambda c: c.transverse),
        _distance("D_A", lambda c: c.transverse / (1 + c.z)),
        _distance("D_L", _luminosity),
        Quantity("D_H", r"D_\mathrm{H}", "Mpc", lambda c: C_KM_S / c.derivatives[0]),
        _distance("D_V", lambda c: volume_distance(c.z, c.transverse, c.derivatives[0])),
        Quantity(
            "mu", r"\mu", "mag", lambda c: distance_modulus(_luminosity(c)), needs_distance=True
        ),
        _of_growth("D", "D", lambda growth, c: growth.factor(c.z)),
        _of_growth("f", "f", lambda growth, c: growth.rate(c.z)),
        _of_growth(
            "fsigma8",
            r"f\sigma_8",
            lambda growth, c: growth.fsigma8(c.z, c.values["sigma8"]),
            needs_sigma8=True,
        ),
        _of_growth(
            "sigma8",
            r"\sigma_8",
            lambda growth, c: c.values["sigma8"] * growth.factor(c.z),
            needs_sigma8=True,
        ),
    )
}


def transition_redshifts(z: Array, q: Array) -> tuple[Array, Array]:
    """Per curve: the lowest z where q turns from negative to positive, and its sign changes.

    `z` is ascending and `q` has shape (n_curves, n_z). A curve without such a turn gives NaN.
    """
    before, after = q[:, :-1], q[:, 1:]
    rising, falling = (before < 0) & (after >= 0), (before >= 0) & (after < 0)
    with np.errstate(all="ignore"):
        crossings = z[:-1] + np.diff(z) * before / (before - after)
    first = np.min(crossings, axis=1, where=rising, initial=np.inf)
    return np.where(np.isfinite(first), first, np.nan), (rising | falling).sum(axis=1)
