"""A Cobaya run on disk: its options, its samples without burn-in, and whether it converged."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from cobaya.parameterization import expand_info_param

from cobaya_gengp.arrays import Array
from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.numerics.mixture import effective_size
from cobaya_gengp.plugin.loading.post import Chains, read_chains
from cobaya_gengp.plugin.runs.chain_repair import read_chain_file
from cobaya_gengp.plugin.runs.paths import Prefix, evidence_files, run_file
from cobaya_gengp.plugin.runs.stored_options import read_options, read_yaml
from cobaya_gengp.plugin.runs.stored_tables import stored_data
from cobaya_gengp.results.diagnostics import gelman_rubin

Parents = Prefix | Sequence[Prefix] | None

BURN_IN = 0.3
_FEWEST_ROWS = 20
_FEWEST_EFFECTIVE = 200
# Our R-1 splits the chains further than Cobaya's, and does not stop at a lucky moment.
_LOOSEST_IF_FINISHED, _LOOSEST_IF_NOT = 0.1, 0.01
_WHOLE_CHAIN = 0.9  # a `post` that ends earlier was made before its parent had finished


@dataclass
class StoredRun:
    """`kind` is "mcmc", "nested" or "minimize". `problem` says why it cannot be trusted."""

    prefix: str
    info: dict[str, Any]
    kind: str
    table: pd.DataFrame
    weights: Array
    seed: Any = None
    evidence: tuple[float, float] | None = None  # as the sampler wrote it
    problem: str | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
    parents: tuple[str, ...] = ()  # the runs that `post` made it from
    corrected: bool = False  # whether the weights in its files are wrong

    def data(self, spec: Any, checksums: Sequence[str]) -> tuple[Dataset, ...]:
        """`post` may have left the copies of the tables in the folder of a parent."""
        errors = []
        for prefix in (self.prefix, *self.parents):
            try:
                return stored_data(prefix, spec, checksums)
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def param(self, name: str) -> dict[str, Any]:
        return dict(expand_info_param(self.info["params"].get(name)))

    @property
    def sampled(self) -> list[str]:
        return [name for name in self.info["params"] if "prior" in self.param(name)]

    @property
    def fixed(self) -> list[str]:
        names = self.info["params"]
        return [name for name in names if isinstance(self.param(name).get("value"), int | float)]

    def column(self, name: str) -> Array:
        """A parameter at every sample, whether it was sampled, derived or fixed."""
        if name in self.table:
            return self.table[name].to_numpy()
        value = self.param(name).get("value")
        if not isinstance(value, int | float):
            raise InputError(f"{self.prefix} did not save {name}; give it `derived: True`")
        return np.full(len(self.table), float(value))


def bare_prefix(given: Prefix) -> str:
    """A run's prefix, from itself or from the name of one of the run's files."""
    return re.sub(r"(\.minimize)?\.(updated|input)\.yaml$|\.\d+\.txt$", "", os.fspath(given))


def read_run(prefix: Prefix, burn_in: float | None = None, parent: Parents = None) -> StoredRun:
    """`burn_in` is the share of each MCMC chain to drop: by default 0.3, if `post` has not."""
    if burn_in is not None and not 0 <= burn_in < 1:
        raise InputError(f"the burn-in must be a share in [0, 1), not {burn_in!r}")
    prefix = bare_prefix(prefix)
    parents = [parent] if isinstance(parent, str | os.PathLike) else parent or []
    info = read_options(prefix, "updated.yaml")
    chains = read_chains(prefix, [bare_prefix(given) for given in parents])
    if not chains.tables:
        return _read_minimum(prefix, exists=bool(info))
    name, options = next(iter(chains.sampler.items()))
    if name == "evaluate":
        raise InputError(f"{prefix} was made by `evaluate`, so it is no sample of the posterior")
    if "Rminus1_stop" in (options or {}) or name == "mcmc":
        if burn_in is None:
            burn_in = 0.0 if chains.skipped else BURN_IN
        run = _from_mcmc(info, chains, burn_in, name)
    else:
        run = _from_nested(info, chains)
    run.parents, run.corrected = chains.lineage[1:], chains.corrected
    size = effective_size(run.weights)
    if size < _FEWEST_EFFECTIVE:
        run.problem = run.problem or f"its weights amount to only {size:.0f} samples"
    run.seed = (options or {}).get("seed")
    run.diagnostics.update(sampler=name, rows=len(run.table), converged=run.problem is None)
    return run


def _from_nested(info: dict[str, Any], chains: Chains) -> StoredRun:
    prefix, original = chains.lineage[0], chains.lineage[-1]
    table = pd.concat(chains.tables, ignore_index=True)
    run = StoredRun(prefix, info, "nested", table, _checked(prefix, table["weight"].to_numpy()))
    found = [own for own in map(read_yaml, evidence_files(original)) if "logZstd" in own]
    if not found:
        run.problem = "the nested sampler has not finished"
    elif chains.skipped:
        run.problem = "`skip` has cut off a part of the posterior, as nested runs have no burn-in"
    elif original == prefix:
        run.evidence = float(found[0]["logZ"]), float(found[0]["logZstd"])
    return run


def _from_mcmc(info: dict[str, Any], chains: Chains, burn_in: float, sampler: str) -> StoredRun:
    prefix, original = chains.lineage[0], chains.lineage[-1]
    tables = [chain.iloc[round(burn_in * len(chain)) :] for chain in chains.tables]
    table = pd.concat(tables, ignore_index=True)
    if len(table) < _FEWEST_ROWS:
        raise InputError(f"{prefix} has not converged: it has only {len(table)} samples so far")
    # `post` has cooled its samples already.
    temperature = (chains.sampler[sampler].get("temperature") if original == prefix else 1) or 1
    cooling = (temperature - 1) * (table["minuslogpost"].min() - table["minuslogpost"])
    cooled = _checked(prefix, (table["weight"] * np.exp(cooling)).to_numpy())
    run = StoredRun(prefix, info, "mcmc", table, cooled)
    weights = np.split(cooled, np.cumsum([len(chain) for chain in tables])[:-1])
    points = [chain[run.sampled].to_numpy() for chain in tables]
    try:
        spread = gelman_rubin(list(zip(points, weights, strict=True)))
    except (ZeroDivisionError, np.linalg.LinAlgError):  # a part of a chain has no weight
        spread = np.inf
    state = (read_options(original, "checkpoint").get("sampler") or {}).get(sampler) or {}
    finished = state.get("converged") and chains.reach > _WHOLE_CHAIN
    if not spread <= (_LOOSEST_IF_FINISHED if finished else _LOOSEST_IF_NOT):
        unfinished = "" if finished else ", and the sampler has not reached its stopping rule"
        run.problem = f"R-1 = {spread:.3g}{unfinished}"
    run.diagnostics.update(Rminus1=spread, chains=len(tables), burn_in=burn_in)
    if original == prefix and "Rminus1_last" in state:
        run.diagnostics["sampler_Rminus1"] = float(state["Rminus1_last"])
    return run


def _checked(prefix: str, weights: Array) -> Array:
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError(
            f"{prefix} is no sample: its weights are all zero, or not all finite and positive"
        )
    return weights / weights.max()


def _read_minimum(prefix: str, exists: bool) -> StoredRun:
    info = read_options(prefix, "minimize.updated.yaml")
    for suffix in ("minimum.txt", "bestfit.txt") if info else ():
        if len(table := read_chain_file(run_file(prefix, suffix))):
            seed = info["sampler"]["minimize"].get("seed")
            return StoredRun(prefix, info, "minimize", table, np.ones(1), seed)
    if exists or info:
        raise InputError(f"{prefix} has not converged: it has written no samples yet")
    folder = run_file(prefix, "txt").parent
    runs = [str(path).removesuffix(".updated.yaml") for path in folder.glob("*.updated.yaml")]
    raise InputError(
        f"there is no run {prefix}: give the `output` of its input file"
        + (f"; beside it are {', '.join(sorted(runs))}" if runs else "")
    )
