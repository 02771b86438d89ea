"""Which node a table name in SQL means."""

import re
from collections.abc import Iterable, Sequence

from ropagate.artifacts.model import Node, NodeKind, Project, RelationName

EPHEMERAL_PREFIX = "__dbt__cte__"

_Name = tuple[str, str, str]
_QUOTES = '"`[]'
_DOTTED_NAME = re.compile(r"[\w$-]+(?:\.[\w$*-]+)+")


def _plain(relation: RelationName) -> _Name:
    database, schema, identifier = relation.database, relation.schema, relation.identifier
    return database.strip(_QUOTES).lower(), schema.strip(_QUOTES).lower(), identifier.strip(_QUOTES).lower()


class TableNames:
    def __init__(self, project: Project) -> None:
        self._nodes = project.nodes
        self._tables: dict[str, list[tuple[_Name, str]]] = {}
        self._matched: dict[_Name, set[str]] = {}
        # By a node's id and parents, which a branch of its Jinja can add to.
        self._parents: dict[tuple[str, tuple[str, ...]], Sequence[str]] = {}
        self._declared: dict[tuple[str, tuple[str, ...]], Sequence[str]] = {}
        by_table: dict[_Name, list[str]] = {}
        declared = {_plain(n.relation) for n in project.nodes.values() if n.kind is NodeKind.SOURCE and n.relation}
        for node_id, node in sorted(project.nodes.items()):
            # An ephemeral model has no table, but older SQL may name the one that it used to have.
            own = [node.relation] if node.holds_data and node.relation and not node.is_ephemeral else []
            names = list(dict.fromkeys(map(_plain, (*own, *node.other_relations)))) if node.holds_data else []
            for name in names:
                self._tables.setdefault(name[2], []).append((name, node_id))
            if own:
                # In CI a seed moves to another schema, while the source that declares its table does not.
                by_table.setdefault(next((name for name in names if name in declared), names[0]), []).append(node_id)
        self.twins = tuple(tuple(group) for group in by_table.values() if len(group) > 1)
        # For each twin, the first of its group; and for each source among them, the others that write the table.
        self._first_twin = {node_id: group[0] for group in self.twins for node_id in group}
        self._fillers: dict[str, tuple[str, ...]] = {}
        for group in self.twins:
            sources = {twin for twin in group if self._nodes[twin].kind is NodeKind.SOURCE}
            self._fillers |= dict.fromkeys(sources, tuple(twin for twin in group if twin not in sources))

    def fillers(self, node: Node) -> tuple[str, ...]:
        """For a source, the seeds and models that write its table."""
        return self._fillers.get(node.unique_id, ())

    def parents(self, node: Node) -> Sequence[str]:
        """The nodes with data that it declares, itself or through the project's functions."""
        if (key := (node.unique_id, node.parents)) not in self._parents:
            self._parents[key] = self._above(node, through_ephemerals=False)
        return self._parents[key]

    def declared(self, node: Node) -> Sequence[str]:
        """Its parents, and those of its ephemeral parents, whose SQL it holds."""
        if (key := (node.unique_id, node.parents)) not in self._declared:
            parents = self.parents(node)
            inlines = any(self._nodes[parent].is_ephemeral for parent in parents)
            self._declared[key] = self._above(node, through_ephemerals=True) if inlines else parents
        return self._declared[key]

    def _above(self, node: Node, *, through_ephemerals: bool) -> list[str]:
        found = list(dict.fromkeys(parent for parent in node.parents if parent in self._nodes))
        seen = {node.unique_id, *found}
        for parent in map(self._nodes.__getitem__, found):
            if parent.kind is NodeKind.FUNCTION or (through_ephemerals and parent.is_ephemeral):
                further = [name for name in parent.parents if name in self._nodes and name not in seen]
                seen.update(further)
                found += further
        return sorted(parent for parent in found if parent != node.unique_id and self._nodes[parent].holds_data)

    def find(self, parts: Sequence[str], reader: Node) -> list[str]:
        """One node as a rule; several if the name cannot tell them apart."""
        *_, database, schema, identifier = "", "", *[part.lower() for part in parts]
        if identifier.startswith(EPHEMERAL_PREFIX):
            return self._ephemeral(identifier.removeprefix(EPHEMERAL_PREFIX), reader)
        return self._stored(database, schema, identifier, reader)

    def _stored(self, database: str, schema: str, identifier: str, reader: Node) -> list[str]:
        matches, declared = self._matches(database, schema, identifier), self.declared(reader)
        if found := [node for node in declared if node in matches]:
            return found if len(found) == 1 else self._without_twins(found)
        if schema and matches:
            return [reader.unique_id] if reader.unique_id in matches else self._without_twins(matches)
        # Slim CI names a parent by its production schema. Only models and the like are deferred.
        parents = [node for _, node in self._namesakes(identifier) if node in declared]
        deferred = [node for node in parents if self._nodes[node].kind is not NodeKind.SOURCE]
        # So does a name that is hard-coded, while CI builds the model in another schema.
        built = [node for _, node in self._namesakes(identifier) if self._nodes[node].kind is not NodeKind.SOURCE]
        others = [node for node in matches or built if node != reader.unique_id]
        return self._without_twins(deferred or parents or others or matches)

    def _matches(self, database: str, schema: str, identifier: str) -> set[str]:
        name = database, schema, identifier
        if name not in self._matched:
            self._matched[name] = {
                node
                for (its_database, its_schema, _), node in self._namesakes(identifier)
                if schema in ("", its_schema) and (not its_database or database in ("", its_database))
            }
        return self._matched[name]

    def _namesakes(self, identifier: str) -> list[tuple[_Name, str]]:
        if identifier.endswith("*"):  # BigQuery's wildcard tables
            return [table for name in self._tables if name.startswith(identifier[:-1]) for table in self._tables[name]]
        return self._tables.get(identifier, [])

    def _without_twins(self, nodes: Iterable[str]) -> list[str]:
        """Of nodes that are one table, the source: it comes after the others, and holds what they do."""
        by_table = {
            self._first_twin.get(node, node): node
            for node in sorted(nodes, key=lambda node: (node.startswith("source."), node))
        }
        return sorted(by_table.values())

    def _ephemeral(self, name: str, reader: Node) -> list[str]:
        parents = [node for node in map(self._nodes.__getitem__, self.declared(reader)) if node.is_ephemeral]
        aliased = [node for node in parents if node.relation and _plain(node.relation)[2] == name]
        named = [node for node in parents if name in (node.name.lower(), node.label.lower().replace(".", "_"))]
        return [node.unique_id for node in aliased or named if node.compiled_code]

    def mentioned(self, code: str, reader: Node) -> list[str]:
        """The nodes whose qualified names stand anywhere in code that cannot be parsed."""
        names = set(_DOTTED_NAME.findall(code.translate(dict.fromkeys(map(ord, _QUOTES)))))
        tables = [name.split(".") for name in names if name.rpartition(".")[2].lower() in self._tables]
        return sorted({node for parts in tables for node in self.find(parts, reader)} - {reader.unique_id})
