"""Finds the numbers of decisions by key. It is a fixed set of files, each a sorted array that is never parsed."""

import hashlib
import struct
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ropagate.service.store.files import Files

# These are part of the stored format. The largest step reads or writes this many files.
_FILES = 64
_HASH_BYTES = 10
_ENTRY = struct.Struct(f">{_HASH_BYTES}sI")


class IndexKey(NamedTuple):
    # Keys with the same name lie in the same file.
    name: str
    detail: str = ""

    @property
    def file(self) -> str:
        return f"index/{hashlib.sha256(self.name.encode()).digest()[0] % _FILES:02}"

    @property
    def hashed(self) -> bytes:
        return hashlib.sha256(f"{self.name}\n{self.detail}".encode()).digest()[:_HASH_BYTES]


class Index:
    def __init__(self, files: Files) -> None:
        self._files = files
        # By file and hash.
        self._added: dict[str, dict[bytes, set[int]]] = defaultdict(dict)

    def find(self, keys: Iterable[IndexKey]) -> set[int]:
        places = {(key.file, key.hashed) for key in keys}
        files = self._files.read(file for file, _ in places)
        found: set[int] = set()
        for file, hashed in places:
            found.update(_numbers(files[file], hashed), self._added.get(file, {}).get(hashed, ()))
        return found

    def add(self, keys: Iterable[IndexKey], number: int = 0) -> None:
        for key in keys:
            self._added[key.file].setdefault(key.hashed, set()).add(number)

    def flush(self) -> None:
        for file, data in self._files.read(self._added).items():
            entries = (_ENTRY.pack(hashed, each) for hashed, numbers in self._added[file].items() for each in numbers)
            if len(merged := _merged(data, sorted(entries))) > len(data):
                self._files.write(file, merged)


def _offset(data: bytes, start: bytes) -> int:
    offsets = range(0, len(data), _ENTRY.size)
    return bisect_left(offsets, start, key=lambda offset: data[offset : offset + _ENTRY.size]) * _ENTRY.size


def _numbers(data: bytes, hashed: bytes) -> Iterator[int]:
    offset = _offset(data, hashed)
    while data.startswith(hashed, offset):
        yield _ENTRY.unpack_from(data, offset)[1]
        offset += _ENTRY.size


def _merged(data: bytes, entries: list[bytes]) -> bytes:
    parts, done = [], 0
    for entry in entries:
        offset = _offset(data, entry)
        if not data.startswith(entry, offset):
            parts += [data[done:offset], entry]
            done = offset
    return b"".join([*parts, data[done:]])
