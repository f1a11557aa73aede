"""The linear growth of structure, and the amplitude of the CMB's lensing, from H(z) alone.

Below the horizon, with smooth dark energy and neutrinos, the density contrast of baryons and cold
dark matter follows (Peebles 1980, section 10; ' is d/da)

    (a^3 H D')' = 1.5 H0^2 Omega_cb D / (a^2 H)

Heavy neutrinos are slow enough to fall in too. Their contrast on the scale of sigma8 is then a
share s = (1 + k / k_fs)^-2 of that one (Ali-Haimoud & Bird 2013, arXiv:1209.0461), and Omega_cb
becomes Omega_cb + s Omega_nu. `today` and `ln_lensing` leave that out: they are coordinates of the
whole CMB's tables, whose terms in the mass hold the rest.

Stored runs and the tables of the whole CMB freeze the numbers of this module.
"""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.parameters import Parameter, Role
from cobaya_gengp.physics.cosmology import friedmann, radiation
from cobaya_gengp.physics.cosmology.distances import C_KM_S, transverse_distance

SIGMA8 = Parameter(
    "sigma8", r"\sigma_8", (0.4, 1.3), (0.78, 0.84), role=Role.COSMOLOGY, fiducial=0.81
)
# ln[sigma(12 Mpc) / D(z = 0)], where D = a early on. Dark energy does not change it.
AMPLITUDE = Parameter(
    "ln_amplitude",
    r"\ln(\sigma_{12}/D_0)",
    (-0.5, 0.5),
    (0.02, 0.04),
    role=Role.COSMOLOGY,
    fiducial=0.03,
)
GAMMA = Parameter("gamma", r"\gamma", (0.0, 2.0), (0.5, 0.6), role=Role.COSMOLOGY, fiducial=0.55)

# The equation is solved at equal steps in the scale factor, from z = 47 to today.
_A = np.arange(1, 49) / 48
NODES = 1 / _A - 1
_STEP = _A[0]
_MIDPOINTS = _A[:-1] + _STEP / 2
# The weights of the leapfrog steps, which make them exact while matter dominates.
_KICK = np.diff(np.append(_A[0], _MIDPOINTS) ** 1.5) / _A[:-1]
_KICK_BEFORE = np.append(0, _A[1:] ** 1.5 - _MIDPOINTS**1.5) / _A  # its part up to the node
_DRIFT = _STEP / (2 * _MIDPOINTS**1.5)

_A_LAST = 1 / 1091  # last scattering
_MULTIPOLE = 100  # near the peak of the lensing power
_SHAPE_SCALE = 0.118  # per Mpc: the wavenumber at which Eisenstein & Hu's q is 1, for Planck's fit
_PLANCK_LENSING = 89.916  # Mpc: the lensing integral of Planck's LCDM
_ISW_MULTIPOLE, _PLANCK_ISW = 10, 5.513e-5  # the latter is `_sachs_wolfe` of Planck's LCDM
_NEWTON_STEPS = 8

# ln[sigma(8 / h Mpc) / sigma(12 Mpc)] as a polynomial in ln(1.5 h), from CAMB at Planck's fit.
_SIGMA8_SHAPE = (-0.0957, 0.6931, 0.0)
_SIGMA8_TILT = -0.04  # what each eV of heavy neutrinos adds to its linear term, from CAMB too

_SIGMA8_WAVENUMBER = 0.18  # h/Mpc: the k at which s best gives CAMB's f sigma8
# Sums of masses in eV, between which s is phased in. Below, it would change f sigma8 by under 0.3%.
_HEAVY = (0.3, 0.6)


