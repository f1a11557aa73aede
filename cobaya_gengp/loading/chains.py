"""A Cobaya run on disk: its options, its samples without burn-in, and whether it converged."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import yaml
from cobaya.parameterization import expand_info_param

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.inference.mixture import effective_size
from cobaya_gengp.results.diagnostics import gelman_rubin
from cobaya_gengp.runs.chain_repair import read_chain_file
from cobaya_gengp.runs.paths import EVIDENCE, Prefix, chain_files, run_file
from cobaya_gengp.runs.stored_options import backup_of, whole_options
from cobaya_gengp.runs.upgrade import upgraded_run

BURN_IN = 0.3
_FEWEST_ROWS = 20
_FEWEST_EFFECTIVE = 200
# Our R-1 splits the chains further than Cobaya's, and does not stop at a lucky moment.
_LOOSEST_IF_FINISHED, _LOOSEST_IF_NOT = 0.1, 0.01


class _OptionsLoader(yaml.SafeLoader):
    """Reads a Python object as its name: a report neither has nor runs the user's code."""


_OptionsLoader.add_multi_constructor(
    "tag:yaml.org,2002:python/", lambda loader, tag, node: tag.partition(":")[2]
)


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

    def param(self, name: str) -> dict[str, Any]:
        return dict(expand_info_param(self.info["params"].get(name)))

    @property
    def sampled(self) -> list[str]:
        return [name for name in self.info["params"] if "prior" in self.param(name)]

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


def read_run(prefix: Prefix, burn_in: float | None = None) -> StoredRun:
    """`burn_in` is the share of each MCMC chain to drop: by default 0.3, if `post` has not."""
    if burn_in is not None and not 0 <= burn_in < 1:
        raise InputError(f"the burn-in must be a share in [0, 1), not {burn_in!r}")
    prefix = bare_prefix(prefix)
    info = _options(prefix, "updated.yaml")
    chains = [read_chain_file(path) for path in chain_files(prefix).values()] if info else []
    chains = [chain for chain in chains if len(chain)]
    if not chains:
        return _read_minimum(prefix, exists=bool(info))
    # `post` leaves the sampler's options in the other file.
    given = info if "sampler" in info else _options(prefix, "input.yaml")
    post = given.get("post") if given is not info else None
    name, options = next(iter((given.get("sampler") or {"mcmc": {}}).items()))
    if name == "evaluate":
        raise InputError(f"{prefix} was made by `evaluate`, so it is no sample of the posterior")
    if "Rminus1_stop" in (options or {}) or name == "mcmc":
        if burn_in is None:
            burn_in = 0.0 if post and post.get("skip") else BURN_IN
        temperature = 1 if post else options.get("temperature") or 1
        run = _from_mcmc(prefix, info, chains, burn_in, temperature, name)
    else:
        table = pd.concat(chains, ignore_index=True)
        run = StoredRun(prefix, info, "nested", table, table["weight"].to_numpy())
        evidence = _options(prefix, EVIDENCE)
        if "logZstd" in evidence:
            run.evidence = float(evidence["logZ"]), float(evidence["logZstd"])
        elif not post:
            run.problem = "the nested sampler has not finished"
    size = effective_size(run.weights)
    if size < _FEWEST_EFFECTIVE:
        run.problem = run.problem or f"its weights amount to only {size:.0f} samples"
    run.seed = (options or {}).get("seed")
    run.diagnostics.update(sampler=name, rows=len(run.table), converged=run.problem is None)
    return run


def _from_mcmc(
    prefix: str,
    info: dict[str, Any],
    chains: list[pd.DataFrame],
    burn_in: float,
    temperature: float,
    sampler: str,
) -> StoredRun:
    chains = [chain.iloc[round(burn_in * len(chain)) :] for chain in chains]
    table = pd.concat(chains, ignore_index=True)
    if len(table) < _FEWEST_ROWS:
        raise InputError(f"{prefix} has not converged: it has only {len(table)} samples so far")
    cooling = (temperature - 1) * (table["minuslogpost"].min() - table["minuslogpost"])
    run = StoredRun(prefix, info, "mcmc", table, (table["weight"] * np.exp(cooling)).to_numpy())
    weights = np.split(run.weights, np.cumsum([len(chain) for chain in chains])[:-1])
    points = [chain[run.sampled].to_numpy() for chain in chains]
    spread = gelman_rubin(list(zip(points, weights, strict=True)))
    original = prefix.split(".post.")[0]
    state = (_options(original, "checkpoint").get("sampler") or {}).get(sampler) or {}
    finished = state.get("converged", original != prefix)
    if spread > (_LOOSEST_IF_FINISHED if finished else _LOOSEST_IF_NOT):
        unfinished = "" if finished else ", and the sampler has not reached its stopping rule"
        run.problem = f"R-1 = {spread:.3g}{unfinished}"
    run.diagnostics.update(Rminus1=spread, chains=len(chains), burn_in=burn_in)
    if original == prefix and "Rminus1_last" in state:
        run.diagnostics["sampler_Rminus1"] = float(state["Rminus1_last"])
    return run


def _read_minimum(prefix: str, exists: bool) -> StoredRun:
    info = _options(prefix, "minimize.updated.yaml")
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


def _options(prefix: str, suffix: str) -> dict[str, Any]:
    """One of Cobaya's YAML files; empty if it is missing, or a kill has cut it short."""
    path = run_file(prefix, suffix)
    if suffix == "updated.yaml" and backup_of(path).is_file() and not whole_options(path):
        path = backup_of(path)
    try:
        found = yaml.load(path.read_bytes(), _OptionsLoader) if path.is_file() else None
    except yaml.YAMLError:
        return {}
    return upgraded_run(found) if isinstance(found, dict) else {}
