"""The cache on disk. It lives outside the project, where a pull request cannot write to it."""

import contextlib
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from ropagate.cli.files.writing import write_whole
from ropagate.errors import UnusableInput

_MOST_BYTES = 512 * 1024 * 1024
_MOST_FILES = 1000


@dataclass(frozen=True, slots=True)
class DiskCache:
    folder: Path

    def get(self, key: str) -> bytes | None:
        try:
            value = self._path(key).read_bytes()
        except OSError:
            return None
        with contextlib.suppress(OSError):
            os.utime(self._path(key))  # What is still read is not the oldest.
        return value

    def put(self, key: str, value: bytes) -> None:
        with contextlib.suppress(OSError, UnusableInput):
            write_whole(self._path(key), value, private=True)
            self._drop_oldest()

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()}.lineage"

    def _drop_oldest(self) -> None:
        files = [(path.stat(), path) for path in self.folder.glob("*.lineage")]
        total = 0
        for number, (status, path) in enumerate(sorted(files, key=lambda each: -each[0].st_mtime)):
            total += status.st_size
            if total > _MOST_BYTES or number >= _MOST_FILES:
                path.unlink()


def disk_cache() -> DiskCache | None:
    """An empty ROPAGATE_CACHE_DIR turns it off."""
    folder = os.environ.get("ROPAGATE_CACHE_DIR")
    if folder is not None:
        return DiskCache(Path(folder)) if folder else None
    try:
        return DiskCache(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ropagate"))
    except RuntimeError:
        return None
