"""Reconstructions from what is on disk."""

from __future__ import annotations

import os
from typing import Any

from cobaya_gengp.api.reconstruction import Reconstruction
from cobaya_gengp.physics.cosmology.theories import theory_of
from cobaya_gengp.physics.cosmology.theory import Theory
from cobaya_gengp.results import saved_fit


def load_fit(path: str | os.PathLike[str], *, theory: Theory | None = None) -> Reconstruction:
    """Read a fit that `gengp fit --out` or `Reconstruction.save` wrote, with no new fit.

    Parameters
    ----------
    path : str or path
        The folder that holds fit.npz.
    theory : Theory, optional
        The fit's theory, if that was a Python function. Without it the result has its samples,
        bands and verdicts, but cannot draw from its prior or make new tests.

    Returns
    -------
    Reconstruction
        The same result, with its data. Their files are not needed.

    Examples
    --------
    >>> gengp.fit("cc32", theory="lcdm").save("results/lcdm")
    >>> gengp.load_fit("results/lcdm").H0.round(-1)
    array([60., 70., 70.])
    """
    return Reconstruction.of(saved_fit.load_fit(path, theory and theory_of(theory)))


def load_chain(
    prefix: str | os.PathLike[str],
    component: str | None = None,
    *,
    burn_in: float | None = None,
    seed: int = 0,
    parent: Any = None,
    theory: Theory | None = None,
) -> Reconstruction:
    """Read the reconstruction of a Cobaya run.

    Parameters
    ----------
    prefix : str or path
        The run's `output`.
    component : str, optional
        Picks one, by its name in the input or by its `prefix`, if the run has several.
    burn_in : float, optional
        The share of each MCMC chain to drop, by default 0.3.
    seed : int
        Of the curves that are drawn for its samples.
    parent : str, path or a list of them, optional
        The run, or runs, that a `post` was made from, if they are not found nearby.
    theory : Theory, optional
        The run's theory, if that was a Python function, which no chain holds.

    Returns
    -------
    Reconstruction

    Examples
    --------
    >>> import cobaya
    >>> info = {"theory": {"cobaya_gengp.LCDM": None}, "likelihood": {"cobaya_gengp.CC": None}}
    >>> info["sampler"] = {"mcmc": {"max_samples": 300, "seed": 0}}
    >>> _ = cobaya.run(info, output="chains/lcdm", debug=40, no_mpi=True)
    >>> gengp.load_chain("chains/lcdm").samples.fitted
    ['H0', 'omegam']
    """
    from cobaya_gengp.plugin.loading import reconstruct  # Cobaya loads slowly

    return Reconstruction.of(
        reconstruct.load_chain(
            prefix, component, burn_in=burn_in, seed=seed, parent=parent, theory=theory
        )
    )
