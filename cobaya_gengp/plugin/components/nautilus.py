"""Nested sampling that installs with pip: Cobaya's side of the nautilus package."""

import math
import re
import time
from pathlib import Path
from typing import Any

import numpy as np
from cobaya import mpi
from cobaya.collection import SampleCollection
from cobaya.log import LoggedError
from cobaya.model import LogPosterior
from cobaya.sampler import Sampler
from cobaya.yaml import yaml_dump

from cobaya_gengp.files import write_whole
from cobaya_gengp.plugin.runs.paths import EVIDENCE, NAUTILUS_STATE, prefix_of, run_file
from cobaya_gengp.plugin.runs.rank_pool import RankPool

# Points lighter than this, relative to the heaviest, are left out of the chain (not of ln Z).
NEGLIGIBLE_WEIGHT = 1e-12
# Prior draws per live point after which a likelihood that is zero at all of them is an error.
HOPELESS_DRAWS = 100
# Least volume of a bound over that of its live points' ellipsoid. nautilus's own margin, 1.1 per
# axis, can cut off a peak in a corner of the allowed region when there are few axes; ln Z is then
# too low, by far more than its error.
VOLUME_MARGIN = 2.5


class Nautilus(Sampler):
    r"""Importance nested sampling with nautilus \cite{Lange:2023}: posterior and evidence.

    A Cobaya sampler that needs the extra ``nautilus``. It resumes from its checkpoints, and shares
    the evaluations among MPI ranks.

    Parameters
    ----------
    n_live : int
        The number of live points.
    n_eff : float
        The effective sample size at which it stops.
    f_live : float
        The share of the evidence left in the live points when exploration ends.
    n_networks : int
        The number of neural networks that shape each bound.
    checkpoint_every : float
        Seconds between checkpoints.
    seed : int, optional
        Makes a run repeatable.

    Examples
    --------
    >>> gengp.Nautilus.sampler_type
    'nested'
    """

    sampler_type: str = "nested"
    _at_resume_prefer_new = [*Sampler._at_resume_prefer_new, "n_eff", "checkpoint_every", "seed"]

    n_live: int
    n_eff: float
    f_live: float
    n_networks: int
    checkpoint_every: float

    @classmethod
    def _get_desc(cls, info: Any = None) -> str:
        """The first line of the docstring, for `cobaya-bib`."""
        return (Nautilus.__doc__ or "").partition("\n")[0]

    def initialize(self) -> None:
        try:
            import h5py  # noqa: F401  (nautilus would only miss it at the first checkpoint)
            import nautilus
        except ImportError as error:
            raise LoggedError(
                self.log, "%s; install it with: pip install 'cobaya_gengp[nautilus]'", error
            ) from None
        self._nautilus = nautilus
        if not self.model.prior.d():
            raise LoggedError(self.log, "there is no parameter to sample")
        # nautilus needs two dimensions; a spare one integrates to 1.
        self._n_dim = max(self.model.prior.d(), 2)
        self._check_options()
        self._n_priors = len(self.model.prior)
        self._n_terms = self._n_priors + len(self.model.likelihood)
        self._n_columns = self._n_terms + len(self.model.parameterization.derived_params())
        self.collection: SampleCollection | None = None
        self.logZ = self.logZstd = math.nan

    def _check_options(self) -> None:
        ranges = {
            "n_live": (self._n_dim + 50, math.inf),  # nautilus's least points per ellipsoid
            "n_eff": (1, math.inf),
            "f_live": (1e-9, 1),
            "n_networks": (0, math.inf),
            "checkpoint_every": (0, math.inf),
        }
        for name, (low, high) in ranges.items():
            value = getattr(self, name)
            if not isinstance(value, int | float) or not low <= value < high:
                raise LoggedError(
                    self.log, "%s must be a number in [%g, %g), not %r", name, low, high, value
                )

    def run(self) -> None:
        self._pool = RankPool(self._evaluate)
        with mpi.ProcessState(self):
            if mpi.is_main_process():
                sampler = self._sample()
                self._pool.close()
                self._keep_results(sampler)
            else:
                self._pool.serve()
            self.logZ, self.logZstd = mpi.share((self.logZ, self.logZstd))

    def _from_unit_cube(self, unit: np.ndarray) -> np.ndarray:
        inside = np.clip(unit, 1e-16, 1 - 1e-16)  # an unbounded prior maps the faces to infinity
        return np.column_stack(
            [pdf.ppf(inside[:, i]) for i, pdf in enumerate(self.model.prior.pdf)]
        )

    def _evaluate(self, point: np.ndarray) -> np.ndarray:
        """The log-priors, log-likelihoods and derived parameters, in one row."""
        result = self.model.logposterior(point)
        if result.logpost == -np.inf:
            return np.full(self._n_columns, -np.inf)
        if not np.isfinite(result.logpost):
            where = dict(zip(self.model.prior.params, point.tolist(), strict=True))
            raise LoggedError(self.log, "the log-posterior is %g at %r", result.logpost, where)
        return np.concatenate([result.logpriors, result.loglikes, result.derived])

    def _integrand(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.array(self._pool.map(self._evaluate, points))
        # Column 0, the product of the 1D priors, is already in the map from the unit cube.
        return rows[:, 1 : self._n_terms].sum(axis=1), rows

    def _sample(self) -> Any:
        ranks = self._pool.size
        sampler = self._nautilus.Sampler(
            self._from_unit_cube,
            self._integrand,
            n_dim=self._n_dim,
            n_live=int(self.n_live),
            n_networks=int(self.n_networks),
            enlarge_per_dim=max(1.1, VOLUME_MARGIN ** (1 / self._n_dim)),
            n_batch=ranks * math.ceil(100 / ranks),
            vectorized=True,
            pool=(None, self._pool if ranks > 1 else None),
            seed=self.random_state.integers(2**63),
            filepath=self._file(NAUTILUS_STATE) if self.output.is_resuming() else None,
        )
        # nautilus updates its file in place, where a kill would corrupt it; we replace it whole.
        sampler.filepath = None
        if sampler.n_like:
            self.log.info("Resuming after %d evaluations.", sampler.n_like)
        saved = time.monotonic()
        while not self._advance(sampler):
            if time.monotonic() - saved >= self.checkpoint_every:
                self._checkpoint(sampler)
                saved = time.monotonic()
        self._checkpoint(sampler)
        return sampler

    def _advance(self, sampler: Any) -> bool:
        """Evaluate one batch of points; True once the run is complete."""
        if sampler.n_like >= HOPELESS_DRAWS * self.n_live and sampler.log_z == -np.inf:
            raise LoggedError(
                self.log,
                "the likelihood is zero at all %d points tried; check the priors",
                sampler.n_like,
            )
        with np.errstate(invalid="ignore"):  # 0 / 0 until a first allowed point is found
            return sampler.run(
                f_live=self.f_live,
                n_eff=self.n_eff,
                n_like_max=sampler.n_like + 1,
                # The points that shaped the bounds would bias the evidence.
                discard_exploration=True,
            )

    def _checkpoint(self, sampler: Any) -> None:
        if self.output:
            draft = self._file(f"part.{NAUTILUS_STATE}")
            sampler.write(draft, overwrite=True)
            draft.replace(self._file(NAUTILUS_STATE))
        if sampler.explored:
            stage = f"{sampler.n_eff:.0f} of {self.n_eff:.0f} effective samples"
        else:
            stage = f"exploring, {len(sampler.bounds)} bounds"
        self.log.info("%d evaluations: %s", sampler.n_like, stage)

    def _keep_results(self, sampler: Any) -> None:
        self.logZ, self.logZstd = float(sampler.log_z), evidence_error(sampler)
        points, log_weights, _, rows = sampler.posterior(return_blobs=True)
        kept = np.flatnonzero(log_weights > log_weights.max() + math.log(NEGLIGIBLE_WEIGHT))
        draft = self._file("part.chain") if self.output else None
        self.collection = SampleCollection(
            self.model,
            self.output,
            name="1",
            file_name=draft,
            cache_size=len(kept),
            sample_type="nested",
        )
        for i in kept:
            priors, likes, derived = np.split(rows[i], [self._n_priors, self._n_terms])
            posterior = LogPosterior(logpriors=priors, loglikes=likes, derived=derived)
            self.collection.add(points[i], logpost=posterior, weight=math.exp(log_weights[i]))
        if draft:
            self.collection.out_update()
            self.collection.file_name = str(draft.replace(self._file("1.txt")))
            evidence = yaml_dump({"logZ": self.logZ, "logZstd": self.logZstd})
            write_whole(self._file(EVIDENCE), f"# log-evidence\n{evidence}")
        self.log.info("log(Z) = %.3f +/- %.3f", self.logZ, self.logZstd)

    def _file(self, suffix: str) -> Path:
        return run_file(prefix_of(self.output), suffix)

    def samples(
        self, combined: bool = False, skip_samples: float = 0, to_getdist: bool = False
    ) -> Any:
        """The weighted sample, as a `SampleCollection` or a `getdist.MCSamples`.

        Only the first rank has it, unless all ranks ask for it `combined` or `to_getdist`.
        """
        if skip_samples:
            self.mpi_warning("A nested sample has no burn-in; ignoring 'skip_samples'.")
        sample = self.collection
        if to_getdist and sample is not None:
            sample = sample.to_getdist()
        return mpi.share(sample) if combined or to_getdist else sample

    def products(
        self, combined: bool = False, skip_samples: float = 0, to_getdist: bool = False
    ) -> dict[str, Any]:
        """`sample` (see `samples`), and the log-evidence `logZ` with its error `logZstd`."""
        sample = self.samples(combined, skip_samples, to_getdist)
        return {"sample": sample, "logZ": self.logZ, "logZstd": self.logZstd}

    @classmethod
    def output_files_regexps(
        cls, output: Any, info: Any = None, minimal: bool = False
    ) -> list[tuple[re.Pattern[str], None]]:
        suffixes = [re.escape(NAUTILUS_STATE), r"\d+\.txt"]
        if not minimal:
            suffixes += [EVIDENCE, rf"part\.(chain|{re.escape(NAUTILUS_STATE)})"]
        stem = re.escape(output.prefix + output.separator_if_needed("."))
        return [(re.compile(f"{stem}{suffix}$"), None) for suffix in suffixes]

    def get_version(self) -> str:
        return self._nautilus.__version__


def evidence_error(sampler: Any) -> float:
    """The standard error of ln Z.

    Z is a sum over shells of (volume of the bound) x (mean of L over the draws in the bound, zero
    outside the shell). The usual 1 / sqrt(n_eff) covers the second factor, but the volumes are
    Monte Carlo estimates too, each from two rounds of rejection.
    """
    shares = np.nan_to_num(np.exp(sampler.shell_log_l + sampler.shell_log_v - sampler.log_z))
    draws = sampler.shell_n_sample - sampler.shell_n_sample_exp
    variances = 1 / sampler.shell_n_eff - 1 / draws
    for shell, bound in enumerate(sampler.bounds):
        if hasattr(bound, "outer_bound"):  # the unit cube's volume is exact
            for stage in (bound, bound.outer_bound):
                variances[shell] += 1 / (stage.n_sample - stage.n_reject) - 1 / stage.n_sample
    return math.sqrt(max(shares**2 @ variances, 0))
