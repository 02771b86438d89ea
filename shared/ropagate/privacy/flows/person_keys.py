"""Tells which columns pick out one person's rows. A count by such a column is no statistic."""

import re
from collections.abc import Collection, Iterable
from functools import cache, partial

from ropagate.artifacts.model import Node, Project
from ropagate.lineage.model import Column, ColumnRef, Lineage, Transform

_KEY_NAME = re.compile(r"(?:(.+)_)?(?:id|key|uuid|guid|pk|sk)|(.+)_(?:no|nr|num|number|ref)")
_JOINS_TEXT = re.compile(r"\|\||\bconcat", re.IGNORECASE)
_PEOPLE = frozenset({
    "applicant", "author", "buyer", "candidate", "client", "contact", "customer", "driver", "employee", "guest",
    "individual", "lead", "member", "patient", "person", "student", "subscriber", "user", "visitor",
})  # fmt: skip
_TABLE_AFFIXES = frozenset({"stg", "dim", "int", "fct", "base", "raw", "src", "tmp", "data", "history", "snapshot"})


class PersonKeys:
    """Filled node by node, parents first."""

    def __init__(self, project: Project, lineage: Lineage, with_identifiers: Collection[str]) -> None:
        self._project = project
        self._entities = _PEOPLE | {_entity(project.nodes[node].name) for node in with_identifiers}
        self._about_people = set(with_identifiers)
        for node, relation in lineage.relations.items():
            if not self._about_people.isdisjoint(relation.reads):
                self._about_people.add(node)
        self._keys: dict[str, set[str]] = {}
        # By node, the entities whose keys are its own. Without a catalog, its `id` is among its unlisted columns.
        self._own: dict[str, set[str]] = {}
        self._entity_of = cache(partial(_entity_of_key, self._entities))

    def __contains__(self, column: ColumnRef) -> bool:
        return self._is_key(*column)

    def add(self, node_id: str, columns: Iterable[Column], identifiers: Collection[str]) -> None:
        node = self._project.nodes[node_id]
        declared = self._declared(node, holds_identifier=bool(identifiers))
        own = self._own[node_id] = {"", _entity(node.name)} if identifiers else set()
        self._keys[node_id] = {
            column.name
            for column in columns
            if column.name in identifiers
            or column.name.lower() in declared
            or self._entity_of(column.name) in own
            or self._is_made_from_key(column)
        }

    def _declared(self, node: Node, holds_identifier: bool) -> set[str]:
        foreign = [name for name, target in node.foreign_keys.items() if target in self._about_people]
        return {name.lower() for name in (*foreign, *(node.keys if holds_identifier else ()))}

    def _is_made_from_key(self, column: Column) -> bool:
        for node, name, transform, _, _, groupings, _ in column.inputs:
            if groupings or not self._is_key(node, name):
                continue
            # `customer_id is null` is computed from a key, and is none.
            if transform is not Transform.COMPUTED or self._keeps_keys(column):
                return True
        return False

    def _keeps_keys(self, column: Column) -> bool:
        return self._entity_of(column.name) is not None or bool(_JOINS_TEXT.search(column.expression))

    def _is_key(self, node: str, name: str) -> bool:
        if name in self._keys.get(node, ()):
            return True
        entity = self._entity_of(name)
        return entity is not None and (entity in self._entities or entity in self._own.get(node, ()))


def _entity_of_key(entities: Collection[str], name: str) -> str | None:
    """What a key's name says it is the key of: empty for a bare `id`, None for a name that is no key's."""
    folded = name.lower()
    if folded.endswith("id") and folded[:-2] in entities:
        folded = f"{folded[:-2]}_id"
    match = _KEY_NAME.fullmatch(folded)
    return (match[1] or match[2] or "").rpartition("_")[2] if match else None


def _entity(table: str) -> str:
    words = [word for word in table.lower().split("_") if word and word not in _TABLE_AFFIXES] or [table]
    return "person" if words[-1] == "people" else re.sub(r"ies$", "y", words[-1]).removesuffix("s") or table
