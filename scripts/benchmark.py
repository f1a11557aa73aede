"""Times cobaya_gengp beside scikit-learn, george and GaPP, in one run on one thread.

    pip install -e ".[benchmark]"
    python scripts/benchmark.py [likelihood fit bands large start-up]

GaPP is timed if it imports. Times are CPU times: the best of several turns each.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import emcee
import george
import numpy as np
from cobaya.model import get_model
from scipy.linalg.lapack import dpotrf
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern
from threadpoolctl import threadpool_limits

import cobaya_gengp as gengp
from cobaya_gengp.arrays import Array
from cobaya_gengp.inference.mixture import TWO_SIGMA, mixture_quantiles, resample
from cobaya_gengp.models.base import each
from cobaya_gengp.models.linear import LinearModel
from cobaya_gengp.results.ensemble import Ensemble
from cobaya_gengp.specification import Specification

Rows = Iterator[tuple[str, str, str, str]]
(CC32,) = gengp.load_data("cc32")
WALKERS = 16


def best_times(repeats: int, *tasks: Callable[[], object]) -> Array:
    times = np.empty((repeats, len(tasks)))
    for turn in np.ndindex(times.shape):
        start = time.process_time()
        tasks[turn[1]]()
        times[turn] = time.process_time() - start
    return times.min(axis=0)


def peak_memory(task: Callable[[], object]) -> str:
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


def duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{seconds / size:.3g} {unit}"


def race(task: str, ours: float, theirs: float) -> tuple[str, str, str, str]:
    return task, duration(ours), duration(theirs), f"{theirs / ours:.1f}"


def posterior_points(n: int) -> Array:
    """log10 of sigma_f, l_f and nu, as a chain on cc32 visits them."""
    samples = gengp.fit(CC32, mean="zero").samples
    points = np.column_stack([samples.columns[name] for name in samples.fitted])
    return np.random.default_rng(0).permutation(points[resample(samples.weights, n)])


class ScikitLearn:
    """It takes diagonal errors only, which costs it no more than a full covariance would."""

    def __init__(self, data: gengp.Dataset) -> None:
        self.x, self.y = data.z[:, None], data.values
        kernel = ConstantKernel() * Matern()
        self.gp = GaussianProcessRegressor(kernel, alpha=data.errors**2, optimizer=None)
        self.gp.fit(self.x, self.y)

    def log_like(self, point: Array, clone: bool = False) -> float:
        self.gp.kernel_.k2.nu = 10 ** point[2]
        theta = np.log(10) * np.array([2 * point[0], point[1]])
        return self.gp.log_marginal_likelihood(theta, clone_kernel=clone)

    def predict(self, point: Array, z: Array) -> tuple[Array, Array]:
        sigma, length, nu = 10**point
        self.gp.kernel = ConstantKernel(sigma**2) * Matern(length, nu=nu)
        return self.gp.fit(self.x, self.y).predict(z[:, None], return_std=True)


def our_loop(model: LinearModel, points: Array) -> Callable[[], object]:
    values = list(each(model.priors.columns(points[:, : len(model.priors.names)])))
    return lambda: [model.evaluate(point) for point in values]


def likelihood() -> Rows:
    points, peer = posterior_points(100), ScikitLearn(CC32)
    cobaya = get_model({"likelihood": {"cobaya_gengp.GP": None}})
    with_u = np.column_stack([points, np.zeros(len(points))])
    other = george.GP(1.0 * george.kernels.Matern32Kernel(1.0))
    other.compute(CC32.z, CC32.errors)

    def with_george() -> None:
        for theta in 2 * np.log(10) * points[:, :2]:
            other.set_parameter_vector(theta)
            other.log_likelihood(CC32.values)

    ours, through_cobaya, theirs, cloning, ours_32, georges = best_times(
        30,
        our_loop(LinearModel(Specification([CC32], mean="zero")), points),
        lambda: [cobaya.loglike(point) for point in with_u],
        lambda: [peer.log_like(point) for point in points],
        lambda: [peer.log_like(point, clone=True) for point in points],
        our_loop(LinearModel(Specification([CC32], "matern32", mean="zero")), points),
        with_george,
    ) / len(points)
    yield race("ln L, free ν; scikit-learn with `clone_kernel=False`", ours, theirs)
    yield race("ln L, free ν; scikit-learn's default call", ours, cloning)
    yield race("ln L through `model.loglike`; scikit-learn, no clone", through_cobaya, theirs)
    yield race("ln L, Matérn 3/2; george", ours_32, georges)
    if find_spec("gapp"):
        from gapp import covariance, gp

        old = gp.GaussianProcess(
            CC32.z,
            CC32.values,
            CC32.cov,
            covariance.Matern72,
            [1, 1],
            Xstar=np.zeros(1),
            grad=False,
        )
        times = best_times(
            5,
            our_loop(LinearModel(Specification([CC32], "matern72", mean="zero")), points),
            lambda: [old.log_likelihood(theta) for theta in 10 ** points[:10, :2]],
        )
        yield race("ln L, Matérn 7/2; GaPP", times[0] / len(points), times[1] / 10)


def fit() -> Rows:
    """emcee's cost is that of a step, times the steps that its autocorrelation time calls for."""
    model, peer, start = (
        LinearModel(Specification([CC32], mean="zero")),
        ScikitLearn(CC32),
        posterior_points(WALKERS),
    )

    def run(log_like: Callable[[Array], object], steps: int) -> emcee.EnsembleSampler:
        def log_posterior(points: Array) -> Array:
            inside = ((points > [-5, -5, -2]) & (points < [5, 5, 1])).all(axis=1)
            result = np.full(len(points), -np.inf)
            result[inside] = log_like(points[inside])
            return result

        sampler = emcee.EnsembleSampler(WALKERS, 3, log_posterior, vectorize=True)
        sampler.run_mcmc(
            emcee.State(start, random_state=np.random.RandomState(0).get_state()), steps
        )
        return sampler

    # The autocorrelation time belongs to the posterior, so our likelihood can measure it.
    tau = run(model.log_likelihood, 8000).get_autocorr_time(tol=25).max()
    ours, theirs = best_times(
        3,
        lambda: gengp.fit("cc32", mean="zero").H0,
        lambda: run(lambda points: [peer.log_like(point) for point in points], 100),
    )
    task = f"`fit`; emcee and scikit-learn, 2,000 effective samples (τ = {tau:.0f}, no burn-in)"
    yield race(task, ours, theirs / 100 * 2000 * tau / WALKERS)


