"""How much of H(z) a result measures: all of it, its product with r_d, or only its shape."""

from collections.abc import Sequence
from dataclasses import dataclass

from cobaya_gengp.errors import InputError


@dataclass(frozen=True)
class Scale:
    """The curve to quote: `quantity` times r_d to a power. `key` names it in tables and files."""

    key: str
    quantity: str
    latex: str
    unit: str = ""  # LaTeX
    rdrag_power: int = 0


ABSOLUTE = Scale("H", "H", "H(z)", r"\mathrm{km\,s^{-1}\,Mpc^{-1}}")
SOUND_HORIZON = Scale("H_rdrag", "H", r"H(z)\,r_\mathrm{d}", r"\mathrm{km\,s^{-1}}", 1)
RELATIVE = Scale("E", "E", "E(z) = H(z)/H_0")
PLAIN = Scale("y", "H", "y")


def common_scale(own: Sequence[Scale], all_have_rdrag: bool) -> Scale:
    """The most that all of some results measure."""
    if len(set(own)) == 1:
        return own[0]
    if PLAIN in own:
        raise InputError("plain (x, y) data and cosmological data cannot share a figure")
    return SOUND_HORIZON if all_have_rdrag else RELATIVE
