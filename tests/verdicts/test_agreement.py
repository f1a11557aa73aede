from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, kstest

import cobaya_gengp as gengp

EARLY = ["desi_dr2", "planck_early"]
LCDM = {"H0": 68.3, "omegam": 0.301, "ombh2": 0.0224}


def normal(loc, scale):
    return {"dist": "norm", "loc": loc, "scale": scale}


def by_name(result):
    return {record.name: record for record in result.agreement}


def shifted(data, row, errors):
    return data.with_values(data.values + errors * data.errors * (np.arange(len(data)) == row))


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(("centre", "width"), [(73.04, 1.04), (70.0, 0.01)])
def test_a_contradicted_prior_is_named_with_the_pull_of_two_separate_fits(centre, width, optimize):
    low, median, high = gengp.fit(EARLY, theory="lcdm").H0
    result = gengp.fit(
        EARLY, theory="lcdm", priors={"H0": normal(centre, width)}, optimize=optimize
    )
    expected = (centre - median) / np.hypot(width, (high - low) / 2)
    assert by_name(result)["H0"].pull == pytest.approx(expected, rel=0.05)
    assert result.notes[0].startswith("TENSION: the prior on H0")


def test_a_prior_on_h0_is_tested_under_a_gp_on_h_too():
    """With a fixed kernel the chronometers predict a normal H0."""
    fixed = {"sigma_f": 130, "l_f": 3}
    low, median, _ = gengp.fit("cc32", "se", "zero", fixed).H0
    result = gengp.fit("cc32", "se", "zero", fixed | {"H0": normal(90, 1.0)})
    expected = (90 - median) / np.hypot(1.0, median - low)
    assert by_name(result)["H0"].pull == pytest.approx(expected, rel=1e-3)
    assert result.notes[0].startswith("TENSION: the prior on H0")


def test_a_prior_that_nothing_can_contradict_has_no_p_value():
    result = gengp.fit("desi_dr2", theory="lcdm", priors={"H0": normal(80, 1)})
    assert by_name(result)["H0"].p_value is None and "tension" not in result.notes_by_topic


def test_a_fixed_parameter_that_the_data_contradict_flags_them():
    result = gengp.fit(EARLY, theory="lcdm", priors={"H0": 73})
    assert result.notes[0].startswith("TENSION")


def test_the_calibrators_and_a_prior_on_the_magnitude_show_the_hubble_tension(packages_path):
    """SH0ES has 73.0 +- 1.0, and DESI with the CMB 68.3 +- 0.3 in LCDM."""
    result = gengp.fit([*EARLY, "pantheonplus_shoes"], theory="lcdm")
    assert 4 < by_name(result)["pantheonplus_shoes_calibrators"].pull < 6.5
    assert "calibrators of pantheonplus_shoes disagrees" in result.notes[0]
    assert "asks for a higher H0" in result.notes[0]
    priors = {"Mb": normal(-19.253, 0.027)}
    result = gengp.fit([*EARLY, "pantheonplus"], theory="lcdm", priors=priors)
    assert 4 < by_name(result)["Mb"].pull < 6.5 and "the prior on Mb disagrees" in result.notes[0]


def test_a_large_sample_hides_neither_a_bad_bao_row_nor_its_own(packages_path):
    bao, early, supernovae = gengp.load_data([*EARLY, "pantheonplus"])
    for data, bad, row in [
        ([shifted(bao, 5, 15), early, supernovae], bao, 5),
        ([bao, early, shifted(supernovae, 900, 10)], supernovae, 900),
    ]:
        result = gengp.fit(data, theory="lcdm")
        record = by_name(result)[bad.name]
        assert record.z == bad.z[row] and record.pull > 7
        assert (
            result.notes[0].startswith(f"TENSION: {bad.name} ") and record.place in result.notes[0]
        )


@pytest.mark.slow
def test_a_bad_row_is_named_though_the_gp_bends_to_it():
    clocks, bao, supernovae = gengp.load_data(["cc32", "desi_dr2", "union3"])
    result = gengp.fit([clocks, shifted(bao, 5, 15), supernovae], "matern32")
    assert result.notes[0].startswith("TENSION: desi_dr2 ")
    assert by_name(result)["desi_dr2"].z == bao.z[5]


