"""Refusing to count the same measurements twice, or to take correlated ones as independent."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .builtin import BUILTIN
from .checks import CALIBRATOR, GROWTH, MOCK
from .dataset import Dataset
from .installed import SAMPLES, NotInstalledError

# How far the redshift of one sample moves within a family: DESI's quasars go from 1.491 to 1.484.
_REDSHIFT_DRIFT = {"desi": 0.01}
# Compilations that share supernovae, at redshifts that binning and recalibration have moved.
_SUPERNOVAE = {"union3", "union3.1", "pantheonplus", "des"}
# The family of SH0ES's measurements of H0 and Mb, as one row at z = 0.
CEPHEIDS = "SH0ES"
# That of Cobaya's Planck likelihoods: they go together, but each is in the compressed CMB.
PLANCK_SPECTRA = "Planck's spectra"
# SH0ES's H0 and its error, as a user's row or prior: arXiv:1903.07603, 2012.08534 and 2112.04510.
_CEPHEID_H0 = ((74.03, 1.42), (73.2, 1.3), (73.04, 1.04), (73.30, 1.04))
# (z, f sigma8) of samples that overlap: first the earlier analyses, then SDSS's final ones
# (arXiv:1607.03155 and 2007.08991).
_SDSS_GROWTH = {
    "SDSS main galaxies": ([(0.10, 0.370), (0.15, 0.490)], [(0.15, 0.53)]),
    "SDSS luminous red galaxies": (
        [(0.25, 0.3512), (0.37, 0.4602), (0.32, 0.384), (0.59, 0.488)],
        [(0.38, 0.497), (0.38, 0.502), (0.51, 0.458), (0.61, 0.436), (0.61, 0.419), (0.698, 0.473)],
    ),
    "BOSS galaxies above z = 0.6": ([(0.61, 0.436), (0.61, 0.419)], [(0.698, 0.473)]),
    "SDSS quasars": (
        [(0.978, 0.379), (1.23, 0.385), (1.526, 0.342), (1.944, 0.364)],
        [(1.48, 0.462)],
    ),
}
_MOST_ANALYSES = 12  # that a compilation of published growth rates has near one redshift


def check_independent(datasets: Iterable[Dataset]) -> None:
    """Raise InputError if two of the data sets share measurements."""
    datasets = list(datasets)
    if len(datasets) < 2:
        return
    among_supernovae = sum(data.kind == "sn" for data in datasets) > 1
    traced = [(data, _origins(data, among_supernovae)) for data in datasets]
    for (a, a_origins), (b, b_origins) in combinations(traced, 2):
        if a.family == b.family == PLANCK_SPECTRA:
            continue
        if "thetastar" in a.quantities and "thetastar" in b.quantities:
            raise _twice(a, b, "rest on the same observations of the CMB", a.z[:0])
        if MOCK in (a.family, b.family) and a.checksum != b.checksum:
            continue  # With no noise, two surveys give equal values at a redshift that they share.
        _check_surveys(a, b, a_origins, b_origins)
        _check_rows(a, b)
        _check_growth(a, b)


def _check_surveys(
    a: Dataset, b: Dataset, a_origins: dict[str, Array], b_origins: dict[str, Array]
) -> None:
    """Refuse two sets that rest on the same published observations."""
    ours, theirs = _SUPERNOVAE & a_origins.keys(), _SUPERNOVAE & b_origins.keys()
    if ours and theirs and ours != theirs:
        raise _twice(a, b, "share supernovae", a.z[:0])
    for family in sorted(a_origins.keys() & b_origins.keys()):
        gaps = np.abs(a_origins[family][:, None] - b_origins[family])
        shared = a_origins[family][gaps.min(axis=1) <= _REDSHIFT_DRIFT.get(family, 1e-9)]
        if shared.size:
            raise _twice(a, b, f"rest on the same observations of the {family} family", shared)


def _check_growth(a: Dataset, b: Dataset) -> None:
    """Refuse two analyses of the growth in one of SDSS's samples."""
    for sample, (earlier, final) in _SDSS_GROWTH.items():
        for first, second in ((a, b), (b, a)):
            finals = _growth_among(second, final)
            shared = np.intersect1d(_growth_among(first, final), finals)
            if finals.size and (z := np.union1d(_growth_among(first, earlier), shared)).size:
                raise _twice(first, second, f"have growth rates of the same {sample}", z)


def _check_rows(a: Dataset, b: Dataset) -> None:
    """Refuse two sets that repeat each other's rows, or are correlated cuts of one table."""
    if (repeated := _repeated_rows(a, b)).size:
        raise _twice(a, b, "hold the same measurements", a.z[repeated])
    if "chronometers" in (a.family, b.family) and a.kind == b.kind:
        # Another calibration of the same galaxies keeps only their four-decimal redshifts.
        shared = np.intersect1d(a.z, b.z)
        if np.count_nonzero(np.abs(shared - shared.round(3)) > 1e-9) >= 3:
            raise _twice(a, b, "have the redshifts of the same galaxies", shared)
    if _are_correlated_cuts(a, b):
        raise InputError(
            f"{a.name} and {b.name} are two cuts of one set, and would lose the covariance "
            "between them; give it once, with `drop` to leave rows out, or with "
            "`drift: step:Z` to calibrate the rows below a redshift Z apart"
        )


