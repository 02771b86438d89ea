"""The fields that the readers use, as JSON Schemas. A fault in one of them rejects the artifact.

A field is required where its absence could hide personal data, or who gets it. Any other may be missing or null,
as dbt v2 leaves many.
"""

from typing import Any

from ropagate.artifacts.documents import Kind

Schema = dict[str, Any]


def _typed(*types: str, **keywords: Any) -> Schema:
    return {"type": list(types), **keywords}


def _optional(schema: Schema) -> Schema:
    return {**schema, "type": [*schema["type"], "null"]}


def _record(required: Schema | None = None, /, **optional: Schema) -> Schema:
    properties = {name: _optional(schema) for name, schema in optional.items()} | (required or {})
    return _typed("object", properties=properties, required=list(required or ()))


def _map(entry: Schema) -> Schema:
    return _typed("object", additionalProperties=entry)


def _list(entry: Schema) -> Schema:
    return _typed("array", items=entry)


def _of_type(*resource_types: str) -> Schema:
    return {"resource_type": {"enum": list(resource_types)}}


_TEXT = _typed("string")
_NUMBER = _typed("number")
_FLAG = _typed("boolean")
_OBJECT = _typed("object")
_TEXTS = _list(_TEXT)
_ONE_OR_MORE_TEXTS = _typed("string", "array", items=_TEXT)

_LABELS = {"meta": _OBJECT, "tags": _ONE_OR_MORE_TEXTS}
_COLUMNS = _map(
    _record(
        {"name": _TEXT},
        **_LABELS,
        config=_record(**_LABELS),
        data_type=_TEXT,
        classifiers=_ONE_OR_MORE_TEXTS,
    )
)

_HOOK = _record(sql=_TEXT) | _typed("string", "object")
_HOOKS = _HOOK | _typed("string", "object", "array", items=_HOOK)
_CONFIG = _record(
    **_LABELS,
    **dict.fromkeys(("pre-hook", "post-hook", "pre_hook", "post_hook"), _HOOKS),
    enabled=_FLAG,
    materialized=_TEXT,
    grants=_OBJECT,
    store_failures=_FLAG,
    store_failures_as=_TEXT,
)

_CHECKSUM = _record(checksum=_TEXT)
_MAY_DEPEND = _record(nodes=_TEXTS, macros=_TEXTS)
_DEPENDS = {"depends_on": _record({"nodes": _TEXTS}, macros=_TEXTS)}
_IDENTITY = {"name": _TEXT, "unique_id": _TEXT, "package_name": _TEXT, "fqn": _TEXTS, "original_file_path": _TEXT}
_STORED = {"schema": _TEXT}
_NODE_FIELDS = {
    **_LABELS,
    **dict.fromkeys(("database", "schema", "alias", "identifier", "relation_name", "patch_path"), _TEXT),
    **dict.fromkeys(("raw_code", "raw_sql", "compiled_code", "compiled_sql", "language", "description"), _TEXT),
    "source_meta": _OBJECT,
    "columns": _COLUMNS,
    "config": _CONFIG,
    "unrendered_config": _OBJECT,
    "depends_on": _MAY_DEPEND,
    "primary_key": _TEXTS,
    "test_metadata": _record(name=_TEXT, kwargs=_OBJECT),
    "attached_node": _TEXT,
    "column_name": _TEXT,
}
# A node that some YAML file describes must show what that file says of its columns.
_DESCRIBED = {
    "if": {"required": ["patch_path"], "properties": {"patch_path": _TEXT}},
    "then": {"required": ["columns"], "properties": {"columns": _OBJECT}},
}


def _node(required: Schema, **optional: Schema) -> Schema:
    return _record(_IDENTITY | required, **_NODE_FIELDS, **optional)


_NODE = {
    "anyOf": [
        _node(_of_type("model", "snapshot") | _STORED | _DEPENDS | {"config": _CONFIG}) | _DESCRIBED,
        _node(_of_type("seed") | _STORED, checksum=_CHECKSUM) | _DESCRIBED,
        _node(_of_type("test") | _DEPENDS),
        _node(_of_type("operation", "function", "unit_test", "source")),
        _record({"resource_type": _TEXT}),
    ]
}
_REF = {"anyOf": [_record({"name": _TEXT}), _TEXTS | {"minItems": 1}]}
# dbt leaves these half parsed. One that cannot be read is passed over: no target could run it.
DISABLED_ENTRY = _record(
    _IDENTITY | _of_type("model", "snapshot", "seed", "source", "exposure"),
    **_NODE_FIELDS,
    checksum=_CHECKSUM,
    source_name=_TEXT,
    refs=_list(_REF),
    sources=_list(_TEXTS),
    owner=_OBJECT,
)
_EXPOSURE = _record(
    _IDENTITY | _DEPENDS,
    **_LABELS,
    config=_record(**_LABELS),
    type=_TEXT,
    description=_TEXT,
    owner=_record(name=_ONE_OR_MORE_TEXTS, email=_ONE_OR_MORE_TEXTS),
)
_SEMANTIC_LAYER = _map(_record(depends_on=_MAY_DEPEND))
_MANIFEST = _record(
    {
        "metadata": _record(adapter_type=_TEXT, project_name=_TEXT),
        "nodes": _map(_NODE),
        "sources": _map(_node(_STORED | {"columns": _COLUMNS})),
        "exposures": _map(_EXPOSURE),
    },
    macros=_map(_record({"macro_sql": _TEXT}, depends_on=_MAY_DEPEND)),
    unit_tests=_map(_node({})),
    functions=_map(_node({})),
    metrics=_SEMANTIC_LAYER,
    semantic_models=_SEMANTIC_LAYER,
    saved_queries=_SEMANTIC_LAYER,
)

_CATALOG_SECTION = _map(
    _record(
        {
            "metadata": _record({"name": _TEXT}, database=_TEXT, schema=_TEXT),
            "columns": _map(_record({"name": _TEXT}, type=_TEXT, index=_NUMBER)),
        },
        stats=_OBJECT,
    )
)

_OUTCOME = {"unique_id": _TEXT, "status": _TEXT}
_RESULT = _record(
    _OUTCOME, execution_time=_NUMBER, adapter_response=_OBJECT, timing=_list(_OBJECT), compiled_code=_TEXT
)

READ_FIELDS = {
    Kind.MANIFEST: _MANIFEST,
    Kind.CATALOG: _record({"nodes": _CATALOG_SECTION, "sources": _CATALOG_SECTION}),
    Kind.RUN_RESULTS: _record(
        {"results": _list(_RESULT)}, elapsed_time=_NUMBER, args=_record(which=_TEXT, empty=_FLAG, store_failures=_FLAG)
    ),
    Kind.SOURCES: _record({"results": _list(_record(_OUTCOME))}),
}
