"""What each table holds. The record and `where` both read it from here, so they cannot disagree."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cache

from ropagate.artifacts.model import NodeKind
from ropagate.privacy.categories import unknown_category
from ropagate.privacy.model import Analysis, Category, Flow, Form, Origin, Table
from ropagate.privacy.obligations import Binding, Recipient
from ropagate.reports.record.model import BlindSpotLine, Claim, Signature
from ropagate.review.decisions import Decision
from ropagate.review.flow_status import Alike, FlowStatus, FlowStatuses

# Stands beside the forms: being among the rows of `where diagnosis = …` is health data, with no column to show it.
SHAPED = "shaped"
FORMS = (*(form.value for form in Form), SHAPED)

_STORAGE_OF_KIND = {
    NodeKind.SOURCE: "source",
    NodeKind.SEED: "seed",
    NodeKind.SNAPSHOT: "snapshot",
    NodeKind.TEST: "stored_failures",
}


@dataclass(frozen=True, slots=True)
class Holding:
    table: Table
    category: str
    # None where the category only shapes the table's rows.
    flow: Flow | None
    bindings: tuple[Binding, ...]
    status: FlowStatus
    decision: Decision | None

    @property
    def form(self) -> str:
        return self.flow.form.value if self.flow else SHAPED


def holdings_of(ledger: FlowStatuses, table: Table) -> list[Holding]:
    return [
        Holding(table, flow.category, flow if flow.column else None, alike.group.bindings, alike.status, alike.decision)
        for flow, alike in in_column_order(ledger.groups_in(table))
    ]


def in_column_order(groups: Iterable[Alike]) -> list[tuple[Flow, Alike]]:
    """The flows of one table. The implied ones come last."""
    flows = [(flow, alike) for alike in groups for flow in alike.group.flows]
    flows.sort(key=lambda each: (not each[0].column, each[0].column.lower(), each[1].group.category, each[0].origin))
    return flows


def categories_in(table: Table) -> set[str]:
    return {*table.shaped_by, *(flow.category for flow in table.samples)}


def keys_of(table: Table) -> list[str]:
    """The columns that link its rows to people, and so make it personal data whatever else it holds."""
    handle = table.handle
    own = [each.column for each in handle.pointers if each.is_own] + list(handle.loose_keys) if handle else []
    return list({name.lower(): name for name in (*own, *table.linked)}.values())


def is_personal(table: Table) -> bool:
    return not table.is_ephemeral and bool(categories_in(table) or keys_of(table))


def is_left_behind(table: Table) -> bool:
    return bool(table.handle and table.handle.is_left_behind)


def tables_with_personal_data(analysis: Analysis) -> list[Table]:
    tables = (table for table in analysis.tables.values() if not table.is_ephemeral and categories_in(table))
    return sorted(tables, key=lambda table: (table.name.lower(), table.unique_id))


def storage_of(table: Table) -> str:
    if table.upstream:
        return "other_project"
    return _STORAGE_OF_KIND.get(table.kind) or table.materialized or "table"


def category_of(analysis: Analysis, category: str) -> Category:
    return analysis.categories.get(category) or unknown_category(category)


def origin_of(analysis: Analysis, flow: Flow) -> str:
    return f"{analysis.tables[flow.origin.node].name}.{flow.origin.column}"


def came_from(analysis: Analysis, origin: Origin) -> tuple[str, ...]:
    """For an origin in another project's table: the columns that were marked there."""
    column = analysis.tables[origin.node].columns.get(origin.column)
    return column.came_from if column else ()


def forms_in(holdings: Iterable[Holding]) -> tuple[str, ...]:
    return tuple(sorted({holding.form for holding in holdings}, key=FORMS.index))


def review_counts(holdings: Iterable[Holding]) -> dict[FlowStatus, int]:
    counts = Counter(holding.status for holding in holdings)
    return {status: counts[status] for status in FlowStatus if counts[status]}


def recipients_in(bindings: Iterable[Binding]) -> tuple[Recipient, ...]:
    recipients = {recipient for binding in bindings for recipient in binding.recipients}
    return tuple(sorted(recipients, key=lambda each: (not each.outside, each.kind, each.name)))


def signatures_in(holdings: Iterable[Holding]) -> tuple[Signature, ...]:
    return signatures_of(holding.decision for holding in holdings)


def signatures_of(decisions: Iterable[Decision | None]) -> tuple[Signature, ...]:
    distinct = {decision.id: decision for decision in decisions if decision}
    return tuple(
        Signature(**{field.name: getattr(decision, field.name) for field in fields(Signature)})
        for decision in sorted(distinct.values(), key=lambda each: (each.decided_at, each.id))
    )


def anonymity_claims(analysis: Analysis, *, denies_trace: bool | None = None) -> tuple[Claim, ...]:
    """By default, both those of anonymity and those that the trace is wrong."""
    claims = (
        Claim(uid, table.name, name, tuple(sorted({flow.category for flow in column.ended})), column.anonymised or "")
        for uid, table in analysis.tables.items()
        for name, column in table.columns.items()
        if column.ended and denies_trace in (None, column.denies_trace)
    )
    return tuple(sorted(claims, key=lambda claim: (claim.table, claim.node, claim.column)))


def blind_spot_lines(analysis: Analysis) -> tuple[BlindSpotLine, ...]:
    lines = set()
    held = cache(lambda node: categories_in(analysis.tables[node]) if node in analysis.tables else set())
    for spot in analysis.blind_spots:
        # The project's own hooks belong to no table.
        table = analysis.tables.get(spot.node)
        lines.add(
            BlindSpotLine(
                node=spot.node,
                table=table.name if table else spot.node.split(".", 2)[-1],
                kind=spot.kind.value,
                reason=spot.reason,
                categories=tuple(sorted({category for node in spot.reads for category in held(node)})),
                activities=table.activities if table else (),
            )
        )
    return tuple(sorted(lines, key=lambda line: (not line.categories, line.table, line.node, line.kind, line.reason)))
