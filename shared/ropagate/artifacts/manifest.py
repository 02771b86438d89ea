"""Reads a validated manifest and catalog of any version into a `Project`."""

from collections.abc import Iterable, Mapping
from typing import Any

from ropagate.artifacts.model import (
    CatalogEntry,
    DocumentedColumn,
    Exposure,
    Macro,
    Node,
    NodeKind,
    Project,
    RelationName,
)

Json = Mapping[str, Any]

_KINDS = {kind.value: kind for kind in NodeKind}


def read_project(manifest: Json, catalog: Json | None) -> Project:
    raw_nodes = {**manifest["sources"], **manifest["nodes"]}
    return Project(
        name=manifest["metadata"].get("project_name") or "",
        adapter=manifest["metadata"].get("adapter_type") or "",
        nodes={uid: _node(uid, raw) for uid, raw in raw_nodes.items() if raw["resource_type"] in _KINDS},
        exposures={uid: _exposure(uid, raw) for uid, raw in manifest["exposures"].items()},
        macros={uid: Macro(raw["macro_sql"], _depends_on(raw, "macros")) for uid, raw in manifest["macros"].items()},
        catalog={uid: _catalog_entry(raw) for uid, raw in (catalog["sources"] | catalog["nodes"]).items()}
        if catalog
        else {},
    )


def _node(unique_id: str, raw: Json) -> Node:
    config = raw.get("config") or {}
    kind = _KINDS[raw["resource_type"]]
    identifier = raw.get("identifier") or raw.get("alias") or raw["name"]
    return Node(
        unique_id=unique_id,
        kind=kind,
        name=raw["name"],
        package=raw["package_name"],
        fqn=tuple(raw["fqn"]),
        file=raw["original_file_path"],
        yaml_file=(raw.get("patch_path") or "").partition("://")[2],
        description=raw.get("description") or "",
        relation=RelationName(raw.get("database") or "", raw.get("schema") or "", identifier),
        materialized=config.get("materialized") or "",
        language=raw.get("language") or "sql",
        raw_code=raw.get("raw_code") or raw.get("raw_sql") or "",
        compiled_code=raw.get("compiled_code") or raw.get("compiled_sql"),
        parents=_depends_on(raw, "nodes"),
        macros=_depends_on(raw, "macros"),
        columns=tuple(_column(column) for column in (raw.get("columns") or {}).values()),
        meta=_meta(raw),
        tags=_tags(raw),
        config=config,
        unrendered_config=raw.get("unrendered_config") or {},
        hooks=tuple(hook["sql"] for key in ("pre-hook", "post-hook") for hook in config.get(key) or ()),
        grantees=tuple(sorted({name for names in (config.get("grants") or {}).values() for name in _listed(names)})),
        stores_failures=kind is NodeKind.TEST and bool(config.get("store_failures")),
    )


def _column(raw: Json) -> DocumentedColumn:
    return DocumentedColumn(
        name=raw["name"],
        meta=_meta(raw),
        tags=_tags(raw),
        policy_tags=_listed(raw.get("policy_tags")),
        classifiers=_listed(raw.get("classifiers")),
        data_type=raw.get("data_type") or "",
    )


def _exposure(unique_id: str, raw: Json) -> Exposure:
    return Exposure(
        unique_id=unique_id,
        name=raw["name"],
        type=raw["type"],
        owner=(raw.get("owner") or {}).get("name") or "",
        description=raw.get("description") or "",
        package=raw["package_name"],
        fqn=tuple(raw["fqn"]),
        file=raw["original_file_path"],
        parents=_depends_on(raw, "nodes"),
        meta=_meta(raw),
        tags=_tags(raw),
    )


def _catalog_entry(raw: Json) -> CatalogEntry:
    metadata = raw["metadata"]
    columns = sorted(raw["columns"].values(), key=lambda column: column["index"])
    return CatalogEntry(
        relation=RelationName(metadata.get("database") or "", metadata["schema"], metadata["name"]),
        columns={column["name"]: column["type"] for column in columns},
    )


def _meta(raw: Json) -> dict[str, Any]:
    return {**(raw.get("meta") or {}), **((raw.get("config") or {}).get("meta") or {})}


def _tags(raw: Json) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_listed(raw.get("tags")) + _listed((raw.get("config") or {}).get("tags"))))


def _depends_on(raw: Json, key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((raw.get("depends_on") or {}).get(key) or ()))


def _listed(value: str | Iterable[str] | None) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value or ())
