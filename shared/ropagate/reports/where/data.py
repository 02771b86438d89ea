"""Answers to "where is this data?" and "what did this hold?", as the JSON that the API and the command both give."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from pydantic_core import to_jsonable_python

from ropagate.privacy.model import Analysis, ColumnFacts, ExposureFacts, Form, Table
from ropagate.reports.inventory import (
    FORMS,
    Holding,
    anonymity_claims,
    blind_spot_lines,
    categories_in,
    category_of,
    forms_in,
    holdings_of,
    origin_of,
    recipients_in,
    review_counts,
    signatures_in,
    storage_of,
    tables_with_personal_data,
)
from ropagate.reports.where.names import find_category, find_holder
from ropagate.review.flow_status import FlowStatuses

FORMAT_VERSION = 1

# Erasing at the source and running dbt again does not reach these.
_OUTLIVES_REBUILD = ("snapshot", "incremental", "stored_failures")
LEFT_BEHIND = "left_behind"
# A snapshot's own key picks one version of a row, and an erasure must find them all.
_VERSION_KEY = "dbt_scd_id"

Json = dict[str, Any]


def where_category(ledger: FlowStatuses, category: str, left_behind: Iterable[Table] = ()) -> Json:
    """For an access or erasure request. `left_behind` are tables of earlier builds that dbt no longer manages."""
    analysis = ledger.analysis
    abandoned = [table for table in left_behind if not table.is_ephemeral]
    wanted = find_category(analysis, category, also={each for table in abandoned for each in categories_in(table)})
    current = [table for table in tables_with_personal_data(analysis) if wanted in categories_in(table)]
    tables = [_managed_copy(ledger, table, wanted) for table in current]
    tables += [
        _copy(table, wanted) | {"outlives_rebuild": LEFT_BEHIND}
        for table in sorted(abandoned, key=lambda table: (table.name, table.relation))
        if wanted in categories_in(table)
    ]
    return {
        "format_version": FORMAT_VERSION,
        "project": analysis.project,
        "category": asdict(category_of(analysis, wanted)),
        "tables": tables,
        "blind_spots": [_plain(spot) for spot in blind_spot_lines(analysis) if wanted in spot.categories],
        "claimed_anonymous": [_plain(claim) for claim in anonymity_claims(analysis) if wanted in claim.categories],
    }


def where_held(ledger: FlowStatuses, name: str) -> Json:
    """For a breach. An exposure is taken to hold all that is in the tables that it reads."""
    analysis = ledger.analysis
    holder = find_holder(analysis, name)
    nodes = holder.tables if isinstance(holder, ExposureFacts) else (holder.unique_id,)
    tables = [analysis.tables[node] for node in sorted(nodes) if node in analysis.tables]
    held = {table.unique_id: holdings_of(ledger, table) for table in tables}
    holdings = [holding for each in held.values() for holding in each]
    upstream = _upstream(analysis, tables)
    return {
        "format_version": FORMAT_VERSION,
        "project": analysis.project,
        "unique_id": holder.unique_id,
        "name": holder.name,
        "kind": "exposure" if isinstance(holder, ExposureFacts) else "table",
        "owner": holder.owner if isinstance(holder, ExposureFacts) else "",
        "categories": _categories(analysis, holdings),
        "data_subjects": sorted({who for each in holdings for bound in each.bindings for who in bound.data_subjects}),
        "recipients": [asdict(each) for each in recipients_in(bound for each in holdings for bound in each.bindings)],
        "tables": [
            _identity(table) | {"holds": [_held(analysis, holding) for holding in held[table.unique_id]]}
            for table in tables
        ],
        "decisions": [_plain(signature) for signature in signatures_in(holdings)],
        "blind_spots": [_plain(spot) for spot in blind_spot_lines(analysis) if spot.node in upstream],
        "claimed_anonymous": [_plain(claim) for claim in anonymity_claims(analysis) if claim.node in upstream],
    }


def _plain(value: object) -> Json:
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
    }


def _copy(table: Table, category: str) -> Json:
    columns = table.columns.values()
    return _identity(table) | {
        "columns": [_column(each, category) for each in columns if _form(each, category)],
        "shaped": category in table.shaped_by,
        "find_person_by": _ways_to_a_person(table),
        "outlives_rebuild": storage_of(table) if storage_of(table) in _OUTLIVES_REBUILD else None,
        "recipients": [],
        "retention_days": [],
        "retention_criteria": [],
    }


def _managed_copy(ledger: FlowStatuses, table: Table, category: str) -> Json:
    bindings = [bound for each in holdings_of(ledger, table) if each.category == category for bound in each.bindings]
    limits = {bound.obligations.retention_days for bound in bindings}
    return _copy(table, category) | {
        "recipients": [asdict(recipient) for recipient in recipients_in(bindings)],
        "retention_days": sorted(days for days in limits if days is not None),
        "retention_criteria": sorted(filter(None, {bound.obligations.retention_criterion for bound in bindings})),
    }


def _ways_to_a_person(table: Table) -> list[Json]:
    """A derived column comes last, as it may hold only a part of the identifier."""
    columns = [each for each in table.columns.values() if each.finds_person and each.name.lower() != _VERSION_KEY]
    return sorted(map(_column, columns), key=lambda column: column["form"] == Form.DERIVED)


def _column(column: ColumnFacts, category: str | None = None) -> Json:
    return {"name": column.name, "type": column.data_type, "form": _form(column, category)}


def _form(column: ColumnFacts, category: str | None) -> str | None:
    """The most exposed form in which the column holds the category, or any category."""
    forms = (flow.form.value for flow in column.flows if category in (None, flow.category))
    return min(forms, key=FORMS.index, default=None)


def _categories(analysis: Analysis, holdings: Sequence[Holding]) -> list[Json]:
    groups: dict[str, list[Holding]] = defaultdict(list)
    for holding in holdings:
        groups[holding.category].append(holding)
    categories = [
        asdict(category_of(analysis, category))
        | {"forms": list(forms_in(group)), "review": _plain(review_counts(group))}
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
