"""Finds the nodes that an export's tables are. Exports name production, and a CI manifest has other schemas."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple
from unicodedata import normalize

from ropagate.artifacts.model import Node, NodeKind, Project

Name = tuple[str, ...]


class Match(NamedTuple):
    # More than one only if they are the same table in the warehouse.
    nodes: tuple[str, ...] = ()
    why_not: str = ""


def match_relations(project: Project, relations: Collection[str]) -> dict[str, Match]:
    """The node that shares most of a relation's name wins, from the table's own name leftwards."""
    index = _index(project) if relations else {}
    found = {relation: _candidates(index, _parts(relation)) for relation in relations}
    # A source that the export names in full is not also its namesake in another schema.
    closest: dict[str, int] = defaultdict(int)
    for shared, nodes in found.values():
        for node in nodes:
            if node.kind is NodeKind.SOURCE:
                closest[node.unique_id] = max(closest[node.unique_id], shared)
    matches = {}
    for relation, (shared, nodes) in found.items():
        name = _parts(relation)
        if shared < len(name):
            nodes = _likeliest([node for node in nodes if closest[node.unique_id] <= shared], name[-2:][0])
        matches[relation] = _match(nodes)
    return matches


def _parts(relation: object) -> Name:
    return tuple(normalize("NFC", str(relation)).lower().split("."))


def _index(project: Project) -> dict[Name, list[Node]]:
    index = defaultdict(list)
    for node in project.nodes.values():
        if node.holds_data and not node.is_ephemeral:
            names = [_parts(relation) for relation in (node.relation, *node.other_relations) if relation]
            for ending in {name[start:] for name in names for start in range(len(name))}:
                index[ending].append(node)
    # People who write an export by hand use dbt's names.
    by_label = defaultdict(list)
    for node in project.nodes.values():
        if node.holds_data:
            by_label[_parts(node.label)].append(node)
    return {**by_label, **index}


def _candidates(index: dict[Name, list[Node]], name: Name) -> tuple[int, list[Node]]:
    endings = (name[start:] for start in range(max(0, len(name) - 4), len(name)))
    return next(((len(ending), index[ending]) for ending in endings if ending in index), (0, []))


def _likeliest(nodes: list[Node], schema: str) -> list[Node]:
    """A custom schema ends the name on every target. A source's schema seldom moves, so a model is likelier."""
    custom = [node for node in nodes if (own := node.config.get("schema")) and f"_{schema}".endswith(f"_{own}".lower())]
    return custom or [node for node in nodes if node.kind is not NodeKind.SOURCE] or nodes


def _match(nodes: list[Node]) -> Match:
    if not nodes:
        return Match(why_not="no node is that table")
    if len({_parts(node.relation) for node in nodes}) > 1:
        return Match(why_not=f"it could be {' or '.join(sorted(node.label for node in nodes))}")
    return Match(tuple(node.unique_id for node in nodes))
