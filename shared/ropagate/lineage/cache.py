"""Keeps each model's lineage under a digest of what it depends on, all in one blob for a project."""

import hashlib
import sys
import zlib
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import islice

import orjson
from sqlglot._version import __version__ as sqlglot_version

from ropagate.lineage.codec import decode_relation, encode_relation
from ropagate.lineage.model import Cache, Relation
from ropagate.lineage.version import ANALYSER_VERSION

FORMAT_VERSION = 1

# The nodes that a table name means, each with a digest of its columns.
Answer = dict[str, str]
# For each table name in a model's SQL, what it meant.
Lookups = Sequence[tuple[Sequence[str], Answer]]

# Besides this run's entries, the blob keeps those of other branches: as many again, and at least this many.
_FEWEST_SPARE_ENTRIES = 500


class ModelCache:
    """Tracings that are given the same one share their results in memory, with or without a store behind it."""

    def __init__(self, store: Cache | None, project: str) -> None:
        self._store = store
        makers = (FORMAT_VERSION, ANALYSER_VERSION, sqlglot_version, sys.version_info[:2])
        self._name = f"lineage-{hashlib.sha256(ascii((makers, project)).encode()).hexdigest()}"
        self._stored = _unpack(store.get(self._name), self._name) if store is not None else {}
        self._used: dict[str, tuple[Lookups, Relation]] = {}
        self._unstored: dict[Hashable, Relation] = {}
        self._has_changed = False

    def get(self, key: str, look_up: Callable[[Sequence[str]], Answer]) -> Relation | None:
        entry = self._used.get(key) or self._read(key)
        if entry is None or any(look_up(name) != answer for name, answer in entry[0]):
            return None
        self._used[key] = entry
        return entry[1]

    def put(self, key: str, lookups: Lookups, relation: Relation) -> None:
        self._used[key] = lookups, relation
        if self._store is not None:
            with suppress(orjson.JSONEncodeError):  # text that is not valid Unicode, or fields nested too deeply
                self._stored[key] = orjson.dumps([lookups, encode_relation(relation)])
                self._has_changed = True

    def once(self, key: Hashable, make: Callable[[], Relation]) -> Relation:
        """For a relation that is as quickly made as read from the store."""
        if key not in self._unstored:
            self._unstored[key] = make()
        return self._unstored[key]

    def save(self) -> None:
        if self._store is None or not self._has_changed:
            return
        keys = [key for key in self._used if key in self._stored]
        spare = (key for key in self._stored if key not in self._used)
        keys += islice(spare, max(len(keys), _FEWEST_SPARE_ENTRIES))
        lines = [self._name.encode(), *[key.encode() + b" " + self._stored[key] for key in keys]]
        self._store.put(self._name, zlib.compress(b"\n".join(lines), 1))
        self._has_changed = False

    def _read(self, key: str) -> tuple[Lookups, Relation] | None:
        try:
            lookups, encoded = orjson.loads(self._stored[key])
            return [(name, answer) for name, answer in lookups], decode_relation(encoded)
        except (ValueError, TypeError, LookupError):
            return None


def model_cache(cache: Cache | ModelCache | None, project: str) -> ModelCache:
    return cache if isinstance(cache, ModelCache) else ModelCache(cache, project)


def key_of(dependencies: object) -> str:
    try:
        text = orjson.dumps(dependencies)
    except orjson.JSONEncodeError:  # a named tuple, or text that is not valid Unicode
        text = ascii(dependencies).encode()
    return hashlib.sha256(text).hexdigest()[:32]


def _unpack(blob: bytes | None, name: str) -> dict[str, bytes]:
    """zlib's checksum tells damage; the first line, a blob that belongs under another name."""
    try:
        first, *lines = zlib.decompress(blob or b"").split(b"\n")
        entries = {key.decode(): entry for key, _, entry in (line.partition(b" ") for line in lines)}
    except (zlib.error, UnicodeError):
        return {}
    return entries if first == name.encode() else {}
