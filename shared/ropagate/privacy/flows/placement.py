"""Puts each annotation on the column that it means, and follows marks back through plain copies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ropagate.artifacts.model import Project
from ropagate.lineage.model import UNLISTED, Column, ColumnRef, FieldPath, Lineage, Transform
from ropagate.privacy.model import Annotation, Finding, Form, Origin
from ropagate.privacy.spelling import readings


class Mark(NamedTuple):
    """An origin's data starts in this column. That is the origin's own column, or the same one of its twin."""

    column: ColumnRef
    field: FieldPath
    origin: Origin
    form: Form = Form.RAW


@dataclass(slots=True)
class Placement:
    marks: list[Mark] = field(default_factory=list)
    # What is said of a node as a whole.
    of_nodes: dict[str, Annotation] = field(default_factory=dict)
    of_columns: dict[ColumnRef, Annotation] = field(default_factory=dict)
    # Marked columns that lie in a node's unlisted end. Tracing again with their names makes them precise.
    unlisted: dict[str, set[str]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)


class TracedColumns:
    """Finds a relation's column by any spelling of its name."""

    def __init__(self, lineage: Lineage) -> None:
        self._relations = lineage.relations
        self._by_node: dict[str, dict[str, Column]] = {}

    def find(self, node: str, name: str) -> Column | None:
        if node not in self._by_node:
            columns = self._relations[node].columns if node in self._relations else ()
            folded = {column.name.lower(): column for column in columns}
            self._by_node[node] = folded | {column.name: column for column in columns}
        names = self._by_node[node]
        return names.get(name) or names.get(name.lower())

    def spellings(self, node: str, name: str) -> list[str]:
        """Columns that differ only in case are all meant, as YAML does not say which is quoted."""
        if self.find(node, name) is None:
            return []
        found = (self._by_node[node].get(each) for each in (name, name.lower(), name.upper()))
        return list(dict.fromkeys(column.name for column in found if column))


def place(project: Project, lineage: Lineage, annotations: Iterable[Annotation]) -> Placement:
    index = TracedColumns(lineage)
    placement = Placement()
    order = {node: position for position, node in enumerate(lineage.relations)}
    for annotation in sorted((each for each in annotations if each.node in order), key=lambda each: order[each.node]):
        if not annotation.column:
            placement.of_nodes[annotation.node] = annotation
            continue
        found = [
            (name, path) for column, path in meanings(annotation) for name in index.spellings(annotation.node, column)
        ]
        if not found and annotation.categories:
            placement.findings.append(_no_such_column(project, annotation))
        for name, path in found:
            meant = annotation if path == annotation.field else replace(annotation, column=name, field=path)
            _place_on_column(placement, index, meant, ColumnRef(annotation.node, name))
    placement.marks = list(dict.fromkeys(placement.marks))
    placement.marks += shared_with_twins(placement.marks, lineage, index)
    return placement


def meanings(annotation: Annotation) -> list[tuple[str, FieldPath]]:
    """`user.email` may be a field of `user`, or one column with a dot in its name. A mark goes on each that exists."""
    written = ".".join((annotation.column, *annotation.field))
    others = (each for each in readings(written) if each[0] != annotation.column)
    return [(annotation.column, annotation.field), *others]


def _place_on_column(placement: Placement, index: TracedColumns, annotation: Annotation, column: ColumnRef) -> None:
    # A claim about one field or element must not end the flows of the whole column.
    is_part = annotation.field or annotation.column.lower().startswith(f"{column.column.lower()}[")
    own = replace(annotation, anonymised=None, denies_trace=False, not_personal=False) if is_part else annotation
    if not is_part or column not in placement.of_columns:
        placement.of_columns[column] = own
    if not annotation.categories:
        return
    start, path = _first_copy(index, column, annotation.field)
    if index.find(*start) is None:
        placement.unlisted.setdefault(start.node, set()).add(start.column)
        start, path = column, annotation.field
    placement.of_columns.setdefault(start, Annotation(*start, obligations=annotation.obligations))
    name = ".".join((start.column, *path))
    placement.marks += (Mark(start, path, Origin(start.node, name, category)) for category in annotation.categories)


def _first_copy(index: TracedColumns, here: ColumnRef, path: FieldPath) -> tuple[ColumnRef, FieldPath]:
    visited = {here.node}
    while column := index.find(*here) or index.find(here.node, UNLISTED):
        inputs = [each for each in column.inputs if each.node != here.node or each.column != here.column]
        if len(inputs) != 1:
            break
        (source,) = inputs
        if source.transform is not Transform.COPIED or source.groupings or source.into or source.node in visited:
            break
        if any(each.mask != -1 for each in source.branches):  # The other rows of that column hold something else.
            break
        visited.add(source.node)
        here = ColumnRef(source.node, here.column if source.column == UNLISTED else source.column)
        path = source.field + path
    return here, path


def shared_with_twins(marks: list[Mark], lineage: Lineage, index: TracedColumns) -> Iterator[Mark]:
    twins_of = {node: group for group in lineage.twins for node in group}
    marked: dict[ColumnRef, set[tuple[FieldPath, str]]] = defaultdict(set)
    for mark in marks:
        marked[mark.column].add((mark.field, mark.origin.category))
    # Where several twins have the same mark, the first speaks for all. What a node's flag assumes is not shared.
    firsts: dict[object, Mark] = {}
    for mark in marks:
        if mark.form is not Form.ASSUMED and (group := twins_of.get(mark.column.node)):
            firsts.setdefault((group[0], mark.column.column, mark.field, mark.origin.category), mark)
    for mark in firsts.values():
        for twin in twins_of[mark.column.node]:
            for name in index.spellings(twin, mark.column.column):
                if (mark.field, mark.origin.category) not in marked[ColumnRef(twin, name)]:
                    yield mark._replace(column=ColumnRef(twin, name))


def _no_such_column(project: Project, annotation: Annotation) -> Finding:
    return Finding(
        "mark_on_missing_column",
        f"{project.nodes[annotation.node].label}.{annotation.column} is marked, but the SQL makes no such column. "
        "Move the mark to the column's present name, or remove it.",
        annotation.node,
        annotation.column,
    )
