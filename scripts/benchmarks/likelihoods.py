"""The GP on H(z) tables, beside scikit-learn, george, GaPP and emcee."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import emcee
import george
import numpy as np
from cobaya.model import get_model
from scipy.linalg.lapack import dpotrf
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

import cobaya_gengp as gengp
from benchmarks.timing import Rows, alone, best_times, duration, peak_memory, race
from cobaya_gengp.arrays import Array
from cobaya_gengp.numerics.mixture import TWO_SIGMA, mixture_quantiles, resample
from cobaya_gengp.physics.specification import Specification
from cobaya_gengp.solvers.ensemble import Ensemble
from cobaya_gengp.solvers.models.base import each
from cobaya_gengp.solvers.models.linear import LinearModel

(CC32,) = gengp.load_data("cc32")
WALKERS = 16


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
    cobaya = get_model({"likelihood": {"cobaya_gengp.GP": {"mean": "zero"}}})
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
    yield alone(f"`fit`, {n:,} points with 1% errors", lambda: gengp.fit(data).H0, 1)
    if n > 1000:
        walk = 5 * np.cumsum(rng.normal(size=n) * np.diff(data.z, prepend=0) ** 0.5)
        yield alone(
            "The same plus a random walk",
            partial(gengp.fit, data.with_values(data.values + walk)),
            1,
        )
