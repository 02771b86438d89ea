"""What a column is made from, marked or not. Flows cannot say so of a column in which they start."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ropagate.lineage.model import UNLISTED, ColumnRef, Input, Transform
from ropagate.lineage.sql.query.matches import treatment_of
from ropagate.privacy.flows.placement import TracedColumns
from ropagate.privacy.flows.tracing import Tracing


class _Found(NamedTuple):
    roots: frozenset[tuple[str, str]]
    logic: frozenset[int]
    treatment: frozenset[int]
    is_cut_to_day: bool


class SourceColumns:
    def __init__(self, tracing: Tracing, *, values_only: bool = False) -> None:
        """With `values_only`, the columns that only choose among a column's values are left out."""
        self._nodes, self._values_only = tracing.project.nodes, values_only
        self._index = TracedColumns(tracing.lineage)
        self._known: dict[ColumnRef, _Found] = {}

    def of(self, node: str, column: str) -> frozenset[tuple[str, str]]:
        """The tables and columns where its values start, by names that outlast the renaming of a source."""
        return self._walk(ColumnRef(node, column)).roots

    def of_all(self, columns: Iterable[ColumnRef]) -> frozenset[tuple[str, str]]:
        return frozenset(root for each in columns for root in self.of(*each))

    def behind(self, routes: Iterable[Input]) -> frozenset[tuple[str, str]]:
        return self.of_all(ColumnRef(*route.start) for route in routes)

    def logic_of(self, node: str, column: str) -> frozenset[int]:
        """The operations on the way from there."""
        return self._walk(ColumnRef(node, column)).logic

    def treatment_of(self, node: str, column: str) -> frozenset[int]:
        """What those do to it, if it is a key."""
        return self._walk(ColumnRef(node, column)).treatment

    def is_cut_to_day(self, route: Input) -> bool:
        return route.is_cut_to_day or self._walk(ColumnRef(*route.start)).is_cut_to_day

    def _walk(self, start: ColumnRef) -> _Found:
        if start in self._known:
            return self._known[start]
        pending, seen = [start], {start}
        roots, logic, treatment, is_cut = set[tuple[str, str]](), set[int](), set[int](), False
        while pending:
            here = pending.pop()
            if here in self._known:
                roots |= self._known[here].roots
                logic |= self._known[here].logic
                treatment |= self._known[here].treatment
                is_cut |= self._known[here].is_cut_to_day
            elif (routes := self._routes(here)) is None:
                roots.add((self._nodes[here.node].name.lower(), here.column.lower()))
            else:
                logic.update(step for route in routes for step in route.logic if step >= 0)
                treatment |= treatment_of(routes)
                is_cut |= any(route.is_cut_to_day for route in routes)
                earlier = {ColumnRef(route.node, route.column) for route in routes}
                pending += earlier - seen
                seen |= earlier
        return self._known.setdefault(start, _Found(frozenset(roots), frozenset(logic), frozenset(treatment), is_cut))

    def _routes(self, here: ColumnRef) -> list[Input] | None:
        """None where nothing more is known: in a source or seed, and in code that cannot be traced."""
        column = self._index.find(*here) or self._index.find(here.node, UNLISTED)
        if not self._nodes[here.node].has_query or column is None:
            return None
        if any(each.transform is Transform.UNTRACED for each in column.inputs):
            return None
        values = [each for each in column.inputs if each.transform <= Transform.CARRIED] if self._values_only else []
        return [
            replace(each, column=here.column) if column.name == each.column == UNLISTED else each
            for each in values or column.inputs
        ]