class Growth:
    """The growth of a batch of histories, which is worked out only when it is first asked for.

    `hubble()` gives H at NODES, with the shape (..., len(NODES)). `values` are floats or columns
    (..., 1); if they hold `gamma`, f = Omega_m(z)^gamma replaces the equation. Results have the
    shape (..., len(z)), and are NaN past the first node.
    """

    def __init__(self, values: Values, hubble: Callable[[], Array]) -> None:
        self._values, self.hubble = values, hubble

    def factor(self, z: Any) -> Array:
        """D(z), with D(0) = 1."""
        return _relative(self._of_galaxies[0] * self._contrast, z)

    def rate(self, z: Any) -> Array:
        """f = d ln D / d ln a."""
        if not self._has_heavy_neutrinos or GAMMA.name in self._values:
            return between_nodes(self._of_galaxies[1], z)
        catching_up = _A * np.gradient(np.log(self._contrast), _STEP, axis=-1, edge_order=2)
        return between_nodes(self._of_galaxies[1] + catching_up, z)

    def fsigma8(self, z: Any, sigma8: Any) -> Array:
        """The amplitude of velocities that redshift-space distortions measure, as in CAMB."""
        # sigma8 counts the neutrinos, which cluster less; galaxies move with the other matter.
        factor, rate = self._of_galaxies
        of_clustering = self._values["omegam"] / (self._clustering * self._pull[..., -1:])
        return sigma8 * of_clustering * between_nodes(rate, z) * _relative(factor, z)

    @property
    def today(self) -> Array:
        """D(z = 0) as a column, where D = a + 2 a_eq / 3 early on."""
        return self._factor[..., -1:]

    def take(self, rows: Array) -> "Growth":
        """Return some rows of the batch."""
        values = {name: column[rows] for name, column in self._values.items()}
        return Growth(values, lambda: self.hubble()[rows])

    def ln_lensing(self) -> Array:
        """ln of the CMB's lensing power at L = 100 for fixed early physics, as a column.

        By Limber's approximation (Lewis & Challinor 2006, astro-ph/0601594, section 3) it goes as

            integral of d chi [D_M(chi_* - chi) / D_M(chi_*)]^2 (D / a)^2 P(L / D_M(chi))

        The shape of P is fixed. The result is near zero for Planck's LCDM.
        """
        values, root, equality = self._values, self._root_share, self._equality
        H0, omk = values["H0"], values.get("omk", 0.0)
        # d chi = c root d(2 sqrt a) / (H0 sqrt Omega_cb); before the nodes, radiation counts too.
        scale = C_KM_S / (H0 * np.sqrt(self._clustering))
        steps = (root[..., 1:] + root[..., :-1]) * (scale * np.diff(np.sqrt(_A)))
        before = 2 * scale * (np.sqrt(_A[0] + equality) - np.sqrt(_A_LAST + equality))
        comoving = np.cumsum(steps[..., ::-1], axis=-1)[..., ::-1].copy()  # today's is left out
        source = comoving[..., :1] + before
        kernel = transverse_distance(source - comoving, H0, omk) * self._factor[..., :-1]
        power = _power_shape(_MULTIPOLE / transverse_distance(comoving, H0, omk))
        integrand = (kernel / _A[:-1]) ** 2 * power
        # The trapezoid rule; the integrand vanishes at both ends.
        twice = np.vecdot(integrand, steps) + np.vecdot(integrand[..., 1:], steps[..., :-1])
        twice = twice[..., None] + integrand[..., :1] * before
        return np.log(twice / (2 * _PLANCK_LENSING * transverse_distance(source, H0, omk) ** 2))

    def dark_share(self, z: Any) -> Array:
        """Dark energy's share of H^2: what matter, radiation and curvature leave of it."""
        (others,) = friedmann.others_series(self._values, NODES, 0)
        return between_nodes(1 - others * (self._values["H0"] / self.hubble()) ** 2, z)

    def excess_sachs_wolfe(self) -> Array:
        """The integrated Sachs-Wolfe power at l = 10, less LCDM's, in units of Planck's LCDM's.

        The LCDM that is taken off has the same matter, curvature and distance to last scattering.
        """
        square = (self.hubble() / self._values["H0"]) ** 2
        (others,) = friedmann.others_series(self._values, NODES, 0)

        def distance(square: Array, power: float = -0.5) -> Array:
            return np.expand_dims(np.trapezoid(square**power / _A**1.5, np.sqrt(_A)), -1)

        constant = np.zeros_like(square[..., :1])
        with np.errstate(all="ignore"):
            for _ in range(_NEWTON_STEPS):
                excess = distance(others + constant) - distance(square)
                constant = constant + 2 * excess / distance(others + constant, -1.5)
            return (self._sachs_wolfe(square) - self._sachs_wolfe(others + constant)) / _PLANCK_ISW

    def _sachs_wolfe(self, square: Array) -> Array:
        """The power from the decay of the potential, which goes as D / a, for this H^2 / H0^2.

        By Limber's approximation, with k = (l + 1/2) / chi (Cooray 2002, astro-ph/0112408), it is

            integral of d chi [d(D / a) / d chi]^2 P(k) / (k^4 chi^2)

        It is dark energy's part alone, so neutrinos cluster here, and curvature is taken out of H.
        """
        values = self._values
        H0, omegam = values["H0"], values["omegam"]
        root = np.sqrt(omegam / (square * _A**3 - values.get("omk", 0.0) * _A))
        steps = (root[..., 1:] + root[..., :-1]) * np.diff(np.sqrt(_A))
        steps = steps * C_KM_S / (H0 * np.sqrt(omegam))
        comoving = np.cumsum(steps[..., ::-1], axis=-1)[..., ::-1] - steps / 2
        potential = _leapfrog(root)[0] / (_A + 2 * self._equality / 3)
        decay, k = np.diff(potential / potential[..., :1]), (_ISW_MULTIPOLE + 0.5) / comoving
        integrand = decay**2 / steps * _power_shape(k) / (k**4 * comoving**2)
        return integrand.sum(axis=-1, keepdims=True)

    @cached_property
    def _clustering(self) -> Any:
        """Omega_cb. A model without radiation has no neutrinos either."""
        values = self._values
        neutrinos = radiation.massive(values) if "omegar" in values else 0.0
        return values["omegam"] - neutrinos * (100 / values["H0"]) ** 2

    @property
    def _equality(self) -> Any:
        """a_eq, at which radiation and matter were equally dense."""
        density = radiation.RELATIVISTIC if "omegar" in self._values else 0.0
        return density * (100 / self._values["H0"]) ** 2 / self._clustering

    @cached_property
    def _root_share(self) -> Array:
        """The square root of Omega_cb(a), at the nodes."""
        return self._values["H0"] * np.sqrt(self._clustering) / _A**1.5 / self.hubble()

    @cached_property
    def _has_heavy_neutrinos(self) -> bool:
        return bool(np.any(self._values.get("mnu", 0.0) > _HEAVY[0]))

    @cached_property
    def _pull(self) -> Array:
        """1 + s Omega_nu / Omega_cb at the nodes."""
        if not self._has_heavy_neutrinos:
            return np.ones(len(_A))
        omegam, mass = self._values["omegam"], self._values["mnu"]
        free_streaming = 0.8 * np.abs(mass) / 3 * np.sqrt(_A * omegam / 0.3)  # h/Mpc
        share = _heaviness(mass) * (free_streaming / (free_streaming + _SIGMA8_WAVENUMBER)) ** 2
        return 1 + share * (omegam / self._clustering - 1)

    @property
    def _contrast(self) -> Any:
        """The contrast of all matter over that of baryons and dark matter, up to a constant."""
        return 1.0 if GAMMA.name in self._values else self._pull

    @cached_property
    def _of_galaxies(self) -> tuple[Array, Array]:
        """D and f of baryons and cold dark matter at the nodes, on the scale of sigma8."""
        if not self._has_heavy_neutrinos or GAMMA.name in self._values:
            return self._factor, self._rate
        root, pull = self._root_share, self._pull
        factor, momentum = _leapfrog(root, pull)
        return factor, root * (momentum / factor + root * pull * _KICK_BEFORE) / np.sqrt(_A)

    @cached_property
    def _solution(self) -> tuple[Array, Array]:
        return _leapfrog(self._root_share)

    @cached_property
    def _factor(self) -> Array:
        """D at the nodes."""
        start = _A[0] + 2 * self._equality / 3  # the growing mode of Meszaros (1974)
        if GAMMA.name not in self._values:
            return np.multiply(start, self._solution[0], order="C")
        slope = (self._rate - 1) / _A  # of ln(D / a), by a
        integral = _STEP * (np.cumsum(slope, axis=-1) - (slope + slope[..., :1]) / 2)
        return start * _A / _A[0] * np.exp(integral)

    @cached_property
    def _rate(self) -> Array:
        """f at the nodes."""
        values, root = self._values, self._root_share
        if GAMMA.name in values:
            return (root**2 * (values["omegam"] / self._clustering)) ** values[GAMMA.name]
        factor, momentum = self._solution
        return root * (momentum / factor + root * _KICK_BEFORE) / np.sqrt(_A)


