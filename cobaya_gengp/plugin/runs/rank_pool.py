"""A pool of MPI ranks: the first hands out work and takes a share of it too."""

from collections.abc import Callable, Iterable
from typing import Any

from cobaya import mpi

Task = Callable[[Any], Any]


class RankPool:
    """The first rank calls `map` and at last `close`, while all the others are in `serve`.

    Tasks are pickled, except `resident`: every rank brings its own, with the model behind it.
    """

    def __init__(self, resident: Task) -> None:
        self.resident = resident
        self.size = mpi.size()

    def map(self, task: Task, items: Iterable[Any]) -> list[Any]:
        results = list(items)
        sent = None if task == self.resident else task
        jobs = [(sent, results[rank :: self.size]) for rank in range(self.size)]
        for rank, share in enumerate(self._work(*mpi.scatter(jobs))):
            results[rank :: self.size] = share
        return results

    def serve(self) -> None:
        while job := mpi.scatter():
            self._work(*job)

    def close(self) -> None:
        mpi.scatter([None] * self.size)

    def _work(self, task: Task | None, items: list[Any]) -> list[list[Any]]:
        return mpi.gather([(task or self.resident)(item) for item in items])
