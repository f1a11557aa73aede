import math
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import yaml
from cobaya import load_samples, run
from cobaya.log import LoggedError
from getdist import loadMCSamples
from scipy import stats

QUICK = {"n_live": 80, "n_eff": 1500, "f_live": 0.1, "n_networks": 0, "seed": 1}

# A normalised Gaussian, of mean (0.3, -0.2) and widths (0.1, 0.2), well inside a box of area 4 x 4.
GAUSSIAN = "lambda x, y: -50 * (x - 0.3) ** 2 - 12.5 * (y + 0.2) ** 2 - np.log(0.04 * np.pi)"
GAUSSIAN_LOG_Z = -math.log(16)


def gaussian(**options):
    return {
        "likelihood": {"gaussian_2d": GAUSSIAN},
        "params": {
            "x": {"prior": {"min": -2, "max": 2}},
            "y": {"prior": {"min": -2, "max": 2}},
            "total": {"derived": "lambda x, y: x + y"},
        },
        "sampler": {"cobaya_gengp.Nautilus": {**QUICK, **options}},
    }


def evidence(prefix):
    return yaml.safe_load(prefix.with_suffix(".logZ").read_text())


def assert_evidence(result, expected):
    assert 0 < result["logZstd"] < 0.06
    assert abs(result["logZ"] - expected) < 4 * result["logZstd"]


def command(folder, info, ranks=1):
    (folder / "in.yaml").write_text(yaml.safe_dump({**info, "output": str(folder / "run")}))
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    return [*launcher, "cobaya-run", str(folder / "in.yaml"), "--resume"]


def test_evidence_chain_and_products_of_a_gaussian(tmp_path):
    prefix = tmp_path / "run"
    _, sampler = run(gaussian(), output=str(prefix))
    products = sampler.products()
    assert_evidence(products, GAUSSIAN_LOG_Z)
    assert evidence(prefix) == {"logZ": products["logZ"], "logZstd": products["logZstd"]}

    from_disk = loadMCSamples(str(prefix), no_cache=True)
    assert from_disk.sampler == "nested"
    for sample in (from_disk, sampler.samples(to_getdist=True)):
        assert sample.mean(["x", "y", "total"]) == pytest.approx([0.3, -0.2, 0.1], abs=0.015)
        assert sample.std("total") == pytest.approx(math.hypot(0.1, 0.2), rel=0.05)
    chain = load_samples(str(prefix), combined=True).data
    assert len(chain) == len(products["sample"])
    assert chain["weight"].sum() == pytest.approx(1)
    assert chain["minuslogprior"].to_numpy() == pytest.approx(math.log(16))
    log_like = stats.norm.logpdf(chain["x"], 0.3, 0.1) + stats.norm.logpdf(chain["y"], -0.2, 0.2)
    assert chain["chi2"].to_numpy() == pytest.approx(-2 * log_like, abs=1e-4)


def test_normal_prior_on_a_single_parameter():
    info = {
        "likelihood": {"one_point": "lambda x: -2 * (x - 3) ** 2"},
        "params": {"x": {"prior": {"dist": "norm", "loc": 1, "scale": 2}}},
        "sampler": {"cobaya_gengp.Nautilus": QUICK},
    }
    products = run(info)[1].products()
    # The convolution of two Gaussians, of variances 4 and 1/4; the likelihood lacks its constant.
    expected = stats.norm.logpdf(3, 1, math.sqrt(4.25)) + math.log(2 * math.pi / 4) / 2
    assert_evidence(products, expected)
    assert products["sample"].mean()[0] == pytest.approx((1 / 4 + 3 * 4) / 4.25, abs=0.04)


def test_external_prior_and_forbidden_region_each_take_their_share():
    # They also put the peak in a corner, which tight bounds would cut off.
    info = gaussian()
    info["prior"] = {"right_half_tripled": "lambda x: np.log(3) if x > 0.3 else -np.inf"}
    info["likelihood"]["upper_half"] = "lambda y: 0 if y > -0.2 else -np.inf"
    products = run(info)[1].products()
    assert_evidence(products, GAUSSIAN_LOG_Z + math.log(3 / 4))
    chain = products["sample"].data
    assert np.isfinite(chain.to_numpy()).all()
    assert chain["x"].min() > 0.3
    assert chain["y"].min() > -0.2


