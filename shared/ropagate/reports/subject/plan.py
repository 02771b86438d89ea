"""What a request does to each table, and what it cannot do."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from ropagate.artifacts.model import NodeKind
from ropagate.errors import UnusableInput
from ropagate.privacy.handles.model import Access, KeyKind, Role
from ropagate.privacy.model import Form, Table
from ropagate.privacy.obligations import Binding, StatedBy
from ropagate.reports.inventory import is_personal
from ropagate.reports.retention.checks import table_bindings
from ropagate.reports.sql import Dialect, dialect_of
from ropagate.reports.subject.composite import with_agreed_scopes
from ropagate.reports.subject.places import Place
from ropagate.reports.subject.request import Request, read_request
from ropagate.reports.subject.search import Search
from ropagate.review.flow_status import FlowStatuses


@dataclass(frozen=True, slots=True)
class Part:
    """One relation's part in a request."""

    place: Place
    bindings: tuple[Binding, ...]
    # Conditions, empty if none can be written: for the person's own rows, for any row with one of their keys, and
    # for rows with only part of one.
    own: str
    anywhere: str
    perhaps: str

    @property
    def table(self) -> Table:
        return self.place.table

    @property
    def access(self) -> Access:
        return self.place.handle.access

    @property
    def label(self) -> str:
        return f"{self.table.relation} (left behind)" if self.place.handle.is_left_behind else self.table.name

    @property
    def obliged(self) -> list[Binding]:
        """The basis on which data was collected obliges nobody to keep a copy of it."""
        lawful = (each for each in self.bindings if each.obligations.legal_basis == "legal_obligation")
        return [each for each in lawful if each.sources.get("legal_basis") is not StatedBy.ORIGIN]

    @property
    def is_kept(self) -> bool:
        return bool(self.obliged) and self.access is not Access.VIEW

    @property
    def is_erased(self) -> bool:
        return bool(self.own) and self.access is Access.WRITABLE and not self.is_kept

    @property
    def is_about_individuals(self) -> bool:
        handle = self.place.handle
        flows = (flow for flow in self.table.flows if flow.form is not Form.AGGREGATED)
        return bool(any(flows) or self.table.linked or handle.pointers or handle.loose_keys or handle.dropped)


@dataclass(frozen=True, slots=True)
class Plan:
    statuses: FlowStatuses
    sql: Dialect
    request: Request
    search: Search
    parts: Sequence[Part]

    def in_order_of_erasure(self) -> list[Part]:
        """A row goes before any that it refers to, as foreign keys demand."""
        depth = {domain: number for number, domain in enumerate(self.search.things)}

        def rank(part: Part) -> tuple[int, int]:
            keys = [each for each in part.place.handle.pointers if each.role is Role.KEY and part.place.is_first(each)]
            if not keys:
                return 0, 0
            if keys[0].kind is KeyKind.THING:
                return 1, -depth.get(keys[0].domain, 0)
            return 2, -sum(each.kind is KeyKind.PERSON for each in part.place.handle.pointers)

        return sorted((part for part in self.parts if part.is_erased), key=rank)


def plan_request(
    statuses: FlowStatuses,
    by: Iterable[str],
    dialect: str = "",
    bindings_of: Callable[[Table], list[Binding]] | None = None,
) -> Plan:
    analysis, bindings_of = statuses.analysis, bindings_of or partial(table_bindings, statuses)
    places = [Place(table, table.handle) for table in analysis.tables.values() if table.handle]
    if not any(place.handle.adapter or place.handle.pointers for place in places):
        raise UnusableInput("This build does not say which warehouse it is for.", "Use a newer build.")
    places = with_agreed_scopes(_without_filled_sources(places))
    request = read_request(analysis, places, by)
    sql = dialect_of(dialect or places[0].handle.adapter)
    search = Search(sql, places, request.given)
    twins: dict[str, list[Table]] = {}
    for table in analysis.tables.values():
        twins.setdefault(table.relation.lower(), []).append(table)
    parts: dict[str, Part] = {}
    for place in places:
        if not (is_personal(place.table) or place.handle.pointers):
            continue
        bindings = [each for table in twins[place.table.relation.lower()] for each in bindings_of(table)]
        pointers = () if place.handle.access is Access.FILE else place.handle.pointers
        # Its own key was gathered from these very rows, and says nothing more.
        telling = [p for p in pointers if not (p.kind is KeyKind.THING and p.role is Role.KEY and place.is_first(p))]
        match = search.matcher
        part = Part(place, tuple(bindings), match.own(telling), match.anywhere(telling), match.perhaps(telling))
        # Several projects may declare one source. Its keys are gathered for each, and it is searched once.
        if not parts.setdefault(place.table.relation.lower(), part).own and part.own:
            parts[place.table.relation.lower()] = part
    return Plan(statuses, sql, request, search, list(parts.values()))


def _without_filled_sources(places: Sequence[Place]) -> list[Place]:
    """A source may declare the table that a seed or model fills, which knows more of it."""
    filled = {place.table.relation.lower() for place in places if place.table.kind is not NodeKind.SOURCE}
    return [at for at in places if at.table.kind is not NodeKind.SOURCE or at.table.relation.lower() not in filled]
