"""Gives every table of an analysis its handle. The gate needs none, so this is a step of its own."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import astuple, replace
from functools import partial

from ropagate.artifacts.evidence.model import Evidence
from ropagate.artifacts.model import CatalogEntry, Node, NodeKind
from ropagate.lineage.model import ColumnRef
from ropagate.lineage.sql.parse.dialects import grammar_of
from ropagate.privacy.category_names import UNSPECIFIED
from ropagate.privacy.flows.tracing import Tracing
from ropagate.privacy.handles.copies import Copies, ref_of
from ropagate.privacy.handles.crossing import crossing_pointers
from ropagate.privacy.handles.dropped import dropped_columns, tables_above
from ropagate.privacy.handles.links import Links
from ropagate.privacy.handles.model import Access, DroppedColumn, Handle, KeyKind, Pointer
from ropagate.privacy.handles.owners import Owners
from ropagate.privacy.handles.pointers import Pointers
from ropagate.privacy.handles.retention import retention_column, retention_runs
from ropagate.privacy.handles.scopes import Scopes
from ropagate.privacy.handles.unions import Unions
from ropagate.privacy.marks.guess import guess_category
from ropagate.privacy.model import Analysis, Form, Table

_BARE_NAME = re.compile(r"[A-Za-z_][\w$]*", re.ASCII)
_FRACTIONAL = re.compile(r"(?:double|float|real|decimal|numeric|number)(?!.*(?:, ?0\)|\[))", re.IGNORECASE)
_REFRESHED = re.compile(r"materiali[sz]ed.?view|dynamic.table|streaming.table", re.IGNORECASE)


def with_handles(analysis: Analysis, tracing: Tracing, evidence: Evidence | None = None) -> Analysis:
    maker = _Maker(analysis, tracing, evidence)
    tables = {
        uid: replace(table, handle=maker.handle(table)) if table.relation else table
        for uid, table in analysis.tables.items()
    }
    return replace(analysis, tables=tables)


class _Maker:
    def __init__(self, analysis: Analysis, tracing: Tracing, evidence: Evidence | None) -> None:
        self._analysis, self._project, self._lineage = analysis, tracing.project, tracing.lineage
        self._fold = grammar_of(self._project.adapter).fold
        self._copies = Copies(self._lineage)
        categories = self._identifiers()
        links = Links(self._project, self._lineage, self._copies, categories, analysis.policy.keys)
        scopes = Scopes(self._project, self._lineage, self._copies, links)
        self._owners = Owners(self._project, self._copies, links, scopes, categories)
        self._unions = Unions(self._project, self._lineage)
        carry = partial(Pointers, self._lineage, self._copies, links, self._owners, self._unions)
        self._pointers = carry()
        crossing = crossing_pointers(tracing.links)
        self._crossed = carry(crossing) if crossing else None
        self._loose = {ref for node in self._copies.firsts for ref in self._owners.loose_keys(node)}
        self._runs = retention_runs(self._project, evidence)

    def handle(self, table: Table) -> Handle:
        node, entry = self._project.nodes[table.unique_id], self._project.catalog.get(table.unique_id)
        columns = self._stored_columns(node, entry)
        dropped = dropped_columns(self._analysis, table, entry)
        refs = {ColumnRef(node.unique_id, folded): name for folded, name in columns.items()}
        types = entry.columns if entry else {columns.get(k.lower(), k): v.data_type for k, v in table.columns.items()}

        def pointers_by(known: Pointers) -> tuple[Pointer, ...]:
            own = (_stored(found, name, columns, types) for ref, name in refs.items() if (found := known.get(ref)))
            return (*own, *self._dropped_pointers(table, dropped))

        pointers = pointers_by(self._pointers)
        crossed = pointers_by(self._crossed) if self._crossed else pointers
        stored = {
            name: columns.get(name.lower(), "" if table.is_external and entry else name) for name in table.columns
        }
        start, is_there = retention_column(node, table, self._analysis.policy, columns)
        return Handle(
            adapter=self._project.adapter,
            name=self._name(node, entry),
            access=Access.OTHER_PROJECT if table.upstream else _access(node, entry),
            placed_in=".".join(str(node.config.get(key) or "") for key in ("database", "schema")),
            is_catalogued=bool(entry) if self._project.catalog and node.kind is not NodeKind.TEST else None,
            spellings={name: spelled for name, spelled in stored.items() if spelled != name},
            pointers=pointers,
            crossed_pointers=None if crossed == pointers else crossed,
            loose_keys=tuple(name for ref, name in refs.items() if self._copies.root(ref) in self._loose),
            read_elsewhere=tuple(self._project.nodes[uid].label for uid in self._unions.elsewhere[node.unique_id]),
            dropped=dropped,
            retention_from=start,
            lacks_retention_column=not is_there,
            retention_run=self._runs.get(node.unique_id),
        )

    def _identifiers(self) -> dict[ColumnRef, str]:
        """The first columns that hold one identifier and nothing else. A mark on a copy speaks for them too."""
        found: dict[ColumnRef, str] = {}
        for uid, table in self._analysis.tables.items():
            for name, column in table.columns.items():
                marks = {flow.category for flow in column.flows if flow.form is Form.RAW}
                is_extracted = all(flow.via or flow.origin.column.lower() == name.lower() for flow in column.flows)
                if marks == {UNSPECIFIED}:
                    marks = {guess_category(name, table.name, column.data_type) or UNSPECIFIED}
                marks = {each for each in marks - {UNSPECIFIED} if self._is_identifier(each)}
                root = self._copies.root(ref_of(uid, name))
                if len(marks) == 1 and is_extracted and root:
                    found.setdefault(root, marks.pop())
        return found

    def _is_identifier(self, category: str) -> bool:
        return category in self._analysis.categories and self._analysis.categories[category].identifier

    def _stored_columns(self, node: Node, entry: CatalogEntry | None) -> dict[str, str]:
        """The catalog knows what is there. Without it, the YAML's spelling is read as SQL would read it."""
        if entry:
            return {name.lower(): name for name in entry.columns}
        documented = {column.name for column in node.columns} if not node.has_query else set()
        spelled = self._copies.spelled[node.unique_id]
        return {folded: self._unquoted(name) if name in documented else name for folded, name in spelled.items()}

    def _unquoted(self, name: str) -> str:
        return self._fold(name) if _BARE_NAME.fullmatch(name) else name

    def _name(self, node: Node, entry: CatalogEntry | None) -> tuple[str, str, str]:
        database, schema, name = astuple(node.relation) if node.relation else ("", "", node.name)
        if entry and str(entry.relation).lower() == str(node.relation).lower():
            database, schema, name = astuple(entry.relation)
        elif self._fold is str.upper:  # Only there does dbt leave names unquoted by default.
            database, schema, name = map(self._unquoted, (database, schema, name))
        return database, schema, name

    def _dropped_pointers(self, table: Table, dropped: tuple[DroppedColumn, ...]) -> Iterator[Pointer]:
        """Old rows can still be found by a dropped identifier, if its namesakes upstream agree on what it is."""
        for column in dropped:
            above = (ref_of(each.unique_id, column.name) for each in tables_above(self._analysis, table))
            found = {replace(each, first_in="") for ref in above if (each := self._pointers.get(ref))}
            if len(found) == 1 and (pointer := found.pop()).kind is KeyKind.IDENTIFIER:
                yield replace(pointer, column=column.name)


def _stored(pointer: Pointer, name: str, columns: dict[str, str], types: Mapping[str, str]) -> Pointer:
    within = tuple(columns.get(each, "") for each in pointer.within)
    is_fractional = bool(_FRACTIONAL.match(types.get(name, "")))
    return replace(pointer, column=name, within=within if all(within) else (), is_fractional=is_fractional)


def _access(node: Node, entry: CatalogEntry | None) -> Access:
    listed_as = entry.kind.lower() if entry else ""
    if node.is_stub:
        return Access.OTHER_PROJECT
    is_external = "external_location" in node.meta or node.config.get("external_location")
    if is_external or node.materialized == "external" or re.search("external|foreign", listed_as):
        return Access.FILE
    if _REFRESHED.search(f"{node.materialized} {listed_as}"):
        return Access.REFRESHED
    is_view = "view" in (node.materialized, node.config.get("store_failures_as"))
    return Access.VIEW if is_view or (node.kind is NodeKind.SOURCE and "view" in listed_as) else Access.WRITABLE
