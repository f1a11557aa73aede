"""A Dataset as plain values and arrays, for saved fits and for the copies beside a chain."""

from dataclasses import fields
from typing import Any

import numpy as np

from ..arrays import Array
from .dataset import Dataset
from .matrices import Covariance


def record_of(data: Dataset) -> dict[str, Any]:
    """All but its files, its functions, and its covariance, which each format packs itself."""
    left_out = ("files", "cov", "covariance", "definition")
    record = {f.name: getattr(data, f.name) for f in fields(data) if f.name not in left_out}
    extra = {name: column.tolist() for name, column in data.extra.items()}
    return record | {"extra": extra, "inverse_digest": data.covariance.digest}


def from_record(record: dict[str, Any], cov: Array) -> Dataset:
    """The reverse, after JSON. A field that an earlier release did not write takes its default."""
    given: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in record.items()}
    given["extra"] = {name: np.array(column) for name, column in given.get("extra", {}).items()}
    covariance = Covariance(cov, given.pop("inverse_digest", None))
    return Dataset(**given, cov=cov, covariance=covariance)
