"""Search among a build's flows, and the lineage around what was found."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Literal

from pydantic import BaseModel

from ropagate.errors import UnusableInput
from ropagate.privacy.category_names import find_category
from ropagate.privacy.model import FORM_RANK, Analysis, Category, ExposureFacts, Flow, Form, Hop, Table
from ropagate.privacy.obligations import Binding
from ropagate.privacy.open_items import OpenItem
from ropagate.reports.inventory import is_left_behind
from ropagate.reports.retention.checks import retention_items
from ropagate.review.flow_status import Entry, FlowStatus, FlowStatuses
from ropagate.service.queries.inventory import Inventory
from ropagate.service.schemas.builds import BuildRef

MAX_MAP_TABLES = 300


class FlowView(BaseModel):
    key: str
    node: str
    table: str
    column: str
    category: str
    form: Form
    path: list[Hop]
    bindings: tuple[Binding, ...]
    status: FlowStatus
    # open, documented or reviewed.
    state: str
    decision_id: str | None
    reviewer: str | None


class MapColumn(BaseModel):
    name: str
    category: str
    form: Form
    status: FlowStatus


class MapNode(BaseModel):
    id: str
    name: str
    kind: str
    materialized: str = ""
    # An exposure's.
    label: str = ""
    description: str = ""
    activities: tuple[str, ...] = ()
    shaped_by: tuple[str, ...] = ()
    # False for a node that only lies on the way to a match, or reads one.
    matches: bool = False
    # The columns that match.
    columns: list[MapColumn] = []
    blind_spots: list[str] = []
    # Its model is gone or has moved, and nobody has confirmed that the table was dropped.
    left_behind: bool = False


class MapEdge(BaseModel):
    source: str
    target: str
    kind: Literal["flow", "rows", "exposure"]
    categories: list[str]


class DataMap(BaseModel):
    build: BuildRef
    # Each after those that it reads.
    nodes: list[MapNode]
    edges: list[MapEdge]
    # How many tables match. Only the first few hundred are among the nodes.
    matching_tables: int
    # What there is to search for, whatever the search.
    categories: list[Category]
    flows_by_category: dict[str, int]
    activities: list[str]


@dataclass(frozen=True, slots=True)
class Search:
    # Words that must all occur in the table, column, category, activities or exposures.
    q: str | None = None
    category: str | None = None
    activity: str | None = None
    table: str | None = None
    column: str | None = None
    status: FlowStatus | None = None

    def matches(self, analysis: Analysis, table: Table, column: str, category: str) -> bool:
        readers = [analysis.exposures[each] for each in table.exposures]
        exposures = [name for each in readers for name in (each.unique_id, each.name, each.label)]
        label = analysis.categories[category].label if category in analysis.categories else ""
        text = " ".join((table.name, table.relation, column, category, label, *table.activities, *exposures))
        return (
            _is_among(self.category, category)
            and _is_among(self.activity, *table.activities)
            and _is_among(self.table, table.unique_id, table.name, table.relation, *exposures)
            and _is_among(self.column, column)
            and all(word in text.casefold() or meant == category for word, meant in _words(self.q or ""))
        )


@lru_cache(maxsize=1)
def _words(query: str) -> list[tuple[str, str | None]]:
    """Each with the category that it is a name for: `emails` and `e-mail` find the same."""
    return [(word, find_category(word)) for word in query.casefold().split()]


def _is_among(wanted: str | None, *names: str) -> bool:
    return not wanted or wanted.casefold() in map(str.casefold, names)


def find_flows(statuses: FlowStatuses, search: Search) -> list[Flow]:
    analysis = statuses.analysis
    return [
        flow
        for flow in analysis.flows()
        if search.matches(analysis, analysis.tables[flow.node], flow.column, flow.category)
        if not search.status or statuses.entry(flow).status is search.status
    ]


def show_flow(statuses: FlowStatuses, flow: Flow) -> FlowView:
    entry = statuses.entry(flow)
    return FlowView(
        key=flow.key,
        node=flow.node,
        table=statuses.analysis.tables[flow.node].name,
        column=flow.column,
        category=flow.category,
        form=flow.form,
        path=statuses.analysis.path(flow),
        bindings=entry.bindings,
        status=entry.status,
        state=entry.state,
        decision_id=entry.decision.id if entry.decision else None,
        reviewer=entry.decision.reviewer if entry.decision else None,
    )


def list_open_items(statuses: FlowStatuses) -> list[OpenItem]:
    return [*statuses.open_items(), *retention_items(statuses)]


def require_one_question(category: str | None, table: str | None) -> None:
    if bool(category) == bool(table):
        raise UnusableInput("The question needs either a category or a table.", "Give one of the two.")


def draw_map(inventory: Inventory, search: Search) -> DataMap:
    analysis, drawing = inventory.statuses.analysis, Drawing(inventory.statuses)
    found = find_tables(inventory.statuses, search)
    for uid in islice(found, MAX_MAP_TABLES):
        drawing.add_match(uid, *found[uid])
    counts = categories_held(analysis)
    return DataMap(
        build=inventory.build.ref,
        nodes=drawing.nodes(),
        edges=drawing.edges(),
        matching_tables=len(found),
        categories=[category for category in analysis.categories.values() if category.id in counts],
        flows_by_category=dict(counts),
        activities=sorted(analysis.policy.activities),
    )


def categories_held(analysis: Analysis) -> Counter[str]:
    return Counter(flow.category for flow in analysis.flows())


def find_tables(statuses: FlowStatuses, search: Search) -> dict[str, tuple[list[Flow], list[str]]]:
    """Each with its flows that match, and the matching categories that shape it."""
    analysis = statuses.analysis
    flows: dict[str, list[Flow]] = defaultdict(list)
    for flow in find_flows(statuses, search):
        flows[flow.node].append(flow)
    shaped = {uid: _matching_shapers(analysis, table, search) for uid, table in analysis.tables.items()}
    return {uid: (flows[uid], shaped[uid]) for uid in analysis.tables if uid in flows or shaped[uid]}


def _matching_shapers(analysis: Analysis, table: Table, search: Search) -> list[str]:
    if table.is_ephemeral or search.status:
        return []
    return [category for category in table.shaped_by if search.matches(analysis, table, "", category)]


class Drawing:
    """One project's tables on a map, with all that leads to them."""

    def __init__(self, statuses: FlowStatuses) -> None:
        self._statuses, self._analysis = statuses, statuses.analysis
        self._matches: dict[str, list[Flow]] = {}
        self._links: dict[tuple[str, str, Literal["flow", "rows", "exposure"]], set[str]] = defaultdict(set)
        self.walked: set[Flow] = set()

    def add_match(self, uid: str, flows: list[Flow], shapers: list[str]) -> None:
        tables = self._analysis.tables
        self._matches[uid] = flows
        self.add_way(flows)
        for parent in (tables[each] for each in tables[uid].reads if shapers and each in tables):
            held = {*parent.shaped_by, *(flow.category for flow in parent.flows)}
            self._links[parent.unique_id, uid, "rows"] |= held.intersection(shapers)
        for exposure in tables[uid].exposures:
            self._links[uid, exposure, "exposure"] |= {*shapers, *(flow.category for flow in flows)}

    def add_way(self, flows: Iterable[Flow]) -> list[Flow]:
        """Gives the flows that it had not drawn yet."""
        pending, new = list(flows), []
        while pending:
            if (flow := pending.pop()) not in self.walked:
                self.walked.add(flow)
                new.append(flow)
                for earlier in _steps_before(self._analysis, flow):
                    self._links[earlier.node, flow.node, "flow"].add(flow.category)
                    pending.append(earlier)
        return new

    def edges(self) -> list[MapEdge]:
        return [
            MapEdge(source=source, target=target, kind=kind, categories=sorted(categories))
            for (source, target, kind), categories in sorted(self._links.items())
            if categories and source != target
        ]

    def nodes(self) -> list[MapNode]:
        analysis, matches = self._analysis, self._matches
        ends = (end for (*both, _), categories in self._links.items() if categories for end in both)
        drawn = {*matches, *ends, *(flow.node for flow in self.walked)}
        tables = [
            _table_node(analysis, table, list(map(self._statuses.entry, matches.get(uid, ()))), matches=uid in matches)
            for uid, table in analysis.tables.items()
            if uid in drawn
        ]
        return tables + [_exposure_node(each) for uid, each in analysis.exposures.items() if uid in drawn]


