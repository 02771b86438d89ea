"""Traces a project with every marked column known by name."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace

from ropagate.artifacts.model import Project
from ropagate.graph import reach, reversed_edges
from ropagate.lineage.cache.store import ModelCache, model_cache
from ropagate.lineage.dbt.all_targets import on_all_targets
from ropagate.lineage.model import UNLISTED, Cache, Lineage, Search
from ropagate.lineage.trace import trace_project
from ropagate.privacy.categories import categories_of, unknown_category
from ropagate.privacy.flows.key_names import KeyNames, key_names
from ropagate.privacy.flows.placement import Placement, TracedColumns, meanings, place
from ropagate.privacy.marks.gather import Marks, read_marks
from ropagate.privacy.model import Annotation, Category
from ropagate.privacy.policy.bundle import PolicyBundle
from ropagate.privacy.policy.globs import is_glob
from ropagate.privacy.projects.crossing import crossing_keys, crossing_marks, crossing_names
from ropagate.privacy.projects.link import (
    Links,
    find_links,
    with_hard_coded_sources,
    with_shared_policy,
    with_upstream_columns,
)

Names = Mapping[str, Collection[str]]
Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Tracing:
    project: Project
    rules: PolicyBundle
    lineage: Lineage
    placement: Placement
    keys: KeyNames
    links: Links


def trace_marks(
    project: Project,
    rules: PolicyBundle,
    cache: Cache | ModelCache | None = None,
    progress: Progress | None = None,
    also_known: Names | None = None,
    search: Search | None = None,
) -> Tracing:
    models, search = model_cache(cache, project.name), search or Search()
    project, rules = on_all_targets(project, search.latent), with_shared_policy(rules)
    project = with_hard_coded_sources(project, rules)
    links = find_links(project, rules)
    project = with_upstream_columns(project, links)
    marks = read_marks(project, rules)
    watched = replace(search, watched=_near_marks(project, marks, rules, links))

    def trace(known_columns: Names) -> Lineage:
        return trace_project(project, known_columns, models, progress, watched)

    known = _merged(_marked_names(project, marks), also_known or {}, crossing_names(links))
    lineage = trace(known)
    marks_by_name = rules.policy.marks.columns or rules.classifications
    if marks_by_name and (traced_names := _names_found_by_tracing(project, lineage)):
        marks = read_marks(project, rules, traced_names)
    placement = place(project, lineage, marks.annotations)
    index = TracedColumns(lineage)
    unlisted = {
        node: {name for name in names if not index.find(node, name)}
        for node, names in _marked_names(project, marks).items()
        if not set(names) <= known.get(node, set())
    }
    unlisted = _merged(
        {node: names for node, names in unlisted.items() if names}, _other_meanings_read(project, marks, lineage)
    )
    while (more := _merged(known, unlisted, placement.unlisted)) != known:
        known = more
        lineage = trace(known)
        placement = place(project, lineage, marks.annotations)
    placement.findings[:0] = (*marks.findings, *links.findings)
    # The project's own mark on such a column comes later, and so has the last word on its form.
    placement.marks[:0] = crossing_marks(links, lineage)
    return Tracing(project, rules, lineage, placement, _key_names(project, rules, lineage, placement, links), links)


def _near_marks(project: Project, marks: Marks, rules: PolicyBundle, links: Links) -> set[str] | None:
    """The nodes below a mark, or below what a marked column may be a copy of. None if a pattern may mark any."""
    if any("." not in pattern or is_glob(pattern) for pattern in rules.policy.marks.columns):
        return None
    parents = {uid: node.parents for uid, node in project.nodes.items()}
    above = reach([*links.upstream, *(each.node for each in marks.annotations if each.categories)], parents)
    return reach(above, reversed_edges(parents))


def _key_names(project: Project, rules: PolicyBundle, lineage: Lineage, placement: Placement, links: Links) -> KeyNames:
    categories = known_categories(rules, links)

    def category(name: str) -> Category:
        return categories.get(name) or unknown_category(name)

    roots = {uid: relation for uid, relation in lineage.relations.items() if not project.nodes[uid].has_query}
    stored = {uid: [column.name.lower() for column in relation.columns] for uid, relation in roots.items()}
    if unlisted := [uid for uid, names in stored.items() if UNLISTED in names]:
        read = names_read(lineage)
        stored |= {uid: [*stored[uid], *sorted(map(str.lower, read.get(uid, ())))] for uid in unlisted}
    special = {
        uid: names
        for uid, flag in placement.of_nodes.items()
        if (names := tuple(name for name in flag.categories if category(name).article))
    }
    with_identifiers = {mark.column.node for mark in placement.marks if category(mark.origin.category).identifier}
    own = key_names(project, with_identifiers, stored, rules.policy.keys.not_person, special)
    return replace(own, crossed=crossing_keys(links))


def known_categories(rules: PolicyBundle, links: Links) -> dict[str, Category]:
    """What another project holds to be special data stays so here."""
    own = categories_of(rules.policy)
    stricter = {
        name: each
        for name, each in links.categories.items()
        if name not in own or (each.article and not own[name].article)
    }
    return own | stricter


def names_read(lineage: Lineage) -> dict[str, set[str]]:
    """For each node, the columns that SQL asks of it by name, listed or not."""
    names: dict[str, set[str]] = defaultdict(set)
    for relation in lineage.relations.values():
        for inputs in (*(each.inputs for each in relation.columns), *(each.inputs for each in relation.conditions)):
            for each in inputs:
                names[each.node].add(each.column)
    for node, relation in reversed(list(lineage.relations.items())):
        for column in relation.columns:
            if column.name == UNLISTED:
                passed_on = names[node] - {each.name for each in relation.columns}
                for parent in {each.node for each in column.inputs if each.column == UNLISTED} - {node}:
                    names[parent] |= passed_on
    return {node: found - {UNLISTED} for node, found in names.items()}


def _names_found_by_tracing(project: Project, lineage: Lineage) -> dict[str, set[str]]:
    """Columns that the catalog lacks, be it absent or stale, for the policy's patterns to match."""
    read = names_read(lineage)
    found = {}
    for node, relation in lineage.relations.items():
        names = {each.name for each in relation.columns} if project.nodes[node].has_query else read.get(node, set())
        entry = project.catalog.get(node)
        listed = {UNLISTED, *(name.lower() for name in entry.columns)} if entry else {UNLISTED}
        if missing := {name for name in names if name.lower() not in listed}:
            found[node] = missing
    return found


