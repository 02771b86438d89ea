"""Reads a validated manifest of any version into a `Project`."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

from ropagate.artifacts.catalog import read_catalog
from ropagate.artifacts.disabled import disabled_entries
from ropagate.artifacts.documents import Json
from ropagate.artifacts.keys import KeyIndex
from ropagate.artifacts.model import DocumentedColumn, Exposure, Macro, Node, NodeKind, Offstage, Project
from ropagate.artifacts.relations import ExternalSources, read_relations
from ropagate.artifacts.semantic_layer import semantic_nodes

NODE_SECTIONS = ("sources", "nodes", "unit_tests", "functions")

_KINDS = {kind.value: kind for kind in NodeKind}
_SECTION_KINDS = {"sources": NodeKind.SOURCE, "unit_tests": NodeKind.UNIT_TEST, "functions": NodeKind.FUNCTION}
_SEMANTIC_SECTIONS = ("metrics", "semantic_models", "saved_queries")
_DISABLED_SECTIONS = {"sources": ("source",), "nodes": ("model", "snapshot", "seed"), "exposures": ("exposure",)}
_HOST = re.compile(r"(?:[a-z][\w+.-]*://)?(?:[^/?#]*@)?([\w.-]+)")
_HOOK_KEYS = ("pre-hook", "pre_hook", "post-hook", "post_hook")
# dbt-databricks keeps these beside `meta`, and they are read as if they stood in it.
_BESIDE_META = ("databricks_tags", "column_mask")
_COLUMN_LABELS = ("meta", "tags", "policy_tags", "classifiers", *_BESIDE_META)
_WITHOUT_RELATION = (NodeKind.OPERATION, NodeKind.UNIT_TEST)
# What previews of dbt v2 write in place of a model's code.
_PLACEHOLDER = "--placeholder--"


def read_project(manifest: Json, catalog: Json | None, told_to_store: Collection[str] = ()) -> Project:
    """`told_to_store` holds the ids that were run with `--store-failures`."""
    reader = _Reader(manifest, told_to_store)
    nodes = {unique_id: reader.node(unique_id) for unique_id in reader.kinds}
    return Project(
        name=_project_name(manifest["metadata"], nodes.values()),
        adapter=manifest["metadata"].get("adapter_type") or "",
        nodes=nodes,
        exposures={unique_id: reader.exposure(unique_id, raw) for unique_id, raw in manifest["exposures"].items()},
        macros=_macros(manifest),
        offstage=_offstage(manifest, nodes),
        catalog=read_catalog(catalog) if catalog else {},
    )


def _macros(manifest: Json) -> dict[str, Macro]:
    return {
        unique_id: Macro(raw["macro_sql"], _depends_on(raw, "macros"), _path(str(raw.get("original_file_path") or "")))
        for unique_id, raw in (manifest.get("macros") or {}).items()
    }


def _offstage(manifest: Json, nodes: Mapping[str, Node]) -> Offstage:
    entries = disabled_entries(manifest)
    sections = {
        section: {uid: raw for uid, raw in entries.items() if raw["resource_type"] in kinds}
        for section, kinds in _DISABLED_SECTIONS.items()
    }
    reader = _Reader({"metadata": manifest["metadata"], **sections}, ())
    return Offstage(
        {unique_id: reader.node(unique_id) for unique_id in reader.kinds},
        {unique_id: reader.exposure(unique_id, raw) for unique_id, raw in sections["exposures"].items()},
        semantic_nodes(manifest, nodes),
    )


def _code(raw: Json, external: ExternalSources) -> dict[str, Any]:
    """The fields of a node that can hold SQL, as its columns' `meta` also can."""
    config = raw.get("config") or {}
    return {
        "raw_code": _raw_code(raw),
        "compiled_code": external.named_in(raw.get("compiled_code", raw.get("compiled_sql"))),
        "config": config,
        "unrendered_config": raw.get("unrendered_config") or {},
        "hooks": hooks_in(config),
        "meta": {**(raw.get("source_meta") or {}), **read_meta(raw)},
    }


def parse_times(manifest: Json) -> dict[str, float]:
    times = {unique_id: raw.get("created_at") for unique_id, raw in manifest["nodes"].items()}
    return {unique_id: time for unique_id, time in times.items() if isinstance(time, int | float) and time > 0}


