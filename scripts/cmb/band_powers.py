"""CMB likelihoods as Gaussian band powers, each with the function that predicts them."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cobaya.likelihoods.planck_2018_highl_plik.TTTEEE_lite_native import TTTEEE_lite_native
from cobaya.likelihoods.planck_2018_lensing import native as PlanckLensing
from scipy.special import ndtr

from cobaya_gengp.arrays import Array

# From l = 0: "tt", "te" and "ee" are l(l+1) C_l / 2 pi in muK^2, "pp" is [L(L+1)]^2 C_L / 2 pi.
Spectra = Mapping[str, Array]

# Of a calibration with no prior. Any value far above its posterior's 0.3% gives the same result.
_FREE = 0.1
_ACT_LENSING_BINS, _LENSING_SIMULATIONS = slice(2, 12), 400
_SPT_BINS, _SPT_ABERRATION = {"tt": 52, "te": 72, "ee": 72}, 0.0004826


class Calibration(NamedTuple):
    """A factor 1 +- `error` on an experiment's maps. Each band is divided by its `powers` of it."""

    powers: Array
    error: float


class BandPowers(NamedTuple):
    """`predict` is given spectra with the calibration of Planck's maps, if it `shares` that."""

    values: Array
    cov: Array
    predict: Callable[[Spectra], Array]
    calibrations: tuple[Calibration, ...] = ()
    shares: bool = True

    def marginal_cov(self, spectra: Spectra) -> Array:
        """The covariance with its own calibrations marginalised, to first order about `spectra`."""
        shifts = [own.error * own.powers * self.predict(spectra) for own in self.calibrations]
        return self.cov + sum(np.outer(shift, shift) for shift in shifts)


def from_windows(values: Array, cov: Array, windows: Mapping[str, Array]) -> BandPowers:
    """Each window is a matrix (bands, multipoles from 0) on the spectrum of its name."""

    def predict(spectra: Spectra) -> Any:
        return sum(window @ spectra[name][: window.shape[1]] for name, window in windows.items())

    return BandPowers(values, cov, predict)


def from_file(path: Path) -> BandPowers:
    """Any experiment: an .npz file of `values`, `cov` and windows named tt, te, ee or pp."""
    arrays = dict(np.load(path))
    return from_windows(arrays.pop("values"), arrays.pop("cov"), arrays)


def plik_lite(packages: Path, ends: Mapping[str, int] | None = None) -> BandPowers:
    """Planck's TT, TE and EE from l = 30 (arXiv:1907.12875), from Cobaya's packages.

    Bands that reach past the multipole `ends` of their spectrum are left out.
    """
    plik = TTTEEE_lite_native(packages_path=str(packages))
    windows = {name: np.zeros((len(plik.X_data), plik.lmax + 1)) for name in plik.use_cl}
    bands = [(name, i) for name, used in zip(windows, plik.used_bins, strict=True) for i in used]
    for row, (name, i) in enumerate(bands):
        multipoles = slice(plik.blmin[i], plik.blmax[i] + 1)
        windows[name][row, multipoles] = plik.weights[multipoles]
    kept = np.array([not ends or plik.blmax[i] <= ends[name] for name, i in bands])
    windows = {name: window[kept] for name, window in windows.items()}
    return from_windows(plik.X_data[kept], plik.cov[np.ix_(kept, kept)], windows)


def act_spectra(folder: Path) -> BandPowers:
    """ACT DR6's TT, TE and EE with the foregrounds marginalised (arXiv:2503.14452).

    Its maps are calibrated on Planck's, and the efficiency of its polarisation is free.
    """
    with np.load(folder / "windows.npz") as file:
        window = _from_zero(file["ell"], file["W"])
    values, cov = (np.loadtxt(folder / f"ACT_DR6_CMB_only_{part}.txt") for part in ("bdp", "cov"))
    windows, polarised = _stacked(dict.fromkeys(("tt", "te", "ee"), window))
    efficiency = Calibration(polarised, _FREE)
    return from_windows(values, cov, windows)._replace(calibrations=(efficiency,))


def spt_spectra(folder: Path) -> BandPowers:
    """SPT-3G D1's TT, TE and EE with the foregrounds marginalised (arXiv:2506.20707).

    The windows are the release's, in `folder`/windows, or else a stand-in for them.
    """
    values, cov = (np.loadtxt(folder / f"SPT3G_D1_TnE_lite_{part}.txt") for part in ("bdp", "cov"))
    windows, polarised = _stacked({name: _spt_window(folder, name) for name in _SPT_BINS})
    binned = from_windows(values, cov, windows)

    def predict(spectra: Spectra) -> Array:
        return binned.predict({name: _aberrated(spectra[name]) for name in windows})

    own = Calibration(np.full(len(values), 2), 0.0036), Calibration(polarised, _FREE)
    return BandPowers(values, cov, predict, own, shares=False)


