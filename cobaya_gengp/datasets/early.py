"""What the CMB and nucleosynthesis say of the early universe.

A table of the whole CMB may end with a line of JSON, which becomes the data set's `supplement`:

    far       by quantity, the coefficients of `far_terms`
    values    by quantity, those that the table was made with
    low_EE    the mean and the error of the Gaussian in tau that its rows hold
    free_tau  the `rows` and the `far` of the same table without that Gaussian, with a row of tau
"""

import csv
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .checks import MOCK, MOCK_HEADING, ROW_LABELS
from .dataset import Dataset

# With a free neutrino mass or with curvature, each row of the whole CMB gains a polynomial, which
# holds within FITTED. The rows SHAPES are those polynomials alone.
MASS_TERMS, CURVATURE_TERMS = ("mnu0", "mnu1", "mnu2", "mnu3"), ("omk1", "omk2")
FITTED = {"mnu": (0.0, 0.6), "omk": (-0.04, 0.015)}
# A closed universe makes up for the lensing that heavy neutrinos take away. With both free, the CMB
# alone therefore follows a `ridge` this far, along which `far_terms` continue the polynomials.
FAR = {"mnu": (0.0, 1.0), "omk": (-0.1, 0.015)}
SHAPES = ("mnu_shape", "omk_shape")
ROW_LABELS["cmb"] = (*ROW_LABELS["early"], "ln_lensing", "ln_amplitude", *SHAPES, "tau")

_TERMS = MASS_TERMS + CURVATURE_TERMS
_CMB_HEADER = ",".join(("quantity", "value", *_TERMS, "covariance"))
_SUPPLEMENT = "# supplement: "
_LENSING = ("Madhavacheril2024", "Qu2024", "Carron2022")
_ACT = ("Louis2025", "Naess2025")
_SPECTRA = ("Planck2018V", "PrinceDunkley2022")
_WHOLE_CMB = {
    "planck2018": ("Planck 2018", (*_SPECTRA, "Planck2018VIII")),
    "planck_act_lensing": ("Planck with ACT lensing", (*_SPECTRA, *_LENSING)),
    "p_act": ("Planck and ACT", (*_SPECTRA, *_ACT, "Pagano2020", *_LENSING)),
    "cmb_spa": (
        "SPT, Planck and ACT",
        (*_SPECTRA, *_ACT, "Camphuis2025", "Balkenhol2024", *_LENSING, "Ge2024", "Qu2025"),
    ),
}

# Lemos & Lewis 2023 (arXiv:2302.12911), for theta_*, ombh2 and ombh2 + omch2.
_PLANCK_COVARIANCE = 1e-9 * np.array(
    [[0.006621, 0.12444, -1.1929], [0.12444, 21.344, -94.001], [-1.1929, -94.001, 1488.4]]
)
_PLANCK_MEANS = {
    "planck_early": (0.0104103, 0.02223, 0.14143),
    "planck_early_desi": (0.01041, 0.02223, 0.14208),  # as DESI DR2 prints them
}


def planck(name: str) -> Dataset:
    scale = np.array([100, 1, 1])  # thetastar is 100 theta_*
    data = Dataset.from_arrays(
        np.zeros(3),
        scale * _PLANCK_MEANS[name],
        cov=_PLANCK_COVARIANCE * np.outer(scale, scale),
        kind="early",
        name=name,
        quantities=("thetastar", "ombh2", "ombch2"),
    )
    citations = ("LemosLewis2023", *["DESI2025II"] * (name == "planck_early_desi"))
    return replace(data, family="planck", label="Compressed CMB", citations=citations)


def nucleosynthesis() -> Dataset:
    data = Dataset.from_arrays(
        [0], [0.02218], [0.00055], kind="early", name="bbn", quantities="ombh2"
    )
    return replace(data, family="bbn", label="BBN", citations=("Schoeneberg2024",))


def ridge(mnu: Any) -> Any:
    """The curvature at which LCDM with this neutrino mass has about the measured lensing."""
    return -0.012 - 0.058 * mnu


def far_terms(mnu: Any, omk: Any) -> Array:
    """What the coefficients `far` multiply, along the last axis; the arguments are columns.

    Within FITTED all vanish but the products of the two, and so all if either is standard.
    """
    reach = {name: np.abs(ends).max() for name, ends in FAR.items()}
    mnu, omk = np.clip(mnu, 0.0, reach["mnu"]), np.clip(omk, -reach["omk"], reach["omk"])
    heavier, more_closed = (
        np.maximum(mnu - FITTED["mnu"][1], 0),
        np.minimum(omk - FITTED["omk"][0], 0),
    )
    product = (mnu - 0.06) * omk
    terms = heavier, heavier**2, more_closed, more_closed**2, product, product * mnu
    return np.concatenate(np.broadcast_arrays(*map(np.atleast_1d, terms)), axis=-1)