class _Reader:
    def __init__(self, manifest: Json, told_to_store: Collection[str]) -> None:
        found = {
            unique_id: (kind, raw)
            for section in NODE_SECTIONS
            for unique_id, raw in (manifest.get(section) or {}).items()
            if (kind := _SECTION_KINDS.get(section) or _KINDS.get(raw["resource_type"]))
            and not _is_idle_test(kind, raw)
        }
        self.kinds = {unique_id: kind for unique_id, (kind, _) in found.items()}
        self._raw = {unique_id: raw for unique_id, (_, raw) in found.items()}
        self._keys = KeyIndex(self._raw)
        self._external = ExternalSources(manifest)
        self._told_to_store = told_to_store
        self._is_dbt_1 = str(manifest["metadata"].get("dbt_version")).startswith("1.")
        self._semantic_layer = {
            unique_id: raw for section in _SEMANTIC_SECTIONS for unique_id, raw in (manifest.get(section) or {}).items()
        }

    def node(self, unique_id: str) -> Node:
        raw, kind = self._raw[unique_id], self.kinds[unique_id]
        config = raw.get("config") or {}
        relations = () if kind in _WITHOUT_RELATION else read_relations(raw)
        return Node(
            unique_id=unique_id,
            kind=kind,
            name=raw["name"],
            package=raw["package_name"],
            fqn=tuple(raw["fqn"]),
            file=_path(raw["original_file_path"]),
            yaml_file=_yaml_file(raw),
            description=raw.get("description") or "",
            relation=relations[0] if relations else None,
            other_relations=relations[1:],
            materialized=config.get("materialized") or "",
            language=raw.get("language") or "sql",
            parents=self._parents(raw),
            macros=_depends_on(raw, "macros"),
            columns=tuple(map(_column, (raw.get("columns") or {}).values())),
            tags=_tags(raw),
            grantees=grantees_in(config),
            stores_failures=kind is NodeKind.TEST and _stores_failures(config, self._was_told_to_store(unique_id)),
            keys=self._keys.keys(unique_id),
            foreign_keys=self._keys.foreign_keys(unique_id),
            referred_columns=self._keys.referred_columns(unique_id),
            composite_keys=self._keys.composite_keys(unique_id),
            composite_references=self._keys.composite_references(unique_id),
            checksum=(raw.get("checksum") or {}).get("checksum", "") if kind is NodeKind.SEED else "",
            **_code(raw, self._external),
        )

    def exposure(self, unique_id: str, raw: Json) -> Exposure:
        owner = raw.get("owner") or {}
        return Exposure(
            unique_id=unique_id,
            name=raw["name"],
            label=", ".join(_texts(raw.get("label"))),
            type=raw.get("type") or "",
            owner=", ".join(_texts(owner.get("name") or owner.get("email"))),
            description=raw.get("description") or "",
            package=raw["package_name"],
            fqn=tuple(raw["fqn"]),
            file=_path(raw["original_file_path"]),
            parents=self._parents(raw),
            host=_host(raw.get("url")),
            meta=read_meta(raw),
            tags=_tags(raw),
        )

    def _was_told_to_store(self, unique_id: str) -> bool:
        """dbt 1 gives a test a relation only if it stores its failures, which shows the flag without run results."""
        return unique_id in self._told_to_store or (self._is_dbt_1 and bool(self._raw[unique_id].get("relation_name")))

    def _parents(self, raw: Json) -> tuple[str, ...]:
        """A metric or semantic model holds no data of its own, so it stands for the nodes behind it."""
        parents = list(_depends_on(raw, "nodes"))
        seen = set(parents)
        for parent in parents:
            if parent in self._semantic_layer:
                behind = [each for each in _depends_on(self._semantic_layer[parent], "nodes") if each not in seen]
                seen.update(behind)
                parents.extend(behind)
        return tuple(parent for parent in parents if parent not in self._semantic_layer)


def _host(url: object) -> str:
    """The rest of an address may hold a token."""
    found = _HOST.match(str(url or "").strip().lower())
    return found[1] if found else ""


def _project_name(metadata: Json, nodes: Iterable[Node]) -> str:
    """Before dbt 1.6 the manifest has only the MD5 of the name."""
    if name := metadata.get("project_name"):
        return str(name)
    packages = {node.package for node in nodes}
    by_id = {hashlib.md5(package.encode(), usedforsecurity=False).hexdigest(): package for package in packages}
    return by_id.get(str(metadata.get("project_id")), "")


def _is_idle_test(kind: NodeKind, raw: Json) -> bool:
    """dbt keeps the tests of disabled models among the nodes, and never runs them."""
    return kind in (NodeKind.TEST, NodeKind.UNIT_TEST) and (raw.get("config") or {}).get("enabled") is False