@pytest.mark.slow
@pytest.mark.parametrize(("sample", "errors"), [("pantheonplus", 15), ("des_dovekie", 6)])
def test_under_a_gp_on_w_a_bad_row_is_named_whether_or_not_it_can_be_fitted(
    sample, errors, packages_path
):
    bao, *others = gengp.load_data([*EARLY, sample])
    try:
        said = gengp.fit([shifted(bao, 5, errors), *others], curve="w").notes[0]
    except gengp.AccuracyError as error:
        said = str(error)
    assert "desi_dr2" in said and "DH_over_rs at z = 0.934" in said


def test_tables_too_large_to_leave_out_are_still_checked():
    """An offset of 0.6 errors between them adds too little to either chi2 to be seen there."""
    rng, z = np.random.default_rng(0), np.linspace(0.05, 2, 600)
    values = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7) + 5 * rng.standard_normal((2, len(z)))
    for offset in (0, 3):
        data = [
            gengp.Dataset.from_arrays(z, rows, np.full(len(z), 5.0), name=name)
            for name, rows in zip("ab", [values[0], values[1] + offset], strict=True)
        ]
        records = gengp.fit(data, theory="lcdm").agreement
        assert [(r.is_flagged, r.is_cross_validated) for r in records] == [(offset > 0, False)] * 2


def test_a_drift_absorbs_the_disagreement_that_it_describes():
    *others, supernovae = gengp.mock([*EARLY, "union3"], "lcdm", LCDM, noise=False)
    tilted = supernovae.with_values(supernovae.values + 5 * 0.15 * np.log10(1 + supernovae.z))
    assert by_name(gengp.fit([*others, tilted], theory="lcdm"))[tilted.name].is_flagged
    result = gengp.fit([*others, replace(tilted, drift="power")], theory="lcdm")
    assert not any(record.is_flagged for record in result.agreement)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (["cc32"], {"mean": "zero"}),
        (["cc32"], {}),
        (["cc32", "desi_dr2", "union3"], {}),
        (["cc32", "desi_dr2", "union3"], {"optimize": True}),
        (["desi_dr2", "union3", "planck_act_lensing"], {"curve": "w"}),
        ([*EARLY, "union3"], {"theory": "lcdm"}),
    ],
)
def test_the_fits_of_the_tutorial_draw_no_note_and_a_saved_one_agrees(data, options, tmp_path):
    result = gengp.fit(data, **options)
    assert [record.name for record in result.agreement] == data
    assert all(record.p_value > 0.02 for record in result.agreement)
    assert result.notes_by_topic.keys() <= {"plug_in"}
    assert sum(record.chi2 for record in result.agreement) == pytest.approx(result.chi2)
    result.save(tmp_path)
    loaded = [record.p_value for record in gengp.load_fit(tmp_path).agreement]
    assert loaded == pytest.approx([record.p_value for record in result.agreement], abs=0.1)


def test_the_tutorial_s_own_table_and_its_drift_draw_no_note(repo):
    table = {"path": "data/hubble_example.csv", "cov": "data/hubble_example_cov.txt"}
    assert not gengp.fit({key: str(repo / path) for key, path in table.items()}).notes
    drifting = ["desi_dr2", {"name": "union3", "drift": "gp"}, "planck_act_lensing"]
    assert not gengp.fit(drifting, curve="w").notes


@pytest.mark.parametrize("count", [30, pytest.param(400, marks=pytest.mark.slow)])
def test_on_lcdm_mocks_a_prior_s_p_value_is_uniform_and_flags_are_rare(count):
    centres = LCDM["H0"] + np.random.default_rng(0).standard_normal(count)
    records = [
        gengp.fit(
            gengp.mock([*EARLY, "union3"], "lcdm", LCDM, seed=seed),
            theory="lcdm",
            priors={"H0": normal(centre, 1.0)},
            optimize=True,
        ).agreement
        for seed, centre in enumerate(centres)
    ]
    assert kstest([fit[-1].p_value for fit in records], "uniform").pvalue > 0.01
    flagged = sum(any(record.is_flagged for record in fit) for fit in records)
    assert flagged <= binom.isf(0.02, count, 0.01)
