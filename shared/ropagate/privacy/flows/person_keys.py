"""Follows people's keys from table to table. Rows that carry one are personal data, and a count by one is too."""

import re
from collections.abc import Collection, Iterable

from ropagate.artifacts.model import Node, Project
from ropagate.lineage.model import COMPUTING, ROW_KEY, UNLISTED, Column, ColumnRef, Input, Lineage, Transform
from ropagate.privacy.flows.key_names import KeyNames, entity_of_table, fits
from ropagate.privacy.model import PersonKey
from ropagate.privacy.policy.rule import KeySettings

_JOINS_TEXT = re.compile(r"\|\||\bconcat", re.IGNORECASE)


class PersonKeys:
    """Filled node by node, parents first."""

    def __init__(
        self, project: Project, lineage: Lineage, with_identifiers: Collection[str], names: KeyNames, said: KeySettings
    ) -> None:
        self._project, self._names, self._said = project, names, said
        self._about_people = {*with_identifiers, *names.tables, *(node for node, _ in names.crossed)}
        for node, relation in lineage.relations.items():
            if not self._about_people.isdisjoint(relation.reads):
                self._about_people.add(node)
        self.keys: dict[str, dict[str, PersonKey]] = {}
        # Identifiers, and what is made from them.
        self._identifying: dict[str, set[str]] = {}
        # Row numbers and the like: they find nobody, but a sum for each is no statistic.
        self._one_for_each_row: set[tuple[str, str]] = {ROW_KEY}
        # By node, the entities whose keys are its own, and their steps. Its `id` may be among its unlisted columns.
        self._own: dict[str, dict[str, int]] = {}
        self._listed: dict[str, set[str]] = {}

    def __contains__(self, column: tuple[str, str]) -> bool:
        """Whether a group by this column is at most one person."""
        return column in self._one_for_each_row or self.finds_person(*column)

    def finds_person(self, node: str, name: str) -> bool:
        return name in self._identifying.get(node, ()) or self.key(node, name) is not None

    def key(self, node: str, name: str) -> PersonKey | None:
        if name in self._listed.get(node, ()) or node not in self._own:
            return self.keys.get(node, {}).get(name)
        return self._by_name(self._project.nodes[node], name)

    def is_about_people(self, columns: Iterable[ColumnRef]) -> bool:
        return any(
            self.finds_person(node, name) or (name == UNLISTED and node in self._about_people) for node, name in columns
        )

    def add(self, node_id: str, columns: Collection[Column], identifiers: Collection[str]) -> None:
        node = self._project.nodes[node_id]
        steps = 0 if identifiers else self._names.tables.get(node_id)
        self._own[node_id] = {} if steps is None else dict.fromkeys(("", entity_of_table(node.name)), steps)
        declared = self._declared(node, steps)
        keys: dict[str, PersonKey] = {}
        identifying = set(identifiers)
        for column in columns:
            name = column.name
            if column.markers and any(each.start == ROW_KEY and self._keeps(each, column) for each in column.markers):
                self._one_for_each_row.add(ColumnRef(node_id, name))
            inherited = None
            is_value = not column.inputs and not column.is_constant
            for route in column.inputs:
                if not route.groupings:
                    is_value = True
                    if route.start in self and self._keeps(route, column):
                        inherited = inherited or self._inherit(route, column, identifying, node_id)
            key = inherited or (is_value and (declared.get(name.lower()) or self._by_name(node, name)))
            if key and name != UNLISTED and not (self._said.not_person and fits(self._said.not_person, node, name)):
                keys[name] = key._replace(column=name) if key.node == node_id else key
        self.keys[node_id], self._identifying[node_id] = keys, identifying
        self._listed[node_id] = {column.name for column in columns}

    def _inherit(self, route: Input, column: Column, identifying: set[str], node: str) -> PersonKey | None:
        if route.start in self._one_for_each_row:
            self._one_for_each_row.add(ColumnRef(node, column.name))
        if route.column in self._identifying.get(route.node, ()):
            identifying.add(column.name)
        key = self.key(route.node, route.column)
        if key is None or route.transform <= Transform.CARRIED:
            return key
        return key._replace(is_hashed=key.is_hashed or route.transform is Transform.DIGESTED, is_exact=False)

    def _keeps(self, route: Input, column: Column) -> bool:
        """`customer_id is null` is computed from a key, and is none."""
        if route.transform not in COMPUTING:
            return True
        return self._names.entity_of_key(column.name) is not None or bool(_JOINS_TEXT.search(column.expression))

    def _declared(self, node: Node, steps: int | None) -> dict[str, PersonKey]:
        found = {
            name: PersonKey(node.unique_id, name, entity_of_table(node.name), steps or 0)
            for name in node.keys
            if steps is not None
        }
        for name, target in node.foreign_keys.items():
            if target in self._about_people and target in self._project.nodes:
                entity = entity_of_table(self._project.nodes[target].name)
                found[name] = PersonKey(node.unique_id, name, entity, self._names.steps.get(entity, 0))
        return {name.lower(): key for name, key in found.items()}

    def _by_name(self, node: Node, name: str) -> PersonKey | None:
        uid, entity, said = node.unique_id, self._names.entity_of_key(name), self._said
        if said.not_person and fits(said.not_person, node, name):
            return None
        if crossed := self._names.crossed.get((uid, name.lower())):
            return crossed
        if entity is not None and entity in self._own[uid]:
            return PersonKey(uid, name, entity_of_table(node.name), self._own[uid][entity])
        if entity is not None and entity in self._names.steps:
            return PersonKey(uid, name, entity, self._names.steps[entity])
        return PersonKey(uid, name, entity or "person") if said.person and fits(said.person, node, name) else None
