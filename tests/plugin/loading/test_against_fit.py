"""Chains with drifts, growth and the whole CMB, read back. Direct fits are the reference."""

import numpy as np
import pytest
from cobaya import get_model, run
from cobaya.collection import SampleCollection
from cobaya.sampler import Sampler
from cobaya.yaml import yaml_load_file
from scipy.stats import chi2, multivariate_t, norm, qmc

import cobaya_gengp as gengp
from cobaya_gengp.plugin.loading.chains import read_run
from cobaya_gengp.plugin.loading.inputs import fit_options

GP, TABLE, LCDM, CPL, BACKGROUND, PRIOR = (
    f"cobaya_gengp.{name}" for name in ("GP", "Table", "LCDM", "CPL", "GPBackground", "GPPrior")
)
Z = np.array([0.1, 0.5, 1.0])
SHOES = {"dist": "norm", "loc": 73.04, "scale": 1.04}
STEP = {"name": "union3", "drift": "step"}


def sample(info, prefix, rows, resume=False, **options):
    mcmc = {"max_samples": rows, "Rminus1_stop": 0, "seed": 1, "measure_speeds": False, **options}
    run({**info, "sampler": {"mcmc": mcmc}, "output": str(prefix)}, resume=resume, no_mpi=True)
    return prefix


def direct_fit(prefix):
    return gengp.fit(**fit_options(f"{prefix}.input.yaml"))


def learnt_proposal(direct):
    """It spares a chain the learning of its covariance, and has no say in where that converges."""
    samples = direct.samples
    columns = [samples.columns[name] for name in samples.fitted]
    covariance = np.atleast_2d(np.cov(columns, aweights=samples.weights))
    return {"covmat": covariance, "covmat_params": samples.fitted, "learn_proposal": False}


def largest_shift(chain, direct, parameters, quantities):
    """Of the medians and the edges of the 68% intervals, in standard deviations."""
    pairs = [[result.samples.interval(name) for result in (chain, direct)] for name in parameters]
    for name in quantities:
        bands = [np.asarray(result.quantiles(name, Z)).T for result in (chain, direct)]
        pairs += zip(*bands, strict=True)
    shifts = [np.abs(ours - true).max() / (np.ptp(true) / 2) for ours, true in pairs]
    return max(shifts)


def test_a_short_chain_with_a_prior_on_H0_and_a_drift_agrees_with_fit(tmp_path):
    """It is resumed half way. Its 1200 rows leave a Monte Carlo error of about 0.08 sigma."""
    priors = {"H0": SHOES, "sigma_f": 150, "l_f": 3, "nu": 2.5}
    data = ["union3", {"name": "cc32", "drift": "power"}]
    options = {"data": data, "mean": "zero", "priors": priors, "cells": 16}
    direct, info = gengp.fit(**options), {"likelihood": {GP: options}}
    sample(info, tmp_path / "run", 600, **learnt_proposal(direct))
    prefix = sample(info, tmp_path / "run", 1200, resume=True, **learnt_proposal(direct))
    chain = gengp.load_chain(prefix, burn_in=0.02)
    assert [data.name for data in chain.datasets] == ["union3", "cc32", "H0_prior"]
    assert largest_shift(chain, direct, ["H0", "cc32_epsilon"], ["H", "drift"]) < 0.25


def test_a_short_chain_with_the_whole_cmb_agrees_with_fit(tmp_path):
    """Its 2500 rows leave a Monte Carlo error of about 0.07 sigma."""
    data = ["desi_dr2", "planck_act_lensing"]
    direct = gengp.fit(data, theory="lcdm")
    info = {"theory": {LCDM: {"radiation": True}}, "likelihood": {TABLE: {"data": data}}}
    prefix = sample(info, tmp_path / "run", 2500, **learnt_proposal(direct))
    chain = gengp.load_chain(prefix, burn_in=0.1)
    assert largest_shift(chain, direct, ["H0", "ombh2", "sigma8"], ["fsigma8"]) < 0.25


EARLY = ["desi_dr2", "planck_early"]
RIESS, HELD = {"H0.riess2020": None}, {"sigma_f": 0.01, "l_f": 1, "nu": 2.5}
IN_TENSION = {
    "H0": {
        "theory": {LCDM: {"radiation": True}},
        "likelihood": {TABLE: {"data": EARLY}},
        "params": {"H0": {"prior": SHOES, "ref": 68.7}},
    },
    "H0.riess2020": {
        "likelihood": {GP: {"data": EARLY, "curve": "w", "priors": HELD, "cells": 16}} | RIESS
    },
}


