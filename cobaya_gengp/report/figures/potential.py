"""The potential of a scalar field, against the field itself."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.mixture import TWO_SIGMA, sample_quantiles
from cobaya_gengp.report.figures import layout
from cobaya_gengp.report.figures.panel import Panel, band_keys, draw
from cobaya_gengp.report.figures.parts import Drawn, title_of
from cobaya_gengp.report.references import Reference
from cobaya_gengp.report.style import COLOURS
from cobaya_gengp.results.posterior import Posterior

NAME = "potential"

_CURVES, _SHOWN = 4000, 20
_REDSHIFTS, _STEPS = 41, 41  # the latter are of phi
_LEAST_REACHING = 0.5  # the share of the curves that must get to a phi, for a band there
_AT_REST = 1e-4  # a shorter path is rounding
_XLABEL = r"$|\phi - \phi_0|$ [reduced Planck masses]"


class Paths(NamedTuple):
    """phi and V of some curves, each (curves, z)."""

    z: Array
    phi: Array
    V: Array

    @classmethod
    def of(cls, result: Posterior, z_max: float, seed: int) -> "Paths":
        """Draw the paths from today to `z_max`, most finely at late times, when fields move."""
        z = np.expm1(np.linspace(0, 1, _REDSHIFTS) ** 2 * np.log1p(z_max))
        drawn = result.joint_draws(["phi", "V"], z, _CURVES, seed)
        is_field = np.isfinite(drawn["phi"] + drawn["V"]).all(axis=1)
        if is_field.mean() < 0.95:
            raise InputError(
                f"{1 - is_field.mean():.0%} of the curves of {result.label} are no scalar field, "
                "whose w stays above -1; fit curve: quintessence, or a theory with a potential"
            )
        return cls(z, drawn["phi"][is_field], drawn["V"][is_field])

    @property
    def moves(self) -> bool:
        return bool(np.median(self.phi[:, -1]) > _AT_REST)


def potential_panel(paths: Paths, references: Sequence[Reference]) -> Panel:
    """The band of V at each phi, over the curves that have come so far by the last redshift."""
    if not paths.moves:
        raise InputError("this field does not move, so its potential is one value; plot V instead")
    phi = np.linspace(0, np.quantile(paths.phi[:, -1], 1 - _LEAST_REACHING), _STEPS)
    pairs = zip(paths.phi, paths.V, strict=True)
    at_phi = np.array([np.interp(phi, own, V, right=np.nan) for own, V in pairs])
    constant = [(line, line.at("V", 0 * phi)) for line in references if line.theory == "lcdm"]
    ylabel = r"$V(\phi)\,/\,\rho_{\mathrm{crit},0}$"
    return Panel(phi, sample_quantiles(at_phi, TWO_SIGMA), ylabel, constant, xlabel=_XLABEL)


def potential_figure(result: Posterior, paths: Paths, references: Sequence[Reference]) -> Drawn:
    figure, (top, bottom) = layout.grid([3.3, 0.8])
    panel = potential_panel(paths, references)
    keys = band_keys(draw(top, panel, colour=COLOURS[0]))
    top.set(xlim=panel.z[[0, -1]], ylim=top.get_ylim())
    style: dict[str, Any] = {"color": "0.35", "linewidth": 0.4, "alpha": 0.6, "zorder": 1.5}
    style |= {"marker": "o", "markersize": 1.8, "markevery": [-1]}
    lines = top.plot(paths.phi[:_SHOWN].T, paths.V[:_SHOWN].T, **style)
    keys.append((lines[0], f"Some curves, to $z = {paths.z[-1]:g}$"))
    reaching = (paths.phi[:, -1:] >= panel.z).mean(axis=0)
    bottom.plot(panel.z, 100 * reaching, color=COLOURS[0])
    bottom.set(xlabel=_XLABEL, ylabel="Curves [%]", ylim=(40, 112), yticks=[50, 75, 100])
    layout.finish(figure, keys, title_of(result))
    return Drawn(
        figure,
        "The field's potential. Today is at the left, and the field has rolled from the right. "
        f"Curves end where the field stood at z = {paths.z[-1]:g}, so the band at each value is "
        "that of the curves which reach it. Below is their share; the band stops at one half.",
    )
