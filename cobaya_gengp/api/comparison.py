"""`compare`: kernels, mean functions, priors and theories side by side."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cobaya_gengp.api.reconstruction import Reconstruction
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.studies import comparison
from cobaya_gengp.studies.comparison import KERNELS, METHODS, Comparison


def compare(
    data: Any = "cc32",
    kernels: Sequence[str | Kernel] | str | None = None,
    means: Any = None,
    priors: Mapping[str, Any] | None = None,
    *,
    curve: str | None = None,
    theories: Any = None,
    methods: Sequence[str] | str | None = None,
    jackknife: bool = False,
    error_floor: float | None = None,
    prior_sensitivity: bool = False,
    seed: int = 0,
) -> Comparison:
    """Fit every kernel with every mean, and test how much the result depends on choices and data.

    Parameters
    ----------
    data : str, path, Dataset, dict, or a list of them
        As for `fit`.
    kernels : str, Kernel, or a list of them, optional
        By default five Matérn kernels, the squared exponential and its double. With `theories`,
        only "matern".
    means : str, Theory, or a list of them, optional
        By default the curve's own.
    priors : dict, optional
        As for `fit`. Each acts on the models that have that parameter; `l_f` also sets `l_f_1`
        and `l_f_2`, but never a drift's.
    curve : {"H", "w", "f_de", "quintessence"}, optional
        What the Gaussian process stands for. By default "H", or "w" with `theories`.
    theories : str, Theory, or a list of them, optional
        Each is fitted and tested against LCDM, and the GP of largest evidence is tested against
        it (`Comparison.theories`). "all" stands for the built-in ones that suit the data.
    methods : str or list of str, optional
        "optimized", "marginalized" or both. By default both, or "marginalized" with `theories`.
    jackknife : bool
        Fit again without each BAO tracer, each slice of a supernova sample and each other data
        set (`Row.without`). A GP on H(z) data gives H0 without each point (`Row.jackknife`).
    error_floor : float, optional
        Fit again with this many km/s/Mpc added in quadrature to the errors of H(z).
    prior_sensitivity : bool
        Marginalise again under other reasonable priors on the kernel, the mean and any GP drift.
    seed : int
        Of all random numbers.

    Returns
    -------
    Comparison
        Its `rows` hold the fits, and its `averages` their evidence-weighted mixtures.

    Examples
    --------
    >>> table = gengp.compare("cc32", ["matern32", "se"], methods="marginalized")
    >>> [row.model.kernel.expression for row in table.rows]
    ['matern32', 'se']
    >>> round(sum(table.averages[0].weights.values()), 6)
    1.0
    """
    usual = ("H", KERNELS, tuple(METHODS)) if theories is None else ("w", "matern", "marginalized")
    table = comparison.compare(
        data,
        usual[1] if kernels is None else kernels,
        means,
        priors,
        curve=curve or usual[0],
        theories=theories,
        methods=usual[2] if methods is None else methods,
        jackknife=jackknife,
        error_floor=error_floor,
        prior_sensitivity=prior_sensitivity,
        seed=seed,
    )
    for row in (*table.rows, *table.error_floor, *table.prior_sensitivity):
        row.result = row.result and Reconstruction.of(row.result)
    for theory in table.theories:
        theory.result = theory.result and Reconstruction.of(theory.result)
    return table
