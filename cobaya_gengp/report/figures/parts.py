"""Pieces that several figures share."""

from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cobaya_gengp.arrays import Array
from cobaya_gengp.report.style import plain
from cobaya_gengp.results.posterior import Posterior

PLANCK_LINE: dict[str, Any] = {"color": "black", "linestyle": (0, (1, 1.4)), "linewidth": 1.5}
MARKERS = "osD^v<>"
MANY_POINTS = 150


class Drawn(NamedTuple):
    figure: Figure
    caption: str


def title_of(result: Posterior) -> str:
    """The model, and all its data."""
    data = [*(data.label for data in result.datasets), *result.other_likelihoods]
    return plain(f"{result.label}: {', '.join(data)}")


def points(axes: Axes, z: Array, values: Array, errors: Array, **style: Any) -> Any:
    """Measurements with error bars, fainter when they are many."""
    usual: dict[str, Any] = {"color": "0.2", "marker": "o", "markersize": 3.2}
    usual |= {"elinewidth": 0.7, "zorder": 3}
    if len(z) > MANY_POINTS:
        usual |= {"markersize": 1.2, "elinewidth": 0.3, "alpha": 0.35, "zorder": 0.5}
    return axes.errorbar(z, values, errors, linestyle="none", **(usual | style))


def stamp_unconverged(figure: Figure) -> None:
    style: dict[str, Any] = {"color": "#B00020", "alpha": 0.55, "weight": "bold", "rotation": 20}
    size = 5 * figure.get_figwidth()
    figure.text(0.5, 0.55, "NOT CONVERGED", ha="center", va="center", size=size, **style)
