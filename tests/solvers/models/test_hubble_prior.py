"""A normal prior on H0, for the GP on H."""

import pytest

import cobaya_gengp as gengp

SHOES = {"H0": {"dist": "norm", "loc": 73.04, "scale": 1.04}}


def test_it_multiplies_the_gaussian_of_a_fixed_kernel():
    fixed = {"sigma_f": 130, "l_f": 3}
    lower, mean, _ = gengp.fit("cc32", "se", "zero", fixed).H0
    weights = (mean - lower) ** -2, 1.04**-2
    centre = (mean * weights[0] + 73.04 * weights[1]) / sum(weights)
    expected = [centre + sign * sum(weights) ** -0.5 for sign in (-1, 0, 1)]
    assert gengp.fit("cc32", "se", "zero", fixed | SHOES).H0 == pytest.approx(expected, abs=1e-6)


def test_it_sets_the_scale_of_bao_once_and_for_the_plug_in_fit_too():
    result = gengp.fit("desi_dr2", "se", priors=SHOES)
    assert result.measures_scale and result.H0 == pytest.approx([72.0, 73.04, 74.08], abs=0.1)
    assert [data.name for data in result.optimized.datasets] == ["desi_dr2", "H0_prior"]


@pytest.mark.parametrize("prior", [70, [60, 80]])
def test_any_other_prior_is_refused(prior):
    with pytest.raises(gengp.InputError, match="only a normal prior on H0"):
        gengp.fit("cc32", priors={"H0": prior})


@pytest.mark.parametrize("model", [{}, {"curve": "w"}, {"theory": "lcdm"}])
def test_the_cepheids_do_not_count_twice(model, packages_path):
    shoes = {"H0": {"dist": "norm", "loc": 73.04, "scale": 1.04}}
    with pytest.raises(gengp.InputError, match="prior on H0 and pantheonplus_shoes .* twice"):
        gengp.fit(["cc32", "pantheonplus_shoes"], priors=shoes, **model)
