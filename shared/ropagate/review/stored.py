"""The stored form of builds, analyses and changes: gzipped JSON inside a versioned envelope."""

import gzip
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from isal import igzip
from pydantic import BaseModel

from ropagate.artifacts.decode import GZIP_ERRORS
from ropagate.errors import RopagateError
from ropagate.privacy.flow import ManyFlows
from ropagate.privacy.model import Analysis
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.projects.model import Published
from ropagate.review.build import Build
from ropagate.review.changes import Change

FORMAT_VERSION = 2

Stored = TypeVar("Stored")


class UnreadableObject(RopagateError):
    """Something that ropagate stored is damaged, or was written by a later release."""


class _Envelope(msgspec.Struct):
    format_version: int
    # A later format need not have it.
    content: msgspec.Raw = msgspec.Raw(b"null")


def dump_build(build: Build) -> bytes:
    """The result holds SQL, with its salts."""
    return _dump(replace(build, rules=replace(build.rules, others=())))


def load_build(data: bytes) -> Build:
    return _load(Build, data)


def dump_published(summary: Published) -> bytes:
    return _dump(summary)


def load_published(data: bytes) -> Published:
    return _load(Published, data)


def dump_analysis(analysis: Analysis) -> bytes:
    return _dump(analysis)


def load_analysis(data: bytes) -> Analysis:
    return _load(Analysis, data)


def dump_changes(changes: Sequence[Change]) -> bytes:
    return _dump(tuple(changes))


def load_changes(data: bytes) -> tuple[Change, ...]:
    return _load(tuple[Change, ...], data)


def _dump(value: object) -> bytes:
    text = msgspec.json.encode({"format_version": FORMAT_VERSION, "content": value}, enc_hook=_from_model)
    return gzip.compress(text, compresslevel=3, mtime=0)


def _load(kind: type[Stored], data: bytes) -> Stored:
    try:
        envelope = msgspec.json.decode(igzip.decompress(data), type=_Envelope)
        if envelope.format_version > FORMAT_VERSION:
            raise UnreadableObject(
                f"A stored object has format version {envelope.format_version}, which this release cannot read.",
                "Deploy the release that wrote it, or a later one.",
            )
        return msgspec.json.decode(envelope.content, type=kind, dec_hook=_to_model)
    except (*GZIP_ERRORS, msgspec.DecodeError, UnicodeError):
        # The cause is dropped because a validation error quotes the stored SQL.
        raise UnreadableObject("A stored object is damaged.", "Restore its last version in the bucket.") from None


def _from_model(model: BaseModel | ManyFlows) -> Any:
    return list(model) if isinstance(model, ManyFlows) else model.model_dump(mode="json")


def _to_model(kind: type[BaseModel], fields: Any) -> BaseModel:
    return _parsed(kind, msgspec.json.encode(fields)) if kind is Obligations else kind.model_validate(fields)


# Thousands of changes share a few sets of obligations, which are frozen and slow to validate.
@lru_cache(maxsize=256)
def _parsed(kind: type[BaseModel], text: bytes) -> BaseModel:
    return kind.model_validate(msgspec.json.decode(text))
