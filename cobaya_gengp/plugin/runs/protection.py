"""Keeps a run's folder complete, resumable after a kill, and tied to one set of data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cobaya import mpi
from cobaya.log import LoggedError

from cobaya_gengp.datasets import Dataset
from cobaya_gengp.errors import InputError
from cobaya_gengp.plugin.runs import frames
from cobaya_gengp.plugin.runs.chain_repair import (
    repair_chains,
    repair_mcmc_state,
)
from cobaya_gengp.plugin.runs.entries import is_ours
from cobaya_gengp.plugin.runs.live_files import LiveFiles
from cobaya_gengp.plugin.runs.paths import (
    chain_files,
    evidence_files,
    prefix_of,
    run_file,
    sample_files,
)
from cobaya_gengp.plugin.runs.stored_options import (
    back_up_options,
    backup_of,
    drop_damaged_pickle,
    read_options,
    restore_options,
    whole_options,
)
from cobaya_gengp.plugin.runs.stored_tables import store_table
from cobaya_gengp.plugin.runs.upgrade import changed_defaults, upgraded_run


def resumed_run() -> dict[str, Any]:
    """The stored options of the run that is being resumed; empty at other times."""
    output = frames.current_output()
    if output is None or not frames.current_run().get("resume") or output.force:
        return {}
    prefix = prefix_of(output)
    return read_options(prefix, "updated.yaml") if sample_files(prefix) else {}


def protect_run(datasets: Sequence[Dataset], is_instance: bool = False) -> None:
    """Prepare the output of the run, if any, that is filling in a component's defaults.

    Cobaya then holds the run's lock and has not yet read or written its files. Only the first rank
    acts; the others wait for it at Cobaya's next step. An instance is never asked for its defaults,
    so it calls later, when the model is built.
    """
    prefix = None
    if mpi.is_main_process():
        output = frames.current_output()
        if output is None:
            prefix = frames.post_prefix()
        elif is_instance or not frames.filled_in_run():
            prefix = prefix_of(output)
            if is_instance and not output.force and sample_files(prefix):
                # Cobaya has by now replaced the options, though not their backup.
                earlier = whole_options(backup_of(Path(output.file_updated)))
                _check_same_data(prefix, earlier or {}, datasets if earlier else ())
            _prepare(output, () if is_instance else datasets)
    if prefix:
        for data in datasets:
            store_table(prefix, data)


def _prepare(output: Any, datasets: Sequence[Dataset]) -> None:
    prefix, options_file = prefix_of(output), Path(output.file_updated)
    is_sampling = options_file == run_file(prefix, "updated.yaml")
    first_call = "check_and_dump_info" not in vars(output)
    if first_call:
        _watch_options(output, is_sampling)
    if output.force or not is_sampling:  # the minimiser keeps files of its own, and never resumes
        return
    if first_call:
        _restore(output)
    options = whole_options(options_file)
    if options and sample_files(prefix):
        _check_same_data(prefix, options, datasets)


def _watch_options(output: Any, is_sampling: bool) -> None:
    """Upgrade the options that Cobaya reads, and back them up each time it has written them."""
    prefix, options_file = prefix_of(output), Path(output.file_updated)
    dump, read = output.check_and_dump_info, output.get_updated_info
    # Cobaya would delete these after writing the new options, and only the new sampler's: a kill
    # in between, or a change of sampler, would leave them under options that are not theirs.
    products = [*sample_files(prefix), *evidence_files(prefix), backup_of(options_file)]
    replaced = products if output.force and is_sampling else []
    live = LiveFiles(output)
    to_compare: list[dict[str, Any]] = []  # until Cobaya reads the old ones, which all ranks must

    def dump_and_back_up(*args: Any, **kwargs: Any) -> None:
        while replaced:
            replaced.pop().unlink(missing_ok=True)
        if output.is_resuming() and kwargs.get("check_compatible") and sample_files(prefix):
            to_compare.append(args[1])
        dump(*args, **kwargs)
        live.remember()
        if is_sampling:
            back_up_options(options_file)

    def read_and_upgrade(*args: Any, **kwargs: Any) -> Any:
        stored = (found := read(*args, **kwargs)) and upgraded_run(found)
        if to_compare:
            _check_same_model(prefix, stored or {}, to_compare.pop())
        return stored and _comparable(stored)

    output.check_and_dump_info, output.get_updated_info = dump_and_back_up, read_and_upgrade


def _comparable(stored: dict[str, Any]) -> dict[str, Any]:
    """Cobaya would take the `version` of a component given as a class for a changed option."""
    for kind in ("likelihood", "theory"):
        for options in (stored.get(kind) or {}).values():
            if isinstance(cls := (options or {}).get("external"), type) and is_ours(cls):
                options["version"] = None
    return stored


def _restore(output: Any) -> None:
    """Undo what a kill did to the stored run."""
    prefix, options_file = prefix_of(output), Path(output.file_updated)
    resume = frames.current_run().get("resume")
    ranks = max([mpi.size(), *chain_files(prefix)])
    if resume:
        repair_chains(prefix)
    drop_damaged_pickle(options_file)
    if not sample_files(prefix):
        if not whole_options(options_file):  # killed while starting: there is nothing to lose
            options_file.unlink(missing_ok=True)
        return
    restore_options(options_file)
    options = whole_options(options_file)
    if options is None:
        raise InputError(
            f"{options_file} is missing or damaged, so the stored samples cannot be checked "
            "against this input; restore that file, or start again with --force"
        )
    if resume:
        output._resuming = True  # Cobaya decided on that while the options were missing
        ((sampler, sampler_options),) = options["sampler"].items()
        if "Rminus1_stop" in sampler_options:
            repair_mcmc_state(prefix, sampler, sampler_options, ranks)


def _check_same_model(prefix: str, stored: dict[str, Any], new: dict[str, Any]) -> None:
    if lines := list(changed_defaults(stored, new)):
        message = f"to resume {prefix}, which began under other defaults, set {' and '.join(lines)}"
        raise LoggedError("cobaya_gengp", "%s", message)


def _check_same_data(prefix: str, options: dict[str, Any], datasets: Sequence[Dataset]) -> None:
    """Cobaya compares options too, but it does not name the cause, and can be told not to."""
    known = {
        checksum
        for block in (options.get("likelihood"), options.get("theory"))
        if isinstance(block, dict)
        for component in block.values()
        if isinstance(component, dict)
        for checksum in component.get("data_checksums") or ()
    }
    for data in datasets:
        if data.checksum not in known:
            source = " with ".join(map(str, data.files)) or data.name
            raise InputError(
                f"{source} has changed since the run {prefix} began, or was not part of it; "
                "restore the data, choose another output, or start again with --force"
            )
