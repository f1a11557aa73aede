"""`fit`: a reconstruction straight from data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from cobaya_gengp.api.reconstruction import Reconstruction
from cobaya_gengp.datasets import Dataset, load_data
from cobaya_gengp.errors import InputError
from cobaya_gengp.gp.kernels import Kernel
from cobaya_gengp.numerics.marginalise import WORST_ERROR
from cobaya_gengp.physics.cosmology.theories import as_specified, is_definition, theory_of
from cobaya_gengp.physics.derived_priors import check_hubble_prior
from cobaya_gengp.physics.specification import DEFAULT_CELLS, Specification
from cobaya_gengp.results.fits import marginalized_fit, optimized_fit
from cobaya_gengp.solvers.models import build_model


def fit(
    data: Any = "cc32",
    kernel: str | Kernel = "matern",
    mean: Any = None,
    priors: Mapping[str, Any] | None = None,
    *,
    curve: str = "H",
    theory: Any = None,
    optimize: bool = False,
    seed: int = 0,
    tolerance: float | None = None,
    cells: int = DEFAULT_CELLS,
    sampler: str = "auto",
) -> Reconstruction:
    """Fit a Gaussian process, or a parametric theory, to data, with no chain.

    Parameters
    ----------
    data : str, path, Dataset, dict or a list of these
        The measurements, in any form that `load_data` takes.
    kernel : str or Kernel
        The covariance of the GP. "matern" has a free smoothness nu: the Gen GP.
    mean : str or Theory, optional
        For the curve H: "cubic" (the default), "zero" or a theory. For the curve w: a theory, to
        whose w the GP is added; by default LCDM.
    priors : dict, optional
        By parameter name: a fixed value, a flat range ``[low, high]``, or a distribution such as
        ``{"dist": "norm", "loc": 73.04, "scale": 1.04}``. H0 is in km/s/Mpc, rdrag in Mpc and mnu
        in eV.
    curve : str
        What the GP stands for: the expansion rate "H", the equation of state of dark energy "w",
        its density "f_de", or a "quintessence" whose w never crosses -1.
    theory : str, path, dict or Theory, optional
        To fit in place of a GP: "lcdm", "wcdm", "cpl", "pade", "ba", "jbp", "exp", "log",
        "thawing", "mirage", "exp_potential" or "interacting". Or your own: a `Theory`, its keys
        as a dict or a YAML file, or text such as "w = w0 + w1 * z" with `priors`.
    optimize : bool
        Hold the hyperparameters at their best values, which leaves out their uncertainty.
    seed : int
        Of the random numbers. The same seed gives the same result.
    tolerance : float, optional
        The integration error aimed at, in ln Z and in standard deviations of H0. By default it is
        0.002; 0.005 with a parametric mean; and 0.01 for other probes and for large tables.
    cells : int
        The number of redshift cells through which distances are integrated.
    sampler : {"auto", "general"}
        "general" skips the fast path for sequential Monte Carlo, as a check. It takes some ten
        times as long, and aims at an error of 0.03.

    Returns
    -------
    Reconstruction
        The posterior, with its bands, draws, evidence and notes.

    Raises
    ------
    InputError
        If the data or an option cannot be used as given.
    AccuracyError
        If the result cannot be computed well enough to be quoted. The message names the cause.

    Examples
    --------
    >>> rec = gengp.fit("cc32", mean="zero")
    >>> round(rec.log_evidence, 1)
    -143.2
    """
    if tolerance is not None and not 0 < tolerance <= WORST_ERROR:
        raise InputError(f"tolerance must lie in (0, {WORST_ERROR}], not {tolerance!r}")
    datasets = load_data(data)
    model = build_model(
        specified(datasets, kernel, mean, priors, curve, theory).changed(cells=cells)
    )
    check_hubble_prior((priors or {}).get("H0"), datasets)
    posterior = (
        optimized_fit(model, seed)
        if optimize
        else marginalized_fit(model, seed, tolerance, sampler)
    )
    return Reconstruction.of(posterior)


def specified(
    datasets: Sequence[Dataset],
    kernel: str | Kernel = "matern",
    mean: Any = None,
    priors: Mapping[str, Any] | None = None,
    curve: str = "H",
    theory: Any = None,
) -> Specification:
    """The model that these arguments of `fit` describe."""
    if theory is not None:
        theory = theory_of(theory, priors)
        if (kernel, mean, curve) != ("matern", None, "H"):
            raise InputError(
                f"the theory {theory.name} has no GP, so it takes no kernel, mean or curve"
            )
        theory = as_specified(theory)
    elif is_definition(mean):
        mean = theory_of(mean, priors)
    return Specification(datasets, kernel, mean, priors, curve=theory or curve)
