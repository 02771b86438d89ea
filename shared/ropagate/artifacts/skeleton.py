"""A project less all that can hold SQL, so that it may be cached. Its own manifest gives the rest back quickly."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict

from msgspec import Struct, msgpack

from ropagate.artifacts.decode import parse_json, to_utf8
from ropagate.artifacts.documents import Json
from ropagate.artifacts.limits import memory_for
from ropagate.artifacts.load import Artifacts
from ropagate.artifacts.manifest import NODE_SECTIONS, read_code, read_column_meta, read_macros, read_meta
from ropagate.artifacts.model import Node, Project
from ropagate.artifacts.relations import ExternalSources

_NO_CODE = read_code({"original_file_path": ""}, ExternalSources({"sources": {}}))


class _Column(TypedDict, total=False):
    meta: Any
    config: Any
    databricks_tags: Any


class _Node(TypedDict, total=False):
    raw_code: Any
    raw_sql: Any
    compiled_code: Any
    compiled_sql: Any
    checksum: Any
    original_file_path: Any
    config: Any
    unrendered_config: Any
    meta: Any
    source_meta: Any
    columns: dict[str, _Column] | None


class _Macro(TypedDict, total=False):
    macro_sql: Any
    depends_on: Any


class _Manifest(TypedDict, total=False):
    """The keys that a skeleton is filled from."""

    sources: Any
    exposures: Any
    nodes: dict[str, _Node]
    unit_tests: dict[str, _Node] | None
    functions: dict[str, _Node] | None
    macros: dict[str, _Macro] | None


class _Skeleton(Struct):
    manifest_name: str
    project: Project


def skeleton_of(artifacts: Artifacts) -> bytes:
    project = artifacts.project
    nodes = {uid: _emptied(node) for uid, node in project.nodes.items()}
    exposures = {uid: replace(exposure, meta={}) for uid, exposure in project.exposures.items()}
    bare = replace(project, nodes=nodes, exposures=exposures, macros={})
    return msgpack.encode(_Skeleton(artifacts.manifest.name, bare))


def project_from(skeleton: bytes, files: Mapping[str, bytes]) -> Project:
    """`files` are the very bytes that the skeleton was made from, so they need no validation."""
    kept = msgpack.decode(skeleton, type=_Skeleton)
    name, bare = kept.manifest_name, kept.project
    with memory_for(name):
        manifest = parse_json(to_utf8(files[name], name), name, only=_Manifest)
    external = ExternalSources(manifest)
    raw = {uid: entry for section in NODE_SECTIONS for uid, entry in (manifest.get(section) or {}).items()}
    nodes = {uid: _filled(node, raw[uid], external) for uid, node in bare.nodes.items()}
    exposures = {uid: replace(each, meta=read_meta(manifest["exposures"][uid])) for uid, each in bare.exposures.items()}
    return replace(bare, nodes=nodes, exposures=exposures, macros=read_macros(manifest))


def _emptied(node: Node) -> Node:
    columns = tuple(replace(column, meta={}) if column.meta else column for column in node.columns)
    return replace(node, columns=columns, **_NO_CODE)


def _filled(node: Node, raw: Json, external: ExternalSources) -> Node:
    described = zip(node.columns, map(read_column_meta, (raw.get("columns") or {}).values()), strict=True)
    columns = tuple(replace(column, meta=meta) if meta else column for column, meta in described)
    return replace(node, columns=columns, **read_code(raw, external))
