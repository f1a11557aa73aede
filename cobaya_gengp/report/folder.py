"""A folder of results, which may also hold the user's own files."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cobaya_gengp.errors import InputError
from cobaya_gengp.files import remove_leftovers, sha256_of, write_whole

MANIFEST = ".gengp-files.json"


class OutputFolder:
    """Make one before the long work, with the `names` that it may write; then `write` once.

    A file is ours if the manifest has its checksum. `owner` names the command, so that commands
    can share a folder without clearing each other's files. Names may have a subfolder: "a/b.csv".
    """

    def __init__(self, path: str | os.PathLike[str], owner: str, names: Iterable[str]) -> None:
        self.path, self.owner = Path(path), owner
        self.check(names)

    def check(self, names: Iterable[str]) -> None:
        """Raises InputError unless all these files can be written. Creates nothing."""
        manifest = self._manifest()
        for name in names:
            target = self.path / name
            folder = next(parent for parent in target.absolute().parents if os.path.lexists(parent))
            if not folder.is_dir() or not os.access(folder, os.W_OK | os.X_OK):
                raise InputError(f"{folder} is not a folder that you can write; give another --out")
            if os.path.lexists(target) and not self._is_ours(name, manifest):
                how = "was changed after gengp wrote it" if name in manifest else "is not gengp's"
                raise InputError(
                    f"{target} {how} and stays as it is; move it or give another --out"
                )

    def write(self, files: Mapping[str, bytes | str]) -> None:
        """Replaces the results of this owner's last run, stale files included."""
        contents = {name: c.encode() if isinstance(c, str) else c for name, c in files.items()}
        self.check(contents)
        old = self._manifest()
        new = {name: {self.owner: [_checksum(content)]} for name, content in contents.items()}
        # Until the end both versions count as ours, so a kill cannot block the next run.
        both = {
            name: {self.owner: [*entry[self.owner], *_checksums(old, name)]}
            for name, entry in new.items()
        }
        self.path.mkdir(parents=True, exist_ok=True)
        for name in (MANIFEST, *old):
            remove_leftovers(self.path / name)
        self._record(old | both)
        for name, content in contents.items():
            (self.path / name).parent.mkdir(exist_ok=True)
            write_whole(self.path / name, content)
        for name in [name for name in old if self.owner in old[name] and name not in new]:
            if self._is_ours(name, old):
                self._remove(name)
            del old[name]
        self._record(old | new)

    def holds(self, files: Mapping[str, bytes]) -> bool:
        """Whether these very files are there already."""
        targets = {self.path / name: content for name, content in files.items()}
        return all(t.is_file() and t.read_bytes() == content for t, content in targets.items())

    def has_results(self) -> bool:
        """Whether this owner has written here before."""
        return any(self.owner in entry for entry in self._manifest().values())

    def _is_ours(self, name: str, manifest: dict[str, dict[str, list[str]]]) -> bool:
        target = self.path / name
        return (
            name in manifest
            and target.is_file()
            and not target.is_symlink()
            and target.resolve().is_relative_to(self.path.resolve())
            and sha256_of(target) in _checksums(manifest, name)
        )

    def _remove(self, name: str) -> None:
        target = self.path / name
        target.unlink()
        with suppress(OSError):  # only an empty subfolder goes: ours holds the manifest
            target.parent.rmdir()

    def _manifest(self) -> dict[str, dict[str, list[str]]]:
        """Each file's owner and the checksums that it may have, by its name."""
        path = self.path / MANIFEST
        if not os.path.lexists(path):
            return {}
        try:
            return {name: dict(entry) for name, entry in json.loads(path.read_bytes()).items()}
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{path} is damaged; empty the folder or give another --out") from None

    def _record(self, manifest: dict[str, dict[str, list[str]]]) -> None:
        write_whole(self.path / MANIFEST, json.dumps(manifest, indent=1, sort_keys=True))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _checksums(manifest: dict[str, dict[str, list[str]]], name: str) -> list[str]:
    return [checksum for checksums in manifest.get(name, {}).values() for checksum in checksums]
