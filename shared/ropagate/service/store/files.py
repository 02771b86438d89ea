"""A project's decision files. A step writes new versions beside the old, and its transaction switches to them all."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import msgspec

from ropagate.service.ports import Bucket
from ropagate.service.store.archive import fetch, in_parallel, store, versions_prefix

_LIST = "list"
_AT_ONCE = 100


class _List(msgspec.Struct):
    # By file name: the last part of its key.
    versions: dict[str, str]
    format_version: int = 2


class Files:
    def __init__(self, bucket: Bucket, project: str, list_key: str) -> None:
        self._bucket, self._prefix, self._list_key = bucket, versions_prefix(project), list_key
        self._read: dict[str, bytes] = {}
        self._written: dict[str, bytes] = {}

    @cached_property
    def _versions(self) -> dict[str, str]:
        return msgspec.json.decode(_fetch(self._bucket, self._list_key), type=_List).versions if self._list_key else {}

    def read(self, names: Iterable[str]) -> dict[str, bytes]:
        """One that was never written is empty."""
        wanted = set(names)
        unread = sorted(name for name in wanted if name not in self._read and name in self._versions)
        self._read.update(zip(unread, in_parallel(self._fetch, unread), strict=True))
        return {name: self._read.get(name, b"") for name in wanted}

    def stream(self, folder: str) -> Iterator[bytes]:
        """The files of a folder as they are stored, in order, without keeping them in memory."""
        names = sorted(name for name in self._versions if name.startswith(folder))
        for start in range(0, len(names), _AT_ONCE):
            yield from in_parallel(self._fetch, names[start : start + _AT_ONCE])

    def write(self, name: str, data: bytes) -> None:
        self._read[name] = self._written[name] = data

    def keys(self) -> set[str]:
        return {self._list_key, *map(self._key, self._versions)}

    def flush(self, sequence: int) -> str:
        """The key of the list that names the new versions."""
        if not self._written:
            return self._list_key

        def put(name: str, data: bytes) -> str:
            return store(self._bucket, f"{self._prefix}{name}/{sequence:012}", data)

        keys = in_parallel(lambda written: put(*written), self._written.items())
        new = {name: key.rpartition("/")[2] for name, key in zip(self._written, keys, strict=True)}
        return put(_LIST, msgspec.json.encode(_List(self._versions | new)))

    def _key(self, name: str) -> str:
        return f"{self._prefix}{name}/{self._versions[name]}"

    def _fetch(self, name: str) -> bytes:
        return _fetch(self._bucket, self._key(name))


# A key names its content, so a copy is never out of date.
_fetch = lru_cache(maxsize=256)(fetch)
