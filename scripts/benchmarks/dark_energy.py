"""The GP on w, beside CAMB: one background, one set of spectra, and Cobaya's MCMC with CPL."""

import time
from collections.abc import Callable
from functools import partial

import camb
import cobaya
import numpy as np

import cobaya_gengp as gengp
from benchmarks.timing import Rows, best_times, duration, race

DATA = ["desi_dr2", "planck_early", "union3"]
_BACKGROUNDS = 50
_CHAIN_LENGTH = 2000  # accepted steps


def dark_energy() -> Rows:
    result = gengp.fit(DATA, curve="w")

    def backgrounds() -> None:
        for H0 in np.linspace(66, 69, _BACKGROUNDS):
            camb.get_background(camb.set_params(H0=H0, ombh2=0.0223, omch2=0.119))

    tasks: list[Callable[[], object]] = [lambda: gengp.fit(DATA, curve="w"), result.against_lcdm]
    fit, test, many = best_times(3, *tasks, backgrounds)
    one = many / _BACKGROUNDS
    yield "`fit` of w; one CAMB background", duration(fit), duration(one), f"1/{fit / one:.0f}"
    yield "`against_lcdm`; the same", duration(test), duration(one), f"1/{test / one:.0f}"
    size = result.diagnostics["effective_samples"]
    task = f"`fit` of w; Cobaya's MCMC with CAMB and CPL, {size:,.0f} effective samples"
    yield race(task, fit, size * _chain_time_per_sample())
    yield from whole_cmb()


def whole_cmb() -> Rows:
    """Beside one step of a chain: CAMB at the lowest accuracy that serves the lensing."""

    def spectra() -> None:
        options = {"H0": 66.4, "ombh2": 0.0224, "omch2": 0.119, "w": -0.67, "wa": -1.09}
        options |= {"dark_energy_model": "ppf", "lmax": 2508, "lens_potential_accuracy": 1}
        camb.get_results(camb.set_params(**options))

    fit = partial(gengp.fit, ["desi_dr2", "union3", "planck_act_lensing"], curve="w")
    fixed, free, exact = best_times(3, fit, partial(fit, priors={"mnu": [0, 1]}), spectra)
    yield race("`fit` of w with the whole CMB; one evaluation of CAMB's spectra", fixed, exact)
    yield race("the same with `mnu` free", free, exact)


def _chain_time_per_sample() -> float:
    """The chain is given the posterior's mean and covariance, so it needs no burn-in."""
    samples = gengp.fit(DATA, theory="cpl").samples
    ranges = {"H0": [20, 100], "ombh2": [0.005, 0.1], "omch2": [0.01, 0.99]}
    ranges |= {"w": [-3, 1], "wa": [-3, 2]}
    covmat = np.cov([samples.columns[name] for name in ranges], aweights=samples.weights)
    mcmc = {
        "covmat": covmat,
        "covmat_params": list(ranges),
        "max_samples": _CHAIN_LENGTH,
        "seed": 0,
    }
    info = {
        "theory": {"camb": {"extra_args": {"dark_energy_model": "ppf"}}},
        "likelihood": {"bao.desi_dr2": None, "cobaya_gengp.CMB": None, "sn.union3": None},
        "params": {n: {"prior": r, "ref": samples.interval(n)[1]} for n, r in ranges.items()},
        "sampler": {"mcmc": mcmc | {"Rminus1_stop": 0, "learn_proposal": False}},
        "debug": 40,
    }
    start = time.process_time()
    _, sampler = cobaya.run(info, no_mpi=True)
    spent = time.process_time() - start
    chain = sampler.samples(to_getdist=True)
    return spent / np.mean([chain.getEffectiveSamples(i) for i in range(len(ranges))])
