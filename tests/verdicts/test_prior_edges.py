"""The edge of a flat prior is information, and a normal prior has no edge."""

import cobaya
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import binom, norm

import cobaya_gengp as gengp
from cobaya_gengp.numerics.mixture import ONE_SIGMA, weighted_quantiles

CMB = "planck_act_lensing"


def normal(loc, scale):
    return {"dist": "norm", "loc": loc, "scale": scale}


def least_chi2(data, theory, priors):
    best = gengp.fit(data, theory=theory, priors=priors, optimize=True)
    return best.chi2 + best.prior_chi2


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    ("theory", "bounded"), [("lcdm", {"mnu": [0, 1]}), ("wcdm", {"w": [-1, 0]})]
)
def test_an_edge_hides_no_tension(theory, bounded, optimize):
    """The pull is the root of what the prior adds to the least chi2 within the bounds."""
    priors = bounded | {"H0": normal(73.04, 1.04)}
    expected = np.sqrt(least_chi2(CMB, theory, priors) - least_chi2(CMB, theory, bounded))
    result = gengp.fit(CMB, theory=theory, priors=priors, optimize=optimize)
    (record,) = (record for record in result.agreement if record.name == "H0")
    assert 4 < expected and record.pull == pytest.approx(expected, abs=0.3)
    assert record.is_flagged and result.notes[0].startswith("TENSION")


def flagged(seed, shift):
    """Whether a mock at the edge mnu = 0.06 is flagged, if its BAO prefer less mass by `shift`."""
    truth = {"H0": 67.4, "omegam": 0.315, "mnu": 0.06}
    bao, cmb = gengp.mock(["desi_dr2", CMB], parameters=truth, seed=seed)
    exact = [
        gengp.mock(["desi_dr2", CMB], parameters=truth | change, noise=False)[0].values
        for change in ({}, {"H0": 68.4, "omegam": 0.315 * (67.4 / 68.4) ** 3})
    ]
    bao = bao.with_values(bao.values + shift * (exact[1] - exact[0]))
    options = {"theory": "lcdm", "priors": {"mnu": [0.06, 1]}, "optimize": True}
    both = gengp.fit([bao, cmb], **options)
    apart = (
        sum(gengp.fit(alone, **options).chi2 for alone in (cmb,))
        + gengp.fit(bao, theory="lcdm", optimize=True).chi2
    )
    return any(record.is_flagged for record in both.agreement), both.chi2 - apart


def test_bao_that_ask_for_a_mass_below_the_edge_are_flagged():
    is_flagged, excess = flagged(0, 3.0)
    assert excess > 20 and is_flagged


@pytest.mark.slow
def test_mocks_at_an_edge_are_flagged_only_if_they_are_in_tension():
    """Two degrees of freedom reach 4 sigma at a chi2 of 19.3."""
    false_alarms = sum(flagged(seed, 0.0)[0] for seed in range(100))
    assert false_alarms <= binom.ppf(0.99, 100, 0.02)
    tense = [found for found, excess in (flagged(seed, 2.3) for seed in range(30)) if excess > 19.3]
    assert len(tense) > 10 and all(tense)


def test_data_may_pull_a_normal_prior_any_distance():
    """Against a scan over fixed H0, and quadrature of its evidences."""
    data, prior, grid = ["desi_dr2", CMB], normal(73.04, 0.5), np.linspace(68.3, 70.5, 9)
    scan = [least_chi2(data, "lcdm", {"H0": H0}) + ((H0 - 73.04) / 0.5) ** 2 for H0 in grid[2:7]]
    parabola = np.polyfit(grid[2:7], scan, 2)
    centre = -parabola[1] / (2 * parabola[0])
    result = gengp.fit(data, theory="lcdm", priors={"H0": prior})
    best = result.optimized
    assert best.chi2 + best.prior_chi2 == pytest.approx(np.polyval(parabola, centre), abs=0.02)
    expected = centre + np.array([-1, 0, 1]) * parabola[0] ** -0.5
    assert result.H0 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("centre", [40.0, 100.0])
def test_the_evidence_far_in_a_normal_prior_s_tail(centre):
    data = gengp.Dataset.from_arrays([0.0, 1.0], [70.0, 123.0], [0.5, 50.0])
    result = gengp.fit(data, theory="lcdm", priors={"H0": normal(centre, 2.0), "omegam": 0.3})
    H0 = np.linspace(60, 80, 4001)
    terms = (
        norm.logpdf(H0, centre, 2) + norm.logpdf(70, H0, 0.5) + norm.logpdf(123, H0 * 3.1**0.5, 50)
    )
    assert result.log_evidence == pytest.approx(logsumexp(terms) + np.log(0.005), abs=0.02)
    expected = weighted_quantiles(H0, np.exp(terms - terms.max()), ONE_SIGMA)
    assert result.H0 == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("sigmas", "is_named"), [(1.1, True), (1.7, True), (3.0, False)])
def test_a_cut_through_a_tail_is_named(sigmas, is_named):
    """The chronometers give H0 = 69 +- 4."""
    result = gengp.fit("cc32", theory="lcdm", priors={"H0": [20, 69 + 4 * sigmas]})
    assert any(f"H0 at {69 + 4 * sigmas:g}" in note for note in result.notes) == is_named


@pytest.mark.parametrize(("centre", "is_flagged"), [(0.33, False), (0.45, True)])
def test_an_outside_likelihood_is_tested(centre, is_flagged, tmp_path):
    """DESI alone give omegam = 0.2978 +- 0.0086. The likelihood's constant must not matter."""

    def lensing(omegam):
        return norm.logpdf(omegam, centre, 0.03) - 50

    info = {
        "theory": {"cobaya_gengp.LCDM": None},
        "likelihood": {"cobaya_gengp.DESI": None, "lensing": lensing},
        "params": {"rdrag": 147.0},
        "sampler": {"mcmc": {"max_samples": 1200, "seed": 0}},
    }
    cobaya.run(info, output=str(tmp_path / "run"), debug=40, no_mpi=True)
    result = gengp.load_chain(tmp_path / "run")
    (record,) = (record for record in result.agreement if record.kind == "likelihood")
    assert record.pull == pytest.approx((centre - 0.2978) / np.hypot(0.03, 0.0086), abs=0.25)
    assert record.is_flagged == is_flagged == ("tension" in result.notes_by_topic)
