from dataclasses import replace

import numpy as np
import pytest

from cobaya_gengp import Dataset, InputError, fit, load_data
from cobaya_gengp.physics.cosmology.background import Background
from cobaya_gengp.physics.cosmology.distances import C_KM_S
from cobaya_gengp.physics.probes import chi2_of, probe_of


def test_bao_rows_follow_their_labels():
    labels = ["DH_over_rs", "DM_over_rs", "DV_over_rs"]
    z, hubble, transverse = np.full(3, 0.5), np.full(3, C_KM_S / 4000), np.full(3, 500.0)
    probe = probe_of(Dataset.from_arrays(z, z, 1, kind="bao", quantities=labels))
    expected = [40, 5, (0.5 * 500**2 * 4000) ** (1 / 3) / 100]
    background = Background(z, z, {"rdrag": 100.0}, hubble, None, transverse)
    assert probe.predict(background, {}) == pytest.approx(expected)


def test_a_growth_rate_among_them_is_no_distance():
    z, labels = np.full(2, 0.5), ["DM_over_rs", "f_sigma8"]
    probe = probe_of(Dataset.from_arrays(z, [5, 0.45], [1, 0.1], kind="bao", quantities=labels))
    assert [param.name for param in probe.shared_parameters] == ["rdrag", "sigma8"]
    hubble, transverse, rates = np.full((3, 2), [[90.0], [500.0], [0.47]])
    background = Background(z, z, {"rdrag": 100.0}, hubble, None, transverse, rates)
    assert probe.predict(background, {}) == pytest.approx([5, 0.47])


@pytest.mark.parametrize("beside", [[], ["desi_dr2"]])
def test_a_kind_without_a_probe_is_an_error(beside):
    with pytest.raises(InputError, match="unknown kind of data 'shear'"):
        fit([replace(load_data("cc32")[0], kind="shear"), *beside])


def test_the_alcock_paczynski_ratio_needs_no_sound_horizon():
    (data,) = load_data({"name": "desi_dr2_lya_fs", "quantities": "F_AP"})
    probe = probe_of(data)
    assert probe.is_scale_free and not probe.shared_parameters
    # arXiv:2607.27410 has D_H/r_d = 8.600 and D_M/r_d = 39.32 at z = 2.33.
    hubble, transverse = np.full(2, 299792.458 / 8.6 / 147), np.full(2, 39.32 * 147)
    predicted = probe.predict(Background(data.z, data.z, {}, hubble, None, transverse), {})
    np.testing.assert_allclose(predicted, 39.32 / 8.6)
    assert chi2_of(probe, predicted, {}) < 0.1