def _are_correlated_cuts(a: Dataset, b: Dataset) -> bool:
    """Whether two sets that share no row are cuts of one table with correlated errors."""
    if a.kind == b.kind == "sn" and a.family == b.family and a.family in _SUPERNOVAE:
        return True
    if a.name == b.name and a.name in BUILTIN and a.family == b.family and a.family:
        whole = BUILTIN[a.name]()
        return bool(whole.cov[np.ix_(np.isin(whole.z, a.z), np.isin(whole.z, b.z))].any())
    if len(a.files) < 2 or a.files != b.files:
        return False
    # Of a user's matrix only these blocks are at hand. That of BAO joins only equal redshifts.
    joins_redshifts = any(data.cov[data.z[:, None] != data.z].any() for data in (a, b))
    return joins_redshifts or bool(np.isin(a.z, b.z).any())


def _twice(a: Dataset, b: Dataset, why: str, z: Array) -> InputError:
    where = f" ({len(z)} of the rows, the first at z = {z[0]:g})" if z.any() else ""
    return InputError(
        f"{a.name} and {b.name} {why}{where}, so using both would count the data twice; "
        "keep one of them" + ", or `drop` the shared rows from a table" * (GROWTH in a.quantities)
    )


def _growth_among(data: Dataset, published: list[tuple[float, float]]) -> Array:
    """The redshifts of its growth rates that are, to rounding, among those published."""
    rates = np.column_stack([data.z, data.values])[np.equal(data.quantities, GROWTH)]
    gaps = np.abs(rates[:, None] - published)
    # Among the many rows of a simulated survey, one would match by chance.
    is_sparse = np.count_nonzero(gaps[:, :, 0] < 0.02, axis=0) <= _MOST_ANALYSES
    return rates[((gaps < 3.1e-3).all(axis=2) & is_sparse).any(axis=1), 0]


def _origins(data: Dataset, among_supernovae: bool) -> dict[str, Array]:
    """The published redshifts in `data`, by family: a user's copy of DR1 also overlaps DR2."""
    if data.family:
        has_cepheids = CALIBRATOR in data.quantities
        family = "planck" if data.family == PLANCK_SPECTRA else data.family
        return {family: data.z} | ({CEPHEIDS: np.zeros(1)} if has_cepheids else {})
    redshifts: dict[str, list[float]] = {}
    if data.kind == "hubble" and data.z[0] == 0:
        gaps = np.abs(np.subtract(_CEPHEID_H0, (data.values[0], data.errors[0])))
        if (gaps < 0.005).all(axis=1).any():
            redshifts[CEPHEIDS] = [0.0]
    for name, load in BUILTIN.items():
        if name in SAMPLES and not (among_supernovae and data.kind == "sn"):
            continue  # They are slow to read.
        with suppress(NotInstalledError):
            published = load()
            if (rows := _repeated_rows(published, data)).size:
                redshifts.setdefault(str(published.family), []).extend(published.z[rows])
    return {family: np.unique(z) for family, z in redshifts.items()}


def _repeated_rows(a: Dataset, b: Dataset) -> Array:
    """The rows of `a` that are also in `b`.

    One identical row is proof. Rows that agree only to rounding also arise by chance in large
    samples, so they count only when they make up most of the smaller set.
    """
    if set(a.quantities).isdisjoint(b.quantities):
        return np.empty(0, dtype=int)
    identical, alike = [], []
    b_quantities, b_errors = np.array(b.quantities), b.errors
    for row, (z, value, error) in enumerate(zip(a.z, a.values, a.errors, strict=True)):
        near = np.flatnonzero(np.abs(b.z - z) <= 5.1e-3)
        near = near[b_quantities[near] == a.quantities[row]]
        z_gap, gap = np.abs(b.z[near] - z), np.abs(b.values[near] - value)
        error_ratio = np.abs(np.log(b_errors[near] / error))
        # Among thousands of supernovae two can share a printed redshift and magnitude.
        same_error = error_ratio < (1e-3 if a.kind in ("sn", "distance") else 0.5)
        if np.any((z_gap < 1e-7) & (gap <= 1e-7 * abs(value)) & same_error):
            identical.append(row)
        # The chance of a look-alike grows with the number of neighbours.
        if np.any((gap * len(near) < 0.1 * error) & (error_ratio < 0.5)):
            alike.append(row)
    if len(alike) >= 3 and len(alike) > min(len(a), len(b)) / 2:
        identical += alike
    return np.unique(np.array(identical, dtype=int))
