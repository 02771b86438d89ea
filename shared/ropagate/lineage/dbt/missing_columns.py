"""Columns that a model's readers name, but that its compiled SQL does not give.

A pivot that was compiled against an empty warehouse, an incremental table that keeps a dropped column and a hook that
adds one all leave such columns. Unless a Jinja loop shows what they are made from, they may hold all that the
model reads.
"""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from ropagate.artifacts.model import Project
from ropagate.lineage.dbt.jinja_names import names_in_loops
from ropagate.lineage.dbt.upstream import Upstream
from ropagate.lineage.model import (
    UNLISTED,
    BlindSpot,
    BlindSpotKind,
    Column,
    ColumnRef,
    Condition,
    Input,
    Relation,
    Transform,
)


class DanglingColumns:
    def __init__(self, project: Project, upstream: Upstream) -> None:
        self._project, self._upstream = project, upstream

    def named_by(self, reader: str, relation: Relation) -> list[ColumnRef]:
        parts: list[Column | Condition] = [*relation.columns, *relation.conditions]
        named = {route.start for part in parts for route in part.inputs}
        closed = {node for node in {node for node, _ in named} - {reader} if self._lists_all(node)}
        absent = {ColumnRef(*ref) for ref in named if ref[0] in closed and not self._lists(*ref)}
        # An unqualified name is tried on every table in scope, and a source's stale catalog is the likelier cause.
        elsewhere = {column for node, column in named - absent} if absent else set()
        return sorted(ref for ref in absent if ref.column not in elsewhere or self._in_catalog(*ref))

    def assumed(self, reader: str, relation: Relation, code: str) -> Relation:
        behind = {ref: self._behind(*ref) for ref in self.named_by(reader, relation)}
        held = {ref: self._held(ref.node, nodes) for ref, nodes in behind.items()}

        def widened(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
            more = [extra for route in inputs for extra in held.get(ColumnRef(route.node, route.column), ())]
            return tuple(dict.fromkeys((*inputs, *more)))

        spots = [
            BlindSpot(reader, BlindSpotKind.UNSUPPORTED, self._reason(ref), tuple(nodes), code, is_in_parent=True)
            for ref, nodes in behind.items()
            if nodes
        ]
        return replace(
            relation,
            columns=tuple(structs.replace(column, inputs=widened(column.inputs)) for column in relation.columns),
            conditions=tuple(structs.replace(term, inputs=widened(term.inputs)) for term in relation.conditions),
            blind_spots=(*relation.blind_spots, *spots),
        )

    def _held(self, node: str, reads: Sequence[str]) -> Sequence[Input]:
        """A loop that ran no times still names the columns that it would have read."""
        everything = self._upstream.everything(reads)
        looped = names_in_loops(self._project.nodes[node].raw_code)
        named = [
            structs.replace(route, transform=Transform.PACKED) for route in everything if route.column.lower() in looped
        ]
        return named if looped and looped == {route.column.lower() for route in named} else everything

    def _may_have(self, node: str, column: str) -> bool:
        """Otherwise the reader's SQL is simply wrong, and will not run."""
        model = self._project.nodes[node]
        is_changeable = model.hooks or model.macros or "{%" in model.raw_code or model.materialized == "incremental"
        return bool(is_changeable) or self._in_catalog(node, column)

    def _reason(self, ref: ColumnRef) -> str:
        label = self._project.nodes[ref.node].label
        return f"It reads {ref.column} from {label}, whose compiled SQL gives no such column."

    def _lacks(self, node: str, column: str) -> bool:
        return self._lists_all(node) and not self._lists(node, column)

    def _lists_all(self, node: str) -> bool:
        is_traced = self._project.nodes[node].has_query and node in self._upstream.relations
        return is_traced and not self._upstream.rows(node).open_ends

    def _lists(self, node: str, column: str) -> bool:
        return column == UNLISTED or bool(self._upstream.rows(node).find(column))

    def _in_catalog(self, node: str, column: str) -> bool:
        entry = self._project.catalog.get(node)
        return entry is not None and column.lower() in map(str.lower, entry.columns)

    def _behind(self, node: str, column: str) -> list[str]:
        """What the node reads, and what those read from which a star may have brought the column."""
        found: set[str] = set()
        lacking = [node]
        for model in lacking:
            further = set(self._upstream.relations[model].reads) - found - {node}
            found |= further
            lacking += [
                read
                for read in further
                if self._lacks(read, column) and (read not in self._project.catalog or self._in_catalog(read, column))
            ]
        return sorted(found) if any(self._may_have(model, column) for model in lacking) else []
