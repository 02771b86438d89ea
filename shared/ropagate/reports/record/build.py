"""Builds the record of processing activities that GDPR Article 30 requires."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from ropagate.digest import digest
from ropagate.privacy.model import Analysis, Flow, Origin, Table
from ropagate.privacy.policy.model import Policy
from ropagate.reports.inventory import (
    SHAPED,
    anonymity_claims,
    blind_spot_lines,
    came_from,
    category_of,
    in_column_order,
    is_left_behind,
    recipients_in,
    signatures_of,
    storage_of,
)
from ropagate.reports.record.entries import activity_entry, counts_of, table_order
from ropagate.reports.record.gaps import linked_gaps, record_gaps, rule_gaps, storage_gaps, upstream_gaps
from ropagate.reports.record.model import ActivityEntry, FlowLine, LinkedLine, Provenance, Record, TableLine
from ropagate.reports.retention.checks import retention_checks
from ropagate.reports.retention.model import RetentionCheck
from ropagate.review.due import due_dates, progress_of
from ropagate.review.existing_breaches import existing_breaches
from ropagate.review.flow_status import Alike, Entry, FlowStatuses
from ropagate.review.standing import standing_approvals

__all__ = ["Provenance", "Record", "build_record"]

SCOPE = (
    "This record covers only the data warehouse, as far as this dbt project describes it. Processing in other "
    "systems, and copies made outside dbt, need entries of their own.",
    "It follows the columns that are marked as personal data. An unmarked column may still hold some.",
    "It says what is documented and what was reviewed. It shows that data is erased on time only where it says "
    "that retention was checked. It does not show that a table was built, and it is not legal advice.",
)


def build_record(
    statuses: FlowStatuses,
    provenance: Provenance,
    *,
    with_flows: bool = True,
    passed: Mapping[str, Sequence[str]] | None = None,
) -> Record:
    """The appendix of flows is the only part that grows with their number, so a format without one leaves it out."""
    analysis, policy = statuses.analysis, statuses.analysis.policy
    now = provenance.as_of or provenance.generated_at
    by_table: dict[str, list[Alike]] = defaultdict(list)
    for alike in sorted(statuses.groups, key=table_order):
        by_table[alike.group.table.unique_id].append(alike)
    blind_spots, claims = blind_spot_lines(analysis), anonymity_claims(analysis)
    categories = {alike.group.category for alike in statuses.groups}
    categories.update(alike.group.category for alike in statuses.linked)
    categories.update(*(spot.categories for spot in blind_spots), *(claim.categories for claim in claims))
    standing = standing_approvals(statuses.decisions, policy, now, passed, provenance.activity_starts)
    categories.update(each.category for each in standing)
    due = due_dates(statuses, now, provenance.activity_starts)
    broken = rule_gaps(analysis, existing_breaches(statuses))
    linked = [statuses.entry(flow) for flow in _linked_flows(analysis)]
    whole_reviews = (decision for decision in statuses.decisions if decision.reviewed_activities)
    checks = {check.node: check for check in retention_checks(statuses)}

    def entry(name: str | None) -> ActivityEntry:
        found = activity_entry(statuses, name, None if name is None else due[name], broken[name])
        tables = [table for table in analysis.tables.values() if name in (table.activities or (None,))]
        own = tuple(checks[table.unique_id] for table in tables if table.unique_id in checks)
        return replace(
            found, retention_checks=own, gaps=(*found.gaps, *linked_gaps(statuses, name), *storage_gaps(tables, own))
        )

    is_any_outside = (
        statuses.by_activity[None]
        or broken[None]
        or linked_gaps(statuses, None)
        or any(
            not table.activities and (is_left_behind(table) or (node in checks and checks[node].is_open))
            for node, table in analysis.tables.items()
        )
    )
    return Record(
        project=provenance.project or analysis.project,
        provenance=provenance,
        policy_digest=policy_digest(policy),
        scope=SCOPE,
        controller=policy.controller,
        security_measures=policy.security_measures,
        gaps=(*record_gaps(policy), *upstream_gaps(analysis)),
        activities=tuple(map(entry, sorted(policy.activities))),
        outside_activities=entry(None) if is_any_outside else None,
        blind_spots=blind_spots,
        claimed_anonymous=anonymity_claims(analysis, denies_trace=False),
        claimed_not_personal=anonymity_claims(analysis, denies_trace=True),
        categories={category: category_of(analysis, category) for category in sorted(categories)},
        decisions=signatures_of(
            (*(alike.decision for alike in statuses.groups), *(entry.decision for entry in linked), *whole_reviews)
        ),
        review=counts_of(statuses.groups),
        progress=progress_of(statuses.groups, statuses.linked),
        standing_approvals=tuple(standing),
        tables=tuple(_table_line(analysis.tables[node], groups, checks.get(node)) for node, groups in by_table.items()),
        linked_tables=tuple(_linked_line(analysis.tables[entry.flow.node], entry) for entry in linked),
        flows=tuple(_flow_lines(analysis, by_table)) if with_flows else (),
    )


def policy_digest(policy: Policy) -> str:
    return digest(policy.model_dump(mode="json", exclude_defaults=True))


def _table_line(table: Table, groups: Sequence[Alike], retention: RetentionCheck | None) -> TableLine:
    return TableLine(
        unique_id=table.unique_id,
        name=table.name,
        relation=table.relation,
        storage=storage_of(table),
        row_count=table.row_count,
        categories=tuple(sorted({alike.group.category for alike in groups})),
        shaped_by=tuple(sorted(table.shaped_by)),
        activities=table.activities,
        recipients=recipients_in(groups[0].group.bindings),
        left_behind=is_left_behind(table),
        retention=retention,
    )


def _linked_flows(analysis: Analysis) -> list[Flow]:
    tables = sorted(analysis.tables.values(), key=lambda table: (table.name.lower(), table.unique_id))
    return [flow for table in tables if table.needs_obligations and (flow := table.linked_flow)]


def _linked_line(table: Table, entry: Entry) -> LinkedLine:
    return LinkedLine(
        unique_id=table.unique_id,
        name=table.name,
        relation=table.relation,
        storage=storage_of(table),
        keys=table.linked,
        activities=table.activities,
        recipients=recipients_in(entry.bindings),
        review=entry.status,
    )


def _flow_lines(analysis: Analysis, by_table: dict[str, list[Alike]]) -> Iterator[FlowLine]:
    @cache
    def named(origin: Origin) -> str:
        return f"{analysis.tables[origin.node].name}.{origin.column}"

    for node, groups in by_table.items():
        table = analysis.tables[node]
        for flow, (group, status, decision) in in_column_order(groups):
            form, origin = (flow.form.value, named(flow.origin)) if flow.column else (SHAPED, None)
            decided = decision.id if decision else None
            yield FlowLine(
                node,
                table.name,
                flow.column or None,
                group.category,
                form,
                origin,
                table.activities,
                status,
                decided,
                came_from(analysis, flow.origin),
            )