def _exposure_node(exposure: ExposureFacts) -> MapNode:
    return MapNode(
        id=exposure.unique_id,
        name=exposure.name,
        kind="exposure",
        label=exposure.label,
        description=exposure.description,
        activities=exposure.activities,
    )


def _steps_before(analysis: Analysis, flow: Flow) -> Iterator[Flow]:
    """On every route from the origin. Feeders look through ephemeral models, which the map shows."""
    reads = [analysis.tables[each] for each in analysis.tables[flow.node].reads if each in analysis.tables]
    direct = {table.unique_id for table in reads}
    for node, column in {*(each for each in flow.feeders if each.node in direct), *filter(None, [flow.via])}:
        yield from (each for each in analysis.tables[node].columns[column].flows if each.origin == flow.origin)
    for each in (each for table in reads if table.is_ephemeral for each in table.flows):
        if each.origin == flow.origin and each.feeders and set(each.feeders) <= set(flow.feeders):
            yield each


def _table_node(analysis: Analysis, table: Table, entries: list[Entry], *, matches: bool) -> MapNode:
    widest_first = sorted(entries, key=lambda entry: FORM_RANK[entry.flow.form])
    columns = dict.fromkeys(
        (each.flow.column, each.flow.category, each.flow.form, each.status) for each in widest_first
    )
    return MapNode(
        id=table.unique_id,
        name=table.name,
        kind=table.kind,
        materialized=table.materialized,
        description=table.description,
        activities=table.activities,
        shaped_by=table.shaped_by,
        matches=matches,
        left_behind=is_left_behind(table),
        columns=[
            MapColumn(name=name, category=category, form=form, status=status)
            for name, category, form, status in columns
        ],
        blind_spots=[spot.reason for spot in analysis.blind_spots if spot.node == table.unique_id],
    )
