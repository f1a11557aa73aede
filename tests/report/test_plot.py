from dataclasses import replace

import matplotlib
import numpy as np
import pytest
from astropy.cosmology import FlatLambdaCDM
from matplotlib import pyplot
from matplotlib.figure import Figure

from cobaya_gengp import Dataset, InputError, fit, load_data
from cobaya_gengp.physics.cosmology.quantities import QUANTITIES

PLANCK = FlatLambdaCDM(67.36, 0.3153)
HELD = {"H0": 70, "omegam": 0.3}


@pytest.fixture
def ax():
    return Figure().subplots()


def drawn(axes):
    """By label, the (x, y) of a line or of points."""
    handles, labels = axes.get_legend_handles_labels()
    lines = (getattr(handle, "lines", [handle])[0] for handle in handles)
    return {
        label: np.array(line.get_data(), float) for label, line in zip(labels, lines, strict=True)
    }


def test_w_is_drawn_with_both_fits_and_framed_by_its_band(w_fit, ax):
    assert w_fit.plot("w", ax=ax, label="mine") is ax
    found, cpl = drawn(ax), w_fit.significance.cpl.values
    z, median = found["mine"]
    lower, middle, upper = w_fit.quantiles("w", z)
    assert median == pytest.approx(middle) and found["ΛCDM best fit"][1] == pytest.approx(-1)
    assert found["CPL best fit"][1] == pytest.approx(cpl["w"] + cpl["wa"] * z / (1 + z))
    low, high = ax.get_ylim()
    assert low < lower.min() and upper.max() < high < low + 2 * (upper.max() - lower.min())


def test_the_users_style_and_limits_stay(w_fit):
    style = {"axes.prop_cycle": matplotlib.cycler(color=["red", "green"]), "lines.linewidth": 4}
    with matplotlib.rc_context(style):
        before, ax = dict(matplotlib.rcParams), Figure().subplots()
        ax.set_ylim(-5, 5)
        for label in "ab":
            w_fit.plot("q", ax, z=[0, 1], label=label)
        assert dict(matplotlib.rcParams) == before
    handles, labels = ax.get_legend_handles_labels()
    assert labels == ["a", "ΛCDM best fit", "CPL best fit", "b"] and ax.get_ylim() == (-5, 5)
    assert [(h.get_color(), h.get_linewidth()) for h in handles[::3]] == [("red", 4), ("green", 4)]


def test_every_quantity_can_be_drawn():
    result = fit("cc32", theory="lcdm", priors=HELD | {"sigma8": 0.8}, optimize=True)
    for name in [*QUANTITIES, "H0_D_L_over_c", "mu_plus_5logh", "data", "residuals"]:
        axes = result.plot(name)
        axes.figure.draw_without_rendering()
        assert axes.get_ylabel() and axes.get_legend() and np.isfinite(axes.get_ylim()).all()
        pyplot.close(axes.figure)


def test_bao_residuals_are_per_cent_of_the_fit(ax):
    result = fit("desi_dr2", theory="lcdm", priors=HELD | {"rdrag": 145}, optimize=True)
    found, (data,) = drawn(result.plot("residuals", ax, data="DM_over_rs")), result.datasets

    def model(z):
        return FlatLambdaCDM(70, 0.3).comoving_distance(z).value / 145

    z, residuals = found["DESI DR2"]
    measured = data.values[np.equal(data.quantities, "DM_over_rs")]
    assert residuals == pytest.approx(100 * (measured / model(z) - 1), abs=1e-4)
    z, planck = found["Planck ΛCDM"]
    expected = PLANCK.comoving_distance(z).value / 147.09 / model(z)
    assert planck == pytest.approx(100 * (expected - 1), abs=1e-4)


def test_many_supernovae_are_binned_with_honest_errors(ax):
    """They are drawn from Planck's LCDM with a shared offset, and fitted with too much matter."""
    z, rng = np.geomspace(0.02, 1.2, 600), np.random.default_rng(0)
    values = PLANCK.distmod(z).value + 0.5 + 0.05 * rng.standard_normal(600)
    data = Dataset.from_arrays(z, values, cov=0.05**2 * np.eye(600) + 0.5**2, kind="sn")
    result = fit(data, theory="lcdm", priors={"H0": 70, "omegam": 0.6}, optimize=True)
    found = drawn(result.plot("residuals", ax))
    (at, residuals), planck = found["data, binned"], found["Planck ΛCDM"]
    errors = np.array([np.ptp(bar[:, 1]) / 2 for bar in ax.containers[0][2][0].get_segments()])
    assert len(at) == 20 and errors == pytest.approx(0.05 * np.sqrt(1 / 30 - 1 / 600), rel=0.1)
    assert np.ptp(residuals) > 0.25
    assert np.sum(((residuals - np.interp(at, *planck)) / errors) ** 2) < 40


def test_plain_data_are_labelled_with_their_columns(repo, ax):
    (data,) = load_data(repo / "data/xy_example.csv")
    result = fit(replace(data, axis_labels=("time", "flux")), "se", optimize=True)
    assert (result.plot("y", ax).get_xlabel(), ax.get_ylabel()) == ("time", "flux")
    assert len(drawn(ax)) == 2 and "flux" in result.plot("dy", ax).get_ylabel()
    with pytest.raises(InputError, match="choose from y, dy"):
        result.plot("w", ax)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("data", {"data": "planck_early"}, "choose from desi_dr2"),
        ("w", {"data": "union3"}, "picks the data"),
        ("residuals", {"z": [0, 1]}, "for a quantity"),
        ("w", {"z": 1}, "two redshifts"),
    ],
)
def test_a_bad_request_opens_no_figure(w_fit, name, options, message):
    before = pyplot.get_fignums()
    with pytest.raises(InputError, match=message):
        w_fit.plot(name, **options)
    assert pyplot.get_fignums() == before


def test_a_notebook_shows_the_summary_as_text(w_fit):
    page = replace(w_fit, source="<b>")._repr_html_()
    assert "Against ΛCDM" in page and f"{w_fit.H0[1]:.3f}" in page and "<b>" not in page