def bands() -> Rows:
    points, z = posterior_points(10_000), np.linspace(0, 2.5, 200)
    points += 1e-6 * np.random.default_rng(0).normal(size=points.shape)  # no two alike
    model, peer = LinearModel(Specification([CC32], mean="zero")), ScikitLearn(CC32)

    def ours() -> Array:
        ensemble = Ensemble(model, model.priors.columns(points), np.ones(len(points)))
        return mixture_quantiles(*ensemble.pointwise(z), ensemble.weights, TWO_SIGMA)

    times = best_times(3, ours, lambda: [peer.predict(point, z) for point in points[:200]])
    yield race("Bands, 10,000 samples at 200 z; scikit-learn's `predict`", times[0], times[1] * 50)
    yield "Their peak memory", peak_memory(ours), "", ""


def large() -> Rows:
    for n, calls, repeats in ((320, 10, 5), (3200, 1, 3)):
        yield from one_large_table(n, posterior_points(calls), repeats)


def one_large_table(n: int, points: Array, repeats: int) -> Rows:
    rng = np.random.default_rng(0)
    z = rng.uniform(0.05, 2, n)
    H = 70 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)
    data = gengp.Dataset.from_arrays(z, H * (1 + 0.01 * rng.normal(size=n)), 0.01 * H)
    loop, peer = (
        our_loop(LinearModel(Specification([data], mean="zero")), points),
        ScikitLearn(data),
    )
    memory = peak_memory(loop)  # the first call also builds the tables
    matrix = np.asfortranarray(data.cov + 1)
    ours, theirs, bare = best_times(
        repeats,
        loop,
        lambda: [peer.log_like(point) for point in points],
        lambda: [dpotrf(matrix, 1) for _ in points],
    ) / len(points)
    yield race(f"ln L, {n:,} points; scikit-learn, no clone", ours, theirs)
    if n > 1000:
        yield "The same; one bare Cholesky", duration(ours), duration(bare), f"1/{ours / bare:.1f}"
        yield "Its peak memory, with set-up", memory, "", ""
    yield (
        f"`fit`, {n:,} points with 1% errors",
        duration(best_times(1, partial(gengp.fit, data))[0]),
        "",
        "",
    )


def start_up() -> Rows:
    def output(*command: str) -> str:
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        return subprocess.check_output(command, env=environment, text=True)

    def help_time() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        output(str(Path(sys.executable).with_name("gengp")), "--help")
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    program = (
        "import time, cobaya.run, cobaya.samplers.mcmc; start = time.process_time();"
        "from cobaya_gengp import GP, GPBackground, CC, DESI, LCDM, WCDM, CPL, Pade, Nautilus;"
        "print(time.process_time() - start)"
    )
    imports = min(float(output(sys.executable, "-c", program)) for _ in range(3))
    yield "Importing all our components, after Cobaya", duration(imports), "", ""
    yield "`gengp --help`", duration(min(help_time() for _ in range(3))), "", ""


PARTS = {"likelihood": likelihood, "fit": fit, "bands": bands, "large": large, "start-up": start_up}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    chosen = parser.parse_args().parts or list(PARTS)
    if not set(chosen) <= set(PARTS):
        parser.error(f"choose from {', '.join(PARTS)}")
    print("| Task; the other code | Ours | Other | Times faster |\n|---|---|---|---|")
    with threadpool_limits(1):
        for name in chosen:
            for row in PARTS[name]():
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
