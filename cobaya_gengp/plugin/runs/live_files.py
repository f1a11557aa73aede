"""Keeps the option files of a running job from a second job with the same output.

With --force, Cobaya deletes them before it tries the lock, and before it imports any component.
So the job that holds the lock puts them back.
"""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from cobaya_gengp.files import write_whole

_SECONDS_BETWEEN_LOOKS = 0.2


class LiveFiles:
    """Guards the files of a `cobaya.output.Output` until it gives up its lock."""

    def __init__(self, output: Any) -> None:
        names = output.file_input, output.file_updated, output.dump_file_updated
        self._paths = [Path(name).absolute() for name in names]
        # Left by a job that was refused the lock; without it, the user has removed the files.
        self._refusal = Path(output.lock.lock_error_file).absolute()
        self._contents: dict[Path, bytes] = {}
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._clear_lock, output.lock.clear_lock = output.lock.clear_lock, self._end
        self._thread.start()

    def remember(self) -> None:
        found = {path: path.read_bytes() for path in self._paths if path.is_file()}
        self._contents = self._contents | found

    def _watch(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN_LOOKS):
            self._put_back()

    def _put_back(self) -> None:
        with suppress(OSError):  # no reason to stop the sampling
            for path, content in self._contents.items() if self._refusal.is_file() else ():
                if not path.exists():
                    write_whole(path, content)

    def _end(self) -> None:
        if not self._ended.is_set():
            self._ended.set()
            self._thread.join()
            self._put_back()
        self._clear_lock()
