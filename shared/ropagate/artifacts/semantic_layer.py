"""Semantic models, saved queries and their exports, each written as the model that it amounts to.

A semantic model is a view of its entities, dimensions and measures. A saved query is a view of what it groups by, and
an export is a copy of that.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ropagate.artifacts.documents import Json
from ropagate.artifacts.model import Node, NodeKind, RelationName

# The materialisation of those that have no relation in the warehouse.
SEMANTIC = "semantic_layer"

_PICKING = {"min": "min", "max": "max", "median": "max", "percentile": "max"}
_NAMED = re.compile(r"""\(\s*['"](\w+)['"]""")
_GRAINS = ("day", "week", "month", "quarter", "year", "hour", "minute", "second")


def semantic_nodes(manifest: Json, nodes: Mapping[str, Node]) -> dict[str, Node]:
    models = {uid: raw for uid, raw in _section(manifest, "semantic_models").items() if _parent(raw, nodes)}
    found = {uid: _semantic_model(uid, raw, nodes) for uid, raw in models.items()}
    for uid, raw in _section(manifest, "saved_queries").items():
        found[uid] = query = _saved_query(uid, raw, models, _section(manifest, "metrics"), found)
        found |= {export.unique_id: export for export in _exports(query, raw)}
    return found


def _section(manifest: Json, name: str) -> dict[str, Json]:
    return {uid: raw for uid, raw in (manifest.get(name) or {}).items() if isinstance(raw, dict)}


def _items(raw: Json, name: str) -> list[Json]:
    return [item for item in raw.get(name) or () if isinstance(item, dict) and item.get("name")]


def _depends_on(raw: Json) -> list[str]:
    return list((raw.get("depends_on") or {}).get("nodes") or ())


def _parent(raw: Json, nodes: Mapping[str, Node]) -> Node | None:
    return next((nodes[uid] for uid in _depends_on(raw) if uid in nodes and nodes[uid].relation), None)


def _node(uid: str, raw: Json, sql: str, parents: Sequence[str]) -> Node:
    name = uid.rpartition(".")[2]
    return Node(
        unique_id=uid,
        kind=NodeKind.MODEL,
        name=name,
        package=str(raw.get("package_name") or ""),
        fqn=tuple(raw.get("fqn") or (name,)),
        file=str(raw.get("original_file_path") or "semantic layer").replace("\\", "/"),
        relation=RelationName("", uid.partition(".")[0], name),
        materialized=SEMANTIC,
        raw_code=sql,
        compiled_code=sql,
        parents=tuple(parents),
    )


def _table(node: Node) -> str:
    """Without its schema, which differs by target. Among a node's parents that is enough."""
    return node.relation.identifier if node.relation else node.name


def _semantic_model(uid: str, raw: Json, nodes: Mapping[str, Node]) -> Node:
    parent = _parent(raw, nodes)
    assert parent is not None
    items = (*_items(raw, "entities"), *_items(raw, "dimensions"), *_items(raw, "measures"))
    columns = {item["name"]: item.get("expr") or item["name"] for item in items}
    # A measure can be cut by every dimension and entity, down to single rows.
    sql = f"select {', '.join(f'{sql} as {name}' for name, sql in columns.items()) or '1 as one'} from {_table(parent)}"
    return _node(uid, raw, sql, [parent.unique_id])


def _saved_query(
    uid: str, raw: Json, models: Mapping[str, Json], metrics: Mapping[str, Json], found: Mapping[str, Node]
) -> Node:
    parameters = raw.get("query_params") or {}
    aliases: dict[str, str] = {}

    def column(model: str, name: str) -> str:
        return f"{aliases.setdefault(model, f't{len(aliases)}')}.{name}"

    def columns(text: object) -> dict[str, str]:
        """`customer__email` is the dimension `email` of the models that have the entity `customer`."""
        named = {}
        for path in _NAMED.findall(str(text)):
            *entities, name = [part for place, part in enumerate(path.split("__")) if not (place and part in _GRAINS)]
            having = [key for key, each in models.items() if name in _names(each, "dimensions", "entities")]
            linked = [key for key in having if not entities or entities[-1] in _names(models[key], "entities")]
            if linked or having:
                named[path] = f"coalesce({', '.join(column(key, name) for key in linked or having)}, null)"
        return named

    keys, tests = columns(parameters.get("group_by")), columns(parameters.get("where"))
    measures = {
        f"{item['name']}_total": f"{_PICKING.get(str(item.get('agg')), 'sum')}({column(key, item['name'])})"
        for name in _measure_names(raw, metrics)
        for key, model in models.items()
        for item in _items(model, "measures")
        if item["name"] == name
    }
    sql = f"select {', '.join(f'{sql} as {name}' for name, sql in (keys | measures).items()) or '1 as one'}"
    sql += " from " * bool(aliases) + ", ".join(f"{_table(found[key])} {alias}" for key, alias in aliases.items())
    sql += " where " * bool(tests) + " and ".join(tests.values()) + " group by " * bool(keys) + ", ".join(keys.values())
    return _node(uid, raw, sql, list(aliases))


def _names(model: Json, *sections: str) -> set[str]:
    return {item["name"] for section in sections for item in _items(model, section)}


def _measure_names(query: Json, metrics: Mapping[str, Json]) -> list[str]:
    used = [metrics[uid].get("type_params") or {} for uid in _depends_on(query) if uid in metrics]
    return sorted({item["name"] for parameters in used for item in _items(parameters, "input_measures")})


def _exports(query: Node, raw: Json) -> Iterator[Node]:
    exports = _items(raw, "exports")
    if ((raw.get("config") or {}).get("cache") or {}).get("enabled"):
        exports.append({"name": f"{query.name}_cache"})
    for export in exports:
        config, name = export.get("config") or {}, export["name"]
        node = _node(f"export.{query.package}.{name}", raw, f"select * from {_table(query)}", [query.unique_id])
        place = RelationName(config.get("database") or "", config.get("schema_name") or "", config.get("alias") or name)
        written = {key: value for key, value in (export.get("unrendered_config") or {}).items() if key != "export_as"}
        materialized = "view" if config.get("export_as") == "view" else "table"
        yield replace(node, relation=place, materialized=materialized, unrendered_config=written)