def _raw_code(raw: Json) -> str:
    """Where the code is withheld its checksum stands in, or an edited model would look empty or unchanged."""
    code: str | None = raw.get("raw_code", raw.get("raw_sql"))
    checksum = raw.get("checksum")
    if code in (None, _PLACEHOLDER) and raw["original_file_path"].endswith((".sql", ".py")):
        return f"{{{{ withheld_{checksum.get('checksum') if isinstance(checksum, dict) else ''} }}}}"
    return code or ""


def _yaml_file(raw: Json) -> str:
    """Sources, generic tests and some snapshots have no file but their YAML."""
    path = (raw.get("patch_path") or "").rpartition("://")[2] or raw["original_file_path"]
    return _path(path) if path.endswith((".yml", ".yaml")) else ""


def _path(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")


def _stores_failures(config: Json, by_flag: bool) -> bool:
    if stored_as := config.get("store_failures_as"):
        return bool(stored_as != "ephemeral")
    if config.get("store_failures") is not None:
        return bool(config["store_failures"])
    return by_flag


def hooks_in(config: Json) -> tuple[str, ...]:
    hooks = [hook for listed in filter(None, map(config.get, _HOOK_KEYS)) for hook in _listed(listed)]
    return tuple(filter(None, (hook if isinstance(hook, str) else hook.get("sql") for hook in hooks)))


def grantees_in(config: Json) -> tuple[str, ...]:
    """Of any privilege: `+select` adds to inherited grants, and BigQuery's privileges are role names."""
    grantees = [grantee for names in (config.get("grants") or {}).values() for grantee in _listed(names)]
    grantees += _listed(config.get("grant_access_to"))
    return tuple(sorted(set(filter(None, map(_grantee_name, grantees)))))


def _grantee_name(grantee: object) -> str:
    if isinstance(grantee, dict) and "dataset" in grantee:
        return ".".join(str(grantee[key]) for key in ("project", "dataset") if grantee.get(key))
    if isinstance(grantee, dict):
        return ", ".join(f"{key}:{name}" for key, names in sorted(grantee.items()) for name in _texts(names))
    return str(grantee or "")


def _column(raw: Json) -> DocumentedColumn:
    config = raw.get("config") or {}
    description = str(raw.get("description") or "")
    rules = raw.get("constraints") if isinstance(raw.get("constraints"), list) else ()
    constraints = tuple(str(each["expression"]) for each in rules or () if _is_custom(each)) if rules else ()
    if not (constraints or any(config.values()) or any(map(raw.get, _COLUMN_LABELS))):
        return _unlabelled_column(raw["name"], raw.get("data_type") or "", description)
    return DocumentedColumn(
        name=raw["name"],
        meta=read_column_meta(raw),
        tags=_tags(raw),
        policy_tags=_texts(raw.get("policy_tags") or config.get("policy_tags")),
        classifiers=_texts(raw.get("classifiers") or config.get("classifiers")),
        data_type=raw.get("data_type") or "",
        description=description,
        constraints=constraints,
    )


def _is_custom(constraint: object) -> bool:
    return isinstance(constraint, dict) and constraint.get("type") == "custom" and bool(constraint.get("expression"))


def read_column_meta(raw: Json) -> Mapping[str, Any]:
    config = raw.get("config") or {}
    beside = {key: value for key in _BESIDE_META if (value := raw.get(key) or config.get(key))}
    return {**beside, **read_meta(raw)} if beside else read_meta(raw)


@lru_cache(maxsize=1 << 14)
def _unlabelled_column(name: str, data_type: str, description: str) -> DocumentedColumn:
    """Most are, and the same names recur from model to model and from build to build."""
    return DocumentedColumn(name, data_type=data_type, description=description)


def read_meta(raw: Json) -> Mapping[str, Any]:
    """`config.meta` wins a clash, but a null there does not erase a mark."""
    meta, configured = raw.get("meta") or {}, (raw.get("config") or {}).get("meta")
    if not configured:
        return meta
    return meta | {key: value for key, value in configured.items() if value is not None or key not in meta}


def _tags(raw: Json) -> tuple[str, ...]:
    tags, configured = raw.get("tags"), (raw.get("config") or {}).get("tags")
    return tuple(dict.fromkeys(_texts(tags) + _texts(configured))) if tags or configured else ()


def _depends_on(raw: Json, key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((raw.get("depends_on") or {}).get(key) or ()))


def _listed(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(str, _listed(value))) if value else ()
