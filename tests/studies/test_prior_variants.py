import pytest

import cobaya_gengp as gengp
from cobaya_gengp.models import build_model
from cobaya_gengp.specification import Specification
from cobaya_gengp.studies.prior_variants import prior_variants


def test_the_documented_variants_of_the_gen_gp(cc32):
    priors = build_model(Specification([cc32], mean="zero")).priors
    changed = {
        name: {k: (x["min"], x["max"]) for k, x in found.items() if priors.describe().get(k) != x}
        for name, found in prior_variants(priors).items()
    }
    assert changed == {
        "wider kernel": {"log10_sigma_f": (-6, 6), "log10_l_f": (-6, 6), "log10_nu": (-2, 2)},
        "narrow sigma_f": {"log10_sigma_f": (1, 3)},
        "narrow l_f": {"log10_l_f": (-1, 1)},
        "smooth": {"log10_nu": (0, 1)},
        "flat, not logarithmic": {"sigma_f": (0, 1000), "l_f": (0, 10), "nu": (0, 10)},
    }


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