def has_spt_windows(folder: Path) -> bool:
    return (folder / "windows").is_dir()


def _spt_window(folder: Path, name: str) -> Array:
    if has_spt_windows(folder):
        table = np.loadtxt(folder / "windows" / f"{name.upper()}_lxl_window_functions.txt")
        return _from_zero(table[:, 0], table[:, 1:])
    # Bands of 50 multipoles from l = 400, with edges smoothed by a Gaussian of width 4.3.
    edges = 399.5 + 50 * np.arange(_SPT_BINS[name] + 1)
    return -np.diff(ndtr((np.arange(4096) - edges[:, None]) / 4.3), axis=0) / 50


def _aberrated(spectrum: Array) -> Array:
    """Our motion changes C_l in SPT's field by l dC_l/dl (Jeong et al. 2014, arXiv:1309.2285)."""
    ell = np.arange(len(spectrum)).clip(1)
    factor = ell * (ell + 1.0)
    return spectrum + _SPT_ABERRATION * ell * factor * np.gradient(spectrum / factor)


def _from_zero(multipoles: Array, columns: Array) -> Array:
    """Turn one column for each band into rows that run from l = 0 to the last with any weight."""
    window = np.zeros((columns.shape[1], int(multipoles.max()) + 1))
    window[:, multipoles.astype(int)] = columns.T
    return window[:, : np.flatnonzero(window.any(axis=0))[-1] + 1]


def _stacked(windows: Mapping[str, Array]) -> tuple[dict[str, Array], Array]:
    """Windows for the bands of TT, TE and EE in a row, and each band's number of polarised maps."""
    of_band = np.repeat(list(windows), [len(window) for window in windows.values()])
    stacked = {name: np.zeros((len(of_band), window.shape[1])) for name, window in windows.items()}
    for name, window in windows.items():
        stacked[name][of_band == name] = window
    return stacked, np.char.count(of_band, "e")


def planck_lensing(packages: Path) -> BandPowers:
    """The conservative set of 2018 (arXiv:1807.06210), with its corrections for the spectra."""
    lensing = PlanckLensing(packages_path=str(packages))

    def predict(spectra: Spectra) -> Array:
        lensing.get_theory_map_cls(spectra)
        return lensing.get_binned_map_cls(lensing.map_cls).ravel()

    return BandPowers(lensing.bandpowers.ravel(), np.linalg.inv(lensing.covinv), predict)


def low_temperature(path: Path) -> BandPowers:
    """Planck's TT below l = 30 in two log-normal bins (Prince & Dunkley, arXiv:2104.05715)."""
    first, last, mu, sigma = np.loadtxt(path).T

    def predict(spectra: Spectra) -> Array:
        bins = zip(first.astype(int), last.astype(int), strict=True)
        return np.log([spectra["tt"][low : high + 1].mean() for low, high in bins])

    return BandPowers(mu - sigma**2, np.diag(sigma**2), predict)


def act_planck_lensing(folder: Path, with_spt: bool = False) -> BandPowers:
    """ACT DR6's baseline bins and Planck PR4's (arXiv:2304.05202, 2304.05203 and 2206.07773).

    `with_spt` adds SPT-3G's (arXiv:2411.06000 and 2504.20038). The covariance is that with the
    primary spectra marginalised, from 400 simulations; Hartlap's factor (astro-ph/0608064) removes
    the bias of its inverse.
    """
    values, windows = (
        [np.loadtxt(folder / f"{stem}_{name}.txt") for name in ("act", "planck")]
        for stem in ("clkk_bandpowers", "binning_matrix")
    )
    matrix = "covmat_actplanck_cmbmarg.txt"
    if with_spt:
        matrix = "covmat_actplanckspt3g_analytic_offdiagonal.txt"
        with np.load(folder / "muse_likelihood.npz") as muse:
            values.append(muse["d_kk"])
            windows.append(_from_zero(1 + np.arange(muse["bpwf"].shape[1]), muse["bpwf"].T))
    end = max(window.shape[1] for window in windows)
    windows = [np.pad(window, [(0, 0), (0, end - window.shape[1])]) for window in windows]
    kept = np.r_[_ACT_LENSING_BINS, len(values[0]) : sum(map(len, values))]
    hartlap = (_LENSING_SIMULATIONS - len(kept) - 2) / (_LENSING_SIMULATIONS - 1)
    to_convergence = np.pi / 2
    return from_windows(
        np.concatenate(values)[kept],
        np.loadtxt(folder / matrix)[np.ix_(kept, kept)] / hartlap,
        {"pp": to_convergence * np.vstack(windows)[kept]},
    )