def derived_labels(parameters: Collection[str], with_lensing: bool) -> dict[str, str]:
    """The names and labels of what `derived` gives, for a model with these parameters."""
    labels = {"ln_lensing": r"\ln A_\mathrm{late}"} if with_lensing else {}
    if AMPLITUDE.name in parameters:
        labels[SIGMA8.name] = SIGMA8.latex
    if AMPLITUDE.name in parameters or SIGMA8.name in parameters:
        labels["S8"] = "S_8"
    return labels


def derived(values: Values, growth: Growth, with_lensing: bool) -> dict[str, Array]:
    """Derive columns: ln_lensing if wanted, and sigma8 and S8 if `values` hold an amplitude."""
    with np.errstate(all="ignore"):
        columns = {"ln_lensing": growth.ln_lensing()} if with_lensing else {}
        if AMPLITUDE.name in values:
            scale, mass = np.log(1.5 * values["H0"] / 100), values.get("mnu", 0.0)
            shape = np.polyval(_SIGMA8_SHAPE, scale)
            if "mnu" in values:
                shape = shape + _SIGMA8_TILT * _heaviness(mass) * mass * scale
            columns[SIGMA8.name] = growth.today * np.exp(values[AMPLITUDE.name] + shape)
        if (sigma8 := (values | columns).get(SIGMA8.name)) is not None:  # type: ignore[operator]
            columns["S8"] = sigma8 * np.sqrt(values["omegam"] / 0.3) * np.ones_like(growth.today)
    return columns


