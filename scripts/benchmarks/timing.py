"""CPU times, and rows of the table."""

import os
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from cobaya_gengp.arrays import Array

Rows = Iterator[tuple[str, str, str, str]]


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
    units = (("min", 60), ("s", 1), ("ms", 1e-3))
    unit, size = next((pair for pair in units if seconds >= pair[1]), ("µs", 1e-6))
    return f"{seconds / size:.3g} {unit}"


def race(task: str, ours: float, theirs: float) -> tuple[str, str, str, str]:
    return task, duration(ours), duration(theirs), f"{theirs / ours:.1f}"


def alone(task: str, work: Callable[[], object], repeats: int = 2) -> tuple[str, str, str, str]:
    return task, duration(best_times(repeats, work)[0]), "", ""


def python_output(program: str, *arguments: str, checkout: Path | None = None) -> str:
    """In a new process and an empty folder; with the package of `checkout`, if one is given."""
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    if checkout:
        environment["PYTHONPATH"] = str(checkout.resolve())
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", program, *arguments]
        return subprocess.check_output(command, env=environment, text=True, cwd=folder)


def command_time(line: str, checkout: Path | None = None, repeats: int = 1) -> float:
    """Of `gengp LINE`, as a whole process."""

    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        program = "import sys; from cobaya_gengp.cli import main; sys.exit(main())"
        python_output(program, *line.split(), checkout=checkout)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return min(once() for _ in range(repeats))
