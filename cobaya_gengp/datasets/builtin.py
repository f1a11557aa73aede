"""The published data sets that are known by name."""

import csv
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from cobaya_gengp.physics.cosmology.distances import C_KM_S

from ..arrays import Array
from ..errors import InputError
from . import early
from .dataset import Dataset
from .installed import SAMPLES

_TABLES = Path(__file__).with_name("tables")
_DR2 = ("DESI2025II", "DESI2025I")
# Between the growth rates of one survey: the triangle above the diagonal, row by row.
_GROWTH_COVARIANCES = {
    "WiggleZ": (2.57e-3, 0.0, 2.54e-3),  # arXiv:1204.3674
    "eBOSS QSO": (8.9176e-3, 3.2857e-3, -2.108e-4, 4.3576e-3, 7.577e-4, 3.5030e-3),  # 1801.03043
}


def _rows(table: str) -> list[list[str]]:
    lines = (_TABLES / f"{table}.csv").read_text(encoding="utf-8").splitlines()
    return list(csv.reader(line for line in lines if not line.startswith("#")))[1:]


def _model_systematics(z: Array, hubble: Array) -> Array:
    """The covariance of Moresco et al. 2020: each term is fully correlated across redshift."""
    nodes, *budgets = np.array(_rows("chronometer_systematics"), dtype=float).T
    shifts = [hubble * np.interp(z, nodes, per_cent) / 100 for per_cent in budgets]
    return np.sum([np.outer(shift, shift) for shift in shifts], axis=0)


def _chronometers(name: str, *, systematics: bool = True, favale: bool = False) -> Dataset:
    table = np.array(_rows("chronometers"))
    sources, methods = table[:, 0].tolist(), table[:, 1]
    z, hubble, errors = table[:, [2, 5, 6] if favale else [2, 3, 4]].astype(float).T
    cov = np.zeros((len(z), len(z)))
    citations = ["Favale2023" if favale else "Moresco2022"]
    if systematics:
        cov = _model_systematics(z, np.where(methods == "D4000", hubble, 0))
        citations.append("Moresco2020")
    if favale:
        np.fill_diagonal(cov, 0)  # These errors already hold the systematics.
    data = Dataset.from_arrays(z, hubble, cov=cov + np.diag(errors**2), name=name)
    cited = (*citations, *dict.fromkeys(sources))
    return replace(data, label="Cosmic chronometers", family="chronometers", citations=cited)


def _with_covariance(name: str, label: str, kind: str, family: str, *citations: str) -> Dataset:
    rows = _rows(name)
    z, quantities, values = np.array([row[:3] for row in rows]).T
    cov = np.zeros((len(rows), len(rows)))
    for i, row in enumerate(rows):
        cov[i, : i + 1] = cov[: i + 1, i] = [float(entry) for entry in row[3:]]
    data = Dataset.from_arrays(z, values, cov=cov, kind=kind, name=name, quantities=quantities)
    return replace(data, label=label, family=family, citations=citations)


def _growth_rates(name: str, *, with_fiducials: bool = False) -> Dataset:
    table = np.array(_rows("gold2018"))
    z, values, errors, omegam = table[:, 1:5].astype(float).T
    cov = np.diag(errors**2)
    for survey, covariances in _GROWTH_COVARIANCES.items():
        rows = np.flatnonzero(table[:, 0] == survey)
        first, second = (rows[index] for index in np.triu_indices(len(rows), 1))
        cov[first, second] = cov[second, first] = covariances
    fiducials = omegam if with_fiducials else None
    data = Dataset.from_arrays(z, values, None, cov, "growth", name, fiducial_omegam=fiducials)
    return replace(data, label="Gold-2018 growth", family="gold2018", citations=("Sagredo2018",))


def desi_dr2_hubble(rdrag: float = 147.0) -> Dataset:
    """H = c / D_H from DESI DR2 at a fixed sound horizon in Mpc, errors propagated linearly."""
    if not 0 < rdrag < np.inf:
        raise InputError(f"desi_dr2_hubble: rdrag must be a positive length in Mpc, not {rdrag}")
    desi = BUILTIN["desi_dr2"]()
    radial = desi.subset(np.array(desi.quantities) == "DH_over_rs")
    hubble = C_KM_S / (rdrag * radial.values)
    slope = hubble / radial.values
    return replace(
        radial,
        name="desi_dr2_hubble",
        label="DESI DR2 radial BAO",
        kind="hubble",
        values=hubble,
        cov=radial.cov * np.outer(slope, slope),
        quantities=("H",) * len(radial),
    )


BUILTIN: dict[str, Callable[[], Dataset]] = {
    "cc32": partial(_chronometers, "cc32"),
    "cc32_diag": partial(_chronometers, "cc32_diag", systematics=False),
    "cc32_favale": partial(_chronometers, "cc32_favale", favale=True),
    **{
        name: partial(_with_covariance, name, *about)
        for name, *about in (
            ("desi_dr2", "DESI DR2", "bao", "desi", *_DR2),
            ("desi_dr2_lya_fs", "DESI DR2 + Lyα full shape", "bao", "desi", *_DR2, "DESI2026IV"),
            ("desi_dr1", "DESI DR1", "bao", "desi", "DESI2024VI", "DESI2024III", "DESI2024IV"),
            ("union3", "Union3", "sn", "union3", "Rubin2023"),
            ("union3.1", "Union3.1", "sn", "union3.1", "Rubin2026", "Hoyt2026"),
        )
    },
    "desi_dr2_hubble": desi_dr2_hubble,
    "gold2018": partial(_growth_rates, "gold2018"),
    "gold2018_fiducial": partial(_growth_rates, "gold2018_fiducial", with_fiducials=True),
    **SAMPLES,
    **early.BUILTIN,
}
