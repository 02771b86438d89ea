"""Keeps each model's lineage under a digest of what it depends on, all in one blob for a project."""

import hashlib
import sys
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from msgspec import Raw, Struct, msgpack
from sqlglot._version import __version__ as sqlglot_version

from ropagate.lineage.cache.codec import Packed, pack, unpack
from ropagate.lineage.cache.keys import sealed, unsealed
from ropagate.lineage.model import Cache, Relation
from ropagate.lineage.version import ANALYSER_VERSION

FORMAT_VERSION = 1

Made = TypeVar("Made")

# The nodes that a table name means, each with a digest of its columns.
Answer = dict[str, str]
# For each table name in a model's SQL, what it meant.
Lookups = Sequence[tuple[Sequence[str], Answer]]

# Besides this run's entries, the blob keeps those of other branches: as many again, and at least this many.
_FEWEST_SPARE_ENTRIES = 500


class _Entry(Struct, array_like=True):
    lookups: Lookups
    relation: Packed


class ModelCache:
    """Tracings that are given the same one share their results in memory, with or without a store behind it."""

    def __init__(self, store: Cache | None, project: str) -> None:
        self._store = store
        makers = (FORMAT_VERSION, ANALYSER_VERSION, sqlglot_version, sys.version_info[:2])
        self._name = f"lineage-{hashlib.sha256(ascii((makers, project)).encode()).hexdigest()}"
        entries = unsealed(store.get(self._name), self._name) if store is not None else None
        self._stored = msgpack.decode(entries, type=dict[str, Raw]) if entries else {}
        self._used: dict[str, tuple[Lookups, Relation]] = {}
        self._unstored: dict[Hashable, Any] = {}
        self._has_changed = False

    def get(self, key: str, look_up: Callable[[Sequence[str]], Answer]) -> Relation | None:
        found = self._used.get(key)
        if found is None and key in self._stored:
            entry = msgpack.decode(self._stored[key], type=_Entry)
            found = entry.lookups, unpack(entry.relation)
        if found is None or any(look_up(name) != answer for name, answer in found[0]):
            return None
        self._used[key] = found
        return found[1]

    def put(self, key: str, lookups: Lookups, relation: Relation) -> None:
        self._used[key] = lookups, relation
        with suppress(UnicodeError):  # text that is not valid Unicode
            if self._store is not None and (packed := pack(relation)):
                self._stored[key] = Raw(msgpack.encode(_Entry(lookups, packed)))
                self._has_changed = True

    def once(self, key: Hashable, make: Callable[[], Made]) -> Made:
        """For what is as quickly made as read from the store, or holds SQL and so is never stored."""
        if key not in self._unstored:
            self._unstored[key] = make()
        made: Made = self._unstored[key]
        return made

    def save(self) -> None:
        if self._store is None or not self._has_changed:
            return
        spare = (key for key in self._stored if key not in self._used)
        keys = [key for key in self._used if key in self._stored]
        keys += islice(spare, max(len(keys), _FEWEST_SPARE_ENTRIES))
        entries = msgpack.encode({key: self._stored[key] for key in keys})
        self._store.put(self._name, sealed(entries, self._name))
        self._has_changed = False


def model_cache(cache: Cache | ModelCache | None, project: str) -> ModelCache:
    return cache if isinstance(cache, ModelCache) else ModelCache(cache, project)
