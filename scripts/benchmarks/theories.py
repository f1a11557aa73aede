"""A user's own theory, beside the built-in CPL and beside CosmoFit's `define_model`."""

import contextlib
import io
import tempfile
import time
from functools import partial
from importlib.util import find_spec

import numpy as np

import cobaya_gengp as gengp
from benchmarks.timing import Rows, best_times, command_time, duration, race
from cobaya_gengp.numerics.mixture import effective_size
from cobaya_gengp.results.samples import Samples

WHOLE = ["desi_dr2", "union3", "planck_act_lensing"]
EARLY = ["desi_dr2", "union3", "planck_early"]
_CHAIN_LENGTH = 4000  # steps
_PRIORS = {"w0": [-3, 1], "w1": [-3, 2]}


def theories() -> Rows:
    """The last column is the other's time over ours."""
    own = {
        "CPL as text": gengp.Theory("text", w="w0 + w1 * (1 - a)", priors=_PRIORS),
        "CPL as a function": gengp.Theory(
            "function", w=lambda a, w0, w1: w0 + w1 * (1 - a), priors=_PRIORS
        ),
        "`exp_potential`": "exp_potential",
    }
    fits = (partial(gengp.fit, WHOLE, theory=theory) for theory in ("cpl", *own.values()))
    built_in, *times = best_times(3, *fits)
    for label, spent in zip(own, times, strict=True):
        yield race(f"`fit` of {label}; the built-in CPL", spent, built_in)
    data = " ".join(WHOLE)
    yield race(
        "`gengp compare --curve w --kernels matern --theories all`; `gengp fit --curve w`",
        command_time(f"compare {data} --curve w --kernels matern --theories all"),
        command_time(f"fit {data} --curve w"),
    )
    yield beside_cosmofit()


def beside_cosmofit() -> tuple[str, str, str, str]:
    """JBP on DESI DR2, Union3 and a compressed CMB, with r_d from the early universe."""
    task = "An effective sample of a user's theory; CosmoFit's `define_model` and MCMC"
    fit = partial(gengp.fit, EARLY, theory="w = w0 + w1 * a * (1 - a)", priors=_PRIORS)
    samples = fit().samples
    ours = best_times(3, fit)[0] / effective_size(samples.weights)
    if not find_spec("cosmofit"):
        return task, duration(ours), "", ""
    return race(task, ours, _cosmofit_time_per_sample(samples))


def _cosmofit_time_per_sample(ours: Samples) -> float:
    """Of its MCMC alone, which is given its best fit and our covariance: it needs no burn-in."""
    from cosmofit import Fitter, define_model
    from cosmofit.compat import sample_on_core
    from getdist import MCSamples

    def rate(p: dict[str, float], z: np.ndarray) -> np.ndarray:
        density = (1 + z) ** (3 * (1 + p["w0"])) * np.exp(1.5 * p["w1"] * (z / (1 + z)) ** 2)
        return np.sqrt(p["Omega_m"] * (1 + z) ** 3 + (1 - p["Omega_m"]) * density)

    model = define_model("Mine", E=rate, extra_params={"w1": {"bounds": tuple(_PRIORS["w1"])}})
    start = {"H0": 66.0, "Omega_m": 0.325, "w0": -0.65, "w1": -1.8, "Omega_b": 0.051}
    columns = [ours.columns[name] for name in ("H0", "omegam", "w0", "w1")]
    columns.append(ours.columns["ombh2"] * (100 / ours.columns["H0"]) ** 2)
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        covmat = f"{folder}/start.covmat"
        np.savetxt(covmat, np.cov(columns, aweights=ours.weights), header=" ".join(start))
        options = {"covmat": covmat, "learn_proposal": False, "Rminus1_stop": 0}
        options |= {"chains": 2, "max_samples": _CHAIN_LENGTH}
        fitter = Fitter(
            model,
            ["desi", "union3", "planck"],
            list(start),
            start,
            dataset_kwargs={"desi": {"version": "desi2025"}},
            compute_rd=True,
        )
        fitter.best_fit()
        began = time.process_time()
        sample_on_core(fitter, "mcmc", options, seed=0, burn_in=0)
        spent = time.process_time() - began
        chains = fitter.sampler.get_chain(discard=fitter.burnin).swapaxes(0, 1)
        samples = MCSamples(samples=list(chains))
    return spent / np.mean([samples.getEffectiveSamples(i) for i in range(len(start))])
