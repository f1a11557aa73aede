"""The density of a canonical scalar field, from its potential (Ratra & Peebles 1988).

With phi in reduced Planck masses, time in 1 / H0, and densities over today's critical one,

    phi'' + 3 H phi' + 3 dV/dphi = 0,    rho = phi'^2 / 6 + V,    H^2 = others + rho

Beside matter alone, scaling V only moves the origin of ln a. So one solution is enough: today is
when rho over the density of matter first has today's value. Curvature and radiation are tied to
that origin, so where they matter the solution is repeated, with V scaled to put today at a = 1.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from cobaya_gengp.arrays import Array, Values
from cobaya_gengp.numerics.piecewise import EDGES, Pieces
from cobaya_gengp.physics.cosmology import friedmann
from cobaya_gengp.physics.cosmology.formulas import Formula

START = "phi_i"

_FROZEN = 1e-4  # the solution starts when the field's squared mass is this share of H^2
_TOLERANCE = 3e-6  # of the field's speed, in one step
_LONGEST_STEP = 0.3  # in ln a
_MOST_STEPS = 600
_LAST_TODAY = 20.0  # in ln a; a field that has not taken over by then never does
_MISPLACED = 2e-5  # the error in the shares of curvature and radiation that is left alone
_MOST_SOLUTIONS = 12

# The Runge-Kutta pair of Dormand & Prince (1980). Its last stage is the next step's first.
_STAGES = [
    np.array(row)
    for row in (
        [1 / 5],
        [3 / 40, 9 / 40],
        [44 / 45, -56 / 15, 32 / 9],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    )
]
_TIMES = [row.sum() for row in _STAGES]
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_SIDES = np.array([[-1.0], [1.0]])
# From a function and two derivatives at x = -1 and at x = 1, to the quintic through them.
_HERMITE = np.linalg.inv(
    [chebyshev.chebval(x, chebyshev.chebder(np.eye(6), k)) for x in (-1, 1) for k in range(3)]
)


class _Equation(NamedTuple):
    """The field's equation for a batch. Each array has one entry for each member."""

    potential: Formula
    values: dict[str, Array]
    scale: Array

    def take(self, rows: Array) -> "_Equation":
        values = {name: column[rows] for name, column in self.values.items()}
        return _Equation(self.potential, values, self.scale[rows])

    def around(self, phi: Array, offsets: Array) -> tuple[Array, Array]:
        """V at phi plus multiples of a small step, and that step."""
        step = 1e-5 * np.abs(phi) + 1e-7
        return self.scale * self.potential({**self.values, "phi": phi + offsets * step}), step

    def others(self, x: Array) -> Array:
        """All but the field, at 1 + z = x. Far past today, their shares stay as they are."""
        values, held = self.values, np.maximum(x, 0.5)
        return x * x * x * (values["omegam"] + values["omk"] / held + values["omegar"] * held)

    def rates(self, log_a: Array, state: Array, out: Array) -> Array:
        """Put the derivatives of phi and phi' by ln a in `out`, and return rho."""
        (below, above), step = self.around(state[0], _SIDES)
        density = state[1] * state[1] / 6 + (above + below) / 2
        hubble = np.sqrt(self.others(np.exp(-log_a)) + density)
        out[0] = state[1] / hubble
        out[1] = -3 * state[1] - 1.5 * (above - below) / (step * hubble)
        return density

    def shape(self) -> tuple[Array, Array, Array]:
        """V and its first two derivatives, where the field starts."""
        (below, at, above), step = self.around(self.values[START], np.array([[-1.0], [0], [1]]))
        return at, (above - below) / (2 * step), (above - 2 * at + below) / step**2

    def start(self) -> tuple[Array, Array]:
        """An early ln a, and there phi and phi' on the solution that began at rest."""
        height, slope, bend = self.shape()
        mass = np.maximum(np.maximum(height, slope**2 / height), np.abs(bend))
        x = np.maximum(np.cbrt(mass / (_FROZEN * self.values["omegam"])), 20.0)
        square = self.others(x)
        power = 1.5 + 0.5 * self.values["omegar"] * x**4 / square  # H goes as a^-power
        speed = -3 * slope / ((3 + power) * np.sqrt(square))
        phi = self.values[START] + speed / (2 * power * np.sqrt(square))
        return -np.log(x), np.array([phi, speed])


def log_density(potential: Formula, columns: Values) -> Pieces:
    """ln f as a function of ln(1+z); NaN for a member whose field cannot give today's omegam."""
    count = len(columns["omegam"])
    values = dict.fromkeys(("omk", "omegar", START), np.zeros(count))
    values |= {name: column[:, 0] for name, column in columns.items()}
    dark = friedmann.dark_share(values)
    height, slope, _ = _Equation(potential, values, np.ones(count)).shape()
    # A slowly rolling field loses about this much of its density.
    scale = dark / height * np.exp(np.minimum(0.3 * dark * (slope / height) ** 2, 1.0))
    tied = np.abs(values["omk"]) + np.abs(values["omegar"]) / values["omegam"]
    is_possible = (dark > 0) & (height > 0) & (values["omegam"] > 0)
    rows, is_solved, parts = np.flatnonzero(is_possible), np.zeros(count, dtype=bool), []
    for _ in range(_MOST_SOLUTIONS):
        if not rows.size:
            break
        pieces, today, lost = _solution(_Equation(potential, values, scale).take(rows))
        is_done = np.abs(today) * tied[rows] * np.minimum(lost, 1) < _MISPLACED
        kept = is_done[pieces.owner]
        owner, series = rows[pieces.owner[kept]], pieces.series[:, kept]
        parts.append(Pieces(owner, pieces.start[kept], pieces.width[kept], series))
        is_solved[rows[is_done]] = True
        scale[rows] *= np.exp(3 * today)
        rows = rows[~is_done & np.isfinite(today)]
    failed = np.flatnonzero(~is_solved)
    return Pieces.joined([*parts, _constant(failed, 0.0 * failed, np.nan * failed)])


