"""Runs with a drawn w. The chain's own columns, which Cobaya and CAMB wrote, are the reference."""

import numpy as np
import pytest
from cobaya import post, run
from cobaya.log import LoggedError

import cobaya_gengp as gengp
from cobaya_gengp.cli import main
from cobaya_gengp.physics.probes import chi2_of, probe_of
from cobaya_gengp.plugin.loading.chains import read_run

BACKGROUND, CAMB, PRIOR, DESI, CMB, CC = (
    f"cobaya_gengp.{name}" for name in ("GPBackground", "CAMB", "GPPrior", "DESI", "CMB", "CC")
)


def near(centre, width, **more):
    return {"prior": {"dist": "norm", "loc": centre, "scale": width}, "proposal": width / 2, **more}


MATTER = {"ombh2": near(0.0223, 1e-4), "omegach2": near(0.119, 1e-3)}
ANGLE = {
    "theta": near(1.041, 3e-4, drop=True),
    "cosmomc_theta": {"value": "lambda theta: theta / 100", "derived": False},
}
RUNS = {
    "early": ({BACKGROUND: {"curve": "w"}}, {CMB: None}, {}),
    "late": ({BACKGROUND: {"curve": "w", "priors": {"nu": 2.5}}}, {}, {"omk": near(0, 0.02)}),
    "angle": ({CAMB: None}, {}, MATTER | ANGLE),
    "neutrinos": (
        {CAMB: {"extra_args": {"omk": 0.01, "mnu": 0.2, "nnu": 3.3}}},
        {},
        MATTER | {"H0": near(67, 1)},
    ),
}


def input_of(name, folder, samples=60):
    theory, likelihoods, params = RUNS[name]
    if CAMB in theory:
        pytest.importorskip("camb")
    return {
        "theory": theory,
        "likelihood": {PRIOR: None, DESI: None, **likelihoods},
        "params": params,
        "sampler": {"mcmc": {"max_samples": samples, "seed": 1, "measure_speeds": False}},
        "output": str(folder / name),
    }


def check_curves(prefix):
    """Each rebuilt curve, with its values, gives the chi2 that DESI had in the run."""
    result, chain = gengp.load_chain(prefix, burn_in=0), read_run(prefix, 0)
    ensemble, observables = result.ensemble, result.model.observables
    found = observables.predict(observables.histories(ensemble.values, ensemble.known))
    desi = observables.spans[[probe.data.name for probe in observables.probes].index("desi_dr2")]
    chi2 = [chi2_of(probe_of(*gengp.load_data("desi_dr2")), rows, {}) for rows in found[:, desi]]
    assert chi2 == pytest.approx(chain.column(f"chi2__{DESI}"), abs=0.1, rel=2e-3)
    assert {"H0", "omegam", "omk", "omegar", "rdrag"} <= ensemble.values.keys()
    assert result.samples.columns["omegam"] == pytest.approx(
        ensemble.values["omegam"][:, 0], abs=1e-4
    )
    return result


@pytest.mark.parametrize(
    "name", ["early", "late", "neutrinos", pytest.param("angle", marks=pytest.mark.slow)]
)
def test_a_run_resumes_and_gives_its_curves_back(name, tmp_path):
    info = input_of(name, tmp_path, 25)
    run(info, no_mpi=True)
    run(input_of(name, tmp_path, 40), resume=True, no_mpi=True)
    more = {"sampler": {"mcmc": {"max_samples": 50}}}
    run(f"{info['output']}.updated.yaml", resume=True, override=more, no_mpi=True)
    result = check_curves(info["output"])
    assert len(result.ensemble) == 50 and np.isfinite(result.quantiles("w", [0, 1])).all()
    assert bool(result.other_likelihoods) == (name in ("angle", "neutrinos"))


@pytest.mark.parametrize("name", ["early", pytest.param("angle", marks=pytest.mark.slow)])
def test_post_adds_a_likelihood_to_the_same_curves(name, tmp_path):
    info = input_of(name, tmp_path)
    run(info, no_mpi=True)
    adding = {"likelihood": {CC: None}}
    post({"output": info["output"], "post": {"suffix": "cc", "add": adding}})
    prefix = f"{info['output']}.post.cc"
    result, (clocks,) = check_curves(prefix), gengp.load_data("cc32")
    observables, ensemble = result.model.observables, result.ensemble
    hubble = observables.histories(ensemble.values, ensemble.known).derivatives[0][:, :32]
    expected = read_run(prefix, 0).column(f"chi2__{CC}")
    assert [chi2_of(probe_of(clocks), rows, {}) for rows in hubble] == pytest.approx(
        expected, abs=0.01
    )

    adding["theory"] = {theory: {"modes": 6} for theory in info["theory"]}
    with pytest.raises(LoggedError, match="cannot change `modes`"):
        post({"output": info["output"], "post": {"suffix": "other", "add": adding}})


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_the_report_is_written(name, tmp_path):
    info = input_of(name, tmp_path, 150)
    run(info, no_mpi=True)
    main(["report", info["output"], "--out", str(tmp_path / "report")])
    assert (tmp_path / "report" / "summary.json").exists()
