"""The key `scatter`, as the data carry it."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cobaya_gengp import Dataset, load_data
from cobaya_gengp.datasets.storage import from_record, record_of
from cobaya_gengp.errors import InputError


@pytest.mark.parametrize("given", [4, 4.0, "4"])
def test_a_number_is_added_in_quadrature(given):
    (plain,), (data,) = load_data("cc32"), load_data({"name": "cc32", "scatter": given})
    assert np.allclose(data.cov, plain.cov + 16 * np.eye(32), rtol=1e-14)
    assert data.scatter is None and data.checksum != plain.checksum


@pytest.mark.parametrize(
    ("given", "prior"),
    [
        ([0, 9], {"min": 0, "max": 9}),
        ("0,9", {"min": 0, "max": 9}),
        ("[0, 9]", {"min": 0, "max": 9}),
        ("4+-1", {"dist": "norm", "loc": 4, "scale": 1}),
    ],
)
def test_a_prior_is_carried_and_stored_and_changes_no_number(given, prior):
    (data,) = load_data({"name": "cc32", "scatter": given})
    assert data.checksum == load_data("cc32")[0].checksum
    assert data.subset([1, 2]).with_values([70, 71]).scatter == prior
    record = record_of(data)
    record["scatter"] = json.loads(json.dumps(record["scatter"]))
    assert from_record(record, data.cov).scatter == prior


@pytest.mark.parametrize("given", [-1, [-1, 1], [2, 1], "much", True, "1+-2+-3", float("nan")])
def test_a_bad_scatter_is_named(given):
    with pytest.raises(InputError, match="`scatter` must be"):
        Dataset.from_arrays([0.5], [90], [3], scatter=given)


def test_an_object_that_gives_a_dataset_is_data_and_copies_keep_its_definition():
    class Mine:
        def as_dataset(self):
            return replace(Dataset.from_arrays([0.5, 1], [90, 120], 3), definition=self)

    mine = Mine()
    assert load_data(mine)[0].definition is mine
    (cut,) = load_data({"data": mine, "z_max": 0.7})
    assert len(cut) == 1 and cut.definition is mine and "definition" not in record_of(cut)
