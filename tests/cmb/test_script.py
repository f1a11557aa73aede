"""scripts/compress_cmb.py."""

import numpy as np
import pytest

import cobaya_gengp as gengp
from cobaya_gengp.datasets.early import cmb_table, without_low_EE
from cobaya_gengp.errors import InputError
from cobaya_gengp.physics.probes.cmb import WholeCMB


@pytest.mark.slow
@pytest.mark.parametrize("name", ["planck2018", "planck_act_lensing"])
def test_it_remakes_the_shipped_tables(compressions, name):
    """To within what another version of CAMB may change."""
    made, (shipped,) = compressions[name].table(name), gengp.load_data(name)
    assert made.quantities == shipped.quantities
    assert np.abs((made.values - shipped.values) / shipped.errors).max() < 0.05
    assert made.errors == pytest.approx(shipped.errors, rel=0.02)
    for term, column in shipped.extra.items():
        size = {"mnu": 0.3, "omk": 0.01}[term[:3]] ** int(term[3])
        assert np.abs(size * (made.extra[term] - column) / shipped.errors).max() < 0.1, term
    for form in (lambda data: data, without_low_EE):
        ours, theirs, far = form(made), form(shipped), {"mnu": 0.8, "omk": -0.06}
        assert np.abs((ours.values - theirs.values) / theirs.errors).max() < 0.05
        shifts = WholeCMB(ours).shifts(far) - WholeCMB(theirs).shifts(far)
        assert np.abs(shifts / theirs.errors).max() < 0.1


def chi2_at(bands, spectra, *calibrations):
    factors = [x**own.powers for x, own in zip(calibrations, bands.calibrations, strict=True)]
    residual = bands.values - bands.predict(spectra) / np.prod(factors, axis=0)
    return residual @ np.linalg.solve(bands.cov, residual)


def test_act_s_chi2_is_its_authors(script, cmb_folder):
    folder = cmb_folder / "act_dr6_lite"
    test = np.load(folder / "test_spectrum.npz")
    spectra = {name.lower(): np.r_[0, 0, test[name]] / 1.01**2 for name in ("TT", "TE", "EE")}
    bands = script("cmb.band_powers").act_spectra(folder)
    assert chi2_at(bands, spectra, 0.95) == pytest.approx(695.58704, abs=1e-4)


def test_spt_s_chi2_is_near_its_authors_and_takes_the_release_s_windows(
    script, cmb_folder, tmp_path
):
    folder, read = cmb_folder / "spt3g_d1_lite", script("cmb.band_powers").spt_spectra
    test = np.pad(np.loadtxt(folder / "SPT3G_D1_TnE_test_spec.txt"), [(2, 0), (0, 0)])
    spectra = dict(zip(("tt", "te", "ee"), test.T[1:], strict=False))
    assert chi2_at(read(folder), spectra, 1.001, 0.999) == pytest.approx(166.09, abs=0.1)

    # In the release's layout: a column of multipoles, then one for each band.
    (tmp_path / "windows").mkdir()
    for part in ("bdp", "cov"):
        (tmp_path / (name := f"SPT3G_D1_TnE_lite_{part}.txt")).symlink_to(folder / name)
    for name, count in (("TT", 52), ("TE", 72), ("EE", 72)):
        table = np.column_stack([500 + np.arange(count), np.eye(count)])
        np.savetxt(tmp_path / "windows" / f"{name}_lxl_window_functions.txt", table)
    expected = np.hstack([spectra["tt"][500:552], spectra["te"][500:572], spectra["ee"][500:572]])
    assert read(tmp_path).predict(spectra) == pytest.approx(expected, rel=2e-3, abs=0.5)


@pytest.mark.slow
def test_the_marginalised_parameters_are_planck_s(compressions, completed):
    """Of LCDM. The values are from a compression written apart from ours."""
    samples = gengp.fit("planck2018", theory="lcdm").ensemble
    values, _ = completed(samples.values, compressions["planck2018"], np.random.default_rng(0))
    expected = {"logA": (3.043, 0.014), "ns": (0.9650, 0.0040), "tau": (0.0539, 0.0072)}
    for name, (mean, error) in expected.items():
        found = np.average(values[name], weights=samples.weights)
        deviation = np.sqrt(np.cov(values[name], aweights=samples.weights))
        assert (found, deviation) == pytest.approx((mean, error), abs=0.1 * error), name


@pytest.mark.slow
def test_another_experiment_s_table_gives_back_its_universe(script, tmp_path):
    """Noise-free band powers, limited by cosmic variance on a tenth of the sky."""
    module, truth = script("cmb.compression"), {"ombh2": 0.0226, "omch2": 0.118, "ns": 0.97}
    spectra = module.universe(**truth).spectra
    multipoles = np.arange(30, 2030).reshape(-1, 50)
    window = np.zeros((len(multipoles), 2030))
    np.put_along_axis(window, multipoles, 1 / 50, axis=1)
    options = []
    for name, bands in (("tt", 40), ("ee", 30), ("pp", 6)):
        values = window[:bands] @ spectra[name][:2030]
        variances = values**2 / (0.1 * multipoles[:bands].sum(axis=1))
        np.savez(tmp_path / name, values=values, cov=np.diag(variances), **{name: window[:bands]})
        options += ["--bands", str(tmp_path / f"{name}.npz")]
    table = tmp_path / "experiment.csv"
    script("compress_cmb").main([str(table), *options, "--tau", "0.0544", "0.007"])

    samples = gengp.fit(table, theory="lcdm").samples
    for name in ("ombh2", "omch2"):
        low, median, high = samples.interval(name)
        assert median == pytest.approx(truth[name], abs=0.05 * (high - low))
        assert high - low < 0.04 * median


def test_a_table_is_read_back_as_it_was_written(tmp_path):
    (shipped,), path = gengp.load_data("planck2018"), tmp_path / "mine.csv"
    path.write_text(cmb_table(shipped))
    assert gengp.load_data(path)[0].checksum == shipped.checksum
    with pytest.raises(InputError, match="count the data twice"):
        gengp.fit([path, "planck_early"], theory="lcdm")
    assert gengp.load_data(path)[0].supplement == shipped.supplement
    path.write_text(cmb_table(shipped).rpartition(",")[0])
    with pytest.raises(InputError, match="the supplement, is damaged"):
        gengp.load_data(path)
    path.write_text(cmb_table(shipped).partition("#")[0].rpartition(",")[0])
    with pytest.raises(InputError, match="each quantity needs one row"):
        gengp.load_data(path)