def cmb_rows(data: Dataset) -> list[list[Any]]:
    """For each row of a whole CMB: its quantity, value, terms, and row of the covariance."""
    terms = [data.extra.get(name, np.zeros(len(data))) for name in _TERMS]
    numbers = np.column_stack([data.values, *terms, data.cov]).tolist()
    return [[name, *row] for name, row in zip(data.quantities, numbers, strict=True)]


def cmb_table(data: Dataset) -> str:
    """A set of the kind "cmb" as text."""
    lines = [_CMB_HEADER, *(",".join(map(str, row)) for row in cmb_rows(data))]
    lines += [_SUPPLEMENT + json.dumps(data.supplement)] if data.supplement else []
    return "\n".join(lines) + "\n"


def is_cmb_table(path: Path) -> bool:
    """Whether `cmb_table` wrote it."""
    with Path(path).open("rb") as file:
        return _CMB_HEADER.encode() in file.read(10_000).splitlines()


def read_cmb_table(path: Path, name: str) -> Dataset:
    """All experiments see one sky, so every table that is no mock is of Planck's family."""
    text, where = Path(path).read_text(encoding="utf-8"), Path(path).name
    _, *rows = csv.reader(line for line in text.splitlines() if line.strip() and line[0] != "#")
    try:
        supplement = json.loads(text.partition(_SUPPLEMENT)[2] or "null")
    except ValueError:
        raise InputError(
            f"{where}: its last line, the supplement, is damaged; make the table again"
        ) from None
    family = MOCK if text.startswith(MOCK_HEADING) else "planck"
    data = _from_rows(rows, name, where)
    return replace(data, family=family, files=(Path(path),), supplement=supplement)


def _from_rows(rows: Sequence[Sequence[Any]], name: str, where: str) -> Dataset:
    """The reverse of `cmb_rows`."""
    labels = [row[0] for row in rows]
    try:
        numbers = np.array([row[1:] for row in rows], dtype=float)
        values, *terms = numbers[:, : 1 + len(_TERMS)].T
        cov = numbers[:, 1 + len(_TERMS) :].reshape(len(rows), len(rows))
    except (ValueError, IndexError):
        numbers = np.array(np.nan)
    if not np.isfinite(numbers).all() or len(set(labels)) < len(labels):
        raise InputError(
            f"{where}: each quantity needs one row, with its value, {len(_TERMS)} "
            "terms in mnu and omk, and its row of the covariance"
        )
    data = Dataset.from_arrays(
        0 * values, values, cov=cov, kind="cmb", name=name, quantities=labels
    )
    order = [labels.index(label) for label in data.quantities]
    return replace(data, extra={key: term[order] for key, term in zip(_TERMS, terms, strict=True)})


def low_EE_of(data: Dataset) -> tuple[float, float] | None:
    """The mean and the error of tau that a whole CMB holds, if they can be taken out of it.

    They cannot once its rows have other values, as a mock's do.
    """
    supplement = data.supplement or {}
    if "low_EE" not in supplement:
        return None
    made = supplement["values"]
    is_as_made = all(made[q] == x for q, x in zip(data.quantities, data.values, strict=True))
    return tuple(supplement["low_EE"]) if is_as_made and data.family != MOCK else None


def without_low_EE(data: Dataset) -> Dataset:
    """A whole CMB with a row of tau, which then only its other spectra and its lensing measure."""
    if "tau" in data.quantities:
        return data
    if not (data.supplement and low_EE_of(data)):
        remedy = "make the table again with scripts/compress_cmb.py"
        raise InputError(
            f"{data.name} has tau marginalised for good, and takes no prior on it; "
            + ("make the mock with a true tau" if data.family == MOCK else remedy)
        )
    record = data.supplement["free_tau"]
    free = _from_rows(record["rows"], data.name, data.name)
    free = free.subset(np.isin(free.quantities, [*data.quantities, "tau"]))
    return replace(
        free,
        label=f"{data.label}, no low-l EE",
        family=data.family,
        citations=data.citations,
        supplement={"far": record["far"]},
    )


def whole_cmb(name: str) -> Dataset:
    data = read_cmb_table(Path(__file__).with_name("tables") / f"{name}.csv", name)
    label, citations = _WHOLE_CMB[name]
    return replace(data, label=label, citations=citations, files=())


BUILTIN: dict[str, Callable[[], Dataset]] = {
    **{name: partial(planck, name) for name in _PLANCK_MEANS},
    **{name: partial(whole_cmb, name) for name in _WHOLE_CMB},
    "bbn": nucleosynthesis,
}
