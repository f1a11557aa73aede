"""What a comparison quotes, which depends on its curve, and on whether H has a scale."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.numerics.mixture import ONE_SIGMA, mixture_quantiles
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES
from cobaya_gengp.physics.curves.limits import gives
from cobaya_gengp.results.posterior import Posterior, shared_scale
from cobaya_gengp.results.scale import ABSOLUTE, RELATIVE, SOUND_HORIZON, Scale
from cobaya_gengp.solvers.ensemble import Ensemble

# Many curves are needed at z = 0 for two decimals, but few for a figure.
_SAMPLES_OF_A_NUMBER, _SAMPLES_OF_A_BAND = 20_000, 3000


@dataclass(frozen=True)
class Name:
    """A quantity as a key of JSON and CSV, in a terminal, and in LaTeX's mathematics."""

    key: str
    text: str
    latex: str


@dataclass(frozen=True)
class Quoted:
    """The curve of `scale` is the band. Two numbers are quoted: a `level` and a `slope`.

    They are H and H' at z = 0, times `factor`; or else the quantities `drawn`, at their redshifts.
    """

    scale: Scale
    level: Name
    slope: Name
    factor: float = 1.0
    drawn: tuple[tuple[str, float], ...] = ()
    of_lcdm: float | None = None  # the value that dark energy's curve has in LCDM

    @property
    def slope_order(self) -> int:
        """The derivative of H that the second number needs."""
        return QUANTITIES[self.drawn[1][0]].order if self.drawn else 1

    def is_measured_by(self, result: Posterior) -> bool:
        """Whether that has as much of the scale of H as these numbers need."""
        if self.scale == SOUND_HORIZON:
            return "rdrag" in result.ensemble.values
        return self.scale != ABSOLUTE or result.measures_scale


_OF_HUBBLE = (
    Quoted(ABSOLUTE, Name("H0", "H0", "H_0"), Name("dH0", "H'(0)", r"H^\prime(0)")),
    Quoted(
        SOUND_HORIZON,
        Name("hrdrag", "H0 r_d/100", r"H_0 r_\mathrm{d}/100"),
        Name("dhrdrag", "H'(0) r_d/100", r"H^\prime(0)\,r_\mathrm{d}/100"),
        0.01,
    ),
    Quoted(
        RELATIVE, Name("E1", "E(1)", "E(1)"), Name("q0", "q0", "q_0"), drawn=(("E", 1), ("q", 0))
    ),
)
_OF_W = Quoted(
    Scale("w", "w", "w(z)"),
    Name("w0", "w(0)", "w(0)"),
    Name("w1", "w(1)", "w(1)"),
    drawn=(("w", 0), ("w", 1)),
    of_lcdm=-1.0,
)
_OF_DENSITY = Quoted(
    Scale("f_de", "f_de", r"f_\mathrm{DE}(z)"),
    Name("f_de_0.5", "f_de(0.5)", r"f_\mathrm{DE}(0.5)"),
    Name("f_de_1.5", "f_de(1.5)", r"f_\mathrm{DE}(1.5)"),
    drawn=(("f_de", 0.5), ("f_de", 1.5)),
    of_lcdm=1.0,
)


def quoted_of(results: Sequence[Posterior]) -> Quoted:
    curve = results[0].model.curve
    if gives(curve, QUANTITIES["w"]):
        return _OF_DENSITY if curve.name == _OF_DENSITY.scale.quantity else _OF_W
    return next(entry for entry in _OF_HUBBLE if entry.scale == shared_scale(results))


@dataclass
class Mixture:
    """Weighted Gaussians, one column for each redshift; the weights sum to the mass kept."""

    means: Array
    deviations: Array
    weights: Array

    def quantiles(self, probabilities: Sequence[float] = ONE_SIGMA) -> Array:
        return mixture_quantiles(self.means, self.deviations, self.weights, probabilities)

    @classmethod
    def pooled(cls, parts: list[tuple["Mixture", float]]) -> "Mixture":
        """The mixture of several posteriors, each with its share."""
        return cls(
            np.concatenate([part.means for part, _ in parts]),
            np.concatenate([part.deviations for part, _ in parts]),
            np.concatenate([part.weights * share for part, share in parts]),
        )


def level(result: Posterior, quoted: Quoted, draws: int = _SAMPLES_OF_A_NUMBER) -> Mixture:
    if quoted.drawn:
        return _drawn(result, *quoted.drawn[0], draws)
    return _mixture(result.ensemble, quoted.scale, np.zeros(1), 0, quoted.factor)


def slope(result: Posterior, quoted: Quoted, draws: int = _SAMPLES_OF_A_NUMBER) -> Mixture | None:
    """The slope of the curves that have one; None if there are none, or too few."""
    try:
        ensemble = result.ensemble.differentiable(quoted.slope_order)
    except (InputError, AccuracyError):
        return None
    mixture = (
        _drawn(result, *quoted.drawn[1], draws)
        if quoted.drawn
        else _mixture(ensemble, quoted.scale, np.zeros(1), 1, quoted.factor)
    )
    mixture.weights *= 1 - result.excluded_mass(quoted.slope_order)
    return mixture


def intervals_of(result: Posterior, quoted: Quoted, draws: int) -> list[Array | None]:
    """The intervals of the level and the slope. Dark energy's share their draws."""
    if quoted.of_lcdm is not None:
        redshifts = [z for _, z in quoted.drawn]
        return list(_drawn(result, quoted.scale.quantity, redshifts, draws).quantiles().T)
    mixtures = level(result, quoted, draws), slope(result, quoted, draws)
    return [mixture.quantiles()[:, 0] if mixture else None for mixture in mixtures]


def upper_limits(result: Posterior, names: Collection[str]) -> dict[str, float]:
    """The 95% limits of those named parameters whose posterior may pile up at zero."""
    has_limit = "mnu" in names and np.ptp(result.samples.columns["mnu"])
    return {"mnu": result.samples.upper_limit("mnu")} if has_limit else {}


def band(result: Posterior, quoted: Quoted, z: Array) -> Mixture:
    if quoted.drawn:
        return _drawn(result, quoted.scale.quantity, z, _SAMPLES_OF_A_BAND)
    return _mixture(result.ensemble.thinned(_SAMPLES_OF_A_BAND), quoted.scale, z, 0)


def _mixture(ensemble: Ensemble, scale: Scale, z: Array, order: int, factor: Any = 1.0) -> Mixture:
    factor = factor * ensemble.values["rdrag"] if scale.rdrag_power else factor
    mean, deviation = ensemble.pointwise(z, order)
    return Mixture(factor * mean, factor * deviation, ensemble.weights / ensemble.weights.sum())


def _drawn(result: Posterior, quantity: str, z: Any, count: int) -> Mixture:
    drawn = result.draws(quantity, z, count, result.seed)
    return Mixture(drawn, np.zeros_like(drawn), np.full(count, 1 / count))
