"""Sorts a table's flows into groups with the same bindings. A million flows share a few hundred."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ropagate.privacy.model import Analysis, Flow, Origin, Table
from ropagate.privacy.obligations import Binding, Collection, bind, bind_table, collection_of
from ropagate.privacy.policy.model import Obligations
from ropagate.privacy.problems import retention_in_days

Bindings = tuple[Binding, ...]


class Group(NamedTuple):
    """Flows of one category in one table. Groups with equal bindings share the very same tuple."""

    table: Table
    category: str
    flows: list[Flow]
    bindings: Bindings
    days_at_origin: int | None


class _Kind(NamedTuple):
    category: str
    collection: Collection
    days_at_origin: int | None


class Grouper:
    def __init__(self, analysis: Analysis, settled: Callable[[Flow], Bindings] | None = None) -> None:
        """`settled` gives an origin's own bindings with what reviewers have said of it."""
        self._analysis = analysis
        self._settled = settled or (lambda flow: bind(analysis, flow))
        self._numbers: dict[Origin, int] = {}
        self._kinds: list[_Kind] = []
        self._number_of_kind: dict[_Kind, int] = {}
        self._bindings: dict[tuple[object, ...], Bindings] = {}

    def all(self) -> Iterator[Group]:
        for table in self._analysis.tables.values():
            if table.needs_obligations:
                yield from self.of(table)

    def of(self, table: Table) -> list[Group]:
        numbers = self._numbers
        by_own: dict[Obligations | None, dict[int, list[Flow]]] = defaultdict(lambda: defaultdict(list))
        for column in table.columns.values():
            flows = by_own[column.obligations]
            for flow in column.flows:
                flows[numbers.get(flow.origin) or self._number(flow)].append(flow)
        for flow in table.implied:
            by_own[None][self._number(flow)].append(flow)
        groups = []
        for own, by_kind in by_own.items():
            for number, alike in by_kind.items():
                category, _, days = self._kinds[number - 1]
                groups.append(Group(table, category, alike, self._bound(table, own, number), days))
        return groups

    def bind(self, table: Table, flow: Flow) -> Bindings:
        """As `bind`, for a flow into a column, and worked out once for all alike."""
        number = self._numbers.get(flow.origin) or self._number(flow)
        return self._bound(table, table.columns[flow.column].obligations, number)

    def _bound(self, table: Table, own: Obligations | None, number: int) -> Bindings:
        key = (table.activities, table.exposures, table.grantees, table.onward, own, number)
        if key not in self._bindings:
            category, collection, _ = self._kinds[number - 1]
            self._bindings[key] = bind_table(self._analysis, table, category, own, collection)
        return self._bindings[key]

    def _number(self, flow: Flow) -> int:
        """From 1. Origins that give their flows the same things have the same number."""
        origin = flow.origin
        # An origin in several activities is kept for the longest of their periods.
        at_origin = self._settled(Flow(origin.node, origin.column, origin, flow.form))
        periods = [retention_in_days(each.obligations) for each in at_origin if "retention_days" not in each.missing]
        days = None if None in periods else max(filter(None, periods), default=None)
        kind = _Kind(origin.category, collection_of(self._analysis, origin), days)
        if kind not in self._number_of_kind:
            self._kinds.append(kind)
            self._number_of_kind[kind] = len(self._kinds)
        self._numbers[origin] = self._number_of_kind[kind]
        return self._numbers[origin]
