"""Finds the artifacts among a folder's files, by what each declares itself to be."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ropagate.artifacts.decode import parse_json, to_utf8
from ropagate.artifacts.limits import memory_for
from ropagate.errors import UnusableInput

Json = Mapping[str, Any]

_DECLARATION = re.compile(r"/dbt/([a-z-]{1,40})/v(\d{1,6})(?:\.json|/index\.html)?$")
_JSON_NAME = re.compile(r"([^.].*)\.json(?:\.gz)?", re.IGNORECASE)
_NEVER_ARTIFACTS = {"build", "graph_summary", "osi_document", "perf_info", "semantic_manifest"}


class Kind(StrEnum):
    MANIFEST = "manifest"
    CATALOG = "catalog"
    RUN_RESULTS = "run-results"
    SOURCES = "sources"


_KINDS = {kind.value: kind for kind in Kind}


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    kind: Kind
    version: int
    sha256: str
    content: dict[str, Any] = field(repr=False)


@dataclass(frozen=True, slots=True)
class Unreadable:
    name: str
    error: UnusableInput


def may_be_artifact(name: str) -> bool:
    return bool(stem := _stem(name)) and stem not in _NEVER_ARTIFACTS


def kind_by_name(name: str) -> Kind | None:
    """What dbt writes under this name. Such a file must be an artifact; any other may be anything."""
    stem = _stem(name)
    return Kind.RUN_RESULTS if stem.startswith("run_results") else _KINDS.get(stem)


def find_documents(files: Mapping[str, bytes], all_expected: bool = False) -> Iterator[Document | Unreadable]:
    """Parses one file at a time, those with dbt's own names first. Copies and other JSON are passed over."""
    seen: set[str] = set()
    names = [name for name in files if all_expected or may_be_artifact(name)]
    for name in sorted(names, key=lambda name: (kind_by_name(name) is None, name)):
        try:
            with memory_for(name):
                document = _read(name, files[name], is_expected=all_expected or kind_by_name(name) is not None)
        except UnusableInput as error:
            yield Unreadable(name, error)
            continue
        if document and document.sha256 not in seen:
            seen.add(document.sha256)
            yield document


def read_documents(files: Mapping[str, bytes]) -> Iterator[Document]:
    for found in find_documents(files):
        if isinstance(found, Unreadable):
            raise found.error
        yield found


def _stem(name: str) -> str:
    match = _JSON_NAME.fullmatch(name.rpartition("/")[2])
    return match[1].lower() if match else ""


def _read(name: str, data: bytes, is_expected: bool) -> Document | None:
    try:
        text = to_utf8(data, name)
    except UnusableInput:
        if is_expected:
            raise
        return None
    if not is_expected and b'"dbt_schema_version"' not in text:
        return None
    content = parse_json(text, name)
    match = _DECLARATION.search(_declaration(content))
    if match and match[1] in _KINDS:
        return Document(name, _KINDS[match[1]], int(match[2]), hashlib.sha256(text).hexdigest(), content)
    if not is_expected:
        return None
    raise UnusableInput(
        f"{name} is not a dbt manifest, catalog, run results or sources file: "
        "metadata.dbt_schema_version is missing or names no known schema version.",
        "Use the file that dbt wrote to its target folder, as it was written.",
    )


def _declaration(content: object) -> str:
    metadata = content.get("metadata") if isinstance(content, dict) else None
    declared = metadata.get("dbt_schema_version") if isinstance(metadata, dict) else None
    return declared if isinstance(declared, str) else ""
