"""Keeps each model's lineage under a digest of what it depends on, all in one blob for a project."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from itertools import islice

import orjson

from ropagate.lineage.codec import decode_relation, encode_relation
from ropagate.lineage.model import Cache, Relation
from ropagate.lineage.version import ANALYSER_VERSION

FORMAT_VERSION = 1

# For each table name in the SQL: the nodes that it meant, each with a digest of its columns.
Lookups = Sequence[tuple[Sequence[str], Sequence[tuple[str, str]]]]

# Besides this run's entries, the blob keeps those of other branches: as many again, and at least this many.
_FEWEST_SPARE_ENTRIES = 500


class ModelCache:
    """Without a store it does nothing, and costs nothing."""

    def __init__(self, store: Cache | None, project: str, adapter: str) -> None:
        self._store = store
        identity = hashlib.sha256(ascii((FORMAT_VERSION, ANALYSER_VERSION, project, adapter)).encode())
        self._name = f"lineage-{identity.hexdigest()}"
        self._stored = _unpack(store.get(self._name), self._name) if store else {}
        self._used: dict[bytes, bytes] = {}
        self._has_changed = False

    def key(self, dependencies: Callable[[], object]) -> bytes:
        if self._store is None:
            return b""
        try:
            return hashlib.sha256(orjson.dumps(dependencies())).hexdigest().encode()
        except orjson.JSONEncodeError:  # text that is not valid Unicode
            return b""

    def get(self, key: bytes, look_up: Callable[[Sequence[str]], Sequence[tuple[str, str]]]) -> Relation | None:
        entry = self._used.get(key) or self._stored.get(key)
        if entry is None:
            return None
        try:
            lookups, encoded = orjson.loads(entry)
            if any([tuple(answer) for answer in answers] != look_up(name) for name, answers in lookups):
                return None
            relation = decode_relation(encoded)
        except (ValueError, TypeError, LookupError):
            return None
        self._used[key] = entry
        return relation

    def put(self, key: bytes, lookups: Lookups, relation: Relation) -> None:
        self._used[key] = orjson.dumps([lookups, encode_relation(relation)])
        self._has_changed = True

    def save(self) -> None:
        if self._store is None or not self._has_changed:
            return
        spare = ((key, entry) for key, entry in self._stored.items() if key not in self._used)
        entries = [*self._used.items(), *islice(spare, max(len(self._used), _FEWEST_SPARE_ENTRIES))]
        lines = [self._name.encode(), *[key + b" " + entry for key, entry in entries]]
        self._store.put(self._name, zlib.compress(b"\n".join(lines), 1))


def _unpack(blob: bytes | None, name: str) -> dict[bytes, bytes]:
    """zlib's checksum tells damage; the first line, a blob that belongs under another name."""
    try:
        first, *lines = zlib.decompress(blob or b"").split(b"\n")
    except zlib.error:
        return {}
    return {key: entry for key, _, entry in (line.partition(b" ") for line in lines)} if first == name.encode() else {}