def test_seed_resume_and_force(tmp_path):
    prefix = tmp_path / "run"
    chain = tmp_path / "run.1.txt"
    run(gaussian(n_eff=300), output=str(prefix))
    first, first_evidence = chain.read_bytes(), evidence(prefix)

    with pytest.raises(LoggedError, match="Delete the previous output"):
        run(gaussian(n_eff=300), output=str(prefix))
    run(gaussian(n_eff=300), output=str(prefix), resume=True)
    assert chain.read_bytes() == first
    run(gaussian(n_eff=1500), output=str(prefix), resume=True)
    assert evidence(prefix)["logZstd"] < first_evidence["logZstd"]
    run(gaussian(n_eff=300), output=str(prefix), force=True)
    assert chain.read_bytes() == first


@pytest.mark.parametrize(
    "ranks", [pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.mpi)]
)
def test_killed_run_resumes(tmp_path, ranks):
    arguments = command(tmp_path, gaussian(checkpoint_every=0, n_eff=500), ranks)
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, start_new_session=True) as child:
        while not (tmp_path / "run.nautilus.h5").exists() and child.poll() is None:
            time.sleep(0.005)
        os.killpg(child.pid, signal.SIGKILL)
    assert not (tmp_path / "run.logZ").exists()
    arguments = command(tmp_path, gaussian(), ranks)
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout
    assert "Resuming after" in log
    assert_evidence(evidence(tmp_path / "run"), GAUSSIAN_LOG_Z)
    assert [path.name for path in tmp_path.glob("*.txt")] == ["run.1.txt"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"n_live": 10}, "n_live"), ({"n_live": "25d"}, "n_live"), ({"f_live": 0}, "f_live")],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(LoggedError, match=f"{message} must be a number"):
        run(gaussian(**options))


@pytest.mark.parametrize(("value", "message"), [("-np.inf", "zero at all"), ("np.nan", "is nan")])
def test_a_useless_likelihood_stops_the_run(value, message):
    info = gaussian(n_live=60)
    info["likelihood"] = {"useless": f"lambda x, y: {value}"}
    with pytest.raises(LoggedError, match=message):
        run(info)


def test_a_missing_package_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "nautilus", None)
    with pytest.raises(LoggedError, match=r"pip install 'cobaya_gengp\[nautilus\]'"):
        run(gaussian())


@pytest.mark.slow
def test_the_quoted_error_is_the_scatter_between_seeds():
    results = [run(gaussian(seed=seed))[1].products() for seed in range(60)]
    pulls = np.array([(r["logZ"] - GAUSSIAN_LOG_Z) / r["logZstd"] for r in results])
    assert abs(pulls.mean()) < 3 / math.sqrt(60)
    assert pulls.std() == pytest.approx(1, abs=3 / math.sqrt(2 * 60))


@pytest.mark.slow
@pytest.mark.mpi
def test_default_settings_give_the_evidence_of_the_gen_gp(repo, tmp_path):
    info = yaml.safe_load((repo / "yaml" / "gengp_cc_nautilus.yaml").read_text())
    info["sampler"]["cobaya_gengp.Nautilus"] = {"seed": 1}
    subprocess.run(command(tmp_path, info, ranks=2), capture_output=True, check=True)
    # Both from an independent quadrature over the three hyperparameters.
    assert evidence(tmp_path / "run")["logZ"] == pytest.approx(-143.184, abs=0.05)
    sample = loadMCSamples(str(tmp_path / "run"), no_cache=True)
    quantiles = sample.confidence("H0", np.array([0.1587, 0.5, 0.8413]))
    assert quantiles == pytest.approx([62.15, 67.76, 74.15], abs=0.3)
