"""Compress a CMB experiment's band powers into a table that `gengp fit` takes as data.

With PACKAGES for Cobaya's packages path, these made the tables that the package ships:

    compress_cmb.py planck2018.csv --plik-lite PACKAGES --low-tt FILE --planck-lensing PACKAGES
    compress_cmb.py planck_act_lensing.csv --plik-lite PACKAGES --low-tt FILE --act-lensing FOLDER
    compress_cmb.py p_act.csv --plik-cut PACKAGES --low-tt FILE --act FOLDER --act-lensing FOLDER
        --tau 0.0566 0.0058 --calibration 0.003 --lmax 6400
    compress_cmb.py cmb_spa.csv --plik-cut PACKAGES --low-tt FILE --act FOLDER --spt FOLDER
        --spa-lensing FOLDER --tau 0.051 0.006 --calibration 0.003 --lmax 6400

SPT's folder is the release's `lite`. The shipped table was made without its subfolder `windows`,
for which smoothed top hats then stand in.

For another experiment, give --bands an .npz file with the arrays `values` and `cov`, and a window
matrix (bands, multipoles from 0) for each of `tt`, `te`, `ee` and `pp` that it needs. The spectra
are l(l+1) C_l / 2 pi in muK^2, and [L(L+1)]^2 C_L / 2 pi for the lensing potential. Foregrounds
must be marginalised already. It takes 36 calls of CAMB: two minutes, or four to l = 6400.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import camb
import numpy as np
from cmb import band_powers
from cmb.compression import CALIBRATION_ERROR, COORDINATES, LMAX, TAU, Compression

from cobaya_gengp.datasets.early import cmb_table

_SOURCES: dict[str, tuple[Callable[[Path], band_powers.BandPowers], str]] = {
    "plik_lite": (band_powers.plik_lite, "Cobaya's packages, with Planck's native plik_lite"),
    "plik_cut": (
        partial(band_powers.plik_lite, ends={"tt": 1000, "te": 600, "ee": 600}),
        "the same, below the multipoles at which ACT takes over",
    ),
    "act": (band_powers.act_spectra, "ACT DR6's lite band powers, covariance and windows.npz"),
    "spt": (band_powers.spt_spectra, "SPT-3G D1's lite band powers, covariance and any windows"),
    "low_tt": (band_powers.low_temperature, "the two log-normal TT bins of planck-low-py"),
    "planck_lensing": (band_powers.planck_lensing, "Cobaya's packages, with Planck's lensing"),
    "act_lensing": (band_powers.act_planck_lensing, "the data folder of ACT DR6 lensing"),
    "spa_lensing": (
        partial(band_powers.act_planck_lensing, with_spt=True),
        "that folder, if it has SPT-3G's lensing too",
    ),
    "bands": (band_powers.from_file, "any band powers, as described above; may be repeated"),
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("table", type=Path, help="the file to write")
    for name, (_, about) in _SOURCES.items():
        option = "--" + name.replace("_", "-")
        parser.add_argument(option, type=Path, action="append", default=[], help=about)
    parser.add_argument(
        "--tau",
        type=float,
        nargs=2,
        default=TAU,
        metavar=("MEAN", "ERROR"),
        help="the optical depth; by default a Gaussian that follows Planck's low-l EE",
    )
    parser.add_argument(
        "--calibration", type=float, default=CALIBRATION_ERROR, help="the maps' error"
    )
    parser.add_argument("--lmax", type=int, default=LMAX, help="the end of the longest window")
    args = parser.parse_args(argv)

    used = [name for name in _SOURCES if getattr(args, name)]
    if not used:
        parser.error("give at least one set of band powers")
    bands = [_SOURCES[name][0](path) for name in used for path in getattr(args, name)]
    stand_in = not all(map(band_powers.has_spt_windows, args.spt))
    result = Compression(bands, args.tau, args.calibration, args.lmax)
    heading = (
        f"# The CMB as compressed by scripts/compress_cmb.py, with CAMB {camb.__version__}, from\n"
        f"# {', '.join(used)} and tau = {args.tau[0]} +- {args.tau[1]}.\n"
        "# A free neutrino mass adds mnu0 + mnu1 m + mnu2 m^2 + mnu3 m^3 to a row's prediction,\n"
        "# and curvature adds omk1 k + omk2 k^2.\n"
    ) + "# SPT's windows are a stand-in.\n" * stand_in
    args.table.write_text(heading + cmb_table(result.table(args.table.stem)), encoding="utf-8")
    errors = np.sqrt(result.cov.diagonal())
    for name, mean, error in zip(COORDINATES, result.mean, errors, strict=True):
        print(f"{name:>12} = {mean:.6f} +- {error:.6f}")


if __name__ == "__main__":
    main()