def _marked_names(project: Project, marks: Marks) -> dict[str, set[str]]:
    names: dict[str, set[str]] = defaultdict(set)
    for annotation in marks.annotations:
        if annotation.column and annotation.categories:
            entry = project.catalog.get(annotation.node) if annotation.field else None
            listed = {name.lower() for name in entry.columns} if entry else ()
            meant = (column for column, _ in meanings(annotation) if column.lower() in listed)
            names[annotation.node].add(next(meant, annotation.column))
    return names


def _other_meanings_read(project: Project, marks: Marks, lineage: Lineage) -> dict[str, set[str]]:
    """Where nothing lists a column named `user.email`, only the SQL that reads it shows that it is not a field."""
    meant = {
        (annotation.node, column.lower())
        for annotation in marks.annotations
        if annotation.column and annotation.categories and not _is_catalogued(project, annotation)
        for column, _ in meanings(annotation)[1:]
    }
    index = TracedColumns(lineage)
    found: dict[str, set[str]] = defaultdict(set)
    for node, names in names_read(lineage).items() if meant else ():
        for name in names:
            if (node, name.lower()) in meant and not index.find(node, name):
                found[node].add(name)
    return found


def _is_catalogued(project: Project, annotation: Annotation) -> bool:
    entry = None if annotation.field else project.catalog.get(annotation.node)
    return bool(entry and annotation.column.lower() in map(str.lower, entry.columns))


def _merged(*groups: Names) -> dict[str, set[str]]:
    merged: dict[str, set[str]] = {}
    for group in groups:
        for node, names in group.items():
            merged.setdefault(node, set()).update(names)
    return merged
