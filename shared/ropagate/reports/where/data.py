"""Answers to "where is this data?" and "what did this hold?", as the JSON that the API and the command both give."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from pydantic_core import to_jsonable_python

from ropagate.privacy.handles.dropped import keeps_old_rows
from ropagate.privacy.model import Analysis, Category, ColumnFacts, ExposureFacts, Form, Storage, Table
from ropagate.privacy.obligations import Binding
from ropagate.reports.inventory import (
    FORMS,
    Holding,
    anonymity_claims,
    blind_spot_lines,
    came_from,
    categories_in,
    category_of,
    forms_in,
    holdings_of,
    is_left_behind,
    is_personal,
    keys_of,
    origin_of,
    recipients_in,
    review_counts,
    signatures_in,
    storage_of,
)
from ropagate.reports.organisation import tables_in_use
from ropagate.reports.retention.checks import table_bindings
from ropagate.reports.where.names import Holder, find_categories, find_holder
from ropagate.review.flow_status import FlowStatuses

FORMAT_VERSION = 1

# Erasing at the source and running dbt again does not reach these.
_OUTLIVES_REBUILD = ("snapshot", "incremental", "stored_failures", "seed")
REFILLED = "refilled"
LEFT_BEHIND = "left_behind"
# A snapshot's own key picks one version of a row, and an erasure must find them all.
_VERSION_KEY = "dbt_scd_id"

Json = dict[str, Any]


def where_category(ledger: FlowStatuses, category: str) -> Json:
    """For an access or erasure request. Several categories are separated by commas."""
    return copies_of(ledger, find_categories(ledger.analysis, category))


def copies_of(ledger: FlowStatuses, wanted: Sequence[str]) -> Json:
    analysis = ledger.analysis
    personal = sorted(
        filter(is_personal, tables_in_use(analysis)),
        key=lambda table: (is_left_behind(table), table.name.lower(), table.unique_id),
    )
    holding = {table.unique_id: table for table in personal if _may_hold(table, wanted)}
    linked = {table.unique_id: table for table in personal if table.unique_id not in holding and keys_of(table)}
    refills = _refills(analysis, holding, wanted) | _refills(analysis, holding | linked, (), among=linked)
    spots, claims = blind_spot_lines(analysis), anonymity_claims(analysis)
    return {
        "format_version": FORMAT_VERSION,
        "project": analysis.project,
        "category": asdict(category_of(analysis, wanted[0])),
        "categories": [asdict(category_of(analysis, each)) for each in wanted],
        "tables": [_copy(ledger, table, wanted, refills[uid]) for uid, table in holding.items()],
        "linked_tables": [_copy(ledger, table, (), refills[uid]) for uid, table in linked.items()],
        "blind_spots": [plain(spot) for spot in spots if set(wanted) & set(spot.categories)],
        "claimed_anonymous": [plain(claim) for claim in claims if set(wanted) & set(claim.categories)],
    }


def where_held(ledger: FlowStatuses, name: str) -> Json:
    """For a breach. An exposure is taken to hold all that is in the tables that it reads."""
    analysis = ledger.analysis
    holder = find_holder(analysis, name)
    nodes = holder.tables if isinstance(holder, ExposureFacts) else (holder.unique_id,)
    tables = [analysis.tables[node] for node in sorted(nodes) if node in analysis.tables]
    upstream = _upstream(analysis, tables)
    return {
        "format_version": FORMAT_VERSION,
        "project": analysis.project,
        **held_by(holder, [(ledger, table) for table in tables]),
        "blind_spots": [plain(spot) for spot in blind_spot_lines(analysis) if spot.node in upstream],
        "claimed_anonymous": [plain(claim) for claim in anonymity_claims(analysis) if claim.node in upstream],
    }


def held_by(holder: Holder, tables: Sequence[tuple[FlowStatuses, Table]]) -> Json:
    held = [(ledger.analysis, table, holdings_of(ledger, table)) for ledger, table in tables]
    holdings = [holding for *_, each in held for holding in each]
    categories = {one.category: category_of(analysis, one.category) for analysis, _, each in held for one in each}
    return {
        "unique_id": holder.unique_id,
        "name": holder.name,
        "kind": "exposure" if isinstance(holder, ExposureFacts) else "table",
        "owner": holder.owner if isinstance(holder, ExposureFacts) else "",
        "categories": _categories(categories, holdings),
        "data_subjects": sorted({who for each in holdings for bound in each.bindings for who in bound.data_subjects}),
        "recipients": _recipients(bound for each in holdings for bound in each.bindings),
        "tables": [
            _identity(table) | {"holds": [_held(analysis, one) for one in each]} for analysis, table, each in held
        ],
        "decisions": [plain(signature) for signature in signatures_in(holdings)],
    }


def plain(value: object) -> Json:
    plain: Json = to_jsonable_python(value)
    return plain


def _identity(table: Table) -> Json:
    return {
        "unique_id": table.unique_id,
        "name": table.name,
        "relation": table.relation,
        "storage": storage_of(table),
        "row_count": table.row_count,
        "activities": list(table.activities),
        "left_behind": is_left_behind(table),
        "linked_by": keys_of(table),
        "built_by": [project for project, _ in table.upstream],
    }


def _may_hold(table: Table, wanted: Sequence[str]) -> bool:
    return not categories_in(table).isdisjoint(wanted) or bool(_unknown_columns(table))


def _unknown_columns(table: Table) -> set[str]:
    """Those that were dropped from its model before anything recorded what they hold."""
    return {column.name for column in table.handle.dropped if not column.categories} if table.handle else set()


def _outlives(table: Table) -> str | None:
    if is_left_behind(table):
        return LEFT_BEHIND
    if storage_of(table) in _OUTLIVES_REBUILD:
        return storage_of(table)
    return "exported" if table.storage is Storage.EXPORTED else "kept" if keeps_old_rows(table) else None


def _refills(
    analysis: Analysis, listed: Mapping[str, Table], wanted: Sequence[str], among: Iterable[str] | None = None
) -> dict[str, list[str]]:
    """For each table, those above it that keep their rows and hand the data down to it."""
    above: dict[str, set[str]] = {}
    for uid, table in analysis.tables.items():
        parents = feeders_of(table, wanted)
        above[uid] = {name for parent in parents for name in above.get(parent, ())}
        above[uid] |= {listed[parent].name for parent in parents if parent in listed and _outlives(listed[parent])}
    return {uid: sorted(above[uid]) for uid in (listed if among is None else among)}


def feeders_of(table: Table, wanted: Sequence[str]) -> set[str]:
    feeders = {each.node for flow in table.flows if flow.category in wanted for each in flow.feeders}
    by_column = wanted and feeders and set(wanted).isdisjoint(table.shaped_by)
    return (feeders if by_column else set(table.reads)) - {table.unique_id}


def _copy(ledger: FlowStatuses, table: Table, wanted: Sequence[str], refilled_from: list[str]) -> Json:
    """Without `wanted`, it is listed only because its rows are linked to people."""
    bindings = [bound for each in holdings_of(ledger, table) if each.category in wanted for bound in each.bindings]
    bindings = bindings or table_bindings(ledger, table)
    dropped = {column.name for column in table.handle.dropped} if table.handle else set()
    unknown = _unknown_columns(table) if wanted else set()
    columns = [_column(each, wanted) for each in table.columns.values() if wanted and _form(each, wanted)]
    columns += [_column(table.columns[name]) for name in sorted(unknown - {each["name"] for each in columns})]
    return _identity(table) | {
        "columns": [each | {"dropped": True} if each["name"] in dropped else each for each in columns],
        "shaped": not set(wanted).isdisjoint(table.shaped_by),
        "find_person_by": _ways_to_a_person(table),
        "mentions": _mentions(table),
        "outlives_rebuild": _outlives(table) or (REFILLED if refilled_from else None),
        "refilled_from": refilled_from,
        "recipients": _recipients(bindings),
        "retention_days": sorted(filter(None, {bound.obligations.retention_days for bound in bindings})),
        "retention_criteria": sorted(filter(None, {bound.obligations.retention_criterion for bound in bindings})),
    }


def _mentions(table: Table) -> list[str]:
    return [each.column for each in table.handle.pointers if not each.is_own] if table.handle else []


def _ways_to_a_person(table: Table) -> list[Json]:
    """A derived column comes last, as it may hold only a part of the identifier."""
    keys = {name.lower(): ColumnFacts(name) for name in keys_of(table)}
    found = {name.lower(): each for name, each in table.columns.items() if each.finds_person or name.lower() in keys}
    others = {_VERSION_KEY, *map(str.lower, _mentions(table))}
    columns = [column for name, column in (found | keys | found).items() if name not in others]
    return sorted(map(_column, columns), key=lambda column: column["form"] == Form.DERIVED)


def _column(column: ColumnFacts, wanted: Sequence[str] = ()) -> Json:
    return {"name": column.name, "type": column.data_type, "form": _form(column, wanted)}


def _form(column: ColumnFacts, wanted: Sequence[str]) -> str | None:
    """The most exposed form in which the column holds one of the categories, or any category."""
    forms = (flow.form.value for flow in column.flows if not wanted or flow.category in wanted)
    return min(forms, key=FORMS.index, default=None)


def _categories(known: Mapping[str, Category], holdings: Sequence[Holding]) -> list[Json]:
    groups: dict[str, list[Holding]] = defaultdict(list)
    for holding in holdings:
        groups[holding.category].append(holding)
    categories = [
        asdict(known[category]) | {"forms": list(forms_in(group)), "review": plain(review_counts(group))}
        for category, group in groups.items()
    ]
    return sorted(categories, key=lambda each: (not each["article"], each["label"].lower()))


def _held(analysis: Analysis, holding: Holding) -> Json:
    flow = holding.flow
    return {
        "column": flow.column if flow else None,
        "type": holding.table.columns[flow.column].data_type if flow else "",
        "category": holding.category,
        "form": holding.form,
        "origin": origin_of(analysis, flow) if flow else None,
        "came_from": list(came_from(analysis, flow.origin)) if flow else [],
        "review": holding.status.value,
        "decision": holding.decision.id if holding.decision else None,
    }


def _upstream(analysis: Analysis, tables: Iterable[Table]) -> set[str]:
    """The tables themselves and all that feeds them: a blind spot anywhere there clouds the answer."""
    found: set[str] = set()
    pending = [table.unique_id for table in tables]
    while pending:
        node = pending.pop()
        if node not in found and node in analysis.tables:
            found.add(node)
            pending.extend(analysis.tables[node].reads)
    return found


def _recipients(bindings: Iterable[Binding]) -> list[Json]:
    return [asdict(each) | {"countries": list(each.countries)} for each in recipients_in(bindings)]
