"""The best hyperparameters, by multi-start local ascent.

Sobol scans give the starts, and L-BFGS-B (Byrd, Lu, Nocedal & Zhu 1995) climbs from them, with
gradients from central differences. All the points of one gradient are evaluated as one batch.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import AccuracyError
from cobaya_gengp.numerics.proposal import sobol_points
from cobaya_gengp.priors import Priors

# ln L at points of shape (samples, free parameters), in their sampled form.
LogLikelihood = Callable[[Array], Array]

_STEP = 1e-4  # of a parameter's typical range
_SHORT_CLIMB = 25  # steps
_FINALISTS = 6
NEGLIGIBLE = 1e-3  # in ln L
_SCAN_LENGTHS, _SCAN_AMPLITUDES = 28, 6


def height(log_likelihood: LogLikelihood, priors: Priors, points: Array) -> Array:
    """What is maximised: ln L, if the priors are flat."""
    return log_likelihood(points) + priors.log_shape(points)


def starting_points(log_likelihood: LogLikelihood, priors: Priors, n: int, seed: int) -> Array:
    """The best points of two scans, of the typical ranges and of the whole prior, and a few more.

    Those others matter: the best points of a scan often all lie in one basin.
    """
    if not priors.free:
        return np.empty((1, 0))
    unit = sobol_points(len(priors.free), 2 ** (int(np.log2(n)) + 5), seed)
    low, high = np.array([prior.typical for prior in priors.free]).T
    starts = []
    for scan, best, others in (
        (low + unit * (high - low), n // 4, n // 2),
        (priors.from_unit(unit), n // 4, 0),
    ):
        score = height(log_likelihood, priors, scan)
        scan, score = scan[np.isfinite(score)], score[np.isfinite(score)]
        starts += [scan[np.argsort(-score)[:best]], scan[:others]]
    return np.concatenate(starts)


def climb(
    log_likelihood: LogLikelihood, priors: Priors, start: Array, steps: int = 300
) -> tuple[Array, float]:
    """The local maximum of the posterior nearest to `start`, and its value (ln L if flat)."""
    from scipy.optimize import minimize

    score = partial(height, log_likelihood, priors)
    at_start = float(score(start[None])[0])
    if not priors.free or at_start == -np.inf:
        return start, at_start
    scale = np.array([np.ptp(prior.typical) for prior in priors.free])
    bounds = np.array([prior.bounds for prior in priors.free])
    bounds /= scale[:, None]
    size = len(scale)
    offsets = _STEP * np.concatenate([np.zeros((1, size)), np.eye(size), -np.eye(size)])

    def loss(x: Array) -> tuple[float, Array]:
        points = np.clip(x + offsets, *bounds.T)
        values = score(points * scale)
        if values[0] == -np.inf:  # finite, so that the line search can back away
            return -at_start + 10, np.zeros(size)
        rejected = values == -np.inf
        values[rejected], points[rejected] = values[0], x
        run = np.diagonal(points[1 : size + 1] - points[size + 1 :])
        return -values[0], (values[size + 1 :] - values[1 : size + 1]) / np.maximum(run, _STEP)

    options = {"ftol": 1e-13, "gtol": 1e-6, "maxfun": steps, "maxls": 10}
    x = minimize(loss, start / scale, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return x * scale, float(score(x[None] * scale)[0])


def maximise(
    log_likelihood: LogLikelihood, priors: Priors, starts: Iterable[Array], are_near: bool = False
) -> tuple[Array, float]:
    """The highest maximum found from `starts`, and its height.

    Unless the starts `are_near` maxima already, a short climb from each picks the few that are
    worth finishing. If they are, only those that a valley separates from the peaks found count.
    """
    steps = 0 if are_near else _SHORT_CLIMB
    points = np.array([climb(log_likelihood, priors, x, steps)[0] if steps else x for x in starts])
    heights = height(log_likelihood, priors, points) if len(points) else np.empty(0)
    peaks: list[tuple[Array, float]] = []
    while len(points) and len(peaks) < _FINALISTS:
        best = heights.argmax()
        peaks.append(climb(log_likelihood, priors, points[best]))
        apart = np.arange(len(points)) != best
        if are_near:
            between = height(log_likelihood, priors, (points + peaks[-1][0]) / 2)
            apart &= between < heights - NEGLIGIBLE
        points, heights = points[apart], heights[apart]
    highest = max(peaks, key=lambda peak: peak[1], default=(np.empty(0), -np.inf))
    if highest[1] == -np.inf:
        raise AccuracyError("the likelihood is zero at every starting point")
    return highest


def rescan_term(
    log_likelihood: LogLikelihood, priors: Priors, best: Array, amplitude: str, length: str
) -> Array:
    """Starts that differ from `best` in one weak term: the peaks of a scan over its length.

    Such a term can fit the noise at any scale, and each of those maxima has a small basin.
    """
    names = [prior.parameter.name for prior in priors.free]
    if amplitude not in names or length not in names:
        return np.empty((0, len(names)))
    scan = np.tile(best, (_SCAN_LENGTHS, _SCAN_AMPLITUDES, 1))
    for name, below, shape in ((length, 1000, (-1, 1)), (amplitude, 4, (1, -1))):
        column = names.index(name)
        prior = priors.free[column]
        low, high = prior.parameter.typical
        values = np.geomspace(low / below, high, scan.shape[name == amplitude]).reshape(shape)
        bounds = prior.from_unit(np.array([1e-6, 1 - 1e-6]))
        scan[..., column] = np.clip(np.log10(values) if prior.in_log10 else values, *bounds)
    flat = scan.reshape(-1, len(names))
    score = height(log_likelihood, priors, flat).reshape(scan.shape[:2])
    profile = np.pad(score.max(axis=1), 1, constant_values=-np.inf)
    peaks = np.flatnonzero((profile[1:-1] > profile[:-2]) & (profile[1:-1] >= profile[2:]))
    peaks = peaks[np.argsort(-profile[1:-1][peaks])[:4]]
    return scan[peaks, score[peaks].argmax(axis=1)]
