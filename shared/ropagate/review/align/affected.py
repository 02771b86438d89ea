"""Finds the tables that a build can have changed, so that the rest of a large project need not be analysed twice."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import fields, replace
from operator import attrgetter

from ropagate.artifacts.model import Node, NodeKind
from ropagate.graph import reach
from ropagate.lineage.dbt.raw_code import RawCode
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.policy.selectors import select_activities
from ropagate.privacy.settings import stored_as, unknown_settings, written_settings

# These differ between targets, and count only through the lineage and the activities that they lead to.
_BY_TARGET = ("relation", "other_relations", "compiled_code", "config")
_declared = attrgetter(*(each.name for each in fields(Node) if each.name not in _BY_TARGET))


def affected_tables(base: Tracing, head: Tracing) -> set[str]:
    """The tables that differ, all below them, and all that those are made from. Others give no change."""
    tables = base.lineage.relations.keys() | head.lineage.relations.keys()
    written = {repr(each.project.written) for each in (base, head) if each.project.written}
    if len(written) > 1 or _said_of_project(base) != _said_of_project(head):
        return tables
    before, after = _said_of_tables(base), _said_of_tables(head)
    differing = {uid for uid in tables if before.get(uid) != after.get(uid)}
    above: dict[str, list[str]] = defaultdict(list)
    below: dict[str, list[str]] = defaultdict(list)
    for table, needed in (*_needs(head, head.lineage.relations), *_needs(base, differing)):
        above[table].append(needed)
        below[needed].append(table)
    # A hook of the project is judged by all that it reads.
    read_by_hooks = {uid for spot in head.lineage.blind_spots for uid in spot.reads}
    return reach(reach(differing, below) | read_by_hooks, above) & tables


def within(tracing: Tracing, scope: Collection[str]) -> Tracing:
    relations = {uid: relation for uid, relation in tracing.lineage.relations.items() if uid in scope}
    return replace(tracing, lineage=replace(tracing.lineage, relations=relations))


def _said_of_project(tracing: Tracing) -> object:
    """What bears on every table. A table with a mark does: keys that are named after it pick out a person."""
    marked = {(mark.column.node, mark.origin.category) for mark in tracing.placement.marks}
    # No node depends on what `adapter.dispatch` would pick on another kind of warehouse.
    own = f"macro.{tracing.project.name}."
    by_adapter = {uid: each.code for uid, each in tracing.project.macros.items() if uid.startswith(own) and "__" in uid}
    return tracing.rules.policy, marked, tracing.lineage.blind_spots, by_adapter


def _said_of_tables(tracing: Tracing) -> dict[str, list[object]]:
    """For each table, all that its analysis is made from, but for other tables."""
    project, placement = tracing.project, tracing.placement
    activities, _ = select_activities(project, tracing.rules.policy)
    raw_code = RawCode(project)
    said: dict[str, list[object]] = defaultdict(list)
    for uid, relation in tracing.lineage.relations.items():
        entry = project.catalog.get(uid)
        said[uid] += relation, _declared(project.nodes[uid]), entry and entry.columns, activities.get(uid)
        node, lineage = project.nodes[uid], tracing.lineage
        said[uid] += lineage.grantees.get(uid), lineage.protections.get(uid), stored_as(node), node.config.get("access")
        said[uid] += tracing.links.upstream.get(uid), tracing.links.downstream.get(uid)
        said[uid].append(node.relation.identifier.lower() if node.relation and node.kind is NodeKind.SOURCE else "")
        said[uid] += written_settings(node), unknown_settings(node, project, raw_code)
    for mark in placement.marks:
        said[mark.column.node].append(mark)
    for annotation in (*placement.of_nodes.values(), *placement.of_columns.values()):
        said[annotation.node].append(annotation)
    for _, exposure in sorted(project.exposures.items()):
        for parent in exposure.parents:
            said[parent].append(exposure)
    return said


def _needs(tracing: Tracing, tables: Iterable[str]) -> Iterable[tuple[str, str]]:
    """Each of these tables with each other whose analysis its own draws on."""
    for uid in tracing.lineage.relations.keys() & tables:
        node, relation = tracing.project.nodes[uid], tracing.lineage.relations[uid]
        unseen = (read for spot in relation.blind_spots for read in spot.reads)
        yield from ((uid, other) for other in {*relation.reads, *unseen, *node.parents, *node.foreign_keys.values()})
    yield from ((mark.column.node, mark.origin.node) for mark in tracing.placement.marks)
