from dataclasses import replace

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.report.comparison import records, tables
from cobaya_gengp.solvers.models import build_model
from cobaya_gengp.studies.comparison.models import with_other_priors, with_priors
from cobaya_gengp.studies.prior_variants import prior_variants


def changes(data, **options):
    priors = build_model(Specification([data], **options)).priors
    return {
        name: {k: (x["min"], x["max"]) for k, x in found.items() if priors.describe().get(k) != x}
        for name, found in prior_variants(priors).items()
    }


def test_wide_ranges_are_cut_to_the_scale_of_the_data(cc32):
    assert changes(cc32, mean="zero") == {
        "wider kernel": {"log10_sigma_f": (-6, 6), "log10_l_f": (-6, 6), "log10_nu": (-2, 2)},
        "narrow sigma_f": {"log10_sigma_f": (1, 3)},
        "narrow l_f": {"log10_l_f": (-1, 1)},
        "smooth": {"log10_nu": (0, 1)},
        "flat, not logarithmic": {"sigma_f": (0, 1000), "l_f": (0, 10), "nu": (0, 10)},
    }


def test_narrow_ranges_are_halved_and_doubled(cc32):
    found = changes(cc32, curve="w")
    flat = found.pop("flat, not logarithmic")
    assert flat == {"sigma_f": pytest.approx((10**-0.7, 10**0.3)), "l_f": (0.1, 1), "nu": (1, 10)}
    assert found == {
        "wider kernel": {
            "log10_sigma_f": (-1.2, 0.8),
            "log10_l_f": (-1.5, 0.5),
            "log10_nu": (0, 2),
        },
        "small sigma_f": {"log10_sigma_f": (-0.7, -0.2)},
        "large sigma_f": {"log10_sigma_f": (-0.2, 0.3)},
        "lower floor on sigma_f": {"log10_sigma_f": (-2, 0.3)},
        "small l_f": {"log10_l_f": (-1, -0.5)},
        "large l_f": {"log10_l_f": (-0.5, 0)},
        "rough": {"log10_nu": (-0.3, 1)},
    }
    cubic = changes(cc32)
    assert cubic.keys() == {*found, "flat, not logarithmic"}
    assert cubic["large sigma_f"] == {"log10_sigma_f": (1.25, 2)}


def test_a_drift_is_varied_apart_from_the_curve(cc32):
    spec = Specification([replace(cc32, drift="gp")], curve="w")
    (spec,) = with_priors([spec], {"log10_l_f": [-0.8, 0]})
    model = build_model(spec)
    given = model.priors.describe()
    assert given["log10_cc32_l_f"] == {"min": -1, "max": 0} != given["log10_l_f"]
    rows = {row.variant: row.model.priors.describe() for row in with_other_priors([model])}
    for variant, priors in rows.items():
        changed = [name for name in priors if priors[name] != given.get(name)]
        assert {"cc32" in name for name in changed} == {"drift" in variant}
    assert rows["large drift sigma_f"]["log10_cc32_sigma_f"] == {"min": -1.1, "max": -0.5}
    assert rows["lower floor on drift sigma_f"]["log10_cc32_sigma_f"] == {"min": -3, "max": -0.5}


def test_the_largest_shift_is_that_of_separate_fits(cc32):
    priors = {"l_f": 1}
    table = gengp.compare(cc32, "se", priors=priors, methods="marginalized", prior_sensitivity=True)
    (row,) = (row for row in table.prior_sensitivity if row.variant == "large sigma_f")
    lower, before, upper = gengp.fit(cc32, "se", priors=priors).quantiles("H", table.z)
    after = gengp.fit(cc32, "se", priors=row.model.priors.describe()).quantiles("H", table.z)[1]
    shifts = (after - before) / np.where(after > before, upper - before, before - lower)
    most = np.abs(shifts).argmax()
    assert records.largest_shift(table, row) == pytest.approx(
        (shifts[most], table.z[most]), abs=0.01
    )
    largest = max(abs(records.largest_shift(table, row)[0]) for row in table.prior_sensitivity)
    assert f"H(z) moves by up to {largest:.2f} sigma, at z = " in tables.text(table)


def test_a_variant_that_a_fixed_length_forbids_is_skipped(cc32):
    priors = {"l_f_2": 2}
    model = build_model(Specification([cc32], "dse", priors=priors))
    names = {row.variant for row in with_other_priors([model])}
    assert "large l_f" in names and "small l_f" not in names


@pytest.mark.parametrize("kernel", ["dse", "rq", "se * periodic + white", "linear"])
def test_every_variant_is_a_valid_prior_and_keeps_fixed_values(cc32, kernel):
    variants = prior_variants(
        build_model(Specification([cc32], kernel, "cpl", {"w_hyper": -1})).priors
    )
    assert variants["wider mean"]["omegam_hyper"] == {"min": 0, "max": 0.6}
    for choices in variants.values():
        assert (
            build_model(Specification([cc32], kernel, "cpl", choices)).priors.describe()["w_hyper"]
            == -1
        )


def test_sensitivity_rows_are_fits_under_those_priors(quadrature, cc32):
    priors = {"log10_l_f": quadrature.PRIORS["log10_l_f"]}
    found = gengp.compare(
        cc32, "se", "zero", priors, methods="marginalized", prior_sensitivity=True
    )
    (row,) = (row for row in found.prior_sensitivity if row.variant == "narrow sigma_f")
    grid = quadrature("se", cc32.z, cc32.values, cc32.cov)
    assert row.level[1] == pytest.approx(grid.quantile(0.5), abs=0.03)
    assert row.log_evidence == pytest.approx(grid.log_evidence, abs=0.01)
