"""Kinematics and dark energy, from joint draws of H and its derivatives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.numerics.mixture import ONE_SIGMA, TWO_SIGMA, sample_quantiles
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES, transition_redshifts
from cobaya_gengp.physics.curves.limits import gives, outside_omegam
from cobaya_gengp.report.bands import columns_csv, level_columns, planck
from cobaya_gengp.report.summary import interval
from cobaya_gengp.results.events import Crossing, Transition
from cobaya_gengp.results.poles import sign_is_unknown
from cobaya_gengp.results.posterior import Posterior
from cobaya_gengp.results.queries import Omegam

CURVES = 30_000
_CURVES_OF_KNOWN = 8000  # where each sample holds its curve: about their effective number
OF_A_FIELD = ("phi", "V")
NAMES = ("E", "q", "j", "Om", "w", "f_de", "fsigma8", "f", "D", *OF_A_FIELD)

# Om(0) is a limit that needs H', and would cut every redshift's Om down to nu > 1.
_AT_ZERO = {"E": 1.0, "f_de": 1.0, "Om": np.nan}
_NEAR_ZERO = 1e-4
_WORTH_A_NOTE = 0.005


@dataclass
class Derived:
    """`levels` has shape (TWO_SIGMA, z) by quantity; `numbers` goes into the summary."""

    z: Array
    levels: dict[str, Array] = field(default_factory=dict)
    negative_density: Array | None = None
    numbers: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def derive(
    result: Posterior, z: Array, omegam: Omegam, seed: int, names: Sequence[str] = NAMES
) -> Derived:
    """`z` starts at 0. A result that has its own omegam uses that."""
    derived = Derived(z)
    count = _CURVES_OF_KNOWN if result.ensemble.has_curves else CURVES
    drawn = dict(draw_derived(result, z, count, omegam, seed, derived.notes, names))
    drawn = {name: drawn[name] for name in NAMES if name in drawn}
    derived.levels = {name: sample_quantiles(curves, TWO_SIGMA) for name, curves in drawn.items()}
    for name, levels in derived.levels.items():
        if denominator := QUANTITIES[name].denominator:
            levels[:, sign_is_unknown(drawn[denominator])] = np.nan
    if "f_de" in drawn:
        defined = np.maximum(np.isfinite(drawn["f_de"]).sum(axis=0), 1)
        derived.negative_density = (drawn["f_de"] < 0).sum(axis=0) / defined

    def today(name: str) -> Any:
        return interval(derived.levels[name][1:4, 0]) if name in drawn else None

    has_slope = "q" in drawn and result.measures_scale
    derived.numbers = {
        "dH0": interval(result.quantiles("dH", 0.0)[:, 0]) if has_slope else None,
        "q0": today("q"),
        "j0": today("j"),
        "w0": today("w"),
        "transition": _transition(result.transition) if "q" in drawn else None,
        "omegam": outside_omegam(result.model.curve, omegam),
        "negative_density_probability": _share(drawn["f_de"] < 0) if "f_de" in drawn else None,
        "excluded_mass": {name: result.excluded_mass(QUANTITIES[name].order) for name in drawn},
        "undefined_share": {name: _share(np.isnan(drawn[name][:, 1:])) for name in drawn},
        "z_max": z[-1],
        "curves": count,
    }
    if "w" in drawn and (crossing := result.crossing):
        derived.numbers |= _crossing(crossing, z, drawn["w"])
    if "w" in drawn and (blank := z[np.isnan(derived.levels["w"][2])]).size:
        derived.notes.append(
            f"w has no band at {blank.size} of {z.size} redshifts, from z = {blank[0]:g}: the sign "
            "of the dark-energy density is not known there, and w has poles at its zeros."
        )
    derived.notes += _caveats(derived.numbers, result.model.curve.smoother_by)
    if omegam is not derived.numbers["omegam"]:
        derived.notes.append("w and f_de use the fit's own omegam, not --omegam.")
    return derived


def draw_derived(
    result: Posterior,
    z: Array,
    n: int,
    omegam: Omegam,
    seed: int,
    notes: list[str],
    names: Sequence[str] = NAMES,
) -> Iterator[tuple[str, Array]]:
    """Draws (n, z) of each quantity that the result has; `notes` gains those that it lacks.

    Derivative orders share a draw unless one of them would leave out more nu than it must.
    """
    names = [name for name in names if gives(result.model.curve, QUANTITIES[name], omegam)]
    names = [name for name in names if result.model.curve.is_field or name not in OF_A_FIELD]
    matter = outside_omegam(result.model.curve, omegam)
    by_samples: dict[int, list[str]] = {}
    for order in sorted({QUANTITIES[name].order for name in names}):
        try:
            kept = len(result.ensemble.differentiable(order))
        except (InputError, AccuracyError) as error:
            missing = [name for name in names if QUANTITIES[name].order >= order]
            notes.append(f"Skipped {', '.join(missing)}: {error}.")
            break
        by_samples.setdefault(kept, []).extend(n for n in names if QUANTITIES[n].order == order)
    for wanted in by_samples.values():
        has_slope = any(QUANTITIES[name].order for name in wanted)
        at = z if has_slope else np.maximum(z, _NEAR_ZERO)
        for name, curves in result.joint_draws(wanted, at, n, seed, omegam=matter).items():
            if not has_slope and name in _AT_ZERO:
                curves[:, 0] = _AT_ZERO[name]
            yield name, curves


def derived_csv(derived: Derived) -> str:
    columns = {"z": derived.z}
    for name, levels in derived.levels.items():
        columns |= level_columns(name, levels) | {f"{name}_lcdm": planck(name, derived.z)}
    if derived.negative_density is not None:
        columns["negative_density_probability"] = derived.negative_density
    return columns_csv(columns)


def _share(flags: Array) -> float:
    """The share of the curves that are flagged at any redshift."""
    return float(flags.any(axis=1).mean())


def _transition(transition: Transition) -> dict[str, Any]:
    return {
        "z": interval(transition.z),
        "share_without": transition.share_without,
        "share_several_crossings": transition.share_several,
        "z_max": transition.z_max,
    }


def _crossing(crossing: Crossing, z: Array, w: Array) -> dict[str, Any]:
    """`main_z` is the one to quote. In summary.json `z` has always been the lowest crossing."""
    lowest = np.fmin(*(transition_redshifts(z, sign * (w + 1))[0] for sign in (1, -1)))
    return {
        "w_crossing": {
            "z": interval(sample_quantiles(lowest, ONE_SIGMA)),
            "main_z": interval(crossing.z),
            "is_phantom_earlier": crossing.is_phantom_earlier,
            "probability": crossing.probability,
            "prior_probability": crossing.prior_probability,
            "share_several_crossings": crossing.share_several,
            "prior_share_several_crossings": crossing.prior_share_several,
            "z_max": crossing.z_max,
        },
        "w0_above_w1_below": {
            "probability": crossing.w0_above_w1_below,
            "prior_probability": crossing.prior_w0_above_w1_below,
        },
    }


def _caveats(numbers: dict[str, Any], smoother_by: int) -> Iterator[str]:
    for order in (1, 2):
        masses = {k: m for k, m in numbers["excluded_mass"].items() if QUANTITIES[k].order == order}
        if (mass := max(masses.values(), default=0)) > 0:
            names = ", ".join(["H'(0)"] * (order == 1 and bool(numbers["dH0"])) + list(masses))
            nu = order - smoother_by
            yield f"{names}: given nu > {nu}, which leaves out {mass:.1%} of the posterior."
    if (share := max(numbers["undefined_share"].values())) > 0:
        yield (
            f"On up to {share:.2%} of the curves H is not positive somewhere; there the derived "
            "quantities are undefined, and those curves are left out."
        )
    if (share := numbers["negative_density_probability"] or 0) > _WORTH_A_NOTE:
        yield (
            f"The dark-energy density is negative somewhere on {share:.0%} of the curves. w has a "
            "pole where it crosses zero."
        )