def _heaviness(mass: Any) -> Any:
    """A smooth step from 0 to 1 across _HEAVY."""
    x = np.clip((mass - _HEAVY[0]) / (_HEAVY[1] - _HEAVY[0]), 0, 1)
    return x * x * (3 - 2 * x)


def _leapfrog(root_share: Array, pull: Array | None = None) -> tuple[Array, Array]:
    """D over its first value, and u half a step earlier, by the kick-drift-kick scheme.

    With r = sqrt(Omega_cb(a)), the equation is the pair D' = r u / a^1.5 and u' = 1.5 r D / a^0.5.
    `pull` is a factor on the latter.
    """
    root = np.ascontiguousarray(np.moveaxis(root_share, -1, 0))  # (nodes, ...)
    source = root if pull is None else np.moveaxis(root_share * pull, -1, 0)

    # The start is the growing mode for a constant share of clustering matter.
    first_rate = (np.sqrt(1 + 24 * root[0] * source[0]) - 1) / 4
    factor, momentum = np.empty_like(root), np.empty_like(root)
    factor[0], momentum[0] = 1.0, first_rate * np.sqrt(_A[0]) / root[0]
    column = (-1, *[1] * (root.ndim - 1))
    kicks = _KICK.reshape(column) * source[:-1]
    drifts = _DRIFT.reshape(column) * (root[:-1] + root[1:])
    for i, (kick, drift) in enumerate(zip(kicks, drifts, strict=True)):
        momentum[i + 1] = momentum[i] + kick * factor[i]
        factor[i + 1] = factor[i] + drift * momentum[i + 1]
    return np.moveaxis(factor, 0, -1), np.moveaxis(momentum, 0, -1)


def _relative(factor: Array, z: Any) -> Array:
    """A growth factor at the nodes, at `z` and over its value today."""
    return between_nodes(factor / _A, z) / ((1 + np.asarray(z)) * factor[..., -1:])


def between_nodes(at_nodes: Array, z: Any) -> Array:
    """Interpolate values at NODES linearly in the scale factor; NaN past the first."""
    position = len(_A) / (1 + np.asarray(z, dtype=float)) - 1
    below = position.astype(int).clip(0, len(_A) - 2)
    share = np.where(position >= 0, position - below, np.nan)
    return at_nodes[..., below] * (1 - share) + at_nodes[..., below + 1] * share


def _power_shape(k: Array) -> Array:
    """q T(q)^2, with the smooth T of Eisenstein & Hu 1998 (astro-ph/9709112, equation 29)."""
    q = k / _SHAPE_SCALE
    return q / (1 + (14.2 + 731 / (1 + 62.5 * q)) * q * q / np.log(2 * np.e + 1.8 * q)) ** 2