@pytest.mark.parametrize("culprit", IN_TENSION)
def test_a_chain_names_what_disagrees_as_fit_does(culprit, tmp_path):
    prefix = sample(IN_TENSION[culprit], tmp_path / "run", 100)
    chain, direct = gengp.load_chain(prefix, burn_in=0.5), direct_fit(prefix)
    ours, expected = ({a.name: a for a in result.agreement}[culprit] for result in (chain, direct))
    assert ours.is_flagged and ours.is_cross_validated and chain.notes[0].startswith("TENSION")
    assert ours.pull == pytest.approx(expected.pull, abs=0.1)


@pytest.mark.parametrize(
    ("data", "params", "name"),
    [("planck2018", {"omk": -0.2}, "omk"), ("planck_early", {"mnu": 1.5}, "mnu")],
)
def test_a_chain_where_the_compression_does_not_hold_is_refused(data, params, name, tmp_path):
    info = {"theory": {LCDM: {"radiation": True}}, "likelihood": {TABLE: {"data": data}}}
    prefix = sample(info | {"params": params}, tmp_path / "run", 25)
    with pytest.raises(gengp.AccuracyError, match=f"has not converged.*only while {name} lies in"):
        gengp.load_chain(prefix, burn_in=0)


def test_the_derived_columns_of_a_gp_have_the_spread_and_correlations_of_its_curves():
    """With every sampled parameter held, against the exact curves of a direct fit."""
    held = {"sigma_f": 0.4, "l_f": 0.3, "nu": 2.5, "H0": 66.4, "omegam": 0.323, "ombh2": 0.0224}
    options = {"data": ["desi_dr2", "planck2018"], "curve": "w", "cells": 16}
    options["priors"] = held | {"ln_amplitude": 0.028}
    names, samples = ["thetastar", "ln_lensing", "sigma8"], gengp.fit(**options).samples
    exact = np.cov([samples.columns[name] for name in names], aweights=samples.weights)
    model = get_model({"likelihood": {GP: options}})
    derived = [{**model.loglikes(u, as_dict=True)[1]} for u in ([0, 0], [1, 0], [0, 1])]
    centre, *stepped = np.array([[values[name] for name in names] for values in derived])
    factor = (stepped - centre) / np.sqrt(exact.diagonal())
    assert factor.T @ factor == pytest.approx(
        exact / np.sqrt(np.outer(exact.diagonal(), exact.diagonal())), abs=0.1
    )


MASS, INDEX = {"mnu": {"prior": {"min": 0, "max": 1}}}, {"gamma": {"prior": {"min": 0, "max": 2}}}
WHOLE, GROWTH = ["desi_dr2", STEP, "planck_act_lensing"], ["cc32", STEP, "gold2018"]
RUNS = {
    "cpl_cmb": ({CPL: {"radiation": True}}, {TABLE: {"data": WHOLE}}, MASS),
    "cpl_growth": ({CPL: None}, {TABLE: {"data": GROWTH}}, INDEX),
    "w_cmb": ({BACKGROUND: {"curve": "w"}}, {PRIOR: None, TABLE: {"data": WHOLE}}, MASS),
    "f_de_growth": ({BACKGROUND: {"curve": "f_de"}}, {PRIOR: None, TABLE: {"data": GROWTH}}, INDEX),
    "H_step": ({BACKGROUND: None}, {PRIOR: None, TABLE: {"data": GROWTH[:2]}}, {}),
}


@pytest.mark.parametrize("name", RUNS)
def test_a_theory_s_run_resumes_and_gives_its_chi2_back(name, tmp_path):
    theory, likelihoods, params = RUNS[name]
    info = {"theory": theory, "likelihood": likelihoods, "params": params}
    sample(info, tmp_path / name, 20)
    prefix = sample(info, tmp_path / name, 40, resume=True)
    result, stored = gengp.load_chain(prefix, burn_in=0), read_run(prefix, 0)
    assert {"union3_step", *params} <= {*result.samples.fitted}
    ensemble = result.ensemble
    assert ensemble.values["union3_step"][:, 0] == pytest.approx(stored.column("union3_step"))
    if name == "H_step":
        return
    model = type(result.model)(result.model.spec.changed(datasets=result.datasets, radiation=False))
    curves = np.empty(0) if ensemble.known is None else ensemble.known
    logs = model.observables.log_likelihood_of(model.observables.histories(ensemble.values, curves))
    constants = sum(probe.log_normalisation for probe in model.probes)
    assert 2 * (constants - logs) == pytest.approx(
        stored.column(f"chi2__{TABLE}"), abs=0.05, rel=1e-3
    )
    assert {"sigma8", "S8"} <= result.samples.columns.keys()
    assert np.isfinite(result.quantiles("fsigma8", Z)).all()


