import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import ndtr, softmax
from scipy.stats import multivariate_normal

import cobaya_gengp as gengp
from cobaya_gengp.errors import AccuracyError, InputError
from cobaya_gengp.report.comparison import records as comparison_records
from cobaya_gengp.report.comparison import tables as comparison_tables
from cobaya_gengp.results.fits import marginalized_fit
from cobaya_gengp.studies import comparison

HIERARCHY = ["matern32", "matern52", "matern72", "matern92", "se"]
FIXED = {"sigma_f": 150, "l_f": 3}


@pytest.fixture(scope="module")
def optimised():
    return gengp.compare("cc32", HIERARCHY, methods="optimized", error_floor=5, means="zero")


# The expected values of the next three tests come from independent NumPy and SciPy code. They
# must hold to their printed digits, give or take 2 in the last.
def test_slope_correlation_and_leave_one_out(optimised):
    rows = optimised.rows
    slopes = np.array([row.slope for row in rows])
    assert slopes[:, 1] == pytest.approx([36.36, 34.55, 36.17, 38.32, 47.02], abs=0.02)
    errors = slopes[:, 2] - slopes[:, 1]
    assert errors == pytest.approx([35.46, 24.65, 21.44, 19.84, 16.28], abs=0.02)
    expected = {
        "correlation": [-0.728, -0.728, -0.701, -0.686, -0.649],
        "leave_one_out": [-131.199, -131.341, -131.418, -131.452, -131.507],
        "chi2": [12.597, 13.594, 14.022, 14.260, 14.937],
    }
    for name, values in expected.items():
        assert [getattr(row, name) for row in rows] == pytest.approx(values, abs=0.002)


def test_error_floor(optimised):
    found = np.array([(row.level[1], row.log_likelihood) for row in optimised.error_floor]).T
    assert found[0] == pytest.approx([68.602, 67.731, 66.937, 66.433, 65.200], abs=0.002)
    assert found[1] == pytest.approx([-137.919, -137.909, -137.950, -137.971, -138.016], abs=0.002)


def test_with_desi():
    rows = gengp.compare(
        ["cc32", "desi_dr2_hubble"], HIERARCHY, methods="optimized", means="zero"
    ).rows
    found = np.array([(row.level[1], row.log_likelihood) for row in rows]).T
    assert found[0] == pytest.approx([68.265, 69.923, 70.797, 71.167, 71.753], abs=0.002)
    assert found[1] == pytest.approx([-155.894, -154.952, -154.829, -154.807, -154.834], abs=0.002)


def test_average_is_the_mixture_of_the_posteriors(quadrature, cc32):
    kernels = ["matern32", "se"]
    found = gengp.compare(
        cc32, kernels, priors=quadrature.PRIORS, methods="marginalized", means="zero"
    )
    grids = [quadrature(kernel, cc32.z, cc32.values, cc32.cov) for kernel in kernels]
    shares = softmax([grid.log_evidence for grid in grids])
    expected = [
        brentq(lambda x, p=p: shares @ [grid.below(x) for grid in grids] - p, 0, 200)
        for p in ndtr([-1, 0, 1])
    ]
    (average,) = found.averages
    assert list(average.weights.values()) == pytest.approx(shares, abs=0.003)
    assert average.level == pytest.approx(expected, abs=0.03)
    assert average.band[:, 0] == pytest.approx(expected, abs=0.1)


def test_averages_stay_within_each_mean_and_skip_missing_slopes():
    priors = FIXED | {"H0_hyper": 70, "omegam_hyper": 0.3}
    found = gengp.compare("cc32", ["matern12", "se"], ["zero", "lcdm"], priors)
    marginalised = [row for row in found.rows if row.method == "marginalized"]
    assert [average.mean for average in found.averages] == ["zero", "lcdm"]
    for average, rough, smooth in zip(
        found.averages, marginalised[::2], marginalised[1::2], strict=True
    ):
        assert rough.slope is None
        assert rough.weight + smooth.weight == pytest.approx(1)
        assert average.slope == pytest.approx(smooth.slope, abs=0.01)
        assert average.slope_excluded_mass == pytest.approx(rough.weight)


def test_priors_reach_the_models_that_have_the_parameter():
    priors = {"nu": 2.5, "sigma_f": 150, "sigma_f_2": 5, "log10_l_f": [-1, 1]}
    general, double = gengp.compare(
        "cc32", ["matern", "dse"], "zero", priors, methods="optimized"
    ).rows
    lengths = {"min": -1, "max": 1}
    assert general.model.priors.describe() == {"sigma_f": 150, "log10_l_f": lengths, "nu": 2.5}
    assert double.model.priors.describe() == {
        "sigma_f_1": 150,
        "log10_l_f_1": lengths,
        "sigma_f_2": 5,
        "log10_l_f_2": lengths,
    }


def test_a_failed_fit_is_named_and_left_out_of_the_average(monkeypatch):
    def fit(model, seed):
        if model.kernel.expression == "cauchy":
            raise AccuracyError("too coarse")
        return marginalized_fit(model, seed)

    monkeypatch.setitem(comparison.METHODS, "marginalized", fit)
    found = gengp.compare("cc32", ["se", "cauchy", "matern32"], "zero", FIXED)
    assert list(found.averages[0].weights) == ["se", "matern32"]
    text = comparison_tables.text(found)
    assert "Cauchy (marginalised): Not fitted: too coarse" in text and "leaves out the kern" in text


