"""Builds the record of processing activities that GDPR Article 30 requires."""

from collections import defaultdict
from collections.abc import Sequence

from ropagate.privacy.model import Analysis, Table
from ropagate.privacy.obligations import Binding, Recipient, StatedBy, declared_values
from ropagate.privacy.policy.model import Activity, Obligations
from ropagate.reports.inventory import (
    Holding,
    anonymity_claims,
    blind_spot_lines,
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
from ropagate.reports.record.gaps import activity_gaps, binding_gaps, proposal_gaps, record_gaps
from ropagate.reports.record.model import ActivityEntry, FlowLine, Provenance, Record, TableLine, Use
from ropagate.review.flow_status import FlowStatuses

__all__ = ["Provenance", "Record", "build_record"]

SCOPE = (
    "This record covers only the data warehouse, as far as this dbt project describes it. Processing in other "
    "systems, and copies made outside dbt, need entries of their own.",
    "It follows the columns that are marked as personal data. An unmarked column may still hold some.",
    "It says what is documented and what was reviewed. It does not show that data is erased on time or that a table "
    "was built, and it is not legal advice.",
)

# A holding, with its binding to the activity in hand.
Bound = tuple[Holding, Binding]


def build_record(ledger: FlowStatuses, provenance: Provenance) -> Record:
    analysis, policy = ledger.analysis, ledger.analysis.policy
    by_table = [(table, holdings_of(ledger, table)) for table in tables_with_personal_data(analysis)]
    holdings = [holding for _, held in by_table for holding in held]
    by_activity: dict[str | None, list[Bound]] = defaultdict(list)
    for holding in holdings:
        for binding in holding.bindings:
            by_activity[binding.activity].append((holding, binding))
    blind_spots, claims = blind_spot_lines(analysis), anonymity_claims(analysis)
    categories = {holding.category for holding in holdings}
    categories.update(*(spot.categories for spot in blind_spots), *(claim.categories for claim in claims))
    return Record(
        project=provenance.project or analysis.project,
        provenance=provenance,
        scope=SCOPE,
        controller=policy.controller,
        security_measures=policy.security_measures,
        gaps=record_gaps(policy),
        activities=tuple(_entry(analysis, name, by_activity[name]) for name in sorted(policy.activities)),
        outside_activities=_entry(analysis, None, by_activity[None]) if by_activity[None] else None,
        blind_spots=blind_spots,
        claimed_anonymous=claims,
        categories={category: category_of(analysis, category) for category in sorted(categories)},
        decisions=signatures_in(holdings),
        tables=tuple(_table_line(table, held) for table, held in by_table),
        flows=tuple(_flow_line(analysis, holding) for holding in holdings),
    )


def _entry(analysis: Analysis, name: str | None, bound: Sequence[Bound]) -> ActivityEntry:
    activity = None if name is None else analysis.policy.activities[name]
    stated = activity or Activity.model_construct(select=())
    holdings = [holding for holding, _ in bound]
    uses = _uses(analysis, bound)
    purposes = [use.obligations.purpose for use in uses] or [stated.purpose]
    origins = {analysis.tables[holding.flow.origin.node].name for holding in holdings if holding.flow}
    parties = tuple(Recipient(party.name, "party", party.outside) for party in stated.recipients)
    return ActivityEntry(
        name=name,
        owner=stated.owner,
        declared=Obligations().model_copy(update=declared_values(stated)),
        purposes=tuple(dict.fromkeys(filter(None, purposes))),
        data_subjects=stated.data_subjects,
        data_source=stated.data_source,
        origin_tables=tuple(sorted(origins)),
        uses=uses,
        recipients=recipients_in(binding for _, binding in bound) or parties,
        security_measures=tuple(dict.fromkeys((*stated.security_measures, *analysis.policy.security_measures))),
        impact_assessment=stated.impact_assessment,
        review=review_counts(holdings),
        decisions=signatures_in(holdings),
        tables=_table_names(holdings),
        gaps=activity_gaps(analysis, activity, uses),
    )


def _uses(analysis: Analysis, bound: Sequence[Bound]) -> tuple[Use, ...]:
    groups: dict[tuple[str, Obligations], list[Bound]] = defaultdict(list)
    for holding, binding in bound:
        groups[holding.category, binding.obligations].append((holding, binding))
    uses = [_use(analysis, category, group) for (category, _), group in groups.items()]
    return tuple(sorted(uses, key=lambda use: (not use.category.article, use.category.label.lower(), -len(use.tables))))


def _use(analysis: Analysis, category: str, group: Sequence[Bound]) -> Use:
    holdings = [holding for holding, _ in group]
    # Thousands of flows share a few bindings.
    bindings = {(tuple(binding.sources.items()), binding.recipients): binding for _, binding in group}.values()
    obligations = group[0][1].obligations
    gaps = [gap for binding in bindings for gap in binding_gaps(analysis, category, binding)]
    return Use(
        category=category_of(analysis, category),
        forms=forms_in(holdings),
        obligations=obligations,
        sources={
            field: tuple(source for source in StatedBy if any(each.sources.get(field) is source for each in bindings))
            for field in declared_values(obligations)
        },
        recipients=recipients_in(bindings),
        tables=_table_names(holdings),
        review=review_counts(holdings),
        gaps=tuple(dict.fromkeys((*gaps, *proposal_gaps(category, group)))),
    )


def _table_names(holdings: Sequence[Holding]) -> tuple[str, ...]:
    return tuple({holding.table.unique_id: holding.table.name for holding in holdings}.values())


def _table_line(table: Table, holdings: Sequence[Holding]) -> TableLine:
    return TableLine(
        unique_id=table.unique_id,
        name=table.name,
        relation=table.relation,
        storage=storage_of(table),
        row_count=table.row_count,
        categories=tuple(sorted({holding.category for holding in holdings})),
        shaped_by=tuple(sorted(table.shaped_by)),
        activities=table.activities,
        recipients=recipients_in(holdings[0].bindings),
    )


def _flow_line(analysis: Analysis, holding: Holding) -> FlowLine:
    flow = holding.flow
    return FlowLine(
        node=holding.table.unique_id,
        table=holding.table.name,
        column=flow.column if flow else None,
        category=holding.category,
        form=holding.form,
        origin=origin_of(analysis, flow) if flow else None,
        activities=holding.table.activities,
        review=holding.status,
        decision=holding.decision.id if holding.decision else None,
    )