@pytest.mark.parametrize("curve", ["H", "w", "f_de"])
def test_a_gp_drift_on_a_user_s_table_is_stored_and_rebuilt(curve, tmp_path, repo):
    table = {"path": str(repo / "data" / "supernova_example.csv"), "drift": "gp"}
    info = {"likelihood": {GP: {"data": ["cc32", table], "curve": curve}}}
    result = gengp.load_chain(sample(info, tmp_path / "run", 25), burn_in=0)
    assert "log10_supernova_example_csv_sigma_f" in result.samples.fitted
    low, _, high = result.quantiles("drift", Z)
    assert (high - low > 0.003).all() and (high - low < 1).all()


class Importance(Sampler):
    """Quasi-random importance sampling, which needs a twentieth of the evaluations of Metropolis.

    The `names` are proposed by a Student t of the given moments, and all else by its prior.
    """

    names: list = []
    mean: list = []
    covariance: list = []
    count: int = 4096

    def run(self):
        prior, chain = self.model.prior, SampleCollection(self.model, self.output, name="1")
        unit = qmc.Sobol(prior.d() + 1, rng=0).random(self.count)
        points = np.column_stack([pdf.ppf(u) for pdf, u in zip(prior.pdf, unit.T, strict=False)])
        at = [prior.params.index(name) for name in self.names]
        normals = norm.ppf(unit[:, at]) / np.sqrt(chi2.ppf(unit[:, -1:], 6) / 6)
        points[:, at] = self.mean + normals @ np.linalg.cholesky(self.covariance).T
        log_weights = -multivariate_t(self.mean, self.covariance, df=6).logpdf(points[:, at])
        log_weights += sum(prior.pdf[i].logpdf(points[:, i]) for i in at)
        results = [self.model.logposterior(point) for point in points]
        log_weights += [r.loglike if r.logpost > -np.inf else -np.inf for r in results]
        weights = np.exp(log_weights - log_weights.max())
        for point, result, weight in zip(points, results, weights, strict=True):
            if weight > 1e-9:
                chain.add(point, logpost=result, weight=weight)
        chain.out_update()


def weighted_run(info, direct, prefix):
    """The direct fit only shapes the proposal, which the weights divide out again."""
    samples = direct.samples
    names = [name for name in samples.fitted if not name.startswith("log10_")]
    columns = [samples.columns[name] for name in names]
    options = {"names": names, "mean": np.average(columns, 1, samples.weights).tolist()}
    options["covariance"] = np.cov(columns, aweights=samples.weights).tolist()
    blocks = {"likelihood": info["likelihood"], "sampler": {f"{__name__}.Importance": options}}
    run(blocks | {"output": str(prefix)}, no_mpi=True)
    return gengp.load_chain(prefix)


@pytest.mark.slow
def test_a_run_with_a_gp_drift_agrees_with_fit(tmp_path):
    data = ["desi_dr2", {"name": "union3", "drift": "gp"}, "planck_act_lensing"]
    direct = gengp.fit(data, curve="w")
    info = {"likelihood": {GP: {"data": data, "curve": "w"}}}
    chain = weighted_run(info, direct, tmp_path / "run")
    assert largest_shift(chain, direct, ["H0", "omegam", "sigma8"], ["w", "drift"]) < 0.15


@pytest.mark.slow
def test_the_example_with_the_whole_cmb_agrees_with_fit(tmp_path, repo):
    path = repo / "yaml" / "gengp_w_desi_lensing_union3.yaml"
    direct = gengp.fit(**fit_options(path))
    chain = weighted_run(yaml_load_file(str(path)), direct, tmp_path / "run")
    assert largest_shift(chain, direct, ["H0", "omegam", "ombh2", "sigma8"], ["w"]) < 0.1