def _solution(equation: _Equation) -> tuple[Pieces, Array, Array]:
    """Unsorted pieces of ln f; today's ln a; and ln of the factor by which rho fell until then."""
    values = equation.values
    target = np.log(friedmann.dark_share(values) / values["omegam"])
    owner, log_a, *knots = _knots(equation, target + np.log(values["omegam"]))
    owner = owner.astype(int)
    last = np.searchsorted(owner, np.arange(len(target)), side="right") - 1
    first = np.searchsorted(owner, np.arange(len(target)))

    # The piece that ends at each knot. Its x runs backwards in time, as ln(1+z) does.
    width = log_a - np.roll(log_a, 1)
    at_ends = [np.roll(y, n) * (-width / 2) ** k for n in (0, 1) for k, y in enumerate(knots)]
    series = _HERMITE @ np.array(at_ends)

    final, half = series[:, last], width[last] / 2
    excess = knots[0] + 3 * log_a - (target + np.log(values["omegam"]))[owner]
    low, high = -np.ones(len(last)), np.ones(len(last))
    x, slope = 2 * excess[last] / (excess[last] - excess[last - 1]) - 1, chebyshev.chebder(final)
    for _ in range(4):  # Newton's method
        change = chebyshev.chebval(x, final, tensor=False) - knots[0][last] - 3 * half * (x + 1)
        step = (excess[last] + change) / (chebyshev.chebval(x, slope, tensor=False) - 3 * half)
        x = np.clip(x - step, low, high)
    today = np.where((excess[last] >= 0) & (last > first), log_a[last] - half * (x + 1), np.nan)
    now = chebyshev.chebval(x, final, tensor=False)

    series[0] -= now[owner]
    frozen = _constant(owner[first], today - log_a[first], knots[0][first] - now)
    series[:, first], width[first] = frozen.series, frozen.width
    start = today[owner] - log_a
    kept = start <= EDGES[-1]
    return Pieces(owner[kept], start[kept], width[kept], series[:, kept]), today, frozen.series[0]


def _knots(equation: _Equation, goal: Array) -> Array:
    """Step each member until ln(rho a^3) passes its goal.

    The rows are the member, ln a, and ln rho with its first two derivatives; sorted by member.
    """
    members = np.arange(len(goal))
    log_a, state = equation.start()
    rates = np.empty((7, *state.shape))
    density = equation.rates(log_a, state, rates[0])
    step, found = np.full(len(goal), 0.2), [_knot(members, log_a, state, rates[0], density)]
    for _ in range(_MOST_STEPS):
        for i, (weights, time) in enumerate(zip(_STAGES, _TIMES, strict=True), 1):
            new = state + step * (weights @ rates[:i].reshape(i, -1)).reshape(state.shape)
            density = equation.rates(log_a + time * step, new, rates[i])
        size = np.abs(new[1]) + np.abs(state[1]) + 1e-3 * np.sqrt(density)
        error = np.abs(step * (_ERROR @ rates[:, 1])) / (_TOLERANCE * size)
        is_good = error <= 1
        log_a = np.where(is_good, log_a + step, log_a)
        state, rates[0] = np.where(is_good, new, state), np.where(is_good, rates[6], rates[0])
        knot = _knot(members, log_a, state, rates[0], density)
        found.append(knot[:, is_good])
        factor = np.minimum(np.fmax(0.85 * error**-0.2, 0.2), 3.0)
        step = np.minimum(step * factor, _LONGEST_STEP)
        goes_on = ~(is_good & (knot[2] + 3 * log_a >= goal)) & (log_a < _LAST_TODAY) & (step > 1e-6)
        if not goes_on.any():
            break
        if not goes_on.all():
            equation, state, rates = equation.take(goes_on), state[:, goes_on], rates[..., goes_on]
            members, log_a, step, goal = (x[goes_on] for x in (members, log_a, step, goal))
    knots = np.concatenate(found, axis=1)
    return knots[:, np.argsort(knots[0], kind="stable")]


def _knot(members: Array, log_a: Array, state: Array, rates: Array, density: Array) -> Array:
    slope = -state[1] * state[1] / density
    bend = -2 * state[1] * rates[1] / density - slope * slope
    return np.array([members, log_a, np.log(density), slope, bend])


def _constant(owner: Array, start: Array, value: Array) -> Pieces:
    series = np.zeros((len(_HERMITE), len(owner)))
    series[0] = value
    return Pieces(owner, start, np.full(len(owner), EDGES[-1]), series)
