"""From band powers to the rows of a table of the kind "cmb".

The band powers d are taken as linear in eight coordinates c about Planck's best fit,

    d = d_0 + J (c - c_0) + v(mnu) + v(omk) + noise

J comes from CAMB's differences along the six parameters of LCDM, the calibration, and one direction
of dark energy, for which ln_lensing then stands. Least squares give the mean and the covariance of
c, of which five are kept. Each v is a polynomial: what a neutrino mass, or curvature, does at fixed
c. Its part within the span of J shifts the means, and the leading direction of its remainder is
the row mnu_shape or omk_shape. The table's supplement has the same rows without low-l EE, where tau
is kept as a sixth, and the terms that both need if the mass and the curvature are large together.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import camb
import numpy as np
from numpy.polynomial.polynomial import polyfit
from scipy.linalg import block_diag, solve_triangular
from scipy.optimize import least_squares

from cmb.band_powers import BandPowers, Spectra
from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.datasets.early import (
    CURVATURE_TERMS,
    FITTED,
    MASS_TERMS,
    SHAPES,
    cmb_rows,
    far_terms,
    ridge,
)
from cobaya_gengp.physics.cosmology import friedmann, radiation
from cobaya_gengp.physics.cosmology.expansion import THEORIES
from cobaya_gengp.physics.probes.cmb import WholeCMB

KEPT = ("thetastar", "ombh2", "ombch2", "ln_lensing", "ln_amplitude")
COORDINATES = (*KEPT, "ns", "tau", "calibration")

# Planck's: a Gaussian that follows its low-l EE, the error of its maps, and the end of its windows.
TAU, CALIBRATION_ERROR, LMAX = (0.0493, 0.0079), 0.0025, 3000

FIDUCIAL = {"thetastar": 0.010411, "ombh2": 0.02237, "omch2": 0.12, "logA": 3.044, "ns": 0.9649}
FIDUCIAL |= {"tau": 0.0544, "w": -1.0, "wa": 0.0, "omk": 0.0, "calibration": 1.0}
# About two standard deviations, to either side.
_STEPS = {"thetastar": 6e-6, "ombh2": 3e-4, "omch2": 2e-3, "logA": 0.02, "ns": 0.008, "tau": 0.01}
_STEPS |= {"calibration": 0.005}
_DARK_ENERGY = {"w": -0.752, "wa": -0.86}  # DESI DR2 with the CMB and DES (arXiv:2503.14738)
_MASSES = FITTED["mnu"][1] * np.array([0, 0.1, 0.25, 0.5, 0.75, 1])
_CURVATURES = np.array([-0.032, -0.016, -0.004, 0.008])  # the CMB alone leans to a closed universe
# Masses and curvatures on, and to either side of, the ridge along which the lensing is as measured.
_RIDGE = [
    {"mnu": mass, "omk": round(ridge(mass) + side, 3)}
    for mass in (0.3, 0.6, 0.8, 1.0)
    for side in (-0.03, 0.0, 0.025)
]
_ON_RIDGE = {"ombh2": 0.0225, "omch2": 0.1185, "logA": 3.035, "ns": 0.97, "tau": 0.051}
_NO_LOW_EE = (FIDUCIAL["tau"], 1e3)
_LENSING = KEPT.index("ln_lensing")


class Universe(NamedTuple):
    spectra: Spectra
    coordinates: Array


def universe(lmax: int = LMAX, **changes: float) -> Universe:
    """With some of FIDUCIAL changed, or with `mnu`. Its spectra have no calibration yet."""
    point = FIDUCIAL | changes
    calibration = point.pop("calibration")
    solved = dict(_from_camb(lmax, **point))

    # The coordinates are those of our own formulas, whose small errors then cancel in a fit.
    values = _our_values(point, float(solved.pop("H0")))
    angle = THEORIES["cpl"].early_universe(values)["thetastar"]
    growth = THEORIES["cpl"].growth(values)
    amplitude = np.log(solved.pop("sigma12") / growth.today)
    kept = [angle, point["ombh2"], point["ombh2"] + point["omch2"], growth.ln_lensing(), amplitude]
    return Universe(solved, np.hstack([*kept, point["ns"], point["tau"], calibration]))


@cache
def _from_camb(lmax: int, **point: float) -> dict[str, Array]:
    """The spectra, H0, and the amplitude of clustering in spheres of 12 Mpc."""
    options = _camb_options(lmax, **point)
    results = camb.get_results(options)
    tt, ee, _, te = results.get_lensed_scalar_cls(lmax, CMB_unit="muK").T
    spectra = {"tt": tt, "te": te, "ee": ee, "pp": results.get_lens_potential_cls(lmax)[:, 0]}
    return spectra | {"H0": options.H0, "sigma12": results.get_sigmaR(12.0, -1, hubble_units=False)}


def _camb_options(lmax: int, logA: float, **point: float) -> camb.CAMBparams:
    return camb.set_params(
        **{"mnu": 0.06} | point,
        As=1e-10 * np.exp(logA),
        num_massive_neutrinos=3 if "mnu" in point else 1,
        dark_energy_model="ppf",
        lmax=lmax,
        lens_potential_accuracy=4 if lmax <= LMAX else 6,
        redshifts=[0.0],
        WantTransfer=True,
    )


def _our_values(point: dict[str, float], H0: float) -> dict[str, float]:
    matter = point["ombh2"] + point["omch2"] + radiation.massive(point)
    return friedmann.with_radiation(point | {"H0": H0, "omegam": matter * (100 / H0) ** 2})


class Compression:
    """`mean` and `cov` are the Gaussian of all the COORDINATES; its `table` keeps five of them.

    `tau` is the mean and the error of the optical depth, from the lowest multipoles of EE.
    """

    def __init__(
        self,
        bands: Sequence[BandPowers],
        tau: Sequence[float] = TAU,
        calibration_error: float = CALIBRATION_ERROR,
        lmax: int = LMAX,
    ) -> None:
        self._bands, self._lmax, self._calibration_error = bands, lmax, calibration_error
        self._fiducial, self._low_EE = universe(lmax), tuple(tau)
        covariances = [band.marginal_cov(self._fiducial.spectra) for band in bands]
        priors = np.diag([tau[1], calibration_error]) ** 2
        self._factor = np.linalg.cholesky(block_diag(*covariances, priors))
        self._observed = np.hstack([*(band.values for band in bands), tau[0], 1.0])

        pairs = [
            [universe(lmax, **{key: FIDUCIAL[key] + side}) for side in (step, -step)]
            for key, step in _STEPS.items()
        ]
        pairs.append([universe(lmax, **_DARK_ENERGY), self._fiducial])
        moves = [after.coordinates - before.coordinates for after, before in pairs]
        changes = [self._residual(before) - self._residual(after) for after, before in pairs]
        self._slopes = np.linalg.solve(moves, changes).T  # J, whitened
        steps = np.eye(len(moves), len(_STEPS)) * [2 * step for step in _STEPS.values()]
        self._to_parameters = np.linalg.solve(moves, steps)
        self._to_coordinates = np.linalg.pinv(self._slopes)
        self.mean = self._fiducial.coordinates + self._to_coordinates @ self._residual(
            self._fiducial
        )
        self.cov = self._to_coordinates @ self._to_coordinates.T

    def parameters_at(self, coordinates: Array) -> dict[str, Array]:
        """CAMB's, to first order and with the standard neutrinos, for (..., COORDINATES)."""
        offsets = (coordinates - self._fiducial.coordinates) @ self._to_parameters
        return {key: FIDUCIAL[key] + offsets[..., i] for i, key in enumerate(_STEPS)}

    def chi2(self, at: Universe) -> float:
        """Of the band powers themselves, with ns, tau and the calibration at their best."""
        marginalised = self._slopes[:, len(KEPT) :]
        return np.linalg.lstsq(marginalised, self._residual(at))[1].item()

    def without_low_EE(self) -> "Compression":
        return Compression(self._bands, _NO_LOW_EE, self._calibration_error, self._lmax)

    def table(self, name: str) -> Dataset:
        masses = [self._at_best(mnu=mass) for mass in _MASSES]
        curvatures = [self._at_best(omk=omk) for omk in _CURVATURES]
        table, far = self._rows(name, KEPT, masses, curvatures)
        free, its_far = self.without_low_EE()._rows(name, (*KEPT, "tau"), masses, curvatures)
        supplement = {
            "far": far,
            "values": dict(zip(table.quantities, table.values.tolist(), strict=True)),
            "low_EE": list(self._low_EE),
            "free_tau": {"rows": cmb_rows(free), "far": its_far},
        }
        return replace(table, supplement=supplement)

    def _rows(
        self, name: str, kept: Sequence[str], masses: list[Universe], curvatures: list[Universe]
    ) -> tuple[Dataset, dict[str, list[float]]]:
        """The `kept` coordinates and the two shapes, and each row's coefficients of `far_terms`."""
        of_masses, of_curvatures = self._effects(masses), self._effects(curvatures)
        by_mass = polyfit(_MASSES, of_masses.T, len(MASS_TERMS) - 1)
        # The constant is CAMB's own: its flat and its curved code differ by rounding.
        constant, *by_curvature = polyfit(_CURVATURES, of_curvatures.T, len(CURVATURE_TERMS))

        spanned = self._slopes
        for effects in (of_masses, of_curvatures - constant[:, None]):
            remainder = effects - spanned @ np.linalg.lstsq(spanned, effects)[0]
            spanned = np.column_stack([spanned, _leading_direction(remainder)])
        shapes, index = spanned[:, len(COORDINATES) :].T, [COORDINATES.index(key) for key in kept]

        values = np.append(self.mean[index], shapes @ self._residual(self._fiducial))
        cov = block_diag(self.cov[np.ix_(index, index)], np.eye(len(SHAPES)))
        labels = (*kept, *SHAPES)
        table = Dataset.from_arrays(0 * values, values, None, cov, "cmb", name, labels)
        order = [labels.index(label) for label in table.quantities]
        to_rows = np.vstack([self._to_coordinates[index], shapes])[order]
        terms = np.vstack([by_mass, by_curvature]) @ to_rows.T
        table = replace(table, extra=dict(zip(MASS_TERMS + CURVATURE_TERMS, terms, strict=True)))
        return table, self._far(table, to_rows, constant)

    def _far(self, table: Dataset, to_rows: Array, constant: Array) -> dict[str, list[float]]:
        """Fit what the polynomials miss along the ridge.

        The spectra change there in more ways than the two shapes hold. So those two rows are also
        fitted to the whole chi2 that no coordinate can take up.
        """
        along = {key: np.array([[point[key]] for point in _RIDGE]) for key in ("mnu", "omk")}
        effects = self._effects(universe(self._lmax, **_ON_RIDGE, **point) for point in _RIDGE)
        effects, shifts = effects - constant[:, None], WholeCMB(table).shifts(along)
        terms, missing = far_terms(**along), (to_rows @ effects).T - shifts
        far = np.linalg.lstsq(terms, missing)[0]

        shapes, start = np.isin(table.quantities, SHAPES), self._residual(self._fiducial)
        left = np.linalg.lstsq(self._slopes, np.column_stack([start, start[:, None] - effects]))[1]
        chi2 = left[1:] - left[0] + np.square(table.values[shapes]).sum()

        def misfit(coefficients: Array) -> Array:
            added = terms @ coefficients.reshape(-1, len(SHAPES))
            ours = np.square((table.values - shifts)[:, shapes] - added).sum(axis=1)
            return np.append(ours - chi2, added - missing[:, shapes])

        far[:, shapes] = least_squares(misfit, far[:, shapes].ravel()).x.reshape(-1, len(SHAPES))
        return dict(zip(table.quantities, far.T.tolist(), strict=True))

    def _residual(self, at: Universe) -> Array:
        """The whitened data less their prediction."""
        scaled = {name: at.spectra[name] / at.coordinates[-1] ** 2 for name in ("tt", "te", "ee")}
        seen = {True: {**at.spectra, **scaled}, False: at.spectra}
        predicted = [*(b.predict(seen[b.shares]) for b in self._bands), at.coordinates[-2:]]
        return solve_triangular(self._factor, self._observed - np.hstack(predicted), lower=True)

    def _effects(self, universes: Iterable[Universe]) -> Array:
        """v, as whitened columns: the predictions less the linear ones."""
        start, residual = self._fiducial.coordinates, self._residual(self._fiducial)
        return np.column_stack(
            [
                residual - self._residual(at) - self._slopes @ (at.coordinates - start)
                for at in universes
            ]
        )

    def _at_best(self, **change: float) -> Universe:
        """With the other parameters moved to make up for what that does to the lensing.

        Posteriors lie there, and at the fiducial ones v would have terms of second order.
        """
        point = FIDUCIAL | change
        del point["calibration"]
        values = _our_values(point, _camb_options(self._lmax, **point).H0)
        excess = THEORIES["cpl"].growth(values).ln_lensing().item() - self.mean[_LENSING]
        best = self.mean + excess * self.cov[_LENSING] / self.cov[_LENSING, _LENSING]
        return universe(self._lmax, **change, **self.parameters_at(best))


def _leading_direction(columns: Array) -> Array:
    """The unit vector that is closest to them, signed like the last."""
    direction = np.linalg.svd(columns, full_matrices=False)[0][:, 0]
    return direction * np.sign(direction @ columns[:, -1])
