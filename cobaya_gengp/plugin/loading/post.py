"""The runs that a `post` came from, and its right weights.

Cobaya 3.6 pairs old and new rows by position, so its weights are wrong once it has dropped a row.
The right one is the old row's, times exp(old - new `minuslogpost`), at any temperature.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya.parameterization import expand_info_param, is_sampled_param

from cobaya_gengp.arrays import Array
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs.chain_repair import read_chain_file
from cobaya_gengp.plugin.runs.entries import COBAYA_OPTIONS
from cobaya_gengp.plugin.runs.paths import chain_files
from cobaya_gengp.plugin.runs.stored_options import read_options

_SEARCH_DEPTH = 3  # folders
_TOLERANCE = 0.01  # of a weight; the files keep 8 digits of `minuslogpost`
_NEARLY_LOST = 1e-280


@dataclass(frozen=True)
class Chains:
    """The files of a run, with the right `weight`. `raw` has the weights as they were written.

    `lineage` lists the prefixes from this run back to the sampler's, and `sampler` is that run's
    block. `reach` is the share of the sampler's rows that lie before the end of these chains.
    """

    tables: list[pd.DataFrame]
    raw: list[Array]
    lineage: tuple[str, ...]
    sampler: dict[str, Any]
    skipped: bool = False
    corrected: bool = False
    reach: float = 1.0


def read_chains(prefix: str, parents: Sequence[str] = (), below: Sequence[Path] = ()) -> Chains:
    """`parents` are tried first as the runs that `post` read. None of `below` can be one."""
    info = read_options(prefix, "updated.yaml")
    tables = [read_chain_file(path) for path in chain_files(prefix).values()] if info else []
    tables = [table for table in tables if len(table)]
    raw = [table["weight"].to_numpy() for table in tables]
    own = Chains(tables, raw, (prefix,), info.get("sampler") or {})
    if own.sampler or not tables:
        return own
    given = read_options(prefix, "input.yaml")
    if not given.get("post"):
        raise InputError(f"{prefix} has lost its .input.yaml, which says how `post` made it")
    sampled = [name for name, entry in info["params"].items() if is_sampled_param(entry)]
    tried = {Path(prefix).resolve(), *below}
    below = list(tried)
    for candidate in chain(parents, _possible_parents(prefix, given["post"])):
        if (path := Path(candidate).resolve()) in tried:
            continue
        tried.add(path)
        options = read_options(candidate, "updated.yaml")
        if _posterior(options) != _posterior(given) or "sampler" in options.keys() - given.keys():
            continue
        with suppress(InputError):
            parent = read_chains(candidate, parents, below)
            if matches := _matches(own, parent, sampled, given["post"]):
                break
    else:
        raise InputError(
            f"the chain that `post` made {prefix} from is gone or has been replaced, and Cobaya's "
            "weights cannot be trusted without it; name it with --parent, or run `post` again"
        )
    skipped = parent.skipped or bool(given["post"].get("skip"))
    return _reweighted(own, replace(parent, skipped=skipped), matches)


def _posterior(info: dict[str, Any]) -> list[Any]:
    """What tells a parent from the other runs that share its rows."""
    likelihoods = {
        name: {key: value for key, value in (own or {}).items() if key not in COBAYA_OPTIONS}
        for name, own in (info.get("likelihood") or {}).items()
    }
    priors = {k: expand_info_param(v).get("prior") for k, v in (info.get("params") or {}).items()}
    return [likelihoods, priors, info.get("prior") or {}]


def _possible_parents(prefix: str, post: dict[str, Any]) -> Iterator[str]:
    """Yield the runs nearby, as with `post: output:` Cobaya records nowhere what it read."""
    yield prefix.removesuffix(f".post.{post.get('suffix')}")
    folder = Path(prefix).resolve().parent
    for depth in range(_SEARCH_DEPTH + 1):
        for top in dict.fromkeys([folder, folder.parent, Path.cwd()]):
            paths = top.glob("*/" * depth + "*updated.yaml")
            for path in sorted(paths, key=lambda path: (len(path.name), path)):  # parents first
                yield str(path).removesuffix("updated.yaml").removesuffix(".")


def _reweighted(own: Chains, parent: Chains, matches: list[tuple[int, Array, Array]]) -> Chains:
    logs, ratios, reach = [], [], 1.0
    for table, (number, rows, counts) in zip(own.tables, matches, strict=True):
        old = parent.tables[number]
        change = old["minuslogpost"].to_numpy()[rows] - table["minuslogpost"].to_numpy()
        correction = old["weight"].to_numpy()[rows] / parent.raw[number][rows]
        with np.errstate(divide="ignore"):
            logs.append(np.log(correction * counts) + change)
            ratios.append(np.log(table["weight"].to_numpy()) - change)
        reach = min(reach, (rows[-1] + 1) / len(old))
    log_weights, written = np.concatenate(logs), np.concatenate(own.raw)
    right = np.exp(log_weights - log_weights.max())
    agrees = np.allclose(written / written.sum(), right / right.sum(), _TOLERANCE, 1e-12)
    # Samples that were thinned in memory have other counts than their file.
    wrong = not agrees and (parent.corrected or not _are_counts(np.concatenate(ratios)))
    if wrong and (written[right > 1e-6] < _NEARLY_LOST).any():
        raise InputError(
            f"Cobaya's wrong weights for {own.lineage[0]} were so small that it lost rows; "
            "run `post` again with `skip: 0.3`"
        )
    weights = np.split(right if wrong else written, np.cumsum([len(log) for log in logs])[:-1])
    return replace(
        parent,
        tables=[table.assign(weight=w) for table, w in zip(own.tables, weights, strict=True)],
        raw=own.raw,
        lineage=own.lineage + parent.lineage,
        corrected=wrong,
        reach=reach * parent.reach,
    )


def _matches(
    own: Chains, parent: Chains, sampled: list[str], post: dict[str, Any]
) -> list[tuple[int, Array, Array]]:
    """Pair each chain with the number of its old one and their `_match`; empty if one has none."""
    keys, found = [_keys(table, sampled) for table in parent.tables], []
    for table in own.tables:
        wanted = _keys(table, sampled)
        for number, weights in enumerate(parent.raw):
            if match := _match(wanted, keys[number], weights, post):
                found.append((number, *match))
                break
    return found if len(found) == len(own.tables) else []


def _keys(table: pd.DataFrame, sampled: list[str]) -> Array:
    return pd.util.hash_pandas_object(table[sampled], index=False).to_numpy()


def _match(
    wanted: Array, keys: Array, weights: Array, post: dict[str, Any]
) -> tuple[Array, Array] | None:
    """Where the `wanted` rows are in the old chain, and their weights after `skip` and `thin`."""
    if not np.isin(wanted, keys).all():
        return None
    skip, thin = post.get("skip") or 0, int(post.get("thin") or 1)
    # Thinning depends on where it starts, and the old chain may have grown since.
    first = int(np.argmax(keys == wanted[0]))
    nominal = round(skip * len(keys)) if skip < 1 else int(skip) - 1
    for start in [min(nominal, first), *range(first, max(first - 20 * thin, -1), -1)]:
        rows, counts = np.arange(len(keys) - start), weights[start:]
        if thin > 1:
            rows, counts = _thinned(counts, thin)
        found = _numbered(keys[start + rows]).get_indexer(_numbered(wanted))
        if (found >= 0).all():
            return start + rows[found], counts[found]
    return None


def _thinned(weights: Array, thin: int) -> tuple[Array, Array]:
    from getdist.chains import WeightedSamples  # loads slowly

    return WeightedSamples.thin_indices_and_weights(thin, np.maximum(weights.round(), 1))


def _numbered(keys: Array) -> pd.MultiIndex:
    """A resumed chain can hold one point twice."""
    return pd.MultiIndex.from_arrays([keys, pd.Series(keys).groupby(keys).cumcount()])


def _are_counts(logs: Array) -> bool:
    with np.errstate(over="ignore", invalid="ignore"):
        counts = np.exp(logs - logs.min())
        return bool((np.abs(counts - counts.round()) < _TOLERANCE).all() and counts.max() < 1e4)