def test_bao_alone_quotes_the_product_with_the_sound_horizon():
    found = gengp.compare("desi_dr2", "se", "zero", FIXED, methods="optimized")
    (row,) = found.rows
    (record,) = comparison_records.summary(found)["rows"]
    assert "H0" not in record and row.leave_one_out is None
    assert row.level == pytest.approx(row.result.quantiles("H", 0, rdrag_power=1)[:, 0] / 100)
    assert record["hrdrag"]["median"] == pytest.approx(100, abs=5)  # DESI has 101.5 in LCDM


def test_supernovae_alone_quote_only_what_has_no_scale():
    found = gengp.compare("union3", "se", "zero", FIXED, methods="optimized")
    (record,) = comparison_records.summary(found)["rows"]
    assert "H0" not in record and not found.averages
    assert -0.7 < record["q0"]["median"] < -0.1 and 1.6 < record["E1"]["median"] < 2.1


def test_the_band_of_bao_alone_is_in_km_per_s():
    found = gengp.compare("desi_dr2", "se", "zero", FIXED, methods="optimized")
    header, first, *_ = comparison_records.csv_files(found)["compare_bands.csv"].splitlines()
    written = dict(zip(header.split(","), first.split(","), strict=True))
    assert float(written["H_rdrag_median"]) == pytest.approx(100 * found.rows[0].level[1])


def test_the_evidence_is_split_into_the_fit_and_the_occam_penalty(cc32):
    (row,) = gengp.compare(cc32, "se", "zero", FIXED, methods="marginalized").rows
    prior = 150**2 * np.exp(-((cc32.z[:, None] - cc32.z) ** 2) / 18)
    best = prior @ np.linalg.solve(prior + cc32.cov, cc32.values)
    fit = multivariate_normal.logpdf(cc32.values, best, cc32.cov)
    evidence = multivariate_normal.logpdf(cc32.values, cov=prior + cc32.cov)
    assert (row.log_fit, row.occam_penalty) == pytest.approx((fit, fit - evidence))


def test_dark_energy():
    """The expected values are from an independent importance sampler, and its 60,000 mocks."""
    data = ["desi_dr2", "union3", "planck_early"]
    found = gengp.compare(data, "matern", curve="w", methods="marginalized")
    (row,) = found.rows
    assert row.level == pytest.approx([-0.937, -0.796, -0.655], abs=0.014)
    assert row.slope == pytest.approx([-1.289, -1.166, -1.074], abs=0.011)
    assert row.band[:, 0] == pytest.approx(row.level, abs=0.02)
    summary = comparison_records.summary(found)
    (record,) = summary["rows"]
    assert record["against_lcdm"]["log_bayes_factor"] == pytest.approx(1.26, abs=0.1)
    assert record["against_lcdm"]["sigma"] == pytest.approx(2.9, abs=0.2)
    assert record["w1"]["median"] == row.slope[1] and "H0" not in record
    assert [entry["data"] for entry in summary["tension"]] == data
    lines = comparison_tables.text(found).splitlines()
    (cpl,) = (line.split() for line in lines if line.startswith("CPL"))
    assert list(map(float, cpl[4:6])) == pytest.approx([0.61, -12.77], abs=0.1)
    assert not comparison_tables.notes(found)


def test_a_bad_fit_is_said_once_and_first_and_then_the_tension(cc32):
    z = np.array([0.3, 0.6, 0.9])
    high = gengp.Dataset.from_arrays(z, 170 + 50 * z, 2.0, kind="hubble", name="high")
    found = gengp.compare([cc32, high], ["se", "matern52"], "zero", FIXED, methods="marginalized")
    first, *others = comparison_tables.notes(found)
    assert first.startswith("BAD FIT") and first in comparison_tables.text(found).splitlines()[2]
    assert [note.split(": p")[0] for note in others] == [
        f"TENSION: the other data do not predict {name}" for name in ("cc32", "high")
    ]


@pytest.mark.slow
def test_joint_data():
    found = gengp.compare(
        ["cc32", "desi_dr2"], ["matern", "se"], methods="marginalized", means="zero"
    )
    # An independent Monte Carlo gives 67.5 +2.7 -2.9 for the Gen GP.
    assert found.rows[0].level == pytest.approx([64.6, 67.5, 70.2], abs=0.4)
    medians = sorted(row.level[1] for row in found.rows)
    assert medians[0] <= found.averages[0].level[1] <= medians[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernels": []}, "at least one kernel"),
        ({"kernels": ["se", "SE"]}, "listed twice"),
        ({"kernels": "se", "priors": {"nu": 2}}, "unknown parameter in priors 'nu'"),
        ({"curve": "w", "means": "cubic"}, "remove mean"),
        ({"curve": "w", "jackknife": True, "methods": "optimized"}, "needs the marginalised"),
        ({"curve": "lcdm"}, "no kernel to compare"),
        ({"methods": "best"}, "unknown method"),
        ({"error_floor": -1}, "zero or more"),
        ({"data": "desi_dr2", "error_floor": 5}, "needs measurements of H"),
        ({"data": {"name": "desi_dr2", "z_min": 2}, "jackknife": True}, "cannot be cut"),
        ({"methods": "optimized", "prior_sensitivity": True}, "needs the marginalised"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        gengp.compare(**options)
