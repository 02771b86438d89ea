"""The stored form of states, analyses and changes: gzipped JSON inside a versioned envelope."""

import gzip
import json
import zlib
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

from ropagate.errors import RopagateError
from ropagate.privacy.model import Analysis
from ropagate.review.changes import Change
from ropagate.review.state import State

FORMAT_VERSION = 1

Stored = TypeVar("Stored")


class UnreadableObject(RopagateError):
    """Something that ropagate stored is damaged, or was written by a later release."""


def dump_state(state: State) -> bytes:
    """The result holds SQL, with its salts."""
    return _dump(State, state)


def load_state(data: bytes) -> State:
    return _load(State, data)


def dump_analysis(analysis: Analysis) -> bytes:
    return _dump(Analysis, analysis)


def load_analysis(data: bytes) -> Analysis:
    return _load(Analysis, data)


def dump_changes(changes: Sequence[Change]) -> bytes:
    return _dump(tuple[Change, ...], tuple(changes))


def load_changes(data: bytes) -> tuple[Change, ...]:
    return _load(tuple[Change, ...], data)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _dump(kind: type[Stored], value: Stored) -> bytes:
    content = _adapter(cast(Any, kind)).dump_json(value)
    return gzip.compress(b'{"format_version":%d,"content":%s}' % (FORMAT_VERSION, content), compresslevel=3, mtime=0)


def _load(kind: type[Stored], data: bytes) -> Stored:
    try:
        # Not orjson, which crashes the process where memory is short.
        envelope = json.loads(gzip.decompress(data))
        if envelope["format_version"] > FORMAT_VERSION:
            raise UnreadableObject(
                f"A stored object has format version {envelope['format_version']}, which this release cannot read.",
                "Deploy the release that wrote it, or a later one.",
            )
        return cast(Stored, _adapter(cast(Any, kind)).validate_python(envelope["content"]))
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError):
        # The cause is dropped because a validation error quotes the stored SQL.
        raise UnreadableObject("A stored object is damaged.", "Restore its last version in the bucket.") from None
