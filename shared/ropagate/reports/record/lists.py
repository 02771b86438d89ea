"""The record's lists, as rows under headings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ropagate.labels import RECIPIENT_KINDS, STORAGE
from ropagate.privacy.model import Category
from ropagate.reports import labels
from ropagate.reports.record.cells import (
    OUTSIDE,
    Cell,
    Facts,
    TextLine,
    labels_of,
    lines,
    recipients_cell,
    status_cell,
    title_of,
)
from ropagate.reports.record.fields import NO_ACTIVITIES, OUTSIDE_INTRO, activity_facts, use_facts
from ropagate.reports.record.further_fields import further_facts
from ropagate.reports.record.model import BlindSpotLine, Claim, FlowLine, Record, Signature, TableLine
from ropagate.review.standing import StandingApproval

_ONLY_WHERE_USED = (
    "Project",
    "Its controller",
    "As processor for",
    "Categories of processing",
    "Collected for",
    "Why that is compatible",
    "Changed since the last review",
)
_MOST_ORIGINS = 20


@dataclass(frozen=True, slots=True)
class Grid:
    title: str
    intro: str
    # Each row has the same labels, in the same order.
    rows: list[Facts]
    when_empty: str


def activities_grid(record: Record) -> Grid:
    rows = [{"Activity": lines(title_of(entry))} | activity_facts(entry) for entry in record.activities]
    return Grid("Activities", "One row for each processing activity.", _without_empty(rows), NO_ACTIVITIES)


def details_grid(record: Record) -> Grid:
    rows = [{"Activity": lines(title_of(entry))} | further_facts(entry) for entry in record.activities]
    intro = "What the British and French regulators' templates also ask. All of it is optional."
    return Grid("Further details", intro, rows, NO_ACTIVITIES)


def _without_empty(rows: list[Facts]) -> list[Facts]:
    """Leaves out the columns that only some organisations need, where no row has a value."""
    empty = {label for label in _ONLY_WHERE_USED if not any(row.get(label) for row in rows)}
    return [{label: cell for label, cell in row.items() if label not in empty} for row in rows]


def standing_grid(record: Record) -> Grid:
    return approvals_grid(record.standing_approvals, record.categories)


def approvals_grid(approvals: Iterable[StandingApproval], categories: Mapping[str, Category]) -> Grid:
    def row(approval: StandingApproval) -> Facts:
        end = labels.day_words(approval.ends_at)
        return {
            "Activity": lines(approval.activity),
            "Category": lines(labels.category_words(categories[approval.category])),
            "Held as": lines(f"{labels.form_words([approval.form])}, or less exposed"),
            "Storage, at most": lines(STORAGE[approval.storage] if approval.storage else "any"),
            "Recipients": lines(*(_recipient_name(name) for name in approval.recipients)) or lines("none"),
            "Given by": lines(approval.reviewer) + lines(labels.day_words(approval.decided_at), tone="quiet"),
            "Reason": lines(approval.reason),
            "Ends": lines(f"ended on {end}", tone="gap") if approval.has_ended else lines(end),
        } | ({} if approval.passed is None else {"Has passed": _passed_cell(approval.passed)})

    intro = "Approvals that also cover later flows. Each ends when its activity falls due, unless it is renewed."
    return Grid("Standing approvals", intro, list(map(row, approvals)), "There are none.")


def _passed_cell(passed: Sequence[str], most: int = 10) -> Cell:
    more = f"and {len(passed) - most:,} more" if len(passed) > most else None
    return lines(*passed[:most], more) or lines("nothing yet", tone="quiet")


def _recipient_name(coded: str) -> str:
    kind, _, name = coded.partition(":")
    return f"{name.removesuffix(':outside')} ({RECIPIENT_KINDS['outside' if name.endswith(':outside') else kind]})"


def uses_grid(record: Record) -> Grid:
    rows = [
        {"Activity": lines(title_of(entry))} | use_facts(use, entry.parties)
        for entry in record.activities
        for use in entry.uses
    ]
    intro = "Each category of data in each activity. Where its terms differ between tables, it has several rows."
    return Grid("Categories of data", intro, rows, "No marked personal data is in any activity.")


def outside_grid(record: Record) -> Grid:
    uses = record.outside_activities.uses if record.outside_activities else ()
    return Grid(
        OUTSIDE, OUTSIDE_INTRO, list(map(use_facts, uses)), "No marked personal data is outside the activities."
    )


def gaps_grid(record: Record) -> Grid:
    placed = [("Whole record", gap) for gap in record.gaps]
    placed += [(title_of(entry), gap) for entry in record.entries for gap in entry.gaps]
    rows = [
        {"Activity": lines(place), "Gap": lines(gap.message), "Applies to": lines(labels_of(record, gap.categories))}
        for place, gap in placed
    ]
    return Grid("Gaps", "What is needed and missing, or at odds with the policy.", rows, "No gaps were found.")


def blind_spots_grid(record: Record) -> Grid:
    def row(spot: BlindSpotLine) -> Facts:
        return {
            "Table": lines(spot.table),
            "Why": lines(labels.blind_spot_words(spot.kind)) + lines(spot.reason, tone="quiet"),
            "Personal data that it reads": lines(labels_of(record, spot.categories) or "none that is marked"),
            "Activities": lines(", ".join(spot.activities) or "none"),
        }

    intro = "Code that could not be followed. It is taken to pass on all the personal data that it reads."
    return Grid("Blind spots", intro, list(map(row, record.blind_spots)), "No blind spots were found.")


def claims_grid(record: Record) -> Grid:
    intro = "Columns that the project declares anonymous, and that this record therefore leaves out."
    rows = _claim_rows(record, record.claimed_anonymous, "Made from")
    return Grid("Claimed anonymous", intro, rows, "No personal data is left out as anonymous.")


def denials_grid(record: Record) -> Grid:
    intro = "Columns of which the project says that the trace is wrong, and that this record therefore leaves out."
    rows = _claim_rows(record, record.claimed_not_personal, "Traced to")
    return Grid("Claimed not personal", intro, rows, "No trace is said to be wrong.")


def _claim_rows(record: Record, claims: Iterable[Claim], heading: str) -> list[Facts]:
    return [
        {
            "Table": lines(claim.table),
            "Column": lines(claim.column),
            heading: lines(labels_of(record, claim.categories)),
            "Reason given": lines(claim.reason),
        }
        for claim in claims
    ]


def decisions_grid(record: Record) -> Grid:
    decided = defaultdict(list)
    for entry in record.entries:
        for each in entry.decisions:
            decided[each.id].append(entry)

    def row(decision: Signature) -> Facts:
        names = decision.reviewed_activities or [title_of(entry) for entry in decided[decision.id]]
        why = decision.compatibility if decision.compatibility != decision.reason else None
        outcome, scope = decision.outcome.value, "activity as a whole" if decision.reviewed_activities else None
        if decision.is_regular_review:
            outcome, scope = "regular review", "approves no flow"
        return {
            "Date": lines(labels.day_words(decision.decided_at)),
            "Decision": lines(outcome) + lines(scope, tone="quiet"),
            "Reviewer": lines(decision.reviewer),
            "Reason": lines(decision.reason) + lines(why and f"why the purposes are compatible: {why}", tone="quiet"),
            "Activities": lines(", ".join(names)),
            "Expires": lines(labels.day_words(decision.expires_at)) if decision.expires_at else (),
        }

    intro = "The reviewers' decisions on the flows in this record."
    return Grid("Decisions", intro, list(map(row, record.decisions)), "No flow in this record has been decided.")


def tables_grid(record: Record) -> Grid:
    def row(table: TableLine) -> Facts:
        shaping = f"its rows depend on {labels_of(record, table.shaped_by)}" if table.shaped_by else None
        return {
            "Table": lines(table.name),
            "Name in the warehouse": lines(table.relation),
            "Kind": lines(labels.storage_words(table.storage)) + lines("left behind" * table.left_behind, tone="gap"),
            "Rows": _count(table.row_count),
            "Personal data": lines(labels_of(record, table.categories)) + lines(shaping, tone="quiet"),
            "Activities": _activities(table.activities),
            "Recipients": recipients_cell(table.recipients),
            "Retention": lines(table.retention.words if table.retention else None),
        }

    intro = "Every table and view that holds personal data."
    return Grid("Tables", intro, list(map(row, record.tables)), "No table holds marked personal data.")


def linked_grid(record: Record) -> Grid:
    rows = [
        {
            "Table": lines(table.name),
            "Kind": lines(labels.storage_words(table.storage)),
            "Linked by": lines(", ".join(table.keys)),
            "Activities": _activities(table.activities),
            "Recipients": recipients_cell(table.recipients),
            "Review": status_cell(table.review),
        }
        for table in record.linked_tables
    ]
    intro = "No marked column reaches these tables, but their rows carry a person's key, so they are personal data too."
    return Grid("Linked tables", intro, rows, "No table is personal data by its keys alone.")


def flows_grid(record: Record) -> Grid:
    decided = {each.id: f"by {each.reviewer}, {labels.day_words(each.decided_at)}" for each in record.decisions}

    def row(flows: list[FlowLine]) -> Facts:
        flow, origins = flows[0], [each.origin for each in flows if each.origin]
        above = sorted({name for each in flows for name in each.came_from})
        return {
            "Table": lines(flow.table),
            "Column": lines(labels.column_words(flow.column)),
            "Category": lines(labels.category_words(record.categories[flow.category])),
            "Held as": lines(labels.form_words([flow.form])),
            "Origin": lines(labels.some_of(origins, _MOST_ORIGINS))
            + lines(f"from {labels.some_of(above, _MOST_ORIGINS)}" if above else None, tone="quiet"),
            "Activities": _activities(flow.activities),
            "Review": status_cell(flow.review) + lines(decided.get(flow.decision or ""), tone="quiet"),
        }

    alike: dict[tuple[object, ...], list[FlowLine]] = defaultdict(list)
    for each in record.flows:
        alike[each.node, each.table, each.column, each.category, each.form, each.review, each.decision].append(each)
    intro = "Every column that holds personal data, and the marked columns that it comes from."
    return Grid("Flows", intro, list(map(row, alike.values())), "No column holds marked personal data.")


def _count(number: int | None) -> Cell:
    return lines("unknown", tone="quiet") if number is None else (TextLine(f"{number:,}", number=number),)


def _activities(names: Iterable[str]) -> Cell:
    return lines(", ".join(names)) or lines("none", tone="gap")
